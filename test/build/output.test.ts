import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { refreshCatalog } from "../../src/build/refresh-catalog.ts";
import { CLI, spawnCli } from "../support/cli.ts";
import { spawnProgram } from "../support/process.ts";
import { awsLake, inFile, localLake } from "./lakes.ts";

/** Holds up every listing until `resume` is called. `reached` resolves at the first. */
function pauseListings(aws) {
  let arrive;
  let resume;
  const reached = new Promise((resolve) => {
    arrive = resolve;
  });
  const resumed = new Promise((resolve) => {
    resume = resolve;
  });
  aws.intercept(async (request) => {
    if (!request.prefix?.startsWith("db/")) return;
    arrive();
    await resumed;
  });
  return { reached, resume };
}

async function builtLake() {
  const lake = await awsLake();
  lake.table("db.t");
  await lake.build();
  lake.put("db.t", "b");
  return lake;
}

test.each(["duckdb", "sql"])(
  "a %s output keeps its permissions, and a user's link is written through",
  async (format) => {
    const lake = await localLake();
    await lake.table("db.t");
    const real = join(lake.folder, "real.out");
    fs.symlinkSync(real, lake.out);
    await lake.build({ format });
    fs.chmodSync(real, 0o640);
    const { ino } = fs.statSync(real);
    await lake.build({ format });
    expect(fs.readlinkSync(lake.out)).toBe(real);
    expect(fs.statSync(real).ino).not.toBe(ino);
    expect(fs.statSync(real).mode & 0o777).toBe(0o640);
  },
);

test("a folder is refused as the output", async () => {
  const lake = await localLake();
  await expect(lake.build({ out: lake.outFolder })).rejects.toThrow(/is a folder/);
});

test.each(["a\\b", "a?b"])(
  "the folder %s, which DuckDB would misread, is refused before anything is written",
  async (name) => {
    const lake = await localLake();
    const out = join(lake.outFolder, name, "catalog.duckdb");
    await expect(lake.build({ out })).rejects.toThrow(`DuckDB misreads the ${name[1]} in ${out}`);
    expect(fs.existsSync(dirname(out))).toBe(false);
  },
);

test("a second run says so and changes nothing, and a killed run blocks nobody", async () => {
  const lake = await builtLake();
  const { reached, resume } = pauseListings(lake.aws);
  const first = spawnCli(["build", "--out", lake.out], { env: lake.aws.env });
  await reached;
  await expect(lake.build()).rejects.toThrow(/Another run is building/);
  first.kill("SIGKILL");
  await first.finished;
  expect(await lake.files()).toEqual(["db/t/a"]);
  expect(fs.readdirSync(lake.outFolder)).toHaveLength(3);

  resume();
  await lake.build();
  expect(await lake.files()).toEqual(["db/t/a", "db/t/b"]);
  expect(fs.readdirSync(lake.outFolder)).toEqual(["catalog.duckdb"]);
});

test("two runs in one process exclude each other, and an abort leaves nothing behind", async () => {
  const lake = await builtLake();
  const { reached } = pauseListings(lake.aws);
  const controller = new AbortController();
  const first = lake.build({ signal: controller.signal });
  await reached;
  await expect(lake.build()).rejects.toMatchObject({ code: "locked" });
  controller.abort();
  await expect(first).rejects.toMatchObject({ name: "AbortError" });
  expect(await lake.files()).toEqual(["db/t/a"]);
  expect(fs.readdirSync(lake.outFolder)).toEqual(["catalog.duckdb"]);
});

test.each(["duckdb", "sql"])("a build of %s waits its turn behind a refresh, for a time", async (format) => {
  const lake = await awsLake();
  for (const table of ["db.t", "other.u"]) lake.table(table);
  await lake.build({ format });
  lake.put("other.u", "b");
  const { reached, resume } = pauseListings(lake.aws);
  const refresh = refreshCatalog({ ...lake.options, out: lake.out, tables: ["db.t"] });
  await reached;
  await expect(lake.build({ format, waitTimeout: 0 })).rejects.toMatchObject({ code: "wait-timeout" });
  const onProgress = (event) => event.message?.startsWith("Waiting for another run") && resume();
  const [built] = await Promise.all([lake.build({ format, onProgress }), refresh]);
  expect(built.changes).toMatchObject({ added: [], filesAdded: 1 });
  expect(fs.readdirSync(lake.outFolder)).toEqual(["catalog.duckdb"]);
});

test("a file that appears during the build is not replaced", async () => {
  const lake = await awsLake();
  lake.table("db.t");
  const { reached, resume } = pauseListings(lake.aws);
  const build = lake.build();
  await reached;
  fs.writeFileSync(lake.out, "mine");
  resume();
  await expect(build).rejects.toMatchObject({ code: "output-changed" });
  expect(fs.readFileSync(lake.out, "utf8")).toBe("mine");
});

test("a run that died between setting the log aside and renaming loses none of the log's work", async () => {
  const lake = await builtLake();
  await lake.edit("PRAGMA disable_checkpoint_on_shutdown; CREATE TABLE mine AS SELECT 5 AS n");
  const leftovers = join(lake.outFolder, ".catalog.duckdb.building");
  fs.mkdirSync(leftovers);
  fs.writeFileSync(join(leftovers, "incoming"), "");
  fs.renameSync(`${lake.out}.wal`, join(leftovers, "log-0"));
  await lake.build();
  expect(await lake.column("FROM mine")).toEqual([5]);
});

