// DuckDB reads a zstd file that is cut off without an error, so builds and queries look at each one's end.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { discover } from "../../../src/discover/discover.ts";
import { checkZstdEnds } from "../../../src/discover/metadata/zstd-ends.ts";
import { GlueTableCache } from "../../../src/index.ts";
import { duckdb, quote, scratch } from "../../support/duckdb.ts";
import { CREDENTIALS, DEFAULT_REGION } from "../../support/fake-aws/settings.ts";
import { fakeAws } from "../../support/fake-aws.ts";
import { partitionRecord, tableRecord } from "../../support/glue-records.ts";
import { crawl } from "../sources/crawl/lake.ts";

const hex = (digits) => Buffer.from(digits, "hex");
/** One line, as the zstd program packs it: from a pipe with no checksum, and from a file with its size and a checksum. */
const PIPED = hex("28b52ffd0058210000312c780a");
const FROM_FILE = hex("28b52ffd2404210000312c780a3ee2342b");
const SKIPPABLE = hex("5e2a4d1803000000abcdef");

async function packedRows(count) {
  const path = join(scratch(), "rows.zst");
  const rows = `SELECT range AS id, 'customer ' || range * 7919 % 10007 AS name FROM range(${count})`;
  await (await duckdb()).run(`COPY (${rows}) TO ${quote(path)} (FORMAT csv, COMPRESSION zstd)`);
  return readFileSync(path);
}

/** Whether these bytes pass as a table's one file, and how many reads that took. */
async function check(bytes) {
  let reads = 0;
  const store = {
    async read(_, { start, end }) {
      reads++;
      return bytes.subarray(start, end);
    },
  };
  const partitions = [{ prefix: "/t/", files: [{ name: "a.zst", size: bytes.length, modified: 0 }] }];
  const table = { definition: { format: { kind: "json" } }, partitions, notes: [] };
  const outcome = await checkZstdEnds(table, { store }, async () => undefined).then(
    ({ notes }) => notes[0]?.code ?? "whole",
    ({ code }) => code,
  );
  return { outcome, reads };
}

test("a small file passes only where a frame ends", async () => {
  const frames = [PIPED, SKIPPABLE, FROM_FILE, await packedRows(100)];
  const bytes = Buffer.concat(frames);
  const passed = [];
  for (let size = 1; size <= bytes.length; size++) {
    const { outcome } = await check(bytes.subarray(0, size));
    if (outcome !== "unreadable-file") passed.push([size, outcome]);
  }
  expect(passed).toEqual(frames.map((_, at) => [Buffer.concat(frames.slice(0, at + 1)).length, "whole"]));
});

test("a large file passes after one read, and fails wherever it is cut", async () => {
  const bytes = await packedRows(500_000);
  expect(bytes.length).toBeGreaterThan(1024 * 1024);
  expect(await check(bytes)).toEqual({ outcome: "whole", reads: 1 });
  for (const last of [SKIPPABLE, PIPED]) expect((await check(Buffer.concat([bytes, last]))).outcome).toBe("whole");
  const cuts = fc.sample(fc.integer({ min: 1, max: bytes.length - 1 }), { seed: 1, numRuns: 200, unbiased: true });
  for (const size of [...cuts, bytes.length - 1]) {
    expect((await check(bytes.subarray(0, size))).outcome, `${size} bytes`).toBe("unreadable-file");
  }
});

/** The table `d.t` on a fake AWS, with `files` by their keys, each under `p=1/` or `p=2/`. */
async function lake(files) {
  const aws = await fakeAws();
  const record = { name: "t", location: "s3://lake/t/", format: "csv", columns: { a: "string" }, keys: { p: "int" } };
  const table = tableRecord(record);
  aws.addTable("d", table, [partitionRecord(table, ["1"]), partitionRecord(table, ["2"])]);
  for (const key of Object.keys(files)) aws.put(`s3://lake/t/${key}`, files[key]);
  const cacheDir = join(scratch(), "cache");
  return { aws, options: { endpointUrl: aws.endpoint, region: DEFAULT_REGION, credentials: CREDENTIALS, cacheDir } };
}

test("a build reads each zstd file once, and a cut one fails its table by name", async () => {
  const { aws, options } = await lake({ "p=1/a.zst": PIPED, "p=1/b.gz": "unread", "p=1/c": "unread" });
  expect((await discover(options)).problems).toEqual([]);
  aws.put("s3://lake/t/p=2/cut.zst", PIPED.subarray(0, -1));
  expect((await discover(options)).problems).toMatchObject([
    { status: "failed", code: "unreadable-file", message: expect.stringContaining("t/p=2/cut.zst is cut off") },
  ]);
  const gets = aws.requests.filter(({ operation }) => operation === "GetObject");
  expect(gets.map(({ key }) => key)).toEqual(["t/p=1/a.zst", "t/p=2/cut.zst"]);
});

test("a build that may not read objects keeps the table, and says what is unchecked", async () => {
  const { aws, options } = await lake({ "p=1/a.zst": PIPED });
  aws.intercept(async ({ operation }) => (operation === "GetObject" ? "deny" : undefined));
  const { tables, problems } = await discover(options);
  expect([problems, tables[0].notes.map(({ code }) => code)]).toEqual([[], ["ends-unread"]]);
});

test("a live query fails only if it would read the cut file", async () => {
  const { options } = await lake({ "p=1/a.zst": PIPED, "p=2/cut.zst": PIPED.subarray(0, -1) });
  const cache = new GlueTableCache(options);
  onTestFinished(() => cache.close());
  expect(await cache.convertGlueTableQuery("FROM glue.d.t WHERE p = 1")).toContain("a.zst");
  await expect(cache.convertGlueTableQuery("FROM glue.d.t WHERE p = 2")).rejects.toThrow("cut.zst is cut off");
});

test("a crawl notices a cut past its sample, whatever the file's name", async () => {
  const bytes = await packedRows(500_000);
  const { names, problems } = await crawl({ "whole/a.csv": bytes, "cut/a.csv": bytes.subarray(0, -100) });
  expect([names, problems]).toMatchObject([["whole"], [{ table: "cut", code: "unreadable-file" }]]);
});
