import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { attachCatalog, catalogStatus, discover, refreshCatalog, toSql } from "../../../src/index.ts";
import { duckdb, quote } from "../../support/duckdb.ts";
import { ENGINES, engine } from "../../support/engines.ts";
import { awsLake, namesOf } from "../lakes.ts";
import { athenaView, multiDialectView, problemsOf, shop } from "./athena-views.ts";

/** The marts come first in Glue, so the order has to be worked out. */
async function layered() {
  const lake = await shop();
  lake.view(
    "marts.daily",
    "SELECT day, sum(qty) / count(*) AS mean FROM staging.orders GROUP BY 1",
    { day: "date", mean: "bigint" },
    { comment: "By day" },
  );
  lake.view(
    "staging.orders",
    "SELECT id, qty, CAST(placed AS date) AS day FROM orders",
    { id: "bigint", qty: "integer", day: "date" },
    { schema: "shop" },
  );
  return lake;
}

const DAILY = [
  { day: "2026-03-13", mean: "1" },
  { day: "2026-03-14", mean: "3" },
  { day: "2026-03-15", mean: "5" },
];

test("views give Athena's rows and declared types in the file and the script, under any alias and time zone", async () => {
  const lake = await layered();
  lake.view("marts.files", `SELECT count(DISTINCT "$path") AS n FROM awsdatacatalog.shop.orders`, { n: "bigint" });
  lake.define(
    "marts.both",
    multiDialectView(
      {
        ATHENA: "SELECT 0 AS id, 'athena' AS size",
        DUCKDB:
          "WITH o AS (FROM shop.orders) SELECT o.id, if(o.qty / 4 > 1.2, 'big', 'small') FROM o JOIN staging.orders USING (id) WHERE id = 5 -- five",
      },
      { id: "int", size: "string" },
    ),
  );
  const report = await lake.build();
  expect(report.problems).toEqual([]);
  expect(namesOf(report.views)).toEqual(["marts.both", "marts.daily", "marts.files", "staging.orders"]);
  const script = join(lake.outFolder, "init.sql");
  await lake.build({ out: script, format: "sql" });

  for (const version of ENGINES) {
    const db = await engine(version);
    await db.run(readFileSync(script, "utf8"));
    expect(await db.rows("FROM marts.daily ORDER BY day"), version).toEqual(DAILY);
    // The file's views must not find this one.
    await db.run("CREATE OR REPLACE VIEW staging.orders AS SELECT 1 AS id, 0 AS qty, DATE '2000-01-01' AS day");
    await db.run(`ATTACH ${quote(lake.out)} AS "other one" (READ_ONLY); SET TimeZone = 'Asia/Tokyo'`);
    expect(await db.rows(`FROM "other one".marts.daily ORDER BY day`), version).toEqual(DAILY);
    expect(await db.rows(`FROM "other one".marts.files`), version).toEqual([{ n: "3" }]);
    expect(await db.rows(`FROM "other one".marts.both`), version).toEqual([{ id: 5, size: "big" }]);
  }
  const types = "SELECT column_name || ' ' || data_type FROM duckdb_columns() WHERE table_name = 'daily'";
  expect(await lake.column(types)).toEqual(["day DATE", "mean BIGINT"]);
  expect(await lake.column("SELECT comment FROM duckdb_views() WHERE view_name = 'daily'")).toEqual(["By day"]);
});

test("the library's snapshot has the views, under the names that the options give", async () => {
  const lake = await layered();
  const snapshot = await discover({ ...lake.options, schemaTemplate: "glue_{database}", viewPrefix: "v_" });
  const db = await duckdb();
  await db.run(toSql(JSON.parse(JSON.stringify(snapshot))));
  expect(await db.rows("FROM glue_marts.v_daily ORDER BY day")).toEqual(DAILY);
  await attachCatalog(db.connection, { snapshot });
  await attachCatalog(db.connection, { snapshot });
  expect(await db.rows("FROM glue.glue_marts.v_daily ORDER BY day")).toEqual(DAILY);

  await db.run(
    "ATTACH ':memory:' AS mine; CREATE SCHEMA mine.staging; CREATE VIEW mine.staging.orders AS SELECT 7 AS n",
  );
  const attached = await attachCatalog(db.connection, { ...lake.options, database: "mine" });
  expect(problemsOf(attached)).toEqual(["skipped name-taken staging.orders", "skipped missing-table marts.daily"]);
  expect(await db.rows("FROM mine.staging.orders")).toEqual([{ n: 7 }]);
});

