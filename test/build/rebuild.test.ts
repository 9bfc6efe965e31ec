import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { withoutSetup } from "../../src/emit/catalog/script.ts";
import { duckdb } from "../support/duckdb.ts";
import { partitionRecord, projection, tableRecord } from "../support/glue-records.ts";
import { awsLake, inFile, localLake, namesOf } from "./lakes.ts";

const staleOnes = (report) => namesOf(report.tables.filter((table) => table.stale));

describe("a table that fails", () => {
  test("keeps its last good version until it recovers, while the rest are refreshed", async () => {
    const lake = await awsLake();
    lake.table("db.bad");
    lake.table("db.good");
    const first = await lake.build();
    lake.put("db.bad", "b");
    lake.put("db.good", "b");
    const allow = lake.deny("db.bad");

    for (const _ of ["once", "again"]) {
      const report = await lake.build();
      expect(report.problems).toMatchObject([{ status: "failed", table: "bad", code: "access-denied" }]);
      expect(report.tables[0]).toMatchObject({ view: "bad", stale: true, listedAt: first.builtAt });
      expect(await lake.files()).toEqual(["db/bad/a", "db/good/a", "db/good/b"]);
      expect(await lake.column("SELECT table_name FROM _catalog.tables WHERE stale")).toEqual(["bad"]);
      expect(await lake.column('SELECT file_count FROM db."bad$partitions"')).toEqual(["1"]);
    }

    allow();
    expect(staleOnes(await lake.build())).toEqual([]);
    expect(await lake.files()).toEqual(["db/bad/a", "db/bad/b", "db/good/a", "db/good/b"]);
  });

  test("still gives its rows", async () => {
    const lake = await localLake();
    await lake.table("db.t", "SELECT 7 AS id");
    await lake.build();
    lake.define("db.t", { keys: { p: "int" }, parameters: projection({ p: { type: "integer", range: "1" } }) });
    expect(staleOnes(await lake.build())).toEqual(["db.t"]);
    expect(await lake.rows("FROM db.t")).toEqual([{ id: 7 }]);
  });

  test("is kept when its partitions cannot be fetched", async () => {
    const lake = await awsLake();
    const table = tableRecord({ name: "t", location: "s3://lake/db/t/", keys: { p: "int" } });
    lake.aws.addTable("db", table, [partitionRecord(table, [1])]);
    lake.put("db.t", "p=1/a");
    await lake.build();
    lake.aws.fail("GetPartitions", "error");
    expect(staleOnes(await lake.build())).toEqual(["db.t"]);
    expect(await lake.files()).toEqual(["db/t/p=1/a"]);
  });

  test("is kept when its SQL cannot be written, and spoils no neighbour", async () => {
    const lake = await localLake();
    for (const name of "abcde") await lake.table(`db.${name}`);
    await lake.build();
    lake.define("db.c", { columns: { "nul\0": "int" } });
    const report = await lake.build();
    expect(report.problems).toMatchObject([{ status: "failed", table: "c" }]);
    expect(staleOnes(report)).toEqual(["db.c"]);
    expect(await lake.column("SELECT count(*) FROM db.a, db.b, db.c, db.d, db.e, _catalog.files")).toEqual(["5"]);
  });

  test.each([
    ["its format", { format: "orc" }, ["id=1"]],
    [
      "one new folder",
      {
        keys: { a: "string", b: "string" },
        parameters: projection({ a: { type: "injected" }, b: { type: "injected" } }, "s3://lake/db/t/${a}-${b}"),
      },
      ["x-y-z/a"],
    ],
  ])("is kept when %s would have it skipped, until it is excluded once", async (_, fields, files) => {
    const lake = await awsLake();
    lake.table("db.other");
    lake.table("db.t");
    await lake.build();
    lake.table("db.t", files, fields);
    for (const _ of ["once", "again"]) {
      expect((await lake.build()).problems).toMatchObject([{ status: "failed", table: "t" }]);
      expect(await lake.files()).toEqual(["db/other/a", "db/t/a"]);
    }
    await lake.build({ exclude: ["^db\\.t$"] });
    expect((await lake.build()).problems).toMatchObject([{ status: "skipped", table: "t" }]);
    expect(await lake.files()).toEqual(["db/other/a"]);
  });

  test("past --max-files names the limit", async () => {
    const lake = await awsLake();
    lake.table("db.t", ["a", "b", "c"]);
    const { problems } = await lake.build({ maxFiles: 2 });
    expect(problems).toMatchObject([{ status: "failed", message: expect.stringContaining("--max-files") }]);
  });

  test("is kept in a script too", async () => {
    const lake = await awsLake();
    const script = { out: join(lake.outFolder, "init.sql"), format: "sql" };
    lake.table("db.bad");
    lake.table("db.good");
    await lake.build(script);
    lake.put("db.good", "b");
    lake.deny("db.bad");
    expect((await lake.build(script)).changes).toMatchObject({ added: [], filesAdded: 1, filesRemoved: 0 });
    const db = await duckdb();
    await db.run(withoutSetup(readFileSync(script.out, "utf8")));
    expect(await db.rows("SELECT table_name, stale, files FROM _catalog.tables ORDER BY 1")).toEqual([
      { table_name: "bad", stale: true, files: "1" },
      { table_name: "good", stale: false, files: "2" },
    ]);
  });
});

