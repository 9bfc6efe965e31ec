// A large table's view is stored as DuckDB 2.0 parsed it, and older versions must be able to run that.
import { join } from "node:path";
import { expect, test } from "vitest";
import { scanningMacro } from "../../../src/emit/views/table-macro.ts";
import { planTable, tableQuery } from "../../../src/emit/views/table-query.ts";
import { discoverLake } from "../../scenarios/lake.ts";
import { duckdb, quote, scratch } from "../../support/duckdb.ts";
import { engine } from "../../support/engines.ts";
import { CASES, lakeOf } from "../readers/cases.ts";

test("the readers' SQL gives the same rows on 1.4 and 1.5 when 2.0 has parsed it", async () => {
  // Only the cases that use a word or sign that no earlier one did.
  const [tables, seen] = [[], new Set()];
  for (const example of CASES.filter(({ error }) => !error)) {
    const [table] = (await discoverLake(lakeOf(example), scratch())).tables;
    const before = seen.size;
    for (const word of tableQuery(table)
      .replace(/'[^']*'|"[^"]*"|\d/g, "")
      .match(/\w+|[^\w\s(),]+/g))
      seen.add(word);
    if (seen.size > before) tables.push(table);
  }
  const path = join(scratch(), "parsed.duckdb");
  const writer = await duckdb();
  await writer.run(`ATTACH ${quote(path)} AS target (STORAGE_VERSION 'v1.4.0'); USE target`);
  for (const [at, table] of tables.entries()) {
    await writer.run(`CREATE MACRO t${at}${scanningMacro(planTable(table, {}, false))}`);
  }
  await writer.run("USE memory; DETACH target");

  for (const version of ["1.4", "1.5"]) {
    const db = await engine(version, { path, readOnly: true });
    for (const [at, table] of tables.entries()) {
      const rowsOf = (from) => db.rows(`SELECT found::VARCHAR AS text FROM ${from} AS found ORDER BY ALL`);
      expect(await rowsOf(`t${at}()`), version).toEqual(await rowsOf(`(${tableQuery(table)})`));
    }
  }
});
