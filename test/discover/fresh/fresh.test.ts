import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { discover, refreshCatalog, toSql } from "../../../src/index.ts";
import { runCli } from "../../support/cli.ts";
import { duckdb } from "../../support/duckdb.ts";
import { ENGINES, engine } from "../../support/engines.ts";
import { partitionRecord, projection, tableRecord } from "../../support/glue-records.ts";
import { at, DAY, HOUR, hourFolder, hourlyProjection, localLake, savedGlue } from "./lake.ts";

/** In the past, so that all folders ahead of this build are due by DuckDB's clock. */
const BUILT = Date.UTC(2025, 11, 31, 22, 30);

const hourly = ({ location }, { range, interval, ...fields } = {}) =>
  tableRecord({
    name: "t",
    location,
    keys: { hour: "string" },
    parameters: hourlyProjection(location, range, interval && { interval }),
    ...fields,
  });

async function rowsOf(path, query, version = "2.0") {
  const db = await (version === "2.0" ? duckdb({ path, readOnly: true }) : engine(version, { path, readOnly: true }));
  const rows = await db.rows(query);
  await db.close();
  return rows.map((row) => Object.values(row).map(String).join(" "));
}
const idsOf = async (path, from = "db.t") => (await rowsOf(path, `SELECT id FROM ${from} ORDER BY id`)).map(Number);
const codesOf = ({ tables }) => tables[0].notes.map(({ code }) => code);

describe.each(["parquet", "json", "text", "csv"])("a projected %s table", (format) => {
  test("gives what its fresh folders hold now, and the snapshot's rows before them", async () => {
    const lake = await localLake(format);
    await lake.put("2025/12/31/19/a", 1);
    await lake.put("2025/12/31/20/a", 2);
    await lake.put("2025/12/31/20/b", 3);
    await lake.put("2025/12/31/22/a", 4);
    await at(BUILT, () => lake.build(hourly(lake, { format }), { fresh: 2 * HOUR }));

    await lake.put("2025/12/31/19/too-late", 90);
    await lake.put("2025/12/31/20/compacted", 2, 3);
    lake.remove("2025/12/31/20/a");
    lake.remove("2025/12/31/20/b");
    await lake.put("2025/12/31/21/sub/folder", 5);
    await lake.put("2026/01/01/00/a", 6);
    await lake.put("2026/01/02/22/last-seen", 7);
    await lake.put("2026/01/02/23/too-far-ahead", 91);
    const strays = ["22/_SUCCESS", "22/.a.crc", "22/_temporary/0/a", "22/x/.y/a", "22/a_$folder$", "24/a", "2/a", "a"];
    for (const stray of strays) lake.write(`2025/12/31/${stray}`, "99\nnot a data file");

    const query = (from) => `SELECT id, hour, _partition_time FROM ${from} ORDER BY id`;
    const expected = [
      "1 2025/12/31/19 2025-12-31 19:00:00",
      "2 2025/12/31/20 2025-12-31 20:00:00",
      "3 2025/12/31/20 2025-12-31 20:00:00",
      "4 2025/12/31/22 2025-12-31 22:00:00",
      "5 2025/12/31/21 2025-12-31 21:00:00",
      "6 2026/01/01/00 2026-01-01 00:00:00",
      "7 2026/01/02/22 2026-01-02 22:00:00",
    ];
    for (const version of ENGINES) {
      const rows = (from) => rowsOf(lake.out, query(from), version);
      expect(await rows("db.t"), version).toEqual(expected);
      expect(await rows("db.t(since := '2026-01-01')"), version).toEqual(expected.slice(5));
    }
    expect(await idsOf(lake.out, "db.t WHERE hour = '2025/12/31/21'")).toEqual([5]);
    expect(await idsOf(lake.out, "db.t(hour := '2025/12/31/19')")).toEqual([1]);
    expect(await idsOf(lake.out, `db.t("$path" := '${lake.location}2026/01/01/00/a')`)).toEqual([6]);
  });
});

