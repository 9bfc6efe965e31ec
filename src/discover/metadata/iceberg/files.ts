import { countDeleted } from "../../../model/deleted-rows.ts";
import { folderOf } from "../../../model/location.ts";
import type { KeyValue } from "../../../model/snapshot.ts";
import { pathNamedIn } from "../named-files.ts";
import type { MetadataContext } from "../table-files/context.ts";
import type { TableFile } from "../table-files/file-formats.ts";
import { NeedsExtension } from "../table-files/limits.ts";
import type { SchemaField } from "../table-files/schema-fields.ts";
import { boundedColumns, boundsReader } from "./bounds.ts";
import { deletedRows, isData } from "./deletes.ts";
import { type Entry, type PartitionTuple, readEntries } from "./manifests.ts";
import { specOf, type TableMetadata } from "./metadata.ts";
import { type Partitioning, partitioningOf } from "./partitioning.ts";
import { defaultText, valueText } from "./values.ts";

const NEWEST_VERSION = 3;

interface IcebergFiles {
  readonly files: readonly TableFile[];
  readonly partitioning: Partitioning;
  /** Some file may lack a column whose value only its partition gives. */
  readonly needsFooters: boolean;
}

/** The data files of the current snapshot that have a row left, and how they are partitioned. */
export async function icebergFiles(
  metadataPath: string,
  metadata: TableMetadata,
  fields: readonly SchemaField[],
  context: MetadataContext,
): Promise<IcebergFiles> {
  if (metadata.version > NEWEST_VERSION) throw new NeedsExtension(`format version ${metadata.version}`);
  if (metadata.encrypted) throw new NeedsExtension("Iceberg's own encryption");
  const locate = (named: string) => pathNamedIn(folderOf(metadataPath), named);
  const bounded = boundedColumns(metadata, fields);
  const entries = await readEntries(metadata, bounded, locate, context);
  for (const entry of entries) assertReadable(entry);
  const deleted = await deletedRows(entries, { metadata, fields, context, locate });

  const live = entries.filter((entry) => isData(entry) && entry.rows > countDeleted(deleted.get(entry)));
  const tuples = new Set(live.map(({ partition }) => partition));
  const partitioning = partitioningOf(metadata, fields, new Set([...tuples].map(({ spec }) => spec)));
  const columns = fields.filter((field) => !partitioning.keys.includes(field));
  const boundsOf = boundsReader(metadata, columns, bounded);
  const shared = new Map(
    [...tuples].map((tuple) => [
      tuple,
      { values: partitioning.valuesOf(tuple), constants: constantsOf(tuple, metadata, columns) },
    ]),
  );
  const files = live.map((entry) => ({
    ...(shared.get(entry.partition) as Pick<TableFile, "values" | "constants">),
    path: locate(entry.named),
    size: entry.size,
    // Manifests do not say when a file was written.
    modified: 0,
    rows: entry.rows,
    commit: entry.commit,
    isCounted: entry.isCounted,
    bounds: boundsOf(entry),
    deleted: deleted.get(entry),
  }));
  const needsFooters = live.some(({ uncounted, partition }) =>
    uncounted?.some((id) => shared.get(partition)?.constants.has(id)),
  );
  return { files, partitioning, needsFooters };
}

function assertReadable({ content, format, encrypted }: Entry): void {
  if (encrypted) throw new NeedsExtension("Iceberg's own encryption");
  if (format === "PARQUET" || (format === "PUFFIN" && content === "position-deletes")) return;
  throw new NeedsExtension(`${format === "AVRO" ? "Avro" : format} ${content === "data" ? "data" : "delete"} files`);
}

/** Files that came from a Hive table lack its partition columns. */
function constantsOf({ spec, values }: PartitionTuple, metadata: TableMetadata, columns: readonly SchemaField[]) {
  const constants = new Map<number | undefined, KeyValue>();
  for (const [index, { sourceId, transform }] of specOf(metadata, spec).entries()) {
    const column = transform === "identity" && columns.find(({ id, storedAs }) => id === sourceId && !storedAs);
    if (!column) continue;
    const value = valueText(values[index] ?? null, column.type);
    constants.set(sourceId, value === null ? null : defaultText(value, column.type));
  }
  return constants;
}
