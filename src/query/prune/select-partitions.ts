import { withoutQuotedLine } from "../../duckdb/engine.ts";
import { name, sql, verbatim } from "../../duckdb/sql.ts";
import type { EmitOptions } from "../../emit/options.ts";
import { tableQuery } from "../../emit/views/table-query.ts";
import { messageOf, UsageError } from "../../model/errors.ts";
import { isLive } from "../../model/formats.ts";
import type { Partition, TableSnapshot } from "../../model/snapshot.ts";
import { prune } from "./prune.ts";
import { openEvaluator } from "./selector.ts";

/** The partitions that `query` reads for this text of a WHERE clause. Conditions on other columns keep them all. */
export async function selectPartitions(
  table: TableSnapshot,
  where: string,
  options: EmitOptions = {},
): Promise<readonly Partition[]> {
  const { definition } = table;
  if (isLive(definition.format)) return table.partitions;
  const filter = sql`AS ${name(definition.name)} WHERE (${verbatim(where)}\n)`;
  const { runSql, selector, close } = await openEvaluator();
  try {
    const open = async () => ({ definition, list: async () => table });
    const { references } = await prune(sql`FROM glue.db.t ${filter}`, {
      runSql,
      selector,
      options,
      open,
      withFilesInspected: async (same) => same,
    });
    // DESCRIBE finds a misspelt column, and reads nothing.
    await runSql(sql`DESCRIBE FROM (${tableQuery({ ...table, partitions: [], fresh: undefined }, options)}) ${filter}`);
    return references[0]?.kept ?? table.partitions;
  } catch (cause) {
    const reason = withoutQuotedLine(messageOf(cause));
    throw new UsageError(`${JSON.stringify(where)} is not a condition on ${definition.name}: ${reason}`, { cause });
  } finally {
    await close();
  }
}
