import { rmSync, statSync } from "node:fs";

const inodeOf = (path: string) => statSync(path, { bigint: true, throwIfNoEntry: false })?.ino;

/**
 * Takes the lock file at `path` and gives its release; nothing where it is taken. The lock is the operating system's,
 * through SQLite since Node has no call for it, so it goes the moment its process does: no stale lock has to time out.
 */
export async function takeLock(path: string): Promise<(() => void) | undefined> {
  const { default: Database } = await import("better-sqlite3");
  for (;;) {
    const before = inodeOf(path);
    const db = new Database(path, { timeout: 0 });
    try {
      db.exec("PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE");
    } catch (cause) {
      db.close();
      if ((cause as { code?: string }).code === "SQLITE_BUSY") return undefined;
      throw cause;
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
