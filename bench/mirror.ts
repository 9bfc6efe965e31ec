// The mirror: queries in a fresh `duckdb` process, and what making and updating it costs. All files of a table have the
// same contents, so copies are smaller than real ones. That matters for the mirror in S3; the latency model has no bandwidth.
import assert from "node:assert/strict";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { gzipSync } from "node:zlib";
import { withEngine } from "../src/duckdb/engine.ts";
import { duckdbCli } from "../test/interop/support/duckdb-cli.ts";
import { projection, tableRecord } from "../test/support/glue-records.ts";
import { startAwsProcess } from "./harness/aws-process.ts";
import { BUCKET, describeTable, ROWS_IN_FILE, startLake, withBuild } from "./harness/lake.ts";
import { hex, scatter, uuid } from "./harness/layouts.ts";
import { count, duration, once, ratio, timed } from "./harness/measure.ts";
import { prepareCatalog, totals, totalsOf } from "./harness/prepared.ts";
import { glueDuckdb } from "./harness/programs.ts";
import type { Suite } from "./suite.ts";

const MIRROR = ["--mirror", "^db$"];
const WEEK = "_partition_time >= '2014-01-03' AND _partition_time < '2014-01-10'";
const FILES_IN_HOUR = 10;
const DAY = 86_400_000;

const TRAIL = {
  columns: {
    eventversion: "string",
    useridentity: "struct<type:string,principalid:string,arn:string,accountid:string,accesskeyid:string>",
    ...Object.fromEntries(
      "eventtime eventsource eventname awsregion sourceipaddress useragent errorcode requestparameters responseelements requestid eventid eventtype"
        .split(" ")
        .map((name) => [name, "string"]),
    ),
    resources: "array<struct<arn:string,accountid:string,type:string>>",
  },
  format: "json",
  storage: { SerdeInfo: { SerializationLibrary: "com.amazon.emr.hive.serde.CloudTrailSerde" } },
};

/** One record in a hundred is a console login. */
function trailFile() {
  const Records = Array.from({ length: ROWS_IN_FILE }, (_, at) => ({
    eventVersion: "1.08",
    userIdentity: {
      type: "AssumedRole",
      principalId: uuid(at),
      arn: `arn:aws:sts::1:assumed-role/r${at % 7}`,
      accountId: "1",
    },
    eventTime: new Date(at * 1000).toISOString(),
    eventSource: "s3.amazonaws.com",
    eventName: at === 0 ? "ConsoleLogin" : "GetObject",
    awsRegion: "eu-west-1",
    sourceIPAddress: `10.0.0.${at}`,
    userAgent: "aws-sdk-java/2.20.0 Linux/5.10 OpenJDK_64-Bit_Server_VM/17",
    requestParameters: { bucketName: "lake", key: `data/${hex(scatter(at))}.parquet`, Host: "lake.s3.amazonaws.com" },
    responseElements: null,
    requestID: uuid(at + 1000),
    eventID: uuid(at + 2000),
    eventType: "AwsApiCall",
    resources: [{ ARN: `arn:aws:s3:::lake/data/${at}`, accountId: "1", type: "AWS::S3::Object" }],
  }));
  return gzipSync(JSON.stringify({ Records }));
}

/** Runs in the server's process: a table by day from 2014-01-01 on, whose files all have this body. */
export function populate(aws, { table, body, ending, files, filesInDay }) {
  const parameters = projection({ dt: { type: "date", format: "yyyy-MM-dd", range: "2014-01-01,NOW" } });
  aws.addTable(
    "db",
    tableRecord({ name: "t", location: `s3://${BUCKET}/t/`, keys: { dt: "date" }, parameters, ...table }),
  );
  const dayOf = (index) =>
    new Date(Date.UTC(2014, 0, 1) + Math.floor(index / filesInDay) * DAY).toISOString().slice(0, 10);
  const keyAt = (index) => `t/dt=${dayOf(index)}/${hex(index)}${ending}`;
  aws.addBucket(BUCKET, { generated: { count: files, keyAt, body, modified: Date.UTC(2024, 0, 1) } });
}

