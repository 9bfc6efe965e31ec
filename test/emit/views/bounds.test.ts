// The right rows are worked out here without the view. Pruning is shown by spoiling the files that must stay shut.
import { appendFileSync, copyFileSync, mkdirSync, readFileSync, statSync, truncateSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { openStoredCatalog } from "../../../src/build/stored-catalog.ts";
import { analyzeTable } from "../../../src/discover/metadata/parquet/analyze.ts";
import { scanningMacro } from "../../../src/emit/views/table-macro.ts";
import { planTable, tableQuery } from "../../../src/emit/views/table-query.ts";
import { costOfFilter } from "../../../src/explain/filter.ts";
import { openDuckDB, scratch } from "../../support/duckdb.ts";
import { ENGINES, engine } from "../../support/engines.ts";
import { snapshotOf, tableOf, writeCatalog } from "../tables.ts";

const HOUR = 3_600_000;
const START = Date.UTC(2025, 0, 1);
const spelt = (time) => new Date(time).toISOString().replace("T", " ").slice(0, 23);
const store = { read: async (path, { start, end }) => readFileSync(path).subarray(start, end) };

/** Writes one file for each list of times, and analyzes the table. `seen` is the date of a row's file. */
async function lakeOf(times, { type = "timestamp", stored: fileType = "TIMESTAMP", perPartition = 1 } = {}) {
  const root = scratch();
  const rows = times.flatMap((own, file) => own.map((time, at) => ({ id: file * 10 + at, file, time })));
  const db = await openDuckDB();
  const values = rows.map(({ id, file, time }) => `(${id}, ${file}, ${time})`);
  await db.run(`SET TimeZone = 'UTC'; COPY (SELECT id, file, epoch_ms(time::BIGINT)::${fileType} AS "At", DATE '2025-01-01' + file AS seen
    FROM (VALUES ${values}) v(id, file, time)) TO '${root}/lake' (FORMAT parquet, PARTITION_BY file)`);
  db.close();
  const prefix = `${root}/lake/`;
  const paths = times.map((_, file) => `${prefix}file=${file}/data_0.parquet`);
  const files = paths.map((path) => ({
    name: path.slice(prefix.length),
    size: readFileSync(path).length,
    modified: 1,
  }));
  const partitions = Array.from({ length: Math.ceil(files.length / perPartition) }, (_, at) => ({
    values: [String(at)],
    time: null,
    prefix,
    files: files.slice(at * perPartition, (at + 1) * perPartition),
  }));
  const listed = tableOf({ columns: { id: "int", at: "timestamp", seen: "date" }, keys: { part: "int" }, partitions });
  listed.definition.columns[1].type = { kind: type };
  const table = await analyzeTable(listed, { store });
  const path = await writeCatalog(join(root, "catalog.duckdb"), snapshotOf(table));
  const writer = await openDuckDB();
  await writer.run(`ATTACH '${path}' AS target; USE target`);
  // What the view of a large table calls.
  await writer.run(`CREATE MACRO parsed${scanningMacro(planTable(table, {}, false))}`);
  const stored = await openStoredCatalog(writer.connection, "target");
  expect((await stored.read(stored.tables[0])).partitions).toEqual(table.partitions);
  writer.close();
  return { table, rows, paths, path };
}

/** Runs `use` while every file but those kept is unreadable. */
async function withOnly(paths, keep, use) {
  const spoilt = paths.filter((_, file) => !keep(file));
  for (const path of spoilt) appendFileSync(path, "!");
  try {
    return await use();
  } finally {
    for (const path of spoilt) truncateSync(path, statSync(path).size - 1);
  }
}

const idsOf = async (db, from, where = "true") =>
  (await db.rows(`SELECT id FROM ${from} WHERE ${where} ORDER BY id`)).map(({ id }) => id);

/** A file for each day, with late events and NULL times in some, and only NULLs in a few. */
const days = (count) =>
  Array.from({ length: count }, (_, day) => {
    const midnight = START + day * 24 * HOUR;
    if (day % 41 === 40) return [null];
    const late = day % 7 === 3 ? [midnight - 50 * HOUR] : [];
    return [midnight, midnight + 24 * HOUR - 1, ...late, ...(day % 5 === 2 ? [null] : [])];
  });

describe.each(ENGINES)("a filter on a data column, on DuckDB %s", (version) => {
  test.each([
    version === "1.5" ? ["one partition", 450, 450] : ["a partition for each day", version === "2.0" ? 730 : 90, 1],
  ])("opens only the files whose bounds touch it, with %s", async (_, count, perPartition) => {
    const times = days(count);
    const { table, rows, paths, path } = await lakeOf(times, { perPartition });
    const db = await engine(version, { path, readOnly: true });
    await db.run("SET TimeZone = 'UTC'");
    const all = await db.rows(`SELECT id, epoch_ms("at")::DOUBLE AS time FROM db.t ORDER BY id`);
    expect(all).toEqual(rows.map(({ id, time }) => ({ id, time })));

    const forms = [
      (a, b) => [`"at" >= '${spelt(a)}' AND "at" < '${spelt(b)}'`, a, b - 1],
      (a, b) => [`"at" BETWEEN '${spelt(a)}' AND '${spelt(b)}'`, a, b],
      (a) => [`"at" = '${spelt(a)}'`, a, a],
      (a) => [`"at"::DATE = '${spelt(a).slice(0, 10)}'`, a, a + 24 * HOUR - 1],
      (a) => [`"at" >= '${spelt(a)}'`, a, Number.POSITIVE_INFINITY],
      (a) => [`"at" < '${spelt(a)}'`, 0, a - 1],
    ];
    const starts = [...fc.sample(fc.integer({ min: 0, max: count }), { seed: count, numRuns: 4 }), count - 3, 2];
    for (const [at, form] of forms.entries()) {
      const start = START + starts[at] * 24 * HOUR;
      const [where, low, high] = form(start, start + 24 * HOUR);
      const touches = (file) => {
        const known = times[file].filter((time) => time !== null);
        return known.length > 0 && Math.min(...known) <= high && Math.max(...known) >= low;
      };
      const expected = rows.filter(({ time }) => time !== null && time >= low && time <= high).map(({ id }) => id);
      await withOnly(paths, touches, async () => {
        for (const from of ["db.t", "parsed()", `(${tableQuery(table)})`]) {
          expect(await idsOf(db, from, where), `${from.slice(0, 6)} ${where}`).toEqual(expected);
        }
      });
      if (version !== "2.0") continue;
      expect((await costOfFilter(table, where, {})).files, where).toBe([...times.keys()].filter(touches).length);
    }
    await withOnly(
      paths,
      (file) => file < perPartition,
      async () => {
        const expected = rows.filter(({ file }) => file < perPartition).map(({ id }) => id);
        expect(await idsOf(db, "db.t(part := 0)")).toEqual(expected);
      },
    );
    // The second column prunes too, and keeps the row whose first is NULL.
    await withOnly(
      paths,
      (file) => file === 2,
      async () => {
        expect(await idsOf(db, "db.t", "seen = '2025-01-03'")).toEqual([20, 21, 22]);
      },
    );
  });

  test.each([
    ["timestamp", "TIMESTAMPTZ"],
    ["timestamptz", "TIMESTAMPTZ"],
    ["timestampns", "TIMESTAMP_NS"],
    ["timestamp", "TIMESTAMP_MS"],
  ])("prunes a %s stored as %s in any time zone", async (type, stored) => {
    const { paths, path } = await lakeOf(days(3), { type, stored });
    const db = await engine(version, { path, readOnly: true });
    await db.run("SET TimeZone = 'Asia/Kolkata'");
    const zone = type === "timestamptz" ? "+00" : "";
    expect(await idsOf(db, "db.t")).toEqual([0, 1, 10, 11, 20, 21, 22]);
    await withOnly(
      paths,
      (file) => file === 1,
      async () => {
        const where = `"at" >= '2025-01-02 00:00:00${zone}' AND "at" < '2025-01-03 00:00:00${zone}'`;
        expect(await idsOf(db, "db.t", where)).toEqual([10, 11]);
      },
    );
  });

  test("fails, and names the file, where one was overwritten with other times or with NULLs", async () => {
    const { paths, path } = await lakeOf([[START], [START + 30 * HOUR], [START + 60 * HOUR], [null]]);
    const db = await engine(version, { path, readOnly: true });
    const changed = /file=0\/data_0.parquet has changed since the build.*column (at|seen) holds/;
    for (const source of [paths[2], paths[3]]) {
      copyFileSync(source, paths[0]);
      await expect(db.rows("SELECT count(*) FROM db.t")).rejects.toThrow(changed);
      await expect(db.rows("SELECT id FROM db.t WHERE part = 0")).rejects.toThrow(changed);
    }
    copyFileSync(paths[1], paths[3]);
    await expect(db.rows("SELECT id FROM db.t WHERE part = 3")).rejects.toThrow(/file=3.*has changed/);
  });

  test("prunes by numbers and text, and reads a file that has no bounds", async () => {
    const root = scratch();
    const writer = await openDuckDB();
    const files = [];
    mkdirSync(`${root}/lake`);
    for (const [id, tag] of ["B", "a", "it's ", "é", "z", "zz"].entries()) {
      await writer.writeParquet(
        `${root}/lake/${id}`,
        `SELECT ${id} AS id, (${id} - 2.5)::DECIMAL(4, 1) AS price, $$${tag}$$ AS tag`,
      );
      const only = (value) => ({ range: [String(value), String(value)], mayHoldNull: false });
      const bounds = id < 5 ? { id: only(id), price: only(id - 2.5), tag: only(tag) } : undefined;
      files.push({ name: String(id), size: 1, modified: 1, bounds });
    }
    writer.close();
    const partitions = [{ values: [], time: null, prefix: `${root}/lake/`, files }];
    const table = tableOf({ columns: { id: "int", price: "decimal(4,1)", tag: "string" }, partitions });
    const db = await engine(version, {
      path: await writeCatalog(`${root}/c.duckdb`, snapshotOf(table)),
      readOnly: true,
    });
    const paths = files.map(({ name }) => `${root}/lake/${name}`);
    const cases = { "id = 2": [2], "price < -1": [0, 1], "tag = 'é'": [3], "tag > 'b'": [2, 3, 4, 5] };
    for (const [where, ids] of Object.entries(cases)) {
      const found = await withOnly(
        paths,
        (file) => file === 5 || ids.includes(file),
        () => idsOf(db, "db.t", where),
      );
      expect(found, where).toEqual(ids);
    }
    await db.run("SET default_collation = 'nocase'");
    expect(await idsOf(db, "db.t", "tag = 'b'")).toEqual([0]);
    expect(await idsOf(db, "db.t")).toEqual([0, 1, 2, 3, 4, 5]);
  });
});
