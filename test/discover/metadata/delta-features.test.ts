import { statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { DOUBLE, enlarged, int96File, parquetBytes, timestamp } from "../../emit/readers/parquet-files.ts";
import { deletionVector, framed } from "../../support/deletion-vectors.ts";
import { duckdb, quote } from "../../support/duckdb.ts";
import { savedCatalog, writeFiles } from "../sources/glue/catalog.ts";
import { deltaRecord, deltaTable, metaData, padded, protocol, remove } from "./delta-log.ts";
import { onEachEngine, whileOnlyReadable } from "./each-engine.ts";

const Z85 = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#";
const UUID = "d2c639aa-8816-431a-aaf6-d3fe2512ff61";

function z85(bytes) {
  const whole = Buffer.concat([bytes, Buffer.alloc(-bytes.length & 3)]);
  const digitsAt = (at) => [4, 3, 2, 1, 0].map((power) => Z85[Math.floor(whole.readUInt32BE(at) / 85 ** power) % 85]);
  return Array.from({ length: whole.length / 4 }, (_, word) => digitsAt(word * 4).join("")).join("");
}

const build = (delta, options = {}) => savedCatalog([deltaRecord("t", delta.root)], options);
const mapped = (id, name, type) => ({
  name,
  type,
  metadata: { "delta.columnMapping.id": id, "delta.columnMapping.physicalName": `col-${id}` },
});

test("deletion vectors are read inline, by UUID and by path, from a checkpoint or a later commit", async () => {
  const delta = await deltaTable();
  const [first, second] = [deletionVector([0, 2]), deletionVector([1])];
  const file = `ab/deletion_vector_${UUID}.bin`;
  writeFiles(delta.root, { [file]: Buffer.concat([Buffer.of(1), framed(first), framed(second)]) });
  const vectors = [
    { storageType: "i", pathOrInlineDv: z85(first), sizeInBytes: first.length, cardinality: 2 },
    {
      storageType: "u",
      pathOrInlineDv: `ab${z85(Buffer.from(UUID.replaceAll("-", ""), "hex"))}`,
      offset: 1,
      sizeInBytes: first.length,
      cardinality: 2,
    },
    {
      storageType: "p",
      pathOrInlineDv: `file://${join(delta.root, file)}`,
      offset: first.length + 9,
      sizeInBytes: second.length,
      cardinality: 1,
    },
  ];
  const adds = [];
  for (const [at, deletionVector] of [...vectors, undefined].entries()) {
    adds.push(
      await delta.add(`${at}`, `SELECT ${at * 10} + range::INTEGER AS id FROM range(3)`, {}, { deletionVector }),
    );
  }
  await delta.checkpoint(
    `${padded(0)}.checkpoint.parquet`,
    protocol(["deletionVectors"]),
    metaData({ id: "integer" }),
    ...adds,
  );
  delta.commit(1, remove("0"), { add: { ...adds[0].add, deletionVector: vectors[2] } });
  await onEachEngine(await build(delta), async (rows) => {
    expect((await rows("FROM db.t ORDER BY id")).map(({ id }) => id)).toEqual([0, 2, 11, 20, 22, 30, 31, 32]);
  });

  delta.commit(2, { add: { ...adds[3].add, deletionVector: { ...vectors[0], cardinality: 3 } } });
  expect((await build(delta)).problems).toMatchObject([
    { message: expect.stringContaining("it has 2 rows, and the log says 3") },
  ]);
});

test.each(["name", "id"])("columns mapped by %s survive renames and drops, in structs and keys too", async (mode) => {
  const delta = await deltaTable();
  const inner = (...fields) => ({ type: "struct", fields });
  const fields = [
    mapped(1, "renamed", "integer"),
    mapped(2, "s", inner(mapped(3, "x y", "timestamp"))),
    mapped(4, "replaced", inner(mapped(7, "z", "string"))),
    mapped(6, "key", "string"),
  ];
  const add = await delta.add("a", "SELECT 1", { "col-6": "k" });
  // By id, the name in the file does not count.
  const first = mode === "id" ? "other" : "col-1";
  const path = join(delta.root, "a");
  await (
    await duckdb()
  ).run(`COPY (SELECT 5 AS "${first}", {"col-3": TIMESTAMP '2026-03-14 09:00:00'} AS "col-2", {"col-5": 'old'} AS "col-4")
    TO ${quote(path)} (FORMAT parquet, FIELD_IDS {"${first}": 1, "col-2": {__duckdb_field_id: 2, "col-3": 3}, "col-4": {__duckdb_field_id: 4, "col-5": 5}})`);
  const settings = { "delta.columnMapping.mode": mode, "delta.columnMapping.maxColumnId": "7" };
  delta.commit(0, protocol(["columnMapping"]), metaData(fields, ["key"], settings), {
    add: { ...add.add, size: statSync(path).size },
  });
  await onEachEngine(await build(delta), async (rows) => {
    await rows("SET TimeZone = 'Asia/Tokyo'");
    expect(await rows(`SELECT renamed, epoch(s."x y") AS at, replaced, key FROM db.t WHERE key = 'k'`)).toEqual([
      { renamed: 5, at: 1773478800, replaced: { z: null }, key: "k" },
    ]);
  });
});

describe.each([
  ["with a deletion vector", "none"],
  ["that is mapped by name", "name"],
  ["that is mapped by id", "id"],
])("in a table %s", (_, mode) => {
  /** A table of one file, whose column `v` is the table's only one. Its first row may be deleted. */
  async function tableOf(type, bytes, options = {}) {
    const delta = await deltaTable();
    writeFiles(delta.root, { a: bytes });
    const vector = deletionVector([0]);
    const inline = { storageType: "i", pathOrInlineDv: z85(vector), sizeInBytes: vector.length, cardinality: 1 };
    const add = {
      path: "a",
      partitionValues: {},
      size: bytes.length,
      ...(mode === "none" && { deletionVector: inline }),
    };
    const metadata = { "delta.columnMapping.id": 1, "delta.columnMapping.physicalName": "v" };
    const schema = metaData([{ name: "v", type, metadata }], [], { "delta.columnMapping.mode": mode });
    delta.commit(0, protocol(["columnMapping", "deletionVectors", "timestampNtz"]), schema, { add });
    return build(delta, options);
  }
  const sizes = [
    ["small", (bytes) => bytes],
    ["large", enlarged],
  ];

  test.each(sizes)("a %s file of another type fails the query", async (_size, resized) => {
    const catalog = await tableOf("long", resized(parquetBytes({ v: [DOUBLE, [1, 2.5]] })));
    await onEachEngine(catalog, async (rows) => {
      await expect(rows("FROM db.t")).rejects.toThrow("t/a: column v is bigint, but the file has double");
    });
  });

  test("--analyze reads a small file's timestamp under bigint, as the error advises", async () => {
    const bytes = parquetBytes({ v: [timestamp("MILLIS", false), [5n, 7n]] });
    await onEachEngine(await tableOf("long", bytes, { analyze: true }), async (rows) => {
      expect(await rows("SELECT max(v) AS v FROM db.t")).toEqual([{ v: "7" }]);
    });
  });

  test.each(sizes)("a %s file's INT96 for the year 290,000 is that time, or an error", async (size, resized) => {
    const bytes = int96File([
      [2_461_114, 0n],
      [-105_862_232, -32_509_551_616_000n],
    ]);
    for (const type of ["timestamp", "timestamp_ntz"]) {
      const isMended = size === "large" || mode === "id";
      await onEachEngine(await tableOf(type, resized(bytes)), async (rows) => {
        const years = rows("SELECT year(v::TIMESTAMP) AS year FROM db.t WHERE v > '2027-01-01'");
        if (isMended) expect(await years).toEqual([{ year: "290000" }]);
        else await expect(years).rejects.toThrow(/t\/a: column v is timestamp(tz)?, but the file has/);
      });
    }
  });
});

test("a widened column has its true values under a filter", async () => {
  const delta = await deltaTable();
  const widened = (name, fromType, toType) => ({
    name,
    type: toType,
    metadata: { "delta.typeChanges": [{ fromType, toType }] },
  });
  const fields = [
    widened("n", "integer", "double"),
    widened("d", "decimal(2,1)", "decimal(5,3)"),
    widened("day", "date", "timestamp_ntz"),
  ];
  const old = await delta.add("old", "SELECT 2 AS n, 1.1 AS d, DATE '2026-03-14' AS day");
  const newer = await delta.add(
    "new",
    "SELECT 2.5::DOUBLE AS n, 1.125::DECIMAL(5, 3) AS d, TIMESTAMP '2026-03-14 13:00:00' AS day",
  );
  delta.commit(0, protocol(["typeWidening", "timestampNtz"]), metaData(fields), old, newer);
  await onEachEngine(await build(delta), async (rows) => {
    expect(await rows("FROM db.t WHERE n < 2.4 AND d < 1.12 AND day < '2026-03-14 12:00:00'")).toEqual([
      { n: 2, d: "1.100", day: "2026-03-14 00:00:00" },
    ]);
    expect(await rows("SELECT n FROM db.t WHERE n = 2.5")).toEqual([{ n: 2.5 }]);
  });
});

test("the log's statistics skip files, though they cut times short, and their text is not kept", async () => {
  const delta = await deltaTable();
  const adds = [];
  for (const id of [0, 1, 2, 3, 4]) {
    const values = { id, seen: `2026-03-0${id + 1}T01:00:00.999-08:00`, note: "secret" };
    const stats =
      id < 4
        ? JSON.stringify({ numRecords: 1, minValues: values, maxValues: values, nullCount: { id: 0, seen: 0 } })
        : "{";
    const query = `SELECT ${id} AS id, TIMESTAMPTZ '2026-03-0${id + 1} 09:00:00.999999Z' AS seen, 'secret' AS note`;
    adds.push(await delta.add(`${id}`, query, {}, { stats }));
  }
  await delta.checkpoint(
    `${padded(0)}.checkpoint.parquet`,
    protocol(),
    metaData({ id: "integer", seen: "timestamp", note: "string" }),
    adds[0],
    adds[1],
  );
  delta.commit(1, ...adds.slice(2));
  const catalog = await build(delta);
  expect(JSON.stringify(catalog.tables)).not.toContain("secret");
  const files = adds.map(({ add }) => ({ path: join(delta.root, add.path) }));
  await onEachEngine(catalog, async (rows) => {
    for (const [where, id] of [
      ["seen > '2026-03-02 09:00:00.9995Z' AND seen < '2026-03-03'", 1],
      ["id = 3", 3],
    ]) {
      const query = () => rows(`SELECT id FROM db.t WHERE ${where}`);
      expect(await whileOnlyReadable(files, [files[id], files[4]], query)).toEqual([{ id }]);
    }
  });
});
