import { join } from "node:path";
import { expect, test } from "vitest";
import { duckdb, scratch } from "../../../support/duckdb.ts";
import { partitionRecord, projection, tableRecord } from "../../../support/glue-records.ts";
import { savedCatalog, writeFiles } from "./catalog.ts";

const table = (name, fields = {}) => tableRecord({ name, location: "t", ...fields });
const text = (fields = {}, delimiter = ",") =>
  table("t", { format: "text", keys: { p: "int" }, serdeParameters: { "field.delim": delimiter }, ...fields });
const partition = (like, value, storage = {}) => ({
  ...partitionRecord(like, [value], undefined, storage),
  TableName: "t",
});
const lake = (files = { "t/_SUCCESS": "" }) => writeFiles(scratch(), files);

test("each kind that cannot be read has its own reason, and stops no other table", async () => {
  const kinds = {
    built: [{ TableType: undefined }],
    "skipped view": [{ TableType: "VIRTUAL_VIEW" }, { IsMultiDialectView: true }, { IsMaterializedView: true }],
    "skipped federated": [{ FederatedTable: { Identifier: "x" } }],
    "skipped governed": [{ TableType: "GOVERNED" }],
    "skipped hudi": [
      { storage: { InputFormat: "org.apache.hudi.hadoop.HoodieParquetInputFormat" } },
      { parameters: { "spark.sql.sources.provider": "HUDI" } },
    ],
    "skipped hive-transactional": [{ parameters: { transactional: "TRUE" } }],
    "skipped not-s3": [
      { location: "shop.public.orders", parameters: { connectionName: "shop", typeOfData: "table" } },
      { location: "arn:aws:dynamodb:eu-west-1:1:table/t", parameters: { classification: "dynamodb" } },
      { location: "clicks", format: "json", storage: { Parameters: { typeOfData: "kinesis" } } },
    ],
    "skipped orc": [{ format: "orc" }],
    "skipped no-location": [{ StorageDescriptor: undefined }],
    "skipped no-serde": [{ storage: { SerdeInfo: undefined } }],
    "skipped no-columns": [{ columns: {} }, { columns: { a: "struct<>" } }],
    "failed invalid-type": [{ columns: { a: "array<int" } }, { keys: { p: "array<int>" } }],
    "failed type-too-deep": [{ columns: { a: `${"array<".repeat(33)}int${">".repeat(33)}` } }],
    "failed duplicate-column": [{ columns: { a: "int", A: "int" } }],
    "failed invalid-metadata": [{ parameters: { table_type: "ICEBERG" } }],
    "failed invalid-glue-json": [{ PartitionKeys: "day" }],
  };
  const cases = Object.entries(kinds).flatMap(([outcome, all]) => all.map((fields) => ({ outcome, fields })));
  const { outcomes } = await savedCatalog(
    cases.map(({ fields }, index) => table(`t${index}`, fields)),
    { folder: lake() },
  );
  expect(outcomes).toEqual(Object.fromEntries(cases.map(({ outcome }, index) => [`db.t${index}`, outcome])));
});

test("a column that repeats a key, or that Athena drops, keeps its place but is not shown", async () => {
  const record = text({ columns: { P: "string", nothing: "void", name: "string" } });
  const folder = lake({ "t/p=7/a": "stale,x,Ada\n" });
  const { rows, tables } = await savedCatalog([record], { folder, Partitions: [partition(record, 7)] });
  expect(await rows("FROM db.t")).toEqual([{ name: "Ada", p: 7 }]);
  expect(tables[0].notes).toMatchObject([{ code: "column-left-out", message: expect.stringContaining('"nothing"') }]);
});

test("comments and the Lake Formation flag carry over, and no other parameter does", async () => {
  const record = text({
    columns: [{ Name: "id", Type: "int", Comment: "The order's id" }],
    parameters: {
      ...projection({ p: { type: "integer", range: "1,2" } }),
      comment: "Orders",
      password: "hunter2",
      "glue_duckdb.column_count": "1",
    },
    IsRegisteredWithLakeFormation: true,
  });
  const { rows, tables } = await savedCatalog([record], { folder: lake({ "t/p=1/a": "5\n" }) });
  expect(await rows("FROM db.t")).toEqual([{ id: 5, p: 1 }]);
  expect(tables[0]).toMatchObject({
    definition: { comment: "Orders", columns: [{ comment: "The order's id" }] },
    notes: [{ code: "lake-formation" }],
  });
  expect(JSON.stringify(tables)).not.toContain("hunter2");
});

