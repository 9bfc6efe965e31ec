import { groupBy } from "../../model/group-by.ts";
import type { KeyValue } from "../../model/snapshot.ts";

/** The allowed values of each key, or `undefined` for any. It selects every combination of them. */
export type KeySelection = (KeyValue[] | undefined)[];

/** One value for each key, or `undefined` for any. */
export type Tuple = readonly (KeyValue | undefined)[];

/** Each selection costs one listing. */
const MAX_SELECTIONS = 16;

/**
 * Selections that do not overlap and cover just these tuples: by year, month and day, a week across New Year needs
 * two. Tuples too scattered for that get one selection that covers them all.
 */
export function selectionsOf(tuples: readonly Tuple[], keyCount: number): KeySelection[] {
  const selections = split(tuples, 0, keyCount);
  if (selections.length > 0 && selections.length <= MAX_SELECTIONS) return selections;
  return [Array.from({ length: keyCount }, (_, key) => allowed(tuples.map((tuple) => tuple[key])))];
}

export function selects(selection: KeySelection): (values: readonly KeyValue[]) => boolean {
  const sets = selection.map((values) => values && new Set(values));
  return (values) => values.every((value, key) => sets[key]?.has(value) ?? true);
}

/** Values of one key go into the same selections when the later keys have the same combinations under each. */
function split(tuples: readonly Tuple[], key: number, keyCount: number): KeySelection[] {
  if (key === keyCount) return [[]];
  const heads = [...groupBy(tuples, (tuple) => tuple[key])].map(([value, group]) => ({
    value,
    tails: split(group, key + 1, keyCount),
  }));
  return [...groupBy(heads, ({ tails }) => JSON.stringify(tails)).values()].flatMap((alike) => {
    const values = allowed(alike.map(({ value }) => value));
    return alike[0]?.tails.map((tail) => [values, ...tail]) ?? [];
  });
}

function allowed(values: Tuple): KeyValue[] | undefined {
  return values.every((value) => value !== undefined) ? [...new Set(values)].sort() : undefined;
}
