import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { discover, GlueTableCache } from "../../src/index.ts";
import { selectPartitions } from "../../src/query/prune/select-partitions.ts";
import { duckdb, openDuckDB } from "../support/duckdb.ts";
import { ENGINES, engine } from "../support/engines.ts";
import { runProgram } from "../support/process.ts";
import { CASES, SESSION, TABLES } from "./cases.ts";
import { filesIn, makeLake, sorted } from "./lake.ts";

const DAYS = {
  name: "d",
  keys: { dt: "date" },
  partitions: [["2026-03-06"], ["2026-03-08"], ["2026-03-13"], ["2026-03-14"], ["2026-03-15"]],
  time: "dt",
};

const folder = mkdtempSync(join(tmpdir(), "glue-duckdb-"));
let db, lake, cache;

beforeAll(async () => {
  db = await openDuckDB();
  lake = await makeLake(db, folder, [...TABLES, DAYS]);
  await db.run(`${lake.plain}; ${SESSION}`);
  cache = new GlueTableCache({ glueJson: lake.glueJson, timeZone: "UTC" });
});

afterAll(async () => {
  await cache.close();
  db.close();
  rmSync(folder, { recursive: true });
});

const named = (files) => files.split(" ").filter(Boolean).sort();

test.each(CASES)("%s", async (query, files) => {
  for (const listed of [false, true]) {
    if (listed) await cache.getGlueTableViewSetupSql(query);
    else cache.clearCache();
    const script = await cache.convertGlueTableQuery(query);
    expect(await filesIn(script)).toEqual(named(files));
    expect(sorted(await db.rows(script))).toEqual(sorted(await db.rows(query)));
  }
});

describe.each(ENGINES.filter((version) => version !== "2.0"))("DuckDB %s", (version) => {
  const queries = CASES.map(([query]) => query);
  const values = (rows) => sorted(rows.map(Object.values));

  async function expectSameRows(scripts) {
    const other = await engine(version);
    await other.run(`${lake.plain}; ${SESSION}`);
    for (const [index, query] of queries.entries()) {
      expect(values(await other.rows(scripts[index])), query).toEqual(values(await other.rows(query)));
    }
  }

  test("runs the scripts", async () => {
    await expectSameRows(await Promise.all(queries.map((query) => cache.convertGlueTableQuery(query))));
  });

  test("makes them too, where a program loaded it first", async () => {
    const program = fileURLToPath(new URL("convert-process.ts", import.meta.url));
    const input = JSON.stringify({ engine: `duckdb-${version}`, config: { glueJson: lake.glueJson }, queries });
    const made = JSON.parse(await runProgram(process.execPath, ["--import", "tsx", program], { input }));
    expect(made.version).toContain(`v${version}`);
    expect(await Promise.all(made.scripts.map(async (script, at) => [queries[at], await filesIn(script)]))).toEqual(
      CASES.map(([query, files]) => [query, named(files)]),
    );
    await expectSameRows(made.scripts);
  });
});

test("a partition on which a condition throws is kept, so the query throws as it would have", async () => {
  const script = await cache.convertGlueTableQuery("FROM glue.db.s WHERE strptime(dt, '%Y.%m.%d') >= '2024-02-01'");
  expect(await filesIn(script)).toEqual(["s-1", "s-2"]);
  await expect(db.rows(script)).rejects.toThrow(/never/);
});

test("parameters and later statements are left as written", async () => {
  const script = await cache.convertGlueTableQuery(
    "FROM glue.db.u; ; SELECT id FROM glue.db.t WHERE n = $n AND p > '9'",
  );
  expect(await filesIn(script)).toEqual(["t-0", "t-1", "u-0", "u-1"]);
  const last = await db.connection.runAndReadAll(script, { n: 2 });
  expect(last.getRows()).toEqual([[2], [3]]);
});

