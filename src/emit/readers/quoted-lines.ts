import { type Sql, sql, text } from "../../duckdb/sql.ts";
import { mark, regexCharacter } from "./expressions.ts";

export interface Quoting {
  readonly separator: string;
  readonly quote: string;
  readonly escape: string;
  /** OpenCSV's way: the escape shields any character, in quotes or not, and a quote may be doubled as well. */
  readonly escapesAll?: boolean;
}

/**
 * The fields of `line` as a list, or `failure` where a quote is not closed at the end of its field. DuckDB's own
 * parser cannot be made to notice a quote that stays open to the end of a file.
 */
export function splitQuoted(quoting: Quoting, failure: Sql): Sql {
  const { separator, quote, escape: escaper, escapesAll } = quoting;
  const [s, q, e] = [separator, quote, escaper].map(regexCharacter);
  const shields = escapesAll && escaper !== quote;
  const pair = escaper === quote ? `${q}${q}` : shields ? `${e}.|${q}${q}` : `${e}.`;
  const plain = (more = "") => (shields ? `(?:${e}(?:.|$)|[^${s}${e}${more}])` : `[^${s}${more}]`);
  const padding = separator === " " ? "" : " *";
  const opening = `${padding}${q}`;
  const field = `${opening}(?:[^${q}${e}]|${pair})*${q}${padding}|${padding}(?:${plain(`${q} `)}${plain()}*)?`;
  const wholeLine = (one: string) => sql`regexp_full_match(line, ${text(`(?:${one})(?:${s}(?:${one}))*`)})`;

  const unescaped = (value: Sql, pattern: string) =>
    sql`regexp_replace(${value}, ${text(pattern)}, ${text(shields ? "\\1\\2" : "\\1")}, 'g')`;
  const inside = sql`regexp_replace(cell, ${text(`^${opening}|${q}${padding}$`)}, '', 'g')`;
  const decoded = sql`CASE WHEN contains(cell, ${mark(quote)}) AND regexp_matches(cell, ${text(`^${opening}`)})
      THEN ${unescaped(inside, shields ? `${e}(.)|${q}(${q})` : `${e}([${q}${e}])`)}
      ELSE ${shields ? unescaped(sql`cell`, `${e}(.)()`) : sql`cell`} END`;
  const cells = sql`regexp_extract_all(${mark(separator)} || line, ${text(`${s}(${field})`)}, 1)`;
  const hasMarks = sql`contains(line, ${mark(quote)})${shields ? sql` OR contains(line, ${mark(escaper)})` : sql``}`;
  // With no escapes, every other piece between quotes lies outside them. A LF, which no line holds, marks the cuts.
  const marked = sql`list_transform(string_split(line, ${mark(quote)}), lambda piece, place: CASE WHEN place % 2 = 1 THEN replace(piece, ${mark(separator)}, chr(10)) ELSE piece END)`;
  const simple = `[^${s}${q}${e}]*`;
  return sql`CASE WHEN line IS NULL THEN NULL WHEN NOT (${hasMarks}) THEN string_split(line, ${mark(separator)})
    WHEN ${wholeLine(`${q}${simple}${q}|${simple}`)} THEN string_split(replace(line, ${mark(quote)}, ''), ${mark(separator)})
    WHEN ${wholeLine(`${q}[^${q}${e}]*${q}|${simple}`)} THEN string_split(array_to_string(${marked}, ''), chr(10))
    WHEN ${wholeLine(field)} THEN list_transform(${cells}, lambda cell: ${decoded})
    ELSE ${failure} END`;
}
