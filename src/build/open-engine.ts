// The DuckDB that a build works in. Freeing a catalog of thousands of views takes about as long as loading it, so a
// process that is about to end leaves that to the operating system.
import { open } from "node:fs/promises";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import type { DuckDBConnection } from "@duckdb/node-api";
import { type Engine, openEngine } from "../duckdb/engine.ts";
import { name, sql } from "../duckdb/sql.ts";
import { attach, detach } from "./database.ts";

export interface Connections {
  readonly connection: DuckDBConnection;
  /** Opens another, which is closed with the engine. */
  connect(): Promise<DuckDBConnection>;
}

const FILES_WORTH_THREADS = 50_000;
/** Each needs its share of the memory limit. */
const MOST_THREADS = 4;

let isLeftToExit = false;
/** Keeps them from the garbage collector. */
const leftOpen = new Set<Engine>();

/** For the command line: a build that succeeds does not free its engine. */
export function leaveEnginesToExit(): void {
  // Windows can neither rename nor remove a file that DuckDB has open.
  isLeftToExit = process.platform !== "win32";
}

function leaveOpen(engine: Engine): void {
  leftOpen.add(engine);
  // When it has nothing left to do. If Node then ended by itself, it would free the engine after all.
  process.once("beforeExit", () => process.exit());
}

/** `folder` takes what DuckDB spills to disk. */
export async function withBuildEngine<T>(folder: string, use: (connections: Connections) => Promise<T>): Promise<T> {
  const engine = await openEngine({
    // Each checkpoint writes every view and macro again, so DuckDB is kept from making any before the end.
    checkpoint_threshold: "1TB",
    // Nearly every statement is one task. Whenever a worker took it, the calling thread would spin until it was done.
    threads: "1",
    // A listing's rows are then compressed as they come, beside other work, and not all at the end.
    write_buffer_row_group_count: "1",
    temp_directory: join(folder, "spill"),
  });
  const others: DuckDBConnection[] = [];
  async function connect(): Promise<DuckDBConnection> {
    const connection = await engine.connect();
    others.push(connection);
    return connection;
  }
  try {
    const result = await use({ connection: engine.connection, connect });
    if (isLeftToExit) leaveOpen(engine);
    return result;
  } finally {
    for (const connection of others) connection.closeSync();
    if (!leftOpen.has(engine)) engine.close();
  }
}

/** Lets DuckDB compare and compress a listing of this many files on several threads, if that is worth it. */
export async function addThreadsFor(connection: DuckDBConnection, files: number): Promise<void> {
  if (files < FILES_WORTH_THREADS) return;
  await connection.run(sql`SET threads = ${Math.min(availableParallelism(), MOST_THREADS)}`);
}

/** After a database's last checkpoint: DuckDB writes no more to its file, and other programs may open it. */
export async function letGo(connection: DuckDBConnection, alias: string, path: string): Promise<void> {
  if (isLeftToExit) {
    await connection.run("PRAGMA disable_checkpoint_on_shutdown");
    // A process loses its lock on a file when it closes any handle on it.
    await (await open(path)).close();
  } else {
    await connection.run(sql`USE ${name(await attach(connection, "idle", ":memory:"))}`);
    await detach(connection, alias);
  }
}
