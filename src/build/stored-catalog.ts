import type { DuckDBConnection } from "@duckdb/node-api";
import { name, type Sql, sql, text } from "../duckdb/sql.ts";
import { FORMAT_VERSION } from "../emit/catalog/listing-tables.ts";
import type { EmitOptions } from "../emit/options.ts";
import type { Reading } from "../model/definition.ts";
import { CatalogError } from "../model/errors.ts";
import { nameKey } from "../model/names.ts";
import type { CatalogTable, DataFile, Partition, Problem, StoredTable } from "../model/snapshot.ts";
import { withoutTextRanges } from "../model/statistics.ts";
import { summarise, type TableSummary } from "../model/table-summary.ts";
import type { CatalogView, NamedView } from "../model/views.ts";
import type { BuiltWith } from "./built-with.ts";
import type { Seal } from "./seal.ts";

export interface StoredEntry extends StoredTable {
  readonly partitionCount: number;
}

export interface StoredCatalog {
  readonly builtAt: number;
  readonly options: EmitOptions;
  /** Absent in format 1, and where `toSql` or `attachCatalog` made the catalog. */
  readonly builtWith?: BuiltWith;
  readonly seal?: Seal;
  readonly problems: readonly Problem[];
  readonly tables: readonly StoredEntry[];
  /** Each comes after those that it reads. */
  readonly views: readonly CatalogView[];
  readonly skippedViews: readonly NamedView[];
  /** The table exactly as it was written. */
  read(table: StoredEntry): Promise<CatalogTable>;
  /** The partitions of many tables, in one query. */
  readListings(tables: readonly StoredEntry[]): Promise<ReadonlyMap<StoredEntry, readonly Partition[]>>;
}

/** Reads `_catalog` back from an attached database; nothing where it has none. */
export async function openStoredCatalog(
  connection: DuckDBConnection,
  database: string,
): Promise<StoredCatalog | undefined> {
  const from = (table: string) => name(database, "_catalog", table);
  const select = async <T>(query: Sql): Promise<T[]> => {
    const result = await connection.runAndReadAll(sql`SELECT to_json(found)::VARCHAR FROM (${query}) AS found`);
    return result.getRows().map(([json]) => JSON.parse(json as string, withoutNullFields));
  };

  // duckdb_columns() would go through the columns of every view.
  const present = await select<{ table: string }>(sql`
    SELECT table_name AS "table" FROM duckdb_tables() WHERE database_name = ${text(database)} AND schema_name = '_catalog'`);
  const has = async (table: string, column: string) =>
    present.some((found) => found.table === table) &&
    (await connection.runAndReadAll(sql`FROM ${from(table)} LIMIT 0`)).columnNames().includes(column);
  if (!(await has("build", "format_version"))) return undefined;
  // Format 1 has no such column.
  const fileDetails = (await has("listing", "file_details")) ? sql`file_details::JSON` : sql`NULL`;
  const [newer] = await select<{ version: number }>(
    sql`SELECT format_version AS version FROM ${from("build")} WHERE format_version > ${FORMAT_VERSION}`,
  );
  if (newer) {
    throw new CatalogError(
      "newer-format",
      `The catalog has format version ${newer.version}, and this glue-duckdb reads up to ${FORMAT_VERSION}; upgrade glue-duckdb.`,
    );
  }
  const [build] = await select<{ builtAt: number; options: string }>(
    sql`SELECT epoch_ms(built_at) AS "builtAt", options FROM ${from("build")}`,
  );
  if (!build) return undefined;

  const tables = await readEntries(connection, from("tables"));
  // Format 1 has no such table.
  const viewRows = (await has("views", "details"))
    ? await select<CatalogView & { details: string }>(sql`
        SELECT schema_name AS "schema", view_name AS "view", kind, dialect, nullif(stale, false) AS stale, sql, details
        FROM ${from("views")} ORDER BY rowid`)
    : [];
  const views = viewRows.map(({ details, ...view }): CatalogView => ({ ...view, ...JSON.parse(details) }));
  const { builtWith, seal, ...options } = JSON.parse(build.options);
  const readListings = (wanted: readonly StoredEntry[]) => listingsOf(connection, from("listing"), fileDetails, wanted);
  return {
    builtAt: build.builtAt,
    options,
    builtWith,
    seal,
    problems: await select<Problem>(sql`
      SELECT status, source_database AS "database", source_table AS "table", code, message
      FROM ${from("problems")} WHERE status <> 'note'`),
    tables,
    views: views.filter((view) => view.sql !== undefined),
    skippedViews: views.filter((view) => view.sql === undefined),
    async read(entry) {
      const { files: _files, bytes: _bytes, partitionCount: _partitionCount, ...table } = entry;
      return { ...table, partitions: (await readListings([entry])).get(entry) ?? [] };
    },
    readListings,
  };
}

