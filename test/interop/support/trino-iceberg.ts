// Trino's Iceberg connector, as the catalog `iceberg`, on the fake AWS. Its tables may be in S3 or in local folders.
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { CREDENTIALS, DEFAULT_REGION } from "../../support/fake-aws/settings.ts";
import { condaEnvironment } from "./conda.ts";
import { startTrino } from "./trino.ts";

/** Gives what `startTrino` does. */
export async function startIcebergTrino(aws, folder) {
  const prefix = await condaEnvironment("trino", ["trino-server=434", "openjdk=17"]);
  mkdirSync(join(folder, "plugin"), { recursive: true });
  symlinkSync(join(prefix, "opt/trino-server/plugin/iceberg"), join(folder, "plugin/iceberg"));
  const trino = await startTrino(aws, folder);
  const settings = {
    "iceberg.catalog.type": "glue",
    "iceberg.file-format": "PARQUET",
    "iceberg.extended-statistics.enabled": false,
    "hive.metastore.glue.endpoint-url": aws.endpoint,
    "hive.s3.endpoint": aws.endpoint,
    "hive.s3.path-style-access": true,
    "hive.s3.ssl.enabled": false,
  };
  for (const service of ["hive.metastore.glue", "hive.s3"]) {
    settings[`${service}.region`] = DEFAULT_REGION;
    settings[`${service}.aws-access-key`] = CREDENTIALS.accessKeyId;
    settings[`${service}.aws-secret-key`] = CREDENTIALS.secretAccessKey;
  }
  const properties = Object.entries(settings).map(([key, value]) => `"${key}" = '${value}'`);
  await trino.rows(`CREATE CATALOG iceberg USING iceberg WITH (${properties})`);
  return trino;
}

/** Lets Trino create and commit tables in the fake Glue's database `db`. Gives their records, by name. */
export function acceptTables(aws) {
  const records = new Map();
  const save = (record) => {
    records.set(record.Name, record);
    aws.addTable("db", record);
    return {};
  };
  aws.addDatabase("db");
  for (const operation of ["CreateTable", "UpdateTable"]) aws.onGlue(operation, ({ TableInput }) => save(TableInput));
  return { save, get: (name) => records.get(name) };
}
