import { defineCommand } from "./command.ts";
import { queryFlags, sqlArgument } from "./query-flags.ts";

export const rewriteCommand = defineCommand({
  name: "rewrite",
  describe: "Print a query over glue.database.table as a script that the duckdb CLI runs",
  argument: sqlArgument,
  options: queryFlags,
  examples: [
    [
      `glue-duckdb rewrite "FROM glue.web.clicks WHERE day = '2026-03-14'" | duckdb`,
      "Run it with the S3 secrets that your DuckDB already has",
    ],
  ],
  run: async (invocation) => (await import("./run-query.ts")).printScript(invocation),
});
