import { sortTables } from "../model/snapshot.ts";
import { summariseView } from "../model/views.ts";
import { defineCommand } from "./command.ts";
import { exitCodeOf, jsonOf } from "./findings.ts";
import { writeJson, writeOut } from "./print.ts";
import { withProgress } from "./progress.ts";
import { discoverOptionsOf, sourceFlags, sqlFlag } from "./source-flags.ts";
import { listText } from "./summary.ts";

export const listCommand = defineCommand({
  name: "list",
  describe: "Show what would be built, and what is skipped and why",
  options: { json: { type: "boolean", describe: "Print JSON" }, ...sqlFlag, ...sourceFlags },
  examples: [
    ["glue-duckdb list --include '^sales$'", "The tables of one database"],
    ["glue-duckdb list --json", "Everything, for a program"],
  ],
  async run(invocation) {
    const { discoverCatalogAs } = await import("../build/discover-catalog.ts");
    const { summarise } = await import("../model/table-summary.ts");
    const { builtAt, tables, views, problems } = await withProgress((onProgress) =>
      discoverCatalogAs({ ...discoverOptionsOf(invocation), onProgress }, summarise),
    );
    const found = { builtAt, tables, views: sortTables(views.map(summariseView)), problems };
    await (invocation.flags.json ? writeJson(jsonOf(found)) : writeOut(listText(found)));
    return exitCodeOf(found);
  },
});
