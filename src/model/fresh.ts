import type { Partition, TableSnapshot } from "./snapshot.ts";

/** A partition whose folder is listed by each query that touches it. It need hold no file yet. */
export interface FreshFolder extends Pick<Partition, "values" | "prefix" | "reading"> {
  readonly time: number;
  /**
   * For a folder that had no files, the nearest one that had. DuckDB fails on a glob that matches nothing, so the two
   * are listed together.
   */
  readonly anchor?: string;
  /** For a folder in the future: queries look at it from this time on, in epoch milliseconds. */
  readonly due?: number;
}

/** The part of a table that is not read from the snapshot. It is stored: docs/catalog.md describes it. */
export interface FreshWindow {
  /** Folders under this one may share a listing. Readers may not be allowed to list above it. */
  readonly root: string;
  /** At least one, in order of time. */
  readonly folders: readonly FreshFolder[];
}

/** What reports say of a table's fresh part. */
export interface FreshSummary {
  /** When the first and the last fresh partition start, in epoch milliseconds. */
  readonly from: number;
  readonly to: number;
  readonly partitions: number;
}

/** Equal for a fresh folder and the snapshot's partition that it stands in for. */
export const folderId = ({ prefix, values }: Pick<Partition, "prefix" | "values">) => JSON.stringify([prefix, values]);

const idsOf = new WeakMap<FreshWindow, Set<string>>();

/** Whether queries list this partition for themselves. The snapshot's files for it then serve only reports. */
export function isFresh({ fresh }: Pick<TableSnapshot, "fresh">, partition: Partition): boolean {
  if (!fresh || partition.time === null || partition.time < (fresh.folders[0]?.time ?? 0)) return false;
  const ids = idsOf.get(fresh) ?? new Set(fresh.folders.map(folderId));
  idsOf.set(fresh, ids);
  return ids.has(folderId(partition));
}

export function summariseFresh({ folders }: FreshWindow): FreshSummary {
  return { from: folders[0]?.time ?? 0, to: folders.at(-1)?.time ?? 0, partitions: folders.length };
}
