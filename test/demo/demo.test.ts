import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runCli } from "../support/cli.ts";
import { duckdb, scratch } from "../support/duckdb.ts";

test("the demo builds a catalog and reads one hour's file, also when run again", async () => {
  const cwd = scratch();
  await runCli(["demo"], { cwd });
  const { code, stdout } = await runCli(["demo"], { cwd });
  expect(code).toBe(0);
  expect(stdout).toMatch(/api\.example\.com +40 +\d/);
  expect(stdout).toContain("DuckDB read 1 file ");
  expect(stdout).toMatch(/Athena view.*api\.example\.com +4\n/s);
  expect(stdout).toMatch(/With --mirror, .* web.accesslog reads \d compacted files? in place of all \d{3}/);

  const db = await duckdb({ path: join(cwd, "glue-duckdb-demo/catalog.duckdb"), readOnly: true });
  const query = `SELECT count(*) AS n, bool_and(date_trunc('hour', time) = _partition_time) AS agree,
    any_value(typeof(year)) AS y, (SELECT count(*) FROM sales.orders(region := 'eu')) AS orders FROM web.accesslog`;
  expect(await db.rows(query)).toEqual([{ n: "20160", agree: true, y: "SMALLINT", orders: "250" }]);
});

test("the demo leaves someone else's folder alone", async () => {
  const folder = scratch();
  writeFileSync(join(folder, "catalog.duckdb"), "mine");
  const { code, stderr } = await runCli(["demo", "--folder", folder]);
  expect({ code, files: readdirSync(folder) }).toEqual({ code: 2, files: ["catalog.duckdb"] });
  expect(stderr).toContain("--folder");
});
