import { expect, onTestFinished, test } from "vitest";
import { getGlueTable, glueSource } from "../../../../src/discover/sources/glue/source.ts";
import { selectionOf } from "../../../../src/discover/sources/selection.ts";
import { formatHiveType } from "../../../../src/model/hive-types.ts";
import { createAws } from "../../../../src/storage/aws/clients.ts";
import { AwsError, fakeAws } from "../../../support/fake-aws.ts";
import { partitionRecord, tableRecord } from "../../../support/glue-records.ts";

const plain = (name, fields = {}) => tableRecord({ name, location: `s3://lake/${name}/`, ...fields });
const keyed = (name, fields = {}) => plain(name, { keys: { p: "int" }, ...fields });
const range = (length) => Array.from({ length }, (_, index) => index);
const partitionsOf = (table, count) => range(count).map((value) => partitionRecord(table, [value]));
const context = { now: 0, maxFiles: 10_000 };
const FAR = { CatalogId: "044455556666", Region: "eu-west-1", DatabaseName: "shared" };

function clientsOf(glue) {
  const aws = createAws({ endpointUrl: glue.endpoint, maxAttempts: 1, concurrency: 16 });
  onTestFinished(() => aws.close());
  return aws;
}

async function walk(glue, { catalogId, ...filters } = {}) {
  const [tables, problems] = [{}, []];
  for await (const entry of glueSource(clientsOf(glue), { catalogId })(selectionOf(filters), context)) {
    if (entry.kind === "problem") problems.push(entry.problem);
    else tables[`${entry.table.definition.database}.${entry.table.definition.name}`] = entry.table;
  }
  return { tables, problems, names: Object.keys(tables).sort() };
}

const valuesOf = async (table) =>
  (await table.registered()).map(({ values }) => Number(values[0])).sort((a, b) => a - b);

test("short and empty pages end no list early", async () => {
  const glue = await fakeAws({ pageSize: 2, ragged: true });
  for (const database of range(5)) for (const table of range(5)) glue.addTable(`d${database}`, plain(`t${table}`));
  glue.addTable("d0", keyed("keyed"), partitionsOf(keyed("keyed"), 45));
  const { tables, names, problems } = await walk(glue);
  expect([names.length, problems]).toEqual([26, []]);
  expect(await valuesOf(tables["d0.keyed"])).toEqual(range(45));
});

test("databases are walked side by side within a bound, and excluded ones not at all", async () => {
  const glue = await fakeAws({ latency: true });
  for (const database of range(70)) glue.addTable(`d${database}`, plain("t"));
  const { names } = await walk(glue, { exclude: ["^d69$"] });
  expect([names.length, glue.count("GetTables")]).toEqual([69, 69]);
  expect(glue.peakConcurrency).toBeGreaterThan(1);
  expect(glue.peakConcurrency).toBeLessThanOrEqual(16);
});

test("a small table's partitions cost one call, and a large one's come in ten segments", async () => {
  const glue = await fakeAws();
  glue.addTable("db", keyed("small"), partitionsOf(keyed("small"), 999));
  glue.addTable("db", keyed("large"), partitionsOf(keyed("large"), 2500));
  const { tables } = await walk(glue);
  expect(await valuesOf(tables["db.small"])).toEqual(range(999));
  expect(glue.count("GetPartitions")).toBe(1);
  expect(await valuesOf(tables["db.large"])).toEqual(range(2500));
  expect(glue.count((request) => request.input.Segment !== undefined)).toBe(10);
});

test("a server that ignores segments gives each partition once", async () => {
  const glue = await fakeAws({ pageSize: 1 });
  glue.addTable("db", keyed("t"), partitionsOf(keyed("t"), 6));
  glue.intercept((request) => void delete request.input.Segment);
  expect(await valuesOf((await walk(glue)).tables["db.t"])).toEqual(range(6));
});

test("one failed segment fails the whole list", async () => {
  const glue = await fakeAws({ pageSize: 1 });
  glue.addTable("db", keyed("t"), partitionsOf(keyed("t"), 30));
  glue.fail((request) => request.input.Segment?.SegmentNumber === 7, "deny");
  await expect((await walk(glue)).tables["db.t"].registered()).rejects.toMatchObject({ code: "access-denied" });
});

test("more partitions than the limit on files are refused", async () => {
  const glue = await fakeAws();
  glue.addTable("db", keyed("t"), partitionsOf(keyed("t"), 4));
  const table = await getGlueTable(clientsOf(glue), {}, "db", "t", { ...context, maxFiles: 3 });
  await expect(table.registered()).rejects.toThrow(/more than 3 partitions; raise --max-files/);
});

test("a text partition of a Parquet table is fetched again, with its columns", async () => {
  const glue = await fakeAws();
  const table = keyed("t", { columns: { id: "string" } });
  glue.addTable("db", table, [partitionRecord(table, [0]), partitionRecord(keyed("t", { format: "text" }), [1])]);
  const partitions = await (await walk(glue)).tables["db.t"].registered();
  expect(partitions.map(({ reading }) => reading)).toMatchObject([
    undefined,
    { format: { kind: "delimited" }, columns: [{ name: "id", type: { kind: "int" } }] },
  ]);
});

test("a denied database fails alone, and a denied catalog throws", async () => {
  const glue = await fakeAws();
  for (const database of ["open", "closed"]) glue.addTable(database, plain("t"));
  glue.fail((request) => request.input.DatabaseName === "closed", "deny");
  expect(await walk(glue)).toMatchObject({
    names: ["open.t"],
    problems: [{ database: "closed", status: "failed", code: "access-denied" }],
  });
  glue.fail({ operation: "GetDatabases" }, "deny");
  await expect(walk(glue)).rejects.toThrow(/glue:GetDatabases/);
});

