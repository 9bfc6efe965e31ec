// Recognises the differences from Athena that docs/formats.md lists, by the names that it gives them. Each needs evidence:
// to call a fault of ours documented would hide it.
import { type Sql, sql } from "../duckdb/sql.ts";
import type { EmitOptions } from "../emit/options.ts";
import { tableQuery } from "../emit/views/table-query.ts";
import { traitsOf } from "../model/format-traits.ts";
import type { DelimitedFormat, LineFormat } from "../model/formats.ts";
import { withoutMirror } from "../model/mirror.ts";
import type { TableSnapshot } from "../model/snapshot.ts";
import type { CountedRow } from "./checksum/side.ts";
import { type DifferingRows, surplus } from "./differing-rows.ts";
import type { Cause } from "./report.ts";

export interface Evidence {
  /** With only the partitions that are compared. */
  readonly table: TableSnapshot;
  readonly columns: readonly string[];
  readonly rows: { readonly catalog: number; readonly remote: number };
  readonly differing: DifferingRows;
  readonly options: EmitOptions;
  run(query: Sql): Promise<string[][]>;
}

const EMPTY_CELL = /^(NULL|' *')$/;
const JSON_NUMBER = /^'(-?\d+(?:\.\d+)?(?:e[+-]?\d+)?)'$/i;
/** A key in the spelling of a map, or in JSON text. */
const KEY = /'[^']*': |"[^"]*":/g;

const CASES: Readonly<Record<string, (evidence: Evidence) => boolean | Promise<boolean>>> = {
  "A location that names one file": ({ table, rows }) =>
    rows.remote === 0 &&
    table.partitions.some(({ prefix, files }) => files.some(({ name }) => prefix + name === table.definition.location)),

  async "Blank lines"(evidence) {
    const { table, columns, rows, differing } = evidence;
    const isKey = (column: number) => table.definition.keys.some(({ name }) => name === columns[column]);
    const isBlank = ({ cells }: CountedRow) => cells.every((cell, column) => isKey(column) || EMPTY_CELL.test(cell));
    if (!differing.isComplete || differing.catalog.length > 0 || !differing.remote.every(isBlank)) return false;
    return (await countLines(evidence))?.blank === rows.remote - rows.catalog;
  },

  async "JSON objects joined on one line"(evidence) {
    const { table, rows, differing } = evidence;
    if (table.definition.format.kind !== "json" || differing.catalog.length === 0) return false;
    return differing.remote.length === 0 && (await countLines(evidence))?.all === rows.remote;
  },

  "A JSON number in a string column": (evidence) =>
    isSameJsonAfter(evidence, (cell) => cell.replace(JSON_NUMBER, (_, number) => exactNumber(number))),

  "Keys in JSON maps and in JSON text": (evidence) =>
    isSameJsonAfter(evidence, (cell) => cell.replace(KEY, (key) => key.toLowerCase())),
};

export const documented = (name: string): Cause => ({ cause: "documented", reason: name });

export async function documentedCause(evidence: Evidence): Promise<Cause | undefined> {
  for (const [name, fits] of Object.entries(CASES)) if (await fits(evidence)) return documented(name);
  return undefined;
}

function isSameJsonAfter({ table, rows, differing }: Evidence, respell: (cell: string) => string): boolean {
  if (table.definition.format.kind !== "json" || !differing.isComplete || rows.catalog !== rows.remote) return false;
  const respelt = (side: readonly CountedRow[]) => side.map((row) => ({ ...row, cells: row.cells.map(respell) }));
  return differing.catalog.length > 0 && surplus(respelt(differing.catalog), respelt(differing.remote)).length === 0;
}

/** One spelling for equal numbers, whatever their length: `1E+2` and `100.0` are both `1e2`. */
function exactNumber(number: string): string {
  const [mantissa = "", exponent = "0"] = number.toLowerCase().split("e");
  const [whole = "", fraction = ""] = mantissa.split(".");
  const digits = (whole + fraction).replace(/(?<=\d)0+$/, "");
  return `${BigInt(digits)}e${Number(exponent) + whole.length - digits.length}`;
}

/** Reads the files of a text table as lines. */
async function countLines({ table, options, run }: Evidence): Promise<{ all: number; blank: number } | undefined> {
  const { definition } = table;
  if (traitsOf(definition.format).files !== "text") return undefined;
  const { headerLines, encoding } = definition.format as LineFormat;
  const format: DelimitedFormat = {
    kind: "delimited",
    delimiters: ["\u0001", "\u0002", "\u0003"],
    nullText: "\\N",
    lastTakesRest: true,
    headerLines,
    encoding,
  };
  const asLines: TableSnapshot = {
    ...withoutMirror(table),
    definition: { ...definition, format, columns: [{ name: "line", type: { kind: "string" } }], keys: [] },
    partitions: table.partitions.map(({ prefix, files }) => ({ prefix, files, values: [], time: null })),
    timed: false,
    fresh: undefined,
  };
  const counts = sql`count(*)::VARCHAR, (count(*) FILTER (trim(line) = ''))::VARCHAR`;
  const [[all, blank] = []] = await run(sql`SELECT ${counts} FROM (${tableQuery(asLines, options)})`);
  return { all: Number(all), blank: Number(blank) };
}
