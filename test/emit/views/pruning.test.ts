// Every file holds one row, so the right answer is the list of matching files, worked out here without SQL.
// Pruning is shown by spoiling every other file: a query that opens one fails.
import { linkSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { quote, scratch } from "../../support/duckdb.ts";
import { ENGINES, engine } from "../../support/engines.ts";
import { fillWithOneRow, partitionOf, snapshotOf, tableOf, writeCatalog } from "../tables.ts";

const pad = (number) => String(number).padStart(2, "0");
const TAGS = ["a", "B", "ab ", "it's", "é", "😀", "\uff5e", "x|y;z", "", "NULL", "a\nb", "[1]", "$sql$", null];

/** Ways to name a partition's folder, from those that spell every value to those that spell none. */
const FOLDERS = {
  hive: ({ tag, date }) =>
    `tag=${encodeURIComponent(tag)}/day=${date.toISOString().slice(0, 10)}/hour=${pad(date.getUTCHours())}/`,
  bare: ({ tag, date }) => `${date.toISOString().slice(0, 13).replace(/\D/g, "/")}/${tag ?? "none"}_/`,
  unpadded: ({ tag, date }) => `k=${tag}/${date.getUTCMonth() + 1}/${date.getUTCDate()}/${date.getUTCHours()}/`,
  unrelated: ({ index }) => `${((index * 2654435761) % 4294967296).toString(36)}/`,
  oneFolder: ({ index }) => `all/${index}-`,
  shared: ({ index }) => `${Math.floor(index / 3)}/`,
  tagFirst: ({ tag, date }) => `k=${encodeURIComponent(tag)}_/${date.toISOString().slice(0, 13).replace(/\D/g, "/")}/`,
};

function randomTable(root, style, seed) {
  const cell = fc.tuple(fc.constantFrom(...TAGS), fc.integer({ min: 0, max: 40 }), fc.constantFrom(0, 5, 9, 10, 23));
  const [cells] = fc.sample(fc.uniqueArray(cell, { minLength: 220, maxLength: 260, selector: JSON.stringify }), {
    seed,
    numRuns: 1,
  });
  const partitions = cells.map(([tag, day, hour], index) => {
    const date = new Date(Date.UTC(2024, 11, 15 + day, hour));
    const names = ["a.parquet", "b.parquet", style === "tagFirst" ? "c" : "sub/c[1].parquet", "d*", "e"].slice(
      0,
      1 + ((index * 7) % 5),
    );
    // Every other table is large enough for its macro to choose branches.
    if (seed % 2 === 0) names.push(..."fghijkl");
    const values = [tag, date.toISOString().slice(0, 10), String(hour)];
    return partitionOf(
      values,
      join(root, "lake", FOLDERS[style]({ tag, date, index })),
      names,
      index % 50 ? +date : null,
    );
  });
  return tableOf({ keys: { tag: "string", day: "date", hour: "tinyint" }, timed: true, partitions });
}

/** Random filters, each as a WHERE, as macro arguments where it can be, and as a JavaScript test. */
function randomFilters(seed) {
  const day = fc
    .integer({ min: -2, max: 42 })
    .map((n) => new Date(Date.UTC(2024, 11, 15 + n)).toISOString().slice(0, 10));
  const tag = fc.constantFrom(...TAGS.filter((value) => value !== null), "absent");
  const hours = fc.uniqueArray(fc.constantFrom(0, 5, 7, 9, 10, 23), { minLength: 1, maxLength: 3 });
  const tagFilter = fc.oneof(
    tag.map((t) => ({ where: `tag = ${quote(t)}`, call: `tag := ${quote(t)}`, keep: (p) => p.values[0] === t })),
    tag.map((t) => ({
      where: `tag > ${quote(t)}`,
      keep: (p) => p.values[0] !== null && Buffer.from(p.values[0]).compare(Buffer.from(t)) > 0,
    })),
    fc.constant({ where: "tag IS NULL", keep: (p) => p.values[0] === null }),
  );
  const dayFilter = fc.oneof(
    day.map((d) => ({ where: `day = '${d}'`, call: `day := '${d}'`, keep: (p) => p.values[1] === d })),
    fc.array(day, { minLength: 2, maxLength: 4 }).map((ds) => ({
      where: `day IN (${ds.map(quote)})`,
      call: `day := [${ds.map(quote)}]`,
      keep: (p) => ds.includes(p.values[1]),
    })),
    fc.tuple(day, day).map(([a, b]) => ({
      where: `_partition_time >= '${a} 05:00:00' AND _partition_time < '${b} 00:00:00.000000'`,
      call: `since := '${a} 05:00:00', until := DATE '${b}'`,
      keep: (p) => p.time !== null && p.time >= Date.parse(`${a}T05:00Z`) && p.time < Date.parse(b),
    })),
  );
  const hourFilter = hours.map((hs) => ({
    where: `hour IN (${hs})`,
    call: `hour := [${hs}]`,
    keep: (p) => hs.includes(+p.values[2]),
  }));
  const some = fc.tuple(...[tagFilter, dayFilter, hourFilter].map((filter) => fc.option(filter, { freq: 3 })));
  return fc.sample(some, { seed, numRuns: 9 }).map((parts) => {
    const used = parts.filter(Boolean);
    return {
      where: used.map((part) => part.where).join(" AND ") || "true",
      call: used.every((part) => part.call) ? used.map((part) => part.call).join(", ") : undefined,
      keep: (partition) => used.every((part) => part.keep(partition)),
    };
  });
}

const pathsOf = (partitions) => partitions.flatMap(({ prefix, files }) => files.map((file) => prefix + file.name));
const sorted = (rows) => rows.map((row) => JSON.stringify(Object.values(row))).sort();

describe.each(Object.keys(FOLDERS).map((style, index) => [style, index + 1]))("%s folders", (style, seed) => {
  test("filters give a full scan's rows and open only matching files, on every engine", async () => {
    const root = scratch();
    const table = randomTable(root, style, seed);
    await fillWithOneRow(root, table.partitions);
    const file = await writeCatalog(join(root, "catalog.duckdb"), snapshotOf(table));
    const spoilt = join(root, "spoilt");
    writeFileSync(spoilt, "not Parquet");

    const readers = [];
    for (const [index, version] of ENGINES.entries()) {
      const direct = (index + seed) % 2 === 0;
      const db = await engine(version, direct ? { path: file, readOnly: true } : {});
      if (!direct) await db.run(`ATTACH ${quote(file)} AS glue (READ_ONLY)`);
      readers.push({ db, target: direct ? "db.t" : "glue.db.t" });
    }

    let whole = new Set(pathsOf(table.partitions));
    for (const { where, call, keep } of [{ where: "true", call: "", keep: () => true }, ...randomFilters(seed)]) {
      const kept = table.partitions.filter(keep);
      const needed = new Set(pathsOf(kept));
      for (const path of new Set(pathsOf(table.partitions))) {
        if (needed.has(path) === whole.has(path)) continue;
        rmSync(path);
        linkSync(needed.has(path) ? join(root, "seed.parquet") : spoilt, path);
      }
      whole = needed;
      const expected = kept.flatMap(({ values: [tag, day, hour], time, files }) =>
        files.map(() => ({ id: 1, tag, day, hour: +hour, time: time === null ? null : String(time) })),
      );
      for (const { db, target } of readers) {
        const sources = [`${target} WHERE ${where}`, ...(call === undefined ? [] : [`${target}(${call})`])];
        for (const source of sources) {
          const rows = await db.rows(`SELECT id, tag, day, hour, epoch_ms(_partition_time) FROM ${source}`);
          expect(sorted(rows), source).toEqual(sorted(expected));
        }
      }
    }
  });
});
