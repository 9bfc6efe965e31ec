import { expect, test } from "vitest";
import { readAvro } from "../../../src/discover/metadata/iceberg/avro.ts";
import { vectorPositions } from "../../../src/discover/metadata/table-files/roaring.ts";
import { avroFile, field, icebergRecord, part } from "../../support/iceberg-writer.ts";
import { savedCatalog } from "../sources/glue/catalog.ts";
import { icebergTable } from "./iceberg-table.ts";

const range = (from, to) => Array.from({ length: to - from }, (_, at) => from + at);
const recordOf = (name, fields) => ({
  type: "record",
  name,
  fields: Object.entries(fields).map(([name, type]) => ({ name, type })),
});
const SCHEMA = recordOf("outer", { inner: ["null", recordOf("inner", { unwanted: "string", id: "long" })] });
const RECORDS = [{ inner: { unwanted: "x", id: 2n ** 62n + 1n } }, { inner: null }];
const read = (codec, pack) =>
  readAvro(avroFile(SCHEMA, RECORDS, {}, { codec, pack }), { inner: { id: true } }, "m.avro");

// Both frames hold their bytes as they are: one literal of Snappy's, and one raw block of Zstandard's.
test.each([
  ["null", (bytes) => bytes],
  ["snappy", (bytes) => Buffer.of(bytes.length, (bytes.length - 1) << 2, ...bytes, 0, 0, 0, 0)],
  [
    "zstandard",
    (bytes) => Buffer.of(0x28, 0xb5, 0x2f, 0xfd, 0x20, bytes.length, (bytes.length << 3) | 1, 0, 0, ...bytes),
  ],
])("Avro packed with %s gives the wanted fields, with exact longs", (codec, pack) => {
  expect(read(codec, pack).records).toEqual([{ inner: { id: 2n ** 62n + 1n } }, { inner: null }]);
});

test("another codec is named", () => {
  expect(() => read("xz", (bytes) => bytes)).toThrow("m.avro is packed with xz");
});

// The bytes are what pyroaring's serialize() gives after run_optimize().
test.each([
  ["3b300100010000670001000000020005000300640063007011", [...range(5, 9), ...range(100, 200), 70_000]],
  [
    "3b3004000100006300010000000200000003000000040000002d000000330000003500000037000000390000000100000063000100010001000100",
    [...range(0, 100), ...range(1, 5).map((key) => key * 65_536 + 1)],
  ],
])("a Roaring bitmap with runs gives its positions %#", (hex, positions) => {
  const bitmapAt = (high) => Buffer.concat([Buffer.of(high, 0, 0, 0), Buffer.from(hex, "hex")]);
  const vector = Buffer.concat([Buffer.from(Uint32Array.of(1681511377, 2, 0).buffer), bitmapAt(0), bitmapAt(1)]);
  expect(vectorPositions(vector)).toEqual([...positions, ...positions.map((position) => position + 2 ** 32)]);
});

test("a table of format version 1 may name its manifests without a list", async () => {
  const schemas = [[field(1, "id", "long"), field(2, "tag", "string")]];
  const table = await icebergTable({ schemas, specs: [[part(2, "identity", "tag", "string")]], version: 1 });
  const manifest = table.manifest([await table.data("SELECT 1::BIGINT AS id, 'a' AS tag", { partition: ["a"] })]);
  const snapshots = [{ "snapshot-id": 7, manifests: [manifest.manifest_path] }];
  const early = { schemas: undefined, "partition-specs": undefined, "current-snapshot-id": 7, snapshots };
  for (const metadata of [table.commit([manifest]), table.commit([], early)]) {
    const { rows } = await savedCatalog([icebergRecord("t", metadata)]);
    expect(await rows("SELECT id, tag FROM db.t(tag := 'a')")).toEqual([{ id: "1", tag: "a" }]);
  }
});
