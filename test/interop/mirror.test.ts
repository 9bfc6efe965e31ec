// The real `duckdb` program with httpfs, and Superset's driver, on mirrors of a table in S3.
import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { S3 } from "@aws-sdk/client-s3";
import { expect, onTestFinished, test } from "vitest";
import { createAws } from "../../src/storage/aws/clients.ts";
import { createStore } from "../../src/storage/create-store.ts";
import { createTransfer } from "../../src/storage/transfer.ts";
import { daysAgo } from "../build/lakes.ts";
import { lines, s3Events } from "../build/mirror/lake.ts";
import { runCli } from "../support/cli.ts";
import { scratch } from "../support/duckdb.ts";
import { runProgram } from "../support/process.ts";
import { duckdbCli } from "./support/duckdb-cli.ts";
import { startMinio } from "./support/servers.ts";
import { supersetPrefix } from "./support/superset.ts";

const QUERY = `SELECT id, "$path" AS path FROM db.events() ORDER BY id`;

test.each([
  ["a local folder", () => ({}), []],
  ["S3", () => ({ mirrorTo: "s3://team/mirror/" }), ["team"]],
  ["S3, behind --proxy", ({ endpoint }) => ({ mirrorTo: "s3://team/mirror/", proxy: endpoint }), ["team"]],
])("one query reads old partitions from S3, and recent ones from a mirror in %s", async (_, optionsOf, buckets) => {
  const lake = await s3Events();
  const { aws } = lake;
  aws.addBucket("team");
  const ages = [0, 1, 9];
  for (const age of ages) lake.write(daysAgo(age), `${age}.json`, lines(age));
  await lake.build({ mirrorSince: 3 * 86_400_000, secrets: false, ...optionsOf(aws) });
  const init = join(lake.folder, "setup.sql");
  writeFileSync(init, (await lake.column("SELECT options->>'setup' FROM _catalog.build"))[0]);
  const run = (query) => duckdbCli(query, { database: lake.out, init, secret: aws.secretSql });

  lake.fetched();
  expect(await run(QUERY)).toEqual(ages.map((id) => ({ id, path: lake.pathOf(daysAgo(id), `${id}.json`) })));
  expect([...new Set(lake.fetched())]).toEqual(["9.json"]);
  expect(await run(`SELECT id FROM db.events WHERE day = '${daysAgo(1)}'`)).toEqual([{ id: 1 }]);
  expect([...new Set(aws.requests.map(({ bucket }) => bucket))]).toEqual(buckets);
  expect(aws.count("ListObjectsV2")).toBe(0);
});

test.each([[[]], [["--no-secrets"]]])(
  "Superset's module finds a rebuilt mirror in a mounted folder %j",
  async (flags) => {
    const lake = await s3Events();
    const mount = join(lake.folder, "mount");
    const served = join(mount, "catalog.duckdb");
    lake.write(daysAgo(1), "a.json", lines(1));
    await lake.build({ versioned: true });
    const args = ["superset", "--catalog", lake.out, "--out", "bundle.zip", "--server-path", served, ...flags];
    expect(await runCli(args, { cwd: lake.folder })).toMatchObject({ code: 0 });
    lake.write(daysAgo(1), "a.json", lines(2, 3));
    for (let builds = 0; builds < 2; builds++) await lake.build();
    renameSync(lake.outFolder, mount);

    const program = `import sys, sqlalchemy, superset_glue
engine = sqlalchemy.create_engine("duckdb:///" + sys.argv[1], connect_args={"read_only": True})
cursor = engine.raw_connection().cursor()
cursor.execute("SELECT sum(id) FROM db.events")
print(cursor.fetchone()[0])`;
    const python = join(await supersetPrefix(), "bin", "python");
    expect(await runProgram(python, ["-c", program, served], { cwd: lake.folder })).toBe("5\n");
  },
);

test("MinIO, which checks signatures, accepts the GETs that skip the SDK's middleware", async () => {
  const minio = await startMinio();
  onTestFinished(minio.stop);
  const { endpoint, credentials, region } = minio.clientConfig;
  const [s3, aws] = [new S3(minio.clientConfig), createAws({ endpointUrl: endpoint, credentials, region })];
  onTestFinished(() => s3.destroy());
  onTestFinished(aws.close);
  await s3.createBucket({ Bucket: "lake" });
  const commands = [];
  (await aws.s3()).middlewareStack.add((next, { commandName }) => (args) => {
    commands.push(commandName);
    return next(args);
  });

  const [transfer, file] = [createTransfer(aws, createStore(aws)), join(scratch(), "file")];
  for (const Key of ["first", "day=1/a b+c", "100%/a%2Fb", "it's (é😀)!*~#&;:@"]) {
    const { ETag } = await s3.putObject({ Bucket: "lake", Key, Body: Key });
    expect([await transfer.download(`s3://lake/${Key}`, file), readFileSync(file, "utf8")]).toEqual([ETag, Key]);
  }
  expect(commands.filter((name) => name === "GetObjectCommand")).toHaveLength(1);
});
