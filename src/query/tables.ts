import { digestOf } from "../cache/disk-store.ts";
import type { Dated } from "../cache/freshness.ts";
import { TtlCache } from "../cache/ttl-cache.ts";
import { sortPartitions } from "../discover/listing/partition-order.ts";
import type { FoundTable, Session } from "../discover/session.ts";
import { bucketsOf } from "../emit/catalog/connection-setup.ts";
import type { RegisteredPartition, TableDefinition } from "../model/definition.ts";
import { isS3 } from "../model/location.ts";
import { nameKey } from "../model/names.ts";
import type { TableSnapshot } from "../model/snapshot.ts";
import { IsViewError, type ViewDefinition } from "../model/views.ts";
import type { KeyFilter } from "./prune/key-filter.ts";
import { type KeySelection, selects } from "./prune/key-selections.ts";
import type { Selector } from "./prune/selector.ts";
import { type Narrow, wantedOfProjected, wantedOfRegistered } from "./prune/wanted-partitions.ts";

export interface Lifetimes {
  readonly maxEntries: number;
  /** In milliseconds, for a table's definition and registered partitions. */
  readonly metadata: number;
  /** In milliseconds, for its files. */
  readonly listing: number;
}

/** A table as one query sees it. */
export interface OpenTable {
  readonly definition: TableDefinition;
  /** A listing with at least the partitions that the filter may keep. */
  list(filter: KeyFilter, selector: Selector): Promise<TableSnapshot>;
}

/** What a source says of a table, and what was worked out from that. */
export interface Metadata {
  readonly table: FoundTable;
  readonly asOf: number;
  /** Starts the key of each listing. */
  readonly key: string;
  partitions(): Promise<Dated<readonly RegisteredPartition[]>>;
  readonly wanted: Narrow;
}

/** Definitions and listings in memory, in front of a session. */
export class Tables {
  readonly #session: Session;
  readonly #lifetimes: Lifetimes;
  readonly #metadata: TtlCache<Metadata>;
  readonly #views: TtlCache<ViewDefinition | undefined>;
  readonly #listings: TtlCache<TableSnapshot>;

  constructor(session: Session, lifetimes: Lifetimes) {
    this.#session = session;
    this.#lifetimes = lifetimes;
    this.#metadata = new TtlCache(lifetimes.maxEntries, lifetimes.metadata);
    this.#views = new TtlCache(lifetimes.maxEntries, lifetimes.metadata);
    this.#listings = new TtlCache(lifetimes.maxEntries, lifetimes.listing);
  }

  metadata(database: string, name: string, onWaiting?: () => void): Promise<Metadata> {
    const key = nameKey(database, name);
    const { metadata: maxAge, listing } = this.#lifetimes;
    const fetch = async () => this.#describe(key, await this.#session.lookup(database, name, { maxAge, onWaiting }));
    // A crawl finds a table's files along with its definition, which therefore expires as a listing does.
    return this.#metadata.get(key, fetch, ({ table, asOf }) => ({ asOf, maxAge: table.listed ? listing : maxAge }));
  }

  /** The view of this name, or nothing where it is a table. */
  view(database: string, name: string): Promise<ViewDefinition | undefined> {
    const ifView = (error: unknown) => (error instanceof IsViewError ? error.definition : Promise.reject(error));
    return this.#views.get(nameKey(database, name), () => this.metadata(database, name).then(() => undefined, ifView));
  }

  async whole(database: string, name: string): Promise<TableSnapshot> {
    return this.#list(await this.metadata(database, name));
  }

  async open(metadata: Metadata): Promise<OpenTable> {
    const { definition, listed } = metadata.table;
    if (listed || !["registered", "projected"].includes(definition.layout.kind)) {
      // Only its listing tells a Delta table's columns and keys.
      const snapshot = await this.#list(metadata);
      return { definition: snapshot.definition, list: async () => snapshot };
    }
    return {
      definition,
      list: async (filter, selector) =>
        this.#listings.peek(metadata.key) ?? this.#list(metadata, await metadata.wanted(filter, selector)),
    };
  }

  /** Forgets one table, in memory and on disk. */
  forget(database: string, name: string): void {
    this.clear(nameKey(database, name));
    this.#session.forget(database, name);
  }

  /** Empties the memory, or the part of it whose keys start with `prefix`. */
  clear(prefix = ""): void {
    this.#metadata.forget(prefix);
    this.#views.forget(prefix);
    this.#listings.forget(prefix);
  }

  #list(metadata: Metadata, selections?: readonly KeySelection[]): Promise<TableSnapshot> {
    const { table, key } = metadata;
    if (!selections)
      return this.#listings.get(key, () => this.#session.list(table, { maxAge: this.#lifetimes.listing }));
    return this.#listings.get(key + digestOf(JSON.stringify(selections)), () => this.#listParts(metadata, selections));
  }

  async #listParts({ table, partitions }: Metadata, selections: readonly KeySelection[]): Promise<TableSnapshot> {
    const options = { maxAge: this.#lifetimes.listing, partitions: table.registered && partitions };
    const listPart = async (only: KeySelection): Promise<TableSnapshot> => {
      const listing = await this.#session.list(table, { ...options, only });
      // The session may answer with the whole table.
      const isSelected = selects(only);
      return { ...listing, partitions: listing.partitions.filter(({ values }) => isSelected(values)) };
    };
    const listings = await Promise.all(selections.map(listPart));
    const oldest = listings.reduce((older, listing) => (listing.listedAt < older.listedAt ? listing : older));
    const found = listings.flatMap((listing) => listing.partitions);
    const notes = listings.flatMap((listing) => listing.notes);
    return { ...oldest, partitions: sortPartitions(found, table.definition.keys), buckets: bucketsOf(listings), notes };
  }

  #describe(tableKey: string, { value: table, asOf }: Dated<FoundTable>): Metadata {
    const { definition } = table;
    const { maxEntries, metadata: maxAge, listing } = this.#lifetimes;
    const keptPartitions = new TtlCache<Dated<readonly RegisteredPartition[]>>(1, Number.POSITIVE_INFINITY);
    const registered = async () => {
      // S3's client loads while Glue answers. The listing reports any fault in it.
      if (isS3(definition.location)) this.#session.aws.s3().catch(() => {});
      return (await table.registered?.()) ?? [];
    };
    const partitions = () =>
      keptPartitions.get("", () => this.#session.registered({ ...table, registered }, { maxAge }));

    let ofRegistered: Narrow | undefined;
    const narrow: Narrow = async (filter, selector) => {
      if (definition.layout.kind === "projected") return wantedOfProjected(definition, filter, selector);
      const { value: all } = await partitions();
      ofRegistered ??= wantedOfRegistered(definition, all);
      return ofRegistered(filter, selector);
    };
    // A projection that ends at NOW grows, so what a filter wants of it ages as a listing does.
    const narrowed = new TtlCache<KeySelection[] | undefined>(maxEntries, listing);
    const wanted: Narrow = async (filter, selector) => {
      const query = filter.sql();
      return query && narrowed.get(query, () => narrow(filter, selector));
    };
    // A listing must not outlive the definition, or the registered partitions, that it was made from.
    const key = tableKey + digestOf(JSON.stringify([definition, table.registered && asOf]));
    return { table, asOf, key, partitions, wanted };
  }
}