test.each([
  ["COPY (FROM glue.db.t) TO 'x.csv'", "not-a-select", /Only SELECT statements.*COPY/],
  ["PIVOT glue.db.t ON p", "not-a-select", /PIVOT without IN/],
  ["SELEC 1", "invalid-query", /syntax error at or near "SELEC"/],
  [" -- nothing", "invalid-query", /is empty/],
  ["SELECT '\0'", "invalid-query", /NUL/],
  ["FROM glue.db.t AT (VERSION => 1)", "invalid-query", /no earlier versions/],
  ["SELECT db.t.id, t.n FROM glue.db.t, glue.other.t", "invalid-query", /give each an alias/],
  [`SELECT ${"(1 + ".repeat(5000)}1${")".repeat(5000)}`, "invalid-query", /depth|nest|stack/i],
  ["FROM glue.db.missing", "not-found", /db\.missing/],
])("refusal %#", async (query, code, message) => {
  await expect(cache.convertGlueTableQuery(query)).rejects.toMatchObject({
    code,
    message: expect.stringMatching(message),
  });
});

describe("the clock", () => {
  async function convertAt(instant, query, timeZone = "UTC") {
    const zoned = new GlueTableCache({ glueJson: lake.glueJson, timeZone });
    onTestFinished(() => zoned.close());
    vi.useFakeTimers({ now: new Date(instant), toFake: ["Date"] });
    return zoned.convertGlueTableQuery(query).finally(() => vi.useRealTimers());
  }

  test.each([
    ["dt >= now() - INTERVAL 7 DAY", "d-1 d-2 d-3 d-4"],
    ["dt = current_date", "d-3"],
    ["dt = today() - 1", "d-2"],
    ["_partition_time > localtimestamp", "d-4"],
    ["strftime(dt, '%d') = strftime(CURRENT_TIMESTAMP - INTERVAL '1 day', '%d')", "d-2"],
  ])("%s is asked as of the rewrite, whenever the script runs", async (where, files) => {
    const script = await convertAt("2026-03-14T20:00:00Z", `SELECT id // 2 AS n, now() FROM glue.db.d WHERE ${where}`);
    expect(await filesIn(script)).toEqual(named(files));
    const rows = await (await duckdb()).rows(`SET TimeZone = 'UTC'; ${script}`);
    expect([...new Set(rows.map(({ n }) => `d-${n}`))]).toEqual(named(files));
    expect(new Date(rows[0]["now()"])).toEqual(new Date("2026-03-14T20:00:00Z"));
  });

  test("stays live where it prunes nothing", async () => {
    const script = await cache.convertGlueTableQuery("FROM glue.db.d WHERE id < epoch(now()) AND dt = '2026-03-14'");
    expect(script).toContain("epoch(now())");
    expect(await db.rows(script)).toHaveLength(2);
  });

  test("gives way to a column called current_date", async () => {
    await db.run(`CREATE TABLE own AS SELECT DATE '2026-03-06' AS "current_date"`);
    const script = await cache.convertGlueTableQuery("SELECT id FROM glue.db.d, own WHERE dt = current_date");
    expect(await db.rows(script)).toEqual([{ id: 0 }, { id: 1 }]);
  });

  test.each(ENGINES)("DuckDB %s refuses a script made for other settings", async (version) => {
    const script = await convertAt("2026-03-14T20:00:00Z", "SELECT id FROM glue.db.d WHERE dt = today()", "Asia/Tokyo");
    const other = await engine(version);
    expect(await other.rows(`SET TimeZone = 'Asia/Tokyo'; ${script}`)).toEqual([{ id: 8 }, { id: 9 }]);
    await expect(other.rows(`SET TimeZone = 'UTC'; ${script}`)).rejects.toThrow(/for the time zone Asia\/Tokyo/);

    const plain = await cache.convertGlueTableQuery("SELECT id FROM glue.db.t WHERE p = 'A'");
    expect(await other.rows(`SET TimeZone = 'America/Lima'; ${plain}`)).toEqual([]);
    await expect(other.rows(`SET default_collation = 'nocase'; ${plain}`)).rejects.toThrow(/default_collation/);
  });
});

test("selectPartitions evaluates the text of a WHERE clause", async () => {
  const [table] = (await discover({ glueJson: lake.glueJson, include: ["^db\\.y$"] })).tables;
  const days = async (where) => (await selectPartitions(table, where)).map(({ values }) => values.join("-"));
  expect(await days("y.year = 2024 AND id > 0 -- any id")).toEqual(["2024-1-1", "2024-12-1"]);
  expect(await days("_partition_time::DATE = '2023-12-31'")).toEqual(["2023-12-31"]);
  await expect(days("yaer = 2024")).rejects.toThrow(/is not a condition on y.*yaer/);
});
