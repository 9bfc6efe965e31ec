import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { GetDatabasesCommand } from "@aws-sdk/client-glue";
import { S3Client } from "@aws-sdk/client-s3";
import { afterEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { listTable } from "../../src/discover/listing/list-table.ts";
import { createAws } from "../../src/storage/aws/clients.ts";
import { createStore } from "../../src/storage/create-store.ts";
import { listObjects } from "../../src/storage/scan/list-objects.ts";
import { filesOf, registered, unpartitioned } from "../discover/listing/tables.ts";
import { scratch } from "../support/duckdb.ts";
import { AwsError, fakeAws } from "../support/fake-aws.ts";
import { NOW } from "./memory-store.ts";

afterEach(() => vi.unstubAllEnvs());

function connect(options, signal = undefined) {
  const aws = createAws(options, signal);
  onTestFinished(aws.close);
  return aws;
}

async function lake(options = {}, serverOptions = {}) {
  const server = await fakeAws(serverOptions);
  server.put("s3://b/t/a", "0123456789");
  const store = createStore(connect({ endpointUrl: server.endpoint, ...options }));
  const context = { store, now: NOW, maxFiles: 1e6 };
  const paths = async (prefix = "s3://b/t/") => (await listObjects(prefix, context)).map(({ path }) => path);
  return { server, store, context, paths };
}

describe("listing", () => {
  test("keeps awkward keys whole, through empty and short pages", async () => {
    const { server, paths } = await lake({}, { ragged: true, pageSize: 3 });
    const keys = ["\u0001\r\n", " raw data ", "09:00+00:00", "<&>", "a", "a%2Bb", "it's#?", "é", "\uffff", "😀"];
    for (const key of keys) server.put(`s3://b/t/${key}`, "x");
    expect(await paths()).toEqual(keys.map((key) => `s3://b/t/${key}`));
  });

  test("reads STANDARD and GLACIER_IR, and counts the archived", async () => {
    const { server, context } = await lake();
    for (const storageClass of ["GLACIER", "DEEP_ARCHIVE", "GLACIER_IR"])
      server.put(`s3://b/t/${storageClass}`, "x", { storageClass });
    server.put("s3://b/t/thawed", "x", { storageClass: "GLACIER", restored: true });
    const snapshot = await listTable(unpartitioned(), context);
    expect(filesOf(snapshot).flat()).toEqual(["s3://b/t/GLACIER_IR", "s3://b/t/a"]);
    expect(snapshot.notes).toMatchObject([{ code: "archived-objects", count: 3 }]);
    expect(filesOf(await listTable(unpartitioned({ readRestored: true }), context)).flat()).toContain(
      "s3://b/t/thawed",
    );
  });

  test("finds each bucket's region once, and pays where asked to", async () => {
    const { server, context, paths } = await lake({ requesterPays: true });
    server.addBucket("far", { region: "eu-west-1", requesterPays: true });
    server.put("s3://far/x/a", "x");
    const snapshot = await listTable(
      registered({ p: "string" }, [
        ["s3://b/t", "1"],
        ["s3://far/x", "2"],
      ]),
      context,
    );
    expect(filesOf(snapshot)).toHaveLength(2);
    expect(snapshot.buckets).toEqual([
      { name: "b", region: "us-east-1", endpoint: server.endpoint, requesterPays: true },
      { name: "far", region: "eu-west-1", endpoint: server.endpoint, requesterPays: true },
    ]);
    await paths("s3://far/");
    expect(server.count({ bucket: "far", region: "us-east-1" })).toBe(1);
  });

  test("never has more requests in flight than allowed", async () => {
    const { server, paths } = await lake({ concurrency: 3 }, { latency: true });
    await Promise.all(Array.from({ length: 12 }, () => paths()));
    expect(server.peakConcurrency).toBeLessThanOrEqual(3);
  });

  test.each([
    ["s3://absent/t/", undefined, "not-found", "s3://absent/t/ was not found"],
    ["s3://b/t/", "deny", "access-denied", "Allow s3:ListBucket"],
    ["s3://b/t/", "expired", "invalid-credentials", "AWS_PROFILE"],
    ["s3://b/t/", "throttle", "throttled", "--concurrency"],
    ["s3://b/t/", "reset", "unreachable", "Check the network"],
    ["s3://b--use1-az4--x-s3/t/", undefined, "directory-bucket", "general purpose"],
  ])("of %s under %s is an error, never an empty table", async (location, fault, code, advice) => {
    const { server, context } = await lake({ maxAttempts: 2 });
    if (fault) server.fail("ListObjectsV2", fault);
    const listing = listTable(unpartitioned({ location }), context);
    await expect(listing).rejects.toMatchObject({ code, message: expect.stringContaining(advice) });
  });
});

describe("faults", () => {
  test.each(["throttle", "error", "reset", "stall", "cut", "stall-body"])("%s is tried again", async (fault) => {
    const { server, store, paths } = await lake({ requestTimeout: 300 });
    server.fail("ListObjectsV2", fault, 1);
    server.fail("GetObject", fault, 1);
    const [listed, bytes] = await Promise.all([paths(), store.read("s3://b/t/a", { start: 2, end: 6 })]);
    expect([listed, Buffer.from(bytes).toString()]).toEqual([["s3://b/t/a"], "2345"]);
    expect(server.count("GetObject")).toBeGreaterThan(1);
  });

  test("a burst of throttling does not use up the retries of later requests", async () => {
    const { server, paths } = await lake({ concurrency: 150 });
    server.intercept(({ headers }) => (headers["amz-sdk-request"].includes("attempt=3") ? undefined : "throttle"));
    expect((await Promise.all(Array.from({ length: 150 }, () => paths()))).flat()).toHaveLength(150);
  });

  test("Glue's own timeouts are tried again", async () => {
    const server = await fakeAws();
    server.fail("GetDatabases", new AwsError("OperationTimeoutException"), 2);
    const glue = await connect({ endpointUrl: server.endpoint }).glue();
    expect((await glue.send(new GetDatabasesCommand({}))).$metadata.attempts).toBe(3);
  });

  test("a signal ends a stalled request", async () => {
    const [server, stop] = [await fakeAws(), new AbortController()];
    server.intercept(() => void stop.abort() ?? "stall");
    const store = createStore(connect({ endpointUrl: server.endpoint }, stop.signal));
    await expect(store.list({ prefix: "s3://b/" })).rejects.toMatchObject({ code: "aborted" });
  });
});

describe("settings", () => {
  test("come from the profile, its endpoint too", async () => {
    const server = await fakeAws();
    server.put("s3://b/a", "x");
    const file = join(scratch(), "config");
    const profile = "region = eu-west-1\naws_access_key_id = other\naws_secret_access_key = s\nservices = local";
    writeFileSync(file, `[profile p]\n${profile}\n[services local]\ns3 =\n  endpoint_url = ${server.endpoint}\n`);
    vi.stubEnv("AWS_CONFIG_FILE", file);
    for (const name of ["AWS_ACCESS_KEY_ID", "AWS_REGION"]) vi.stubEnv(name, undefined);
    const aws = connect({ profile: "p" });
    // Checked first, so that no request can leave this machine.
    expect(await aws.settings("s3")).toMatchObject({ endpoint: server.endpoint, region: "eu-west-1" });
    await createStore(aws).list({ prefix: "s3://b/" });
    expect(server.requests[0]).toMatchObject({ accessKey: "other", region: "eu-west-1" });
  });

  test("a caller's own client is used, and lends itself to other regions", async () => {
    const server = await fakeAws();
    server.addBucket("far", { region: "eu-west-1" });
    const s3Client = new S3Client({
      ...server.clientConfig,
      credentials: { accessKeyId: "own", secretAccessKey: "s" },
    });
    onTestFinished(() => s3Client.destroy());
    const aws = connect({ s3Client });
    expect([await aws.s3(), (await aws.settings("s3")).endpoint]).toEqual([s3Client, server.endpoint]);
    expect(await createStore(aws).bucketOf("s3://far/")).toMatchObject({ region: "eu-west-1" });
    expect(server.requests.map(({ accessKey }) => accessKey)).toEqual(["own", "own"]);
  });

  test("that are missing or wrong give one line that says what to set", async () => {
    const { paths, server } = await lake();
    for (const name of ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_REGION"]) vi.stubEnv(name, undefined);
    await expect(paths()).rejects.toThrow(/^No AWS credentials.*AWS_PROFILE.*$/);
    await expect(connect({ endpointUrl: server.endpoint }).glue()).rejects.toThrow(/^No AWS region.*--region/);
    for (const endpointUrl of ["localhost:9000", server.endpoint.replace("//", "//user:hunter2@")]) {
      await expect(connect({ endpointUrl }).s3()).rejects.toThrow(/^(?!.*hunter2)The endpoint/);
    }
  });

  test("the scope follows the keys, region and endpoint", async () => {
    const credentials = { accessKeyId: "other", secretAccessKey: "s" };
    const others = [{}, { region: "eu-west-1" }, { endpointUrl: "http://127.0.0.1" }, { credentials }];
    const scopes = await Promise.all(others.map((options) => connect(options).scope()));
    expect(new Set(scopes).size).toBe(4);
  });
});

test.each([
  ["<html><body>Welcome</body></html>", "is not a whole S3 listing"],
  ["<R><IsTruncated>true</IsTruncated></R>", "is not a whole S3 listing"],
  [
    "<R><IsTruncated>false</IsTruncated><Contents><Key>b</Key></Contents><Contents><Key>a</Key></Contents></R>",
    "order",
  ],
])("an endpoint that answers %s is refused", async (body, message) => {
  const server = createServer((_, response) => response.end(body)).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close());
  const store = createStore(connect({ endpointUrl: `http://127.0.0.1:${server.address().port}` }));
  await expect(listObjects("s3://b/", { store, now: NOW, maxFiles: 10 })).rejects.toThrow(message);
});
