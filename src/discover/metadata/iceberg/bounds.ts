// A file's bounds come from its manifest entry, or else from its partition values. Text is bounded by partition values
// alone: a manifest's bounds of text are values of rows, which the catalog must not hold.
import { isInteger } from "../../../model/columns.ts";
import type { ColumnBounds, DataFile } from "../../../model/snapshot.ts";
import { isTemporal } from "../../../projection/key-value.ts";
import { MOST_BOUNDED_COLUMNS } from "../table-files/limits.ts";
import type { SchemaField } from "../table-files/schema-fields.ts";
import type { Entry, PartitionTuple } from "./manifests.ts";
import { specOf, type TableMetadata } from "./metadata.ts";
import { sourceRange } from "./transforms.ts";

type Bounds = NonNullable<DataFile["bounds"]>;

const isOrdered = ({ type, storedAs }: SchemaField) =>
  !storedAs && (isTemporal(type) || isInteger(type) || type.kind === "decimal");

/** The columns whose bounds we read: first those that the table is partitioned or sorted by, then times, then numbers. */
export function boundedColumns({ specs, sortedBy }: TableMetadata, fields: readonly SchemaField[]): SchemaField[] {
  const arranged = [...Object.values(specs).flatMap((spec) => spec.map(({ sourceId }) => sourceId)), ...sortedBy];
  const rank = ({ id, type }: SchemaField) =>
    arranged.includes(id) ? 0 : isTemporal(type) ? 1 : isInteger(type) ? 2 : 3;
  return fields
    .filter(isOrdered)
    .sort((a, b) => rank(a) - rank(b))
    .slice(0, MOST_BOUNDED_COLUMNS);
}

/** Gives a file's bounds of `columns`. Its entry has those of the `bounded` ones. */
export function boundsReader(
  metadata: TableMetadata,
  columns: readonly SchemaField[],
  bounded: readonly SchemaField[],
): (entry: Entry) => Bounds {
  const known = new Map<PartitionTuple, [string, ColumnBounds][]>();
  const wanted = bounded.map((field) => columns.includes(field));

  function ofPartition({ spec, values }: PartitionTuple): [string, ColumnBounds][] {
    return specOf(metadata, spec).flatMap(({ sourceId, transform }, index): [string, ColumnBounds][] => {
      const column = columns.find(({ id }) => id === sourceId);
      if (!column || !(isOrdered(column) || column.type.kind === "string")) return [];
      const value = values[index] ?? null;
      if (value === null) return keepsNull(transform) ? [[column.name, { mayHoldNull: true }]] : [];
      const range = sourceRange(transform, value, column.type);
      return range ? [[column.name, { range, mayHoldNull: false }]] : [];
    });
  }

  return ({ partition, bounds = [] }) => {
    if (!known.has(partition)) known.set(partition, ofPartition(partition));
    const ofManifest = bounds.flatMap((found, index): [string, ColumnBounds][] => {
      if (!found || !wanted[index]) return [];
      const [low, high, mayHoldNull] = found;
      return [[(bounded[index] as SchemaField).name, { range: [low, high], mayHoldNull }]];
    });
    return Object.fromEntries([...(known.get(partition) ?? []), ...ofManifest]);
  };
}

/** Whether a transform gives NULL for NULL alone. */
function keepsNull(transform: string): boolean {
  return /^(identity|hour|day|month|year|(bucket|truncate)\[\d+\])$/.test(transform);
}
