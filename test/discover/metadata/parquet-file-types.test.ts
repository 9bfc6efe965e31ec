// Which Parquet footers a build and a query read.
import { join } from "node:path";
import { expect, test } from "vitest";
import { discover } from "../../../src/discover/discover.ts";
import { tableQuery } from "../../../src/emit/views/table-query.ts";
import { GlueTableCache } from "../../../src/index.ts";
import { DOUBLE, enlarged, INT64, parquetBytes, parquetTable, timestamp } from "../../emit/readers/parquet-files.ts";
import { eachEngine } from "../../scenarios/each-engine.ts";
import { scratch } from "../../support/duckdb.ts";
import { CREDENTIALS, DEFAULT_REGION } from "../../support/fake-aws/settings.ts";
import { fakeAws } from "../../support/fake-aws.ts";
import { partitionRecord, tableRecord } from "../../support/glue-records.ts";

const onEach = eachEngine();
const small = (type, values) => parquetBytes({ v: [type, values] });
const large = (type, values) => enlarged(small(type, values));

/** The table `d.t` on a fake AWS, with `files` by their keys, each under `p=1/` or `p=2/`. */
async function lake(files) {
  const aws = await fakeAws();
  const table = tableRecord({ name: "t", location: "s3://lake/t/", columns: { v: "bigint" }, keys: { p: "int" } });
  aws.addTable("d", table, [partitionRecord(table, ["1"]), partitionRecord(table, ["2"])]);
  for (const key of Object.keys(files)) aws.put(`s3://lake/t/${key}`, files[key]);
  const options = {
    endpointUrl: aws.endpoint,
    region: DEFAULT_REGION,
    credentials: CREDENTIALS,
    cacheDir: join(scratch(), "cache"),
  };
  const keysRead = () => {
    const keys = aws.requests.filter(({ operation }) => operation === "GetObject").map(({ key }) => key);
    aws.clearRequests();
    return keys.sort();
  };
  return { aws, options, keysRead, build: async (more = {}) => (await discover({ ...options, ...more })).tables[0] };
}

const MIXED = { "p=1/big": large(INT64, [1n]), "p=1/tiny": small(INT64, [2n]), "p=2/big": large(INT64, [3n]) };

test("a build reads the footers of large files, once, and keeps partitions whole", async () => {
  const { aws, build, keysRead } = await lake(MIXED);
  expect((await build()).partitions.map(({ files }) => files.length)).toEqual([2, 1]);
  expect(keysRead()).toEqual(["t/p=1/big", "t/p=2/big"]);
  aws.put("s3://lake/t/p=2/big", large(DOUBLE, [3, 4]));
  const { partitions } = await build();
  expect(keysRead()).toEqual(["t/p=2/big"]);
  expect(partitions.map(({ reading }) => reading.format.fileTypes)).toEqual([
    [],
    [{ name: "v", type: { kind: "double" } }],
  ]);
});

test("a build that may not read objects says so, and leaves the checks to queries", async () => {
  const { aws, build } = await lake(MIXED);
  aws.intercept(async ({ operation }) => (operation === "GetObject" ? "deny" : undefined));
  const { partitions, notes } = await build();
  expect(partitions.map(({ reading }) => reading)).toEqual([undefined, undefined]);
  expect(notes.map(({ code }) => code)).toEqual(["footers-unread"]);
});

test("a table of many small files is sampled, and read whole only where a query could not tell its types", async () => {
  const many = (bytes) => Object.fromEntries(Array.from({ length: 100 }, (_, at) => [`p=1/${1000 + at}`, bytes]));
  const plain = await lake(many(small(INT64, [1n])));
  await plain.build();
  expect(plain.keysRead()).toEqual(["t/p=1/1000", "t/p=1/1099"]);
  const counts = await lake(many(small(timestamp("MILLIS", false), [1n])));
  await counts.build();
  expect(counts.keysRead()).toHaveLength(100);
});

test("a rewritten query reads the footers of the large files that it keeps, once", async () => {
  const { options, keysRead } = await lake(MIXED);
  const cache = new GlueTableCache({ ...options, cache: false });
  try {
    for (const expected of [["t/p=1/big"], []]) {
      await cache.convertGlueTableQuery("FROM glue.d.t WHERE p = 1");
      expect(keysRead()).toEqual(expected);
    }
    await cache.getGlueTableViewSetupSql("FROM glue.d.t");
    expect(keysRead()).toEqual(["t/p=2/big"]);
  } finally {
    await cache.close();
  }
});

test("large and small files of several types give each row once, and large ones take filters", async () => {
  const files = { a: large(INT64, [1n]), b: large(DOUBLE, [2.5]), c: small(INT64, [2n]), d: small(DOUBLE, [9]) };
  const query = `SELECT v FROM (${tableQuery(await parquetTable(scratch(), { v: "double" }, files))})`;
  await onEach(async (db) => {
    expect((await db.rows(`${query} ORDER BY v`)).map(({ v }) => v)).toEqual([1, 2, 2.5, 9]);
    expect((await db.rows(`${query} WHERE v < 2.4 ORDER BY v`)).map(({ v }) => v)).toEqual([1, 2]);
    expect(JSON.stringify(await db.rows(`EXPLAIN (FORMAT json) ${query} WHERE v = 2.5`))).toMatch(/Filters[^,]*2\.5/);
  });
});
