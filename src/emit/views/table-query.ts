import { join, name, type Sql, sql, text } from "../../duckdb/sql.ts";
import { typeSql } from "../../duckdb/types.ts";
import type { Column } from "../../model/columns.ts";
import type { Reading, TableDefinition } from "../../model/definition.ts";
import { UnsupportedError } from "../../model/errors.ts";
import { traitsOf } from "../../model/format-traits.ts";
import { type FileFormat, isLive, type LiveFormat } from "../../model/formats.ts";
import { isFresh } from "../../model/fresh.ts";
import { groupBy } from "../../model/group-by.ts";
import { unmirroredPartitions } from "../../model/mirror.ts";
import { countFiles, type Partition, type TableSnapshot } from "../../model/snapshot.ts";
import type { EmitOptions } from "../options.ts";
import { checkProxy } from "../options.ts";
import { readerFor } from "../readers/index.ts";
import { fitLengths } from "../readers/leaves.ts";
import { splitByKnownTypes } from "../readers/parquet-sizes.ts";
import { type TextFiles, textFilesOf } from "../readers/text-files.ts";
import { cutPart } from "./bounded-branches.ts";
import { boundedColumns, partsOf } from "./bounded-columns.ts";
import { edgesOf, FILE, guardAround } from "./bounds-guard.ts";
import { type Branch, branchesOf } from "./branch-query.ts";
import { originalPath } from "./file-list.ts";
import { freshParts } from "./fresh-branches.ts";
import { type PartitionColumn, partitionColumns } from "./key-values.ts";
import { mirrorScan } from "./mirror-scan.ts";
import { hintBranch, MOST_FILES_TOLD } from "./row-hints.ts";
import { hasColumn, hasPartitionTime, inViewOrder, PATH, viewColumns } from "./view-columns.ts";

const UNION = "UNION ALL";

/** The files that one reader reads: `head`, any of the branches, and `tail` make a SELECT. */
export interface Scan {
  readonly head: Sql;
  readonly branches: readonly Branch[];
  readonly tail: Sql;
  /** What stands between two branches. */
  readonly union: string;
  /** Each branch lists folders or opens large files, so none should be bound needlessly. */
  readonly lists?: boolean;
}

export interface TablePlan {
  readonly columns: readonly PartitionColumn[];
  readonly scans: readonly Scan[];
  /** The table's columns with no rows. */
  readonly empty: Sql;
  /** Whether `"$path"` follows the view's columns. */
  readonly withPath: boolean;
}

/** DuckDB needs ten times a statement's size to parse it, which past this many files is the build's peak memory. */
const FILES_TO_COMPACT = 150_000;
/** DuckDB 1.4 nests a UNION, and refuses expressions deeper than 1,000. */
const MOST_READINGS = 500;

/** One self-contained SELECT with the view's columns, rows and pruning. */
export function tableQuery(table: TableSnapshot, options: EmitOptions = {}, withPath = false): Sql {
  const { scans, empty } = planTable(table, options, withPath && !hasColumn(table, PATH));
  return scans.length > 0 ? unionAll(scans.map(scanQuery)) : empty;
}

/** The scan over all of its branches. */
export function scanQuery({ head, branches, tail, union }: Scan): Sql {
  const queries = branches.map((branch) => branch.query);
  return sql`${head}${unionAll(queries, union)}${tail}`;
}

/** The plan's SQL gives the view's columns, then `"$path"` if it is wanted, and then any `buckets`. */
export function planTable(
  table: TableSnapshot,
  options: EmitOptions,
  withPath: boolean,
  buckets: readonly PartitionColumn[] = [],
): TablePlan {
  checkProxy(options.proxy);
  const { definition } = table;
  const path: Column[] = withPath ? [{ name: PATH, type: { kind: "string" } }] : [];
  const nulls = [...viewColumns(table, options), ...path, ...buckets].map(
    (c) => sql`NULL::${typeSql(c.type)} AS ${name(c.name)}`,
  );
  const empty = sql`SELECT ${join(nulls)} WHERE false`;
  const shown = partitionColumns(table, hasPartitionTime(table, options));
  const columns = [...shown, ...buckets];
  const { format } = definition;
  if (isLive(format)) return { columns, empty, withPath, scans: [liveScan(definition, format, withPath)] };

  const keys = columns.map(({ alias }) => alias);
  const named = (column: PartitionColumn) => sql`${column.alias} AS ${name(column.name)}`;
  const carried = shown.map(named);
  if (withPath) carried.push(sql`${originalPath(sql`filename`, options.proxy)} AS ${name(PATH)}`);
  carried.push(...buckets.map(named));
  const direct = unmirroredPartitions(table);
  const fileCount = countFiles(direct);
  const style = {
    proxy: options.proxy,
    compact: fileCount > FILES_TO_COMPACT,
    tellsRows: fileCount <= MOST_FILES_TOLD,
  };
  // DuckDB cannot list through a proxy.
  const fresh = options.proxy ? undefined : table.fresh;
  const fixed = fresh ? direct.filter((partition) => !isFresh(table, partition)) : direct;
  const readings = byReading(fixed.flatMap(splitByKnownTypes), format);
  const bounded = boundedColumns(table);
  const split = readings.flatMap((partitions) => partsOf(partitions, bounded));
  const parts = split.length <= MOST_READINGS ? split : readings.flatMap((partitions) => partsOf(partitions, []));
  const scans = parts.map((part): Scan => {
    const reading = part.partitions[0]?.reading ?? { format };
    const files = traitsOf(reading.format).files === "text" ? { ...textFilesOf(part.partitions), keys } : {};
    const edges = edgesOf(part.guards);
    const guard = guardAround(part.guards);
    const forGuard = part.guards.length > 0 ? [sql`filename AS ${FILE}`, ...edges.map(({ alias }) => alias)] : [];
    const { reader, width, head, tail, union } = frameOf(definition, reading, files, [...carried, ...forGuard]);
    const branches = cutPart(part, columns, width).flatMap((members) =>
      branchesOf(members, columns, reader, style, edges),
    );
    const computed = [...columns, ...edges.map(({ alias, column }) => ({ alias, type: column.type }))];
    const hint =
      !style.tellsRows && hintBranch(part.partitions, { ...style, reader, branches: branches.length, computed });
    if (hint) branches.push(hint);
    return { head: sql`${guard.head}${head}`, branches, tail: sql`${tail}${guard.tail}`, union };
  });
  for (const part of fresh ? freshParts(table, fresh, format) : []) {
    const { reader, width, ...frame } = frameOf(definition, part.reading, { keys }, carried);
    scans.push({ ...frame, branches: part.branches(columns, reader, width), lists: true });
  }
  const copies = mirrorScan(table, shown, options, withPath, buckets);
  if (copies) scans.push({ ...copies, union: UNION, lists: copies.branches.length > 1 });
  return { columns, scans, empty, withPath };
}

