import { defineCommand } from "./command.ts";
import { formatCount, formatTable, writeOut } from "./print.ts";

export const demoCommand = defineCommand({
  name: "demo",
  describe: "Make a small local lake and catalog, build it and run a pruned query. Needs no AWS and no network",
  options: {
    folder: { type: "string", path: true, value: "DIR", default: "glue-duckdb-demo", describe: "Where to put them" },
  },
  examples: [["glue-duckdb demo", "Try it in ./glue-duckdb-demo"]],
  async run({ flags, signal }) {
    const { runDemo } = await import("../demo/demo.ts");
    const { records, report, query, heading, rows, filesRead, mirrored, view } = await runDemo(flags.folder, signal);
    const tables = report.tables.map((table) => [`${table.schema}.${table.view}`, formatCount(table.files)]);
    const mirrors = mirrored.tables.flatMap(({ schema, view, files, mirror }) =>
      mirror
        ? `With --mirror, as in ${mirrored.out}, ${schema}.${view} reads ${formatCount(mirror.copies, "compacted file")} in place of all ${formatCount(files)}.\n`
        : [],
    );
    await writeOut([
      `Built ${report.out} from the Glue records in ${records}:\n\n`,
      formatTable(["table", "files"], tables, { right: [1] }),
      `\n${query};\n\n`,
      formatTable(heading, rows, { right: [1, 2] }),
      `\nDuckDB read ${formatCount(filesRead, "file")} and listed nothing.\n`,
      ...mirrors,
      `\n${view.name} is an Athena view. It keeps Athena's meaning, here of dividing integers:\n${view.sql};\n\n`,
      formatTable(view.heading, view.rows, { right: [1] }),
      `\nNext: open ${report.out} in any DuckDB client, or build from your own account:\n`,
      "  glue-duckdb build --out catalog.duckdb\n",
    ]);
    return 0;
  },
});
