import type { Reading } from "../../model/definition.ts";
import type { ParquetFormat } from "../../model/parquet-types.ts";
import type { Partition } from "../../model/snapshot.ts";

/** The readings that each stored one becomes. Partitions share them, so that they are compared only once. */
const variants = new WeakMap<Reading, Readonly<Record<"rows" | "types" | "unknown", Reading>>>();

/**
 * A partition as one for each scan that reads it: two of the Parquet files whose footers gave their types, and one of
 * the rest. The scan that rechecks the types comes first, so that it raises before a row is given.
 */
export function splitByKnownTypes(partition: Partition): Partition[] {
  const { reading, files, statistics: _whole, ...rest } = partition;
  if (reading?.format.kind !== "parquet" || !reading.format.fileTypes) return [partition];
  const { knownFromBytes = 0, fileTypes, ...format } = reading.format;
  const variant = (more: Partial<ParquetFormat>): Reading => ({ ...reading, format: { ...format, ...more } });
  const readings = variants.get(reading) ?? {
    rows: variant({ fileTypes, recheck: "rows" }),
    types: variant({ fileTypes, recheck: "types" }),
    unknown: variant({}),
  };
  variants.set(reading, readings);
  const known = files.filter(({ size }) => size >= knownFromBytes);
  return [
    { ...rest, reading: readings.types, files: known },
    { ...partition, reading: readings.rows, files: known },
    { ...rest, reading: readings.unknown, files: files.filter(({ size }) => size < knownFromBytes) },
  ];
}
