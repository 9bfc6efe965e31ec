import type { Memo } from "../../cache/cache.ts";
import type { Layout } from "../../model/definition.ts";
import { isLive } from "../../model/formats.ts";
import { asFolder, isS3, splitS3 } from "../../model/location.ts";
import { type Bucket, countFiles, type KeyValue, type Partition, type TableSnapshot } from "../../model/snapshot.ts";
import type { WantedValues } from "../../projection/narrowing.ts";
import { partitionClock } from "../../projection/partition-time.ts";
import { templateOf } from "../../projection/projection.ts";
import { matchesOf } from "../../projection/template.ts";
import { assertLocalExists } from "../../storage/local-store.ts";
import { tooManyFiles } from "../../storage/scan/list-objects.ts";
import type { Store } from "../../storage/store.ts";
import { resolveManifests } from "../metadata/manifests.ts";
import { nameColumnsByPosition } from "../metadata/parquet/column-positions.ts";
import { resolveTableFormat } from "../metadata/table-formats.ts";
import type { DiscoveryContext, SourceTable } from "../sources/source.ts";
import { Collector } from "./collector.ts";
import { sortPartitions } from "./partition-order.ts";
import { expectProjected, listProjected, rootOf } from "./projected.ts";
import { assertReadable } from "./readable.ts";
import { expectRegistered, homeOf, listLocation, listRegistered, locate, movedSince } from "./registered.ts";
import { type Expectation, Report } from "./report.ts";
import { keptNote, type Refresh, type Subset, subsetOfValues, subsetSince } from "./subset.ts";

export interface ListOptions {
  /** From `cutPoints` on an earlier listing. They change the speed and never the result. */
  readonly cuts?: readonly string[];
  /** List just the partitions with these values. Such a listing has no notes on what it left out. */
  readonly only?: WantedValues;
  /** Ignored where the keys spell no time or the definition has changed. */
  readonly refresh?: Refresh;
  /** Opens the memo of what the files of Iceberg's and Delta's metadata say. */
  readonly memo?: (() => Promise<Memo>) | undefined;
}

/** How the files of one kind of layout are found. */
interface Finder {
  /** The values of the partitions that the source knows without listing. */
  readonly known: readonly (readonly KeyValue[])[];
  /** The folder that must exist if it is local. */
  readonly home: string;
  find(collector: Collector, subset: Subset | undefined): Promise<readonly Partition[]>;
  /** Of partitions from an earlier listing, those that the table still has. */
  surviving(partitions: readonly Partition[]): readonly Partition[];
  /** Widens a refresh to the partitions whose earlier listing says nothing about them now. */
  widened?(subset: Subset, old: readonly Partition[]): Subset;
  expectation(): Expectation;
}

const NAMES_NO_FILE: Partial<Record<Layout["kind"], string>> = {
  delta: "The Delta log names no data file.",
  iceberg: "Its current snapshot has no rows.",
};

async function finderFor({ definition, listed, registered }: SourceTable, now: number): Promise<Finder> {
  const { location: home, layout, manifests } = definition;
  if (listed || layout.kind === "unpartitioned") {
    const cause = NAMES_NO_FILE[layout.kind];
    return {
      known: listed?.map(({ values }) => values) ?? [],
      home,
      find: async (collector) =>
        listed?.map((partition) => ({ ...partition, time: collector.timeOf(partition.values) })) ??
        listLocation({ values: [], location: home }, collector),
      surviving: () => [],
      expectation: () => ({ folder: asFolder(home), cause }),
    };
  }
  if (layout.kind === "projected") {
    const template = templateOf(definition, now);
    return {
      known: [],
      home: rootOf(template),
      find: (collector, subset) => listProjected(template, collector, subset),
      surviving: (old) =>
        old.filter(({ prefix, values }) =>
          manifests
            ? template.domains.every((domain, key) => domain.textsFor(values[key] ?? null)?.length !== 0)
            : matchesOf(template, prefix).length > 0,
        ),
      expectation: () => expectProjected(definition, template, now),
    };
  }
  const partitions = ((await registered?.()) ?? []).map((partition) => locate(definition, partition));
  return {
    known: partitions.map(({ values }) => values),
    home: homeOf(definition, partitions),
    find(collector, subset) {
      const wanted = subset ? partitions.filter(({ values }) => subset.holds(values)) : partitions;
      return listRegistered(definition, wanted, collector, !subset);
    },
    surviving(old) {
      const current = new Set(partitions.map(({ values }) => JSON.stringify(values)));
      return old.filter(({ values }) => current.has(JSON.stringify(values)));
    },
    widened(subset, old) {
      // A manifest's files lie anywhere, so they do not show where it was.
      const moved = manifests ? new Set<string>() : movedSince(old, partitions);
      const holds = (values: readonly KeyValue[]) =>
        subset.holds(values) || subset.from?.clock.timeOf(values) === null || moved.has(JSON.stringify(values));
      return { ...subset, holds };
    },
    expectation: () => expectRegistered(definition, partitions),
  };
}

