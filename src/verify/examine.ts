// Turns unequal checksums into differences, each with its columns, a few rows and its cause.
import type { Session } from "../discover/session.ts";
import { CatalogError, messageOf } from "../model/errors.ts";
import type { TableSnapshot } from "../model/snapshot.ts";
import { type Changes, changesOf } from "./changes.ts";
import { allColumns, fetchRounded, type Sides, type Slice, type Summary } from "./checksum/side.ts";
import { ROUGH_DIGITS, readable } from "./checksum/spelling.ts";
import { differOnlyByRounding } from "./close-doubles.ts";
import { type DifferingRows, findDifferingRows, pairUp } from "./differing-rows.ts";
import { documented, documentedCause } from "./documented.ts";
import { idOf, partitionsById, type Values } from "./partitions.ts";
import type { Cause, Difference, DifferingRow } from "./report.ts";
import type { Engines, OpenSides } from "./sides.ts";
import type { Subject } from "./subjects.ts";

export interface Examination extends Engines {
  readonly session: Session;
  /** When the verification began, in epoch milliseconds. */
  readonly startedAt: number;
}

/** A partition whose summaries differ. One side may have none. */
export interface Mismatch {
  readonly values: Values;
  readonly catalog?: Summary;
  readonly remote?: Summary;
  /** They are equal, but only once the catalog's timestamps are rounded. */
  readonly isEqual: boolean;
}

/** What a new listing showed. */
interface Relisting {
  /** How the partition has changed since the build, if it has. */
  changeIn(values: Values): string | undefined;
  readonly isRedefined: boolean;
  /** The cause of a difference for which none is found. */
  readonly otherwise: Cause;
}

/** Fetching a partition's differing rows scans it up to three more times. */
const MOST_EXAMINED = 10;
const EXAMPLES = 3;
const NO_ROWS: DifferingRows = { catalog: [], remote: [], isComplete: false };

const changed = (what: string): Cause => ({ cause: "changed", reason: `${what}; rebuild, and verify again.` });
const unexplained = (reason: string): Cause => ({ cause: "unexplained", reason });

export async function examine(
  mismatches: readonly Mismatch[],
  subject: Subject,
  sides: Sides,
  examination: Examination,
): Promise<Difference[]> {
  if (mismatches.length === 0) return [];
  const unequal = mismatches.filter(({ isEqual }) => !isEqual).map(({ values }) => values);
  const relisting = await relist(subject, unequal, examination);
  const [entry] = subject.reads;
  const table = subject.kind === "table" && entry ? await examination.catalog.stored.read(entry) : undefined;
  const partitions = table && partitionsById(table, subject.keys);
  const narrowedTo = (values: Values) => table && { ...table, partitions: partitions?.get(idOf(values)) ?? [] };
  // Partitions with no cause yet come first, so that theirs are the rows that get fetched.
  const hasCause = ({ isEqual, values }: Mismatch) => Number(isEqual || relisting.changeIn(values) !== undefined);
  const differences: Difference[] = [];
  for (const [place, mismatch] of mismatches.toSorted((a, b) => hasCause(a) - hasCause(b)).entries()) {
    const found = await rowsOf(mismatch, subject, sides, place < MOST_EXAMINED);
    if (subject.kind === "view" && !mismatch.isEqual && differOnlyByRounding(found.differing)) continue;
    const difference = describe(mismatch, subject, sides, found.differing);
    const change = relisting.changeIn(mismatch.values);
    const cause = mismatch.isEqual
      ? documented("Microseconds")
      : change
        ? changed(change)
        : await causeInTable(narrowedTo(mismatch.values), mismatch, sides, found.differing, examination);
    const reason = [relisting.otherwise.reason, found.obstacle ?? []].flat().join(" ");
    differences.push({ ...difference, ...(cause ?? unexplained(reason)) });
  }
  return differences;
}

/** A difference for the columns that only one side has. */
export async function explainColumns(subject: Subject, { unmatched }: OpenSides, examination: Examination) {
  const columns = [...unmatched.catalog, ...unmatched.remote];
  if (columns.length === 0) return [];
  const only = (side: string, names: readonly string[]) =>
    names.length ? [`only ${side} has ${names.join(", ")}`] : [];
  const what = [...only("the catalog", unmatched.catalog), ...only(examination.remote.name, unmatched.remote)].join(
    "; ",
  );
  const { isRedefined } = await relist(subject, takenPartitions(subject).slice(0, 1), examination);
  const cause = isRedefined ? changed(`the table's definition is new (${what})`) : unexplained(`${what}.`);
  return [{ partition: {}, columns, examples: [], ...cause } satisfies Difference];
}

/** The changes since the build that may be why the catalog's own query fails. */
export async function explainFailure(subject: Subject, examination: Examination): Promise<Difference[]> {
  const taken = takenPartitions(subject);
  const { changeIn } = await relist(subject, taken, examination);
  return taken.flatMap((values) => {
    const change = changeIn(values);
    if (!change) return [];
    const cause = changed(`the catalog's query fails, and ${change}`);
    return [{ partition: partitionOf(subject, values), columns: [], examples: [], ...cause }];
  });
}

