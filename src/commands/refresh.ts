import { buildCommand } from "./build.ts";
import { buildFlags } from "./build-flags.ts";
import { defineCommand } from "./command.ts";
import { mfaPrompt } from "./mfa-prompt.ts";
import { runAndReport } from "./run-build.ts";

const { allowDrop, dryRun, json, verbose, refreshSince, settle, cache, cacheDir } = buildFlags;
const { profile, endpointUrl, requesterPays, concurrency, requestTimeout, maxAttempts } = buildFlags;

export const refreshCommand = defineCommand({
  name: "refresh",
  describe: "List only these tables again, with the options that the catalog was built with",
  argument: { name: "db.table", describe: "The tables to list", count: "one-or-more" },
  options: {
    out: { type: "string", path: true, value: "FILE", describe: "A catalog or script; by default, the build's --out" },
    waitTimeout: { type: "duration", default: "1h", describe: "Fail if other runs keep the output for longer" },
    ...{ allowDrop, dryRun, json, verbose },
    ...{ profile, endpointUrl, requesterPays, concurrency, requestTimeout, maxAttempts },
    ...{ refreshSince, settle, cache, cacheDir },
  },
  examples: [
    ["glue-duckdb refresh sales.orders sales.refunds --out catalog.duckdb", "After the job that wrote them"],
    ["glue-duckdb refresh web.clicks --refresh-since 2h", "Only the newest partitions of a large table"],
  ],
  async run({ flags, positionals: tables, signal, settingsOf }) {
    const { refreshCatalog } = await import("../build/refresh-catalog.ts");
    const out = flags.out ?? settingsOf(buildCommand).flags.out;
    const options = { ...flags, ...mfaPrompt(signal), out, tables, signal };
    return runAndReport("refresh", flags, (onProgress) => refreshCatalog({ ...options, onProgress }));
  },
});
