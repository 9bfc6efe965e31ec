import { type CatalogFileOptions, withCatalogFile } from "../build/catalog-file.ts";
import type { SessionOptions } from "../discover/session.ts";
import { CatalogError } from "../model/errors.ts";
import type { CatalogView, NamedView, ViewDefinition } from "../model/views.ts";
import { LiveTranslator } from "../query/athena/live.ts";
import { openRewriter } from "../query/rewriter.ts";
import { findNamed } from "./named.ts";

/** A view's own SQL, and DuckDB's or why there is none. */
export interface ViewExplanation
  extends NamedView,
    Partial<Pick<CatalogView, "dialect" | "sql" | "columns" | "reads">> {
  readonly problems: readonly string[];
}

/** The tables of one view, all of which it needs at once. */
const MOST_TABLES = 10_000;

/** A view of a built catalog, skipped or not, by its name there or at its source. */
export async function builtView(
  qualified: string,
  path: string,
  aws: CatalogFileOptions,
): Promise<ViewExplanation | undefined> {
  const { views, skippedViews, problems } = await withCatalogFile(path, (catalog) => catalog, aws);
  const all: (NamedView & Partial<CatalogView>)[] = [...views, ...skippedViews];
  const found = findNamed(all, qualified);
  if (!found) return undefined;
  const { schema, view, definition, stale, dialect, sql, columns, reads } = found;
  const own = problems.filter(
    ({ database, table = definition.name }) =>
      [definition.database, definition.file?.path].includes(database) && table === definition.name,
  );
  return {
    schema,
    view,
    definition,
    stale,
    dialect,
    sql,
    columns,
    reads,
    problems: own.map(({ message }) => message),
  };
}

/** Translates a view over what its source has now. */
export async function liveView(
  definition: ViewDefinition,
  options: SessionOptions & { maxAge?: number },
): Promise<ViewExplanation> {
  const named = { schema: definition.database, view: definition.name, definition };
  const { maxAge = 0 } = options;
  const rewriter = await openRewriter(options, { maxEntries: MOST_TABLES, metadata: maxAge, listing: maxAge });
  try {
    return { ...named, ...(await new LiveTranslator(rewriter.tables, rewriter.runSql).view(definition)), problems: [] };
  } catch (error) {
    if (error instanceof CatalogError) return { ...named, problems: [error.message] };
    throw error;
  } finally {
    await rewriter.close();
  }
}
