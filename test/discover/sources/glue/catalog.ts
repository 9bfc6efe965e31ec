import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { discover } from "../../../../src/discover/discover.ts";
import { catalogStatements } from "../../../../src/emit/catalog/statements.ts";
import { duckdb, scratch } from "../../../support/duckdb.ts";

/** Writes files below a folder. Anything but text and bytes is written as JSON. */
export function writeFiles(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    const path = join(folder, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(
      path,
      typeof content === "string" || content instanceof Uint8Array ? content : JSON.stringify(content),
    );
  }
  return folder;
}

/** Discovers, and loads the catalog into a real DuckDB. `outcomes` has `built`, or a problem's status and code. */
export async function catalogOf(options, emitOptions = {}) {
  const snapshot = await discover({ cache: false, ...options });
  const db = await duckdb();
  for (const statement of catalogStatements(snapshot, emitOptions)) await db.run(statement);
  const outcomes = Object.fromEntries([
    ...snapshot.tables.map(({ schema, view }) => [`${schema}.${view}`, "built"]),
    ...snapshot.problems.map(({ database, table = "*", status, code }) => [
      `${database}.${table}`,
      `${status} ${code}`,
    ]),
  ]);
  return { ...snapshot, ...db, outcomes };
}

/** The catalog of these records in database `db`, saved in `folder` beside their files. */
export function savedCatalog(TableList, { folder = scratch(), Partitions = [], ...options } = {}) {
  writeFiles(folder, { "glue.json": { DatabaseName: "db", TableList, Partitions } });
  return catalogOf({ glueJson: [join(folder, "glue.json")], ...options });
}
