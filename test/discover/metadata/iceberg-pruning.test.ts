// Pruning is shown by spoiling every file that a query must not open.
import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { explanationText } from "../../../src/commands/explanation.ts";
import { planTable } from "../../../src/emit/views/table-query.ts";
import { explainTable } from "../../../src/explain/explain.ts";
import { field, part } from "../../support/iceberg-writer.ts";
import { expectPruned, onEachEngine } from "./each-engine.ts";
import { icebergTable } from "./iceberg-table.ts";

const MARCH_1 = Date.UTC(2026, 2, 1) / 86_400_000;
const [ID, REGION] = [field(1, "id", "long"), field(2, "region", "string")];

test.each(["timestamp", "timestamptz"])("a %s prunes by time transforms that changed, with no bounds", async (type) => {
  const specs = [[part(3, "month", "ts_month")], [part(3, "day", "ts_day")], [part(3, "hour", "ts_hour")]];
  const table = await icebergTable({ schemas: [[ID, field(3, "ts", type)]], specs });
  const written = [
    [0, "'1969-12-31 23:59:59.999999'", -1],
    [0, "'2026-02-28 23:59:59.999999'", 56 * 12 + 1],
    [1, "'2026-03-01 00:00:00'", MARCH_1],
    [1, "'2026-03-02 12:00:00'", MARCH_1 + 1],
    [2, "'2026-03-03 09:30:00'", (MARCH_1 + 2) * 24 + 9],
    [2, "NULL", null],
  ];
  const files = [];
  for (const [id, [, time, value]] of written.entries()) {
    const ts = type === "timestamp" ? `${time}::TIMESTAMP` : `timezone('UTC', ${time}::TIMESTAMP)`;
    files.push(await table.data(`SELECT ${id}::BIGINT AS id, ${ts} AS ts`, { partition: [value] }));
  }
  const catalog = await table.build(files.map((file, id) => table.manifest([file], { spec: written[id][0] })));
  await expectPruned(catalog, files, [
    ["db.t", [0, 1, 2, 3, 4, 5]],
    ["db.t WHERE ts >= '2026-03-01' AND ts < '2026-03-03'", [2, 3]],
    ["db.t WHERE ts BETWEEN '2026-02-28 23:00:00' AND '2026-03-01'", [1, 2]],
    ["db.t WHERE ts >= '2026-03-03 10:00:00'", []],
    ["db.t WHERE ts < '1970-01-01'", [0]],
    ["db.t(since := '2026-03-02')", [3, 4]],
    ["db.t(latest := 1)", [4]],
  ]);
  const shown = "concat_ws('|', ts_hour, ts_day, ts_month, file_count) AS shown";
  expect(
    (await catalog.rows(`SELECT ${shown} FROM db."t$partitions" ORDER BY _partition_time`)).map(({ shown }) => shown),
  ).toEqual(["1969-12-01|1", "2026-02-01|1", "2026-03-01|1", "2026-03-02|1", "2026-03-03 09:00:00|1", "1"]);
});

test("numbers prune by manifest bounds, and text by truncated partition values alone", async () => {
  const specs = [[part(2, "truncate[2]", "region_trunc", "string"), part(1, "bucket[4]", "id_bucket")]];
  const table = await icebergTable({ schemas: [[ID, REGION]], specs });
  const files = [];
  for (const [id, region] of ["e", "eu-west", "ev-secret", "us-east"].entries()) {
    // The first was written while the column was an int.
    const bounds = { 1: id === 0 ? [0, 0] : [BigInt(id), BigInt(id)], 2: [region, region] };
    files.push(
      await table.data(`SELECT ${id}::BIGINT AS id, '${region}' AS region`, {
        partition: [region.slice(0, 2), id],
        bounds,
      }),
    );
  }
  const catalog = await table.build([table.manifest(files)]);
  await expectPruned(catalog, files, [
    ["db.t WHERE id = 2", [2]],
    ["db.t WHERE id < 2", [0, 1]],
    ["db.t WHERE region = 'eu-west'", [1]],
    ["db.t WHERE region > 'f'", [3]],
  ]);
  expect(JSON.stringify(catalog.tables)).not.toContain("secret");
});

test("a column that every file is partitioned by is a key in its own place, and otherwise prunes by bounds", async () => {
  const table = await icebergTable({ schemas: [[REGION, ID]], specs: [[], [part(2, "identity", "region", "string")]] });
  const files = [];
  for (const [id, region] of ["eu", "us", "ap", "sa", null, "eu"].entries()) {
    files.push(
      await table.data(`SELECT ${region && `'${region}'`}::VARCHAR AS region, ${id}::BIGINT AS id`, {
        partition: [region],
      }),
    );
  }
  const partitioned = table.manifest(files.slice(0, -1));
  const keyed = await table.build([partitioned]);
  expect((await keyed.rows("FROM db.t WHERE id = 1")).map(Object.entries)).toEqual([
    [
      ["region", "us"],
      ["id", "1"],
    ],
  ]);
  await expectPruned(keyed, files, [
    ["db.t WHERE upper(region) IN ('EU', 'AP')", [0, 2]],
    ["db.t(region := 'us')", [1]],
  ]);
  const mixed = await table.build([partitioned, table.manifest(files.slice(-1), { spec: 0 })]);
  await expectPruned(mixed, files, [
    ["db.t WHERE region = 'eu'", [0, 5]],
    ["db.t WHERE region = 'us'", [1], [1, 5]],
    ["db.t WHERE region IS NULL", [4], [0, 1, 2, 3, 4, 5]],
  ]);
});

