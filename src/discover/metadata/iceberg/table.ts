import type { Column } from "../../../model/columns.ts";
import type { TableDefinition } from "../../../model/definition.ts";
import type { Note } from "../../../model/snapshot.ts";
import { tableColumns } from "../schemas/columns.ts";
import { icebergColumns } from "../schemas/iceberg.ts";
import type { MetadataContext, ResolvedTable } from "../table-files/context.ts";
import { NeedsExtension } from "../table-files/limits.ts";
import { mapFiles, withOrigins } from "../table-files/mapped-table.ts";
import { icebergFiles } from "./files.ts";
import { readMetadata, type TableMetadata } from "./metadata.ts";
import { mappedSchema } from "./schema.ts";

/**
 * An Iceberg table as the Parquet files of its current snapshot, or else as an `iceberg_scan`. Either way it has the
 * columns of its metadata file: Glue's are approximate, and keep dropped ones.
 */
export async function resolveIceberg(
  table: TableDefinition,
  live: boolean,
  context: MetadataContext,
): Promise<ResolvedTable | undefined> {
  if (table.format.kind !== "iceberg") return undefined;
  const { metadataLocation, gzip = false } = table.format;
  const metadata = await readMetadata(metadataLocation, gzip, context);
  const { columns, notes } = tableColumns(icebergColumns(metadata.schema));
  const comment = table.comment ?? metadata.comment;
  const definition = { ...table, columns, ...(comment && { comment }) };
  if (live) return { definition, notes, listed: [] };
  try {
    const resolved = await snapshotOf(definition, metadataLocation, metadata, context);
    return { ...resolved, notes: [...notes, ...(resolved.notes ?? [])] };
  } catch (error) {
    if (!(error instanceof NeedsExtension)) throw error;
    const reason: Note = {
      code: "iceberg-scan",
      message: `it uses ${error.message}, so queries read its metadata through DuckDB's iceberg extension.`,
    };
    return { definition, notes: [...notes, reason], listed: [] };
  }
}

async function snapshotOf(
  table: TableDefinition,
  metadataLocation: string,
  metadata: TableMetadata,
  context: MetadataContext,
): Promise<ResolvedTable> {
  const schema = mappedSchema(metadata, table.columns);
  const { files, partitioning, needsFooters } = await icebergFiles(metadataLocation, metadata, schema.fields, context);
  const { hiddenKeys, clock } = partitioning;
  const fields = schema.fields.filter((field) => !partitioning.keys.includes(field));
  const { format, listed, notes } = await mapFiles(
    files,
    { fields, needsFooters: needsFooters || schema.needsFooters },
    context,
  );

  const keys = partitioning.keys.map((key) => table.columns.find(({ name }) => name === key.name) as Column);
  // A key's hidden twin keeps its place among the view's columns.
  const columns = withOrigins(table.columns, fields).map((column) =>
    keys.includes(column) ? { ...column, hidden: true } : column,
  );
  return {
    definition: { ...table, columns, keys, ...(hiddenKeys.length > 0 && { hiddenKeys }), format },
    listed,
    notes,
    ...(clock && { clock }),
  };
}
