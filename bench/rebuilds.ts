// What a rebuild and a refresh cost when little has changed, in CPU seconds against the first build.
import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { join } from "node:path";
import { manyTables, startLake } from "./harness/lake.ts";
import { count, ratio } from "./harness/measure.ts";
import { glueDuckdb } from "./harness/programs.ts";
import type { Suite } from "./suite.ts";

/** The targets are for this many tables, which `--scale 5` gives. With fewer, starting up weighs more. */
const TABLES_OF_TARGETS = 10_000;

const suite: Suite = (bench) => {
  /** A first build by `command`, an unchanged rebuild and a refresh of one table. */
  async function threeRuns(tables, command, out) {
    const kinds = ["projected", "registered", "flat", "daily"];
    const specs = manyTables(tables, 50, (index) => ({ layout: kinds[Math.floor(index / 50) % 4], files: 30 }));
    const lake = await startLake(bench, specs);
    const folder = bench.folder();
    async function run(...args) {
      const { cpuMs, stdout } = await glueDuckdb([...args, "--out", out, "--json"], lake, {
        cwd: folder,
        env: { XDG_CACHE_HOME: folder },
      });
      return { ms: cpuMs, report: JSON.parse(stdout), bytes: statSync(join(folder, out)).size };
    }
    const first = await run(command);
    const rebuild = await run(command);
    const refresh = await run("refresh", "db0.t0");
    assert.deepEqual(
      [first, rebuild, refresh].map(({ report }) => report.counts.files),
      [30 * tables, 30 * tables, 30],
    );
    return { first, rebuild, refresh };
  }

  async function manyTablesCase() {
    const tables = 50 * bench.scaled(40, 2);
    const { first, rebuild, refresh } = await threeRuns(tables, "build", "catalog.duckdb");
    const name = `${count(tables)} small tables, CPU time`;
    const target = (atLeast) => (tables >= TABLES_OF_TARGETS ? { atLeast } : {});
    return [
      { name: `${name}: an unchanged rebuild against the first build`, ...target(5), ...ratio({ first, rebuild }) },
      { name: `${name}: refresh of one table against the first build`, ...target(20), ...ratio({ first, refresh }) },
      {
        name: `${count(tables)} small tables: the file's size after both against the first`,
        value: refresh.bytes / first.bytes,
        atMost: 1.1,
        detail: `${count(refresh.bytes)} and ${count(first.bytes)} bytes`,
      },
    ];
  }

  /** Every session runs the whole script, so one of many more tables is of no use. */
  async function scriptCase() {
    const tables = 200;
    const { first, rebuild, refresh } = await threeRuns(tables, "attach", "init.sql");
    const name = `a script of ${tables} small tables, CPU time`;
    return [
      { name: `${name}: an unchanged rebuild over the first build`, ...ratio({ rebuild, first }) },
      { name: `${name}: refresh of one table over the first build`, ...ratio({ refresh, first }) },
    ];
  }

  return [
    { name: "many-tables", run: manyTablesCase },
    { name: "script", run: scriptCase },
  ];
};

export default suite;
