/**
 * Locks a DuckDB file as a read-only DuckDB does, without loading it, and gives the release; nothing where a writer has
 * it. The lock is the operating system's, through SQLite since Node has no call for it. SQLite takes it before it looks
 * at the file, and in this mode keeps it on finding that the file is none of its own.
 */
export async function takeReaderLock(path: string): Promise<(() => void) | undefined> {
  const { default: Database } = await import("better-sqlite3");
  let db: InstanceType<typeof Database> | undefined;
  try {
    db = new Database(path, { readonly: true, timeout: 0 });
    db.exec("PRAGMA locking_mode = EXCLUSIVE; PRAGMA schema_version");
  } catch (error) {
    if ((error as { code?: string }).code === "SQLITE_NOTADB") return () => void db?.close();
  }
  db?.close();
  return undefined;
}
