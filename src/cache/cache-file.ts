import { chmodSync, existsSync, mkdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import type Sqlite from "better-sqlite3";
import { CatalogError } from "../model/errors.ts";

/** Raise it when the table or the shape of any value changes, and update docs/stored-formats.md. */
const VERSION = 1;
const KEEP_FOR = 30 * 24 * 3600 * 1000;
const BUSY_TIMEOUT = 10_000;

export interface CacheKey {
  /** Whose view of the world this is: an AWS identity with its region and endpoints, or the local disk. */
  readonly scope: string;
  /** What it is about, such as one table. Entries are forgotten by subject. */
  readonly subject: string;
  readonly item: string;
}

export interface Row extends CacheKey {
  readonly json: string;
  readonly digest: string;
  readonly asOf: number;
}

export type CacheFile = ReturnType<typeof entriesOf>;

const SCHEMA = `
  CREATE TABLE IF NOT EXISTS entries (
    subject TEXT NOT NULL, scope TEXT NOT NULL, item TEXT NOT NULL,
    as_of INTEGER NOT NULL, digest TEXT NOT NULL, json TEXT NOT NULL,
    PRIMARY KEY (subject, scope, item));
  CREATE INDEX IF NOT EXISTS entries_by_age ON entries (as_of);
  PRAGMA user_version = ${VERSION};`;

/** Gives nothing where the file is missing and may not be made. */
export function openCacheFile(Database: typeof Sqlite, path: string, writable: boolean): CacheFile | undefined {
  if (writable) createPrivate(path);
  else if (!existsSync(path)) return undefined;
  const db = new Database(path, { readonly: !writable, timeout: BUSY_TIMEOUT });
  try {
    const version = db.pragma("user_version", { simple: true }) as number;
    if (version > VERSION) {
      throw new CatalogError(
        "newer-cache",
        `it has format ${version}, and this glue-duckdb reads format ${VERSION}; upgrade, or set another --cache-dir.`,
      );
    }
    if (version < VERSION && writable) db.transaction(() => db.exec(SCHEMA)).immediate();
    return entriesOf(db);
  } catch (error) {
    db.close();
    throw error;
  }
}

function entriesOf(db: Sqlite.Database) {
  const select = db.prepare<CacheKey, Row>(
    "SELECT *, as_of AS asOf FROM entries WHERE subject = @subject AND scope = @scope AND item = @item",
  );
  const insert = db.prepare<Row>("REPLACE INTO entries VALUES (@subject, @scope, @item, @asOf, @digest, @json)");
  const expire = db.prepare("DELETE FROM entries WHERE as_of < ?");
  const remove = db.prepare("DELETE FROM entries WHERE subject = ?");
  const write = db.transaction((rows: readonly Row[]) => {
    expire.run(Date.now() - KEEP_FOR);
    for (const row of rows) insert.run(row);
  });
  return {
    read: (key: CacheKey) => select.get(key),
    write: write.immediate,
    remove: (subject: string) => void remove.run(subject),
    close: () => void db.close(),
  };
}

/** SQLite gives its journal the mode of the database. */
function createPrivate(path: string): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  if (!existsSync(path)) writeFileSync(path, "", { flag: "a", mode: 0o600 });
  else if (statSync(path).mode & 0o077) chmodSync(path, 0o600);
}

/** `SQLITE_ERROR` is what our fixed statements get from a file that has lost its table. */
export function isDamage(error: unknown): boolean {
  return /^SQLITE_(CORRUPT|NOTADB|ERROR$)/.test(String((error as { code?: unknown }).code));
}

export function removeCacheFile(path: string): void {
  for (const file of [`${path}-journal`, path]) rmSync(file, { force: true });
}
