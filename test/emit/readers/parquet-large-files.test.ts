// Large Parquet files, which are read plainly on the word of their footers.
import { join } from "node:path";
import { expect, test } from "vitest";
import { tableQuery } from "../../../src/emit/views/table-query.ts";
import { buildCatalog } from "../../../src/index.ts";
import { eachEngine } from "../../scenarios/each-engine.ts";
import { runCli } from "../../support/cli.ts";
import { scratch } from "../../support/duckdb.ts";
import { engine } from "../../support/engines.ts";
import {
  checkerOn,
  DATE,
  DOUBLE,
  decimal,
  enlarged,
  INT32,
  INT64,
  int96File,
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
} from "./parquet-files.ts";

const onEach = eachEngine();
const check = checkerOn(onEach);
const MOMENT = 1773479107123000n;
const PLAIN_TIME = [timestamp("MICROS", false), [MOMENT]];
const UTC_TIME = [timestamp("MICROS", true), [MOMENT]];
const CHANGED = /column v has another type in some file than it had at the build, so rebuild/;
const fileOf = (v) => parquetBytes({ id: [INT32, v[1].map(() => 1)], v });

test.each([
  { type: "bigint", was: [INT64, [1n]], is: [DOUBLE, [19.99]] },
  { type: "bigint", was: [INT64, [1n]], is: [TEXT, ["2.5"]] },
  { type: "bigint", was: [INT64, [1n]], is: [INT32, [7]], gives: ["7"] },
  { type: "double", was: [DOUBLE, [1]], is: [DOUBLE, [2.5]], gives: ["2.5"] },
  { type: "double", was: [DOUBLE, [1]], is: [INT64, [2n]], where: "v < 2.4" },
  { type: "double", was: [DOUBLE, [1]], is: [scalar({ type: "FLOAT" }), [2.5]] },
  { type: "double", was: [DOUBLE, [1]], is: [decimal(5, 1), [11n]] },
  { type: "float", was: [scalar({ type: "FLOAT" }), [1]], is: [INT64, [1773479107123n]] },
  { type: "decimal(10,2)", was: [decimal(10, 2), [1n]], is: [DOUBLE, [0.125]] },
  { type: "decimal(10,2)", was: [decimal(10, 2), [1n]], is: [INT32, [2]], where: "v < 2.4", gives: ["2.00"] },
  {
    type: "decimal(10,2)",
    was: [decimal(10, 2), [1n]],
    is: [decimal(5, 1), [12n]],
    where: "v > 1.15",
    gives: ["1.20"],
  },
  { type: "date", was: [DATE, [1]], is: PLAIN_TIME },
  { type: "timestamp", was: PLAIN_TIME, is: [DATE, [20526]] },
  { type: "timestamp", was: PLAIN_TIME, is: UTC_TIME },
  { type: "timestamp", was: UTC_TIME, is: PLAIN_TIME },
  { type: "timestamp", was: UTC_TIME, is: [timestamp("NANOS", true), [1000n]], gives: ["1970-01-01 00:00:00.000001"] },
  { type: "string", was: [TEXT, ["a"]], is: UTC_TIME },
  { type: "array<int>", was: [listOf(INT32), [[1]]], is: [listOf(DOUBLE), [[1.5]]] },
  { type: "array<string>", was: [listOf(TEXT), [["a"]]], is: [TEXT, ["[a]"]] },
  { type: "map<string,int>", was: [mapOf(INT32), [null]], is: [mapOf(DOUBLE), [new Map([["k", 1.5]])]] },
  { type: "struct<n:string>", was: [structOf({ n: TEXT }), [null]], is: [TEXT, ["{n: a}"]] },
  {
    type: "struct<n:int,m:double>",
    was: [structOf({ n: INT32 }), [null]],
    is: [structOf({ N: INT32, more: TEXT }), [{ N: 1, more: "x" }]],
    gives: ["{'n': 1, 'm': NULL}"],
  },
  {
    type: "struct<n:int,m:double>",
    was: [structOf({ n: INT32, m: INT32 }), [null]],
    is: [structOf({ n: DOUBLE }), [{ n: 1.5 }]],
    gives: /t\/a: column v.n is int, but the file has double/,
  },
])("a file under $type that is overwritten gives its new rows or an error: %#", async ({ type, was, is, ...query }) => {
  const folder = scratch();
  const table = await parquetTable(folder, { id: "int", v: type }, { a: enlarged(fileOf(was)) });
  expect(table.partitions[0].reading.format.fileTypes).toBeDefined();
  overwrite(join(folder, "t/a"), fileOf(is));
  await check(table, { gives: CHANGED, ...query });
  await check(table, { select: "id", gives: ["1"] });
});

