import { defineCommand } from "./command.ts";
import { writeJson, writeOut } from "./print.ts";
import { withProgress } from "./progress.ts";
import { discoverOptionsOf, sourceFlags } from "./source-flags.ts";
import { exitCodeOf, jsonOf, listText } from "./summary.ts";

export const listCommand = defineCommand({
  name: "list",
  describe: "Show what would be built, and what is skipped and why",
  options: { json: { type: "boolean", describe: "Print JSON" }, ...sourceFlags },
  examples: [
    ["glue-duckdb list --include '^sales$'", "The tables of one database"],
    ["glue-duckdb list --json", "Everything, for a program"],
  ],
  async run(invocation) {
    const { discoverAs } = await import("../discover/discover.ts");
    const { summarise } = await import("../model/table-summary.ts");
    const found = await withProgress((onProgress) =>
      discoverAs({ ...discoverOptionsOf(invocation), onProgress }, summarise),
    );
    await (invocation.flags.json ? writeJson(jsonOf(found)) : writeOut(listText(found)));
    return exitCodeOf(found);
  },
});
