import { readFileSync, writeFileSync } from "node:fs";
import { afterAll, expect } from "vitest";
import { catalogStatements } from "../../../src/emit/catalog/statements.ts";
import { ENGINES, openEngine } from "../../support/engines.ts";

let engines;
let catalogs = 0;
afterAll(async () => {
  for (const engine of (await engines) ?? []) await engine.close();
});

/** Loads a snapshot into each version of DuckDB, and calls `check(rows, version)`. A test file starts them once. */
export async function onEachEngine(snapshot, check) {
  engines ??= Promise.all(ENGINES.map((version) => openEngine(version)));
  const database = `catalog${catalogs++}`;
  const script = [...catalogStatements(snapshot)].join(";\n");
  for (const [index, { rows }] of (await engines).entries()) {
    await rows(`ATTACH ':memory:' AS ${database}; USE ${database}; SET TimeZone = 'UTC'; ${script}`);
    await check(rows, ENGINES[index]);
  }
}

/** Runs `query` while all of `files` but those `kept` hold something other than Parquet. */
export async function whileOnlyReadable(files, kept, query) {
  const spoilt = files.filter((file) => !kept.includes(file)).map(({ path }) => [path, readFileSync(path)]);
  for (const [path] of spoilt) writeFileSync(path, "spoilt");
  try {
    return await query();
  } finally {
    for (const [path, bytes] of spoilt) writeFileSync(path, bytes);
  }
}

const idsOf = async (rows, from) =>
  (await rows(`SELECT id::INTEGER AS id FROM ${from} ORDER BY id`)).map(({ id }) => id);

/** Asserts that each query gives these ids from these files alone. The file at place n holds the id n. */
export async function expectPruned(catalog, files, queries) {
  await onEachEngine(catalog, async (rows, version) => {
    for (const [from, ids, opened = ids] of queries) {
      const kept = opened.map((at) => files[at]);
      expect(await whileOnlyReadable(files, kept, () => idsOf(rows, from)), `${from} on ${version}`).toEqual(ids);
    }
  });
}
