import type { DuckDBConnection } from "@duckdb/node-api";
import { type Engine, openEngine } from "../../duckdb/engine.ts";
import type { RunSql } from "../../duckdb/run-sql.ts";
import { join, name, type Sql, sql } from "../../duckdb/sql.ts";
import { typeSql } from "../../duckdb/types.ts";
import { openingStatements } from "../../emit/catalog/listing-tables.ts";
import type { EmitOptions } from "../../emit/options.ts";
import { emptyQuery } from "../../emit/views/sql-views.ts";
import { tableStatements } from "../../emit/views/table-objects.ts";
import { viewColumns } from "../../emit/views/view-columns.ts";
import { CatalogError, messageOf, UnsupportedError } from "../../model/errors.ts";
import { nameKey, type TableName } from "../../model/names.ts";
import type { CatalogTable } from "../../model/snapshot.ts";
import type { ViewColumn } from "../../model/views.ts";
import { attach } from "../database.ts";
import { athenaTypeOf } from "./athena-types.ts";
import type { TableShape } from "./relations.ts";

/** SQL that DuckDB cannot parse or bind. */
export class RejectedSql extends UnsupportedError {
  /** The line of the statement, from 1, where DuckDB tells it. */
  readonly line: number | undefined;

  constructor(cause: unknown) {
    const message = messageOf(cause);
    super("rejected-by-duckdb", `DuckDB rejects it (${message.split("\n")[0]}).`, { cause });
    this.line = Number(/^LINE (\d+):/m.exec(message)?.[1]) || undefined;
  }
}

/**
 * A DuckDB that can reach no file, in which tables and views have their columns and no rows. SQL is bound here before
 * it goes into a catalog, where binding it would need httpfs. It is opened on first use.
 */
export class Sandbox {
  readonly #options: EmitOptions;
  #engine: Promise<Engine & { readonly alias: string }> | undefined;
  /** By `nameKey`: whether the object has its macro and its `$partitions` too. */
  readonly #present = new Map<string, boolean>();
  readonly #schemas = new Set<string>();
  /** They go to DuckDB in one call, before the next statement that needs them. */
  #waiting: Sql[] = [];

  constructor(options: EmitOptions) {
    this.#options = { partitionTime: options.partitionTime };
  }

  readonly runSql: RunSql = async (statement, parameter) => {
    const { connection } = await this.#open();
    return (await connection.runAndReadAll(statement, parameter === undefined ? undefined : [parameter])).getRows();
  };

  /** Without `whole` it is only a view, which is several times quicker to make. */
  addTable(table: TableShape, whole: boolean): void {
    const { schema, view, definition, timed } = table;
    const key = nameKey(schema, view);
    if (this.#present.get(key)) return;
    if (whole) {
      // Any format will do, since there are no files, but one that an extension reads would not bind.
      const described = { schema, view, timed, definition: { ...definition, format: { kind: "parquet" } as const } };
      const empty: CatalogTable = { ...described, partitions: [], buckets: [], notes: [], listedAt: 0 };
      this.#waiting.push(...tableStatements(empty, this.#options));
      this.#present.set(key, true);
    } else {
      const columns = viewColumns(table, this.#options).map((column) => ({ ...column, type: typeSql(column.type) }));
      this.addView(table, columns);
    }
  }

  addView({ schema, view }: TableName, columns: readonly Pick<ViewColumn, "name" | "type">[]): void {
    const key = nameKey(schema, view);
    if (this.#present.has(key)) return;
    const statement = sql`CREATE VIEW ${name(schema, view)} AS ${emptyQuery(columns)}`;
    this.#addSchema(schema);
    this.#waiting.push(statement);
    this.#present.set(key, false);
  }

  /** Throws a RejectedSql unless the query binds. */
  bind(query: Sql): Promise<void> {
    return this.#attempt(async (connection) => (await connection.prepare(query)).destroySync());
  }

  /** Runs one statement with its bare names in this schema, as a view's are. */
  run(schema: string, statement: Sql): Promise<void> {
    return this.#within(schema, async (connection) => void (await connection.run(statement)));
  }

  /** The columns of a query whose bare names are in this schema. */
  describe(schema: string, query: Sql): Promise<ViewColumn[]> {
    return this.#within(schema, async (connection) => {
      const rows = sql`SELECT * FROM (${query}\n) LIMIT 0`;
      const types = (await connection.run(rows)).columnTypes();
      const described = (await connection.runAndReadAll(sql`DESCRIBE ${rows}`)).getRows() as string[][];
      return described.map(([column = "", type = ""], index) => ({
        name: column,
        // Only DuckDB 2.0 gives a column of NULLs a type of its own.
        type: type.replaceAll('"NULL"', "INTEGER"),
        athenaType: athenaTypeOf(types[index]),
      }));
    });
  }

  async close(): Promise<void> {
    (await this.#engine?.catch(() => {}))?.close();
  }

  #addSchema(schema: string): void {
    if (!this.#schemas.has(schema)) this.#waiting.push(sql`CREATE SCHEMA IF NOT EXISTS ${name(schema)}`);
    this.#schemas.add(schema);
  }

  async #within<T>(schema: string, work: (connection: DuckDBConnection) => Promise<T>): Promise<T> {
    const { alias } = await this.#open();
    this.#addSchema(schema);
    this.#waiting.push(sql`USE ${name(alias, schema)}`);
    return this.#attempt(work);
  }

  async #attempt<T>(work: (connection: DuckDBConnection) => Promise<T>): Promise<T> {
    const { connection } = await this.#open();
    const waiting = this.#waiting;
    this.#waiting = [];
    if (waiting.length > 0) {
      // What fails here is missed by the SQL that needs it. The rest must still be made.
      await connection.run(join(waiting, ";\n")).catch(async () => {
        for (const statement of waiting) await connection.run(statement).catch(() => {});
      });
    }
    return work(connection).catch((error) => {
      throw error instanceof CatalogError ? error : new RejectedSql(error);
    });
  }

  #open(): Promise<Engine & { readonly alias: string }> {
    this.#engine ??= openEngine({ threads: "1" }).then(async (engine) => {
      const alias = await attach(engine.connection, "sandbox", ":memory:");
      const setUp = [sql`USE ${name(alias)}`, sql`DETACH memory`, ...openingStatements()];
      await engine.connection.run(
        join([...setUp, sql`SET enable_external_access = false`, sql`PRAGMA disable_optimizer`], ";\n"),
      );
      return { ...engine, alias };
    });
    return this.#engine;
  }
}
