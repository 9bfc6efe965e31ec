import { UsageError } from "../model/errors.ts";
import { buildFlags } from "./build-flags.ts";
import { defineCommand } from "./command.ts";
import { writeOut } from "./print.ts";
import { runBuild } from "./run-build.ts";
import { secretsFlag } from "./source-flags.ts";

export const attachCommand = defineCommand({
  name: "attach",
  describe: "Write the same catalog as a script, for `duckdb -init`",
  options: {
    out: { type: "string", path: true, value: "FILE", describe: "A local path or s3://bucket/key, in place of stdout" },
    ...buildFlags,
    ...secretsFlag,
  },
  examples: [
    ["glue-duckdb attach > init.sql", "Then run `duckdb -init init.sql`"],
    ["glue-duckdb attach --out init.sql", "Replace the script atomically, keeping tables that fail"],
  ],
  async run(invocation) {
    const { json, dryRun, secrets } = invocation.flags;
    const out = invocation.flags.out === "-" ? undefined : invocation.flags.out;
    if (json && out === undefined && !dryRun) {
      throw new UsageError("--json and the script would both go to stdout; add --out init.sql.");
    }
    const { buildCatalog, streamScript } = await import("../build/build-catalog.ts");
    return runBuild(invocation, (options) =>
      out === undefined
        ? streamScript({ ...options, secrets }, writeOut)
        : buildCatalog({ ...options, secrets, out, format: "sql" }),
    );
  },
});
