import { join, name, type Sql, sql, text } from "../../duckdb/sql.ts";
import { typeSql } from "../../duckdb/types.ts";
import { type ColumnType, containsType, isText } from "../../model/columns.ts";
import { describeType } from "../../model/hive-types.ts";
import {
  isScalar,
  readsPlainly,
  type ScalarType,
  type StoredScalar,
  type StoredType,
  typesByName,
} from "../../model/parquet-types.ts";
import { fieldOf, mapList, packStruct } from "./expressions.ts";
import { fromUnion, inUtc } from "./parquet-scalars.ts";

/** How one value is read: the type to ask DuckDB for, and what turns that into the column's type. */
export interface ValuePlan {
  readonly type: Sql;
  convert(value: Sql): Sql;
}

/** Where in a column a value stands, and how its scan reads. */
export interface Place {
  /** The column's name, and those of the struct fields on the way. */
  readonly path: string;
  /** Gives the path in errors, where one expression serves several columns. */
  readonly pathSql?: Sql;
  readonly depth: number;
  readonly bytesAsText: boolean;
  /** The UNION as which to read a scalar. `known` tells whether the file's type is. */
  unionOf(type: ScalarType, path: string, known: boolean): Sql;
  /** What stands in the scan's `schema` for the value of this expression. */
  share(piece: Sql): Sql;
}

export const plainly = (type: ColumnType): ValuePlan => ({ type: typeSql(type), convert: (value) => value });

/** A plan that gives the true value or raises. `stored` is the files' type, where that is known. */
export function planValue(column: ColumnType, stored: StoredType | undefined, place: Place): ValuePlan {
  if (isScalar(column)) return stored ? knownScalar(column, stored, place) : checked(column, place);
  const inner = { ...place, depth: place.depth + 1 };
  const variable = sql`leaf${place.depth}`;

  if (column.kind === "struct" && (!stored || stored.kind === "struct")) {
    const typeOf = stored && typesByName(stored.fields);
    if (typeOf && !column.fields.some((field) => typeOf(field.name))) {
      // DuckDB has no cast between structs that share no field. Athena gives NULL.
      return { type: sql`VARCHAR`, convert: () => sql`NULL::${typeSql(column)}` };
    }
    const plans = column.fields.map(({ name: field, type }) =>
      typeOf && !typeOf(field)
        ? plainly(type)
        : planValue(type, typeOf?.(field), { ...inner, path: `${place.path}.${field}` }),
    );
    const members = column.fields.map((field, at) => sql`${name(field.name)} ${(plans[at] as ValuePlan).type}`);
    return nested(sql`STRUCT(${join(members)})`, plans, (value) => {
      const packed = packStruct(column.fields, (field, at) =>
        (plans[at] as ValuePlan).convert(fieldOf(value, field.name)),
      );
      return sql`CASE WHEN ${value} IS NOT NULL THEN ${packed} END`;
    });
  }
  if (column.kind === "array" && (!stored || stored.kind === "array")) {
    const element = planValue(column.element, stored?.element, inner);
    return nested(sql`${element.type}[]`, [element], (value) => mapList(value, variable, element.convert));
  }

  // Parquet keeps a map as a list of keys and values, and Athena reads it as either.
  const pair = column.kind === "map" ? column : stored?.kind === "map" ? entryOf(column) : undefined;
  if (!pair || (stored && stored.kind !== "map")) return refused(column, stored as StoredType, place);
  const key = planValue(pair.key, stored?.key, inner);
  const item = planValue(pair.value, stored?.value, inner);
  const type = sql`MAP(${key.type}, ${item.type})`;
  const entries = (value: Sql) =>
    mapList(
      sql`map_entries(${value})`,
      variable,
      (entry) => sql`{'key': ${key.convert(fieldOf(entry, "key"))}, 'value': ${item.convert(fieldOf(entry, "value"))}}`,
    );
  return column.kind === "map"
    ? nested(type, [key, item], (value) => sql`map_from_entries(${entries(value)})`)
    : { type, convert: (value) => sql`${entries(value)}::${typeSql(column)}` };
}

/** A nested value is rebuilt only where one of its parts changes. */
function nested(type: Sql, parts: readonly ValuePlan[], rebuild: ValuePlan["convert"]): ValuePlan {
  const probe = sql`part`;
  return { type, convert: parts.every((part) => part.convert(probe) === probe) ? (value) => value : rebuild };
}

