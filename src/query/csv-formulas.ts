/** A spreadsheet runs a cell that starts with one of these, even after spaces or an empty pair of quotes. */
const FORMULA_START = /^(?:""|\s+)?[-+=@|%]/;

/** How DuckDB prints negative numbers and intervals, which are no formulas. */
const NEGATIVE_VALUE =
  /^-(?:[\d.]+(?:e[+-]\d+)?|inf|infinity|nan|\d+:[\d:.]+|\d+ (?:year|month|day)s?(?: -?\d+ (?:month|day)s?)*(?: -?\d+:[\d:.]+)?)$/;

/** As in Superset's export, a cell that could run gets a `'` before it, and `\|` for each `|`, which starts a command. */
export function guardFormula(cell: string): string {
  return FORMULA_START.test(cell) && !NEGATIVE_VALUE.test(cell) ? `'${cell.replaceAll("|", "\\|")}` : cell;
}
