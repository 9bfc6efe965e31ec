// Iceberg tables in the loopback AWS: `db.clean`, and `db.deleted`, which has the same files and position deletes.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { withEngine } from "../../src/duckdb/engine.ts";
import { field, icebergRecord, icebergWriter, part } from "../../test/support/iceberg-writer.ts";
import { startAwsProcess } from "./aws-process.ts";
import { BUCKET } from "./lake.ts";
import { scatter, uuid } from "./layouts.ts";

const FIRST_DAY = Date.UTC(2024, 0, 1) / 86_400_000;
const MICROS_PER_DAY = 86_400_000_000n;
const schemas = [[field(1, "ts", "timestamp"), field(2, "amount", "long"), field(3, "name", "string")]];
const specs = [[part(1, "day", "ts_day", { type: "int", logicalType: "date" })]];

export const dayText = (day) => new Date((FIRST_DAY + day) * 86_400_000).toISOString().slice(0, 10);

/** How many amounts and times of day there are. Values that repeat leave a scan almost nothing to fetch or decode. */
export const VARIETY = {
  repeating: { amounts: 1000, times: 1440 },
  distinct: { amounts: 1_000_003, times: 86_400_000 },
};

/** `amount` in a file's row. */
export const amountAt = (position, { amounts }) => (position * 7919) % amounts;

/** One row in each hundred of a file, at random. */
export const deletedIn = (file, rows) =>
  Array.from({ length: Math.floor(rows / 100) }, (_, at) => at * 100 + (scatter(file * 100_003 + at) % 100));

async function parquetOf(connection, folder, query, ids) {
  const path = join(folder, "body.parquet");
  await connection.run(`COPY (${query}) TO '${path}' (FIELD_IDS {${ids}})`);
  return readFileSync(path);
}

/**
 * Runs in the server's process. Each day has a manifest, and each file spans one of its `partsOfDay`. Every day but the last
 * has deletes, if the table has any.
 */
export async function populate(aws, shape) {
  const { folder, days, filesInDay, rows, deletes, partsOfDay = 1, statedRows = rows } = shape;
  const { amounts, times } = shape.variety ?? VARIETY.repeating;
  const root = `s3://${BUCKET}/events`;
  const writer = icebergWriter({ root, put: aws.put, schemas, specs });
  const [data, deleting] = [[], []];
  await withEngine(async (connection) => {
    for (let day = 0; day < days; day++) {
      const parts = [];
      for (let at = 0; at < partsOfDay; at++) {
        const length = MICROS_PER_DAY / BigInt(partsOfDay);
        const start = BigInt(FIRST_DAY + day) * MICROS_PER_DAY + BigInt(at) * length;
        const tick = MICROS_PER_DAY / BigInt(times);
        const query = `SELECT make_timestamp(${start} + range * ${times / partsOfDay} // ${rows} * ${tick}) AS ts,
          range * 7919 % ${amounts} AS amount, 'user-' || range % 7 AS name FROM range(${rows})`;
        const body = await parquetOf(connection, folder, query, "ts: 1, amount: 2, name: 3");
        parts.push({ body, bounds: { 1: [start, start + length - 1n], 2: [0n, BigInt(amounts - 1)] } });
      }
      const partition = [FIRST_DAY + day];
      const stored = (name, bytes) => {
        const path = `${root}/data/ts_day=${dayText(day)}/${name}.parquet`;
        aws.put(path, bytes);
        return { path, size: bytes.length, partition };
      };
      const numbers = Array.from({ length: filesInDay }, (_, at) => day * filesInDay + at);
      const files = numbers.map((file) => {
        const { body, bounds } = parts[file % partsOfDay];
        return { ...stored(uuid(file), body), rows: statedRows, bounds, snapshot: BigInt(day) };
      });
      data.push(writer.manifest(files));
      if (!deletes || day === days - 1) continue;

      const deleteFiles = [];
      for (const [at, file] of numbers.entries()) {
        const positions = deletedIn(file, rows);
        const listed = `SELECT '${files[at].path}' AS file_path, unnest('[${positions}]'::BIGINT[]) AS pos`;
        const bytes = await parquetOf(connection, folder, listed, "file_path: 2147483546, pos: 2147483545");
        deleteFiles.push({ ...stored(`deletes-${uuid(file)}`, bytes), rows: positions.length, content: "positions" });
      }
      deleting.push(writer.manifest(deleteFiles, { sequence: 2 }));
    }
  });
  aws.metadataLocation = writer.commit(data);
  aws.addTable("db", icebergRecord("clean", aws.metadataLocation, root));
  if (deletes) aws.addTable("db", icebergRecord("deleted", writer.commit([...data, ...deleting]), root));

  aws.metadataReads = 0;
  aws.intercept(({ key }) => {
    if (key?.includes("/metadata/")) aws.metadataReads++;
  });
}

export const metadataLocation = (aws) => aws.metadataLocation;
export const metadataReads = (aws) => aws.metadataReads;

export const startIcebergLake = (bench, shape) =>
  startAwsProcess(bench, import.meta.url, { folder: bench.folder(), ...shape });
