import { readFileSync, rmSync, statSync } from "node:fs";
import { describe, expect, test, vi } from "vitest";
import { athenaView } from "../build/views/athena-views.ts";
import { icebergTable } from "../discover/metadata/iceberg-table.ts";
import { runCli, spawnCli } from "../support/cli.ts";
import { projection } from "../support/glue-records.ts";
import { field, icebergRecord, part } from "../support/iceberg-writer.ts";
import { standIn } from "./stand-in.ts";

const COLUMNS = { id: "bigint", name: "string" };
const DAYS = [1, 2, 3, 4, 5, 6].map((day) => `2024-03-0${day}`);
const rowsOf = (count) => `SELECT i AS id, 'n' || i AS name FROM range(${count}) t(i)`;
const daily = (days) =>
  `SELECT * FROM (${rowsOf(2)}), (SELECT unnest(${JSON.stringify(days).replaceAll('"', "'")}) AS day)`;
const statuses = ({ tables }) => Object.fromEntries(tables.map(({ name, status }) => [name, status]));
const examplesOf = ({ examples }) => examples.map(({ side, count, values }) => [side, count, ...Object.values(values)]);

/** A built catalog with the table `db.t`, which has the rows `ours`. Gives its differences from the rows `theirs`. */
async function differences(ours, theirs, options) {
  const lake = await standIn();
  await lake.parquet("t/a.parquet", ours);
  lake.declare("t", { columns: COLUMNS });
  await lake.athenaHas("t", theirs);
  await lake.build();
  return (await lake.verify(options)).tables[0].differences;
}

/** `db.t` with two rows on each of six days, alike on both sides. */
async function dailyLake(record = {}) {
  const lake = await standIn();
  for (const day of DAYS) await lake.parquet(`t/day=${day}/a.parquet`, rowsOf(2));
  lake.declare("t", { columns: COLUMNS, keys: { day: "string" }, partitions: DAYS.map((day) => [day]), ...record });
  await lake.athenaHas("t", daily(DAYS));
  await lake.build();
  return lake;
}

describe("planted differences", () => {
  test("the order of rows and of columns is none", async () => {
    expect(await differences(rowsOf(50), `SELECT name, id FROM (${rowsOf(50)}) ORDER BY id DESC`)).toEqual([]);
  });

  test("one changed value among many rows comes with both versions of its row", async () => {
    const theirs = `SELECT id, CASE WHEN id = 7777 THEN 'odd' ELSE name END AS name FROM (${rowsOf(20_000)})`;
    const [difference] = await differences(rowsOf(20_000), theirs);
    expect(difference).toMatchObject({ cause: "unexplained", columns: ["name"], rows: { catalog: 20_000 } });
    expect(examplesOf(difference)).toEqual([
      ["catalog", 1, "7777", "'n7777'"],
      ["remote", 1, "7777", "'odd'"],
    ]);
  });

  test("a column that differs throughout shows pairs of the same row", async () => {
    const [{ examples }] = await differences(rowsOf(20_000), `SELECT id, upper(name) AS name FROM (${rowsOf(20_000)})`);
    const [ours, theirs] = ["catalog", "remote"].map((wanted) => examples.filter(({ side }) => side === wanted));
    expect(ours).toHaveLength(3);
    expect(theirs.map(({ values }) => values.name)).toEqual(ours.map(({ values }) => `'N${values.id}'`));
  });

  const listed = (rows) => `SELECT id::BIGINT AS id, name FROM (VALUES ${rows}) t(id, name)`;
  test.each([
    ["NULL for empty text", "(1, NULL), (2, 'b')", "(1, ''), (2, 'b')", ["name"], 2],
    ["values that changed rows", "(1, 'a'), (2, 'b')", "(1, 'b'), (2, 'a')", ["name"], 4],
    ["one pair of equal rows for another", "(1, 'a'), (1, 'a')", "(1, 'b'), (1, 'b')", ["name"], 2],
    ["a doubled row for a missing one", "(1, 'a'), (1, 'a')", "(1, 'a'), (2, 'b')", ["id", "name"], 2],
    ["a doubled row", "(1, 'a'), (1, 'a')", "(1, 'a')", [], 1],
  ])("%s", async (_, ours, theirs, columns, examples) => {
    const [difference] = await differences(listed(ours), listed(theirs));
    expect(difference).toMatchObject({ cause: "unexplained", columns });
    expect(difference.examples).toHaveLength(examples);
  });

  test("a column of another type, and one that only Athena has", async () => {
    const found = await differences(rowsOf(1), "SELECT '0' AS id, 'n0' AS name, 1 AS extra");
    expect(found.map(({ columns }) => columns)).toEqual([["extra"], ["id"]]);
    expect(found[0].reason).toBe("only Athena has extra.");
  });

  test("rows in a table that the catalog has as empty", async () => {
    const lake = await standIn();
    lake.write("t/_SUCCESS", "");
    lake.declare("t", { columns: COLUMNS, keys: { day: "string" } });
    await lake.athenaHas("t", daily([DAYS[0]]));
    await lake.build();
    const [difference] = (await lake.verify()).tables[0].differences;
    expect(difference).toMatchObject({ partition: { day: DAYS[0] }, rows: { catalog: 0, remote: 2 } });
  });
});

