// Athena's types, which decide what an expression means, and the DuckDB type that holds each.
import { join, name, type Sql, sql } from "../duckdb/sql.ts";
import { typeSql } from "../duckdb/types.ts";
import type { ColumnType } from "../model/columns.ts";
import type { TypeSyntax } from "./parse/syntax.ts";
import { invalid, refused } from "./refusal.ts";

const PLAIN_KINDS = [
  ...(["unknown", "boolean", "tinyint", "smallint", "integer", "bigint", "real", "double"] as const),
  ...(["varbinary", "date", "time", "uuid", "interval day to second", "interval year to month"] as const),
];

export type Type =
  | { readonly kind: (typeof PLAIN_KINDS)[number] }
  | DecimalType
  /** Only a cast's target has a length. */
  | { readonly kind: "varchar"; readonly length?: number }
  | { readonly kind: "char"; readonly length: number }
  /**
   * `sorted` says that Athena holds this value with its objects' keys in order, where DuckDB does not. `spelt` says that
   * its text is Athena's already, and was not printed by DuckDB.
   */
  | { readonly kind: "json"; readonly sorted?: boolean; readonly spelt?: boolean }
  | { readonly kind: "timestamp"; readonly precision: number }
  /** Athena keeps a zone in each value, and DuckDB does not. `zone` is set where all values have the same one. */
  | { readonly kind: "timestamptz"; readonly precision: number; readonly zone?: string }
  | { readonly kind: "array"; readonly element: Type }
  | { readonly kind: "map"; readonly key: Type; readonly value: Type }
  | RowType;

export type DecimalType = { readonly kind: "decimal"; readonly precision: number; readonly scale: number };
export type RowType = { readonly kind: "row"; readonly fields: readonly RowField[] };
export type RowField = { readonly name?: string; readonly type: Type };
export type Kind = Type["kind"];

export const UNKNOWN: Type = { kind: "unknown" };
export const BOOLEAN: Type = { kind: "boolean" };
export const INTEGER: Type = { kind: "integer" };
export const BIGINT: Type = { kind: "bigint" };
export const DOUBLE: Type = { kind: "double" };
export const VARCHAR: Type = { kind: "varchar" };
export const DATE: Type = { kind: "date" };
export const JSON_TYPE: Type = { kind: "json" };
export const MILLISECONDS = 3;
export const MICROSECONDS = 6;
export const TIMESTAMP: Type = { kind: "timestamp", precision: MILLISECONDS };
export const MOST_DIGITS = 38;

/** How many digits each integer type can have. */
export const INTEGER_DIGITS: Partial<Record<Kind, number>> = { tinyint: 3, smallint: 5, integer: 10, bigint: 19 };

export const isInteger = ({ kind }: Type): boolean => kind in INTEGER_DIGITS;
export const isFloat = ({ kind }: Type): boolean => kind === "real" || kind === "double";
export const isNumber = (type: Type): boolean => isInteger(type) || isFloat(type) || type.kind === "decimal";
export const isInterval = ({ kind }: Type): boolean => kind.startsWith("interval");
export const isNested = ({ kind }: Type): boolean => kind === "array" || kind === "map" || kind === "row";
export const arrayOf = (element: Type): Type => ({ kind: "array", element });

export function decimal(precision: number, scale: number): DecimalType {
  return { kind: "decimal", precision: Math.min(precision, MOST_DIGITS), scale };
}

/** The types directly inside an array, map or row. */
export function innerTypes(type: Type): Type[] {
  if (type.kind === "array") return [type.element];
  if (type.kind === "map") return [type.key, type.value];
  return type.kind === "row" ? type.fields.map((field) => field.type) : [];
}

/** The same array, map or row around other types. */
export function withInnerTypes(type: Type, inner: readonly Type[]): Type {
  const [first = UNKNOWN, second = UNKNOWN] = inner;
  if (type.kind === "array") return arrayOf(first);
  if (type.kind === "map") return { kind: "map", key: first, value: second };
  if (type.kind !== "row") return type;
  return { kind: "row", fields: type.fields.map((field, index) => ({ ...field, type: inner[index] as Type })) };
}

/** The type of a cast's result: a varchar's length matters only to the cast itself. */
export function uncut(type: Type): Type {
  return type.kind === "varchar" ? VARCHAR : withInnerTypes(type, innerTypes(type).map(uncut));
}

export function holds(type: Type, test: (type: Type) => boolean): boolean {
  return test(type) || innerTypes(type).some((inner) => holds(inner, test));
}

/** DuckDB wants a name for every field. */
export const fieldName = (field: RowField, index: number): string => field.name ?? `field${index}`;

