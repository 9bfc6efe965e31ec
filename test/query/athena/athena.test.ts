import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { GlueTableCache, translate } from "../../../src/index.ts";
import { openRewriter } from "../../../src/query/rewriter.ts";
import { awsLake } from "../../build/lakes.ts";
import { athenaView, DAYS, multiDialectView, shop } from "../../build/views/athena-views.ts";
import { runCli } from "../../support/cli.ts";
import { duckdb, quote } from "../../support/duckdb.ts";
import { ENGINES, engine } from "../../support/engines.ts";
import { projection } from "../../support/glue-records.ts";

const ATHENA = { dialect: "athena" } as const;
const valuesOf = (rows) => rows.map((row) => Object.values(row).map(String).join(" "));

async function rewriterOf(lake) {
  const rewriter = await openRewriter(
    { ...lake.options, ...ATHENA, timeZone: "UTC" },
    { maxEntries: 100, metadata: 60_000, listing: 60_000 },
  );
  onTestFinished(() => rewriter.close());
  return rewriter;
}

const daysRead = ({ reads }) => reads.flatMap(({ kept }) => kept.map(({ values }) => values[0]));

async function stagedShop() {
  const lake = await shop();
  const staged = { id: "bigint", order_date: "date" };
  lake.view("staging.orders", "SELECT id, CAST(dt AS date) AS order_date FROM shop.orders", staged);
  lake.view("core.orders", "WITH source AS (SELECT * FROM staging.orders) SELECT * FROM source WHERE id > 0", staged);
  lake.view("marts.daily", "SELECT order_date, sum(id) AS ids FROM core.orders GROUP BY 1", {
    order_date: "date",
    ids: "bigint",
  });
  return lake;
}

test("it prunes where Athena does, in a built catalog and without one", async () => {
  const lake = await stagedShop();
  const hours = ["2026/03/15/08", "2026/03/15/09"];
  for (const [id, hour] of hours.entries()) await lake.addFile("web.clicks", `${hour}/a.parquet`, `SELECT ${id} AS id`);
  const datehour = {
    type: "date",
    format: "yyyy/MM/dd/HH",
    range: "2026/03/15/00,2026/03/15/23",
    interval: 1,
    "interval.unit": "HOURS",
  };
  lake.define("web.clicks", {
    keys: { datehour: "string" },
    parameters: projection({ datehour }, `${lake.locationOf("web.clicks")}/\${datehour}`),
  });
  lake.view("web.timed", "SELECT id, date_parse(datehour, '%Y/%m/%d/%H') AS hour FROM clicks", {
    id: "integer",
    hour: "timestamp",
  });
  lake.view("marts.tags", "SELECT dt, tag FROM shop.orders CROSS JOIN UNNEST(tags) AS t(tag)", {
    dt: "varchar",
    tag: "varchar",
  });
  const newest = `SELECT sum(id) AS ids FROM shop.orders WHERE dt = (SELECT max(dt) FROM shop."orders$partitions")`;
  lake.view("marts.newest", newest, { ids: "bigint" });
  expect((await lake.build()).problems).toEqual([]);

  // A query that opens any of these fails.
  for (const day of DAYS.slice(0, 2))
    writeFileSync(join(lake.locationOf("shop.orders"), `dt=${day}/a.parquet`), "spoilt");
  writeFileSync(join(lake.locationOf("web.clicks"), hours[0], "a.parquet"), "spoilt");
  const cases = {
    "SELECT ids FROM marts.daily WHERE order_date = DATE '2026-03-15'": ["11"],
    "SELECT id FROM web.timed WHERE hour >= TIMESTAMP '2026-03-15 09:00:00'": ["1"],
    "SELECT id FROM web.clicks WHERE date_parse(datehour, '%Y/%m/%d/%H') > TIMESTAMP '2026-03-15 08:00:00'": ["1"],
    "SELECT tag FROM marts.tags WHERE dt = '2026-03-15' ORDER BY 1": ["a", "a", "b5", "b6"],
    "SELECT ids FROM marts.newest": ["11"],
    [newest]: ["11"],
  };

  const rewriter = await rewriterOf(lake);
  const runs = [];
  for (const [query, rows] of Object.entries(cases)) {
    const rewritten = await rewriter.rewrite(query);
    expect(daysRead(rewritten), query).toEqual([query.includes("web.") ? hours[1] : DAYS[2]]);
    runs.push([rewritten.sql, rows], [await translate(query, { catalog: lake.out }), rows]);
    // A dashboard sends its filter in DuckDB's own SQL.
    if (/marts|timed/.test(query)) runs.push([query, rows]);
  }
  for (const version of ENGINES) {
    const db = await engine(version, { path: lake.out, readOnly: true });
    for (const [query, rows] of runs) expect(valuesOf(await db.rows(query)), `${version}: ${query}`).toEqual(rows);
    await expect(db.rows("FROM marts.daily")).rejects.toThrow(/a\.parquet/);
  }
});

