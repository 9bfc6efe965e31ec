import type { Sql } from "../../duckdb/sql.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { EmitOptions } from "../options.ts";
import { tableStatements } from "../views/table-objects.ts";
import { closingStatements, listingStatements, openingStatements } from "./listing-tables.ts";

/** Makes the whole catalog in the current database. The statements need no extension, and can be run twice. */
export function* catalogStatements(snapshot: Snapshot, options: EmitOptions = {}): Generator<Sql> {
  yield* openingStatements();
  for (const table of snapshot.tables) yield* tableStatements(table, options);
  yield* listingStatements(snapshot.tables);
  yield* closingStatements(snapshot, options);
}
