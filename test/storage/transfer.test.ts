import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { createAws } from "../../src/storage/aws/clients.ts";
import { createStore } from "../../src/storage/create-store.ts";
import { createTransfer } from "../../src/storage/transfer.ts";
import { scratch } from "../support/duckdb.ts";
import { fakeAws } from "../support/fake-aws.ts";

/** After one download, by which the bucket's address is known. */
async function warmTransfer() {
  const server = await fakeAws();
  server.addBucket("far", { region: "eu-west-1", requesterPays: true });
  const aws = createAws({ endpointUrl: server.endpoint, requesterPays: true, maxAttempts: 3 });
  onTestFinished(aws.close);
  const [transfer, file] = [createTransfer(aws, createStore(aws)), join(scratch(), "file")];
  async function download(key, body) {
    if (body !== undefined) server.put(`s3://far/${key}`, body);
    return { etag: await transfer.download(`s3://far/${key}`, file), body: readFileSync(file, "utf8") };
  }
  await download("first é", "1");
  server.clearRequests();
  return { server, download };
}

test.each([10, 1_000_000])(
  "an object of %i bytes takes one request, and is fetched again if it breaks off",
  async (size) => {
    const { server, download } = await warmTransfer();
    const body = "x".repeat(size);
    const expected = { body, etag: `"${createHash("md5").update(body).digest("hex")}"` };
    expect(await download("a=1/b c+%(é)*'#.json", body)).toEqual(expected);
    expect(server.requests.map(({ query }) => query)).toEqual([{}]);
    for (const fault of ["cut", "reset", "throttle"]) {
      server.fail({ operation: "GetObject" }, fault, 2);
      expect(await download("again", body), fault).toEqual(expected);
    }
  },
);

test("an object that is gone or denied is named", async () => {
  const { server, download } = await warmTransfer();
  await expect(download("gone")).rejects.toMatchObject({
    code: "not-found",
    message: expect.stringContaining("far/gone"),
  });
  server.fail({ operation: "GetObject" }, "deny");
  await expect(download("secret", "x")).rejects.toMatchObject({ code: "access-denied" });
});
