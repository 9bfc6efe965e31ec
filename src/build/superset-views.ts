import type { DuckDBConnection } from "@duckdb/node-api";
import { sql, text } from "../duckdb/sql.ts";
import { type View, viewsOfTable } from "../emit/superset/datasets.ts";
import {
  mainTimeColumn,
  type Remedy,
  remedyFor,
  sharedTiming,
  type Timing,
  timingOf,
} from "../emit/superset/time-column.ts";
import { isTime } from "../emit/views/bounded-columns.ts";
import { groupBy } from "../model/group-by.ts";
import { nameKey, ownedNames } from "../model/names.ts";
import type { StoredCatalog, StoredEntry } from "./stored-catalog.ts";

export interface SupersetViews {
  readonly views: readonly View[];
  /** The tables whose own time could skip files, and the build option that it takes. */
  readonly remedies: readonly { readonly table: StoredEntry; readonly remedy: Remedy }[];
}

/** Every view of an attached catalog, the user's own too. It opens no data file. */
export async function supersetViews(
  catalog: StoredCatalog,
  connection: DuckDBConnection,
  database: string,
): Promise<SupersetViews> {
  const views: View[] = [];
  const timings: Timing[] = [];
  const remedies: SupersetViews["remedies"][number][] = [];
  for (const table of catalog.tables) {
    const hasTime = table.timed || table.definition.columns.some(({ type }) => isTime(type));
    const snapshot = hasTime ? await catalog.read(table) : { ...table, partitions: [] };
    const timing = timingOf(snapshot);
    timings.push(timing);
    views.push(...viewsOfTable(table, timing, catalog.options));
    const remedy = remedyFor(snapshot);
    if (remedy) remedies.push({ table, remedy });
  }
  return { views: [...views, ...(await otherViews(catalog, connection, database, sharedTiming(timings)))], remedies };
}

/** The views that are no table's, with the columns that DuckDB recorded when they were made. */
async function otherViews(
  catalog: StoredCatalog,
  connection: DuckDBConnection,
  database: string,
  timing: Timing,
): Promise<View[]> {
  type Row = [schema: string, view: string, comment: string | null, column: string, type: string];
  const select = async (query: string) => (await connection.runAndReadAll(query)).getRows() as Row[];
  const inCatalog = sql`database_name = ${text(database)} AND schema_name <> '_catalog' AND NOT internal`;
  const owned = new Set(catalog.tables.flatMap((table) => ownedNames(table).map((own) => nameKey(table.schema, own))));
  const all = await select(
    sql`SELECT schema_name, view_name, comment FROM duckdb_views() WHERE ${inCatalog} ORDER BY ALL`,
  );
  const others = all.filter(([schema, view]) => !owned.has(nameKey(schema, view)));
  if (others.length === 0) return [];

  const rows = await select(sql`SELECT schema_name, table_name, comment, column_name, data_type
    FROM duckdb_columns() WHERE ${inCatalog} ORDER BY column_index`);
  const rowsOf = groupBy(rows, ([schema, view]) => nameKey(schema, view));
  return others.map(([schema, view, description]) => {
    const own = rowsOf.get(nameKey(schema, view)) ?? [];
    const columns = own.map(([, , comment, name, type]) => ({ name, type, comment: comment ?? undefined }));
    const mainTime = mainTimeColumn(columns, timing);
    return { schema, view, description: description ?? undefined, columns, mainTime, listsValues: false };
  });
}