test("a catalog's file notices the change, its rebuild names the file, and explain counts it once", async () => {
  const folder = scratch();
  await parquetTable(folder, { v: "bigint" }, { a: enlarged(fileOf([INT64, [1n]])) });
  const out = join(folder, "catalog.duckdb");
  const build = () => buildCatalog({ out, glueJson: [join(folder, "glue.json")], cache: false });
  async function errorOf(query) {
    const db = await engine("1.5", { path: out, readOnly: true });
    return db
      .rows(query)
      .then(() => "none", String)
      .finally(db.close);
  }
  await build();
  overwrite(join(folder, "t/a"), enlarged(fileOf([DOUBLE, [19.99]])));
  expect(await errorOf("FROM d.t")).toMatch(CHANGED);
  expect(await errorOf("FROM d.t()")).toMatch(CHANGED);
  await build();
  expect(await errorOf("FROM d.t")).toContain("t/a: column v is bigint, but the file has double");
  const { stdout } = await runCli(["explain", "d.t", "--catalog", out, "--where", "v = 1"]);
  expect(stdout).toMatch(/1 of 1 file/);
});

test("a file that lacks columns passes the recheck", async () => {
  const types = ["double", "float", "timestamp", "timestamptz", "array<double>", "struct<a:float>", "map<string,date>"];
  const columns = Object.fromEntries(types.map((type, at) => [`c${at}`, type]));
  const table = await parquetTable(scratch(), columns, { a: enlarged(fileOf([INT32, [1]])) });
  await check(table, { select: `concat(${Object.keys(columns).map((column) => `${column}::TEXT`)})`, gives: [""] });
});

test("a filter on a time that is stored in UTC is right in every zone, and on DuckDB 2.0 skips row groups", async () => {
  const hours = [0n, 1n, 2n].map((hour) => MOMENT + hour * 3_600_000_000n);
  const bytes = parquetBytes({ v: [UTC_TIME[0], hours] }, { rowGroupSize: 1 });
  const folder = scratch();
  const table = await parquetTable(folder, { v: "timestamp" }, { a: enlarged(bytes) });
  const second = "2026-03-14 10:05:07.123";
  const filters = [`v = '${second}'`, "v BETWEEN '2026-03-14 10:00' AND '2026-03-14 11:00'"];
  for (const where of filters) await check(table, { where, gives: [second] });

  // The first page is in the first row group.
  overwrite(join(folder, "t/a"), Buffer.from(bytes).fill(0xff, 4, 16));
  await onEach(async (db, version) => {
    if (version < "DuckDB 2") return;
    const count = (where) => db.rows(`SELECT count(v)::INT AS n FROM (${tableQuery(table)}) WHERE ${where}`);
    for (const where of filters) expect(await count(where)).toEqual([{ n: 1 }]);
    await expect(count("true")).rejects.toThrow();
  });
});

test("an INT96 that Spark wrote for the year 290,000 is that time, or an error without the footer", async () => {
  const bytes = int96File([
    [2_461_114, 1_000_000n],
    [-105_862_232, -32_509_551_616_000n],
  ]);
  const table = await parquetTable(scratch(), { v: "timestamp" }, { a: enlarged(bytes) });
  await check(table, { gives: ["2026-03-14 00:00:00.001", "290000-12-30 23:00:00"] });
  await check(table, { where: "v > '2027-01-01'", gives: ["290000-12-30 23:00:00"] });
  await check(withoutFooters(table), {
    gives: /t\/a: column v is timestamp, but the file has an INT96 after the year/,
  });
  const zoned = await parquetTable(scratch(), { v: "timestamptz" }, { a: enlarged(bytes) });
  await check(zoned, { select: "epoch_ms(v)", gives: ["1773446400001", "9089380393200000"] });
  const asText = await parquetTable(scratch(), { v: "string" }, { a: bytes });
  await check(asText, { gives: ["2026-03-14 00:00:00.001", "290000-12-30 23:00:00"] });
});
