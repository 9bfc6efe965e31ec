// DuckDB's S3 secrets, one for each bucket. docs/credentials.md says what each DuckDB version makes of them.

import { join, name, type Sql, sql, text } from "../../duckdb/sql.ts";
import { type Bucket, USUAL_DOMAIN } from "../../model/snapshot.ts";

export interface AwsKeys {
  readonly accessKeyId: string;
  readonly secretAccessKey: string;
  readonly sessionToken?: string;
}

/** Hadoop's two spellings occur inside Iceberg and Delta metadata. */
const SCHEMES = ["s3", "s3a", "s3n"];

/** DuckDB finds the credentials itself, and finds them again when S3 refuses them. It needs the `aws` extension. */
export function chainSecret(bucket: Bucket, profile: string | undefined): Sql {
  return secret(sql`TEMPORARY`, bucket, [
    sql`PROVIDER credential_chain`,
    // With no CHAIN, a profile is searched only for keys and a role.
    ...(profile ? [sql`PROFILE ${text(profile)}`, sql`CHAIN 'config;sso;process'`] : []),
    sql`REFRESH auto`,
    // Someone with no credentials can then still load the catalog, and fails only on reading S3.
    sql`VALIDATION 'none'`,
  ]);
}

/** Holds these very keys, in memory, and stops working when they expire. */
export function keySecret(bucket: Bucket, { accessKeyId, secretAccessKey, sessionToken }: AwsKeys): Sql {
  return secret(sql`TEMPORARY`, bucket, [
    sql`KEY_ID ${text(accessKeyId)}`,
    sql`SECRET ${text(secretAccessKey)}`,
    // Left out, it would be taken from AWS_SESSION_TOKEN, which may belong to other keys.
    sql`SESSION_TOKEN ${text(sessionToken ?? "")}`,
    ...(bucket.requesterPays ? [sql`REQUESTER_PAYS true`] : []),
  ]);
}

/**
 * DuckDB looks up long-lived keys once, and saves them in its secret folder. There is no REFRESH: a stored secret cannot
 * be refreshed, and the attempt replaces every S3 error with one about secret storage.
 */
export function storedSecret(bucket: Bucket, profile: string | undefined): Sql {
  const source = profile ? sql`PROFILE ${text(profile)}` : sql`CHAIN 'env;config'`;
  return secret(sql`PERSISTENT`, bucket, [sql`PROVIDER credential_chain`, source]);
}

/** The endpoint that DuckDB calls for this bucket. */
export function endpointOf({ endpoint, region, domain }: Bucket): URL {
  // A catalog of format 1 records no domain, even in China.
  const unrecorded = region.startsWith("cn-") ? `${USUAL_DOMAIN}.cn` : USUAL_DOMAIN;
  return new URL(endpoint ?? `https://s3.${region}.${domain ?? unrecorded}`);
}

function secret(lifetime: Sql, bucket: Bucket, credentials: readonly Sql[]): Sql {
  const { host, pathname, protocol } = endpointOf(bucket);
  const options = [
    sql`TYPE s3`,
    ...credentials,
    sql`SCOPE [${join(SCHEMES.map((scheme) => text(`${scheme}://${bucket.name}/`)))}]`,
    sql`REGION ${text(bucket.region)}`,
    sql`ENDPOINT ${text(host + pathname.replace(/\/$/, ""))}`,
  ];
  if (protocol === "http:") options.push(sql`USE_SSL false`);
  // S3's certificate does not cover a bucket name with dots as a host name.
  if (bucket.endpoint || bucket.name.includes(".")) options.push(sql`URL_STYLE 'path'`);
  return sql`CREATE OR REPLACE ${lifetime} SECRET ${secretName(bucket)} (${join(options)})`;
}

/** A persistent secret's name is a file name too, so it has only letters, digits and underscores. */
function secretName(bucket: Bucket): Sql {
  const spelt = bucket.name.replace(/[^a-z0-9]/g, (found) => (found === "-" ? "_" : `__${found.charCodeAt(0)}_`));
  return name(`glue_duckdb_${spelt}`);
}
