import type { OptionSpecs } from "../config/options.ts";
import { emitFlags, sessionFlags } from "./source-flags.ts";

export const sqlArgument = {
  name: "SQL",
  describe: "A SELECT over tables named glue.database.table, or as Athena takes it",
};

/** What `query` and `rewrite` share. */
export const queryFlags = {
  dialect: {
    type: "string",
    choices: ["duckdb", "athena"],
    default: "duckdb",
    describe: "With athena, the query has Athena's names, views and meaning",
  },
  database: { type: "string", value: "NAME", describe: "With --dialect athena, the database of bare table names" },
  timeZone: {
    type: "string",
    value: "ZONE",
    describe: "Run the query in this time zone, in place of UTC",
  },
  ...sessionFlags,
  maxAge: { ...sessionFlags.maxAge, default: "5m" },
  ...emitFlags,
} as const satisfies OptionSpecs;
