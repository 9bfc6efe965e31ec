import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { DuckDBConnection } from "@duckdb/node-api";
import { withEngine } from "../duckdb/engine.ts";
import { name, sql, text } from "../duckdb/sql.ts";
import { CatalogError, messageOf } from "../model/errors.ts";
import { openStoredCatalog, type StoredCatalog } from "./stored-catalog.ts";

/** The name under which `withCatalogFile` attaches the file. */
export const CATALOG_ALIAS = "built";

/** Opens a built catalog file read-only for as long as `use` runs. */
export function withCatalogFile<T>(
  path: string,
  use: (catalog: StoredCatalog, connection: DuckDBConnection) => Promise<T> | T,
): Promise<T> {
  const unreadable = (why: string, cause?: unknown) =>
    new CatalogError("not-a-catalog", `${path} ${why}; give --catalog a local file from \`glue-duckdb build\`.`, {
      cause,
    });
  if (!existsSync(path)) throw unreadable("does not exist");
  return withEngine(async (connection) => {
    await connection
      .run(sql`ATTACH ${text(resolve(path))} AS ${name(CATALOG_ALIAS)} (TYPE duckdb, READ_ONLY)`)
      .catch((cause) => {
        throw unreadable(`cannot be opened (${messageOf(cause).split("\n")[0]})`, cause);
      });
    const catalog = await openStoredCatalog(connection, CATALOG_ALIAS);
    if (!catalog) throw unreadable("holds no catalog");
    return use(catalog, connection);
  });
}
