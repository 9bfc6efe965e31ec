import { join } from "node:path";
import { expect, test } from "vitest";
import { tableQuery } from "../../../src/emit/views/table-query.ts";
import { duckdb, quote, scratch } from "../../support/duckdb.ts";
import { partitionOf, tableOf } from "../tables.ts";

test("Avro fields fill the columns by name, where the extension is installed", async ({ skip }) => {
  const db = await duckdb();
  await db.run("LOAD avro").catch(() => skip("DuckDB's avro extension is not installed"));
  const folder = scratch();
  await db.run(`COPY (SELECT 'abc' AS "Note", 7 AS id, true AS extra) TO ${quote(join(folder, "a"))} (FORMAT avro)`);
  const table = tableOf({
    format: { kind: "avro" },
    columns: { id: "bigint", note: "varchar(2)" },
    keys: { p: "int" },
    partitions: [partitionOf(["1"], `${folder}/`, ["a"])],
  });
  expect(await db.rows(tableQuery(table))).toEqual([{ id: "7", note: "ab", p: 1 }]);
});
