import { catalogFlag, catalogPathOf } from "./catalog-flag.ts";
import { defineCommand } from "./command.ts";
import { mfaPrompt } from "./mfa-prompt.ts";
import { writeJson, writeNote, writeOut } from "./print.ts";
import { sessionFlags } from "./source-flags.ts";
import { closingText, planText, tableText } from "./verify-text.ts";

const { region, profile, endpointUrl, requesterPays } = sessionFlags;

export const verifyCommand = defineCommand({
  name: "verify",
  describe: "Compare a catalog's rows with Athena's or Trino's; exit 3 if any differ",
  argument: { name: "db.table", describe: "Tables, views or databases; by default, all from Glue", count: "any" },
  options: {
    ...catalogFlag,
    all: { type: "boolean", describe: "Compare every partition" },
    partitions: { type: "integer", minimum: 1, default: 3, describe: "How many partitions of each table to compare" },
    maxScan: { type: "size", default: "10GB", describe: "The most that Athena or Trino may scan in all" },
    dryRun: { type: "boolean", describe: "Print the bytes and the cost, and send no query" },
    workgroup: { type: "string", value: "NAME", describe: "Athena's workgroup, if not primary" },
    outputLocation: { type: "string", value: "URI", describe: "An S3 folder for Athena's results, if it has none" },
    trino: { type: "string", value: "URL", describe: "Compare with this Trino, and not with Athena" },
    dataSource: {
      type: "string",
      value: "NAME",
      describe: "The engine's name for the Glue catalog, if not awsdatacatalog or, in Trino, hive",
    },
    json: { type: "boolean", describe: "Print JSON" },
    region,
    profile,
    endpointUrl,
    requesterPays,
  },
  examples: [
    ["glue-duckdb verify --workgroup analytics", "A few partitions of each table, and the views"],
    ["glue-duckdb verify sales.orders --all --max-scan 200GB --json", "All of one table, for the record"],
    ["glue-duckdb verify --trino http://localhost:8080 --data-source glue", "Against a Trino"],
  ],
  async run(invocation) {
    const { verifyCatalog } = await import("../verify/verify-catalog.ts");
    const { flags, positionals, signal } = invocation;
    const { json, ...options } = flags;
    const engine = flags.trino === undefined ? "Athena" : "Trino";
    const report = await verifyCatalog({
      ...options,
      ...mfaPrompt(signal),
      catalog: catalogPathOf(invocation),
      tables: positionals,
      signal,
      onWarning: writeNote,
      onPlan: (plan) => writeNote(...planText(plan)),
      onTable: json ? undefined : (table) => process.stdout.write(tableText(table, engine)),
    });
    const { builtAt, verifiedAt } = report;
    const times = { builtAt: new Date(builtAt).toISOString(), verifiedAt: new Date(verifiedAt).toISOString() };
    if (json) await writeJson({ ...report, ...times });
    if (flags.dryRun) return 0;
    if (!json) await writeOut(closingText(report));
    if (report.tables.some(({ status }) => status === "different")) return 3;
    return report.ok ? 0 : 1;
  },
});
