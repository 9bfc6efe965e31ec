// Pruning is shown by spoiling every file but the wanted day's: a query that opens another fails.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { athenaType } from "../../src/dialect/index.ts";
import { parse } from "../../src/dialect/translator.ts";
import { columnsOf, fillWithOneRow, partitionOf, snapshotOf, tableOf, writeCatalog } from "../emit/tables.ts";
import { quote } from "../support/duckdb.ts";
import { ENGINES, openEngine } from "../support/engines.ts";

const DAY = 86_400_000;
const KEYS = { dt: "string", datehour: "string", year: "string", month: "string", day: "string" };
// The wanted day is the newest. It is well before today, so that filters on the current time hold past midnight.
const days = [400, 40, 10].map((ago) => new Date(Date.now() - ago * DAY).toISOString().slice(0, 10));
const wanted = days[2];

const VIEWS = {
  staged: "SELECT id, CAST(dt AS date) AS order_date, date_parse(datehour, '%Y/%m/%d/%H') AS at, dt FROM db.t",
  cleaned: "SELECT id * 1 AS id, order_date, at, dt, date_trunc('month', order_date) AS month FROM staged",
  daily: "SELECT order_date, sum(id) / count(*) AS id FROM cleaned GROUP BY 1",
  items: "SELECT item AS id, dt, order_date FROM staged CROSS JOIN UNNEST(ARRAY[id]) AS u(item)",
};

const root = mkdtempSync(join(tmpdir(), "glue-duckdb-dialect-"));
const typed = (columns, partitionKey) =>
  columnsOf(columns).map(({ name, type }) => ({ name, type: athenaType(type), partitionKey }));
const relations = {
  t: {
    sql: "glue.db.t",
    columns: [...typed({ id: "int" }, false), ...typed(KEYS, true)],
    newest: () => "glue.db.t(latest := 1)",
  },
  t$partitions: { sql: 'glue.db."t$partitions"', columns: typed(KEYS, false) },
};
const translate = (text) => parse(text).translate({ resolve: ({ table }) => relations[table] });
let engines;

beforeAll(async () => {
  const partitions = days.map((dt) =>
    partitionOf([dt, `${dt.replaceAll("-", "/")}/07`, ...dt.split("-")], join(root, `lake/dt=${dt}/`), ["a.parquet"]),
  );
  await fillWithOneRow(root, partitions);
  const file = await writeCatalog(join(root, "catalog.duckdb"), snapshotOf(tableOf({ keys: KEYS, partitions })));
  for (const { prefix } of partitions.slice(0, -1)) writeFileSync(`${prefix}a.parquet`, "not Parquet");

  // A view is bound when it is made, but opens no file.
  const views = Object.entries(VIEWS).map(([name, text]) => {
    const { sql, columns } = translate(text);
    relations[name] = { sql: name, columns };
    return `CREATE VIEW ${name} AS ${sql}`;
  });
  engines = await Promise.all(ENGINES.map((version) => openEngine(version)));
  for (const db of engines) await db.run(`ATTACH ${quote(file)} AS glue (READ_ONLY); ${views.join(";\n")}`);
});

afterAll(async () => {
  await Promise.all(engines.map((db) => db.close()));
  rmSync(root, { recursive: true, force: true });
});

async function expectOneRow(sql, versions = ENGINES) {
  const answers = versions
    .map((version) => engines[ENGINES.indexOf(version)])
    .map((db) => db.rows(sql).then((rows) => rows.map(({ id }) => Number(id)), String));
  expect(await Promise.all(answers)).toEqual(versions.map(() => [1]));
}

test("a query with no filter opens a spoilt file", async () => {
  for (const db of engines) await expect(db.rows("SELECT id FROM cleaned")).rejects.toThrow(/a\.parquet/);
});

test.each([
  "cleaned WHERE order_date = 'DAY'",
  "cleaned WHERE order_date BETWEEN DATE 'DAY' AND current_date",
  "cleaned WHERE \"at\" >= TIMESTAMP 'DAY 06:00:00'",
  "cleaned WHERE month = date_trunc('month', DATE 'DAY') AND order_date >= 'DAY'",
  "daily WHERE order_date IN ('DAY', '1999-01-01')",
  "items WHERE dt = 'DAY'",
  "items WHERE order_date = 'DAY' AND id = 1",
])("DuckDB's SQL over translated views: %s", (from) =>
  expectOneRow(`SELECT id FROM ${from.replaceAll("DAY", wanted)}`),
);

