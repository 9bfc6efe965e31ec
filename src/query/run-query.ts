import type { DuckDBConnection } from "@duckdb/node-api";
import { interruptOn, openEngine, WITH_EXTENSIONS, withoutQuotedLine } from "../duckdb/engine.ts";
import type { Sql } from "../duckdb/sql.ts";
import { CatalogError, UsageError } from "../model/errors.ts";
import { versionOf } from "./duckdb-version.ts";
import type { Read } from "./prune/prune.ts";
import { tablesRead } from "./rewrite.ts";
import type { Rewriter, RewriterOptions } from "./rewriter.ts";
import { setUpWithKeys } from "./s3-access.ts";

interface QueryOptions extends RewriterOptions {
  /** Runs the rewritten query, and gives its result as text. */
  format(connection: DuckDBConnection, query: Sql): AsyncIterable<string>;
  onRetry(): void;
}

/** Output cannot be taken back, so this many characters of it wait in case the query has to be run again. */
const HELD_BACK = 1 << 20;

const FILE_GONE = /No files found that match|No such file or directory|Cannot open file|HTTP 404|\b404 \(|NoSuchKey/;

/** The next step after some of DuckDB's errors. */
const ADVICE = [
  [/^Catalog Error: Table (Function )?with name/, "Name a table as glue.database.table, and filter it with WHERE."],
  [/not utf-8 encoded/i, "A catalog that mirrors the table (build --mirror) reads such bytes as Athena does."],
] as const;

/** Rewrites and runs a query. If a listed file has gone, it lists again and tries once more. */
export async function* runQuery(source: string, rewriter: Rewriter, options: QueryOptions): AsyncGenerator<string> {
  for (const isRetry of [false, true]) {
    const { sql: query, statements, reads } = await rewriter.rewrite(source);
    if (statements > 1)
      throw new UsageError("`query` runs one statement; give it one, or run the script from `rewrite`.");
    let held = "";
    let printed = false;
    try {
      for await (const chunk of execute(query, reads, rewriter, options)) {
        held += chunk;
        if (!printed && held.length < HELD_BACK) continue;
        printed = true;
        yield held;
        held = "";
      }
      yield held;
      return;
    } catch (error) {
      if (!(error instanceof CatalogError && error.code === "file-gone")) throw error;
      for (const { reference } of reads) rewriter.tables.forget(reference.database, reference.table);
      if (printed)
        throw new CatalogError(error.code, `The output is incomplete; run the query again. ${error.message}`);
      if (isRetry) throw error;
      options.onRetry();
    }
  }
}

async function* execute(query: Sql, reads: readonly Read[], { session }: Rewriter, options: QueryOptions) {
  const { signal } = options;
  const engine = await openEngine(WITH_EXTENSIONS);
  const { connection } = engine;
  const stopWatching = interruptOn(signal, connection);
  try {
    const duckdbVersion = await versionOf(connection);
    const redact = await setUpWithKeys(connection, tablesRead(reads), session.aws, { ...options, duckdbVersion });
    try {
      signal?.throwIfAborted();
      yield* options.format(connection, query);
    } catch (error) {
      signal?.throwIfAborted();
      const message = withoutQuotedLine(redact(error));
      const gone = /^(IO|HTTP) Error/.test(message) && FILE_GONE.test(message);
      if (gone) throw new CatalogError("file-gone", message);
      const advice = ADVICE.find(([pattern]) => pattern.test(message))?.[1];
      throw new CatalogError("query-failed", advice ? `${message} ${advice}` : message);
    }
  } finally {
    stopWatching();
    engine.close();
  }
}
