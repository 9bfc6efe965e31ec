import type { FileFormat, LiveFormat } from "./formats.ts";

/** What code other than a format's own reader needs to know of it. */
export interface FormatTraits {
  /** What users call the files, as in the `format` of a declared table. */
  readonly family: string;
  /** `text` is compressed as its extension says, and `binary` names its codec inside. A `live` table has no file list. */
  readonly files: "text" | "binary" | "live";
  /** How a file's values find their columns. With `metadata`, the table's own log or metadata file decides. */
  readonly columnsBy: "name" | "position" | "metadata";
  /**
   * What one scan of some files gives. `lines` are decoded above the union of branches. `first-file-columns` may
   * stand in another order in each branch.
   */
  readonly scanGives: "columns" | "lines" | "first-file-columns";
}

type Format = FileFormat | LiveFormat;

export const FORMAT_TRAITS: Readonly<Record<Format["kind"], FormatTraits>> = {
  parquet: { family: "parquet", files: "binary", columnsBy: "name", scanGives: "columns" },
  "mapped-parquet": { family: "parquet", files: "binary", columnsBy: "metadata", scanGives: "columns" },
  avro: { family: "avro", files: "binary", columnsBy: "name", scanGives: "first-file-columns" },
  delimited: { family: "csv", files: "text", columnsBy: "position", scanGives: "columns" },
  csv: { family: "csv", files: "text", columnsBy: "position", scanGives: "lines" },
  json: { family: "json", files: "text", columnsBy: "name", scanGives: "lines" },
  regex: { family: "log", files: "text", columnsBy: "position", scanGives: "lines" },
  "crawled-csv": { family: "csv", files: "text", columnsBy: "name", scanGives: "columns" },
  "crawled-json": { family: "json", files: "text", columnsBy: "name", scanGives: "columns" },
  iceberg: { family: "iceberg", files: "live", columnsBy: "metadata", scanGives: "columns" },
  "delta-scan": { family: "delta", files: "live", columnsBy: "metadata", scanGives: "columns" },
};

/** The traits of a format's kind, as its options change them. */
export function traitsOf(format: Format): FormatTraits {
  const traits = FORMAT_TRAITS[format.kind];
  return format.kind === "parquet" && format.byIndex ? { ...traits, columnsBy: "position" } : traits;
}
