// Parquet files that differ from their table, through whole builds and on every engine.
import { join } from "node:path";
import { geojsonToWkb } from "hyparquet-writer";
import { expect, test } from "vitest";
import { discover } from "../../../src/discover/discover.ts";
import { toSql, withoutSetup } from "../../../src/emit/catalog/script.ts";
import { eachEngine } from "../../scenarios/each-engine.ts";
import { scratch } from "../../support/duckdb.ts";
import {
  BYTES,
  checkerOn,
  DATE,
  DOUBLE,
  decimal,
  INT32,
  INT64,
  listOf,
  mapOf,
  overwrite,
  parquetBytes,
  parquetTable,
  scalar,
  structOf,
  TEXT,
  timestamp,
  withoutFooters,
  writeFile,
} from "./parquet-files.ts";

const onEach = eachEngine();
const check = checkerOn(onEach);
const MOMENT = 1773479107123000n;
const POINT = geojsonToWkb({ type: "Point", coordinates: [1, 256] });
const GEO = { version: "1.0.0", primary_column: "v", columns: { v: { encoding: "WKB", geometry_types: [] } } };
const time = (unit, isAdjustedToUTC) =>
  scalar({ type: "INT64", logical_type: { type: "TIME", unit, isAdjustedToUTC } });
const hex = (bytes) => Buffer.from(bytes).toString("hex").toUpperCase();

/** `footer` marks what works only where the build has read the file's footer. */
const CASES = [
  { file: [INT64, [1n, 2n, 3n]], type: "double", where: "v < 2.4", gives: ["1.0", "2.0"] },
  { file: [INT64, [1n, 2n, 3n]], type: "double", where: "v = 2.5", gives: [] },
  { file: [decimal(5, 1), [11n, 12n]], type: "decimal(10,2)", where: "v > 1.15", gives: ["1.20"] },
  { file: [DATE, [20526]], type: "timestamp", where: "v < '2026-03-14 12:00'", gives: ["2026-03-14 00:00:00"] },
  {
    file: [timestamp("MICROS", false), [MOMENT]],
    type: "date",
    where: "v = '2026-03-14'",
    gives: /t\/a: column v is date, but the file has timestamp/,
  },
  { file: [listOf(DOUBLE), [[1.5, 2.6]]], type: "array<int>", gives: /t\/a: column v is int, but the file has double/ },
  { file: [INT32, [5]], type: "boolean", gives: /t\/a: column v is boolean, but the file has int/ },
  { file: [INT64, [1773479107123n]], type: "float", gives: /t\/a: column v is float, but the file has int/ },
  {
    file: [TEXT, ["2026-03-14 23:30:00+09"]],
    type: "timestamp",
    gives: /column v is timestamp, but the file has varchar/,
  },
  {
    file: [timestamp("MICROS", true), [MOMENT]],
    type: "date",
    gives: /column v is date, but the file has timestamptz/,
  },
  { file: [timestamp("MICROS", true), [MOMENT]], type: "string", gives: ["2026-03-14 09:05:07.123+00"], footer: true },
  { file: [timestamp("NANOS", true), [MOMENT * 1000n]], type: "timestamp", gives: ["2026-03-14 09:05:07.123"] },
  { file: [TEXT, ["a\\x41b"]], type: "binary", select: "octet_length(v)", gives: ["6"] },
  { file: [BYTES, [Buffer.from("o'x é€😀")]], type: "string", beside: { b: "binary" }, gives: ["o'x é€😀"] },
  {
    file: [BYTES, [Buffer.from("caf\xe9!", "latin1")]],
    type: "string",
    beside: { b: "binary" },
    gives: ["caf\ufffd!"],
  },
  { file: [INT32, [20526]], type: "date", gives: ["2026-03-14"] },
  { file: [timestamp("MICROS", false), [MOMENT]], type: "bigint", gives: [String(MOMENT)], footer: true },
  { file: [timestamp("MILLIS", false), [MOMENT / 1000n]], type: "bigint", gives: ["1773479107123"], footer: true },
  {
    file: [BYTES, [POINT, null]],
    options: { kvMetadata: [{ key: "geo", value: JSON.stringify(GEO) }] },
    type: "binary",
    select: "hex(v)",
    gives: [hex(POINT), null],
  },
  {
    file: [mapOf(INT32), [new Map([["k", 1]])]],
    type: "array<struct<key:string,value:int>>",
    gives: ["[{'key': k, 'value': 1}]"],
    footer: true,
  },
  { file: [structOf({ n: INT32 }), [{ n: 1 }]], type: "struct<m:int>", gives: [null], footer: true },
  {
    file: [structOf({ n: INT32 }), [{ n: 1 }]],
    type: "int",
    gives: /t\/a: column v is int, but the file has struct<n:int>/,
    footer: true,
  },
  ...[
    ["array<int>", "[1]"],
    ["array<string>", "[a, b]"],
    ["array<struct<n:int>>", "[{n: 1}]"],
    ["map<string,string>", "{k=v}"],
    ["struct<n:string>", "{n: a}"],
  ].map(([type, value]) => ({
    file: [TEXT, [value]],
    type,
    gives: /t\/a: column v is (array|map|struct)<.*>, but the file has (string|varchar)/,
  })),
  {
    file: [structOf({ tags: mapOf(TEXT) }), [{ tags: new Map([["k", "[a]"]]) }]],
    type: "struct<tags:map<string,array<string>>>",
    gives: /t\/a: column v.tags is array<string>, but the file has (string|varchar)/,
  },
  { file: [listOf(INT32), [[1, null], null]], type: "array<bigint>", gives: ["[1, NULL]", null] },
  { file: [listOf(INT64), [[1n]]], type: "array<double>", gives: ["[1.0]"] },
  { file: [listOf(INT64), [[2n ** 53n + 1n]]], type: "array<double>", gives: /t\/a: column v is double, but the/ },
  { file: [listOf(TEXT), [["NULL", null]]], type: "array<string>", gives: ["['NULL', NULL]"] },
  {
    file: [mapOf(INT32), [new Map(Object.entries({ a: 1, b: null }))]],
    type: "map<string,string>",
    gives: ["{a=1, b=NULL}"],
  },
  { file: [TEXT, [null]], type: "array<struct<n:int>>", gives: [null] },
  { file: [TEXT, [null]], type: "struct<n:int>", gives: [null] },
  { file: [listOf(INT32), [[1, null], [], null]], type: "array<string>", gives: ["[1, NULL]", "[]", null] },
  { file: [structOf({ $text: TEXT }), [{ $text: "a" }]], type: "struct<`$text`:string>", gives: ["{'$text': a}"] },
  {
    file: [listOf(BYTES), [[Buffer.from("o'é")]]],
    type: "array<string>",
    beside: { b: "binary" },
    select: "v[1]",
    gives: ["o'é"],
  },
  {
    file: [listOf(BYTES), [[Buffer.from("o'é")]]],
    type: "string",
    beside: { b: "binary" },
    gives: /t\/a: column v is string, but the file has array<binary>/,
    footer: true,
  },
  {
    file: [scalar({ type: "BYTE_ARRAY", converted_type: "JSON" }), [{ varchar: "x" }]],
    type: "string",
    gives: ['{"varchar":"x"}'],
    footer: true,
  },
  {
    file: [listOf(scalar({ type: "BYTE_ARRAY", converted_type: "JSON" })), [[{ a: 1 }]]],
    type: "array<string>",
    select: "v[1]",
    gives: ['{"a":1}'],
    footer: true,
  },
  { file: [TEXT, ["NULL"]], type: "int", gives: /column v is int, but the file has varchar/ },
  { file: [timestamp("MICROS", false), [MOMENT]], type: "timestamptz", select: "epoch_us(v)", gives: [String(MOMENT)] },
  {
    file: [timestamp("NANOS", true), [MOMENT * 1000n]],
    type: "timestamptz",
    select: "epoch_us(v)",
    gives: [String(MOMENT)],
  },
  { file: [DATE, [1]], type: "timestamptz", select: "epoch_ms(v)", gives: ["86400000"] },
  { file: [timestamp("MICROS", true), [MOMENT]], type: "timestamp_ns", gives: ["2026-03-14 09:05:07.123"] },
  { file: [timestamp("NANOS", false), [1n]], type: "timestamp_ns", gives: ["1970-01-01 00:00:00.000000001"] },
  { file: [time("MICROS", true), [1_500_000n]], type: "time", gives: ["00:00:01.5"] },
  { file: [time("NANOS", false), [1_500_000_000n]], type: "time", gives: ["00:00:01.5"] },
  { file: [DOUBLE, [null]], type: "date", gives: [null] },
];

