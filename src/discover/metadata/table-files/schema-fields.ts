import type { ColumnType } from "../../../model/columns.ts";
import type { Origin } from "../../../model/origins.ts";
import type { StoredType } from "../../../model/parquet-types.ts";

/** A column or a part of one, with what finds it in the table's data files. */
export interface SchemaField {
  readonly name: string;
  readonly type: ColumnType;
  /** Absent where files are read by name. */
  readonly id?: number | undefined;
  /** The name that writers give it in a file today. */
  readonly physicalName: string;
  /** The names that find it in a file that has no field ids. */
  readonly aliases: readonly string[];
  /** The type that writers may give it in place of its own. */
  readonly storedAs?: StoredType | undefined;
  /** Its value in files that were written before it was added. */
  readonly default?: string | undefined;
  /** As in `Origin.inner`. */
  readonly inner: readonly SchemaField[];
}

/** A list's element, or a map's key or value. Files hold these by position. */
export function partOf(type: ColumnType, inner: readonly SchemaField[]): SchemaField {
  return { name: "", physicalName: "", aliases: [], type, inner };
}

/** The column, or the field at any depth of one, that has this id. */
export function fieldById(fields: readonly SchemaField[], id: number | undefined): SchemaField | undefined {
  for (const field of id === undefined ? [] : fields) {
    const found = field.id === id ? field : fieldById(field.inner, id);
    if (found) return found;
  }
  return undefined;
}

/** Where a file that is written today keeps the field. */
export function currentOrigin({ name, physicalName, storedAs, inner }: SchemaField): Origin {
  return {
    ...(physicalName !== name && { name: physicalName }),
    ...(storedAs && { type: storedAs }),
    ...withInner(inner.map(currentOrigin)),
  };
}

/** The `inner` of an origin, which is left out where it says nothing. */
export function withInner(inner: readonly Origin[]): Pick<Origin, "inner"> {
  return inner.some((origin) => Object.keys(origin).length > 0) ? { inner } : {};
}
