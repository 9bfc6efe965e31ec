// The expected files are model-labelled; the rows come from plain tables.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { GlueTableCache } from "../../src/index.ts";
import { runCli } from "../support/cli.ts";
import { openDuckDB, scratch } from "../support/duckdb.ts";
import { ENGINES, engine } from "../support/engines.ts";
import { daysFromToday, filesIn, makeLake, sorted } from "./lake.ts";

const days = (count) => Array.from({ length: count }, (_, day) => [`2024-01-0${day + 1}`]);
const TABLES = [
  { name: "d", keys: { dt: "date" }, partitions: [...days(4), [null]], time: "dt" },
  { name: "cal", keys: { day: "date" }, partitions: [["2024-01-02"], ["2024-01-03"]], time: "day" },
  { name: "n", keys: { k: "int" }, partitions: [[9], [10], [-1]] },
  { name: "many", keys: { k: "int" }, partitions: Array.from({ length: 65 }, (_, k) => [k]) },
  { name: "recent", keys: { dt: "date" }, partitions: [-9, -3, 5].map((day) => [daysFromToday(day)]), time: "dt" },
];
const D = "d-0 d-1 d-2 d-3 d-4";
const NEWEST = "(SELECT max(dt) FROM glue.db.d)";
const upTo = (table, count) => Array.from({ length: count }, (_, at) => `${table}-${at}`).join(" ");

const CASES = [
  [`FROM glue.db.d WHERE dt = ${NEWEST}`, "d-3 d-3"],
  [`FROM glue.db.d WHERE dt >= ${NEWEST} - 1`, "d-2 d-3 d-3"],
  ["FROM glue.db.d WHERE dt > (SELECT max(dt) - INTERVAL 2 DAY FROM glue.db.d)", "d-2 d-3 d-3"],
  ["FROM glue.db.d WHERE _partition_time = (SELECT min(_partition_time) FROM glue.db.d)", "d-0 d-0"],
  [`FROM glue.db.d WHERE dt = (SELECT max(dt) FROM glue.db.d WHERE dt < ${NEWEST})`, "d-2 d-2 d-3"],
  ["FROM glue.db.n WHERE k = (SELECT max(k) FROM glue.db.n)", "n-1 n-1"],
  ["FROM glue.db.n WHERE k = (SELECT min(k) FROM glue.db.n)", "n-2 n-2"],
  // Partition 60 has the highest row that meets the condition.
  ["SELECT max(k) AS k FROM glue.db.many WHERE id < 121", upTo("many", 65).split(" ").slice(-16).join(" ")],
  ["SELECT max(dt) AS dt, count(*) AS c FROM glue.db.d", D],
  ["SELECT max(dt) AS dt FROM glue.db.d GROUP BY id", D],
  ["SELECT len(max(dt, 3)) AS c FROM glue.db.d", D],
  ["SELECT max(dt) FILTER (id = 0) AS dt FROM glue.db.d", D],
  ["FROM glue.db.recent WHERE dt = (SELECT max(dt) FROM glue.db.recent WHERE dt < current_date)", "recent-1 recent-1"],

  ["WITH l(x) AS (SELECT max(dt) FROM glue.db.d) FROM glue.db.d WHERE dt = (SELECT x FROM l)", "d-3 d-3"],
  ["WITH l AS (SELECT max(dt) AS dt FROM glue.db.d) SELECT id FROM glue.db.d JOIN l USING (dt)", "d-3 d-3"],
  ["WITH l AS (SELECT 9 AS x) FROM (WITH l AS (SELECT 10 AS x) FROM glue.db.n WHERE k IN (FROM l))", "n-0 n-1 n-2"],

  ["FROM glue.db.d WHERE dt NOT IN (SELECT day FROM glue.db.cal)", "cal-0 cal-1 d-0 d-3"],
  ["FROM glue.db.d WHERE dt NOT IN (SELECT nullif(day, '2024-01-02') FROM glue.db.cal)", "cal-0 cal-1"],
  ["FROM glue.db.d WHERE dt IN (SELECT day FROM glue.db.cal WHERE id < 0)", "cal-0 cal-1"],
  ["FROM glue.db.d WHERE dt NOT IN (SELECT day FROM glue.db.cal WHERE id < 0)", `cal-0 cal-1 ${D}`],
  ["FROM glue.db.d WHERE dt IS NOT DISTINCT FROM (SELECT day FROM glue.db.cal WHERE id < 0)", "cal-0 cal-1 d-4"],
  [`FROM glue.db.d WHERE dt = ${NEWEST} OR id = 0`, `${D} d-3`],
  ["FROM glue.db.d WHERE dt > ANY (SELECT day FROM glue.db.cal)", `cal-0 cal-1 ${D}`],

  // Correlated, volatile, the session's own, or too large.
  ["FROM glue.db.d WHERE dt = (SELECT max(day) FROM glue.db.cal WHERE cal.id = d.id - 2)", `cal-0 cal-1 ${D}`],
  ["FROM glue.db.d WHERE dt = (SELECT max(day) FROM glue.db.cal WHERE random() < 2)", `cal-0 cal-1 ${D}`],
  ["FROM glue.db.d WHERE dt < (SELECT current_date)", D],
  ["FROM glue.db.d WHERE dt IN (SELECT day FROM glue.db.cal LIMIT 9)", `cal-0 cal-1 ${D}`],
  ["FROM glue.db.n WHERE k IN (FROM own)", "n-0 n-1 n-2"],
  ["FROM glue.db.n WHERE k IN (SELECT id FROM glue.db.many)", `n-0 n-1 n-2 ${upTo("many", 65)}`],

  ["SELECT d.id FROM glue.db.d JOIN glue.db.cal ON dt = day WHERE cal.id = 0", "cal-0 cal-1 d-1"],
  ["SELECT d.id FROM glue.db.d, glue.db.cal c WHERE c.day = d.dt AND d.id = 4", "cal-1 d-1 d-2"],
  ["SELECT d.id FROM glue.db.cal c LEFT JOIN glue.db.d ON d.dt = c.day AND c.id = 2", "cal-0 cal-1 d-2"],
  ["SELECT d.id FROM glue.db.d LEFT JOIN glue.db.cal c ON d.dt = c.day AND d.id = 2", `cal-0 ${D}`],
  ["SELECT d.id FROM glue.db.d FULL JOIN glue.db.cal c ON d.dt = c.day", `cal-0 cal-1 ${D}`],
  ["SELECT id FROM glue.db.d ANTI JOIN glue.db.cal c ON d.dt = c.day", `cal-0 cal-1 ${D}`],
  ["SELECT id FROM glue.db.d SEMI JOIN glue.db.cal c ON d.dt = c.day WHERE id = 4", "cal-1 d-1 d-2"],
  ["SELECT id FROM glue.db.n LEFT JOIN (VALUES (9)) w(x) ON x = k WHERE k = coalesce(x, 10)", "n-0 n-1 n-2"],
];

