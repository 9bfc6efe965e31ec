// Deletion vectors of both Delta and Iceberg are Roaring bitmaps, as the RoaringFormatSpec project lays them out.
import { crc32 } from "node:zlib";

const PORTABLE_MAGIC = 1681511377;
const COOKIE_WITH_RUNS = 12347;
const COOKIE_WITHOUT_RUNS = 12346;
/** A container with more values than this is a bitmap. */
const LARGEST_ARRAY = 4096;
/** With runs, a bitmap of fewer containers leaves out their offsets. */
const FEWEST_WITH_OFFSETS = 4;
const CONTAINER_SPAN = 2 ** 16;

/** The positions in a vector as a file holds it: its length, the vector and a checksum. Throws if it is damaged. */
export function framedPositions(frame: Buffer): number[] {
  const end = 4 + frame.readUInt32BE(0);
  const vector = frame.subarray(4, end);
  if (crc32(vector) !== frame.readUInt32BE(end)) throw new Error("its checksum is wrong");
  return vectorPositions(vector);
}

/** The positions in a vector: a magic number, then one 32-bit bitmap for each value of the upper 32 bits. */
export function vectorPositions(vector: Buffer): number[] {
  if (vector.readUInt32LE(0) !== PORTABLE_MAGIC) throw new Error("it is not a portable Roaring bitmap");
  const positions: number[] = [];
  let at = 12;
  for (let left = vector.readBigUInt64LE(4); left > 0; left--) {
    at = readBitmap(vector, at + 4, vector.readUInt32LE(at) * 2 ** 32, positions);
  }
  return positions;
}

/** Adds one 32-bit bitmap's values, each raised by `high`, and gives the offset after it. */
function readBitmap(bytes: Buffer, start: number, high: number, positions: number[]): number {
  const cookie = bytes.readUInt16LE(start);
  const hasRuns = cookie === COOKIE_WITH_RUNS;
  if (!hasRuns && cookie !== COOKIE_WITHOUT_RUNS) throw new Error("a bitmap in it has an unknown header");
  const count = hasRuns ? bytes.readUInt16LE(start + 2) + 1 : bytes.readUInt32LE(start + 4);
  const isRuns = (index: number) => hasRuns && (bytes.readUInt8(start + 4 + (index >> 3)) >> (index & 7)) & 1;
  const headers = start + (hasRuns ? 4 + Math.ceil(count / 8) : 8);
  let at = headers + count * (hasRuns && count < FEWEST_WITH_OFFSETS ? 4 : 8);
  const next = () => {
    at += 2;
    return bytes.readUInt16LE(at - 2);
  };

  for (let index = 0; index < count; index++) {
    const base = high + bytes.readUInt16LE(headers + 4 * index) * CONTAINER_SPAN;
    const size = bytes.readUInt16LE(headers + 4 * index + 2) + 1;
    if (isRuns(index)) {
      for (let runs = next(); runs > 0; runs--) {
        const first = base + next();
        for (let row = first, last = first + next(); row <= last; row++) positions.push(row);
      }
    } else if (size <= LARGEST_ARRAY) {
      for (let left = size; left > 0; left--) positions.push(base + next());
    } else {
      for (let row = base; row < base + CONTAINER_SPAN; row += 16) {
        for (let word = next(), bit = 0; word > 0; word >>= 1, bit++) if (word & 1) positions.push(row + bit);
      }
    }
  }
  return at;
}
