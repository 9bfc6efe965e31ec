import type { Sql } from "../../duckdb/sql.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { EmitOptions } from "../options.ts";
import { tableStatements } from "../views/table-objects.ts";
import { closingStatements, listingStatements, openingStatements } from "./listing-tables.ts";

export const CATALOG_HEADING = "The catalog's own tables";

/**
 * The statements that make the whole catalog in the current database, in groups under a heading each. They need no
 * extension, and can be run twice.
 */
export function* statementGroups(
  snapshot: Snapshot,
  options: EmitOptions,
): Generator<[heading: string, statements: Iterable<Sql>]> {
  yield [CATALOG_HEADING, openingStatements()];
  for (const table of snapshot.tables) {
    yield [`${table.schema}.${table.view}: ${table.definition.location}`, tableStatements(table, options)];
  }
  yield ["The listing", listingStatements(snapshot.tables)];
  yield ["The report", closingStatements(snapshot, options)];
}

export function* catalogStatements(snapshot: Snapshot, options: EmitOptions = {}): Generator<Sql> {
  for (const [, statements] of statementGroups(snapshot, options)) yield* statements;
}
