import type { OptionSpecs } from "../config/options.ts";
import { catalogFlag } from "./catalog-flag.ts";
import { defineCommand } from "./command.ts";

export const setupFlags = {
  ...catalogFlag,
  secrets: { type: "boolean", default: true, describe: "Make no S3 secret, and leave your own in force" },
  profile: {
    type: "string",
    value: "NAME",
    describe: "Read S3 as this profile; by default AWS_PROFILE or the build's",
  },
  withKeys: {
    type: "boolean",
    describe: "Sign in now and put the keys in the SQL, where DuckDB cannot sign in itself. Only into a pipe",
  },
} as const satisfies OptionSpecs;

export const setupCommand = defineCommand({
  name: "setup",
  describe: "Print the SQL that each DuckDB connection runs first: its settings, httpfs and temporary S3 secrets",
  options: setupFlags,
  examples: [
    [
      "glue-duckdb setup --catalog catalog.duckdb > setup.sql",
      "Then `duckdb -readonly -init setup.sql catalog.duckdb`",
    ],
    ["glue-duckdb setup --catalog catalog.duckdb --no-secrets", "For a DuckDB that has its own S3 secrets"],
  ],
  run: async (invocation) => (await import("./run-setup.ts")).printSetup(invocation),
});