test("a filter above a view drops no partition that the rows depend on", async () => {
  const lake = await stagedShop();
  lake.define(
    "marts.own",
    multiDialectView(
      { DUCKDB: "SELECT t.* REPLACE ('2026-03-15' AS dt) FROM (SELECT id, dt FROM shop.orders) t" },
      { id: "bigint", dt: "string" },
    ),
  );
  const [rewriter, db] = [await rewriterOf(lake), await duckdb()];
  const last = "dt = '2026-03-15'";
  const cases = [
    [`SELECT min(n) FROM (SELECT dt, row_number() OVER (ORDER BY id) AS n FROM shop.orders) WHERE ${last}`, "5", 3],
    [`SELECT count(*) FROM (SELECT dt FROM shop.orders ORDER BY id LIMIT 5) WHERE ${last}`, "1", 3],
    [`SELECT n FROM (SELECT max(dt) AS dt, count(*) AS n FROM shop.orders) WHERE ${last}`, "6", 3],
    ["SELECT n FROM (SELECT dt, count(*) AS n FROM shop.orders GROUP BY ROLLUP (dt)) WHERE dt IS NULL", "6", 3],
    [`SELECT count(*) FROM (SELECT id, '2026-03-15' AS dt FROM shop.orders) WHERE ${last}`, "6", 3],
    [`SELECT count(*) FROM marts.own WHERE ${last}`, "6", 3],
    [`WITH o AS (SELECT dt FROM shop.orders) SELECT count(*) FROM o AS a, o AS b WHERE a.${last}`, "12", 3],
    [
      `WITH o AS (SELECT dt FROM shop.orders) SELECT count(*) FROM o AS a, o AS b WHERE a.${last} AND b.dt = '2026-03-13'`,
      "4",
      2,
    ],
    [`WITH o AS (SELECT dt FROM shop.orders) SELECT (SELECT count(*) FROM o) FROM o WHERE ${last} LIMIT 1`, "6", 3],
    [
      "SELECT count(*) FROM (VALUES 1) AS v(id) LEFT JOIN (SELECT id, coalesce(dt, 'x') AS dt FROM shop.orders) AS o ON o.id = v.id WHERE o.dt IS NULL",
      "0",
      3,
    ],
    [
      "SELECT count(*) FROM (SELECT o.dt FROM (VALUES 1) AS v(id) LEFT JOIN shop.orders AS o ON o.id = v.id) WHERE dt IS NULL",
      "0",
      3,
    ],
    [
      `SELECT count(*) FROM (SELECT '' AS other, '' AS dt UNION ALL SELECT dt, '2026-03-15' AS other FROM shop.orders) WHERE ${last}`,
      "6",
      3,
    ],
    [
      `SELECT count(*) FROM (SELECT '' AS dt UNION ALL SELECT DISTINCT dt AS day FROM shop.orders) WHERE ${last}`,
      "1",
      1,
    ],
    [`SELECT count(*) FROM (SELECT dt FROM shop.orders) WHERE ${last} OR dt IN (SELECT '2026-03-13')`, "4", 3],
  ];
  for (const [query, value, days] of cases) {
    const rewritten = await rewriter.rewrite(query);
    expect([valuesOf(await db.rows(rewritten.sql)), daysRead(rewritten).length], query).toEqual([[value], days]);
  }
});

test("the queries that DuckDB would answer differently, or refuse, give Athena's answers", async () => {
  const lake = await shop();
  const yesterday = new Date(Date.now() - 86_400_000).toISOString().slice(0, 10);
  const rows = `FROM (VALUES (TIMESTAMP '2026-03-15 23:00:00', 3, '/a/12', '{"a": {"b": 7}}'), (TIMESTAMP '2026-03-16 01:00:00', 4, NULL, NULL)) AS v(t, qty, url, doc)`;
  await lake.addFile("web.hits", `dt=${yesterday}/a.parquet`, rows);
  lake.define("web.hits", {
    columns: { t: "timestamp", qty: "int", url: "string", doc: "string" },
    keys: { dt: "string" },
    parameters: projection({ dt: { type: "date", format: "yyyy-MM-dd", range: "NOW-3DAYS,NOW" } }),
  });
  await lake.build();
  const cases = {
    "count(*) FROM hits WHERE dt = CAST(current_date - interval '1' day AS varchar)": "2",
    "qty FROM hits WHERE extract(dow FROM t) = 7": "3",
    "sum(qty) / count(*) FROM web.hits": "3",
    "max(regexp_replace(url, '[0-9]', 'N')) FROM awsdatacatalog.web.hits": "/a/NN",
    "concat(url, 'x'), greatest(qty, length(url)) FROM hits WHERE qty = 4": "null null",
    "date_diff('day', min(t), max(t)) FROM hits": "0",
    "date_format(min(t), '%d/%m %H:%i'), date_parse('2026/03/14', '%Y/%m/%d') FROM hits":
      "15/03 23:00 2026-03-14 00:00:00",
    "to_unixtime(from_iso8601_timestamp('2026-03-14T09:00:00+01:00'))": "1773475200",
    "max(json_extract_scalar(doc, '$.a.b')), approx_distinct(qty) FROM hits": "7 2",
    "approx_percentile(id, 0.5) FROM shop.orders WHERE id < 6": "3",
    'DISTINCT "$path" FROM hits': join(lake.locationOf("web.hits"), `dt=${yesterday}/a.parquet`),
    '* FROM shop."orders$partitions" ORDER BY 1 LIMIT 1': DAYS[0],
  };
  const cache = new GlueTableCache({ glueJson: [lake.json], timeZone: "UTC" });
  onTestFinished(() => cache.close());
  const db = await duckdb();
  await db.run(`ATTACH ${quote(lake.out)} AS built (READ_ONLY); USE built; SET TimeZone = 'UTC'`);
  for (const [query, row] of Object.entries(cases)) {
    const script = await cache.convertGlueTableQuery(`SELECT ${query}`, { ...ATHENA, database: "web" });
    expect(valuesOf(await db.rows(script)), query).toEqual([row]);
    const translated = await translate(`SELECT ${query}`, { catalog: lake.out, database: "web" });
    expect(valuesOf(await db.rows(translated)), query).toEqual([row]);
  }
});

