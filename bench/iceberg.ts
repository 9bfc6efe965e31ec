// Iceberg tables through a built catalog, beside pyiceberg and Trino, which stay running and are warm. Ours are timed both in
// a fresh `duckdb` process and like for like: in an open one, where each run of each program asks for another day.
import assert from "node:assert/strict";
import { join } from "node:path";
import { duckdbCli } from "../test/interop/support/duckdb-cli.ts";
import { startPyiceberg } from "../test/interop/support/pyiceberg.ts";
import { startIcebergTrino } from "../test/interop/support/trino-iceberg.ts";
import { CREDENTIALS, DEFAULT_REGION } from "../test/support/fake-aws/settings.ts";
import { amountAt, dayText, deletedIn, startIcebergLake, VARIETY } from "./harness/iceberg-lake.ts";
import { count, duration, median, mediansInTurn, middleOf, once, ratio, timed } from "./harness/measure.ts";
import { glueDuckdb } from "./harness/programs.ts";
import type { Suite } from "./suite.ts";

const WARM_UPS = 3;
const WARM_RUNS = 5;
const SCAN_RUNS = 5;
const DAY_RUNS = 15;
const CLOCK = "SELECT epoch_ms(now()) AS at";

const totals = (table, where = "true") =>
  `SELECT CAST(count(*) AS INTEGER) AS "rows", CAST(sum(amount) AS BIGINT) AS total FROM db.${table} WHERE ${where}`;
const onDay = (day) => `ts >= TIMESTAMP '${dayText(day)} 00:00:00' AND ts < TIMESTAMP '${dayText(day + 1)} 00:00:00'`;

/** What `totals` gives over so many files, of which the first `withDeletes` have lost some rows. */
function totalsOf(files, rows, withDeletes = 0, variety = VARIETY.repeating) {
  const sum = (positions) => positions.reduce((total, position) => total + amountAt(position, variety), 0);
  const deleted = Array.from({ length: withDeletes }, (_, file) => deletedIn(file, rows)).flat();
  const whole = sum(Array.from({ length: rows }, (_, position) => position));
  return [{ rows: files * rows - deleted.length, total: files * whole - sum(deleted) }];
}

async function checked(work, expected, runs = undefined) {
  const sample = await median(work, runs);
  assert.deepEqual(sample.result, expected);
  return sample;
}

