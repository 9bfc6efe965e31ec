import { castText, name, type Sql, sql, text } from "../../duckdb/sql.ts";
import { typeSql } from "../../duckdb/types.ts";
import type { ColumnType } from "../../model/columns.ts";
import { isInteger, isText } from "../../model/columns.ts";
import { foldName } from "../../model/names.ts";
import type { Partition, TableSnapshot } from "../../model/snapshot.ts";
import { compareKeyValues } from "../../projection/key-value.ts";
import { bucketColumns } from "./buckets.ts";
import { comparable, type PartitionColumn } from "./key-values.ts";

/** One optional argument of a table's macro. */
export interface Parameter {
  readonly name: Sql;
  /** The index of the partition column that it filters. */
  readonly column: number;
  /** Whether this argument selects a row with this value. */
  matches(argument: Sql, value: Sql): Sql;
  /** Whether it may select a value between these bounds. */
  overlaps(argument: Sql, low: Sql, high: Sql): Sql;
  /** What else a row of `"$rows"` must meet. */
  ofRow?(argument: Sql): Sql[];
}

/** The macro stores the values that `latest` can select, so their number is limited. */
const MOST_LATEST = 1000;

/** A key keeps its name, so `since` and `until` give way to one that has theirs. */
export function parametersOf(table: TableSnapshot, columns: readonly PartitionColumn[]): Parameter[] {
  const taken = new Set(columns.map((column) => foldName(column.name)));
  return columns.flatMap((column, index) =>
    column.isTime
      ? (["since", "until"] as const).filter((end) => !taken.has(end)).map((end) => timeParameter(end, index))
      : [keyParameter(table, column, index)],
  );
}

/** `latest`, and `_partition_time` for a list of times. */
export function laterParameters(table: TableSnapshot, columns: readonly PartitionColumn[]): Parameter[] {
  const hasLatest = columns.length > 0 && !columns.some((key) => foldName(key.name) === "latest");
  const times = (argument: Sql) =>
    sql`list_transform(${listOf(argument, sql`VARCHAR`)}, lambda "$time": ${instantOf(sql`"$time"`)})`;
  return [
    ...(hasLatest ? [latestParameter(table, columns)] : []),
    ...columns.flatMap((key, column) => (key.isTime ? [listParameter(name(key.name), column, key.type, times)] : [])),
  ];
}

/** One for each column that the table is bucketed by, unless one of the `others` has its name. */
export function bucketParameters(
  table: TableSnapshot,
  columns: readonly PartitionColumn[],
  others: readonly Parameter[],
): Parameter[] {
  return bucketColumns(table.definition).flatMap(({ name: own, type, source, numbersOf }): Parameter[] => {
    const column = columns.findIndex((candidate) => candidate.name === own);
    const parameter = name(source.name);
    if (column < 0 || others.some((other) => foldName(other.name) === foldName(parameter))) return [];
    const given = (argument: Sql) => typedValues(argument, isInteger(source.type) ? { kind: "bigint" } : source.type);
    const value = comparable(name("$rows", source.name), source.type);
    // The range lets the column's bounds skip files and row groups too.
    const ofRow = (argument: Sql) => [
      sql`list_contains(${given(argument)}, ${value})`,
      ...(isText(source.type)
        ? []
        : [sql`${value} BETWEEN list_min(${given(argument)}) AND list_max(${given(argument)})`]),
    ];
    return [{ ...listParameter(parameter, column, type, (argument) => numbersOf(given(argument))), ofRow }];
  });
}

/** A plain cast would drop an offset, or turn now() into the session's local time, but partition times are UTC. */
function instantOf(argument: Sql): Sql {
  const zoned = sql`regexp_matches(${argument}::VARCHAR, ':[0-9.]+ ?[-+A-Za-z]')`;
  return sql`CASE WHEN ${zoned} THEN make_timestamp(epoch_us(${argument}::TIMESTAMPTZ)) ELSE ${argument}::TIMESTAMP END`;
}

function timeParameter(end: "since" | "until", column: number): Parameter {
  const matches = (argument: Sql, value: Sql) =>
    sql`${value} ${end === "since" ? sql`>=` : sql`<`} ${instantOf(argument)}`;
  const overlaps = (argument: Sql, low: Sql, high: Sql) => matches(argument, end === "since" ? high : low);
  return { name: name(end), column, matches, overlaps };
}

