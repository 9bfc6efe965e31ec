import type { OptionSpecs } from "../config/options.ts";
import { defineCommand } from "./command.ts";
import { queryFlags, sqlArgument } from "./query-flags.ts";

export const resultFlags = {
  json: { type: "boolean", describe: "Stream every row, as one JSON array" },
  csv: { type: "boolean", describe: "Stream every row, as CSV with a header" },
  exact: { type: "boolean", describe: "With --csv, leave text that a spreadsheet would run as a formula as it is" },
} as const satisfies OptionSpecs;

export const queryCommand = defineCommand({
  name: "query",
  describe: "Run a query over glue.database.table, with no build",
  argument: sqlArgument,
  options: {
    ...resultFlags,
    ...queryFlags,
    // Partition times and Hive's timestamps are UTC, so in another zone `now()` would select other rows than Athena's.
    timeZone: { ...queryFlags.timeZone, describe: "The time zone in which the query runs", default: "UTC" },
  },
  examples: [
    [`glue-duckdb query "SELECT count(*) FROM glue.web.clicks WHERE day = '2026-03-14'"`, "List and read one day"],
    [
      `glue-duckdb query --csv "FROM glue.web.clicks WHERE _partition_time >= now() - INTERVAL 7 DAY"`,
      "The last week, as CSV",
    ],
    [
      `glue-duckdb query --dialect athena "SELECT * FROM marts.daily_orders"`,
      "One of Athena's views, as Athena runs it",
    ],
  ],
  run: async (invocation) => (await import("./run-query.ts")).printResult(invocation),
});
