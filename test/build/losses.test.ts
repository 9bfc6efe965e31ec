import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { catalogStatus, refreshCatalog } from "../../src/index.ts";
import { duckdb } from "../support/duckdb.ts";
import { tableRecord } from "../support/glue-records.ts";
import { awsLake, localLake, namesOf } from "./lakes.ts";

const staleOnes = (report) => namesOf(report.tables.filter((table) => table.stale));
const NONE = { problems: [], changes: { dropped: [] } };

async function lakeOf(...tables) {
  const lake = await awsLake();
  for (const table of tables) lake.table(table);
  return lake;
}

test.each([
  ["a database", (lake) => ({ out: lake.out })],
  ["a script", (lake) => ({ out: join(lake.outFolder, "init.sql"), format: "sql" })],
  ["a versioned output", (lake) => ({ out: lake.out, versioned: true })],
  ["an upload", () => ({ out: "s3://lake/out/catalog.duckdb" })],
])("another --include drops nothing from %s until --allow-drop", async (_, outputOf) => {
  const lake = await lakeOf("db.orders", "db.other");
  const output = outputOf(lake);
  await lake.build(output);
  lake.put("db.orders", "b");
  const narrow = { ...output, include: ["^db\\.orders$"] };
  for (const _ of ["once", "again"]) {
    const { problems } = await lake.build(narrow);
    const message = expect.stringMatching(/--include is '\^db\\\.orders\$', where it was none.*--allow-drop/);
    expect(problems).toEqual([{ status: "failed", database: "db", table: "other", code: "other-origin", message }]);
  }
  expect((await catalogStatus({ ...lake.options, catalog: output.out })).tables).toMatchObject([
    { view: "orders", files: 2, stale: false },
    { view: "other", files: 1, stale: true },
  ]);
  expect(namesOf((await lake.build({ ...narrow, allowDrop: true })).changes.dropped)).toEqual(["db.other"]);
  expect(await lake.build(narrow)).toMatchObject(NONE);
});

test.each([
  ["region", { region: "ap-south-1" }, /the region is ap-south-1, not /],
  ["catalog", { catalogId: "999999999999" }, /the catalog is 999999999999, not 123456789012/],
])("another %s drops nothing, and the right one then builds as before", async (_, elsewhere, message) => {
  const lake = await lakeOf("db.a", "db.b", "db.c");
  await lake.build();
  for (const name of "ab")
    lake.aws.catalog(elsewhere).addTable("db", tableRecord({ name, location: `s3://lake/db/${name}/` }));
  expect((await lake.build(elsewhere)).problems).toMatchObject([
    { table: "c", message: expect.stringMatching(message) },
  ]);
  lake.aws.removeTable("db", "c");
  expect(await lake.build()).toMatchObject({ problems: [], changes: { dropped: [{ view: "c" }] } });
});

test("another account's credentials drop nothing", async () => {
  const lake = await lakeOf("db.a", "db.b");
  await lake.build();
  lake.aws.addDatabase("db", { CatalogId: "999999999999" });
  lake.aws.removeTable("db", "b");
  const allow = lake.aws.fail("GetTables", "deny");
  expect(staleOnes(await lake.build())).toEqual(["db.a", "db.b"]);
  allow();
  const [problem] = (await lake.build()).problems;
  expect(problem.message).toContain("but the account is 999999999999, not 123456789012, so");
});

test("a whole database is held back and gives its rows, unless --exclude names it", async () => {
  const lake = await localLake();
  for (const table of ["a.x", "a.y", "b.x"]) await lake.table(table, "SELECT 7 AS id");
  await lake.build();
  lake.drop("a.x");
  lake.drop("a.y");
  const report = await lake.build();
  expect(report.problems[0]).toMatchObject({ code: "suspect-loss", message: expect.stringContaining("database a") });
  expect(await lake.column("FROM a.x UNION ALL FROM a.y")).toEqual([7, 7]);
  expect(namesOf((await lake.build({ exclude: ["^a$"] })).tables)).toEqual(["b.x"]);
});

