// The partitions of a comparison. A filter on a table's keys picks each, on either engine.
import { join, name, type Sql, sql } from "../duckdb/sql.ts";
import { type Column, isInteger } from "../model/columns.ts";
import type { TableDefinition } from "../model/definition.ts";
import { CatalogError } from "../model/errors.ts";
import { groupBy } from "../model/group-by.ts";
import type { KeyValue, TableSnapshot } from "../model/snapshot.ts";
import { tryKeyValue } from "../projection/key-value.ts";
import type { Dialect } from "./checksum/dialects.ts";
import { readable } from "./checksum/spelling.ts";
import { type Period, periodBounds, periodStart } from "./periods.ts";

/** One value for each key of a comparison. */
export type Values = readonly KeyValue[];

/** A key that names the partitions of a comparison. */
export interface Key extends Column {
  /** Set for one of Iceberg's hidden keys, which is no column. */
  readonly period?: Period;
}

const KEY_KINDS = new Set(["string", "varchar", "boolean", "decimal", "date", "timestamp", "timestamptz"]);

/** The keys that both engines can test for equality alike. Partitions that differ only in others count as one. */
export function keysOf({ keys, hiddenKeys = [], columns }: TableDefinition): Key[] {
  const periods = hiddenKeys.flatMap(({ name, type, period }): Key[] => {
    const column = columns.find((one) => one.name === period?.column);
    return period && column ? [{ name, type, period: { column, unit: period.unit } }] : [];
  });
  return [...keys.filter(({ type }) => isInteger(type) || KEY_KINDS.has(type.kind)), ...periods];
}

/** In the order of a partition's values. */
const allKeys = ({ keys, hiddenKeys = [] }: TableDefinition): Column[] => [...keys, ...hiddenKeys];

export const idOf = (values: Values) => JSON.stringify(values);

/** The table's keys with these names and types, in this order; none unless it has them all. */
export function ownKeys(definition: TableDefinition, keys: readonly Column[]): Column[] {
  const own = keys.flatMap(
    ({ name, type }) => allKeys(definition).find((key) => key.name === name && key.type.kind === type.kind) ?? [],
  );
  return own.length === keys.length ? own : [];
}

/** The table's partitions by `idOf` their values for these keys, in the table's order. */
export function partitionsById({ definition, partitions }: TableSnapshot, keys: readonly Column[]) {
  const positions = ownKeys(definition, keys).map((key) => allKeys(definition).indexOf(key));
  return groupBy(partitions, ({ values }) => idOf(positions.map((position) => values[position] ?? null)));
}

/** The value that an engine's spelling of a key stands for. */
export function keyValueOf(spelling: string, { type, period }: Key): KeyValue {
  if (spelling === "NULL") return null;
  if (period) return tryKeyValue(periodStart(spelling), type) ?? spelling;
  if (spelling.startsWith("'")) return spelling.slice(1, -1).replaceAll("''", "'");
  return tryKeyValue(readable(spelling), type) ?? spelling;
}

/** Keeps the rows of any of these partitions. */
export function filterOn(keys: readonly Key[], partitions: readonly Values[]): (dialect: Dialect) => Sql {
  return (dialect) => {
    if (keys.length === 0) return sql`true`;
    const tests = partitions.map((values) => keys.map((key, index) => hasValue(key, values[index] ?? null, dialect)));
    return join(
      tests.map((all) => sql`(${join(all, " AND ")})`),
      " OR ",
    );
  };
}

function hasValue(key: Key, value: KeyValue, dialect: Dialect): Sql {
  const { name: own, type } = key.period?.column ?? key;
  const column = name(own);
  if (value === null) return sql`${column} IS NULL`;
  if (!key.period) return sql`${column} = ${dialect.key(value, type)}`;
  const bounds = periodBounds(key.period, value);
  if (!bounds) {
    throw new CatalogError("invalid-partition", `Its partition ${key.name}=${value} cannot be picked; give --all.`);
  }
  return sql`${column} >= ${dialect.key(bounds[0], type)} AND ${column} < ${dialect.key(bounds[1], type)}`;
}
