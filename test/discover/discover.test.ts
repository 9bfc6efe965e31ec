import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { GlueClient } from "@aws-sdk/client-glue";
import { S3Client } from "@aws-sdk/client-s3";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { discover } from "../../src/discover/discover.ts";
import { openSession } from "../../src/discover/session.ts";
import { countFiles } from "../../src/model/snapshot.ts";
import { awsLake, DAILY, daysAgo, localLake, namesOf } from "../build/lakes.ts";
import { partitionRecord, tableRecord } from "../support/glue-records.ts";

const HOUR = 3_600_000;
const DAY = 24 * HOUR;
const filesIn = ({ tables }) => tables.map((table) => table.files ?? countFiles(table.partitions));

function travel(milliseconds) {
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + milliseconds, shouldAdvanceTime: true });
  onTestFinished(() => vi.useRealTimers());
}

test("gives a sorted snapshot through the caller's clients, with progress and no printing", async () => {
  const lake = await awsLake({ ragged: true, pageSize: 2 });
  for (const table of ["b.t", "a.z", "a.y"]) lake.table(table, ["1", "2"]);
  lake.table("a.orc", ["1"], { format: "orc" });
  const config = {
    ...lake.aws.clientConfig,
    credentials: { accessKeyId: "caller", secretAccessKey: "callers-secret" },
  };
  const events = [];
  const printed = [vi.spyOn(process.stdout, "write"), vi.spyOn(console, "log")];
  const snapshot = await discover({
    glueClient: new GlueClient(config),
    s3Client: new S3Client(config),
    cacheDir: lake.cacheDir,
    maxAge: HOUR,
    onProgress: (event) => events.push(event),
  });
  expect(namesOf(snapshot.tables)).toEqual(["a.y", "a.z", "b.t"]);
  expect(snapshot.problems).toMatchObject([{ status: "skipped", table: "orc" }]);
  expect(new Set(lake.aws.requests.map((request) => request.accessKey))).toEqual(new Set(["caller"]));
  const seen = (kind) => events.filter((event) => event.kind === kind);
  expect(["found", "listed", "problem"].map((kind) => seen(kind).length)).toEqual([3, 3, 1]);
  expect(seen("files").reduce((sum, event) => sum + event.count, 0)).toBe(6);
  for (const spy of printed) expect(spy).not.toHaveBeenCalled();
  expect(readFileSync(join(lake.cacheDir, "cache.sqlite"), "latin1")).not.toContain("caller");
});

test("an abort ends a stalled run with its reason", async () => {
  const lake = await awsLake();
  lake.table("db.t");
  const controller = new AbortController();
  lake.aws.intercept((request) => {
    if (request.service !== "s3") return undefined;
    controller.abort(new Error("enough"));
    return "stall";
  });
  await expect(discover({ ...lake.options, signal: controller.signal })).rejects.toThrow("enough");
});

describe("sources", () => {
  test("naming another turns Glue off, unless it is asked for", async () => {
    const [remote, local] = [await awsLake(), await localLake()];
    remote.table("live.t");
    await local.table("saved.t");
    await local.addFile("found/things", "a.parquet", "SELECT 1 AS id");
    const options = { ...remote.options, glueJson: [local.json], crawl: [local.locationOf("found")] };
    expect(namesOf((await discover(options)).tables)).toEqual(["found.things", "saved.t"]);
    expect(remote.aws.count()).toBe(0);
    expect(namesOf((await discover({ ...options, glue: true })).tables)).toEqual(["found.things", "live.t", "saved.t"]);

    remote.table("found.things");
    await expect(discover({ ...options, glue: true })).rejects.toThrow(/Glue table found.things .* and Crawled table/);
  });

  test("a lookup passes over a crawl's stray files, and refuses a name that two sources have", async () => {
    const lake = await localLake();
    await lake.addFile("found/things", "a.parquet", "SELECT 1 AS id");
    await lake.addFile("found/twice", "a.parquet", "SELECT 1 AS id");
    writeFileSync(join(lake.locationOf("found"), "README.md"), "# About");
    await lake.table("found.Twice");
    const session = await openSession({ ...lake.options, crawl: [lake.locationOf("found")] });
    onTestFinished(() => session.close());
    expect((await session.lookup("FOUND", "things")).value.definition.source).toBe("crawl");
    await expect(session.lookup("found", "twice")).rejects.toMatchObject({ code: "name-clash" });
    await expect(session.lookup("found", "absent")).rejects.toMatchObject({ code: "not-found" });
  });

  test("analyze reaches the catalog", async () => {
    const lake = await localLake();
    await lake.table("db.t", "SELECT range::INT AS id FROM range(5)");
    await lake.build({ analyze: true });
    expect(await lake.column('SELECT row_count FROM db."t$partitions"')).toEqual(["5"]);
  });

  test.each([[{ glue: false }], [{ includePath: ["x"] }], [{ ownerId: 1 }]])("%j alone is wrong usage", (options) =>
    expect(discover({ ...options, cache: false })).rejects.toMatchObject({ code: "usage" }),
  );
});

