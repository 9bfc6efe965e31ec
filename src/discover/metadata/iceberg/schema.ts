import type { Column, ColumnType } from "../../../model/columns.ts";
import { isObject, type JsonObject } from "../../../model/json.ts";
import { innerTypes } from "../../../model/origins.ts";
import type { StoredScalar } from "../../../model/parquet-types.ts";
import { fieldsOf, invalidMetadata, parseObject } from "../schemas/json.ts";
import type { MappedSchema } from "../table-files/file-formats.ts";
import { NeedsExtension } from "../table-files/limits.ts";
import { partOf, type SchemaField } from "../table-files/schema-fields.ts";
import type { TableMetadata } from "./metadata.ts";
import { defaultText } from "./values.ts";

/** Java's writers spell any other name differently in a file: `a b` becomes `a_x20b`. */
const AVRO_NAME = /^[A-Za-z_]\w*$/;

/** The table's readable columns with their field ids, and whether those ids are enough to read every file. */
export function mappedSchema(metadata: TableMetadata, columns: readonly Column[]): MappedSchema {
  const declared = fieldsOf(metadata.schema);
  const aliases = aliasesOf(metadata.nameMapping);
  const fields = columns.flatMap((column, index) =>
    column.hidden ? [] : [fieldOf(declared[index] as JsonObject, column.name, column.type, aliases)],
  );
  const idsSuffice =
    metadata.nameMapping === undefined && fields.every((field) => readsById(field, declared, metadata.history));
  return { fields, needsFooters: !idsSuffice };
}

function fieldOf(declared: JsonObject, name: string, type: ColumnType, aliases: Aliases): SchemaField {
  const { id, "initial-default": initial = null } = declared;
  if (typeof id !== "number") throw invalidMetadata("the schema", `gives ${JSON.stringify(name)} no field id`);
  if (typeof initial === "object" && initial !== null) {
    throw new NeedsExtension(`a default value for the nested column ${name}`);
  }
  return {
    name,
    type,
    id,
    physicalName: name,
    aliases: aliases.get(id) ?? [],
    storedAs: String(declared.type).endsWith("_ns") ? ({ ...type, unit: "ns" } as StoredScalar) : undefined,
    default: initial === null ? undefined : defaultText(initial as string, type),
    inner: innerOf(declared.type, type, aliases),
  };
}

function innerOf(declared: unknown, type: ColumnType, aliases: Aliases): SchemaField[] {
  if (type.kind === "struct") {
    const fields = fieldsOf(declared);
    return type.fields.map((field, index) => fieldOf(fields[index] as JsonObject, field.name, field.type, aliases));
  }
  const parts = partsOf(declared);
  return innerTypes(type).map((part, index) => partOf(part, innerOf(parts[index], part, aliases)));
}

function partsOf(declared: unknown): unknown[] {
  if (!isObject(declared)) return [];
  return declared.type === "map" ? [declared.key, declared.value] : [declared.element];
}

type Aliases = ReadonlyMap<number, readonly string[]>;

/** A name mapping gives the names by which each field is found in files that were written outside Iceberg. */
function aliasesOf(nameMapping: string | undefined): Aliases {
  const aliases = new Map<number, readonly string[]>();
  const pending = [parseObject(`{"fields": ${nameMapping ?? "[]"}}`, "the table's name mapping")];
  for (const { "field-id": id, names, fields } of pending) {
    if (typeof id === "number" && Array.isArray(names)) aliases.set(id, names.map(String));
    if (Array.isArray(fields)) pending.push(...fields.filter(isObject));
  }
  return aliases;
}

/** Whether DuckDB reads the column right from every file, given its id and its type of today. */
function readsById(field: SchemaField, declared: readonly JsonObject[], history: TableMetadata["history"]): boolean {
  const hasDefault = (part: SchemaField): boolean => part.default !== undefined || part.inner.some(hasDefault);
  const isRespelt = (part: SchemaField): boolean =>
    !AVRO_NAME.test(part.name || "element") || part.inner.some(isRespelt);
  if (hasDefault(field) || field.inner.some(isRespelt)) return false;
  if (!history) return field.inner.length === 0 && !["double", "timestamp", "timestampns"].includes(field.type.kind);
  const typeIn = (fields: readonly JsonObject[]) => fields.find(({ id }) => id === field.id)?.type;
  return history.every((schema) => onlyGrew(typeIn(fieldsOf(schema)), typeIn(declared)));
}

/** Whether a type has at most gained struct fields and integer or decimal digits. */
function onlyGrew(old: unknown, current: unknown): boolean {
  if (old === undefined) return true;
  if (!isObject(old)) return old === current || /^(int$|decimal)/.test(String(old));
  if (!isObject(current) || old.type !== current.type) return false;
  if (old.type !== "struct") return partsOf(old).every((part, index) => onlyGrew(part, partsOf(current)[index]));
  const fields = new Map(fieldsOf(current).map((field) => [field.id, field]));
  return fieldsOf(old).every(
    ({ id, name, type }) => fields.get(id)?.name === name && onlyGrew(type, fields.get(id)?.type),
  );
}
