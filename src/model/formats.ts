import type { AvroFormat } from "./avro-format.ts";
import type { CrawledFormat } from "./crawled-formats.ts";
import { traitsOf } from "./format-traits.ts";
import type { MappedFormat } from "./origins.ts";
import type { ParquetFormat } from "./parquet-types.ts";

/** Formats with one record a line. */
export interface LineFormat {
  /** Lines left out at the start of every file. */
  readonly headerLines?: number;
  /** UTF-8 if absent. */
  readonly encoding?: "latin-1";
}

/** One entry of `timestamp.formats`. */
export interface TimestampFormat {
  readonly joda: string;
  /** The same for DuckDB. Absent for `millis`, which means epoch milliseconds. */
  readonly strptime?: string;
}

/** LazySimpleSerDe: fields by position, and no quoting. */
export interface DelimitedFormat extends LineFormat {
  readonly kind: "delimited";
  /** One character for each depth: between fields, between items, between a map's key and value. */
  readonly delimiters: readonly [string, string, string];
  readonly escape?: string;
  readonly nullText: string;
  readonly lastTakesRest?: boolean;
  readonly timestampFormats?: readonly TimestampFormat[];
}

/** OpenCSVSerde: fields by position, with quoting. */
export interface CsvFormat extends LineFormat {
  readonly kind: "csv";
  readonly separator: string;
  readonly quote: string;
  readonly escape: string;
  /** Spark's own CSV, where the escape counts only inside quotes and some text means NULL in any column. */
  readonly spark?: { readonly nullText: string; readonly multiLine?: boolean };
  /** A value that does not fit its column is NULL, and not an error. */
  readonly nullForInvalid?: boolean;
}

/** JSON objects, whose keys name the columns. */
export interface JsonFormat extends LineFormat {
  readonly kind: "json";
  /** With `cloudtrail`, each file is one object and its `Records` are the rows. */
  readonly dialect: "openx" | "hive" | "cloudtrail";
  readonly caseSensitive?: boolean;
  /** Pairs of a column's or field's name, in lower case, and its JSON key. */
  readonly mappings?: readonly (readonly [string, string])[];
  /** The key `a.b` fills the column `a_b`. */
  readonly dotsInKeys?: boolean;
  /** A line that is not JSON is a row of NULLs, and not an error. */
  readonly ignoreMalformed?: boolean;
  /** A value that does not fit its column is NULL, and not an error. */
  readonly nullForInvalid?: boolean;
  readonly timestampFormats?: readonly TimestampFormat[];
}

/** RegexSerDe: group n of a pattern that matches the whole line fills column n. */
export interface RegexFormat extends LineFormat {
  readonly kind: "regex";
  /** `input.regex`, in Java's syntax. */
  readonly java: string;
  /** The same for DuckDB. */
  readonly re2: string;
  /** The look-aheads that open the pattern, which `re2` leaves out. Each is tried at the start of the line. */
  readonly lookAheads?: readonly { readonly re2: string; readonly negative: boolean }[];
  readonly groups: number;
  /** The groups, from 1, that a match can pass by. Such a group is then NULL, and not empty. */
  readonly optionalGroups: readonly number[];
  readonly ignoreCase?: boolean;
}

/** How the bytes of one file become rows. Plain JSON. */
export type FileFormat =
  ParquetFormat | MappedFormat | AvroFormat | DelimitedFormat | CsvFormat | JsonFormat | RegexFormat | CrawledFormat;

/** A table whose files a DuckDB extension finds at query time, so the snapshot holds none. */
export type LiveFormat =
  | { readonly kind: "iceberg"; readonly metadataLocation: string; readonly gzip?: boolean }
  | { readonly kind: "delta-scan" };

export function isLive(format: FileFormat | LiveFormat): format is LiveFormat {
  return traitsOf(format).files === "live";
}
