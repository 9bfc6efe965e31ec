import type { DuckDBConnection } from "@duckdb/node-api";
import { join, name, sql } from "../duckdb/sql.ts";
import { sameDefinition } from "../model/definition.ts";
import { nameKey, type TableName } from "../model/names.ts";
import { type CatalogTable, type Problem, sortTables } from "../model/snapshot.ts";
import type { TableSummary } from "../model/table-summary.ts";
import type { CatalogView, ViewSummary } from "../model/views.ts";
import type { BrokenView } from "./broken-views.ts";
import type { Draft } from "./draft.ts";
import type { DraftTable } from "./draft-tables.ts";
import { rowsOfTables } from "./inherited.ts";
import type { MirrorReport } from "./mirror/mirror-stage.ts";

/** Against the output as it was. In a first build everything is added. The lists have tables and views alike. */
export interface Changes {
  readonly added: readonly TableName[];
  readonly dropped: readonly TableName[];
  /** Tables whose definition changed: columns, keys, location, format, projection, comments or SQL. */
  readonly changed: readonly TableName[];
  readonly filesAdded: number;
  readonly filesRemoved: number;
}

export interface BuildReport {
  readonly out: string;
  /** False in a dry run. */
  readonly written: boolean;
  /** Epoch milliseconds. */
  readonly builtAt: number;
  readonly tables: readonly TableSummary[];
  /** Athena's views, and the views and macros of `sql`. */
  readonly views: readonly ViewSummary[];
  readonly problems: readonly Problem[];
  readonly changes: Changes;
  /** Users' own views that worked before this build, and no longer do. */
  readonly brokenViews: readonly BrokenView[];
  readonly mirror?: MirrorReport;
}

type Defined = Pick<CatalogTable, "schema" | "view" | "definition">;

/** A view that has only moved within its file is the same. */
const essenceOf = ({ definition }: CatalogView) => JSON.stringify({ ...definition, file: undefined });

export async function changesOf(
  connection: DuckDBConnection,
  draft: Draft,
  drafted: readonly DraftTable[],
  views: readonly CatalogView[],
): Promise<Changes> {
  const tables = sortTables(drafted.map((one) => one.table));
  const reused = new Set(drafted.filter((one) => one.reused).map((one) => one.table));
  const keyOf = ({ schema, view }: TableName) => nameKey(schema, view);
  const namesOf = (some: readonly TableName[]) => sortTables(some).map(({ schema, view }) => ({ schema, view }));
  const oldTables = draft.old?.catalog.tables ?? [];
  const before = new Map(oldTables.map((table) => [keyOf(table), table.definition]));
  const oldViews = draft.old?.catalog.views ?? [];
  const viewsBefore = new Map(oldViews.map((view) => [keyOf(view), essenceOf(view)]));
  const isNew = (one: TableName) => !before.has(keyOf(one)) && !viewsBefore.has(keyOf(one));
  const after = new Set([...tables, ...views].map(keyOf));
  const differs = (table: Defined) => !sameDefinition(before.get(keyOf(table)) ?? table.definition, table.definition);
  return {
    added: namesOf([...tables, ...views].filter(isNew)),
    dropped: namesOf([...oldTables, ...oldViews].filter((one) => !after.has(keyOf(one)))),
    changed: namesOf([
      ...tables.filter((table) => viewsBefore.has(keyOf(table)) || (!reused.has(table) && differs(table))),
      ...views.filter((view) => !isNew(view) && viewsBefore.get(keyOf(view)) !== essenceOf(view)),
    ]),
    ...(await fileChanges(connection, draft, [...reused])),
  };
}

async function fileChanges(connection: DuckDBConnection, { alias, old }: Draft, reused: readonly CatalogTable[]) {
  const files = (database: string) => sql`(SELECT schema_name, table_name, prefix || unnest(names) AS path
    FROM ${name(database, "_catalog", "listing")} ANTI JOIN reused USING (schema_name, table_name))`;
  // Hashes keep millions of paths out of memory, and these counts decide nothing.
  const side = (database: string, sign: number) =>
    sql`SELECT hash(schema_name || '/' || table_name || '/' || path) AS file, ${sign} AS sign FROM ${files(database)}`;
  const query = old
    ? sql`WITH reused AS (${rowsOfTables(reused)})
          SELECT sum(greatest(net, 0)), sum(greatest(-net, 0))
          FROM (SELECT sum(sign)::BIGINT AS net FROM (${join([side(alias, 1), side(old.alias, -1)], " UNION ALL ")}) GROUP BY file)`
    : sql`SELECT sum(files), 0 FROM ${name(alias, "_catalog", "tables")}`;
  const [added, removed] = (await connection.runAndReadAll(query)).getRows()[0] ?? [];
  return { filesAdded: Number(added), filesRemoved: Number(removed) };
}
