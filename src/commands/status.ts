import { catalogFlag, catalogPathOf } from "./catalog-flag.ts";
import { defineCommand } from "./command.ts";
import { jsonOf } from "./findings.ts";
import { mfaPrompt } from "./mfa-prompt.ts";
import { writeJson, writeOut } from "./print.ts";
import { sessionFlags } from "./source-flags.ts";
import { statusText } from "./summary.ts";

const { region, profile, endpointUrl, requesterPays } = sessionFlags;

export const statusCommand = defineCommand({
  name: "status",
  describe: "Show a catalog's age, stale tables and problems; exit 3 if it is too old or has stale tables",
  options: {
    ...catalogFlag,
    maxAge: { type: "duration", describe: "Exit 3 if the last build is older than this" },
    json: { type: "boolean", describe: "Print JSON" },
    region,
    profile,
    endpointUrl,
    requesterPays,
  },
  examples: [
    ["glue-duckdb status --catalog catalog.duckdb --max-age 30m", "A check for any monitor"],
    ["glue-duckdb status --catalog s3://lake/catalog.duckdb --json", "An uploaded catalog, for a program"],
  ],
  async run(invocation) {
    const { catalogStatus } = await import("../build/status.ts");
    const { flags, signal } = invocation;
    const { maxAge, json, ...aws } = flags;
    const status = await catalogStatus({ ...aws, ...mfaPrompt(signal), catalog: catalogPathOf(invocation), signal });
    const tooOld = maxAge !== undefined && status.age > maxAge;
    const ok = !tooOld && ![...status.tables, ...status.views].some((one) => one.stale);
    const { age, ...findings } = status;
    const ageSeconds = Math.floor(age / 1000);
    await (json ? writeJson({ ok, tooOld, ageSeconds, ...jsonOf(findings) }) : writeOut(statusText(status, tooOld)));
    return ok ? 0 : 3;
  },
});
