import { rmSync, statSync } from "node:fs";
import { CatalogError } from "../../model/errors.ts";

const inodeOf = (path: string) => statSync(path, { bigint: true, throwIfNoEntry: false })?.ino;

/**
 * Takes the lock file at `path` and gives its release. The lock is the operating system's, taken through SQLite since
 * Node has no call for it, so it goes the moment its process does: there is no stale lock to time out.
 */
export async function takeLock(path: string, output: string): Promise<() => void> {
  const { default: Database } = await import("better-sqlite3");
  for (;;) {
    const before = inodeOf(path);
    const db = new Database(path, { timeout: 0 });
    try {
      db.exec("PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE");
    } catch (cause) {
      db.close();
      if ((cause as { code?: string }).code !== "SQLITE_BUSY") throw cause;
      const message = `Another run is building ${output}, so this one changed nothing; try again when it has ended.`;
      throw new CatalogError("locked", message, { cause });
    }
    // A run that ends removes the file. A lock counts only if its file stood at the path both before and after.
    if (before !== undefined && before === inodeOf(path)) {
      return () => {
        rmSync(path, { force: true });
        db.close();
      };
    }
    db.close();
  }
}
