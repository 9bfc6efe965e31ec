import { join, type Sql, sql, text } from "../../duckdb/sql.ts";
import type { Column } from "../../model/columns.ts";
import { type CrawledCsvFormat, linesOf } from "../../model/crawled-formats.ts";
import type { Quoting } from "../../model/csv-quoting.ts";
import { headerCheck, headerRequirement, renamedHeaderCheck, totalsCheck } from "./crawled-csv-checks.ts";
import { decodeByName, decodeScalar, fileOptions, unlikeSample } from "./crawled-values.ts";
import { plannedApart } from "./expressions.ts";
import { fieldsBy, quotedFields, recordPattern, splitPadded, surplusOf } from "./quoted-lines.ts";
import type { Layer, Reader } from "./reader.ts";
import type { TextFiles } from "./text-files.ts";
import { ANY_LINE_END, bufferBytes, FILES_PER_QUOTED_SCAN, fieldName, fieldNames, type Scanner } from "./text-scan.ts";
import { wholeFileRecords } from "./whole-file.ts";

const MAX_ROW_BYTES = 2_000_000;

/** Reads every field as text, by position, and then checks and casts it. */
export function crawledCsvReader(format: CrawledCsvFormat, columns: readonly Column[], files: TextFiles): Reader {
  const { width, parser } = format;
  const separator = text(format.separator);
  const cells = fieldNames(parser ? width + 1 : width);

  const blank = (some: readonly Sql[]) => sql`regexp_full_match(concat(${join(some)}), '[ \\t]*')`;
  const used = new Set(format.fields.map((field) => field.index));
  const unused = cells.filter((_, index) => !used.has(index));
  const row = sql`left(concat_ws(${separator}, ${join(cells)}), 100)`;
  const wrongRow = (fault: string) => unlikeSample(text(': the row "'), row, text(`" has ${fault}`));
  const checks = [
    sql`WHEN ${blank(cells)} THEN false`,
    ...headerCheck(format, row),
    ...totalsCheck(format, row),
    ...(parser ? [sql`WHEN ${fieldName(width - 1)} IS NULL THEN ${wrongRow("too few fields")}`] : []),
    ...(unused.length > 0 ? [sql`WHEN NOT ${blank(unused)} THEN ${wrongRow("a value outside the columns")}`] : []),
    ...renamedHeaderCheck(format, row),
  ];
  // Under new names, since DuckDB takes quadratic time over `* REPLACE`.
  const trimmed = plannedApart(fieldNames(width).map(trimmedOrNull)).map((value, at) => sql`${value} AS trimmed${at}`);

  return {
    ...scanner(format, cells, files),
    layers: [
      ...(parser ? cellsOfLines(format, files) : []),
      ...headerRequirement(format, files),
      { select: sql`*, ${join(trimmed)}`, where: sql`CASE ${join(checks, " ")} ELSE true END` },
    ],
    columns: plannedApart(
      decodeByName(columns, format.fields, ({ name, type }, field) =>
        decodeScalar(sql`trimmed${field.index}`, field, type, name),
      ),
    ),
  };
}

/** Gives `cells` where the format names no parser, and otherwise `line`. */
function scanner(format: CrawledCsvFormat, cells: readonly Sql[], files: TextFiles): Scanner {
  const { parser, header, skipLines, skipsCrlf } = format;
  // A header that we can recognise is read as a row, to be checked.
  const lines = header ? skipLines - linesOf(header) : skipLines;
  if (readsRecords(format, files)) {
    return { scan: (file) => wholeFileRecords(file, lines, recordPattern(quotingOf(format))), filesPerScan: 1 };
  }
  const readCsv = (names: readonly Sql[], options: Sql) => (paths: Sql) =>
    sql`read_csv(${paths}, columns = {${join(names.map((name) => sql`${name}: 'VARCHAR'`))}}, auto_detect = false,
      header = false, ${options}, buffer_size = ${bufferBytes(files)}, max_line_size = ${MAX_ROW_BYTES}, ${fileOptions(format)})`;
  if (parser) {
    // Under ANY_LINE_END, a CRLF counts as two lines.
    const skip = skipsCrlf ? 2 * lines - 1 : lines;
    return {
      scan: readCsv([sql`line`], sql`skip = ${skip}, delim = chr(10), quote = '', escape = '', ${ANY_LINE_END}`),
    };
  }
  const dialect = sql`skip = ${lines}, delim = ${text(format.separator)}, quote = '"', escape = ${text(format.escape)}`;
  return { scan: readCsv(cells, dialect), filesPerScan: FILES_PER_QUOTED_SCAN };
}

/** A compressed file cannot be read whole. It is read by line, where a field that spans lines is an error. */
function readsRecords({ parser, compression }: CrawledCsvFormat, { plain }: TextFiles): boolean {
  return parser === "lenient" && plain === true && compression === undefined;
}

function quotingOf(format: CrawledCsvFormat): Quoting {
  return { separator: format.separator, quote: '"', escape: format.escape };
}

/** One field more than a row has, which joins any surplus ones. */
function cellsOfLines(format: CrawledCsvFormat, files: TextFiles): Layer[] {
  const { width } = format;
  const fault = text('" has a misplaced or unclosed quote, or a field that spans lines');
  const padded = splitPadded(quotingOf(format), unlikeSample(text(': the row "'), sql`left(line, 100)`, fault));
  // The quicker ways take a line break for a mark of their own.
  const fields = readsRecords(format, files) ? fieldsBy(padded, width) : quotedFields(quotingOf(format), width, padded);
  return [...fields, { select: sql`*, ${surplusOf(width)} AS ${fieldName(width)}` }];
}

/** `trim` is slow, so it sees only the cells that need it. */
function trimmedOrNull(cell: Sql): Sql {
  return sql`CASE WHEN ${cell} ^@ ' ' OR suffix(${cell}, ' ') THEN nullif(trim(${cell}, ' '), '') WHEN ${cell} <> '' THEN ${cell} END`;
}
