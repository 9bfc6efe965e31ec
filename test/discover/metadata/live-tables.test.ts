import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { toSql, withoutSetup } from "../../../src/emit/catalog/script.ts";
import { duckdb, scratch } from "../../support/duckdb.ts";
import { tableRecord } from "../../support/glue-records.ts";
import { savedCatalog, writeFiles } from "../sources/glue/catalog.ts";
import { deltaRecord, deltaTable, metaData, protocol } from "./delta-log.ts";

const field = (name, type, doc = undefined) => ({ id: 1, name, required: false, type, doc });
const OLD = { type: "struct", "schema-id": 0, fields: [field("dropped", "int")] };
const CURRENT = {
  type: "struct",
  "schema-id": 1,
  fields: [
    field("Id", "long", "The order"),
    field("at", "timestamptz"),
    field("ref", "uuid"),
    field("total", "decimal(9, 2)"),
    field("tags", { type: "map", key: "string", value: { type: "list", element: "fixed[4]" } }),
    field("where", { type: "struct", fields: [field("opens", "time")] }),
    field("shape", "geometry(srid:3857)"),
  ],
};
const METADATA = { "format-version": 2, "current-schema-id": 1, schemas: [CURRENT, OLD] };

const icebergRecord = (name, metadata_location) => ({
  Name: name,
  Parameters: { table_type: "ICEBERG", metadata_location },
  StorageDescriptor: {
    Location: "ice",
    Columns: [{ Name: "dropped", Type: "int", Parameters: { "iceberg.field.current": "false" } }],
  },
});

const columnsOf = async (rows, view) =>
  (
    await rows(`SELECT column_name, data_type FROM duckdb_columns() WHERE table_name = '${view}' ORDER BY column_index`)
  ).map((column) => Object.values(column).join(" "));

test.each([
  ["1.metadata.json", METADATA],
  ["1.gz.metadata.json", gzipSync(JSON.stringify(METADATA))],
  ["1.metadata.json.gz", gzipSync(JSON.stringify(METADATA))],
  ["v1.metadata.json", { "format-version": 1, schema: CURRENT }],
])("an Iceberg table has the columns of %s, not Glue's", async (name, content) => {
  const folder = writeFiles(scratch(), { [`ice/${name}`]: content });
  const { rows, tables } = await savedCatalog([icebergRecord("t", `ice/${name}`)], { folder });
  expect(await columnsOf(rows, "t")).toEqual([
    "Id BIGINT",
    "at TIMESTAMP WITH TIME ZONE",
    "ref UUID",
    "total DECIMAL(9,2)",
    "tags MAP(VARCHAR, BLOB[])",
    "where STRUCT(opens TIME)",
  ]);
  expect(tables[0]).toMatchObject({ partitions: [], notes: [{ code: "column-left-out" }, { code: "empty-table" }] });
});

test("a metadata file that is gone or damaged fails its table alone", async () => {
  const folder = writeFiles(scratch(), { "ice/good": METADATA, "ice/cut": "{", "ice/bad.gz": "x", "ice/bare": {} });
  const records = ["good", "gone", "cut", "bad.gz", "bare"].map((name, index) =>
    icebergRecord(`t${index}`, `ice/${name}`),
  );
  expect((await savedCatalog(records, { folder })).outcomes).toEqual({
    "db.t0": "built",
    "db.t1": "failed not-found",
    "db.t2": "failed invalid-metadata",
    "db.t3": "failed invalid-metadata",
    "db.t4": "failed invalid-metadata",
  });
});

test("a script with live tables loads without their extensions, and serves its other tables", async () => {
  const folder = writeFiles(scratch(), {
    "ice/1.metadata.json": METADATA,
    "plain/a": "5\n",
  });
  const delta = await deltaTable(join(folder, "delta"));
  delta.commit(0, protocol(), metaData({ day: "date", id: "integer" }, ["day"]));
  const records = [
    icebergRecord("ice", "ice/1.metadata.json"),
    deltaRecord("delta", "delta"),
    tableRecord({ name: "plain", location: "plain", format: "text" }),
  ];
  const snapshot = await savedCatalog(records, { folder, delta: "live", iceberg: "live" });
  const { run, rows } = await duckdb();
  await run("SET autoload_known_extensions = false");
  await run(withoutSetup(toSql(snapshot, {})));
  expect(await rows("FROM db.plain")).toEqual([{ id: 5 }]);
  expect(await columnsOf(rows, "delta")).toEqual(["id INTEGER", "day DATE"]);
  await expect(rows("FROM db.delta")).rejects.toThrow(/delta_scan/);
  await expect(rows("FROM db.ice")).rejects.toThrow(/iceberg_scan/);
});
