// Writes deletion vectors, as Iceberg and Delta share them.
import { crc32 } from "node:zlib";
import { groupBy } from "../../src/model/group-by.ts";

const bytesOf = (typed) => Buffer.from(typed.buffer);

export function bigEndian(number) {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(number);
  return bytes;
}

/** A Roaring bitmap of rising positions below 2^32, with array and bitmap containers. */
export function deletionVector(positions) {
  const groups = [...groupBy(positions, (position) => Math.floor(position / 65536))];
  const containers = groups.map(([, members]) => {
    if (members.length <= 4096) return bytesOf(Uint16Array.from(members));
    const bits = Buffer.alloc(8192);
    for (const position of members) bits[(position % 65536) >> 3] |= 1 << (position & 7);
    return bits;
  });
  const offsets = containers.map((_, at) => 8 + 8 * groups.length + Buffer.concat(containers.slice(0, at)).length);
  return Buffer.concat([
    bytesOf(Uint32Array.of(1681511377, 1, 0, 0, 12346, groups.length)),
    bytesOf(Uint16Array.from(groups.flatMap(([key, members]) => [key, members.length - 1]))),
    bytesOf(Uint32Array.from(offsets)),
    ...containers,
  ]);
}

/** A vector as a file holds it, between its length and its checksum. */
export const framed = (vector) => Buffer.concat([bigEndian(vector.length), vector, bigEndian(crc32(vector))]);

/** A Puffin file with one vector, and where that stands in it. */
export function puffinFile(dataFile, positions) {
  const [magic, blob] = [Buffer.from("PFA1"), framed(deletionVector(positions))];
  const place = { offset: magic.length, length: blob.length };
  const properties = { "referenced-data-file": dataFile, cardinality: String(positions.length) };
  const described = { type: "deletion-vector-v1", fields: [], "snapshot-id": -1, "sequence-number": -1, properties };
  const footer = Buffer.from(JSON.stringify({ blobs: [{ ...described, ...place }] }));
  const bytes = Buffer.concat([magic, blob, magic, footer, bytesOf(Uint32Array.of(footer.length, 0)), magic]);
  return { bytes, ...place };
}
