import type { StoredField, StoredType } from "./parquet-types.ts";

/**
 * Where a data file of an Iceberg or Delta table keeps a column, or a part of one. The table may have renamed or
 * widened it since the file was written. `{}` means under its own name and with its own type.
 */
export interface Origin {
  /** The field id of a top-level column. */
  readonly id?: number;
  /** The name in the file. */
  readonly name?: string;
  /** The file lacks it. A field of the same name there is another one. */
  readonly absent?: true;
  /** The value of an absent one, as text that DuckDB casts to its type. */
  readonly default?: string;
  /** The file's type, where DuckDB's own cast from it could go wrong: float under double. */
  readonly type?: StoredType;
  /** For each field of a struct, for a list's element, or for a map's key and value. */
  readonly inner?: readonly Origin[];
  /** A field that is read only to tell whether its struct is NULL, since the file has none of the struct's own. */
  readonly witness?: StoredField;
}

/** Parquet files in which each column's `origin` finds its values. */
export interface MappedFormat {
  readonly kind: "mapped-parquet";
  /** Top-level columns are found by field id, and not by name. */
  readonly byId?: true;
  /** The build has not seen these files' types, so a query checks them as it does any small Parquet file's. */
  readonly checksTypes?: true;
  /** The build has seen that samples of these files have the table's types. A query fails on a file that has others. */
  readonly sampled?: true;
  /** Pairs of a column's name and the origin that takes the place of its own in these files. */
  readonly origins?: readonly (readonly [string, Origin])[];
  /** Each of these files has `deleted` rows. They are read apart, so that other files pay nothing for the deletes. */
  readonly deletes?: true;
}

/** The types directly inside a type, in the order of `Origin.inner`. */
export function innerTypes(type: StoredType): readonly StoredType[] {
  if (type.kind === "array") return [type.element];
  if (type.kind === "map") return [type.key, type.value];
  return type.kind === "struct" ? type.fields.map((field) => field.type) : [];
}
