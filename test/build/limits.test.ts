import { join } from "node:path";
import { expect, test } from "vitest";
import { tableStatements } from "../../src/emit/views/table-objects.ts";
import { partitionOf, tableOf } from "../emit/tables.ts";
import { runCli } from "../support/cli.ts";
import { duckdb, scratch } from "../support/duckdb.ts";
import { fakeAws } from "../support/fake-aws.ts";
import { tableRecord } from "../support/glue-records.ts";
import { awsLake } from "./lakes.ts";

test("tables past the limits on files and nesting fail within a small heap, and the rest are built", async () => {
  const aws = await fakeAws({ log: false });
  const keyAt = (index) => `t/${String(index).padStart(9, "0")}.parquet`;
  aws.addBucket("huge", { generated: { count: 500_000_000, keyAt, body: Buffer.alloc(20), modified: 0 } });
  aws.put("s3://lake/small/a", Buffer.alloc(20));
  const deep = `${"array<".repeat(20_000)}int${">".repeat(20_000)}`;
  aws.addTable("db", tableRecord({ name: "huge", location: "s3://huge/t/" }));
  aws.addTable("db", tableRecord({ name: "deep", location: "s3://lake/small/", columns: { deep } }));
  aws.addTable("db", tableRecord({ name: "small", location: "s3://lake/small/" }));

  const out = join(scratch(), "catalog.duckdb");
  const env = { ...aws.env, NODE_OPTIONS: "--max-old-space-size=200" };
  const { code, stderr } = await runCli(["build", "--out", out, "--max-files", "50000"], { env });
  expect(code, stderr).toBe(3);
  expect(stderr).toMatch(/db\.huge: .*50,000.*--max-files/);
  expect(stderr).toMatch(/db\.deep: .*32/);
  expect(aws.count("ListObjectsV2")).toBeLessThan(200);
  const db = await duckdb({ path: out, readOnly: true });
  expect(await db.rows("SELECT table_name FROM _catalog.tables")).toEqual([{ table_name: "small" }]);
});

test("a table of 100 MB of paths is built, and read back when it fails", { timeout: 180_000 }, async () => {
  const lake = await awsLake({ log: false });
  const keyAt = (index) => `t/${String(index).padStart(6, "0")}${"x".repeat(994)}`;
  lake.aws.addBucket("long", { generated: { count: 100_000, keyAt, body: Buffer.alloc(20), modified: 0 } });
  lake.table("db.t", [], { location: "s3://long/t/" });
  await lake.build();
  lake.aws.fail("ListObjectsV2", "deny");
  const { tables, changes } = await lake.build();
  expect(tables).toMatchObject([{ stale: true, files: 100_000 }]);
  expect(changes).toMatchObject({ filesAdded: 0, filesRemoved: 0 });
});

test("a table whose paths do not fit in one statement fails by itself", () => {
  const long = "x".repeat(1000);
  const names = ["a", "b"].map((edge) => edge + long + edge);
  const partition = partitionOf(
    [],
    "/t/",
    Array.from({ length: 600_000 }, (_, index) => names[index % 2]),
  );
  expect(() => tableStatements(tableOf({ partitions: [partition] }), {})).toThrow(/600,000 files.*500 MB/);
});
