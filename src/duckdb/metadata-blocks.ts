// The blocks of a DuckDB file that hold its metadata. The layout is that of storage version 1.4.0, which every later
// DuckDB must go on reading: see single_file_block_manager.cpp and metadata_manager.cpp in DuckDB's source.
//
// A file is three headers and then blocks, each with a checksum first. A block of metadata is cut into 64 pieces, and
// pieces are linked into chains. One chain lists the database's objects, and another says which space is free.
import type { FileHandle } from "node:fs/promises";

const WORD = 8;
const HEADER_BYTES = 4096;
const FIRST_BLOCK_AT = 3 * HEADER_BYTES;
const BLOCK_BYTES = 256 * 1024;
export const PIECES_IN_BLOCK = 64;
const PIECE_BYTES = 4088;
/** A piece starts with the pointer to the next. */
const DATA_IN_PIECE = PIECE_BYTES - WORD;

/** Where the second and third headers, which take turns to describe the last checkpoint, keep each field. */
const HEADER = { checkpoints: 8, objects: 16, freeList: 24, blockCount: 32, blockBytes: 40, version: 56 } as const;
/** How a header spells storage version 1.4.0. */
const VERSION_1_4 = 6n;

/** A pointer has the block in its low bits, and the piece's index in its top byte. */
const INDEX_SHIFT = 56n;
const END_OF_CHAIN = 2n ** 64n - 1n;
const ALL_PIECES = 2n ** 64n - 1n;
/** An entry of the free list for a block that several columns share: its id, and their number. */
const SHARED_BLOCK_BYTES = WORD + 4;
/** Node 20 cannot search a longer buffer. */
const MOST_CHAIN_BYTES = 2 ** 31 - 1;

/** The file is damaged, or is not laid out as described here. DuckDB itself may still read it. */
export class UnknownLayoutError extends Error {}

interface Piece {
  readonly block: number;
  readonly index: number;
}

interface Chain {
  readonly pieces: readonly Piece[];
  /** Padded with zeros to the end of the last piece. */
  readonly bytes: Buffer;
}

/** The current header. */
export interface Header {
  readonly at: number;
  readonly bytes: Buffer;
  /** The checksum of the first header, which holds the file's random id. */
  readonly fileId: string;
  readonly checkpoints: number;
}

export async function readHeader(handle: FileHandle): Promise<Header> {
  const { buffer } = await handle.read(Buffer.alloc(FIRST_BLOCK_AT), 0, FIRST_BLOCK_AT, 0);
  const checkpointsAt = (at: number) => Number(buffer.readBigUInt64LE(at + HEADER.checkpoints));
  const at = checkpointsAt(HEADER_BYTES) > checkpointsAt(2 * HEADER_BYTES) ? HEADER_BYTES : 2 * HEADER_BYTES;
  const bytes = buffer.subarray(at, at + HEADER_BYTES);
  return { at, bytes, fileId: buffer.toString("hex", 0, WORD), checkpoints: checkpointsAt(at) };
}

/** Of a block or a header, as in DuckDB's checksum.cpp. */
function checksumOf(block: Buffer): bigint {
  const words = new BigUint64Array(block.buffer, block.byteOffset, block.length / WORD);
  // In a typed array the sum stays a machine word. In a variable, each step would allocate a bigint.
  const sum = BigUint64Array.of(5381n);
  for (let at = 1; at < words.length; at++) {
    sum[0] = (sum[0] as bigint) ^ BigInt.asUintN(64, (words[at] as bigint) * 0xbf58476d1ce4e5b9n);
  }
  return sum[0] as bigint;
}

const isIntact = (block: Buffer) => block.readBigUInt64LE() === checksumOf(block);
const positionOf = (block: number) => FIRST_BLOCK_AT + block * BLOCK_BYTES;
const offsetOf = ({ index }: Piece) => WORD + index * PIECE_BYTES;
const pointerTo = ({ block, index }: Piece) => BigInt(block) | (BigInt(index) << INDEX_SHIFT);

