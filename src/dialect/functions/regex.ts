// Regular expressions.
import { join, type Sql, sql, text } from "../../duckdb/sql.ts";
import { isOfKeys } from "../pruning.ts";
import { invalid, refused } from "../refusal.ts";
import { arrayOf, BIGINT, BOOLEAN, type Type, VARCHAR } from "../types.ts";
import { template, textValue, unlessInDoubt, type Value } from "../value.ts";
import { type Pattern, readPattern, readReplacement } from "./regex-syntax.ts";
import { constantOf, fn, type Row } from "./row.ts";

const anyPatternOf = (value: Value) => readPattern(constantOf(value, "A regular expression"));

/** For a function whose result depends on where a match and its groups end. */
function patternOf(value: Value): Pattern {
  const pattern = anyPatternOf(value);
  if (!pattern.repeatsEmpty) return pattern;
  throw refused(
    "Repeating a group that can match empty text",
    "make the group take a character, as in (a+)* for (a*)+",
  );
}

/** Runs RE2, and raises an error on the rare text for which it might not give Java's answer. */
function matching(type: Type, subject: Value, pattern: Pattern, build: (subject: Sql, pattern: Sql) => Sql): Value {
  return unlessInDoubt(type, subject, doubtsAbout(pattern), (x) => {
    const result = build(x, text(pattern.source("$")));
    if (!pattern.hasEnd) return result;
    return sql`CASE WHEN ends_with(${x}, chr(10)) THEN ${build(x, text(pattern.source("(?m:$)")))} ELSE ${result} END`;
  });
}

function doubtsAbout({ hasEnd, hasBoundary, ligatures, source }: Pattern) {
  const doubt = (sign: string, texts: string, when: (subject: Sql) => Sql) => ({
    when,
    message: `${sign} in a regular expression is not translated for ${texts}`,
  });
  const endsLines = (x: Sql) => sql`ends_with(${x}, chr(10)) AND strpos(${x}, chr(10)) < length(${x})`;
  const hasOtherLetters = (x: Sql) => sql`regexp_matches(${x}, '[^\\x00-\\x7f\\p{P}\\p{S}\\p{Z}]')`;
  const matchesSpeltOut = (x: Sql) => {
    const tests = ligatures.map(([sign]) => sql`contains(${x}, ${text(sign)})`);
    const spelt = ligatures.reduce((inner, pair) => sql`replace(${inner}, ${join(pair.map(text))})`, x);
    return sql`(${join(tests, " OR ")}) AND regexp_matches(${spelt}, ${text(source("(?m:$)"))})`;
  };
  return [
    ...(hasEnd ? [doubt("$", "several lines that end in a line break", endsLines)] : []),
    ...(hasBoundary ? [doubt("\\b", "letters beyond ASCII", hasOtherLetters)] : []),
    ...(ligatures.length > 0 ? [doubt("(?i)", "text with ß or a ligature", matchesSpeltOut)] : []),
  ];
}

function like(subject: Value, written: Value): Value {
  const pattern = anyPatternOf(written);
  // Where `$` comes last and only the fact of a match counts, it can take the line break with it.
  const isSimple = pattern.hasEnd && !/\$(?!\)*$|\|[^)]*$)/.test(pattern.source("$"));
  const used = isSimple ? { ...pattern, hasEnd: false, source: () => pattern.source("\\n?$") } : pattern;
  return matching(BOOLEAN, subject, used, (x, source) => sql`regexp_matches(${x}, ${source})`);
}

function groupOf(pattern: Pattern, group: Value | undefined): number {
  const number = group ? Number(constantOf(group, "A group's number")) : 0;
  if (number >= 0 && number <= pattern.groups.length) return number;
  throw invalid(`The regular expression has no group ${number}`);
}

function repeatedly(written: Value, name: string): Pattern {
  const pattern = patternOf(written);
  if (!pattern.matchesEmpty) return pattern;
  throw refused(`${name} with a pattern that can match empty text`, "write + for *, or tie the pattern to ^");
}

/** DuckDB's `regexp_extract` gives '' for no match. Where a match can be that too, the first of all matches is taken. */
function extract(subject: Value, written: Value, group?: Value): Value {
  const pattern = patternOf(written);
  const number = groupOf(pattern, group);
  return matching(VARCHAR, subject, pattern, (x, source) => {
    if (!pattern.takesCharacter[number]) return sql`regexp_extract_all(${x}, ${source}, ${number})[1]`;
    const found = sql`regexp_extract(${x}, ${source}, ${number})`;
    // `nullif` computes its operand twice, and a lambda keeps a filter from pruning.
    if (isOfKeys(subject)) return sql`nullif(${found}, '')`;
    return sql`list_transform([${found}], lambda _match: nullif(_match, ''))[1]`;
  });
}

function extractAll(subject: Value, written: Value, group?: Value): Value {
  const pattern = repeatedly(written, "regexp_extract_all");
  const number = groupOf(pattern, group);
  return matching(
    arrayOf(VARCHAR),
    subject,
    pattern,
    (x, source) => sql`regexp_extract_all(${x}, ${source}, ${number})`,
  );
}

function replace(subject: Value, written: Value, replacement: Value): Value {
  const java = constantOf(replacement, "A replacement");
  // An empty match changes nothing if the replacement has no text of its own.
  const pattern = /^(\$\d)*$/.test(java) ? patternOf(written) : repeatedly(written, "regexp_replace");
  const rewritten = text(readReplacement(java, pattern));
  return matching(VARCHAR, subject, pattern, (x, source) => sql`regexp_replace(${x}, ${source}, ${rewritten}, 'g')`);
}

export const REGEX: readonly Row[] = [
  fn("regexp_like(varchar, varchar)", ([subject, pattern]) => like(subject, pattern)),
  fn("regexp_extract(varchar, varchar)", ([subject, pattern]) => extract(subject, pattern)),
  fn("regexp_extract(varchar, varchar, bigint)", ([subject, pattern, group]) => extract(subject, pattern, group)),
  fn("regexp_extract_all(varchar, varchar)", ([subject, pattern]) => extractAll(subject, pattern)),
  fn("regexp_extract_all(varchar, varchar, bigint)", ([subject, pattern, group]) =>
    extractAll(subject, pattern, group),
  ),
  fn("regexp_count(varchar, varchar)", ([subject, pattern]) =>
    template(BIGINT, "len($1)", extractAll(subject, pattern)),
  ),
  fn("regexp_replace(varchar, varchar)", ([subject, pattern]) => replace(subject, pattern, textValue(""))),
  fn("regexp_replace(varchar, varchar, varchar)", ([subject, pattern, by]) => replace(subject, pattern, by)),
  fn("regexp_split(varchar, varchar)", ([subject, written]) => {
    const pattern = repeatedly(written, "regexp_split");
    // DuckDB tries the pattern afresh on each remainder, where ^ and \b would match again.
    if (pattern.hasBoundary || /(?<!\[)\^|\\A/.test(pattern.source("$"))) throw refused("regexp_split with ^ or \\b");
    return matching(arrayOf(VARCHAR), subject, pattern, (x, source) => sql`regexp_split_to_array(${x}, ${source})`);
  }),
];
