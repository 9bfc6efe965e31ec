// Parquet files with any physical type and annotation, and Glue tables over them.
import { mkdirSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parquetWriteBuffer } from "hyparquet-writer";
import { expect } from "vitest";
import { discover } from "../../../src/discover/discover.ts";
import { LARGE_FILE_BYTES } from "../../../src/discover/metadata/parquet/file-types.ts";
import { tableQuery } from "../../../src/emit/views/table-query.ts";
import { tableRecord } from "../../support/glue-records.ts";

const optional = (name, element) => ({ name, repetition_type: "OPTIONAL", ...element });

/** Each gives the schema elements of a column with this name. */
export const scalar = (element) => (name) => [optional(name, element)];
export const listOf = (item) => (name) => [
  optional(name, { converted_type: "LIST", num_children: 1 }),
  { name: "list", repetition_type: "REPEATED", num_children: 1 },
  ...item("element"),
];
export const structOf = (fields) => (name) => [
  optional(name, { num_children: Object.keys(fields).length }),
  ...Object.keys(fields).flatMap((field) => fields[field](field)),
];
export const mapOf = (item) => (name) => [
  optional(name, { converted_type: "MAP", num_children: 1 }),
  { name: "key_value", repetition_type: "REPEATED", num_children: 2 },
  { name: "key", repetition_type: "REQUIRED", type: "BYTE_ARRAY", converted_type: "UTF8" },
  ...item("value"),
];

export const INT32 = scalar({ type: "INT32" });
export const INT64 = scalar({ type: "INT64" });
export const DOUBLE = scalar({ type: "DOUBLE" });
export const BYTES = scalar({ type: "BYTE_ARRAY" });
export const TEXT = scalar({ type: "BYTE_ARRAY", converted_type: "UTF8" });
export const DATE = scalar({ type: "INT32", converted_type: "DATE" });
export const decimal = (precision, scale) => scalar({ type: "INT64", converted_type: "DECIMAL", precision, scale });
export const timestamp = (unit, isAdjustedToUTC) =>
  scalar({ type: "INT64", logical_type: { type: "TIMESTAMP", unit, isAdjustedToUTC } });

/** `columns` is `{ name: [type, values] }`. */
export function parquetBytes(columns, options = {}) {
  const names = Object.keys(columns);
  const schema = [{ name: "root", num_children: names.length }, ...names.flatMap((name) => columns[name][0](name))];
  const columnData = names.map((name) => ({ name, data: columns[name][1] }));
  return Buffer.from(parquetWriteBuffer({ schema, columnData, ...options }));
}

/** A file of INT96 times, each a Julian day and nanoseconds. The writer has no such type, so 12 plain bytes are retyped. */
export function int96File(times, fieldId = undefined) {
  const values = times.map(([day, nanoseconds]) => {
    const bytes = Buffer.alloc(12);
    bytes.writeBigInt64LE(nanoseconds);
    bytes.writeInt32LE(day, 8);
    return bytes;
  });
  const type = scalar({ type: "FIXED_LEN_BYTE_ARRAY", type_length: 12, field_id: fieldId });
  const bytes = parquetBytes({ v: [type, values] }, { statistics: false });
  const footer = bytes.subarray(-8 - bytes.readUInt32LE(bytes.length - 8));
  // In Thrift's compact form, a first field that holds the type 7 or 3.
  const [fixedLength, int96] = [Buffer.from([0x15, 14]), Buffer.from([0x15, 6])];
  for (let at = footer.indexOf(fixedLength); at >= 0; at = footer.indexOf(fixedLength)) int96.copy(footer, at);
  return bytes;
}

export function writeFile(path, bytes) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, bytes);
}

/** DuckDB tells a file's versions apart by their times, so this moves the time on. */
export function overwrite(path, bytes) {
  const later = statSync(path).mtimeMs / 1000 + 60;
  writeFileSync(path, bytes);
  utimesSync(path, later, later);
}

/** The same file made large, by bytes before its footer that nothing points to. */
export function enlarged(bytes) {
  const footer = bytes.length - 8 - bytes.readUInt32LE(bytes.length - 8);
  return Buffer.concat([bytes.subarray(0, footer), Buffer.alloc(LARGE_FILE_BYTES), bytes.subarray(footer)]);
}

/** Writes `files`, by path, under `folder`/t, and discovers the Glue table `d.t` over them. */
export async function parquetTable(folder, columns, files, options = {}) {
  const location = join(folder, "t");
  for (const name of Object.keys(files)) writeFile(join(location, name), files[name]);
  const catalog = join(folder, "glue.json");
  writeFileSync(catalog, JSON.stringify(tableRecord({ DatabaseName: "d", name: "t", location, columns })));
  const { tables } = await discover({ glueJson: [catalog], cache: false, ...options });
  return tables[0];
}

/** The table as a build that may read no object has it, and as a format 1 catalog does. */
export const withoutFooters = (table) => ({
  ...table,
  partitions: table.partitions.map(({ reading: _reading, ...partition }) => partition),
});

/** Gives a check that the texts of `select` are `gives` in two zones, or that the query fails with a message that matches it. */
export function checkerOn(onEach) {
  return async (table, { select = "v", where = "true", gives }) => {
    const query = `SELECT (${select})::VARCHAR AS value FROM (${tableQuery(table)}) WHERE ${where}`;
    await onEach(async (db, version) => {
      for (const zone of ["UTC", "Asia/Tokyo"]) {
        const values = db.rows(`SET TimeZone = '${zone}'; ${query}`).then((rows) => rows.map(({ value }) => value));
        const label = `${version} in ${zone}`;
        if (gives instanceof RegExp) await expect(values, label).rejects.toThrow(gives);
        else expect(await values, label).toEqual(gives);
      }
    });
  };
}
