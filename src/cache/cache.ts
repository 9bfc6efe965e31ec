import { LRUCache } from "lru-cache";
import type { RegisteredPartition, TableDefinition } from "../model/definition.ts";
import { isS3 } from "../model/location.ts";
import type { Note, TableSnapshot } from "../model/snapshot.ts";
import { type DiskStore, digestOf } from "./disk-store.ts";
import { type Dated, isFresh } from "./freshness.ts";

/** So much of the memo is also kept in memory, so that a run without a disk cache reads no footer twice. */
const MEMO_CHARACTERS = 16_000_000;

/** Every kind of entry that is kept for a table, and its value. These are stored: see docs/stored-formats.md. */
interface Entries {
  /** What Glue said of the table, without Glue's own record, whose parameters can hold a credential. */
  readonly definition: { readonly definition: TableDefinition; readonly notes?: readonly Note[] };
  /** Its variant is the table's definition. */
  readonly partitions: readonly RegisteredPartition[];
  /** Paths at which to cut the next listing into ranges. Every whole listing writes them, so they also date it. */
  readonly cuts: readonly string[];
  /** Its variant, if any, is the key values listed. `definition` is the source's: a Delta snapshot has its log's. */
  readonly listing: { readonly definition: TableDefinition; readonly snapshot: TableSnapshot };
}

/** Text about single files, kept between runs. Use it through `memoised`. */
export interface Memo {
  get(key: string): string | undefined;
  set(key: string, value: string): void;
}

/** What tells one run's view of the world from another's. Each is asked only when it is needed. */
interface Viewpoint {
  awsIdentity(): Promise<string>;
  usesLiveGlue(): boolean;
  glueOrigin(): unknown;
}

/** Stored keys are in Unicode lower case, so this cannot be `foldName`. */
const subjectOf = (database: string, table: string) => JSON.stringify([database, table]).toLowerCase();

export type TableCache = Awaited<ReturnType<CatalogCache["table"]>>;

export type CatalogCache = ReturnType<typeof catalogCache>;

/** Decides under which key and scope everything on disk is kept. */
export function catalogCache(store: DiskStore, viewpoint: Viewpoint) {
  // Local work needs no AWS identity, so none is looked for.
  const scopeOf = async (remote: boolean) => (remote && store.enabled ? viewpoint.awsIdentity() : "local");

  /** One table's entries. A `variant` is any JSON value that tells entries of one kind apart. */
  async function table(of: Pick<TableDefinition, "source" | "database" | "name" | "location">) {
    const fromGlue = of.source === "glue";
    const scope = await scopeOf((fromGlue && viewpoint.usesLiveGlue()) || isS3(of.location));
    const origin = JSON.stringify([of.source, fromGlue && viewpoint.glueOrigin()]);
    const keyOf = (kind: keyof Entries, variant: unknown) => ({
      scope,
      subject: subjectOf(of.database, of.name),
      item: variant ? `${origin} ${kind} ${digestOf(JSON.stringify(variant))}` : `${origin} ${kind}`,
    });
    const get = <K extends keyof Entries>(kind: K, variant?: unknown) => store.get<Entries[K]>(keyOf(kind, variant));
    const set = <K extends keyof Entries>(kind: K, { value, asOf }: Dated<Entries[K]>, variant?: unknown) =>
      store.set(keyOf(kind, variant), value, asOf);

    /** Reuses a fresh entry, or fetches. With a `maxAge` of 0 it fetches and keeps; with none it keeps nothing. */
    async function getOrFetch<K extends keyof Entries>(
      kind: K,
      { maxAge, variant }: { maxAge?: number; variant?: unknown },
      fetch: () => Promise<Entries[K]>,
    ): Promise<Dated<Entries[K]>> {
      const kept = maxAge ? get(kind, variant) : undefined;
      if (kept && isFresh(kept.asOf, maxAge)) return kept;
      const fetched = { asOf: Date.now(), value: await fetch() };
      if (maxAge !== undefined) set(kind, fetched, variant);
      return fetched;
    }
    return { get, set, getOrFetch };
  }

  const recentMemos = new LRUCache<string, string>({
    maxSize: MEMO_CHARACTERS,
    sizeCalculation: (value, key) => key.length + value.length,
  });

  /** The memo for what is read at the locations named anywhere in this JSON value. */
  async function memo(locations: unknown): Promise<Memo> {
    const scope = await scopeOf(/"s3[an]?:\/\//i.test(JSON.stringify(locations)));
    return {
      get: (item) => recentMemos.get(scope + item) ?? store.get<string>({ scope, subject: "memo", item })?.value,
      set(item, value) {
        recentMemos.set(scope + item, value);
        store.set({ scope, subject: "memo", item }, value, Date.now());
      },
    };
  }

  const forget = (database: string, name: string) => store.forget(subjectOf(database, name));
  return { table, memo, forget, close: () => store.close() };
}
