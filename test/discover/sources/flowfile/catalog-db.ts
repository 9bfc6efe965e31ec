import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import Database from "better-sqlite3";

export const [GENERAL, DEFAULT, DEMO, SALES] = [1, 2, 3, 4];

/** A Flowfile catalog with these rows of `catalog_tables`. An `old` one lacks the columns of later revisions. */
export function writeFlowfileCatalog(path, tables, { old = false } = {}) {
  mkdirSync(dirname(path), { recursive: true });
  const database = new Database(path);
  const later = old ? "" : ", table_type TEXT DEFAULT 'physical', scd2_config TEXT";
  database.exec(`
    CREATE TABLE users (id INTEGER PRIMARY KEY, hashed_password TEXT);
    INSERT INTO users VALUES (1, 'hunter2');
    CREATE TABLE catalog_namespaces (id INTEGER PRIMARY KEY, name TEXT, parent_id INTEGER);
    INSERT INTO catalog_namespaces VALUES
      (${GENERAL}, 'General', NULL), (${DEFAULT}, 'default', ${GENERAL}),
      (${DEMO}, 'Demo', NULL), (${SALES}, 'sales analytics', ${DEMO});
    CREATE TABLE catalog_tables (
      id INTEGER PRIMARY KEY, name TEXT, namespace_id INTEGER DEFAULT ${DEFAULT}, description TEXT,
      owner_id INTEGER DEFAULT 1, file_path TEXT, storage_format TEXT DEFAULT 'delta'${later})`);
  for (const table of tables) {
    const names = Object.keys(table);
    database.prepare(`INSERT INTO catalog_tables (${names}) VALUES (${names.map((name) => `@${name}`)})`).run(table);
  }
  database.close();
  return path;
}
