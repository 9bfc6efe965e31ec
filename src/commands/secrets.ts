import { catalogFlag, catalogPathOf } from "./catalog-flag.ts";
import { defineCommand } from "./command.ts";
import { writeNote, writeOut } from "./print.ts";

export const secretsCommand = defineCommand({
  name: "secrets",
  describe: "Print the SQL that gives every later DuckDB connection of this user access to a catalog's buckets",
  options: catalogFlag,
  examples: [["glue-duckdb secrets --catalog catalog.duckdb | duckdb", "Run it once, as the user who will query"]],
  async run(invocation) {
    const { withCatalogFile } = await import("../build/catalog-file.ts");
    const { s3Setup } = await import("../emit/catalog/s3-setup.ts");
    const statements = await withCatalogFile(catalogPathOf(invocation), ({ tables, options }) =>
      s3Setup(tables, { proxy: options.proxy, persistent: true }),
    );
    if (statements.length === 0) writeNote("This catalog reads nothing from S3, so there is nothing to set up.");
    await writeOut(statements.map((statement) => `${statement};\n`));
    return 0;
  },
});
