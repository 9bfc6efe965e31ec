import type { Column, ColumnType } from "../../../model/columns.ts";
import { isObject, type JsonObject, textOf } from "../../../model/json.ts";
import { innerTypes } from "../../../model/origins.ts";
import { splitKeys, type TableColumns } from "../schemas/columns.ts";
import { fieldsOf, invalidMetadata, parseObject } from "../schemas/json.ts";
import { sparkColumns } from "../schemas/spark.ts";
import type { MappedSchema } from "../table-files/file-formats.ts";
import { partOf, type SchemaField } from "../table-files/schema-fields.ts";
import type { Metadata, Protocol } from "./actions.ts";

export interface DeltaSchema extends MappedSchema {
  /** The name under which the log gives each key's value. */
  readonly keyNames: readonly string[];
  /** Every column is in the files under its own name and with its own type. */
  readonly isPlain: boolean;
}

type Mapping = "none" | "name" | "id";

export function deltaColumns({ schemaString, partitionColumns }: Metadata): TableColumns {
  return splitKeys(sparkColumns(schemaString, "timestamptz"), partitionColumns ?? []);
}

/** How the table's columns are found in its files and in its log. */
export function deltaSchema(metadata: Metadata, protocol: Protocol): DeltaSchema {
  const { columns, keys } = deltaColumns(metadata);
  const mapping = mappingOf(metadata, protocol);
  const declared = new Map(fieldsOf(parseObject(metadata.schemaString, "the schema")).map((one) => [one.name, one]));
  const fieldFor = ({ name, type }: Column) => fieldOf(declared.get(name) as JsonObject, name, type, mapping);
  const fields = columns.filter(({ hidden }) => !hidden).map(fieldFor);

  const widened = metadata.schemaString.includes('"delta.typeChanges"');
  // A struct may since have lost every field that an old file has, and DuckDB cannot read that file by the new ones.
  const idsGiven = Number(metadata.configuration?.["delta.columnMapping.maxColumnId"]);
  const idsInUse = metadata.schemaString.split('"delta.columnMapping.id"').length - 1;
  const hasStruct = ({ type, inner }: SchemaField): boolean => type.kind === "struct" || inner.some(hasStruct);
  const lostFields = mapping !== "none" && idsGiven !== idsInUse && fields.some(hasStruct);
  return {
    fields,
    // The log does not say which files were written together, so no sample shows that all of them have field ids.
    needsFooters: widened || lostFields || mapping === "id",
    keyNames: keys.map((key) => fieldFor(key).physicalName),
    isPlain: mapping === "none" && !widened,
  };
}

/** Some writers have stored the setting on a table that is not mapped, without the protocol or the names for it. */
function mappingOf({ configuration, schemaString }: Metadata, { minReaderVersion }: Protocol): Mapping {
  if (minReaderVersion < 2 && !schemaString.includes('"delta.columnMapping.physicalName"')) return "none";
  return (configuration?.["delta.columnMapping.mode"]?.toLowerCase() ?? "none") as Mapping;
}

function fieldOf(declared: JsonObject, name: string, type: ColumnType, mapping: Mapping): SchemaField {
  const { "delta.columnMapping.id": id, "delta.columnMapping.physicalName": mapped } = isObject(declared.metadata)
    ? declared.metadata
    : ({} as JsonObject);
  const physicalName = mapping === "none" ? name : textOf(mapped);
  if (physicalName === undefined || (mapping === "id" && typeof id !== "number")) {
    throw invalidMetadata("the schema", `has column mapping, but does not map ${JSON.stringify(name)}`);
  }
  return {
    ...partFor(declared.type, type, mapping),
    name,
    id: mapping === "id" ? (id as number) : undefined,
    physicalName,
    aliases: [physicalName],
  };
}

function partFor(declared: unknown, type: ColumnType, mapping: Mapping): SchemaField {
  if (!isObject(declared)) return partOf(type, []);
  if (declared.type === "udt") return partFor(declared.sqlType, type, mapping);
  if (type.kind === "struct") {
    const fields = fieldsOf(declared);
    const inner = type.fields.map((field, at) => fieldOf(fields[at] as JsonObject, field.name, field.type, mapping));
    return partOf(type, inner);
  }
  const parts = type.kind === "map" ? [declared.keyType, declared.valueType] : [declared.elementType];
  const inner = innerTypes(type).map((part, at) => partFor(parts[at], part, mapping));
  return partOf(type, inner);
}
