// A rebuild may keep a table's views and macros only where it would write the very same ones. The seal that an output
// carries is the proof: the same code, the same options, the same table, and a file that nobody has written to since.

import { createHash, hash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import type { FileHandle } from "node:fs/promises";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { readHeader } from "../duckdb/metadata-blocks.ts";
import { hasDetails } from "../emit/catalog/listing-tables.ts";
import type { CatalogTable } from "../model/snapshot.ts";
import type { RecordedOptions } from "./built-with.ts";
import type { DatabaseObject } from "./objects.ts";

export interface Seal {
  /** A digest of the code and the options. */
  readonly recipe: string;
  /** The `fileState` of a database as it was published. A script ends in a checksum instead. */
  readonly file?: string;
  /** Each table's digest, by the `nameKey` of its view. */
  readonly tables: Readonly<Record<string, string>>;
  /** What users had added, which saves listing every object in the file. */
  readonly theirs: readonly DatabaseObject[];
}

/** 128 bits, in base64. */
const DIGEST_LENGTH = 22;
const FILES_AT_ONCE = 128;

/** The folders whose code can shape what is written. */
const SHAPING_FOLDERS = ["build", "dialect", "duckdb", "emit", "model", "projection"];

/** The CLI's bundle ships beside the library's files, so the two get one digest. Undefined in someone else's bundle. */
function digestOfCode(): string | undefined {
  try {
    const manifest = createRequire(import.meta.url).resolve("glue-duckdb/package.json");
    const root = join(dirname(manifest), import.meta.url.endsWith(".ts") ? "src" : "dist/src");
    const files = readdirSync(root, { recursive: true, encoding: "utf8" })
      .filter((file) => SHAPING_FOLDERS.some((folder) => file.startsWith(folder)) && /(?<!\.d)\.[jt]s$/.test(file))
      .sort();
    const digest = createHash("sha256").update(readFileSync(manifest));
    for (const file of files) digest.update(readFileSync(join(root, file)));
    return digest.digest("base64");
  } catch {
    return undefined;
  }
}

/** Taken as the code is loaded, since a long-lived process may see the package upgraded beneath it. */
const CODE = digestOfCode();

/** Undefined where the code is unknown, so that nothing can be reused. */
export function recipeOf(options: RecordedOptions): string | undefined {
  return CODE && hash("sha256", JSON.stringify([CODE, options]), "base64").slice(0, DIGEST_LENGTH);
}

/** The sizes and times of the files that are being digested. */
const numbers = Buffer.alloc(2 * FILES_AT_ONCE * Float64Array.BYTES_PER_ELEMENT);

/** Covers all but `listedAt` and `stale`, on which a table's views and macros must therefore not depend. */
export function digestOfTable({ partitions, listedAt: _listedAt, stale: _stale, ...rest }: CatalogTable): string {
  // Printing each file as JSON takes several times as long, mostly for its two numbers.
  let [pending, filled] = [JSON.stringify(rest), 0];
  function flush(): void {
    pending = hash("sha256", pending + numbers.toString("base64", 0, filled), "base64");
    filled = 0;
  }
  for (const partition of partitions) {
    pending += JSON.stringify({ ...partition, files: partition.files.length });
    for (const file of partition.files) {
      pending += `${hasDetails(file) ? JSON.stringify(file) : file.name}\0`;
      filled = numbers.writeDoubleLE(file.modified, numbers.writeDoubleLE(file.size, filled));
      if (filled === numbers.length) flush();
    }
  }
  flush();
  return pending.slice(0, DIGEST_LENGTH);
}

/** Names a database file and counts its checkpoints. Any change that is not in a write-ahead log has made one more. */
export async function fileState(handle: FileHandle, checkpointsToCome = 0): Promise<string> {
  const { fileId, checkpoints } = await readHeader(handle);
  return `${fileId}/${checkpoints + checkpointsToCome}`;
}

const CHECKSUM_LABEL = "\n-- Checksum, by which a rebuild knows that this is unedited: ";

/** A script, and then a last line with the checksum of all before it. */
export function* withChecksum(chunks: Iterable<string>): Generator<string> {
  const checksum = createHash("sha256");
  for (const chunk of chunks) {
    checksum.update(chunk);
    yield chunk;
  }
  yield `${CHECKSUM_LABEL}${checksum.digest("base64")}\n`;
}

export function isUnedited(script: string): boolean {
  const end = script.lastIndexOf(CHECKSUM_LABEL);
  return end >= 0 && script.slice(end) === [...withChecksum([script.slice(0, end)])].at(-1);
}
