import type { DuckDBConnection } from "@duckdb/node-api";
import pLimit from "p-limit";
import type { Sql } from "../duckdb/sql.ts";
import type { EmitOptions } from "../emit/options.ts";
import { CatalogError, messageOf } from "../model/errors.ts";
import { foldName } from "../model/names.ts";
import { countFiles } from "../model/snapshot.ts";
import { BEGIN, COMMIT, callsOf, objectStatements, rowStatements, type Statement, type TableToWrite } from "./calls.ts";
import { releaseMemory } from "./memory.ts";

/** Past this many waiting files, `add` waits for DuckDB. */
const MOST_WAITING_FILES = 100_000;

/** DuckDB needs ten times a call's size to parse it, so we free what memory we can before a call this large. */
const CHARACTERS_BEFORE_GC = 20_000_000;

/** DuckDB's kinds of error that concern one table's SQL. Any other, such as a full disk, ends the build. */
const TABLE_FAULT =
  /^.*\b(Binder|Parser|Catalog|Conversion|Invalid Input|Invalid type|Out of Range|Not implemented) Error:/;

interface QueuedTable extends TableToWrite {
  readonly refused: (error: CatalogError) => void;
  /** An idle queue, whose connection takes the table's rows while this one parses its macros. */
  readonly helper?: WriteQueue;
}

export interface WriterOptions extends EmitOptions {
  readonly onStatement?: (statement: Sql) => void;
}

/**
 * The tables that one connection is to write. What arrives while DuckDB is busy makes up the next transaction, so
 * thousands of small tables cost few calls, and a table is written whole or not at all.
 */
export class WriteQueue {
  /** The folded names of the schemas in which it has committed a table. */
  readonly writtenSchemas = new Set<string>();
  /** How many tables are waiting or being written. */
  length = 0;
  readonly #connection: DuckDBConnection;
  readonly #options: WriterOptions;
  readonly #turn = pLimit(1);
  #waiting: QueuedTable[] = [];
  #waitingFiles = 0;
  #failure: { error: unknown } | undefined;

  constructor(connection: DuckDBConnection, options: WriterOptions) {
    this.#connection = connection;
    this.#options = options;
  }

  /** Has the connection to itself, between two transactions. */
  between<T>(action: () => Promise<T>): Promise<T> {
    return this.#turn(async () => {
      if (this.#failure) throw this.#failure.error;
      return action();
    });
  }

  /** Runs statements that must succeed. */
  run(statements: Iterable<Sql>): Promise<void> {
    return this.between(() => this.#execute(BEGIN, statements, COMMIT));
  }

  async add(job: QueuedTable): Promise<void> {
    this.#waitingFiles += countFiles(job.table.partitions);
    this.#waiting.push(job);
    this.length++;
    if (this.#waiting.length === 1) void this.#turn(() => this.#flush());
    if (this.#failure || this.#waitingFiles > MOST_WAITING_FILES) await this.drain();
  }

  drain(): Promise<void> {
    return this.between(async () => {});
  }

  /** Drops what is waiting, and resolves once the connection is free to be closed. */
  async stop(): Promise<void> {
    this.#failure ??= { error: new Error("The build was stopped.") };
    this.#connection.interrupt();
    await this.#turn(() => {});
  }

  async #flush(): Promise<void> {
    const jobs = this.#waiting;
    this.#waiting = [];
    this.#waitingFiles = 0;
    try {
      await this.#write(jobs);
    } catch (error) {
      this.#failure ??= { error };
    }
    this.length -= jobs.length;
  }

  /** If DuckDB refuses the batch, tries each half again, until only the table at fault is left out. */
  async #write(jobs: readonly QueuedTable[]): Promise<void> {
    const helper = jobs.length === 1 ? jobs[0]?.helper : undefined;
    const [objects, rows] = [objectStatements(jobs, this.#options), rowStatements(jobs)];
    try {
      if (helper) await helper.between(() => this.#writeWith(helper, objects, rows));
      else await this.#execute(BEGIN, objects, rows, COMMIT);
      for (const { table } of jobs) this.writtenSchemas.add(foldName(table.schema));
    } catch (cause) {
      if (!(cause instanceof CatalogError || TABLE_FAULT.test(messageOf(cause)))) throw cause;
      await this.#rollBack();
      if (jobs.length === 1) return jobs[0]?.refused(cause instanceof CatalogError ? cause : rejection(cause));
      await this.#write(jobs.slice(0, jobs.length >> 1));
      await this.#write(jobs.slice(jobs.length >> 1));
    }
  }

  /** Two transactions side by side. Neither is committed until both have succeeded. */
  async #writeWith(helper: WriteQueue, objects: Iterable<Statement>, rows: Iterable<Statement>): Promise<void> {
    const parts = [helper.#execute(BEGIN, rows), this.#execute(BEGIN, objects)];
    await Promise.allSettled(parts);
    try {
      await Promise.all(parts);
      await this.#execute(COMMIT);
    } catch (error) {
      await helper.#rollBack();
      throw error;
    }
    // It is too late to leave the table out, so a fault here ends the build.
    await helper.#execute(COMMIT).catch((error) => {
      this.#failure ??= { error };
    });
  }

  async #rollBack(): Promise<void> {
    // This fails only where the fault came before BEGIN ran.
    await this.#connection.run("ROLLBACK").catch(() => {});
  }

  /** DuckDB works on another thread, so each call's text is made while the one before it runs. */
  async #execute(...groups: Iterable<Statement>[]): Promise<void> {
    let running: Promise<unknown> | undefined;
    try {
      for (const call of callsOf(groups, this.#options.onStatement)) {
        await running;
        if (this.#failure) throw this.#failure.error;
        if (call.sql.length > CHARACTERS_BEFORE_GC) await releaseMemory(this.#connection);
        if (call.values) {
          // `run` would prepare it only once this thread is free again, and so not while the next call is made.
          const prepared = await this.#connection.prepare(call.sql);
          prepared.bind(call.values);
          running = prepared.run().finally(() => prepared.destroySync());
        } else running = this.#connection.run(call.sql);
      }
    } finally {
      await running;
    }
  }
}

function rejection(cause: unknown): CatalogError {
  const [reason] = messageOf(cause).split("\n");
  const message = `DuckDB rejects it (${reason}); mend its definition, or leave it out with --exclude.`;
  return new CatalogError("rejected-by-duckdb", message, { cause });
}
