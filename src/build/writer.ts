import { availableParallelism } from "node:os";
import { name, type Sql, sql } from "../duckdb/sql.ts";
import type { CatalogError } from "../model/errors.ts";
import { foldName } from "../model/names.ts";
import { type CatalogTable, countFiles } from "../model/snapshot.ts";
import type { Connections } from "./open-engine.ts";
import { WriteQueue, type WriterOptions } from "./write-queue.ts";

/** Each busy connection takes one of Node's four worker threads, and looking up a host needs one too. */
const MOST_CONNECTIONS = 3;
/** Such a table waits for the others, since its statements decide the build's peak memory, and then has two connections. */
const LARGE_TABLE_FILES = 20_000;
/** Past this, parsing its macros takes so much memory that nothing should run beside it. */
const MOST_FILES_SIDE_BY_SIDE = 500_000;

/**
 * Writes tables into the draft while the next ones are being listed. DuckDB runs a connection's statements on one
 * thread, and making views is most of a build of many tables, so several connections share the work.
 */
export class Writer {
  readonly #engine: Connections;
  readonly #options: WriterOptions;
  /** That of the engine's own connection. */
  readonly #main: WriteQueue;
  readonly #queues: WriteQueue[];
  /** Two open transactions cannot both make a schema, so its tables go to one queue until it exists. */
  readonly #schemaMakers = new Map<string, WriteQueue>();

  constructor(engine: Connections, options: WriterOptions) {
    this.#engine = engine;
    this.#options = options;
    this.#main = new WriteQueue(engine.connection, options);
    this.#queues = [this.#main];
  }

  /** Opens the other connections, on the database that tables are to be written to. */
  async start(database: string): Promise<void> {
    while (this.#queues.length < Math.min(availableParallelism(), MOST_CONNECTIONS)) {
      const connection = await this.#engine.connect();
      await connection.run(sql`USE ${name(database)}`);
      this.#queues.push(new WriteQueue(connection, this.#options));
    }
  }

  /** Has the engine's own connection to itself, between two transactions. */
  between<T>(action: () => Promise<T>): Promise<T> {
    return this.#main.between(action);
  }

  /** Runs statements that must succeed, after the tables added so far. */
  async run(statements: Iterable<Sql>): Promise<void> {
    await this.drain();
    await this.#main.run(statements);
  }

  async select(query: Sql): Promise<unknown[][]> {
    await this.drain();
    return this.between(async () => (await this.#engine.connection.runAndReadAll(query)).getRows());
  }

  /**
   * Queues a table, whose statements run after `first`. If it cannot be written, both are undone and `refused` is
   * called, at the latest before `drain` ends.
   */
  async add(table: CatalogTable, refused: (error: CatalogError) => void, first: readonly Sql[] = []): Promise<void> {
    const files = countFiles(table.partitions);
    const isLarge = files >= LARGE_TABLE_FILES;
    if (isLarge) await this.drain();
    const queue = this.#queueFor(foldName(table.schema));
    const isShared = isLarge && files <= MOST_FILES_SIDE_BY_SIDE;
    const helper = isShared ? this.#queues.find((other) => other !== queue) : undefined;
    await queue.add({ table, refused, first, helper });
  }

  async drain(): Promise<void> {
    await Promise.all(this.#queues.map((queue) => queue.drain()));
  }

  /** Drops what is waiting, and resolves once the engine is free to be closed. */
  async stop(): Promise<void> {
    await Promise.all(this.#queues.map((queue) => queue.stop()));
  }

  #queueFor(schema: string): WriteQueue {
    const maker = this.#schemaMakers.get(schema);
    if (maker && !maker.writtenSchemas.has(schema)) return maker;
    const shortest = this.#queues.reduce((a, b) => (b.length < a.length ? b : a));
    if (!maker) this.#schemaMakers.set(schema, shortest);
    return shortest;
  }
}
