import { withCatalogFile } from "../../build/catalog-file.ts";
import type { StoredCatalog, StoredEntry } from "../../build/stored-catalog.ts";
import {
  builtRelation,
  partitionedTableOf,
  partitionsRelation,
  sourceKey,
  viewRelation,
} from "../../build/views/relations.ts";
import { DEFAULT_DATABASE, fromAthena } from "../../build/views/translate-view.ts";
import type { Relation } from "../../dialect/index.ts";
import { name, sql } from "../../duckdb/sql.ts";
import { isText } from "../../model/columns.ts";
import { CatalogError } from "../../model/errors.ts";
import { partitionsViewName } from "../../model/names.ts";
import type { SourceName } from "../../model/views.ts";

export interface TranslateOptions {
  /** A built catalog's local path. */
  readonly catalog: string;
  /** Where bare names are looked for. As in Athena, the default is `default`. */
  readonly database?: string;
}

/**
 * Turns a query in Athena's SQL into one in DuckDB's, with Athena's meaning, over a built catalog's views. It names no
 * file, so it stays right through rebuilds for as long as the columns that it reads keep their types.
 *
 * @example
 * const query = await translate("SELECT sum(qty) / count(*) FROM shop.orders", { catalog: "catalog.duckdb" });
 */
export async function translate(
  query: string,
  { catalog, database = DEFAULT_DATABASE }: TranslateOptions,
): Promise<string> {
  return withCatalogFile(catalog, async (stored) => {
    async function relationsOf(names: readonly SourceName[]): Promise<Relation[]> {
      const partitioned = new Set(names.flatMap((read) => partitionedTableOf(read) ?? []).map(sourceKey));
      const relations = [];
      for (const read of names) relations.push(await relationOf(read, stored, partitioned.has(sourceKey(read))));
      return relations;
    }
    return (await fromAthena(query, { defaultDatabase: database }, { relationsOf })).sql;
  });
}

async function relationOf(read: SourceName, catalog: StoredCatalog, mayWantNewest: boolean): Promise<Relation> {
  const named = (wanted: SourceName) => (one: { definition: { database: string; name: string } }) =>
    sourceKey({ database: one.definition.database, table: one.definition.name }) === sourceKey(wanted);
  const view = catalog.views.filter(({ kind }) => kind === "view").find(named(read));
  if (view) return viewRelation(name(view.schema, view.view), view.columns);

  const base = partitionedTableOf(read);
  const tables = catalog.tables.filter(named(base ?? read));
  const table = tables.find(({ definition }) => definition.source === "glue") ?? tables[0];
  if (!table) {
    const isOfIt = ({ database, table = read.table }: Partial<SourceName> & { database: string }) =>
      sourceKey({ database, table }) === sourceKey(read);
    const why = catalog.problems.find(isOfIt)?.message ?? "give it as database.table, or include it in the build.";
    throw new CatalogError("missing-table", `${read.database}.${read.table} is not in the catalog: ${why}`);
  }
  if (base) return partitionsRelation(table, name(table.schema, partitionsViewName(table.view)));
  const byLatest = mayWantNewest && (await latestHasGreatestKey(table, catalog));
  return builtRelation(table, catalog.options, () => (byLatest ? sql`latest := 1` : undefined));
}

/** The SQL outlives the catalog, so no value can be written in. `latest` will do where the one key is a day. */
async function latestHasGreatestKey(table: StoredEntry, catalog: StoredCatalog): Promise<boolean> {
  const [key, another] = table.definition.keys;
  if (!key || another || key.name.toLowerCase() === "latest") return false;
  if (!isText(key.type)) return key.type.kind === "date";
  const { partitions } = await catalog.read(table);
  return partitions.length > 0 && partitions.every(({ values }) => /^\d{4}-\d\d-\d\d$/.test(values[0] ?? ""));
}
