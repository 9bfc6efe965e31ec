// Which data columns a table's files are skipped by, and which files can be read together for that.
import { type Column, type ColumnType, isInteger } from "../../model/columns.ts";
import { groupBy } from "../../model/group-by.ts";
import type { ColumnBounds, DataFile, Partition, TableSnapshot } from "../../model/snapshot.ts";
import { compareKeyValues } from "../../projection/key-value.ts";
import { type Periods, periodsOf } from "./period-bounds.ts";

export type Range = readonly [low: string, high: string];

export interface BoundedColumn extends Column {
  /** A value that no file's range holds. */
  readonly outside: string;
  compare(a: string, b: string): number;
  /** The range of a file that has bounds. Where it holds only NULLs, low is above high. */
  rangeOf(file: DataFile): Range;
  /** Whether each branch has a range of its own beside its files'. */
  readonly hasBranchRange: boolean;
  /** For a timestamp, the files whose range is their partition's period. */
  readonly periods?: Periods;
}

/**
 * Which rows of its files a part reads. The SQL that skips files also drops rows where the column is NULL, so a file
 * that has such rows is read twice: once for its `values`, and once for its `nulls`.
 */
export type Rows = "all" | "values" | "nulls";

export interface Guard {
  readonly column: BoundedColumn;
  readonly rows: Rows;
}

/** Files that have bounds on the same columns. */
export interface Part {
  readonly guards: readonly Guard[];
  readonly partitions: readonly Partition[];
}

/** Every query reads the bounded columns, so we take this many times or dates, and as many columns of other types. */
const MOST_COLUMNS = 3;
/** A column is not worth reading where a filter on one value would still open more than this share of the files. */
const MOST_OPENED = { time: 0.75, other: 0.5 };
/**
 * A condition that lets a filter drop a branch is otherwise tried on each of its files, at 40 µs an end. A branch's own range
 * spares that, but costs each row 3 ns, so a table of up to this many files goes without.
 */
const FEW_FILES = 1000;
const SAMPLE_SIZE = 200;
/** Steps of this size spread a sample evenly, and never keep time with a table's layout. */
const GOLDEN_RATIO = (Math.sqrt(5) - 1) / 2;
const INTEGER_LIMITS: Partial<Record<ColumnType["kind"], string>> = {
  tinyint: "127",
  smallint: "32767",
  int: "2147483647",
  bigint: "9223372036854775807",
};

export const isTime = ({ kind }: ColumnType) => kind === "date" || kind.startsWith("timestamp");

/** The columns that skip the most files: times and dates first, and the best of each kind first. */
export function boundedColumns({ definition, partitions }: TableSnapshot): BoundedColumn[] {
  if (!partitions.some(({ files }) => files.some((file) => file.bounds))) return [];
  // The SQL that checks bounds has columns of its own, whose names start with a dollar sign.
  if ([...definition.columns, ...definition.keys].some(({ name }) => /^\$(file|low|high|checked)/i.test(name)))
    return [];
  const files = partitions.flatMap((partition) => partition.files);
  const sample =
    files.length <= SAMPLE_SIZE
      ? files
      : Array.from(
          { length: SAMPLE_SIZE },
          (_, at) => files[Math.floor(((at * GOLDEN_RATIO) % 1) * files.length)] as DataFile,
        );
  const rated = definition.columns
    .filter(({ hidden, type }) => !hidden && (isTime(type) || isInteger(type) || /^(decimal|string)$/.test(type.kind)))
    .map((column) => ({ column, ...rate(column, sample) }))
    .sort((a, b) => +b.isConstant - +a.isConstant || a.opened - b.opened);
  return (["time", "other"] as const).flatMap((kind) =>
    rated
      .filter(({ column, opened }) => isTime(column.type) === (kind === "time") && opened <= MOST_OPENED[kind])
      .slice(0, MOST_COLUMNS)
      .flatMap(({ column }) => boundedColumn(column, partitions, files) ?? []),
  );
}

