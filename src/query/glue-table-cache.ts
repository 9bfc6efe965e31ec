import type { CacheOptions } from "../cache/disk-store.ts";
import type { SessionOptions } from "../discover/session.ts";
import { checkProxy } from "../emit/options.ts";
import { UsageError } from "../model/errors.ts";
import { HOUR } from "../projection/calendar.ts";
import { scriptOf } from "./rewrite.ts";
import { type DialectOptions, openRewriter, type Rewriter } from "./rewriter.ts";
import { type CachedTableMetadata, tableMetadata } from "./table-metadata.ts";
import { viewStatements } from "./table-views.ts";
import type { Lifetimes, Tables } from "./tables.ts";

export interface CacheConfig extends Omit<SessionOptions, keyof CacheOptions> {
  /** The most tables, and the most listings, that are kept. The default is 100. */
  readonly maxEntries?: number;
  /** How long a table's definition and registered partitions are reused. The default is an hour. */
  readonly glueTableMetadataTtlMs?: number;
  /** How long a listing is reused. The default is an hour. */
  readonly s3ListingRefreshMs?: number;
  /** Read `s3://BUCKET/KEY` from `PROXY/BUCKET/KEY`. */
  readonly proxyAddress?: string;
  /** False leaves out the column `_partition_time`. */
  readonly partitionTime?: boolean;
  /** The `TimeZone` of the DuckDB that will run the scripts. By default they hold in this machine's and in UTC. */
  readonly timeZone?: string;
  /** Accepted as `glue-table-cache` accepts it. A failure is never cached, whatever it says. */
  readonly forceRefreshOnError?: boolean;
}

interface Opened {
  readonly rewriter: Promise<Rewriter>;
  readonly calls: Set<Promise<unknown>>;
}

/**
 * Turns queries over `glue.database.table` into SQL that any DuckDB runs, and keeps what it learnt in memory.
 *
 * @example
 * const cache = new GlueTableCache({ region: "eu-west-1" });
 * const script = await cache.convertGlueTableQuery("SELECT count(*) FROM glue.web.clicks WHERE day = '2026-03-14'");
 * const result = await connection.runAndReadAll(script);
 */
export class GlueTableCache {
  #config: CacheConfig;
  readonly #lifetimes: Lifetimes;
  readonly #viewOwners = new Map<string, Set<string>>();
  #opened: Opened | undefined;

  constructor(config: CacheConfig = {}) {
    const { maxEntries = 100, glueTableMetadataTtlMs = HOUR, s3ListingRefreshMs = HOUR, proxyAddress } = config;
    if (!Number.isSafeInteger(maxEntries) || maxEntries < 1) {
      throw new UsageError(`maxEntries is ${maxEntries}; give a whole number of at least 1.`);
    }
    for (const [option, value] of Object.entries({ glueTableMetadataTtlMs, s3ListingRefreshMs })) {
      if (!(value >= 0)) throw new UsageError(`${option} is ${value}; give a number of milliseconds.`);
    }
    checkProxy(proxyAddress || undefined);
    this.#config = config;
    this.#lifetimes = { maxEntries, metadata: glueTableMetadataTtlMs, listing: s3ListingRefreshMs };
  }

  /**
   * One script that sets up and runs the query. It names only the files that the query's conditions leave. With
   * `{ dialect: "athena" }` the query is in Athena's SQL, and may read Athena's views.
   */
  convertGlueTableQuery(query: string, options: DialectOptions = {}): Promise<string> {
    return this.#use(async (rewriter) => scriptOf(await rewriter.rewrite(query, options)));
  }

  /** Statements that create a view `GLUE__database_table` over the whole of each table that the query names. */
  getGlueTableViewSetupSql(query: string): Promise<string[]> {
    const { proxyAddress, partitionTime } = this.#config;
    return this.#use(async (rewriter) => {
      const tables = await rewriter.tablesNamed(query);
      const statements = viewStatements(tables, this.#viewOwners, { proxy: proxyAddress || undefined, partitionTime });
      return statements.map((statement) => `${statement};`);
    });
  }

  /** Glue's record of a table, with its partitions or its projection. */
  getTableMetadata(database: string, table: string): Promise<CachedTableMetadata> {
    return this.#use(async ({ tables }) => {
      const metadata = await tables.metadata(database, table);
      if (metadata.table.record) return tableMetadata(metadata, metadata.table.record);
      const { glueRecordOf } = await import("../emit/athena/record.ts");
      return tableMetadata(metadata, glueRecordOf(await tables.whole(database, table)).Table);
    });
  }

  /** `getTableMetadata`, under the name that later versions of `glue-table-cache` give it. */
  getTableMetadataCached(database: string, table: string): Promise<CachedTableMetadata> {
    return this.getTableMetadata(database, table);
  }

  /** Forgets one table's definition and listings. */
  invalidateTable(database: string, table: string): void {
    this.#withOpenTables((tables) => tables.forget(database, table));
  }

  /** Forgets every table. */
  clearCache(): void {
    this.#withOpenTables((tables) => tables.clear());
  }

  /** Later calls use these credentials, and nothing that was fetched with the earlier ones. */
  setCredentials(credentials: CacheConfig["credentials"]): void {
    this.#config = { ...this.#config, credentials };
    void this.#release({ abort: false });
  }

  /** Ends the requests under way, and frees the clients and the engine. A later call opens them again. */
  close(): Promise<void> {
    return this.#release({ abort: true });
  }

  async #release({ abort }: { abort: boolean }): Promise<void> {
    const opened = this.#opened;
    this.#opened = undefined;
    const rewriter = await opened?.rewriter.catch(() => {});
    if (abort) rewriter?.session.close();
    await Promise.allSettled(opened?.calls ?? []);
    await rewriter?.close();
  }

  /** It waits on the same promise as every call does, so it takes effect before any later one. */
  #withOpenTables(change: (tables: Tables) => void): void {
    this.#opened?.rewriter.then(({ tables }) => change(tables)).catch(() => {});
  }

  async #use<T>(work: (rewriter: Rewriter) => Promise<T>): Promise<T> {
    this.#config.signal?.throwIfAborted();
    this.#opened ??= this.#open();
    const { rewriter, calls } = this.#opened;
    const call = rewriter.then(work);
    calls.add(call);
    return call.finally(() => calls.delete(call));
  }

  #open(): Opened {
    const options = { ...this.#config, proxy: this.#config.proxyAddress || undefined, cache: false, portable: true };
    const opened: Opened = { rewriter: openRewriter(options, this.#lifetimes), calls: new Set() };
    opened.rewriter.catch(() => {
      if (this.#opened === opened) this.#opened = undefined;
    });
    return opened;
  }
}
