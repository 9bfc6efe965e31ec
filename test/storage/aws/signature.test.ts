import { hash } from "node:crypto";
import { GlueClient } from "@aws-sdk/client-glue";
import { S3Client } from "@aws-sdk/client-s3";
import fc from "fast-check";
import { expect, test } from "vitest";
import { encodePart, queryString, requestSigner } from "../../../src/storage/aws/signature.ts";

const anyText = fc.string({ unit: "grapheme" });
const secret = fc.stringMatching(/^[\w/+=]{1,40}$/);
const anyKeys = fc.record(
  { accessKeyId: secret, secretAccessKey: secret, sessionToken: secret },
  { requiredKeys: ["accessKeyId", "secretAccessKey"] },
);
const anyTime = fc.integer({ min: Date.UTC(2020, 0), max: Date.UTC(2020, 0, 4) });

test.each([
  [
    "s3",
    S3Client,
    fc.record({
      key: anyText,
      query: fc.record({ prefix: anyText, "start-after": anyText, "list-type": fc.constant("2") }),
    }),
  ],
  ["glue", GlueClient, fc.record({ body: anyText })],
])("a request to %s is signed as the SDK signs it, while keys and days change", async (service, Client, anyRequest) => {
  const sign = requestSigner("eu-west-1", service);
  await fc.assert(
    fc.asyncProperty(anyRequest, anyKeys, anyTime, async ({ key = "", query = {}, body }, credentials, now) => {
      const request = { method: body === undefined ? "GET" : "POST", path: `/${encodePart(key)}`, body };
      const given = {
        host: "localhost:9000",
        "user-agent": "ours",
        "x-amzn-trace-id": "Root=1",
        "x-amz-target": "A.b",
      };
      const sdk = await new Client({ region: "eu-west-1", credentials: { ...credentials } }).config.signer();
      const expected = await sdk.sign(
        { ...request, query, headers: { ...given, "x-amz-content-sha256": hash("sha256", body ?? "") } },
        { signingDate: new Date(now), signingService: service },
      );
      const headers = { ...given };
      sign({ ...request, query: queryString(query), headers }, credentials, now);
      expect(headers).toEqual(expected.headers);
    }),
  );
});
