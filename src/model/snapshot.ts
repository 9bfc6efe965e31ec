import type { Reading, TableDefinition } from "./definition.ts";
import type { ErrorCode } from "./error-codes.ts";
import type { FreshWindow } from "./fresh.ts";
import type { Mirror } from "./mirror.ts";
import { comparePaths } from "./path-order.ts";
import type { CatalogView, NamedView } from "./views.ts";

export interface DataFile {
  /** The rest of the path after the partition's `prefix`. It may hold slashes. */
  readonly name: string;
  readonly size: number;
  /** Epoch milliseconds. */
  readonly modified: number;
  /** By column name, for the columns whose values in this file are known to be bounded. Views skip files by them. */
  readonly bounds?: Readonly<Record<string, ColumnBounds>>;
  /** The positions of the rows that an Iceberg or Delta table has deleted, as deleted-rows.ts spells them. */
  readonly deleted?: string | undefined;
  /** Kept only for tables that are mirrored, as it takes much memory. */
  readonly etag?: string;
  /** The index of the mirror's copy that queries read in place of this file. */
  readonly copy?: number;
}

/** What one file holds in one column. A query that finds a row to the contrary fails, and names the file. */
export interface ColumnBounds {
  /**
   * No value is below the first or above the second. They are spelt as a `KeyValue` is, with times in UTC. Absent where
   * the column holds only NULLs.
   */
  readonly range?: readonly [low: string, high: string];
  readonly mayHoldNull: boolean;
}

/** A key's value as text that DuckDB casts to the key's type: `7`, `2026-03-14`, `2026-03-14 09:00:00`, `true`. */
export type KeyValue = string | null;

/** What Parquet footers say. Shown to users and to the planner; it never decides a result. */
export interface Statistics {
  readonly rows: number;
  readonly ranges: Readonly<Record<string, { readonly min: string; readonly max: string }>>;
}

/** One partition with at least one file. An unpartitioned table has one, with no values. */
export interface Partition {
  readonly values: readonly KeyValue[];
  /** When the partition starts, in epoch milliseconds, or null where its keys spell no time. */
  readonly time: number | null;
  /** `prefix + name` is a file's whole path. Usually the partition's folder with its last slash; it may be empty. */
  readonly prefix: string;
  /** Sorted by name. A file gives its rows once for each time that it stands in the table. */
  readonly files: readonly DataFile[];
  readonly reading?: Reading;
  readonly statistics?: Statistics;
}

/** Something that users should know about a table that was built: objects left out, why it is empty. */
export interface Note {
  readonly code: string;
  readonly message: string;
  /** How many objects it concerns. */
  readonly count?: number;
}

/** What DuckDB needs to reach a bucket, apart from credentials. */
export interface Bucket {
  readonly name: string;
  readonly region: string;
  /** A custom endpoint's URL, which means path-style addressing. */
  readonly endpoint?: string;
  /** The domain of the region's AWS partition, where that is not `USUAL_DOMAIN` and there is no custom endpoint. */
  readonly domain?: string;
  readonly requesterPays?: boolean;
}

export const USUAL_DOMAIN = "amazonaws.com";

/** One table's files at one moment. */
export interface TableSnapshot {
  readonly definition: TableDefinition;
  /** Whether the keys spell a time, so that the view has `_partition_time`. */
  readonly timed: boolean;
  /** In an order that depends on the data alone. */
  readonly partitions: readonly Partition[];
  /** The folders that queries list for themselves, in place of the files above. */
  readonly fresh?: FreshWindow;
  /** The copies that queries read in place of some of the files above. */
  readonly mirror?: Mirror;
  readonly buckets: readonly Bucket[];
  readonly notes: readonly Note[];
  /** Epoch milliseconds. */
  readonly listedAt: number;
}

/** A table's snapshot under its DuckDB name. */
export interface CatalogTable extends TableSnapshot {
  readonly schema: string;
  readonly view: string;
  /** The table failed, and this is its last good version. */
  readonly stale?: boolean;
}

/** A stored table, without its partitions. */
export interface StoredTable extends Omit<CatalogTable, "partitions"> {
  readonly files: number;
  readonly bytes: number;
}

/** A table, or a whole database, that was not built. */
export interface Problem {
  /** `skipped`: we do not read this kind. `failed`: we do, and it went wrong. */
  readonly status: "skipped" | "failed";
  readonly database: string;
  /** Absent where the whole database is concerned. */
  readonly table?: string;
  readonly code: ErrorCode;
  readonly message: string;
}

/** Everything that a catalog is made from. */
export interface Snapshot {
  /** Epoch milliseconds; also the NOW of date projections. */
  readonly builtAt: number;
  readonly tables: readonly CatalogTable[];
  /** Athena's views and the user's own, each after those that it reads. */
  readonly views?: readonly CatalogView[];
  /** The definitions that did not become views. `problems` says why. */
  readonly skippedViews?: readonly NamedView[];
  readonly problems: readonly Problem[];
}

export function countFiles(partitions: readonly Partition[]): number {
  return partitions.reduce((count, partition) => count + partition.files.length, 0);
}

/** The files of one partition of an Iceberg or Delta table stand in several where they are read in different ways. */
export function countPartitions(partitions: readonly Partition[]): number {
  if (!partitions.some(({ reading }) => reading?.format.kind === "mapped-parquet")) return partitions.length;
  return new Set(partitions.map(({ values }) => JSON.stringify(values))).size;
}

export function countBytes(partitions: readonly Partition[]): number {
  let bytes = 0;
  for (const partition of partitions) for (const file of partition.files) bytes += file.size;
  return bytes;
}

/** The distinct times at which the partitions start, in order, and the steps from each to the next. */
export function partitionStarts(partitions: readonly Partition[]): { starts: number[]; steps: number[] } {
  const starts = [...new Set(partitions.flatMap(({ time }) => time ?? []))].sort((a, b) => a - b);
  return { starts, steps: starts.slice(1).map((start, at) => start - (starts[at] as number)) };
}

export function sortTables<T extends Pick<CatalogTable, "schema" | "view">>(tables: readonly T[]): T[] {
  return tables.toSorted((a, b) => comparePaths(a.schema, b.schema) || comparePaths(a.view, b.view));
}

export function sortProblems(problems: readonly Problem[]): Problem[] {
  return problems.toSorted(
    (a, b) =>
      comparePaths(a.database, b.database) ||
      comparePaths(a.table ?? "", b.table ?? "") ||
      comparePaths(a.message, b.message),
  );
}
