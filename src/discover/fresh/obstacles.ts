// Why a query cannot find a table's files by listing folders. Each reason follows "--fresh does not apply, since".
import { traitsOf } from "../../model/format-traits.ts";
import type { FileFormat, LiveFormat } from "../../model/formats.ts";
import type { TableSnapshot } from "../../model/snapshot.ts";
import type { SourceTable } from "../sources/source.ts";

export function obstacleOf(
  { definition, timed }: TableSnapshot,
  source: SourceTable,
  proxy: string | undefined,
): string | undefined {
  const { layout, manifests, format } = definition;
  if (proxy) return "DuckDB cannot list through --proxy";
  if (layout.kind === "iceberg") return "Iceberg's metadata names its files";
  if (layout.kind === "delta") return "the Delta log names its files";
  if (manifests) return "manifests name its files";
  if (source.listed) return "its source chooses its files; declare it under `tables` with a projection";
  if (layout.kind === "unpartitioned") return "it has no partitions";
  if (!timed) return "its keys spell no time";
  return readingObstacle(format);
}

export function readingObstacle(format: FileFormat | LiveFormat): string | undefined {
  if (format.kind === "parquet" && format.byIndex) return "columns that go by position need each file's footer";
  if (format.kind === "csv" && format.spark?.multiLine) return "records that span lines are not safe to read by glob";
  if (format.kind.startsWith("crawled")) return "each of its files must be sampled first";
  if (traitsOf(format).scanGives === "first-file-columns") return "DuckDB must open one of its files to plan a query";
  return undefined;
}