test("a translation stays right when a newer partition arrives", async () => {
  const lake = await shop();
  await lake.build();
  const query = `SELECT min(id) FROM shop.orders WHERE dt = (SELECT max(dt) FROM shop."orders$partitions")`;
  const translated = await translate(query, { catalog: lake.out });
  await lake.addDay("2026-03-16", 3);
  await lake.build();
  expect(await lake.column(translated)).toEqual(["7"]);
});

test("a view in live Glue is asked for once, and only the day that a filter above it keeps is listed", async () => {
  const lake = await awsLake();
  lake.table(
    "shop.orders",
    DAYS.map((day) => `dt=${day}/a`),
    {
      format: "json",
      keys: { dt: "string" },
      parameters: projection({ dt: { type: "date", format: "yyyy-MM-dd", range: "2020-01-01,2026-12-31" } }),
    },
  );
  lake.table(
    "shop.dated",
    [],
    athenaView("SELECT id, CAST(dt AS date) AS day FROM orders", { id: "integer", day: "date" }),
  );
  const cache = new GlueTableCache({ endpointUrl: lake.aws.endpoint });
  onTestFinished(() => cache.close());
  for (const _ of [1, 2])
    await cache.convertGlueTableQuery("SELECT id FROM shop.dated WHERE day = DATE '2026-03-14'", ATHENA);
  expect(lake.aws.counts().GetTable).toBe(2);
  expect(lake.aws.requests.flatMap(({ prefix }) => prefix ?? [])).toEqual(["shop/orders/dt=2026-03-14/"]);
  await expect(cache.convertGlueTableQuery("FROM glue.shop.dated")).rejects.toThrow(
    /is a view; query it with --dialect athena/,
  );
});

test("the commands run, translate and explain a view, and name what stops one", async () => {
  const lake = await stagedShop();
  lake.view("marts.odd", "SELECT\nst_area(1) AS n", { n: "double" });
  await lake.build();
  const live = ["--glue-json", lake.json, "--no-cache"];
  const built = ["--catalog", lake.out];
  const query = "SELECT ids / 2 AS half FROM daily WHERE order_date = DATE '2026-03-15'";

  const ran = await runCli(["query", "--dialect", "athena", "--database", "marts", "--csv", query, ...live]);
  expect(ran).toMatchObject({ code: 0, stdout: "half\n5\n", stderr: expect.stringContaining("shop.orders: 1 file") });
  expect(await lake.column((await runCli(["translate", "--database", "marts", query, ...built])).stdout)).toEqual([
    "5",
  ]);
  const script = await runCli(["rewrite", "--dialect", "athena", "--database", "marts", query, ...live]);
  expect(script.code).toBe(0);
  expect(script.stdout).not.toContain(DAYS[0]);
  for (const version of ENGINES) expect(await (await engine(version)).rows(script.stdout)).toEqual([{ half: "5" }]);
  expect((await runCli(["explain", "marts.odd", ...built])).stdout).toMatch(
    /Not built +Line 2: .*st_area.* 2 {2}st_area\(1\) AS n/s,
  );
  expect((await runCli(["explain", "marts.daily", ...live])).stdout).toMatch(
    /Reads +core\.orders.*GROUP BY 1.*As DuckDB runs it/s,
  );

  await expect(translate("SELECT * FROM marts.odd", { catalog: lake.out })).rejects.toThrow(/marts\.odd .*st_area/);
  await expect((await rewriterOf(lake)).rewrite("SELECT * FROM marts.odd")).rejects.toThrow(
    /view marts\.odd: Line 2: .*st_area/,
  );
});
