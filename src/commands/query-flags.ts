import type { OptionSpecs } from "../config/options.ts";
import { emitFlags, sessionFlags } from "./source-flags.ts";

export const sqlArgument = { name: "SQL", describe: "A SELECT over tables named glue.database.table" };

/** What `query` and `rewrite` share. */
export const queryFlags = {
  timeZone: {
    type: "string",
    value: "ZONE",
    describe: "Run the query in this time zone, in place of UTC",
  },
  ...sessionFlags,
  maxAge: { ...sessionFlags.maxAge, default: "5m" },
  ...emitFlags,
} as const satisfies OptionSpecs;
