import type { Origin } from "./origins.ts";

export const INTEGER_KINDS = ["tinyint", "smallint", "int", "bigint"] as const;
export const HIVE_KINDS = [
  ...INTEGER_KINDS,
  "boolean",
  "float",
  "double",
  "string",
  "binary",
  "date",
  "timestamp",
] as const;

/** Hive has none of the last four; Delta, Iceberg and crawled Parquet files do. */
export type PrimitiveKind = (typeof HIVE_KINDS)[number] | "timestamptz" | "timestampns" | "time" | "uuid";

export type ColumnType =
  | { readonly kind: PrimitiveKind }
  | { readonly kind: "decimal"; readonly precision: number; readonly scale: number }
  | { readonly kind: "varchar" | "char"; readonly length: number }
  | { readonly kind: "array"; readonly element: ColumnType }
  | { readonly kind: "map"; readonly key: ColumnType; readonly value: ColumnType }
  | { readonly kind: "struct"; readonly fields: readonly Field[] };

export interface Field {
  readonly name: string;
  readonly type: ColumnType;
}

export interface Column extends Field {
  readonly comment?: string;
  /**
   * Keeps its position in the files but is left out of the view: it repeats a partition key, or has a type that
   * Athena drops too.
   */
  readonly hidden?: boolean;
  /** In the format `mapped-parquet`, where the files keep it. */
  readonly origin?: Origin;
}

/** Whether the type, or any type inside it, passes the test. */
export function containsType(type: ColumnType, test: (type: ColumnType) => boolean): boolean {
  if (type.kind === "array") return containsType(type.element, test);
  if (type.kind === "map") return containsType(type.key, test) || containsType(type.value, test);
  if (type.kind === "struct") return type.fields.some((field) => containsType(field.type, test));
  return test(type);
}

export function isText({ kind }: ColumnType): boolean {
  return kind === "string" || kind === "varchar" || kind === "char";
}

/** An integer type holds every value of those with a lower rank. Any other type has the rank -1. */
export const integerRank = ({ kind }: ColumnType) => (INTEGER_KINDS as readonly string[]).indexOf(kind);

export const isInteger = (type: ColumnType) => integerRank(type) >= 0;
