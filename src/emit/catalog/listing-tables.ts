// The `_catalog` schema, a stored format: docs/catalog.md describes it. Rows travel as JSON in string literals, which
// DuckDB loads many times faster than VALUES lists or an appender.

import { join, name, type Sql, sql, text, verbatim } from "../../duckdb/sql.ts";
import { formatName } from "../../model/definition.ts";
import {
  type CatalogTable,
  countBytes,
  countFiles,
  countPartitions,
  type DataFile,
  type Snapshot,
  sortTables,
} from "../../model/snapshot.ts";
import { withoutTextRanges } from "../../model/statistics.ts";
import type { CatalogView, NamedView } from "../../model/views.ts";
import type { EmitOptions } from "../options.ts";
import { asScript, storedSetup } from "./connection-setup.ts";

export const FORMAT_VERSION = 2;

/** The rows or files in one statement, which bounds the memory that loading it takes. */
export const BATCH = 25_000;

const OWNER = { schema_name: "VARCHAR", table_name: "VARCHAR" };

const TABLES = {
  build: { format_version: "INTEGER", built_at: "TIMESTAMP", options: "VARCHAR" },
  tables: {
    ...OWNER,
    source: "VARCHAR",
    source_database: "VARCHAR",
    source_table: "VARCHAR",
    location: "VARCHAR",
    format: "VARCHAR",
    partition_keys: "VARCHAR[]",
    partitions: "BIGINT",
    files: "BIGINT",
    bytes: "BIGINT",
    row_count: "BIGINT",
    listed_at: "TIMESTAMP",
    stale: "BOOLEAN",
    details: "VARCHAR",
  },
  listing: {
    ...OWNER,
    partition_id: "INTEGER",
    partition_values: "VARCHAR[]",
    partition_time: "TIMESTAMP",
    prefix: "VARCHAR",
    files: "BIGINT",
    bytes: "BIGINT",
    row_count: "BIGINT",
    column_ranges: "MAP(VARCHAR, STRUCT(min VARCHAR, max VARCHAR))",
    reading: "VARCHAR",
    names: "VARCHAR[]",
    sizes: "BIGINT[]",
    modified_ms: "BIGINT[]",
    file_details: "VARCHAR",
  },
  views: {
    schema_name: "VARCHAR",
    view_name: "VARCHAR",
    source_database: "VARCHAR",
    source_table: "VARCHAR",
    file: "VARCHAR",
    kind: "VARCHAR",
    dialect: "VARCHAR",
    stale: "BOOLEAN",
    sql: "VARCHAR",
    details: "VARCHAR",
  },
  problems: {
    source_database: "VARCHAR",
    source_table: "VARCHAR",
    status: "VARCHAR",
    code: "VARCHAR",
    message: "VARCHAR",
    objects: "BIGINT",
  },
} as const;

type TableName = keyof typeof TABLES;
/** A TIMESTAMP is given in epoch milliseconds. */
type Row<T extends TableName> = { [Column in keyof (typeof TABLES)[T]]?: unknown };

/** Makes `_catalog` anew, and empty. */
export function openingStatements(): Sql[] {
  const tables = Object.entries(TABLES).map(([table, columns]) => {
    const list = Object.entries(columns).map(([column, type]) => sql`${name(column)} ${verbatim(type)}`);
    return sql`CREATE OR REPLACE TABLE _catalog.${name(table)} (${join(list)})`;
  });
  const files = sql`CREATE OR REPLACE VIEW _catalog.files AS
SELECT schema_name, table_name, partition_id, partition_values, partition_time,
  prefix || unnest(names) AS path, unnest(sizes) AS size, epoch_ms(unnest(modified_ms)) AS modified
FROM _catalog.listing`;
  return [sql`CREATE SCHEMA IF NOT EXISTS _catalog`, ...tables, files];
}

/** An INSERT whose rows are JSON texts. A script quotes them; a connection binds them, which skips the parser. */
export interface Insert {
  readonly texts: readonly string[];
  statement(quote: (json: string, index: number) => Sql): Sql;
}

/** The `_catalog` rows of these tables. */
export function* listingStatements(tables: readonly CatalogTable[]): Generator<Sql> {
  for (const { statement } of listingInserts(tables)) yield statement(text);
}

export function* listingInserts(tables: readonly CatalogTable[]): Generator<Insert> {
  yield* insert("tables", tables.map(tableRow));
  yield* insert("listing", listingRows(tables), (row) => row.files as number);
  yield* insert(
    "problems",
    tables.flatMap(({ definition, notes }) =>
      notes.map(({ code, message, count }) => ({
        source_database: definition.database,
        source_table: definition.name,
        status: "note",
        code,
        message,
        objects: count,
      })),
    ),
  );
}

/** With what a build stores for later ones, as JSON. */
type Report = Snapshot & { readonly builtWith?: unknown; readonly seal?: unknown };