test("a view that cannot be made is skipped with the cause named", async () => {
  const lake = await layered();
  const one = { n: "bigint" };
  lake.view("odd.function", "SELECT\nst_area(id) AS n FROM shop.orders", one);
  lake.view("odd.missing", "SELECT 1 AS n FROM shop.gone", one);
  lake.view("odd.above", "SELECT n FROM missing", one);
  lake.view("odd.circle", "SELECT n FROM circle", one);
  lake.view("odd.elsewhere", "SELECT id AS n FROM mysql.shop.orders", one);
  lake.view("odd.file", `SELECT 1 AS n FROM "${lake.json}"`, one);
  lake.define("odd.spark", multiDialectView({ SPARK: "SELECT 1" }, one));
  lake.define("odd.damaged", { ...athenaView("", {}), ViewOriginalText: "/* Presto View: AAAA */" });
  const report = await lake.build();
  expect(
    Object.fromEntries(report.problems.map(({ table, status, message }) => [table, `${status}: ${message}`])),
  ).toEqual({
    above: expect.stringMatching(/^skipped: .*odd\.missing, which was not built/),
    circle: expect.stringMatching(/^skipped: .*odd\.circle > odd\.circle/),
    damaged: expect.stringMatching(/^skipped: .*damaged/),
    elsewhere: expect.stringMatching(/^skipped: .*mysql\.shop\.orders/),
    file: expect.stringMatching(/^skipped: .*not in the catalog/),
    function: expect.stringMatching(/^skipped: Line 2: .*st_area/),
    missing: expect.stringMatching(/^skipped: .*shop\.gone/),
    spark: expect.stringMatching(/^skipped: .*SPARK/),
  });
  expect(namesOf(report.views)).toEqual(["marts.daily", "staging.orders"]);

  const narrow = await discover({ ...lake.options, include: ["^marts$", "^shop$"] });
  expect(problemsOf(narrow)).toEqual(["skipped missing-table marts.daily"]);
  expect(narrow.problems[0].message).toMatch(/staging\.orders, which --include leaves out/);
});

test("a DUCKDB representation reaches the catalog's tables and nothing else", async () => {
  const lake = await shop();
  const file = join(lake.folder, "private.csv");
  writeFileSync(file, "n\n1\n");
  const texts = [
    `FROM read_csv(${quote(file)})`,
    `FROM ${quote(file)}`,
    `SELECT (WITH "${file}" AS (SELECT 1) SELECT 1) FROM "${file}"`,
    `WITH "${file}" AS (FROM "${file}") FROM "${file}"`,
    "WITH RECURSIVE pg_settings AS (SELECT name FROM pg_settings UNION SELECT name FROM pg_settings) FROM pg_settings",
    "SELECT name FROM shop.orders, LATERAL duckdb_settings()",
    "SELECT current_setting('home_directory')",
    "SELECT ('home_directory').current_setting()",
    "SELECT first(id) OVER (ORDER BY getvariable('x')) FROM shop.orders",
    "SELECT current_schema",
    "SELECT json_serialize_plan('SELECT 1')",
    "SELECT somebodys_macro(1)",
    "SELECT options FROM _catalog.build",
    "SELECT column_name FROM (DESCRIBE shop.orders)",
    "SELECT 1; SET threads = 1",
    "SELECT '\n\u0003'",
    "SELECT 1, 2",
  ];
  for (const [index, DUCKDB] of texts.entries())
    lake.define(`odd.v${index}`, multiDialectView({ DUCKDB }, { n: "string" }));
  lake.define("odd.falls_back", multiDialectView({ DUCKDB: texts[0], ATHENA: "SELECT 'athena'" }, { n: "string" }));
  const report = await lake.build();
  expect(namesOf(report.views)).toEqual(["odd.falls_back"]);
  expect(report.problems.map(({ status }) => status)).toEqual(texts.map(() => "skipped"));
  expect(await lake.column("FROM odd.falls_back")).toEqual(["athena"]);
});

