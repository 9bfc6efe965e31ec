import type { Partition, Table } from "@aws-sdk/client-glue";
import type { RegisteredPartition, TableDefinition } from "../../../model/definition.ts";
import { CatalogError } from "../../../model/errors.ts";
import { foundIn } from "../../../model/problem.ts";
import { assertNoHiddenColumns } from "./lake-formation.ts";
import { partitionReadings } from "./readings.ts";
import { goesByPosition } from "./serdes/format-of.ts";

export interface PartitionOrigin {
  /** Normalises a location, and refuses one that this source may not name. */
  locate(location: string): string;
  /** The table's partitions, page by page; one may come twice. Without `columns`, they need not hold theirs. */
  partitions(columns: boolean): AsyncIterable<readonly Partition[]> | Iterable<readonly Partition[]>;
  readonly maxPartitions: number;
}

/** A table's partitions, each once. Only what the listing needs is kept of a page. */
export async function registeredPartitions(
  record: Table,
  definition: TableDefinition,
  origin: PartitionOrigin,
  // Column lists are most of a page's bytes, and matter only to formats that go by position.
  withColumns = goesByPosition(record.StorageDescriptor),
): Promise<RegisteredPartition[]> {
  const readingOf = partitionReadings(record, definition);
  const found = new Map<string, RegisteredPartition>();

  function add(id: string, { Values: values = [], StorageDescriptor: descriptor }: Partition): void {
    if (values.length !== definition.keys.length) {
      throw invalid(`it has ${values.length} values for the table's ${definition.keys.length} keys`);
    }
    if (!descriptor?.Location) throw invalid("it has no location");
    const location = origin.locate(descriptor.Location);
    const earlier = found.get(id)?.location ?? location;
    if (earlier !== location) throw invalid(`it stands twice, at ${earlier} and at ${location}`);
    const reading = readingOf(descriptor);
    if (reading) assertNoHiddenColumns(record, definition, reading.format);
    found.set(id, reading ? { values, location, reading } : { values, location });
  }

  for await (const page of origin.partitions(withColumns)) {
    if (!withColumns && page.some((partition) => goesByPosition(partition.StorageDescriptor))) {
      return registeredPartitions(record, definition, origin, true);
    }
    for (const partition of page) {
      const id = JSON.stringify(partition.Values ?? []);
      try {
        add(id, partition);
      } catch (error) {
        throw foundIn(`partition ${id}`, error);
      }
    }
    if (found.size > origin.maxPartitions) {
      throw new CatalogError(
        "too-many-files",
        `it has more than ${origin.maxPartitions} partitions; raise --max-files, or leave it out with --exclude.`,
      );
    }
  }
  // Segments answer in any order.
  return [...found].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, partition]) => partition);
}

function invalid(fault: string): CatalogError {
  return new CatalogError("invalid-partition", `${fault}; drop the partition and add it again.`);
}