/** The type that Athena gives a table's column. It reads timestamps to milliseconds, but Iceberg's to microseconds. */
export function athenaType(type: ColumnType, precision = MILLISECONDS): Type {
  const inner = (of: ColumnType) => athenaType(of, precision);
  switch (type.kind) {
    case "int":
      return INTEGER;
    case "float":
      return { kind: "real" };
    case "string":
    case "varchar":
      return VARCHAR;
    case "char":
      return { kind: "char", length: type.length };
    case "binary":
      return { kind: "varbinary" };
    case "decimal":
      return type;
    case "timestamp":
    case "timestampns":
      return { kind: "timestamp", precision };
    case "timestamptz":
      return { kind: "timestamptz", precision, zone: "UTC" };
    case "array":
      return arrayOf(inner(type.element));
    case "map":
      return { kind: "map", key: inner(type.key), value: inner(type.value) };
    case "struct":
      return { kind: "row", fields: type.fields.map((f) => ({ name: f.name.toLowerCase(), type: inner(f.type) })) };
    default:
      return { kind: type.kind };
  }
}

/** The DuckDB type that holds a value of this type. */
export function duckdbType(type: Type): Sql {
  switch (type.kind) {
    case "unknown":
    case "integer":
      return sql`INTEGER`;
    case "real":
      return sql`FLOAT`;
    case "varchar":
      return sql`VARCHAR`;
    case "varbinary":
      return sql`BLOB`;
    case "json":
      return sql`JSON`;
    case "interval day to second":
    case "interval year to month":
      return sql`INTERVAL`;
    case "array":
      return sql`${duckdbType(type.element)}[]`;
    case "map":
      return sql`MAP(${duckdbType(type.key)}, ${duckdbType(type.value)})`;
    case "row":
      return sql`STRUCT(${join(type.fields.map((f, index) => sql`${name(fieldName(f, index))} ${duckdbType(f.type)}`))})`;
    default:
      return typeSql(type as ColumnType);
  }
}

/** The type as Athena spells it. */
export function formatType(type: Type): string {
  switch (type.kind) {
    case "decimal":
      return `decimal(${type.precision},${type.scale})`;
    case "char":
      return `char(${type.length})`;
    case "timestamp":
      return `timestamp(${type.precision})`;
    case "timestamptz":
      return `timestamp(${type.precision}) with time zone`;
    case "array":
    case "map":
      return `${type.kind}(${innerTypes(type).map(formatType).join(", ")})`;
    case "row":
      return `row(${type.fields.map((f) => (f.name ? `${name(f.name)} ` : "") + formatType(f.type)).join(", ")})`;
    default:
      return type.kind;
  }
}

export function resolveType({ name: word, parameters }: TypeSyntax): Type {
  const [first, second] = parameters.filter((parameter) => typeof parameter === "number");
  const nested = parameters.filter((parameter) => typeof parameter !== "number");
  const inner = nested.map(resolveType);
  const plain = PLAIN_KINDS.find((kind) => kind === (word === "int" ? "integer" : word));
  if (plain && (parameters.length === 0 || plain === "time")) return { kind: plain };
  if (word === "json") return JSON_TYPE;
  if (word === "varchar") return first === undefined ? VARCHAR : { kind: "varchar", length: first };
  if (word === "char") return { kind: "char", length: first ?? 1 };
  if (word === "decimal") {
    const [precision, scale] = [first ?? MOST_DIGITS, second ?? 0];
    if (precision >= 1 && precision <= MOST_DIGITS && scale <= precision) return decimal(precision, scale);
    throw invalid(`decimal(${precision},${scale}) is not a type: the precision is 1 to 38, and the scale no more`);
  }
  if (word === "timestamp" || word === "timestamp with time zone") {
    const precision = first ?? MILLISECONDS;
    if (precision > MICROSECONDS)
      throw refused(`timestamp(${precision})`, "DuckDB keeps microseconds, so use 6 or less");
    return { kind: word === "timestamp" ? word : "timestamptz", precision };
  }
  if (word === "array" && inner.length === 1) return arrayOf(inner[0] as Type);
  if (word === "map" && inner.length === 2) return { kind: "map", key: inner[0] as Type, value: inner[1] as Type };
  if (word !== "row" || inner.length === 0) throw refused(`The type ${word}`);
  const fields = inner.map((type, index) => ({ name: nested[index]?.field, type }));
  if (new Set(fields.map(fieldName)).size < fields.length) throw refused("A row with two fields of one name");
  return { kind: "row", fields };
}
