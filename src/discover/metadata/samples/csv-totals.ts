import { TOTALS_LABEL, TOTALS_LABEL_CELLS } from "../../../model/crawled-formats.ts";
import { TextFault } from "./head.ts";
import { isTyped, TIME_SPELLINGS } from "./profile.ts";

interface SampledRow {
  readonly cells: readonly string[];
  readonly line: number;
}

const LABEL = new RegExp(`^(?:${TOTALS_LABEL})$`, "i");
/** How far a total may be from the sum of its rows, which a spreadsheet rounds for display: a fraction of that sum. */
const TOLERANCE = 0.005;

const labelOf = ({ cells }: SampledRow) =>
  cells
    .slice(0, TOTALS_LABEL_CELLS)
    .find((cell) => cell.trim() !== "")
    ?.trim() ?? "";

/**
 * The one row of totals in a sample, which must not be read as data. `data` says that `Total` is an ordinary value,
 * as in statistics that give it for each year. Throws where a row may be either.
 */
export function findTotals<R extends SampledRow>(rows: readonly R[], whole: boolean): R | "data" | undefined {
  const labelled = rows.filter((row) => LABEL.test(labelOf(row)));
  const [first, second] = labelled;
  if (!first) return undefined;
  if (!labelled.some(({ cells }) => cells.some(isNumber))) return "data";
  const above = rows.slice(0, rows.indexOf(first));
  const isLast = whole && first === rows.at(-1);
  if (!second && (isLast || above.length > 1) && addsUp(first, above)) return first;
  const doubtful = isLast && above.length > 0 ? first : labelled.find((row) => /^(sub|grand)/i.test(labelOf(row)));
  if (!doubtful) return "data";
  throw new TextFault(
    `has, on line ${doubtful.line}, a row that starts with ${JSON.stringify(labelOf(doubtful))} but is not the one total ` +
      "of the rows above it; remove that line, or if it is data, declare the columns.",
  );
}

const isNumber = (cell: string) => /\d/.test(cell) && isTyped(cell.trim()) && !isTyped(cell.trim(), TIME_SPELLINGS);

/** Whether some number in the row is the sum of its column, with a decimal point or a decimal comma. */
function addsUp(total: SampledRow, rows: readonly SampledRow[]): boolean {
  const readings = [/[^-\d.]/g, /[^-\d,]/g].map(
    (ignored) => (cell: string) => Number(cell.replace(ignored, "").replace(",", ".")),
  );
  return total.cells.some(
    (cell, index) =>
      /\d/.test(cell) &&
      readings.some((read) => {
        const sum = rows.reduce((running, { cells }) => running + read(cells[index] ?? ""), 0);
        return Math.abs(read(cell) - sum) <= Math.abs(sum) * TOLERANCE;
      }),
  );
}
