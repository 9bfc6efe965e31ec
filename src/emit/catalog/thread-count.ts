// A DuckDB thread reads one file at a time and waits for each of its requests, so with a thread for each core a query
// over many small files in S3 is almost all waiting.
import { sql } from "../../duckdb/sql.ts";

/** Enough that planning and decoding, rather than waiting, take most of a query's time. */
const MOST_THREADS = 64;
/** A thread holds a few read buffers of up to 32 MiB, and its share of an aggregate or a sort. */
const MIB_FOR_A_THREAD = 128;

/** The threads for reading S3 under this memory limit. */
export const threadsFor = (memoryMib: number) => Math.min(MOST_THREADS, Math.floor(memoryMib / MIB_FOR_A_THREAD));

// DuckDB gives the limit as text, such as `12.4 GiB`. Any other unit leaves the threads as they are.
const LIMIT = sql`current_setting('memory_limit')`;
const LIMIT_IN_MIB = sql`TRY_CAST(split_part(${LIMIT}, ' ', 1) AS DOUBLE)
  * 1024 ** (list_position(['MiB', 'GiB', 'TiB', 'PiB'], split_part(${LIMIT}, ' ', 2)) - 1)`;

/**
 * DuckDB 2.0 opens files on a pool of its own, with four threads a core. Earlier versions refuse the setting, and SQL has
 * no way to set it on one version only.
 */
export const SET_ASYNC_THREADS = sql`SET GLOBAL async_threads = greatest(current_setting('async_threads'), current_setting('threads'))`;

/** Raises the threads as far as the memory limit allows, and never lowers them. */
export const SET_THREADS = sql`-- Reads from S3 mostly wait, so use up to ${MOST_THREADS} threads: one for each ${MIB_FOR_A_THREAD} MiB of the memory limit.
-- On DuckDB 2.0, follow this with: ${SET_ASYNC_THREADS}
SET GLOBAL threads = greatest(current_setting('threads'), least(${MOST_THREADS}, floor(coalesce(
  ${LIMIT_IN_MIB}, 0) / ${MIB_FOR_A_THREAD})))::BIGINT`;
