import type { DuckDBConnection } from "@duckdb/node-api";
import pLimit from "p-limit";
import { type CatalogFileOptions, withCatalogFile } from "../build/catalog-file.ts";
import type { StoredCatalog } from "../build/stored-catalog.ts";
import { interruptOn, WITH_EXTENSIONS, withoutQuotedLine } from "../duckdb/engine.ts";
import type { Sql } from "../duckdb/sql.ts";
import type { SetupTable } from "../emit/catalog/connection-setup.ts";
import { CatalogError, messageOf } from "../model/errors.ts";
import { versionOf } from "../query/duckdb-version.ts";
import { setUpWithKeys } from "../query/s3-access.ts";
import type { Aws } from "../storage/aws/clients.ts";

/** A catalog, open as its users have it. Its calls run one after another. */
export interface BuiltCatalog {
  readonly stored: StoredCatalog;
  /** Runs the connection's set-up for these tables. Doing so again renews the credentials. */
  setUp(tables: readonly SetupTable[], aws: Aws): Promise<void>;
  /** The query must give text only. */
  run(query: Sql): Promise<string[][]>;
}

export function withBuiltCatalog<T>(
  { catalog, ...options }: CatalogFileOptions & { readonly catalog: string },
  use: (catalog: BuiltCatalog) => Promise<T>,
): Promise<T> {
  function useOpened(stored: StoredCatalog, connection: DuckDBConnection): Promise<T> {
    const stopWatching = interruptOn(options.signal, connection);
    return use(builtCatalog(connection, stored, options.signal)).finally(stopWatching);
  }
  return withCatalogFile(catalog, useOpened, { ...options, engineSettings: WITH_EXTENSIONS });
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
