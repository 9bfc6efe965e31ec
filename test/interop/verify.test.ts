// `verify` against Trino, directly and through a loopback Athena. Trino reads the fake S3 and the catalog reads local
// copies of the same files, so a difference is planted by giving Trino other bytes.
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { buildCatalog, verifyCatalog } from "../../src/index.ts";
import { TRINO } from "../../src/verify/checksum/dialects.ts";
import { spell } from "../../src/verify/checksum/spelling.ts";
import { parseValueType } from "../../src/verify/checksum/value-types.ts";
import { openTrino } from "../../src/verify/remote/trino.ts";
import { athenaView } from "../build/views/athena-views.ts";
import { runCli } from "../support/cli.ts";
import { duckdb, quote, scratch } from "../support/duckdb.ts";
import { serveAthena } from "../support/fake-athena.ts";
import { AwsError, startFakeAws } from "../support/fake-aws.ts";
import { partitionRecord, projection, tableRecord } from "../support/glue-records.ts";
import { field, icebergRecord, icebergWriter, part } from "../support/iceberg-writer.ts";
import { VALUES } from "../verify/checksum/values.ts";
import { localLake } from "../verify/local-lake.ts";
import { duckdbPrefix } from "./support/duckdb-cli.ts";
import { startTrino } from "./support/trino.ts";

const folder = mkdtempSync(join(tmpdir(), "glue-duckdb-trino-"));
let aws, trino, athena;

beforeAll(async () => {
  aws = await startFakeAws({ log: false });
  // The fake Glue cannot filter partitions. Trino filters whatever it gets.
  aws.intercept(({ input }) => void delete input?.Expression);
  trino = await startTrino(aws, folder, { likeAthena: true });
  const client = openTrino({ trino: trino.url });
  async function answer(sql) {
    let bytes = 0;
    const onScanned = (scanned) => {
      bytes = scanned;
    };
    return { ...(await client.run(sql, { signal: new AbortController().signal, onScanned })), bytes };
  }
  athena = serveAthena(aws, answer);
});

afterAll(async () => {
  await trino?.stop();
  await aws?.close();
  rmSync(folder, { recursive: true, force: true });
});

async function parquet(query, options = "") {
  const file = join(scratch(), "rows.parquet");
  await (await duckdb()).run(`COPY (${query}) TO ${quote(file)} (FORMAT parquet${options})`);
  return readFileSync(file);
}

/** Declares a table to Trino. `files` are by their paths below its location. */
function giveTrino({ files = {}, partitions = [], ...record }) {
  const table = tableRecord({ location: `s3://lake/${record.name}`, DatabaseName: "db", ...record });
  for (const [path, bytes] of Object.entries(files)) aws.put(`s3://lake/${record.name}/${path}`, bytes);
  const owner = { DatabaseName: "db", TableName: table.Name };
  const records = partitions.map((values) => ({ ...partitionRecord(table, values), ...owner }));
  trino.addTable(table, records);
}

/** Builds a catalog of local tables, which Trino gets too, with `theirs` in place of some files. Gives `verify`. */
async function share(...tables) {
  const lake = localLake();
  for (const { theirs, name, files = {}, ...record } of tables) {
    giveTrino({ ...record, name, files: { ...files, ...theirs } });
    for (const [path, bytes] of Object.entries(files)) lake.write(`${name}/${path}`, bytes);
    lake.declare(name, record);
  }
  await lake.build();
  return (options) => verifyCatalog({ catalog: lake.catalog, trino: trino.url, dataSource: "glue", ...options });
}

test("Trino spells each value as DuckDB does", async () => {
  const values = `(SELECT ${VALUES.map(([, value], index) => `${value} AS v${index}`)})`;
  const [types] = await trino.rows(`SELECT ${VALUES.map((_, index) => `typeof(v${index})`)} FROM ${values}`);
  const spellings = types.map((type, index) => spell(`v${index}`, parseValueType(type), { dialect: TRINO }));
  expect(await trino.rows(`SELECT ${spellings} FROM ${values}`)).toEqual([VALUES.map(([, , spelling]) => spelling)]);
});

