// Text and bytes.
import { join, sql } from "../../duckdb/sql.ts";
import { cast } from "../casts/cast.ts";
import { parsed } from "../casts/parsed.ts";
import { widened } from "../pruning.ts";
import { arrayOf, BIGINT, VARCHAR } from "../types.ts";
import { apply, checked, combine, isDataColumn, template, type Value } from "../value.ts";
import { joined } from "./arrays.ts";
import { fn, type Row } from "./row.ts";
import { fromUtf8 } from "./utf8.ts";

/** What Java's `Character.isWhitespace` takes, which leaves out the no-break spaces. */
const WHITESPACE = String.raw`[\t-\r\x1c-\x20\x{1680}\x{2000}-\x{2006}\x{2008}-\x{200a}\x{2028}\x{2029}\x{205f}\x{3000}]+`;
const TRIMMED: Readonly<Record<string, string>> = {
  ltrim: `^${WHITESPACE}`,
  rtrim: `${WHITESPACE}$`,
  trim: `^${WHITESPACE}|${WHITESPACE}$`,
};
const PRINTABLE = (at: string) => `unicode(${at}) BETWEEN 33 AND 126`;

/** Most text has nothing to trim, and looking at its ends is far quicker than the pattern. */
function trimmed(name: string, value: Value): Value {
  const isClean = `${PRINTABLE("$1")} AND ${PRINTABLE("$1[-1]")}`;
  const body = `CASE WHEN ${isClean} THEN $1 ELSE regexp_replace($1, '${TRIMMED[name]}', '', 'g') END`;
  // Outside a lambda, DuckDB works on a Parquet dictionary and not on every row.
  return { ...template(VARCHAR, body, value), isQuick: isDataColumn(value) };
}

/** Athena gives '' for a start of 0 or before the text, and for a negative length. */
function substring(value: Value, start: Value, length?: Value): Value {
  const args = length ? [value, start, length] : [value, start];
  const plain = length ? "substr($1, $2, $3)" : "substr($1, $2)";
  if (args.slice(1).every((arg) => Number(arg.constant) > 0 && Number(arg.constant) < 2 ** 31)) {
    return template(VARCHAR, plain, ...args);
  }
  const taken = length ? "CASE WHEN $3 > 0 THEN least($3, length($1)) WHEN $3 <= 0 THEN 0 END" : "length($1)";
  const from =
    "CASE WHEN $2 <> 0 AND $2 BETWEEN 0 - length($1) AND length($1) THEN $2 WHEN $2 IS NOT NULL THEN length($1) + 1 END";
  return template(VARCHAR, `substr($1, ${from}, ${taken})`, ...args);
}

const isFilled = (value: Value) => Boolean(value.constant);

function splitPart(value: Value, delimiter: Value, index: Value): Value {
  const part = "string_split($1, $2)[$3]";
  if (isFilled(delimiter) && Number(index.constant) > 0) return template(VARCHAR, part, value, delimiter, index);
  const body = `CASE WHEN $2 <> '' THEN ${part} WHEN $2 = '' THEN nullif(substr($1, least($3, length($1) + 1), 1), '') END`;
  const known = `CASE WHEN $3 IS NOT NULL THEN ${body} END`;
  return checked(
    VARCHAR,
    known,
    "$3 <= 0 AND ($1 || $2) IS NOT NULL",
    "Index must be greater than zero",
    value,
    delimiter,
    index,
  );
}

function split(value: Value, delimiter: Value): Value {
  const type = arrayOf(VARCHAR);
  if (isFilled(delimiter)) return template(type, "string_split($1, $2)", value, delimiter);
  const body = "CASE WHEN $2 IS NOT NULL THEN string_split($1, $2) END";
  return checked(type, body, "$2 = '' AND $1 IS NOT NULL", "The delimiter may not be empty", value, delimiter);
}

/** An empty search text matches between all characters. */
function replace(value: Value, search: Value, replacement: Value): Value {
  if (isFilled(search)) return template(VARCHAR, "replace($1, $2, $3)", value, search, replacement);
  const between = "regexp_replace($1, '', replace($3, '\\', '\\\\'), 'g')";
  return template(
    VARCHAR,
    `CASE WHEN $2 = '' THEN ${between} ELSE replace($1, $2, $3) END`,
    value,
    search,
    replacement,
  );
}

/** Matches may overlap, and a negative instance counts from the end. */
function nthPosition(value: Value, sought: Value, instance: Value): Value {
  const all = "list_filter(range(1, length($1) + 1), lambda _at: substr($1, _at, length($2)) = $2)";
  // From the end, Athena counts each character beyond U+FFFF, such as an emoji, as two.
  const doubled = String.raw`length(regexp_replace(left($1, _at - 1), '[\x00-\x{ffff}]', '', 'g'))`;
  const counted = `list_transform(${all}, lambda _at: CASE WHEN $3 < 0 THEN _at + ${doubled} ELSE _at END)`;
  const body = `CASE WHEN ($1 || $2 || $3) IS NULL THEN NULL WHEN $2 = '' THEN 1 ELSE coalesce(${counted}[$3], 0) END`;
  return checked(
    BIGINT,
    body,
    "$3 = 0 AND ($1 || $2) IS NOT NULL",
    "The instance must not be 0",
    value,
    sought,
    instance,
  );
}

function concatenated(args: readonly Value[]): Value {
  const { type } = args[0] as Value;
  // With an operand that is always NULL, DuckDB's result has no type.
  const mayLoseType = args.some((arg) => arg.uses === 0 && typeof arg.constant !== "string");
  const result = apply(type, args, (...sqls) => sql`(${join(sqls, " || ")})`);
  return mayLoseType ? widened(result, type) : result;
}