describe("maxAge", () => {
  test("reuses a listing only when asked, while it is recent and its definition stands", async () => {
    const lake = await awsLake();
    lake.table("db.t");
    const files = async (options) => filesIn(await discover({ ...lake.options, ...options }));
    await files({ maxAge: HOUR });
    lake.put("db.t", "b");
    lake.aws.clearRequests();
    expect(await files({ maxAge: HOUR })).toEqual([1]);
    expect(lake.aws.count("ListObjectsV2")).toBe(0);
    expect(await files()).toEqual([2]);
    // Never back to a listing older than one that has been seen.
    expect(await files({ maxAge: HOUR })).toEqual([2]);
    lake.table("db.t", ["c"], { columns: { id: "bigint" } });
    expect(await files({ maxAge: HOUR })).toEqual([3]);
    lake.put("db.t", "d");
    travel(2 * HOUR);
    expect(await files({ maxAge: HOUR })).toEqual([4]);
  });

  test("reuses the output of a plain build, but not for another account, region, catalog or endpoint", async () => {
    const [lake, elsewhere] = [await awsLake(), await awsLake()];
    const record = tableRecord({ name: "t", location: "s3://lake/db/t/" });
    lake.table("db.t");
    lake.aws.catalog({ region: "eu-west-1" }).addTable("db", record);
    lake.aws.catalog({ catalogId: "000000000001" }).addTable("db", record);
    await lake.build();
    lake.put("db.t", "b");
    elsewhere.table("db.t", ["a", "b"]);
    const files = async (options) => filesIn(await lake.build({ maxAge: HOUR, dryRun: true, ...options }));
    expect(await files()).toEqual([1]);
    expect(await files({ credentials: { accessKeyId: "other", secretAccessKey: "x" } })).toEqual([2]);
    expect(await files({ region: "eu-west-1" })).toEqual([2]);
    expect(await files({ catalogId: "000000000001" })).toEqual([2]);
    expect(await files({ endpointUrl: elsewhere.aws.endpoint })).toEqual([2]);
  });
});

describe("refreshSince", () => {
  const day = (ago, file = "a") => `day=${daysAgo(ago)}/${file}`;

  test("lists the recent partitions, keeps the rest from the output, and says so", async () => {
    const lake = await awsLake({ pageSize: 10 });
    lake.table(
      "db.t",
      Array.from({ length: 3000 }, (_, n) => day(n % 300, n)),
      DAILY,
    );
    await lake.build({ cache: false });
    const full = lake.aws.count("ListObjectsV2");
    lake.aws.clearRequests();
    lake.put("db.t", day(0, "new"), day(100, "late"));
    const report = await lake.build({ refreshSince: 2 * DAY, cache: false });
    expect(report.changes).toMatchObject({ filesAdded: 1, filesRemoved: 0 });
    expect(report.tables[0].notes).toMatchObject([{ code: "kept-partitions" }]);
    expect(lake.aws.count("ListObjectsV2")).toBeLessThan(full / 20);
    expect((await lake.build()).changes).toMatchObject({ filesAdded: 1, filesRemoved: 0 });
  });

  test("leaves no gap after a long pause, and keeps from the cache where there is no output", async () => {
    const lake = await awsLake();
    lake.table("db.t", [day(20)], DAILY);
    const files = async () => filesIn(await discover({ ...lake.options, refreshSince: DAY }));
    await files();
    travel(10 * DAY);
    lake.put("db.t", day(6), day(50, "late"));
    expect(await files()).toEqual([2]);
  });
});

test("a session answers a repeated lookup and partial listing with no request, until it forgets", async () => {
  const lake = await awsLake();
  const record = tableRecord({
    name: "t",
    location: "s3://lake/db/t/",
    keys: { p: "int" },
    parameters: { key: "hush" },
  });
  lake.aws.addTable("db", record, [partitionRecord(record, [1]), partitionRecord(record, [2])]);
  lake.put("db.t", "p=1/a", "p=2/a");
  async function values(only, { forget = false } = {}) {
    lake.aws.clearRequests();
    const session = await openSession(lake.options);
    if (forget) session.forget("DB", "T");
    const { value } = await session.lookup("db", "t", { maxAge: HOUR });
    const shared = only && (() => session.registered(value, { maxAge: HOUR }));
    const { partitions } = await session.list(value, { maxAge: HOUR, only, partitions: shared });
    session.close();
    return partitions.flatMap((partition) => partition.values);
  }
  expect(await values([["1"]])).toEqual(["1"]);
  expect(await values([["1"]])).toEqual(["1"]);
  expect(lake.aws.count()).toBe(0);
  expect(await values([["2"]])).toEqual(["2"]);
  expect(lake.aws.count({ service: "glue" })).toBe(0);
  expect(await values()).toEqual(["1", "2"]);
  expect(readFileSync(join(lake.cacheDir, "cache.sqlite"), "latin1")).not.toContain("hush");
  await values(undefined, { forget: true });
  expect(lake.aws.count("GetTable")).toBe(1);
});
