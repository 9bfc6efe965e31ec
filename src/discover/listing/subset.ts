import type { TableDefinition } from "../../model/definition.ts";
import { sameDefinition } from "../../model/definition.ts";
import type { KeyValue, Note, Partition, TableSnapshot } from "../../model/snapshot.ts";
import type { WantedValues } from "../../projection/narrowing.ts";
import type { PartitionClock } from "../../projection/partition-time.ts";

/** List only the partitions that hold times at or after `since`, and keep the others from `previous`. */
export interface Refresh {
  /** Epoch milliseconds. */
  readonly since: number;
  readonly previous: TableSnapshot;
}

/** The part of a table that is listed. */
export interface Subset {
  holds(values: readonly KeyValue[]): boolean;
  readonly only?: WantedValues;
  /** The earliest partition. */
  readonly from?: { readonly clock: PartitionClock; readonly values: readonly KeyValue[]; readonly time: number };
}

export function subsetOfValues(only: WantedValues): Subset {
  const sets = only.map((values) => values && new Set(values));
  return { only, holds: (values) => sets.every((set, key) => !set || set.has(values[key] ?? null)) };
}

/**
 * From the last partition that starts at or before `since`, which still takes rows however long it is: a key of
 * type date may well stand for a month. Undefined where the whole table must be listed.
 */
export function subsetSince(
  { since, previous }: Refresh,
  definition: TableDefinition,
  clock: PartitionClock | undefined,
): Subset | undefined {
  if (!clock || !previous.timed || !sameDefinition(previous.definition, definition)) return undefined;
  let from: Subset["from"];
  for (const { time, values } of previous.partitions) {
    if (time !== null && time <= since && time > (from?.time ?? -Infinity)) from = { clock, values, time };
  }
  const start = from?.time;
  return start === undefined ? undefined : { from, holds: (values) => (clock.timeOf(values) ?? -Infinity) >= start };
}

export function keptNote(kept: readonly Partition[], from: number): Note {
  const start = new Date(from).toISOString().slice(0, 19).replace("T", " ");
  const others = `${kept.length.toLocaleString("en-US")} ${kept.length === 1 ? "other" : "others"}`;
  return {
    code: "kept-partitions",
    message: `Listed only the partitions from ${start} UTC on, and kept ${others} from the last listing.`,
  };
}
