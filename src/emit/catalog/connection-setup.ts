import { type Sql, sql, text } from "../../duckdb/sql.ts";
import { isLive } from "../../model/formats.ts";
import { bucketsRead } from "../../model/mirror.ts";
import type { Bucket, TableSnapshot } from "../../model/snapshot.ts";
import type { EmitOptions } from "../options.ts";
import { mirrorStatements } from "./mirror-setup.ts";
import { downloadStatements, type Network, networkStatements } from "./network-setup.ts";
import { type AwsKeys, chainSecret, endpointOf, keySecret } from "./secrets.ts";
import { readsText, SET_ASYNC_THREADS, setThreads } from "./thread-count.ts";

export type SetupTable = Pick<TableSnapshot, "definition" | "buckets" | "mirror" | "fresh">;

export interface SetupOptions extends Pick<EmitOptions, "proxy" | "secrets" | "profile"> {
  /** False leaves the connection's time zone and tuning as they are. */
  readonly settings?: boolean;
  /** The connection's `version()`, where it is known. Without it, the statements run on every version. */
  readonly duckdbVersion?: string;
  /** The default is UTC, as in Athena. */
  readonly timeZone?: string;
  /** Put these in the secrets, in place of DuckDB's own credential chain. Never for SQL that is stored. */
  readonly keys?: AwsKeys;
  /** This machine's way to S3. Never for SQL that is stored, which other machines run. */
  readonly network?: Network;
}

/** INSTALL would go to the network even where auto-install is off, or httpfs is in another extension folder. */
const AUTO_INSTALL = sql`-- Naming one of its settings installs httpfs, where it is missing and DuckDB is set to do that.
SET VARIABLE glue_duckdb_httpfs = current_setting(if(current_setting('autoload_known_extensions'), 's3_region', 'threads'))`;

export const LOAD_HTTPFS: readonly Sql[] = [AUTO_INSTALL, sql`LOAD httpfs`];

/**
 * The statements that a connection runs before it reads these tables. `setup`, `init.sql`, the catalog's stored copy,
 * `query` and the library all get them here. They write nothing, and can be run again.
 */
export function connectionSetup(tables: readonly SetupTable[], options: SetupOptions = {}): Sql[] {
  return [
    ...(options.settings === false ? [] : settingStatements(options)),
    ...mirrorStatements(tables),
    ...s3Statements(tables, options),
  ];
}

/** The set-up that goes into a script or a catalog. It takes nothing of this machine from a caller's wider options. */
export function storedSetup(tables: readonly SetupTable[], { proxy, secrets, profile }: EmitOptions): Sql[] {
  return connectionSetup(tables, { proxy, secrets, profile });
}

/** Statements as one text, for a file or a pipe. */
export function asScript(statements: readonly Sql[]): string {
  return statements.map((statement) => `${statement};\n`).join("");
}

function settingStatements({ timeZone = "UTC" }: SetupOptions): Sql[] {
  // GLOBAL reaches Python's cursors, each a connection of its own, but yields to a zone that this one has set.
  return [sql`SET GLOBAL TimeZone = ${text(timeZone)}`, sql`SET TimeZone = ${text(timeZone)}`];
}

function s3Statements(tables: readonly SetupTable[], options: SetupOptions): Sql[] {
  if (tables.every((table) => bucketsRead(table).length === 0)) return [];
  const { secrets = true, settings = true, profile, keys, network } = options;
  const buckets = directBuckets(tables, options);
  const urls = [...buckets.map((bucket) => endpointOf(bucket).href), ...(options.proxy ? [options.proxy] : [])];
  const statements = network
    ? [...downloadStatements(network), ...LOAD_HTTPFS, ...networkStatements(network, urls)]
    : [...LOAD_HTTPFS];
  if (settings) statements.push(setThreads(readsText(tables)));
  if (settings && /^v2\./.test(options.duckdbVersion ?? "")) statements.push(SET_ASYNC_THREADS);
  // Only a secret that holds keys can say this for its own bucket.
  const needsSetting = secrets ? !keys : settings;
  if (needsSetting && buckets.some((bucket) => bucket.requesterPays)) {
    statements.push(sql`SET GLOBAL s3_requester_pays = true`);
  }
  if (!secrets) return statements;
  return [...statements, ...buckets.map((bucket) => (keys ? keySecret(bucket, keys) : chainSecret(bucket, profile)))];
}

/** The buckets that DuckDB signs requests to. Live tables find their own files, so they go past a caching proxy. */
export function directBuckets(tables: readonly SetupTable[], { proxy }: Pick<EmitOptions, "proxy">): Bucket[] {
  const direct = tables.filter((table) => !proxy || isLive(table.definition.format));
  return bucketsOf(direct.map((table) => ({ buckets: bucketsRead(table) })));
}

/** Each bucket once, by name. */
export function bucketsOf(tables: readonly Pick<TableSnapshot, "buckets">[]): Bucket[] {
  const buckets = new Map(tables.flatMap((table) => table.buckets.map((bucket) => [bucket.name, bucket])));
  return [...buckets.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
}