test("a rebuild follows a view's changes, keeps its last good version, and writes nothing that is unchanged", async () => {
  const lake = await layered();
  const mean = "CAST(sum(qty) / count(*) AS bigint) AS mean";
  lake.view("marts.daily", `SELECT day, ${mean} FROM staging.orders GROUP BY 1`, { day: "date", mean: "bigint" });
  await lake.build();
  const statements = [];
  const same = await lake.build({ onProgress: (event) => event.kind === "statement" && statements.push(event.sql) });
  expect(same.changes).toMatchObject({ added: [], dropped: [], changed: [] });
  expect(statements.filter((statement) => /^CREATE OR REPLACE (VIEW|MACRO) "/.test(statement))).toEqual([]);
  expect(await lake.rows("FROM marts.daily ORDER BY day")).toEqual(DAILY);

  // The view above is unchanged, but its division is no longer one of integers.
  lake.view("staging.orders", "SELECT qty * 1e0 AS qty, CAST(placed AS date) AS day FROM shop.orders", {
    qty: "double",
    day: "date",
  });
  expect(namesOf((await lake.build()).changes.changed)).toEqual(["staging.orders"]);
  expect(await lake.column("SELECT mean FROM marts.daily ORDER BY day")).toEqual(["2", "4", "6"]);

  lake.view("staging.orders", "SELECT st_area(qty) AS qty FROM shop.orders", { qty: "double" });
  for (const _ of [1, 2]) expect(problemsOf(await lake.build())).toEqual(["failed untranslatable-sql staging.orders"]);
  expect(namesOf((await catalogStatus({ catalog: lake.out })).views.filter((view) => view.stale))).toEqual([
    "staging.orders",
  ]);
  expect(await lake.column("SELECT mean FROM marts.daily ORDER BY day")).toEqual(["2", "4", "6"]);

  const without = await lake.build({ exclude: ["^staging$"] });
  expect(problemsOf(without)).toEqual(["skipped missing-table marts.daily"]);
  expect(without.problems[0].message).toMatch(/staging\.orders, which --exclude leaves out/);
  expect(namesOf(without.changes.dropped)).toEqual(["marts.daily", "staging.orders"]);
});

test("a view and a table can take each other's place, and a suspect loss of views is held back", async () => {
  const lake = await layered();
  await lake.build();
  await lake.table("marts.daily", "SELECT 7 AS id");
  expect(await lake.build()).toMatchObject({ problems: [], changes: { changed: [{ view: "daily" }] } });
  expect(await lake.column("FROM marts.daily")).toEqual([7]);
  lake.view("marts.daily", "SELECT 8 AS id", { id: "integer" });
  lake.view("marts.other", "SELECT 9 AS id", { id: "integer" });
  expect(await lake.build()).toMatchObject({ problems: [], changes: { changed: [{ view: "daily" }] } });
  expect(await lake.column("FROM marts.daily")).toEqual([8]);

  lake.drop("marts.daily");
  lake.drop("marts.other");
  expect(problemsOf(await lake.build())).toEqual([
    "failed suspect-loss marts.daily",
    "failed suspect-loss marts.other",
  ]);
  expect(await lake.column("FROM marts.other")).toEqual([9]);
  expect((await lake.build({ allowDrop: true })).problems).toEqual([]);
  expect(await lake.column("SELECT schema_name FROM duckdb_schemas() WHERE schema_name = 'marts'")).toEqual([]);
});

test("a view that a user made by hand stays, and Athena's other views keep Athena's meaning", async () => {
  const lake = await layered();
  await lake.build({ include: ["^shop$"] });
  await lake.edit("CREATE SCHEMA staging; CREATE VIEW staging.orders AS SELECT 'mine' AS whose");
  expect(problemsOf(await lake.build())).toEqual(["skipped name-taken staging.orders"]);
  expect(problemsOf(await lake.build())).toEqual(["skipped name-taken staging.orders"]);
  expect(await lake.column("FROM staging.orders")).toEqual(["mine"]);
  expect(await lake.rows("FROM marts.daily ORDER BY day")).toEqual(DAILY);

  await lake.edit("CREATE VIEW marts.means AS SELECT mean FROM marts.daily");
  lake.view("marts.daily", "SELECT 1 AS n", { n: "integer" });
  expect(namesOf((await lake.build()).brokenViews)).toEqual(["marts.means"]);
});

test("refresh reads the named views again, and the others follow a refreshed table", async () => {
  const lake = await layered();
  lake.view(
    "marts.newest",
    `SELECT min(id) AS id FROM shop.orders WHERE dt = (SELECT max(dt) FROM shop."orders$partitions")`,
    { id: "bigint" },
  );
  lake.view("marts.odd", "SELECT st_area(1) AS n", { n: "double" });
  await lake.build();
  expect(await lake.column("FROM marts.newest")).toEqual(["5"]);
  const refresh = (...tables) => refreshCatalog({ out: lake.out, tables, cacheDir: lake.cacheDir });

  await lake.addDay("2026-03-16", 3);
  lake.view("marts.daily", "SELECT 1 AS n", { n: "integer" });
  expect(await refresh("shop.orders")).toMatchObject({ views: [], problems: [] });
  expect(await lake.column("FROM marts.newest")).toEqual(["7"]);
  expect(await lake.column("SELECT count(*) FROM marts.daily")).toEqual(["4"]);

  expect(namesOf((await refresh("marts.daily")).views)).toEqual(["marts.daily"]);
  expect(await lake.rows("FROM marts.daily")).toEqual([{ n: 1 }]);
  expect(await lake.column("FROM marts.newest")).toEqual(["7"]);
  expect(problemsOf(await catalogStatus({ catalog: lake.out }))).toEqual(["skipped untranslatable-sql marts.odd"]);
});

test("views over S3 are built from live Glue without httpfs, and stay when their database is denied", async () => {
  const lake = await awsLake();
  lake.table("shop.orders");
  lake.table(
    "marts.ids",
    [],
    athenaView(`SELECT id, "$path" AS path FROM shop.orders`, { id: "integer", path: "varchar" }),
  );
  expect(await lake.build()).toMatchObject({ problems: [], views: [{ view: "ids", dialect: "athena", stale: false }] });

  lake.aws.fail((request) => request.operation === "GetTables" && request.input.DatabaseName === "marts", "deny");
  const report = await lake.build({ settle: 0 });
  expect(problemsOf(report)).toEqual(["failed access-denied marts"]);
  expect(report.views).toMatchObject([{ view: "ids", stale: true }]);
  expect(await lake.column("SELECT column_name FROM duckdb_columns() WHERE table_name = 'ids'")).toEqual([
    "id",
    "path",
  ]);
});
