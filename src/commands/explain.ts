import { UsageError } from "../model/errors.ts";
import { IsViewError } from "../model/views.ts";
import { defineCommand } from "./command.ts";
import { explanationText } from "./explanation.ts";
import { writeJson, writeOut } from "./print.ts";
import { withProgress } from "./progress.ts";
import { discoverOptionsOf, emitFlags, freshFlag, sessionFlags } from "./source-flags.ts";
import { viewExplanationText } from "./view-explanation.ts";

export const explainCommand = defineCommand({
  name: "explain",
  describe: "Show why a table is empty or slow: its format, its partitions, what was found and what was left out",
  argument: { name: "table", describe: "database.table, or a view, whose SQL is then shown" },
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

    async function find() {
      if (flags.catalog) return builtTable(argument, flags.catalog);
      const options = discoverOptionsOf(invocation);
      return {
        table: await withProgress((onProgress) => listedTable(argument, { ...options, onProgress })),
        options: flags,
      };
    }

    async function viewInstead(error: unknown) {
      const { builtView, liveView } = await import("../explain/explain-view.ts");
      if (error instanceof IsViewError) return liveView(error.definition, discoverOptionsOf(invocation));
      return (flags.catalog && (await builtView(argument, flags.catalog))) || Promise.reject(error);
    }

    const found = await find().catch(viewInstead);
    if ("problems" in found) {
      if (flags.where)
        throw new UsageError(
          `--where counts a table's files, and ${argument} is a view; explain a table that it reads.`,
        );
      await (flags.json ? writeJson(found) : writeOut(viewExplanationText(found)));
      return 0;
    }
    const { table, options } = found;
    const explanation = await explainTable(table, flags.where, options);
    await (flags.json ? writeJson(explanation) : writeOut(explanationText(explanation)));
    return 0;
  },
});
