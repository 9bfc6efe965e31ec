// DuckDB tries each filter on each path of a branch by itself, at several microseconds a time. A macro knows its
// arguments, so it can first drop paths in one vectorised pass. The filters still run on those that are left.
import { join, type Sql, sql } from "../../duckdb/sql.ts";

/** The value of the partition column at this index, for a condition of `narrowedFiles`. */
export const narrowedValue = (column: number) => sql`"$keys"['key${column}']`;

/**
 * The list less the files for which `condition` is false. `values` give the partition columns from `filename`, and from
 * `key_slot` where there is a `slot`.
 */
export function narrowedFiles(files: Sql, values: readonly Sql[], slot: Sql | undefined, condition: Sql): Sql {
  // An escaped glob character would shift what is cut out of a path.
  if (/\[[[*?]\]/.test(files)) return files;
  const keys = sql`{${join(values.map((value, column) => sql`key${column}: ${value}`))}}`;
  const listed = slot ? sql`list_transform([${slot}], lambda key_slot: ${keys})` : sql`[${keys}]`;
  // An empty list is an error, so the first file always stays.
  return sql`list_filter(${files},
        lambda filename, "$at": "$at" = 1 OR list_transform(${listed}, lambda "$keys": ${condition})[1] IS NOT FALSE)`;
}
