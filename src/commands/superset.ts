import type { OptionSpecs } from "../config/options.ts";
import { catalogFlag } from "./catalog-flag.ts";
import { defineCommand } from "./command.ts";

export const supersetFlags = {
  ...catalogFlag,
  out: { type: "string", path: true, value: "FILE", default: "bundle.zip", describe: "The bundle" },
  databaseName: { type: "string", value: "NAME", default: "glue", describe: "The database's name in Superset" },
  serverPath: { type: "string", value: "PATH", describe: "The catalog's path as Superset sees it, if that differs" },
  workerMemory: {
    type: "integer",
    value: "GIB",
    default: 4,
    minimum: 1,
    describe: "DuckDB's memory limit in each Superset worker, in GiB. The threads follow from it",
  },
  cacheTimeout: {
    type: "duration",
    default: "5m",
    describe: "How long Superset may reuse a chart's result; 0 for never",
  },
  secrets: { type: "boolean", default: true, describe: "Make no S3 secret, and leave the ones that DuckDB has stored" },
  withKeys: {
    type: "boolean",
    describe: "Have Superset run glue-duckdb to sign in, where DuckDB cannot sign in itself",
  },
} as const satisfies OptionSpecs;

export const supersetCommand = defineCommand({
  name: "superset",
  describe: "Write a Superset import bundle with a dataset for each view, and a module for Superset's configuration",
  options: supersetFlags,
  examples: [
    ["glue-duckdb superset --catalog catalog.duckdb --out bundle.zip", "For a Superset on this machine"],
    ["glue-duckdb superset --server-path /data/catalog.duckdb", "For one in a container"],
  ],
  run: async (invocation) => (await import("./run-superset.ts")).writeSupersetFiles(invocation),
});
