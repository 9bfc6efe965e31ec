import { join } from "node:path";
import { expect, test } from "vitest";
import { scratch } from "../../../support/duckdb.ts";
import { partitionRecord, tableRecord } from "../../../support/glue-records.ts";
import { field } from "../../../support/iceberg-writer.ts";
import { icebergTable } from "../../metadata/iceberg-table.ts";
import { catalogOf, savedCatalog, writeFiles } from "./catalog.ts";

const record = tableRecord({ name: "t", location: "t", format: "text", keys: { p: "int" }, Description: 'a "}" \\' });
const Table = { ...record, DatabaseName: "db" };
const plain = { ...tableRecord({ name: "plain", location: "t", format: "text" }), DatabaseName: "db" };
const [one, two] = [1, 2].map((value) => ({ ...partitionRecord(record, [value]), DatabaseName: "db", TableName: "t" }));
const Partitions = [one, two];
const ROWS = [
  { id: 10, p: 1 },
  { id: 20, p: 2 },
];

const appended = (...documents) => documents.map((document) => `${JSON.stringify(document, null, 4)}\n`).join("");

function build(files, paths = Object.keys(files)) {
  const folder = writeFiles(scratch(), { ...files, "t/p=1/a": "10\n", "t/p=2/a": "20\n" });
  return catalogOf({ glueJson: paths.map((path) => join(folder, path)) });
}

test.each([
  ["two files", { a: { Partitions }, b: { TableList: [Table] } }],
  ["a folder", { "a.json": { Table }, "b.JSON": { Partitions }, "notes.txt": "x", "._a.json": "x" }, ["."]],
  ["one object", { a: { TableList: [Table], Partitions } }],
  ["an array of answers", { a: [{ DatabaseList: [{ Name: "db" }] }, { Table }, { Partitions }] }],
  ["appended answers", { a: appended({ TableList: [Table] }, { Partitions }) }],
  ["bare lists", { a: [Table], b: Partitions }],
  ["one record a line", { a: [Table, one, two].map((item) => JSON.stringify(item)).join("\n") }],
  [
    "Windows files, joined",
    { a: `\uFEFF${appended({ Table })}\uFEFF${appended({ Partitions })}`.replaceAll("\n", "\r\n") },
  ],
  [
    "requests",
    {
      a: { DatabaseName: "db", TableInput: record },
      b: { DatabaseName: "db", TableName: "t", PartitionInputList: Partitions },
    },
  ],
  ["everything twice", { a: { TableList: [Table], Partitions }, b: { Table, Partitions } }],
  [
    "nulls and unquoted values",
    {
      a: {
        Table: { ...Table, TargetTable: null, Parameters: { x: true } },
        Partitions: [{ ...one, Values: [1] }, two],
      },
    },
  ],
  [
    "page by page",
    {
      a: appended(
        { Table },
        { Partitions: [one], NextToken: "x" },
        { Partitions: [two], NextToken: "y" },
        { Partitions: [] },
      ),
    },
  ],
])("reads %s", async (_, files, paths) => {
  expect(await (await build(files, paths)).rows("FROM db.t ORDER BY p")).toEqual(ROWS);
});

test.each([
  ["cut-off partitions", [{ Table }, { Partitions: [one], NextToken: "x" }], { "db.t": "failed truncated-save" }],
  ["cut-off tables", [{ TableList: [plain], NextToken: "x" }], { "db.*": "failed truncated-save" }],
  ["unsaved partitions", [{ Table }], { "db.t": "failed partitions-not-saved" }],
  ["no partitions", [{ Table }, { Partitions: [] }], { "db.t": "built" }],
  [
    "one empty answer for two tables",
    [{ TableList: [Table, { ...Table, Name: "u" }] }, { Partitions: [] }],
    { "db.t": "failed partitions-not-saved", "db.u": "failed partitions-not-saved" },
  ],
  ["an unsaved table", [{ Partitions }], { "db.t": "failed table-not-saved" }],
  ["two versions", [{ Table }, { Table: { ...Table, PartitionKeys: [] } }], { "db.t": "failed saved-twice" }],
  [
    "a moved partition",
    [{ Table, Partitions: [one, { ...two, Values: ["1"] }] }],
    { "db.t": "failed invalid-partition" },
  ],
  [
    "links to what was not saved",
    [
      { Database: { Name: "link", TargetDatabase: { DatabaseName: "far" } } },
      { Table: { Name: "t", DatabaseName: "db", TargetTable: { DatabaseName: "far", Name: "t" } } },
    ],
    { "link.*": "failed dead-link", "db.t": "failed dead-link" },
  ],
])("tells of %s, and builds the rest", async (_, documents, expected) => {
  const { outcomes } = await build({ a: appended({ Table: plain }, ...documents) });
  expect(outcomes).toEqual({ "db.plain": "built", ...expected });
});

test("follows links to tables and databases that were saved", async () => {
  const DatabaseList = [{ Name: "link", TargetDatabase: { DatabaseName: "db" } }];
  const alias = { Name: "alias", DatabaseName: "other", TargetTable: { DatabaseName: "db", Name: "t" } };
  const { rows } = await build({ a: { DatabaseList, TableList: [Table, alias], Partitions } });
  for (const view of ["link.t", "other.alias"]) expect(await rows(`FROM ${view} ORDER BY p`)).toEqual(ROWS);
});

test.each([
  ["", /is empty/],
  ["TableList:\n- Name: t\n", /text that is not JSON on line 1/],
  [`${appended({ Partitions: [] })}An error occurred (AccessDeniedException)`, /not JSON on line 4/],
  [appended({ Table }).slice(0, 99), /ends inside the JSON that starts on line 1/],
  ['{"TableList": [],}', /has a fault in the JSON/],
  [Buffer.from(`\uFEFF${appended({ Table })}`, "utf16le"), /cannot be read as UTF-8/],
  [{ Crawlers: [] }, /no TableList, Table, Partitions or DatabaseList/],
  [{ Table: record }, /a table with no DatabaseName/],
  [{ DatabaseList: [{ Name: "db" }], NextToken: "x" }, /databases in .* stop at a NextToken/],
])("names the file and the fault: %#", async (content, message) => {
  await expect(build({ "saved.json": content })).rejects.toThrow(message);
  await expect(build({ "saved.json": content })).rejects.toThrow(/saved\.json/);
});

test("a saved record of S3 Tables is read as the live one is", async () => {
  const table = await icebergTable({ schemas: [[field(1, "id", "long")]] });
  const metadata_location = table.commit([table.manifest([await table.data("SELECT 7::BIGINT AS id")])]);
  const FederatedTable = { ConnectionName: "aws:s3tables" };
  const catalog = await savedCatalog([{ Name: "t", FederatedTable, Parameters: { metadata_location } }]);
  expect(await catalog.rows("SELECT id::INT AS id FROM db.t")).toEqual([{ id: 7 }]);
});
