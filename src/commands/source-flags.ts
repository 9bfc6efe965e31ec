import { dirname } from "node:path";
import type { ConfigFile, Flags, OptionSpecs } from "../config/options.ts";
import { perTableOf } from "../config/per-table.ts";
import type { DiscoverOptions } from "../discover/discover.ts";
import { DEFAULT_MAX_FILES } from "../model/limits.ts";
import { mfaPrompt } from "./mfa-prompt.ts";

function inGroup<const O extends OptionSpecs>(group: string, specs: O): O {
  return Object.fromEntries(Object.entries(specs).map(([key, spec]) => [key, { ...spec, group }])) as unknown as O;
}

const originFlags = inGroup("Sources", {
  glue: { type: "boolean", describe: "Read Glue as well as the other sources named; alone, it is the default" },
  glueJson: {
    type: "list",
    path: true,
    value: "FILE",
    describe: "Read saved output of `aws glue get-tables` and `get-partitions`",
  },
  crawl: { type: "list", path: true, value: "URI", describe: "Find the tables in this S3 or local folder" },
  includePath: { type: "list", value: "REGEX", describe: "Crawl only the files and folders that match" },
  flowfile: { type: "boolean", describe: "Read Flowfile's catalog" },
  catalogDb: { type: "string", path: true, value: "PATH", describe: "Read Flowfile's catalog from this SQLite file" },
  ownerId: { type: "integer", value: "ID", describe: "Only this Flowfile user's tables" },
  includeCloud: { type: "boolean", describe: "Also Flowfile's tables in cloud storage" },
  pathMap: { type: "list", value: "FROM=TO", describe: "Replace this prefix of the paths in Flowfile's catalog" },
});

const awsFlags = inGroup("AWS", {
  region: { type: "string", value: "REGION", describe: "The Glue catalog's region; buckets may be in any" },
  profile: { type: "string", value: "NAME", describe: "A profile from the AWS configuration" },
  catalogId: {
    type: "string",
    value: "ID",
    describe: "Read this account's Glue catalog, or ACCOUNT:s3tablescatalog/BUCKET",
  },
  endpointUrl: { type: "string", value: "URL", describe: "Send Glue and S3 requests here" },
  requesterPays: { type: "boolean", describe: "Agree to pay for requests to requester-pays buckets" },
  concurrency: { type: "integer", minimum: 1, describe: "The most S3 requests at once" },
  requestTimeout: { type: "duration", describe: "Retry a request that is silent for this long" },
  maxAttempts: { type: "integer", minimum: 1, describe: "How often to try one request" },
});

const listingFlags = inGroup("Listing", {
  maxAge: { type: "duration", describe: "Reuse the listing of a table that was listed this recently" },
  maxFiles: { type: "integer", minimum: 1, default: DEFAULT_MAX_FILES, describe: "Fail a table with more files" },
  cache: { type: "boolean", default: true, describe: "Neither read nor write the snapshot cache" },
  cacheDir: { type: "string", path: true, value: "FOLDER", describe: "Keep the snapshot cache here" },
});

/** What it takes to look up and list one table. */
export const sessionFlags = { ...originFlags, ...awsFlags, ...listingFlags };

export const freshFlag = inGroup("Listing", {
  fresh: { type: "duration", describe: "Let queries list partitions this recent, so that they see changes at once" },
});

/** What it takes to discover a whole catalog. */
export const sourceFlags = {
  ...inGroup("Tables", {
    include: { type: "list", value: "REGEX", describe: "Only tables whose `database` or `database.table` matches" },
    exclude: {
      type: "list",
      value: "REGEX",
      describe: "Leave out tables whose `database` or `database.table` matches",
    },
    schemaTemplate: {
      type: "string",
      value: "TEXT",
      describe: "Name schemas like this: '{database}' by default, and '{catalog}_{schema}' for Flowfile",
    },
    viewPrefix: { type: "string", value: "TEXT", describe: "Put this before each view's name" },
    delta: {
      type: "string",
      choices: ["snapshot", "live"],
      describe: "Replay Delta logs now, or leave them to delta_scan (the default for Flowfile)",
    },
    iceberg: {
      type: "string",
      choices: ["snapshot", "live"],
      describe: "Read Iceberg manifests now (the default), or leave them to iceberg_scan",
    },
    analyze: { type: "boolean", describe: "Read Parquet footers, so that filters on times and dates skip files" },
  }),
  ...sessionFlags,
  ...inGroup("Listing", {
    refreshSince: { type: "duration", describe: "List only partitions this recent, and keep the rest as last listed" },
    settle: { type: "duration", default: "1s", describe: "Wait this long before listing a changing partition again" },
  }),
  ...freshFlag,
};

export const emitFlags = inGroup("Views", {
  partitionTime: { type: "boolean", default: true, describe: "Leave out the _partition_time column" },
  proxy: { type: "string", value: "URL", describe: "Read s3://BUCKET/KEY from URL/BUCKET/KEY" },
});

export const sqlFlag = inGroup("Views", {
  sql: {
    type: "string",
    path: true,
    value: "DIR",
    describe: "Make views and macros from the .sql files in this folder",
  },
});

export const secretsFlag = inGroup("Views", {
  secrets: { type: "boolean", default: true, describe: "Leave the S3 secrets out of the script" },
});

export const mirrorFlags = inGroup("Mirror", {
  mirror: { type: "list", value: "REGEX", describe: "Keep compacted copies of these tables, for their views to read" },
  mirrorSince: { type: "duration", describe: "Mirror only partitions this recent" },
  mirrorTo: {
    type: "string",
    path: true,
    value: "FOLDER",
    describe: "Keep the copies in this folder or S3 prefix, and not in OUT.mirror/",
  },
  mirrorLimit: { type: "size", describe: "Mirror at most this much source data, newest first; 50GB unless given" },
});

/** What the `perTable` section may set: one row for each field of `TableChoices`. */
const tableChoices = {
  ...freshFlag,
  mirror: { type: "boolean", describe: "Mirror it, whatever --mirror matches" },
  mirrorSince: mirrorFlags.mirrorSince,
} as const satisfies OptionSpecs;

/** Flags are named like the library's options, so they pass through. */
export function discoverOptionsOf(invocation: {
  readonly flags: Partial<Flags<typeof sourceFlags>>;
  readonly config: ConfigFile | undefined;
  readonly signal: AbortSignal;
}): DiscoverOptions {
  const { flags, config, signal } = invocation;
  const options = { ...flags, ...mfaPrompt(signal), signal, perTable: perTableOf(config, tableChoices) };
  const section = config?.section("tables");
  if (!config || section === undefined || section === null) return options;
  const placeOf = (path: readonly PropertyKey[]) => config.placeOf(path);
  return { ...options, declared: { section, placeOf, baseFolder: dirname(config.path) } };
}
