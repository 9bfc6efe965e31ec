import { join } from "node:path";
import { expect, test } from "vitest";
import { scratch } from "../../support/duckdb.ts";
import { fakeAws } from "../../support/fake-aws.ts";
import { projection, tableRecord } from "../../support/glue-records.ts";
import { catalogOf, savedCatalog, writeFiles } from "../sources/glue/catalog.ts";

const symlinked = (location) =>
  tableRecord({
    name: "t",
    location,
    format: "text",
    keys: { dt: "int" },
    parameters: projection({ dt: { type: "integer", range: "1,9" } }),
    storage: { InputFormat: "org.apache.hadoop.hive.ql.io.SymlinkTextInputFormat" },
  });

async function inS3(manifest, objects, options = {}) {
  const aws = await fakeAws({ pageSize: 10 });
  for (const [url, fields] of Object.entries(objects)) aws.put(url, "1\n", fields);
  aws.put("s3://lake/hive/dt=1/symlink.txt", manifest);
  aws.addTable("db", symlinked("s3://lake/hive/"));
  const catalog = await catalogOf({ endpointUrl: aws.endpoint, ...options });
  const paths = (await catalog.rows("SELECT path FROM _catalog.files ORDER BY path")).map(({ path }) => path);
  return { ...catalog, aws, paths };
}

test("a row belongs to the partition of each manifest that names its file", async () => {
  const folder = scratch();
  const data = (name) => join(folder, "data", name);
  writeFiles(folder, {
    "data/a b": "1\n",
    "data/shared": "2\n",
    "data/unnamed": "3\n",
    "data/more/deep/c": "4\n",
    "data/more/_SUCCESS": "5\n",
    "data/more_old/d": "6\n",
    "hive/dt=1/symlink.txt": `\uFEFF${data("a b")}\r\n\r\nfile:${data("shared")}\r\n`,
    "hive/dt=2/first": data("shared"),
    "hive/dt=2/second": `${data("more")}\n../../data/shared\n`,
    "hive/dt=3/blank": "\n",
  });
  const { rows } = await savedCatalog([symlinked("hive")], { folder });
  expect(await rows("SELECT dt, list(id ORDER BY id) AS ids FROM db.t GROUP BY dt ORDER BY dt")).toEqual([
    { dt: 1, ids: [1, 2] },
    { dt: 2, ids: [2, 2, 4] },
  ]);
});

test("targets may be in any bucket, and archived ones are counted but not read", async () => {
  const objects = { "s3://far/a": {}, "s3://lake/b": {}, "s3://lake/old": { storageClass: "GLACIER" } };
  const { paths, tables } = await inS3(Object.keys(objects).join("\n").replace("s3:", "s3a:"), objects);
  expect(paths).toEqual(["s3://far/a", "s3://lake/b"]);
  expect(tables[0].buckets.map(({ name }) => name)).toEqual(["far", "lake"]);
  expect(tables[0].notes).toMatchObject([{ count: 1, message: expect.stringContaining("s3://lake/old") }]);
});

test("a line may name a whole bucket", async () => {
  expect((await inS3("s3://far", { "s3://far/a": {}, "s3://far/b/c": {} })).paths).toEqual([
    "s3://far/a",
    "s3://far/b/c",
  ]);
});

test("only the stretches of a large folder that hold targets are listed", async () => {
  const urls = Array.from({ length: 300 }, (_, index) => `s3://lake/data/${1000 + index}.csv`);
  const named = [...urls.slice(5, 25), urls[150], urls[299]];
  const { paths, aws } = await inS3(named.join("\n"), Object.fromEntries(urls.map((url) => [url, {}])));
  expect(paths).toEqual(named);
  expect(aws.count({ prefix: "data/" })).toBe(4);
});

test.each([
  ["missing-target", "s3://lake/a\ns3://lake/gone"],
  ["not-s3", "/data/a"],
  ["invalid-manifest", "PAR1\0\0"],
  ["too-many-files", "s3://lake/a\n".repeat(4)],
])("a manifest that cannot be followed fails its table: %s", async (code, manifest) => {
  expect((await inS3(manifest, { "s3://lake/a": {} }, { maxFiles: 3 })).outcomes).toEqual({ "db.t": `failed ${code}` });
});