test.each(CASES)("under $type, a file gives $gives", async ({ file, options, type, beside, footer, ...query }) => {
  const table = await parquetTable(scratch(), { v: type, ...beside }, { a: parquetBytes({ v: file }, options) });
  await check(table, query);
  if (!footer) await check(withoutFooters(table), query);
});

const JSON_TEXT = scalar({ type: "BYTE_ARRAY", converted_type: "JSON" });

test.each([
  { type: "bigint", file: [JSON_TEXT, [{ bigint: 5 }]] },
  { type: "double", file: [JSON_TEXT, [{ double: 1.5 }]] },
  { type: "binary", file: [JSON_TEXT, [{ varchar: "x" }]] },
  { type: "array<int>", file: [JSON_TEXT, [{ own: [1] }]] },
  { type: "array<string>", file: [listOf(JSON_TEXT), [[{ varchar: "x" }]]] },
  { type: "map<int,int>", file: [JSON_TEXT, [{ nested: { 1: 2 } }]] },
  { type: "struct<a:int>", file: [structOf({ a: JSON_TEXT }), [{ a: { int: 1 } }]] },
])("JSON whose one key names a type is not unwrapped under $type", async ({ type, file }) => {
  const table = await parquetTable(scratch(), { v: type }, { a: parquetBytes({ v: file }) });
  await check(withoutFooters(table), { gives: /unknown key|Type JSON\S* can't be cast|the file has varchar/ });
});

const quantities = (type, values) => parquetBytes({ id: [INT32, values.map((_, at) => at)], qty: [type, values] });

test("one odd file fails its own column, by name, through a catalog's view", async () => {
  const files = { a: quantities(INT64, [1n]), b: quantities(DOUBLE, [2.5, 0.4]), c: quantities(INT32, [3]) };
  const table = await parquetTable(scratch(), { id: "int", qty: "bigint" }, files);
  const script = withoutSetup(toSql({ builtAt: 0, tables: [table], problems: [] }, {}));
  await onEach(async (db) => {
    await db.run(script);
    expect(await db.rows("SELECT count(id)::INT AS ids FROM d.t")).toEqual([{ ids: 4 }]);
    for (const query of ["SELECT sum(qty) FROM d.t", "SELECT id FROM d.t WHERE qty = 2"]) {
      await expect(db.rows(query)).rejects.toThrow("/t/b: column qty is bigint, but the file has double");
    }
  });
});

test("a small file that is overwritten with another type gives its new values or an error", async () => {
  const folder = scratch();
  const table = await parquetTable(folder, { qty: "bigint" }, { a: quantities(INT64, [1n]) }, { analyze: true });
  overwrite(join(folder, "t/a"), quantities(DOUBLE, [7]));
  await check(table, { select: "qty", gives: ["7"] });
  overwrite(join(folder, "t/a"), quantities(DOUBLE, [19.99]));
  await check(table, { select: "qty", gives: /column qty is bigint, but the file has double/ });
});

test("a crawl that widens a column filters by the wider type", async () => {
  const folder = scratch();
  writeFile(join(folder, "t/part-0.parquet"), quantities(INT64, [1n, 2n, 3n]));
  writeFile(join(folder, "t/part-1.parquet"), quantities(DOUBLE, [9.5]));
  const { tables } = await discover({ crawl: [join(folder, "t")], cache: false });
  await check(tables[0], { select: "qty", where: "qty < 2.4", gives: ["1.0", "2.0"] });
});

test("a filter on files of known types keeps a NaN, which their statistics leave out", async () => {
  const table = await parquetTable(scratch(), { qty: "double" }, { a: quantities(DOUBLE, [1, Number.NaN, 2]) });
  const definition = { ...table.definition, format: { kind: "parquet", fileTypes: [] } };
  await check({ ...table, definition }, { select: "qty", where: "qty > 5", gives: ["nan"] });
});

test("a wide table is checked too", async () => {
  const columns = Object.fromEntries(Array.from({ length: 40 }, (_, at) => [`c${at}`, at % 2 ? "string" : "int"]));
  const bytes = parquetBytes({ c0: [DOUBLE, [19.99]], c1: [TEXT, ["x"]], c2: [INT64, [5n]], c4: [DATE, [1]] });
  const table = await parquetTable(scratch(), columns, { a: bytes });
  await check(table, { select: "[c1, c2::VARCHAR, c3]", gives: ["[x, 5, NULL]"] });
  await check(table, { select: "c0", gives: /t\/a: column c0 is int, but the file has double/ });
  await check(table, { select: "c4", gives: /DATE can't be cast as .*in column c4/ });
});

test("a string that is marked as UTF-8 and is not fails its own column alone", async () => {
  const bytes = parquetBytes(
    { id: [INT32, [1]], v: [TEXT, [Buffer.from("caf\xe9", "latin1")]] },
    { statistics: false },
  );
  const table = await parquetTable(scratch(), { id: "int", v: "string" }, { a: bytes });
  await check(table, { select: "id", gives: ["1"] });
  await check(table, { gives: /"caf\\xE9" is not valid UTF8/ });
});

test("a build names a codec that DuckDB cannot read", async () => {
  const bytes = parquetBytes({ v: [INT64, [41n, 42n]] }, { codec: "LZ4", compressors: { LZ4: (page) => page } });
  const { notes } = await parquetTable(scratch(), { v: "bigint" }, { a: bytes });
  expect(notes).toEqual([{ code: "unreadable-codec", message: expect.stringContaining("t/a is compressed with LZ4") }]);
});

test("lists too deep for a query to check are checked by their footers, or refused", async () => {
  const depth = 12;
  const nest = (inner, wrap) => Array.from({ length: depth }).reduce(wrap, inner);
  const type = nest("int", (inner) => `array<${inner}>`);
  const tableOf = (leaf, value) => {
    const file = [nest(leaf, (inner) => listOf(inner)), [nest(value, (inner) => [inner])]];
    return parquetTable(scratch(), { v: type }, { a: parquetBytes({ v: file }) });
  };
  const table = await tableOf(INT32, 7);
  await check(table, { select: `v${"[1]".repeat(depth)}`, gives: ["7"] });
  await check(withoutFooters(table), { gives: /t\/a: column v nests arrays or maps over 6 deep/ });
  await check(await tableOf(DOUBLE, 2.5), {
    gives: /t\/a: column v is array<.*int>+, but the file has array<.*double/,
  });
});
