import { type Dated, digestOf, isRecent } from "../../cache/cache.ts";
import type { RegisteredPartition, TableDefinition } from "../../model/definition.ts";
import { isS3 } from "../../model/location.ts";
import { sameDefinition } from "../../model/same-definition.ts";
import type { KeyValue, TableSnapshot } from "../../model/snapshot.ts";
import { cutPoints } from "../../storage/scan/cut-points.ts";
import type { DiscoveryContext, SourceTable } from "../sources/source.ts";
import { listTable } from "./list-table.ts";

/** One table's part of the cache. */
export interface ListingShelf {
  get<T>(item: string): Dated<T> | undefined;
  set(item: string, value: unknown, asOf: number): void;
}

export interface CachedListOptions {
  /** Reuse a listing made within this many milliseconds. With 0, list afresh and keep the listing for later. */
  readonly maxAge?: number;
  /** List only the partitions of the last so many milliseconds, and keep the rest from the last listing. */
  readonly refreshSince?: number;
  /** The values wanted for each key; undefined means any. */
  readonly only?: readonly (readonly KeyValue[] | undefined)[];
  /** The table as the existing output has it. */
  readonly previous?: () => Promise<TableSnapshot | undefined>;
  /** Stands in for the table's own `registered`. The listing is then as old as they are. */
  readonly partitions?: () => Promise<Dated<readonly RegisteredPartition[]>>;
}

interface KeptListing {
  /** As the source gave it. A Delta table's snapshot has the one from its log. */
  readonly definition: TableDefinition;
  readonly snapshot: TableSnapshot;
}

const CUTS = "cuts";
const WHOLE = "listing";

function itemOf(only: CachedListOptions["only"]): string {
  return only ? `${WHOLE} ${digestOf(JSON.stringify(only))}` : WHOLE;
}

function keptListing(table: SourceTable, shelf: ListingShelf, item: string): TableSnapshot | undefined {
  const kept = shelf.get<KeptListing>(item)?.value;
  return kept && sameDefinition(kept.definition, table.definition) ? kept.snapshot : undefined;
}

/** A listing that is young enough and the latest that this identity made. */
async function recentListing(
  table: SourceTable,
  shelf: ListingShelf,
  { maxAge, refreshSince, only, previous }: CachedListOptions,
): Promise<TableSnapshot | undefined> {
  if (!maxAge || table.listed) return undefined;
  // Every whole listing leaves its cuts. Their time shows whether the output's version is that very listing.
  const latest = shelf.get(CUTS)?.asOf;
  const usable = (snapshot: TableSnapshot | undefined): snapshot is TableSnapshot =>
    snapshot !== undefined &&
    isRecent(snapshot.listedAt, maxAge) &&
    snapshot.listedAt >= (latest ?? 0) &&
    (refreshSince !== undefined || !snapshot.notes.some((note) => note.code === "kept-partitions"));
  // A usable listing of a part is the newer of the two.
  for (const item of new Set([itemOf(only), WHOLE])) {
    const kept = keptListing(table, shelf, item);
    if (usable(kept)) return kept;
  }
  const built = latest !== undefined && isRecent(latest, maxAge) ? await previous?.() : undefined;
  return usable(built) && built.listedAt === latest && sameDefinition(built.definition, table.definition)
    ? built
    : undefined;
}

/** Lists a table, or reuses as much of an earlier listing as the options allow. */
export async function listCached(
  table: SourceTable,
  context: DiscoveryContext,
  options: CachedListOptions,
  shelf: ListingShelf,
): Promise<TableSnapshot> {
  const { maxAge, refreshSince, only, previous, partitions } = options;
  const recent = await recentListing(table, shelf, options);
  if (recent) return recent;

  let listedAt = context.now;
  const registered =
    partitions &&
    (async () => {
      const { value, asOf } = await partitions();
      listedAt = Math.min(listedAt, asOf);
      return value;
    });
  const listed = await listTable(registered ? { ...table, registered } : table, context, {
    only,
    cuts: shelf.get<string[]>(CUTS)?.value,
    refresh: await refreshOf(table, context, options, shelf),
  });
  const snapshot = { ...listed, listedAt };

  // Saved records may put a local table's partitions in S3, and a local table's shelf is not tied to an account.
  const mixed = !isS3(table.definition.location) && snapshot.buckets.length > 0;
  if (table.listed || mixed) return snapshot;
  if (!only) shelf.set(CUTS, cutPoints(snapshot), listedAt);
  if (maxAge !== undefined || (refreshSince !== undefined && !previous)) {
    shelf.set(itemOf(only), { definition: table.definition, snapshot } satisfies KeptListing, listedAt);
  }
  return snapshot;
}

async function refreshOf(
  table: SourceTable,
  context: DiscoveryContext,
  options: CachedListOptions,
  shelf: ListingShelf,
) {
  if (options.refreshSince === undefined || table.listed || table.definition.keys.length === 0) return undefined;
  const previous = (await options.previous?.()) ?? keptListing(table, shelf, WHOLE);
  if (!previous) return undefined;
  const path = previous.partitions[0]?.prefix;
  const endpoint = path ? (await context.store.bucketOf(path))?.endpoint : undefined;
  if (previous.buckets.some((bucket) => bucket.endpoint !== endpoint)) return undefined;
  // After a long pause the window reaches back to the last listing, or the days between would never be listed.
  return { since: Math.min(context.now - options.refreshSince, previous.listedAt), previous };
}
