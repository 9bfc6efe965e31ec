import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { streamScript } from "../../../src/build/build-catalog.ts";
import { duckdb, quote } from "../../support/duckdb.ts";
import { inFile } from "../lakes.ts";
import { copiesIn, lines, localEvents, s3Events } from "./lake.ts";

const [DAY1, DAY2, DAY3] = ["2026-03-01", "2026-03-02", "2026-03-03"];
const MANY = lines(...Array.from({ length: 5000 }, (_, id) => id + 10));
/** What a listing claims, so that each file gets a copy of its own. */
const LARGE = { size: 70e6 };

async function zstd(folder) {
  const path = join(folder, "whole.zst");
  await (await duckdb()).run(
    `COPY (SELECT range AS id FROM range(90000)) TO ${quote(path)} (FORMAT json, COMPRESSION zstd)`,
  );
  return fs.readFileSync(path);
}

test.each([
  ["cut.json.gz", () => gzipSync(MANY).subarray(0, 9000), "is cut off"],
  ["trailer.json.gz", () => gzipSync(MANY).subarray(0, -4), "is cut off"],
  ["cut.json.zst", async (folder) => (await zstd(folder)).subarray(0, -1000), "is cut off"],
  ["malformed.json", () => "{]", "cannot be read"],
  ["wrong-type.json", () => '{"id": "seven"}', "cannot be read"],
])("%s fails its table by name, and the last good version stays", async (name, bodyOf, fault) => {
  const lake = await localEvents();
  lake.write(DAY1, "a.json", lines(1));
  await lake.build();
  for (const other of ["a.json", "z.json"]) lake.write(DAY2, other, lines(2));
  lake.write(DAY2, name, await bodyOf(lake.folder));
  const { problems, tables } = await lake.build();
  expect(problems).toMatchObject([{ status: "failed", table: "events", code: "unreadable-file" }]);
  expect(problems[0].message).toContain(`${lake.pathOf(DAY2, name)} ${fault}`);
  expect(problems[0].message).not.toContain("building");
  expect([tables[0].stale, await lake.ids()]).toEqual([true, [1]]);
});

test("whole zstd files, and gzip files of several members, pass", async () => {
  const lake = await localEvents();
  lake.write(DAY1, "a.json.zst", await zstd(lake.folder));
  lake.write(DAY2, "b.json.gz", Buffer.concat([gzipSync(lines(1)), gzipSync(lines(2))]));
  expect((await lake.build()).problems).toEqual([]);
  expect(await lake.column("SELECT count(*)::INT FROM db.events GROUP BY day ORDER BY day")).toEqual([90000, 2]);
});

test("a reader of the previous catalog keeps working, and one build later its copies go", async () => {
  const lake = await localEvents();
  lake.write(DAY1, "a.json", lines(1));
  await lake.build();
  const [first] = lake.copies();
  const previous = join(lake.folder, "previous.duckdb");
  fs.copyFileSync(lake.out, previous);
  const strangers = [join(dirname(first), "notes.parquet"), join(lake.mirror, "README")];
  for (const path of strangers) fs.writeFileSync(path, "theirs");

  lake.write(DAY1, "a.json", lines(2));
  await lake.build();
  expect(await inFile(previous, "SELECT id FROM db.events")).toEqual([{ id: 1 }]);
  expect((await lake.build()).mirror.copiesRemoved).toBe(1);
  expect([first, ...strangers].map((path) => fs.existsSync(path))).toEqual([false, true, true]);
  expect(await lake.ids()).toEqual([2]);
});

test("a first mirror that fails, or is interrupted, resumes", async () => {
  const lake = await s3Events();
  for (const [id, day] of [DAY1, DAY2, DAY3].entries()) lake.write(day, `${id}.json`, lines(id), LARGE);
  const afterCopies = (count, fault) =>
    lake.aws.intercept(async ({ operation, key }) => {
      if (operation !== "GetObject" || Number(key.at(-6)) < count) return undefined;
      await expect
        .poll(() => lake.copies().filter((path) => fs.existsSync(path.replace(/parquet$/, "json"))).length, {
          timeout: 20_000,
        })
        .toBe(count);
      return fault();
    });

  const stop = new AbortController();
  const undoAbort = afterCopies(1, () => stop.abort() ?? "deny");
  await expect(lake.build({ signal: stop.signal })).rejects.toThrow(/abort/i);
  undoAbort();
  lake.fetched();
  const undoDenial = afterCopies(2, () => "deny");
  expect((await lake.build()).problems[0].message).toContain(lake.pathOf(DAY3, "2.json"));
  undoDenial();
  expect(lake.fetched()).toEqual(["1.json", "2.json"]);
  await lake.build();
  expect([lake.fetched(), await lake.ids()]).toEqual([["2.json"], [0, 1, 2]]);
});