const suite: Suite = (bench) => {
  /** Builds a catalog of one table. `query` times a statement on it, after the set-up that `setup` prints. */
  async function build(lake, table) {
    const folder = bench.folder();
    const database = join(folder, "catalog.duckdb");
    const args = ["build", "--out", database, "--include", `^db\\.${table}$`];
    const rebuild = () => glueDuckdb(args, lake, { cwd: folder, env: { XDG_CACHE_HOME: folder } });
    const first = await rebuild();
    const { stdout: setup } = await glueDuckdb(["setup", "--catalog", database, "--no-secrets"], lake);
    const run = (statements) => duckdbCli(statements, { database, secret: setup + lake.secretSql });
    const query = (statement, expected) => checked(() => run(statement), expected, 9);
    /** The median time of these statements in one process, less the first, which warms it. Each gives one row. */
    async function inTurn(statements, [expected]) {
      const rows = await run(statements.map((statement) => `${statement}; ${CLOCK};`).join("\n"));
      const ends = rows.filter((_, at) => at % 2 === 1).map(({ at }) => at);
      for (const row of rows.filter((_, at) => at % 2 === 0)) assert.deepEqual(row, expected);
      return middleOf(ends.slice(1).map((end, at) => ({ ms: end - ends[at] })));
    }
    return { first, rebuild, run, query, inTurn };
  }

  const shape = { days: bench.scaled(500, 8), filesInDay: 200, rows: 100 };
  const [day, ofDay] = [shape.days >> 1, totalsOf(shape.filesInDay, shape.rows)];
  /** The days that a warm program is asked for, spread over the table. It has read none of their files. */
  const otherDays = Array.from({ length: WARM_RUNS }, (_, at) =>
    Math.floor(((at + 1) * shape.days) / (WARM_RUNS + 2)),
  ).map((other) => (other < day ? other : other + 1));
  const byView = (one) => totals("clean", onDay(one));
  const byMacro = (one) => totals(`clean(since := '${dayText(one)}', until := '${dayText(one + 1)}')`);
  const title = `${count(shape.days * shape.filesInDay)} files in ${shape.days} manifests`;
  const large = once(async () => {
    const lake = await startIcebergLake(bench, shape);
    const built = await build(lake, "clean");
    const before = await lake.call("metadataReads");
    const view = await built.query(byView(day), ofDay);
    const macro = await built.query(byMacro(day), ofDay);
    const warm = {
      view: await built.inTurn([day, ...otherDays].map(byView), ofDay),
      macro: await built.inTurn([day, ...otherDays].map(byMacro), ofDay),
    };
    return { lake, ...built, view, macro, warm, metadataReads: (await lake.call("metadataReads")) - before };
  });

  /** `ask(day)` gives the rival's answer, which must be `expected`. */
  async function besideRows(rival, ask, expected) {
    const { view, macro, warm } = await large();
    for (let run = 0; run < WARM_UPS; run++) await ask(day);
    const again = await checked(() => ask(day), expected);
    const times = [];
    for (const other of otherDays) times.push(await checked(() => ask(other), expected, 1));
    const row = (work, theirs, ours) => ({
      name: `${title}: ${work}, beside ${rival}`,
      atLeast: 5,
      ...ratio({ [rival]: theirs, ...ours }),
    });
    return [
      row("one day in a fresh process", again, { view }),
      row("one day by the macro in a fresh process", again, { macro }),
      row("another day once warm", middleOf(times), { view: warm.view }),
      row("another day by the macro once warm", middleOf(times), { macro: warm.macro }),
    ];
  }

  /** The same day of a table whose files cost more to plan. */
  async function variantCase(what, variant) {
    const { view } = await large();
    const { query } = await build(await startIcebergLake(bench, { ...shape, ...variant }), "clean");
    const times = { variant: await query(byView(day), ofDay), view };
    return { name: `${title}: one day in a fresh process, where ${what}`, ...ratio(times) };
  }

  async function buildCase() {
    const { lake, first, rebuild, view, metadataReads } = await large();
    await lake.takeCounts();
    const again = await rebuild();
    const { GetObject = 0, HeadObject = 0, ListObjectsV2 = 0 } = await lake.takeCounts();
    const detail = `first build ${duration(first.ms)}, rebuild ${duration(again.ms)}`;
    return [
      {
        name: `${title}: metadata read by one day's query`,
        value: metadataReads,
        unit: "files",
        atMost: 0,
        detail: `view ${duration(view.ms)}`,
      },
      {
        name: `${title}: an unchanged rebuild`,
        value: GetObject + HeadObject + ListObjectsV2,
        unit: "S3 requests",
        atMost: 0,
        detail,
      },
    ];
  }

  async function pyicebergCase() {
    const { lake } = await large();
    const python = await startPyiceberg(new URL("harness/pyiceberg-scan.py", import.meta.url));
    bench.defer(python.stop);
    const properties = {
      "s3.endpoint": lake.endpoint,
      "s3.region": DEFAULT_REGION,
      "s3.access-key-id": CREDENTIALS.accessKeyId,
      "s3.secret-access-key": CREDENTIALS.secretAccessKey,
    };
    const metadata = await lake.call("metadataLocation");
    const ask = (one) => python.ask({ metadata, properties, from: dayText(one), to: dayText(one + 1) });
    return besideRows("pyiceberg", ask, ofDay);
  }

  async function trinoCase() {
    const { lake } = await large();
    // The server is in another process, and needs none of the Hive connector's calls.
    const server = await startIcebergTrino({ ...lake, onGlue() {} }, bench.folder());
    try {
      const ask = (one) => server.rows(byView(one).replace("db.", "iceberg.db."));
      return await besideRows("Trino", ask, ofDay.map(Object.values));
    } finally {
      await server.stop();
    }
  }

  /** The same files with and without deletes, in a catalog each. The last day has none. */
  async function deletesCase({ days, filesInDay, rows, values = "repeating" }) {
    const variety = VARIETY[values];
    const lake = await startIcebergLake(bench, { days, filesInDay, rows, variety, deletes: true });
    const catalogs = { deleted: await build(lake, "deleted"), clean: await build(lake, "clean") };
    async function deletedOverClean(where, files, withDeletes, runs) {
      const scan = (table) => () => timed(() => catalogs[table].run(totals(table, where)));
      const times = await mediansInTurn({ deleted: scan("deleted"), clean: scan("clean") }, runs);
      assert.deepEqual(times.deleted.result, totalsOf(files, rows, withDeletes, variety));
      assert.deepEqual(times.clean.result, totalsOf(files, rows, 0, variety));
      return ratio(times);
    }
    const [files, withDeletes] = [days * filesInDay, (days - 1) * filesInDay];
    const deleted = withDeletes * Math.floor(rows / 100);
    const name = `${count(files)} files of ${count(rows)} rows with ${values} values, ${count(deleted)} deleted`;
    const scan = await deletedOverClean("true", files, withDeletes, SCAN_RUNS);
    const lastDay = await deletedOverClean(onDay(days - 1), filesInDay, 0, DAY_RUNS);
    return [
      { name: `${name}: a scan`, atMost: 1.5, ...scan },
      { name: `${name}: a day without any`, atMost: 1.1, ...lastDay },
    ];
  }
  const largeFiles = { days: bench.scaled(21, 2), filesInDay: 10, rows: 500_000 };

  return [
    { name: "build", run: buildCase },
    { name: "pyiceberg", run: pyicebergCase },
    { name: "trino", run: trinoCase },
    { name: "half-days", run: () => variantCase("each file spans half a day", { partsOfDay: 2 }) },
    { name: "many-rows", run: () => variantCase("manifests state a million rows a file", { statedRows: 1e6 }) },
    { name: "deletes-small-files", run: () => deletesCase({ days: bench.scaled(20, 2), filesInDay: 50, rows: 2000 }) },
    { name: "deletes-large-files", run: () => deletesCase({ ...largeFiles, values: "distinct" }) },
    { name: "deletes-repeating-values", run: () => deletesCase(largeFiles) },
  ];
};

export default suite;