describe("causes", () => {
  test("a new file or partition is a change, and excuses no other partition", async () => {
    const lake = await dailyLake();
    const days = [...DAYS, "2024-03-07"];
    for (const day of [days[0], days[6]]) await lake.parquet(`t/day=${day}/b.parquet`, rowsOf(2));
    lake.declare("t", { columns: COLUMNS, keys: { day: "string" }, partitions: days.map((day) => [day]) });
    await lake.athenaHas("t", daily([...days, days[0], days[1]]));
    const [{ differences }] = (await lake.verify({ all: true })).tables;
    expect(differences.map(({ partition, cause }) => [partition.day, cause])).toEqual([
      [days[1], "unexplained"],
      [days[0], "changed"],
      [days[6], "changed"],
    ]);
    expect(differences[1].reason).toContain(`day=${days[0]}/b.parquet is new`);
  });

  test("a file that has gone is a change", async () => {
    const lake = await dailyLake();
    rmSync(lake.pathOf(`t/day=${DAYS[0]}/a.parquet`));
    const [table] = (await lake.verify()).tables;
    expect(table).toMatchObject({
      status: "different",
      differences: [{ cause: "changed", partition: { day: DAYS[0] } }],
    });
  });

  test("a new column in Glue is a change, and a listing that fails is no explanation", async () => {
    const lake = await dailyLake();
    lake.declare("t", { columns: { ...COLUMNS, age: "int" }, keys: { day: "string" } });
    await lake.athenaHas("t", `SELECT *, 1 AS age FROM (${daily(DAYS)})`);
    expect((await lake.verify()).tables[0].differences).toMatchObject([{ cause: "changed", columns: ["age"] }]);
    rmSync(lake.pathOf("glue.json"));
    await lake.athenaHas("t", daily(DAYS.slice(1)));
    const [difference] = (await lake.verify()).tables[0].differences;
    expect(difference).toMatchObject({ cause: "unexplained", reason: expect.stringContaining("listing them failed") });
  });

  test("rows that Iceberg has deleted since are a change", async () => {
    const lake = await standIn();
    const schemas = [[field(1, "tag", "string"), field(2, "id", "long")]];
    const table = await icebergTable({ schemas, specs: [[part(1, "identity", "tag", "string")]] });
    const file = await table.data("SELECT 'a' AS tag, range AS id FROM range(3)", { partition: ["a"] });
    async function deleteRows(positions) {
      const deletes = table.manifest([await table.positionDeletes([[file, positions]])], { sequence: 2 });
      lake.save(icebergRecord("t", table.commit([table.manifest([file]), deletes]), table.root));
      await lake.athenaHas("t", `SELECT 'a' AS tag, range AS id FROM range(3) WHERE id NOT IN (${positions})`);
    }
    await deleteRows([0]);
    await lake.build();
    expect(await lake.verify()).toMatchObject({ ok: true, tables: [{ rows: 2 }] });
    await deleteRows([0, 2]);
    const [difference] = (await lake.verify()).tables[0].differences;
    expect(difference).toMatchObject({ partition: { tag: "a" }, reason: expect.stringContaining("rows deleted") });
    expect(examplesOf(difference)).toEqual([["catalog", 1, "'a'", "2"]]);
  });

  test("a mirrored table is read from its copies, and its sources tell what changed", async () => {
    const lake = await dailyLake();
    await lake.build({ mirror: ["."] });
    rmSync(lake.pathOf(`t/day=${DAYS[0]}/a.parquet`));
    await lake.athenaHas("t", daily(DAYS.slice(2)));
    expect((await lake.verify({ all: true })).tables[0].differences).toMatchObject([
      { partition: { day: DAYS[1] }, cause: "unexplained" },
      { partition: { day: DAYS[0] }, cause: "changed", rows: { catalog: 2, remote: 0 } },
    ]);
  });

  test("a documented difference needs its evidence in the files", async () => {
    const lake = await standIn();
    const one = "SELECT 1::BIGINT AS id, 'a' AS name";
    const withNulls = `${one} UNION ALL SELECT NULL, NULL`;
    const tables = {
      blank: ["text", "1\u0001a\n\n", withNulls, "Blank lines"],
      blank_not: ["text", "1\u0001a\n", withNulls],
      joined: ["json", '{"id":1,"name":"a"}{"id":2}\n', one, "JSON objects joined on one line"],
      joined_not: ["json", '{"id":1,"name":"a"}\n{"id":2}\n', one],
      number: ["json", '{"id":1,"name":1e2}\n', "SELECT 1 AS id, '1E+2' AS name", "A JSON number in a string column"],
      number_not: ["json", '{"id":1,"name":1e2}\n', "SELECT 1 AS id, '1E+3' AS name"],
      keys: [
        "json",
        '{"name":{"K":"V"}}',
        `SELECT NULL::INT id, '{"k":"V"}' AS name`,
        "Keys in JSON maps and in JSON text",
      ],
      keys_not: ["json", '{"name":{"K":"V"}}', `SELECT NULL::INT id, '{"k":"v"}' AS name`],
      single: ["text", "1\u0001a\n", `${one} WHERE false`, "A location that names one file"],
    };
    for (const [name, [format, contents, theirs]] of Object.entries(tables)) {
      lake.write(`${name}/a`, contents);
      lake.declare(name, { columns: COLUMNS, format, ...(name === "single" && { location: lake.pathOf("single/a") }) });
      await lake.athenaHas(name, theirs);
    }
    await lake.build();
    const report = await lake.verify();
    const formatsPage = readFileSync(new URL("../../docs/formats.md", import.meta.url), "utf8");
    for (const [name, [, , , reason]] of Object.entries(tables)) {
      const { differences } = report.tables.find((table) => table.name === `db.${name}`);
      expect(differences, name).toMatchObject([reason ? { cause: "documented", reason } : { cause: "unexplained" }]);
      if (reason) expect(formatsPage).toContain(`| ${reason} |`);
    }
  });
});

