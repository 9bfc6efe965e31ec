import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { withEngine } from "../duckdb/engine.ts";
import { name, sql, verbatim } from "../duckdb/sql.ts";
import type { EmitOptions } from "../emit/options.ts";
import { tableQuery } from "../emit/views/table-query.ts";
import { messageOf } from "../model/errors.ts";
import { isFresh } from "../model/fresh.ts";
import type { Partition, TableSnapshot } from "../model/snapshot.ts";
import { selectPartitions } from "../query/prune/select-partitions.ts";
import { filesWithinBounds } from "./within-bounds.ts";

export interface FilterCost {
  readonly where: string;
  readonly files: number;
  readonly bytes: number;
  /** Where the table has a mirror: how many of those files the view reads from it, and from how many copies. */
  readonly mirrored?: { readonly files: number; readonly copies: number };
  /** False where only `query` and `rewrite` read so few, and the catalog's view reads more. */
  readonly viewPrunes: boolean;
}

/** About how many of the dropped partitions are probed; each costs a temporary file. */
const MOST_TRIED = 300;

export async function costOfFilter(table: TableSnapshot, where: string, options: EmitOptions): Promise<FilterCost> {
  const kept = await selectPartitions(table, where, options);
  const keptValues = new Set(kept.map(({ values }) => JSON.stringify(values)));
  const dropped = table.partitions.filter(({ values }) => !keptValues.has(JSON.stringify(values)));
  // Probe evenly, and also next to the first kept partition: a view that prunes by only some keys reads those.
  const near = table.partitions.indexOf(kept[0] as Partition);
  const step = Math.ceil(dropped.length / MOST_TRIED);
  const tried = dropped.filter((_, index) => index % step === 0 || Math.abs(index - near) < 3);
  const viewPrunes = tried.length === 0 || !(await opensAny({ ...table, partitions: tried }, where, options));
  // Bounds say nothing of the files that a query lists for itself.
  const listed = kept.filter((partition) => isFresh(table, partition)).flatMap(({ files }) => files);
  const fixed = kept.filter((partition) => !isFresh(table, partition));
  const read = [...(await filesWithinBounds(table, fixed, where, options)), ...listed];
  const bytes = read.reduce((sum, file) => sum + file.size, 0);
  const copies = read.flatMap(({ copy }) => copy ?? []);
  const mirrored = { files: copies.length, copies: new Set(copies).size };
  return { where, files: read.length, bytes, ...(table.mirror && { mirrored }), viewPrunes };
}

/** Asks DuckDB itself: each partition gets one local file that cannot be read, so the query fails if it opens any. */
async function opensAny(table: TableSnapshot, where: string, { partitionTime }: EmitOptions): Promise<boolean> {
  const folder = await mkdtemp(join(tmpdir(), "glue-duckdb-probe-"));
  try {
    const partitions = table.partitions.map(({ values, time }, index) => ({
      values,
      time,
      prefix: join(folder, String(index)),
      files: [{ name: ".parquet", size: 0, modified: 0 }],
    }));
    await Promise.all(partitions.map(({ prefix }) => writeFile(`${prefix}.parquet`, "")));
    const definition = { ...table.definition, format: { kind: "parquet" } } as const;
    const rows = tableQuery({ ...table, definition, partitions, fresh: undefined }, { partitionTime });
    const query = sql`SELECT count(*) FROM (${rows}) AS ${name(definition.name)} WHERE (${verbatim(where)}\n)`;
    await withEngine((connection) => connection.run(query));
    return false;
  } catch (error) {
    if (/too small to be a Parquet file/.test(messageOf(error))) return true;
    throw error;
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
