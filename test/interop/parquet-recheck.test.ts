// What rechecking large Parquet files' types asks of S3, through the real `duckdb` program.
import { join } from "node:path";
import { expect, test } from "vitest";
import { buildCatalog } from "../../src/index.ts";
import { DOUBLE, enlarged, INT64, parquetBytes } from "../emit/readers/parquet-files.ts";
import { scratch } from "../support/duckdb.ts";
import { CREDENTIALS, DEFAULT_REGION } from "../support/fake-aws/settings.ts";
import { fakeAws } from "../support/fake-aws.ts";
import { partitionRecord, tableRecord } from "../support/glue-records.ts";
import { duckdbCli } from "./support/duckdb-cli.ts";

test("the recheck makes no request of its own, and catches an overwritten file that a query opens", async () => {
  const aws = await fakeAws();
  const table = tableRecord({ name: "t", location: "s3://lake/t/", columns: { v: "bigint" }, keys: { p: "int" } });
  aws.addTable("d", table, [partitionRecord(table, ["1"]), partitionRecord(table, ["2"])]);
  const put = (part, type, value) => aws.put(`s3://lake/t/p=${part}/a`, enlarged(parquetBytes({ v: [type, [value]] })));
  put(1, INT64, 1n);
  put(2, INT64, 2n);
  const out = join(scratch(), "catalog.duckdb");
  const access = { endpointUrl: aws.endpoint, region: DEFAULT_REGION, credentials: CREDENTIALS };
  await buildCatalog({ ...access, out, cache: false, secrets: false });
  const query = (text) => duckdbCli(text, { database: out, secret: aws.secretSql });
  async function requestsOf(text) {
    aws.clearRequests();
    expect(await query(text)).toEqual([{ v: 1 }]);
    return aws.requests.map(({ operation, key }) => `${operation} ${key}`).sort();
  }

  put(2, DOUBLE, 19.99);
  const plain = await requestsOf("SELECT v FROM read_parquet('s3://lake/t/p=1/a')");
  expect(await requestsOf("SELECT v FROM d.t WHERE p = 1")).toEqual(plain);
  for (const ending of ["WHERE p = 2", "LIMIT 1"]) {
    await expect(query(`SELECT v FROM d.t ${ending}`)).rejects.toThrow("column v has another type in some file");
  }
});
