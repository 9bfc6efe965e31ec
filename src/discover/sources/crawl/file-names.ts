import { versionWord } from "./versions.ts";

export type DataKind = "parquet" | "csv" | "json" | "orc" | "avro";

const KINDS = new Map<string, DataKind>([
  ...["parquet", "parq", "pq"].map((extension) => [extension, "parquet"] as const),
  ...["csv", "tsv", "psv", "tab", "tbl"].map((extension) => [extension, "csv"] as const),
  ...["json", "jsonl", "ndjson"].map((extension) => [extension, "json"] as const),
  ["orc", "orc"],
  ["avro", "avro"],
]);
const CODEC = "gz|gzip|zst|zstd|snappy|bz2|lz4|lzo|deflate|xz|br|zip";
const EXTENSIONS = new RegExp(`(\\.(${[...KINDS.keys()].join("|")}|txt|dat|log|${CODEC}))+$`, "i");
const LAST_EXTENSION = new RegExp(`\\.(\\w+?)(\\.(${CODEC}))?$`, "i");

const PACKED = new RegExp(`\\.(${CODEC})$`, "i");
/** What browsers and file managers add to a name that is taken. */
const COPY_MARK = /( ?\(\d+\)|( -)? copy( \d+)?)+(?=\.[^/]*$)/i;

/** Files that travel with data. They are never opened. */
const COMPANION =
  /^(readme|licen[cs]e|changelog|notice|schema|metadata|datapackage|(.*[-_.])?manifest)(\.(txt|json))?$|\.(md|rst|html?|pdf|docx?|xlsx?|ods|png|jpe?g|gif|svg|xml|ya?ml|toml|ini|sql|py|ipynb|sh|crc|md5|sha\d*|checksum|metadata|avsc|duckdb|wal|db|sqlite|lock|tmp|bak)$/i;

/** Words that writers put in file names, which say nothing about the table. */
const FILLER = /^(part|data|file|chunk|batch|run|.?)$/;
const STARTS_WITH_ID = /^[\da-f]{8}-[\da-f]{4}-|^(?=[a-f]*\d)[\da-f]{6,}(?![a-z])/i;

export const baseName = (path: string) => path.slice(path.lastIndexOf("/") + 1);

/** The format that a file's extension promises. */
export function kindByName(path: string): DataKind | undefined {
  return KINDS.get(LAST_EXTENSION.exec(baseName(path))?.[1]?.toLowerCase() ?? "");
}

export function isCompanion(path: string): boolean {
  return COMPANION.test(baseName(path));
}

/** The path of the file that this one may be a packed form of. */
export const unpackedName = (path: string) => path.replace(PACKED, "");

/** The path of the file that this one may be a copy of: `a.csv` for `a (1).csv`. */
export const originalName = (path: string) => path.replace(COPY_MARK, "");

/** Whether a name is a number, a hash or a UUID, and so a value more than a name. */
export function isId(name: string): boolean {
  return /^(\d+|(?=.*\d)[\da-f]{8,}(-[\da-f]{4,})*)$/i.test(name);
}

/** A name that SQL takes without quotes where it can: `Order Lines.csv.gz` gives `order_lines`. */
export function plainName(name: string): string {
  const words = name
    .replace(EXTENSIONS, "")
    .normalize()
    .toLowerCase()
    .match(/[\p{L}\p{M}\p{N}_]+/gu);
  return words?.join("_") ?? "";
}

/**
 * What the names of a series of files share: `sales` for `sales_2026-03.csv`, nothing for `part-00000.parquet`. Another
 * version of a file is in another series: `sales_backup` for `sales_2026-03_backup.csv`.
 */
export function seriesName(path: string): string {
  const name = baseName(path);
  const plain = plainName(name);
  const series = nameWithoutSerial(name, plain);
  const version = versionWord(plain);
  return version && !versionWord(series) ? [series, version].filter(Boolean).join("_") : series;
}

function nameWithoutSerial(name: string, plain: string): string {
  const all = plain.split("_");
  const firstWord = all.findIndex((word) => !/^\d+$/.test(word));
  const rest = all.slice(Math.max(firstWord, 0));
  // A date may come first, as in `2026-03_sales.csv`.
  const dated = rest.length < all.length && rest.every((word) => !/\d/.test(word));
  if (!dated && STARTS_WITH_ID.test(name)) return "";
  const words = dated ? rest : all;
  const serial = words.findIndex((word) => /^\d/.test(word) || isId(word));
  const beforeSerial = serial < 0 ? words : words.slice(0, serial);
  const series = beforeSerial.join("_").replace(/\d+$/, "");
  return series.split("_").every((word) => FILLER.test(word)) ? "" : series;
}
