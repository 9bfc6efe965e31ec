import type { CsvLayout } from "../../../model/crawled-formats.ts";
import { dialectOf } from "./csv-dialect.ts";
import { columnNames, findHeader, unitsRow } from "./csv-header.ts";
import { layoutOf, spanningRow } from "./csv-layout.ts";
import { isBlank, type Row, splitRows, trimSpaces, usualWidth } from "./csv-rows.ts";
import { findTotals } from "./csv-totals.ts";
import { type Head, TextFault } from "./head.ts";
import { CSV_SPELLINGS, MAX_COLUMNS, type Profile, profileOf, settleConventions } from "./profile.ts";

/** What the start of one delimited file shows. */
export interface CsvSample {
  readonly kind: "csv";
  readonly layout: CsvLayout;
  readonly compression?: Head["compression"];
  readonly headed: boolean;
  readonly columns: readonly (Profile & { readonly name: string; readonly index: number })[];
  /** What users should know, each following the file's path. */
  readonly remarks: readonly { readonly code: string; readonly text: string }[];
  readonly quoted: boolean;
  /** Each row is one line. */
  readonly singleLines: boolean;
  /** Something that Athena's SerDes read differently: any of them, and the one that knows quotes. */
  readonly unlikeAthena?: string;
  readonly unlikeOpenCsv?: string;
}

const TIME_NAME = /date|day|time|[_ ](at|on)$/i;
/** The years 1982 to 2064, in days from 1900. */
const SERIAL_DATE = /^([345]\d{4}([.,]\d+)?)?$/;

/** Nothing where the sample is too short to hold a row. */
export async function sampleCsv(head: Head): Promise<CsvSample | undefined> {
  const dialect = await dialectOf(head);
  const all = splitRows(head, dialect);
  const rows = all.filter((row) => !isBlank(row));
  if (rows.length < (head.whole ? 1 : 10)) return undefined;
  const { width } = usualWidth(rows);
  if (width > MAX_COLUMNS) throw new TextFault(`has ${width} columns, and the limit is ${MAX_COLUMNS}; split it.`);
  const { header, start } = findHeader(rows, width);
  if (start < 0) return undefined;
  const belowHeader = rows.slice(start);
  for (const row of header ? [header, ...belowHeader] : belowHeader) checkRow(row, width, header);
  const totals = findTotals(belowHeader, head.whole);
  const data = belowHeader.filter((row) => row !== totals);

  const layout: CsvLayout = {
    ...layoutOf(head, dialect, { all, header, data: belowHeader, width }),
    ...(totals !== "data" && { totals: totals ? "skipped" : "refused" }),
  };
  const body = all.filter((row) => row.line > layout.skipLines);

  const profiled = columnNames(header, width).map((name, index) => {
    const values = data.map((row) => trimSpaces(row.cells[index] as string)).filter(Boolean);
    return { name, index, ...profileOf(values, CSV_SPELLINGS) };
  });
  // A separator at the end of each row makes a column with no name and no value.
  const lastUsed = profiled.findLastIndex(({ index, fits, nulls }) => fits || nulls || header?.cells[index]?.trim());
  const columns = settleColumns(profiled.slice(0, lastUsed + 1), dialect.separator);
  return {
    kind: "csv",
    layout,
    compression: head.compression,
    headed: header !== undefined,
    columns,
    remarks: remarksOn(rows.slice(0, header ? start - 1 : start), header, data, columns, layout),
    quoted: data.some((row) => row.quoted),
    singleLines: !spanningRow(all),
    ...differences(body, columns.length),
    ...(layout.totals === "skipped" && { unlikeAthena: "a row of totals" }),
  };
}

/** Those who write a decimal comma save with semicolons. In other files 1.234 is a fraction, or else in doubt. */
function settleColumns(columns: CsvSample["columns"], separator: string): CsvSample["columns"] {
  const withPoint = settleConventions(columns, "decimal-point");
  return settleConventions(columns).map((settled, index) =>
    separator !== ";" && columns[index]?.fits?.includes("number") ? (withPoint[index] ?? settled) : settled,
  );
}

function checkRow(row: Row, width: number, header: Row | undefined): void {
  const fault = (text: string) => new TextFault(`has, on line ${row.line}, ${text}.`);
  if (row.broken) throw fault('a misplaced or unclosed quote; quote the whole field, and write "" for a quote in it');
  if (row.cells.length !== width && row !== header) {
    const start = JSON.stringify(row.cells[0]?.slice(0, 40));
    throw fault(`a row of width ${row.cells.length} (from ${start}) among rows of ${width}; mend or remove that line`);
  }
  if (header && row !== header && width > 1 && row.cells.every((cell, index) => cell === header.cells[index])) {
    throw fault("its header again, as when files are joined; remove that line");
  }
}

function remarksOn(
  titles: readonly Row[],
  header: Row | undefined,
  data: readonly Row[],
  columns: CsvSample["columns"],
  { totals }: CsvLayout,
): CsvSample["remarks"] {
  const remarks = [];
  const title = titles.find((row) => !row.cells[0]?.startsWith("sep="));
  const start = header ? `the header ${JSON.stringify(header.cells.join().slice(0, 60))}` : "its first row";
  if (title) remarks.push({ code: "title-skipped", text: `has lines above ${start}, which are left out.` });
  if (data.length > 0 && columns.every(({ fits }) => !fits?.length)) {
    const guess = header ? "is taken for a header" : "is taken for data";
    const text = `holds only text, so its first row may be names or values, and ${guess}; if that is wrong, declare the columns.`;
    remarks.push({ code: "header-guessed", text });
  }
  const units = header && unitsRow(data);
  if (units) {
    const text = `seems to have units or a second header on line ${units.line}, which is read as a row and keeps its columns text; remove that line.`;
    remarks.push({ code: "units-row", text });
  }
  if (totals === "skipped") remarks.push({ code: "totals-row", text: "has a row of totals, which is left out." });
  const serial = columns.find(
    ({ name, index, fits }) =>
      fits && TIME_NAME.test(name) && data.every(({ cells }) => SERIAL_DATE.test(cells[index]?.trim() ?? "")),
  );
  if (serial) {
    const text = `seems to hold a spreadsheet's day numbers in ${serial.name}, which stay numbers; format them as dates.`;
    remarks.push({ code: "serial-dates", text });
  }
  return remarks;
}

function differences(body: readonly Row[], width: number): Pick<CsvSample, "unlikeAthena" | "unlikeOpenCsv"> {
  const has = (pattern: RegExp) => body.some((row) => row.cells.slice(0, width).some((cell) => pattern.test(cell)));
  if (body.some(isBlank)) return { unlikeAthena: "empty rows" };
  if (has(/[\r\n]/)) return { unlikeAthena: "line breaks inside fields" };
  if (has(/^ | $/)) return { unlikeAthena: "spaces around values" };
  if (has(/^$/)) return { unlikeOpenCsv: "empty fields" };
  return has(/\\/) ? { unlikeOpenCsv: "backslashes" } : {};
}
