import { getHeapStatistics } from "node:v8";
import type { DuckDBConnection } from "@duckdb/node-api";

const HEAP_WORTH_A_SWEEP = 250e6;

/**
 * DuckDB would keep all that it has written in memory. Writing our own tables needs little for each thread. Only a
 * first build does no more than that: to read an earlier listing, or a user's tables, takes memory that cannot spill.
 */
export async function limitMemory(connection: DuckDBConnection): Promise<void> {
  await connection.run("SET threads = least(current_setting('threads'), 4); SET memory_limit = '256 MiB'");
}

/** In a large build, gives back what neither side needs. V8 and DuckDB each cannot see what the other is about to take. */
export async function releaseMemory(connection: DuckDBConnection): Promise<void> {
  if (getHeapStatistics().total_heap_size < HEAP_WORTH_A_SWEEP) return;
  // The CLI provides `gc`. In someone else's process it is there only under `node --expose-gc`.
  globalThis.gc?.();
  // Setting the limit makes DuckDB return the process's freed memory to the system.
  await connection.run("SET memory_limit = current_setting('memory_limit')");
}
