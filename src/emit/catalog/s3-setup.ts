import { join, name, type Sql, sql, text } from "../../duckdb/sql.ts";
import { isLive } from "../../model/formats.ts";
import type { Bucket, TableSnapshot } from "../../model/snapshot.ts";
import type { EmitOptions } from "../options.ts";

export interface SetupOptions extends Pick<EmitOptions, "proxy" | "secrets"> {
  /** Store the secrets in DuckDB's secret folder, where every later connection finds them. */
  readonly persistent?: boolean;
}

/** INSTALL would go to the network even where auto-install is off, or httpfs is in another extension folder. */
const AUTO_INSTALL = sql`-- Naming one of its settings installs httpfs, where it is missing and DuckDB is set to do that.
SET VARIABLE glue_duckdb_httpfs = current_setting(if(current_setting('autoload_known_extensions'), 's3_region', 'threads'))`;

/** What a connection needs to read these tables: httpfs, and for each bucket a secret that holds no key. */
export function s3Setup(
  tables: readonly Pick<TableSnapshot, "definition" | "buckets">[],
  { proxy, secrets = true, persistent = false }: SetupOptions = {},
): Sql[] {
  if (tables.every((table) => table.buckets.length === 0)) return [];
  // Live tables find their own files, so they go past a proxy.
  const direct = secrets ? tables.filter((table) => !proxy || isLive(table.definition.format)) : [];
  return [
    AUTO_INSTALL,
    sql`LOAD httpfs`,
    ...bucketsOf(direct).map((bucket) => {
      const options = [sql`TYPE s3`, sql`PROVIDER credential_chain`, sql`REFRESH auto`, ...bucketOptions(bucket)];
      return sql`CREATE OR REPLACE ${persistent ? sql`PERSISTENT ` : sql``}SECRET ${secretName(bucket)} (${join(options)})`;
    }),
  ];
}

/** Each bucket once, by name. */
export function bucketsOf(tables: readonly Pick<TableSnapshot, "buckets">[]): Bucket[] {
  const buckets = new Map(tables.flatMap((table) => table.buckets.map((bucket) => [bucket.name, bucket])));
  return [...buckets.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
}

/** A persistent secret's name is a file name too, so it has only letters, digits and underscores. */
export function secretName(bucket: Bucket): Sql {
  const spelt = bucket.name.replace(/[^a-z0-9]/g, (found) => (found === "-" ? "_" : `__${found.charCodeAt(0)}_`));
  return name(`glue_duckdb_${spelt}`);
}

/** The options of CREATE SECRET that say where a bucket is. */
export function bucketOptions(bucket: Bucket): Sql[] {
  const options = [sql`SCOPE ${text(`s3://${bucket.name}/`)}`, sql`REGION ${text(bucket.region)}`];
  if (bucket.endpoint) {
    const { host, pathname, protocol } = new URL(bucket.endpoint);
    options.push(sql`ENDPOINT ${text(host + pathname.replace(/\/$/, ""))}`);
    if (protocol === "http:") options.push(sql`USE_SSL false`);
  } else {
    const domain = bucket.region.startsWith("cn-") ? "amazonaws.com.cn" : "amazonaws.com";
    options.push(sql`ENDPOINT ${text(`s3.${bucket.region}.${domain}`)}`);
  }
  // S3's certificate does not cover a bucket name with dots as a host name.
  if (bucket.endpoint || bucket.name.includes(".")) options.push(sql`URL_STYLE 'path'`);
  if (bucket.requesterPays) options.push(sql`REQUESTER_PAYS true`);
  return options;
}
