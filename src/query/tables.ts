import { type Dated, digestOf } from "../cache/cache.ts";
import { Recent } from "../cache/recent.ts";
import { sortPartitions } from "../discover/listing/partition-order.ts";
import type { FoundTable, Session } from "../discover/session.ts";
import { bucketsOf } from "../emit/catalog/s3-setup.ts";
import type { RegisteredPartition, TableDefinition } from "../model/definition.ts";
import { isS3 } from "../model/location.ts";
import { nameKey } from "../model/names.ts";
import type { TableSnapshot } from "../model/snapshot.ts";
import { type Box, holds } from "./prune/boxes.ts";
import type { KeyFilter } from "./prune/key-filter.ts";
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
  readonly #metadata: Recent<Metadata>;
  readonly #listings: Recent<TableSnapshot>;

  constructor(session: Session, lifetimes: Lifetimes) {
    this.#session = session;
    this.#lifetimes = lifetimes;
    this.#metadata = new Recent(lifetimes.maxEntries, lifetimes.metadata);
    this.#listings = new Recent(lifetimes.maxEntries, lifetimes.listing);
  }

  async metadata(database: string, name: string, onWaiting?: () => void): Promise<Metadata> {
    const key = nameKey(database, name);
    const fetch = async () => {
      const { value: table, asOf } = await this.#session.lookup(database, name, {
        maxAge: this.#lifetimes.metadata,
        onWaiting,
      });
      // A crawl finds a table's files along with its definition.
      const maxAge = table.listed ? this.#lifetimes.listing : undefined;
      // A listing must not outlive the registered partitions that it was made from.
      const version = digestOf(JSON.stringify([table.definition, table.registered && asOf]));
      return { value: this.#describe(table, asOf, key + version), asOf, maxAge };
    };
    return (await this.#metadata.get(key, fetch)).value;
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
      list: async (filter, selector) => {
        const whole = this.#listings.peek(metadata.key);
        return whole ? (await whole).value : this.#list(metadata, await metadata.wanted(filter, selector));
      },
    };
  }

  /** One table by its `nameKey`, or every table. */
  forget(key = ""): void {
    this.#metadata.forget(key);
    this.#listings.forget(key);
  }

  async #list(metadata: Metadata, boxes?: readonly Box[]): Promise<TableSnapshot> {
    const { table, key } = metadata;
    const fetch = async () => {
      const [asOf, maxAge] = [Date.now(), this.#lifetimes.listing];
      const value = await (boxes ? this.#listBoxes(metadata, boxes) : this.#session.list(table, { maxAge }));
      return { value, asOf };
    };
    return (await this.#listings.get(boxes ? key + digestOf(JSON.stringify(boxes)) : key, fetch)).value;
  }

  async #listBoxes({ table, partitions }: Metadata, boxes: readonly Box[]): Promise<TableSnapshot> {
    const options = { maxAge: this.#lifetimes.listing, partitions: table.registered && partitions };
    const listBox = async (only: Box): Promise<TableSnapshot> => {
      const listing = await this.#session.list(table, { ...options, only });
      // The session may answer with the whole table.
      const inBox = holds(only);
      return { ...listing, partitions: listing.partitions.filter(({ values }) => inBox(values)) };
    };
    const listings = await Promise.all(boxes.map(listBox));
    const oldest = listings.reduce((older, listing) => (listing.listedAt < older.listedAt ? listing : older));
    const found = listings.flatMap((listing) => listing.partitions);
    const notes = listings.flatMap((listing) => listing.notes);
    return { ...oldest, partitions: sortPartitions(found, table.definition.keys), buckets: bucketsOf(listings), notes };
  }

  #describe(table: FoundTable, asOf: number, key: string): Metadata {
    const { definition } = table;
    const { maxEntries, metadata: maxAge, listing } = this.#lifetimes;
    const once = new Recent<readonly RegisteredPartition[]>(1, Number.POSITIVE_INFINITY);
    const registered = async () => {
      // S3's client loads while Glue answers. The listing reports any fault in it.
      if (isS3(definition.location)) this.#session.aws.s3().catch(() => {});
      return (await table.registered?.()) ?? [];
    };
    const fetchPartitions = () => this.#session.registered({ ...table, registered }, { maxAge });
    const partitions = () => once.get("", fetchPartitions);

    let ofRegistered: Narrow | undefined;
    const narrow: Narrow = async (filter, selector) => {
      if (definition.layout.kind === "projected") return wantedOfProjected(definition, filter, selector);
      const { value: all } = await partitions();
      ofRegistered ??= wantedOfRegistered(definition, all);
      return ofRegistered(filter, selector);
    };
    // A projection that ends at NOW grows, so what a filter wants of it ages as a listing does.
    const narrowed = new Recent<Box[] | undefined>(maxEntries, listing);
    const wanted: Narrow = async (filter, selector) => {
      const query = filter.sql();
      const fetch = async () => ({ asOf: Date.now(), value: await narrow(filter, selector) });
      return query && (await narrowed.get(query, fetch)).value;
    };
    return { table, asOf, key, partitions, wanted };
  }
}
