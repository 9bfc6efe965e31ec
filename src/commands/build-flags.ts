import type { OptionSpecs } from "../config/options.ts";
import { emitFlags, mirrorFlags, sourceFlags, sqlFlag } from "./source-flags.ts";

/** What `build` and `attach` share. */
export const buildFlags = {
  onChange: {
    type: "string",
    choices: ["always", "new-columns", "never"],
    default: "always",
    describe: "When to follow a change of a table's columns",
  },
  allowDrop: { type: "boolean", describe: "Accept a loss of tables that would be held back as suspect" },
  dryRun: { type: "boolean", describe: "Report what would be built, and write nothing" },
  json: { type: "boolean", describe: "Print the report as JSON" },
  verbose: { type: "boolean", describe: "Show the statements that are run" },
  waitFor: {
    type: "list",
    value: "KIND:NAME",
    describe: "First wait until this workflow:NAME or crawler:NAME is not running",
  },
  waitTimeout: { type: "duration", default: "1h", describe: "Fail if --wait-for, or a running refresh, takes longer" },
  ...sqlFlag,
  ...emitFlags,
  ...mirrorFlags,
  ...sourceFlags,
} as const satisfies OptionSpecs;
