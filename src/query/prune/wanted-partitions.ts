import type { RegisteredPartition, TableDefinition } from "../../model/definition.ts";
import { groupBy } from "../../model/group-by.ts";
import { DAY } from "../../projection/calendar.ts";
import { keyValue } from "../../projection/key-value.ts";
import { type PartitionClock, partitionClock } from "../../projection/partition-time.ts";
import { keyDomain } from "../../projection/projection.ts";
import { type Box, boxesOf, type Tuple } from "./boxes.ts";
import type { KeyFilter } from "./key-filter.ts";
import type { KeyRow, Selector } from "./selector.ts";

export type Narrow = (filter: KeyFilter, selector: Selector) => Promise<Box[] | undefined>;

/** The most combinations of key values that are tried against a filter. */
const MOST_CANDIDATES = 200_000;

/** Gives what a filter wants of these partitions, or nothing where it keeps them all. */
export function wantedOfRegistered(definition: TableDefinition, partitions: readonly RegisteredPartition[]): Narrow {
  const { keys } = definition;
  const tuples = partitions.map(({ values }) => keys.map((key, at) => keyValue(values[at] ?? "", key.type)));
  // Times are worked out only once a filter reads them.
  let rows: readonly KeyRow[] = tuples.map((values) => ({ values, time: null }));
  let timed: boolean | undefined;
  return async (filter, selector) => {
    if (timed === undefined && filter.slots.has(keys.length)) {
      const clock = partitionClock(definition, Date.now(), tuples);
      if (clock) rows = tuples.map((values) => ({ values, time: clock.timeOf(values) }));
      timed = clock !== undefined;
    }
    const kept = await selector.select(rows, filter, { known: (slot) => timed || slot < keys.length });
    const wanted = kept.map((row) => row.values);
    return wanted.length < tuples.length ? boxesOf(wanted, keys.length) : undefined;
  };
}

/** Expands the keys that the filter reads, one at a time, and drops what fails at each step. Nothing if none does. */
export async function wantedOfProjected(
  definition: TableDefinition,
  filter: KeyFilter,
  selector: Selector,
): Promise<Box[] | undefined> {
  const { keys } = definition;
  const now = Date.now();
  const clock = partitionClock(definition, now, []);
  const timeKeys = filter.slots.has(keys.length) ? (clock?.keys ?? []) : [];
  let tuples: readonly Tuple[] = [keys.map(() => undefined)];
  let narrowed = false;
  for (const slot of new Set([...timeKeys, ...[...keys.keys()].filter((key) => filter.slots.has(key))])) {
    const literals = filter.literals(slot);
    const domain = literals ? [...new Set(literals)] : keyDomain(definition, slot, now, MOST_CANDIDATES);
    if (!domain || tuples.length * domain.length > MOST_CANDIDATES) continue;
    const expanded = tuples.flatMap((tuple) => domain.map((value) => tuple.with(slot, value)));
    tuples = await possibleTuples(expanded, clock, filter, selector);
    narrowed ||= literals !== undefined || tuples.length < expanded.length;
    if (tuples.length === 0) break;
  }
  return narrowed ? boxesOf(tuples, keys.length) : undefined;
}

/** All the tuples have values for the same keys. */
async function possibleTuples(
  tuples: readonly Tuple[],
  clock: PartitionClock | undefined,
  filter: KeyFilter,
  selector: Selector,
): Promise<Tuple[]> {
  const has = (slot: number) => tuples[0]?.[slot] !== undefined;
  const dated = clock?.keys.slice(0, 1).some(has) ? clock : undefined;
  const nextKey = dated?.keys.find((slot) => !has(slot));
  // 1 is a month, a day, an hour and a minute, so it stands in for a key that is still open.
  const timeOf = (tuple: Tuple) => dated?.timeOf(tuple.map((value) => (value === undefined ? "1" : value))) ?? null;
  const known = (slot: number) => has(slot) || (slot === filter.types.length - 1 && !!dated && nextKey === undefined);

  let rows = tuples.map((tuple) => ({ tuple, values: tuple.map((value) => value ?? null), time: timeOf(tuple) }));
  if (nextKey !== undefined) {
    for (const [edge, direction] of [
      ["earliest", -1],
      ["latest", 1],
    ] as const) {
      const ends = rows.map((row) => {
        // The open keys move a time by at most 60 steps of the first of them. A day more covers changes of the clocks.
        const step = Number(timeOf(row.tuple.with(nextKey, "2"))) - Number(row.time);
        return {
          row,
          values: row.values,
          time: row.time === null ? null : row.time + direction * (60 * Math.abs(step) + DAY),
        };
      });
      rows = (await selector.select(ends, filter, { known: () => false, edge })).map(({ row }) => row);
    }
  }
  // Every year of a projection has a February 30, on which `make_date` throws. That is no reason to list them all.
  const groups = [...groupBy(rows, (row) => !!dated && row.time === null)];
  const kept = await Promise.all(groups.map(([strict, some]) => selector.select(some, filter, { known, strict })));
  return kept.flat().map((row) => row.tuple);
}
