// A draft that inherits has an empty `_catalog`, and the existing output's views and macros: from the start if it is a
// copy, and otherwise at the end (carried-objects.ts).

import { name, type Sql, sql, text } from "../duckdb/sql.ts";
import { foldName, nameKey, ownedNames, type TableName } from "../model/names.ts";
import type { CatalogTable } from "../model/snapshot.ts";
import type { DatabaseObject } from "./objects.ts";

function dropBoth(schema: string, owned: string): Sql[] {
  return [sql`DROP VIEW IF EXISTS ${name(schema, owned)}`, sql`DROP MACRO TABLE IF EXISTS ${name(schema, owned)}`];
}

/** Clears the names of a table that is about to be written. Replacing them would leave what it no longer needs. */
export function dropInheritedStatements(table: TableName): Sql[] {
  return ownedNames(table).flatMap((owned) => dropBoth(table.schema, owned));
}

/** Drops the inherited tables that are not `present`, and the schemas that this leaves empty. */
export function dropLeftoversStatements(
  inherited: readonly TableName[],
  present: readonly TableName[],
  theirs: readonly DatabaseObject[],
): Sql[] {
  const views = new Set(present.map(({ schema, view }) => nameKey(schema, view)));
  const leftovers = inherited.filter(({ schema, view }) => !views.has(nameKey(schema, view)));
  if (leftovers.length === 0) return [];
  const names = new Set(present.flatMap((table) => ownedNames(table).map((owned) => nameKey(table.schema, owned))));
  const schemas = new Set(["main", ...[...present, ...theirs].map(({ schema }) => foldName(schema))]);
  const emptied = new Set(leftovers.map(({ schema }) => foldName(schema)).filter((schema) => !schemas.has(schema)));
  return [
    ...leftovers.flatMap(({ schema, view }) =>
      ownedNames({ view }).flatMap((owned) => (names.has(nameKey(schema, owned)) ? [] : dropBoth(schema, owned))),
    ),
    ...[...emptied].map((schema) => sql`DROP SCHEMA IF EXISTS ${name(schema)}`),
  ];
}

/** These tables as rows of `schema_name`, `table_name`, `listed_at` and `stale`. */
export function rowsOfTables(tables: readonly CatalogTable[]): Sql {
  const column = (type: string, of: (table: CatalogTable) => unknown) =>
    sql`unnest(from_json(${text(JSON.stringify(tables.map(of)))}, ${text(`["${type}"]`)}))`;
  return sql`SELECT ${column("VARCHAR", (table) => table.schema)} AS schema_name,
    ${column("VARCHAR", (table) => table.view)} AS table_name,
    epoch_ms(${column("BIGINT", (table) => table.listedAt)}) AS listed_at,
    ${column("BOOLEAN", (table) => table.stale === true)} AS stale`;
}

/** Copies the reused tables' rows of `_catalog`. Deleting the others' rows instead would leave them in the file. */
export function copyRowsStatements(oldAlias: string, reused: readonly CatalogTable[]): Sql[] {
  if (reused.length === 0) return [];
  const old = (table: string) => name(oldAlias, "_catalog", table);
  return [
    sql`CREATE TEMP TABLE reused AS ${rowsOfTables(reused)}`,
    sql`INSERT INTO _catalog.tables SELECT t.* REPLACE (r.listed_at AS listed_at, r.stale AS stale)
      FROM ${old("tables")} AS t JOIN temp.reused AS r USING (schema_name, table_name)`,
    // The rows of one large partition must stay in order.
    sql`INSERT INTO _catalog.listing SELECT l.*
      FROM ${old("listing")} AS l SEMI JOIN temp.reused USING (schema_name, table_name) ORDER BY l.rowid`,
    sql`INSERT INTO _catalog.problems SELECT p.* FROM ${old("problems")} AS p
      SEMI JOIN (FROM ${old("tables")} SEMI JOIN temp.reused USING (schema_name, table_name)) USING (source_database, source_table)
      WHERE p.status = 'note'`,
    sql`DROP TABLE temp.reused`,
  ];
}
