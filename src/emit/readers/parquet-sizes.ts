import type { Reading } from "../../model/definition.ts";
import type { Partition } from "../../model/snapshot.ts";

/** A partition as one for its large Parquet files, whose types are known, and one for the rest. */
export function splitByKnownTypes(partition: Partition): Partition[] {
  const { reading, files, statistics: _whole, ...rest } = partition;
  if (reading?.format.kind !== "parquet" || reading.format.knownFromBytes === undefined) return [partition];
  const { knownFromBytes, fileTypes, ...format } = reading.format;
  const known: Reading = { ...reading, format: { ...format, fileTypes } };
  return [
    { ...partition, reading: known, files: files.filter(({ size }) => size >= knownFromBytes) },
    {
      ...rest,
      files: files.filter(({ size }) => size < knownFromBytes),
      reading: { ...reading, format },
    },
  ];
}