const takenPartitions = ({ partitions }: Subject) => partitions.map((id): Values => JSON.parse(id));

const partitionOf = ({ keys }: Subject, values: Values) =>
  Object.fromEntries(keys.map(({ name }, index) => [name, values[index] ?? null]));

/** Lists these partitions again, in each table that the subject reads. */
async function relist(subject: Subject, partitions: readonly Values[], examination: Examination): Promise<Relisting> {
  const found: Changes[] = [];
  let otherwise = unexplained("the files are as they were at the build.");
  for (const entry of partitions.length > 0 ? subject.reads : []) {
    try {
      const built = await examination.catalog.stored.read(entry);
      found.push(await changesOf(built, subject.keys, partitions, examination));
    } catch (error) {
      if (!(error instanceof CatalogError)) throw error;
      otherwise = unexplained(`the files may have changed, but listing them failed: ${messageOf(error)}`);
    }
  }
  const isRedefined = found.some((table) => table.isRedefined);
  const changeIn = (values: Values) =>
    found.map((table) => table.changeIn(values)).find(Boolean) ??
    (isRedefined ? "the table's definition is new" : undefined);
  return { changeIn, isRedefined, otherwise };
}

/** Where the rows cannot be had, the difference stands without them, and `obstacle` says why. */
async function rowsOf(mismatch: Mismatch, subject: Subject, sides: Sides, isWanted: boolean) {
  if (!isWanted) {
    return { differing: NO_ROWS, obstacle: `Rows are fetched for only ${MOST_EXAMINED} partitions of a table.` };
  }
  const { values, catalog, remote } = mismatch;
  const slice = subject.sliceOf(values);
  try {
    if (mismatch.isEqual) return { differing: await roundedRows(sides, slice) };
    const rows = Math.max(catalog?.rows ?? 0, remote?.rows ?? 0);
    const agreeing = allColumns(sides.catalog).filter((column) => agreeOn(column, mismatch));
    return { differing: await findDifferingRows(sides, slice, { rows, agreeing }) };
  } catch (error) {
    if (!(error instanceof CatalogError)) throw error;
    return { differing: NO_ROWS, obstacle: `Its rows were not fetched: ${error.message}` };
  }
}

const agreeOn = (column: number, { catalog, remote }: Mismatch) =>
  catalog?.checksums[column] === remote?.checksums[column];

/** The checksums have shown that the remote rows are ours rounded, so they need not be paid for. */
async function roundedRows({ catalog }: Sides, slice: Slice): Promise<DifferingRows> {
  const rows = await fetchRounded(catalog, slice, EXAMPLES);
  return {
    catalog: rows.map(({ exact }) => ({ cells: exact, count: 1 })),
    remote: rows.map(({ rounded }) => ({ cells: rounded, count: 1 })),
    isComplete: false,
  };
}

const rowCounts = ({ catalog, remote }: Mismatch) => ({ catalog: catalog?.rows ?? 0, remote: remote?.rows ?? 0 });

function describe(mismatch: Mismatch, subject: Subject, { catalog }: Sides, differing: DifferingRows) {
  const names = catalog.columns.map(({ name }) => name);
  const showDouble = (value: number) => String(catalog.roughDoubles ? Number(value.toPrecision(ROUGH_DIGITS)) : value);
  const pairs = pairUp(differing, EXAMPLES);
  const examples = pairs.flatMap((pair) =>
    (["catalog", "remote"] as const).flatMap((side): DifferingRow[] => {
      const row = pair[side];
      const values = row?.cells.map((cell, column) => [names[column], readable(cell, showDouble)]);
      return row && values ? [{ side, count: row.count, values: Object.fromEntries(values) }] : [];
    }),
  );
  const rows = rowCounts(mismatch);
  let columns = mismatch.isEqual ? (mismatch.catalog?.rounded ?? []) : [];
  if (!mismatch.isEqual && rows.catalog === rows.remote) {
    columns = allColumns(catalog).filter((column) => !agreeOn(column, mismatch));
    // Values that have changed rows leave each column's checksum as it was.
    const differsIn = (column: number) =>
      pairs.some((pair) => pair.catalog?.cells[column] !== pair.remote?.cells[column]);
    if (columns.length === 0) columns = allColumns(catalog).filter(differsIn);
  }
  const partition = partitionOf(subject, mismatch.values);
  return { partition, columns: columns.map((column) => names[column] as string), rows, examples };
}

async function causeInTable(
  table: TableSnapshot | undefined,
  mismatch: Mismatch,
  sides: Sides,
  differing: DifferingRows,
  { catalog }: Examination,
): Promise<Cause | undefined> {
  if (!table || differing === NO_ROWS) return undefined;
  return documentedCause({
    table,
    columns: sides.catalog.columns.map(({ name }) => name),
    rows: rowCounts(mismatch),
    differing,
    options: catalog.stored.options,
    run: catalog.run,
  }).catch((error) => {
    // Without its evidence, the difference is unexplained.
    if (!(error instanceof CatalogError)) throw error;
    return undefined;
  });
}
