import type { DuckDBType } from "@duckdb/node-api";
import { name } from "../../duckdb/sql.ts";

/** DuckDB's types whose values behave as those of an Athena type do. */
const SCALARS: Readonly<Record<string, string>> = {
  BOOLEAN: "boolean",
  TINYINT: "tinyint",
  SMALLINT: "smallint",
  INTEGER: "integer",
  BIGINT: "bigint",
  FLOAT: "real",
  DOUBLE: "double",
  VARCHAR: "varchar",
  BLOB: "varbinary",
  DATE: "date",
  UUID: "uuid",
  TIMESTAMP: "timestamp(6)",
};

/** Athena's spelling of a DuckDB type, if it has one. */
export function athenaTypeOf(type: DuckDBType | undefined): string | undefined {
  if (!type) return undefined;
  if (type.alias === "JSON") return "json";
  if ("keyType" in type) return nested("map", [type.keyType, type.valueType]);
  if ("valueType" in type) return "length" in type ? undefined : nested("array", [type.valueType]);
  if ("entryTypes" in type) return nested("row", type.entryTypes, type.entryNames);
  return "scale" in type ? `decimal(${type.width},${type.scale})` : SCALARS[type.toString()];
}

function nested(kind: string, types: readonly DuckDBType[], names: readonly string[] = []): string | undefined {
  const inner = types.map(athenaTypeOf);
  if (inner.includes(undefined)) return undefined;
  return `${kind}(${inner.map((type, index) => (names[index] ? `${name(names[index])} ${type}` : type)).join(", ")})`;
}