test("keys of uneven width get their values, and folders off the grid are left out", async () => {
  const lake = await localLake();
  const integer = (range, interval = 1) => ({ type: "integer", range, interval });
  const table = tableRecord({
    name: "t",
    location: lake.location,
    keys: { region: "string", year: "int", month: "int", day: "int", hour: "int" },
    parameters: projection({
      region: { type: "enum", values: "eu,a:b,never" },
      ...{ year: integer("2020,2030"), month: integer("1,12"), day: integer("1,31"), hour: integer("0,23", 2) },
    }),
  });
  const put = (region, [year, month, day, hour], id) =>
    lake.put(`region=${region}/year=${year}/month=${month}/day=${day}/hour=${hour}/${id}`, id);
  await put("eu", [2025, 12, 31, 8], 1);
  await put("a%3Ab", [2024, 3, 1, 0], 2);
  const report = await at(BUILT, () => lake.build(table, { fresh: DAY }));
  expect(report.tables[0].notes).toMatchObject([{ code: "partly-fresh", message: /region=never/ }]);

  await put("eu", [2025, 12, 31, 10], 3);
  await put("a%3Ab", [2026, 1, 1, 2], 4);
  await put("eu", [2025, 12, 31, 11], 90);
  await put("eu", [2025, 12, 31, "08"], 91);
  await put("us", [2025, 12, 31, 8], 92);
  expect(await rowsOf(lake.out, "FROM db.t ORDER BY id")).toEqual([
    "1 eu 2025 12 31 8 2025-12-31 08:00:00",
    "2 a:b 2024 3 1 0 2024-03-01 00:00:00",
    "3 eu 2025 12 31 10 2025-12-31 10:00:00",
    "4 a:b 2026 1 1 2 2026-01-01 02:00:00",
  ]);
});

test.each([
  ["NOW", [1, 2]],
  ["NOW+3HOURS", [1, 2, 3]],
  ["NOW-3HOURS", [1]],
])("a range that ends at %s does so by the query's clock", async (end, expected) => {
  const lake = await localLake();
  const now = Date.now();
  await lake.put(`${hourFolder(now - 12 * HOUR)}/a`, 1);
  await at(now - 6 * HOUR, () => lake.build(hourly(lake, { range: `2020/01/01/00,${end}` }), { fresh: DAY }));
  for (const [id, hours] of [
    [2, 0],
    [3, 2],
    [4, 5],
  ])
    await lake.put(`${hourFolder(now + hours * HOUR)}/a`, id);
  expect(await idsOf(lake.out)).toEqual(expected);
});

test("an injected key keeps the values that the build saw", async () => {
  const lake = await localLake();
  const day = { type: "date", format: "yyyy-MM-dd", range: "2025-01-01,NOW" };
  const parameters = projection({ device: { type: "injected" }, day });
  const table = tableRecord({
    name: "t",
    location: lake.location,
    keys: { device: "string", day: "date" },
    parameters,
  });
  await lake.put("device=x[1]/day=2025-12-31/a", 1);
  await lake.put("device=é😀/day=2025-12-31/a", 2);
  await at(BUILT, () => lake.build(table, { fresh: DAY }));
  await lake.put("device=x[1]/day=2025-12-31/b", 3);
  await lake.put("device=é😀/day=2026-01-01/a", 4);
  await lake.put("device=x1/day=2025-12-31/a", 90);
  expect(await rowsOf(lake.out, "SELECT id, device, day FROM db.t ORDER BY id")).toEqual([
    "1 x[1] 2025-12-31",
    "2 é😀 2025-12-31",
    "3 x[1] 2025-12-31",
    "4 é😀 2026-01-01",
  ]);
});

