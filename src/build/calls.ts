// Turns tables into statements, and statements into few calls to DuckDB.
import { name, type Sql, sql, text } from "../duckdb/sql.ts";
import { listingInserts } from "../emit/catalog/listing-tables.ts";
import type { EmitOptions } from "../emit/options.ts";
import { tableStatements } from "../emit/views/table-objects.ts";
import type { CatalogTable } from "../model/snapshot.ts";

/** Statements go to DuckDB in calls of about this size. */
const CHARACTERS_PER_CALL = 500_000;

export interface Call {
  readonly sql: Sql;
  readonly values?: string[];
  /** It makes nothing of the catalog, so `onStatement` is not told of it. */
  readonly isQuiet?: boolean;
}

export const BEGIN: readonly Call[] = [{ sql: sql`BEGIN`, isQuiet: true }];
export const COMMIT: readonly Call[] = [{ sql: sql`COMMIT`, isQuiet: true }];

export type Statement = Sql | Call;

export interface TableToWrite {
  readonly table: CatalogTable;
  /** Run before the table's own statements, and undone with them. */
  readonly first: readonly Sql[];
}

/** The tables' schemas, views and macros. */
export function* objectStatements(tables: readonly TableToWrite[], options: EmitOptions): Generator<Statement> {
  // DuckDB takes half a millisecond over any statement, so a schema's is not repeated.
  const schemas = new Set<Sql>();
  for (const { table, first } of tables) {
    yield* first;
    const statements = tableStatements(table, options);
    const schema = sql`CREATE SCHEMA IF NOT EXISTS ${name(table.schema)}`;
    if (schemas.has(schema) && statements[0] === schema) statements.shift();
    schemas.add(schema);
    // Taken off the list, so that a large one is freed once it has run.
    while (statements.length > 0) yield statements.shift() as Sql;
  }
}

/** The tables' rows of `_catalog`. Long texts are bound, which skips the parser. */
export function* rowStatements(tables: readonly TableToWrite[]): Generator<Statement> {
  for (const { statement, texts } of listingInserts(tables.map(({ table }) => table))) {
    if (texts.every((json) => json.length < CHARACTERS_PER_CALL)) yield statement(text);
    else yield { sql: statement((_, index) => sql`$${index + 1}::VARCHAR`), values: [...texts] };
  }
}

/** Joins statements, since listing keeps this thread busy and DuckDB waits a while for each new call. */
export function* callsOf(groups: readonly Iterable<Statement>[], onStatement?: (sql: Sql) => void): Generator<Call> {
  let joined: Sql | undefined;
  for (const statements of groups) {
    for (const statement of statements) {
      const call: Call = typeof statement === "string" ? { sql: statement } : statement;
      if (!call.isQuiet) onStatement?.(call.sql);
      if (joined && (call.values || joined.length + call.sql.length > CHARACTERS_PER_CALL)) {
        yield { sql: joined };
        joined = undefined;
      }
      if (call.values || call.sql.length > CHARACTERS_PER_CALL) yield call;
      else joined = joined ? sql`${joined};\n${call.sql}` : call.sql;
    }
  }
  if (joined) yield { sql: joined };
}
