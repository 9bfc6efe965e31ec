// A large table's view is stored as DuckDB 2.0 parsed it, and older versions must be able to run all of Parquet's checks so.
import { join } from "node:path";
import { expect, test } from "vitest";
import { scanningMacro } from "../../../src/emit/views/table-macro.ts";
import { planTable, tableQuery } from "../../../src/emit/views/table-query.ts";
import { duckdb, quote, scratch } from "../../support/duckdb.ts";
import { engine } from "../../support/engines.ts";
import * as files from "./parquet-files.ts";

const { DOUBLE, decimal, enlarged, INT32, listOf, mapOf, parquetBytes, parquetTable, structOf, TEXT } = files;
const COLUMNS = {
  odd: ["bigint", DOUBLE, 2.5],
  whole: ["bigint", DOUBLE, 2],
  name: ["string", TEXT, "a"],
  price: ["decimal(10,2)", decimal(10, 2), 150n],
  day: ["date", INT32, 1],
  sent: ["timestamp", files.timestamp("MICROS", true), 1n],
  sizes: ["array<double>", listOf(INT32), [1]],
  tags: ["map<string,int>", mapOf(INT32), new Map([["k", 1]])],
  geo: ["struct<lat:float>", structOf({ lat: DOUBLE }), { lat: 1.5 }],
};
const mapColumns = (pick) => Object.fromEntries(Object.entries(COLUMNS).map(([name, parts]) => [name, pick(parts)]));

test("the checks give the same rows and errors on 1.4 and 1.5 when 2.0 has parsed them", async () => {
  const bytes = parquetBytes(mapColumns(([, stored, value]) => [stored, [value]]));
  const types = mapColumns(([type]) => type);
  const table = await parquetTable(scratch(), types, { large: enlarged(bytes), small: bytes });
  const path = join(scratch(), "parsed.duckdb");
  const writer = await duckdb();
  await writer.run(`ATTACH ${quote(path)} AS target (STORAGE_VERSION 'v1.4.0'); USE target`);
  await writer.run(`CREATE MACRO t${scanningMacro(planTable(table, {}, true))}; USE memory; DETACH target`);

  for (const version of ["1.4", "1.5"]) {
    const db = await engine(version, { path, readOnly: true });
    for (const zone of ["UTC", "Asia/Tokyo"]) {
      const rowsOf = (from) =>
        db.rows(`SET TimeZone = '${zone}'; SELECT * EXCLUDE (odd) FROM ${from} ORDER BY "$path"`);
      const rows = await rowsOf("t()");
      expect(rows.map(({ name }) => name)).toEqual(["a", "a"]);
      expect(rows).toEqual(await rowsOf(`(${tableQuery(table, {}, true)})`));
    }
    for (const file of ["large", "small"]) {
      const odd = db.rows(`SELECT odd FROM t() WHERE "$path" LIKE '%${file}'`);
      await expect(odd).rejects.toThrow(`t/${file}: column odd is bigint, but the file has double`);
    }
  }
});
