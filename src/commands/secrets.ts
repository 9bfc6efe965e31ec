import { catalogFlag } from "./catalog-flag.ts";
import { defineCommand } from "./command.ts";
import { setupFlags } from "./setup.ts";

export const secretsFlags = { ...catalogFlag, profile: setupFlags.profile };

export const secretsCommand = defineCommand({
  name: "secrets",
  describe: "Print the SQL that makes DuckDB save your long-lived keys, in clear text, for a catalog's buckets",
  options: secretsFlags,
  examples: [["glue-duckdb secrets --catalog catalog.duckdb | duckdb", "Once, for a client that can run no `setup`"]],
  run: async (invocation) => (await import("./run-setup.ts")).printStoredSecrets(invocation),
});
