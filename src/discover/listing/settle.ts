// A listing that is taken in the middle of a rewrite holds half a partition, or both its old and its new files. So
// where a rebuild sees signs of one, it lists those partitions again until two listings agree.
import { setTimeout as sleep } from "node:timers/promises";
import type { RegisteredPartition, TableDefinition } from "../../model/definition.ts";
import { groupBy } from "../../model/group-by.ts";
import type { DataFile, KeyValue, Note, Partition, StoredTable, TableSnapshot } from "../../model/snapshot.ts";
import type { WantedValues } from "../../projection/narrowing.ts";
import { sortPartitions } from "./partition-order.ts";
import { locate } from "./registered.ts";

export const DEFAULT_SETTLE = 1000;
/** A file this new may be the first of several. */
const LAST_MOMENTS = 10_000;
/** A partition that is appended to all the time never gives two equal listings. */
const MOST_RELISTINGS = 4;

export interface Rebuild {
  /** The table as the existing output has it, without its files. */
  readonly before: Pick<StoredTable, "definition" | "files" | "bytes" | "listedAt">;
  /** Milliseconds between two listings. */
  readonly pause: number;
}

interface Settling extends Rebuild {
  readonly signal: AbortSignal | undefined;
  /** The existing output's files, which cost more to read. */
  previous(): Promise<TableSnapshot | undefined>;
  relist(only: WantedValues): Promise<TableSnapshot>;
  readonly registered: (() => Promise<readonly RegisteredPartition[]>) | undefined;
}

/** Partitions by their values, as JSON. */
type ByValues = Map<string, Partition[]>;

const idOf = ({ values }: Pick<Partition, "values">) => JSON.stringify(values);
/** Where this differs, two listings say nothing about each other. */
const placeOf = ({ location, keys }: TableDefinition) => JSON.stringify([location, keys.map(({ type }) => type)]);

/** The listing, with each partition that may have been caught in a rewrite as it was when it stood still. */
export async function settleListing(listed: TableSnapshot, settling: Settling): Promise<TableSnapshot> {
  const { definition } = listed;
  const { before, pause, signal } = settling;
  const listsFolders = !["iceberg", "delta"].includes(definition.layout.kind) && !definition.manifests;
  if (!listsFolders || placeOf(before.definition) !== placeOf(definition)) return listed;
  const mayHaveLost = !keepsAllFiles(listed, before);
  const isNew = isNewFile(Math.max(listed.listedAt - LAST_MOMENTS, mayHaveLost ? 0 : secondOf(before.listedAt)));
  const written = listed.partitions.filter(({ files }) => files.some(isNew));
  if (written.length === 0 && !mayHaveLost) return listed;

  const current: ByValues = groupBy(listed.partitions, idOf);
  const old: ByValues = groupBy((mayHaveLost && (await settling.previous())?.partitions) || [], idOf);
  const shrunk = new Set([...old.keys()].filter((id) => hasLost(old.get(id), current.get(id))));
  const grown = written.map(idOf).filter((id) => hasLost(current.get(id), old.get(id)));
  let moving = [...new Set([...shrunk, ...grown])];
  if (moving.length === 0) return listed;
  const buckets = new Map(listed.buckets.map((bucket) => [bucket.name, bucket]));
  for (let round = 0; round < MOST_RELISTINGS && moving.length > 0; round++) {
    await sleep(pause, undefined, { signal }).catch(() => signal?.throwIfAborted());
    const rows = moving.map((id) => JSON.parse(id) as KeyValue[]);
    const relisted = await settling.relist(
      definition.keys.map((_, key) => [...new Set(rows.map((row) => row[key] ?? null))]),
    );
    for (const bucket of relisted.buckets) buckets.set(bucket.name, bucket);
    const again: ByValues = groupBy(relisted.partitions, idOf);
    moving = moving.filter((id) => {
      const [was, is = []] = [current.get(id), again.get(id)];
      current.set(id, is);
      if (hasLost(was, is)) shrunk.add(id);
      return hasLost(was, is) || hasLost(is, was);
    });
  }

  const partitions = sortPartitions([...current.values()].flat(), definition.keys);
  const prefixOf = (id: string) => (current.get(id)?.[0] ?? old.get(id)?.[0])?.prefix ?? definition.location;
  const emptied = await stillRegistered(
    [...old.keys()].filter((id) => !current.get(id)?.length),
    listed,
    settling,
  );
  const notes = [
    ...listed.notes.filter(({ code }) => code !== "empty-table" || partitions.length === 0),
    ...noteOn("unsettled-partitions", moving.filter((id) => shrunk.has(id)).map(prefixOf), UNSETTLED),
    ...noteOn("emptied-partitions", emptied.map(prefixOf), EMPTIED),
  ];
  return { ...listed, partitions, notes, buckets: [...buckets.values()] };
}

const UNSETTLED =
  "lost files and kept changing while listed, so rows may be missing or doubled; refresh the table when its job has ended";
const EMPTIED =
  "lost all files since the last build, while still registered; rerun the job that writes there, or drop what is gone from Glue";

function noteOn(code: string, prefixes: readonly string[], what: string): Note[] {
  const { length: count } = prefixes;
  const which = count === 1 ? `The partition at ${prefixes[0]}` : `${count} partitions, such as ${prefixes[0]},`;
  return count === 0 ? [] : [{ code, count, message: `${which} ${what}.` }];
}

/** S3 gives times in whole seconds, so a file from a listing's own second may be newer than the listing. */
const secondOf = (time: number) => time - (time % 1000);

/** A time far in the future shows a wrong clock, and no writer at work. */
function isNewFile(from: number): (file: DataFile) => boolean {
  const now = Date.now();
  return ({ modified }) => modified >= from && modified < now + LAST_MOMENTS;
}

/** Whether the files that are older than the last listing add up to just what it found. */
function keepsAllFiles({ partitions }: TableSnapshot, before: Rebuild["before"]): boolean {
  const second = secondOf(before.listedAt);
  let [count, bytes] = [0, 0];
  for (const { files } of partitions) {
    for (const { size, modified } of files) {
      if (modified >= second) continue;
      count++;
      bytes += size;
    }
  }
  return count === before.files && bytes === before.bytes;
}

/** Whether a file of the first is not in the second as it was. */
function hasLost(first: readonly Partition[] = [], second: readonly Partition[] = []): boolean {
  const versionsOf = (partitions: readonly Partition[]) =>
    partitions.flatMap(({ prefix, files }) =>
      files.map(({ name, size, modified }) => `${size} ${modified} ${prefix}${name}`),
    );
  const kept = new Set(versionsOf(second));
  return versionsOf(first).some((version) => !kept.has(version));
}

async function stillRegistered(ids: readonly string[], { definition }: TableSnapshot, { registered }: Settling) {
  if (ids.length === 0 || !registered) return [];
  const known = new Set((await registered()).map((partition) => idOf(locate(definition, partition))));
  return ids.filter((id) => known.has(id));
}
