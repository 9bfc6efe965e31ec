// The partitions of a comparison. A filter on a table's keys picks each, on either engine.
import { join, name, type Sql, sql } from "../duckdb/sql.ts";
import { type Column, isInteger } from "../model/columns.ts";
import type { TableDefinition } from "../model/definition.ts";
import { groupBy } from "../model/group-by.ts";
import type { KeyValue, TableSnapshot } from "../model/snapshot.ts";
import { tryKeyValue } from "../projection/key-value.ts";
import type { Dialect } from "./checksum/dialects.ts";
import { readable } from "./checksum/spelling.ts";

/** One value for each key of a comparison. */
export type Values = readonly KeyValue[];

const KEY_KINDS = new Set(["string", "varchar", "boolean", "decimal", "date", "timestamp", "timestamptz"]);

/** The keys that both engines can test for equality alike. Partitions that differ only in others count as one. */
export function keysOf({ keys }: TableDefinition): Column[] {
  return keys.filter(({ type }) => isInteger(type) || KEY_KINDS.has(type.kind));
}

export const idOf = (values: Values) => JSON.stringify(values);

/** The table's keys with these names and types, in this order; none unless it has them all. */
export function ownKeys(definition: TableDefinition, keys: readonly Column[]): Column[] {
  const own = keys.flatMap(
    ({ name, type }) => definition.keys.find((key) => key.name === name && key.type.kind === type.kind) ?? [],
  );
  return own.length === keys.length ? own : [];
}

/** The table's partitions by `idOf` their values for these keys, in the table's order. */
export function partitionsById({ definition, partitions }: TableSnapshot, keys: readonly Column[]) {
  const positions = ownKeys(definition, keys).map((key) => definition.keys.indexOf(key));
  return groupBy(partitions, ({ values }) => idOf(positions.map((position) => values[position] ?? null)));
}

/** The value that an engine's spelling of a key stands for. */
export function keyValueOf(spelling: string, { type }: Column): KeyValue {
  if (spelling === "NULL") return null;
  if (spelling.startsWith("'")) return spelling.slice(1, -1).replaceAll("''", "'");
  return tryKeyValue(readable(spelling), type) ?? spelling;
}

/** Keeps the rows of any of these partitions. */
export function filterOn(keys: readonly Column[], partitions: readonly Values[]): (dialect: Dialect) => Sql {
  return (dialect) => {
    if (keys.length === 0) return sql`true`;
    const test = (key: Column, value: KeyValue) =>
      value === null ? sql`${name(key.name)} IS NULL` : sql`${name(key.name)} = ${dialect.key(value, key.type)}`;
    const tests = partitions.map((values) => keys.map((key, index) => test(key, values[index] ?? null)));
    return join(
      tests.map((all) => sql`(${join(all, " AND ")})`),
      " OR ",
    );
  };
}
