import { setMaxListeners } from "node:events";
import { Cache, type CacheKey, type CacheOptions, type Dated, digestOf, isRecent, type Memo } from "../cache/cache.ts";
import type { RegisteredPartition, TableDefinition } from "../model/definition.ts";
import { CatalogError } from "../model/errors.ts";
import { DEFAULT_MAX_FILES } from "../model/limits.ts";
import { isS3 } from "../model/location.ts";
import type { OnProgress } from "../model/progress.ts";
import type { TableSnapshot } from "../model/snapshot.ts";
import { type AwsOptions, createAws } from "../storage/aws/clients.ts";
import { createStore } from "../storage/create-store.ts";
import type { Store } from "../storage/store.ts";
import { type CachedListOptions, type ListingShelf, listCached } from "./listing/cached-listing.ts";
import { findInSources } from "./sources/find-in-sources.ts";
import type { DiscoveryContext, SourceTable } from "./sources/source.ts";
import { glueOrigin, otherSources, type SourceOptions, usesGlue } from "./sources/source-kinds.ts";

export interface SessionOptions extends AwsOptions, SourceOptions, CacheOptions {
  /** The most files that one table may have. */
  readonly maxFiles?: number;
  readonly signal?: AbortSignal;
  readonly onProgress?: OnProgress;
}

interface Freshness {
  /** Reuse what was fetched within this many milliseconds. With 0, fetch afresh and keep the answer for later. */
  readonly maxAge?: number;
}

interface LookupOptions extends Freshness {
  /** Called as a request goes to Glue, so that the caller can use the wait. */
  readonly onWaiting?: () => void;
}

/** A table that was looked up by name. One that comes straight from Glue carries Glue's own record. */
export type FoundTable = SourceTable & { readonly record?: unknown };

const subjectOf = (database: string, table: string) => JSON.stringify([database, table]).toLowerCase();

/** The clients, the store and the cache that one run, or one long-lived caller, works through. */
export class Session {
  readonly aws: ReturnType<typeof createAws>;
  readonly #options: SessionOptions;
  readonly #cache: Cache;
  readonly #store: Store;
  readonly #closing = new AbortController();
  readonly #signal: AbortSignal;
  #glueOrigin: unknown;

  constructor(options: SessionOptions, cache: Cache) {
    this.#options = options;
    this.#cache = cache;
    this.#signal = AbortSignal.any([this.#closing.signal, ...(options.signal ? [options.signal] : [])]);
    setMaxListeners(0, this.#signal);
    this.aws = createAws(options, this.#signal);
    this.#store = createStore(this.aws);
  }

  /** Each call reads the clock anew. */
  context(): DiscoveryContext {
    const { maxFiles = DEFAULT_MAX_FILES, onProgress } = this.#options;
    const onFiles = onProgress && ((count: number) => onProgress({ kind: "files", count }));
    return { store: this.#store, now: Date.now(), maxFiles, signal: this.#signal, onFiles };
  }

  /** The memo for what is read at the locations named anywhere in this JSON value. */
  async memo(locations: unknown): Promise<Memo> {
    return this.#cache.memo(await this.#scope(/"s3[an]?:\/\//i.test(JSON.stringify(locations))));
  }

  /** One table's definition, in any letter case. Live Glue is asked last, and for that table alone. */
  async lookup(database: string, table: string, options: LookupOptions = {}): Promise<Dated<FoundTable>> {
    const context = this.context();
    this.#glueOrigin = undefined;
    const sources = await Promise.all(otherSources(this.#options).map((source) => source.open(this)));
    const value = await findInSources(sources, database, table, context);
    if (value) return { value, asOf: context.now };
    if (usesGlue(this.#options)) return this.#lookupInGlue(database, table, options);
    throw new CatalogError("not-found", `No source has a table ${database}.${table}; \`glue-duckdb list\` shows them.`);
  }

  async registered(table: SourceTable, freshness: Freshness = {}): Promise<Dated<readonly RegisteredPartition[]>> {
    const fetch = async () => (await table.registered?.()) ?? [];
    const key = (await this.#keys(table.definition))(`partitions ${digestOf(JSON.stringify(table.definition))}`);
    return this.#remember(key, freshness, fetch);
  }

  /** With `only`, a recent listing of the whole table may come back instead. */
  async list(table: SourceTable, options: CachedListOptions = {}, context = this.context()): Promise<TableSnapshot> {
    return listCached(table, context, options, await this.#shelf(table.definition));
  }

  forget(database: string, table: string): void {
    this.#cache.forget(subjectOf(database, table));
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
    const key = (await this.#keys({ source: "glue", database, name: table, location: "" }))("definition");
    // Glue's record is not stored: a table's parameters can hold a credential.
    const found = await this.#remember(key, options, async (): Promise<SourceTable> => {
      const { definition, notes } = await fetch();
      return { definition, notes };
    });
    if (fetched) return { ...found, value: fetched };
    if (found.value.definition.layout.kind !== "registered") return found;
    const registered = async () => (await (await fetch()).registered?.()) ?? [];
    return { ...found, value: { ...found.value, registered } };
  }

  async #remember<T>(key: CacheKey, { maxAge }: Freshness, fetch: () => Promise<T>): Promise<Dated<T>> {
    const asOf = Date.now();
    const kept = maxAge ? this.#cache.get<T>(key) : undefined;
    if (kept && isRecent(kept.asOf, maxAge)) return kept;
    const value = await fetch();
    if (maxAge !== undefined) this.#cache.set(key, value, asOf);
    return { value, asOf };
  }

  async #shelf(definition: TableDefinition): Promise<ListingShelf> {
    const keyOf = await this.#keys(definition);
    return {
      get: (item) => this.#cache.get(keyOf(item)),
      set: (item, value, asOf) => this.#cache.set(keyOf(item), value, asOf),
    };
  }

  async #keys(table: Pick<TableDefinition, "source" | "database" | "name" | "location">) {
    const fromGlue = table.source === "glue";
    const scope = await this.#scope((fromGlue && usesGlue(this.#options)) || isS3(table.location));
    this.#glueOrigin ??= glueOrigin(this.#options);
    const origin = JSON.stringify([table.source, fromGlue && this.#glueOrigin]);
    const subject = subjectOf(table.database, table.name);
    return (item: string): CacheKey => ({ scope, subject, item: `${origin} ${item}` });
  }

  /** Local work needs no AWS identity, so none is looked for. */
  async #scope(remote: boolean): Promise<string> {
    return remote && this.#options.cache !== false ? this.aws.scope() : "local";
  }
}

export async function openSession(options: SessionOptions): Promise<Session> {
  options.signal?.throwIfAborted();
  const warn = (message: string) => options.onProgress?.({ kind: "warning", message });
  return new Session(options, await Cache.open(options, warn));
}
