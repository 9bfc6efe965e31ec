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
const BYTE_ORDER_MARK = "\ufeff";
const LINE_END = String.raw`(?:\r\n?|\n|$)`;

/** The start of gzip or zstd, or the NUL that UTF-16 and binary formats have. */
const NOT_TEXT = String.raw`^\\x1F\\x8B|^\(\\xB5/\\xFD|\\x00`;

/** Bytes as UTF-8 text, with U+FFFD for each fault. */
function decodeLeniently(bytes: Sql): Sql {
  // Characters come out between a LF and a CR, which the cast never leaves bare, and faults as just those two.
  const marked = sql`regexp_replace(${bytes}::VARCHAR, ${text(`((?:${CHARACTER})+)|${FAULT}`)}, ${text("\n\\1\r")}, 'g')`;
  const mended = sql`replace(replace(replace(${marked}, ${text("\n\r")}, ${text(REPLACEMENT_CHARACTER)}), chr(10), ''), chr(13), '')`;
  return sql`coalesce(try(decode(${bytes})), decode(${mended}::BLOB))`;
}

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
