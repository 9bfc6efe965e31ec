import { join, type Sql, sql, text } from "../../duckdb/sql.ts";
import type { Column } from "../../model/columns.ts";
import { type CrawledCsvFormat, namesOfAHeader } from "../../model/crawled-formats.ts";
import { renamedHeaderCheck, totalsCheck } from "./crawled-csv-checks.ts";
import { decodeByName, decodeScalar, fileOptions, unlikeSample } from "./crawled-values.ts";
import { splitPadded, splitQuoted } from "./quoted-lines.ts";
import type { Layer, Reader } from "./reader.ts";
import { ANY_LINE_END, FILES_PER_QUOTED_SCAN, fieldName, fieldsOfLines } from "./text-scan.ts";

/** Reads every field as text, by position, and then checks and casts it. */
export function crawledCsvReader(format: CrawledCsvFormat, columns: readonly Column[]): Reader {
  const { width, parser, header } = format;
  const separator = text(format.separator);
  // The lenient parser drops surplus fields without a word, so it is given two more to fill. One takes all of a line's.
  const spare = { strict: 0, lines: 1, lenient: 2 }[parser ?? "strict"];
  const cells = Array.from({ length: width + spare }, (_, index) => fieldName(index));

  const blank = (some: readonly Sql[]) => sql`regexp_full_match(concat(${join(some)}), '[ \\t]*')`;
  const used = new Set(format.fields.map((field) => field.index));
  const unused = cells.filter((_, index) => !used.has(index));
  const row = sql`left(concat_ws(${separator}, ${join(cells)}), 100)`;
  const wrongRow = (fault: string) => unlikeSample(text(': the row "'), row, text(`" has ${fault}`));
  const checks = [
    sql`WHEN ${blank(cells)} THEN false`,
    ...(header ? [headerCheck(header, cells.slice(0, width), row)] : []),
    ...totalsCheck(format, row),
    ...(parser ? [sql`WHEN ${fieldName(width - 1)} IS NULL THEN ${wrongRow("too few fields")}`] : []),
    ...(unused.length > 0 ? [sql`WHEN NOT ${blank(unused)} THEN ${wrongRow("a value outside the columns")}`] : []),
    ...renamedHeaderCheck(format, row),
  ];
  const trimmed = cells.slice(0, width).map((cell) => sql`${trimmedOrNull(cell)} AS ${cell}`);

  return {
    scan: (files) => scan(files, format, parser === "lines" ? [sql`line`] : cells),
    ...(!parser && { filesPerScan: FILES_PER_QUOTED_SCAN }),
    layers: [
      ...(parser === "lines" ? cellsOfLines(format) : []),
      ...(header && format.requiresHeader ? headerRequirement(header, cells.slice(0, width)) : []),
      { select: sql`* REPLACE (${join(trimmed)})`, where: sql`CASE ${join(checks, " ")} ELSE true END` },
    ],
    columns: decodeByName(columns, format.fields, ({ name, type }, field) =>
      decodeScalar(fieldName(field.index), field, type, name),
    ),
  };
}

function scan(files: Sql, format: CrawledCsvFormat, names: readonly Sql[]): Sql {
  const { parser, header, skipLines, skipsCrlf } = format;
  // A header that we can recognise is read as a row, to be checked.
  const lines = header ? skipLines - 1 : skipLines;
  // Under ANY_LINE_END, a CRLF counts as two lines.
  const skip = parser && skipsCrlf ? 2 * lines - 1 : lines;
  const quoting = sql`delim = ${text(format.separator)}, quote = '"', escape = ${text(format.escape)}`;
  const options = {
    strict: quoting,
    lines: sql`delim = chr(10), quote = '', escape = '', ${ANY_LINE_END}`,
    // With a NULL marker that no field equals, NULL means that the row ended early.
    lenient: sql`${quoting}, ${ANY_LINE_END}, null_padding = true, parallel = false, nullstr = chr(0)`,
  }[parser ?? "strict"];
  return sql`read_csv(${files}, columns = {${join(names.map((name) => sql`${name}: 'VARCHAR'`))}}, auto_detect = false,
      header = false, skip = ${skip}, ${options}, ${fileOptions(format)})`;
}

/** One field more than a row has, which joins any surplus ones. */
function cellsOfLines(format: CrawledCsvFormat): Layer[] {
  const { width } = format;
  const fault = text('" has a misplaced or unclosed quote, or a field that spans lines');
  const quoting = { ...format, quote: '"' };
  const failure = unlikeSample(text(': the row "'), sql`left(line, 100)`, fault);
  const split = splitQuoted(quoting, splitPadded(quoting, failure));
  const surplus = sql`CASE WHEN len(fields) > ${width} THEN array_to_string(fields[${width + 1}:], '') END`;
  return [...fieldsOfLines(split, width), { select: sql`*, ${surplus} AS ${fieldName(width)}` }];
}

/** `trim` is slow, so it sees only the cells that need it. */
function trimmedOrNull(cell: Sql): Sql {
  return sql`CASE WHEN ${cell} ^@ ' ' OR suffix(${cell}, ' ') THEN nullif(trim(${cell}, ' '), '') WHEN ${cell} <> '' THEN ${cell} END`;
}

const foldedCells = (cells: readonly Sql[]) =>
  sql`[${join(cells.map((cell) => sql`lower(trim(coalesce(${cell}, ''), ' '))`))}]`;
const foldedNames = (names: readonly string[]) => sql`[${join(names.map((name) => sql`lower(${text(name)})`))}]`;

/** Fails on a file in which no row is the header. */
function headerRequirement(header: readonly string[], cells: readonly Sql[]): Layer[] {
  const found = sql`bool_or(${foldedCells(cells)} = ${foldedNames(header)}) OVER (PARTITION BY filename)`;
  const fault = text(" has the header of another layout than the one that the crawl read. Build the catalog again.");
  return [
    { select: sql`*, ${found} AS has_header` },
    { select: sql`*`, where: sql`CASE WHEN has_header THEN true ELSE error(concat(filename, ${fault})) END` },
  ];
}

/** Drops the header, and fails on another one, under which the fields would fill the wrong columns. */
function headerCheck(header: readonly string[], cells: readonly Sql[], row: Sql): Sql {
  const names = foldedNames(header.filter(Boolean));
  // A cheap test of two cells lets most rows through. It avoids `trim`, which is slow.
  const squeezed = (value: Sql) => sql`lower(replace(${value}, ' ', ''))`;
  const named = cells.filter((_, index) => header[index] !== "").slice(0, 2);
  const suspect = named.map((cell) => sql`contains(${squeezed(text(header.join()))}, ${squeezed(cell)})`);
  const advice = text('", which is not the one that the crawl read. Build the catalog again.');
  return sql`WHEN CASE WHEN ${join(suspect, " OR ")}
        THEN len(list_intersect(${foldedCells(cells)}, ${names})) >= ${namesOfAHeader(header)} END
      THEN CASE WHEN ${foldedCells(cells)} = ${foldedNames(header)} THEN false
        ELSE error(concat(filename, ' has the header "', ${row}, ${advice})) END`;
}
