// 200 rebuilds and refreshes of a database and a script, against an AWS that throttles, resets, stalls and denies. Some
// are killed and some use the wrong account, all under a constant reader.
import { readdirSync, readFileSync, watch } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { withoutSetup } from "../../src/emit/catalog/script.ts";
import { refreshCatalog } from "../../src/index.ts";
import { spawnCli } from "../support/cli.ts";
import { openDuckDB } from "../support/duckdb.ts";
import { DEFAULT_ACCOUNT } from "../support/fake-aws/settings.ts";
import { partitionRecord, projection, tableRecord } from "../support/glue-records.ts";
import { spawnProgram } from "../support/process.ts";
import { awsLake } from "./lakes.ts";

const BUILDS = 200;
const KILL_EVERY = 20;
/** These share no factor, so that every mix of them comes up. */
const [SCRIPT_EVERY, REFRESH_EVERY, WRONG_ACCOUNT_EVERY] = [4, 3, 7];
const TABLES = ["a.x", "a.y", "b.z"];
const OWN_TABLE = "CREATE TABLE mine AS SELECT 7 AS n";
const FAULTS = ["throttle", "error", "reset", "stall", "cut", "stall-body", "deny"];

/** Each table's round by its one file's name, with what its view and the user's table say. */
const STATE = `
  SELECT string_agg(concat_ws(' ', table_name, parse_filename(path), stale), ', ' ORDER BY table_name)
    || ' | ' || (SELECT concat(x.file_count, y.file_count, z.file_count, n, ' ', y.p, z.p)
                 FROM a."x$partitions" x, a."y$partitions" y, b."z$partitions" z, mine) AS state
  FROM _catalog.tables JOIN _catalog.files USING (schema_name, table_name)`;

/** Opens the file anew for each query, as Superset does, and prints each state that differs from the last. */
const readerOf = (path) => `
  const { DuckDBInstance } = require(${JSON.stringify(createRequire(import.meta.url).resolve("@duckdb/node-api"))});
  (async () => {
    for (let last; ; await new Promise((resolve) => setTimeout(resolve, 60))) {
      const settings = { access_mode: "READ_ONLY", autoinstall_known_extensions: "false", threads: "1" };
      const instance = await DuckDBInstance.create(${JSON.stringify(path)}, settings);
      const connection = await instance.connect();
      const [[state]] = (await connection.runAndReadAll(${JSON.stringify(STATE)})).getRows();
      if (state !== last) console.log((last = state));
      connection.closeSync();
      instance.closeSync();
    }
  })()`;

const draws = (seed, count) => fc.sample(fc.noBias(fc.nat(999)), { seed, numRuns: count });

/** Kills the real CLI this long after it starts to list, or at the rename if that comes first. */
async function killedBuild(lake, delay) {
  const child = spawnCli(["build", "--out", lake.out, "--no-cache"], { env: lake.aws.env });
  const undo = lake.aws.intercept((request) => {
    if (request.service === "s3") setTimeout(() => child.kill("SIGKILL"), delay);
  });
  const watcher = watch(lake.outFolder, (_, name) => name === "catalog.duckdb" && child.kill("SIGKILL"));
  await child.finished;
  watcher.close();
  undo();
}

/** a.x has no keys, a.y has registered partitions, and b.z projected ones. A round moves each file to the other one. */
const pathOf = (table, round) => (table === "a.x" ? String(round) : `p=${round % 2}/${round}`);

function defineRegistered(lake) {
  const table = tableRecord({ name: "y", location: "s3://lake/a/y/", keys: { p: "int" } });
  lake.aws.addTable("a", table, [partitionRecord(table, [0]), partitionRecord(table, [1])]);
}

/** Glue as an account that lacks a.y sees it, until the returned function is called. */
function switchAccount(lake) {
  lake.aws.addDatabase("a", { CatalogId: "999999999999" });
  lake.aws.removeTable("a", "y");
  return () => {
    lake.aws.addDatabase("a", { CatalogId: DEFAULT_ACCOUNT });
    defineRegistered(lake);
  };
}

async function stateOfScript(path) {
  const db = await openDuckDB();
  try {
    await db.run(`${withoutSetup(readFileSync(path, "utf8"))} ${OWN_TABLE}`);
    return (await db.rows(STATE))[0].state;
  } finally {
    db.close();
  }
}

