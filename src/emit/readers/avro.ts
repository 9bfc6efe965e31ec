import { name, sql } from "../../duckdb/sql.ts";
import { typeSql } from "../../duckdb/types.ts";
import type { Column } from "../../model/columns.ts";
import { mapLeaves } from "./leaves.ts";
import type { Reader } from "./reader.ts";

/**
 * Avro, through DuckDB's extension, which takes the fields from the first file. A column that this file lacks is left
 * to fail, since filling it with NULL would hide the values in later files.
 */
export function avroReader(columns: readonly Column[]): Reader {
  return {
    scan: (files) => sql`read_avro(${files}, filename = true, hive_partitioning = false)`,
    columns: columns.map(({ name: column, type }) => {
      // A cast from TIMESTAMPTZ would follow the session's zone.
      const inUtc = mapLeaves(name(column), type, (leaf, { kind }) =>
        kind === "timestamp" ? sql`make_timestamp(epoch_us(${leaf}))` : undefined,
      );
      return sql`CAST(${inUtc} AS ${typeSql(type)})`;
    }),
  };
}
