import type { DiscoveryContext, SourceTable } from "../sources/source.ts";
import { resolveDelta } from "./delta/table.ts";
import { resolveIceberg } from "./iceberg/table.ts";

/**
 * Gives a Delta or Iceberg table the columns of its own metadata, and a replayed Delta table its keys and files too.
 * Any other table comes back as it is.
 */
export async function resolveTableFormat(table: SourceTable, context: DiscoveryContext): Promise<SourceTable> {
  const { definition } = table;
  if (table.listed) return table;
  const resolved =
    definition.layout.kind === "delta"
      ? await resolveDelta(definition, definition.layout.live, context)
      : await resolveIceberg(definition, context);
  return resolved ? { ...table, ...resolved, notes: [...(table.notes ?? []), ...(resolved.notes ?? [])] } : table;
}