async function listingsOf(
  connection: DuckDBConnection,
  listing: Sql,
  fileDetails: Sql,
  tables: readonly StoredEntry[],
) {
  const [only] = tables.length === 1 ? tables : [];
  const result = await connection.run(sql`
    SELECT json_array(schema_name, table_name, partition_id, partition_values, epoch_ms(partition_time), prefix, reading,
      row_count, column_ranges, names, sizes, modified_ms, ${fileDetails})::VARCHAR
    FROM ${listing} ${only ? sql`WHERE schema_name = ${text(only.schema)} AND table_name = ${text(only.view)}` : sql``}
    ORDER BY partition_id, rowid`);
  const found = new Map(
    tables.map((table) => {
      const partitions = new Map<number, Partition & { files: DataFile[] }>();
      return [nameKey(table.schema, table.view), { table, partitions }];
    }),
  );
  const readings = new Map<string, Reading>();
  for await (const chunk of result.yieldRows()) {
    for (const [json] of chunk) {
      const [schema, view, id, values, time, prefix, reading, rows, ranges, names, sizes, modified, details] =
        JSON.parse(json as string);
      const { table, partitions } = found.get(nameKey(schema, view)) ?? {};
      if (!table || !partitions) continue;
      if (reading !== null && !readings.has(reading)) readings.set(reading, JSON.parse(reading));
      const files = partitions.get(id)?.files ?? [];
      for (const [at, name] of names.entries()) {
        files.push({ name, size: sizes[at], modified: modified[at], ...details?.[at] });
      }
      if (partitions.has(id)) continue;
      const statistics = rows !== null && {
        statistics: { rows, ranges: withoutTextRanges(ranges, table.definition.columns) },
      };
      partitions.set(id, {
        values,
        time,
        prefix,
        files,
        ...(reading && { reading: readings.get(reading) }),
        ...statistics,
      });
    }
  }
  return new Map([...found.values()].map(({ table, partitions }) => [table, [...partitions.values()]]));
}

async function readEntries(connection: DuckDBConnection, tables: Sql): Promise<StoredEntry[]> {
  const result = await connection.runAndReadAll(sql`
    SELECT json_array(schema_name, table_name, files, bytes, epoch_ms(listed_at), partitions, stale)::VARCHAR, details
    FROM ${tables} ORDER BY schema_name, table_name`);
  return result.getRows().map(([columns, details]) => {
    const [schema, view, files, bytes, listedAt, partitionCount, stale] = JSON.parse(columns as string);
    const entry = { schema, view, files, bytes, listedAt, partitionCount, ...JSON.parse(details as string) };
    return stale ? { ...entry, stale } : entry;
  });
}

export function summariseStored(entry: StoredEntry): TableSummary {
  const { partitionCount, files, bytes } = entry;
  return { ...summarise(Object.assign({}, entry, { partitions: [] })), partitions: partitionCount, files, bytes };
}

function withoutNullFields(_key: string, value: unknown): unknown {
  return value ?? undefined;
}