function spell(tables) {
  const rounds = tables.map(({ round, stale }, n) => `${"xyz"[n]} ${round} ${stale}`);
  return `${rounds.join(", ")} | 1117 ${tables[1].round % 2}${tables[2].round % 2}`;
}

test("a reader only ever sees a whole old or a whole new catalog", { timeout: 900_000 }, async ({ onTestFinished }) => {
  const lake = await awsLake({ log: false });
  lake.table("a.x", []);
  defineRegistered(lake);
  lake.table("b.z", [], { keys: { p: "int" }, parameters: projection({ p: { type: "integer", range: "0,1" } }) });
  for (const table of TABLES) lake.put(table, pathOf(table, 0));
  const held = TABLES.map(() => ({ round: 0, stale: false }));
  const database = { out: lake.out, format: "duckdb", held, state: async () => (await lake.column(STATE))[0] };
  const script = { out: join(lake.outFolder, "init.sql"), format: "sql", held, state: () => stateOfScript(script.out) };
  for (const { out, format } of [database, script]) await lake.build({ out, format });
  await lake.edit(OWN_TABLE);
  const reader = spawnProgram(process.execPath, ["-e", readerOf(lake.out)]);
  onTestFinished(() => reader.kill());

  const published = [spell(held)];
  const outcomes = { whole: 0, stale: 0, failed: 0, killed: 0, refreshed: 0, heldBack: 0, refused: 0 };

  async function faultedRun(output, round, dice) {
    const { out, format } = output;
    const before = readFileSync(out);
    const only = round % REFRESH_EVERY === 0 ? TABLES[dice.pop() % TABLES.length] : undefined;
    const switchBack = round % WRONG_ACCOUNT_EVERY === 0 ? switchAccount(lake) : undefined;
    const calm = lake.aws.intercept(() => (dice.pop() < 150 ? FAULTS[dice.pop() % FAULTS.length] : undefined));
    const options = { ...lake.options, out, requestTimeout: 150 };
    const run = only ? refreshCatalog({ ...options, tables: [only] }) : lake.build({ ...options, format });
    const report = await run.catch((error) => error);
    calm();
    switchBack?.();
    expect(readdirSync(lake.outFolder)).toEqual(["catalog.duckdb", "init.sql"]);
    if (report instanceof Error) {
      const refused = only && switchBack && report.code === "other-origin";
      if (!refused) expect(report.code).toMatch(/^(access-denied|throttled|unreachable|aws-error)$/);
      expect(readFileSync(out).equals(before)).toBe(true);
      return refused ? "refused" : "failed";
    }
    expect(Boolean(only && switchBack)).toBe(false);
    const failed = (table) => report.problems.some((p) => table.startsWith(`${p.database}.${p.table ?? ""}`));
    output.held = output.held.map((old, n) => {
      if (only && only !== TABLES[n]) return old;
      return failed(TABLES[n]) ? { ...old, stale: true } : { round, stale: false };
    });
    if (report.problems.some(({ code }) => code === "other-origin")) return "heldBack";
    if (report.problems.length > 0) return "stale";
    return only ? "refreshed" : "whole";
  }

  for (let round = 1; round <= BUILDS; round++) {
    for (const table of TABLES) {
      lake.aws.remove(`s3://lake/${table.replace(".", "/")}/${pathOf(table, round - 1)}`);
      lake.put(table, pathOf(table, round));
    }
    const output = round % SCRIPT_EVERY === 0 ? script : database;
    const dice = draws(round, 100);
    if (round % KILL_EVERY === KILL_EVERY / 2) {
      await killedBuild(lake, dice[0] / 5);
      const fresh = TABLES.map(() => ({ round, stale: false }));
      if ((await database.state()) === spell(fresh)) database.held = fresh;
      outcomes.killed++;
    } else outcomes[await faultedRun(output, round, dice)]++;
    expect(await output.state()).toBe(spell(output.held));
    published.push(spell(database.held));
  }

  reader.kill();
  const { signal, stdout, stderr } = await reader.finished;
  expect({ signal, stderr }).toEqual({ signal: "SIGTERM", stderr: "" });
  const seen = stdout
    .trimEnd()
    .split("\n")
    .map((state) => published.indexOf(state));
  expect(seen).not.toContain(-1);
  expect(seen).toEqual(seen.toSorted((a, b) => a - b));
  expect(seen.length).toBeGreaterThan(BUILDS / 10);
  for (const [outcome, count] of Object.entries(outcomes)) expect(count, outcome).toBeGreaterThan(0);
});
