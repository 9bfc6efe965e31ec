// `read_csv` refuses bytes that are not UTF-8, whatever the column's type. `read_blob` takes them, but it unpacks
// nothing, reads its files on one thread, and opens them all whatever the filter. So it serves small tables only.
import { type Sql, sql, text } from "../../duckdb/sql.ts";

// Patterns over a BLOB cast to text, in which each byte above 127 is written as `\xE9`.
const byte = (digits: string) => String.raw`\\x(?:${digits})`;
const TAIL = byte("[89AB].");
const START_OF_THREE = `${byte("E0")}${byte("[AB].")}|${byte("ED")}${byte("[89].")}|${byte("E[1-9A-CEF]")}${TAIL}`;
const START_OF_FOUR = `${byte("F0")}${byte("[9AB].")}|${byte("F4")}${byte("8.")}|${byte("F[1-3]")}${TAIL}`;
const CHARACTER = `(?:${byte("C[2-9A-F]|D.")}|${START_OF_THREE}|(?:${START_OF_FOUR})${TAIL})${TAIL}`;
/** What Java takes for one faulty character: the start of a longer one, an encoded surrogate, or a single byte. */
const FAULT = `${START_OF_THREE}|(?:${START_OF_FOUR}|${byte("ED")}${TAIL})(?:${TAIL})?|${byte("[89A-F].")}`;
const REPLACEMENT_CHARACTER = String.raw`\xEF\xBF\xBD`;

/** Bytes as UTF-8 text, with U+FFFD for each fault. */
export function decodeLeniently(bytes: Sql): Sql {
  // Characters come out between a LF and a CR, which the cast never leaves bare, and faults as just those two.
  const marked = sql`regexp_replace(${bytes}::VARCHAR, ${text(`((?:${CHARACTER})+)|${FAULT}`)}, ${text("\n\\1\r")}, 'g')`;
  const mended = sql`replace(replace(replace(${marked}, ${text("\n\r")}, ${text(REPLACEMENT_CHARACTER)}), chr(10), ''), chr(13), '')`;
  return sql`coalesce(try(decode(${bytes})), decode(${mended}::BLOB))`;
}

/** Each `line` of the one file in the list `file`, and `filename`. A blank line is NULL. */
export function wholeFileScan(file: Sql, headerLines: number): Sql {
  // `read_blob` gives no row for a local file that is gone.
  const gone = sql`error('No file was found at ' || ${file}[1] || '; build the catalog again.')`;
  const bytes = sql`SELECT any_value(filename) AS filename, CASE WHEN count(*) = 1 THEN any_value(content) ELSE ${gone} END AS bytes FROM read_blob(${file})`;
  const contents = sql`SELECT filename, replace(replace(${decodeLeniently(sql`bytes`)}, ${text("\r\n")}, chr(10)), chr(13), chr(10)) AS contents FROM (${bytes})`;
  const unmarked = sql`CASE WHEN contents ^@ chr(65279) THEN contents[2:] ELSE contents END`;
  const lines = sql`string_split(${unmarked}, chr(10))[${headerLines + 1}:CASE WHEN suffix(contents, chr(10)) THEN -2 ELSE -1 END]`;
  return sql`(SELECT nullif(line, '') AS line, filename FROM (SELECT filename, unnest(${lines}) AS line FROM (${contents})))`;
}
