import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { localLake } from "../build/lakes.ts";

const RANGES = "SELECT map_keys(column_ranges) FROM _catalog.listing";

async function lakeWithAddresses() {
  const lake = await localLake();
  const columns = { id: "int", email: "string", phone: "string" };
  await lake.table("db.t", "SELECT 1 AS id, 'ann@example.org' AS email, 5551234 AS phone", { columns });
  return lake;
}

test("--analyze puts no text value in the catalog, the script or the cache", async () => {
  const lake = await lakeWithAddresses();
  const script = join(lake.folder, "init.sql");
  await lake.build({ analyze: true });
  await lake.build({ analyze: true, format: "sql", out: script });
  expect(await lake.column(RANGES)).toEqual([["id"]]);
  for (const path of [lake.out, script, join(lake.cacheDir, "cache.sqlite")]) {
    expect(readFileSync(path).includes("ann@"), path).toBe(false);
  }
});

test("a stale table loses the text ranges of an older catalog", async () => {
  const lake = await lakeWithAddresses();
  await lake.build({ analyze: true });
  await lake.edit(`UPDATE _catalog.listing
    SET column_ranges = MAP {'id': {min: '1', max: '1'}, 'email': {min: 'ann@example.org', max: 'ann@example.org'}}`);
  expect(readFileSync(lake.out).includes("ann@")).toBe(true);
  rmSync(lake.locationOf("db.t"), { recursive: true });
  expect((await lake.build()).tables).toMatchObject([{ stale: true }]);
  expect(await lake.column(RANGES)).toEqual([["id"]]);
  expect(readFileSync(lake.out).includes("ann@")).toBe(false);
});
