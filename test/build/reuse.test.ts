// What a rebuild keeps of the existing file, and what it must not.
import { spawnSync } from "node:child_process";
import { mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { refreshCatalog } from "../../src/build/refresh-catalog.ts";
import { withoutSetup } from "../../src/emit/catalog/script.ts";
import { duckdb } from "../support/duckdb.ts";
import { ENGINES, engine } from "../support/engines.ts";
import { awsLake, localLake } from "./lakes.ts";

/** Builds, and gives the tables whose views were written. */
async function rewritten(lake, options = {}) {
  const views = [];
  const onProgress = ({ sql = "" }) =>
    views.push(...(/^CREATE OR REPLACE VIEW "db"\."(\w+)" /.exec(sql)?.slice(1) ?? []));
  await lake.build({ ...options, onProgress });
  return views.sort();
}

/** All that the file says, less its times. */
const CONTENTS = `
  SELECT to_json(t)::VARCHAR FROM (SELECT * EXCLUDE (listed_at) FROM _catalog.tables) t
  UNION ALL SELECT to_json(l)::VARCHAR FROM _catalog.listing l
  UNION ALL SELECT to_json(p)::VARCHAR FROM _catalog.problems p
  UNION ALL SELECT concat(sql, comment) FROM duckdb_views() WHERE NOT internal
  UNION ALL SELECT concat(table_name, column_name, data_type, comment) FROM duckdb_columns() WHERE NOT internal
  UNION ALL SELECT concat(function_name, macro_definition) FROM duckdb_functions() WHERE NOT internal
  UNION ALL SELECT schema_name FROM duckdb_schemas() WHERE NOT internal
  ORDER BY 1`;

test.each([
  ["only ours", "SELECT 1"],
  ["users' work too", "CREATE TABLE mine AS SELECT 5 AS n"],
])("in a file with %s, only what changed is written, to the same effect as writing all", async (_, edit) => {
  const lake = await localLake();
  const commented = { Description: "Kept.", storage: { Columns: [{ Name: "id", Type: "int", Comment: "Kept too." }] } };
  for (const table of ["db.same", "db.grows", "db.gone", "old.gone"]) await lake.table(table, undefined, commented);
  await lake.addFile("db.same", "_hidden", "SELECT 9 AS id");
  await lake.build();
  await lake.edit(edit);
  await lake.build();

  await lake.addFile("db.grows", "b.parquet", "SELECT 2 AS id");
  lake.drop("db.gone");
  lake.drop("old.gone");
  const started = Date.now();
  expect(await rewritten(lake, { allowDrop: true })).toEqual(["grows"]);
  expect(await rewritten(lake)).toEqual([]);
  expect(await lake.column(`SELECT epoch_ms(listed_at) >= ${started} FROM _catalog.tables`)).toEqual([true, true]);
  for (const version of ENGINES) {
    const reader = await engine(version, { path: lake.out, readOnly: true });
    expect(await reader.rows("SELECT sum(id)::INT AS n FROM (FROM db.same UNION ALL FROM db.grows)")).toEqual([
      { n: 4 },
    ]);
    await reader.close();
  }

  const reused = await lake.column(CONTENTS);
  expect(reused.join()).toContain("Kept too.");
  expect(await rewritten(lake, { maxFiles: 99 })).toEqual(["grows", "same"]);
  expect(await lake.column(CONTENTS)).toEqual(reused);
});

test.each([
  ["an edit to our view", "CREATE OR REPLACE VIEW db.t AS SELECT 9 AS id"],
  ["an edit that is only in the log", "PRAGMA disable_checkpoint_on_shutdown; DROP MACRO TABLE db.t"],
])("%s does not survive", async (_, edit) => {
  const lake = await localLake();
  await lake.table("db.t");
  await lake.build();
  await lake.edit(edit);
  expect(await rewritten(lake)).toEqual(["t"]);
  expect(await lake.rows("FROM db.t")).toEqual([{ id: 1 }]);
});

test("a table keeps its inherited version when DuckDB refuses the new one", async () => {
  const lake = await localLake();
  await lake.table("db.t");
  await lake.build();
  lake.define("db.t", { columns: { "nul\0": "int" } });
  expect((await lake.build()).tables).toMatchObject([{ stale: true, files: 1 }]);
  expect(await lake.rows('SELECT id, file_count FROM db.t, db."t$partitions"')).toEqual([{ id: 1, file_count: "1" }]);
});

test.each([
  ["only ours", "SELECT 1"],
  ["users' work too", "CREATE TABLE mine AS SELECT 5 AS n"],
])("a file with %s does not grow, and holds nothing of a dropped table", async (_, edit) => {
  const lake = await awsLake();
  const files = Array.from({ length: 300 }, (_, n) => `${n * 7919}-confidential-${n}`);
  lake.table("db.t");
  lake.table("db.confidential", files, { columns: { confidential: "int" } });
  await lake.build();
  await lake.edit(edit);
  const sizes = [];
  for (let round = 0; round < 6; round++) {
    lake.put("db.t", round);
    await lake.build();
    sizes.push(statSync(lake.out).size);
  }
  expect(Math.max(...sizes.slice(3))).toBeLessThanOrEqual(Math.max(...sizes.slice(0, 3)));
  expect(readFileSync(lake.out).includes("confidential")).toBe(true);
  lake.aws.removeTable("db", "confidential");
  await lake.build();
  expect(readFileSync(lake.out).includes("confidential")).toBe(false);
  expect(statSync(lake.out).size).toBeLessThan(2 * Math.max(...sizes));
  expect(await rewritten(lake)).toEqual([]);
});

test("a large table is reused with its listing in order, and loses its scan macro when it shrinks", async () => {
  const lake = await awsLake({ log: false });
  const files = Array.from({ length: 26_000 }, (_, n) => String(n).padStart(5, "0"));
  lake.table("db.t", files);
  const macros = () => lake.column("SELECT function_name FROM duckdb_functions() WHERE NOT internal ORDER BY 1");
  await lake.build();
  expect(await rewritten(lake)).toEqual([]);
  expect(await lake.column("SELECT names[1] FROM _catalog.listing ORDER BY rowid")).toEqual(["00000", "25000"]);
  expect(await macros()).toEqual(["t", "t$scan"]);
  lake.table("db.t", ["small/a"], { location: "s3://lake/db/t/small/" });
  expect(await rewritten(lake)).toEqual(["t"]);
  expect(await macros()).toEqual(["t"]);
});

test("a macro of --sql may change while one that it calls is kept", async () => {
  const lake = await localLake();
  await lake.table("db.t");
  const sql = join(lake.folder, "sql");
  mkdirSync(sql);
  const define = (addend) =>
    writeFileSync(
      join(sql, "a.sql"),
      `CREATE MACRO twice(x) AS 2 * x; CREATE MACRO more(x) AS twice(x) + ${addend};
       CREATE VIEW own.kept AS SELECT twice(id) AS n FROM db.t;`,
    );
  for (const addend of [1, 2, 2]) {
    define(addend);
    expect((await lake.build({ sql })).problems).toEqual([]);
    expect(await lake.column("SELECT more(n) FROM own.kept")).toEqual([4 + addend]);
  }
});

test("a damaged view is never carried into the new file", async () => {
  const lake = await localLake();
  await lake.table("db.t");
  await lake.build();
  const bytes = readFileSync(lake.out);
  bytes.write("X", bytes.indexOf("read_parquet"));
  writeFileSync(lake.out, bytes);
  await expect(lake.build()).rejects.toThrow(/cannot be opened.*checksum/s);
});

test("nobody can open the file for writing while a rebuild reuses it, though DuckDB has not loaded it", async () => {
  const lake = await localLake();
  await lake.table("db.t");
  await lake.build();
  const opens = (mode) =>
    spawnSync(process.execPath, [
      "-e",
      `require("@duckdb/node-api").DuckDBInstance.create(process.argv[1], { access_mode: "${mode}" })`,
      lake.out,
    ]).status === 0;
  const seen = [];
  await lake.build({
    onProgress: ({ kind }) => kind === "listed" && seen.push(opens("READ_ONLY"), opens("READ_WRITE")),
  });
  expect([...seen, opens("READ_WRITE")]).toEqual([true, false, true]);
});

test("a script's rebuild and refresh try only what changed, and write what a first build would", async () => {
  const lake = await localLake();
  const script = { out: join(lake.outFolder, "init.sql"), format: "sql" };
  await lake.table("db.same", undefined, { Description: "Looks like\n\n-- The listing\nbut is a comment." });
  await lake.table("db.grows");
  await lake.build(script);
  await lake.addFile("db.grows", "b.parquet", "SELECT 2 AS id");
  expect(await rewritten(lake, script)).toEqual(["grows"]);
  expect(await rewritten(lake, script)).toEqual([]);
  await lake.addFile("db.grows", "c.parquet", "SELECT 4 AS id");
  const refresh = {
    build: (options) => refreshCatalog({ ...options, tables: ["db.grows"], cacheDir: lake.cacheDir, settle: 0 }),
  };
  expect(await rewritten(refresh, { out: script.out })).toEqual(["grows"]);

  async function loaded() {
    const db = await duckdb();
    await db.run(withoutSetup(readFileSync(script.out, "utf8")));
    expect(await db.rows("SELECT sum(id)::INT AS n FROM (FROM db.same UNION ALL FROM db.grows)")).toEqual([{ n: 8 }]);
    return db.rows(CONTENTS);
  }
  const reused = await loaded();
  writeFileSync(script.out, readFileSync(script.out, "utf8").replace("Looks like", "Edited"));
  expect(await rewritten(lake, script)).toEqual(["grows", "same"]);
  expect(await loaded()).toEqual(reused);
});
