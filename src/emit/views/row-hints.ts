// DuckDB picks the sides of a join by each scan's rows. It takes a file for 1,000 of them, unless it is told. But a scan
// that is told resolves all its paths as it binds, at 6 µs for each in S3, even if a filter then drops it. So in a large
// table one more branch carries the number. It reads no file, and no filter drops it. DuckDB 2.0.0 ignores
// the number, however it is given.
import { join, type Sql, sql } from "../../duckdb/sql.ts";
import { typeSql } from "../../duckdb/types.ts";
import type { ColumnType } from "../../model/columns.ts";
import { countFiles, type Partition } from "../../model/snapshot.ts";
import type { Reader } from "../readers/reader.ts";
import type { Branch } from "./branch-query.ts";
import { fileList, pathsOf } from "./file-list.ts";

/** Up to this many files, telling each branch its own rows adds about 10 ms to a query. */
export const MOST_FILES_TOLD = 2000;
const ROWS_ASSUMED = 1000;

export function rowsOf(partitions: readonly Partition[]): number | undefined {
  if (!partitions.every(({ statistics }) => statistics)) return undefined;
  return partitions.reduce((rows, { statistics }) => rows + (statistics?.rows ?? 0), 0);
}

interface Shape {
  readonly reader: Reader;
  readonly proxy: string | undefined;
  /** How many branches read the files. */
  readonly branches: number;
  /** What each of them selects after the reader's columns. */
  readonly computed: readonly { readonly alias: Sql; readonly type: ColumnType }[];
}

/** A branch that stands for the rows of an average one. Nothing where they are unknown, or no more than DuckDB assumes. */
export function hintBranch(partitions: readonly Partition[], shape: Shape): Branch | undefined {
  const [rows, last] = [rowsOf(partitions) ?? 0, partitions.at(-1)];
  if (!last || rows <= ROWS_ASSUMED * countFiles(partitions)) return undefined;
  const { reader, proxy, branches, computed } = shape;
  const file = fileList([pathsOf({ ...last, files: last.files.slice(-1) }, proxy)], false);
  // A constant would let a filter drop the branch.
  const values = computed.map(({ alias, type }) => sql`TRY_CAST(filename AS ${typeSql(type)}) AS ${alias}`);
  const scan = reader.scan(file, Math.ceil(rows / branches));
  return {
    query: sql`SELECT ${join([reader.scanned ?? sql`*`, ...values])} FROM ${scan} WHERE filename = ''`,
    bounds: [],
  };
}
