// Queries through a built catalog, each in a fresh `duckdb` process. The glob is what users write today; the floor is
// the same query with the right folder typed in. Both are given 32 threads, and the catalog what `setup` prints.
import assert from "node:assert/strict";
import { statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { duckdbCli } from "../test/interop/support/duckdb-cli.ts";
import { BUCKET, describeTable, manyTables, startLake } from "./harness/lake.ts";
import { LAYOUTS, QUERY_LAYOUTS } from "./harness/layouts.ts";
import { count, once, ratio } from "./harness/measure.ts";
import { prepareCatalog, totals, totalsOf } from "./harness/prepared.ts";
import { glueDuckdb } from "./harness/programs.ts";
import type { Suite } from "./suite.ts";

/** The ways to ask for one partition in the middle of a table. */
function onePartition({ database, name, location, keys, partitions }) {
  const readable = partitions.filter(({ outside }) => !outside);
  const partition = readable[readable.length >> 1];
  const folder = `s3://${BUCKET}/${partition.prefix}`;
  const terms = (operator, literal) =>
    Object.entries(keys).map(([key, type], at) => `"${key}" ${operator} ${literal(partition.values[at], type)}`);
  const text = (value) => `'${value}'`;
  const typed = (value, type) => (type.endsWith("int") ? Number(value) : text(value));
  return {
    expected: totalsOf([partition]),
    view: totals(`${database}.${name} WHERE ${terms("=", typed).join(" AND ")}`),
    macro: totals(`${database}.${name}(${terms(":=", typed).join(", ")})`),
    floor: totals(`read_parquet('${folder}*')`),
    glob: totals(
      partition.folder
        ? `read_parquet('${location}**', filename = true) WHERE starts_with(filename, '${folder}')`
        : `read_parquet('${location}**', hive_partitioning = true) WHERE ${terms("=", text).join(" AND ")}`,
    ),
  };
}

/** Filters on the hourly layout that select many partitions, each with the same test on year, month, day and hour. */
function wideFilters(partitions) {
  const hourOf = ({ values: [year, month, day, hour] }) => `${year}-${month}-${day} ${hour}:00:00`;
  const first = partitions.length >> 1;
  const [from, to] = [first, Math.min(first + 7 * 24, partitions.length - 1)].map((at) => hourOf(partitions[at]));
  return {
    "a 7-day range": [
      `_partition_time >= '${from}' AND _partition_time < '${to}'`,
      (partition) => hourOf(partition) >= from && hourOf(partition) < to,
    ],
    "a scattered IN list of months": [
      "year = 2014 AND month IN (2, 7, 11) AND day = 3",
      ({ values: [year, month, day] }) => year === "2014" && ["02", "07", "11"].includes(month) && day === "03",
    ],
    "the last key alone": ["hour = 7", ({ values }) => values[3] === "07"],
  };
}

const suite: Suite = (bench) => {
  const files = bench.scaled(100_000, 2000);

  /** Serves and builds these tables; the first is the one to query. */
  async function prepare(specs, columns = undefined) {
    const prepared = await prepareCatalog(bench, await startLake(bench, specs, columns));
    const table = describeTable(specs[0]);
    const queries = onePartition(table);
    const timing = (runner, way) => once(() => prepared[runner](queries[way], queries.expected));
    return {
      ...prepared,
      table,
      queries,
      view: timing("catalog", "view"),
      macro: timing("catalog", "macro"),
      glob: timing("tuned", "glob"),
      floor: timing("tuned", "floor"),
      plainFloor: timing("time", "floor"),
    };
  }

  const hourly = once(() => prepare([{ layout: "projected", files }]));
  const listing = once(async () => {
    const { time, table } = await hourly();
    return time(`SELECT count(*)::INT AS files FROM glob('${table.location}**')`, [{ files }]);
  });

  async function partitionRows(name, { glob, view, macro, floor, plainFloor }, atLeast, atMost = undefined) {
    return [
      { name: `${name}: one partition`, atLeast, ...ratio({ glob: await glob(), view: await view() }) },
      { name: `${name}: the macro`, atMost, ...ratio({ macro: await macro(), floor: await floor() }) },
      {
        name: `${name}: the macro, floor untuned`,
        atMost,
        ...ratio({ macro: await macro(), floor: await plainFloor() }),
      },
    ];
  }

  /** Plans a filter on the time alone, whatever the order of the keys. */
  async function weekRows(name, layout, { catalog, glob }) {
    if (!["daily", "cloudtrail", "injected"].includes(layout)) return [];
    const week = "_partition_time >= '2014-01-03' AND _partition_time < '2014-01-10'";
    const plan = await catalog(`EXPLAIN ${totals(`db.t WHERE ${week}`)}`);
    return [{ name: `${name}: planning a 7-day range`, atLeast: 10, ...ratio({ glob: await glob(), plan }) }];
  }

  async function layoutCase(layout) {
    const prepared = await (layout === "projected" ? hourly() : prepare([{ layout, files }]));
    const name = `${layout}, ${count(files)} files`;
    if (layout !== "flat")
      return [...(await partitionRows(name, prepared, 30, 1.5)), ...(await weekRows(name, layout, prepared))];
    // With no partition to pick, what is left to win is the time to the first rows.
    const firstRows = (source) => [`SELECT count(*)::INT AS rows FROM (FROM ${source} LIMIT 10)`, [{ rows: 10 }]];
    const glob = await prepared.tuned(
      ...firstRows(`read_parquet('${prepared.table.location}**', hive_partitioning = true)`),
    );
    return { name: `${name}: the first rows`, ...ratio({ glob, view: await prepared.catalog(...firstRows("db.t")) }) };
  }

  async function planningCase() {
    const { lake, file, table, catalog } = await hourly();
    const rows = [];
    for (const [name, [filter, selects]] of Object.entries(wideFilters(table.partitions))) {
      const query = totals(`db.t WHERE ${filter}`);
      // Only to check the answer: many threads get through the files sooner.
      const answer = await duckdbCli(`SET threads = 64; ${query}`, { database: file, secret: lake.secretSql });
      assert.deepEqual(answer, totalsOf(table.partitions.filter(selects)), query);
      const plan = await catalog(`EXPLAIN ${query}`);
      rows.push({ name: `planning ${name}`, atLeast: 10, ...ratio({ "glob listing": await listing(), plan }) });
    }
    return rows;
  }

  async function wideCase() {
    const wide = await prepare([{ layout: "projected", files }], 150);
    const times = { "150 columns": await wide.view(), "10 columns": await (await hourly()).view() };
    return { name: `150 columns, ${count(files)} files: one partition`, atMost: 2, ...ratio(times) };
  }

  async function smallCase() {
    const { view, glob } = await prepare([{ layout: "projected", files: 100 }]);
    return { name: "100 files: one partition", atMost: 1.3, ...ratio({ view: await view(), glob: await glob() }) };
  }

  async function scanCase() {
    const scanned = bench.scaled(1000, 50);
    const { table, tuned, catalog } = await prepare([{ layout: "projected", files: scanned }]);
    const expected = totalsOf(table.partitions);
    const view = await catalog(totals("db.t"), expected);
    const glob = await tuned(totals(`read_parquet('${table.location}**', hive_partitioning = true)`), expected);
    // This setting fetches each file whole, with no HEAD before it.
    const whole = await catalog(`SET force_download = true; ${totals("db.t")}`, expected);
    const name = `${count(scanned)} files: a full scan`;
    return [
      { name, atMost: 1.3, ...ratio({ view, glob }) },
      { name: `${name} with force_download`, atMost: 1.3, ...ratio({ view: whole, glob }) },
    ];
  }

  async function crowdedCase() {
    const small = { layout: "projected", files: 100 };
    const tables = bench.scaled(1000, 20);
    const crowded = await prepare([small, ...manyTables(tables, 20, () => ({ layout: "projected", files: 1000 }))]);
    const alone = await prepare([small]);
    const name = `a catalog of ${count(tables)} tables and ${count(tables * 1000)} files`;
    const { ms } = await crowded.catalog("SELECT 1 AS one", [{ one: 1 }]);
    return [
      { name: `a small table in ${name}`, ...ratio({ there: await crowded.view(), alone: await alone.view() }) },
      {
        name: `opening ${name}`,
        value: ms,
        unit: "ms",
        detail: `${(statSync(crowded.file).size / 1e6).toFixed(0)} MB`,
      },
    ];
  }

  async function scriptCase() {
    const { lake, queries, time } = await hourly();
    const init = join(bench.folder(), "init.sql");
    writeFileSync(init, (await glueDuckdb(["attach", "--no-secrets"], lake)).stdout);
    assert.deepEqual(await duckdbCli(queries.view, { init, secret: lake.secretSql }), queries.expected);
    const ready = await time("SELECT 1 AS one", [{ one: 1 }], { init });
    return {
      name: `init.sql, ${count(files)} files`,
      atLeast: 5,
      ...ratio({ "glob listing": await listing(), ready }),
    };
  }

  async function millionCase() {
    const prepared = await prepare([{ layout: "projected", files: 10 * files }]);
    return partitionRows(`projected, ${count(10 * files)} files`, prepared, 60);
  }

  return [
    ...Object.keys({ ...LAYOUTS, ...QUERY_LAYOUTS }).map((layout) => ({ name: layout, run: () => layoutCase(layout) })),
    { name: "million", run: millionCase },
    { name: "planning", run: planningCase },
    { name: "wide", run: wideCase },
    { name: "small", run: smallCase },
    { name: "scan", run: scanCase },
    { name: "crowded", run: crowdedCase },
    { name: "script", run: scriptCase },
  ];
};

export default suite;
