// What dashboards ask for, with the settings that `setup` prints. The glob is given 32 threads.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { withEngine } from "../src/duckdb/engine.ts";
import { projection, tableRecord } from "../test/support/glue-records.ts";
import { startAwsProcess } from "./harness/aws-process.ts";
import { BUCKET, describeTable, filesIn, manyTables, startLake, withBuild } from "./harness/lake.ts";
import { count, once, ratio } from "./harness/measure.ts";
import { prepareCatalog, totals, totalsOf } from "./harness/prepared.ts";
import type { Suite } from "./suite.ts";

const WEEK = "_partition_time >= '2014-01-03' AND _partition_time < '2014-01-10'";
const inWeek = (day) => day >= "2014-01-03" && day < "2014-01-10";

/** For each layout: a partition's day, and the same week as a filter on the glob. */
const WEEKS = {
  projected: [(values) => values.slice(0, 3).join("-"), "year = 2014 AND month = '01' AND day BETWEEN '03' AND '09'"],
  daily: [([day]) => day, "dt BETWEEN '2014-01-03' AND '2014-01-09'"],
  cloudtrail: [([, , day]) => day.replaceAll("/", "-"), "regexp_matches(filename, '/2014/01/0[3-9]/')"],
  tenants: [([, day]) => day, "dt BETWEEN '2014-01-03' AND '2014-01-09'"],
};

const globOf = (location, format = "parquet") =>
  format === "json"
    ? `read_json('${location}**', hive_partitioning = true, filename = true, format = 'newline_delimited', columns = {c0: 'BIGINT'})`
    : `read_parquet('${location}**', hive_partitioning = true, filename = true)`;

const EVENTS = `s3://${BUCKET}/db/t/`;

/** Runs in the server's process: a table of the files in `folder`, by the day on which they arrived. */
export function populate(aws, { folder }) {
  const parameters = projection({ dt: { type: "date", format: "yyyy-MM-dd", range: "2014-01-01,NOW" } });
  const columns = { c0: "bigint", event_time: "timestamp" };
  aws.addTable("db", tableRecord({ name: "t", location: EVENTS, columns, keys: { dt: "date" }, parameters }), []);
  for (const path of readdirSync(folder, { recursive: true })) {
    if (path.endsWith(".parquet")) aws.put(EVENTS + path, readFileSync(join(folder, path)));
  }
}