const folder = mkdtempSync(join(tmpdir(), "glue-duckdb-"));
const OWN = "CREATE TABLE own AS SELECT 9 AS k";
const scripts = new Map();
let db, lake, cache;

beforeAll(async () => {
  db = await openDuckDB();
  lake = await makeLake(db, folder, TABLES);
  await db.run(`${lake.plain}; ${OWN}; SET TimeZone = 'UTC'`);
  cache = new GlueTableCache({ glueJson: lake.glueJson, timeZone: "UTC" });
});

afterAll(async () => {
  await cache.close();
  db.close();
  rmSync(folder, { recursive: true });
});

async function scriptFor(query) {
  if (!scripts.has(query)) scripts.set(query, await cache.convertGlueTableQuery(query));
  return scripts.get(query);
}

test.each(CASES)("%s", async (query, files) => {
  const script = await scriptFor(query);
  expect(sorted(await db.rows(script))).toEqual(sorted(await db.rows(query)));
  expect(await filesIn(script)).toEqual(files.split(" ").sort());
});

test.each(ENGINES.filter((version) => version !== "2.0"))("DuckDB %s runs the scripts", async (version) => {
  const other = await engine(version);
  await other.run(`${lake.plain}; ${OWN}; SET TimeZone = 'UTC'`);
  for (const [query] of CASES) {
    expect(sorted(await other.rows(await scriptFor(query))), query).toEqual(sorted(await other.rows(query)));
  }
});

async function ownLake() {
  const cwd = scratch();
  const { glueJson } = await makeLake(db, cwd, TABLES.slice(0, 2));
  const own = new GlueTableCache({ glueJson });
  onTestFinished(() => own.close());
  const overwrite = (path, where) => db.writeParquet(join(cwd, "db", path), `SELECT 7 AS id, 'x' AS v WHERE ${where}`);
  return { cwd, glueJson, overwrite, convert: (query) => own.convertGlueTableQuery(query) };
}

test("the newest partition is the newest that has a row, and a script refuses to run once that has changed", async () => {
  const { cwd, glueJson, overwrite, convert } = await ownLake();
  const query = `SELECT id FROM glue.db.d WHERE dt = ${NEWEST} ORDER BY id`;
  const script = await convert(query);
  await overwrite("d/dt=2024-01-04/file-d-3.parquet", false);
  await expect(db.rows(script)).rejects.toThrow("have changed; rewrite the query");
  expect(await db.rows(await convert(query))).toEqual([{ id: 4 }, { id: 5 }]);

  const { stdout, stderr } = await runCli(["query", "--csv", "--glue-json", ...glueJson, query], { cwd });
  expect(stdout, stderr).toBe("id\n4\n5\n");
  expect(stderr).toContain("db.d: 1 file");
});

test("a script refuses to run once a joined table would match other partitions", async () => {
  const { overwrite, convert } = await ownLake();
  const script = await convert("SELECT d.id FROM glue.db.d JOIN glue.db.cal c ON d.dt = c.day WHERE c.id > 2");
  expect(await db.rows(script)).toHaveLength(2);
  await overwrite("cal/day=2024-01-02/file-cal-0.parquet", true);
  await expect(db.rows(script)).rejects.toThrow("have changed; rewrite the query");
});
