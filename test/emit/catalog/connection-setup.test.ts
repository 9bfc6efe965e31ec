import { join } from "node:path";
import { expect, test } from "vitest";
import { connectionSetup, LOAD_HTTPFS } from "../../../src/emit/catalog/connection-setup.ts";
import { toSql } from "../../../src/emit/catalog/script.ts";
import { endpointOf } from "../../../src/emit/catalog/secrets.ts";
import { setThreads, threadsFor } from "../../../src/emit/catalog/thread-count.ts";
import { refreshCatalog } from "../../../src/index.ts";
import { domainOf } from "../../../src/storage/s3-store.ts";
import { awsLake } from "../../build/lakes.ts";
import { runCli } from "../../support/cli.ts";
import { duckdb, scratch } from "../../support/duckdb.ts";
import { ENGINES, engine } from "../../support/engines.ts";
import { fillWithOneRow, partitionOf, snapshotOf, tableOf, writeCatalog } from "../tables.ts";

const HOUR = 3_600_000;
const RECENT_ROWS = "SELECT count(*)::INT AS n FROM db.t WHERE _partition_time >= now() - INTERVAL 6 HOUR";

/** One row, in a partition that is two hours old. */
async function recentSnapshot() {
  const root = scratch();
  const partitions = [partitionOf(["1"], `${root}/1/`, ["a"], Date.now() - 2 * HOUR)];
  await fillWithOneRow(root, partitions);
  return snapshotOf(tableOf({ keys: { k: "int" }, partitions, timed: true }));
}

test.each(ENGINES)("in Tokyo, the script and the stored set-up find a recent partition on %s", async (version) => {
  const snapshot = await recentSnapshot();
  const path = await writeCatalog(join(scratch(), "c.duckdb"), snapshot);
  const file = await engine(version, { path, readOnly: true });
  await file.run("SET TimeZone = 'Asia/Tokyo'");
  expect(await file.rows(RECENT_ROWS)).toEqual([{ n: 0 }]);
  const [{ setup }] = await file.rows("SELECT options->>'setup' AS setup FROM _catalog.build");
  await file.run(setup);
  expect(await file.rows(RECENT_ROWS)).toEqual([{ n: 1 }]);

  const script = await engine(version);
  await script.run(`SET TimeZone = 'Asia/Tokyo'; ${toSql(snapshot)}`);
  expect(await script.rows(RECENT_ROWS)).toEqual([{ n: 1 }]);
});

test.each(ENGINES)("threads are raised as far as memory allows, and never lowered, on %s", async (version) => {
  const db = await engine(version);
  const threadsAfter = async (memory, threads, hasText = false) => {
    await db.run(`SET memory_limit = '${memory}'; SET threads = ${threads}; ${setThreads(hasText)}`);
    return (await db.rows("SELECT current_setting('threads')::INT AS threads"))[0].threads;
  };
  expect(await threadsAfter("100MiB", 2)).toBe(2);
  expect(await threadsAfter("1GiB", 2)).toBe(8);
  expect(await threadsAfter("1GiB", 12)).toBe(12);
  expect(await threadsAfter("2TiB", 2)).toBe(64);
  expect(await threadsAfter("1GiB", 2, true)).toBe(2);
  expect([await threadsAfter("4GiB", 2, true), threadsFor(4096, true)]).toEqual([19, 19]);
});

test.each(ENGINES)("DuckDB %s opens files on as many threads, where its version is given", async (version) => {
  const db = await engine(version);
  const [{ duckdbVersion }] = await db.rows('SELECT version() AS "duckdbVersion"');
  const tables = [tableOf({ buckets: [{ name: "lake", region: "eu-west-1" }] })];
  await db.run("SET memory_limit = '8GiB'; SET threads = 2");
  for (const statement of connectionSetup(tables, { duckdbVersion, secrets: false })) {
    if (!LOAD_HTTPFS.includes(statement)) await db.run(statement);
  }
  const pools = await db.rows(
    "SELECT value::INT AS size FROM duckdb_settings() WHERE name IN ('threads', 'async_threads')",
  );
  expect(pools.map(({ size }) => size >= 64)).toEqual(version === "2.0" ? [true, true] : [true]);
});

