import { open, readFile } from "node:fs/promises";
import { resolve } from "node:path";
import type { DuckDBConnection } from "@duckdb/node-api";
import pLimit from "p-limit";
import { attach } from "../build/database.ts";
import { sessionFor } from "../build/open-output.ts";
import { openStoredCatalog, type StoredCatalog } from "../build/stored-catalog.ts";
import { interruptOn, WITH_EXTENSIONS, withEngine, withoutQuotedLine } from "../duckdb/engine.ts";
import { name, type Sql, sql } from "../duckdb/sql.ts";
import type { SetupTable } from "../emit/catalog/connection-setup.ts";
import { isOurScript, withoutSetup } from "../emit/catalog/script.ts";
import { CatalogError, messageOf } from "../model/errors.ts";
import { isS3 } from "../model/location.ts";
import { versionOf } from "../query/duckdb-version.ts";
import { setUpWithKeys } from "../query/s3-access.ts";
import type { Aws } from "../storage/aws/clients.ts";
import type { AwsOptions } from "../storage/aws/settings.ts";

/** A catalog, open as its users have it. Its calls run one after another. */
export interface BuiltCatalog {
  readonly stored: StoredCatalog;
  /** Runs the connection's set-up for these tables. Doing so again renews the credentials. */
  setUp(tables: readonly SetupTable[], aws: Aws): Promise<void>;
  /** The query must give text only. */
  run(query: Sql): Promise<string[][]>;
}

interface OpenOptions extends AwsOptions {
  readonly catalog: string;
  readonly signal?: AbortSignal;
}

/** Enough of a file to hold a script's first line. */
const HEAD_BYTES = 256;

/** Opens a database or a script, local or in S3, for as long as `use` runs. */
export function withBuiltCatalog<T>(options: OpenOptions, use: (catalog: BuiltCatalog) => Promise<T>): Promise<T> {
  const { catalog, signal } = options;
  return withLocalCopy(options, (path) =>
    withEngine(async (connection) => {
      const stored = await load(connection, path).catch((cause) => {
        if (cause instanceof CatalogError) throw cause;
        throw notACatalog(catalog, `cannot be opened (${messageOf(cause).split("\n")[0]})`);
      });
      if (!stored) throw notACatalog(catalog, "holds no catalog");
      const stopWatching = interruptOn(signal, connection);
      return use(builtCatalog(connection, stored, signal)).finally(stopWatching);
    }, WITH_EXTENSIONS),
  );
}

function notACatalog(catalog: string, why: string): CatalogError {
  return new CatalogError("not-a-catalog", `${catalog} ${why}; give --catalog a file from \`glue-duckdb build\`.`);
}

async function withLocalCopy<T>(options: OpenOptions, use: (path: string) => Promise<T>): Promise<T> {
  if (!isS3(options.catalog)) return use(resolve(options.catalog));
  const { openS3Output } = await import("../build/outputs/s3-output.ts");
  const session = await sessionFor({ ...options, cache: false });
  const download = await openS3Output(options.catalog, session, true).finally(() => session.close());
  try {
    if (!download.existing) throw notACatalog(options.catalog, "does not exist");
    return await use(download.existing.path);
  } finally {
    download.close();
  }
}

/** Makes the catalog the connection's current database. */
async function load(connection: DuckDBConnection, path: string): Promise<StoredCatalog | undefined> {
  const file = await open(path);
  const head = await file.read(Buffer.alloc(HEAD_BYTES)).finally(() => file.close());
  const isScript = isOurScript(head.buffer.toString());
  const alias = await (isScript
    ? attach(connection, "built", ":memory:")
    : attach(connection, "built", path, sql`READ_ONLY`));
  await connection.run(sql`USE ${name(alias)}`);
  if (isScript) await connection.run(withoutSetup(await readFile(path, "utf8")));
  return openStoredCatalog(connection, alias);
}

function builtCatalog(connection: DuckDBConnection, stored: StoredCatalog, signal?: AbortSignal): BuiltCatalog {
  const oneAtATime = pLimit(1);
  const inTurn = <T>(work: () => Promise<T>) =>
    oneAtATime(() => {
      signal?.throwIfAborted();
      return work();
    });
  const redactions: ((error: unknown) => string)[] = [];
  const redact = (error: unknown) => redactions.reduce((message, hide) => hide(message), messageOf(error));
  return {
    stored: { ...stored, read: (table) => inTurn(() => stored.read(table)) },
    setUp: (tables, aws) =>
      inTurn(async () => {
        const options = { proxy: stored.options.proxy, duckdbVersion: await versionOf(connection) };
        redactions.push(await setUpWithKeys(connection, tables, aws, options));
      }),
    run: (query) =>
      inTurn(async () => {
        const result = await connection.runAndReadAll(query).catch((error) => {
          const message = withoutQuotedLine(redact(error));
          throw new CatalogError("query-failed", `The catalog's query failed: ${message}`);
        });
        return result.getRows() as string[][];
      }),
  };
}
