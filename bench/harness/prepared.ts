// A built catalog, and ways to time queries in a fresh `duckdb` process.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { duckdbCli, duckdbPrefix } from "../../test/interop/support/duckdb-cli.ts";
import { filesIn, ROWS_IN_FILE } from "./lake.ts";
import { median } from "./measure.ts";
import { glueDuckdb } from "./programs.ts";

export const totals = (source) => `SELECT count(*)::INT AS rows, sum(c0)::BIGINT AS total FROM ${source}`;

/** What `totals` gives over these partitions: `c0` counts from 0 in every file. */
export function totalsOf(partitions) {
  const rows = filesIn(partitions) * ROWS_IN_FILE;
  return [{ rows, total: (rows * (ROWS_IN_FILE - 1)) / 2 }];
}

/** Builds the lake's catalog. Each way to time a query checks its rows, if any are expected. */
export async function prepareCatalog(bench, lake, ...flags) {
  await duckdbPrefix();
  const { file } = await lake.build(...flags);
  const setup = join(bench.folder(), "setup.sql");
  writeFileSync(setup, (await glueDuckdb(["setup", "--catalog", file, "--no-secrets"], lake)).stdout);

  async function time(query, expected, options = {}) {
    const sample = await median(() => duckdbCli(query, { secret: lake.secretSql, ...options }));
    if (expected) assert.deepEqual(sample.result, expected, query);
    return sample;
  }
  return {
    lake,
    file,
    /** With DuckDB's own settings, and no catalog. */
    time,
    /** As someone who has tuned DuckDB for S3 would run it. */
    tuned: (query, expected) => time(`SET threads = 32; ${query}`, expected),
    /** On the catalog, after what `glue-duckdb setup` prints. */
    catalog: (query, expected = undefined) => time(query, expected, { database: file, init: setup }),
  };
}
