// A mirrored table gives the rows of an unmirrored one, and skips what a filter rules out.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { buildCatalog } from "../../../src/build/build-catalog.ts";
import { eachEngine } from "../../scenarios/each-engine.ts";
import { readScenario, SCENARIOS, writeLake } from "../../scenarios/lake.ts";
import { duckdb, quote, scratch } from "../../support/duckdb.ts";
import { lines, s3Events } from "./lake.ts";

const onEach = eachEngine();

/** Builds with and without the mirror, and compares every mirrored table's types and rows, `"$path"` too. */
async function expectSameRows(folder, source) {
  const build = (name, mirror) =>
    buildCatalog({ ...source, out: join(folder, `${name}.duckdb`), mirror, cache: false });
  const [plain, mirrored] = [await build("plain", []), await build("mirrored", ["."])];
  await onEach(async (db, version) => {
    await db.run(
      `ATTACH ${quote(plain.out)} AS plain (READ_ONLY); ATTACH ${quote(mirrored.out)} AS mirrored (READ_ONLY)`,
    );
    for (const { schema, view } of mirrored.tables.filter((table) => table.mirror)) {
      const read = async (catalog) => {
        const table = `${catalog}."${schema}"."${view}"()`;
        return [
          await db.rows(`DESCRIBE FROM ${table}`),
          await db.rows(`SELECT t::VARCHAR AS row FROM ${table} t ORDER BY ALL`),
        ];
      };
      expect(await read("mirrored"), `${schema}.${view} on ${version}`).toEqual(await read("plain"));
    }
    await db.run("DETACH plain; DETACH mirrored");
  });
  return mirrored;
}

test.each(SCENARIOS)("%s", async (name) => {
  const { expected, ...lake } = readScenario(name);
  const { tables, problems } = await expectSameRows(scratch(), { glueJson: [await writeLake(lake, scratch())] });
  const having = (test) =>
    Object.keys(expected)
      .filter((table) => test(expected[table]))
      .sort();
  const mirrored = tables.filter((table) => table.mirror || (table.files === 0 && !table.live));
  expect(mirrored.map(({ schema, view }) => `${schema}.${view}`).sort()).toEqual(having(({ rows }) => rows));
  // What fails a query fails the build instead.
  const unreadable = problems.filter(({ code }) => code === "unreadable-file");
  expect(unreadable.map(({ database, table }) => `${database}.${table}`).sort()).toEqual(having(({ error }) => error));
});

test("crawled tables keep every type and odd value, awkward names, and keys that are NULL", async () => {
  const [lake, db] = [join(scratch(), "lake"), await duckdb()];
  const values = `SELECT unnest([0.0::DOUBLE, '-0.0', 'nan', '-inf', NULL]) AS d, d::FLOAT AS f, 'a' || chr(0) || 'é' AS "$path",
    '\\xFF'::BLOB AS filename, 'infinity'::DATE AS source, TIMESTAMP_NS '2026-01-01 00:00:00.123456789' AS ns,
    TIMESTAMPTZ '2026-01-01 01:00:00+05' AS c0, TIME '12:00:00.5' AS place, uuid() AS staged_path, 1.5::DECIMAL(38, 10) AS big,
    [{'A b': MAP {'k': [1::TINYINT, NULL]}}, NULL] AS nested, []::INT[] AS empty`;
  for (const key of ["1", "__HIVE_DEFAULT_PARTITION__"])
    await db.writeParquet(join(lake, "odd", `k=${key}`, "a b's.parquet"), values);
  await db.writeParquet(join(lake, "none", "a.parquet"), "SELECT 1 AS id WHERE false");
  for (const name of ["a", "b", "c"]) writeFileSync(join(lake, `quoted-${name}.csv`), `id,${name}\n1,"x\ny"\n2,\n`);
  const { tables, problems } = await expectSameRows(scratch(), { crawl: [lake] });
  expect([problems, tables.filter((table) => !table.mirror)]).toEqual([[], []]);
  expect(tables.map(({ view }) => view)).toEqual(expect.arrayContaining(["odd", "none"]));
});

test("a filter on a key or the time, plain or by a macro argument, opens only the copies that it needs", async () => {
  const lake = await s3Events();
  for (const day of [1, 2, 3]) lake.write(`2026-03-0${day}`, "a.json", lines(day), { size: 70e6 });
  await lake.build();
  const reader = await duckdb();
  for (const copy of lake.copies()) {
    const [{ c0 }] = await reader.rows(`FROM ${quote(copy)}`);
    if (c0 !== 2) writeFileSync(copy, "spoilt");
  }
  const sources = [
    "events WHERE day = '2026-03-02'",
    "events WHERE _partition_time BETWEEN '2026-03-01 12:00' AND '2026-03-02 12:00'",
    "events(day := ['2026-03-02', '2026-03-09'])",
    "events(since := '2026-03-02', until := '2026-03-02 12:00')",
  ];
  await onEach(async (db, version) => {
    await db.run(`ATTACH ${quote(lake.out)} AS days (READ_ONLY)`);
    for (const source of sources) {
      expect(await db.rows(`SELECT id FROM days.db.${source}`), `${source} on ${version}`).toEqual([{ id: 2 }]);
    }
  });
});

test("a join, a subquery and a filter on a data column skip the row groups of other copies", async () => {
  const lake = await s3Events();
  for (const day of [1, 2, 3]) lake.write(`2026-03-0${day}`, "a.json", lines(...Array(50).fill(day)), { size: 70e6 });
  await lake.build();
  const reader = await duckdb();
  for (const copy of lake.copies()) {
    const [{ c0 }] = await reader.rows(`FROM ${quote(copy)}`);
    // The footer stays sound, so only reading rows fails.
    if (c0 !== 2) writeFileSync(copy, Buffer.alloc(200, 0xff), { flag: "r+" });
  }
  const sources = [
    "events WHERE id = 2",
    "events WHERE day = (SELECT max(day) FROM wanted)",
    "events WHERE day IN (FROM wanted)",
    "events JOIN wanted USING (day)",
  ];
  await onEach(async (db, version) => {
    await db.run(
      `ATTACH ${quote(lake.out)} AS groups (READ_ONLY); CREATE TABLE wanted AS SELECT DATE '2026-03-02' AS day`,
    );
    await expect(db.rows("SELECT sum(id) FROM groups.db.events")).rejects.toThrow();
    for (const source of sources) {
      const rows = await db.rows(`SELECT sum(id)::INT AS sum FROM groups.db.${source}`).catch((error) => error.message);
      expect.soft(rows, `${source} on ${version}`).toEqual([{ sum: 100 }]);
    }
  });
});