describe("a database that fails", () => {
  test("keeps all its tables that are still selected", async () => {
    const lake = await awsLake();
    for (const table of ["a.x", "a.y", "a.z", "b.x"]) lake.table(table);
    await lake.build();
    lake.aws.fail({ operation: "GetTables", DatabaseName: "a" }, "deny");
    const report = await lake.build({ exclude: ["z$"] });
    expect(staleOnes(report)).toEqual(["a.x", "a.y"]);
    expect(await lake.files()).toEqual(["a/x/a", "a/y/a", "b/x/a"]);
  });

  test("on its second page refreshes the first and keeps the rest", async () => {
    const lake = await awsLake({ pageSize: 1 });
    for (const table of ["a.x", "a.y"]) lake.table(table);
    await lake.build();
    lake.aws.fail((request) => request.operation === "GetTables" && request.input.NextToken, "deny");
    expect(staleOnes(await lake.build())).toEqual(["a.y"]);
  });
});

test.each([
  ["Glue cannot be walked", (lake) => lake.aws.fail("GetDatabases", "deny"), {}, "access-denied"],
  ["nothing matches", () => {}, { include: ["nope"] }, "nothing-matches"],
  ["Glue is empty", (lake) => lake.aws.removeTable("db", "t"), {}, "nothing-matches"],
])("the output is untouched when %s", async (_, spoil, options, code) => {
  const lake = await awsLake();
  lake.table("db.t");
  await lake.build();
  const before = readFileSync(lake.out);
  spoil(lake);
  await expect(lake.build(options)).rejects.toMatchObject({ code });
  expect(readFileSync(lake.out).equals(before)).toBe(true);
  expect(readdirSync(lake.outFolder)).toEqual(["catalog.duckdb"]);
});

test("a first build that can read no database writes nothing", async () => {
  const lake = await awsLake();
  lake.table("db.t");
  lake.aws.fail("GetTables", "deny");
  await expect(lake.build()).rejects.toThrow(/glue:GetTables/);
  expect(readdirSync(lake.outFolder)).toEqual([]);
});

