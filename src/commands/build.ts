import { buildFlags } from "./build-flags.ts";
import { defineCommand } from "./command.ts";
import { nextStepLines } from "./next-step.ts";
import { runBuild } from "./run-build.ts";

export const buildCommand = defineCommand({
  name: "build",
  describe: "Snapshot the catalog into a DuckDB file",
  options: {
    out: {
      type: "string",
      path: true,
      value: "FILE",
      default: "catalog.duckdb",
      describe: "A local path or s3://bucket/key",
    },
    versioned: {
      type: "boolean",
      describe: "Make --out a link to a folder of versions, so busy readers see new builds",
    },
    ...buildFlags,
  },
  examples: [
    ["glue-duckdb build --out catalog.duckdb", "Every table in the Glue catalog"],
    ["glue-duckdb build --include '^sales$' --exclude '_tmp$'", "One database, less its scratch tables"],
    ["glue-duckdb build --versioned --refresh-since 3d --json", "A quick rebuild from cron, with a report"],
    ["glue-duckdb build --crawl s3://lake/exports/", "Tables that Glue does not know"],
  ],
  async run(invocation) {
    const { buildCatalog } = await import("../build/build-catalog.ts");
    const { out, versioned } = invocation.flags;
    return runBuild(invocation, (options) => buildCatalog({ ...options, out, versioned }), nextStepLines);
  },
});
