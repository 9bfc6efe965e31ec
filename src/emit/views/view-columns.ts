import type { Column } from "../../model/columns.ts";
import { UnsupportedError } from "../../model/errors.ts";
import { foldName } from "../../model/names.ts";
import type { TableSnapshot } from "../../model/snapshot.ts";
import type { EmitOptions } from "../options.ts";
import { PARTITION_TIME } from "./key-values.ts";

type Shape = Pick<TableSnapshot, "definition" | "timed">;

/** A column of the table's own keeps its name, so ours gives way to it. */
export function hasColumn({ definition }: Pick<Shape, "definition">, wanted: string): boolean {
  return [...definition.columns, ...definition.keys].some(({ name }) => foldName(name) === wanted);
}

export function hasPartitionTime(table: Shape, options: EmitOptions): boolean {
  return table.timed && options.partitionTime !== false && !hasColumn(table, PARTITION_TIME);
}

/** The view's columns: the table's, then its keys, then the partition time. */
export function viewColumns(table: Shape, options: EmitOptions): Column[] {
  const columns = [...table.definition.columns.filter((column) => !column.hidden), ...table.definition.keys];
  if (columns.length === 0) {
    throw new UnsupportedError("no-columns", "The table has no column that we can read; declare its columns.");
  }
  if (!hasPartitionTime(table, options)) return columns;
  const comment = "When the row's partition starts, in UTC. A filter on it skips files.";
  return [...columns, { name: PARTITION_TIME, type: { kind: "timestamp" }, comment }];
}