test("the report says what changed, and a dropped table goes with its schema", async () => {
  const lake = await awsLake();
  lake.table("db.same", ["a", "b"]);
  lake.table("db.altered");
  lake.table("old.gone", ["a", "b", "c"]);
  expect((await lake.build()).changes).toMatchObject({ filesAdded: 6, filesRemoved: 0 });
  lake.aws.removeTable("old", "gone");
  lake.aws.remove("s3://lake/db/same/a");
  lake.put("db.same", "c");
  lake.table("db.altered", ["a"], { columns: { id: "bigint" } });
  lake.table("db.fresh");
  expect((await lake.build()).changes).toEqual({
    added: [{ schema: "db", view: "fresh" }],
    dropped: [{ schema: "old", view: "gone" }],
    changed: [{ schema: "db", view: "altered" }],
    filesAdded: 2,
    filesRemoved: 4,
  });
  expect(await lake.column("SELECT 1 FROM duckdb_schemas() WHERE schema_name = 'old'")).toEqual([]);
  expect((await lake.build()).changes).toEqual({ added: [], dropped: [], changed: [], filesAdded: 0, filesRemoved: 0 });
});

test("empty pages hide neither a location that is one file nor the existing output", async () => {
  const lake = await awsLake({ ragged: true, pageSize: 2 });
  lake.table("db.t", ["a.parquet"], { location: "s3://lake/db/t/a.parquet" });
  const out = "s3://lake/out/catalog.duckdb";
  expect((await lake.build({ out })).changes.filesAdded).toBe(1);
  expect((await lake.build({ out })).changes).toMatchObject({ added: [], filesAdded: 0, filesRemoved: 0 });
});

test("a dry run reports the changes and writes nothing, not even the cache", async () => {
  const lake = await awsLake();
  lake.table("db.t");
  await lake.build({ dryRun: true, out: join(lake.folder, "new", "catalog.duckdb") });
  expect(readdirSync(lake.folder)).toEqual(["out"]);
  await lake.build();
  const contents = () => [lake.out, join(lake.cacheDir, "cache.sqlite")].map((file) => readFileSync(file, "base64"));
  const before = contents();
  lake.put("db.t", "b");
  expect(await lake.build({ dryRun: true })).toMatchObject({ written: false, changes: { filesAdded: 1 } });
  expect(contents()).toEqual(before);
});

describe("--on-change", () => {
  const OLD = { id: "int", note: "string" };
  const changes = {
    added: { id: "int", note: "string", more: "int" },
    dropped: { id: "int" },
    retyped: { id: "bigint", note: "string" },
    "swapped for two": { id: "int", more: "int", most: "int" },
  };
  const follows = { always: Object.keys(changes), "new-columns": ["added"], never: [] };
  const TYPES = { int: "INTEGER", bigint: "BIGINT", string: "VARCHAR" };

  test.each(Object.keys(follows))("%s", async (onChange) => {
    const lake = await localLake();
    for (const change of Object.keys(changes)) await lake.table(`db.${change}`, "SELECT 1 AS id", { columns: OLD });
    await lake.build();
    for (const [change, columns] of Object.entries(changes)) {
      await lake.addFile(`db.${change}`, "b.parquet", "SELECT 2 AS id");
      lake.define(`db.${change}`, { columns });
    }
    const report = await lake.build({ onChange });
    for (const [change, columns] of Object.entries(changes)) {
      const followed = follows[onChange].includes(change);
      const found = await lake.rows(`SELECT column_name, column_type FROM (DESCRIBE db."${change}")`);
      expect(found.map(Object.values)).toEqual(Object.entries(followed ? columns : OLD).map(([n, t]) => [n, TYPES[t]]));
      expect(await lake.column(`SELECT sum(id)::INT FROM db."${change}"`)).toEqual([3]);
      const { notes } = report.tables.find((table) => table.view === change);
      expect(notes.map((note) => note.code)).toEqual(followed ? [] : ["columns-kept"]);
    }
  });

  test("never does not read a text file's new middle column under an old name", async () => {
    const lake = await localLake();
    async function rebuild(line, columns) {
      mkdirSync(lake.locationOf("db.t"), { recursive: true });
      writeFileSync(join(lake.locationOf("db.t"), "a.csv"), line);
      lake.define("db.t", { columns, format: "csv" });
      return (await lake.build({ onChange: "never" })).problems;
    }
    await rebuild("1,2\n", { a: "int", b: "int" });
    for (const _ of ["once", "again"]) await rebuild("1,9,2\n", { a: "int", x: "int", b: "int" });
    expect(await lake.rows("FROM db.t")).toEqual([{ a: 1, b: 2 }]);
    expect(await rebuild("2\n", { b: "int" })).toMatchObject([{ code: "columns-changed" }]);
  });

  test("never keeps a key's type, and fails a table whose keys are others", async () => {
    const lake = await localLake();
    const keyed = (key, type) => ({ keys: { [key]: type }, parameters: projection({ [key]: { type: "injected" } }) });
    await lake.addFile("db.t", "p=07/a", "SELECT 1 AS id");
    const enumerated = (type) => ({
      keys: { p: type },
      parameters: projection({ p: { type: "enum", values: "07,08" } }),
    });
    lake.define("db.t", enumerated("string"));
    await lake.build();
    await lake.addFile("db.t", "p=08/a", "SELECT 2 AS id");
    lake.define("db.t", enumerated("int"));
    await lake.build({ onChange: "never" });
    expect(await lake.column("SELECT p FROM db.t ORDER BY id")).toEqual(["07", "08"]);

    lake.define("db.t", keyed("q", "string"));
    expect((await lake.build({ onChange: "never" })).problems).toMatchObject([{ code: "keys-changed" }]);
    expect(await lake.column("SELECT p FROM db.t ORDER BY id")).toEqual(["07", "08"]);
  });
});

