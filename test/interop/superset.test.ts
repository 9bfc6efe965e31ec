import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { runCli } from "../support/cli.ts";
import { duckdb, scratch } from "../support/duckdb.ts";
import { fakeAws } from "../support/fake-aws.ts";
import { fakeSignIn } from "../support/fake-sign-in.ts";
import { partitionRecord, projection, tableRecord } from "../support/glue-records.ts";
import { withCliOnPath } from "./support/cli-on-path.ts";
import { duckdbCli } from "./support/duckdb-cli.ts";
import { startSuperset } from "./support/superset.ts";

const guide = readFileSync(new URL("../../examples/superset.md", import.meta.url), "utf8");
const DASHBOARD_LOADS = Number(process.env.DASHBOARD_LOADS ?? 5);

// One test, because Superset is slow to start.
test("Superset gives right totals through a busy dashboard, expired credentials and rebuilds", async () => {
  const folder = scratch();
  const worker = {};
  const starting = startSuperset(join(folder, "home"), new Promise((resolve) => Object.assign(worker, { resolve })));
  onTestFinished(async () => {
    worker.resolve({});
    await (await starting).stop();
  }, 600_000);
  const [aws, db] = await Promise.all([fakeAws(), duckdb()]);
  const signIn = await fakeSignIn(aws);
  const env = { ...signIn.env, ...signIn.sources.role };
  const cli = async (...args) => {
    const result = await runCli(args, { env, cwd: folder });
    expect(result.code, result.stderr).toBe(0);
  };

  async function put(path, query) {
    await db.writeParquet(join(folder, "rows"), query);
    aws.put(`s3://lake/${path}`, readFileSync(join(folder, "rows")));
  }
  const rows = (count) => `SELECT range::INT AS id, [1] AS tags FROM range(${count})`;
  // Day N has N rows.
  for (const day of [1, 2, 3, 4, 5]) await put(`events/2024/01/0${day}/a`, rows(day));
  await put("other/a", rows(7));
  const days = projection(
    { day: { type: "date", format: "yyyy/MM/dd", range: "2024/01/01,NOW" } },
    "s3://lake/events/${day}/",
  );
  const columns = [
    { Name: "id", Type: "int", Comment: "no: 2024-01-01\n\u0085'é'" },
    { Name: "tags", Type: "array<int>" },
  ];
  const events = { location: "s3://lake/events/", columns, keys: { day: "string" }, parameters: days };
  aws.addTable("web", tableRecord({ name: "events", Description: "Clicks", ...events }));
  aws.addTable("web", tableRecord({ name: "twin", ...events }));
  aws.addTable("my-shop", tableRecord({ name: "twin", location: "s3://lake/other/" }));

  // One row a day, in a file for each month.
  for (const month of ["01", "02", "03"]) {
    const start = `TIMESTAMP '2024-${month}-01 12:00'`;
    await put(
      `orders/month=2024-${month}/a`,
      `FROM range(${start}, ${start} + INTERVAL 1 MONTH, INTERVAL 1 DAY) t(sold_at)`,
    );
  }
  const orders = tableRecord({
    name: "orders",
    location: "s3://lake/orders/",
    columns: { sold_at: "timestamp" },
    keys: { month: "string" },
  });
  aws.addTable(
    "web",
    orders,
    ["2024-01", "2024-02", "2024-03"].map((month) => partitionRecord(orders, [month])),
  );

  await cli("build", "--out", "catalog.duckdb");
  const view = "CREATE VIEW web.early AS SELECT sold_at, month FROM web.orders WHERE day(sold_at) <= 2";
  await duckdbCli(`ATTACH '${folder}/catalog.duckdb'; USE catalog; ${view}`, {
    secret: aws.secretSql.replace("'testing'", "'key-of-user'"),
  });
  await cli("build", "--out", "catalog.duckdb", "--versioned");
  // conda-forge has no aws extension, so DuckDB cannot sign in itself.
  await cli("superset", "--catalog", "catalog.duckdb", "--out", "bundle.zip", "--with-keys");
  const clock = join(folder, "clock");
  writeFileSync(clock, "0");
  const [, importLine] = /^```python\n(import superset_glue)$/m.exec(guide);
  worker.resolve({
    config: `${importLine}\nsuperset_glue.monotonic = lambda: float(open(${JSON.stringify(clock)}).read())`,
    env: { ...env, PYTHONPATH: folder, PATH: withCliOnPath(folder), TZ: "Asia/Tokyo" },
  });
  const superset = await starting;

  await superset.importBundle(join(folder, "bundle.zip"));
  await superset.importBundle(join(folder, "bundle.zip"));
  const ids = await superset.datasetIds();
  expect(Object.keys(ids).sort()).toEqual([
    "early",
    "events",
    "events$partitions",
    "my-shop.twin",
    "orders",
    "orders$partitions",
    "twin$partitions",
    "web.twin",
  ]);
  const { result: dataset } = await superset.api(`dataset/${ids.events}`);
  expect(dataset).toMatchObject({ description: "Clicks", main_dttm_col: "_partition_time", cache_timeout: 300 });
  expect(dataset.columns.filter((column) => column.is_dttm).map((column) => column.column_name)).toEqual([
    "_partition_time",
  ]);
  expect(dataset.columns.find((column) => column.column_name === "id").description).toBe(columns[0].Comment);

  const chart = (name, range, groups) => superset.chart(ids[name], { range, groups });

  for (const name of ["events", "web.twin"]) {
    aws.clearRequests();
    expect(await chart(name, "2024-01-02 : 2024-01-04", ["day"])).toEqual([
      { day: "2024/01/02", count: 2 },
      { day: "2024/01/03", count: 3 },
    ]);
    expect(new Set(aws.requests.map((request) => request.key))).toEqual(
      new Set(["events/2024/01/02/a", "events/2024/01/03/a"]),
    );
  }
  expect(await chart("my-shop.twin")).toEqual([{ count: 7 }]);

  aws.clearRequests();
  const { result: values } = await superset.api(`datasource/table/${ids.events$partitions}/column/day/values/`);
  expect(values.sort()).toEqual([1, 2, 3, 4, 5].map((day) => `2024/01/0${day}`));
  expect(aws.requests).toEqual([]);

  // By the partition's start, these 30 days would be the 31 of March.
  const last30Days = "2024-02-15 : 2024-03-16";
  expect(await chart("orders", last30Days)).toEqual([{ count: 30 }]);
  expect(await chart("early", last30Days)).toEqual([{ count: 2 }]);

  const sql =
    "SELECT current_setting('TimeZone') AS zone, current_setting('threads') AS threads, current_setting('memory_limit') AS memory";
  const { data: settings } = await superset.api("sqllab/execute/", { database_id: dataset.database.id, sql });
  expect(settings).toEqual([{ zone: "UTC", threads: 32, memory: "4.0 GiB" }]);

  for (let load = 0; load < DASHBOARD_LOADS; load++) {
    const daily = [1, 2, 3, 4, 5].map((day) => chart("events", `2024-01-0${day} : 2024-01-0${day + 1}`));
    const charts = await Promise.all([...daily, chart("orders", last30Days)]);
    expect(charts.flat().map(({ count }) => count)).toEqual([1, 2, 3, 4, 5, 30]);
  }
  expect(superset.output.stderr.match(/Booting worker/g)).toHaveLength(1);

  // An hour passes.
  signIn.expireAll();
  await expect(chart("my-shop.twin")).rejects.toThrow("HTTP 400");
  writeFileSync(clock, "3600");
  expect(await chart("my-shop.twin")).toEqual([{ count: 7 }]);

  // One query holds the old file open from before two rebuilds until after the new rows are seen.
  let release;
  const released = new Promise((resolve) => {
    release = resolve;
  });
  const held = new Promise((resolve) => {
    aws.intercept(async ({ key }) => {
      if (key !== "events/2024/01/01/a") return;
      resolve();
      await released;
    });
  });
  const slow = chart("events", "2024-01-01 : 2024-01-02");
  await held;
  for (const [file, count] of [
    ["b", 15],
    ["c", 25],
  ]) {
    await put(`events/2024/01/05/${file}`, rows(10));
    await cli("build", "--out", "catalog.duckdb");
    expect(await chart("events", "2024-01-05 : 2024-01-06")).toEqual([{ count }]);
  }
  release();
  expect(await slow).toEqual([{ count: 1 }]);
});
