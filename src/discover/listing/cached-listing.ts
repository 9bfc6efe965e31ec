import type { TableCache } from "../../cache/cache.ts";
import { type Dated, isFresh } from "../../cache/freshness.ts";
import type { RegisteredPartition } from "../../model/definition.ts";
import { sameDefinition } from "../../model/definition.ts";
import { isS3 } from "../../model/location.ts";
import type { KeyValue, TableSnapshot } from "../../model/snapshot.ts";
import { cutPoints, isWorthCutting } from "../../storage/scan/cut-points.ts";
import type { DiscoveryContext, SourceTable } from "../sources/source.ts";
import { type ListOptions, listTable } from "./list-table.ts";
import { type Rebuild, settleListing } from "./settle.ts";

export interface CachedListOptions extends Pick<ListOptions, "memo"> {
  /** Reuse a listing made within this many milliseconds. With 0, list afresh and keep the listing for later. */
  readonly maxAge?: number;
  /** List only the partitions of the last so many milliseconds, and keep the rest from the last listing. */
  readonly refreshSince?: number;
  /** The values wanted for each key; undefined means any. */
  readonly only?: readonly (readonly KeyValue[] | undefined)[];
  /** The table as the existing output has it. */
  readonly previous?: () => Promise<TableSnapshot | undefined>;
  /** In a rebuild, partitions that may be in the middle of a rewrite are listed again. */
  readonly rebuild?: Rebuild;
  /** Stands in for the table's own `registered`. The listing is then as old as they are. */
  readonly partitions?: () => Promise<Dated<readonly RegisteredPartition[]>>;
}

/** The cached listing of these key values, or of the whole table, unless the table's definition has changed since. */
function keptListing(table: SourceTable, cache: TableCache, only?: CachedListOptions["only"]) {
  const kept = cache.get("listing", only)?.value;
  return kept && sameDefinition(kept.definition, table.definition) ? kept.snapshot : undefined;
}

/** A fresh listing from the cache or the existing output, unless this identity has listed the whole table since. */
async function freshListing(table: SourceTable, cache: TableCache, options: CachedListOptions) {
  const { maxAge, refreshSince, only, previous } = options;
  if (!maxAge || table.listed) return undefined;
  const lastWholeListing = cache.get("cuts")?.asOf;
  const usable = ({ listedAt, notes }: TableSnapshot) =>
    isFresh(listedAt, maxAge) &&
    listedAt >= (lastWholeListing ?? 0) &&
    (refreshSince !== undefined || !notes.some((note) => note.code === "kept-partitions"));
  // A usable listing of a part is newer than that of the whole, so it comes first.
  for (const part of only ? [only, undefined] : [undefined]) {
    const kept = keptListing(table, cache, part);
    if (kept && usable(kept)) return kept;
  }
  if (lastWholeListing === undefined || !isFresh(lastWholeListing, maxAge)) return undefined;
  // The output may have been built by another identity. Its time shows whether it holds our own last listing.
  const built = await previous?.();
  if (built?.listedAt !== lastWholeListing) return undefined;
  return usable(built) && sameDefinition(built.definition, table.definition) ? built : undefined;
}

/** Lists a table, or reuses as much of an earlier listing as the options allow. */
export async function listCached(
  table: SourceTable,
  context: DiscoveryContext,
  options: CachedListOptions,
  cache: TableCache,
): Promise<TableSnapshot> {
  const { maxAge, refreshSince, only, previous, partitions } = options;
  const fresh = await freshListing(table, cache, options);
  if (fresh) return fresh;

  let listedAt = context.now;
  const registered =
    partitions &&
    (async () => {
      const { value, asOf } = await partitions();
      listedAt = Math.min(listedAt, asOf);
      return value;
    });
  // A small table has no use for cuts, and reading them would be much of its cost.
  const isSmall = options.rebuild !== undefined && !isWorthCutting(options.rebuild.before.files);
  const listed = await listTable(registered ? { ...table, registered } : table, context, {
    only,
    memo: options.memo,
    cuts: isSmall ? undefined : cache.get("cuts")?.value,
    refresh: await refreshOf(table, context, options, cache),
  });
  const snapshot = { ...(await settled(listed, table, context, options)), listedAt };

  // Saved records may put a local table's partitions in S3, and a local table's entries are not tied to an account.
  const localTableInS3 = !isS3(table.definition.location) && snapshot.buckets.length > 0;
  if (table.listed || localTableInS3) return snapshot;
  if (!only) cache.set("cuts", { value: cutPoints(snapshot), asOf: listedAt });
  if (maxAge !== undefined || (refreshSince !== undefined && !previous)) {
    cache.set("listing", { value: { definition: table.definition, snapshot }, asOf: listedAt }, only);
  }
  return snapshot;
}

function settled(listed: TableSnapshot, table: SourceTable, context: DiscoveryContext, options: CachedListOptions) {
  const { rebuild, previous } = options;
  if (!rebuild || !previous || table.listed) return listed;
  return settleListing(listed, {
    before: rebuild.before,
    pause: rebuild.pause,
    signal: context.signal,
    previous,
    registered: table.registered,
    relist: (only) => listTable(table, { ...context, onFiles: undefined }, { only }),
  });
}

async function refreshOf(table: SourceTable, context: DiscoveryContext, options: CachedListOptions, cache: TableCache) {
  if (options.refreshSince === undefined || table.listed || table.definition.keys.length === 0) return undefined;
  const previous = (await options.previous?.()) ?? keptListing(table, cache);
  if (!previous) return undefined;
  const path = previous.partitions[0]?.prefix;
  const endpoint = path ? (await context.store.bucketOf(path))?.endpoint : undefined;
  if (previous.buckets.some((bucket) => bucket.endpoint !== endpoint)) return undefined;
  // After a long pause the window reaches back to the last listing, or the days between would never be listed.
  return { since: Math.min(context.now - options.refreshSince, previous.listedAt), previous };
}