/** The share of files that a filter on one value opens, and whether each file has one value, as a partition key does. */
function rate(column: Column, sample: readonly DataFile[]) {
  const compare = compareKeyValues(column.type);
  const bounds = sample.map((file) => boundsOf(file, column));
  const ranges = bounds.flatMap((known) => (known?.range ? [known.range] : []));
  const values = ranges.flat();
  let touched = 0;
  for (const value of values) {
    for (const [low, high] of ranges) if (compare(low, value) <= 0 && compare(value, high) <= 0) touched++;
  }
  const unknown = bounds.filter((known) => !known).length;
  return {
    opened: values.length > 0 ? (touched / values.length + unknown) / sample.length : 1,
    isConstant: ranges.every(([low, high]) => low === high),
  };
}

function boundsOf({ bounds }: DataFile, { name, type }: Column): ColumnBounds | undefined {
  const known = bounds && Object.hasOwn(bounds, name) ? bounds[name] : undefined;
  // Only four-digit years sort as their text does.
  return isTime(type) && known?.range?.some((end) => !/^\d{4}-/.test(end)) ? undefined : known;
}

function boundedColumn(
  column: Column,
  partitions: readonly Partition[],
  files: readonly DataFile[],
): BoundedColumn | undefined {
  const compare = compareKeyValues(column.type);
  const ownRange = (file: DataFile) => boundsOf(file, column)?.range;
  const ends = files.flatMap((file) => ownRange(file) ?? []);
  const lowest = ends.reduce((a, b) => (compare(b, a) < 0 ? b : a));
  const highest = ends.reduce((a, b) => (compare(b, a) > 0 ? b : a));
  const outside = extremesOf(column.type, highest).find(
    (value) => compare(value, lowest) < 0 || compare(value, highest) > 0,
  );
  if (outside === undefined) return undefined;
  const periods = column.type.kind.startsWith("timestamp") ? periodsOf(partitions, ownRange) : undefined;
  const rangeOf = (file: DataFile): Range => periods?.ranges.get(file) ?? ownRange(file) ?? [highest, lowest];
  return {
    ...column,
    outside,
    compare,
    rangeOf,
    hasBranchRange: files.length > FEW_FILES,
    ...(periods && { periods }),
  };
}

function extremesOf(type: ColumnType, highest: string): string[] {
  if (isTime(type)) return ["infinity"];
  if (type.kind === "string") return [`${highest}~`];
  const limit =
    type.kind === "decimal"
      ? `${"9".repeat(type.precision - type.scale) || "0"}${type.scale > 0 ? "." : ""}${"9".repeat(type.scale)}`
      : (INTEGER_LIMITS[type.kind] as string);
  return [limit, `-${limit}`];
}

/** Sorts files into parts that give each row once. */
export function partsOf(partitions: readonly Partition[], columns: readonly BoundedColumn[]): Part[] {
  if (columns.length === 0) return [{ guards: [], partitions }];
  const parts = new Map<string, { guards: Guard[]; partitions: Partition[] }>();
  for (const partition of partitions) {
    const reads = partition.files.flatMap((file) => guardsOf(file, columns).map((guards) => ({ file, guards })));
    const keyOf = (guards: Guard[]) => guards.map(({ column, rows }) => columns.indexOf(column) + rows).join();
    for (const [key, alike] of groupBy(reads, ({ guards }) => keyOf(guards))) {
      const part = parts.get(key) ?? { guards: alike[0]?.guards ?? [], partitions: [] };
      part.partitions.push(
        withFiles(
          partition,
          alike.map(({ file }) => file),
        ),
      );
      parts.set(key, part);
    }
  }
  return [...parts.values()];
}

/** The guards of each read of a file. Only its first column with NULLs is guarded, so there are at most two reads. */
function guardsOf(file: DataFile, columns: readonly BoundedColumn[]): Guard[][] {
  const split = columns.find((column) => boundsOf(file, column)?.mayHoldNull);
  const guarded = columns.filter((column) => column === split || boundsOf(file, column)?.mayHoldNull === false);
  const guards = (rows: Rows) => guarded.map((column): Guard => ({ column, rows: column === split ? rows : "all" }));
  return split ? [guards("values"), guards("nulls")] : [guards("all")];
}

/** Some of a partition's files, with their share of its rows as the planner's hint. */
export function withFiles(partition: Partition, files: readonly DataFile[]): Partition {
  const { statistics } = partition;
  if (!statistics) return { ...partition, files };
  const rows = Math.ceil((statistics.rows * files.length) / partition.files.length);
  return { ...partition, files, statistics: { ...statistics, rows } };
}
