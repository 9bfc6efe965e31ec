// Discovery with views. Translating them needs the layers beside `discover`, so it is put together here.

import { type DiscoverOptions, discoverAs } from "../discover/discover.ts";
import type { EmitOptions } from "../emit/options.ts";
import type { TableName } from "../model/names.ts";
import { type CatalogTable, type KeyValue, type Snapshot, sortProblems } from "../model/snapshot.ts";
import type { TableShape } from "./views/relations.ts";
import { type SettledViews, type SqlOptions, settleViews } from "./views/settle-views.ts";
import { readSqlFiles } from "./views/sql-files.ts";

export interface CatalogOptions extends DiscoverOptions, SqlOptions, Pick<EmitOptions, "partitionTime"> {}

/**
 * Walks the sources, lists every selected table and translates every selected view. What fails is among the snapshot's
 * `problems`; it throws when a source cannot be walked at all, when nothing matches, and when two tables need one name.
 *
 * @example
 * const snapshot = await discover({ region: "eu-west-1", include: ["^sales$"] });
 */
export function discoverCatalog(options: CatalogOptions = {}): Promise<Snapshot> {
  return discoverCatalogAs(options, (table) => table);
}

/** The same, keeping only what `keep` makes of each table. */
export async function discoverCatalogAs<T extends TableName>(
  options: CatalogOptions,
  keep: (table: CatalogTable) => T,
): Promise<SettledViews & { builtAt: number; tables: T[] }> {
  const files = options.sql === undefined ? undefined : readSqlFiles(options.sql);
  const keyValues = new Map<TableShape, (readonly KeyValue[])[]>();
  const found = await discoverAs(options, (table) => {
    const { schema, view, definition, timed, partitions } = table;
    keyValues.set(
      { schema, view, definition, timed },
      partitions.map((partition) => partition.values),
    );
    return keep(table);
  });
  const settled = await settleViews({
    tables: [...keyValues.keys()],
    views: [...found.namedViews, ...(files?.views ?? [])],
    options,
    keyValues: async (table) => keyValues.get(table) ?? [],
  });
  const problems = [...(files?.problems ?? []), ...settled.problems];
  for (const problem of problems) options.onProgress?.({ kind: "problem", problem });
  const { builtAt, tables } = found;
  return { builtAt, tables, ...settled, problems: sortProblems([...found.problems, ...problems]) };
}
