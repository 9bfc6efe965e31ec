// Every DuckDB reads a zstd file that is cut off as far as it goes, with no error. So each one's end is checked here.
//
// A zstd file (RFC 8878) is a run of frames, and a frame is a run of blocks. Each block's header gives its size and says
// whether it is the last, so a whole file can be followed from header to header to exactly its end, with no unpacking.
import type { Memo } from "../../cache/cache.ts";
import { memoised, type ObjectVersion } from "../../cache/memoised.ts";
import { textCodecOf } from "../../model/codecs.ts";
import { CatalogError } from "../../model/errors.ts";
import type { TableSnapshot } from "../../model/snapshot.ts";
import type { Store } from "../../storage/store.ts";
import type { DiscoveryContext } from "../sources/source.ts";
import { optionalReads } from "./optional-reads.ts";

/** So many headers in a row, found without knowing where they start, arise by chance in about one cut in ten million. */
const BLOCKS_TO_FIND = 4;
const MAX_BLOCK_BYTES = 128 * 1024;
/** The first holds that many blocks of text that packs to under half, and the second of any text. */
const TAIL_BYTES = [2 * MAX_BLOCK_BYTES, 5 * MAX_BLOCK_BYTES];
/** Where the tail does not settle it, the file is read in pieces of this size. */
const PIECE_BYTES = 1024 * 1024;

const FRAME_MAGIC = 0xfd2fb528;
/** Frames that hold no data start with this, but for its lowest four bits. */
const SKIPPABLE_MAGIC = 0x184d2a50;
const BLOCK_HEADER_BYTES = 3;
const CHECKSUM_BYTES = 4;
const BLOCK_TYPES = ["raw", "repeated", "compressed", "reserved"] as const;

/** Throws, naming the file, if one of the table's zstd files is cut off. A file that cannot be read only adds a note. */
export async function checkZstdEnds(
  table: TableSnapshot,
  { store, signal }: Pick<DiscoveryContext, "store" | "signal">,
  openMemo: () => Promise<Memo>,
): Promise<TableSnapshot> {
  const objects = table.partitions.flatMap(({ prefix, files, reading }) => {
    const { format } = reading ?? table.definition;
    const packed = files.filter(({ name }) => textCodecOf(name || prefix, format) === "zstd");
    return packed.map((file) => ({ ...file, path: prefix + file.name }));
  });
  if (objects.length === 0) return table;

  const memo = await openMemo();
  const cut: string[] = [];
  const reads = optionalReads(signal);
  await reads.each(objects, async (object) => {
    if (!(await memoised(memo, "zstd-end", object, () => isWhole(object, store)))) cut.push(object.path);
  });

  if (cut.length > 0) {
    const others = cut.length > 1 ? ` Of the table's zstd files, ${cut.length} are so.` : "";
    const message = `${cut.sort()[0]} is cut off, or is not zstd; write it again, or remove it.${others}`;
    throw new CatalogError("unreadable-file", message);
  }
  const risk = "So a zstd file that is cut off would not be noticed, and would give only the rows before the cut.";
  return { ...table, notes: reads.noted(table.notes, "ends-unread", risk) };
}

async function isWhole({ path, size }: ObjectVersion, store: Store): Promise<boolean> {
  const read = async (start: number, length: number) => {
    const bytes = await store.read(path, { start, end: Math.min(size, start + length) });
    return { start, bytes: Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length) };
  };
  let piece = { start: size, bytes: Buffer.alloc(0) as Buffer };
  for (const length of TAIL_BYTES) {
    piece = await read(Math.max(0, size - length), length);
    if (piece.start === 0) break;
    if (endsWithBlocks(piece.bytes)) return true;
  }
  return framesEndAt(size, async (at, length) => {
    if (at + length > size) return undefined;
    if (at < piece.start || at + length > piece.start + piece.bytes.length) piece = await read(at, PIECE_BYTES);
    return piece.bytes.readUIntLE(at - piece.start, length);
  });
}

function blockOf(header: number) {
  const type = BLOCK_TYPES[(header >> 1) & 3];
  return { isLast: (header & 1) === 1, type, length: BLOCK_HEADER_BYTES + (type === "repeated" ? 1 : header >> 3) };
}

/** Whether, from somewhere in `tail`, enough compressed blocks lead to a last one that ends where the file does. */
function endsWithBlocks(tail: Buffer): boolean {
  const blocksBefore = new Uint8Array(tail.length);
  for (let at = 0; at + BLOCK_HEADER_BYTES <= tail.length; at++) {
    // A header's third byte counts 8 KiB, which rules out most places at once.
    if ((tail[at + 2] as number) > MAX_BLOCK_BYTES / 8192) continue;
    const { isLast, type, length } = blockOf(tail.readUIntLE(at, BLOCK_HEADER_BYTES));
    const [end, found] = [at + length, Math.min((blocksBefore[at] as number) + 1, BLOCKS_TO_FIND)];
    if (isLast && found === BLOCKS_TO_FIND && [0, CHECKSUM_BYTES].includes(tail.length - end)) return true;
    if (isLast || type !== "compressed" || end >= tail.length) continue;
    blocksBefore[end] = Math.max(blocksBefore[end] as number, found);
  }
  return false;
}

/** Follows every header from the start. `numberAt` gives a little-endian number, or nothing past the end. */
async function framesEndAt(
  size: number,
  numberAt: (at: number, length: number) => Promise<number | undefined>,
): Promise<boolean> {
  let at = 0;
  while (at < size) {
    const magic = await numberAt(at, 4);
    const descriptor = await numberAt(at + 4, 4);
    if (magic === undefined || descriptor === undefined) return false;
    if (magic >>> 4 === SKIPPABLE_MAGIC >>> 4) {
      at += 8 + descriptor;
      continue;
    }
    if (magic !== FRAME_MAGIC) return false;
    const { headerBytes, hasChecksum } = frameOf(descriptor & 0xff);
    at += headerBytes;
    for (let isLast = false; !isLast; ) {
      const header = await numberAt(at, BLOCK_HEADER_BYTES);
      if (header === undefined) return false;
      const block = blockOf(header);
      at += block.length;
      isLast = block.isLast;
    }
    if (hasChecksum) at += CHECKSUM_BYTES;
  }
  return at === size;
}

/** What the byte after a frame's magic number says. */
function frameOf(descriptor: number) {
  const hasWindow = (descriptor & 0x20) === 0;
  const dictionaryBytes = [0, 1, 2, 4][descriptor & 3] as number;
  const sizeBytes = [hasWindow ? 0 : 1, 2, 4, 8][descriptor >> 6] as number;
  return { headerBytes: 5 + Number(hasWindow) + dictionaryBytes + sizeBytes, hasChecksum: (descriptor & 4) !== 0 };
}
