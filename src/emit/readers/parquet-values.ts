// The plans by which values are read from Parquet, and those for scalars.
import { type Sql, sql, text } from "../../duckdb/sql.ts";
import { typeSql } from "../../duckdb/types.ts";
import { type ColumnType, containsType, isText } from "../../model/columns.ts";
import { describeType } from "../../model/hive-types.ts";
import {
  isScalar,
  needsFooter,
  readsPlainly,
  type ScalarType,
  type StoredScalar,
  type StoredType,
} from "../../model/parquet-types.ts";
import { fromUnion, int96Mended, inUtc, type UnionOptions, unionOf } from "./parquet-scalars.ts";
import type { SchemaEntry } from "./parquet-schema.ts";
import { fromStrictUnion, strictUnion } from "./parquet-strict.ts";
import type { Reader } from "./reader.ts";

/** How one value is read: the type to ask DuckDB for, and what turns that into the column's type. */
export interface ValuePlan {
  readonly type: Sql;
  convert(value: Sql): Sql;
}

/** A column's entry in the scan's `schema`, and its value above the layers. */
export interface ColumnPlan extends SchemaEntry {
  readonly value: Sql;
}

export interface ScanPlan extends Pick<Reader, "scanned" | "layers"> {
  readonly plans: readonly ColumnPlan[];
  /** One more entry for the `schema`, which no query reads. */
  readonly spare?: SchemaEntry | undefined;
}

export interface ScanContext extends UnionOptions {
  /** Whether a file may have been overwritten since its types were learnt. */
  readonly mayChange?: boolean;
  /** Files of unknown types are expected to have the table's, so a scalar of another may be refused and not converted. */
  readonly strict?: boolean | undefined;
}

/** Where in a column a value stands, and how its scan reads. */
export interface Place extends ScanContext {
  /** The column's name, and those of the struct fields on the way. */
  readonly path: string;
  /** Gives the path in errors, where one expression serves several columns. */
  readonly pathSql?: Sql;
  readonly depth: number;
}

export const plainly = (type: ColumnType): ValuePlan => ({ type: typeSql(type), convert: (value) => value });

/** Bytes may be a GEOMETRY to DuckDB, and a time may be zoned or in nanoseconds. */
export const isAmbiguous = ({ kind }: ColumnType) => kind === "binary" || kind === "time";

/** Of all types, only a zoned timestamp has a text that depends on the session. So one in UTC may read text plainly. */
export const inUtcOr = (inUtcSession: Sql, otherwise: Sql) =>
  sql`CASE WHEN current_setting('TimeZone') LIKE '%UTC' THEN ${inUtcSession} ELSE ${otherwise} END`;

export function planScalar(column: ScalarType, stored: StoredType | undefined, place: Place): ValuePlan {
  if (!stored) return place.strict ? expected(column, place) : checked(column, place);
  if (readsPlainly(column, stored, place.bytesAsText) && !isAmbiguous(column)) {
    return place.mayChange && !needsFooter(column, stored) ? checked(column, place) : plainly(column);
  }
  if (isText(column) && needsFooter(column, stored)) return asText(column, stored, place);
  if (!isScalar(stored)) return refused(column, stored, place);
  if (stored.shownAsText === "json" && column.kind === "binary") {
    return { type: sql`VARCHAR`, convert: (value) => sql`encode(${value})` };
  }
  if (stored.shownAsText) return refused(column, stored, place);
  if (column.kind === "bigint" && stored.unit) return asCount(column, stored, place);
  return checked(column, place, stored);
}

/** DuckDB's text for a value, as a session in UTC has it. */
function asText(column: ScalarType, stored: StoredType, place: Place): ValuePlan {
  if (stored.kind === "timestamptz") {
    return { type: sql`TIMESTAMPTZ`, convert: (value) => sql`(${inUtc(value, "timestamp")}::VARCHAR || '+00')` };
  }
  if (isScalar(stored) && stored.int96) {
    return { type: sql`TIMESTAMP`, convert: (value) => sql`${int96Mended(value)}::VARCHAR` };
  }
  // Inside a nested value, DuckDB would write a time in the session's zone, and bytes with escapes.
  const varies = containsType(
    stored,
    ({ kind }) => kind === "timestamptz" || (kind === "binary" && !place.bytesAsText),
  );
  return varies ? refused(column, stored, place) : plainly(column);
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

function expected(column: ScalarType, place: Place): ValuePlan {
  // Any value has a text, and no UNION takes text that the file marks as JSON.
  if (isText(column) && place.bytesAsText) return plainly(column);
  if (isText(column) || isAmbiguous(column)) return checked(column, place);
  return {
    type: strictUnion(column, place.path, place.share),
    convert: (value) => fromStrictUnion(value, column, (fileType) => refusal(column, fileType, place)),
  };
}

function checked(column: ScalarType, place: Place, stored?: StoredType): ValuePlan {
  const footerMayHelp = !stored && (column.kind === "bigint" || isText(column));
  const advice = footerMayHelp ? ", or try a build with --analyze" : "";
  const refuse = (tag: Sql) => refusal(column, stored && !place.mayChange ? describe(stored) : tag, place, advice);
  return {
    type: unionOf(column, place, place.path),
    convert: (value) => fromUnion(value, column, place, refuse),
  };
}

export function refused(column: ColumnType, stored: StoredType, place: Place): ValuePlan {
  return failing(column, refusal(column, describe(stored), place));
}

/** Raises `error` for every value but NULL. Any type can be read as text, which tells them apart. */
export function failing(column: ColumnType, error: Sql): ValuePlan {
  return {
    type: sql`VARCHAR`,
    convert: (value) => sql`CASE WHEN ${value} IS NOT NULL THEN ${error} END::${typeSql(column)}`,
  };
}

function describe(stored: StoredType): Sql {
  return text((isScalar(stored) && stored.shownAsText) || describeType(stored));
}

/** `fileType` gives the file's type. */
export function refusal(column: ColumnType, fileType: Sql, { path, pathSql }: Place, advice = ""): Sql {
  const is = ` is ${describeType(column)}, but the file has `;
  const start = pathSql ? sql`': column ', ${pathSql}, ${text(is)}` : text(`: column ${path}${is}`);
  return sql`error(concat(filename, ${start}, ${fileType}, ${text(`; correct either one${advice}.`)}))`;
}
