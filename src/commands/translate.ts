import { catalogFlag, catalogPathOf } from "./catalog-flag.ts";
import { defineCommand } from "./command.ts";
import { writeOut } from "./print.ts";
import { queryFlags } from "./query-flags.ts";

export const translateCommand = defineCommand({
  name: "translate",
  describe: "Print a query in Athena's SQL as DuckDB's, over a built catalog",
  argument: { name: "SQL", describe: "A SELECT as Athena takes it" },
  options: { ...catalogFlag, database: { ...queryFlags.database, describe: "The database of bare table names" } },
  examples: [
    ['glue-duckdb translate "SELECT sum(qty) / count(*) FROM shop.orders"', "For pasting into a Superset dataset"],
    ['glue-duckdb translate --database shop "SELECT count(*) FROM orders"', "A query whose table names are bare"],
  ],
  async run(invocation) {
    const { translate } = await import("../query/athena/translate.ts");
    const { argument, flags } = invocation;
    await writeOut(`${await translate(argument, { catalog: catalogPathOf(invocation), database: flags.database })}\n`);
    return 0;
  },
});