describe("names", () => {
  test("follow --schema-template and --view-prefix", async () => {
    const lake = await localLake();
    await lake.table("a_b.c", "SELECT 1 AS id");
    await lake.table("a.b_c", "SELECT 2 AS id");
    await lake.build({ schemaTemplate: "glue_{database}", viewPrefix: "v_" });
    expect(await lake.column("FROM glue_a_b.v_c UNION ALL FROM glue_a.v_b_c ORDER BY 1")).toEqual([1, 2]);
    await expect(lake.build({ schemaTemplate: "{db}" })).rejects.toThrow(/\{db\}.*use \{database\}/);
  });

  test.each([
    [["a.t", "b.T"], { schemaTemplate: "all" }, /a\.t .* and .* b\.T /],
    [["a.t", "a.t$partitions"], {}, /a\.t .* and .* a\.t\$partitions /],
    [["_Catalog.t"], {}, /_Catalog\.t .* and the catalog's own tables/],
  ])("%j clash", async (tables, options, message) => {
    const lake = await localLake();
    for (const table of tables) await lake.table(table);
    await expect(lake.build(options)).rejects.toThrow(message);
    expect(readdirSync(lake.outFolder)).toEqual([]);
  });

  test("a file named like one of its schemas is refused, with another name that works", async () => {
    const lake = await localLake();
    await lake.table("sales.orders");
    await expect(lake.build({ out: join(lake.outFolder, "Sales.v2.duckdb") })).rejects.toThrow("Sales_catalog.duckdb");
    const { out } = await lake.build({ out: join(lake.outFolder, "Sales_catalog.duckdb") });
    expect(await inFile(out, "FROM sales.orders")).toEqual([{ id: 1 }]);
  });

  test("a schema that DuckDB keeps for itself fails alone", async () => {
    const lake = await localLake();
    for (const database of ["main", "memory", "new", "old", "temp"]) await lake.table(`${database}.t`);
    await lake.build();
    expect((await lake.build()).problems).toMatchObject([{ database: "temp", code: "reserved-schema" }]);
    expect(await lake.column('SELECT count(*) FROM main.t, memory.t, "new".t, "old".t')).toEqual(["1"]);
    const { problems } = await lake.build({ out: join(lake.outFolder, "init.sql"), format: "sql" });
    expect(problems.map((problem) => problem.database)).toEqual(["memory", "temp"]);
  });
});
