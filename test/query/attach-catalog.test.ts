import { expect, test } from "vitest";
import { attachCatalog, discover } from "../../src/index.ts";
import { setUpWithKeys } from "../../src/query/s3-access.ts";
import { createAws } from "../../src/storage/aws/clients.ts";
import { tableOf } from "../emit/tables.ts";
import { duckdb, scratch } from "../support/duckdb.ts";
import { makeLake } from "./lake.ts";

async function setUp() {
  const db = await duckdb();
  const tables = ["one", "two"].map((name) => ({ name, keys: { p: "int" }, partitions: [[1], [2]] }));
  const { glueJson } = await makeLake(db, scratch(), tables);
  const views = async () => (await db.rows("SELECT table_name FROM glue._catalog.tables")).map((row) => row.table_name);
  return { db, glueJson, views };
}

test("gives the caller's connection glue.db.table, and leaves its search path alone", async () => {
  const { db, glueJson } = await setUp();
  await db.run("CREATE SCHEMA mine; CREATE TABLE mine.wanted AS SELECT 2 AS p; USE mine");
  const events = new Set();
  const snapshot = await attachCatalog(db.connection, { glueJson, onProgress: ({ kind }) => events.add(kind) });
  expect(snapshot.tables).toHaveLength(2);
  expect(await db.rows("SELECT id FROM glue.db.one JOIN wanted USING (p) ORDER BY id")).toEqual([{ id: 2 }, { id: 3 }]);
  expect(await db.rows("SELECT max(id) AS id FROM glue.db.two(p := 1)")).toEqual([{ id: 1 }]);
  expect([...events]).toEqual(expect.arrayContaining(["found", "listed", "statement"]));
});

test("a second call replaces the catalog, and keeps what the caller added", async () => {
  const { db, glueJson, views } = await setUp();
  await attachCatalog(db.connection, { glueJson });
  await db.run("CREATE VIEW glue.db.mine AS SELECT count(*)::INT AS n FROM glue.db.one");
  await attachCatalog(db.connection, { glueJson, exclude: ["two"] });
  expect(await views()).toEqual(["one"]);
  await expect(db.rows("FROM glue.db.two")).rejects.toThrow(/does not exist/);
  expect(await db.rows("SELECT n, current_database() AS here FROM glue.db.mine")).toEqual([{ n: 4, here: "memory" }]);
});

test("an aborted call changes nothing", async () => {
  const { db, glueJson, views } = await setUp();
  await attachCatalog(db.connection, { glueJson });
  const controller = new AbortController();
  const onProgress = ({ sql }) => sql?.startsWith("INSERT") && controller.abort();
  const again = attachCatalog(db.connection, { glueJson, exclude: ["two"], signal: controller.signal, onProgress });
  await expect(again).rejects.toThrow(/abort/);
  expect(await views()).toEqual(["one", "two"]);
});

test("a snapshot goes into a database that exists, but never over the caller's own view", async () => {
  const { db, glueJson } = await setUp();
  const snapshot = await discover({ glueJson });
  await db.run("CREATE SCHEMA db; CREATE VIEW db.two AS SELECT 7 AS id");
  await expect(attachCatalog(db.connection, { snapshot, database: "memory" })).rejects.toThrow(/your view db\.two/);
  await db.run("DROP VIEW db.two");
  await attachCatalog(db.connection, { snapshot, database: "memory" });
  expect(await db.rows("FROM db.two")).toHaveLength(4);
});

test("the connection is put in UTC, unless its settings are to be left alone", async () => {
  const { db, glueJson } = await setUp();
  const zone = async () => (await db.rows("SELECT current_setting('TimeZone') AS zone"))[0].zone;
  await db.run("SET TimeZone = 'Asia/Tokyo'");
  await attachCatalog(db.connection, { glueJson, settings: false });
  expect(await zone()).toBe("Asia/Tokyo");
  await attachCatalog(db.connection, { glueJson });
  expect(await zone()).toBe("UTC");
});

test("no error shows the credentials that DuckDB was given", async () => {
  const aws = createAws({
    credentials: { accessKeyId: "AKIAEXAMPLE", secretAccessKey: "it's-secret", sessionToken: "long-token" },
  });
  const tables = [tableOf({ buckets: [{ name: "far", region: "eu-west-1" }] })];
  const redact = await setUpWithKeys({ run: async () => {} }, tables, aws, {});
  expect(redact(new Error("403 for AKIAEXAMPLE with long-token"))).toBe("403 for [hidden] with [hidden]");

  const run = async (statement) => {
    if (statement.includes("SECRET")) throw new Error(`Binder Error: no such option\n\nLINE 1: ${statement}`);
  };
  const error = await setUpWithKeys({ run }, tables, aws, {}).catch((thrown) => thrown);
  expect(error.message).toBe("DuckDB refused the connection's set-up: Binder Error: no such option");
  expect(error.cause).toBeUndefined();
});
