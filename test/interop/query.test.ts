import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { S3 } from "@aws-sdk/client-s3";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { runCli } from "../support/cli.ts";
import { duckdb, scratch } from "../support/duckdb.ts";
import { fakeAws } from "../support/fake-aws.ts";
import { projection, tableRecord } from "../support/glue-records.ts";
import { runProgram } from "../support/process.ts";
import { startCountingProxy } from "./support/counting-proxy.ts";
import { duckdbCli, duckdbPrefix } from "./support/duckdb-cli.ts";
import { startMinio } from "./support/servers.ts";

const WEEK = "SELECT id, dt FROM glue.web.clicks WHERE strptime(dt, '%Y/%m/%d') >= '2024-03-02' ORDER BY id";

let minio, httpfs;

beforeAll(async () => {
  minio = await startMinio();
  const prefix = await duckdbPrefix();
  httpfs = {
    DUCKDB_PREFIX: prefix,
    LD_PRELOAD: join(prefix, "lib/libstdc++.so.6"),
    NODE_OPTIONS: `--import ${new URL("support/with-httpfs.mjs", import.meta.url)}`,
  };
});

afterAll(() => minio?.stop());

async function parquet(id) {
  const file = join(scratch(), "rows.parquet");
  await (await duckdb()).writeParquet(file, `SELECT ${id} AS id`);
  return readFileSync(file);
}

function clicks(bucket) {
  const dt = { type: "date", format: "yyyy/MM/dd", range: "2024/03/01,2024/03/03" };
  const parameters = projection({ dt }, `s3://${bucket}/\${dt}/`);
  return tableRecord({ name: "clicks", location: `s3://${bucket}/`, keys: { dt: "string" }, parameters });
}

/** Three days in a new bucket of MinIO, which checks signatures. */
async function setUp(Bucket) {
  const s3 = new S3(minio.clientConfig);
  await s3.createBucket({ Bucket });
  const put = async (Key, id) => s3.putObject({ Bucket, Key, Body: await parquet(id) });
  for (const day of [1, 2, 3]) await put(`2024/03/0${day}/a`, day);
  const glue = await fakeAws();
  glue.addTable("web", clicks(Bucket));
  const proxy = await startCountingProxy(minio.endpoint);
  onTestFinished(proxy.stop);
  const env = { ...proxy.env, AWS_ENDPOINT_URL_GLUE: glue.endpoint, XDG_CACHE_HOME: scratch() };
  return { proxy, env, put, remove: (Key) => s3.deleteObject({ Bucket, Key }) };
}

test("query reads S3 with the SDK's credentials, and recovers from a compaction", async () => {
  const { proxy, env, put, remove } = await setUp("queried");
  const query = () => runCli(["query", "--csv", WEEK], { env: { ...env, ...httpfs } });
  expect(await query()).toMatchObject({ code: 0, stdout: "id,dt\n2,2024/03/02\n3,2024/03/03\n" });
  expect(proxy.opened()).toEqual(["s3://queried/2024/03/02/a", "s3://queried/2024/03/03/a"]);

  await put("2024/03/03/compacted", 30);
  await remove("2024/03/03/a");
  expect(await query()).toMatchObject({
    code: 0,
    stdout: "id,dt\n2,2024/03/02\n30,2024/03/03\n",
    stderr: expect.stringContaining("listing again"),
  });
});

test("the duckdb CLI runs the script from rewrite under the user's own secret, and lists nothing", async () => {
  const { proxy, env } = await setUp("rewritten");
  const init = join(scratch(), "script.sql");
  const { stdout } = await runCli(["rewrite", WEEK], { env });
  writeFileSync(init, stdout);
  proxy.clearRequests();
  expect(await duckdbCli(`.read ${init}`, { secret: proxy.secretSql })).toEqual([
    { id: 2, dt: "2024/03/02" },
    { id: 3, dt: "2024/03/03" },
  ]);
  expect(proxy.count({ operation: "ListObjectsV2" })).toBe(0);
  expect(proxy.opened()).toHaveLength(2);
});

test("query and rewrite find the newest day in S3 from one file, and rewrite keeps all where it cannot read", async () => {
  const { proxy, env } = await setUp("newest");
  const newest = "SELECT id FROM glue.web.clicks WHERE dt = (SELECT max(dt) FROM glue.web.clicks)";
  const withHttpfs = { env: { ...env, ...httpfs } };
  expect(await runCli(["query", "--csv", newest], withHttpfs)).toMatchObject({ code: 0, stdout: "id\n3\n" });
  const script = join(scratch(), "script.sql");
  writeFileSync(script, (await runCli(["rewrite", newest], withHttpfs)).stdout);
  expect(await duckdbCli(`.read ${script}`, { secret: proxy.secretSql })).toEqual([{ id: 3 }]);
  expect(proxy.opened()).toEqual(["s3://newest/2024/03/03/a"]);

  const { stdout, stderr } = await runCli(["rewrite", newest], { env: { ...env, HOME: scratch() } });
  expect(stderr).toContain("A subquery or join prunes no files here");
  writeFileSync(script, stdout);
  expect(await duckdbCli(`.read ${script}`, { secret: proxy.secretSql })).toEqual([{ id: 3 }]);
});

test("a program on DuckDB 1.5 reads S3 through attachCatalog and GlueTableCache", async () => {
  const { env } = await setUp("attached");
  const input = `
    import { DuckDBInstance } from "@duckdb/node-api";
    import { attachCatalog, GlueTableCache } from "${new URL("../../src/index.ts", import.meta.url)}";
    const connection = await (await DuckDBInstance.create()).connect();
    const print = async (query) => console.log((await connection.runAndReadAll(query)).getRows().join(" "));
    const credentials = { accessKeyId: process.env.AWS_ACCESS_KEY_ID, secretAccessKey: process.env.AWS_SECRET_ACCESS_KEY };
    await attachCatalog(connection, { credentials });
    await print(${JSON.stringify(WEEK)});
    const cache = new GlueTableCache({ credentials });
    await print(await cache.convertGlueTableQuery(${JSON.stringify(WEEK)}));
    await cache.close();`;
  const args = ["--import", "tsx", "--input-type=module"];
  const printed = await runProgram(process.execPath, args, { env: { ...env, ...httpfs }, input });
  expect(printed).toBe("2,2024/03/02 3,2024/03/03\n".repeat(2));
});

test("query signs for the bucket's region, and shows no credential when it is denied", async () => {
  const aws = await fakeAws();
  aws.addBucket("far", { region: "eu-west-1" });
  aws.put("s3://far/2024/03/02/a", await parquet(2));
  aws.addTable("web", clicks("far"));
  const keys = { AWS_ACCESS_KEY_ID: "AKIAHUSH", AWS_SECRET_ACCESS_KEY: "secret-HUSH", AWS_SESSION_TOKEN: "token-HUSH" };
  const query = () => runCli(["query", "--json", WEEK], { env: { ...aws.env, ...keys, ...httpfs } });

  expect(JSON.parse((await query()).stdout)).toEqual([{ id: 2, dt: "2024/03/02" }]);
  const read = aws.requests.findLast(({ key }) => key);
  expect(read).toMatchObject({ region: "eu-west-1", headers: { "x-amz-security-token": "token-HUSH" } });

  aws.intercept(({ key }) => (key ? "deny" : undefined));
  const denied = await query();
  expect(denied).toMatchObject({ code: 1, stdout: "", stderr: expect.stringContaining("403") });
  expect(denied.stderr).not.toContain("HUSH");
});