test("registered partitions may be empty, shared, nested, elsewhere, of another format, or one file", async () => {
  const lake = await localLake();
  const table = tableRecord({ name: "t", location: lake.location, keys: { dt: "string", part: "int" } });
  const asJson = tableRecord({ name: "t", location: "", format: "json" }).StorageDescriptor;
  const placed = (values, path, storage = {}) =>
    partitionRecord(table, values, undefined, { ...storage, Location: join(lake.location, path) });
  const partitions = [
    placed(["2025-12-01", 1], "old/"),
    placed(["2025-12-30", 1], "x/"),
    placed(["2025-12-30", 2], "x/"),
    placed(["2025-12-30", 3], "x/inner/"),
    placed(["2025-12-31", 1], "../away/"),
    placed(["2025-12-31", 2], "files/one"),
    placed(["2025-12-31", 3], "json/", asJson),
    placed(["2026-01-01", 1], "empty/"),
  ];
  for (const [id, path] of ["old/a", "x/a", "../away/a", "files/one"].entries()) await lake.put(path, id);
  lake.write("json/a", '{"id": 4}');
  await at(BUILT, () => lake.build(table, { partitions, fresh: DAY }));

  await lake.put("x/inner/b", 5);
  await lake.put("../away/b", 6);
  await lake.put("empty/a", 7);
  lake.write("json/b", '{"id": 8}');
  for (const path of ["old/b", "files/two", "dt=2025-12-31/part=9/a"]) await lake.put(path, 90);
  const query = "SELECT id, dt, part FROM db.t ORDER BY ALL";
  const fresh = await rowsOf(lake.out, query);
  lake.remove("old/b");
  await lake.build(table, { partitions, settle: 0 });
  expect(fresh).toEqual(await rowsOf(lake.out, query));
  expect(fresh.map((row) => Number.parseInt(row, 10))).toEqual([0, 1, 1, 2, 3, 4, 5, 5, 5, 6, 7, 8]);
});

test("a large table, whose SQL is stored parsed, is fresh on every DuckDB and in a prepared statement", async () => {
  const lake = await localLake("json");
  const day = { type: "date", format: "yyyy-M-d", range: "2020-1-1,NOW" };
  const parameters = projection({ day, kind: { type: "enum", values: "a,long" } });
  const keys = { day: "date", kind: "string" };
  const table = tableRecord({ name: "t", location: lake.location, format: "json", keys, parameters });
  for (let file = 0; file < 20_000; file++) lake.write(`day=2020-1-1/kind=a/${file}`, "{}");
  await lake.put("day=2025-12-31/kind=a/1", 1);
  await at(BUILT, () => lake.build(table, { fresh: DAY }));

  const expected = [{ id: 1, day: "2025-12-31", kind: "a" }];
  for (const version of ENGINES) {
    const db = await engine(version, { path: lake.out, readOnly: true });
    await db.run("PREPARE recent AS SELECT id, day, kind FROM db.t WHERE day > '2025-01-01' ORDER BY id");
    expect(await db.rows("EXECUTE recent"), version).toEqual(expected);
    const id = expected.length + 1;
    await lake.put(`day=2026-1-1/kind=long/${id}`, id);
    expected.push({ id, day: "2026-01-01", kind: "long" });
    expect(await db.rows("EXECUTE recent"), version).toEqual(expected);
  }
});

test("a zero-byte file is no rows in plain text, and otherwise an error that names it", async () => {
  for (const format of ["json", "text", "csv", "parquet"]) {
    const lake = await localLake(format);
    await lake.put("2025/12/31/22/a", 1);
    await at(BUILT, () => lake.build(hourly(lake, { format }), { fresh: HOUR }));
    lake.write("2025/12/31/22/zero", "");
    if (format === "parquet") await expect(idsOf(lake.out)).rejects.toThrow(/22\/zero/);
    else expect(await idsOf(lake.out)).toEqual([1]);
    lake.remove("2025/12/31/22/zero");
    lake.write("2025/12/31/22/zero.gz", "");
    await expect(idsOf(lake.out)).rejects.toThrow(/22\/zero\.gz/);
  }
});

test("a new file that DuckDB would misread is an error that names it", async () => {
  const text = await localLake("text");
  await text.put("2025/12/31/22/a", 1);
  await at(BUILT, () => text.build(hourly(text, { format: "text" }), { fresh: HOUR }));
  text.write("2025/12/31/22/b.snappy", "7\n");
  await expect(idsOf(text.out)).rejects.toThrow(/cannot unpack the text file .*22\/b\.snappy/);

  const lake = await localLake();
  await lake.put("2025/12/31/22/a", 1);
  await at(BUILT, () => lake.build(hourly(lake), { fresh: HOUR, analyze: true }));
  await (await duckdb()).writeParquet(`${lake.location}2025/12/31/22/b`, "SELECT 19.99::DOUBLE AS id");
  await expect(idsOf(lake.out)).rejects.toThrow(/22\/b/);
});

