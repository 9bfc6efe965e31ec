import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { buildCatalog } from "../../../../src/index.ts";
import { inFile } from "../../../build/lakes.ts";
import { scratch } from "../../../support/duckdb.ts";
import { partitionRecord, tableRecord } from "../../../support/glue-records.ts";
import { savedCatalog, writeFiles } from "./catalog.ts";

const SOME = { id: "int", city: "string" };
const ALL = { id: "int", ssn: "string", city: "string" };

const table = (name, columns, fields = {}) =>
  tableRecord({
    name,
    columns,
    location: "csv",
    format: "text",
    serdeParameters: { "field.delim": "," },
    IsRegisteredWithLakeFormation: true,
    ...fields,
  });

test("a table that is read by position is skipped unless its record is known to have all columns", async () => {
  const folder = writeFiles(scratch(), {
    "csv/a": "1,078-05-1120,Bonn\n",
    "json/a": '{"id":1,"ssn":"x","city":"Bonn"}',
  });
  const counted = { parameters: { "glue_duckdb.column_count": "3" } };
  const regex = { format: "regex", serdeParameters: { "input.regex": "(.*),(.*),(.*)" } };
  const mixed = table("mixed", SOME, { format: "json", keys: { p: "int" } });
  const textPartition = partitionRecord(mixed, [1], "csv", table("any", SOME).StorageDescriptor);
  const { outcomes, rows } = await savedCatalog(
    [
      table("plain", SOME),
      table("quoted", SOME, { format: "csv", serdeParameters: {} }),
      table("by_index", SOME, { format: "parquet", serdeParameters: { "parquet.column.index.access": "true" } }),
      table("short_of_count", SOME, counted),
      table("short_of_groups", SOME, regex),
      mixed,
      table("counted", ALL, counted),
      table("grouped", ALL, regex),
      table("by_name", SOME, { format: "json", location: "json", serdeParameters: {} }),
    ],
    { folder, Partitions: [{ ...textPartition, TableName: "mixed" }] },
  );
  for (const name of ["plain", "quoted", "by_index", "short_of_count", "short_of_groups", "mixed"]) {
    expect(outcomes[`db.${name}`], name).toBe("skipped hidden-columns");
  }
  for (const name of ["counted", "grouped", "by_name"]) {
    expect(await rows(`SELECT city FROM db.${name}`)).toEqual([{ city: "Bonn" }]);
  }
});

test("a rebuild removes the view of a table that may now show hidden columns", async () => {
  const folder = writeFiles(scratch(), { "csv/a": "1,078-05-1120,Bonn\n" });
  const [out, records] = [join(folder, "catalog.duckdb"), join(folder, "glue.json")];
  function build(IsRegisteredWithLakeFormation) {
    const people = table("people", SOME, { IsRegisteredWithLakeFormation });
    const other = table("other", ALL, { IsRegisteredWithLakeFormation: false });
    writeFileSync(records, JSON.stringify({ DatabaseName: "db", TableList: [people, other] }));
    return buildCatalog({ out, glueJson: [records], cache: false });
  }
  await build(false);
  const { problems, changes } = await build(true);
  expect(problems).toMatchObject([{ table: "people", status: "failed", code: "hidden-columns" }]);
  expect(changes.dropped).toEqual([{ schema: "db", view: "people" }]);
  await expect(inFile(out, "FROM db.people")).rejects.toThrow(/does not exist/);
});
