import { name, type Sql, sql } from "../duckdb/sql.ts";
import { s3Setup } from "../emit/catalog/s3-setup.ts";
import type { EmitOptions } from "../emit/options.ts";
import { tableQuery } from "../emit/views/table-query.ts";
import { nameKey } from "../model/names.ts";
import type { TableSnapshot } from "../model/snapshot.ts";

/**
 * Makes the view `GLUE__db_table` for each table. That name is the same for `a_b.c` and `a.b_c`, so once both have been
 * asked for it is dropped, and they are `"GLUE__a_b.c"` and `"GLUE__a.b_c"`. `claims` remembers who asked for a name.
 */
export function viewStatements(
  tables: readonly TableSnapshot[],
  claims: Map<string, Set<string>>,
  options: EmitOptions,
): Sql[] {
  const viewOf = ({ definition }: TableSnapshot, joint: string) =>
    `GLUE__${definition.database}${joint}${definition.name}`;
  const claimants = tables.map((table) => {
    const view = viewOf(table, "_").toLowerCase();
    const owners = claims.get(view) ?? new Set();
    claims.set(view, owners.add(nameKey(table.definition.database, table.definition.name)));
    return owners;
  });
  const views = tables.flatMap((table, at) => {
    const create = (view: string) => sql`CREATE OR REPLACE VIEW ${name(view)} AS\n${tableQuery(table, options)}`;
    const usual = viewOf(table, "_");
    return claimants[at]?.size === 1
      ? [create(usual)]
      : [sql`DROP VIEW IF EXISTS ${name(usual)}`, create(viewOf(table, "."))];
  });
  return [...s3Setup(tables, { secrets: false }), ...views];
}
