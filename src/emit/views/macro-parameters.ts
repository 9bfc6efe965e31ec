import { name, type Sql, sql, text } from "../../duckdb/sql.ts";
import { typeSql } from "../../duckdb/types.ts";
import type { ColumnType } from "../../model/columns.ts";
import { isInteger, isText } from "../../model/columns.ts";
import { foldName } from "../../model/names.ts";
import type { TableSnapshot } from "../../model/snapshot.ts";
import { comparable, type PartitionColumn } from "./key-values.ts";

/** One optional argument of a table's macro. Its conditions are NULL or true where it is not given. */
export interface Parameter {
  readonly name: Sql;
  /** The index of the partition column that it filters. */
  readonly column: number;
  /** Whether a row with this value is selected. */
  matches(value: Sql): Sql;
  /** Whether a value between these bounds may be. */
  overlaps(low: Sql, high: Sql): Sql;
}

export function parametersOf(table: TableSnapshot, columns: readonly PartitionColumn[]): Parameter[] {
  const taken = new Set(columns.map((column) => foldName(column.name)));
  return columns.flatMap((column, index) =>
    column.isTime
      ? (["since", "until"] as const).filter((end) => !taken.has(end)).map((end) => timeParameter(end, index))
      : [keyParameter(table, column, index)],
  );
}

function timeParameter(end: "since" | "until", column: number): Parameter {
  const argument = name(end);
  // A plain cast would drop an offset, or turn now() into the session's local time, but partition times are UTC.
  const zoned = sql`regexp_matches(${argument}::VARCHAR, ':[0-9.]+ ?[-+A-Za-z]')`;
  const instant = sql`CASE WHEN ${zoned} THEN make_timestamp(epoch_us(${argument}::TIMESTAMPTZ)) ELSE ${argument}::TIMESTAMP END`;
  const matches = (value: Sql) => (end === "since" ? sql`${value} >= ${instant}` : sql`${value} < ${instant}`);
  return { name: argument, column, matches, overlaps: (low, high) => matches(end === "since" ? high : low) };
}

function keyParameter(table: TableSnapshot, key: PartitionColumn, column: number): Parameter {
  const argument = name(key.name);
  const values = isText(key.type) ? textValues(table, key) : typedValues(argument, key.type);
  return {
    name: argument,
    column,
    matches: (value) => sql`list_contains(${values}, ${value})`,
    overlaps: (low, high) =>
      sql`list_bool_or(list_transform(${values}, lambda "$value": ${comparable(sql`"$value"`, key.type)} BETWEEN ${low} AND ${high}))`,
  };
}

/** A value or a list, as a list. */
export function listOf(argument: Sql, type: Sql): Sql {
  return sql`CASE WHEN typeof(${argument}) LIKE '%]' THEN ${argument}::${type}[] ELSE [${argument}::${type}] END`;
}

/** A number that the key's type cannot hold, such as 7.6, matches nothing rather than being rounded. */
function typedValues(argument: Sql, type: ColumnType): Sql {
  const target = typeSql(type);
  if (type.kind === "date") return dateValues(argument);
  if (type.kind !== "bigint" && type.kind !== "decimal")
    return listOf(argument, isInteger(type) ? sql`DOUBLE` : target);
  // The result has the key's own type: DuckDB 2.0 does not prune by a key that is cast to a decimal.
  const wholeDigits = type.kind === "decimal" ? type.precision - type.scale : 19;
  const given = listOf(argument, sql`DECIMAL(38, ${38 - wholeDigits})`);
  return sql`list_filter(${given}, lambda "$number": "$number" = TRY_CAST("$number" AS ${target}))::${target}[]`;
}

/** As in a WHERE, a timestamp equals a date only at midnight, whereas text is read as a date. */
function dateValues(argument: Sql): Sql {
  const midnights = sql`list_filter(${listOf(argument, sql`TIMESTAMP`)}, lambda "$time": "$time" = "$time"::DATE)`;
  return sql`CASE WHEN typeof(${argument}) LIKE 'TIMESTAMP%' THEN ${midnights}::DATE[] ELSE ${listOf(argument, sql`DATE`)} END`;
}

/**
 * Crawlers make every key text, so `month := 3` has to find `03`. Where a number or a date has no one spelling among
 * the key's values, it is an error rather than no rows.
 */
function textValues(table: TableSnapshot, key: PartitionColumn): Sql {
  const argument = name(key.name);
  const values = [...new Set(table.partitions.map(key.valueOf))].filter((value) => value !== null);
  const given = listOf(argument, sql`VARCHAR`);
  if (values.length === 0) return given;
  return sql`CASE WHEN regexp_matches(typeof(${argument}), 'VARCHAR|NULL') THEN ${given} ELSE ${spelt(key, values)} END`;
}

/** An argument that is not text, as the key's values would spell it. */
function spelt(key: PartitionColumn, values: readonly string[]): Sql {
  const argument = name(key.name);
  if (values.every((value) => /^\d{4}-\d\d-\d\d$/.test(value))) return sql`(${dateValues(argument)})::VARCHAR[]`;
  const width = values.reduce((shortest, value) => Math.min(shortest, value.length), Number.POSITIVE_INFINITY);
  if (!values.every((value) => /^\d+$/.test(value) && (value.length === width || value[0] !== "0"))) {
    return sql`error(${text(`The key ${key.name} is text; give its value in quotes, such as '${values[0]}'.`)})`;
  }
  const numbers = typedValues(argument, { kind: "bigint" });
  return sql`list_transform(${numbers}, lambda "$number": printf('%0${width}d', "$number"))`;
}