/** Each column's type, its value in row `i`, and the nearest other value. */
const TYPES = {
  small: ["tinyint", "i::TINYINT", "9::TINYINT"],
  big: ["bigint", "9007199254740991 + i", "9007199254740993"],
  flag: ["boolean", "i = 1", "NULL"],
  single: ["float", "(i / 10)::FLOAT", "0.10000001::FLOAT"],
  twice: ["double", "i / 10", "0.10000000000000002::DOUBLE"],
  price: ["decimal(38,10)", "i::DECIMAL(38,10)", "1.0000000001::DECIMAL(38,10)"],
  words: ["string", "repeat('é😀', i - 1)", "NULL"],
  padded: ["char(4)", "'a' || i", "' a1'"],
  cut: ["varchar(3)", "i || 'bcd'", "'1bC'"],
  bytes: ["binary", "unhex('FF0' || i)", "unhex('FE01')"],
  day: ["date", "DATE '1969-12-30' + i::INT", "DATE '1970-01-01'"],
  moment: ["timestamp", "make_timestamp(i)", "make_timestamp(2)"],
  list: ["array<string>", "['a', NULL]", "[NULL, 'a']"],
  lookup: ["map<string,double>", "MAP {'b': i / 3, 'a': NULL}", "MAP {'a': 1 / 3, 'b': NULL}"],
  nested: ["array<struct<id:int,tags:array<char(2)>>>", "[{'id': 1, 'tags': []::TEXT[]}]", "[{'id': 1, 'tags': NULL}]"],
};

test("every type is the same, and the least change to each is found", async () => {
  const entries = Object.entries(TYPES);
  const columns = Object.fromEntries(entries.map(([name, [type]]) => [name, type]));
  const rows = (isChanged) => {
    const values = entries.map(
      ([name, [, usual, other]]) =>
        `CASE WHEN i = 1 AND ${isChanged} THEN ${other} WHEN i > 0 THEN ${usual} END AS ${name}`,
    );
    return parquet(`SELECT ${values} FROM range(4) t(i)`);
  };
  const files = { a: await rows(false) };
  const verify = await share(
    { name: "alike", columns, files },
    { name: "changed", columns, files, theirs: { a: await rows(true) } },
  );
  const [alike, changed] = (await verify()).tables;
  expect(alike).toMatchObject({ status: "same", rows: 4 });
  expect(changed.differences).toMatchObject([{ cause: "unexplained", columns: Object.keys(TYPES) }]);
  expect(changed.differences[0].examples.map(({ values }) => values.twice)).toEqual(["0.1", "0.10000000000000002"]);
});

test("partitions are picked by keys of each type, and by injected keys", async () => {
  const keys = { s: "string", n: "int", d: "date", t: "timestamp", b: "boolean", x: "decimal(4,2)" };
  const partitions = [
    ["it's", "07", "2024-03-01", "2024-03-01 09:00:00", "true", "0.5"],
    ["b", "8", "2024-03-02", "2024-03-02 09:00:00", "false", "1"],
    Object.keys(keys).map(() => "__HIVE_DEFAULT_PARTITION__"),
  ];
  const pathOf = (values) =>
    `${Object.keys(keys)
      .map((key, index) => `${key}=${values[index]}/`)
      .join("")}a`;
  const files = Object.fromEntries(partitions.map((values) => [pathOf(values), "1\n"]));
  const theirs = Object.fromEntries(partitions.map((values) => [pathOf(values), "2\n"]));
  const verify = await share(
    { name: "keyed", format: "text", keys, partitions, files, theirs },
    {
      name: "tenants",
      format: "text",
      keys: { tenant: "string" },
      parameters: projection({ tenant: { type: "injected" } }),
      files: { "tenant=a/a": "1\n", "tenant=b/a": "2\n" },
    },
  );
  const [keyed, tenants] = (await verify()).tables;
  expect(tenants).toMatchObject({ status: "same", partitions: 2, rows: 2 });
  expect(keyed.differences.map(({ examples }) => examples.map(({ values }) => values.id).join())).toEqual(
    partitions.map(() => "1,2"),
  );
});

