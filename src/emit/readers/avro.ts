import { name, type Sql, sql, text } from "../../duckdb/sql.ts";
import { typeSql } from "../../duckdb/types.ts";
import type { Column, ColumnType } from "../../model/columns.ts";
import { foldName } from "../../model/names.ts";
import { mapLeaves } from "./leaves.ts";
import type { Reader } from "./reader.ts";

/** Where a field called `filename` goes, since that name is the file's. */
const RENAMED_FIELD = name("$filename");

/** The types in which Avro stores dates, times and decimals. Older extensions hand them over undecoded. */
const UNDECODED: Partial<Record<ColumnType["kind"], Sql>> = {
  date: sql`'INTEGER'`,
  timestamp: sql`'BIGINT'`,
  decimal: sql`'BLOB'`,
};

const isFilename = (column: Column) => foldName(column.name) === "filename";

/**
 * Avro, through DuckDB's extension, which takes the fields from the first file. A column that this file lacks is left
 * to fail, since filling it with NULL would hide the values in later files.
 */
export function avroReader(columns: readonly Column[]): Reader {
  return {
    scan: columns.some(isFilename)
      ? scanWithFilenameField
      : (files) => sql`read_avro(${files}, filename = true, hive_partitioning = false)`,
    columns: columns.map((column) => {
      const field = isFilename(column) ? RENAMED_FIELD : name(column.name);
      const value = mapLeaves(field, column.type, (leaf, type) => decoded(leaf, type, column.name));
      return sql`CAST(${value} AS ${typeSql(column.type)})`;
    }),
  };
}

/** DuckDB would test a filter on the field against each file's path. `random()` keeps such a filter above the scan. */
function scanWithFilenameField(files: Sql): Sql {
  return sql`(SELECT * EXCLUDE (filename, "$file"), CASE WHEN random() < 2 THEN filename END AS ${RENAMED_FIELD}, "$file" AS filename
        FROM read_avro(${files}, filename = '$file', hive_partitioning = false))`;
}

function decoded(leaf: Sql, type: ColumnType, column: string): Sql | undefined {
  const undecoded = UNDECODED[type.kind];
  if (!undecoded) return undefined;
  const message = `The Avro field ${column} was not read as a ${type.kind}. It needs that logical type, and DuckDB 1.5.3 or later.`;
  // A cast from TIMESTAMPTZ would follow the session's zone.
  const inUtc =
    type.kind === "timestamp"
      ? sql` WHEN 'TIMESTAMP WITH TIME ZONE' THEN make_timestamp(epoch_us(CAST(${leaf} AS TIMESTAMPTZ)))`
      : sql``;
  return sql`CASE typeof(${leaf}) WHEN ${undecoded} THEN error(${text(message)})${inUtc} ELSE CAST(${leaf} AS ${typeSql(type)}) END`;
}
