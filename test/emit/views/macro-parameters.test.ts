import { expect, test } from "vitest";
import { crawl } from "../../discover/sources/crawl/lake.ts";
import { ENGINES, engine } from "../../support/engines.ts";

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
