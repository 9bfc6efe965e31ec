import { rmSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { field, part, struct } from "../../support/iceberg-writer.ts";
import { onEachEngine } from "./each-engine.ts";
import { icebergTable } from "./iceberg-table.ts";

const [ID, TAG] = [field(1, "id", "long"), field(2, "tag", "string")];
const BY_TAG = [part(2, "identity", "tag", "string")];
const numbers = (table, from, to, tag = "a") =>
  table.data(`SELECT range AS id, '${tag}' AS tag FROM range(${from}, ${to})`, { partition: [tag] });
const idsOf = async (rows, from = "db.t") =>
  (await rows(`SELECT id::INTEGER AS id FROM ${from} ORDER BY id`)).map(({ id }) => id);

test("position deletes apply to the data that is no newer than they are", async () => {
  const table = await icebergTable({ schemas: [[ID, TAG]], specs: [BY_TAG] });
  const [first, second, newer] = [await numbers(table, 0, 5), await numbers(table, 5, 8), await numbers(table, 8, 10)];
  const [clean, emptied] = [await numbers(table, 10, 12, "b"), await numbers(table, 20, 22, "c")];
  const deletes = [
    await table.positionDeletes([
      [first, [0, 3]],
      [second, [1]],
      [newer, [0]],
      [{ path: "/rewritten" }, [0]],
    ]),
    await table.positionDeletes([[first, [3, 4]]]),
    await table.positionDeletes([[emptied, [0, 1]]]),
    await table.positionDeletes([[first, [1]]], { status: 2 }),
  ];
  const catalog = await table.build([
    table.manifest(
      [
        { ...first, sequence: 1 },
        { ...second, sequence: 2 },
        newer,
        { ...clean, sequence: 1 },
        { ...emptied, sequence: 1 },
      ],
      { sequence: 3 },
    ),
    table.manifest(deletes, { sequence: 2 }),
  ]);
  for (const { path } of [...deletes, emptied]) rmSync(path);
  await onEachEngine(catalog, async (rows) => {
    expect(await idsOf(rows)).toEqual([1, 2, 5, 7, 8, 9, 10, 11]);
    expect(await idsOf(rows, "db.t WHERE id > 2 AND tag = 'a'")).toEqual([5, 7, 8, 9]);
    expect(await idsOf(rows, `db.t("$path" := '${first.path}')`)).toEqual([1, 2]);
    expect(await rows("SELECT count(*) AS n FROM db.t(tag := 'a')")).toEqual([{ n: "6" }]);
    expect(await rows('SELECT tag, file_count, row_count FROM db."t$partitions" ORDER BY tag')).toEqual([
      { tag: "a", file_count: "3", row_count: "6" },
      { tag: "b", file_count: "1", row_count: "2" },
    ]);
  });
});

test("a deletion vector replaces position deletes, in a file of many row groups", async () => {
  const table = await icebergTable({ schemas: [[ID, TAG]], version: 3 });
  const file = await numbers(table, 0, 300_000);
  const isDeleted = (id) => (id < 65_536 ? id % 3 === 1 : id % 1009 === 0 || (id >= 200_000 && id < 200_500));
  const ids = Array.from({ length: file.rows }, (_, id) => id);
  const deletes = [await table.positionDeletes([[file, [0]]]), table.vector(file, ids.filter(isDeleted))];
  const catalog = await table.build([table.manifest([file]), table.manifest(deletes, { sequence: 2 })]);
  await onEachEngine(catalog, async (rows) => {
    for (const least of [0, 150_000]) {
      const left = ids.filter((id) => id >= least && !isDeleted(id));
      expect(await rows(`SELECT count(*) AS n, sum(id) AS total FROM db.t WHERE id >= ${least}`)).toEqual([
        { n: String(left.length), total: String(left.reduce((a, b) => a + b)) },
      ]);
    }
  });
});

test("deletes apply to files that are read by name", async () => {
  const properties = { "schema.name-mapping.default": JSON.stringify([{ "field-id": 1, names: ["file_row_number"] }]) };
  const table = await icebergTable({ schemas: [[ID]], properties });
  const file = await table.data("SELECT range + 10 AS file_row_number FROM range(3)", { fields: [] });
  const catalog = await table.build([
    table.manifest([file]),
    table.manifest([await table.positionDeletes([[file, [1]]])]),
  ]);
  await onEachEngine(catalog, async (rows) => expect(await idsOf(rows)).toEqual([10, 12]));
});

test("a damaged deletion vector or a missing delete file fails the table", async () => {
  const table = await icebergTable({ schemas: [[ID, TAG]], version: 3 });
  const file = await numbers(table, 0, 5);
  const [vector, positions] = [table.vector(file, [1]), await table.positionDeletes([[file, [1]]])];
  writeFileSync(vector.path, Buffer.alloc(vector.size, 1));
  rmSync(positions.path);
  const outcomeWith = async (deletes) =>
    (await table.build([table.manifest([file]), table.manifest([deletes])])).outcomes;
  expect(await outcomeWith(vector)).toEqual({ "db.t": "failed invalid-metadata" });
  expect(await outcomeWith(positions)).toEqual({ "db.t": "failed not-found" });
});

test("equality deletes apply to older data, in their own partition or in all", async () => {
  const table = await icebergTable({ schemas: [[ID, TAG]], specs: [[], BY_TAG] });
  const deleting = (ids, entry) => table.equalityDeletes(`SELECT unnest([${ids}]::BIGINT[]) AS id`, [ID], entry);
  const catalog = await table.build([
    table.manifest([await numbers(table, 0, 4), await numbers(table, 0, 4, "b")], { sequence: 1 }),
    // An upsert deletes a key and writes it again in one commit.
    table.manifest([await numbers(table, 1, 3)], { sequence: 2 }),
    table.manifest([await deleting([1, 2], { partition: ["a"] })], { sequence: 2 }),
    table.manifest([await deleting([2])], { sequence: 3, spec: 0 }),
  ]);
  expect((await catalog.rows("SELECT tag || id AS row FROM db.t ORDER BY ALL")).map(({ row }) => row)).toEqual(
    "a0 a1 a3 b0 b1 b3".split(" "),
  );
});

test("equality deletes find their partition after its decimal has gained bytes", async () => {
  const price = field(2, "price", "decimal(12, 0)");
  const specs = [[part(2, "identity", "price", "bytes")]];
  const table = await icebergTable({
    schemas: [
      [ID, field(2, "price", "decimal(4, 0)")],
      [ID, price],
    ],
    specs,
  });
  const partitionOf = (hex) => ({ partition: [Buffer.from(hex, "hex")] });
  const file = await table.data("SELECT range AS id, -2::DECIMAL(4, 0) AS price FROM range(2)", partitionOf("fffe"));
  const deletes = await table.equalityDeletes("SELECT 0::BIGINT AS id", [ID], partitionOf("fffffffffffe"));
  const { rows } = await table.build([table.manifest([file]), table.manifest([deletes], { sequence: 2 })]);
  expect(await rows("SELECT id FROM db.t")).toEqual([{ id: "1" }]);
});

test("equality deletes match NULLs, and promoted, nested, added and dropped columns, and leave no value behind", async () => {
  const nested = (name) => field(4, "s", struct(field(5, name, "string")));
  const old = [
    field(1, "id", "int"),
    field(3, "price", "decimal(9, 2)"),
    nested("mail"),
    field(6, "gone", "timestamp"),
  ];
  const [price, added] = [field(3, "price", "decimal(30, 2)"), field(7, "added", "int")];
  const table = await icebergTable({ schemas: [old, [ID, price, nested("email"), added]] });
  const file = await table.data(
    `SELECT range::INTEGER AS id, (-range / 4)::DECIMAL(9, 2) AS price, CASE WHEN range < 7 THEN {mail: range || '@example.com'} END AS s,
      make_timestamp(range) AS gone FROM range(8)`,
    { fields: old },
  );
  const deletes = [
    await table.equalityDeletes("FROM (VALUES (0::BIGINT, NULL), (1, 1)) AS t(id, added)", [ID, added]),
    await table.equalityDeletes("SELECT (-0.5)::DECIMAL(30, 2) AS price", [price]),
    await table.equalityDeletes("SELECT {email: unnest(['3@example.com', NULL])} AS s", [nested("email")], {
      equalityIds: [5],
    }),
    await table.equalityDeletes("SELECT make_timestamp(5) AS gone", [old[3]]),
  ];
  const catalog = await table.build([table.manifest([file]), table.manifest(deletes, { sequence: 2 })]);
  expect(await idsOf(catalog.rows)).toEqual([1, 4, 6]);
  expect(JSON.stringify(catalog.tables)).not.toContain("example.com");
});

test.each([
  ["ORC data files", { format: "ORC" }],
  ["Avro delete files", { format: "AVRO", content: "positions" }],
  ["more than 20,000,000 deleted rows", { content: "positions", rows: 20_000_001 }],
  ["more than 5,000,000 equality deletes", { content: "equality", equalityIds: [1], rows: 5_000_001 }],
])("a table with %s keeps a live view, and says why", async (reason, entry) => {
  const table = await icebergTable({ schemas: [[ID, TAG]] });
  const file = await numbers(table, 0, 1);
  const { tables } = await table.build([
    table.manifest([file]),
    table.manifest([{ ...file, ...entry }], { sequence: 2 }),
  ]);
  expect(tables).toMatchObject([
    {
      definition: { format: { kind: "iceberg" } },
      partitions: [],
      notes: [{ code: "iceberg-scan", message: expect.stringContaining(reason) }],
    },
  ]);
});
