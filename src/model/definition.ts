import { isDeepStrictEqual } from "node:util";
import type { Column } from "./columns.ts";
import type { FileFormat, LiveFormat } from "./formats.ts";

export type SourceKind = "glue" | "crawl" | "config" | "flowfile";

/** How a table's files are found. */
export type Layout =
  | { readonly kind: "unpartitioned" }
  /** The source names each partition and its location. */
  | { readonly kind: "registered" }
  /** Athena's `projection.*` and `storage.location.template` properties, as Glue holds them. */
  | { readonly kind: "projected"; readonly properties: Readonly<Record<string, string>> }
  /** The Delta log gives the columns, keys and files. With `live`, it gives the columns alone. */
  | { readonly kind: "delta"; readonly live: boolean }
  /** The metadata file named by the source's format gives the columns, keys and files. With `live`, the columns alone. */
  | { readonly kind: "iceberg"; readonly live?: boolean };

/** What every source ends in. Plain JSON: it is stored in the catalog and in the cache. */
export interface TableDefinition {
  readonly source: SourceKind;
  readonly database: string;
  readonly name: string;
  readonly comment?: string;
  /** `s3://bucket/key` or an absolute local path, never percent-decoded. */
  readonly location: string;
  readonly columns: readonly Column[];
  readonly keys: readonly Column[];
  /**
   * Iceberg's partition fields that are no columns of the view, such as the day of a timestamp. In each partition their
   * values follow those of the keys.
   */
  readonly hiddenKeys?: readonly HiddenKey[];
  readonly format: FileFormat | LiveFormat;
  readonly layout: Layout;
  /** The objects under each location are symlink manifests that name the data files. */
  readonly manifests?: boolean;
  /** Where a crawled table's folders hold files that are not its own: in its partitions, or only beside them. */
  readonly foreignFiles?: "inside" | "beside";
  /** Athena's `read_restored_glacier_objects`. */
  readonly readRestored?: boolean;
}

/** An Iceberg partition field. Its value is NULL in partitions whose spec lacks it. */
export interface HiddenKey extends Column {
  /** Where every spec in use has the field, and it is the start of a period in UTC that a top-level column falls in. */
  readonly period?: { readonly column: string; readonly unit: "hour" | "day" | "month" | "year" };
  /** Where the field is a top-level column's hash, modulo `count`. */
  readonly bucket?: { readonly column: string; readonly count: number };
}

/** How a partition's files are read where that differs from its table. */
export interface Reading {
  readonly format: FileFormat;
  /** The partition's own columns, for formats that go by position. They fill the table's columns in order. */
  readonly columns?: readonly Column[];
}

/** A partition as its source records it. */
export interface RegisteredPartition {
  /** Raw text, one per key, such as `07` or `__HIVE_DEFAULT_PARTITION__`. */
  readonly values: readonly string[];
  readonly location: string;
  readonly reading?: Reading;
}

/** Compares as JSON, where an undefined field is an absent one: one side has usually been stored. */
export function sameDefinition(a: TableDefinition, b: TableDefinition): boolean {
  const [first, second] = [JSON.stringify(a), JSON.stringify(b)];
  return first === second || isDeepStrictEqual(JSON.parse(first), JSON.parse(second));
}

/** The format as reports name it. How a table format's Parquet files are mapped to its columns is no concern of theirs. */
export function formatName({ format, layout }: TableDefinition): string {
  if (format.kind !== "mapped-parquet") return format.kind;
  return layout.kind === "iceberg" ? "iceberg" : "parquet";
}
