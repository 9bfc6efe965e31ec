import { expect, test } from "vitest";
import { discover } from "../../../src/discover/discover.ts";
import { toSql } from "../../../src/emit/catalog/script.ts";
import { attachCatalog } from "../../../src/query/attach-catalog.ts";
import { localLake } from "../../build/lakes.ts";
import { duckdb } from "../../support/duckdb.ts";
import { ENGINES, engine } from "../../support/engines.ts";

async function snapshotWithOddName() {
  const lake = await localLake();
  await lake.table("db.bad", "SELECT 1 AS id", { columns: { "total\r": "int" } });
  await lake.table("db.good");
  return discover(lake.options);
}

test.each(ENGINES)("a name that SQL cannot hold fails only its table in a script on DuckDB %s", async (version) => {
  const db = await engine(version);
  await db.run(toSql(await snapshotWithOddName()));
  expect(await db.rows("FROM db.good")).toEqual([{ id: 1 }]);
  expect(await db.rows("SELECT table_name FROM _catalog.tables")).toEqual([{ table_name: "good" }]);
  expect(await db.rows("SELECT source_table, status, code FROM _catalog.problems")).toEqual([
    { source_table: "bad", status: "failed", code: "invalid-text" },
  ]);
});

test("attachCatalog returns such a table among the problems", async () => {
  const db = await duckdb();
  const { tables, problems } = await attachCatalog(db.connection, { snapshot: await snapshotWithOddName() });
  expect(tables).toMatchObject([{ view: "good" }]);
  expect(problems).toMatchObject([{ table: "bad", message: expect.stringContaining('"total\\r"') }]);
  expect(await db.rows("FROM glue.db.good")).toEqual([{ id: 1 }]);
});
