import { rmSync, writeFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { refreshCatalog } from "../../../src/build/refresh-catalog.ts";
import { daysAgo } from "../lakes.ts";
import { shop } from "../views/athena-views.ts";
import { lines, localEvents, s3Events } from "./lake.ts";

const [DAY1, DAY2, DAY3] = ["2026-03-01", "2026-03-02", "2026-03-03"];

test("the view and the macro read an S3 table from its copies, with no extension and no request", async () => {
  const lake = await s3Events();
  lake.write(DAY1, "a.json", lines(1, 2));
  lake.write(DAY2, "b.json.gz", gzipSync(lines(3)));
  const report = await lake.build();
  expect(report.problems).toEqual([]);
  expect(report.mirror).toMatchObject({ fetchedFiles: 2, copiesWritten: 1, copiesRemoved: 0 });
  expect(report.tables[0].mirror).toMatchObject({ copies: 1, mirrored: { partitions: 2, files: 2 }, left: {} });

  lake.aws.clearRequests();
  expect(await lake.ids()).toEqual([1, 2, 3]);
  expect(await lake.rows(`FROM db.events(day := '${DAY2}')`)).toEqual([
    { id: 3, note: "n3", day: DAY2, _partition_time: `${DAY2} 00:00:00`, $path: lake.pathOf(DAY2, "b.json.gz") },
  ]);
  expect(await lake.column("SELECT id FROM db.events(latest := 1)")).toEqual([3]);
  expect(await lake.files()).toEqual([`db/events/day=${DAY1}/a.json`, `db/events/day=${DAY2}/b.json.gz`]);
  expect(await lake.column("SELECT options->>'setup' LIKE '%httpfs%' FROM _catalog.build")).toEqual([false]);
  expect(lake.aws.count()).toBe(0);
});

test("a rebuild fetches only what is new or has another ETag, and drops the rows of what is gone", async () => {
  const lake = await s3Events();
  const sameSecond = { modified: 1e12 };
  lake.write(DAY1, "a.json", lines(1), sameSecond);
  lake.write(DAY1, "b.json", lines(2), sameSecond);
  lake.write(DAY2, "c.json", lines(3));
  await lake.build();
  lake.fetched();
  expect((await lake.build()).mirror).toMatchObject({ fetchedFiles: 0, copiesWritten: 0 });

  lake.write(DAY1, "a.json", lines(4), sameSecond);
  lake.write(DAY1, "b.json", lines(2));
  lake.remove(DAY2, "c.json");
  lake.write(DAY3, "d.json", lines(5));
  await lake.build();
  expect(lake.fetched()).toEqual(["a.json", "d.json"]);
  expect(await lake.ids()).toEqual([2, 4, 5]);
});

test("a new comment fetches nothing, and a new column everything", async () => {
  const lake = await s3Events();
  lake.write(DAY1, "a.json", lines(1));
  await lake.build();
  lake.fetched();
  lake.define({ Description: "Events" });
  await lake.build();
  expect(lake.fetched()).toEqual([]);
  lake.define({ columns: { id: "int", extra: "bigint" } });
  await lake.build();
  expect(await lake.column("SELECT extra FROM db.events")).toEqual(["2"]);
});

test("an object that is replaced between its listing and its fetch is fetched again, even if it changes back", async () => {
  const lake = await s3Events();
  lake.write(DAY1, "a.json", lines(1));
  const undo = lake.aws.intercept(
    ({ operation }) => void (operation === "GetObject" && lake.write(DAY1, "a.json", lines(2))),
  );
  await lake.build();
  undo();
  lake.write(DAY1, "a.json", lines(1));
  await lake.build();
  expect(await lake.ids()).toEqual([1]);
});

test("one query reads recent partitions from the mirror and older ones from their files", async () => {
  const lake = await localEvents();
  for (const age of [9, 3, 2, 0]) lake.write(daysAgo(age), "a.json", lines(age));
  const { tables } = await lake.build({ mirrorSince: 2 * 86_400_000 });
  expect(tables[0].mirror).toMatchObject({ mirrored: { partitions: 2 }, left: { older: { partitions: 2 } } });
  for (const age of [2, 0]) writeFileSync(lake.pathOf(daysAgo(age), "a.json"), "spoilt");
  expect(await lake.ids()).toEqual([0, 2, 3, 9]);
  expect(await lake.column(`SELECT id FROM db.events(since := '${daysAgo(3)}') ORDER BY id`)).toEqual([0, 2, 3]);
});

test("the size limit keeps the newest partitions, and a refresh counts the other tables against it", async () => {
  const lake = await localEvents();
  for (const [id, day] of [DAY1, DAY2, DAY3].entries()) lake.write(day, "a.json", lines(id + 1));
  await lake.table("db.other");
  const other = (await lake.build({ dryRun: true })).tables[1].bytes;
  const { tables } = await lake.build({ mirrorLimit: other + 2 * lines(1).length });
  const expected = { from: Date.parse(DAY2), mirrored: { files: 2 }, left: { overLimit: { files: 1 } } };
  expect(tables[0].mirror).toMatchObject(expected);

  lake.write(DAY3, "b.json", lines(4));
  const refreshed = await refreshCatalog({ out: lake.out, tables: ["db.events"], cache: false, settle: 0 });
  expect(refreshed.tables[0].mirror).toMatchObject({ from: Date.parse(DAY3), left: { overLimit: { files: 2 } } });
  expect(await lake.ids()).toEqual([1, 2, 3, 4]);
  expect(await lake.column("SELECT count(*)::INT FROM db.other")).toEqual([1]);
});

test("a dry run says what it would fetch, and neither fetches nor writes", async () => {
  const lake = await s3Events();
  lake.write(DAY1, "a.json", lines(1, 2));
  const { mirror } = await lake.build({ dryRun: true });
  expect(mirror).toMatchObject({ fetchedFiles: 1, fetchedBytes: lines(1, 2).length });
  expect([lake.fetched(), lake.copies()]).toEqual([[], []]);
});

test("turning the mirror off reads the files again, also from a reused listing, and then removes the copies", async () => {
  const lake = await localEvents();
  lake.write(DAY1, "a.json", lines(1));
  await lake.build();
  const { tables } = await lake.build({ mirror: [], refreshSince: 1000 });
  expect(tables[0].mirror).toBeUndefined();
  expect(lake.copies()).toHaveLength(1);
  await lake.build({ mirror: [] });
  expect([await lake.ids(), lake.copies()]).toEqual([[1], []]);
});

test("fresh partitions stay out of the mirror, and give each row once", async () => {
  const lake = await localEvents();
  for (const age of [5, 0]) lake.write(daysAgo(age), "a.json", lines(age));
  const { tables } = await lake.build({ fresh: 86_400_000 });
  expect(tables[0].mirror).toMatchObject({ mirrored: { files: 1 }, left: { fresh: { files: 1 } } });
  lake.write(daysAgo(0), "b.json", lines(7));
  expect(await lake.ids()).toEqual([0, 5, 7]);
});

test("perTable overrides the pattern, and a pattern that matches nothing is a warning", async () => {
  const lake = await localEvents();
  lake.write(DAY1, "a.json", lines(1));
  await lake.table("db.other");
  const mirrored = async (options) => (await lake.build(options)).tables.filter((t) => t.mirror).map((t) => t.view);
  expect(await mirrored({ perTable: { "db.other": { mirror: false } } })).toEqual(["events"]);
  expect(await mirrored({ mirror: [], perTable: { "db.other": { mirror: true } } })).toEqual(["other"]);
  const events = [];
  expect(await mirrored({ mirror: ["nothing"], onProgress: (event) => events.push(event) })).toEqual([]);
  expect(events).toContainEqual({ kind: "warning", message: expect.stringContaining("--mirror matches no table") });
});

test("a Lake Formation table is mirrored only when it is named exactly", async () => {
  const lake = await s3Events({ IsRegisteredWithLakeFormation: true });
  lake.write(DAY1, "a.json", lines(1));
  const [table] = (await lake.build()).tables;
  expect([table.mirror, table.notes.map(({ code }) => code)]).toEqual([undefined, ["lake-formation", "not-mirrored"]]);
  expect(lake.fetched()).toEqual([]);
  await lake.build({ mirror: ["^db\\.events$"] });
  expect(await lake.ids()).toEqual([1]);
});

test("Athena's views and the user's own SQL read the mirror, and bind in a dry run", async () => {
  const lake = await shop();
  lake.view("shop.total", "SELECT sum(qty) AS qty FROM orders WHERE dt >= '2026-03-14'", { qty: "bigint" });
  lake.file("shop/newest.sql", "SELECT max(id) AS id FROM shop.orders(latest := 1)");
  const options = { mirror: ["^shop$"], sql: lake.sql };
  expect((await lake.build({ ...options, dryRun: true })).problems).toEqual([]);
  expect((await lake.build(options)).problems).toEqual([]);
  rmSync(lake.locationOf("shop.orders"), { recursive: true });
  expect(await lake.rows("FROM shop.total, shop.newest")).toEqual([{ qty: "18", id: "6" }]);
});
