import { name, type Sql, sql } from "../duckdb/sql.ts";
import { connectionSetup } from "../emit/catalog/connection-setup.ts";
import type { EmitOptions } from "../emit/options.ts";
import { tableQuery } from "../emit/views/table-query.ts";
import { foldName, nameKey } from "../model/names.ts";
import type { TableSnapshot } from "../model/snapshot.ts";

/**
 * Makes the view `GLUE__db_table` for each table. That name is the same for `a_b.c` and `a.b_c`, so once both have been
 * asked for it is dropped, and they are `"GLUE__a_b.c"` and `"GLUE__a.b_c"`. `owners` records who asked for a name.
 */
export function viewStatements(
  tables: readonly TableSnapshot[],
  owners: Map<string, Set<string>>,
  options: EmitOptions,
): Sql[] {
  const viewOf = ({ definition }: TableSnapshot, separator: string) =>
    `GLUE__${definition.database}${separator}${definition.name}`;
  const ownersOf = (table: TableSnapshot) => {
    const view = foldName(viewOf(table, "_"));
    const known = owners.get(view) ?? new Set();
    owners.set(view, known);
    return known;
  };
  for (const table of tables) ownersOf(table).add(nameKey(table.definition.database, table.definition.name));
  const views = tables.flatMap((table) => {
    const create = (view: string) => sql`CREATE OR REPLACE VIEW ${name(view)} AS\n${tableQuery(table, options)}`;
    const usual = viewOf(table, "_");
    if (ownersOf(table).size === 1) return [create(usual)];
    return [sql`DROP VIEW IF EXISTS ${name(usual)}`, create(viewOf(table, "."))];
  });
  return [...connectionSetup(tables, { secrets: false, settings: false }), ...views];
}
