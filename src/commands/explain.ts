import type { OptionSpecs } from "../config/options.ts";
import { defineCommand } from "./command.ts";
import { emitFlags, freshFlag, sessionFlags } from "./source-flags.ts";

export const explainFlags = {
  where: { type: "string", value: "SQL", describe: "Also count the files and bytes that this filter reads" },
  catalog: { type: "string", path: true, value: "FILE", describe: "Read this built catalog, and list nothing" },
  json: { type: "boolean", describe: "Print JSON" },
  partitionTime: emitFlags.partitionTime,
  ...sessionFlags,
  ...freshFlag,
} as const satisfies OptionSpecs;

export const explainCommand = defineCommand({
  name: "explain",
  describe: "Show why a table is empty or slow: its format, its partitions, what was found and what was left out",
  argument: { name: "table", describe: "database.table, or a view, whose SQL is then shown" },
  options: explainFlags,
  examples: [
    ["glue-duckdb explain web.accesslog", "List the table now, and say what was found"],
    ['glue-duckdb explain web.accesslog --catalog catalog.duckdb --where "year = 2025"', "What a filter costs"],
  ],
  run: async (invocation) => (await import("./run-explain.ts")).printExplanation(invocation),
});