describe("what is compared", () => {
  test("three partitions but the newest, or all", async () => {
    const lake = await dailyLake();
    await lake.athenaHas("t", `SELECT * REPLACE (id + 1 AS id) FROM (${daily(DAYS)})`);
    const days = async (options) => (await lake.verify(options)).tables[0].differences.map((d) => d.partition.day);
    expect(await days()).toEqual([DAYS[0], DAYS[2], DAYS[4]]);
    expect(await days({ partitions: 1 })).toEqual([DAYS[4]]);
    expect(await days({ all: true })).toEqual(DAYS);
  });

  test("every query of a table with an injected key names its values", async () => {
    const lake = await dailyLake({ parameters: projection({ day: { type: "injected" } }) });
    expect(await lake.verify({ all: true })).toMatchObject({ ok: true, tables: [{ partitions: 6, rows: 12 }] });
    const queries = lake.athena.queries.slice(1).map(({ sql }) => sql);
    expect(queries.map((sql) => sql.includes(`"day" = '${DAYS[5]}'`))).toEqual([true, true, true]);
  });

  test("names and values stay text, and only SELECT is sent", async () => {
    const lake = await standIn();
    const values = ["it's", "x') OR true; --", "__HIVE_DEFAULT_PARTITION__", "z"];
    for (const value of values) await lake.parquet(`t/k"=${value}/a.parquet`, `SELECT 1 AS "a""; DROP"`);
    lake.declare("t", { columns: { 'a"; drop': "int" }, keys: { 'k"': "string" }, partitions: values.map((v) => [v]) });
    await lake.athenaHas("t", `SELECT 1 AS "a""; drop", unnest(['it''s', 'x'') OR true; --', NULL, 'z']) AS "k"""`);
    await lake.build();
    expect(await lake.verify()).toMatchObject({ ok: true, tables: [{ sampled: true, partitions: 3, rows: 3 }] });
    expect(lake.athena.queries.filter(({ sql }) => !sql.startsWith("SELECT "))).toEqual([]);
  });

  test("a table that fails or was not built leaves the others to be compared, from a script too", async () => {
    const lake = await dailyLake();
    await lake.parquet("absent/a.parquet", rowsOf(1));
    lake.declare("absent", { columns: COLUMNS });
    lake.declare("orc", { format: "orc" });
    const catalog = lake.pathOf("init.sql");
    await lake.build({ out: catalog, format: "sql" });
    const report = await lake.verify({ catalog });
    expect(statuses(report)).toEqual({ "db.absent": "unverified", "db.orc": "skipped", "db.t": "same" });
    expect(report.ok).toBe(false);
    expect(await lake.verify({ catalog, tables: ["DB.T"] })).toMatchObject({ ok: true, tables: [{ name: "db.t" }] });
    expect(await lake.verify({ catalog, tables: ["db.orc"] })).toMatchObject({ ok: false });
    await expect(lake.verify({ tables: ["db.tt"] })).rejects.toThrow(/no table or database db.tt.*db\.t/);
  });

  test("a catalog in S3, and one that is not there", async () => {
    const lake = await dailyLake();
    lake.aws.put("s3://out/catalog.duckdb", readFileSync(lake.catalog));
    const inS3 = (key) => lake.verify({ catalog: `s3://out/${key}` });
    expect((await inS3("catalog.duckdb")).ok).toBe(true);
    await expect(inS3("other.duckdb")).rejects.toMatchObject({ code: "not-a-catalog" });
    await expect(lake.verify({ catalog: lake.pathOf("none") })).rejects.toMatchObject({ code: "not-a-catalog" });
  });
});