test("over a fifth of the tables, dropped or emptied, are held back until --allow-drop, and a fifth goes", async () => {
  const lake = await lakeOf(...Array.from({ length: 15 }, (_, n) => `db.t${n}`));
  await lake.build();
  for (const name of ["t12", "t13", "t14"]) lake.aws.removeTable("db", name);
  expect(await lake.build()).toMatchObject({ problems: [], changes: { dropped: { length: 3 } } });

  lake.aws.removeTable("db", "t0");
  for (const name of ["t1", "t2"]) lake.aws.remove(`s3://lake/db/${name}/a`);
  const report = await lake.build();
  expect(report.problems.map(({ message }) => message.split(", so")[0])).toEqual(
    ["dropped", "emptied", "emptied"].map((how) => `it would be ${how}, but 3 of 12 tables would go at once`),
  );
  expect(await lake.files()).toHaveLength(12);

  lake.put("db.t2", "b");
  expect(staleOnes(await lake.build())).toEqual(["db.t0", "db.t1"]);
  const accepted = await lake.build({ allowDrop: true });
  expect(accepted).toMatchObject({ problems: [], changes: { dropped: [{ view: "t0" }], filesRemoved: 2 } });
  expect(accepted.tables[0]).toMatchObject({ view: "t1", files: 0, stale: false });
});

test("one table dropped and one emptied just go", async () => {
  const lake = await lakeOf("db.a", "db.b", "alone.c");
  await lake.build();
  lake.aws.removeTable("db", "a");
  lake.aws.remove("s3://lake/alone/c/a");
  expect((await lake.build()).problems).toEqual([]);
  expect(await lake.files()).toEqual(["db/b/a"]);
});

test("a catalog with no record of its build is rebuilt, and still guarded against a great loss", async () => {
  const lake = await lakeOf("db.a", "db.b", "db.c", "db.d");
  await lake.build();
  await lake.edit("UPDATE _catalog.build SET format_version = 1, options = '{}'; CREATE TABLE mine AS SELECT 5");
  expect(staleOnes(await lake.build({ include: ["^db\\.a$"] }))).toEqual(["db.b", "db.c", "db.d"]);
  expect(await lake.build()).toMatchObject(NONE);
  expect(await lake.column("FROM mine")).toEqual([5]);
});

test.each(["duckdb", "sql"])("a build of %s without --sql keeps what that made, until --allow-drop", async (format) => {
  const lake = await localLake();
  await lake.table("db.t", "SELECT 7 AS id");
  const sql = join(lake.folder, "sql");
  mkdirSync(sql);
  writeFileSync(
    join(sql, "a.sql"),
    "CREATE MACRO db.twice(x) AS x * 2; CREATE VIEW db.v AS SELECT id + 1 AS n FROM db.t;",
  );
  async function answer() {
    const query = "SELECT db.twice(n)::INT AS n FROM db.v";
    return format === "sql" ? (await duckdb()).rows(readFileSync(lake.out, "utf8") + query) : lake.rows(query);
  }
  const problems = async () => (await catalogStatus({ catalog: lake.out })).problems.map((p) => `${p.table} ${p.code}`);

  await lake.build({ format, sql });
  const refresh = () => refreshCatalog({ out: lake.out, cacheDir: lake.cacheDir, tables: ["db.t"], settle: 0 });
  for (const run of [() => lake.build({ format }), refresh, () => lake.build({ format })]) {
    await run();
    expect((await problems()).sort()).toEqual(["twice other-origin", "v other-origin"]);
    expect(await answer()).toEqual([{ n: 16 }]);
  }
  expect(await lake.build({ format, sql })).toMatchObject({ ...NONE, views: [{ stale: false }, { stale: false }] });
  const accepted = await lake.build({ format, allowDrop: true });
  expect([accepted.problems, namesOf(accepted.changes.dropped)]).toEqual([[], ["db.twice", "db.v"]]);
  await expect(answer()).rejects.toThrow("Catalog Error");
});
