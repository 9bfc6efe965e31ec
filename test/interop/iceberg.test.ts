// Trino and pyiceberg take turns at changing one table. After each step our view must have the rows that they read.
// ICEBERG_SEEDS=1-40 runs those seeds, each with random steps, in place of the one that does every kind of step.
import { copyFileSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, beforeAll, expect, test } from "vitest";
import { onEachEngine } from "../discover/metadata/each-engine.ts";
import { icebergTable } from "../discover/metadata/iceberg-table.ts";
import { savedCatalog } from "../discover/sources/glue/catalog.ts";
import { runCli } from "../support/cli.ts";
import { quote } from "../support/duckdb.ts";
import { startFakeAws } from "../support/fake-aws.ts";
import { field, icebergRecord, part } from "../support/iceberg-writer.ts";
import { COLUMNS, trinoSteps } from "./iceberg-steps.ts";
import { duckdbCli } from "./support/duckdb-cli.ts";
import { startPyiceberg } from "./support/pyiceberg.ts";
import { acceptTables, startIcebergTrino } from "./support/trino-iceberg.ts";

const folder = mkdtempSync(join(tmpdir(), "glue-duckdb-iceberg-"));
let aws, glue, trino, pyiceberg;

beforeAll(async () => {
  aws = await startFakeAws({ log: false });
  glue = acceptTables(aws);
  pyiceberg = await startPyiceberg(new URL("iceberg-steps.py", import.meta.url));
  trino = await startIcebergTrino(aws, join(folder, "trino"));
});
afterAll(async () => {
  pyiceberg?.stop();
  await trino?.stop();
  await aws?.close();
  rmSync(folder, { recursive: true, force: true });
});

const PYICEBERG_STEPS = ["append", "delete", "overwrite", "rename", "repartition"].map((step) => `pyiceberg ${step}`);
// biome-ignore format: a list of steps
const EVERY_KIND = [
  "insert", "pyiceberg append", "delete", "pyiceberg overwrite", "promote", "rename a field", "merge", "drop a column",
  "add a column", "repartition", "update", "pyiceberg rename", "compact",
];
const RANDOM_STEPS = 14;
const PARTITIONINGS = ["'region'", "", "'day(ts)'", "'region', 'month(ts)'", "'bucket(id, 3)'"];
const ROWS_IN_A_STEP = 20;
const FILTERS = [
  "true",
  "ts >= TIMESTAMP '2026-03-04' AND ts < TIMESTAMP '2026-03-09 12:00:00'",
  "id BETWEEN 15 AND 45 AND region = 'us'",
  "ts IS NULL OR region IN ('moved', '')",
  "region IS NULL",
];

function randomOf(seed) {
  const numbers = fc.sample(fc.noBias(fc.nat()), { seed, numRuns: 5000 });
  const below = (limit) => numbers.pop() % Math.max(1, limit);
  return { below, pick: (items) => items[below(items.length)] };
}

const metadataOf = (name) => glue.get(name).Parameters.metadata_location;

function describeTable(name) {
  const metadata = JSON.parse(readFileSync(new URL(metadataOf(name)), "utf8"));
  const { fields } = metadata.schemas.find((schema) => schema["schema-id"] === metadata["current-schema-id"]);
  const partitionedBy = metadata["partition-specs"].flatMap((spec) => spec.fields.map((one) => one["source-id"]));
  return { name: `iceberg.db.${name}`, fields, partitionedBy };
}

let copies = 0;

/** Has Trino copy what it reads into plain files, and gives DuckDB's relation for them; nothing if there is no row. */
async function trinoRows(name) {
  const location = join(folder, `copy${++copies}`);
  const [[count]] = await trino.rows(
    `CREATE TABLE iceberg.db.copy${copies} WITH (location = 'file://${location}') AS SELECT * FROM iceberg.db.${name}`,
  );
  return count > 0 ? `read_parquet(${quote(join(location, "data/*.parquet"))})` : undefined;
}

/** The view has the columns of `expected` in their order, and its rows under every filter, on every DuckDB. */
async function expectRows(record, expected, label, filters = FILTERS) {
  const catalog = await savedCatalog([record], { cache: true, cacheDir: join(folder, "cache") });
  expect(catalog.problems, label).toEqual([]);
  await onEachEngine(catalog, async (rows, version) => {
    const ours = "(SELECT COLUMNS(lambda c: c <> '_partition_time') FROM db.t)";
    // Trino marks a time of day as UTC, so its copy is cast to the view's types.
    await rows(`CREATE OR REPLACE TEMP TABLE theirs AS FROM ${ours} WHERE false`);
    if (expected) await rows(`INSERT INTO theirs FROM ${expected}`);
    for (const where of filters) {
      const select = async (from) => (await rows(`FROM ${from} WHERE ${where} ORDER BY ALL`)).map(Object.entries);
      expect(await select(ours), `${label}, DuckDB ${version}, WHERE ${where}`).toEqual(await select("theirs"));
    }
    const names = async (from) => (await rows(`DESCRIBE FROM ${from}`)).map((column) => column.column_name);
    if (expected) expect(await names(ours), label).toEqual(await names(expected));
  });
}

