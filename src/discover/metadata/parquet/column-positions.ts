import pMap from "p-map";
import type { Reading, TableDefinition } from "../../../model/definition.ts";
import type { DataFile, Partition } from "../../../model/snapshot.ts";
import type { DiscoveryContext } from "../../sources/source.ts";
import { readFooter } from "./footer.ts";

type Files = Pick<Partition, "prefix" | "files" | "reading">;

/**
 * DuckDB matches Parquet columns by name only. For `parquet.column.index.access`, each file's footer tells which names
 * its positions have, and files with the same names share a reading.
 */
export async function nameColumnsByPosition<P extends Files>(
  definition: TableDefinition,
  partitions: readonly P[],
  { store, signal }: DiscoveryContext,
): Promise<readonly P[]> {
  const byIndex = ({ reading }: P) => {
    const { format } = reading ?? definition;
    return format.kind === "parquet" && format.byIndex === true;
  };
  if (!partitions.some(byIndex)) return partitions;

  const readings = new Map<string, Reading>();
  const readingOf = async ({ prefix, reading }: P, file: DataFile): Promise<Reading> => {
    const { fields } = await readFooter({ ...file, path: prefix + file.name }, store);
    const columns = (reading?.columns ?? definition.columns).map(({ name, type, hidden }, index) => ({
      name: fields[index]?.name ?? name,
      type,
      hidden: hidden === true || index >= fields.length,
    }));
    const key = JSON.stringify(columns);
    if (!readings.has(key)) readings.set(key, { format: { kind: "parquet" }, columns });
    return readings.get(key) as Reading;
  };

  const split = async (partition: P): Promise<P[]> => {
    if (!byIndex(partition)) return [partition];
    const found = await pMap(partition.files, (file) => readingOf(partition, file), { concurrency: 64, signal });
    return [...new Set(found)].map((reading) => ({
      ...partition,
      reading,
      files: partition.files.filter((_, index) => found[index] === reading),
    }));
  };
  return (await pMap(partitions, split, { concurrency: 64, signal })).flat();
}
