// DuckDB finds top-level columns by field id, but struct fields only by name. So where a table's structs or types have
// changed, each file's footer is read, and the files of one shape are read in one way.
import { foldName } from "../../../model/names.ts";
import { innerTypes, type Origin } from "../../../model/origins.ts";
import { readsPlainly } from "../../../model/parquet-types.ts";
import { type FileField, type FileType, withoutEvidence } from "../parquet/schema.ts";
import { currentOrigin, type SchemaField, withInner } from "./schema-fields.ts";

/** The columns that this file keeps otherwise than a file written today would, each with its origin. */
export function differingOrigins(columns: readonly SchemaField[], stored: readonly FileField[]): [string, Origin][] {
  return columns.flatMap((column): [string, Origin][] => {
    const origin = fieldOrigin(column, stored);
    return JSON.stringify(origin) === JSON.stringify(currentOrigin(column)) ? [] : [[column.name, origin]];
  });
}

/** The field of a file that holds `wanted`: by id where both have ids, and otherwise by name. */
function findField(wanted: SchemaField, stored: readonly FileField[]): FileField | undefined {
  if (wanted.id !== undefined && stored.some(({ id }) => id !== undefined)) {
    return stored.find(({ id }) => id === wanted.id);
  }
  const names = wanted.aliases.map(foldName);
  return stored.find(({ name }) => names.includes(foldName(name)));
}

function fieldOrigin(field: SchemaField, siblings: readonly FileField[]): Origin {
  const hasItsName = ({ name }: FileField) => foldName(name) === foldName(field.physicalName);
  const found = findField(field, siblings);
  if (found) {
    const name = hasItsName(found) ? field.physicalName : found.name;
    return { ...(name !== field.name && { name }), ...valueOrigin(field, found.type) };
  }
  // DuckDB gives NULL for a name that a file lacks, so most such files need no reading of their own.
  return field.default !== undefined || siblings.some(hasItsName) ? absent(field) : currentOrigin(field);
}

function valueOrigin({ type, inner }: SchemaField, own: FileType): Origin {
  if (type.kind === "struct" && own.kind === "struct") {
    if (inner.some((field) => findField(field, own.fields))) {
      return withInner(inner.map((field) => fieldOrigin(field, own.fields)));
    }
    const [first] = own.fields as [FileField];
    return { inner: inner.map(absent), witness: { name: first.name, type: withoutEvidence(first.type) } };
  }
  if (inner.length > 0 && type.kind === own.kind) {
    return withInner(inner.map((part, index) => valueOrigin(part, innerTypes(own)[index] as FileType)));
  }
  return readsPlainly(type, own, false) ? {} : { type: withoutEvidence(own) };
}

function absent(field: SchemaField): Origin {
  return { absent: true, ...(field.default !== undefined && { default: field.default }) };
}
