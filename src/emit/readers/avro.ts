import { name, type Sql, sql, text } from "../../duckdb/sql.ts";
import { typeSql } from "../../duckdb/types.ts";
import type { AvroDifference, AvroFormat } from "../../model/avro-format.ts";
import type { Column, ColumnType } from "../../model/columns.ts";
import { describeType } from "../../model/hive-types.ts";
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

const isFilename = (field: string) => foldName(field) === "filename";

/**
 * Avro, through DuckDB's extension, which takes the fields from the first file. A column that this file lacks is left
 * to fail, unless the build has found that all files of the scan lack it: NULL would hide the values in later ones.
 */
export function avroReader({ differences = [] }: AvroFormat, columns: readonly Column[]): Reader {
  const differenceOf = new Map(differences.map((difference) => [difference.column, difference]));
  const readsFilename = columns.some(({ name }) => isFilename(name) && differenceOf.get(name)?.kind !== "absent");
  return {
    scan: readsFilename
      ? scanWithFilenameField
      : (files) => sql`read_avro(${files}, filename = true, hive_partitioning = false)`,
    columns: columns.map((column) => {
      const value = fieldValue(column, differenceOf.get(column.name));
      return sql`CAST(${value} AS ${typeSql(column.type)})`;
    }),
  };
}

function fieldValue({ name: column, type }: Column, difference: AvroDifference | undefined): Sql {
  if (difference?.kind === "absent") return text(difference.default);
  if (difference?.kind === "misfit") {
    const fault = `: column ${column} is ${describeType(type)}, but the file has ${difference.fileType}; correct either one.`;
    return sql`error(filename || ${text(fault)})`;
  }
  const field = difference?.field ?? column;
  return mapLeaves(isFilename(field) ? RENAMED_FIELD : name(field), type, (leaf, part) => decoded(leaf, part, column));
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