describe("views", () => {
  test("one that passes a key on is sampled by it, through another view, and a change excuses only its partition", async () => {
    const lake = await dailyLake();
    const columns = { day: "varchar", n: "bigint" };
    lake.declare("inner", athenaView("SELECT day, count(*) AS n FROM db.t GROUP BY 1", columns));
    lake.declare("outer", athenaView('SELECT * FROM db."inner"', columns));
    await lake.athenaHas("outer", `SELECT day, count(*) AS n FROM (${daily([...DAYS, DAYS[0], DAYS[2]])}) GROUP BY 1`);
    await lake.build();
    await lake.parquet(`t/day=${DAYS[0]}/b.parquet`, rowsOf(2));
    const { plan, tables } = await lake.verify({ tables: ["db.outer"] });
    expect(plan).toMatchObject({ views: 1, bytes: 3 * statSync(lake.pathOf(`t/day=${DAYS[0]}/a.parquet`)).size });
    expect(tables[0].differences).toMatchObject([
      { partition: { day: DAYS[2] }, columns: ["n"], cause: "unexplained" },
      { partition: { day: DAYS[0] }, columns: ["n"], cause: "changed" },
    ]);
  });

  test("doubles that are all but equal are the same, even where they round apart", async () => {
    const lake = await dailyLake();
    // This is halfway between two rough doubles.
    const halfway = 1 + 2 ** -35;
    lake.declare("v", athenaView(`SELECT count(*) / 12e0 * ${halfway}e0 AS x FROM db.t`, { x: "double" }));
    await lake.build();
    const statusWith = async (value) => {
      await lake.athenaHas("v", `SELECT ${value}e0 AS x`);
      return (await lake.verify({ tables: ["db.v"] })).tables[0].status;
    };
    expect(await statusWith(halfway - 2 ** -52)).toBe("same");
    expect(await statusWith(halfway + 1e-9)).toBe("different");
  });
});

