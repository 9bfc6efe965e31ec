import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { discover, refreshCatalog } from "../../../src/index.ts";
import { ENGINES, engine } from "../../support/engines.ts";
import { awsLake, namesOf } from "../lakes.ts";
import { problemsOf, shop } from "./athena-views.ts";

const MACROS = `-- Shared by the reports; keep them short.
CREATE OR REPLACE MACRO marts.halve(n, by := 2) AS n / "by";
CREATE MACRO marts.most() AS (SELECT max(qty) FROM shop.orders);
create macro marts.of_day(day) as table
  SELECT id, marts.most() AS most FROM shop.orders WHERE dt = day ORDER BY id DESC;`.replaceAll("by :=", '"by" :=');

test("files give views and macros in either dialect, in the file and the script, on every DuckDB", async () => {
  const lake = await shop();
  lake.file("macros.sql", MACROS);
  lake.file(
    "marts/halves.sql",
    "\ufeffWITH halves AS (FROM totals)\r\nSELECT halve(qty) AS half, if(qty > 1, 'a;b', '') AS s FROM halves; -- done\r\n",
  );
  lake.file("marts.totals.athena.sql", "SELECT sum(qty) AS qty, sum(qty) / count(*) AS mean FROM shop.orders");
  lake.file(
    "marts/newest.SQL",
    "SELECT id, {'a': [qty]} AS s, date_trunc('month', dt::DATE) AS month FROM shop.orders(latest := 1)",
  );
  lake.file("reports.athena.sql", "CREATE OR REPLACE VIEW marts.above AS SELECT max(s.a[1]) / 4 AS n FROM newest");
  lake.file("empty.sql", "-- Nothing yet.");
  lake.file(".#draft.sql", "nonsense");
  expect((await lake.build({ sql: lake.sql })).problems).toEqual([]);
  const script = join(lake.outFolder, "init.sql");
  await lake.build({ sql: lake.sql, out: script, format: "sql" });

  const query = `SELECT (FROM marts.above) AS above, (SELECT mean FROM marts.totals) AS mean, h.*, d.*
    FROM marts.halves AS h, (FROM marts.of_day('2026-03-14') LIMIT 1) AS d`;
  for (const version of ENGINES) {
    const db = await engine(version);
    await db.run(readFileSync(script, "utf8"));
    const expected = [{ above: 1, mean: "3", half: 10.5, s: "a;b", id: "4", most: 6 }];
    expect(await db.rows(query), version).toEqual(expected);
    await db.run(`ATTACH '${lake.out}' AS built (READ_ONLY); USE built; DETACH memory`);
    expect(await db.rows(query), version).toEqual(expected);
  }
});

test("a file stands in for a skipped view, with that view's columns, and the views above it are built", async () => {
  const lake = await shop();
  lake.view("marts.areas", "SELECT id, st_area(qty) AS area FROM shop.orders", { id: "bigint", area: "bigint" });
  lake.view("marts.above", "SELECT id, area / 2 AS half FROM (SELECT * FROM areas) AS t(id, area) WHERE id = 3", {
    id: "bigint",
    half: "bigint",
  });
  lake.file("marts/areas.sql", "SELECT sum(qty * qty) AS area, id FROM shop.orders GROUP BY id");
  expect(problemsOf(await lake.build({ sql: lake.sql }))).toEqual(["skipped name-taken marts.areas"]);
  expect(await lake.rows("FROM marts.above")).toEqual([{ id: "3", half: "4" }]);

  rmSync(join(lake.sql, "marts/areas.sql"));
  expect((await lake.build({ sql: lake.sql })).views).toEqual([]);
});

test("a file that fails is named with its line, and its last good version stays", async () => {
  const lake = await shop();
  const build = () => lake.build({ sql: lake.sql });
  lake.file("macros.sql", MACROS);
  lake.file("marts/ids.sql", "SELECT max(id) AS id FROM shop.orders");
  lake.file("marts/mean.athena.sql", "SELECT sum(qty) / count(*) AS mean FROM shop.orders");
  await build();

  lake.file("macros.sql", `${MACROS}\nDROP TABLE shop.orders;`);
  lake.file("marts/ids.sql", "-- The last one\nSELECT\n  max(idd) AS id\nFROM shop.orders");
  lake.file("marts/mean.athena.sql", "\nCREATE VIEW marts.mean AS\nSELECT 1,\n  st_area(1)");
  lake.file("marts/seed.sql", `FROM read_json('${lake.json}')`);
  lake.file("marts/typo.sql", "SELECT 1,\nFROM FROM");
  lake.file("shop/orders.sql", "SELECT 1 AS id");
  const report = await build();
  expect(report.problems.map(({ status, database, message }) => `${status} ${database}: ${message}`)).toEqual([
    expect.stringMatching(/^failed macros\.sql: line 6: /),
    expect.stringMatching(/^failed marts: marts\/ids\.sql, line 3: .*idd.*last good version is kept/),
    expect.stringMatching(/^failed marts: marts\/mean\.athena\.sql, line 4: .*st_area/),
    expect.stringMatching(/^failed marts: marts\/seed\.sql, line 1: /),
    expect.stringMatching(/^failed marts: marts\/typo\.sql, line 2: .*syntax/),
    expect.stringMatching(/^failed shop: shop\/orders\.sql, line 1: the table shop\.orders has the name/),
  ]);
  expect(report.views.map(({ view, stale }) => stale && view)).toEqual(["halve", "ids", "mean", "most", "of_day"]);
  const all = "SELECT *, marts.halve(3) AS half FROM marts.ids, marts.mean";
  expect(await lake.rows(all)).toEqual([{ id: "6", mean: "3", half: 1.5 }]);

  // A refresh may run where the folder is not.
  rmSync(lake.sql, { recursive: true });
  await lake.addDay("2026-03-16", 3);
  await refreshCatalog({ out: lake.out, tables: ["shop.orders"], cacheDir: lake.cacheDir });
  expect(await lake.rows(all)).toEqual([{ id: "8", mean: "4", half: 1.5 }]);
  await expect(build()).rejects.toThrow(/--sql takes a folder/);

  lake.file("README.md", "");
  expect(namesOf((await build()).changes.dropped)).toHaveLength(5);
  expect(await lake.column("SELECT schema_name FROM duckdb_schemas() WHERE schema_name = 'marts'")).toEqual([]);
});

test("views and macros over S3 need no httpfs to be built, and the library reads the folder too", async () => {
  const [lake, files] = [await awsLake(), await shop()];
  lake.table("shop.orders", ["a"], { columns: { id: "int", qty: "int", dt: "string" } });
  files.file("macros.sql", `${MACROS}\nCREATE VIEW marts.today AS FROM marts.of_day('2026-03-14')`);
  const names = ["marts.halve", "marts.most", "marts.of_day", "marts.today"];
  expect(namesOf((await lake.build({ sql: files.sql })).views)).toEqual(names);
  expect(namesOf((await discover({ ...lake.options, sql: files.sql })).views)).toEqual(names);
});
