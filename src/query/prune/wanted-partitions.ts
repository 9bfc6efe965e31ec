import type { RegisteredPartition, TableDefinition } from "../../model/definition.ts";
import { groupBy } from "../../model/group-by.ts";
import { DAY } from "../../projection/calendar.ts";
import { keyValue } from "../../projection/key-value.ts";
import { type PartitionClock, partitionClock } from "../../projection/partition-time.ts";
import { keyDomain } from "../../projection/projection.ts";
import type { KeyFilter } from "./key-filter.ts";
import { type KeySelection, selectionsOf, type Tuple } from "./key-selections.ts";
import type { KeyRow, Selector } from "./selector.ts";

/** Gives the key values to list for a filter, or nothing where the whole table must be listed. */
export type Narrow = (filter: KeyFilter, selector: Selector) => Promise<KeySelection[] | undefined>;

/** The most combinations of key values that are tried against a filter. */
const MOST_CANDIDATES = 200_000;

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
    return wanted.length < tuples.length ? selectionsOf(wanted, keys.length) : undefined;
  };
}

/** Expands the keys that the filter reads, one at a time, and at each step drops the combinations that fail it. */
export async function wantedOfProjected(
  definition: TableDefinition,
  filter: KeyFilter,
  selector: Selector,
): Promise<KeySelection[] | undefined> {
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
  return narrowed ? selectionsOf(tuples, keys.length) : undefined;
}

/** The tuples that may meet the filter, whatever their open keys turn out to be. All have the same keys open. */
async function possibleTuples(
  tuples: readonly Tuple[],
  clock: PartitionClock | undefined,
  filter: KeyFilter,
  selector: Selector,
): Promise<Tuple[]> {
  const isSet = (slot: number) => tuples[0]?.[slot] !== undefined;
  const dated = clock?.keys.slice(0, 1).some(isSet) ? clock : undefined;
  const nextKey = dated?.keys.find((slot) => !isSet(slot));
  // 1 is a month, a day, an hour and a minute, so it stands in for a key that is still open.
  const timeOf = (tuple: Tuple) => dated?.timeOf(tuple.map((value) => (value === undefined ? "1" : value))) ?? null;
  const known = (slot: number) => isSet(slot) || (slot === filter.types.length - 1 && !!dated && nextKey === undefined);

  let rows = tuples.map((tuple) => ({ tuple, values: tuple.map((value) => value ?? null), time: timeOf(tuple) }));
  if (nextKey !== undefined) {
    for (const edge of ["earliest", "latest"] as const) {
      const ends = rows.map((row) => {
        const step = Math.abs(Number(timeOf(row.tuple.with(nextKey, "2"))) - Number(row.time));
        // The open keys move a time by at most 60 steps of the first of them. A day more covers changes of the clocks.
        const shift = (edge === "earliest" ? -1 : 1) * (60 * step + DAY);
        return { row, values: row.values, time: row.time === null ? null : row.time + shift };
      });
      rows = (await selector.select(ends, filter, { known: () => false, edge })).map(({ row }) => row);
    }
  }
  // Every year of a projection has a February 30, on which `make_date` throws. That is no reason to list them all.
  const groups = [...groupBy(rows, (row) => !!dated && row.time === null)];
  const kept = await Promise.all(groups.map(([strict, group]) => selector.select(group, filter, { known, strict })));
  return kept.flat().map((row) => row.tuple);
}
