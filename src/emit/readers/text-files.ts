import type { Sql } from "../../duckdb/sql.ts";
import { codecByName } from "../../model/codecs.ts";
import type { Partition } from "../../model/snapshot.ts";

/** What is known of a table's text files, and what their sizes allow. */
export interface TextFiles {
  /** The table's partition columns as the scans name them. Each has one value throughout a file. */
  readonly keys?: readonly Sql[];
  /** A generous bound on the bytes of one line. */
  readonly longestLine?: number;
  /** No file is compressed. */
  readonly plain?: boolean;
  /** The files are few, small and not compressed, so each can be read whole. */
  readonly readWhole?: boolean;
}

const MIB = 1024 * 1024;
/** Logs shrink to between a fifth and a fortieth, and a line is as long as its file only where objects are joined. */
const MAX_COMPRESSION_RATIO = 100;
/** DuckDB's own default. It leaves room for a small file that is overwritten after the build. */
const MIN_LINE_BYTES = 2 * MIB;
/** A file that is read whole needs a branch of its own, and DuckDB often runs branches one after another. */
const MAX_WHOLE_FILES = 8;
const MAX_WHOLE_FILE_BYTES = 4 * MIB;

export function textFilesOf(partitions: readonly Partition[]): TextFiles {
  let [count, longest, anyCompressed] = [0, 0, false];
  for (const { prefix, files } of partitions) {
    count += files.length;
    for (const { name, size } of files) {
      const isCompressed = codecByName(name || prefix) !== "uncompressed";
      anyCompressed ||= isCompressed;
      longest = Math.max(longest, isCompressed ? size * MAX_COMPRESSION_RATIO : size);
    }
  }
  return {
    // A power of two, so that the SQL stays the same as most files arrive.
    longestLine: 2 ** Math.ceil(Math.log2(Math.max(longest + 1, MIN_LINE_BYTES))),
    plain: !anyCompressed,
    readWhole: count <= MAX_WHOLE_FILES && !anyCompressed && longest <= MAX_WHOLE_FILE_BYTES,
  };
}
