// A small company's lake: orders in Iceberg, clicks from Firehose, CloudTrail, a cost report, and dbt's views over them.
import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { gzipSync } from "node:zlib";
import { Glue } from "@aws-sdk/client-glue";
import { S3 } from "@aws-sdk/client-s3";
import { athenaView } from "../build/views/athena-views.ts";
import { readScenario, writeObjects } from "../scenarios/lake.ts";
import { projection, tableRecord } from "../support/glue-records.ts";

const [TRAIL, COSTS, FIREHOSE] = ["01-cloudtrail", "10-cost-and-usage", "13-firehose-json"].map(readScenario);

function shapeOf(scenario, name) {
  const { DatabaseName: _, ...record } = scenario.tables.find(({ Name }) => Name === name);
  return record;
}

const TABLES = {
  "web.clicks": shapeOf(FIREHOSE, "two_keys"),
  "audit.cloudtrail": shapeOf(TRAIL, "projected"),
  // Projected, since moto's answer to BatchGetPartition lacks a field that Trino needs.
  "billing.costs": {
    ...shapeOf(COSTS, "main"),
    Parameters: projection(
      {
        year: { type: "integer", range: "2026,2026" },
        month: { type: "integer", range: "1,12" },
      },
      "s3://billing/cur/main/main/year=${year}/month=${month}/",
    ),
  },
};

const view = (sql, columns) => tableRecord({ columns: {}, ...athenaView(sql, columns, { owner: "dbt" }) });

const VIEWS = {
  "marts.stg_orders": view(
    `WITH source AS (SELECT * FROM "awsdatacatalog"."shop"."orders")
     SELECT id AS order_id, CAST(placed_at AS date) AS order_date, cents FROM source WHERE status <> 'test'`,
    { order_id: "bigint", order_date: "date", cents: "bigint" },
  ),
  "marts.stg_clicks": view(
    `SELECT userid AS user_id, props.page AS page, CAST(date_parse(day, '%Y/%m/%d') AS date) AS click_date
     FROM "awsdatacatalog"."web"."clicks"`,
    { user_id: "varchar", page: "varchar", click_date: "date" },
  ),
  // Athena divides whole numbers to a whole number, and DuckDB would not.
  "marts.daily_sales": view(
    `WITH sales AS (
       SELECT order_date, count(*) AS orders, sum(cents) AS cents FROM "awsdatacatalog"."marts"."stg_orders" GROUP BY 1
     ), visits AS (
       SELECT click_date, count(*) AS clicks FROM "awsdatacatalog"."marts"."stg_clicks" GROUP BY 1
     )
     SELECT order_date, orders, cents, cents / clicks AS cents_per_click
     FROM sales LEFT JOIN visits ON order_date = click_date`,
    { order_date: "date", orders: "bigint", cents: "bigint", cents_per_click: "bigint" },
  ),
  "marts.team_costs": view(
    `SELECT coalesce(nullif(resource_tags_user_team, ''), 'untagged') AS team, sum(line_item_unblended_cost) AS cost
     FROM "awsdatacatalog"."billing"."costs" GROUP BY 1`,
    { team: "varchar", cost: "double" },
  ),
  "audit.bucket_calls": view(
    `SELECT json_extract_scalar(requestparameters, '$.bucketName') AS bucket, useridentity.type AS caller
     FROM "awsdatacatalog"."audit"."cloudtrail" WHERE eventname LIKE '%Bucket%'`,
    { bucket: "varchar", caller: "varchar" },
  ),
};

/** In each of these hours, Firehose delivered a file of three clicks for each page. */
const HOURS = ["13", "14", "15"].flatMap((day) => ["08", "09"].map((hour) => `events/2026/03/${day}/${hour}/`));
const PAGES = ["/", "/cart"];

function clicksOf(page) {
  const users = ["u-1", "u-2", "u-3"];
  return users.map((userId) => `${JSON.stringify({ userId, props: { page }, "app.version": "2.1" })}\n`).join("");
}

/** Order N is of N dollars, and was placed on March 13, 14 or 15 as N % 3 is 0, 1 or 2. Order 1 is a test. */
const orders = (first, last) => `
  SELECT id, IF(id = 1, 'test', 'paid') AS status, id * 100 AS cents,
    date_add('day', id % 3, TIMESTAMP '2026-03-13 09:30:00.000001') AS placed_at
  FROM UNNEST(sequence(${first}, ${last})) AS ids(id)`;

/** Everything but the orders. `folder` is for the objects on their way to S3. */
export async function fillLake({ moto, minio }, folder) {
  const s3 = new S3(minio.clientConfig);
  for (const Bucket of ["trail", "billing", "stream", "warehouse"]) await s3.createBucket({ Bucket });
  await writeObjects({ ...TRAIL.files, ...COSTS.files }, folder, "s3://");
  for (const entry of readdirSync(folder, { recursive: true, withFileTypes: true })) {
    if (!entry.isFile()) continue;
    const path = join(entry.parentPath, entry.name);
    const [Bucket, ...key] = relative(folder, path).split("/");
    await s3.putObject({ Bucket, Key: key.join("/"), Body: readFileSync(path) });
  }
  for (const hour of HOURS) {
    for (const [index, page] of PAGES.entries()) {
      await s3.putObject({ Bucket: "stream", Key: `${hour}clicks-${index}`, Body: clicksOf(page) });
    }
  }

  const glue = new Glue(moto.clientConfig);
  for (const Name of ["shop", "web", "audit", "billing", "marts"])
    await glue.createDatabase({ DatabaseInput: { Name } });
  for (const [name, record] of Object.entries({ ...TABLES, ...VIEWS })) {
    const [DatabaseName, Name] = name.split(".");
    await glue.createTable({ DatabaseName, TableInput: { ...record, Name } });
  }
}

/** Orders 1 to 12 come in two batches. Order 12 is then deleted, which leaves a delete file. */
export async function writeOrders(trino) {
  const properties = "location = 's3://warehouse/orders', format = 'PARQUET', partitioning = ARRAY['day(placed_at)']";
  await trino.rows(`CREATE TABLE iceberg.shop.orders WITH (${properties}) AS ${orders(1, 6)}`);
  await trino.rows(`INSERT INTO iceberg.shop.orders ${orders(7, 12)}`);
  await trino.rows("DELETE FROM iceberg.shop.orders WHERE id = 12");
}

/** The nightly job: one file for each day of orders and each hour of clicks. Only Iceberg keeps the old files. */
export async function compact({ minio, trino }) {
  await trino.rows("ALTER TABLE iceberg.shop.orders EXECUTE optimize");
  const s3 = new S3(minio.clientConfig);
  for (const hour of HOURS) {
    await s3.putObject({ Bucket: "stream", Key: `${hour}compacted.gz`, Body: gzipSync(PAGES.map(clicksOf).join("")) });
    for (const index of PAGES.keys()) await s3.deleteObject({ Bucket: "stream", Key: `${hour}clicks-${index}` });
  }
}
