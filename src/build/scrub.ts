import type { DuckDBConnection } from "@duckdb/node-api";
import { PIECES_IN_BLOCK } from "../duckdb/metadata-blocks.ts";
import { name, sql, text } from "../duckdb/sql.ts";

const MACRO_BYTES = 1 << 20;

/**
 * Overwrites the free space of the current database, where DuckDB leaves the bytes of whatever was dropped. It stores
 * macros in free pieces of metadata and then in free blocks, so macros of that size reach all of it. They are gone at
 * the next checkpoint.
 */
export async function scrubFreeSpace(connection: DuckDBConnection, alias: string): Promise<void> {
  await connection.run("CHECKPOINT");
  const result = await connection.runAndReadAll(sql`
    SELECT block_size * (free_blocks + (SELECT sum(free_blocks) FROM pragma_metadata_info(${text(alias)})) / ${PIECES_IN_BLOCK})
    FROM pragma_database_size() WHERE database_name = ${text(alias)}`);
  const macros = Math.ceil(Number(result.getRows()[0]?.[0]) / MACRO_BYTES);
  const filler = text(" ".repeat(MACRO_BYTES));
  const names = Array.from({ length: macros }, (_, index) => name("_catalog", `$filler${index}`));
  for (const macro of names) await connection.run(sql`CREATE MACRO ${macro}() AS ${filler}`);
  await connection.run("CHECKPOINT");
  for (const macro of names) await connection.run(sql`DROP MACRO ${macro}`);
}
