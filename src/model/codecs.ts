import { traitsOf } from "./format-traits.ts";
import type { FileFormat, LiveFormat } from "./formats.ts";

export type TextCodec = "gzip" | "zstd" | "uncompressed";

/** Athena picks a text file's codec by its extension. DuckDB does too, but has only gzip and zstd. */
export const MISSING_CODECS = new Map([
  ["bz2", "bzip2"],
  ["lz4", "LZ4"],
  ["snappy", "Snappy"],
  ["hsnappy", "Snappy"],
  ["lzo", "LZO"],
  ["lzo_deflate", "LZO"],
  ["deflate", "Deflate"],
  ["zip", "ZIP"],
  ["xz", "XZ"],
  ["br", "Brotli"],
  ["tar", "tar"],
  ["tgz", "tar"],
  ["tar.gz", "tar"],
]);

/** How DuckDB unpacks a text file of this name, unless it is told otherwise. */
export function codecByName(path: string): TextCodec {
  if (/\.gz$/i.test(path)) return "gzip";
  return /\.zst$/i.test(path) ? "zstd" : "uncompressed";
}

/** How a file of this format is unpacked. Nothing unless it is text. */
export function textCodecOf(path: string, format: FileFormat | LiveFormat): TextCodec | undefined {
  if (traitsOf(format).files !== "text") return undefined;
  return ("compression" in format && format.compression) || codecByName(path);
}
