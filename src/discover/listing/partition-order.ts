import type { Column } from "../../model/columns.ts";
import { comparePaths } from "../../model/path-order.ts";
import type { Partition } from "../../model/snapshot.ts";
import { compareKeyValues } from "../../projection/key-value.ts";

/** By each key's value in turn, as its type orders it and with NULL last, then by prefix. */
export function sortPartitions<P extends Pick<Partition, "values" | "prefix">>(
  partitions: readonly P[],
  keys: readonly Column[],
): P[] {
  const comparers = keys.map(({ type }) => compareKeyValues(type));
  return partitions.toSorted((a, b) => {
    for (let key = 0; key < comparers.length; key++) {
      const order = comparers[key]?.(a.values[key] ?? null, b.values[key] ?? null);
      if (order) return order;
    }
    return comparePaths(a.prefix, b.prefix);
  });
}
