// Large tables take other paths through the emitter: the macro chooses branches, the view has its own copy, and file
// lists are packed.
import { createHash } from "node:crypto";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { fileList, pathsOf } from "../../../src/emit/views/file-list.ts";
import { duckdb, quote, scratch } from "../../support/duckdb.ts";
import { ENGINES, engine } from "../../support/engines.ts";
import { fillWithOneRow, partitionOf, snapshotOf, tableOf, writeCatalog } from "../tables.ts";

const md5 = (seed) => createHash("md5").update(String(seed)).digest("hex");
const uuid = (seed) => md5(seed).replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");

test.each(ENGINES)("a packed list gives back its paths on DuckDB %s", async (version) => {
  const piece = fc.string({ unit: fc.constantFrom(..."ab0/|;,^~'é😀😁\n\\ "), maxLength: 4 });
  const id = fc.constantFrom(
    () => "",
    uuid,
    md5,
    (seed) => uuid(seed).toUpperCase(),
    () => uuid(0),
  );
  const folder = fc.tuple(piece, fc.array(fc.tuple(piece, fc.nat(40)), { minLength: 1, maxLength: 5 }));
  const lists = fc.tuple(fc.array(folder, { minLength: 1, maxLength: 4 }), id, piece, fc.boolean(), fc.boolean());
  const db = await engine(version);
  for (const [folders, idOf, end, bare, compact] of fc.sample(lists, { seed: 7, numRuns: 250 })) {
    const partitions = folders.map(([prefix, names]) =>
      partitionOf(
        [],
        `s3://b/${prefix.repeat(12)}/`,
        names.map(([start, seed]) => (bare ? "" : start) + idOf(seed) + end),
      ),
    );
    const list = fileList(
      partitions.map((partition) => pathsOf(partition, undefined)),
      compact,
    );
    const paths = partitions.flatMap(({ prefix, files }) => files.map((file) => prefix + file.name));
    expect(await db.rows(`SELECT ${list} AS paths`), list).toEqual([{ paths }]);
  }
});

test("packing takes a UUID in 22 characters", () => {
  const paths = [
    pathsOf(
      partitionOf(
        [],
        "s3://b/",
        [...Array(1000).keys()].map((seed) => `${uuid(seed)}.gz`),
      ),
      undefined,
    ),
  ];
  expect(fileList(paths, true).length).toBeLessThan(1000 * 23 + 300);
});

test("a table of 24,000 files gives the same rows and pruning through its view and its macro", async () => {
  const root = scratch();
  const partitions = [...Array(2400).keys()].map((index) => {
    const time = Date.UTC(2024, 0, 1 + (index >> 2));
    const [tag, day] = [["a", "B", "c", null][index % 4], new Date(time).toISOString().slice(0, 10)];
    return partitionOf([tag, day], `${root}/${tag}/${day}/`, [..."0123456789"], time);
  });
  await fillWithOneRow(root, partitions);
  const table = tableOf({ keys: { tag: "string", day: "date" }, timed: true, partitions });
  const file = await writeCatalog(join(root, "c.duckdb"), snapshotOf(table));
  const cases = [
    ["tag = 'B' AND day = '2025-03-01'", "tag := 'B', day := '2025-03-01'", 10],
    ["day IN ('2024-01-01', '2024-09-09', '2025-08-22')", "day := ['2024-01-01', '2024-09-09', '2025-08-22']", 120],
    [
      "_partition_time >= '2024-12-30' AND _partition_time < '2025-01-06'",
      "since := '2024-12-30', until := '2025-01-06'",
      280,
    ],
    ["day = '2030-01-01'", "day := '2030-01-01'", 0],
  ];
  for (const version of ENGINES) {
    const db = await engine(version);
    await db.run(`ATTACH ${quote(file)} AS glue (READ_ONLY)`);
    for (const [where, call, files] of cases) {
      const [view, macro] = [`glue.db.t WHERE ${where}`, `glue.db.t(${call})`];
      const rows = (source) => db.rows(`SELECT tag, day, sum(id) FROM ${source} GROUP BY ALL ORDER BY ALL`);
      const expected = await db.rows(
        `SELECT tag, day, file_count AS "sum(id)" FROM glue.db."t$partitions" WHERE ${where} ORDER BY ALL`,
      );
      for (const source of [view, macro]) {
        expect(await rows(source), source).toEqual(expected);
        const profile = JSON.stringify(await db.rows(`EXPLAIN (ANALYZE, FORMAT json) SELECT sum(id) FROM ${source}`));
        const read = [...profile.matchAll(/Total Files Read\\": \\"(\d+)/g)].reduce(
          (sum, [, count]) => sum + +count,
          0,
        );
        expect(read, source).toBe(files);
      }
    }
  }
  // With no argument the macro chains every branch.
  const db = await duckdb({ path: file, readOnly: true });
  expect(await db.rows("SELECT count(*) AS files FROM db.t() WHERE day IN ('2024-01-01', '2025-08-22')")).toEqual([
    { files: "80" },
  ]);
});
