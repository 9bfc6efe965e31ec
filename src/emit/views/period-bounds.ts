// A file of a table that is partitioned by a time column often spans nearly all of its partition's hour or day. The period
// then bounds it as well as its own range does, and DuckDB works that out ten times faster than it looks a range up.
import { type DataFile, type Partition, partitionStarts } from "../../model/snapshot.ts";
import type { Range } from "./bounded-columns.ts";
import { timeText } from "./key-values.ts";

export interface Periods {
  readonly seconds: number;
  /** The range of the period, for each file that it serves. */
  readonly ranges: ReadonlyMap<DataFile, Range>;
}

/** A period serves a partition whose files span this much of it on average, so a filter opens few files needlessly. */
const LEAST_SPANNED = 0.9;

/** The second since 1970 in which a bound of a time column lies. */
export function secondOf(time: string): number {
  return Date.parse(`${time.slice(0, 10)}T${time.slice(11, 19) || "00:00:00"}Z`) / 1000;
}

/** A period starts at its partition's time, and lasts for the shortest step between two such times. */
export function periodsOf(partitions: readonly Partition[], rangeOf: (file: DataFile) => Range | undefined): Periods {
  const { steps } = partitionStarts(partitions);
  const seconds = steps.reduce((a, b) => Math.min(a, b), Number.POSITIVE_INFINITY) / 1000;
  const ranges = new Map<DataFile, Range>();
  if (!Number.isInteger(seconds)) return { seconds, ranges };

  for (const { time, files } of partitions) {
    if (time === null || time % 1000 !== 0) continue;
    const [first, last] = [time / 1000, time / 1000 + seconds - 1];
    const share = (file: DataFile) => {
      const [low, high] = rangeOf(file)?.map(secondOf) ?? [];
      const isInside = low !== undefined && high !== undefined && low >= first && high <= last;
      return isInside ? (high - low + 1) / seconds : Number.NEGATIVE_INFINITY;
    };
    if (files.reduce((sum, file) => sum + share(file), 0) < LEAST_SPANNED * files.length) continue;
    const range = [timeText(first * 1000), timeText(last * 1000)] as const;
    for (const file of files) ranges.set(file, range);
  }
  return { seconds, ranges };
}

/** Whether each file's range is this partition's period. A file may stand in another partition too, and have that one's. */
export function spansItsPeriod({ time, files }: Partition, periods: Periods | undefined): boolean {
  if (time === null || !periods) return false;
  const start = timeText(time);
  return files.every((file) => periods.ranges.get(file)?.[0] === start);
}