describe("cost", () => {
  test("the plan comes before any query, and a table over the limit is not scanned", async () => {
    const lake = await dailyLake();
    const bytes = 3 * statSync(lake.pathOf(`t/day=${DAYS[0]}/a.parquet`)).size;
    expect((await lake.verify({ dryRun: true })).plan).toMatchObject({
      tables: 1,
      bytes,
      cost: expect.closeTo(0.00015, 9),
    });
    const report = await lake.verify({ maxScan: bytes - 1 });
    expect(report).toMatchObject({ ok: false, plan: { overLimit: ["db.t"] }, tables: [{ status: "unverified" }] });
    expect(lake.athena.queries).toEqual([]);
    expect((await lake.verify({ maxScan: bytes })).ok).toBe(true);
  });

  test("a difference stands where the limit leaves nothing for its rows", async () => {
    const lake = await dailyLake();
    await lake.athenaHas("t", daily(DAYS.slice(1)));
    lake.athena.next({ runningPolls: 1, bytesPerPoll: 1e6 }, /GROUP BY/);
    const [difference] = (await lake.verify({ maxScan: 1e6 })).tables[0].differences;
    expect(difference).toMatchObject({ examples: [], reason: expect.stringContaining("--max-scan") });
  });

  test("a wrong workgroup is one error", async () => {
    await expect((await dailyLake()).verify({ workgroup: "other" })).rejects.toThrow("WorkGroup other is not found");
  });
});

describe("the command", () => {
  test("prints the cost first, then the difference, and exits 3", async () => {
    const lake = await dailyLake();
    await lake.athenaHas(
      "t",
      `SELECT * REPLACE (if(id = 1 AND day = '${DAYS[2]}', '', name) AS name) FROM (${daily(DAYS)})`,
    );
    const { code, stdout, stderr } = await runCli(["verify", "--catalog", lake.catalog], { env: lake.aws.env });
    expect(stderr).toMatch(
      /^Comparing 1 table with Athena. It will scan up to [\d.]+ k?B, which costs under \$0.01;.* 10 GB/,
    );
    expect(stdout.split("\n")).toEqual([
      "different   db.t: 6 rows in 3 sampled partitions",
      "  day=2024-03-03: column name",
      "    Unexplained: the files are as they were at the build.",
      "    only in  id  day           name",
      "    -------  --  ------------  ----",
      "    catalog  1   '2024-03-03'  'n1'",
      "    Athena   1   '2024-03-03'  ''",
      "",
      "1 different. Athena scanned 0 B, which costs under $0.01. --all compares every partition.",
      "",
    ]);
    expect(code).toBe(3);
  });

  test("exits 1 over --max-scan, with a record in --json", async () => {
    const lake = await dailyLake();
    const args = ["verify", "db", "--catalog", lake.catalog, "--max-scan", "0.1 kB", "--json"];
    const { code, stdout } = await runCli(args, { env: lake.aws.env });
    expect(JSON.parse(stdout)).toMatchObject({
      ok: false,
      plan: { maxScan: 100 },
      builtAt: expect.stringMatching(/Z$/),
    });
    expect(code).toBe(1);
  });

  test("Ctrl-C stops its query", async () => {
    const lake = await dailyLake();
    lake.athena.next({ runningPolls: Number.POSITIVE_INFINITY }, /GROUP BY/);
    const cli = spawnCli(["verify", "--catalog", lake.catalog], { env: lake.aws.env });
    await vi.waitUntil(() => lake.athena.queries[3]?.state === "RUNNING", { timeout: 100_000 });
    cli.kill("SIGINT");
    expect((await cli.finished).code).toBe(130);
    expect(lake.athena.queries[3].state).toBe("CANCELLED");
  });
});