test("threads are set only for tables in S3, and can be left alone", () => {
  const remote = [tableOf({ buckets: [{ name: "lake", region: "eu-west-1" }] })];
  const text = tableOf({ format: { kind: "json", dialect: "openx" } });
  expect(connectionSetup([...remote, text])).toContain(setThreads(true));
  expect(connectionSetup(remote)).toContain(setThreads(false));
  expect(connectionSetup(remote, { settings: false })).not.toContain(setThreads(false));
  expect(connectionSetup([tableOf({})])).not.toContain(setThreads(false));
});

test("`setup` serves a catalog that stores no set-up", async () => {
  const path = await writeCatalog(join(scratch(), "c.duckdb"), await recentSnapshot());
  const earlier = await engine("1.5", { path });
  await earlier.run("UPDATE _catalog.build SET options = '{}'");
  await earlier.close();
  const { stdout } = await runCli(["setup", "--catalog", path]);
  const db = await duckdb({ path, readOnly: true });
  await db.run(`SET TimeZone = 'Asia/Tokyo'; ${stdout}`);
  expect(await db.rows(RECENT_ROWS)).toEqual([{ n: 1 }]);
});

test.each([
  ["eu-west-1", "s3.eu-west-1.amazonaws.com"],
  ["cn-north-1", "s3.cn-north-1.amazonaws.com.cn"],
  ["us-gov-west-1", "s3.us-gov-west-1.amazonaws.com"],
  ["us-iso-east-1", "s3.us-iso-east-1.c2s.ic.gov"],
  ["eusc-de-east-1", "s3.eusc-de-east-1.amazonaws.eu"],
])("a bucket in %s is at %s", async (region, host) => {
  expect(endpointOf({ name: "lake", region, ...(await domainOf(region)) }).host).toBe(host);
});

test("a bucket in China that was recorded with no domain is still found", () => {
  expect(endpointOf({ name: "lake", region: "cn-north-1" }).host).toBe("s3.cn-north-1.amazonaws.com.cn");
});

// httpfs exists here for 1.5 alone, but every version parses a secret before it looks for the extension.
test.each(ENGINES)("DuckDB %s parses every statement", async (version) => {
  const db = await engine(version);
  await db.run("SET autoload_known_extensions = false");
  const tables = [tableOf({ buckets: [{ name: "on.site", region: "eu-west-1", requesterPays: true }] })];
  const network = { caBundle: "/ca.pem", proxyFor: () => new URL("http://user:password@proxy:3128") };
  const keys = { accessKeyId: "key", secretAccessKey: "it's-secret" };
  const statements = [{ profile: "it's", network }, { keys }].flatMap((options) => connectionSetup(tables, options));
  expect(statements.length).toBeGreaterThan(10);
  for (const statement of statements) {
    await db
      .run(statement)
      .catch((error) =>
        expect(error.message, statement).toMatch(/exists in the (httpfs|aws) extension|httpfs.*not found/s),
      );
  }
});

test("the stored set-up gains a rebuild's new bucket, and loses none to a refresh", async () => {
  const lake = await awsLake();
  const storedScopes = async () =>
    (await lake.column("SELECT options->>'setup' FROM _catalog.build"))[0].match(/s3:\/\/\w+/g);
  lake.table("db.near");
  await lake.build();
  lake.aws.put("s3://far/t/a", "data");
  lake.table("db.far", [], { location: "s3://far/t/" });
  await lake.build();
  expect(await storedScopes()).toEqual(["s3://far", "s3://lake"]);
  await refreshCatalog({ ...lake.options, out: lake.out, tables: ["db.near"] });
  expect(await storedScopes()).toEqual(["s3://far", "s3://lake"]);
});
