import type { Column } from "../../model/columns.ts";
import { UnsupportedError } from "../../model/errors.ts";
import { foldName } from "../../model/names.ts";
import type { TableSnapshot } from "../../model/snapshot.ts";
import type { EmitOptions } from "../options.ts";
import { PARTITION_TIME } from "./key-values.ts";

/** The macro's column for the file that a row came from. */
export const PATH = "$path";

type Shape = Pick<TableSnapshot, "definition" | "timed">;

/** A column of the table's own keeps its name, so ours gives way to it. */
export function hasColumn({ definition }: Pick<Shape, "definition">, wanted: string): boolean {
  return [...definition.columns, ...definition.keys].some(({ name }) => foldName(name) === wanted);
}

export function hasPartitionTime(table: Shape, options: EmitOptions): boolean {
  return table.timed && options.partitionTime !== false && !hasColumn(table, PARTITION_TIME);
}

/**
 * Takes an item for each visible column, then for each key, and then any others. An Iceberg table's keys go back to
 * their places in its schema, which hidden columns of the same names keep.
 */
export function inViewOrder<T>({ layout, columns, keys }: Shape["definition"], items: readonly T[]): T[] {
  if (layout.kind !== "iceberg") return [...items];
  const given = [...columns.filter(({ hidden }) => !hidden), ...keys];
  const byName = new Map(given.map(({ name }, index) => [name, items[index] as T]));
  return [
    ...columns.flatMap(({ name }) => (byName.has(name) ? [byName.get(name) as T] : [])),
    ...items.slice(given.length),
  ];
}

/** The view's columns: the table's, then its keys, then the partition time. */
export function viewColumns(table: Shape, options: EmitOptions): Column[] {
  const { definition } = table;
  const columns = inViewOrder(definition, [...definition.columns.filter(({ hidden }) => !hidden), ...definition.keys]);
  if (columns.length === 0) {
    throw new UnsupportedError("no-columns", "The table has no column that we can read; declare its columns.");
  }
  if (!hasPartitionTime(table, options)) return columns;
  const comment = "When the row's partition starts, in UTC. A filter on it skips files.";
  return [...columns, { name: PARTITION_TIME, type: { kind: "timestamp" }, comment }];
}
