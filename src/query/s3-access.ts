import { join, type Sql, sql, text } from "../duckdb/sql.ts";
import { bucketOptions, bucketsOf, s3Setup, secretName } from "../emit/catalog/s3-setup.ts";
import type { EmitOptions } from "../emit/options.ts";
import { CatalogError, messageOf } from "../model/errors.ts";
import { isLive } from "../model/formats.ts";
import type { TableSnapshot } from "../model/snapshot.ts";
import type { Aws } from "../storage/aws/clients.ts";
import { explainAwsError } from "../storage/aws/errors.ts";

/** Gives an error's message with every credential taken out. DuckDB quotes statements and access keys in its errors. */
type Redact = (error: unknown) => string;

/** Lets a connection read these tables as the SDK does, through secrets that live only in its memory. */
export async function grantS3Access(
  connection: { run(statement: string): Promise<unknown> },
  tables: readonly TableSnapshot[],
  aws: Aws,
  { proxy, secrets = true }: EmitOptions,
): Promise<Redact> {
  for (const statement of s3Setup(tables, { secrets: false })) {
    await connection.run(statement).catch((cause) => {
      const advice = "reading S3 needs it, and DuckDB downloads it once from extensions.duckdb.org";
      throw new CatalogError("missing-extension", `DuckDB cannot load httpfs; ${advice}. ${messageOf(cause)}`, {
        cause,
      });
    });
  }
  const buckets = secrets ? bucketsOf(tables.filter((table) => !proxy || isLive(table.definition.format))) : [];
  if (buckets.length === 0) return messageOf;

  const client = await aws.s3();
  const { accessKeyId, secretAccessKey, sessionToken } = await client.config.credentials().catch((error) => {
    throw explainAwsError(error, { action: "Signing in", resource: "AWS" });
  });
  const hidden = [accessKeyId, secretAccessKey, sessionToken].flatMap((value) => (value ? [value] : []));
  const redact: Redact = (error) =>
    hidden
      .toSorted((a, b) => b.length - a.length)
      .reduce((message, value) => message.replaceAll(value, "[hidden]"), messageOf(error));

  const keys: Sql[] = [sql`KEY_ID ${text(accessKeyId)}`, sql`SECRET ${text(secretAccessKey)}`];
  if (sessionToken) keys.push(sql`SESSION_TOKEN ${text(sessionToken)}`);
  for (const bucket of buckets) {
    const options = join([sql`TYPE s3`, ...keys, ...bucketOptions(bucket)]);
    await connection.run(sql`CREATE OR REPLACE TEMPORARY SECRET ${secretName(bucket)} (${options})`).catch((error) => {
      // The lines after the first quote a part of the statement, where a credential may be cut short of being recognised.
      const [reason] = redact(error).split("\n");
      throw new CatalogError("s3-secret", `DuckDB refused the secret for the bucket ${bucket.name}: ${reason}`);
    });
  }
  return redact;
}
