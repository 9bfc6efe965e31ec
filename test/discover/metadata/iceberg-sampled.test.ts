// Tables with too many small files for the build to read every footer.
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { enlarged, int96File } from "../../emit/readers/parquet-files.ts";
import { field, listOf, part, struct } from "../../support/iceberg-writer.ts";
import { onEachEngine } from "./each-engine.ts";
import { icebergTable } from "./iceberg-table.ts";

const FILLERS = 510;
const DAY = field(1, "day", "int");
const specs = [[part(1, "identity", "day")]];

/** A file of this day, whose statistics vouch for its field ids. */
const fileOf = (table, day, select, fields = undefined) =>
  table.data(`SELECT ${day} AS day, * FROM (${select})`, { fields, partition: [day], bounds: { 1: [day, day] } });

/** A manifest of one commit: `files` amid copies of `filler`, where no sample falls. */
const amid = (table, filler, files) =>
  table.manifest(table.copies(filler, FILLERS).toSpliced(FILLERS / 2, 0, ...files));

const UUID = "f79c3e09-677c-4bbd-a479-3f349cb785e7";
/** Iceberg's type, a value, and that value as text. */
const VALUES = {
  flag: ["boolean", "true", "true"],
  small: ["int", "7", "7"],
  big: ["long", "9007199254740993", "9007199254740993"],
  single: ["float", "0.5::FLOAT", "0.5"],
  real: ["double", "0.1::DOUBLE", "0.1"],
  money: ["decimal(10, 2)", "19.99::DECIMAL(10, 2)", "19.99"],
  born: ["date", "DATE '2026-03-14'", "2026-03-14"],
  clock: ["time", "TIME '09:30:00'", "09:30:00"],
  plain: ["timestamp", "TIMESTAMP '2026-03-14 09:00:00.000001'", "2026-03-14 09:00:00.000001"],
  zoned: ["timestamptz", "TIMESTAMPTZ '2026-03-14 09:00:00Z'", "2026-03-14 09:00:00+00"],
  fine: ["timestamp_ns", "'2026-03-14 09:00:00.000000001'::TIMESTAMP_NS", "2026-03-14 09:00:00.000000001"],
  word: ["string", "'café'", "café"],
  ref: ["uuid", `'${UUID}'::UUID`, UUID],
  place: [
    struct(field(50, "lat", "double"), field(51, "name", "string")),
    "{lat: 1.5::DOUBLE, name: 'x'}",
    "{'lat': 1.5, 'name': x}",
  ],
  counts: [listOf(52, "long"), "[1::BIGINT, NULL]", "[1, NULL]"],
  items: [listOf(53, struct(field(54, "n", "int"))), "[{n: 1}]", "[{'n': 1}]"],
  tags: [{ type: "map", "key-id": 55, key: "string", "value-id": 56, value: "int" }, "MAP {'k': 1}", "{k=1}"],
};

test.each([
  ["without", VALUES],
  ["with", { ...VALUES, bytes: ["binary", "'\\x00\\xFF'::BLOB", "\\x00\\xFF"] }],
])("values of every type, NULLs and columns that a file lacks are read, %s a binary column", async (_, values) => {
  const entries = Object.entries(values);
  const columns = entries.map(([name, [type]], at) => field(at + 2, name, type));
  const old = [DAY, { ...columns[2], type: "int" }];
  const table = await icebergTable({ schemas: [old, [DAY, ...columns]], specs });
  const row = `SELECT ${entries.map(([name, [, value]]) => `${value} AS ${name}`)}`;
  const files = [
    await fileOf(table, 1, `${row} UNION ALL SELECT ${entries.map(() => "NULL")}`),
    await fileOf(table, 2, "SELECT 5 AS big", old),
  ];
  const catalog = await table.build([amid(table, await fileOf(table, 0, row), files)]);
  expect(catalog.tables[0].definition.format).toMatchObject({ sampled: true });

  const rowOf = (textOf) => Object.fromEntries(entries.map(([name, value]) => [name, textOf(value)]));
  const [full, nulls] = [rowOf(([, , text]) => text), rowOf(() => null)];
  await onEachEngine(catalog, async (rows, version) => {
    const where = (condition) =>
      rows(`SELECT COLUMNS(* EXCLUDE (day))::TEXT FROM db.t WHERE day > 0 AND ${condition} ORDER BY day, flag`);
    expect(await where("true"), version).toEqual([full, nulls, { ...nulls, big: "5" }]);
    for (const [name, [, value]] of entries) {
      expect(await where(`${name} = ${value}`), `${name} on ${version}`).toEqual([full]);
      expect(await where(`${name} IS NULL`), `${name} on ${version}`).toHaveLength(name === "big" ? 1 : 2);
    }
  });
});