test("a table has more columns than a call in Trino has arguments", async () => {
  const columns = Object.fromEntries(Array.from({ length: 300 }, (_, index) => [`c${index}`, "string"]));
  const verify = await share({
    name: "wide",
    format: "text",
    columns,
    files: { a: `${Object.keys(columns).join("\u0001")}\n` },
  });
  expect((await verify()).tables).toMatchObject([{ status: "same", rows: 1 }]);
});

test("documented differences are named", async () => {
  const verify = await share(
    { name: "blank", format: "text", columns: { a: "string", b: "int" }, files: { a: "x\u00011\n\n" } },
    { name: "joined", format: "json", files: { a: '{"id":1}{"id":2}\n{"id":3}\n' } },
    { name: "number", format: "json", columns: { a: "string" }, files: { a: '{"a":1e2}\n' } },
  );
  expect((await verify()).tables.flatMap(({ differences }) => differences.map(({ reason }) => reason))).toEqual([
    "Blank lines",
    "JSON objects joined on one line",
    "A JSON number in a string column",
  ]);
});

test("timestamps that an engine rounds to milliseconds are a documented difference, and hide no other", async () => {
  const columns = { at: "timestamp", times: "array<timestamp>" };
  const rows = (micros) => parquet(`SELECT make_timestamp(m) AS "at", ["at"] AS times FROM unnest([${micros}]) t(m)`);
  const files = { a: await rows([-1500, 1499, 999_500]) };
  const verify = await share(
    { name: "rounded", columns, files },
    { name: "shifted", columns, files, theirs: { a: await rows([-1500, 1500, 999_500]) } },
  );
  const [rounded, shifted] = (await verify({ dataSource: "awsdatacatalog" })).tables;
  expect(rounded.differences).toMatchObject([
    { cause: "documented", reason: "Microseconds", columns: ["at", "times"] },
  ]);
  expect(shifted.differences).toMatchObject([{ cause: "unexplained" }]);
});

test("a view is the same though its sums are taken in another order, and differs where its table does", async () => {
  const rows = (order, odd = -1) =>
    parquet(
      `SELECT i % 7 AS shop, 1 / (i + 1) + if(i = ${odd}, 1e-6, 0) AS total FROM range(5000) t(i) ORDER BY i ${order}`,
    );
  const table = { columns: { shop: "bigint", total: "double" }, files: { a: await rows("ASC") } };
  const totals = (name) => ({
    name: `${name}_totals`,
    ...athenaView(
      `SELECT shop, sum(total) total, count(*) / 2 pairs FROM db.${name} GROUP BY 1`,
      {
        shop: "bigint",
        total: "double",
        pairs: "bigint",
      },
      { owner: "test" },
    ),
  });
  const verify = await share(
    { ...table, name: "off", theirs: { a: await rows("ASC", 3) } },
    { ...table, name: "sales", theirs: { a: await rows("DESC") } },
    totals("off"),
    totals("sales"),
  );
  expect(
    (await verify({ tables: ["db.off_totals", "db.sales_totals"], dataSource: "awsdatacatalog" })).tables,
  ).toMatchObject([
    {
      kind: "view",
      differences: [{ columns: ["total"], examples: [{ values: { shop: "3" } }, { values: { shop: "3" } }] }],
    },
    { kind: "view", status: "same", rows: 7 },
  ]);
});

