import { appendFileSync, copyFileSync, existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { duckdb, openDuckDB } from "../support/duckdb.ts";
import { engine } from "../support/engines.ts";
import { runProgram } from "../support/process.ts";
import { awsLake, DAILY, daysAgo, inFile, localLake } from "./lakes.ts";

/** Leaves the work in the write-ahead log alone, as a crash would. */
const LOG_ONLY = "PRAGMA disable_checkpoint_on_shutdown;";

test("everything that users add survives, with its data", async () => {
  const lake = await localLake();
  await lake.table("db.t");
  await lake.table("dropped.t");
  await lake.build();
  await lake.edit(`
    CREATE SCHEMA mine; CREATE SCHEMA vacant;
    CREATE TYPE mine.mood AS ENUM ('up', 'down');
    CREATE SEQUENCE mine.ids;
    CREATE TABLE mine.notes (id INT PRIMARY KEY DEFAULT nextval('mine.ids'), mood mine.mood, twice AS (id * 2));
    CREATE TABLE db.replies (note INT);
    CREATE TABLE _catalog.remarks AS SELECT 5 AS n;
    CREATE TABLE dropped.saved AS FROM dropped.t;
    CREATE INDEX by_note ON db.replies (note);
    INSERT INTO mine.notes (mood) VALUES ('up');
    COMMENT ON TABLE mine.notes IS 'kept';
    CREATE VIEW db.total AS SELECT sum(id)::INT AS total FROM db.t;
    CREATE MACRO plus(a) AS a + 1;
    CREATE MACRO db.above(n) AS TABLE FROM db.t WHERE id > n`);
  await lake.addFile("db.t", "b.parquet", "SELECT 2 AS id");
  lake.drop("dropped.t");
  await lake.build({ allowDrop: true });
  await lake.build();

  await lake.edit("INSERT INTO mine.notes (mood) VALUES ('down')");
  expect(await lake.rows("FROM mine.notes ORDER BY id")).toEqual([
    { id: 1, mood: "up", twice: 2 },
    { id: 2, mood: "down", twice: 4 },
  ]);
  expect(
    await lake.rows(
      "SELECT total, plus(n) AS six, a.id, s.id AS saved FROM db.total, _catalog.remarks, db.above(1) a, dropped.saved s",
    ),
  ).toEqual([{ total: 3, six: 6, id: 2, saved: 1 }]);
  expect(await lake.column("SELECT comment FROM duckdb_tables() WHERE table_name = 'notes'")).toEqual(["kept"]);
  expect(await lake.column("SELECT index_name FROM duckdb_indexes()")).toEqual(["by_note"]);
  expect(await lake.column("SELECT 1 FROM duckdb_schemas() WHERE schema_name = 'vacant'")).toEqual([1]);
  await expect(lake.rows("FROM dropped.t")).rejects.toThrow(/does not exist/);
  await expect(lake.rows("FROM dropped.t()")).rejects.toThrow(/does not exist/);

  const oldest = await engine("1.4", { path: lake.out, readOnly: true });
  expect(await oldest.rows("FROM db.total")).toEqual([{ total: 3 }]);
  await oldest.close();
});

test("a view over an S3 table survives with no httpfs, and the file does not grow", async () => {
  const lake = await awsLake();
  lake.table("db.t", [], DAILY);
  await lake.build();
  // While the table is empty, a view over it binds here.
  await lake.edit("CREATE VIEW db.recent AS FROM db.t WHERE id > 3");
  lake.put("db.t", ...Array.from({ length: 3000 }, (_, n) => `day=${daysAgo(n % 30)}/${n}`));
  const sizes = [];
  for (let build = 0; build < 6; build++) {
    await lake.build();
    sizes.push(statSync(lake.out).size);
  }
  expect(await lake.column("SELECT sql FROM duckdb_views() WHERE view_name = 'recent'")).toEqual([
    expect.stringContaining("id > 3"),
  ]);
  expect(Math.max(...sizes.slice(3))).toBeLessThanOrEqual(Math.max(...sizes.slice(0, 3)));
});

test("a user's own database gains the catalog", async () => {
  const lake = await localLake();
  await lake.table("db.t");
  await lake.edit("CREATE TABLE mine AS SELECT 5 AS n");
  await lake.build();
  expect(await lake.rows("FROM mine, db.t")).toEqual([{ n: 5, id: 1 }]);
});

test.each([
  ["view", "CREATE VIEW db.Wanted AS SELECT 9 AS id", "FROM db.wanted"],
  ["table", "CREATE TABLE db.wanted AS SELECT 9 AS id", "FROM db.wanted"],
  ["table macro", "CREATE MACRO db.wanted() AS TABLE SELECT 9 AS id", "FROM db.wanted()"],
])("a user's %s whose name Glue now wants stays, and that table fails", async (kind, statement, query) => {
  const lake = await localLake();
  await lake.table("db.t");
  await lake.build();
  await lake.edit(statement);
  await lake.table("db.wanted");
  for (const _ of ["once", "again"]) {
    const { problems } = await lake.build();
    expect(problems).toMatchObject([{ code: "name-taken", message: expect.stringContaining(`the ${kind} db.`) }]);
    expect(await lake.column(query)).toEqual([9]);
  }
});

test("a user's table in the place of one of our views stops no other table's rebuild", async () => {
  const lake = await localLake();
  await lake.table("db.t");
  await lake.table("db.other");
  await lake.build();
  await lake.edit("DROP VIEW db.t; CREATE TABLE db.t AS SELECT 9 AS id");
  await lake.addFile("db.other", "b.parquet", "SELECT 2 AS id");
  for (const _ of ["once", "again"]) {
    expect((await lake.build()).problems).toMatchObject([{ table: "t", code: "name-taken" }]);
    expect(await lake.column("FROM db.t UNION ALL FROM db.other ORDER BY 1")).toEqual([1, 2, 9]);
  }
});

describe("a write-ahead log", () => {
  test("gives up its work, and never meets the new file", async () => {
    const lake = await localLake();
    await lake.table("db.t");
    await lake.build();
    await lake.edit(`${LOG_ONLY} CREATE TABLE mine AS SELECT 5 AS n`);
    expect(existsSync(`${lake.out}.wal`)).toBe(true);
    await lake.build();
    expect(readdirSync(lake.outFolder)).toEqual(["catalog.duckdb"]);
    expect(await lake.rows("FROM mine, db.t")).toEqual([{ n: 5, id: 1 }]);
  });

  test("that DuckDB 1.4 left beside a link is found too", async () => {
    const lake = await localLake();
    await lake.table("db.t");
    await lake.build({ versioned: true });
    const user = await engine("1.4", { path: lake.out });
    await user.run(`${LOG_ONLY} CREATE TABLE mine AS SELECT 5 AS n`);
    await user.close();
    await lake.build();
    expect(existsSync(`${lake.out}.wal`)).toBe(false);
    expect(await lake.column("FROM mine")).toEqual([5]);
  });

  test.each(["an existing", "no"])("of another database, beside %s output, is cleared", async (existing) => {
    const lake = await localLake();
    await lake.table("db.t");
    if (existing !== "no") await lake.build();
    const other = join(lake.folder, "other.duckdb");
    await inFile(other, `${LOG_ONLY} CREATE TABLE foreign_one (n INT)`, { readOnly: false });
    copyFileSync(`${other}.wal`, `${lake.out}.wal`);
    await lake.build();
    expect(readdirSync(lake.outFolder)).toEqual(["catalog.duckdb"]);
    expect(await lake.column("SELECT table_name FROM duckdb_tables() WHERE schema_name = 'main'")).toEqual([]);
  });
});

test("a reader does not hold up a rebuild, and a writer stops it", async () => {
  const lake = await localLake();
  await lake.table("db.t");
  await lake.build();
  const reader = await engine("2.0", { path: lake.out, readOnly: true });
  await lake.addFile("db.t", "b.parquet", "SELECT 2 AS id");
  await lake.build();
  expect(await reader.rows("FROM db.t")).toEqual([{ id: 1 }]);
  await reader.close();

  const writer = await engine("2.0", { path: lake.out });
  await expect(lake.build()).rejects.toMatchObject({ code: "output-in-use" });
  await writer.run("CREATE TABLE mine AS FROM db.t");
  await writer.close();
  expect(await lake.column("FROM mine ORDER BY 1")).toEqual([1, 2]);
});

test.each([false, true])(
  "a writer in this process is refused too, but no reader (versioned: %s)",
  async (versioned) => {
    const lake = await localLake();
    await lake.table("db.t");
    await lake.build({ versioned });
    const writer = await openDuckDB({ path: lake.out });
    await expect(lake.build()).rejects.toMatchObject({ code: "output-in-use" });
    const open = `require("@duckdb/node-api").DuckDBInstance.create(${JSON.stringify(lake.out)})`;
    await expect(runProgram(process.execPath, ["-e", open]), "the writer keeps its lock").rejects.toThrow(/set lock/);
    await writer.run("CREATE TABLE mine AS SELECT 7 AS n");
    writer.close();

    const reader = await duckdb({ path: lake.out, readOnly: true });
    expect((await lake.build()).written).toBe(true);
    expect(await reader.rows("FROM mine")).toEqual([{ n: 7 }]);
    expect(await lake.column("FROM mine")).toEqual([7]);
  },
);

test.each([
  ["duckdb", "some notes\n", /not a DuckDB database/],
  ["duckdb", `01234567DUCK${"\0".repeat(20_000)}`, /cannot be opened/],
  ["sql", "CREATE TABLE mine (n INT);\n", /not a script that glue-duckdb wrote/],
])("someone else's file is never overwritten by a %s", async (format, contents, message) => {
  const lake = await localLake();
  await lake.table("db.t");
  writeFileSync(lake.out, contents);
  await expect(lake.build({ format })).rejects.toThrow(message);
  expect(readFileSync(lake.out, "utf8")).toBe(contents);
  writeFileSync(lake.out, "");
  expect((await lake.build({ format })).written).toBe(true);
});

test("a script that someone added to is neither overwritten nor let loose", async () => {
  const lake = await localLake();
  await lake.table("db.t");
  const leak = join(lake.folder, "leak.csv");
  for (const [index, addition] of ["CREATE VIEW mine AS SELECT 1;", `COPY (SELECT 1) TO '${leak}';`].entries()) {
    const script = { out: join(lake.outFolder, `${index}.sql`), format: "sql" };
    await lake.build(script);
    appendFileSync(script.out, addition);
    await expect(lake.build(script)).rejects.toThrow(/edited/);
    expect(readFileSync(script.out, "utf8").endsWith(addition)).toBe(true);
  }
  expect(existsSync(leak)).toBe(false);
});

test("a catalog in a newer format is left alone", async () => {
  const lake = await localLake();
  await lake.table("db.t");
  await lake.build();
  await lake.edit("UPDATE _catalog.build SET format_version = 99");
  await expect(lake.build()).rejects.toMatchObject({ code: "newer-format" });
});