/** A plain request to the loopback S3. */
async function s3(lake, path, request = {}) {
  const response = await fetch(`${lake.endpoint}/${path.replace("s3://", "")}`, request);
  assert(response.ok, path);
  return Buffer.from(await response.arrayBuffer());
}

const suite: Suite = (bench) => {
  const files = Math.ceil(bench.scaled(100_000, 3000) / FILES_IN_HOUR) * FILES_IN_HOUR;
  const table = describeTable({ layout: "projected", files });
  const name = `${count(files)} small files`;
  const week = totalsOf(table.partitions.slice(2 * 24, 9 * 24));
  const mirrored = once(async () =>
    prepareCatalog(bench, await startLake(bench, [{ layout: "projected", files }]), ...MIRROR),
  );
  const glob = once(async () => {
    const filter = "year = 2014 AND month = '01' AND day BETWEEN '03' AND '09'";
    const query = totals(`read_parquet('${table.location}**', hive_partitioning = true) WHERE ${filter}`);
    return (await mirrored()).tuned(query, week);
  });

  async function weekCase() {
    const { lake, catalog } = await mirrored();
    await lake.takeCounts();
    const mirror = await catalog(totals(`db.t WHERE ${WEEK}`), week);
    assert.deepEqual(await lake.takeCounts(), {});
    return {
      name: `${name}: one week, local mirror, no S3 request`,
      atLeast: 40,
      ...ratio({ glob: await glob(), mirror }),
    };
  }

  async function hourCase() {
    const { catalog, tuned } = await mirrored();
    const hour = table.partitions[table.partitions.length >> 1];
    const keys = Object.keys(table.keys).map((key, at) => `${key} = ${Number(hour.values[at])}`);
    const mirror = await catalog(totals(`db.t WHERE ${keys.join(" AND ")}`), totalsOf([hour]));
    const floor = await tuned(totals(`read_parquet('s3://${BUCKET}/${hour.prefix}*')`), totalsOf([hour]));
    return { name: `${name}: one hour, local mirror`, atMost: 1, ...ratio({ mirror, floor }) };
  }

  /** The local copies are uploaded first, so that this build need not fetch every file again. */
  async function s3Case() {
    const { lake, file, time } = await mirrored();
    const out = "s3://team/catalog.duckdb";
    await s3(lake, "team", { method: "PUT" });
    for (const path of readdirSync(`${file}.mirror`, { recursive: true, encoding: "utf8" })) {
      if (path.includes("/"))
        await s3(lake, `${out}.mirror/${path}`, { method: "PUT", body: readFileSync(`${file}.mirror/${path}`) });
    }
    await glueDuckdb(["build", "--out", out, "--no-cache", ...MIRROR], lake);
    const [database, init] = ["catalog.duckdb", "setup.sql"].map((one) => join(bench.folder(), one));
    writeFileSync(database, await s3(lake, out));
    writeFileSync(init, (await glueDuckdb(["setup", "--catalog", database, "--no-secrets"], lake)).stdout);
    const mirror = await time(totals(`db.t WHERE ${WEEK}`), week, { database, init });
    return { name: `${name}: one week, mirror in S3`, atLeast: 15, ...ratio({ glob: await glob(), mirror }) };
  }

  /** It changes the lake, and so comes after the cases that query it. */
  async function newHourCase() {
    const { lake, file, catalog } = await mirrored();
    const [{ path }] = await duckdbCli("SELECT path FROM _catalog.files LIMIT 1", { database: file });
    const grown = { layout: "projected", files: files + FILES_IN_HOUR };
    await lake.call("populate", { specs: [grown], columnCount: 10, format: "parquet", body: await s3(lake, path) });
    await lake.takeCounts();
    const { ms } = await glueDuckdb(["build", "--out", file, ...MIRROR], lake, {
      env: { XDG_CACHE_HOME: dirname(file) },
    });
    const { GetObject } = await lake.takeCounts();
    await catalog(totals("db.t"), totalsOf(describeTable(grown).partitions));
    // Any build of a Parquet table also reads the footer of its newest file.
    const ofNewHour = FILES_IN_HOUR + 1;
    const detail = `${GetObject} GETs, the rebuild took ${duration(ms)}`;
    return {
      name: `${name}: one new hour`,
      value: GetObject - ofNewHour,
      unit: "other objects",
      atMost: 0,
      detail,
    };
  }

  async function trailCase() {
    const filesInDay = bench.scaled(288, 10);
    const input = { table: TRAIL, body: trailFile(), ending: ".json.gz", files: 10 * filesInDay, filesInDay };
    const lake = withBuild(bench, await startAwsProcess(bench, import.meta.url, input));
    const query = `SELECT count(*)::INT AS logins FROM db.t WHERE ${WEEK} AND eventname = 'ConsoleLogin'`;
    const timeWith = async (...flags) =>
      (await prepareCatalog(bench, lake, ...flags)).catalog(query, [{ logins: 7 * filesInDay }]);
    const times = { unmirrored: await timeWith(), mirror: await timeWith(...MIRROR) };
    return { name: `a week of gzipped CloudTrail, ${count(7 * filesInDay)} files`, atLeast: 20, ...ratio(times) };
  }

  async function makingCase() {
    const some = { layout: "projected", files: bench.scaled(10_000, 500) };
    const lake = await startLake(bench, [some]);
    const source = `read_parquet('${table.location}**', hive_partitioning = true, filename = true)`;
    const statement = `SET threads = 32; COPY (FROM ${source}) TO '${join(bench.folder(), "all.parquet")}' (COMPRESSION zstd)`;
    const copy = await timed(() => duckdbCli(statement, { secret: lake.secretSql }));
    const build = await lake.build(...MIRROR);
    assert.deepEqual(
      await duckdbCli(totals("db.t"), { database: build.file }),
      totalsOf(describeTable(some).partitions),
    );
    return {
      name: `making the mirror of ${count(some.files)} small files`,
      atLeast: 1,
      ...ratio({ "DuckDB's COPY": copy, build }),
    };
  }

  /** For 5 GB, run it with `--only memory --scale 5`. */
  async function memoryCase() {
    const [path, rows] = [join(bench.folder(), "body.parquet"), 200_000];
    const values = "range AS c0, random() AS c1, md5(range::VARCHAR) AS c2";
    await withEngine((connection) => connection.run(`COPY (SELECT ${values} FROM range(${rows})) TO '${path}'`));
    const body = readFileSync(path);
    const large = Math.ceil(bench.scaled(1e9, 1e8) / body.length);
    const columns = { c0: "bigint", c1: "double", c2: "string" };
    const input = { table: { columns }, body, ending: ".parquet", files: large, filesInDay: 24 };
    const { file, peakBytes, ms } = await withBuild(bench, await startAwsProcess(bench, import.meta.url, input)).build(
      ...MIRROR,
    );
    assert.deepEqual(await duckdbCli("SELECT count(*)::INT AS n FROM db.t", { database: file }), [{ n: large * rows }]);
    const size = `${((large * body.length) / 1e9).toFixed(1)} GB`;
    return {
      name: `peak memory, mirroring ${size}`,
      value: peakBytes / 1e6,
      unit: "MB",
      atMost: 1500,
      detail: `${count(large)} files in ${duration(ms)}`,
    };
  }

  return [
    { name: "week", run: weekCase },
    { name: "hour", run: hourCase },
    { name: "week-s3", run: s3Case },
    { name: "new-hour", run: newHourCase },
    { name: "cloudtrail", run: trailCase },
    { name: "making", run: makingCase },
    { name: "memory", run: memoryCase },
  ];
};

export default suite;
