// How the type of a column in a Parquet file stands to the type that its table declares.
import { type Column, type ColumnType, containsType, integerRank, isInteger, isText } from "./columns.ts";

export interface ParquetFormat {
  readonly kind: "parquet";
  readonly byIndex?: boolean;
  /**
   * Present where the files' types are known, from footers or from a table's own metadata. It lists the columns that
   * the files store as another type, so `[]` means "read them plainly". Without it, a query checks each file it opens.
   */
  readonly fileTypes?: readonly StoredField[];
  /** `fileTypes` holds only for the files of at least this many bytes. */
  readonly knownFromBytes?: number;
  /**
   * Never stored. Files whose types come from footers may be overwritten, so a view has two scans of them: one for
   * their `rows`, and one that reads none and raises where their `types` have changed.
   */
  readonly recheck?: "rows" | "types";
}

/** What a file says about a scalar that its column type does not. */
export interface Annotations {
  /** What a timestamp or a time of day counts. INT96 has no unit. */
  readonly unit?: "ms" | "us" | "ns";
  readonly int96?: true;
  /** What a `string` really is. DuckDB has a type of its own for each of these. */
  readonly shownAsText?: "json" | "interval";
}

export type ScalarType = Exclude<ColumnType, { kind: "array" | "map" | "struct" }>;
export type StoredScalar = ScalarType & Annotations;

/** A column's type in a file. */
export type StoredType =
  | StoredScalar
  | { readonly kind: "array"; readonly element: StoredType }
  | { readonly kind: "map"; readonly key: StoredType; readonly value: StoredType }
  | { readonly kind: "struct"; readonly fields: readonly StoredField[] };

export interface StoredField {
  readonly name: string;
  readonly type: StoredType;
}

/** DuckDB's planning time doubles with each list inside another, so a query checks no deeper than this. */
export const MOST_CHECKED_LISTS = 6;

export function isScalar(type: StoredType): type is StoredScalar {
  return type.kind !== "array" && type.kind !== "map" && type.kind !== "struct";
}

export function hasBinary(columns: readonly Column[]): boolean {
  return columns.some(({ type, hidden }) => !hidden && containsType(type, ({ kind }) => kind === "binary"));
}

/** A lookup of fields by name, in any letter case. */
export function typesByName(fields: readonly StoredField[]): (name: string) => StoredType | undefined {
  const types = new Map(fields.map(({ name, type }) => [name.toLowerCase(), type]));
  return (name) => types.get(name.toLowerCase());
}

/**
 * Whether DuckDB's own cast keeps every value and every filter. Before 2.0 it rounds a filter's constant to the file's
 * type, so FLOAT under `double` is not plain. `bytesAsText` tells whether it takes unannotated bytes for text.
 */
export function readsPlainly(column: ColumnType, stored: StoredType, bytesAsText: boolean): boolean {
  if (!isScalar(column) || !isScalar(stored)) {
    return partsOf(column, stored)?.every(([part, type]) => readsPlainly(part, type, bytesAsText)) ?? false;
  }
  if (isText(column)) return isText(stored) || (stored.kind === "binary" && bytesAsText);
  if (column.kind === "decimal") {
    return stored.kind === "decimal" && stored.scale === column.scale && stored.precision <= column.precision;
  }
  if (isInteger(stored)) return integerRank(stored) <= integerRank(column);
  return column.kind === stored.kind && !stored.int96;
}

/** Whether a query would fail on this pair, or fail without naming the file, unless it is told the file's type. */
export function needsFooter(column: ColumnType, stored: StoredType): boolean {
  if (!isScalar(column) || !isScalar(stored)) {
    return partsOf(column, stored)?.some(([part, type]) => needsFooter(part, type)) ?? true;
  }
  if (stored.shownAsText) return true;
  if (isText(column)) return !isText(stored) && stored.kind !== "binary" && !isInteger(stored);
  return column.kind === "bigint" && stored.unit !== undefined;
}

/** The elements, keys and values, or shared fields of two nested types. Nothing where DuckDB has no cast for them. */
export function partsOf(column: ColumnType, stored: StoredType): [ColumnType, StoredType][] | undefined {
  if (column.kind === "array" && stored.kind === "array") return [[column.element, stored.element]];
  if (column.kind === "map" && stored.kind === "map") {
    return [
      [column.key, stored.key],
      [column.value, stored.value],
    ];
  }
  if (column.kind !== "struct" || stored.kind !== "struct") return undefined;
  const typeOf = typesByName(stored.fields);
  const shared = column.fields.flatMap(({ name, type }): [ColumnType, StoredType][] => {
    const found = typeOf(name);
    return found ? [[type, found]] : [];
  });
  return shared.length > 0 ? shared : undefined;
}

/** How many arrays and maps lie inside one another in this type. */
export function listDepth(type: ColumnType): number {
  if (type.kind === "array") return 1 + listDepth(type.element);
  if (type.kind === "map") return 1 + Math.max(listDepth(type.key), listDepth(type.value));
  return type.kind === "struct" ? Math.max(0, ...type.fields.map((field) => listDepth(field.type))) : 0;
}
