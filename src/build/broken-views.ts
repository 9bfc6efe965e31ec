// Whether a user's view works is found by binding it. Our own macros need httpfs to bind, so this happens in a copy in
// memory, where the tables that such views may read have the same columns and arguments, but no files.

import type { DuckDBConnection } from "@duckdb/node-api";
import { join, name, type Sql, sql, text } from "../duckdb/sql.ts";
import type { EmitOptions } from "../emit/options.ts";
import { emptyViewStatements } from "../emit/views/sql-views.ts";
import { tableStatements } from "../emit/views/table-objects.ts";
import { messageOf } from "../model/errors.ts";
import { foldName, nameKey, type TableName } from "../model/names.ts";
import { type CatalogTable, sortTables } from "../model/snapshot.ts";
import type { CatalogView } from "../model/views.ts";
import { attach, detach } from "./database.ts";
import type { Draft } from "./draft.ts";
import { databaseNameOf } from "./draft-tables.ts";

export interface BrokenView extends TableName {
  /** What DuckDB now says of it. */
  readonly message: string;
}

type Described = Omit<CatalogTable, "partitions">;

interface Contents {
  readonly tables: readonly Described[];
  readonly views: readonly CatalogView[];
}

/** All that decides what a table's view and macro offer. */
const shapeOf = ({ schema, view, definition, timed }: Described, options: EmitOptions) =>
  JSON.stringify([schema, view, definition.columns, definition.keys, timed && options.partitionTime !== false]);

const viewShapeOf = ({ schema, view, definition, columns }: CatalogView) =>
  JSON.stringify([schema, view, definition.macro, columns]);

/** The users' views that bind in the existing output, and not in the draft, which is the current database. */
export async function brokenViews(
  connection: DuckDBConnection,
  draft: Draft,
  now: Contents,
  options: EmitOptions,
): Promise<BrokenView[]> {
  const { old, theirs } = draft;
  const views = theirs.filter(({ kind }) => kind === "view").map(({ schema, name: view }) => ({ schema, view }));
  if (!old || views.length === 0) return [];
  const shapes = new Set([...now.tables.map((table) => shapeOf(table, options)), ...now.views.map(viewShapeOf)]);
  const altered = [
    ...old.catalog.tables.filter((table) => !shapes.has(shapeOf(table, old.catalog.options))),
    ...old.catalog.views.filter((view) => !shapes.has(viewShapeOf(view))),
  ];
  if (altered.length === 0) return [];

  const usersSql = await sqlOfUsers(connection, draft);
  const isMentioned = ({ view }: TableName) => usersSql.includes(foldName(view).replaceAll('"', '""'));
  if (!altered.some(isMentioned)) return [];

  async function bindIn(alias: string, contents: Contents, emit: EmitOptions): Promise<Binding[]> {
    const copy = await attachNamesake(connection, draft.fileName);
    try {
      await connection.run(sql`USE ${name(copy)}`);
      await connection.run(sql`COPY FROM DATABASE ${name(alias)} TO ${name(copy)} (SCHEMA)`);
      for (const table of contents.tables.filter(isMentioned)) {
        await connection.run(join(tableStatements({ ...table, partitions: [] }, emit), ";\n"));
      }
      for (const view of contents.views.filter((one) => one.kind === "view" && isMentioned(one))) {
        await connection.run(join(emptyViewStatements(view), ";\n"));
      }
      const bindings = [];
      for (const { schema, view } of views) bindings.push(await bind(connection, name(copy, schema, view)));
      return bindings;
    } catch {
      // DuckDB cannot copy every database. Then nothing is known of the views, which is no reason to fail the build.
      return [];
    } finally {
      await connection.run(sql`USE ${name(draft.alias)}`);
      await detach(connection, copy);
    }
  }

  const before = await bindIn(old.alias, old.catalog, old.catalog.options);
  const after = await bindIn(draft.alias, now, options);
  const broken = views.flatMap((view, index) => {
    const [was, is] = [before[index], after[index]];
    if (!was?.columns || !is || is.columns === was.columns) return [];
    return [{ ...view, message: is.error ?? "its columns have changed, which DuckDB 1.4 refuses; create it again." }];
  });
  return sortTables(broken);
}

/** A view's column names and types as one text, or why it has none. */
interface Binding {
  readonly columns?: string;
  readonly error?: string;
}

function bind(connection: DuckDBConnection, view: Sql): Promise<Binding> {
  return connection.runAndReadAll(sql`SELECT column_name, column_type FROM (DESCRIBE SELECT * FROM ${view})`).then(
    (result) => ({ columns: JSON.stringify(result.getRows()) }),
    (error) => ({ error: messageOf(error).split("\n")[0] }),
  );
}

/** The text of all the users' views and macros, in lower case. */
async function sqlOfUsers(connection: DuckDBConnection, { alias, theirs }: Draft): Promise<string> {
  const result = await connection.runAndReadAll(sql`
    FROM (SELECT database_name, schema_name, view_name AS object, sql FROM duckdb_views()
      UNION ALL SELECT database_name, schema_name, function_name, macro_definition FROM duckdb_functions())
    WHERE database_name = ${text(alias)} AND object IN (${join(theirs.map((object) => text(object.name)))})`);
  const keys = new Set(theirs.map((object) => nameKey(object.schema, object.name)));
  const rows = result.getRows() as [string, string, string, string][];
  return foldName(
    rows.flatMap(([, schema, object, body]) => (keys.has(nameKey(schema, object)) ? [body] : [])).join("\n"),
  );
}

/** An empty database. A view may spell out the name that the file has when it is opened, so it gets that where it can. */
async function attachNamesake(connection: DuckDBConnection, fileName: string): Promise<string> {
  try {
    await connection.run(sql`ATTACH ':memory:' AS ${name(databaseNameOf(fileName))}`);
    return databaseNameOf(fileName);
  } catch {
    return attach(connection, "copy", ":memory:");
  }
}
