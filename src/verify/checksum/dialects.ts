// The SQL in which Trino, which is Athena's engine, and DuckDB differ. Each pair of functions gives the same value.
import { type Sql, sql, text, verbatim } from "../../duckdb/sql.ts";
import { keySql } from "../../emit/views/key-values.ts";
import { type ColumnType, isInteger, isText } from "../../model/columns.ts";
import type { ValueType } from "./value-types.ts";

type Timestamp = Extract<ValueType, { kind: "timestamp" }>;
type Expression = (value: Sql) => Sql;

export interface Dialect {
  /** A partition key's value as a constant on which the engine prunes. */
  key(value: string, type: ColumnType): Sql;
  string: Expression;
  json: Expression;
  decimal: Expression;
  hex: Expression;
  date: Expression;
  /** With six digits after the point. */
  time: Expression;
  /** In UTC, with nine digits after the point. */
  timestamp(value: Sql, type: Timestamp): Sql;
  milliseconds: Expression;
  isNan: Expression;
  /** The 64 bits of a double, as a bigint. */
  bits: Expression;
  and(bits: Sql, mask: number): Sql;
  /** `position` counts from 1. */
  field(row: Sql, position: number): Sql;
  transform(array: Sql, item: Sql, body: Sql): Sql;
  sort: Expression;
  /** Joins an array of text that holds no NULL with a comma and a space. */
  join: Expression;
  /** The first 60 bits of the text's MD5, as a bigint. */
  hash: Expression;
  /** A sum of hashes that cannot overflow. */
  sum: Expression;
}

export const asText: Expression = (value) => sql`CAST(${value} AS varchar)`;

const NANOSECOND_DIGITS = 9;

/** Trino's strings have no escapes but the doubled quote. */
const trinoText = (value: string) => verbatim(`'${value.replaceAll("'", "''")}'`);

export const TRINO: Dialect = {
  key(value, type) {
    if (isText(type)) return trinoText(value);
    if (isInteger(type)) return sql`${BigInt(value)}`;
    if (type.kind === "boolean") return value === "true" ? sql`true` : sql`false`;
    if (type.kind === "decimal") return sql`DECIMAL ${trinoText(value)}`;
    if (type.kind === "date") return sql`DATE ${trinoText(value)}`;
    return sql`TIMESTAMP ${trinoText(value.replace(/\+00$/, " UTC"))}`;
  },
  // Trino keeps bytes that are not UTF-8, and replaces them only as it prints a result.
  string: (value) => sql`from_utf8(to_utf8(${asText(value)}))`,
  json: (value) => sql`json_format(${value})`,
  decimal: asText,
  hex: (value) => sql`to_hex(${value})`,
  date: (value) => sql`replace(${asText(value)}, '+')`,
  time: (value) => asText(sql`CAST(${value} AS time(6))`),
  timestamp(value, { digits, zoned }) {
    const kept = Math.min(digits, NANOSECOND_DIGITS);
    const inUtc = sql`CAST(${zoned ? sql`${value} AT TIME ZONE 'UTC'` : value} AS timestamp(${kept}))`;
    const padding = (kept === 0 ? "." : "") + "0".repeat(NANOSECOND_DIGITS - kept);
    return sql`replace(${asText(inUtc)}, '+') || ${trinoText(padding)}`;
  },
  milliseconds: (value) => sql`to_milliseconds(${value})`,
  isNan: (value) => sql`is_nan(${value})`,
  bits: (value) => sql`from_big_endian_64(to_ieee754_64(${value}))`,
  and: (bits, mask) => sql`bitwise_and(${bits}, ${mask})`,
  field: (row, position) => sql`${row}[${position}]`,
  transform: (array, item, body) => sql`transform(${array}, ${item} -> ${body})`,
  sort: (array) => sql`array_sort(${array})`,
  join: (array) => sql`array_join(${array}, ', ')`,
  hash: (value) => sql`from_base(substr(to_hex(md5(to_utf8(${value}))), 1, 15), 16)`,
  sum: (value) => sql`sum(CAST(${value} AS decimal(38, 0)))`,
};

export const DUCKDB: Dialect = {
  key: keySql,
  string: asText,
  json: asText,
  // DuckDB prints a DECIMAL(2, 2) as .25.
  decimal: (value) => sql`regexp_replace(${asText(value)}, '^(-?)[.]', ${text("\\10.")})`,
  hex: (value) => sql`hex(${value})`,
  date: (value) => sql`strftime(${value}, '%Y-%m-%d')`,
  time: (value) => sql`strftime(DATE '1970-01-01' + ${value}, '%H:%M:%S.%f')`,
  timestamp: (value, { zoned }) =>
    sql`strftime(${zoned ? sql`make_timestamp(epoch_us(${value}))` : value}, '%Y-%m-%d %H:%M:%S.%n')`,
  milliseconds: (value) => sql`CAST(epoch(${value}) * 1000 AS BIGINT)`,
  isNan: (value) => sql`isnan(${value})`,
  bits: (value) => sql`CAST(CAST(${value} AS BIT) AS BIGINT)`,
  and: (bits, mask) => sql`((${bits}) & (${mask}))`,
  field: (row, position) => sql`struct_extract_at(${row}, ${position})`,
  transform: (array, item, body) => sql`list_transform(${array}, lambda ${item}: ${body})`,
  sort: (array) => sql`list_sort(${array})`,
  join: (array) => sql`coalesce(array_to_string(${array}, ', '), '')`,
  hash: (value) => sql`CAST('0x' || substr(md5(${value}), 1, 15) AS BIGINT)`,
  sum: (value) => sql`sum(${value})`,
};

/** DuckDB, with timestamps as Athena reads them from most tables: rounded half up to milliseconds. */
export const DUCKDB_IN_MILLISECONDS: Dialect = {
  ...DUCKDB,
  timestamp(value, type) {
    const raised = sql`(epoch_us(${value}) + 500)`;
    // The remainder of a time before 1970 is negative.
    const rounded = sql`make_timestamp(${raised} - (${raised} % 1000 + 1000) % 1000)`;
    return DUCKDB.timestamp(rounded, { ...type, zoned: false });
  },
};