test("one changed value in a million rows", async () => {
  const rows = (odd) => parquet(`SELECT i AS id, i / 4 + if(i = ${odd}, 0.01, 0) AS total FROM range(1000000) t(i)`);
  const table = { name: "million", columns: { id: "bigint", total: "double" } };
  const verify = await share({ ...table, files: { a: await rows(-1) }, theirs: { a: await rows(765_432) } });
  const [difference] = (await verify()).tables[0].differences;
  expect(difference).toMatchObject({ cause: "unexplained", columns: ["total"] });
  expect(difference.examples.map(({ values }) => values)).toEqual([
    { id: "765432", total: "191358" },
    { id: "765432", total: "191358.01" },
  ]);
});

test("the command reads S3 and Iceberg, and through a throttling Athena tells new data from a failed query", async () => {
  const prefix = await duckdbPrefix();
  const env = {
    ...aws.env,
    DUCKDB_PREFIX: prefix,
    LD_PRELOAD: join(prefix, "lib/libstdc++.so.6"),
    NODE_OPTIONS: `--import ${new URL("support/with-httpfs.mjs", import.meta.url)}`,
  };
  const days = [["2024-03-01"], ["2024-03-02"]];
  const files = Object.fromEntries(days.map(([day]) => [`day=${day}/a`, '{"id":1}\n']));
  for (const name of ["live_events", "live_lost", "live_still"]) {
    giveTrino({ name, format: "json", keys: { day: "date" }, partitions: days, files });
  }
  const schema = [field(1, "tag", "string"), field(2, "at", "timestamptz")];
  const root = "s3://lake/live_orders";
  const iceberg = icebergWriter({
    root,
    put: aws.put,
    schemas: [schema],
    specs: [[part(1, "identity", "tag", "string"), part(2, "hour", "at_hour")]],
  });
  const orders = [];
  for (const hour of [1, 2, 3, 4, 5]) {
    const at = `2024-03-01 0${hour}:59:59.999999+02`;
    const bytes = await parquet(`SELECT 'a' AS tag, TIMESTAMPTZ '${at}' AS "at"`, ', FIELD_IDS {tag: 1, "at": 2}');
    const partition = ["a", Math.floor(Date.parse(at) / 3_600_000)];
    orders.push({ path: `${root}/data/${hour}.parquet`, size: bytes.length, rows: 1, partition });
    aws.put(orders.at(-1).path, bytes);
  }
  aws.addTable("db", icebergRecord("live_orders", iceberg.commit([iceberg.manifest(orders)]), root));
  const catalog = join(scratch(), "catalog.duckdb");
  const { region, credentials } = aws.clientConfig;
  await buildCatalog({
    out: catalog,
    include: ["live_"],
    endpointUrl: aws.endpoint,
    region,
    credentials,
    cache: false,
  });
  aws.put("s3://lake/live_events/day=2024-03-02/b", Array.from({ length: 1500 }, (_, id) => `{"id":${id}}\n`).join(""));
  aws.fail("StartQueryExecution", new AwsError("TooManyRequestsException"), 3);
  athena.next({ end: { State: "CANCELLED", StateChangeReason: "Query cancelled by user" } }, /live_lost.*GROUP BY/);

  const { code, stdout, stderr } = await runCli(["verify", "--catalog", catalog, "--json"], { env });
  expect(code, stderr).toBe(3);
  const { tables, scanned } = JSON.parse(stdout);
  const difference = { cause: "changed", partition: { day: "2024-03-02" }, rows: { catalog: 1, remote: 1501 } };
  expect(tables).toMatchObject([
    { status: "different", differences: [difference] },
    { status: "unverified", message: expect.stringContaining("was cancelled") },
    { name: "db.live_orders", status: "same", sampled: true, partitions: 3, rows: 3 },
    { status: "same", rows: 2 },
  ]);
  expect(tables[0].differences[0].examples).toHaveLength(3);
  expect(scanned.bytes).toBeGreaterThan(0);
  expect(athena.queries.filter(({ sql }) => !sql.startsWith("SELECT "))).toEqual([]);
});