const suite: Suite = (bench) => {
  const files = bench.scaled(100_000, 3000);

  async function prepare(layout, format = "parquet") {
    const prepared = await prepareCatalog(bench, await startLake(bench, [{ layout, files }], 10, format));
    const table = describeTable({ layout, files });
    const [dayOf, filter] = WEEKS[layout];
    const week = table.partitions.filter(({ values }) => inWeek(dayOf(values)));
    const glob = once(() =>
      prepared.tuned(totals(`${globOf(table.location, format)} WHERE ${filter}`), totalsOf(week)),
    );
    return { ...prepared, table, week, glob, name: `${layout}, ${count(files)} ${format} files` };
  }
  const hourly = once(() => prepare("projected"));

  async function weekCase({ name, week, glob, catalog }) {
    const view = await catalog(totals(`db.t WHERE ${WEEK}`), totalsOf(week));
    return {
      name: `${name}: one week, ${count(filesIn(week))} files`,
      atLeast: 5,
      ...ratio({ glob: await glob(), view }),
    };
  }

  async function previewCase() {
    const { name, glob, catalog } = await hourly();
    const firstRows = async (source) => ({
      "glob's week": await glob(),
      preview: await catalog(`SELECT count(c0)::INT AS rows FROM (FROM ${source} LIMIT 10)`, [{ rows: 10 }]),
    });
    return [
      { name: `${name}: LIMIT 10`, atLeast: 6, ...ratio(await firstRows("db.t")) },
      { name: `${name}: LIMIT 10 of latest := 1`, atLeast: 6, ...ratio(await firstRows("db.t(latest := 1)")) },
    ];
  }

  async function hoursCase() {
    const { name, table, tuned, catalog } = await hourly();
    const picked = [0.02, 0.19, 0.33, 0.58, 0.71, 0.97].map(
      (at) => table.partitions[Math.floor(at * table.partitions.length)],
    );
    const hours = picked.map(({ values: [year, month, day, hour] }) => `'${year}-${month}-${day} ${hour}:00:00'`);
    const keys = picked.map(({ values }) => `'${values.join("")}'`);
    const expected = totalsOf(picked);
    const glob = await tuned(
      totals(`${globOf(table.location)} WHERE concat(year, month, day, hour) IN (${keys})`),
      expected,
    );
    const view = await catalog(totals(`db.t WHERE _partition_time IN (${hours})`), expected);
    const macro = await catalog(totals(`db.t(_partition_time := [${hours}])`), expected);
    return [
      { name: `${name}: a scattered IN list of hours`, atLeast: 10, ...ratio({ glob, view }) },
      { name: `${name}: the same list in the macro`, atLeast: 10, ...ratio({ glob, macro }) },
    ];
  }

  /** Two years, in two files a day. One row in a hundred arrives a day late, and one has no time. */
  async function eventTimeCase() {
    const days = bench.scaled(730, 20);
    const folder = bench.folder();
    const time = "CASE WHEN c0 > 0 THEN dt + INTERVAL (half * 43200 + c0 * 400 - (c0 = 1)::INT * 86400) SECOND END";
    await withEngine((connection) =>
      connection.run(`COPY (SELECT *, ${time} AS event_time FROM (
        SELECT DATE '2014-01-01' + d::INT AS dt, half, c0 FROM range(${days}) a(d), range(2) b(half), range(100) c(c0)
        ORDER BY ALL)) TO '${folder}' (FORMAT parquet, PARTITION_BY (dt, half), OVERWRITE_OR_IGNORE)`),
    );
    const lake = withBuild(bench, await startAwsProcess(bench, import.meta.url, { folder }));
    const { tuned, catalog } = await prepareCatalog(bench, lake, "--analyze");
    const day = "WHERE event_time >= '2014-01-10' AND event_time < '2014-01-11'";
    const expected = [{ rows: 198, total: 9900 }];
    const glob = await tuned(totals(`${globOf(EVENTS)} ${day}`), expected);
    await lake.takeCounts();
    const view = await catalog(totals(`db.t ${day}`), expected);
    assert.equal((await lake.takeCounts()).ListObjectsV2, undefined);
    return { name: `one day of the event's own time, out of ${count(days * 2)} files`, ...ratio({ glob, view }) };
  }

  async function crowdedCase() {
    const tables = bench.scaled(10_000, 20);
    const small = { layout: "projected", files: 10 };
    const expected = totalsOf(describeTable(small).partitions);
    const timeAmong = async (others) => {
      const lake = await startLake(bench, [small, ...manyTables(others, 50, () => small)]);
      return (await prepareCatalog(bench, lake)).catalog(totals("db.t"), expected);
    };
    const [there, alone] = [await timeAmong(tables - 1), await timeAmong(0)];
    const name = `one small table in a catalog of ${count(tables)}`;
    return { name, value: there.ms, unit: "ms", atMost: 950, detail: ratio({ there, alone }).detail };
  }

  return [
    { name: "week", run: async () => weekCase(await hourly()) },
    { name: "preview", run: previewCase },
    { name: "hours", run: hoursCase },
    { name: "week-json", run: async () => weekCase(await prepare("projected", "json")) },
    ...["daily", "cloudtrail", "tenants"].map((layout) => ({
      name: `week-${layout}`,
      run: async () => weekCase(await prepare(layout)),
    })),
    { name: "event-time", run: eventTimeCase },
    { name: "many-tables", run: crowdedCase },
  ];
};

export default suite;
