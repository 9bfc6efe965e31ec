import { defineCommand } from "./command.ts";
import { explanationText } from "./explanation.ts";
import { writeJson, writeOut } from "./print.ts";
import { withProgress } from "./progress.ts";
import { discoverOptionsOf, emitFlags, freshFlag, sessionFlags } from "./source-flags.ts";

export const explainCommand = defineCommand({
  name: "explain",
  describe: "Show why a table is empty or slow: its format, its partitions, what was found and what was left out",
  argument: { name: "table", describe: "database.table" },
  options: {
    where: { type: "string", value: "SQL", describe: "Also count the files and bytes that this filter reads" },
    catalog: { type: "string", path: true, value: "FILE", describe: "Read this built catalog, and list nothing" },
    json: { type: "boolean", describe: "Print JSON" },
    partitionTime: emitFlags.partitionTime,
    ...sessionFlags,
    ...freshFlag,
  },
  examples: [
    ["glue-duckdb explain web.accesslog", "List the table now, and say what was found"],
    ['glue-duckdb explain web.accesslog --catalog catalog.duckdb --where "year = 2025"', "What a filter costs"],
  ],
  async run(invocation) {
    const { builtTable, listedTable } = await import("../explain/find-table.ts");
    const { explainTable } = await import("../explain/explain.ts");
    const { flags, argument } = invocation;
    const { table, options } = flags.catalog
      ? await builtTable(argument, flags.catalog)
      : {
          table: await withProgress((onProgress) =>
            listedTable(argument, { ...discoverOptionsOf(invocation), onProgress }),
          ),
          options: flags,
        };
    const explanation = await explainTable(table, flags.where, options);
    await (flags.json ? writeJson(explanation) : writeOut(explanationText(explanation)));
    return 0;
  },
});
