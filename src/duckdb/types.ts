import type { ColumnType, PrimitiveKind } from "../model/columns.ts";
import { join, name, type Sql, sql } from "./sql.ts";

const PRIMITIVES: Record<PrimitiveKind, Sql> = {
  boolean: sql`BOOLEAN`,
  tinyint: sql`TINYINT`,
  smallint: sql`SMALLINT`,
  int: sql`INTEGER`,
  bigint: sql`BIGINT`,
  float: sql`FLOAT`,
  double: sql`DOUBLE`,
  string: sql`VARCHAR`,
  binary: sql`BLOB`,
  date: sql`DATE`,
  timestamp: sql`TIMESTAMP`,
  timestamptz: sql`TIMESTAMPTZ`,
  timestampns: sql`TIMESTAMP_NS`,
  time: sql`TIME`,
  uuid: sql`UUID`,
};

/** The DuckDB type of a column. */
export function typeSql(type: ColumnType): Sql {
  switch (type.kind) {
    case "decimal":
      return sql`DECIMAL(${type.precision}, ${type.scale})`;
    case "varchar":
    case "char":
      return sql`VARCHAR`;
    case "array":
      return sql`${typeSql(type.element)}[]`;
    case "map":
      return sql`MAP(${typeSql(type.key)}, ${typeSql(type.value)})`;
    case "struct":
      return sql`STRUCT(${join(type.fields.map((field) => sql`${name(field.name)} ${typeSql(field.type)}`))})`;
    default:
      return PRIMITIVES[type.kind];
  }
}
