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
