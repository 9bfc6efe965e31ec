// Reads a table's copies. Their keys are real columns, so DuckDB skips row groups by any filter on them, even one that
// comes from a join. Branches of neighbouring copies spare it from opening most of the files to find that out.
import { join, name, type Sql, sql, text } from "../../duckdb/sql.ts";
import type { Column } from "../../model/columns.ts";
import type { TableDefinition } from "../../model/definition.ts";
import { isS3 } from "../../model/location.ts";
import { type Copy, copiesFolder, isMirrored, type Mirror } from "../../model/mirror.ts";
import type { Partition, TableSnapshot } from "../../model/snapshot.ts";
import { compareKeyValues } from "../../projection/key-value.ts";
import { localBase } from "../catalog/mirror-setup.ts";
import type { EmitOptions } from "../options.ts";
import { parquetReader } from "../readers/parquet.ts";
import type { Bounds, Branch } from "./branch-query.ts";
import { ANY_BUCKET } from "./buckets.ts";
import { fileList, pathsOf } from "./file-list.ts";
import { comparable, hasBounds, keySql, type PartitionColumn } from "./key-values.ts";
import { inViewOrder, PATH } from "./view-columns.ts";

/** Binding costs about 70 µs for each column of each branch, so a scan binds at most this many, within the next limits. */
const COLUMNS_TO_BIND = 300;
const BRANCHES = { fewest: 4, most: 24 };

/** A copy's columns go by position, so that no name of the table's can clash with ours or with the reader's. */
export const copyColumnName = (index: number) => `c${index}`;

/** What a copy holds, in order: the table's columns, its partition columns and the source file's path. */
export function copyColumns({ columns }: TableDefinition, keys: readonly PartitionColumn[]): Column[] {
  const all = [...columns.filter(({ hidden }) => !hidden), ...keys];
  return [...all.map(({ name, type }) => ({ name, type })), { name: PATH, type: { kind: "string" } }];
}

/** The head and branches of the scan over the table's copies; nothing where it has none. */
export function mirrorScan(
  { definition, partitions, mirror }: TableSnapshot,
  keys: readonly PartitionColumn[],
  { proxy }: EmitOptions,
  withPath: boolean,
  buckets: readonly PartitionColumn[],
): { head: Sql; branches: Branch[]; tail: Sql } | undefined {
  const mirrored = mirror ? partitions.filter(isMirrored) : [];
  if (!mirror || mirrored.length === 0) return undefined;
  const columns = copyColumns(definition, keys).slice(0, withPath ? undefined : -1);
  const stored = columns.map(({ type }, index) => ({ name: copyColumnName(index), type }));
  const reader = parquetReader({ kind: "parquet", fileTypes: [] }, stored);
  const firstKey = columns.length - keys.length - (withPath ? 1 : 0);

  const affordable = Math.min(BRANCHES.most, Math.max(BRANCHES.fewest, Math.floor(COLUMNS_TO_BIND / columns.length)));
  const copiesPerBranch = Math.ceil(mirror.copies.length / (keys.length > 0 ? affordable : 1));
  const members = Array.from({ length: Math.ceil(mirror.copies.length / copiesPerBranch) }, () => new Set<Partition>());
  for (const partition of mirrored) {
    for (const { copy = 0 } of partition.files) members[Math.floor(copy / copiesPerBranch)]?.add(partition);
  }

  const branches = members.map((own, at): Branch => {
    const copies = mirror.copies.slice(at * copiesPerBranch, (at + 1) * copiesPerBranch);
    const bounds = keys.map((key) => boundsOf(key, [...own]));
    // These hold for every row. The optimiser drops the branch where a filter contradicts them.
    const guards = keys.flatMap(({ type }, index) => {
      const known = bounds[index];
      const value = comparable(reader.columns[firstKey + index] as Sql, type);
      return known ? [sql`${value} BETWEEN ${keySql(known.low, type)} AND ${keySql(known.high, type)}`] : [];
    });
    const where = guards.length > 0 ? sql`\n      WHERE ${join(guards, " AND ")}` : sql``;
    // Without this hint DuckDB takes the copies for the small side of a join, and reads them whole into memory.
    const rows = copies.reduce((sum, copy) => sum + copy.rows, 0);
    return { query: sql`SELECT * FROM ${reader.scan(copyList(mirror, copies, proxy), rows)}${where}`, bounds };
  });
  const outputs = columns.map((column, index) => sql`${reader.columns[index] as Sql} AS ${name(column.name)}`);
  outputs.push(...buckets.map((bucket) => sql`${ANY_BUCKET}::BIGINT AS ${name(bucket.name)}`));
  return { head: sql`SELECT ${join(inViewOrder(definition, outputs), ",\n    ")}\n  FROM (`, branches, tail: sql`)` };
}

function boundsOf({ type, valueOf: keyOf }: PartitionColumn, partitions: readonly Partition[]): Bounds | undefined {
  const distinct = [...new Set(partitions.map(keyOf))];
  const values = distinct.filter((value) => value !== null);
  if (values.length === 0 || values.length < distinct.length || !hasBounds(type, values)) return undefined;
  values.sort(compareKeyValues(type));
  return { low: values[0] as string, high: values.at(-1) as string };
}

function copyList(mirror: Mirror, copies: readonly Copy[], proxy: string | undefined): Sql {
  if (isS3(mirror.base)) {
    const files = copies.map(({ name, size }) => ({ name, size, modified: 0 }));
    return fileList([pathsOf({ values: [], time: null, prefix: copiesFolder(mirror), files }, proxy)], false);
  }
  const names = sql`string_split(${text(copies.map((copy) => copy.name).join(" "))}, ' ')`;
  return sql`list_transform(${names}, lambda file: concat(${localBase(mirror)}, ${text(mirror.owner + mirror.folder)}, file))`;
}
