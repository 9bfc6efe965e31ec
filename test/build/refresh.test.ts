import { readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { expect, test } from "vitest";
import { catalogStatus, refreshCatalog } from "../../src/index.ts";
import { awsLake, localLake, namesOf } from "./lakes.ts";

const refresh = (lake, tables, more = {}) => refreshCatalog({ out: lake.out, cache: false, tables, ...more });

test.each([
  ["a database", (lake) => ({ out: lake.out })],
  ["a script", (lake) => ({ out: join(lake.outFolder, "init.sql"), format: "sql" })],
  ["a versioned output", (lake) => ({ out: lake.out, versioned: true })],
  ["an upload", () => ({ out: "s3://lake/out/catalog.duckdb" })],
])("lists only the tables named in %s, and keeps the rest as they are", async (_, outputOf) => {
  const lake = await awsLake();
  for (const table of ["a.x", "a.stale", "b.y"]) lake.table(table);
  lake.table("b.orc", ["a"], { format: "orc" });
  const output = outputOf(lake);
  const first = await lake.build(output);
  lake.deny("a.stale");
  const second = await lake.build(output);
  for (const table of ["a.x", "b.y"]) lake.put(table, "b");
  lake.table("a.new");
  lake.aws.clearRequests();

  const { out } = output;
  const report = await refresh(lake, ["A.X", "a.new"], { ...lake.options, out });
  expect(report).toMatchObject({ problems: [], changes: { added: [{ view: "new" }], dropped: [], filesAdded: 2 } });
  expect(namesOf(report.tables)).toEqual(["a.new", "a.x"]);
  expect(
    lake.aws.count((request) => /^(b\/|a\/stale)/.test(request.prefix) || request.input?.DatabaseName === "b"),
  ).toBe(0);
  expect(await catalogStatus({ ...lake.options, catalog: out })).toMatchObject({
    builtAt: second.builtAt,
    problems: second.problems,
    tables: [
      { view: "new", files: 1 },
      { view: "stale", stale: true, listedAt: first.builtAt },
      { view: "x", files: 2, listedAt: report.builtAt },
      { view: "y", files: 1, partitions: 1, stale: false, listedAt: second.builtAt },
    ],
  });
});

test("replays the build's sources and options, takes a view's name, and keeps users' work", async () => {
  const lake = await localLake();
  for (const table of ["db.t", "db.u", "db.left_out"]) await lake.table(table);
  const glueJson = [relative(process.cwd(), lake.json)];
  await lake.build({ glueJson, schemaTemplate: "glue_{database}", exclude: ["left"], onChange: "never" });
  expect(await lake.column("SELECT options->>'$.builtWith.options.glueJson[0]' FROM _catalog.build")).toEqual([
    lake.json,
  ]);
  await lake.edit("CREATE TABLE mine AS SELECT 5 AS n");
  lake.define("db.t", { columns: { id: "int", more: "int" } });
  for (const id of [2, 3]) {
    for (const table of ["db.t", "db.u"]) await lake.addFile(table, `${id}.parquet`, `SELECT ${id} AS id`);
    await refresh(lake, ["glue_db.t"]);
  }
  expect(await lake.rows("FROM glue_db.t ORDER BY id")).toEqual([{ id: 1 }, { id: 2 }, { id: 3 }]);
  expect(await lake.rows("FROM glue_db.u, mine")).toEqual([{ id: 1, n: 5 }]);

  const before = readFileSync(lake.out);
  for (const wrong of ["db.left_out", "db.nope", "t"]) {
    await expect(refresh(lake, ["db.t", wrong])).rejects.toThrow(`${wrong} is not in the catalog`);
  }
  expect(readFileSync(lake.out).equals(before)).toBe(true);
});

test("keeps a table that fails, drops one that Glue dropped, and holds back a suspect loss", async () => {
  const lake = await awsLake();
  for (const table of ["a.denied", "a.gone", "b.x", "b.y"]) lake.table(table);
  await lake.build();
  lake.deny("a.denied");
  lake.aws.removeTable("a", "gone");
  expect(await refresh(lake, ["a.denied", "a.gone"])).toMatchObject({
    tables: [{ view: "denied", stale: true }],
    problems: [{ code: "access-denied" }],
    changes: { dropped: [{ view: "gone" }] },
  });
  for (const name of "xy") lake.aws.removeTable("b", name);
  expect((await refresh(lake, ["b.x", "b.y"])).problems).toMatchObject(Array(2).fill({ code: "suspect-loss" }));
  expect(await lake.files()).toEqual(["a/denied/a", "b/x/a", "b/y/a"]);
});

test("changes nothing with another account's credentials, or in a catalog that lacks its options", async () => {
  const lake = await awsLake();
  lake.table("db.t");
  await expect(refresh(lake, ["db.t"])).rejects.toMatchObject({ code: "not-a-catalog" });
  await lake.build();
  lake.put("db.t", "b");
  lake.aws.addDatabase("db", { CatalogId: "999999999999" });
  await expect(refresh(lake, ["db.t"])).rejects.toThrow(/another Glue catalog.*999999999999/);
  await lake.edit("UPDATE _catalog.build SET format_version = 1, options = '{}'");
  await expect(refresh(lake, ["db.t"])).rejects.toThrow(/rebuild it once/);
  expect(await lake.files()).toEqual(["db/t/a"]);
});

test("waits its turn behind a running build, and behind other refreshes", async () => {
  const lake = await awsLake();
  for (const table of ["db.x", "db.y"]) lake.table(table);
  await lake.build();
  for (const table of ["db.x", "db.y"]) lake.put(table, "late");
  const warnings = [];
  const stall = lake.aws.intercept(() => "stall");
  const stop = new AbortController();
  const running = lake.build({ signal: stop.signal }).catch(() => {});
  await expect.poll(() => lake.aws.count("GetDatabases"), { timeout: 20_000 }).toBe(2);
  stall();
  await expect(refresh(lake, ["db.x"], { waitTimeout: 0 })).rejects.toMatchObject({ code: "wait-timeout" });
  const onProgress = (event) => event.kind === "warning" && warnings.push(event.message);
  const refreshes = ["db.x", "db.y"].map((table) => refresh(lake, [table], { onProgress }));
  await expect.poll(() => warnings, { timeout: 20_000 }).toEqual(Array(2).fill(expect.stringContaining("Waiting")));
  stop.abort();
  await Promise.all([running, ...refreshes]);
  expect(await lake.files()).toEqual(["db/x/a", "db/x/late", "db/y/a", "db/y/late"]);
});

test("no credential is recorded", async () => {
  const lake = await awsLake();
  lake.table("db.t");
  const keys = { accessKeyId: "AKIAPRIVATE", secretAccessKey: "PRIVATE/key", sessionToken: "PRIVATE" };
  const out = join(lake.outFolder, "init.sql");
  const notes = ["a=s3://AKIAPRIVATE:PRIVATE/key@lake/x"];
  await lake.build({ out, format: "sql", credentials: keys, ...keys, notes });
  expect(readFileSync(out, "utf8")).toContain("a=s3://lake/x");
  expect(readFileSync(out, "utf8")).not.toContain("PRIVATE");
});
