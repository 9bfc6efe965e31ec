import { copyFileSync, linkSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { catalogStatements } from "../../src/emit/catalog/statements.ts";
import { parseHiveType } from "../../src/model/hive-types.ts";
import { openDuckDB, quote } from "../support/duckdb.ts";

/** `{ id: "int" }` as columns. */
export const columnsOf = (types) => Object.entries(types).map(([name, type]) => ({ name, type: parseHiveType(type) }));

export function partitionOf(values, prefix, names, time = null) {
  return { values, time, prefix, files: names.map((name) => ({ name, size: 10, modified: 1_700_000_000_123 })) };
}

export function tableOf({ schema = "db", view = "t", columns = { id: "int" }, keys = {}, partitions = [], ...rest }) {
  const { timed = false, buckets = [], notes = [], ...definition } = rest;
  return {
    schema,
    view,
    timed,
    partitions,
    buckets,
    notes,
    listedAt: 1_700_000_000_000,
    definition: {
      source: "glue",
      database: schema,
      name: view,
      location: "/lake",
      columns: Array.isArray(columns) ? columns : columnsOf(columns),
      keys: columnsOf(keys),
      format: { kind: "parquet" },
      layout: { kind: "registered" },
      ...definition,
    },
  };
}

export const snapshotOf = (...tables) => ({ builtAt: 1_700_000_000_000, tables, problems: [] });

/** Puts the same one-row Parquet file at every path of these partitions. */
export async function fillWithOneRow(folder, partitions) {
  const db = await openDuckDB();
  const seed = join(folder, "seed.parquet");
  await db.writeParquet(seed, "SELECT 1 AS id");
  db.close();
  const paths = new Set(partitions.flatMap(({ prefix, files }) => files.map((file) => prefix + file.name)));
  for (const path of paths) {
    mkdirSync(dirname(path), { recursive: true });
    (paths.size > 50 ? linkSync : copyFileSync)(seed, path);
  }
}

export async function writeCatalog(path, snapshot, options = {}) {
  const db = await openDuckDB();
  try {
    await db.run(`ATTACH ${quote(path)} AS target (STORAGE_VERSION 'v1.4.0'); USE target`);
    for (const statement of catalogStatements(snapshot, options)) await db.run(statement);
  } finally {
    db.close();
  }
  return path;
}
