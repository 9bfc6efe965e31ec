// A DuckDB thread reads one file at a time and waits for each of its requests, so with a thread for each core a query
// over many small files in S3 is almost all waiting.
import { type Sql, sql } from "../../duckdb/sql.ts";
import { traitsOf } from "../../model/format-traits.ts";
import type { TableSnapshot } from "../../model/snapshot.ts";

/** Enough that planning and decoding, rather than waiting, take most of a query's time. */
const MOST_THREADS = 64;

/** In MiB: what one thread needs of the memory limit, and what is set aside first. */
interface Budget {
  readonly forAThread: number;
  readonly reserved: number;
}

/** A row group's columns, and a share of an aggregate or a sort. */
const BINARY: Budget = { forAThread: 128, reserved: 0 };
/** A reader of JSON holds two buffers of 64 MiB. Each query's own thread reads too, so there is room for six at once. */
const TEXT: Budget = { forAThread: 160, reserved: 1024 };

export function readsText(tables: readonly Pick<TableSnapshot, "definition">[]): boolean {
  return tables.some(({ definition }) => traitsOf(definition.format).files === "text");
}

/** The threads for reading S3 under this memory limit. */
export function threadsFor(memoryMib: number, hasText: boolean): number {
  const { forAThread, reserved } = hasText ? TEXT : BINARY;
  return Math.max(1, Math.min(MOST_THREADS, Math.floor((memoryMib - reserved) / forAThread)));
}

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
export function setThreads(hasText: boolean): Sql {
  const { forAThread, reserved } = hasText ? TEXT : BINARY;
  return sql`-- Reads from S3 mostly wait, so use up to ${MOST_THREADS} threads, as far as the memory limit allows.
-- On DuckDB 2.0, follow this with: ${SET_ASYNC_THREADS}
SET GLOBAL threads = greatest(current_setting('threads'), least(${MOST_THREADS}, floor((coalesce(
  ${LIMIT_IN_MIB}, 0) - ${reserved}) / ${forAThread})))::BIGINT`;
}
