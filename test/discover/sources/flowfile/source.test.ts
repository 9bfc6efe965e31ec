import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { defaultCatalogDb } from "../../../../src/discover/sources/flowfile/catalog-db.ts";
import { runCli } from "../../../support/cli.ts";
import { duckdb, scratch } from "../../../support/duckdb.ts";
import { fakeAws } from "../../../support/fake-aws.ts";
import { deltaTable, metaData, protocol, remove } from "../../metadata/delta-log.ts";
import { catalogOf, writeFiles } from "../glue/catalog.ts";
import { DEMO, SALES, writeFlowfileCatalog } from "./catalog-db.ts";

const ORDERS = [{ id: 1, status: "paid" }];

/** A folder with a Delta table whose one order was updated, and a legacy Parquet file. */
async function storage() {
  const folder = scratch();
  const delta = await deltaTable(join(folder, "orders_0a1b2c3d"));
  const columns = metaData({ id: "integer", status: "string" });
  delta.commit(0, protocol(), columns, await delta.add("old", "SELECT 1 AS id, 'new' AS status"));
  delta.commit(1, remove("old"), await delta.add("new", "SELECT 1 AS id, 'paid' AS status"));
  const legacy = join(folder, "_legacy.parquet");
  await (await duckdb()).writeParquet(legacy, "SELECT 'IE' AS Country, [1.5::DOUBLE] AS rates");
  const build = (tables, { old = false, ...options } = {}) =>
    catalogOf({ catalogDb: writeFlowfileCatalog(join(scratch(), "catalog.db"), tables, { old }), ...options });
  return { folder, orders: delta.root, legacy, build };
}

test.each([
  [{}, join(homedir(), ".flowfile/database/flowfile_catalog.db")],
  [{ FLOWFILE_DB_PATH: "/a.db", FLOWFILE_STORAGE_DIR: "/s", TESTING: "True" }, "/a.db"],
  [{ FLOWFILE_DB_PATH: "", FLOWFILE_STORAGE_DIR: "/s", FLOWFILE_MODE: "docker" }, "/s/database/flowfile_catalog.db"],
  [{ FLOWFILE_MODE: "docker" }, "/app/internal_storage/database/flowfile_catalog.db"],
  [{ FLOWFILE_STORAGE_DIR: "/s", TESTING: "True" }, "/s/temp/test_flowfile_catalog.db"],
])("the catalog is where Flowfile keeps it under %j", (env, path) => {
  expect(defaultCatalogDb(env)).toBe(path);
});

test("physical tables give their rows, and each other kind has its reason", async () => {
  const { folder, orders, legacy, build } = await storage();
  const tables = [
    { name: "orders", namespace_id: SALES, file_path: orders, description: "Orders", scd2_config: "{}" },
    { name: "rates", file_path: legacy, storage_format: "parquet" },
    { name: "loose", namespace_id: DEMO, file_path: orders },
    { name: "orphan", namespace_id: 99, file_path: orders },
    { name: "computed", table_type: "virtual" },
    { name: "unwritten" },
    { name: "deleted", file_path: join(folder, "gone") },
    { name: "emptied", file_path: folder },
    { name: "remote", file_path: "s3://lake/orders" },
    { name: "damaged", file_path: join(writeFiles(folder, { "cut.parquet": "PAR1" }), "cut.parquet") },
  ];
  const catalog = await build(tables, { delta: "snapshot" });
  expect(catalog.outcomes).toEqual({
    "Demo_sales analytics.orders": "built",
    "General_default.rates": "built",
    "Demo_main.loose": "built",
    "flowfile_main.orphan": "built",
    "General_default.computed": "skipped virtual",
    "General_default.unwritten": "skipped no-data",
    "General_default.deleted": "skipped no-data",
    "General_default.emptied": "skipped no-data",
    "General_default.remote": "skipped cloud",
    "General_default.damaged": "failed invalid-parquet",
  });
  expect(await catalog.rows('FROM "Demo_sales analytics".orders')).toEqual(ORDERS);
  expect(await catalog.rows("FROM General_default.rates")).toEqual([{ Country: "IE", rates: [1.5] }]);
  expect(catalog.tables[1]).toMatchObject({ definition: { comment: "Orders" }, notes: [{ code: "row-history" }] });
});

