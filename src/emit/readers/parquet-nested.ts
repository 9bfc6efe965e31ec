// Carries the checks of scalars into arrays, maps and structs.
import { join, name, type Sql, sql } from "../../duckdb/sql.ts";
import { typeSql } from "../../duckdb/types.ts";
import { type ColumnType, isText } from "../../model/columns.ts";
import { isScalar, needsFooter, type StoredType, typesByName } from "../../model/parquet-types.ts";
import { fieldOf, mapList, packStruct } from "./expressions.ts";
import { TEXT_UNION } from "./parquet-scalars.ts";
import { besideOwnAndText, besideText, holdsStructs, type Shape, withSpareField } from "./parquet-shapes.ts";
import { inUtcOr, type Place, plainly, planScalar, refusal, refused, type ValuePlan } from "./parquet-values.ts";

type Of<Type, Kind> = Extract<Type, { kind: Kind }>;
type Pair = { readonly key: ColumnType; readonly value: ColumnType };

/** The plan for a nested value that is read as `type`, or as `shape` where the file may have text in its place. */
interface NestedPlan extends ValuePlan {
  readonly parts: readonly ValuePlan[];
  readonly shape?: Shape | undefined;
}

/** A plan that gives the true value or raises. `stored` is the files' type, where that is known. */
export function planValue(column: ColumnType, stored: StoredType | undefined, place: Place): ValuePlan {
  if (isScalar(column)) return planScalar(column, stored, place);
  const { type, convert, parts = [], shape }: ValuePlan & Partial<NestedPlan> = planNested(column, stored, place);
  if (shape && (!stored || (place.mayChange && !needsFooter(column, stored)))) {
    const error = refusal(column, sql`'varchar'`, place);
    return { type: shape.type, convert: (value) => shape.read(value, convert, error) };
  }
  // A nested value is rebuilt only where one of its parts changes.
  const probe = sql`part`;
  const unchanged = parts.length > 0 && parts.every((part) => part.convert(probe) === probe);
  return { type, convert: unchanged ? (value) => value : convert };
}

function planNested(column: ColumnType, stored: StoredType | undefined, outer: Place): ValuePlan | NestedPlan {
  // Lists and maps have quick checks of their own.
  const place = { ...outer, depth: outer.depth + 1, strict: outer.strict && column.kind === "struct" };
  if (column.kind === "struct" && (!stored || stored.kind === "struct")) return planStruct(column, stored, place);
  if (column.kind === "array" && (!stored || stored.kind === "array")) return planList(column, stored, place);
  if (column.kind === "map" && (!stored || stored.kind === "map")) return planMap(column, stored, place);
  // Parquet keeps a map as a list of keys and values, and Athena reads it as either.
  const pair = entryOf(column);
  if (!pair || stored?.kind !== "map") return refused(column, stored as StoredType, outer);
  const { type, convert } = planEntries(pair, stored, place);
  return { type, convert: (value) => sql`${convert(value)}::${typeSql(column)}` };
}

function planStruct(
  column: Of<ColumnType, "struct">,
  stored: Of<StoredType, "struct"> | undefined,
  place: Place,
): ValuePlan | NestedPlan {
  const { fields } = column;
  const typeOf = stored && typesByName(stored.fields);
  if (typeOf && !fields.some((field) => typeOf(field.name))) {
    // DuckDB has no cast between structs that share no field. Athena gives NULL.
    return { type: sql`VARCHAR`, convert: () => sql`NULL::${typeSql(column)}` };
  }
  const parts = fields.map(({ name: field, type }) =>
    typeOf && !typeOf(field) && !place.mayChange
      ? plainly(type)
      : planValue(type, typeOf?.(field), { ...place, path: `${place.path}.${field}` }),
  );
  const members = join(fields.map((field, at) => sql`${name(field.name)} ${(parts[at] as ValuePlan).type}`));
  const convert = (value: Sql) => {
    const packed = packStruct(fields, (field, at) => (parts[at] as ValuePlan).convert(fieldOf(value, field.name)));
    return sql`CASE WHEN ${value} IS NOT NULL THEN ${packed} END`;
  };
  return { type: sql`STRUCT(${members})`, convert, parts, shape: withSpareField(fields, members) };
}

function planList(
  column: Of<ColumnType, "array">,
  stored: Of<StoredType, "array"> | undefined,
  place: Place,
): NestedPlan {
  // UNIONs are slow inside a list, so a list of the column's own scalar is read without. A time may be a misread INT96.
  const othersOnly = !stored && isScalar(column.element) && !column.element.kind.startsWith("timestamp");
  const element = planValue(column.element, stored?.element, { ...place, othersOnly });
  const type = sql`${element.type}[]`;
  const shape = othersOnly ? besideOwnAndText(typeSql(column), type) : besideText(type);
  return {
    type,
    convert: (value) => mapList(value, sql`leaf${place.depth}`, element.convert),
    parts: [element],
    shape: holdsStructs(column) ? undefined : shape,
  };
}

function planMap(column: Of<ColumnType, "map">, stored: Of<StoredType, "map"> | undefined, place: Place): NestedPlan {
  const entries = planEntries(column, stored, place);
  const isPlainInUtc = !stored && place.bytesAsText && isText(column.key) && isText(column.value);
  const convert = (value: Sql) => {
    const rebuilt = sql`map_from_entries(${entries.convert(value)})`;
    return isPlainInUtc ? inUtcOr(sql`${value}::${typeSql(column)}`, rebuilt) : rebuilt;
  };
  return { ...entries, convert, shape: besideText(entries.type) };
}

/** Reads a map, and gives the list of its entries. */
function planEntries(pair: Pair, stored: Of<StoredType, "map"> | undefined, place: Place): NestedPlan {
  const [key, item] = (["key", "value"] as const).map((part) =>
    !stored && place.bytesAsText && isText(pair[part])
      ? textInMap(pair[part], place)
      : planValue(pair[part], stored?.[part], place),
  ) as [ValuePlan, ValuePlan];
  const entry = (from: Sql) =>
    sql`{'key': ${key.convert(fieldOf(from, "key"))}, 'value': ${item.convert(fieldOf(from, "value"))}}`;
  return {
    type: sql`MAP(${key.type}, ${item.type})`,
    convert: (value) => mapList(sql`map_entries(${value})`, sql`leaf${place.depth}`, entry),
    parts: [key, item],
  };
}

/** DuckDB is slow over a map whose keys are UNIONs, and a session in UTC needs none for text. */
function textInMap(column: ColumnType, place: Place): ValuePlan {
  const { convert } = planValue(column, undefined, place);
  return {
    type: place.share(inUtcOr(sql`'TEXT'`, sql`'${TEXT_UNION}'`)),
    convert: (value) => inUtcOr(sql`${value}::TEXT`, convert(sql`${value}::${TEXT_UNION}`)),
  };
}

/** The two types of an `array<struct<key:…,value:…>>`. */
function entryOf(column: ColumnType): Pair | undefined {
  if (column.kind !== "array" || column.element.kind !== "struct") return undefined;
  const typeOf = typesByName(column.element.fields);
  const [key, value] = [typeOf("key"), typeOf("value")];
  return key && value && { key, value };
}
