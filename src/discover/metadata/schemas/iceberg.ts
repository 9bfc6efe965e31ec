import type { ColumnType } from "../../../model/columns.ts";
import { assertTypeDepth, parseHiveType, structOf, unreadableType } from "../../../model/hive-types.ts";
import { isObject, textOf } from "../../../model/json.ts";
import type { DeclaredColumn } from "./columns.ts";
import { fieldsOf } from "./json.ts";

/** The columns of one schema in an Iceberg metadata file. */
export function icebergColumns(schema: unknown): DeclaredColumn[] {
  return fieldsOf(schema).map((field) => ({
    name: field.name,
    comment: textOf(field.doc),
    type: () => typeOf(field.type, 0),
  }));
}

function typeOf(type: unknown, depth: number): ColumnType {
  assertTypeDepth(depth);
  if (!isObject(type)) return primitive(String(type));
  switch (type.type) {
    case "list":
      return { kind: "array", element: typeOf(type.element, depth + 1) };
    case "map":
      return { kind: "map", key: typeOf(type.key, depth + 1), value: typeOf(type.value, depth + 1) };
    default:
      return structOf(fieldsOf(type).map((field) => ({ name: field.name, type: typeOf(field.type, depth + 1) })));
  }
}

function primitive(name: string): ColumnType {
  if (name.startsWith("fixed")) return { kind: "binary" };
  if (name.startsWith("geo")) throw unreadableType(`the type ${name}`);
  return parseHiveType(name === "timestamptz_ns" ? "timestamptz" : name);
}
