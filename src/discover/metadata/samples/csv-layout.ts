import { type CsvLayout, LINE_END, linesOf } from "../../../model/crawled-formats.ts";
import { recognisable } from "./csv-header.ts";
import type { Dialect, Row } from "./csv-rows.ts";
import { type Head, TextFault } from "./head.ts";

interface SampledRows {
  /** Titles and blank rows too. */
  readonly all: readonly Row[];
  readonly header: Row | undefined;
  readonly data: readonly Row[];
  readonly width: number;
}

/** What DuckDB's parser must be told to find the same rows. */
export function layoutOf(head: Head, dialect: Dialect, { all, header, data, width }: SampledRows): CsvLayout {
  const firstLine = header ? header.line + linesOf(header.cells) : (data[0] as Row).line;
  const skipped = all.filter((row) => row.line < firstLine);
  // DuckDB miscounts the lines that it skips when their ends differ.
  if (new Set(skipped.map((row) => row.lineEnd).filter(Boolean)).size > 1) {
    throw new TextFault("mixes kinds of line end above its first row; save it with one kind.");
  }
  const lineEnd = LINE_END.exec(head.text)?.[0];
  const loose =
    all.some((row) => row.lineEnd !== lineEnd && row.lineEnd !== "") ||
    all.slice(skipped.length).some(({ cells }) => cells.length !== width && (cells.length > 1 || cells[0] !== ""));

  const spanning = spanningRow(header ? [header, ...data] : data);
  if (loose && spanning && !head.whole) {
    throw new TextFault(
      `has mixed line ends or lines of spaces, so fields that span lines, as on line ${spanning.line}, cannot be told ` +
        "from unclosed quotes; save it with one kind of line end and no such lines.",
    );
  }
  // To check the header, a query reads it as a row. Only the line reader takes one that lacks the rows' last separator,
  // and only DuckDB's parser one that spans lines.
  const isShort = header !== undefined && header.cells.length < width;
  const canReadHeader = header && (loose ? !spanningRow([header]) : !(isShort && spanning));
  return {
    ...dialect,
    skipLines: firstLine - 1,
    width,
    ...((loose || (isShort && !spanning)) && { parser: spanning ? "lenient" : "lines" }),
    ...(firstLine > 2 && lineEnd === "\r\n" && { skipsCrlf: true }),
    ...(canReadHeader && recognisable(header, data)),
  };
}

/** The first row with a line break inside a field. */
export function spanningRow(rows: readonly Row[]): Row | undefined {
  return rows.find((row) => row.quoted && row.cells.some((cell) => LINE_END.test(cell)));
}