async function readBlock(handle: FileHandle, block: number, into: Buffer): Promise<void> {
  const { bytesRead } = await handle.read(into, 0, BLOCK_BYTES, positionOf(block));
  if (bytesRead < BLOCK_BYTES || !isIntact(into)) throw new UnknownLayoutError(`Block ${block} is damaged.`);
}

/** A write may take only some of the bytes, as when the disk is about to fill. */
async function writeAt(handle: FileHandle, bytes: Buffer, position: number): Promise<void> {
  for (let done = 0; done < bytes.length; ) {
    done += (await handle.write(bytes, done, bytes.length - done, position + done)).bytesWritten;
  }
}

function writeWithChecksum(handle: FileHandle, block: Buffer, position: number): Promise<void> {
  block.writeBigUInt64LE(checksumOf(block));
  return writeAt(handle, block, position);
}

async function readChain(handle: FileHandle, first: bigint): Promise<Chain> {
  // Only the part that is filled takes memory.
  const bytes = Buffer.allocUnsafeSlow(Math.min((await handle.stat()).size, MOST_CHAIN_BYTES));
  const block = Buffer.alloc(BLOCK_BYTES);
  const pieces: Piece[] = [];
  for (let pointer = first; pointer !== END_OF_CHAIN; ) {
    const piece = { block: Number(BigInt.asUintN(32, pointer)), index: Number(pointer >> INDEX_SHIFT) };
    const filled = pieces.length * DATA_IN_PIECE;
    if (piece.index >= PIECES_IN_BLOCK || filled + DATA_IN_PIECE > bytes.length) {
      throw new UnknownLayoutError("A chain of metadata is broken, or too long.");
    }
    if (piece.block !== pieces.at(-1)?.block) await readBlock(handle, piece.block, block);
    block.copy(bytes, filled, offsetOf(piece) + WORD, offsetOf(piece) + PIECE_BYTES);
    pointer = block.readBigUInt64LE(offsetOf(piece));
    pieces.push(piece);
  }
  return { pieces, bytes: bytes.subarray(0, pieces.length * DATA_IN_PIECE) };
}

/** Which pieces of metadata are free. It hands them out, and adds blocks to the file when none is left. */
class FreeList {
  blockCount: number;
  /** What the list says of other blocks than those of metadata. */
  readonly #start: Buffer;
  /** For each block of metadata, a bit for each piece that is free. */
  readonly #freePieces = new Map<number, bigint>();
  readonly #blocksWithRoom: number[];

  constructor(bytes: Buffer, blockCount: number) {
    const numberAt = (at: number) => Number(bytes.readBigUInt64LE(at));
    const sharedAt = WORD + numberAt(0) * WORD;
    const metadataAt = sharedAt + WORD + numberAt(sharedAt) * SHARED_BLOCK_BYTES;
    for (let entry = 0; entry < numberAt(metadataAt); entry++) {
      const at = metadataAt + WORD + entry * 2 * WORD;
      this.#freePieces.set(numberAt(at), bytes.readBigUInt64LE(at + WORD));
    }
    this.blockCount = blockCount;
    this.#start = bytes.subarray(0, metadataAt);
    this.#blocksWithRoom = [...this.#freePieces].flatMap(([block, free]) => (free === 0n ? [] : [block]));
  }

  take(): Piece {
    const block = this.#blocksWithRoom.pop() ?? this.blockCount++;
    const free = this.#freePieces.get(block) ?? ALL_PIECES;
    const lowest = free & -free;
    this.#freePieces.set(block, free ^ lowest);
    if (free !== lowest) this.#blocksWithRoom.push(block);
    return { block, index: lowest.toString(2).length - 1 };
  }

