import { type Sql, sql } from "../../duckdb/sql.ts";
import type { ColumnType } from "../../model/columns.ts";
import { mapLeaves } from "./leaves.ts";

/** Cuts `varchar(n)` values to n characters and pads `char(n)` values to n, at every depth, as Athena does. */
export function fitLengths(value: Sql, type: ColumnType): Sql {
  return mapLeaves(value, type, (leaf, leafType) => {
    if (leafType.kind === "varchar") return sql`left(${leaf}, ${leafType.length})`;
    return leafType.kind === "char" ? sql`rpad(${leaf}, ${leafType.length}, ' ')` : undefined;
  });
}
