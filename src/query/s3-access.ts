import type { Sql } from "../duckdb/sql.ts";
import {
  connectionSetup,
  directBuckets,
  LOAD_HTTPFS,
  type SetupOptions,
  type SetupTable,
} from "../emit/catalog/connection-setup.ts";
import type { Network } from "../emit/catalog/network-setup.ts";
import { CatalogError, messageOf } from "../model/errors.ts";
import type { Aws } from "../storage/aws/clients.ts";
import { networkSettings } from "../storage/aws/network.ts";

/** Gives an error's message with every credential taken out. DuckDB quotes statements and access keys in its errors. */
type Redact = (error: unknown) => string;

type KeySetupOptions = Omit<SetupOptions, "keys" | "network" | "profile">;

/** This machine's proxy and certificates, where the tables are in S3 and the connection's settings may be changed. */
export async function networkFor(
  tables: readonly SetupTable[],
  profile: string | undefined,
  settings = true,
): Promise<Network | undefined> {
  return settings && tables.some((table) => table.buckets.length > 0) ? networkSettings(profile) : undefined;
}

/** The set-up with the SDK's own credentials in it. It must go straight into a DuckDB. */
export async function keySetup(
  tables: readonly SetupTable[],
  aws: Aws,
  options: KeySetupOptions,
): Promise<{ statements: Sql[]; redact: Redact }> {
  const signsIn = options.secrets !== false && directBuckets(tables, options).length > 0;
  const keys = signsIn ? await aws.credentials("s3") : undefined;
  const network = await networkFor(tables, aws.options.profile, options.settings);
  const hidden = [keys?.accessKeyId, keys?.secretAccessKey, keys?.sessionToken]
    .flatMap((value) => (value ? [value] : []))
    .sort((a, b) => b.length - a.length);
  return {
    statements: connectionSetup(tables, { ...options, keys, network: network && { ...network, withPassword: true } }),
    redact: (error) => hidden.reduce((message, value) => message.replaceAll(value, "[hidden]"), messageOf(error)),
  };
}

/** Lets a connection read these tables as the SDK does, through secrets that live only in its memory. */
export async function setUpWithKeys(
  connection: { run(statement: string): Promise<unknown> },
  tables: readonly SetupTable[],
  aws: Aws,
  options: KeySetupOptions,
): Promise<Redact> {
  const { statements, redact } = await keySetup(tables, aws, options);
  for (const statement of statements) {
    await connection.run(statement).catch((cause) => {
      if (LOAD_HTTPFS.includes(statement)) throw missingHttpfs(cause);
      // The lines after the first quote a part of the statement, where a credential may be cut short of being recognised.
      const [reason] = redact(cause).split("\n");
      throw new CatalogError("s3-secret", `DuckDB refused the connection's set-up: ${reason}`);
    });
  }
  return redact;
}

function missingHttpfs(cause: unknown): CatalogError {
  const advice = "reading S3 needs it, and DuckDB downloads it once from extensions.duckdb.org";
  return new CatalogError("missing-extension", `DuckDB cannot load httpfs; ${advice}. ${messageOf(cause)}`, { cause });
}
