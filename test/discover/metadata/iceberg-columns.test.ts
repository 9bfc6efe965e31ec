import { copyFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { field, listOf, part, struct } from "../../support/iceberg-writer.ts";
import { onEachEngine } from "./each-engine.ts";
import { icebergTable } from "./iceberg-table.ts";

const ID = field(1, "id", "long");

describe("columns are found by field id", () => {
  test("after two swapped names, and one was dropped and added again", async () => {
    const old = [field(1, "id", "int"), field(2, "a", "string"), field(3, "b", "string"), field(4, "c", "int")];
    const now = [ID, field(3, "a", "string"), field(2, "b", "string"), field(5, "c", "date")];
    const table = await icebergTable({ schemas: [old, now] });
    const files = [
      await table.data("SELECT 1 AS id, 'two' AS a, 'three' AS b, 4 AS c", { fields: old }),
      await table.data("SELECT 2::BIGINT AS id, 'three' AS a, 'two' AS b, DATE '2026-03-14' AS c"),
    ];
    await onEachEngine(await table.build([table.manifest(files)]), async (rows) => {
      expect(await rows("FROM db.t WHERE id < 9999999999 ORDER BY id")).toEqual([
        { id: "1", a: "three", b: "two", c: null },
        { id: "2", a: "three", b: "two", c: "2026-03-14" },
      ]);
    });
  });

  test("inside structs, lists and maps", async () => {
    const mapOf = (value) => ({ type: "map", "key-id": 31, key: "string", "value-id": 32, value });
    const schemaOf = (first, second) => [
      ID,
      field(10, "s", struct(field(11, first, "int"), field(second, "y", "string"))),
      field(20, "l", listOf(21, struct(field(22, first, "int"), field(second + 11, "y", "string")))),
      field(30, "m", mapOf(struct(field(33, first, "int")))),
      field(40, "all_new", struct(field(second + 30, "y", "string"))),
    ];
    const [old, now] = [schemaOf("x", 12), schemaOf("renamed", 13)];
    const table = await icebergTable({ schemas: [old, now] });
    const row = (
      id,
      first,
    ) => `SELECT ${id}::BIGINT AS id, {${first}: 1, y: 'y'} AS s, [{${first}: 2, y: 'y'}, NULL] AS l,
      MAP {'k': {${first}: 3}} AS m, {y: 'y'} AS all_new`;
    const files = [
      await table.data(`${row(1, "x")} UNION ALL SELECT 2, NULL, NULL, NULL, NULL`, { fields: old }),
      await table.data(row(3, "renamed")),
    ];
    const expected = (id, y) => ({
      id,
      s: { renamed: 1, y },
      l: [{ renamed: 2, y }, null],
      m: [{ key: "k", value: { renamed: 3 } }],
      all_new: { y },
    });
    await onEachEngine(await table.build([table.manifest(files)]), async (rows) => {
      const nulls = { id: "2", s: null, l: null, m: null, all_new: null };
      expect(await rows("FROM db.t ORDER BY id")).toEqual([expected("1", null), nulls, expected("3", "y")]);
      expect(await rows("SELECT id FROM db.t WHERE s.y IS NULL AND s.renamed = 1")).toEqual([{ id: "1" }]);
    });
  });

  test("where the old schemas have expired, or a writer spelt a name for Avro", async () => {
    const now = [ID, field(2, "s", struct(field(3, "new name", "int"), field(4, "kept", "int")))];
    const written = [ID, field(2, "s", struct(field(3, "old_x20name", "int"), field(4, "kept", "int")))];
    const table = await icebergTable({ schemas: [now] });
    const file = await table.data("SELECT 1::BIGINT AS id, {old_x20name: 7, kept: 8} AS s", { fields: written });
    const { rows } = await table.build([table.manifest([file])]);
    expect(await rows("SELECT s FROM db.t")).toEqual([{ s: { "new name": 7, kept: 8 } }]);
  });
});

test("a filter on a promoted column compares the true values", async () => {
  const old = [field(1, "f", "float"), field(2, "d", "decimal(3, 1)"), field(3, "at", "date")];
  const now = [field(1, "f", "double"), field(2, "d", "decimal(20, 1)"), field(3, "at", "timestamp")];
  const table = await icebergTable({ schemas: [old, now], version: 3 });
  const query = "SELECT 0.1::FLOAT AS f, 1.5::DECIMAL(3, 1) AS d, DATE '2026-03-14' AS at";
  const file = await table.data(query, { fields: old, bounds: { 3: [20526, 20526] } });
  await onEachEngine(await table.build([table.manifest([file])]), async (rows) => {
    const count = async (where) => (await rows(`FROM db.t WHERE ${where}`)).length;
    expect(await rows("FROM db.t")).toEqual([{ f: Math.fround(0.1), d: "1.5", at: "2026-03-14 00:00:00" }]);
    expect(await count("f = 0.1::DOUBLE")).toBe(0);
    expect(await count(`f > 0.1::DOUBLE AND d < 1000.5 AND "at" < '2026-03-14 12:00:00'`)).toBe(1);
  });
});

test("a file older than a column gives its default, and a NULL that was written stays", async () => {
  const withDefault = (id, name, type, value) => field(id, name, type, { "initial-default": value });
  const added = [
    withDefault(2, "big", "long", "#9007199254740993"),
    withDefault(3, "bytes", "binary", "00FF"),
    withDefault(4, "note", "string", ""),
  ];
  const old = [ID, field(5, "s", struct(field(6, "x", "int")))];
  const now = [ID, ...added, field(5, "s", struct(field(6, "x", "int"), withDefault(7, "y", "date", "2026-03-14")))];
  const table = await icebergTable({ schemas: [old, now], version: 3 });
  const nulls = "NULL::BIGINT AS big, NULL::BLOB AS bytes, NULL::VARCHAR AS note, {x: 1, y: NULL::DATE} AS s";
  const files = [
    await table.data("SELECT 1::BIGINT AS id, {x: 1} AS s", { fields: old }),
    await table.data(`SELECT 2::BIGINT AS id, ${nulls}`),
  ];
  const { rows } = await table.build([table.manifest(files)]);
  expect(await rows("SELECT big, hex(bytes) AS bytes, note, s.y FROM db.t ORDER BY id")).toEqual([
    { big: "9007199254740993", bytes: "00FF", note: "", y: "2026-03-14" },
    { big: null, bytes: null, note: null, y: null },
  ]);
});

describe("files without field ids", () => {
  const now = [field(1, "key", "long"), field(2, "region", "string"), field(3, "s", struct(field(4, "b", "int")))];
  const mapping = [
    { "field-id": 1, names: ["id", "key"] },
    { "field-id": 2, names: ["region"] },
    { "field-id": 3, names: ["s"], fields: [{ "field-id": 4, names: ["a"] }] },
  ];
  const hiveFile = (table) => table.data("SELECT 1 AS ID, {a: 5} AS s", { fields: [], partition: ["eu"] });
  const byRegion = [part(2, "identity", "region", "string")];

  test("are read by the name mapping, and take a column that they lack from their partition", async () => {
    const properties = { "schema.name-mapping.default": JSON.stringify(mapping) };
    const table = await icebergTable({ schemas: [now], specs: [byRegion, []], properties });
    const later = await table.data("SELECT 2::BIGINT AS key, 'us' AS region, {b: 6} AS s");
    const catalog = await table.build([table.manifest([await hiveFile(table)], { spec: 0 }), table.manifest([later])]);
    await onEachEngine(catalog, async (rows) => {
      expect(await rows("FROM db.t ORDER BY key")).toEqual([
        { key: "1", region: "eu", s: { b: 5 } },
        { key: "2", region: "us", s: { b: 6 } },
      ]);
    });
  });

  test("fail a table that has no name mapping", async () => {
    const table = await icebergTable({ schemas: [now], specs: [byRegion] });
    const file = await hiveFile(table);
    const { problems } = await table.build([table.manifest([file])]);
    expect(problems).toMatchObject([
      { status: "failed", message: expect.stringContaining(`${file.path} has no field ids`) },
    ]);
  });

  /** Files that each hold the id 1, and amid them one without field ids. `addedAs` changes its entry in the manifest. */
  async function tableWithOneOdd(count, addedAs = (_path) => ({})) {
    const table = await icebergTable({
      schemas: [[ID, field(2, "day", "int")]],
      specs: [[part(2, "identity", "day")]],
    });
    const [good, bad] = [
      await table.data("SELECT 1::BIGINT AS id, 1 AS day", { partition: [1] }),
      await table.data("FROM (VALUES (2, 2), (3, 2)) AS t(id, day)", { fields: [], partition: [2] }),
    ];
    const files = Array.from({ length: count }, (_, at) => {
      const usual = { path: `${good.path}${at}`, bounds: { 1: [1n, 3n] } };
      const file = at === count / 2 ? { ...bad, ...usual, ...addedAs(usual.path) } : { ...good, ...usual };
      copyFileSync(at === count / 2 ? bad.path : good.path, file.path);
      return file;
    });
    return { table, files, odd: files[count / 2] };
  }

  test.each([
    ["a small table", 4, undefined],
    ["a large table, by its commit", 600, () => ({ snapshot: 7n })],
    ["a large table, by its name", 600, (path) => ({ path: `${path}.snappy` })],
    ["a large table, by its lack of statistics", 600, () => ({ bounds: {} })],
  ])("are found in the middle of %s", async (_, count, addedAs) => {
    const { table, files, odd } = await tableWithOneOdd(count, addedAs);
    const { problems } = await table.build([table.manifest(files)]);
    expect(problems).toMatchObject([{ message: expect.stringContaining(`${odd.path} has no field ids`) }]);
  });
});

test("where the build cannot read the data files, queries check their types", async () => {
  const table = await icebergTable({ schemas: [[ID, field(2, "day", "int")]], specs: [[part(2, "identity", "day")]] });
  const written = [
    await table.data("SELECT 7 AS id, 0 AS day", { partition: [0] }),
    await table.data("SELECT 2.5::DOUBLE AS id, 1 AS day", { partition: [1] }),
  ];
  const files = written.map((file) => ({ ...file, path: `${file.path}.later`, bounds: { 2: [0, 1] } }));
  const catalog = await table.build([table.manifest(files)]);
  expect(catalog.tables[0].notes).toMatchObject([{ code: "footers-unread" }]);
  for (const { path } of written) copyFileSync(path, `${path}.later`);
  await onEachEngine(catalog, async (rows) => {
    expect(await rows("FROM db.t WHERE day = 0")).toEqual([{ id: "7", day: 0 }]);
    await expect(rows("FROM db.t WHERE day = 1")).rejects.toThrow(`${files[1].path}: column id is bigint`);
  });

  // Nothing then shows that a file without statistics has field ids.
  const { problems } = await table.build([table.manifest([{ ...written[0], path: `${written[0].path}.gone` }])]);
  expect(problems).toMatchObject([{ status: "failed", message: expect.stringContaining(".gone") }]);
});

test("a partition column that a file with field ids lacks has the partition's value, though it is no key", async () => {
  const specs = [[part(2, "identity", "ratio", "double"), part(3, "identity", "code", "bytes")]];
  const table = await icebergTable({ schemas: [[ID, field(2, "ratio", "double"), field(3, "code", "binary")]], specs });
  const file = await table.data("SELECT 1::BIGINT AS id", { fields: [ID], partition: [0.5, Buffer.of(0, 255)] });
  const { rows } = await table.build([table.manifest([file])]);
  expect(await rows("SELECT id, ratio, hex(code) AS code FROM db.t")).toEqual([{ id: "1", ratio: 0.5, code: "00FF" }]);
});

test("a UUID that the file holds as plain bytes is read as one", async () => {
  const uuid = "f79c3e09-677c-4bbd-a479-3f349cb785e7";
  const table = await icebergTable({ schemas: [[field(1, "ref", "uuid"), field(2, "refs", listOf(3, "uuid"))]] });
  const file = await table.data(`SELECT unhex('${uuid.replaceAll("-", "")}') AS ref, [ref, NULL] AS refs`);
  await onEachEngine(await table.build([table.manifest([file])]), async (rows) => {
    expect(await rows(`FROM db.t WHERE ref = '${uuid}'`)).toEqual([{ ref: uuid, refs: [uuid, null] }]);
  });
});

test("timestamps are the same in every time zone, however the file marks them", async () => {
  const table = await icebergTable({ schemas: [[field(1, "plain", "timestamp"), field(2, "zoned", "timestamptz")]] });
  const [plain, zoned] = ["TIMESTAMP '2026-03-14 09:00:00'", "TIMESTAMPTZ '2026-03-14 09:00:00Z'"];
  const files = [
    await table.data(`SELECT ${plain} AS plain, ${zoned} AS zoned`),
    await table.data(`SELECT ${zoned} AS plain, ${plain} AS zoned`),
  ];
  await onEachEngine(await table.build([table.manifest(files)]), async (rows) => {
    await rows("SET TimeZone = 'Asia/Tokyo'");
    expect(await rows(`SELECT count(*) AS n FROM db.t WHERE plain = ${plain} AND zoned = ${zoned}`)).toEqual([
      { n: "2" },
    ]);
  });
});