test("only the copies that a change touches are written again, and a lost or cut copy is made anew", async () => {
  const lake = await s3Events();
  for (const [id, day] of [DAY1, DAY2, DAY3].entries()) lake.write(day, `${id}.json`, lines(id), LARGE);
  await lake.build();
  const [lost, cut] = lake.copies();
  fs.rmSync(lost);
  fs.truncateSync(cut, 10);
  expect((await lake.build()).mirror).toMatchObject({ fetchedFiles: 2, copiesWritten: 2 });
  lake.write(DAY2, "1.json", lines(7), LARGE);
  expect((await lake.build()).mirror).toMatchObject({ fetchedFiles: 1, copiesWritten: 1 });
  expect(await lake.ids()).toEqual([0, 2, 7]);
});

test("two catalogs that share --mirror-to leave each other's copies alone, even if one is a copy of the other", async () => {
  const lake = await localEvents();
  const [mirrorTo, other] = [join(lake.folder, "team"), join(lake.folder, "catalog.duckdb")];
  lake.write(DAY1, "a.json", lines(1));
  await lake.build({ mirrorTo });
  fs.copyFileSync(lake.out, other);
  lake.write(DAY1, "a.json", lines(2));
  for (let builds = 0; builds < 2; builds++) await lake.build({ mirrorTo, out: other });
  expect([await lake.ids(), await inFile(other, "SELECT id FROM db.events")]).toEqual([[1], [{ id: 2 }]]);
  expect(copiesIn(mirrorTo)).toHaveLength(2);
});

test("copies have the catalog's permissions, and follow a change of them", async () => {
  const lake = await localEvents();
  lake.write(DAY1, "a.json", lines(1));
  await lake.build();
  fs.chmodSync(lake.out, 0o640);
  lake.write(DAY2, "a.json", lines(2));
  await lake.build();
  const paths = ["", ...fs.readdirSync(lake.mirror, { recursive: true })];
  const modes = paths.map((path) => (fs.statSync(join(lake.mirror, path)).mode & 0o777).toString(8));
  expect(modes.sort()).toEqual(["640", "640", "640", "640", "750", "750"]);
});

test("a mirror inside any table's location or a crawled folder is refused, with nothing written", async () => {
  const lake = await localEvents();
  lake.write(DAY1, "a.json", lines(1));
  await lake.table("plain.t");
  const link = join(lake.folder, "link");
  fs.symlinkSync(lake.locationOf("plain.t"), link);
  for (const inside of [lake.locationOf("db.events"), link]) {
    await expect(lake.build({ mirrorTo: join(inside, "m") })).rejects.toThrow(/would be inside .*, a location of/);
    expect(fs.existsSync(join(inside, "m"))).toBe(false);
  }
  await expect(lake.build({ crawl: [lake.folder] })).rejects.toThrow("which is crawled");
  expect(fs.readdirSync(lake.outFolder)).toEqual([]);
});

test("options that cannot work are refused by name", async () => {
  const lake = await s3Events();
  await expect(lake.build({ mirror: ["*"] })).rejects.toThrow("--mirror takes a regular expression");
  await expect(lake.build({ mirrorTo: "https://example.com/m" })).rejects.toThrow("--mirror-to takes a local folder");
  await expect(lake.build({ mirrorTo: "s3://KEY:SECRET@lake/m" })).rejects.toThrow(/^--mirror-to holds AWS keys/);
  await expect(lake.build({ out: "s3://lake/c.duckdb", mirrorTo: lake.folder })).rejects.toThrow("an S3 prefix");
  await expect(streamScript({ ...lake.options, mirror: ["db"] }, async () => {})).rejects.toThrow("add --out");
});
