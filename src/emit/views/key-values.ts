import { name, type Sql, sql, text } from "../../duckdb/sql.ts";
import { typeSql } from "../../duckdb/types.ts";
import type { Column, ColumnType } from "../../model/columns.ts";
import { isInteger, isText } from "../../model/columns.ts";
import type { KeyValue, Partition, TableSnapshot } from "../../model/snapshot.ts";

/** A column whose value belongs to the partition: a key, or the partition time. */
export interface PartitionColumn {
  /** Its name in the view. */
  readonly name: string;
  /** Its name inside the table's SQL. */
  readonly alias: Sql;
  readonly type: ColumnType;
  readonly isTime: boolean;
  /** Set where it is the hash of this column. Only the table's macro has such a column, and does not show it. */
  readonly source?: Column;
  valueOf(partition: Partition): KeyValue;
}

export const PARTITION_TIME = "_partition_time";
export const TIME_ALIAS = sql`key_time`;

/** The keys, and then the partition time where it is wanted. */
export function partitionColumns(
  { definition }: Pick<TableSnapshot, "definition">,
  withTime: boolean,
): PartitionColumn[] {
  const keys = definition.keys.map((key, index) => ({
    name: key.name,
    alias: name(`key${index}`),
    type: key.type,
    isTime: false,
    valueOf: (partition: Partition) => partition.values[index] ?? null,
  }));
  if (!withTime) return keys;
  const time: PartitionColumn = {
    name: PARTITION_TIME,
    alias: TIME_ALIAS,
    type: { kind: "timestamp" },
    isTime: true,
    valueOf: (partition) => (partition.time === null ? null : timeText(partition.time)),
  };
  return [...keys, time];
}

export function keySql(value: KeyValue, type: ColumnType): Sql {
  return sql`${text(value)}::${typeSql(type)}`;
}

export function timeText(time: number): string {
  return new Date(time)
    .toISOString()
    .replace("T", " ")
    .replace(/(\.000)?Z$/, "");
}

/** Whether `compareKeyValues` orders these values as DuckDB does, so that the first and last bound the rest. */
export function hasBounds(type: ColumnType, values: readonly string[]): boolean {
  if (isInteger(type) || isText(type)) return true;
  return (type.kind === "date" || type.kind === "timestamp") && values.every((value) => /^\d{4}-/.test(value));
}

/** Text compares by its bytes, whatever collation the session has. */
export function comparable(value: Sql, type: ColumnType): Sql {
  return isText(type) ? sql`${value} COLLATE C` : value;
}
