import { Readable } from "node:stream";
import { ListObjectsV2Command, S3Client } from "@aws-sdk/client-s3";
import { expect, test } from "vitest";
import { listingOfOutput, listingOfUsualXml } from "../../src/storage/s3-listing.ts";

const object = (key, { quote = "&quot;", before = "", after = "", storageClass = "STANDARD" } = {}) =>
  `<Contents><Key>${key}</Key><LastModified>2026-03-14T09:26:53.123Z</LastModified><ETag>${quote}9b2c-3${quote}</ETag>` +
  `${before}<Size>5368709120</Size>${after}<StorageClass>${storageClass}</StorageClass></Contents>`;

const HEAD = "<Name>b</Name><Prefix></Prefix><EncodingType>url</EncodingType><IsTruncated>false</IsTruncated>";
const page = (...parts) =>
  `<?xml version="1.0" encoding="UTF-8"?>\n<ListBucketResult xmlns="http://s3.amazonaws.com/doc/2006-03-01/">${parts.join("")}</ListBucketResult>`;

async function bySdk(xml) {
  const handle = async () => ({ response: { statusCode: 200, headers: {}, body: Readable.from([Buffer.from(xml)]) } });
  const client = new S3Client({ requestHandler: { handle } });
  return listingOfOutput(await client.send(new ListObjectsV2Command({ Bucket: "b" })), "b");
}

const quickly = (xml) => listingOfUsualXml(Buffer.from(xml).toString("latin1"), "b");

const CHECKSUM = "<ChecksumAlgorithm>CRC64NVME</ChecksumAlgorithm><ChecksumType>FULL_OBJECT</ChecksumType>";

test.each(
  Object.entries({
    "no objects": page(HEAD),
    "encoded keys": page(HEAD, object("t/day%3D1/a+b%2B%F0%9F%98%80"), object("t/day%3D1/"), object("top")),
    checksums: page(HEAD, object("a", { before: CHECKSUM })),
    "an archive": page(
      HEAD,
      object("a", { storageClass: "DEEP_ARCHIVE" }),
      object("b", { storageClass: "GLACIER_IR" }),
    ),
    folders: page(HEAD, object("a"), "<CommonPrefixes><Prefix>d%3D1/</Prefix></CommonPrefixes>"),
    "MinIO's order and quotes": page(
      "<NextContinuationToken>a+/b==</NextContinuationToken><IsTruncated>true</IsTruncated>",
      object("a+b", { quote: "&#34;" }),
      "<EncodingType>url</EncodingType>",
    ),
  }),
)("a page with %s is read as the SDK reads it", async (_, xml) => {
  expect(quickly(xml)).toEqual(await bySdk(xml));
});

test.each(
  Object.entries({
    "keys that are not encoded": page("<IsTruncated>false</IsTruncated>", object("a+b")),
    "an entity": page(HEAD, object("a&amp;b")),
    "a raw accent": page(HEAD, object("é")),
    "a restored object": page(
      HEAD,
      object("a", { after: "<RestoreStatus><RestoreExpiryDate>2099</RestoreExpiryDate></RestoreStatus>" }),
    ),
    "an object of another shape among the usual": page(
      HEAD,
      object("a"),
      "<Contents><Key>b</Key></Contents>",
      object("c"),
    ),
    "a comment": page(HEAD, `<!--${object("a")}-->`),
    "no IsTruncated": page("<EncodingType>url</EncodingType>", object("a")),
    "an error": "<Error><Code>InternalError</Code></Error>",
  }),
)("a page with %s is left to the SDK", (_, xml) => {
  expect(quickly(xml)).toBeUndefined();
});

test("no part of a page passes for a whole one", () => {
  const xml = page(HEAD, object("a"), object("b"));
  expect(Array.from(xml, (_, length) => quickly(xml.slice(0, length))).filter(Boolean)).toEqual([]);
});