function keyParameter(table: TableSnapshot, key: PartitionColumn, column: number): Parameter {
  const known = isText(key.type) ? valuesOf(table, key) : [];
  const values = (argument: Sql) =>
    isText(key.type) ? textValues(argument, key, known) : typedValues(argument, key.type);
  return listParameter(name(key.name), column, key.type, values);
}

/** Selects the newest values of the partition time, or else of the first key. */
function latestParameter(table: TableSnapshot, columns: readonly PartitionColumn[]): Parameter {
  const column = Math.max(
    0,
    columns.findIndex(({ isTime }) => isTime),
  );
  const key = columns[column] as PartitionColumn;
  const known = valuesOf(key.isTime ? { partitions: withNewestTimes(table.partitions) } : table, key);
  // Crawlers make every key text, and version 10 is newer than version 9.
  const isCounter = isText(key.type) && known.every((value) => /^\d+$/.test(value));
  const newest = known
    .sort(compareKeyValues(isCounter ? { kind: "bigint" } : key.type))
    .slice(-MOST_LATEST)
    .reverse();
  const list = sql`(${castText(newest)}::${typeSql(key.type)}[])`;
  const refusal = sql`error(${text(`latest takes a whole number from 1 to ${MOST_LATEST}.`)})`;
  return listParameter(name("latest"), column, key.type, (argument) => {
    const count = sql`TRY_CAST(${argument} AS DOUBLE)`;
    const isValid = sql`${count} BETWEEN 1 AND ${MOST_LATEST} AND ${count} % 1 = 0`;
    return sql`list_slice(${list}, 1, CASE WHEN ${isValid} THEN ${count}::BIGINT ELSE ${refusal} END)`;
  });
}

/** Those that `latest` can select. Times are far quicker to sort as numbers than to spell. */
function withNewestTimes(partitions: readonly Partition[]): readonly Partition[] {
  const times = Float64Array.from(new Set(partitions.flatMap(({ time }) => time ?? []))).sort();
  const oldest = times.at(-MOST_LATEST);
  return oldest === undefined ? partitions : partitions.filter(({ time }) => time !== null && time >= oldest);
}

function listParameter(parameter: Sql, column: number, type: ColumnType, values: (argument: Sql) => Sql): Parameter {
  return {
    name: parameter,
    column,
    matches: (argument, value) => sql`list_contains(${values(argument)}, ${value})`,
    overlaps: (argument, low, high) =>
      sql`list_bool_or(list_transform(${values(argument)}, lambda "$value": ${comparable(sql`"$value"`, type)} BETWEEN ${low} AND ${high}))`,
  };
}

function valuesOf(table: Pick<TableSnapshot, "partitions">, key: PartitionColumn): string[] {
  return [...new Set(table.partitions.map(key.valueOf))].filter((value) => value !== null);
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
function textValues(argument: Sql, key: PartitionColumn, values: readonly string[]): Sql {
  const given = listOf(argument, sql`VARCHAR`);
  if (values.length === 0) return given;
  return sql`CASE WHEN regexp_matches(typeof(${argument}), 'VARCHAR|NULL') THEN ${given} ELSE ${spelt(argument, key, values)} END`;
}

/** An argument that is not text, as the key's values would spell it. */
function spelt(argument: Sql, key: PartitionColumn, values: readonly string[]): Sql {
  if (values.every((value) => /^\d{4}-\d\d-\d\d$/.test(value))) return sql`(${dateValues(argument)})::VARCHAR[]`;
  const width = values.reduce((shortest, value) => Math.min(shortest, value.length), Number.POSITIVE_INFINITY);
  if (!values.every((value) => /^\d+$/.test(value) && (value.length === width || value[0] !== "0"))) {
    return sql`error(${text(`The key ${key.name} is text; give its value in quotes, such as '${values[0]}'.`)})`;
  }
  const numbers = typedValues(argument, { kind: "bigint" });
  return sql`list_transform(${numbers}, lambda "$number": printf('%0${width}d', "$number"))`;
}
