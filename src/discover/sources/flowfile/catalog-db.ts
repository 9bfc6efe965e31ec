import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { CatalogError, messageOf } from "../../../model/errors.ts";

export interface FlowfileRow {
  readonly catalog: string | null;
  readonly schema: string | null;
  readonly name: string;
  readonly description: string | null;
  readonly owner_id: number;
  readonly file_path: string | null;
  readonly table_type: string | null;
  readonly scd2_config: string | null;
}

/** Where Flowfile itself would look for its catalog. */
export function defaultCatalogDb(env: NodeJS.ProcessEnv = process.env): string {
  if (env.FLOWFILE_DB_PATH) return env.FLOWFILE_DB_PATH;
  const base =
    env.FLOWFILE_STORAGE_DIR ||
    (env.FLOWFILE_MODE === "docker" ? "/app/internal_storage" : join(homedir(), ".flowfile"));
  return env.TESTING === "True"
    ? join(base, "temp", "test_flowfile_catalog.db")
    : join(base, "database", "flowfile_catalog.db");
}

/** The file also holds password hashes and secrets, so only these columns of these two tables are read. */
export async function readFlowfileRows(path: string): Promise<FlowfileRow[]> {
  if (!existsSync(path)) {
    throw new CatalogError(
      "not-found",
      `There is no Flowfile catalog at ${path}; name it with --catalog-db, FLOWFILE_DB_PATH or FLOWFILE_STORAGE_DIR.`,
    );
  }
  const { default: Database } = await import("better-sqlite3");
  let database: InstanceType<typeof Database> | undefined;
  try {
    database = new Database(path, { readonly: true, fileMustExist: true });
    const present = database.prepare("SELECT name FROM pragma_table_info('catalog_tables')").pluck().all();
    const later = ["table_type", "scd2_config"].map(
      (name) => `${present.includes(name) ? `t.${name}` : "NULL"} AS ${name}`,
    );
    // The namespace is optional, and foreign keys are not enforced.
    const query = `
      SELECT coalesce(parent.name, own.name) AS catalog, iif(parent.id IS NULL, NULL, own.name) AS schema,
             t.name, t.description, t.owner_id, t.file_path, ${later.join(", ")}
      FROM catalog_tables t
      LEFT JOIN catalog_namespaces own ON own.id = t.namespace_id
      LEFT JOIN catalog_namespaces parent ON parent.id = own.parent_id
      ORDER BY t.id`;
    return database.prepare<[], FlowfileRow>(query).all();
  } catch (cause) {
    throw new CatalogError(
      "invalid-flowfile-catalog",
      `${path} cannot be read as a Flowfile catalog (${messageOf(cause)}); give --catalog-db the file flowfile_catalog.db.`,
      { cause },
    );
  } finally {
    database?.close();
  }
}
