// What `--fresh 2d` costs a query, against the same catalog without it. Each runs in a new `duckdb` process.
import assert from "node:assert/strict";
import { duckdbCli, duckdbPrefix } from "../test/interop/support/duckdb-cli.ts";
import { describeTable, ROWS_IN_FILE, startLake } from "./harness/lake.ts";
import { count, mediansInTurn, ratio, timed } from "./harness/measure.ts";
import type { Suite } from "./suite.ts";

const DAY = 86_400_000;
const TURNS = 15;

const suite: Suite = (bench) => {
  async function run() {
    await duckdbPrefix();
    const spec = { layout: "current", files: bench.scaled(100_000, 2000) };
    const lake = await startLake(bench, [spec]);
    const catalogs = { fresh: (await lake.build("--fresh", "2d")).file, snapshot: (await lake.build()).file };

    /** The two take turns, since they differ by less than the machine's speed drifts. */
    async function compare({ values: [year, month, day, hour], files }) {
      const query = `SET threads = 64; SELECT count(c0)::INT AS rows FROM db.t
        WHERE year = ${year} AND month = ${month} AND day = ${day} AND hour = ${hour}`;
      const measure = (database) => async () => {
        await lake.takeCounts();
        const sample = await timed(() => duckdbCli(query, { database, secret: lake.secretSql }));
        assert.deepEqual(sample.result, [{ rows: files * ROWS_IN_FILE }]);
        return { ...sample, lists: (await lake.takeCounts()).ListObjectsV2 ?? 0 };
      };
      const times = await mediansInTurn(
        { fresh: measure(catalogs.fresh), snapshot: measure(catalogs.snapshot) },
        TURNS,
      );
      const { value, detail } = ratio(times);
      return { value, detail: `${detail}; ${times.fresh.lists} LIST` };
    }

    const { partitions } = describeTable(spec);
    const hoursAgo = (ms) => partitions.at(-1 - (ms * 24) / DAY);
    const name = `--fresh 2d, ${count(spec.files)} files`;
    return [
      { name: `${name}: one hour in the window`, atMost: 1.5, ...(await compare(hoursAgo(DAY))) },
      { name: `${name}: one hour before it`, atMost: 1.05, ...(await compare(hoursAgo(5 * DAY))) },
    ];
  }
  return [{ name: "fresh", run }];
};

export default suite;
