// DuckDB reads a gzip or zstd file as far as it goes, and does not always notice that it was cut off.
import { createReadStream } from "node:fs";
import { Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { createGunzip } from "node:zlib";
import { Decompress } from "fzstd";
import { CatalogError, messageOf } from "../../model/errors.ts";
import { traitsOf } from "../../model/format-traits.ts";
import type { FileFormat } from "../../model/formats.ts";

/** Large chunks keep the trips to the thread pool few. */
const CHUNK_BYTES = 128 * 1024;

const UNPACK = {
  gzip: (file: string) =>
    pipeline(
      createReadStream(file),
      createGunzip({ chunkSize: CHUNK_BYTES }),
      new Writable({ write: (_chunk, _encoding, done) => done() }),
    ),
  async zstd(file: string) {
    const stream = new Decompress(() => {});
    // The library looks for an early end only in a last chunk that has bytes.
    let held: Uint8Array = new Uint8Array();
    for await (const chunk of createReadStream(file)) {
      if (held.length > 0) stream.push(held);
      held = chunk;
    }
    stream.push(held, true);
  },
};

function codecOf(path: string, format: FileFormat): keyof typeof UNPACK | undefined {
  if (traitsOf(format).files !== "text") return undefined;
  const declared = "compression" in format ? format.compression : undefined;
  if (declared) return declared === "uncompressed" ? undefined : declared;
  if (/\.gz$/i.test(path)) return "gzip";
  return /\.zst$/i.test(path) ? "zstd" : undefined;
}

/** Throws, naming `path`, unless its local copy `file` unpacks to its very end. */
export async function assertWhole(file: string, path: string, format: FileFormat): Promise<void> {
  const codec = codecOf(path, format);
  if (!codec) return;
  await UNPACK[codec](file).catch((cause) => {
    const message = `${path} is cut off, or is not ${codec} (${messageOf(cause)}); write it again, or remove it.`;
    throw new CatalogError("unreadable-file", message, { cause });
  });
}
