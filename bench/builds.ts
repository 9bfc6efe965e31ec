// First builds by the CLI, against listing alone.
import assert from "node:assert/strict";
import { withEngine } from "../src/duckdb/engine.ts";
import { BUILT_CLI } from "../test/support/cli.ts";
import { runProgram } from "../test/support/process.ts";
import { oneByOne, s5cmdListing, serialListing } from "./harness/baselines.ts";
import { describeTable, filesIn, manyTables, startLake } from "./harness/lake.ts";
import { LAYOUTS } from "./harness/layouts.ts";
import { count, median, once, ratio } from "./harness/measure.ts";
import type { Suite } from "./suite.ts";

const megabytes = (bytes) => bytes / 1e6;

/** Builds once, and checks that the catalog has every file once. */
async function checkedBuild(lake, files) {
  const build = await lake.build();
  const found = await withEngine(async (connection) => {
    await connection.run(`ATTACH '${build.file}' AS built (READ_ONLY)`);
    const query = "SELECT count(*)::INT, count(DISTINCT path)::INT FROM built._catalog.files";
    return (await connection.runAndReadAll(query)).getRows()[0];
  });
  assert.deepEqual(found, [files, files]);
  return build;
}

function listRequests(name, { requests }, files, allowance) {
  return {
    name: `${name}: LIST requests`,
    value: requests.ListObjectsV2,
    unit: "LISTs",
    atMost: Math.floor(1.5 * (files / 1000) + allowance),
    detail: `${count(files)} matching objects`,
  };
}

function buildRows(name, build, matching, { serial, s5cmd }, atLeast) {
  return [
    { name: `${name}: against a serial listing`, atLeast, ...ratio({ serial, build }) },
    { name: `${name}: against s5cmd ls`, atLeast: 2, ...ratio({ s5cmd, build }) },
    listRequests(name, build, matching, 100),
  ];
}

const suite: Suite = (bench) => {
  const files = bench.scaled(200_000, 4000);

  // A chain of pages takes as long over any layout of so many keys, so each is measured once, alone.
  const listings = once(async () => {
    const lake = await startLake(bench, [{ layout: "flat", files }]);
    return { serial: await serialListing(lake, files), s5cmd: await s5cmdListing(lake, files) };
  });

  async function layoutCase(layout) {
    const matching = filesIn(describeTable({ layout, files }).partitions);
    const lake = await startLake(bench, [{ layout, files }]);
    const build = await checkedBuild(lake, matching).finally(lake.stop);
    return buildRows(`${layout}, ${count(files)} files`, build, matching, await listings(), 6);
  }

  const million = once(async () => {
    const lake = await startLake(bench, [{ layout: "projected", files: 5 * files }]);
    return { lake, build: await checkedBuild(lake, 5 * files) };
  });

  async function millionCase() {
    const { lake, build } = await million();
    const alone = await listings();
    // These two mostly wait, so they run side by side. Lest that flatter us, neither counts as slower per key than
    // it was alone.
    const [serial, s5cmd] = await Promise.all([serialListing(lake, 5 * files), s5cmdListing(lake, 5 * files)]);
    const capped = ({ ms }, smaller) => ({ ms: Math.min(ms, 5 * smaller.ms) });
    const baselines = { serial: capped(serial, alone.serial), s5cmd: capped(s5cmd, alone.s5cmd) };
    return buildRows(`projected, ${count(5 * files)} files`, build, 5 * files, baselines, 8);
  }

  async function memoryCase() {
    const { build: one } = await million();
    const specs = manyTables(50, 5, () => ({ layout: "projected", files: Math.round(files / 2) }));
    const lake = await startLake(bench, specs);
    const total = 50 * specs[0].files;
    const many = await checkedBuild(lake, total).finally(lake.stop);
    const row = (name, { peakBytes, ms }, atMost) => ({
      name: `peak memory, ${name}`,
      value: megabytes(peakBytes),
      unit: "MB",
      atMost,
      detail: `built in ${(ms / 1000).toFixed(1)} s`,
    });
    return [
      row(`${count(5 * files)} files in one table`, one, 1000),
      row(`${count(total)} files in 50 tables`, many, 2 * Math.min(1000, megabytes(one.peakBytes))),
    ];
  }

  async function smallTablesCase() {
    const tablesInDatabase = bench.scaled(40, 4);
    const tables = 50 * tablesInDatabase;
    const kinds = ["projected", "registered", "flat", "daily"];
    const specs = manyTables(tables, 50, (index) => ({ layout: kinds[Math.floor(index / 50) % 4], files: 30 }));
    const lake = await startLake(bench, specs);
    const build = await checkedBuild(lake, 30 * tables);
    // The databases are alike, so a tenth of them takes a tenth of the time.
    const tenth = await oneByOne(lake, ["db0", "db1", "db2", "db3", "db4"]).finally(lake.stop);
    assert.equal(tenth.result, 3 * tables);
    const name = `${count(tables)} small tables`;
    const times = { "one by one (ten times 5 databases)": { ms: 10 * tenth.ms }, build };
    return [
      { name: `${name}: against requests one by one`, atLeast: 15, ...ratio(times) },
      listRequests(name, build, 30 * tables, 2 * tables),
    ];
  }

  async function helpCase() {
    const node = (...args) => median(() => runProgram(process.execPath, args), 15);
    const times = { "--help": await node(BUILT_CLI, "--help"), "node -e 0": await node("-e", "0") };
    return { name: "--help against a bare Node", atMost: 6, ...ratio(times) };
  }

  return [
    { name: "help", run: helpCase },
    ...Object.keys(LAYOUTS).map((layout) => ({ name: layout, run: () => layoutCase(layout) })),
    { name: "million", run: millionCase },
    { name: "memory", run: memoryCase },
    { name: "small-tables", run: smallTablesCase },
  ];
};

export default suite;