test.skipIf(process.platform === "win32")("a disk that fills up leaves the old output whole", async () => {
  const lake = await builtLake();
  const limited = ["-c", 'ulimit -f 400; exec "$@"', "sh", process.execPath, ...CLI, "build", "--out", lake.out];
  const env = { ...lake.aws.env, TSX_DISABLE_CACHE: "1" };
  const { code, stderr } = await spawnProgram("sh", limited, { env }).finished;
  // A slow run prints its progress first.
  expect(stderr).toMatch(/^(\d+ of \d+ tables? listed.*\n)*glue-duckdb: Cannot build .*free space.*\n$/);
  expect(code).toBe(1);
  expect(await lake.files()).toEqual(["db/t/a"]);
  expect(fs.readdirSync(lake.outFolder)).toEqual(["catalog.duckdb"]);
});

test("--versioned swaps a link, stays on, keeps users' work and removes old versions", async () => {
  const lake = await builtLake();
  await lake.edit("CREATE TABLE mine AS SELECT 5 AS n");
  fs.chmodSync(lake.out, 0o640);
  const targets = [];
  for (const versioned of [true, undefined, undefined]) {
    await lake.build({ versioned });
    targets.push(fs.readlinkSync(lake.out));
    if (versioned) fs.chmodSync(dirname(fs.realpathSync(lake.out)), 0o750);
  }
  const versions = fs.readdirSync(`${lake.out}.versions`);
  expect(versions.map((version) => `catalog.duckdb.versions/${version}/catalog.duckdb`)).toEqual(targets.slice(1));
  expect(fs.statSync(dirname(fs.realpathSync(lake.out))).mode & 0o777).toBe(0o750);
  expect(await lake.rows("SELECT n, current_database() AS name FROM mine")).toEqual([{ n: 5, name: "catalog" }]);
  expect(await lake.files()).toEqual(["db/t/a", "db/t/b"]);
  expect(fs.statSync(lake.out).mode & 0o777).toBe(0o640);
});

describe("an s3:// output", () => {
  const out = "s3://outputs/glue/catalog.duckdb";

  async function uploadingLake() {
    const lake = await awsLake();
    lake.aws.addBucket("outputs", { region: "eu-west-1" });
    lake.table("db.t");
    return lake;
  }

  test.each(["duckdb", "sql"])("as %s is read back, so a table that fails is kept", async (format) => {
    const lake = await uploadingLake();
    await lake.build({ out, format });
    lake.deny("db.t");
    lake.table("db.u");
    const report = await lake.build({ out, format });
    expect(report.tables).toMatchObject([{ view: "t", stale: true, files: 1 }, { view: "u" }]);
    if (format === "sql") return expect(String(lake.aws.get(out))).toContain('VIEW "db"."u"');
    fs.writeFileSync(lake.out, lake.aws.get(out));
    expect(await inFile(lake.out, "SELECT count(*) AS n FROM _catalog.files")).toEqual([{ n: "2" }]);
  });

  test("with a user's large table goes up in parts, still on condition", async () => {
    const lake = await uploadingLake();
    await lake.build();
    await lake.edit("CREATE TABLE mine AS SELECT hash(range) AS n FROM range(1000000)");
    lake.aws.put(out, fs.readFileSync(lake.out));
    await lake.build({ out });
    const completion = lake.aws.requests.find((request) => request.operation === "CompleteMultipartUpload");
    expect(completion.headers).toHaveProperty("if-match");
    fs.writeFileSync(lake.out, lake.aws.get(out));
    expect(await lake.column("SELECT count(DISTINCT n) FROM mine")).toEqual(["1000000"]);
  });

  test("that another machine wrote meanwhile, or that is not ours, stays", async () => {
    const lake = await uploadingLake();
    const { reached, resume } = pauseListings(lake.aws);
    const build = lake.build({ out });
    await reached;
    await expect(lake.build({ out })).rejects.toMatchObject({ code: "locked" });
    lake.aws.put(out, "theirs");
    resume();
    await expect(build).rejects.toMatchObject({ code: "output-changed" });
    await expect(lake.build({ out })).rejects.toThrow(/not a DuckDB database/);
    expect(String(lake.aws.get(out))).toBe("theirs");
  });

  test("that another machine refreshed meanwhile is built again", async () => {
    const lake = await uploadingLake();
    lake.table("other.u");
    await lake.build({ out });
    lake.put("db.t", "b");
    const { reached, resume } = pauseListings(lake.aws);
    const build = lake.build({ out });
    await reached;
    // Runs lock each other out through the temporary folder.
    const refresh = spawnCli(["refresh", "other.u", "--out", out], { env: { ...lake.aws.env, TMPDIR: lake.folder } });
    expect(await refresh.finished).toMatchObject({ code: 0 });
    resume();
    await build;
    expect(lake.aws.count({ operation: "PutObject", status: 412 })).toBe(1);
    fs.writeFileSync(lake.out, lake.aws.get(out));
    expect(await lake.files()).toEqual(["db/t/a", "db/t/b", "other/u/a"]);
  });

  test("that cannot be read or written names the permission", async () => {
    const lake = await uploadingLake();
    await lake.build({ out });
    for (const operation of ["GetObject", "PutObject"]) {
      const allow = lake.aws.fail((request) => request.bucket === "outputs" && request.operation === operation, "deny");
      await expect(lake.build({ out })).rejects.toThrow(`s3:${operation}`);
      allow();
    }
  });
});
