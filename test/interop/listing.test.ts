import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { CreateBucketCommand, PutObjectCommand, S3Client } from "@aws-sdk/client-s3";
import aws4 from "aws4";
import pMap from "p-map";
import { expect, onTestFinished, test, vi } from "vitest";
import { listTable } from "../../src/discover/listing/list-table.ts";
import { createAws } from "../../src/storage/aws/clients.ts";
import { createStore } from "../../src/storage/create-store.ts";
import { listObjects } from "../../src/storage/scan/list-objects.ts";
import { createTransfer } from "../../src/storage/transfer.ts";
import { filesOf, injected, integer, projected, registered } from "../discover/listing/tables.ts";
import { NOW } from "../storage/memory-store.ts";
import { scratch } from "../support/duckdb.ts";
import { startMinio, startMoto } from "./support/servers.ts";

// MinIO loses keys when asked to start within `a/` beside folders such as `a-b/`.
const IDS = ["a", "a b", "a+b", "a-b", "a.b", "a%2B", "é", "😀", "\uffff"];
const keys = IDS.flatMap((id) => Array.from({ length: 24 }, (_, n) => `t/${id}/${n}/f`));
const sorted = (paths) => paths.toSorted((a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b)));

test.each([
  ["MinIO", startMinio],
  ["moto", startMoto],
])("ranges, jumps and awkward keys work on %s", async (_, start) => {
  const server = await start();
  onTestFinished(server.stop);
  const s3Client = new S3Client(server.clientConfig);
  onTestFinished(() => s3Client.destroy());
  await s3Client.send(new CreateBucketCommand({ Bucket: "lake" }));
  await pMap(keys, (Key) => s3Client.send(new PutObjectCommand({ Bucket: "lake", Key, Body: "x" })), {
    concurrency: 8,
  });
  // Short pages make a small bucket split as a large one does.
  s3Client.middlewareStack.add((next) => (args) => next({ ...args, input: { ...args.input, MaxKeys: 5 } }));
  const context = { store: createStore(createAws({ s3Client })), now: NOW, maxFiles: 1000 };

  const paths = sorted(keys.map((key) => `s3://lake/${key}`));
  expect((await listObjects("s3://lake/t/", context)).map(({ path }) => path)).toEqual(paths);

  const wanted = paths.filter((path) => /\/(2|12|22)\/f$/.test(path));
  const tables = [
    projected({ id: injected, n: integer("2,22", { interval: "10" }) }, "s3://lake/t/${id}/${n}"),
    registered(
      { p: "int" },
      wanted.map((path, p) => [path.slice(0, -2), `${p}`]),
      { location: "s3://lake/t" },
    ),
  ];
  for (const table of tables) {
    for (const options of [{}, { only: [] }]) {
      expect(sorted(filesOf(await listTable(table, context, options)).map(([path]) => path))).toEqual(wanted);
    }
  }

  // Our own clients take the shortcut. MinIO checks its signatures, and a refusal would bring the SDK back.
  const { endpoint: endpointUrl, region, credentials } = server.clientConfig;
  const aws = createAws({ endpointUrl, region, credentials });
  onTestFinished(aws.close);
  const client = await aws.s3();
  const { sign } = aws4;
  const shortPages = vi.spyOn(aws4, "sign");
  shortPages.mockImplementation((request, keys) =>
    sign(Object.assign(request, { path: `${request.path}&max-keys=5` }), keys),
  );
  onTestFinished(() => shortPages.mockRestore());
  const [sent, handled] = [vi.spyOn(client, "send"), vi.spyOn(client.config.requestHandler, "handle")];
  const own = { ...context, store: createStore(aws) };
  for (const prefix of IDS.map((id) => `s3://lake/t/${id}/`)) {
    const listed = await listObjects(prefix, own);
    expect(listed.map(({ path }) => path)).toEqual(paths.filter((path) => path.startsWith(prefix)));
    expect(listed).toEqual(await listObjects(prefix, context));
  }
  const continued = handled.mock.calls.filter(([{ path }]) => path.includes("continuation-token="));
  expect(continued.length).toBeGreaterThan(IDS.length);
  if (start === startMinio) expect(sent).toHaveBeenCalledTimes(1);
});

// The SDK takes over where a signature is refused, so only the statuses show that none was.
test("MinIO accepts the shortcut's signatures of listings and downloads", async () => {
  const server = await startMinio();
  onTestFinished(server.stop);
  const aws = createAws({ endpointUrl: server.endpoint, credentials: server.clientConfig.credentials });
  onTestFinished(aws.close);
  const client = await aws.s3();
  await client.send(new CreateBucketCommand({ Bucket: "lake" }));
  const awkward = [...IDS, "(a)*!'~"].map((id) => `t/${id}=1/f`);
  for (const Key of awkward) await client.send(new PutObjectCommand({ Bucket: "lake", Key, Body: Key }));

  const ours = [];
  const record = ({ request, response }) =>
    request.hasHeader("amz-sdk-invocation-id") || ours.push(response.statusCode);
  subscribe("http.client.response.finish", record);
  onTestFinished(() => void unsubscribe("http.client.response.finish", record));
  const store = createStore(aws);
  const [transfer, file] = [createTransfer(aws, store), join(scratch(), "file")];
  for (const key of awkward) {
    const { objects } = await store.list({ prefix: `s3://lake/${key}`, shallow: true });
    await transfer.download(objects[0].path, file);
    expect(readFileSync(file, "utf8")).toBe(key);
  }
  expect(ours).toEqual(Array(2 * (awkward.length - 1)).fill(200));
});
