import { S3Client } from "@aws-sdk/client-s3";
import { expect, onTestFinished, test } from "vitest";
import { glueApi } from "../../../src/discover/sources/glue/api.ts";
import { createAws } from "../../../src/storage/aws/clients.ts";
import { createStore } from "../../../src/storage/create-store.ts";
import { AwsError, fakeAws } from "../../support/fake-aws.ts";
import { tableRecord } from "../../support/glue-records.ts";

const wentBySdk = ({ headers }) => "amz-sdk-invocation-id" in headers;

/** A store that has listed once, and so knows the way. */
async function warmStore(optionsFor = (_server) => ({})) {
  const server = await fakeAws();
  server.addBucket("b", { region: "eu-west-1", requesterPays: true });
  for (const key of ["t/a", "t/b c+é/d"]) server.put(`s3://b/${key}`, "x");
  const aws = createAws({ endpointUrl: server.endpoint, requesterPays: true, ...optionsFor(server) });
  onTestFinished(aws.close);
  const store = createStore(aws);
  const list = (request = {}) => store.list({ prefix: "s3://b/t/", ...request });
  const first = await list();
  server.clearRequests();
  return { server, aws, list, first };
}

test("later listings skip the SDK, and ask for the same", async () => {
  const { server, list, first } = await warmStore();
  expect(await list()).toEqual(first);
  expect(await list({ after: "s3://b/t/a", shallow: true })).toEqual({ objects: [], folders: ["s3://b/t/b c+é/"] });
  expect(server.requests.map((request) => [wentBySdk(request), request.region])).toEqual(
    Array(2).fill([false, "eu-west-1"]),
  );
  expect(server.requests[0].headers).toMatchObject({ "x-amz-optional-object-attributes": "RestoreStatus" });
});

test("an unusual page is read by the SDK, and not asked for again", async () => {
  const { server, list } = await warmStore();
  server.put("s3://b/t/thawed", "x", { storageClass: "GLACIER", restored: true });
  expect((await list()).objects.at(-1)).toMatchObject({ path: "s3://b/t/thawed", archive: "restored" });
  expect(server.requests.map(wentBySdk)).toEqual([false]);
});

test.each(["throttle", "reset", "cut", "stall", "stall-body"])("a %s counts as the first attempt", async (fault) => {
  const { server, list, first } = await warmStore(() => ({ maxAttempts: 2, requestTimeout: 1000 }));
  server.fail({}, fault, 1);
  expect(await list()).toEqual(first);
  expect(server.requests.map(wentBySdk)).toEqual([false, true]);
  server.fail({}, fault === "throttle" ? fault : "reset");
  await expect(list()).rejects.toThrow("s3://b/t/");
  expect(server.requests).toHaveLength(4);
});

test("a refusal is explained as the SDK's is", async () => {
  const { server, list } = await warmStore();
  server.fail({}, "deny");
  await expect(list()).rejects.toMatchObject({ code: "access-denied" });
  expect(server.requests).toHaveLength(1);
});

test("where the shortcut's signature is refused, the SDK takes over", async () => {
  const { server, list, first } = await warmStore();
  server.fail((request) => !wentBySdk(request), new AwsError("SignatureDoesNotMatch", "No.", 403));
  expect([await list(), await list()]).toEqual([first, first]);
  expect(server.requests.map(wentBySdk)).toEqual([false, true, true]);
});

test("a caller's own client sends every request", async () => {
  const { server, list } = await warmStore(({ clientConfig }) => ({
    s3Client: new S3Client({ ...clientConfig, region: "eu-west-1" }),
  }));
  await list();
  expect(server.requests.map(wentBySdk)).toEqual([true]);
});

test("Glue's records come as the SDK gives them, with no nulls", async () => {
  const { server, aws } = await warmStore();
  const record = tableRecord({ name: "t", location: "s3://b/t/", Description: "é 😀" });
  server.addTable("é", record);
  server.addTable("nulls", { ...record, PartitionKeys: null });
  const tablesOf = async (api, DatabaseName) => (await api.tables({ DatabaseName }).next()).value;
  const api = glueApi(aws);
  const bySdk = await tablesOf(api, "é");
  expect(await tablesOf(api, "é")).toEqual(bySdk);
  const [withNulls] = await tablesOf(api, "nulls");
  expect([withNulls.Name, withNulls.PartitionKeys]).toEqual(["t", undefined]);
  expect(server.requests.map(wentBySdk)).toEqual([true, false, false]);
});

test("closing ends a request that the shortcut has under way", async () => {
  const { server, aws, list } = await warmStore();
  server.fail({}, "stall");
  const listing = list();
  await expect.poll(() => server.requests.length).toBe(1);
  aws.close();
  await expect(listing).rejects.toThrow("was cancelled");
  expect(server.requests).toHaveLength(1);
});
