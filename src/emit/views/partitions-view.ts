import { deferred, join, name, type Sql, sql, text } from "../../duckdb/sql.ts";
import { typeSql } from "../../duckdb/types.ts";
import { foldName, partitionsViewName } from "../../model/names.ts";
import { type CatalogTable, countFiles, type Partition } from "../../model/snapshot.ts";
import { BATCH } from "../catalog/listing-tables.ts";
import type { EmitOptions } from "../options.ts";
import { partitionColumns } from "./key-values.ts";
import { hasPartitionTime } from "./view-columns.ts";

/** A column of `$partitions` gives way to a key of the same name. */
export function measureName(wanted: string, keys: readonly { readonly name: string }[]): string {
  return keys.some((key) => foldName(key.name) === wanted) ? measureName(`_${wanted}`, keys) : wanted;
}

/** The columns of `$partitions` after the keys; the last two only where there are statistics. */
const MEASURES = [
  { wanted: "file_count", plain: sql`p.files`, merged: sql`sum(p.files)::BIGINT` },
  { wanted: "total_bytes", plain: sql`p.bytes`, merged: sql`sum(p.bytes)::BIGINT` },
  {
    wanted: "row_count",
    plain: sql`p.row_count`,
    merged: sql`CASE WHEN count(p.row_count) = count(*) THEN sum(p.row_count)::BIGINT END`,
  },
  {
    wanted: "column_ranges",
    plain: sql`p.column_ranges`,
    merged: sql`CASE WHEN count(DISTINCT p.partition_id) = 1 THEN any_value(p.column_ranges) END`,
  },
];

/** Whether two rows of the listing may have the same key values. A view that need not merge them is made sooner. */
function mayRepeatValues(partitions: readonly Partition[]): boolean {
  if (countFiles(partitions) > BATCH) return true;
  return new Set(partitions.map(({ values }) => JSON.stringify(values))).size < partitions.length;
}

export function partitionsView(table: CatalogTable, options: EmitOptions): Sql {
  const { definition } = table;
  const withHidden = { ...definition, keys: [...definition.keys, ...(definition.hiddenKeys ?? [])] };
  const columns = partitionColumns({ definition: withHidden }, hasPartitionTime(table, options));
  const keys = columns.map(({ name: key, type, isTime }, index) =>
    isTime
      ? sql`p.partition_time AS ${name(key)}`
      : sql`p.partition_values[${index + 1}]::${typeSql(type)} AS ${name(key)}`,
  );
  const merges = mayRepeatValues(table.partitions);
  // An Iceberg table always has row counts, so it keeps their columns while it is empty.
  const hasStatistics = definition.layout.kind === "iceberg" || table.partitions.some(({ statistics }) => statistics);
  const measures = MEASURES.slice(0, hasStatistics ? undefined : 2).map(
    ({ wanted, plain, merged }) => sql`${merges ? merged : plain} AS ${name(measureName(wanted, columns))}`,
  );
  const query = sql`SELECT ${join([...keys, ...measures])}
FROM _catalog.listing AS p WHERE p.schema_name = ${text(table.schema)} AND p.table_name = ${text(table.view)}${
    merges ? sql` GROUP BY ALL` : sql``
  }`;
  // Text is quicker to load than parsed SQL, and opening a catalog loads every view.
  const target = name(table.schema, partitionsViewName(table.view));
  return sql`CREATE OR REPLACE VIEW ${target} AS SELECT * FROM system.main.query(${deferred(query)})`;
}
