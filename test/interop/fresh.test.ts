// `--fresh` through the real `duckdb` program, against MinIO.
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { CreateBucketCommand, DeleteObjectCommand, PutObjectCommand, S3Client } from "@aws-sdk/client-s3";
import { afterAll, beforeAll, expect, test } from "vitest";
import { buildCatalog } from "../../src/index.ts";
import { DAY, fileMaker, HOUR, hourFolder, hourlyProjection, savedGlue } from "../discover/fresh/lake.ts";
import { scratch } from "../support/duckdb.ts";
import { tableRecord } from "../support/glue-records.ts";
import { startCountingProxy } from "./support/counting-proxy.ts";
import { duckdbCli } from "./support/duckdb-cli.ts";
import { startMinio } from "./support/servers.ts";

let minio;
let proxy;
let s3Client;

beforeAll(async () => {
  minio = await startMinio();
  proxy = await startCountingProxy(minio.endpoint);
  s3Client = new S3Client(minio.clientConfig);
  await s3Client.send(new CreateBucketCommand({ Bucket: "lake" }));
});

afterAll(async () => {
  s3Client?.destroy();
  await proxy?.stop();
  await minio?.stop();
});

/** An hourly table, `db.t`, in a folder of its own. */
async function hourlyTable(name, format) {
  const folder = scratch();
  const location = `s3://lake/${name}/`;
  const parameters = hourlyProjection(location);
  const glueJson = savedGlue(folder, [
    tableRecord({ name: "t", location, keys: { hour: "string" }, format, parameters }),
  ]);
  const out = join(folder, "catalog.duckdb");
  const make = await fileMaker();
  const object = (path) => ({ Bucket: "lake", Key: `${name}/${path}` });
  const write = (path, Body) => s3Client.send(new PutObjectCommand({ ...object(path), Body }));
  return {
    write,
    put: async (path, ...ids) => write(path, await make(format, ...ids)),
    remove: (path) => s3Client.send(new DeleteObjectCommand(object(path))),
    build: (options) => buildCatalog({ out, glueJson, s3Client, cache: false, secrets: false, ...options }),
    query: (query) => duckdbCli(query, { database: out, secret: proxy.secretSql }),
  };
}

test.each(["parquet", "json", "text", "csv"])("only a query that touches the window lists: %s", async (format) => {
  const table = await hourlyTable(format, format);
  const now = Date.now();
  const [old, recent, newest] = [now - 9 * DAY, now - 30 * HOUR, now].map(hourFolder);
  await table.put(`${old}/a`, 1);
  await table.put(`${recent}/a`, 2);
  await table.build({ fresh: 2 * DAY });
  await table.put(`${recent}/b +%20é`, 3);
  await table.put(`${newest}/a`, 4);
  for (const path of [`${recent}/`, `${recent}/_SUCCESS`, `${recent}_$folder$`])
    await table.write(path, Buffer.alloc(0));

  /** The ids from each source, and the requests that all of them took. */
  async function cost(...sources) {
    proxy.clearRequests();
    const rows = await table.query(sources.map((from) => `SELECT list(id ORDER BY id) AS ids FROM ${from};`).join(""));
    return { ids: rows.map(({ ids }) => ids), lists: proxy.count("ListObjectsV2"), opened: proxy.opened() };
  }
  const before = `'${new Date(now - 5 * DAY).toISOString().slice(0, 10)}'`;
  const outside = [`db.t WHERE hour = '${old}'`, `db.t WHERE _partition_time < ${before}`];
  expect(await cost(...outside, `db.t(hour := ['${old}', '2020/01/01/00'])`, `db.t(until := ${before})`)).toEqual({
    ids: [[1], [1], [1], [1]],
    lists: 0,
    opened: [`s3://lake/${format}/${old}/a`],
  });
  expect(await cost(`db.t WHERE hour = '${recent}'`)).toEqual({
    ids: [[2, 3]],
    lists: 1,
    opened: [`s3://lake/${format}/${recent}/a`, `s3://lake/${format}/${recent}/b +%20é`],
  });
  // The days ahead are not listed before they are due.
  expect(await cost(`db.t WHERE hour >= '${newest}'`)).toMatchObject({ ids: [[4]], lists: 1 });
  expect((await cost("db.t")).ids).toEqual([[1, 2, 3, 4]]);
});

test("through a day of appends, compactions and rebuilds, each answer outside a rewrite is right", async () => {
  const table = await hourlyTable("day", "parquet");
  const start = Date.now() - DAY;
  const folderOf = (hour) => hourFolder(start + hour * HOUR);
  /** The hour of each row, by its id. A row is here from just before it is written. */
  const hours = [];
  const state = { written: 0, rewrites: 0, isRewriting: false, isOver: false, answers: 0, builds: 0 };
  async function append(hour) {
    const id = hours.push(hour) - 1;
    await table.put(`${folderOf(hour)}/part-${id}`, id);
    state.written++;
  }

  /** Compactors differ in whether they delete or write first. */
  async function compact(hour) {
    const ids = [...hours.keys()].filter((id) => hours[id] === hour);
    const steps = [
      () => table.put(`${folderOf(hour)}/compacted`, ...ids),
      () => Promise.all(ids.map((id) => table.remove(`${folderOf(hour)}/part-${id}`))),
    ];
    state.isRewriting = true;
    for (const step of hour % 2 ? steps : steps.reverse()) await step().then(() => sleep(20));
    state.rewrites++;
    state.isRewriting = false;
  }

  async function writer() {
    for (let hour = 0; hour <= 24 && !state.isOver; hour++) {
      await append(hour);
      if (hour >= 2) await compact(hour - 2);
      // An hour lasts until a whole query has run in it.
      const answered = state.answers + 1;
      await append(hour);
      while (state.answers < answered && !state.isOver) await sleep(10);
    }
  }

  async function cron() {
    while (!state.isOver) {
      expect((await table.build({ fresh: 2 * DAY, settle: 50 })).problems).toEqual([]);
      state.builds++;
      const next = state.answers + 4;
      while (state.answers < next && !state.isOver) await sleep(10);
    }
  }

  async function analyst() {
    while (!state.isOver) {
      const { written, rewrites } = state;
      const source = state.answers % 2 ? "db.t" : "db.t(since := '2020-01-01')";
      const answer = table.query(`SELECT id, hour, epoch_ms(_partition_time) AS time FROM ${source} ORDER BY id`);
      await answer.catch(() => {});
      if (state.isRewriting || state.rewrites !== rewrites) continue;
      const rows = await answer;
      const all = hours.map((hour, id) => ({ id, hour: folderOf(hour), time: start - (start % HOUR) + hour * HOUR }));
      expect(rows.length).toBeGreaterThanOrEqual(written);
      expect(rows).toEqual(all.slice(0, rows.length));
      state.answers++;
    }
  }

  await append(-100);
  await table.build({ fresh: 2 * DAY });
  const actors = [writer, cron, analyst].map((actor) => actor().finally(() => (state.isOver = true)));
  await Promise.allSettled(actors);
  await Promise.all(actors);
  expect(state).toMatchObject({ written: 51, rewrites: 23 });
  expect(state.answers).toBeGreaterThanOrEqual(25);
  expect(state.builds).toBeGreaterThanOrEqual(2);
});
