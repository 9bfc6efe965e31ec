import { type Sql, sql, text } from "../../duckdb/sql.ts";
import { type Quoting, quotingPatterns } from "../../model/csv-quoting.ts";
import { withValue } from "./expressions.ts";
import { marksOf } from "./quoted-lines.ts";

/** Java's white space, less the line ends. */
const WHITE_SPACE = String.raw`[\t\v\f\x1c-\x20\x{1680}\x{2000}-\x{2006}\x{2008}-\x{200a}\x{2028}\x{2029}\x{205f}\x{3000}]`;

/**
 * The fields of an untidy `line`, as OpenCSVSerde reads it:
 *
 * - A quote opens a quoted stretch anywhere in a field: `a"b,c"d` is one field.
 * - Such a quote is kept, unless it touches a separator or the line's end, or is one of the line's first three
 *   characters. After nothing but white space, both are dropped: `x, "y"` gives `x` and `y`.
 * - An escape is dropped. It shields a quote or an escape, except at the start of a field.
 *
 * A quote left open in one of the first `width` fields gives `failure`, where Athena gives NULLs: the line may be the
 * start of a field with line breaks. So does an escaped quote or escape right after a closing quote, whose meaning
 * these rules do not settle.
 */
export function splitOpenCsv(quoting: Quoting, width: number, failure: Sql): Sql {
  const { separator: s, quote: q, escaper: e, inside, quoted } = quotingPatterns(quoting);
  const { separator, quote, escaper } = marksOf(quoting);
  const ordinary = `[^${s}${q}${e}]`;
  // A token is a separator, a quoted stretch, a run of text, or an escape that starts no such run.
  const tokenPattern = `${q}${inside}${q}?|${ordinary}(?:${ordinary}|${e}[${q}${e}]?)*(?:${q}${q})?|.`;

  const unescaped = (part: Sql) =>
    sql`regexp_replace(${part}, ${text(`${e}([${q}${e}]?)|${q}(${q})`)}, ${text("\\1\\2")}, 'g')`;
  // Three tokens are enough to tell whether a quote is past the third character.
  const offset = sql`length(concat(array_to_string(tokens[:least(place - 1, 3)], '')))`;
  const kept = (position: Sql, before: Sql, after: Sql) =>
    sql`CASE WHEN ${position} > 3 AND ${before} <> ${separator} AND ${after} <> ${separator} THEN chr(10) ELSE '' END`;
  const opening = kept(sql`${offset} + 1`, sql`tokens[place - 1]`, sql`token[2]`);
  const closing = kept(sql`${offset} + length(token)`, sql`token[-2]`, sql`tokens[place + 1]`);
  const isUnsure = sql`tokens[place + 1] = ${escaper} AND tokens[place + 2][1] IN (${quote}, ${escaper})`;

  // A CR marks the end of a field, and a LF a quote that is kept. An open quote takes the rest of the line.
  const marked = sql`array_to_string(list_transform(tokens, lambda token, place: CASE WHEN token = ${separator} THEN chr(13)
      WHEN NOT token ^@ ${quote} THEN ${unescaped(sql`token`)}
      WHEN regexp_full_match(token, ${text(quoted)}) AND (${isUnsure}) IS NOT TRUE THEN ${opening} || ${unescaped(sql`token[2:-2]`)} || ${closing}
      WHEN len(list_filter(tokens[:place], lambda other: other = ${separator})) >= ${width} THEN ''
      ELSE ${failure} END), '')`;
  const trimmed = sql`regexp_replace(${marked}, ${text(String.raw`(^|\r)(?:${WHITE_SPACE}+\n)+`)}, ${text("\\1")}, 'g')`;
  const fields = sql`string_split(replace(${trimmed}, chr(10), ${quote}), chr(13))`;
  return withValue(sql`regexp_extract_all(line, ${text(tokenPattern)})`, sql`tokens`, () => fields);
}
