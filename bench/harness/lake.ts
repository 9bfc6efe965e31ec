// Tables of the shapes in layouts.ts, in one bucket of a loopback AWS, and catalogs built from them.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { withEngine } from "../../src/duckdb/engine.ts";
import { partitionRecord, projection, tableRecord } from "../../test/support/glue-records.ts";
import { startAwsProcess } from "./aws-process.ts";
import { current, hex, LAYOUTS, QUERY_LAYOUTS, scatter, uuid } from "./layouts.ts";
import { glueDuckdb } from "./programs.ts";

export const BUCKET = "lake";
export const ROWS_IN_FILE = 100;

const COLUMN_KINDS = [
  { type: "bigint", value: "range" },
  { type: "string", value: "'user-' || range % 7" },
  { type: "double", value: "range / 4" },
  { type: "timestamp", value: "TIMESTAMP '2024-01-01' + INTERVAL (range) SECOND" },
];

const columnsOf = (count) =>
  Array.from({ length: count }, (_, index) => ({ name: `c${index}`, ...COLUMN_KINDS[index % COLUMN_KINDS.length] }));

/** A table's layout, with each partition's `prefix` in the bucket. */
export function describeTable({ layout, files, database = "db", name = "t" }) {
  const shape = { ...LAYOUTS, ...QUERY_LAYOUTS, current }[layout](files);
  const prefix = `${database}/${name}/`;
  const keys = Object.keys(shape.keys);
  for (const partition of shape.partitions) {
    partition.prefix = prefix + (partition.folder ?? keys.map((key, at) => `${key}=${partition.values[at]}/`).join(""));
  }
  return { ...shape, database, name, prefix, location: `s3://${BUCKET}/${prefix}` };
}

/** The keys of every partition's files, in S3's order, worked out on demand. */
function keysOf(partitions, format) {
  const [plainEnd, sparkEnd] = format === "json" ? [".json.gz", ".c000.json.gz"] : [".parquet", ".c000.snappy.parquet"];
  partitions.sort((a, b) => (a.prefix < b.prefix ? -1 : 1));
  const starts = [];
  let count = 0;
  for (const { files } of partitions) {
    starts.push(count);
    count += files;
  }
  const owners = new Uint32Array(count);
  for (const [owner, start] of starts.entries()) owners.fill(owner, start, starts[owner + 1]);

  function keyAt(index) {
    const { prefix, files, hashed } = partitions[owners[index]];
    const position = index - starts[owners[index]];
    if (hashed) {
      const gap = Math.floor(2 ** 32 / files);
      return `${prefix}${hex(position * gap + (scatter(index) % gap))}${uuid(index).slice(9).replaceAll("-", "")}${plainEnd}`;
    }
    const part = String(position).padStart(files > 100_000 ? 7 : 5, "0");
    return `${prefix}part-${part}-${uuid(index)}${sparkEnd}`;
  }
  return { count, keyAt };
}

/** Runs in the server's process. */
export function populate(aws, { specs, columnCount, format, body }) {
  const columns = Object.fromEntries(columnsOf(columnCount).map(({ name, type }) => [name, type]));
  const tables = specs.map(describeTable);
  for (const { database, name, location, keys, template, partitions, ...table } of tables) {
    const parameters = table.projection ? projection(table.projection, template && location + template) : {};
    const record = tableRecord({ name, location, columns, keys, format, parameters });
    const registered = table.projection || record.PartitionKeys.length === 0 ? [] : partitions;
    const records = registered.map(({ values, prefix }) => partitionRecord(record, values, `s3://${BUCKET}/${prefix}`));
    aws.addTable(database, record, records);
  }
  const keys = keysOf(
    tables.flatMap((table) => table.partitions),
    format,
  );
  aws.addBucket(BUCKET, { generated: { ...keys, body, modified: Date.UTC(2024, 0, 1) } });
}

async function bodyOf(path, columnCount) {
  const values = columnsOf(columnCount).map(({ name, value }) => `${value} AS ${name}`);
  await withEngine((connection) => connection.run(`COPY (SELECT ${values} FROM range(${ROWS_IN_FILE})) TO '${path}'`));
  return readFileSync(path);
}

/** Serves the tables of `specs`, each `{ layout, files, database?, name? }`, as Parquet or as gzipped JSON. */
export async function startLake(bench, specs, columnCount = 10, format = "parquet") {
  const body = await bodyOf(join(bench.folder(), format === "json" ? "body.json.gz" : "body.parquet"), columnCount);
  return withBuild(bench, await startAwsProcess(bench, import.meta.url, { specs, columnCount, format, body }));
}

export function withBuild(bench, aws) {
  return {
    ...aws,
    /** A first build, with an empty cache. Gives what `glueDuckdb` does, the `file` and the `requests` made. */
    async build(...flags) {
      const folder = bench.folder();
      const file = join(folder, "catalog.duckdb");
      await aws.takeCounts();
      const run = await glueDuckdb(["build", "--out", file, ...flags], aws, {
        cwd: folder,
        env: { XDG_CACHE_HOME: folder },
      });
      return { ...run, file, requests: await aws.takeCounts() };
    },
  };
}

/** `count` tables, dealt out over `databases`. */
export const manyTables = (count, databases, describe) =>
  Array.from({ length: count }, (_, index) => ({
    database: `db${index % databases}`,
    name: `t${Math.floor(index / databases)}`,
    ...describe(index),
  }));

/** The files that belong to these partitions' table. */
export const filesIn = (partitions) => partitions.reduce((sum, { files, outside }) => sum + (outside ? 0 : files), 0);