test("a narrower decimal and a zoned time in nanoseconds are read", async () => {
  const schemaOf = (precision) => [
    DAY,
    field(2, "money", `decimal(${precision}, 1)`),
    field(3, "zoned", "timestamptz_ns"),
  ];
  const table = await icebergTable({ schemas: [schemaOf(3), schemaOf(20)], specs, version: 3 });
  const row = "SELECT 1.5::DECIMAL(3, 1) AS money, '2026-03-14 09:00:00.000001Z'::TIMESTAMPTZ_NS AS zoned";
  const catalog = await table.build([amid(table, await fileOf(table, 0, row), [await fileOf(table, 1, row)])]);
  expect(catalog.tables[0].definition.format).toMatchObject({ sampled: true });
  await onEachEngine(catalog, async (rows) => {
    expect(await rows("SELECT money, zoned::TEXT AS zoned FROM db.t WHERE day = 1 AND money < 1000.5")).toEqual([
      { money: "1.5", zoned: "2026-03-14 09:00:00.000001+00" },
    ]);
  });
});

/** A column's type, a value of it, and one of another type that DuckDB would cast to it unasked. */
const MISFITS = {
  whole: ["long", "1::BIGINT", "19.99::DOUBLE"],
  rounded: ["int", "1", "19.99::DECIMAL(4, 2)"],
  parsed: ["long", "1::BIGINT", "'19.99'"],
  inexact: ["double", "1::DOUBLE", "9007199254740993"],
  narrowed: ["float", "1::FLOAT", "0.1::DOUBLE"],
  money: ["decimal(10, 2)", "1::DECIMAL(10, 2)", "0.125::DOUBLE"],
  flag: ["boolean", "true", "5"],
  born: ["date", "DATE '2026-03-14'", "TIMESTAMP '2026-03-14 09:00:00'"],
  stamp: ["timestamp", "TIMESTAMP '2026-03-14'", "'2026-03-14 09:00:00+05'"],
  place: [struct(field(50, "n", "int")), "{n: 1}", "{n: 19.99::DOUBLE}"],
  counts: [listOf(51, "int"), "[1]", "[19.99::DOUBLE]"],
};

test("a file of other types fails the queries that read it, and --analyze names it", async () => {
  const entries = Object.entries(MISFITS);
  const table = await icebergTable({
    schemas: [[DAY, ...entries.map(([name, [type]], at) => field(at + 2, name, type))]],
    specs,
  });
  const row = (at) => `SELECT ${entries.map(([name, values]) => `${values[at]} AS ${name}`)}`;
  const odd = await fileOf(table, 1, row(2));
  const manifest = amid(table, await fileOf(table, 0, row(1)), [odd]);
  for (const [options, named] of [
    [{}, ""],
    [{ analyze: true }, `${odd.path}: `],
  ]) {
    await onEachEngine(await table.build([manifest], options), async (rows, version) => {
      for (const [name] of entries) {
        await expect(rows(`SELECT ${name} FROM db.t WHERE day = 1`), `${name} on ${version}`).rejects.toThrow(
          `${named}column ${name}`,
        );
      }
      expect(await rows("SELECT sum(whole) AS n FROM db.t WHERE day = 0")).toEqual([{ n: String(FILLERS) }]);
    });
  }
});

