import { setMaxListeners } from "node:events";
import { type CatalogCache, catalogCache, type Memo } from "../cache/cache.ts";
import { type CacheOptions, DiskStore } from "../cache/disk-store.ts";
import type { Dated } from "../cache/freshness.ts";
import type { RegisteredPartition } from "../model/definition.ts";
import { CatalogError } from "../model/errors.ts";
import { DEFAULT_MAX_FILES } from "../model/limits.ts";
import type { OnProgress } from "../model/progress.ts";
import type { TableSnapshot } from "../model/snapshot.ts";
import { type Aws, createAws } from "../storage/aws/clients.ts";
import type { AwsOptions } from "../storage/aws/settings.ts";
import { createStore } from "../storage/create-store.ts";
import type { Store } from "../storage/store.ts";
import { type CachedListOptions, listCached } from "./listing/cached-listing.ts";
import { learnAvroSchemas } from "./metadata/avro-headers.ts";
import { learnFileTypes } from "./metadata/parquet/file-types.ts";
import { checkZstdEnds } from "./metadata/zstd-ends.ts";
import { findInSources } from "./sources/find-in-sources.ts";
import type { DiscoveryContext, SourceTable } from "./sources/source.ts";
import { glueOrigin, otherSources, type SourceOptions, usesGlue } from "./sources/source-kinds.ts";

export interface SessionOptions extends AwsOptions, SourceOptions, CacheOptions {
  /** The most files that one table may have. */
  readonly maxFiles?: number;
  readonly signal?: AbortSignal;
  readonly onProgress?: OnProgress;
}

/** About a second's worth, since someone waits for a query. A build has no such limit. */
const MOST_FOOTERS = 1000;

interface LookupOptions {
  /** Reuse what was fetched within this many milliseconds. With 0, fetch afresh and keep the answer for later. */
  readonly maxAge?: number;
  /** Called as a request goes to Glue, so that the caller can use the wait. */
  readonly onWaiting?: () => void;
}

/** A table that was looked up by name. One that comes straight from Glue carries Glue's own record. */
export type FoundTable = SourceTable & { readonly record?: unknown };

/** The clients, the store and the cache that one run, or one long-lived caller, works through. */
export class Session {
  readonly aws: Aws;
  readonly #options: SessionOptions;
  readonly #cache: CatalogCache;
  readonly #store: Store;
  readonly #closing = new AbortController();
  readonly #signal: AbortSignal;
  #glueOrigin: unknown;

  constructor(options: SessionOptions, disk: DiskStore) {
    this.#options = options;
    this.#signal = AbortSignal.any([this.#closing.signal, ...(options.signal ? [options.signal] : [])]);
    setMaxListeners(0, this.#signal);
    this.aws = createAws(options, this.#signal);
    this.#store = createStore(this.aws);
    this.#cache = catalogCache(disk, {
      awsIdentity: () => this.aws.scope(),
      usesLiveGlue: () => usesGlue(options),
      glueOrigin: () => (this.#glueOrigin ??= glueOrigin(options)),
    });
  }

  /** Each call reads the clock anew. */
  context(): DiscoveryContext {
    const { maxFiles = DEFAULT_MAX_FILES, onProgress } = this.#options;
    const onFiles = onProgress && ((count: number) => onProgress({ kind: "files", count }));
    return { store: this.#store, now: Date.now(), maxFiles, mostFooters: MOST_FOOTERS, signal: this.#signal, onFiles };
  }

  memo(locations: unknown): Promise<Memo> {
    return this.#cache.memo(locations);
  }

  /** The table with its Avro files' schemas, and its Parquet files' types where that is worth it. Throws if a zstd file is cut off. */
  async withFilesInspected(table: TableSnapshot, context = this.context()): Promise<TableSnapshot> {
    const locations = [table.definition.location, ...table.buckets.map(({ name }) => `s3://${name}`)];
    const memo = () => this.memo(locations);
    const checked = await checkZstdEnds(table, context, memo);
    return learnFileTypes(await learnAvroSchemas(checked, context, memo), context, memo);
  }

  /** One table's definition, in any letter case. Live Glue is asked last, and for that table alone. */
  async lookup(database: string, table: string, options: LookupOptions = {}): Promise<Dated<FoundTable>> {
    const context = this.context();
    this.#glueOrigin = undefined; // A saved file may have been edited since the last lookup.
    const sources = await Promise.all(otherSources(this.#options).map((source) => source.open(this)));
    const value = await findInSources(sources, database, table, context);
    if (value) return { value, asOf: context.now };
    if (usesGlue(this.#options)) return this.#lookupInGlue(database, table, options);
    throw new CatalogError("not-found", `No source has a table ${database}.${table}; \`glue-duckdb list\` shows them.`);
  }

  async registered(table: SourceTable, { maxAge }: LookupOptions = {}): Promise<Dated<readonly RegisteredPartition[]>> {
    const cache = await this.#cache.table(table.definition);
    const fetch = async () => (await table.registered?.()) ?? [];
    return cache.getOrFetch("partitions", { maxAge, variant: table.definition }, fetch);
  }

  /** With `only`, a recent listing of the whole table may come back instead. */
  async list(table: SourceTable, options: CachedListOptions = {}, context = this.context()): Promise<TableSnapshot> {
    const memo = () => this.memo([table.definition.location, table.definition.format]);
    return listCached(table, context, { memo, ...options }, await this.#cache.table(table.definition));
  }

  forget(database: string, table: string): void {
    this.#cache.forget(database, table);
  }

  /** Also ends the requests still under way. */
  close(): void {
    this.#closing.abort();
    this.#cache.close();
    this.aws.close();
  }

  async #lookupInGlue(database: string, table: string, options: LookupOptions): Promise<Dated<FoundTable>> {
    let fetched: FoundTable | undefined;
    const fetch = async () => {
      const { getGlueTable } = await import("./sources/glue/source.ts");
      // The request itself reports a client that cannot be made.
      this.aws.glue().then(options.onWaiting, () => {});
      fetched ??= await getGlueTable(this.aws, this.#options, database, table, this.context());
      return fetched;
    };
    const cache = await this.#cache.table({ source: "glue", database, name: table, location: "" });
    const found = await cache.getOrFetch("definition", options, async () => {
      const { definition, notes } = await fetch();
      return { definition, notes };
    });
    if (fetched) return { ...found, value: fetched };
    if (found.value.definition.layout.kind !== "registered") return found;
    const registered = async () => (await (await fetch()).registered?.()) ?? [];
    return { ...found, value: { ...found.value, registered } };
  }
}

export async function openSession(options: SessionOptions): Promise<Session> {
  options.signal?.throwIfAborted();
  const warn = (message: string) => options.onProgress?.({ kind: "warning", message });
  return new Session(options, await DiskStore.open(options, warn));
}
