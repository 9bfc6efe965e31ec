// `id = 7` and `id IN (7, 8)` need only those buckets of an Iceberg table that the values hash to.
import type { RunSql } from "../../duckdb/run-sql.ts";
import { castText, sql } from "../../duckdb/sql.ts";
import { typeSql } from "../../duckdb/types.ts";
import { bucketColumns } from "../../emit/views/buckets.ts";
import type { TableDefinition } from "../../model/definition.ts";
import type { Partition } from "../../model/snapshot.ts";
import type { Reference } from "../parse/references.ts";
import type { Query } from "../parse/syntax.ts";
import { columnFinder } from "./key-filter.ts";
import { literalsIn, logicOf } from "./key-logic.ts";

/** The partitions in the buckets that a reference's conditions allow. */
export async function inWantedBuckets(
  partitions: readonly Partition[],
  definition: TableDefinition,
  { reference, query, runSql }: { reference: Reference; query: Query; runSql: RunSql },
): Promise<readonly Partition[]> {
  let kept = partitions;
  for (const { source, numbersOf, valueOf: numberOf } of bucketColumns(definition)) {
    const parts = reference.conditions.map(({ expression, merged }) => {
      const columnOf = columnFinder(reference, definition, {}, merged);
      const slotOf = (names: readonly string[]) => (columnOf(names) === source.name ? 0 : undefined);
      return logicOf(expression, { query, timeSlot: 1, slotOf });
    });
    const literals = literalsIn({ kind: "and", parts }, 0, source.type);
    if (!literals) continue;
    const values = sql`TRY_CAST(${castText(literals)} AS ${typeSql(source.type)}[])`;
    const wanted = new Set((await runSql(sql`SELECT unnest(${numbersOf(values)})::VARCHAR`)).flat());
    kept = kept.filter((partition) => wanted.has(numberOf(partition)));
  }
  return kept;
}
