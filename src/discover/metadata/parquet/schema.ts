import type { SchemaElement, SchemaTree } from "hyparquet";
import { UnsupportedError } from "../../../model/errors.ts";
import { foldName } from "../../../model/names.ts";
import type { Annotations, StoredScalar, StoredType } from "../../../model/parquet-types.ts";

/** What a footer proves about a column's values, which lets it join a type that it otherwise could not. */
export interface Evidence {
  readonly allNull?: true;
  /** Whole numbers within ±2^53. */
  readonly fitsDouble?: true;
}

/** A column's type in one file. */
export type FileType =
  | (StoredScalar & Evidence)
  | { readonly kind: "array"; readonly element: FileType }
  | { readonly kind: "map"; readonly key: FileType; readonly value: FileType }
  | { readonly kind: "struct"; readonly fields: readonly FileField[] };

export interface FileField {
  readonly name: string;
  readonly type: FileType;
  /** The field id, where the file has one and it was asked for. */
  readonly id?: number;
}

/** The annotations, or else physical types, that give each type. An unsigned integer takes the next wider signed type. */
const SCALAR_NAMES: readonly (readonly [StoredScalar & Evidence, ...string[]])[] = [
  [{ kind: "boolean" }, "BOOLEAN"],
  [{ kind: "tinyint" }, "INT_8"],
  [{ kind: "smallint" }, "INT_16", "UINT_8"],
  [{ kind: "int" }, "INT32", "UINT_16"],
  [{ kind: "bigint" }, "INT64", "UINT_32"],
  [{ kind: "decimal", precision: 20, scale: 0 }, "UINT_64"],
  [{ kind: "float" }, "FLOAT", "FLOAT16"],
  [{ kind: "double" }, "DOUBLE"],
  [{ kind: "string" }, "STRING", "UTF8", "ENUM"],
  [{ kind: "string", shownAsText: "json" }, "JSON"],
  [{ kind: "string", shownAsText: "interval" }, "INTERVAL"],
  [{ kind: "string", allNull: true }, "NULL"],
  [{ kind: "uuid" }, "UUID"],
  [{ kind: "date" }, "DATE"],
  [{ kind: "time", unit: "ms" }, "TIME_MILLIS"],
  [{ kind: "time", unit: "us" }, "TIME_MICROS"],
  [{ kind: "timestamp", int96: true }, "INT96"],
  [{ kind: "timestamp", unit: "ms" }, "TIMESTAMP_MILLIS"],
  [{ kind: "timestamp", unit: "us" }, "TIMESTAMP_MICROS"],
];
const SCALARS = Object.fromEntries(SCALAR_NAMES.flatMap(([type, ...names]) => names.map((name) => [name, type])));

const UNITS: Readonly<Record<string, Annotations["unit"]>> = { MILLIS: "ms", MICROS: "us", NANOS: "ns" };

/** The top-level columns of a file. `evidenceOf` is asked about each leaf. */
export function fileFields(
  root: SchemaTree,
  evidenceOf: (leaf: SchemaElement) => Evidence,
  { withIds = false } = {},
): FileField[] {
  const fieldsOf = (group: SchemaTree): FileField[] => {
    const names = new Set<string>();
    return group.children.map((child) => {
      const { name, field_id: id } = child.element;
      if (names.has(foldName(name))) throw unsupported(child, "differs from another only in letter case");
      names.add(foldName(name));
      return { name, type: typeOf(child), ...(withIds && id !== undefined && { id }) };
    });
  };
  const typeOf = (node: SchemaTree): FileType =>
    node.element.repetition_type === "REPEATED" ? { kind: "array", element: singleOf(node) } : singleOf(node);

  const singleOf = (node: SchemaTree): FileType => {
    const [inner] = node.children;
    if (!inner) return { ...scalarOf(node), ...evidenceOf(node.element) };
    const annotation = node.element.logical_type?.type ?? node.element.converted_type;
    const [first, second] = inner.children;
    if (annotation === "VARIANT") throw unsupported(node, "is a VARIANT, which DuckDB 1.4 cannot cast");
    if ((annotation === "MAP" || annotation === "MAP_KEY_VALUE") && first && second) {
      return { kind: "map", key: typeOf(first), value: typeOf(second) };
    }
    if (annotation !== "LIST") return { kind: "struct", fields: fieldsOf(node) };
    // Older writers repeat the element itself, where the standard wraps it in a group of one.
    const repeatsElement = !first || second || ["array", `${node.element.name}_tuple`].includes(inner.element.name);
    return { kind: "array", element: repeatsElement ? singleOf(inner) : typeOf(first) };
  };
  return fieldsOf(root);
}

function scalarOf(node: SchemaTree): StoredScalar {
  const { type, converted_type: converted, logical_type: logical } = node.element;
  if (logical?.type === "TIME") return { kind: "time", unit: UNITS[logical.unit] };
  if (logical?.type === "TIMESTAMP") {
    const unit = UNITS[logical.unit];
    if (logical.isAdjustedToUTC) return { kind: "timestamptz", unit };
    return { kind: unit === "ns" ? "timestampns" : "timestamp", unit };
  }
  if (logical?.type === "DECIMAL" || converted === "DECIMAL") {
    const { precision = 0, scale = 0 } = logical?.type === "DECIMAL" ? logical : node.element;
    if (precision > 38) throw unsupported(node, `has ${precision} digits, and DuckDB's decimals hold 38`);
    return { kind: "decimal", precision, scale };
  }
  const annotation =
    logical?.type === "INTEGER" ? `${logical.isSigned ? "" : "U"}INT_${logical.bitWidth}` : logical?.type;
  return SCALARS[annotation ?? ""] ?? SCALARS[converted ?? ""] ?? SCALARS[type ?? ""] ?? { kind: "binary" };
}

/** The type alone, which is the same in all files of one schema. */
export function withoutEvidence(type: FileType): StoredType {
  if (type.kind === "array") return { ...type, element: withoutEvidence(type.element) };
  if (type.kind === "map") return { ...type, key: withoutEvidence(type.key), value: withoutEvidence(type.value) };
  if (type.kind === "struct") {
    return { ...type, fields: type.fields.map(({ name, type: inner }) => ({ name, type: withoutEvidence(inner) })) };
  }
  const { allNull: _allNull, fitsDouble: _fitsDouble, ...scalar } = type;
  return scalar;
}

export function losesNanoseconds({ logical_type: logical }: SchemaElement): boolean {
  if (logical?.type !== "TIME" && logical?.type !== "TIMESTAMP") return false;
  return logical.unit === "NANOS" && (logical.type === "TIME" || logical.isAdjustedToUTC);
}

function unsupported(node: SchemaTree, fault: string): UnsupportedError {
  return new UnsupportedError("parquet-column", `column ${node.path.join(".")} ${fault}; write the file without it.`);
}
