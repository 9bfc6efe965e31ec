import type { ColumnType } from "../../../model/columns.ts";
import { assertTypeDepth, parseHiveType, structOf, unreadableType } from "../../../model/hive-types.ts";
import { isObject, type JsonObject, textOf } from "../../../model/json.ts";
import type { DeclaredColumn } from "./columns.ts";
import { fieldsOf, parseObject } from "./json.ts";

/** Named types can be used many times over, so a short schema can describe a vast one. */
const MAX_TYPES = 100_000;

/** The columns of an Avro record schema, typed as Hive types them. */
export function avroColumns(schema: string): DeclaredColumn[] {
  const root = parseObject(schema, "the Avro schema");
  const named = namedTypes(root);
  let types = 0;

  function typeOf(type: unknown, depth: number, enclosing: readonly JsonObject[]): ColumnType {
    assertTypeDepth(depth);
    if (++types > MAX_TYPES) throw unreadableType(`a schema of more than ${MAX_TYPES} types`);
    if (Array.isArray(type)) {
      const [only, ...others] = type.filter((branch) => branch !== "null");
      if (others.length > 0 || Array.isArray(only)) throw unreadableType("a union");
      return typeOf(only ?? "null", depth, enclosing);
    }
    const node = isObject(type) ? type : (named.get(lastPart(String(type))) ?? { type });
    if (enclosing.includes(node)) throw unreadableType("a record that contains itself");
    const inner = (child: unknown) => typeOf(child, depth + 1, [...enclosing, node]);
    const logical = textOf(node.logicalType) ?? "";
    if (logical === "decimal") return parseHiveType(`decimal(${node.precision},${node.scale ?? 0})`);
    if (logical === "date") return { kind: "date" };
    if (logical.includes("timestamp-")) return { kind: "timestamp" };
    switch (node.type) {
      case "record":
        return structOf(fieldsOf(node).map((field) => ({ name: field.name.toLowerCase(), type: inner(field.type) })));
      case "array":
        return { kind: "array", element: inner(node.items) };
      case "map":
        return { kind: "map", key: { kind: "string" }, value: inner(node.values) };
      case "enum":
        return { kind: "string" };
      case "bytes":
      case "fixed":
        return { kind: "binary" };
      default:
        return parseHiveType(String(node.type));
    }
  }

  return fieldsOf(root).map((field) => ({
    name: field.name.toLowerCase(),
    comment: textOf(field.doc),
    type: () => typeOf(field.type, 0, [root]),
  }));
}

/** Records, enums and fixed types by name. A name that two namespaces share is left out, so using it is an error. */
function namedTypes(root: JsonObject): Map<string, JsonObject | undefined> {
  const named = new Map<string, JsonObject | undefined>();
  const pending: unknown[] = [root];
  for (const node of pending) {
    if (typeof node !== "object" || node === null) continue;
    if (isObject(node) && ["record", "enum", "fixed"].includes(String(node.type))) {
      const name = lastPart(String(node.name));
      named.set(name, named.has(name) ? undefined : node);
    }
    for (const child of Object.values(node)) pending.push(child);
  }
  return named;
}

function lastPart(name: string): string {
  return name.slice(name.lastIndexOf(".") + 1);
}