  bytes(): Buffer {
    const entries = [...this.#freePieces].flatMap(([block, free]) => [BigInt(block), free]);
    const words = BigUint64Array.from([BigInt(this.#freePieces.size), ...entries]);
    return Buffer.concat([this.#start, Buffer.from(words.buffer)]);
  }
}

/** A file's list of objects, as bytes. */
export interface ObjectList {
  readonly bytes: Buffer;
  /** Puts other bytes in its place. The file is not whole meanwhile, so it must be one that nobody else uses. */
  replace(parts: readonly Buffer[]): Promise<void>;
  /** Copies the file into an empty one, but with this shorter list. The copy is only for reading. */
  copyWith(parts: readonly Buffer[], target: FileHandle): Promise<void>;
}

/** Throws an UnknownLayoutError where it cannot. */
export async function readObjectList(handle: FileHandle): Promise<ObjectList> {
  const header = await readHeader(handle);
  const field = (name: keyof typeof HEADER) => header.bytes.readBigUInt64LE(HEADER[name]);
  if (!isIntact(header.bytes) || field("version") !== VERSION_1_4 || field("blockBytes") !== BigInt(BLOCK_BYTES)) {
    throw new UnknownLayoutError("The file has another storage version, or another size of block.");
  }
  const list = await readChain(handle, field("objects"));
  const blockCount = Number(field("blockCount"));

  async function replace(parts: readonly Buffer[]): Promise<void> {
    const stored = await readChain(handle, field("freeList"));
    const free = new FreeList(stored.bytes, blockCount);
    const needed = piecesFor(parts);
    const [pieces, freeListPieces] = [list.pieces.slice(0, needed), [...stored.pieces]];
    while (pieces.length < needed) pieces.push(free.take());
    while (freeListPieces.length < piecesFor([free.bytes()])) freeListPieces.push(free.take());
    await writeChain(handle, pieces, parts);
    await writeChain(handle, freeListPieces, [free.bytes()]);
    header.bytes.writeBigUInt64LE(BigInt(free.blockCount), HEADER.blockCount);
    await writeWithChecksum(handle, header.bytes, header.at);
  }

  async function copyWith(parts: readonly Buffer[], target: FileHandle): Promise<void> {
    // A block that holds nothing but the rest of the old list is left as a hole.
    const unused = new Uint8Array(blockCount);
    for (const { block } of list.pieces.slice(piecesFor(parts))) unused[block] = (unused[block] ?? 0) + 1;
    const buffer = Buffer.alloc(BLOCK_BYTES);
    async function copy(position: number, length: number): Promise<void> {
      const { bytesRead } = await handle.read(buffer, 0, length, position);
      await writeAt(target, buffer.subarray(0, bytesRead), position);
    }
    await copy(0, FIRST_BLOCK_AT);
    for (const [block, pieces] of unused.entries()) {
      if (pieces < PIECES_IN_BLOCK) await copy(positionOf(block), BLOCK_BYTES);
    }
    await writeChain(target, list.pieces.slice(0, piecesFor(parts)), parts);
  }

  return { bytes: list.bytes, replace, copyWith };
}

function piecesFor(parts: readonly Buffer[]): number {
  return Math.ceil(parts.reduce((bytes, { length }) => bytes + length, 0) / DATA_IN_PIECE);
}

/** Gives a function that fills a buffer with the next bytes of these parts, and with zeros after the last. */
function filler(parts: readonly Buffer[]): (target: Buffer) => void {
  let [index, offset] = [0, 0];
  return (target) => {
    let filled = 0;
    for (let part = parts[index]; part && filled < target.length; part = parts[index]) {
      const copied = part.copy(target, filled, offset);
      filled += copied;
      offset += copied;
      if (offset === part.length) [index, offset] = [index + 1, 0];
    }
    target.fill(0, filled);
  };
}

/** Fills the pieces and links them, and leaves the rest of their blocks as it is. */
async function writeChain(handle: FileHandle, pieces: readonly Piece[], parts: readonly Buffer[]): Promise<void> {
  const fill = filler(parts);
  const block = Buffer.alloc(BLOCK_BYTES);
  let { size } = await handle.stat();
  for (const [place, piece] of pieces.entries()) {
    const position = positionOf(piece.block);
    if (piece.block !== pieces[place - 1]?.block) {
      if (position < size) await readBlock(handle, piece.block, block);
      else block.fill(0);
    }
    const [at, next] = [offsetOf(piece), pieces[place + 1]];
    block.writeBigUInt64LE(next ? pointerTo(next) : END_OF_CHAIN, at);
    fill(block.subarray(at + WORD, at + PIECE_BYTES));
    if (next?.block === piece.block) continue;
    await writeWithChecksum(handle, block, position);
    size = Math.max(size, position + BLOCK_BYTES);
  }
}