test.each([
  ["it has no partitions", { keys: {}, parameters: {} }, {}],
  ["keys spell no time", { keys: { n: "int" }, parameters: projection({ n: { type: "integer", range: "1,3" } }) }, {}],
  ["each file's footer", { serdeParameters: { "parquet.column.index.access": "true" } }, {}],
  ["--proxy", {}, { proxy: "http://localhost:1/" }],
  ["no partition in the window", { range: "2020/01/01/00,2021/01/01/00" }, {}],
  ["over 10,000 partitions", { keys: { day: "date" }, parameters: {} }, { fresh: 20_000 * DAY, days: 10_001 }],
])("a note says why a table is not fresh: %s", async (reason, fields, { days, ...options }) => {
  const lake = await localLake();
  await lake.put("2020/06/01/00/a", 1);
  const table = hourly(lake, fields);
  const dayOf = (_, back) => partitionRecord(table, [new Date(BUILT - back * DAY).toISOString().slice(0, 10)]);
  const partitions = days && Array.from({ length: days }, dayOf);
  const [summary] = (await lake.build(table, { fresh: DAY, partitions, ...options })).tables;
  expect(summary.fresh).toBeUndefined();
  expect(summary.notes.find(({ code }) => code === "not-fresh").message).toContain(reason);
});

test("the window lasts through a refresh, a failure and a script, and goes with the option", async () => {
  const lake = await localLake();
  const folder = hourFolder(Date.now() - HOUR);
  const table = hourly(lake);
  await lake.put(`${folder}/1`, 1);
  await lake.build(table, { perTable: { DB: { fresh: 0 }, "db.T": { fresh: DAY } } });
  await refreshCatalog({ out: lake.out, tables: ["db.t"], cache: false });
  await lake.put(`${folder}/2`, 2);
  expect(await idsOf(lake.out)).toEqual([1, 2]);

  const broken = hourly(lake, { range: "nonsense" });
  expect((await lake.build(broken, { fresh: DAY })).tables).toMatchObject([{ stale: true }]);
  const script = toSql(await discover({ glueJson: savedGlue(lake.folder, [table]), fresh: DAY, cache: false }));
  await lake.put(`${folder}/3`, 3);
  expect(await idsOf(lake.out)).toEqual([1, 2, 3]);
  const db = await duckdb();
  await db.run(script);
  await lake.put(`${folder}/4`, 4);
  expect(await db.rows("SELECT sum(id)::INT AS total FROM db.t")).toEqual([{ total: 10 }]);

  expect(codesOf(await lake.build(table, { settle: 0 }))).toEqual([]);
  await lake.put(`${folder}/5`, 5);
  expect(await idsOf(lake.out)).toEqual([1, 2, 3, 4]);
});

test("the configuration file chooses by table, and build, status and explain say what is fresh", async () => {
  const lake = await localLake();
  const folder = hourFolder(Date.now() - HOUR);
  await lake.put(`${folder}/a`, 1);
  await lake.put("2020/01/01/00/a", 2);
  const [glue] = savedGlue(lake.folder, [hourly(lake), hourly(lake, { name: "off" })]);
  const config = join(lake.folder, "glue-duckdb.yaml");
  writeFileSync(
    config,
    `glueJson: ${glue}\nfresh: 6h\nperTable:\n  db.off: { fresh: off }\n  db.gone:\n    fresh: 1d\n`,
  );
  const run = (...args) => runCli(args, { cwd: lake.folder });
  const said = /queries list 55 partitions for themselves, from \d{4}-\d\d-\d\d \d\d:00 to /;
  const built = await run("build");
  expect(built.stderr).toMatch(new RegExp(`Fresh:\n  db.t: ${said.source}`));
  expect(built.stderr).toContain("perTable names db.gone");
  expect((await run("status")).stdout).toMatch(new RegExp(`Fresh:\n  db.t: ${said.source}`));
  // `explain` reads the catalog alone.
  lake.remove("");
  const { stdout } = await run("explain", "db.t", "--catalog", lake.out, "--where", `hour = '${folder}'`);
  expect(stdout).toMatch(said);
  expect(stdout).toContain("reads 1 of 2 files");

  writeFileSync(config, readFileSync(config, "utf8").replace("fresh: off", "frseh: off"));
  expect(await run("build")).toMatchObject({ code: 2, stderr: /4:13: perTable.db.off.frseh .* "fresh"/ });
});