/** A reading's reader, and the SQL around its branches, which gives the table's columns and then `carried`. */
function frameOf(definition: TableDefinition, reading: Reading, files: TextFiles, carried: readonly Sql[]) {
  const { reader, selected } = readColumns(definition, reading, files);
  const layers = reader.layers ?? [];
  const openings = layers.map(({ select }) => sql`(SELECT ${select}\n  FROM `).reverse();
  const outputs = inViewOrder(definition, [...selected, ...carried]);
  const { scanGives } = traitsOf(reading.format);
  return {
    reader,
    /** How many columns each branch gives. */
    width: scanGives === "lines" ? 1 : selected.length,
    head: sql`SELECT ${join(outputs, ",\n    ")}\n  FROM ${join(openings, "")}(`,
    tail: join([sql`)`, ...layers.map(({ where }) => (where ? sql` WHERE ${where})` : sql`)`))], ""),
    union: scanGives === "first-file-columns" ? `${UNION} BY NAME` : UNION,
  };
}

/** A balanced tree, since DuckDB 2.0 takes quadratic time over a chain. */
export function unionAll(queries: readonly Sql[], union = UNION): Sql {
  if (queries.length <= 8) return join(queries, `\n    ${union} `);
  const halves = [queries.slice(0, queries.length >> 1), queries.slice(queries.length >> 1)];
  return unionAll(
    halves.map((half) => sql`(${unionAll(half, union)})`),
    union,
  );
}

function byReading(partitions: readonly Partition[], format: FileFormat): Partition[][] {
  const keys = new Map<Reading | undefined, string>();
  const groups = groupBy(
    partitions.filter(({ files }) => files.length > 0),
    ({ reading }) => {
      if (!keys.has(reading)) keys.set(reading, JSON.stringify(reading ?? { format }));
      return keys.get(reading);
    },
  );
  if (groups.size <= MOST_READINGS) return [...groups.values()];
  throw new UnsupportedError(
    "too-many-formats",
    `Its files are read in ${groups.size} different ways, and the limit is ${MOST_READINGS}; give its partitions the table's format and columns.`,
  );
}

/** A partition's own columns fill the table's by position. */
function readColumns(definition: TableDefinition, reading: Reading, files: TextFiles) {
  const stored = reading.columns ?? definition.columns;
  const reader = readerFor(reading.format, stored, files);
  const selected = definition.columns.flatMap((column, index) => {
    if (column.hidden) return [];
    const own = stored[index];
    const type = typeSql(column.type);
    const value = own && !own.hidden ? (reader.columns[index] as Sql) : undefined;
    const typed = own && value && typeSql(own.type) === type ? value : sql`CAST(${value ?? sql`NULL`} AS ${type})`;
    return [sql`${fitLengths(typed, column.type)} AS ${name(column.name)}`];
  });
  return { reader, selected };
}

function liveScan(definition: TableDefinition, format: LiveFormat, withPath: boolean): Scan {
  const query = liveCall(format, definition.location);
  const selected = definition.columns
    .filter((column) => !column.hidden)
    .map((column) => sql`CAST(${name(column.name)} AS ${typeSql(column.type)}) AS ${name(column.name)}`);
  if (withPath) selected.push(sql`NULL::VARCHAR AS ${name(PATH)}`);
  return { head: sql`SELECT ${join(selected)} FROM `, branches: [{ query, bounds: [] }], tail: sql``, union: UNION };
}

function liveCall(format: LiveFormat, location: string): Sql {
  switch (format.kind) {
    case "iceberg":
      return sql`iceberg_scan(${text(format.metadataLocation)}${format.gzip ? sql`, metadata_compression_codec = 'gzip'` : sql``})`;
    case "delta-scan":
      return sql`delta_scan(${text(location)})`;
  }
}