/** The buckets that a query will read from. */
async function bucketsOf(
  table: Pick<TableSnapshot, "definition" | "partitions">,
  store: Store,
  memo?: Memo,
): Promise<Bucket[]> {
  const paths = new Map<string, string>();
  let latest: string | undefined;
  function add(path: string): void {
    if ((latest && path.startsWith(latest)) || !isS3(path)) return;
    latest = `s3://${splitS3(path).bucket}/`;
    paths.set(latest, path);
  }
  const { format, location } = table.definition;
  if (isLive(format)) add(asFolder(location));
  if (format.kind === "iceberg") add(format.metadataLocation);
  for (const { prefix, files } of table.partitions) {
    if (prefix.length > "s3://".length) add(prefix);
    else for (const { name } of files) add(prefix + name);
  }
  const buckets = [...paths.keys()].sort().map(async (root) => {
    const bucket = await store.bucketOf(paths.get(root) as string, memo?.get(`region:${root}`));
    if (bucket) memo?.set(`region:${root}`, bucket.region);
    return bucket;
  });
  return (await Promise.all(buckets)).filter((bucket) => bucket !== undefined);
}

/** A crawl and a manifest's targets come with them. */
function withoutEtags(partition: Partition): Partition {
  if (!("etag" in (partition.files[0] ?? {}))) return partition;
  return { ...partition, files: partition.files.map(({ etag: _etag, ...file }) => file) };
}

/** Finds the files that Athena would read. A listing that fails throws; it never gives a smaller table. */
export async function listTable(
  source: SourceTable,
  context: DiscoveryContext,
  { cuts, only, refresh, memo }: ListOptions = {},
): Promise<TableSnapshot> {
  const table = await resolveTableFormat(source, context, memo);
  const { definition } = table;
  const finder = await finderFor(table, context.now);
  const clock = table.clock ?? partitionClock(definition, context.now, finder.known);
  const recent = refresh && !table.listed ? subsetSince(refresh, definition, clock) : undefined;
  const before = refresh?.previous.partitions ?? [];
  const subset = only ? subsetOfValues(only) : recent && (finder.widened?.(recent, before) ?? recent);

  if (!table.listed && finder.home) assertLocalExists(finder.home);
  const report = new Report(definition.readRestored);
  const collector = new Collector(context, { report, clock, cuts: subset ? undefined : cuts });
  let found = await finder.find(collector, subset);
  if (definition.manifests) found = await resolveManifests(found, context, report.admits);
  if (!context.keepsEtags) found = found.map(withoutEtags);
  const fresh = await nameColumnsByPosition(definition, found, context);

  const older = subset?.from ? before.filter(({ values }) => !subset.holds(values)) : [];
  const kept = older.length > 0 ? finder.surviving(older) : [];
  const partitions = sortPartitions([...kept, ...fresh], definition.keys);
  if (countFiles(partitions) > context.maxFiles) throw tooManyFiles(context.maxFiles);
  const empty = partitions.length === 0 && !isLive(definition.format);
  // An unchanged Iceberg table has sent no request, so its buckets have not shown their regions.
  const regions = definition.layout.kind === "iceberg" ? await memo?.() : undefined;
  const snapshot: TableSnapshot = {
    definition,
    timed: clock !== undefined,
    partitions,
    buckets: await bucketsOf({ definition, partitions }, context.store, regions),
    notes: [
      ...(table.notes ?? []),
      ...(only ? [] : report.notes(finder.expectation, empty)),
      ...(subset?.from ? [keptNote(kept, subset.from.time)] : []),
    ],
    listedAt: context.now,
  };
  assertReadable(snapshot);
  return snapshot;
}
