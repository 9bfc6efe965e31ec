import type { Sql } from "../../duckdb/sql.ts";

export interface QueryResult {
  readonly names: readonly string[];
  /** The queries ask for text only. NULL arrives as empty text, which is no value's spelling. */
  readonly rows: string[][];
}

export interface RunOptions {
  /** Cancels the query at the server, and then rejects with the signal's reason. */
  readonly signal: AbortSignal;
  /** Told the bytes that the query has scanned so far. */
  onScanned(bytes: number, isRunning: boolean): void;
}

/** Athena, or a Trino. */
export interface Remote {
  readonly name: "Athena" | "Trino";
  /** The engine's name for the Glue catalog, which stands before a table's database. */
  readonly dataSource: string;
  run(query: Sql, options: RunOptions): Promise<QueryResult>;
  close(): void;
}