test("an empty table's $partitions has the columns that it will have with rows", async () => {
  const table = await icebergTable({
    schemas: [[ID, field(3, "ts", "timestamp")]],
    specs: [[part(3, "day", "ts_day")]],
  });
  const { rows } = await table.build([]);
  expect(await rows('SELECT ts_day, row_count FROM db."t$partitions"')).toEqual([]);
});

test("a table of many days is cut into branches, and heavy deletes into more", async () => {
  const table = await icebergTable({
    schemas: [[ID, field(3, "ts", "timestamp")]],
    specs: [[part(3, "day", "ts_day")]],
    version: 3,
  });
  const first = await table.data("SELECT 0::BIGINT AS id, TIMESTAMP '2026-03-01' AS ts", { rows: 1_000_000 });
  const files = Array.from({ length: 1000 }, (_, at) => ({
    ...first,
    path: at % 999 === 0 ? `${first.path}${at}` : `/unread${first.path}${at}`,
    bounds: { 1: [0n, 0n] },
    partition: [MARCH_1 + (at >> 3)],
  }));
  for (const { path } of [files[0], files[999]]) writeFileSync(path, readFileSync(first.path));
  const positions = Array.from({ length: 100_000 }, (_, at) => at * 9);
  const vectors = [files[100], files[500], files[900]].map((file) => table.vector(file, positions));
  const { tables } = await table.build([table.manifest(files), table.manifest(vectors)]);
  const [clean, withDeletes] = planTable(tables[0], {}, false).scans.map(({ branches }) => branches.length);
  expect(clean).toBeGreaterThanOrEqual(4);
  expect(withDeletes).toBe(3);

  const text = explanationText(await explainTable(tables[0], "ts >= '2026-03-02' AND ts < '2026-03-03'", {}));
  expect(text).toContain("Keys        ts_day date (hidden); they give _partition_time");
  expect(text).toContain("in 125 partitions");
  expect(text).toContain("with 300,000 deleted rows");
  expect(text).toContain("reads 8 of 1,000 files");
});

test.each(["timestamp", "timestamptz"])(
  "a large table prunes by a %s, whether files span their day or not",
  async (type) => {
    const table = await icebergTable({ schemas: [[ID, field(3, "ts", type)]], specs: [[part(3, "day", "ts_day")]] });
    const [days, hour] = [120, 3_600_000_000n];
    const real = [];
    // Until the last day, each file has rows of all hours. Then each has those of one.
    const entries = Array.from({ length: days * 10 }, (_, at) => {
      const day = MARCH_1 + Math.floor(at / 10);
      const start = BigInt(day) * 24n * hour;
      const [first, last] = at < (days - 1) * 10 ? [1n, 23n] : [BigInt(at % 10), BigInt(at % 10)];
      return { partition: [day], bounds: { 3: [start + first * hour + 5n, start + (last + 1n) * hour - 9n] } };
    });
    for (const [id, at] of [0, 15, 1191, 1193, 1199].entries()) {
      const time = `make_timestamp(${entries[at].bounds[3][0]})`;
      const ts = type === "timestamp" ? time : `timezone('UTC', ${time})`;
      real[id] = await table.data(`SELECT ${id}::BIGINT AS id, ${ts} AS ts`, entries[at]);
      entries[at] = real[id];
    }
    const empty = await table.data(`SELECT 0::BIGINT AS id, NULL::${type} AS ts WHERE false`);
    const files = entries.map((entry, at) => {
      if (entry.path) return entry;
      copyFileSync(empty.path, `${empty.path}${at}`);
      return { ...empty, ...entry, rows: 1, path: `${empty.path}${at}` };
    });
    const catalog = await table.build([table.manifest(files)]);
    await expectPruned(catalog, real, [
      ["db.t WHERE ts >= '2026-03-02' AND ts < '2026-03-03'", [1]],
      ["db.t WHERE ts < '2026-03-02'", [0]],
      ["db.t WHERE ts = '2026-03-02 01:00:00.000005'", [1]],
      ["db.t WHERE ts BETWEEN '2026-06-28 02:00:00' AND '2026-06-28 04:00:00'", [3]],
      ["db.t WHERE ts >= '2026-06-28 03:00:00'", [3, 4]],
    ]);
    const [{ branches }] = planTable(catalog.tables[0], {}, false).scans;
    expect(branches.filter(({ query }) => query.includes("$file_slot")).length).toBeLessThan(branches.length);
  },
);

test("a large table with no key, whose files are sorted, prunes and is the large side of a join", async () => {
  const table = await icebergTable({ schemas: [[ID]] });
  const first = await table.data("SELECT 0::BIGINT AS id", { bounds: { 1: [0n, 0n] }, rows: 1e6 });
  const files = Array.from({ length: 2100 }, (_, at) => {
    copyFileSync(first.path, `${first.path}${at}`);
    return { ...first, path: `${first.path}${at}`, bounds: { 1: [BigInt(at + 1), BigInt(at + 1)] } };
  });
  // The copies hold a row outside their bounds, so reading one is an error.
  const catalog = await table.build([table.manifest([first, ...files])]);
  await expectPruned(
    catalog,
    [first],
    [
      ["db.t WHERE id = 0", [0]],
      ["db.t() WHERE id < 1", [0]],
    ],
  );
  await onEachEngine(catalog, async (rows, version) => {
    const query = "FROM db.t JOIN range(100000) ON range % 7 = id % 7 WHERE id < 1";
    const [{ explain_value: plan }] = await rows(`EXPLAIN (FORMAT json) ${query}`);
    // The side that is not held in memory comes first. DuckDB 2.0 takes any scan with a declared schema for one row.
    if (version !== "2.0") expect(plan.match(/READ_PARQUET|"RANGE/).at(0), version).toBe("READ_PARQUET");
    expect(plan, version).not.toContain("EMPTY_RESULT");
  });
});
