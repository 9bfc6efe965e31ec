import type { DuckDBConnection } from "@duckdb/node-api";
import { type CatalogOptions, discoverCatalog } from "../build/discover-catalog.ts";
import {
  describeObject,
  dropStatements,
  type Ownership,
  ownershipOf,
  takenNames,
  takenViews,
} from "../build/objects.ts";
import { openStoredCatalog } from "../build/stored-catalog.ts";
import { withoutTakenViews } from "../build/views/settle-views.ts";
import { name, type Sql, sql, text } from "../duckdb/sql.ts";
import { connectionSetup, directBuckets } from "../emit/catalog/connection-setup.ts";
import { catalogStatements } from "../emit/catalog/statements.ts";
import type { EmitOptions } from "../emit/options.ts";
import { checkProxy } from "../emit/options.ts";
import { CatalogError } from "../model/errors.ts";
import { ownedNames } from "../model/names.ts";
import type { CatalogTable, Problem, Snapshot } from "../model/snapshot.ts";
import { createAws } from "../storage/aws/clients.ts";
import { profileInUse } from "../storage/aws/profiles.ts";
import { versionOf } from "./duckdb-version.ts";
import { networkFor, setUpWithKeys } from "./s3-access.ts";

/** What `attachCatalog` needs of a connection. One from any version of `@duckdb/node-api` has it. */
export interface Connection {
  run(sql: string): Promise<unknown>;
  runAndReadAll(sql: string): Promise<{ getRows(): unknown[][] }>;
}

export interface AttachOptions extends CatalogOptions, EmitOptions {
  /** The DuckDB database that gets the catalog, `glue` by default. Where there is none, one is attached in memory. */
  readonly database?: string;
  /** Attach this snapshot, and discover nothing. */
  readonly snapshot?: Snapshot;
  /** False leaves your DuckDB's time zone, tuning, proxy and certificates as they are. */
  readonly settings?: boolean;
}

/**
 * Puts the catalog into the caller's own DuckDB, in one transaction. Calling it again replaces the catalog.
 *
 * @example
 * await attachCatalog(connection, { include: ["^sales$"] });
 * await connection.runAndReadAll("SELECT count(*) FROM glue.sales.orders");
 */
export async function attachCatalog(connection: Connection, options: AttachOptions = {}): Promise<Snapshot> {
  const { database = "glue", signal, onProgress } = options;
  checkProxy(options.proxy);
  let snapshot = options.snapshot ?? (await discoverCatalog(options));
  const run = (statement: Sql) => {
    signal?.throwIfAborted();
    onProgress?.({ kind: "statement", sql: statement });
    return connection.run(statement);
  };
  const failures = new Map<CatalogTable, Problem>();
  function onFailure(table: CatalogTable, problem: Problem): void {
    failures.set(table, problem);
    onProgress?.({ kind: "problem", problem });
  }
  await setUp(connection, snapshot, options, run);

  const restoreSearchPath = await searchPathStatement(connection);
  await run(sql`ATTACH IF NOT EXISTS ':memory:' AS ${name(database)}`);
  await run(sql`BEGIN`);
  try {
    await run(sql`USE ${name(database, "main")}`);
    const { ours, theirs } = await ownershipIn(connection as DuckDBConnection, snapshot);
    snapshot = withoutTakenViews(snapshot, takenViews(theirs), onProgress);
    for (const statement of dropStatements(ours)) await run(statement);
    for (const statement of catalogStatements(snapshot, options, onFailure)) await run(statement);
    await run(sql`COMMIT`);
  } catch (error) {
    // A failed COMMIT has already rolled back.
    await connection.run("ROLLBACK").catch(() => {});
    throw error;
  } finally {
    await connection.run(restoreSearchPath);
  }
  const tables = snapshot.tables.filter((table) => !failures.has(table));
  return { ...snapshot, tables, problems: [...snapshot.problems, ...failures.values()] };
}

/** The SQL that restores today's search path. USE comes first, as a bare schema means one of the current database. */
async function searchPathStatement(connection: Connection): Promise<Sql> {
  const result = await connection.runAndReadAll("SELECT current_database(), current_setting('search_path')");
  const [database = "", path] = result.getRows()[0] as string[];
  return path ? sql`USE ${name(database)}; SET search_path = ${text(path)}` : sql`RESET search_path`;
}

/** DuckDB's own credential chain refreshes itself, but knows nothing of an identity that was passed to us. */
async function setUp(
  connection: Connection,
  { tables }: Snapshot,
  options: AttachOptions,
  run: (statement: Sql) => Promise<unknown>,
): Promise<void> {
  const { proxy, secrets, settings } = options;
  const duckdbVersion = await versionOf(connection);
  const signsIn = secrets !== false && directBuckets(tables, options).length > 0;
  const passed = options.credentials || options.profile || options.s3Client;
  const profile = signsIn && !passed ? await profileInUse(undefined) : undefined;
  if (passed || profile?.beyondDuckDB) {
    const aws = createAws(options, options.signal);
    await setUpWithKeys(connection, tables, aws, { proxy, secrets, settings, duckdbVersion }).finally(() =>
      aws.close(),
    );
  } else {
    const network = await networkFor(tables, undefined, settings);
    const statements = connectionSetup(tables, {
      proxy,
      secrets,
      settings,
      duckdbVersion,
      network,
      profile: profile?.name,
    });
    for (const statement of statements) await run(statement);
  }
}

/** Tells an earlier catalog's objects from the caller's own, and throws if a table would replace one of those. */
async function ownershipIn(connection: DuckDBConnection, { tables }: Snapshot): Promise<Ownership> {
  const database = String((await connection.runAndReadAll("SELECT current_database()")).getRows()[0]?.[0]);
  const { ours, theirs } = await ownershipOf(connection, database, await openStoredCatalog(connection, database), "");
  const takenBy = takenNames(theirs);
  const [taken] = tables.flatMap((table) => ownedNames(table).flatMap((own) => takenBy(table.schema, own) ?? []));
  if (!taken) return { ours, theirs };
  throw new CatalogError(
    "name-taken",
    `The catalog would replace your ${describeObject(taken)} in ${database}; choose another database, or a viewPrefix.`,
  );
}
