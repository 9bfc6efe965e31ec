import type { ColumnType } from "../../../model/columns.ts";
import { assertTypeDepth, parseHiveType, structOf, unreadableType } from "../../../model/hive-types.ts";
import { isObject, textOf } from "../../../model/json.ts";
import type { DeclaredColumn } from "./columns.ts";
import { fieldsOf, parseObject } from "./json.ts";

/** The columns of a schema in Spark's JSON, which Delta uses too. `instant` is what Spark's `timestamp` becomes. */
export function sparkColumns(schema: string, instant: "timestamp" | "timestamptz"): DeclaredColumn[] {
  function typeOf(type: unknown, depth: number): ColumnType {
    assertTypeDepth(depth);
    if (typeof type === "string" && type.startsWith("geo")) throw unreadableType(`the type ${type}`);
    if (!isObject(type)) return type === "timestamp" ? { kind: instant } : parseHiveType(String(type));
    switch (type.type) {
      case "array":
        return { kind: "array", element: typeOf(type.elementType, depth + 1) };
      case "map":
        return { kind: "map", key: typeOf(type.keyType, depth + 1), value: typeOf(type.valueType, depth + 1) };
      case "struct":
        return structOf(fieldsOf(type).map((field) => ({ name: field.name, type: typeOf(field.type, depth + 1) })));
      case "udt":
        return typeOf(type.sqlType, depth + 1);
      default:
        throw unreadableType(`the type ${type.type}`);
    }
  }

  return fieldsOf(parseObject(schema, "the schema")).map((field) => ({
    name: field.name,
    comment: isObject(field.metadata) ? textOf(field.metadata.comment) : undefined,
    type: () => typeOf(field.type, 0),
  }));
}
