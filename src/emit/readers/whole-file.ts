// `read_csv` refuses bytes that are not UTF-8, whatever the column's type. `read_blob` takes them, but it unpacks
// nothing, reads its files on one thread, and opens them all whatever the filter. So it serves small tables only.
import { type Sql, sql, text } from "../../duckdb/sql.ts";
import { decodeLeniently } from "./utf8.ts";

const BYTE_ORDER_MARK = "\ufeff";
const LINE_END = String.raw`(?:\r\n?|\n|$)`;

/** The start of gzip or zstd, or the NUL that UTF-16 and binary formats have. */
const NOT_TEXT = String.raw`^\\x1F\\x8B|^\(\\xB5/\\xFD|\\x00`;

/** Each `line` of the one file in the list `file`, and `filename`. A blank line is NULL. */
export function wholeFileLines(file: Sql, headerLines: number): Sql {
  const all = sql`string_split(replace(replace(contents, ${text("\r\n")}, chr(10)), chr(13), chr(10)), chr(10))`;
  const last = sql`CASE WHEN suffix(contents, chr(10)) OR suffix(contents, chr(13)) THEN -2 ELSE -1 END`;
  const lines = sql`SELECT filename, unnest(${all}[${headerLines + 1}:${last}]) AS line FROM ${wholeFile(file)}`;
  return sql`(SELECT nullif(line, '') AS line, filename FROM (${lines}))`;
}

/** As `wholeFileLines`, but a `line` is what the pattern `record` matches up to a line end, and may be empty. */
export function wholeFileRecords(file: Sql, headerLines: number, record: string): Sql {
  const header = text(`^${String.raw`[^\r\n]*${LINE_END}`.repeat(headerLines)}`);
  const records = sql`regexp_extract_all(regexp_replace(contents, ${header}, ''), ${text(`(${record})${LINE_END}`)}, 1)`;
  return sql`(SELECT unnest(${records}) AS line, filename FROM ${wholeFile(file)})`;
}

/** `filename`, and the file's `contents` without a byte order mark. */
function wholeFile(file: Sql): Sql {
  // `read_blob` gives no row for a local file that is gone.
  const gone = sql`error('No file was found at ' || ${file}[1] || '; build the catalog again.')`;
  const bytes = sql`SELECT any_value(filename) AS filename, CASE WHEN count(*) = 1 THEN any_value(content) ELSE ${gone} END AS bytes FROM read_blob(${file})`;
  const isNotText = sql`try(decode(bytes)) IS NULL AND regexp_matches(bytes::VARCHAR, ${text(NOT_TEXT)})`;
  const notText = sql`error(filename || ' is not UTF-8 text; if it is compressed, end its name in .gz or .zst.')`;
  const decoded = sql`SELECT filename, CASE WHEN ${isNotText} THEN ${notText} ELSE ${decodeLeniently(sql`bytes`)} END AS decoded FROM (${bytes})`;
  return sql`(SELECT filename, CASE WHEN decoded ^@ ${text(BYTE_ORDER_MARK)} THEN decoded[2:] ELSE decoded END AS contents FROM (${decoded}))`;
}