test("Delta tables are live unless a snapshot is asked for", async () => {
  const { orders, build } = await storage();
  expect((await build([{ name: "orders", file_path: orders }])).tables).toMatchObject([
    { definition: { format: { kind: "delta-scan" }, columns: [{ name: "id" }, { name: "status" }] }, partitions: [] },
  ]);
});

test("an old revision, one owner and a schema template", async () => {
  const { orders, build } = await storage();
  const tables = [1, 2].map((owner_id) => ({ name: `t${owner_id}`, owner_id, file_path: orders }));
  const options = { old: true, ownerId: 2, schemaTemplate: "ff_{schema}", delta: "snapshot" };
  const { outcomes, rows } = await build(tables, options);
  expect([outcomes, await rows("FROM ff_default.t2")]).toEqual([{ "ff_default.t2": "built" }, ORDERS]);
});

test("the longest mapped prefix wins, and only whole folder names match", async () => {
  const { folder, build } = await storage();
  const paths = [
    "/app/user_data/orders_0a1b2c3d",
    "C:\\Flowfile\\orders_0a1b2c3d",
    "/app/user_data_old/orders_0a1b2c3d",
  ];
  const pathMap = [`/app=${folder}/elsewhere`, `/app/user_data/=${folder}`, `C:\\Flowfile=${folder}/`];
  const tables = paths.map((file_path, index) => ({ name: `t${index}`, file_path }));
  const { rows, problems } = await build(tables, { pathMap, delta: "snapshot" });
  for (const view of ["t0", "t1"]) expect(await rows(`FROM General_default.${view}`)).toEqual(ORDERS);
  expect(problems).toMatchObject([{ table: "t2", message: expect.stringContaining("elsewhere/user_data_old/") }]);
  await expect(build(tables, { pathMap: ["/app"] })).rejects.toThrow(/is not FROM=TO/);
});

test("cloud tables are read when asked for, if they are in S3", async () => {
  const [aws, { orders, build }] = [await fakeAws(), await storage()];
  aws.putFolder("s3://lake/orders/", orders);
  const tables = ["s3a://lake/orders", "gs://lake/orders"].map((file_path, index) => ({
    name: `t${index}`,
    file_path,
  }));
  const { outcomes, rows } = await build(tables, { includeCloud: true, endpointUrl: aws.endpoint, delta: "snapshot" });
  expect(outcomes).toEqual({ "General_default.t0": "built", "General_default.t1": "skipped unsupported-location" });
  expect(await rows("SELECT path FROM _catalog.files")).toEqual([{ path: "s3://lake/orders/new" }]);
});

test("names that differ only in case clash, and both sides are named", async () => {
  const { orders, legacy, build } = await storage();
  const tables = [
    { name: "Orders", file_path: orders },
    { name: "orders", file_path: legacy },
  ];
  await expect(build(tables)).rejects.toThrow(/General_default\.Orders .*General_default\.orders /);
});

test("a catalog that is absent or is something else is an error", async () => {
  const folder = writeFiles(scratch(), {
    "notes.db": "not a database, but long enough to have a header",
    "empty.db": "",
  });
  await expect(catalogOf({ catalogDb: join(folder, "absent.db") })).rejects.toThrow(/no Flowfile catalog at/);
  for (const name of ["notes.db", "empty.db"]) {
    await expect(catalogOf({ catalogDb: join(folder, name) })).rejects.toThrow(/cannot be read as a Flowfile catalog/);
  }
});

test("--flowfile builds from the storage folder, changes nothing there and copies no secret", async () => {
  const { folder, orders } = await storage();
  const path = writeFlowfileCatalog(join(folder, "database/flowfile_catalog.db"), [
    { name: "orders", file_path: orders },
  ]);
  const before = readFileSync(path);
  const result = await runCli(["attach", "--flowfile", "--delta", "snapshot"], {
    env: { FLOWFILE_STORAGE_DIR: folder },
  });
  expect(result.code, result.stderr).toBe(0);
  const { run, rows } = await duckdb();
  await run(result.stdout);
  expect(await rows("FROM General_default.orders")).toEqual(ORDERS);
  expect([result.stdout.includes("hunter2"), before.equals(readFileSync(path))]).toEqual([false, true]);
});
