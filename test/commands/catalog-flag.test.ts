import { expect, test } from "vitest";
import { awsLake } from "../build/lakes.ts";
import { runCli } from "../support/cli.ts";

test.each([
  ["s3://lake/catalog.duckdb", "build", /^glue-duckdb: Superset opens a local file.*--server-path/],
  ["init.sql", "attach", /^glue-duckdb: Superset cannot open the script init\.sql/],
])("the commands that read a catalog take %s", async (catalog, builder, supersetSays) => {
  const lake = await awsLake();
  lake.table("db.t", ["a", "b"]);
  const cli = (...args) => runCli(args, { cwd: lake.folder, env: lake.aws.env });
  const read = (...args) => cli(...args, "--catalog", catalog);
  expect((await read("setup")).stderr).toContain(`${catalog} does not exist`);

  await cli(builder, "--out", catalog, "--settle", "0");
  expect((await read("setup")).stdout).toContain("SCOPE ['s3://lake/'");
  expect(JSON.parse((await read("explain", "db.t", "--json")).stdout).summary.files).toBe(2);
  expect((await read("translate", "SELECT count(*) FROM db.t")).stdout).toContain('FROM "db"."t"');
  expect(await read("superset")).toMatchObject({ code: 2, stderr: expect.stringMatching(supersetSays) });
});
