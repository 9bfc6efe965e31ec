import { readFileSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { scratch } from "../../support/duckdb.ts";
import { fakeAws } from "../../support/fake-aws.ts";
import { field, icebergRecord, icebergWriter } from "../../support/iceberg-writer.ts";
import { catalogOf } from "../sources/glue/catalog.ts";
import { icebergTable } from "./iceberg-table.ts";

const schemas = [[field(1, "id", "long")]];

/** A table in S3. `upload` writes a file locally, and gives its entry under another folder. */
async function tableInS3(aws, root = "s3a://lake/t") {
  const local = await icebergTable({ schemas });
  const put = (path, bytes) => aws.put(path.replace("s3a:", "s3:"), bytes);
  async function upload(written, folder = `${root}/data`) {
    const file = await written;
    const path = file.path.replace(dirname(file.path), folder);
    put(path, readFileSync(file.path));
    return { ...file, path };
  }
  return { ...icebergWriter({ root, put, schemas }), local, upload, row: () => local.data("SELECT 1::BIGINT AS id") };
}

test("a rebuild reads only new metadata, and nothing of an unchanged table", async () => {
  const aws = await fakeAws();
  aws.addBucket("far", { region: "eu-west-1" });
  const table = await tableInS3(aws);
  const files = [await table.upload(table.local.data("SELECT range AS id FROM range(3)"), "s3a://far/x")];
  const manifests = [table.manifest(files), table.manifest([await table.upload(table.row())])];
  const options = { endpointUrl: aws.endpoint, cache: true, cacheDir: scratch() };
  const commit = () => aws.addTable("db", icebergRecord("t", table.commit(manifests)));
  async function rebuild() {
    aws.clearRequests();
    const { tables } = await catalogOf(options);
    const read = aws.requests.filter(({ service, status }) => service === "s3" && status < 300);
    return {
      table: { ...tables[0], listedAt: 0 },
      read: read.map(({ key }) => key.replace(/\w{8}-[\w-]{27}|\d{19}/g, "*")).sort(),
    };
  }

  commit();
  const first = await rebuild();
  expect(first.table.buckets.map(({ name, region }) => `${name} ${region}`)).toEqual([
    "far eu-west-1",
    "lake us-east-1",
  ]);
  expect(await rebuild()).toEqual({ table: first.table, read: [] });
  expect(aws.count({ service: "s3" })).toBe(0);

  manifests.push(table.manifest([await table.upload(table.local.positionDeletes([[files[0], [1]]]))], { sequence: 2 }));
  commit();
  const changed = await rebuild();
  expect(changed.read).toEqual([
    "t/data/*.parquet",
    "t/metadata/*-m0.avro",
    "t/metadata/00001-*.metadata.json",
    "t/metadata/snap-*-1-*.avro",
  ]);
  expect(changed.table.partitions.map(({ prefix, files: [{ deleted }] }) => [prefix, deleted])).toEqual([
    ["s3://far/x/", "1#1#"],
    ["s3://lake/t/data/", undefined],
  ]);
  expect(await rebuild()).toEqual({ table: changed.table, read: [] });
});

test("metadata in S3 cannot name a local file, and a manifest that is gone or cut short fails its table", async () => {
  const aws = await fakeAws();
  const table = await tableInS3(aws, "s3://lake/t");
  const [gone, cut] = [
    table.manifest([await table.upload(table.row())]),
    table.manifest([await table.upload(table.row())]),
  ];
  aws.remove(gone.manifest_path);
  aws.put(cut.manifest_path, aws.get(cut.manifest_path).subarray(0, -20));
  for (const [name, manifest] of Object.entries({ gone, cut, local: table.manifest([await table.row()]) })) {
    aws.addTable("db", icebergRecord(name, table.commit([manifest])));
  }
  expect((await catalogOf({ endpointUrl: aws.endpoint })).outcomes).toEqual({
    "db.gone": "failed not-found",
    "db.cut": "failed invalid-metadata",
    "db.local": "failed not-s3",
  });
});

test("a table bucket of S3 Tables is reported beside the default catalog, and is read through its catalog id", async () => {
  const aws = await fakeAws();
  const catalogId = "111122223333:s3tablescatalog/sales";
  const federation = { ConnectionName: "aws:s3tables" };
  const table = await tableInS3(aws, "s3://0f1e--table-s3");
  const metadata_location = table.commit([table.manifest([await table.upload(table.row())])]);
  const tableBucket = aws.catalog({ catalogId });
  tableBucket.addDatabase("shop", { FederatedDatabase: federation });
  tableBucket.addTable("shop", { Name: "orders", FederatedTable: federation, Parameters: { metadata_location } });
  aws.addTable("db", icebergRecord("t", metadata_location));
  aws.onGlue("GetCatalogs", () => ({
    CatalogList: [dirname(catalogId), catalogId].map((CatalogId) => ({ CatalogId, FederatedCatalog: federation })),
  }));
  aws.fail({ operation: "ListObjectsV2" }, "deny");
  const build = (options) => catalogOf({ endpointUrl: aws.endpoint, ...options });

  expect((await build()).problems).toMatchObject([
    {
      status: "skipped",
      database: "s3tablescatalog/sales",
      message: expect.stringContaining(`--catalog-id ${catalogId}`),
    },
  ]);
  const walked = await build({ catalogId });
  expect(walked.outcomes).toEqual({ "shop.orders": "built" });
  expect(await walked.rows("SELECT format, files FROM _catalog.tables")).toEqual([{ format: "iceberg", files: "1" }]);
  aws.fail({ operation: "GetCatalogs" }, "deny");
  expect((await build()).outcomes).toEqual({ "db.t": "built" });
});

describe("a crawl", () => {
  /** The metadata files have these names, the oldest first. Each holds one row, with its place in the list. */
  async function crawlOf(names) {
    const lake = join(scratch(), "lake");
    const table = await icebergTable({ schemas, root: join(lake, "t") });
    for (const [at, name] of names.entries()) {
      const manifest = table.manifest([await table.data(`SELECT ${at}::BIGINT AS id`)]);
      utimesSync(table.commit([manifest], { name: `${name}.metadata.json` }), at + 1, at + 1);
    }
    writeFileSync(join(table.root, "metadata/version-hint.text"), "1");
    return catalogOf({ crawl: [lake] });
  }

  test.each([
    [["v9", "v10"], "1"],
    [["00002-c", "00000-a", "00001-b"], "0"],
    [["00000-a", "00001-lost", "00001-b", "00002-c"], "3"],
  ])("reads the last version of %j", async (names, id) => {
    expect(await (await crawlOf(names)).rows("FROM lake.t")).toEqual([{ id }]);
  });

  test.each([
    [["00000-a", "00001-b", "00001-c"], "two metadata files claim its last version, 1"],
    [["00000-old", "00001-old", "00002-old", "00000-new"], "several tables"],
  ])("skips %j", async (names, reason) => {
    expect((await crawlOf(names)).problems).toMatchObject([
      { code: "iceberg", message: expect.stringContaining(reason) },
    ]);
  });
});