/** Takes one step, and gives the rows that its writer then reads; false where the writer cannot take it. */
async function takeStep(name, step, ids, random) {
  if (!PYICEBERG_STEPS.includes(step)) {
    const statement = trinoSteps({ ...describeTable(name), ids }, random)[step]();
    if (!statement) return false;
    await trino.rows(statement);
    return trinoRows(name);
  }
  const out = join(folder, `copy${++copies}.parquet`);
  const { metadata, refused } = await pyiceberg.ask({ step: step.split(" ")[1], metadata: metadataOf(name), ids, out });
  if (refused) throw new Error(`pyiceberg: ${refused}`);
  glue.save(icebergRecord(name, metadata, glue.get(name).StorageDescriptor?.Location));
  return `read_parquet(${quote(out)})`;
}

/** Gives the steps that were taken. With `mayRefuse`, one that its writer fails at is passed over. */
async function play(name, { seed, steps, partitioning, version = 2, mayRefuse = false }) {
  const random = randomOf(seed);
  const properties = `location = 'file://${join(folder, name)}', partitioning = ARRAY[${partitioning}], format_version = ${version}`;
  await trino.rows(`CREATE TABLE iceberg.db.${name} (${COLUMNS}) WITH (${properties})`);
  const taken = [];
  for (const [index, step] of steps.entries()) {
    const ids = Array.from({ length: ROWS_IN_A_STEP }, (_, at) => index * ROWS_IN_A_STEP + at);
    const expected = await takeStep(name, step, ids, random).catch((error) => {
      if (!mayRefuse) throw error;
      console.log(`seed ${seed}, ${step}: ${error.message.slice(0, 160)}`);
      return false;
    });
    if (expected === false) continue;
    taken.push(step);
    await expectRows(icebergRecord("t", metadataOf(name)), expected, `seed ${seed} after ${taken.join(", ")}`);
  }
  return taken;
}

const [firstSeed, lastSeed = firstSeed] = process.env.ICEBERG_SEEDS?.split("-").map(Number) ?? [];
const seeds = Array.from({ length: firstSeed === undefined ? 0 : lastSeed - firstSeed + 1 }, (_, at) => firstSeed + at);

test.for(seeds)("our rows are the writer's after each random step of seed %i", async (seed) => {
  const { pick, below } = randomOf(-seed);
  const kinds = [
    ...Object.keys(trinoSteps({ fields: [], ids: [] }, {})),
    ...PYICEBERG_STEPS,
    "insert",
    "insert",
    "merge",
  ];
  const steps = ["insert", ...Array.from({ length: RANDOM_STEPS }, () => pick(kinds))];
  const table = { seed, steps, partitioning: pick(PARTITIONINGS), version: below(6) === 0 ? 1 : 2, mayRefuse: true };
  const taken = await play(`seed${seed}`, table);
  console.log(`seed ${seed}, version ${table.version}, took ${taken.length}: ${taken.join(", ")}`);
  expect(taken.length).toBeGreaterThan(1);
});

test.skipIf(seeds.length > 0)("our rows are the writer's after each kind of step", async () => {
  expect(await play("every_kind", { seed: 1, steps: EVERY_KIND, partitioning: "'region'" })).toEqual(EVERY_KIND);
});

