import { defineCommand } from "./command.ts";
import { discoverOptionsOf, sourceFlags } from "./source-flags.ts";

export const listCommand = defineCommand({
  name: "list",
  describe: "Show what would be built, and what is skipped and why",
  options: { json: { type: "boolean", describe: "Print JSON" }, ...sourceFlags },
  examples: [
    ["glue-duckdb list --include '^sales$'", "The tables of one database"],
    ["glue-duckdb list --json", "Everything, for a program"],
  ],
  async run(invocation) {
    const [{ discoverAs }, { summarise }, { withProgress }, summary, print] = await Promise.all([
      import("../discover/discover.ts"),
      import("../model/table-summary.ts"),
      import("./progress.ts"),
      import("./summary.ts"),
      import("./print.ts"),
    ]);
    const found = await withProgress((onProgress) =>
      discoverAs({ ...discoverOptionsOf(invocation), onProgress }, summarise),
    );
    await (invocation.flags.json ? print.writeJson(summary.jsonOf(found)) : print.writeOut(summary.listText(found)));
    return summary.exitCodeOf(found);
  },
});