test("a timestamp that one file marks otherwise is an error until --analyze reads it, and never follows the session's zone", async () => {
  const table = await icebergTable({
    schemas: [[DAY, field(2, "plain", "timestamp"), field(3, "zoned", "timestamptz")]],
    specs,
  });
  const [plain, zoned] = ["TIMESTAMP '2026-03-14 09:00:00'", "TIMESTAMPTZ '2026-03-14 09:00:00Z'"];
  const odd = await fileOf(table, 1, `SELECT ${zoned} AS plain, ${plain} AS zoned`);
  const manifest = amid(table, await fileOf(table, 0, `SELECT ${plain} AS plain, ${zoned} AS zoned`), [odd]);
  await onEachEngine(await table.build([manifest]), async (rows) => {
    await expect(rows("SELECT plain FROM db.t WHERE day = 1")).rejects.toThrow("--analyze");
    await expect(rows("SELECT zoned FROM db.t WHERE day = 1")).rejects.toThrow("--analyze");
  });
  await onEachEngine(await table.build([manifest], { analyze: true }), async (rows) => {
    await rows("SET TimeZone = 'Asia/Tokyo'");
    expect(await rows(`SELECT day FROM db.t WHERE day = 1 AND plain = ${plain} AND zoned = ${zoned}`)).toEqual([
      { day: 1 },
    ]);
  });
});

test("an INT96 for the year 290,000, which DuckDB misreads, is an error", async () => {
  const table = await icebergTable({ schemas: [[DAY, field(2, "v", "timestamp")]], specs });
  const row = "SELECT TIMESTAMP '2026-03-14' AS v";
  const odd = await fileOf(table, 1, row);
  writeFileSync(odd.path, int96File([[-105_862_232, -32_509_551_616_000n]], 2));
  await onEachEngine(await table.build([amid(table, await fileOf(table, 0, row), [odd])]), async (rows) => {
    await expect(rows("SELECT v FROM db.t WHERE day = 1")).rejects.toThrow(`${odd.path}: column v is timestamp`);
  });
});

test("the build reads each large file's footer, and rows are deleted from files of either size", async () => {
  const table = await icebergTable({ schemas: [[DAY, field(2, "id", "long")]], specs });
  const ids = (type) => `SELECT range::${type} AS id FROM range(3)`;
  async function large(day, type) {
    const file = await fileOf(table, day, ids(type));
    writeFileSync(file.path, enlarged(readFileSync(file.path)));
    return { ...file, size: statSync(file.path).size };
  }
  const filler = await fileOf(table, 0, ids("BIGINT"));
  const files = [await fileOf(table, 1, ids("BIGINT")), await large(1, "BIGINT")];
  const deletes = await table.positionDeletes([
    [files[0], [0]],
    [files[1], [1]],
  ]);
  const manifests = [amid(table, filler, files), table.manifest([deletes], { sequence: 2 })];
  const catalog = await table.build(manifests);
  const formats = catalog.tables[0].partitions.flatMap(({ reading, files: [{ name }] }) =>
    reading ? [[name, reading.format.sampled]] : [],
  );
  expect(
    formats.map(([name, sampled]) => [files.findIndex(({ path }) => path.endsWith(name)), sampled]).sort(),
  ).toEqual([
    [0, true],
    [1, undefined],
  ]);
  await onEachEngine(catalog, async (rows) => {
    expect(await rows("SELECT list(id ORDER BY id)::TEXT AS ids FROM db.t WHERE day = 1")).toEqual([
      { ids: "[0, 1, 2, 2]" },
    ]);
  });

  await onEachEngine(await table.build([amid(table, filler, [await large(2, "DOUBLE")])]), async (rows) => {
    expect(await rows("SELECT list(id ORDER BY id)::TEXT AS ids FROM db.t WHERE day = 2")).toEqual([
      { ids: "[0, 1, 2]" },
    ]);
  });
});