test("Trino agrees on equality deletes, and pyiceberg on deletion vectors", async () => {
  const [id, tag] = [field(1, "id", "long"), field(2, "tag", "string")];
  const options = { schemas: [[id, tag]], specs: [[], [part(2, "identity", "tag", "string")]] };
  const numbers = (table, count, value) =>
    table.data(`SELECT range AS id, '${value}' AS tag FROM range(${count})`, { partition: [value] });

  const upserts = await icebergTable(options);
  const deleting = (ids, entry) => upserts.equalityDeletes(`SELECT unnest([${ids}]::BIGINT[]) AS id`, [id], entry);
  const metadata = upserts.commit([
    upserts.manifest([await numbers(upserts, 9, "a"), await numbers(upserts, 9, "b")]),
    upserts.manifest([await numbers(upserts, 3, "a")], { sequence: 2 }),
    upserts.manifest([await deleting([1, 2, 7], { partition: ["a"] })], { sequence: 2 }),
    upserts.manifest([await deleting([2])], { sequence: 3, spec: 0 }),
  ]);
  glue.save(icebergRecord("upserts", `file://${metadata}`));
  await expectRows(icebergRecord("t", metadata), await trinoRows("upserts"), "equality deletes", ["true"]);

  const vectors = await icebergTable({ ...options, version: 3 });
  const file = await numbers(vectors, 70_000, "a");
  const positions = Array.from({ length: 69_000 }, (_, at) => at + (at > 9 ? 500 : 0));
  const withVector = vectors.commit([vectors.manifest([file]), vectors.manifest([vectors.vector(file, positions)])]);
  const out = join(folder, "vectors.parquet");
  expect(await pyiceberg.ask({ step: "read", metadata: withVector, out })).toEqual({ metadata: withVector });
  await expectRows(icebergRecord("t", withVector), `read_parquet(${quote(out)})`, "deletion vectors", ["true"]);
});

test("Trino agrees on a file whose manifest counts a column by a field id that the file lacks", async () => {
  const table = await icebergTable({ schemas: [[field(1, "id", "long")]] });
  const [good, odd] = [await table.data("SELECT 1::BIGINT AS id"), await table.data("SELECT 2 AS id", { fields: [] })];
  const files = Array.from({ length: 600 }, (_, at) => {
    const [file, path] = [at === 300 ? odd : good, `${good.path}${at}`];
    copyFileSync(file.path, path);
    return { ...file, path, bounds: { 1: [1n, 2n] } };
  });
  const metadata = table.commit([table.manifest(files)]);
  glue.save(icebergRecord("without_ids", `file://${metadata}`));
  const filters = ["true", "id = 2", "id IS NULL"];
  await expectRows(icebergRecord("t", metadata), await trinoRows("without_ids"), "a file without ids", filters);
});

test("a table in S3 gives Trino's rows to the duckdb program, which opens only the day's files", async () => {
  aws.addBucket("lake");
  await trino.rows(`CREATE TABLE iceberg.db.in_s3 WITH (location = 's3a://lake/t', partitioning = ARRAY['day(ts)']) AS
    SELECT i AS id, date_add('hour', i, TIMESTAMP '2026-03-01 00:00:00.000000') AS ts FROM UNNEST(sequence(0, 95)) AS t(i)`);
  await trino.rows("DELETE FROM iceberg.db.in_s3 WHERE id % 5 = 0");
  const database = join(folder, "catalog.duckdb");
  const flags = ["--include", "^db.in_s3$", "--out", database];
  const { code, stderr } = await runCli(["build", ...flags], { env: aws.env });
  expect(code, stderr).toBe(0);

  const day = "WHERE ts >= TIMESTAMP '2026-03-02' AND ts < TIMESTAMP '2026-03-03' ORDER BY id";
  const expected = await trino.rows(`SELECT id FROM iceberg.db.in_s3 ${day}`);
  const opened = new Set();
  const undo = aws.intercept(({ key, operation }) => void opened.add(key ?? operation));
  const found = await duckdbCli(`SELECT id FROM db.in_s3 ${day}`, { database, secret: aws.secretSql });
  undo();
  expect(found.map(Object.values)).toEqual(expected);
  expect([...opened]).toEqual([expect.stringContaining("data/ts_day=2026-03-02/")]);
});

test("the macro finds each value in the bucket where Trino put it", async () => {
  const partitioning = "ARRAY['bucket(id, 3)', 'bucket(tag, 5)', 'bucket(born, 2)']";
  await trino.rows(`CREATE TABLE iceberg.db.bucketed
    WITH (location = 'file://${join(folder, "bucketed")}', partitioning = ${partitioning}) AS
    SELECT (i - 6) * 1234567890123 AS id, substr('aé€😀bcdefghijk', 1, i) AS tag, date_add('year', -9 * i, DATE '2026-03-14') AS born
    FROM UNNEST(sequence(0, 12)) AS t(i)`);
  await onEachEngine(await savedCatalog([icebergRecord("t", metadataOf("bucketed"))]), async (rows, version) => {
    const all = await rows("FROM db.t");
    expect(all).toHaveLength(13);
    for (const row of all) {
      const given = Object.entries(row).map(([column, value]) => `${column} := ${quote(value)}`);
      expect(await rows(`SELECT id, tag, born FROM db.t(${given})`), version).toEqual([row]);
    }
  });
});