function decoded(input: Value, form: string, body: string, what: string): Value {
  const attempt = `CASE WHEN regexp_full_match($1, '${form}') THEN ${body} END`;
  return parsed({ kind: "varbinary" }, input, `Invalid ${what}`, (given) => template(VARCHAR, attempt, given));
}

const base64 = (letters: string) => `([${letters}]{4})*([${letters}]{2}(==)?|[${letters}]{3}=?)?`;
const padded = (input: string) => `from_base64(rpad(${input}, CAST((length($1) + 3) // 4 * 4 AS INTEGER), '='))`;

/** A template that applies DuckDB's function `name` to all of a text but `character`, which is SQL. That one stays as it is. */
function sparing(character: string, name: string): string {
  const parts = `list_transform(string_split($1, ${character}), lambda _part: ${name}(_part))`;
  return `CASE WHEN contains($1, ${character}) THEN array_to_string(${parts}, ${character}) ELSE ${name}($1) END`;
}

const PAD_FAULT = {
  when: "($2 < 0 OR $3 = '') AND ($1 || $2 || $3) IS NOT NULL",
  message: "Invalid length or padding",
};

export const STRINGS: readonly Row[] = [
  fn("concat(varchar, varchar...)", concatenated),
  fn("||(varchar, varchar)", concatenated),
  fn("concat(varbinary, varbinary...)", concatenated),
  fn("||(varbinary, varbinary)", concatenated),
  fn("concat_ws(varchar, varchar...)", (args) => combine(VARCHAR, args, (...sqls) => sql`concat_ws(${join(sqls)})`)),
  fn("concat_ws(varchar, array(varchar))", ([separator, list]) => joined(list, separator)),
  fn("length(varchar): bigint", "length($1)"),
  fn("length(char)", ([value]) => template(BIGINT, "length($1)", cast(value, VARCHAR))),
  fn("length(varbinary): bigint", "octet_length($1)"),
  fn("lower(varchar)", "lower($1)"),
  // DuckDB has a capital for ß, and Java has none.
  fn("upper(varchar)", sparing("'ß'", "upper")),
  fn("trim|ltrim|rtrim(varchar)", ([value], { name }) => trimmed(name, value)),
  fn("trim|ltrim|rtrim(varchar, varchar)", (args, { name }) => template(VARCHAR, `${name}($1, $2)`, ...args)),
  fn("substr|substring(varchar, bigint)", ([value, start]) => substring(value, start)),
  fn("substr|substring(varchar, bigint, bigint)", ([value, start, length]) => substring(value, start, length)),
  fn("strpos(varchar, varchar): bigint", "strpos($1, $2)"),
  fn("strpos(varchar, varchar, bigint)", ([value, sought, instance]) => nthPosition(value, sought, instance)),
  fn("starts_with(varchar, varchar): boolean", "starts_with($1, $2)"),
  fn("replace(varchar, varchar)", "replace($1, $2, '')"),
  fn("replace(varchar, varchar, varchar)", ([value, search, replacement]) => replace(value, search, replacement)),
  fn("translate(varchar, varchar, varchar)", "translate($1, $2, $3)"),
  // DuckDB's reverse keeps an accent with its letter.
  fn("reverse(varchar)", "array_to_string(list_reverse(string_split($1, '')), '')"),
  fn("lpad(varchar, bigint, varchar)", "lpad($1, CAST($2 AS INTEGER), $3)", PAD_FAULT),
  fn("rpad(varchar, bigint, varchar)", "rpad($1, CAST($2 AS INTEGER), $3)", PAD_FAULT),
  fn("split(varchar, varchar)", ([value, delimiter]) => split(value, delimiter)),
  fn("split(varchar, varchar, bigint)", ([value, delimiter, limit]) => {
    const rest = "[substr($4, coalesce(length(array_to_string($1[:$3 - 1], '')), 0) + ($3 - 1) * length($2) + 1)]";
    const body = `CASE WHEN len($1) <= $3 THEN $1 WHEN len($1) > $3 THEN $1[:$3 - 1] || ${rest} END`;
    const args = [split(value, delimiter), delimiter, limit, value];
    return checked(arrayOf(VARCHAR), body, "$3 <= 0 AND $1 IS NOT NULL", "Limit must be positive", ...args);
  }),
  fn("split_part(varchar, varchar, bigint)", ([value, delimiter, index]) => splitPart(value, delimiter, index)),
  fn("chr(bigint): varchar", "chr(CAST($1 AS INTEGER))", {
    when: "$1 NOT BETWEEN 0 AND 1114111",
    message: "Not a code point",
  }),
  fn("codepoint(varchar): integer", "unicode($1)", { when: "length($1) <> 1", message: "Not one character" }),
  // DuckDB drops all that follows a NUL.
  fn("normalize(varchar)", sparing("chr(0)", "nfc_normalize")),
  fn("to_utf8(varchar): varbinary", "encode($1)"),
  fn("from_utf8(varbinary)", ([bytes]) => fromUtf8(bytes)),
  fn("to_hex(varbinary): varchar", "hex($1)"),
  fn("from_hex(varchar)", ([value]) => decoded(value, "([0-9a-fA-F]{2})*", "unhex($1)", "hexadecimal")),
  fn("to_base64(varbinary): varchar", "to_base64($1)"),
  fn("to_base64url(varbinary): varchar", "translate(to_base64($1), '+/', '-_')"),
  fn("from_base64(varchar)", ([value]) => decoded(value, base64("A-Za-z0-9+/"), padded("$1"), "base64")),
  fn("from_base64url(varchar)", ([value]) =>
    decoded(value, base64("\\w-"), padded("translate($1, '-_', '+/')"), "base64"),
  ),
  fn("md5|sha1|sha256(varbinary)", ([value], { name }) => template(value.type, `unhex(${name}($1))`, value)),
];
