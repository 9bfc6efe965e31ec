// A view that is defined by SQL is stored as a table is: a plain view with typed columns, over a macro that holds the
// query as text. So making it needs no httpfs, opening the catalog parses none of it, and each DuckDB reads it itself.

import { deferred, join, name, prose, type Sql, sql, verbatim } from "../../duckdb/sql.ts";
import { scanMacroName } from "../../model/names.ts";
import type { CatalogView, ViewColumn } from "../../model/views.ts";

const UNUSED = name("$unused");

/** CREATE MACRO binds its body, but gives up at a query whose text depends on a parameter. */
const unbound = (query: Sql) => sql`system.main.query(concat(${deferred(query)}, ${UNUSED}))`;

/** The schema and the objects of one view or macro. */
export function viewStatements(view: CatalogView): Sql[] {
  const schema = sql`CREATE SCHEMA IF NOT EXISTS ${name(view.schema)}`;
  if (view.kind !== "view") return [schema, macroStatement(view)];
  const target = name(view.schema, view.view);
  const { comment } = view.definition;
  return [
    schema,
    ...emptyViewStatements(view),
    ...(comment ? [sql`COMMENT ON VIEW ${target} IS ${prose(comment)}`] : []),
    ...view.columns.flatMap((column) =>
      column.comment ? [sql`COMMENT ON COLUMN ${target}.${name(column.name)} IS ${prose(column.comment)}`] : [],
    ),
    sql`CREATE OR REPLACE MACRO ${name(view.schema, scanMacroName(view.view))}(${UNUSED} := NULL) AS TABLE
SELECT * FROM ${unbound(typedQuery(view))}`,
  ];
}

/** The view with its columns and no rows. */
export function emptyViewStatements({ schema, view, columns }: CatalogView): Sql[] {
  const scan = scanMacroName(view);
  return [
    sql`CREATE OR REPLACE MACRO ${name(schema, scan)}() AS TABLE ${emptyQuery(columns)}`,
    sql`CREATE OR REPLACE VIEW ${name(schema, view)} AS SELECT * FROM ${name(scan)}()`,
  ];
}

export function emptyQuery(columns: readonly Pick<ViewColumn, "name" | "type">[]): Sql {
  return sql`SELECT ${join(columns.map((column) => sql`NULL::${verbatim(column.type)} AS ${name(column.name)}`))} WHERE false`;
}

/** Versions of DuckDB differ on some functions' types, and 1.4 refuses a view whose types are not the stored ones. */
export function typedQuery({ sql: query, columns }: Pick<CatalogView, "sql" | "columns">): Sql {
  const casts = columns.map(
    (column) => sql`CAST(${name(column.name)} AS ${verbatim(column.type)}) AS ${name(column.name)}`,
  );
  return sql`SELECT ${join(casts)} FROM (\n${verbatim(query)}\n)`;
}

/** The head and the body are on one line, so that DuckDB's errors count lines as the body does. */
export function macroStatement({ schema, view, kind, definition, sql: text, readsRows }: CatalogView): Sql {
  const own = verbatim(definition.macro?.parameters ?? "");
  const parameters = readsRows ? join([...(own ? [own] : []), sql`${UNUSED} := NULL`]) : own;
  const head = sql`CREATE OR REPLACE MACRO ${name(schema, view)}(${parameters}) AS`;
  const body = verbatim(text);
  if (!readsRows) return kind === "macro" ? sql`${head} ${body}` : sql`${head} TABLE ${body}`;
  const oneRow = unbound(sql`SELECT 1 AS "$one"`);
  return kind === "macro"
    ? sql`${head} (SELECT ${body} FROM ${oneRow})`
    : sql`${head} TABLE SELECT "$rows".* FROM ${oneRow}, (${body}) AS "$rows"`;
}
