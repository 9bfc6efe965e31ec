import type { Sql } from "../../duckdb/sql.ts";

/**
 * How one file format is read. A table's SQL is
 *
 *     SELECT <columns>, <keys> FROM <layers over source>
 *
 * where `source` is a UNION ALL of up to some hundred `SELECT *, <keys> FROM <scan(files)>`. DuckDB binds `scan` once
 * per branch, so it should be small; decoding belongs in `layers` and `columns`, which stand once above the union.
 * The names `filename`, `key0`, `key1`, ..., `key_slot` and `key_time` belong to the table.
 */
export interface Reader {
  /**
   * One table function call over a list of paths. It gives `filename`, and opens no file to bind. `rows` is a hint for
   * the planner.
   */
  scan(files: Sql, rows?: number): Sql;
  /** What a branch selects from `scan` in place of `*`. DuckDB hands a filter on such an expression to the scan. */
  readonly scanned?: Sql;
  /** Where set, `scan` must be given at most this many files, all of one partition. It may then be a subquery. */
  readonly filesPerScan?: number;
  /**
   * What stands between `source` and `columns`, innermost first: records unnested, blank lines dropped, text parsed
   * once. Each layer keeps the table's own columns, and lets filters on them through.
   */
  readonly layers?: readonly Layer[];
  /** One expression for each column given, hidden ones too, of exactly that column's type. */
  readonly columns: readonly Sql[];
}

/** `SELECT <select> FROM <the layer below> WHERE <where>`. */
export interface Layer {
  readonly select: Sql;
  readonly where?: Sql;
}
