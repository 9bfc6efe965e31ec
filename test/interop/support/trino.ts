// Trino 434, of which Athena's engine is a fork, with its Hive connector on the fake AWS.
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll } from "vitest";
import { CREDENTIALS, DEFAULT_REGION } from "../../support/fake-aws/settings.ts";
import { startFakeAws } from "../../support/fake-aws.ts";
import { condaEnvironment } from "./conda.ts";
import { freePort, startServer } from "./servers.ts";

const HEADERS = {
  "X-Trino-User": "test",
  "X-Trino-Catalog": "glue",
  "X-Trino-Time-Zone": "UTC",
  // Without it the server rounds timestamps to milliseconds.
  "X-Trino-Client-Capabilities": "PARAMETRIC_DATETIME",
};

/**
 * Gives `url`, `rows(sql)`, each row a list, `addTable(table, partitions)` and `stop()`. `folder` is for its settings.
 * `likeAthena` adds the catalog `awsdatacatalog`, which rounds timestamps to milliseconds and reads Iceberg tables too.
 * With `glue`, a server such as moto, `aws` need only be an S3, and there is no `addTable`.
 */
export async function startTrino(aws, folder, { likeAthena = false, glue = undefined } = {}) {
  const prefix = await condaEnvironment("trino", ["trino-server=434", "openjdk=17"]);
  const home = join(prefix, "opt/trino-server");
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  for (const inner of ["catalog", "plugin"]) mkdirSync(join(folder, inner), { recursive: true });
  symlinkSync(join(home, "plugin/hive"), join(folder, "plugin/hive"));
  const hive = hiveSettings(aws.endpoint, (glue ?? aws).endpoint);
  writeProperties(join(folder, "catalog/glue.properties"), hive);
  if (likeAthena) {
    symlinkSync(join(home, "plugin/iceberg"), join(folder, "plugin/iceberg"));
    const access = Object.entries(hive).filter(([key]) => /^hive\.(s3|metastore\.glue)\./.test(key));
    writeProperties(join(folder, "catalog/iceberg.properties"), {
      "connector.name": "iceberg",
      "iceberg.catalog.type": "glue",
      ...Object.fromEntries(access),
    });
    writeProperties(join(folder, "catalog/awsdatacatalog.properties"), {
      ...hive,
      "hive.timestamp-precision": "MILLISECONDS",
      "hive.iceberg-catalog-name": "iceberg",
    });
  }
  writeProperties(join(folder, "config.properties"), {
    "http-server.http.port": port,
    "http-server.log.enabled": false,
    "discovery.uri": url,
    "web-ui.enabled": false,
    "plugin.dir": join(folder, "plugin"),
    "catalog.config-dir": join(folder, "catalog"),
    // A static catalog has no nodes for some seconds after the start.
    "catalog.management": "dynamic",
  });
  const system = {
    config: join(folder, "config.properties"),
    "node.environment": "test",
    "node.bind-ip": "127.0.0.1",
    "node.internal-address": "127.0.0.1",
    "java.io.tmpdir": folder,
    "java.net.preferIPv4Stack": true,
    "jdk.attach.allowAttachSelf": true,
    "user.timezone": "UTC",
    "file.encoding": "UTF-8",
  };
  const args = [
    ...["-Xmx2G", "-XX:+UseG1GC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData", "-XX:ReservedCodeCacheSize=256M"],
    ...Object.entries(system).map(([key, value]) => `-D${key}=${value}`),
    ...["-cp", join(home, "lib/*"), "io.trino.server.TrinoServer"],
  ];
  const rows = (sql) => query(url, sql);
  const ready = () => rows("SHOW SCHEMAS").then(Boolean, () => sleep(500, false));
  const addTable = glue ? undefined : servePartitions(aws);
  const { stop } = await startServer(join(prefix, "bin/java"), args, {
    ready,
    cwd: folder,
    env: aws.env,
    seconds: 300,
  });
  return { url, rows, addTable, stop };
}

/** A Trino for the tests of this file or `describe`. While they run it has what `startTrino` gives, and its own `aws`. */
export function trinoForTests() {
  const trino = {};
  let folder;
  beforeAll(async () => {
    folder = mkdtempSync(join(tmpdir(), "glue-duckdb-trino-"));
    trino.aws = await startFakeAws({ log: false });
    Object.assign(trino, await startTrino(trino.aws, folder));
  });
  afterAll(async () => {
    await trino.stop?.();
    await trino.aws?.close();
    rmSync(folder, { recursive: true, force: true });
  });
  return trino;
}

function hiveSettings(s3Endpoint, glueEndpoint) {
  const access = (service) => ({
    [`${service}.region`]: DEFAULT_REGION,
    [`${service}.aws-access-key`]: CREDENTIALS.accessKeyId,
    [`${service}.aws-secret-key`]: CREDENTIALS.secretAccessKey,
    [`${service}.max-error-retries`]: 1,
  });
  return {
    "connector.name": "hive",
    "hive.metastore": "glue",
    "hive.metastore.glue.endpoint-url": glueEndpoint,
    "hive.metastore.glue.partitions-segments": 1,
    ...access("hive.metastore.glue"),
    "hive.s3.endpoint": s3Endpoint,
    "hive.s3.path-style-access": true,
    "hive.s3.ssl.enabled": false,
    "hive.s3.max-client-retries": 1,
    ...access("hive.s3"),
    "hive.table-statistics-enabled": false,
    "hive.partition-projection-enabled": true,
    "hive.recursive-directories": true,
    "hive.timestamp-precision": "MICROSECONDS",
    // The fixtures' rows are not hashed into their buckets.
    "hive.bucket-execution": false,
  };
}

function writeProperties(path, settings) {
  const lines = Object.entries(settings).map(([key, value]) => `${key}=${value}\n`);
  writeFileSync(path, lines.join(""));
}

/** Trino fetches partitions with a call that the product never makes. */
function servePartitions(aws) {
  const known = new Map();
  aws.onGlue("BatchGetPartition", ({ DatabaseName, TableName, PartitionsToGet }) => ({
    UnprocessedKeys: [],
    Partitions: known
      .get(`${DatabaseName}.${TableName}`)
      .filter((partition) => PartitionsToGet.some(({ Values }) => String(Values) === String(partition.Values))),
  }));
  return (table, partitions) => {
    known.set(`${table.DatabaseName}.${table.Name}`, partitions);
    aws.addTable(table.DatabaseName, table, partitions);
  };
}

async function query(url, sql) {
  const rows = [];
  let response = await fetch(`${url}/v1/statement`, { method: "POST", body: sql, headers: HEADERS });
  for (;;) {
    // JSON.parse would round 64-bit integers.
    const exact = (await response.text()).replace(/"(?:[^"\\]|\\.)*"|-?[\d.Ee+-]{16,}/g, (token) =>
      /^-?\d+$/.test(token) ? `"${token}"` : token,
    );
    const { data = [], error, nextUri } = JSON.parse(exact);
    if (error) throw new Error(`Trino: ${error.message}`);
    rows.push(...data);
    if (!nextUri) return rows;
    response = await fetch(nextUri, { headers: HEADERS });
  }
}
