import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { tableQuery } from "../../../src/emit/views/table-query.ts";
import { duckdb, quote, scratch } from "../../support/duckdb.ts";
import { ENGINES, engine } from "../../support/engines.ts";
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

// read_parquet stands in for read_avro: both are DuckDB's multi-file reader, with the same options and file pruning.
describe.each(ENGINES)("around the extension, on DuckDB %s", (version) => {
  /** A table of two partitions, each with the one row of `fields`. Gives a function that queries it as `t`. */
  async function tableWith(columns, fields) {
    const db = await engine(version);
    const folder = scratch();
    for (const file of ["1", "2"])
      await db.run(`COPY (SELECT ${fields}) TO ${quote(join(folder, file))} (FORMAT parquet)`);
    const partitions = ["1", "2"].map((file) => partitionOf([file], `${folder}/`, [file]));
    const query = tableQuery(tableOf({ format: { kind: "avro" }, columns, keys: { p: "int" }, partitions }));
    await db.run(`SET TimeZone = 'Asia/Tokyo'; CREATE VIEW t AS ${query.replaceAll("read_avro(", "read_parquet(")}`);
    return db.rows;
  }

  test.each(["filename", "FileName"])("a field called %s keeps its own values", async (field) => {
    const rows = await tableWith({ id: "int", filename: "string" }, `7 AS id, 'report.pdf' AS "${field}"`);
    expect(await rows("FROM t WHERE filename = 'report.pdf' ORDER BY p")).toEqual([
      { id: 7, filename: "report.pdf", p: 1 },
      { id: 7, filename: "report.pdf", p: 2 },
    ]);
    expect(await rows("SELECT p FROM t WHERE p = 2 AND filename LIKE 'rep%'")).toEqual([{ p: 2 }]);
  });

  const columns = { id: "int", d: "date", at: "array<timestamp>", price: "decimal(5,2)" };

  test("dates, times and decimals are read", async () => {
    const fields = "7 AS id, DATE '2026-03-14' AS d, [TIMESTAMPTZ '2026-03-14 09:00:00+00'] AS \"at\", 1.5 AS price";
    const rows = await tableWith(columns, fields);
    expect(await rows("FROM t WHERE p = 1")).toEqual([
      { id: 7, d: "2026-03-14", at: ["2026-03-14 09:00:00"], price: "1.50", p: 1 },
    ]);
  });

  test("where they come undecoded, reading one names the DuckDB that is needed", async () => {
    const rows = await tableWith(
      columns,
      "7 AS id, 20526 AS d, [1773478800000] AS \"at\", '\\x00\\x96'::BLOB AS price",
    );
    expect(await rows("SELECT id FROM t WHERE p = 1")).toEqual([{ id: 7 }]);
    for (const column of ["d", "at", "price"]) {
      await expect(rows(`SELECT "${column}" FROM t`)).rejects.toThrow(new RegExp(`field ${column} .*DuckDB 1.5.3`));
    }
  });
});
