import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { strFromU8, unzipSync } from "fflate";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { timelineOf } from "../../src/explain/timeline.ts";
import { writeFiles } from "../discover/sources/glue/catalog.ts";
import { partitionOf, snapshotOf, tableOf, writeCatalog } from "../emit/tables.ts";
import { runCli } from "../support/cli.ts";
import { duckdb, scratch } from "../support/duckdb.ts";
import { fakeAws } from "../support/fake-aws.ts";
import { projection, tableRecord } from "../support/glue-records.ts";

async function lake(folders) {
  const aws = await fakeAws();
  for (const folder of folders) aws.put(`s3://lake/t/${folder}/a`, Buffer.alloc(1000));
  const day = { type: "date", format: "yyyy/MM/dd", range: "2026/09/01,2026/09/30" };
  const parameters = projection({ day }, "s3://lake/t/${day}/");
  aws.addTable("db", tableRecord({ name: "t", location: "s3://lake/t/", keys: { day: "string" }, parameters }));
  aws.addTable("db", tableRecord({ name: "old", location: "s3://lake/old/", format: "orc" }));
  const cwd = scratch();
  return { aws, cwd, cli: (...args) => runCli(args, { env: aws.env, cwd }) };
}

test("explain shows the keys found beside the prefixes expected", async () => {
  const { cli } = await lake(["2026/9/6"]);
  const { code, stdout } = await cli("explain", "db.t");
  expect(code).toBe(0);
  expect(stdout).toContain("projection.day.format = yyyy/MM/dd");
  expect(stdout).toMatch(/Expected +s3:\/\/lake\/t\/2026\/09\/01\/\n/);
  expect(stdout).toMatch(/Found +0 files.*Notes .*t\/2026\/9\/6\/a/s);
});

test("explain --where counts files from a built catalog, and says where the view reads more", async () => {
  const { aws, cli } = await lake(["2026/09/01", "2026/09/02", "2026/09/04"]);
  await cli("build", "--out", "c.duckdb");
  aws.clearRequests();
  const explain = (...args) => cli("explain", "--catalog", "c.duckdb", ...args);
  const filterOf = async (where) => JSON.parse((await explain("DB.T", "--json", "--where", where)).stdout).filter;

  const { stdout } = await explain("db.t", "--where", "_partition_time >= '2026-09-02' AND id > 1");
  expect(stdout).toContain("reads 2 of 3 files, 2.0 kB of 3.0 kB\n\n");
  expect(stdout).toMatch(/2026-09-03 +0\n/);
  expect(await filterOf("day = '2026/09/04'")).toMatchObject({ files: 1, bytes: 1000, viewPrunes: true });
  expect(await filterOf("strptime(day, '%Y/%m/%d') < '2026-09-02'")).toMatchObject({ files: 1, viewPrunes: false });
  expect(await explain("db.tt")).toMatchObject({ code: 1, stderr: expect.stringContaining('did you mean "db.t"') });
  expect(await explain("db.old")).toMatchObject({ code: 1, stderr: expect.stringMatching(/not built.*ORC/) });
  expect(aws.requests).toEqual([]);
});

test("the record from explain --json gives a crawled table's rows through --glue-json", async () => {
  const cwd = scratch();
  const writer = await duckdb();
  for (const id of [1, 2]) await writer.writeParquet(join(cwd, `lake/t/k=${id}/a.parquet`), `SELECT ${id * 10} AS id`);
  expect((await runCli(["explain", "lake.t", "--crawl", "lake"], { cwd })).stdout).toContain("CREATE EXTERNAL TABLE");
  writeFileSync(
    join(cwd, "t.json"),
    (await runCli(["explain", "lake.t", "--crawl", "lake", "--json"], { cwd })).stdout,
  );
  await runCli(["build", "--glue-json", "t.json", "--out", "c.duckdb"], { cwd });
  const db = await duckdb({ path: join(cwd, "c.duckdb"), readOnly: true });
  expect(await db.rows("SELECT id, k::INT AS k FROM lake.t ORDER BY id")).toEqual([
    { id: 10, k: 1 },
    { id: 20, k: 2 },
  ]);
});

test("explain says how a crawled file is read, in words", async () => {
  const cwd = writeFiles(scratch(), { "lake/t/a.csv": "Sales\nid;name\n1;ann\n2;bob\n" });
  const { stdout } = await runCli(["explain", "lake.t", "--crawl", "lake"], { cwd });
  expect(stdout).toMatch(/^Format +crawled-csv, separator ";", [^{]*skip lines 2[^{]*\nColumns/m);
});

test("explain names a zstd file that is cut off", async () => {
  const { aws, cli } = await lake([]);
  aws.put("s3://lake/z/a.zst", Buffer.from("28b52ffd0058210000312c", "hex"));
  aws.addTable("db", tableRecord({ name: "z", location: "s3://lake/z/", format: "json" }));
  expect((await cli("explain", "db.z")).stdout).toMatch(
    /Notes +A build fails on it: s3:\/\/lake\/z\/a\.zst is cut off/,
  );
});

test("the timeline takes the finest periods that fit", () => {
  const at = (...days) => timelineOf(days.map((day) => partitionOf([], "", ["a", "b"], Date.parse(day)))).periods;
  expect(at("2024-01-31", "2024-09-01").map(({ start, files }) => `${start}:${files}`)).toEqual(
    [2, 0, 0, 0, 0, 0, 0, 0, 2].map((files, index) => `2024-0${index + 1}:${files}`),
  );
  expect(at("2024-01-31T00:00Z", "2024-01-31T01:00Z").at(-1).start).toBe("2024-01-31 01:00");
  expect(at("0001-01-01", "9999-12-31").length).toBeLessThan(24);
});

test("superset writes the same bundle each time, and never over another kind of file", async () => {
  const cwd = scratch();
  const table = tableOf({ keys: { dt: "string" }, timed: true });
  await writeCatalog(join(cwd, "c.duckdb"), snapshotOf(table, tableOf({ schema: "{{ x }}" })));
  const superset = (...args) => runCli(["superset", "--catalog", "c.duckdb", ...args], { cwd });
  expect((await superset("--server-path", "/data/c.duckdb")).stderr).toContain("Left out {{ x }}.t");
  await superset("--server-path", "/data/c.duckdb", "--out", "again.zip");
  const bundle = readFileSync(join(cwd, "bundle.zip"));
  expect(readFileSync(join(cwd, "again.zip"))).toEqual(bundle);

  const [, database, main, partitions] = Object.values(unzipSync(bundle)).map((bytes) => parse(strFromU8(bytes)));
  expect(database.sqlalchemy_uri).toBe("duckdb:////data/c.duckdb?access_mode=read_only");
  expect([main.filter_select_enabled, partitions.filter_select_enabled]).toEqual([false, true]);
  const db = await duckdb({ path: join(cwd, "c.duckdb"), readOnly: true });
  const described = await db.rows(`DESCRIBE db."t$partitions"`);
  expect(partitions.columns.map((c) => [c.column_name, c.type])).toEqual(
    described.map((c) => [c.column_name, c.column_type]),
  );

  expect(await superset("--out", "c.duckdb")).toMatchObject({ code: 1, stderr: expect.stringContaining("not a ZIP") });
  expect((await runCli(["superset", "--catalog", "absent.duckdb"], { cwd })).stderr).toContain("does not exist");
  expect(existsSync(join(cwd, "absent.duckdb"))).toBe(false);
});
