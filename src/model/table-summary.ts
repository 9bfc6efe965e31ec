import { formatName, type SourceKind } from "./definition.ts";
import { isLive } from "./formats.ts";
import { type FreshSummary, summariseFresh } from "./fresh.ts";
import { type MirrorSummary, summariseMirror } from "./mirror.ts";
import type { TableName } from "./names.ts";
import { type CatalogTable, countBytes, countFiles, countPartitions, type Note } from "./snapshot.ts";

/** A table without its files, for reports. */
export interface TableSummary extends TableName {
  readonly source: SourceKind;
  readonly database: string;
  readonly table: string;
  readonly location: string;
  readonly format: string;
  /** DuckDB finds its files at query time, so the counts here are 0. */
  readonly live: boolean;
  readonly keys: readonly string[];
  readonly partitions: number;
  readonly files: number;
  readonly bytes: number;
  /** Epoch milliseconds. */
  readonly listedAt: number;
  /** It failed, and this is its last good version. */
  readonly stale: boolean;
  /** The partitions that queries list for themselves. The counts above have them as the build found them. */
  readonly fresh?: FreshSummary;
  /** The part of the counts above that queries read from copies. */
  readonly mirror?: MirrorSummary;
  readonly notes: readonly Note[];
}

export function summarise(table: CatalogTable): TableSummary {
  const { schema, view, definition, partitions, listedAt, stale, notes } = table;
  return {
    schema,
    view,
    source: definition.source,
    database: definition.database,
    table: definition.name,
    location: definition.location,
    format: formatName(definition),
    live: isLive(definition.format),
    keys: definition.keys.map((key) => key.name),
    partitions: countPartitions(partitions),
    files: countFiles(partitions),
    bytes: countBytes(partitions),
    listedAt,
    stale: stale ?? false,
    ...(table.fresh && { fresh: summariseFresh(table.fresh) }),
    ...(table.mirror && { mirror: summariseMirror(table.mirror) }),
    notes,
  };
}
