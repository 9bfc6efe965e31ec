import { join, type Sql, sql, text } from "../../duckdb/sql.ts";
import type { LineFormat } from "../../model/formats.ts";
import { mark } from "./expressions.ts";
import type { Layer } from "./reader.ts";

/** Athena's limit for a row. A longer line is an error. */
const MAX_ROW_BYTES = 32 * 1024 * 1024;

/** DuckDB's strict mode fails on a surplus field, unless there is a column for it. */
const SPARE_FIELDS = 32;

export const ANY_LINE_END = sql`strict_mode = false, new_line = ${text("\\n")}`;

interface TextDialect {
  readonly delimiter: string;
  /** Absent where no text means NULL. */
  readonly nullText?: string;
  readonly quoting?: { readonly quote: string; readonly escape: string };
}

/**
 * Once DuckDB has settled on CRLF, it loses the byte after a lone CR. Told LF, it takes CRLF for a line end and a blank
 * line, which is harmless unless several lines are to be skipped. Then only its strict mode is safe, which fails on
 * a file that mixes line ends.
 */
export function needsOneLineEnd({ headerLines = 0 }: LineFormat): boolean {
  return headerLines > 1;
}

/** The name under which `fieldScan` gives a field. */
export function fieldName(index: number): Sql {
  return sql`field${index}`;
}

/** Reads `count` fields as text. Missing ones are NULL, surplus ones are dropped, and a blank line is no row. */
export function fieldScan(files: Sql, format: LineFormat, count: number, dialect: TextDialect): Sql {
  // With a single column DuckDB would give a blank line a row.
  const length = Math.max(count, 2) + (needsOneLineEnd(format) ? SPARE_FIELDS : 0);
  const names = Array.from({ length }, (_, index) => fieldName(index));
  const { delimiter, nullText } = dialect;
  // No field can equal text that holds the delimiter, and DuckDB refuses such a marker.
  const noField = delimiter === "\n" ? "\r" : "\n";
  const marker = nullText === undefined || nullText.includes(delimiter) ? noField : nullText;
  const options = [...lineOptions(format, dialect, MAX_ROW_BYTES), sql`nullstr = ${mark(marker)}`];
  return readCsv(files, names, [...options, sql`null_padding = true`]);
}

/** Reads each line whole, as `line`. A blank one is NULL. */
export function lineScan(files: Sql, format: LineFormat, maxBytes = MAX_ROW_BYTES): Sql {
  return readCsv(files, [sql`line`], lineOptions(format, { delimiter: "\n" }, maxBytes));
}

/** The rows of a `lineScan` as `fieldScan` would give them. `split` makes a list of `line`. */
export function fieldsOfLines(split: Sql, count: number, value = (field: Sql) => field): Layer[] {
  const named = Array.from(
    { length: count },
    (_, index) => sql`${value(sql`fields[${index + 1}]`)} AS ${fieldName(index)}`,
  );
  return [{ select: sql`*, ${split} AS fields` }, { select: join([sql`*`, ...named]), where: sql`fields IS NOT NULL` }];
}

function lineOptions(format: LineFormat, { delimiter, quoting }: TextDialect, maxBytes: number): Sql[] {
  const { headerLines = 0, encoding } = format;
  const options = [
    sql`delim = ${mark(delimiter)}`,
    sql`quote = ${mark(quoting?.quote ?? "")}, escape = ${mark(quoting?.escape ?? "")}`,
    sql`max_line_size = ${maxBytes}, buffer_size = ${maxBytes}`,
  ];
  // DuckDB cannot cut one file among threads when rows may be short and fields may hold line breaks.
  if (quoting) options.push(sql`allow_quoted_nulls = false, parallel = false`);
  if (!needsOneLineEnd(format)) options.push(ANY_LINE_END);
  if (headerLines > 0) options.push(sql`skip = ${headerLines}`);
  if (encoding) options.push(sql`encoding = ${text(encoding)}`);
  return options;
}

function readCsv(files: Sql, names: readonly Sql[], options: readonly Sql[]): Sql {
  const columns = join(names.map((column) => sql`${column}: 'VARCHAR'`));
  return sql`read_csv(${files}, columns = {${columns}}, ${join(options)}, header = false, auto_detect = false, filename = true, hive_partitioning = false)`;
}
