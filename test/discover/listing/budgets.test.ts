import { describe, expect, test } from "vitest";
import { listTable } from "../../../src/discover/listing/list-table.ts";
import { countFiles } from "../../../src/model/snapshot.ts";
import { cutPoints } from "../../../src/storage/scan/cut-points.ts";
import { memoryStore, NOW } from "../../storage/memory-store.ts";
import { LAYOUTS } from "./layouts.ts";
import { date, filesOf, injected, integer, projected } from "./tables.ts";

async function list({ table, paths }, options = {}) {
  const { meter, context } = memoryStore(paths);
  const snapshot = await listTable(table, context, options);
  return { snapshot, files: countFiles(snapshot.partitions), ...meter };
}

describe.each(Object.entries(LAYOUTS))("%s", (_, layout) => {
  test.each([1200, 2500, 6000])("%i files take 1.5 requests a thousand, and 2 more", async (total) => {
    const { files, requests } = await list(layout(total));
    expect(files).toBeGreaterThanOrEqual(total);
    expect(requests).toBeLessThanOrEqual(0.0015 * files + 2);
  });

  // The clock is the store's own: a serial listing takes 100 of its milliseconds for each thousand files.
  test("100,000 files take 1.5 requests a thousand and 100 more, side by side", async () => {
    const { files, requests, clock } = await list(layout(100_000));
    expect(files).toBeGreaterThanOrEqual(100_000);
    expect(requests).toBeLessThanOrEqual(0.0015 * files + 100);
    expect(clock).toBeLessThan(files / 10 / 5);
  });
});

test("an earlier listing's cuts start all ranges at once and waste no request", async () => {
  const layout = LAYOUTS["counted names in one folder"](60_000);
  const first = await list(layout);
  const second = await list(layout, { cuts: cutPoints(first.snapshot) });
  expect(second.snapshot).toEqual(first.snapshot);
  expect(second.requests).toBeLessThanOrEqual(64);
  expect(second.clock).toBeLessThan(700);
});

test.each(["year, month, day and hour", "ten years of days, projected", "ten years of days, registered"])(
  "refreshing the latest hundredth of %s takes under a twentieth of the requests",
  async (name) => {
    const layout = LAYOUTS[name](100_000);
    const full = await list(layout);
    const since = full.snapshot.partitions.at(-full.snapshot.partitions.length / 100).time;
    const recent = await list(layout, { refresh: { since, previous: full.snapshot } });
    expect(recent.snapshot.partitions).toEqual(full.snapshot.partitions);
    expect(recent.requests).toBeLessThan(full.requests / 20);
  },
);

test("one wanted partition takes one request, under its own prefix", async () => {
  const day = new Date(NOW).toISOString().slice(0, 10);
  for (const name of ["ten years of days, projected", "ten years of days, registered"]) {
    const { files, prefixes } = await list(LAYOUTS[name](5000), { only: [[day]] });
    expect([files, prefixes]).toEqual([10, [`s3://b/t/dt=${day}/`]]);
  }
});

test("a projection of astronomical size costs what its data does", async () => {
  const table = projected({
    id: integer("-9223372036854775808,9223372036854775807", { column: "bigint" }),
    at: date("yyyyMMddHHmmssSSS", "19700101000000000,NOW", { "interval.unit": "MILLIS" }),
    tag: injected,
  });
  const path = "s3://b/t/id=9007199254740993/at=20260101000000001/tag=x/a";
  const { snapshot, requests } = await list({ table, paths: [path] });
  expect(filesOf(snapshot)).toEqual([[path, "9007199254740993", "20260101000000001", "x"]]);
  expect(requests).toBe(1);
});

test("a table past the limit fails without being listed to its end", async () => {
  const { table, paths } = LAYOUTS["hash names in one folder"](100_000);
  const { meter, context } = memoryStore(paths);
  await expect(listTable(table, { ...context, maxFiles: 5000 })).rejects.toMatchObject({
    code: "too-many-files",
    message: expect.stringMatching(/more than 5,000 files.*--max-files/),
  });
  expect(meter.requests).toBeLessThan(50);
});
