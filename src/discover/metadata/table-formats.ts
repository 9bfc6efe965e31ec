import type { Memo } from "../../cache/cache.ts";
import type { TableDefinition } from "../../model/definition.ts";
import type { DiscoveryContext, SourceTable } from "../sources/source.ts";
import type { MetadataContext, ResolvedTable } from "./table-files/context.ts";

/**
 * Gives a Delta or Iceberg table the columns of its own metadata and, unless it is live, its keys and files too. Any
 * other table comes back as it is.
 */
export async function resolveTableFormat(
  table: SourceTable,
  context: DiscoveryContext,
  openMemo?: () => Promise<Memo>,
): Promise<ResolvedTable> {
  if (table.listed || !["delta", "iceberg"].includes(table.definition.layout.kind)) return table;
  const resolved = await resolve(table.definition, { ...context, memo: await openMemo?.() });
  return resolved ? { ...table, ...resolved, notes: [...(table.notes ?? []), ...(resolved.notes ?? [])] } : table;
}

/** Their decoders are loaded only for a catalog that has such a table. */
async function resolve(definition: TableDefinition, context: MetadataContext): Promise<ResolvedTable | undefined> {
  const { layout } = definition;
  if (layout.kind === "delta") return (await import("./delta/table.ts")).resolveDelta(definition, layout.live, context);
  if (layout.kind !== "iceberg") return undefined;
  return (await import("./iceberg/table.ts")).resolveIceberg(definition, layout.live ?? false, context);
}
