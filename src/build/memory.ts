import { getHeapStatistics } from "node:v8";
import type { DuckDBConnection } from "@duckdb/node-api";

const HEAP_BYTES_BEFORE_GC = 250e6;

/**
 * Without a limit, DuckDB keeps all that it has written in memory. Set it in a first build only: a rebuild also reads
 * the earlier listing and the user's tables, which takes memory that DuckDB cannot spill to disk.
 */
export async function limitMemory(connection: DuckDBConnection): Promise<void> {
  await connection.run("SET memory_limit = '256 MiB'");
}

/** In a large build, makes V8 and DuckDB return their unused memory, since neither knows that the other needs it. */
export async function releaseMemory(connection: DuckDBConnection): Promise<void> {
  if (getHeapStatistics().total_heap_size < HEAP_BYTES_BEFORE_GC) return;
  // The CLI provides `gc`. In someone else's process it is there only under `node --expose-gc`.
  globalThis.gc?.();
  // Setting the limit makes DuckDB return the process's freed memory to the system.
  await connection.run("SET memory_limit = current_setting('memory_limit')");
}
