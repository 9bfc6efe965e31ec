import { CatalogError, UnsupportedError } from "../../model/errors.ts";
import { foldName } from "../../model/names.ts";
import type { Problem } from "../../model/snapshot.ts";
import { IsViewError } from "../../model/views.ts";
import type { DiscoveryContext, Selection, Source, SourceTable } from "./source.ts";

const same = (a: string, b: string) => foldName(a) === foldName(b);

/** Walks the sources for one table, in any letter case. It throws what kept that table from being read. */
export async function findInSources(
  sources: readonly Source[],
  database: string,
  table: string,
  context: DiscoveryContext,
): Promise<SourceTable | undefined> {
  const selection: Selection = {
    database: (name) => same(name, database),
    table: (inDatabase, name) => same(inDatabase, database) && same(name, table),
  };
  const tables: SourceTable[] = [];
  let problem: Problem | undefined;
  for (const source of sources) {
    for await (const entry of source(selection, context)) {
      if (entry.kind === "table") tables.push(entry.table);
      else if (entry.kind === "view") throw new IsViewError(entry.definition);
      // What is skipped without a table's name, such as a crawl's stray files, says nothing of this table.
      else if (entry.problem.table !== undefined || entry.problem.status === "failed") problem ??= entry.problem;
    }
  }
  if (tables.length > 1) {
    const sides = tables.map(({ definition }) => definition.location).join(" and ");
    throw new CatalogError("name-clash", `${database}.${table} names the tables at ${sides}; give only one's source.`);
  }
  if (tables.length > 0 || !problem) return tables[0];
  const Kind = problem.status === "skipped" ? UnsupportedError : CatalogError;
  throw new Kind(problem.code, `${database}.${table}: ${problem.message}`);
}
