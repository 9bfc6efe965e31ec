// Tables on disk or in a fake S3, defined by saved Glue records, whose files change between builds.
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { buildCatalog } from "../../../src/index.ts";
import { duckdb, scratch } from "../../support/duckdb.ts";
import { projection } from "../../support/glue-records.ts";

export const HOUR = 3_600_000;
export const DAY = 24 * HOUR;

/** `2026/03/14/09` */
export const hourFolder = (time) => new Date(time).toISOString().slice(0, 13).replace(/[-T]/g, "/");

export const hourlyProjection = (location, range = "2020/01/01/00,NOW", more = {}) =>
  projection(
    { hour: { type: "date", format: "yyyy/MM/dd/HH", range, interval: 1, "interval.unit": "HOURS", ...more } },
    `${location}\${hour}/`,
  );

/** Runs `work` with this process's clock at `time`. DuckDB keeps the real one. */
export async function at(time, work) {
  vi.useFakeTimers({ toFake: ["Date"], now: time, shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
  return work().finally(() => vi.useRealTimers());
}

/** Gives the bytes of a file of one row for each id. */
export async function fileMaker() {
  const db = await duckdb();
  const file = join(scratch(), "made.parquet");
  return async (format, ...ids) => {
    if (format !== "parquet") return ids.map((id) => (format === "json" ? `{"id": ${id}}\n` : `${id}\n`)).join("");
    await db.writeParquet(file, `SELECT unnest([${ids}])::INT AS id`);
    return readFileSync(file);
  };
}

/** Writes the files that `--glue-json` reads for the database `db`. */
export function savedGlue(folder, tables, partitions = {}) {
  const named = Object.entries(partitions).map(([TableName, records]) => ({
    Partitions: records.map((record) => ({ ...record, DatabaseName: "db", TableName })),
  }));
  return [{ TableList: tables.map((table) => ({ ...table, DatabaseName: "db" })) }, ...named].map((content, index) => {
    const file = join(folder, `glue-${index}.json`);
    writeFileSync(file, JSON.stringify(content));
    return file;
  });
}

/** A table's folder on disk, as `location`. */
export async function localLake(format = "parquet") {
  const folder = scratch();
  const location = `${folder}/t/`;
  const make = await fileMaker();
  const out = join(folder, "catalog.duckdb");
  function write(path, content) {
    mkdirSync(dirname(location + path), { recursive: true });
    writeFileSync(location + path, content);
  }
  return {
    folder,
    location,
    out,
    write,
    put: async (path, ...ids) => write(path, await make(format, ...ids)),
    remove: (path) => rmSync(location + path, { recursive: true }),
    build: (table, { partitions, ...options } = {}) =>
      buildCatalog({
        out,
        cache: false,
        glueJson: savedGlue(folder, [table], partitions && { t: partitions }),
        ...options,
      }),
  };
}
