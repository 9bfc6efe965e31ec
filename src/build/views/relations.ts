// The catalog's tables and views as Athena sees them, which is what the translator is given.

import type { Relation, RelationColumn, Type } from "../../dialect/index.ts";
import { athenaType, duckdbType, formatType, loadTranslator } from "../../dialect/index.ts";
import { holds, innerTypes, withInnerTypes } from "../../dialect/types.ts";
import { name, type Sql, sql } from "../../duckdb/sql.ts";
import type { EmitOptions } from "../../emit/options.ts";
import { keySql, PARTITION_TIME } from "../../emit/views/key-values.ts";
import { hasColumn, hasPartitionTime, PATH, viewColumns } from "../../emit/views/view-columns.ts";
import { type Column, isInteger, isText } from "../../model/columns.ts";
import { UnsupportedError } from "../../model/errors.ts";
import { isLive } from "../../model/formats.ts";
import { partitionsViewName } from "../../model/names.ts";
import type { CatalogTable, KeyValue } from "../../model/snapshot.ts";
import type { SourceName, ViewColumn } from "../../model/views.ts";
import { compareKeyValues } from "../../projection/key-value.ts";

/** All that decides which columns a table's view has. */
export type TableShape = Pick<CatalogTable, "schema" | "view" | "definition" | "timed">;

type Shape = Pick<TableShape, "definition" | "timed">;

const PARTITIONS = partitionsViewName("");
const ICEBERG_TIMESTAMP_DIGITS = 6;

/** Athena compares names without case, in any alphabet. */
export const sourceKey = ({ database, table }: SourceName) => JSON.stringify([database, table]).toLowerCase();

/** For `t$partitions`, the table `t`. */
export function partitionedTableOf({ database, table }: SourceName): SourceName | undefined {
  return table.endsWith(PARTITIONS) ? { database, table: table.slice(0, -PARTITIONS.length) } : undefined;
}

/** `sources` say how to read the table's rows, with and without `"$path"`, and those of its newest partition. */
export function tableRelation(table: Shape, options: EmitOptions, sources: Omit<Relation, "columns">): Relation {
  const { keys, layout, format } = table.definition;
  const digits = layout.kind === "iceberg" ? ICEBERG_TIMESTAMP_DIGITS : undefined;
  const columns = viewColumns(table, options).map((column): RelationColumn => {
    const hidden = column.name === PARTITION_TIME && hasPartitionTime(table, options);
    const partitionKey = hidden || keys.some((key) => key.name === column.name);
    return { name: column.name, type: athenaType(column.type, digits), partitionKey, hidden };
  });
  const hasPath = !isLive(format) && !hasColumn(table, PATH);
  return { ...sources, withPath: hasPath ? sources.withPath : undefined, columns };
}

/** A table of a built catalog. `newestArguments` gives the macro's arguments for a key's greatest value. */
export function builtRelation(
  table: TableShape,
  options: EmitOptions,
  newestArguments: (key: string) => Sql | undefined,
): Relation {
  const target = name(table.schema, table.view);
  function newest(key: string): Sql | undefined {
    const given = newestArguments(key);
    return given && sql`${target}(${given})`;
  }
  return tableRelation(table, options, { sql: target, withPath: sql`${target}()`, newest });
}

/** `"t$partitions"`, which in Athena has just the keys. */
export function partitionsRelation({ definition }: Pick<Shape, "definition">, source: Sql): Relation {
  const { database, name: table, layout, keys } = definition;
  if (layout.kind !== "registered" && layout.kind !== "projected") {
    throw new UnsupportedError(
      "untranslatable-sql",
      `${database}.${partitionsViewName(table)} is not translated: only Hive tables with partition keys have it here; read the table itself.`,
    );
  }
  return { sql: source, columns: keys.map((key) => ({ name: key.name, type: athenaType(key.type) })) };
}

/** By key, the literal of its greatest value. Keys whose order could differ from DuckDB's are left out. */
export function greatestValues(
  keys: readonly Column[],
  partitions: readonly (readonly KeyValue[])[],
): Map<string, Sql> {
  const entries = keys.flatMap(({ name: key, type }, index): [string, Sql][] => {
    if (!isText(type) && !isInteger(type) && type.kind !== "date") return [];
    const compare = compareKeyValues(type);
    const values = partitions.flatMap((values) => values[index] ?? []);
    if (values.length === 0) return [];
    const greatest = values.reduce((most, value) => (compare(value, most) > 0 ? value : most));
    return [[key, keySql(greatest, type)]];
  });
  return new Map(entries);
}

/** A translation's column, as it is stored. */
export function viewColumnOf({ name: column, type, partitionKey }: RelationColumn): ViewColumn {
  return {
    name: column,
    type: duckdbType(type),
    athenaType: formatType(type),
    ...(type.kind === "timestamptz" && type.zone && { zone: type.zone }),
    ...(holds(type, (inner) => inner.kind === "json" && !!inner.sorted) && { sortedJson: true }),
    ...(partitionKey && { partitionKey }),
  };
}

/** A type from Athena's spelling. */
export async function typeFromText(text: string): Promise<Type> {
  return (await loadTranslator()).parseType(text.replace(/\bvarchar\(\d+\)/gi, "varchar"));
}

function withSortedJson(type: Type): Type {
  return type.kind === "json" ? { ...type, sorted: true } : withInnerTypes(type, innerTypes(type).map(withSortedJson));
}

export async function viewRelation(source: Sql, stored: readonly ViewColumn[]): Promise<Relation> {
  const columns: RelationColumn[] = [];
  for (const { name: column, type, athenaType: spelt, zone, sortedJson, partitionKey } of stored) {
    if (spelt === undefined) {
      const message = `The column ${column} of ${source} is a ${type}, which Athena's SQL lacks; cast it there.`;
      throw new UnsupportedError("untranslatable-sql", message);
    }
    const plain = await typeFromText(spelt);
    const parsed = sortedJson ? withSortedJson(plain) : plain;
    columns.push({ name: column, type: parsed.kind === "timestamptz" ? { ...parsed, zone } : parsed, partitionKey });
  }
  return { sql: source, columns };
}
