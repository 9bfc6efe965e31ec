// Avro tables whose files were written with several schemas. read_parquet stands in for read_avro, which we cannot
// install: both are DuckDB's multi-file reader, and cast every file to the first one's fields.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import avro from "avsc";
import { expect, test } from "vitest";
import { discover } from "../../../src/discover/discover.ts";
import { learnAvroSchemas } from "../../../src/discover/metadata/avro-headers.ts";
import { tableQuery } from "../../../src/emit/views/table-query.ts";
import { localStore } from "../../../src/storage/local-store.ts";
import { partitionOf, tableOf } from "../../emit/tables.ts";
import { eachEngine } from "../../scenarios/each-engine.ts";
import { duckdb, quote, scratch } from "../../support/duckdb.ts";
import { tableRecord } from "../../support/glue-records.ts";

const onEach = eachEngine();
const METADATA = avro.Type.forSchema({ type: "map", values: "string" });

function headerOf(fields, doc = "") {
  const schema = JSON.stringify({ type: "record", name: "row", doc, fields });
  return Buffer.concat([Buffer.from("Obj\x01"), METADATA.toBuffer({ "avro.schema": schema }), Buffer.alloc(16)]);
}

/** Learns the schemas of `files`, each `[header, row]`, and then puts each row in its file's place as Parquet. */
async function tableWith(columns, files, store = localStore) {
  const folder = scratch();
  const listed = files.map(([header], at) => {
    writeFileSync(join(folder, String(at)), header);
    return { name: String(at), size: header.length, modified: 0 };
  });
  const partitions = [{ ...partitionOf([], `${folder}/`, []), files: listed }];
  const given = tableOf({ format: { kind: "avro" }, columns, partitions });
  const table = await learnAvroSchemas(given, { store }, async () => new Map());
  const writer = await duckdb();
  for (const [at, [, row]] of files.entries()) {
    await writer.run(`COPY (SELECT ${row}) TO ${quote(join(folder, String(at)))} (FORMAT parquet)`);
  }
  return { table, from: `(${tableQuery(table).replaceAll("read_avro(", "read_parquet(")})` };
}

const ID = { name: "id", type: "int" };

test("fields that were added, widened or renamed keep their values", async () => {
  const before = headerOf([ID, { name: "price", type: "int" }, { name: "town", type: "string" }]);
  const after = headerOf([
    ID,
    { name: "price", type: "double" },
    { name: "City", type: "string", aliases: ["town"] },
    { name: "note", type: ["null", "string"], default: null },
    { name: "tier", type: "int", default: 3 },
  ]);
  const { from } = await tableWith({ id: "int", price: "double", city: "string", note: "string", tier: "int" }, [
    [before, "1 AS id, 2 AS price, 'Oslo' AS town"],
    [after, "2 AS id, 19.99::DOUBLE AS price, 'Rome' AS City, 'new' AS note, 5 AS tier"],
  ]);
  await onEach(async (db) => {
    expect(await db.rows(`FROM ${from} ORDER BY id`)).toEqual([
      { id: 1, price: 2, city: "Oslo", note: null, tier: 3 },
      { id: 2, price: 19.99, city: "Rome", note: "new", tier: 5 },
    ]);
  });
});

test.each([
  ["bigint", "double", "19.99::DOUBLE", "double"],
  ["float", "double", "0.1::DOUBLE", "double"],
  ["string", "bytes", "'o''x'::BLOB", "binary"],
  ["array<int>", { type: "array", items: "float" }, "[1.5::FLOAT]", "array<float>"],
])("a %s over %j fails its own column, by name", async (type, written, value, shown) => {
  const header = headerOf([ID, { name: "v", type: written }]);
  const { from } = await tableWith({ id: "int", v: type }, [[header, `1 AS id, ${value} AS v`]]);
  await onEach(async (db) => {
    expect(await db.rows(`SELECT id FROM ${from}`)).toEqual([{ id: 1 }]);
    await expect(db.rows(`FROM ${from}`)).rejects.toThrow(`/0: column v is ${type}, but the file has ${shown};`);
  });
});

test("files that differ only in a comment, however long, share the table's own reading", async () => {
  const files = ["", "x".repeat(50_000)].map((doc) => [headerOf([ID], doc), "1 AS id"]);
  const { table } = await tableWith({ id: "bigint" }, files);
  expect(table.partitions.map(({ files, reading }) => [files.length, reading])).toEqual([[2, undefined]]);
});

test("a Glue table's files are told apart by their schemas", async () => {
  const [location, glue] = ["t", "glue.json"].map((name) => join(scratch(), name));
  mkdirSync(location);
  writeFileSync(join(location, "new"), headerOf([ID, { name: "tier", type: "int", default: 3 }]));
  writeFileSync(join(location, "old"), headerOf([ID]));
  const storage = { SerdeInfo: { SerializationLibrary: "org.apache.hadoop.hive.serde2.avro.AvroSerDe" } };
  const columns = { id: "int", tier: "int" };
  writeFileSync(glue, JSON.stringify(tableRecord({ DatabaseName: "d", name: "t", location, columns, storage })));
  const { tables } = await discover({ glueJson: [glue], cache: false });
  expect(tables[0].partitions.map(({ files, reading }) => [files[0].name, reading.format.differences])).toEqual([
    ["new", []],
    ["old", [{ column: "tier", kind: "absent", default: "3" }]],
  ]);
});

test("a build that may not read objects says so, and keeps the files", async () => {
  const store = { read: () => Promise.reject(new Error("Access denied.")) };
  const { table, from } = await tableWith({ id: "int" }, [[headerOf([ID]), "1 AS id"]], store);
  expect(table.notes).toEqual([{ code: "headers-unread", message: expect.stringMatching(/^Access denied\. Without/) }]);
  await onEach(async (db) => expect(await db.rows(`FROM ${from}`)).toEqual([{ id: 1 }]));
});
