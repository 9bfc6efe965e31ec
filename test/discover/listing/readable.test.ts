import { expect, test } from "vitest";
import { assertReadable } from "../../../src/discover/listing/readable.ts";
import { partitionOf, tableOf } from "../../emit/tables.ts";

const TEXT = { kind: "json", dialect: "openx" };
const PARQUET = { kind: "parquet" };

const check =
  (format, prefix, name, reading = undefined) =>
  () =>
    assertReadable(tableOf({ format, partitions: [{ ...partitionOf([], prefix, ["fine.gz", name]), reading }] }));

test.each([
  ["a.json.bz2", "bzip2"],
  ["a.SNAPPY", "Snappy"],
  ["a.tar.gz", "tar"],
  ["a.lzo_deflate", "LZO"],
])("the text file %s fails its table", (name, codec) => {
  expect(check(TEXT, "s3://b/t/", name)).toThrow(`s3://b/t/${name} is packed with ${codec},`);
});

test("the format that reads the file decides whether its extension counts", () => {
  expect(check(PARQUET, "s3://b/t/", "a.snappy")).not.toThrow();
  expect(check(TEXT, "s3://b/t/", "a.snappy", { format: PARQUET })).not.toThrow();
  expect(check(PARQUET, "s3://b/t/", "a.snappy", { format: TEXT })).toThrow("Snappy");
  expect(check(TEXT, "s3://b/t.zip/", "a.snappy.json")).not.toThrow();
});

test("an S3 key that DuckDB cannot address is named", () => {
  expect(check(PARQUET, "s3://b/t/host=example.com?a=1/", "x")).toThrow("s3://b/t/host=example.com?a=1/fine.gz");
  expect(check(PARQUET, "s3://b/t/", "a\\b")).toThrow("a backslash");
  expect(check(PARQUET, "/lake/t/", "a?b")).not.toThrow();
});
