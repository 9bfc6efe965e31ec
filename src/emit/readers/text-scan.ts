import { join, type Sql, sql, text } from "../../duckdb/sql.ts";
import type { CsvFormat, LineFormat } from "../../model/formats.ts";
import { computedOnce, mark, plannedApart } from "./expressions.ts";
import type { Layer, Reader } from "./reader.ts";
import type { TextFiles } from "./text-files.ts";
import { wholeFileLines } from "./whole-file.ts";

export type Scanner = Pick<Reader, "scan" | "filesPerScan">;

/** Athena's limit for a row. A longer line is an error. */
const MAX_ROW_BYTES = 32 * 1024 * 1024;

/** DuckDB's strict mode fails on a surplus field, unless there is a column for it. */
const SPARE_FIELDS = 32;

/**
 * DuckDB notices a quote that is open at the end of a file only where it may cut that file among threads. It does so
 * in a scan of at most twice as many files as it has threads.
 */
export const FILES_PER_QUOTED_SCAN = 2;

export const ANY_LINE_END = sql`strict_mode = false, new_line = ${text("\\n")}`;
const NO_QUOTES = sql`quote = '', escape = ''`;

interface LineOptions {
  /** Each blank line of a file must give exactly one NULL. Otherwise a CRLF may give one too. */
  readonly keepsBlank?: boolean;
  readonly maxBytes?: number;
}

/** The name under which `fieldScan` gives a field. */
export function fieldName(index: number): Sql {
  return sql`field${index}`;
}

/** Whether `lineScan` reads bytes that are not UTF-8, which `fieldScan` never does. */
export function readsWhole({ encoding }: LineFormat, { readWhole }: TextFiles): boolean {
  return readWhole === true && encoding === undefined;
}

/** Reads each line whole, as `line`. A blank one is NULL. */
export function lineScan(format: LineFormat, files: TextFiles, { keepsBlank, maxBytes }: LineOptions = {}): Scanner {
  if (readsWhole(format, files))
    return { scan: (file) => wholeFileLines(file, format.headerLines ?? 0), filesPerScan: 1 };
  const lineEnds = keepsBlank || needsOneLineEnd(format) ? [] : [ANY_LINE_END];
  const options = [sql`delim = chr(10)`, NO_QUOTES, ...lineEnds, ...commonOptions(format, files, maxBytes)];
  return { scan: (paths) => readCsv(paths, [sql`line`], options) };
}

/**
 * Reads `count` fields as text, with no quoting. Missing ones are NULL, surplus ones are dropped, and a blank line is
 * no row, given that `count` is above one.
 */
export function fieldScan(
  format: LineFormat,
  files: TextFiles,
  count: number,
  { delimiter, nullText }: { readonly delimiter: string; readonly nullText: string },
): Scanner {
  const isStrict = needsOneLineEnd(format);
  const names = fieldNames(count + (isStrict ? SPARE_FIELDS : 0));
  // No field can equal text that holds the delimiter, and DuckDB refuses such a marker.
  const noField = delimiter === "\n" ? "\r" : "\n";
  const options = [
    sql`delim = ${mark(delimiter)}, nullstr = ${mark(nullText.includes(delimiter) ? noField : nullText)}, null_padding = true`,
    NO_QUOTES,
    ...(isStrict ? [] : [ANY_LINE_END]),
    ...commonOptions(format, files),
  ];
  return { scan: (paths) => readCsv(paths, names, options) };
}

/** Reads exactly `count` fields, which may hold line breaks. An uneven row or a misplaced quote is an error. */
export function recordScan(format: CsvFormat, count: number, files: TextFiles): Scanner {
  const options = [
    sql`delim = ${mark(format.separator)}, quote = ${mark(format.quote)}, escape = ${mark(format.escape)}`,
    sql`force_not_null = [${join(fieldNames(count).map((name) => text(name)))}]`,
    ...commonOptions(format, files),
  ];
  return { scan: (paths) => readCsv(paths, fieldNames(count), options), filesPerScan: FILES_PER_QUOTED_SCAN };
}

/**
 * The rows of a `lineScan` as `fieldScan` would give them. `split` makes a list of `line`, or NULL for no row, and
 * `field` takes the one of an index from that list.
 */
export function fieldsOfLines(split: Sql, count: number, field: (list: Sql, index: number) => Sql): Layer[] {
  const values = plannedApart(Array.from({ length: count }, (_, index) => field(sql`fields`, index)));
  const named = values.map((value, index) => sql`${value} AS ${fieldName(index)}`);
  return [
    { select: sql`*, ${computedOnce(split)} AS fields` },
    { select: join([sql`*`, ...named]), where: sql`fields IS NOT NULL` },
  ];
}

/** The longest line to allow for. DuckDB sets that much memory aside for each file that it has open. */
export function bufferBytes({ longestLine }: TextFiles, maxBytes = MAX_ROW_BYTES): number {
  return Math.min(longestLine ?? maxBytes, maxBytes);
}

/**
 * Once DuckDB has settled on CRLF, it loses the byte after a lone CR. Told LF, it takes CRLF for a line end and a blank
 * line, which is harmless unless lines are to be counted. Then only its strict mode is safe, which fails on a file
 * that mixes line ends.
 */
function needsOneLineEnd({ headerLines = 0 }: LineFormat): boolean {
  return headerLines > 1;
}

export function fieldNames(count: number): Sql[] {
  return Array.from({ length: count }, (_, index) => fieldName(index));
}

function commonOptions({ headerLines = 0, encoding }: LineFormat, files: TextFiles, maxBytes?: number): Sql[] {
  const bytes = bufferBytes(files, maxBytes);
  const options = [sql`max_line_size = ${bytes}, buffer_size = ${bytes}`];
  if (headerLines > 0) options.push(sql`skip = ${headerLines}`);
  if (encoding) options.push(sql`encoding = ${text(encoding)}`);
  return options;
}

function readCsv(paths: Sql, names: readonly Sql[], options: readonly Sql[]): Sql {
  const columns = join(names.map((column) => sql`${column}: 'VARCHAR'`));
  return sql`read_csv(${paths}, columns = {${columns}}, ${join(options)}, header = false, auto_detect = false, filename = true, hive_partitioning = false)`;
}
