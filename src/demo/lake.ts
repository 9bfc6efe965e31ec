import { mkdir, readdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { withEngine } from "../duckdb/engine.ts";
import { sql, text } from "../duckdb/sql.ts";
import { UsageError } from "../model/errors.ts";

const RECORDS = "demo-glue.json";
const REGIONS = ["eu", "us"];

const ACCESS_LOG = sql`
  SELECT time, ['shop', 'api', 'www'][1 + n % 3] || '.example.com' AS host,
    CASE WHEN n % 5 = 0 THEN 'POST' ELSE 'GET' END AS method,
    ['/', '/cart', '/search', '/login'][1 + n % 4] AS path, 'HTTP/1.1' AS http,
    (CASE WHEN n % 23 = 0 THEN 500 WHEN n % 11 = 0 THEN 404 ELSE 200 END)::SMALLINT AS code,
    strftime(time, '%Y') AS "year", strftime(time, '%m') AS "month",
    strftime(time, '%d') AS "day", strftime(time, '%H') AS "hour"
  FROM (SELECT n, TIMESTAMP '2024-12-28' + to_seconds(n * 30) AS time FROM range(7 * 24 * 120) AS numbers(n))`;

const ORDERS = sql`
  SELECT 9000 + n AS order_id, (5 + n * 37 % 200)::DECIMAL(10, 2) AS total,
    string_split(${text(REGIONS.join())}, ',')[1 + n % ${REGIONS.length}] AS region
  FROM range(500) AS numbers(n)`;

/** In Athena's SQL, where dividing integers gives an integer. */
export const ATHENA_VIEW = {
  name: "error_rates",
  sql: "SELECT host, 100 * count_if(code >= 500) / count(*) AS percent FROM accesslog GROUP BY 1",
  columns: [
    { name: "host", type: "varchar" },
    { name: "percent", type: "bigint" },
  ],
};

/** Writes Parquet files and the Glue records that describe them, and gives the records' path. */
export async function writeDemoLake(folder: string): Promise<string> {
  await mkdir(join(folder, "lake"), { recursive: true });
  const records = join(folder, RECORDS);
  await writeFile(records, `${JSON.stringify(glueRecords(), null, 2)}\n`);
  await withEngine(async (connection) => {
    const options = sql`FORMAT parquet, OVERWRITE_OR_IGNORE`;
    const target = (table: string) => text(join(folder, "lake", table));
    await connection.run(sql`SET threads = 1; SET partitioned_write_max_open_files = 200;
      COPY (${ACCESS_LOG}) TO ${target("accesslog")} (${options}, PARTITION_BY ("year", "month", "day", "hour"));
      COPY (${ORDERS}) TO ${target("orders")} (${options}, PARTITION_BY (region))`);
  });
  return records;
}

/** The demo writes only into a new or empty folder, or one of its own. */
export async function claimDemoFolder(folder: string): Promise<void> {
  await mkdir(folder, { recursive: true });
  const entries = await readdir(folder);
  if (entries.length > 0 && !entries.includes(RECORDS)) {
    throw new UsageError(`${folder} holds files that are not the demo's; name a new or empty folder with --folder.`);
  }
}

function glueRecords() {
  const columns = (list: string) =>
    list.split(", ").map((column) => ({ Name: column.split(" ")[0], Type: column.split(" ")[1] }));
  const parquet = (Location: string, list: string) => ({
    Location,
    Columns: columns(list),
    InputFormat: "org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat",
    SerdeInfo: { SerializationLibrary: "org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe" },
  });
  const ranges = { year: "2024,2025", month: "1,12", day: "1,31", hour: "0,23" };
  const projection = Object.entries(ranges).flatMap(([key, range]) => [
    [`projection.${key}.type`, "integer"],
    [`projection.${key}.range`, range],
    ...(key === "year" ? [] : [[`projection.${key}.digits`, "2"]]),
  ]);
  const view = JSON.stringify({ originalSql: ATHENA_VIEW.sql, schema: "web", columns: ATHENA_VIEW.columns });
  const orderColumns = "order_id bigint, total decimal(10,2)";
  return {
    TableList: [
      {
        DatabaseName: "web",
        Name: "accesslog",
        Description: "Requests, as Firehose delivers them: one folder an hour",
        StorageDescriptor: parquet(
          "lake/accesslog/",
          "time timestamp, host string, method string, path string, http string, code smallint",
        ),
        PartitionKeys: columns("year smallint, month tinyint, day tinyint, hour tinyint"),
        Parameters: { "projection.enabled": "true", ...Object.fromEntries(projection) },
      },
      {
        DatabaseName: "sales",
        Name: "orders",
        Description: "Orders, with a registered partition for each region",
        StorageDescriptor: parquet("lake/orders/", orderColumns),
        PartitionKeys: columns("region string"),
      },
      {
        DatabaseName: "web",
        Name: ATHENA_VIEW.name,
        TableType: "VIRTUAL_VIEW",
        ViewOriginalText: `/* Presto View: ${Buffer.from(view).toString("base64")} */`,
      },
    ],
    Partitions: REGIONS.map((region) => ({
      DatabaseName: "sales",
      TableName: "orders",
      Values: [region],
      StorageDescriptor: parquet(`lake/orders/region=${region}/`, orderColumns),
    })),
  };
}