test("the catalog id goes with every call", async () => {
  const glue = await fakeAws();
  glue.addTable("own", plain("t"));
  glue.catalog({ catalogId: FAR.CatalogId }).addTable("other", keyed("t"), partitionsOf(keyed("t"), 2));
  const { tables, names } = await walk(glue, { catalogId: FAR.CatalogId });
  expect([names, await valuesOf(tables["other.t"])]).toEqual([["other.t"], [0, 1]]);
});

test("resource links lead to another catalog and region, and a dead one fails alone", async () => {
  const glue = await fakeAws();
  glue
    .catalog({ catalogId: FAR.CatalogId, region: FAR.Region })
    .addTable("shared", keyed("t"), partitionsOf(keyed("t"), 2));
  glue.addDatabase("linked", { TargetDatabase: FAR });
  glue.addDatabase("gone", { TargetDatabase: { ...FAR, DatabaseName: "revoked" } });
  glue.addDatabase("redshift", { FederatedDatabase: { Identifier: "share" } });
  glue.addTable("db", { Name: "alias", TargetTable: { ...FAR, Name: "t" } });
  glue.addTable("db", { Name: "dead", TargetTable: { ...FAR, Name: "dropped" } });
  const { tables, names, problems } = await walk(glue);
  expect(names).toEqual(["db.alias", "linked.t"]);
  for (const name of names) expect(await valuesOf(tables[name])).toEqual([0, 1]);
  expect(problems.sort((a, b) => a.database.localeCompare(b.database))).toMatchObject([
    { table: "dead", status: "failed", message: expect.stringContaining("links to shared.dropped in catalog 0444") },
    { database: "gone", status: "failed", message: expect.stringContaining("links to revoked") },
    { database: "redshift", status: "skipped", code: "federated" },
  ]);

  // Glue follows no link into another region by itself.
  glue.fail(
    (request) => request.operation === "GetTable" && request.input.DatabaseName === "linked",
    new AwsError("EntityNotFoundException"),
  );
  for (const [database, name] of [
    ["db", "alias"],
    ["linked", "t"],
  ]) {
    const table = await getGlueTable(clientsOf(glue), {}, database, name, context);
    expect([table.definition, table.record.Name]).toEqual([tables[`${database}.${name}`].definition, "t"]);
  }
  await expect(getGlueTable(clientsOf(glue), {}, "db", "absent", context)).rejects.toMatchObject({
    code: "not-found",
    message: expect.stringMatching(/^db\.absent: /),
  });
});

test("live Glue cannot name a local file, and a location's password stays out of the report", async () => {
  const glue = await fakeAws();
  const locations = ["/data/t", "file:/data/t", "shop.public.orders", "jdbc:mysql://db/shop?password=hunter2"];
  for (const [index, location] of locations.entries()) glue.addTable("db", plain(`t${index}`, { location }));
  glue.addTable("db", keyed("keyed"), [partitionRecord(keyed("keyed"), [1], "/data/t")]);
  const { tables, problems } = await walk(glue);
  expect(problems.map(({ status, code }) => `${status} ${code}`)).toEqual(locations.map(() => "skipped not-s3"));
  expect(JSON.stringify(problems)).not.toContain("hunter2");
  await expect(tables["db.keyed"].registered()).rejects.toThrow(/partition \["1"\]: its location is not in S3/);
});

test("a table with no columns takes those of its schema in the registry", async () => {
  const glue = await fakeAws();
  const point = { type: "record", name: "geo.Point", fields: [{ name: "X", type: "double" }] };
  const fields = [
    { name: "userId", type: ["null", "long"] },
    { name: "at", type: { type: "long", logicalType: "timestamp-millis" } },
    { name: "total", type: { type: "bytes", logicalType: "decimal", precision: 9, scale: 2 } },
    { name: "from", type: point },
    { name: "stops", type: { type: "map", values: { type: "array", items: "geo.Point" } } },
    { name: "either", type: ["int", "string"] },
    { name: "next", type: ["null", "Trip"] },
  ];
  const properties = {
    id: { type: ["integer", "null"] },
    tags: { type: "array", items: { type: "object", properties: { Score: { type: "number" } } } },
    extra: { type: "object" },
  };
  const schemas = { AVRO: { type: "record", name: "Trip", fields }, JSON: { properties }, PROTOBUF: "message" };
  for (const [DataFormat, schema] of Object.entries(schemas)) {
    glue.addSchema({ SchemaName: DataFormat, VersionNumber: 1, DataFormat, SchemaDefinition: JSON.stringify(schema) });
    const SchemaReference = { SchemaId: { SchemaName: DataFormat }, SchemaVersionNumber: 1 };
    glue.addTable("db", plain(DataFormat, { columns: {}, storage: { SchemaReference } }));
  }
  const { tables, problems } = await walk(glue);
  const shown = (name) =>
    tables[name].definition.columns.flatMap(({ name, type, hidden }) =>
      hidden ? [] : `${name} ${formatHiveType(type)}`,
    );
  expect(shown("db.AVRO")).toEqual([
    "userid bigint",
    "at timestamp",
    "total decimal(9,2)",
    "from struct<x:double>",
    "stops map<string,array<struct<x:double>>>",
  ]);
  expect(shown("db.JSON")).toEqual(["id bigint", "tags array<struct<score:double>>", "extra string"]);
  expect(problems).toMatchObject([{ table: "PROTOBUF", status: "skipped" }]);
});
