import { type Sql, sql, text } from "../../duckdb/sql.ts";
import { typeSql } from "../../duckdb/types.ts";
import type { Column, ColumnType } from "../../model/columns.ts";
import { innerTypes, type MappedFormat, type Origin } from "../../model/origins.ts";
import type { StoredField, StoredType } from "../../model/parquet-types.ts";
import { fieldOf, mapList, packStruct } from "./expressions.ts";
import { parquetReader } from "./parquet.ts";
import type { Reader } from "./reader.ts";

/** Reads Iceberg's and Delta's data files: each column under its names in the file, and then renamed to the table's. */
export function mappedReader(format: MappedFormat, columns: readonly Column[]): Reader {
  const own = new Map(format.origins);
  const origins = columns.map((column) => own.get(column.name) ?? column.origin ?? {});
  const asFileNames = (scalar: Scalar) =>
    columns.map((column, index) => {
      const origin = origins[index] as Origin;
      return { ...fileField(column, origin, scalar), hidden: column.hidden || origin.absent };
    });
  const fileTypes = asFileNames((type, origin) => origin.type ?? type).filter(({ hidden }) => !hidden);
  const { checksTypes, sampled } = format;
  const parquet = { kind: "parquet", ...(!checksTypes && !sampled && { fileTypes }) } as const;
  const reader = parquetReader(parquet, asFileNames((type) => type) as Column[], {
    ids: format.byId && columns.map(({ origin }) => origin?.id),
    sampled,
  });
  return {
    ...reader,
    columns: columns.map(({ type }, index) => renamed(reader.columns[index] as Sql, type, origins[index] as Origin, 0)),
  };
}

/** Chooses between the table's type of a value and the file's. */
type Scalar = (type: ColumnType, origin: Origin) => StoredType;

function fileField({ name, type }: Column, origin: Origin, scalar: Scalar): StoredField {
  return { name: origin.name ?? name, type: fileType(type, origin, scalar) };
}

/** The type with the file's names for its struct fields, and without those that the file lacks. */
function fileType(type: ColumnType, origin: Origin, scalar: Scalar): StoredType {
  const { inner, witness } = origin;
  if (isUnmarkedUuid(type, origin)) return { kind: "binary" };
  if (!inner) return scalar(type, origin);
  if (type.kind === "struct") {
    const fields = type.fields.flatMap((field, at) =>
      inner[at]?.absent ? [] : [fileField(field, inner[at] ?? {}, scalar)],
    );
    return { kind: "struct", fields: witness ? [witness] : fields };
  }
  const [first, second] = innerTypes(type).map((part, at) => fileType(part, inner[at] ?? {}, scalar)) as [
    StoredType,
    StoredType,
  ];
  return type.kind === "array" ? { kind: "array", element: first } : { kind: "map", key: first, value: second };
}

function renamed(value: Sql, type: ColumnType, origin: Origin, depth: number): Sql {
  if (origin.absent) return sql`${text(origin.default)}::${typeSql(type)}`;
  if (isUnmarkedUuid(type, origin)) return sql`hex(${value})::UUID`;
  const { inner = [] } = origin;
  if (!hasChangesInside(type, origin)) return value;
  const descend = (part: Sql, partType: ColumnType, at: number) => renamed(part, partType, inner[at] ?? {}, depth + 1);
  const variable = sql`part${depth}`;
  switch (type.kind) {
    case "struct": {
      const fields = packStruct(type.fields, (field, at) =>
        descend(fieldOf(value, inner[at]?.name ?? field.name), field.type, at),
      );
      return sql`CASE WHEN ${value} IS NOT NULL THEN ${fields} END`;
    }
    case "array":
      return mapList(value, variable, (item) => descend(item, type.element, 0));
    case "map": {
      const entry = (pair: Sql) =>
        sql`{'key': ${descend(fieldOf(pair, "key"), type.key, 0)}, 'value': ${descend(fieldOf(pair, "value"), type.value, 1)}}`;
      return sql`map_from_entries(${mapList(sql`map_entries(${value})`, variable, entry)})`;
    }
    default:
      return value;
  }
}

function hasChangesInside(type: ColumnType, { inner = [] }: Origin): boolean {
  return inner.some((origin, at) => {
    const part = innerTypes(type)[at] as ColumnType;
    return origin.name !== undefined || origin.absent || isUnmarkedUuid(part, origin) || hasChangesInside(part, origin);
  });
}

/** Iceberg's Java library has long written a UUID as 16 plain bytes. */
function isUnmarkedUuid(type: ColumnType, origin: Origin): boolean {
  return type.kind === "uuid" && origin.type?.kind === "binary";
}