test("each partition is read with its own SerDe, options and types", async () => {
  const columns = { id: "int", code: "string" };
  const likes = [
    text({ columns }),
    text({ columns }, "|"),
    text({ columns, format: "json" }),
    text({ columns: { key: "smallint", number: "bigint" } }),
    text({ columns: { id: "int" } }),
    text({ columns }, "|"),
  ];
  const lines = ["0,007", "1|a,b", '{"code":"x","id":2}', "3,007", "4,added", "5|y"];
  const folder = lake(Object.fromEntries(lines.map((line, index) => [`t/p=${index}/a`, line])));
  const Partitions = likes.map((like, index) => partition(like, index));
  const { rows, tables } = await savedCatalog([likes[0]], { folder, Partitions });
  expect(await rows("SELECT id, code FROM db.t ORDER BY p")).toEqual(
    ["007", "a,b", "x", "7", "added", "y"].map((code, id) => ({ id, code })),
  );
  const readings = tables[0].partitions.map(({ reading }) => reading);
  expect([readings[0], readings[4]]).toEqual([undefined, undefined]);
  expect(readings[5]).toBe(readings[1]);
});

test.each([
  ["failed partition-schema-mismatch", partition(text({ columns: { id: "double" } }), 1)],
  ["failed invalid-partition", { ...partition(text(), 1), Values: ["1", "2"] }],
  ["failed invalid-partition", partition(text(), 1, { Location: undefined })],
  ["skipped orc", partition(text({ format: "orc" }), 1)],
  [
    "skipped mixed-manifests",
    partition(text(), 1, { InputFormat: "org.apache.hadoop.hive.ql.io.SymlinkTextInputFormat" }),
  ],
])("a partition that cannot be read is named: %s", async (outcome, bad) => {
  const { outcomes, problems } = await savedCatalog([text()], {
    folder: lake(),
    Partitions: [partition(text(), 0), bad],
  });
  expect(outcomes).toEqual({ "db.t": outcome });
  expect(problems[0].message).toContain('partition ["1"');
});

test("the JSON depth limit holds for Spark's tables too", async () => {
  let type = "string";
  for (let depth = 0; depth < 20; depth++) type = { type: "struct", fields: [{ name: "a", type }] };
  const record = text({
    columns: { col: "array<string>" },
    serdeParameters: {},
    parameters: { "spark.sql.sources.provider": "json", "spark.sql.sources.schema": JSON.stringify(type) },
  });
  expect((await savedCatalog([record])).problems).toMatchObject([{ status: "skipped", code: "unsupported-column" }]);
});

test("a table that only Spark can describe takes its path, and its schema from the parts", async () => {
  const fields = [
    { name: "country", type: "string" },
    { name: "orderId", type: "long", metadata: { comment: "Id" } },
    {
      name: "lines",
      type: { type: "array", elementType: { type: "struct", fields: [{ name: "Qty", type: "short" }] } },
    },
  ];
  const schema = JSON.stringify({ type: "struct", fields });
  const record = text({
    location: "warehouse/t-__PLACEHOLDER__",
    columns: { col: "array<string>" },
    keys: { country: "string" },
    serdeParameters: { path: "t" },
    storage: { InputFormat: "org.apache.hadoop.mapred.SequenceFileInputFormat" },
    parameters: {
      "spark.sql.sources.provider": "parquet",
      "spark.sql.sources.schema.numParts": "2",
      "spark.sql.sources.schema.part.0": schema.slice(0, 40),
      "spark.sql.sources.schema.part.1": schema.slice(40),
      "spark.sql.sources.schema.numPartCols": "1",
      "spark.sql.sources.schema.partCol.0": "country",
    },
  });
  const folder = scratch();
  await (await duckdb()).writeParquet(join(folder, "t/country=IE/a"), "SELECT 9001 AS orderId, [{Qty: 2}] AS lines");
  const Partitions = [partition(record, "IE", { Location: "t/country=IE" })];
  const { rows, tables } = await savedCatalog([record], { folder, Partitions });
  expect(await rows("FROM db.t")).toEqual([{ orderId: "9001", lines: [{ Qty: 2 }], country: "IE" }]);
  expect(tables[0].definition.location).toBe(join(folder, "t"));
});