test.each([
  "daily WHERE order_date = DATE 'DAY'",
  "cleaned WHERE at > now() - INTERVAL '20' DAY",
  "cleaned WHERE date(at) = DATE 'DAY'",
  "t WHERE dt >= CAST(current_date - INTERVAL '20' DAY AS varchar)",
  "t WHERE dt >= date_format(date_add('day', -20, now()), '%Y-%m-%d') AND 1 / id = 1",
  "t WHERE date(dt) > current_date - INTERVAL '20' DAY",
  "t WHERE date_parse(datehour, '%Y/%m/%d/%H') BETWEEN now() - INTERVAL '20' DAY AND now()",
  "t WHERE try(date_parse(datehour, '%Y/%m/%d/%H')) >= DATE 'DAY'",
  "t WHERE parse_datetime(datehour, 'yyyy/MM/dd/HH') > now() - INTERVAL '20' DAY",
  "t WHERE from_iso8601_date(dt) = DATE 'DAY'",
  "t WHERE date_parse(dt || 'T07', '%Y-%m-%dT%H') >= DATE 'DAY'",
  "t WHERE CAST(concat(year, '-', month, '-', day) AS date) = DATE 'DAY'",
  "t WHERE substr(datehour, 1, 10) = replace('DAY', '-', '/')",
  "t WHERE dt LIKE 'DAY%'",
  "t CROSS JOIN UNNEST(ARRAY[id]) WITH ORDINALITY AS u(item, at) WHERE dt = 'DAY' AND item = at",
  "t LEFT JOIN UNNEST(ARRAY[id]) AS u(item) ON true WHERE CAST(dt AS date) = DATE 'DAY'",
  "(WITH a AS (SELECT * FROM staged) SELECT id FROM a WHERE dt = 'DAY' UNION SELECT id FROM a WHERE order_date = DATE 'DAY')",
  't WHERE dt = (SELECT max(dt) FROM "t$partitions")',
  'db.t AS o WHERE id = 1 AND o.dt IN (SELECT max(dt) FROM db."t$partitions")',
])("Athena's SQL: %s", (from) =>
  expectOneRow(translate(`SELECT id FROM ${from.replaceAll("'DAY", `'${wanted}`)}`).sql),
);

// DuckDB 2.0 moves no filter through a view if it holds arithmetic or most other functions.
test.each([
  "cleaned WHERE date_diff('day', order_date, current_date) < 20",
  "t WHERE from_iso8601_timestamp(dt) >= DATE 'DAY'",
  "t WHERE CAST(dt AS timestamp) >= DATE 'DAY'",
  "t WHERE CAST(year || lpad(month, 2, '0') || day AS integer) >= CAST(replace('DAY', '-', '') AS integer)",
  "t WHERE CAST(year AS integer) * 10000 + CAST(month AS integer) * 100 + CAST(day AS integer) = CAST(replace('DAY', '-', '') AS integer)",
])("Athena's SQL, before DuckDB 2.0: %s", (from) =>
  expectOneRow(translate(`SELECT id FROM ${from.replaceAll("'DAY", `'${wanted}`)}`).sql, ["1.4", "1.5"]),
);

test.each([
  't WHERE dt = (SELECT max(dt) FROM "t$partitions") OR id = 1',
  "t WHERE dt = (SELECT max(dt) FROM \"t$partitions\" WHERE dt < '2020')",
  't WHERE dt < (SELECT max(dt) FROM "t$partitions")',
  't WHERE dt = (SELECT max(datehour) FROM "t$partitions")',
  't, (SELECT dt FROM staged) s WHERE s.dt = (SELECT max(dt) FROM "t$partitions")',
])("more than the newest partition is read for %s", (from) => {
  expect(translate(`SELECT id FROM ${from}`).sql).not.toContain("latest");
});