/** The report and the build's own row, which comes last and so marks a catalog as whole. */
export function closingStatements(report: Report, options: EmitOptions = {}): Sql[] {
  const problems = report.problems.map(({ database, table, status, code, message }) => ({
    source_database: database,
    source_table: table,
    status,
    code,
    message,
  }));
  const { partitionTime, proxy, secrets, profile } = options;
  const setup = asScript(storedSetup(report.tables, options));
  const build = {
    format_version: FORMAT_VERSION,
    built_at: report.builtAt,
    options: JSON.stringify({
      partitionTime,
      proxy,
      secrets,
      profile,
      setup,
      builtWith: report.builtWith,
      seal: report.seal,
    }),
  };
  const views = [...(report.views ?? []), ...sortTables(report.skippedViews ?? [])].map(viewRow);
  const inserts = [...insert("views", views), ...insert("problems", problems), ...insert("build", [build])];
  return inserts.map(({ statement }) => statement(text));
}

/** One that was skipped has only its definition. */
function viewRow({
  schema,
  view,
  kind,
  dialect,
  stale,
  sql: query,
  ...details
}: NamedView & Partial<CatalogView>): Row<"views"> {
  const { database, name: table, file } = details.definition;
  return {
    schema_name: schema,
    view_name: view,
    source_database: database,
    source_table: table,
    file: file?.path,
    kind,
    dialect,
    stale: stale === true,
    sql: query,
    details: JSON.stringify(details),
  };
}

function tableRow(table: CatalogTable): Row<"tables"> {
  const { definition, partitions, timed, buckets, notes } = table;
  const analysed = partitions.length > 0 && partitions.every((partition) => partition.statistics);
  return {
    schema_name: table.schema,
    table_name: table.view,
    source: definition.source,
    source_database: definition.database,
    source_table: definition.name,
    location: definition.location,
    format: formatName(definition),
    partition_keys: definition.keys.map((key) => key.name),
    partitions: countPartitions(partitions),
    files: countFiles(partitions),
    bytes: countBytes(partitions),
    row_count: analysed ? partitions.reduce((rows, { statistics }) => rows + (statistics?.rows ?? 0), 0) : null,
    listed_at: table.listedAt,
    stale: table.stale === true,
    details: JSON.stringify({ definition, timed, fresh: table.fresh, mirror: table.mirror, buckets, notes }),
  };
}

/** One row for each partition, or several where it has more files than fit in a batch. */
function* listingRows(tables: readonly CatalogTable[]): Generator<Row<"listing">> {
  for (const { schema, view, definition, partitions } of tables) {
    for (const [id, partition] of partitions.entries()) {
      const { statistics } = partition;
      for (let start = 0; start < partition.files.length; start += BATCH) {
        const files = partition.files.slice(start, start + BATCH);
        yield {
          schema_name: schema,
          table_name: view,
          partition_id: id,
          partition_values: partition.values,
          partition_time: partition.time,
          prefix: partition.prefix,
          files: files.length,
          bytes: files.reduce((bytes, file) => bytes + file.size, 0),
          row_count: statistics && (start === 0 ? statistics.rows : 0),
          column_ranges: statistics && withoutTextRanges(statistics.ranges, definition.columns),
          reading: JSON.stringify(partition.reading),
          names: files.map((file) => file.name),
          sizes: files.map((file) => file.size),
          modified_ms: files.map((file) => file.modified),
          file_details: detailsOf(files),
        };
      }
    }
  }
}

/** Whether the file has any of the optional fields. */
export function hasDetails(file: DataFile): boolean {
  for (const field in file) if (field !== "name" && field !== "size" && field !== "modified") return true;
  return false;
}

/** Each file's optional fields, such as its bounds, as JSON; nothing where no file has any. */
function detailsOf(files: readonly DataFile[]): string | undefined {
  if (!files.some(hasDetails)) return undefined;
  return JSON.stringify(files.map(({ name: _name, size: _size, modified: _modified, ...details }) => details));
}

function* insert<T extends TableName>(
  table: T,
  rows: Iterable<Row<T>>,
  sizeOf = (_row: Row<T>) => 1,
): Generator<Insert> {
  const columns = Object.entries(TABLES[table]);
  for (const batch of batches(rows, sizeOf)) {
    const texts = columns.map(([column]) => JSON.stringify(batch.map((row) => row[column as keyof Row<T>])));
    const statement: Insert["statement"] = (quote) => {
      const values = columns.map(([column, type], index) => {
        const structure = text(JSON.stringify([type === "TIMESTAMP" ? "BIGINT" : type]));
        const value = sql`unnest(from_json(${quote(texts[index] as string, index)}, ${structure}))`;
        return sql`${type === "TIMESTAMP" ? sql`epoch_ms(${value})` : value} AS ${name(column)}`;
      });
      return sql`INSERT INTO _catalog.${name(table)} SELECT\n  ${join(values, ",\n  ")}`;
    };
    yield { texts, statement };
  }
}

function* batches<T>(items: Iterable<T>, sizeOf: (item: T) => number): Generator<T[]> {
  let batch: T[] = [];
  let size = 0;
  for (const item of items) {
    batch.push(item);
    size += sizeOf(item);
    if (size < BATCH) continue;
    yield batch;
    batch = [];
    size = 0;
  }
  if (batch.length > 0) yield batch;
}
