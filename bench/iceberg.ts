// Iceberg tables through a built catalog, each query in a fresh `duckdb` process, beside pyiceberg and Trino, which
// stay running and are warm.
import assert from "node:assert/strict";
import { join } from "node:path";
import { duckdbCli } from "../test/interop/support/duckdb-cli.ts";
import { startPyiceberg } from "../test/interop/support/pyiceberg.ts";
import { startIcebergTrino } from "../test/interop/support/trino-iceberg.ts";
import { CREDENTIALS, DEFAULT_REGION } from "../test/support/fake-aws/settings.ts";
import { amountAt, dayText, deletedIn, startIcebergLake } from "./harness/iceberg-lake.ts";
import { count, duration, median, once, ratio } from "./harness/measure.ts";
import { glueDuckdb } from "./harness/programs.ts";
import type { Suite } from "./suite.ts";

const TRINO_WARM_UPS = 3;

const totals = (table, where = "true") =>
  `SELECT CAST(count(*) AS INTEGER) AS "rows", CAST(sum(amount) AS BIGINT) AS total FROM db.${table} WHERE ${where}`;
const onDay = (day) => `ts >= TIMESTAMP '${dayText(day)} 00:00:00' AND ts < TIMESTAMP '${dayText(day + 1)} 00:00:00'`;

/** What `totals` gives over so many files, of which the first `withDeletes` have lost some rows. */
function totalsOf(files, rows, withDeletes = 0) {
  const sum = (positions) => positions.reduce((total, position) => total + amountAt(position), 0);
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
    const query = (statement, expected) =>
      checked(() => duckdbCli(statement, { database, secret: setup + lake.secretSql }), expected, 9);
    return { first, rebuild, query };
  }

  const shape = { days: bench.scaled(500, 4), filesInDay: 200, rows: 100 };
  const [day, ofDay] = [shape.days >> 1, totalsOf(shape.filesInDay, shape.rows)];
  const title = `${count(shape.days * shape.filesInDay)} files in ${shape.days} manifests`;
  const large = once(async () => {
    const lake = await startIcebergLake(bench, shape);
    const built = await build(lake, "clean");
    const before = await lake.call("metadataReads");
    const view = await built.query(totals("clean", onDay(day)), ofDay);
    const macro = await built.query(totals(`clean(since := '${dayText(day)}', until := '${dayText(day + 1)}')`), ofDay);
    return { lake, ...built, view, macro, metadataReads: (await lake.call("metadataReads")) - before };
  });

  async function besideRows(rival, theirs) {
    const { view, macro } = await large();
    return [
      { name: `${title}: one day, beside ${rival}`, atLeast: 5, ...ratio({ [rival]: theirs, view }) },
      { name: `${title}: one day by the macro, beside ${rival}`, atLeast: 5, ...ratio({ [rival]: theirs, macro }) },
    ];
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
    const request = {
      metadata: await lake.call("metadataLocation"),
      properties,
      from: dayText(day),
      to: dayText(day + 1),
    };
    await python.ask(request);
    return besideRows("pyiceberg", await checked(() => python.ask(request), ofDay));
  }

  async function trinoCase() {
    const { lake } = await large();
    // The server is in another process, and needs none of the Hive connector's calls.
    const server = await startIcebergTrino({ ...lake, onGlue() {} }, bench.folder());
    try {
      const ask = () => server.rows(totals("clean", onDay(day)).replace("db.", "iceberg.db."));
      for (let run = 0; run < TRINO_WARM_UPS; run++) await ask();
      return await besideRows("Trino", await checked(ask, ofDay.map(Object.values)));
    } finally {
      await server.stop();
    }
  }

  /** The same files with and without deletes, in a catalog each. The last day has none. */
  async function deletesCase({ days, filesInDay, rows }) {
    const lake = await startIcebergLake(bench, { days, filesInDay, rows, deletes: true });
    const catalogs = { clean: await build(lake, "clean"), deleted: await build(lake, "deleted") };
    const [files, withDeletes] = [days * filesInDay, (days - 1) * filesInDay];
    const scans = {
      deleted: await catalogs.deleted.query(totals("deleted"), totalsOf(files, rows, withDeletes)),
      clean: await catalogs.clean.query(totals("clean"), totalsOf(files, rows)),
    };
    const lastDay = (table) => catalogs[table].query(totals(table, onDay(days - 1)), totalsOf(filesInDay, rows));
    const name = `${count(files)} files of ${count(rows)} rows, ${count(withDeletes * Math.floor(rows / 100))} deleted`;
    return [
      { name: `${name}: a scan`, atMost: 1.5, ...ratio(scans) },
      {
        name: `${name}: a day without any`,
        atMost: 1.1,
        ...ratio({ deleted: await lastDay("deleted"), clean: await lastDay("clean") }),
      },
    ];
  }

  return [
    { name: "build", run: buildCase },
    { name: "pyiceberg", run: pyicebergCase },
    { name: "trino", run: trinoCase },
    { name: "deletes-small-files", run: () => deletesCase({ days: bench.scaled(20, 2), filesInDay: 50, rows: 2000 }) },
    {
      name: "deletes-large-files",
      run: () => deletesCase({ days: bench.scaled(21, 2), filesInDay: 10, rows: 500_000 }),
    },
  ];
};

export default suite;
