import { type Sql, sql } from "../../duckdb/sql.ts";
import { type ColumnType, containsType } from "../../model/columns.ts";
import { fieldOf, mapList, packStruct } from "./expressions.ts";

/** Changes the scalars in a value, at any depth, for which `leaf` gives an expression. */
export function mapLeaves(
  value: Sql,
  type: ColumnType,
  leaf: (value: Sql, type: ColumnType) => Sql | undefined,
  depth = 0,
): Sql {
  if (!containsType(type, (inner) => leaf(value, inner) !== undefined)) return value;
  const descend = (part: Sql, partType: ColumnType) => mapLeaves(part, partType, leaf, depth + 1);
  const variable = sql`leaf${depth}`;
  switch (type.kind) {
    case "array":
      return mapList(value, variable, (item) => descend(item, type.element));
    case "map": {
      const mapEntry = (entry: Sql) =>
        sql`{'key': ${descend(fieldOf(entry, "key"), type.key)}, 'value': ${descend(fieldOf(entry, "value"), type.value)}}`;
      return sql`map_from_entries(${mapList(sql`map_entries(${value})`, variable, mapEntry)})`;
    }
    case "struct": {
      const mapped = packStruct(type.fields, (field) => descend(fieldOf(value, field.name), field.type));
      return sql`CASE WHEN ${value} IS NOT NULL THEN ${mapped} END`;
    }
    default:
      return leaf(value, type) ?? value;
  }
}

/** Cuts `varchar(n)` values to n characters and pads `char(n)` values to n, at every depth, as Athena does. */
export function fitLengths(value: Sql, type: ColumnType): Sql {
  return mapLeaves(value, type, (leaf, leafType) => {
    if (leafType.kind === "varchar") return sql`left(${leaf}, ${leafType.length})`;
    return leafType.kind === "char" ? sql`rpad(${leaf}, ${leafType.length}, ' ')` : undefined;
  });
}
