import { type CsvLayout, comparedName, namesOfAHeader } from "../../../model/crawled-formats.ts";
import { foldName } from "../../../model/names.ts";
import { type Row, trimSpaces } from "./csv-rows.ts";
import { isTyped, NULL_WORDS, TIME_SPELLINGS } from "./profile.ts";

/** A header further down than this is not looked for. */
const MAX_TITLE_ROWS = 50;
const ROWS_TO_COMPARE = 100;
/** Fewer values than this say nothing about the kind of their column. */
const MIN_VALUES = 5;
/** Codes, telephone numbers, addresses and NULLs. */
const NO_NAME = /^[-+(]?\d[-\d ().,]*$|\w@[-\w]+\.|:\/\/|^(NULL|\\N)$/;
const YEAR = /^(19|20)\d\d$/;

const cellsOf = (row: Row) => row.cells.map((cell) => cell.trim());

/** Which row is the header, if any, and at which the data starts. Blank rows have been left out. */
export function findHeader(rows: readonly Row[], width: number): { header?: Row; start: number } {
  const below = (index: number) => rows.slice(index + 1, index + 1 + ROWS_TO_COMPARE).map(cellsOf);
  for (const [index, row] of rows.slice(0, MAX_TITLE_ROWS).entries()) {
    const next = rows[index + 1];
    // Some programs end each row with a separator, but not the header.
    const lacksLastSeparator =
      row.cells.length === width - 1 && width > 2 && below(index).every((cells) => cells.at(-1) === "");
    if (lacksLastSeparator && isHeader(cellsOf(row), below(index))) return { header: row, start: index + 1 };
    if (next && isTitle(row, next, width, below(index + 1))) continue;
    if (row.cells.length === width && isHeader(cellsOf(row), below(index))) return { header: row, start: index + 1 };
    break;
  }
  // With no header to mark where the table begins, only comments can be told from data.
  return { start: rows.findIndex((row) => !isRemark(row, width)) };
}

function isRemark({ cells }: Row, width: number): boolean {
  const [first = ""] = cells;
  return first.startsWith("sep=") || (first.startsWith("#") && cells.length !== width);
}

function isTitle(row: Row, next: Row, width: number, afterNext: readonly string[][]): boolean {
  if (isRemark(row, width)) return true;
  const cells = cellsOf(row);
  const filled = cells.filter(Boolean).length;
  if (cells.length < width) return true;
  // A spreadsheet pads a title, or a row of group names, to the table's width. So does a header with unnamed columns.
  const nextCells = cellsOf(next);
  if (filled === width) return false;
  const fuller = filled < nextCells.filter(Boolean).length;
  if (filled === 1 && cells[0] !== "") return width > 2 || (fuller && isHeader(nextCells, afterNext));
  return fuller && isHeader(nextCells, afterNext) && headsTypedColumn(nextCells, afterNext);
}

function isHeader(cells: readonly string[], below: readonly string[][]): boolean {
  const typed = cells.filter((cell) => isTyped(cell));
  // Years may name columns, as in `country,2023,2024`, unless the rows beneath hold years too.
  const years = cells.every(
    (cell, index) => !YEAR.test(cell) || below.some((row) => row[index] && !YEAR.test(row[index])),
  );
  if (typed.length > 0) {
    const distinct = new Set(typed).size === typed.length;
    return distinct && ((years && typed.every((cell) => YEAR.test(cell))) || standsApart(cells, below));
  }
  if (headsTypedColumn(cells, below)) return true;
  // All text: a first row is data only where a cell is no name, or comes again beneath it.
  const repeats = (row: readonly string[]) => cells.filter((cell, index) => cell !== "" && row[index] === cell).length;
  const named = cells.filter(Boolean).length;
  return !cells.some((cell) => NO_NAME.test(cell)) && !below.some((row) => repeats(row) > 0 && repeats(row) < named);
}

/** Whether a cell is not of the one kind that many values beneath it have, as in `id,1,2` or `country,2026-03-14`. */
function standsApart(cells: readonly string[], below: readonly string[][]): boolean {
  const kindOf = (value: string) => (isTyped(value, TIME_SPELLINGS) ? "time" : isTyped(value) || /^\d+$/.test(value));
  return cells.some((cell, index) => {
    const kinds = below.flatMap((row) => (row[index] ? [kindOf(row[index])] : []));
    const uniform = kinds.length >= MIN_VALUES && kinds.every((kind) => kind && kind === kinds[0]);
    return uniform && /\p{L}|\d\D\d/u.test(cell) && !NULL_WORDS.has(cell) && kindOf(cell) !== kinds[0];
  });
}

const isWord = (cell: string) => !/^\+?\d*$/.test(cell) && !NULL_WORDS.has(cell);

/** Whether some word stands over a column that is mostly numbers or dates. */
function headsTypedColumn(cells: readonly string[], below: readonly string[][]): boolean {
  return cells.some((cell, index) => {
    const values = below.map((row) => row[index] ?? "").filter(Boolean);
    return isWord(cell) && values.filter((value) => isTyped(value)).length * 2 > values.length;
  });
}

/** The first row of data, if it has words and no number or date above columns of those, as `,kg,EUR` has. */
export function unitsRow(data: readonly Row[]): Row | undefined {
  const [first, ...below] = data.slice(0, 1 + ROWS_TO_COMPARE).map(cellsOf);
  return first && !first.some((cell) => isTyped(cell)) && headsTypedColumn(first, below) ? data[0] : undefined;
}

/** The header as the reader looks for it. Nothing where it would take data for it. */
export function recognisable(header: Row, data: readonly Row[]): Pick<CsvLayout, "header" | "onlyWholeHeader"> {
  const cells = header.cells.map((cell) => foldName(trimSpaces(cell)));
  const compared = (row: Row) =>
    row.cells.slice(0, cells.length).map((cell) => comparedName(trimSpaces(cell)).toLowerCase());
  const own = compared(header);
  const rows = data.map(compared);
  // In a file of one column, any value may be the header's name, and no field can fill the wrong column.
  if (cells.length === 1 || rows.some((row) => row.every((cell, index) => cell === own[index]))) return {};
  const [names, enough] = [new Set(own.filter(Boolean)), namesOfAHeader(cells)];
  const passes = (row: readonly string[]) => new Set(row.filter((cell) => names.has(cell))).size >= enough;
  return { header: cells, ...((!passes(own) || rows.some(passes)) && { onlyWholeHeader: true }) };
}

/** Column names from a header: trimmed, on one line, and unique in any letter case. Unnamed ones go by position. */
export function columnNames(header: Row | undefined, width: number): string[] {
  const taken = new Set<string>();
  return Array.from({ length: width }, (_, index) => {
    const cell = header?.cells[index] ?? "";
    const written = header?.quoted ? cell.replace(/["\\]"/g, '"') : cell;
    const base = written.replace(/[\s\p{Cc}]+/gu, " ").trim() || `column${index}`;
    let name = base;
    for (let copy = 2; taken.has(name.toLowerCase()); copy++) name = `${base}_${copy}`;
    taken.add(name.toLowerCase());
    return name;
  });
}
