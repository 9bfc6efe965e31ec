// Two things that DuckDB's text readers get wrong are put right while a file is on this machine: they take a gzip or
// zstd file that is cut off for a whole one, and they refuse bytes that are not UTF-8, which Athena reads as U+FFFD.
import { isUtf8 } from "node:buffer";
import { createReadStream, createWriteStream } from "node:fs";
import { rename } from "node:fs/promises";
import { pipeline } from "node:stream/promises";
import { createGunzip, gzipSync } from "node:zlib";
import { Decompress } from "fzstd";
import { type TextCodec, textCodecOf } from "../../model/codecs.ts";
import { CatalogError, messageOf } from "../../model/errors.ts";
import type { FileFormat } from "../../model/formats.ts";

interface Codec {
  /** Throws if the file ends too soon. */
  unpack(file: string): AsyncIterable<Uint8Array>;
  /** A piece that may follow other such pieces in one file. It is read once, so it need not be small. */
  pack(bytes: Buffer): Buffer;
}

/** Large chunks keep the trips to the thread pool few. It is also the most that one block of zstd holds. */
const CHUNK_BYTES = 128 * 1024;

const ZSTD_MAGIC = Buffer.from("28b52ffd", "hex");
/** No options, and a window of 128 KiB. */
const ZSTD_FRAME_HEADER = Buffer.from([...ZSTD_MAGIC, 0x00, 0x38]);
const ZSTD_BLOCK_HEADER_BYTES = 3;

const CODECS: Readonly<Record<TextCodec, Codec>> = {
  uncompressed: { unpack: (file) => createReadStream(file), pack: (bytes) => bytes },
  gzip: {
    unpack(file) {
      const unpacked = createGunzip({ chunkSize: CHUNK_BYTES });
      // An error of either stream reaches whoever reads the second.
      pipeline(createReadStream(file), unpacked).catch(() => {});
      return unpacked;
    },
    pack: (bytes) => gzipSync(bytes, { level: 1 }),
  },
  zstd: { unpack: unpackZstd, pack: asZstdFrames },
};

/** Readies `file`, the local copy of `path`, for DuckDB: it must be whole, and its text is made valid UTF-8 in place. */
export async function prepareText(file: string, path: string, format: FileFormat): Promise<void> {
  const name = textCodecOf(path, format);
  if (!name) return;
  const codec = CODECS[name];
  // A crawl takes UTF-8 alone, and in Latin-1 every byte is a character.
  const mends = !format.kind.startsWith("crawled") && !("encoding" in format && format.encoding);
  if (name === "uncompressed" && !mends) return;

  let [isValid, isBinary, isFirst] = [true, false, true];
  try {
    for await (const chunk of atCharacterEnds(codec.unpack(file))) {
      isValid &&= isUtf8(chunk);
      if (isFirst) isBinary = chunk.includes(0) || chunk.includes(ZSTD_MAGIC);
      isFirst = false;
    }
  } catch (cause) {
    const message = `${path} is cut off, or is not ${name} (${messageOf(cause)}); write it again, or remove it.`;
    throw new CatalogError("unreadable-file", message, { cause });
  }
  // UTF-16, and compression that the name does not tell, are left for the reader to refuse.
  if (isValid || isBinary || !mends) return;

  async function* mendedChunks() {
    for await (const chunk of atCharacterEnds(codec.unpack(file))) yield codec.pack(mended(chunk));
  }
  await pipeline(mendedChunks, createWriteStream(`${file}.mended`));
  await rename(`${file}.mended`, file);
}

/** With U+FFFD for each fault. Java takes an encoded surrogate for one fault, where JavaScript sees three. */
function mended(bytes: Buffer): Buffer {
  const asJavaCounts = bytes.toString("latin1").replace(/\xed[\xa0-\xbf][\x80-\xbf]?/g, "\xff");
  return Buffer.from(Buffer.from(asJavaCounts, "latin1").toString());
}

/** The same bytes, cut so that no character of UTF-8 lies in two chunks. */
async function* atCharacterEnds(chunks: AsyncIterable<Uint8Array>): AsyncIterable<Buffer> {
  const startsLongCharacter = (byte: number) => byte >= 0xc0;
  let held: Uint8Array = new Uint8Array();
  for await (const chunk of chunks) {
    const bytes = Buffer.concat([held, chunk]);
    const tail = bytes.subarray(-3);
    const start = tail.findLastIndex(startsLongCharacter);
    held = tail.subarray(start < 0 ? tail.length : start);
    if (bytes.length > held.length) yield bytes.subarray(0, bytes.length - held.length);
  }
  if (held.length > 0) yield Buffer.from(held);
}

async function* unpackZstd(file: string): AsyncIterable<Uint8Array> {
  const unpacked: Uint8Array[] = [];
  const stream = new Decompress((chunk) => unpacked.push(chunk.slice()));
  // The library looks for an early end only in a last chunk that has bytes.
  let held: Uint8Array = new Uint8Array();
  for await (const chunk of createReadStream(file)) {
    if (held.length > 0) stream.push(held);
    held = chunk;
    yield* unpacked.splice(0);
  }
  stream.push(held, true);
  yield* unpacked;
}

/** Node 20 cannot compress as zstd, but that format may also hold bytes as they are (RFC 8878, "Raw_Block"). */
function asZstdFrames(bytes: Buffer): Buffer {
  const pieces: Buffer[] = [];
  for (let start = 0; start < bytes.length; start += CHUNK_BYTES) {
    const block = bytes.subarray(start, start + CHUNK_BYTES);
    const header = Buffer.alloc(ZSTD_BLOCK_HEADER_BYTES);
    // The size, two bits of 0 for a raw block, and a bit that makes it the last of its frame.
    header.writeUIntLE((block.length << 3) | 1, 0, ZSTD_BLOCK_HEADER_BYTES);
    pieces.push(ZSTD_FRAME_HEADER, header, block);
  }
  return Buffer.concat(pieces);
}