/** The two types of an `array<struct<key:…,value:…>>`. */
function entryOf(column: ColumnType) {
  if (column.kind !== "array" || column.element.kind !== "struct") return undefined;
  const typeOf = typesByName(column.element.fields);
  const [key, value] = [typeOf("key"), typeOf("value")];
  return key && value && { key, value };
}

function knownScalar(column: ScalarType, stored: StoredType, place: Place): ValuePlan {
  // Bytes may be a GEOMETRY to DuckDB, and a time may be zoned or in nanoseconds.
  const ambiguous = column.kind === "binary" || column.kind === "time";
  if (!ambiguous && readsPlainly(column, stored, place.bytesAsText)) return plainly(column);
  if (isText(column) && stored.kind !== "binary") return asText(column, stored, place);
  if (!isScalar(stored)) return refused(column, stored, place);
  if (stored.shownAsText === "json" && column.kind === "binary") {
    return { type: sql`VARCHAR`, convert: (value) => sql`encode(${value})` };
  }
  if (stored.shownAsText) return refused(column, stored, place);
  if (column.kind === "bigint" && stored.unit) return asCount(column, stored, place);
  if (column.kind === "timestamp" && stored.kind === "timestamptz") {
    return { type: sql`TIMESTAMPTZ`, convert: (value) => inUtc(value, "timestamp") };
  }
  return checked(column, place, stored);
}

/** DuckDB's text for a value, as a session in UTC has it. */
function asText(column: ScalarType, stored: StoredType, place: Place): ValuePlan {
  if (stored.kind === "timestamptz") {
    return { type: sql`TIMESTAMPTZ`, convert: (value) => sql`(${inUtc(value, "timestamp")}::VARCHAR || '+00')` };
  }
  return containsType(stored, ({ kind }) => kind === "timestamptz") ? refused(column, stored, place) : plainly(column);
}

/** The integer that the file stores for a timestamp or a time of day, which is what Athena gives. */
function asCount(column: ScalarType, stored: StoredScalar, place: Place): ValuePlan {
  if (stored.unit !== "ns") {
    const count = stored.unit === "ms" ? sql`epoch_ms` : sql`epoch_us`;
    return { type: typeSql(stored), convert: (value) => sql`${count}(${value})` };
  }
  if (stored.kind === "timestampns") return { type: typeSql(stored), convert: (value) => sql`epoch_ns(${value})` };
  if (stored.kind === "time") return refused(column, stored, place);
  // Of a zoned timestamp, DuckDB before 2.0 keeps only the microseconds.
  const isRecent = sql`version() >= 'v2'`;
  const error = refusal(column, describe(stored), place, ", or use DuckDB 2.0");
  return {
    type: place.share(sql`CASE WHEN ${isRecent} THEN 'TIMESTAMPTZ_NS' ELSE 'TIMESTAMPTZ' END`),
    convert: (value) => sql`CASE WHEN ${isRecent} THEN epoch_ns(${value}) WHEN ${value} IS NOT NULL THEN ${error} END`,
  };
}

function checked(column: ScalarType, place: Place, stored?: StoredType): ValuePlan {
  const footerMayHelp = !stored && (column.kind === "bigint" || isText(column));
  const advice = footerMayHelp ? ", or try a build with --analyze" : "";
  const refuse = (tag: Sql) => refusal(column, stored ? describe(stored) : tag, place, advice);
  return {
    type: place.unionOf(column, place.path, stored !== undefined),
    convert: (value) => fromUnion(value, column, place.bytesAsText, refuse),
  };
}

/** Any type can be read as text, which tells NULLs from the values to refuse. */
function refused(column: ColumnType, stored: StoredType, place: Place): ValuePlan {
  const error = refusal(column, describe(stored), place);
  return {
    type: sql`VARCHAR`,
    convert: (value) => sql`CASE WHEN ${value} IS NOT NULL THEN ${error} END::${typeSql(column)}`,
  };
}

function describe(stored: StoredType): Sql {
  return text((isScalar(stored) && stored.shownAsText) || describeType(stored));
}

function refusal(column: ColumnType, fileType: Sql, { path, pathSql = text(path) }: Place, advice = ""): Sql {
  const message = `%s: column %s is ${describeType(column).replaceAll("%", "%%")}, but the file has %s; correct either one${advice}.`;
  return sql`error(printf(${text(message)}, filename, ${pathSql}, ${fileType}::TEXT))`;
}
