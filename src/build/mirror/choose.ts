// Which tables, and which of their partitions, the mirror holds.
import { compilePattern } from "../../discover/sources/selection.ts";
import type { TableDefinition } from "../../model/definition.ts";
import { UsageError } from "../../model/errors.ts";
import { isLive } from "../../model/formats.ts";
import { isFresh } from "../../model/fresh.ts";
import type { Amount, Mirror } from "../../model/mirror.ts";
import { foldName } from "../../model/names.ts";
import { choicesFor, type PerTable } from "../../model/per-table.ts";
import { type CatalogTable, countBytes, countFiles, type Partition, partitionStarts } from "../../model/snapshot.ts";

export interface MirrorOptions {
  /** Keep compacted Parquet copies of the tables whose `database` or `database.table` matches, for the views to read. */
  readonly mirror?: readonly string[];
  /** Mirror only the partitions of the last so many milliseconds. */
  readonly mirrorSince?: number;
  /** A local folder or an S3 prefix for the copies. The default is `OUT.mirror/`. */
  readonly mirrorTo?: string;
  /** The most bytes of source files to mirror, over all tables. The newest partitions are kept. The default is 50 GB. */
  readonly mirrorLimit?: number;
  readonly perTable?: PerTable;
}

const DEFAULT_LIMIT = 50e9;

type Named = Pick<TableDefinition, "database" | "name">;

/** A table, and what of it is mirrored. */
export interface Choice extends Pick<Mirror, "mirrored" | "from" | "left"> {
  readonly table: CatalogTable;
  readonly partitions: ReadonlySet<Partition>;
}

export function asksForMirror({ mirror, perTable }: MirrorOptions): boolean {
  return Boolean(mirror?.length) || Object.values(perTable ?? {}).some((choices) => choices.mirror);
}

/** Checks the options, and gives the test of whether they choose a table. */
export function mirrorSelection({ mirror = [], mirrorLimit, perTable }: MirrorOptions): (table: Named) => boolean {
  if (!Array.isArray(mirror)) throw new UsageError("mirror takes a list of regular expressions, such as ['^web$'].");
  if (mirrorLimit !== undefined && !(mirrorLimit > 0)) throw new UsageError("--mirror-limit must be above 0 bytes.");
  const patterns = mirror.map((pattern) => compilePattern(pattern, "--mirror"));
  return (table) =>
    choicesFor(perTable, table).mirror ??
    patterns.some((pattern) => pattern.test(table.database) || pattern.test(`${table.database}.${table.name}`));
}

/** Why a chosen table cannot be mirrored. */
export function obstacleTo(
  { definition, partitions, notes }: CatalogTable,
  options: MirrorOptions,
): string | undefined {
  if (isLive(definition.format)) return "DuckDB finds its files at query time, so there is no list of files to copy";
  if ([definition, ...partitions.map(({ reading }) => reading)].some((reading) => reading?.format.kind === "avro")) {
    return "reading Avro needs a DuckDB extension, and a build uses none";
  }
  if (notes.some(({ code }) => code === "lake-formation") && !isNamedExactly(definition, options)) {
    return "Lake Formation would not guard its copies; to mirror it anyway, give --mirror its whole name";
  }
  return undefined;
}

function isNamedExactly({ database, name }: Named, { mirror = [], perTable = {} }: MirrorOptions): boolean {
  const literals = mirror.map((pattern) => pattern.replace(/^\^|\$$/g, "").replace(/\\(\W)/g, "$1"));
  const chosen = Object.keys(perTable).filter((key) => perTable[key]?.mirror);
  return [...literals, ...chosen].some((given) => foldName(given) === foldName(`${database}.${name}`));
}

/** Chooses each table's partitions. `taken` bytes of the limit belong to tables that this run leaves as they are. */
export function choosePartitions(
  tables: readonly CatalogTable[],
  options: MirrorOptions,
  { now, taken }: { readonly now: number; readonly taken: number },
): Choice[] {
  const sorted = tables.map((table) => {
    const since = choicesFor(options.perTable, table.definition).mirrorSince ?? options.mirrorSince;
    const isOlder = since ? endsBefore(now - since, table.partitions) : () => false;
    const fixed = table.partitions.filter((partition) => !isFresh(table, partition));
    const wanted = fixed.filter((partition) => !isOlder(partition));
    return { table, wanted, older: fixed.filter(isOlder), chosen: new Set<Partition>(), isFull: false };
  });

  // A table stops at its first partition that does not fit, so that what it mirrors has no gap.
  let room = (options.mirrorLimit ?? DEFAULT_LIMIT) - taken;
  const newestFirst = sorted
    .flatMap((owner) => owner.wanted.map((partition) => ({ owner, partition, time: recencyOf(partition) })))
    .reverse()
    .sort((a, b) => b.time - a.time);
  for (const { owner, partition } of newestFirst) {
    const bytes = countBytes([partition]);
    owner.isFull ||= bytes > room;
    if (owner.isFull) continue;
    room -= bytes;
    owner.chosen.add(partition);
  }

  return sorted.map(({ table, wanted, older, chosen }) => {
    const left = Object.entries({
      older,
      overLimit: wanted.filter((partition) => !chosen.has(partition)),
      fresh: table.partitions.filter((partition) => isFresh(table, partition)),
    }).flatMap(([reason, partitions]) => (partitions.length > 0 ? [[reason, amountOf(partitions)]] : []));
    const from = [...chosen].findLast(({ time }) => time !== null)?.time ?? undefined;
    return { table, partitions: chosen, mirrored: amountOf([...chosen]), from, left: Object.fromEntries(left) };
  });
}

/** Partitions have only a start. One is taken to last as long as the smallest step between the table's times. */
function endsBefore(cutOff: number, partitions: readonly Partition[]): (partition: Partition) => boolean {
  const { steps } = partitionStarts(partitions);
  const length = steps.reduce((shortest, step) => Math.min(shortest, step), steps[0] ?? 0);
  return ({ time }) => time !== null && time + length <= cutOff;
}

function recencyOf({ time, files }: Partition): number {
  return time ?? files.reduce((newest, { modified }) => Math.max(newest, modified), 0);
}

function amountOf(partitions: readonly Partition[]): Amount {
  return { partitions: partitions.length, files: countFiles(partitions), bytes: countBytes(partitions) };
}
