import { groupBy } from "../../model/group-by.ts";
import type { KeyValue } from "../../model/snapshot.ts";

/** The allowed values of each key, or `undefined` for any. It holds every combination of them. */
export type Box = (KeyValue[] | undefined)[];

/** One value for each key, or `undefined` for any. */
export type Tuple = readonly (KeyValue | undefined)[];

/** Each box is one listing. */
const MOST_BOXES = 16;

/**
 * Boxes that do not overlap and hold just these tuples: a week across New Year is two. Tuples too scattered for that
 * get the one box that holds them all.
 */
export function boxesOf(tuples: readonly Tuple[], keys: number): Box[] {
  const boxes = split(tuples, 0, keys);
  if (boxes.length > 0 && boxes.length <= MOST_BOXES) return boxes;
  return [Array.from({ length: keys }, (_, key) => allowed(tuples.map((tuple) => tuple[key])))];
}

export function holds(box: Box): (values: readonly KeyValue[]) => boolean {
  const sets = box.map((values) => values && new Set(values));
  return (values) => values.every((value, key) => sets[key]?.has(value) ?? true);
}

/** Values of one key share their boxes where the same combinations follow them. */
function split(tuples: readonly Tuple[], key: number, keys: number): Box[] {
  if (key === keys) return [[]];
  const heads = [...groupBy(tuples, (tuple) => tuple[key])].map(([value, group]) => ({
    value,
    tails: split(group, key + 1, keys),
  }));
  return [...groupBy(heads, ({ tails }) => JSON.stringify(tails)).values()].flatMap((alike) => {
    const values = allowed(alike.map(({ value }) => value));
    return alike[0]?.tails.map((tail) => [values, ...tail]) ?? [];
  });
}

function allowed(values: Tuple): KeyValue[] | undefined {
  return values.every((value) => value !== undefined) ? [...new Set(values)].sort() : undefined;
}
