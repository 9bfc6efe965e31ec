import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { discover } from "../../../../src/discover/discover.ts";
import { catalogStatements } from "../../../../src/emit/catalog/statements.ts";
import { duckdb, scratch } from "../../../support/duckdb.ts";

/** Stands for the Parquet file that DuckDB writes from this query. */
export const parquet = (query) => ({ query });

/** A folder called `lake` that holds these files. */
export async function lakeOf(files) {
  const root = join(scratch(), "lake");
  const writer = Object.values(files).some((content) => content.query) ? await duckdb() : undefined;
  for (const [name, content] of Object.entries(files)) {
    const path = join(root, name);
    mkdirSync(dirname(path), { recursive: true });
    if (content.query) await writer.writeParquet(path, content.query);
    else writeFileSync(path, content);
  }
  return root;
}

/** Discovers, and loads the catalog into `db` or a new DuckDB. */
export async function catalogOf(options, given = undefined) {
  const snapshot = await discover({ cache: false, ...options });
  const db = given ?? (await duckdb());
  for (const statement of catalogStatements(snapshot, { partitionTime: options.partitionTime ?? false })) {
    await db.run(statement);
  }
  const table = (name) => snapshot.tables.find(({ view }) => view === name);
  const from = (name) => `"${table(name)?.schema}"."${name}"`;
  return {
    ...snapshot,
    db,
    table,
    names: snapshot.tables.map(({ view }) => view),
    notes: (name) => Object.fromEntries(table(name).notes.map(({ code, message }) => [code, message])),
    /** Every row as a list of values, sorted. */
    rows: async (name) => (await db.rows(`FROM ${from(name)} ORDER BY ALL`)).map(Object.values),
    /** Such as `id BIGINT, name VARCHAR`. */
    columns: async (name) =>
      (await db.rows(`DESCRIBE ${from(name)}`)).map((row) => `${row.column_name} ${row.column_type}`).join(", "),
  };
}

export async function crawl(files, options = {}, db = undefined) {
  const root = await lakeOf(files);
  return { root, ...(await catalogOf({ crawl: [root], ...options }, db)) };
}
