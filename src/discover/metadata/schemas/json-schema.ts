import type { ColumnType } from "../../../model/columns.ts";
import { assertTypeDepth, structOf } from "../../../model/hive-types.ts";
import { isObject, textOf } from "../../../model/json.ts";
import type { DeclaredColumn } from "./columns.ts";
import { parseObject } from "./json.ts";

const SCALARS = new Map<unknown, ColumnType>([
  ["integer", { kind: "bigint" }],
  ["number", { kind: "double" }],
  ["boolean", { kind: "boolean" }],
]);

/** The columns of a JSON Schema. Whatever has no single type (`$ref`, `oneOf`, a free-form object) is text. */
export function jsonSchemaColumns(schema: string): DeclaredColumn[] {
  return propertiesOf(parseObject(schema, "the JSON schema")).map(([name, property]) => ({
    name,
    comment: isObject(property) ? textOf(property.description) : undefined,
    type: () => typeOf(property, 0),
  }));
}

function propertiesOf(schema: unknown): (readonly [string, unknown])[] {
  const properties = isObject(schema) && isObject(schema.properties) ? schema.properties : {};
  return Object.entries(properties).map(([name, property]) => [name.toLowerCase(), property]);
}

function typeOf(schema: unknown, depth: number): ColumnType {
  assertTypeDepth(depth);
  if (!isObject(schema)) return { kind: "string" };
  const types = [schema.type].flat().filter((type) => type !== "null");
  const type = types.length === 1 ? types[0] : undefined;
  if (type === "array") return { kind: "array", element: typeOf(schema.items, depth + 1) };
  const fields = propertiesOf(schema).map(([name, property]) => ({ name, type: typeOf(property, depth + 1) }));
  if (type === "object" && fields.length > 0) return structOf(fields);
  return SCALARS.get(type) ?? { kind: "string" };
}
