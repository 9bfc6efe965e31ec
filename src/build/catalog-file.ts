// Opens a built catalog for the commands that only read it.
import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { open, readFile } from "node:fs/promises";
import { resolve } from "node:path";
import type { DuckDBConnection } from "@duckdb/node-api";
import { type Settings, withEngine } from "../duckdb/engine.ts";
import { name, sql, text } from "../duckdb/sql.ts";
import { isOurScript, withoutSetup } from "../emit/catalog/script.ts";
import { CatalogError, messageOf } from "../model/errors.ts";
import { isS3 } from "../model/location.ts";
import type { AwsOptions } from "../storage/aws/settings.ts";
import { openStoredCatalog, type StoredCatalog } from "./stored-catalog.ts";

/** The AWS options serve a catalog in S3. */
export interface CatalogFileOptions extends AwsOptions {
  readonly signal?: AbortSignal;
  readonly engineSettings?: Settings;
}

/** The name of the catalog's database. No schema may have it, or `schema.table` would be ambiguous. */
export const CATALOG_ALIAS = `built_${randomUUID()}`;

/** Enough of a file to hold a script's first line. */
const HEAD_BYTES = 256;

/** Opens a database or a script, at a local path or `s3://bucket/key`, for as long as `use` runs. */
export function withCatalogFile<T>(
  location: string,
  use: (catalog: StoredCatalog, connection: DuckDBConnection, isScript: boolean) => Promise<T> | T,
  options: CatalogFileOptions = {},
): Promise<T> {
  return withLocalCopy(location, options, (path) =>
    withEngine(async (connection) => {
      const isScript = await load(connection, path).catch((cause) => {
        throw notACatalog(location, `cannot be opened (${messageOf(cause).split("\n")[0]})`, cause);
      });
      const catalog = await openStoredCatalog(connection, CATALOG_ALIAS);
      if (!catalog) throw notACatalog(location, "holds no catalog");
      return use(catalog, connection, isScript);
    }, options.engineSettings),
  );
}

function notACatalog(location: string, why: string, cause?: unknown): CatalogError {
  const message = `${location} ${why}; give --catalog a file from \`glue-duckdb build\`.`;
  return new CatalogError("not-a-catalog", message, { cause });
}

async function withLocalCopy<T>(location: string, options: CatalogFileOptions, use: (path: string) => Promise<T>) {
  if (!isS3(location)) {
    if (!existsSync(location)) throw notACatalog(location, "does not exist");
    return use(resolve(location));
  }
  const { sessionFor } = await import("./open-output.ts");
  const { openS3Output } = await import("./outputs/s3-output.ts");
  const session = await sessionFor({ ...options, cache: false });
  const download = await openS3Output(location, session, true).finally(() => session.close());
  try {
    if (!download.existing) throw notACatalog(location, "does not exist");
    return await use(download.existing.path);
  } finally {
    download.close();
  }
}

/** Makes the catalog the connection's current database, and gives whether it is a script. */
async function load(connection: DuckDBConnection, path: string): Promise<boolean> {
  const file = await open(path);
  const head = await file.read(Buffer.alloc(HEAD_BYTES)).finally(() => file.close());
  const isScript = isOurScript(head.buffer.toString());
  const alias = name(CATALOG_ALIAS);
  const attach = isScript
    ? sql`ATTACH ':memory:' AS ${alias}`
    : sql`ATTACH ${text(path)} AS ${alias} (TYPE duckdb, READ_ONLY)`;
  await connection.run(sql`${attach}; USE ${alias}`);
  if (isScript) await connection.run(withoutSetup(await readFile(path, "utf8")));
  return isScript;
}
