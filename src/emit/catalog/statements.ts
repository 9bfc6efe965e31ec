import type { Sql } from "../../duckdb/sql.ts";
import { CatalogError } from "../../model/errors.ts";
import { problemOf } from "../../model/problem.ts";
import type { CatalogTable, Problem, Snapshot } from "../../model/snapshot.ts";
import type { EmitOptions } from "../options.ts";
import { viewStatements } from "../views/sql-views.ts";
import { tableStatements } from "../views/table-objects.ts";
import { closingStatements, listingStatements, openingStatements } from "./listing-tables.ts";

export const CATALOG_HEADING = "The catalog's own tables";
export const LISTING_HEADING = "The listing";

type OnFailure = (table: CatalogTable, problem: Problem) => void;

/**
 * The statements that make the whole catalog in the current database, in groups under a heading each. They need no
 * extension, and can be run twice. A table that SQL cannot express fails alone: it is left out, put among the
 * catalog's problems, and passed to `onFailure`.
 */
export function* statementGroups(
  snapshot: Snapshot,
  options: EmitOptions,
  onFailure?: OnFailure,
): Generator<[heading: string, statements: Iterable<Sql>]> {
  yield [CATALOG_HEADING, openingStatements()];
  const tables: CatalogTable[] = [];
  const problems = [...snapshot.problems];
  for (const table of snapshot.tables) {
    try {
      yield [`${table.schema}.${table.view}: ${table.definition.location}`, tableStatements(table, options)];
      tables.push(table);
    } catch (error) {
      if (!(error instanceof CatalogError)) throw error;
      const problem = problemOf(table.definition, error);
      problems.push(problem);
      onFailure?.(table, problem);
    }
  }
  for (const view of snapshot.views ?? []) yield [`${view.schema}.${view.view}`, viewStatements(view)];
  yield [LISTING_HEADING, listingStatements(tables)];
  yield ["The report", closingStatements({ ...snapshot, problems }, options)];
}

export function* catalogStatements(
  snapshot: Snapshot,
  options: EmitOptions = {},
  onFailure?: OnFailure,
): Generator<Sql> {
  for (const [, statements] of statementGroups(snapshot, options, onFailure)) yield* statements;
}
