import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { discover, toSql } from "../../../src/index.ts";
import { duckdb, scratch } from "../../support/duckdb.ts";
import { tableRecord } from "../../support/glue-records.ts";

test("parquet.column.index.access reads each file by position, whatever its names", async () => {
  const folder = scratch();
  const db = await duckdb();
  await db.writeParquet(join(folder, "t/1"), "SELECT 1 AS _col0, 'x' AS _col1");
  await db.writeParquet(join(folder, "t/2"), "SELECT 2 AS name, 'y' AS id, 9 AS extra");
  await db.writeParquet(join(folder, "t/3"), "SELECT 3 AS name");
  const serdeParameters = { "parquet.column.index.access": "true" };
  const table = tableRecord({ name: "t", location: "t/", columns: { id: "int", name: "string" }, serdeParameters });
  writeFileSync(join(folder, "glue.json"), JSON.stringify({ Table: { ...table, DatabaseName: "db" } }));
  await db.run(toSql(await discover({ glueJson: [join(folder, "glue.json")] })));
  expect(await db.rows("FROM db.t ORDER BY id")).toEqual([
    { id: 1, name: "x" },
    { id: 2, name: "y" },
    { id: 3, name: null },
  ]);
  expect(await db.rows(`SELECT file_count FROM db."t$partitions"`)).toEqual([{ file_count: "3" }]);
});
