import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { crawl } from "../../discover/sources/crawl/lake.ts";
import { quote, scratch } from "../../support/duckdb.ts";
import { ENGINES, engine } from "../../support/engines.ts";
import { fillWithOneRow, partitionOf, snapshotOf, tableOf, writeCatalog } from "../tables.ts";

test.each(ENGINES)("a date key selects what WHERE does on DuckDB %s", async (version) => {
  const files = { "t/day=2026-03-08/a.csv": "id\n1\n", "t/day=2026-03-09/a.csv": "id\n2\n" };
  const { db } = await crawl(files, {}, await engine(version));
  await db.run("SET TimeZone = 'Asia/Tokyo'");
  const ids = async (from) => (await db.rows(`SELECT id FROM ${from} ORDER BY id`)).map(({ id }) => Number(id));
  for (const [value, expected] of [
    ["TIMESTAMP '2026-03-08 12:00'", []],
    ["TIMESTAMP '2026-03-08 00:00'", [1]],
    ["TIMESTAMPTZ '2026-03-08 00:00:00+00'", []],
    ["TIMESTAMPTZ '2026-03-08 00:00:00+09'", [1]],
    ["DATE '2026-03-08'", [1]],
    ["'2026-03-08'", [1]],
  ]) {
    expect(await ids(`lake.t(day := ${value})`), `${value}`).toEqual(expected);
    expect(await ids(`lake.t WHERE day = ${value}`), `${value}`).toEqual(expected);
  }
  expect(await ids("lake.t(day := [TIMESTAMP '2026-03-08 12:00', TIMESTAMP '2026-03-09'])")).toEqual([2]);
});

/** A catalog of one table, whose partitions are `[values, time]` and hold `files` one-row files each. */
async function catalogOf(version, keys, cells, files = 1) {
  const root = scratch();
  const names = Array.from({ length: files }, (_, at) => String(at));
  const partitions = cells.map(([values, time], at) => partitionOf(values, `${root}/${at}/`, names, time));
  const table = tableOf({ keys, partitions, timed: cells.some(([, time]) => time) });
  const path = await writeCatalog(`${root}/c.duckdb`, snapshotOf(table));
  const db = await engine(version, { path, readOnly: true });
  /** The keys that a call selects. Only the partitions at `kept` have readable files. */
  async function select(call, kept) {
    for (const [at, { prefix }] of partitions.entries()) {
      rmSync(prefix, { recursive: true, force: true });
      if (kept.includes(at)) continue;
      mkdirSync(prefix);
      for (const name of names) writeFileSync(prefix + name, "");
    }
    await fillWithOneRow(
      root,
      kept.map((at) => partitions[at]),
    );
    const rows = await db.rows(`SELECT DISTINCT "$path"[${root.length + 2}] AS "at" FROM db.t(${call}) ORDER BY ALL`);
    expect(
      rows.map(({ at }) => Number(at)),
      call,
    ).toEqual(kept);
  }
  return { db, select };
}

describe.each(ENGINES)("latest, on DuckDB %s", (version) => {
  const day = (n) => Date.UTC(2026, 2, n);

  test.each([1, 350])("selects the newest partition times, with %i files in each", async (files) => {
    const cells = [
      [["us", "9"], day(9)],
      [["eu", "10"], day(10)],
      [["us", "10"], day(10)],
      [["us", "2"], day(2)],
      [["us", null], null],
      [["eu", "1"], day(1)],
    ];
    const { db, select } = await catalogOf(version, { region: "string", day: "string" }, cells, files);
    await select("latest := 1", [1, 2]);
    await select("latest := 2, region := 'us'", [0, 2]);
    await select("_partition_time := ['2026-03-02', '2026-03-09 09:00:00+09', '2026-03-10 01:00']", [0, 3]);
    if (files === 1) await select("latest := 1000", [0, 1, 2, 3, 5]);
    for (const count of ["0", "-1", "1.5", "1001", "'new'"]) {
      await expect(db.rows(`FROM db.t(latest := ${count})`), count).rejects.toThrow("latest takes a whole number");
    }
  });

  test("goes by the first key where there is no time", async () => {
    const versions = [[["9"]], [["10"]], [["2"]], [[null]]];
    await (await catalogOf(version, { version: "string" }, versions)).select("latest := 1", [1]);
    await (await catalogOf(version, { run: "string" }, [[["b"]], [["it's"]], [["a"]]])).select("latest := 2", [0, 1]);
    await (await catalogOf(version, { latest: "int" }, versions)).select("latest := 2", [2]);
    const { db } = await catalogOf(version, { version: "int" }, []);
    expect(await db.rows("FROM db.t(latest := 1)")).toEqual([]);
  });
});

test.each(ENGINES)("an argument stays a value, whatever it holds, on DuckDB %s", async (version) => {
  const values = ["') OR true --", '"$given"', "%s\\", "NULL", "a\u00a0\n[b]", ""];
  const { db, select } = await catalogOf(
    version,
    { k: "string" },
    values.map((value) => [[value]]),
  );
  await db.run("SET default_collation = 'nocase'");
  for (const [at, value] of values.entries()) await select(`k := ${quote(value)}`, [at]);
  await select(`k := [${values.slice(1).map(quote)}, NULL]`, [1, 2, 3, 4, 5]);
});
