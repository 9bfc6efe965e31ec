// File types by column types. A pair gives the values that `reads` lists for it, or else must raise.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { discover } from "../../../src/discover/discover.ts";
import { readFooter } from "../../../src/discover/metadata/parquet/footer.ts";
import { tableQuery } from "../../../src/emit/views/table-query.ts";
import { localStore } from "../../../src/storage/local-store.ts";
import { quote } from "../../support/duckdb.ts";
import { tableRecord } from "../../support/glue-records.ts";
import * as files from "./parquet-files.ts";

const { BYTES, DATE, DOUBLE, decimal, INT32, INT64, scalar, TEXT, timestamp } = files;

/** Each column type, with constants to compare it with. They lie on and between the files' values. */
export const COLUMN_TYPES = {
  boolean: ["true"],
  tinyint: ["2"],
  int: ["2", "20526"],
  bigint: ["2", "1773479107123"],
  float: ["2.4::FLOAT", "2.5::FLOAT"],
  double: ["2.4::DOUBLE", "2.5::DOUBLE", "2.500000001::DOUBLE"],
  "decimal(10,2)": ["1.15::DECIMAL(10,2)", "2.4::DECIMAL(10,2)"],
  "decimal(30,0)": ["2::DECIMAL(30,0)"],
  string: ["'2'", "'2026-03-14 12'"],
  binary: ["'2'::BLOB"],
  date: ["DATE '2026-03-14'"],
  timestamp: ["TIMESTAMP '2026-03-14 12:00'", "TIMESTAMP '2026-03-14 09:05:07.123'"],
};

const each = (types, values) => Object.fromEntries(types.map((type) => [type, values]));
const whole = (...numbers) => ({
  ...each(["tinyint", "int", "bigint", "decimal(30,0)", "string"], numbers.map(String)),
  ...each(
    ["float", "double"],
    numbers.map((number) => `${number}.0`),
  ),
  "decimal(10,2)": numbers.map((number) => `${number}.00`),
});
const DAYS = ["1970-01-02", "1970-01-03", "1970-01-04"];
const MOMENT = "2026-03-14 09:05:07.123";
const MILLIS = 1773479107123n;
const moment = (unit, perMilli, zoned) => ({
  type: timestamp(unit, zoned),
  values: [MILLIS * perMilli],
  reads: {
    timestamp: [MOMENT],
    string: [zoned ? `${MOMENT}+00` : MOMENT],
    bigint: [String(MILLIS * perMilli)],
  },
  needsFooter: ["bigint", "string"],
});
const textual = (values, reads = {}) => ({ type: TEXT, values, reads: { string: values, binary: values, ...reads } });
const annotated = (type, converted_type) => scalar({ type, converted_type });
const UUID = "00112233-4455-6677-8899-aabbccddeeff";

/** `needsFooter` lists the column types that may raise where the build has not read the file's footer. */
export const FILE_TYPES = {
  boolean: {
    type: scalar({ type: "BOOLEAN" }),
    values: [true],
    reads: each(["boolean", "string"], ["true"]),
    needsFooter: ["string"],
  },
  int8: { type: annotated("INT32", "INT_8"), values: [1, 2, 3], reads: { ...whole(1, 2, 3), date: DAYS } },
  int32: { type: INT32, values: [1, 2, 3], reads: { ...whole(1, 2, 3), date: DAYS } },
  int64: { type: INT64, values: [1n, 2n, 3n], reads: { ...whole(1, 2, 3), date: DAYS } },
  int64_long: {
    type: INT64,
    values: [MILLIS],
    reads: { ...each(["bigint", "decimal(30,0)", "string"], [String(MILLIS)]), double: [`${MILLIS}.0`] },
  },
  int64_odd: {
    type: INT64,
    values: [2n ** 53n + 1n],
    reads: each(["bigint", "decimal(30,0)", "string"], ["9007199254740993"]),
  },
  uint64: {
    type: annotated("INT64", "UINT_64"),
    values: [2n ** 64n - 1n],
    reads: each(["decimal(30,0)", "string"], ["18446744073709551615"]),
  },
  float: {
    type: scalar({ type: "FLOAT" }),
    values: [1.25, 2.5],
    reads: { ...each(["float", "double", "string"], ["1.25", "2.5"]), "decimal(10,2)": ["1.25", "2.50"] },
    needsFooter: ["string"],
  },
  double: {
    type: DOUBLE,
    values: [19.99, 2.5],
    reads: { ...each(["double", "string"], ["19.99", "2.5"]), "decimal(10,2)": ["19.99", "2.50"] },
    needsFooter: ["string"],
  },
  double_whole: {
    type: DOUBLE,
    values: [1, 20],
    reads: { ...whole(1, 20), string: ["1.0", "20.0"] },
    needsFooter: ["string"],
  },
  decimal_whole: { type: decimal(9, 0), values: [1n, 20n], reads: whole(1, 20), needsFooter: ["string"] },
  decimal_tenths: {
    type: decimal(5, 1),
    values: [11n, 12n],
    // A decimal of another scale is rounded to the column's, as Athena does.
    reads: {
      ...each(["double", "string"], ["1.1", "1.2"]),
      "decimal(10,2)": ["1.10", "1.20"],
      "decimal(30,0)": ["1", "1"],
    },
    needsFooter: ["string"],
  },
  text: textual(["o'x", "NULL", ""]),
  text_escape: { type: TEXT, values: ["a\\x41b"], reads: { string: ["a\\x41b"], binary: ["a\\x5Cx41b"] } },
  text_digits: textual(["1", "20"], { ...whole(1, 20), float: undefined }),
  text_fraction: textual(["2.5"], { double: ["2.5"], "decimal(10,2)": ["2.50"] }),
  text_day: textual(["2026-03-14"], { date: ["2026-03-14"], timestamp: ["2026-03-14 00:00:00"] }),
  text_offset: textual(["2026-03-14 23:30:00+09"]),
  bytes: { type: BYTES, values: [Buffer.from("é")], reads: { string: ["é"], binary: ["\\xC3\\xA9"] } },
  json: {
    type: annotated("BYTE_ARRAY", "JSON"),
    values: [[1, 2]],
    reads: each(["string", "binary"], ["[1,2]"]),
    needsFooter: Object.keys(COLUMN_TYPES),
  },
  uuid: {
    type: scalar({ type: "FIXED_LEN_BYTE_ARRAY", type_length: 16, logical_type: { type: "UUID" } }),
    values: [UUID],
    reads: { string: [UUID], binary: ["\\x00\\x11\\x223DUfw\\x88\\x99\\xAA\\xBB\\xCC\\xDD\\xEE\\xFF"] },
    needsFooter: ["string"],
  },
  date: {
    type: DATE,
    values: [20526],
    reads: { ...each(["date", "string"], ["2026-03-14"]), timestamp: ["2026-03-14 00:00:00"] },
    needsFooter: ["string"],
  },
  time: {
    type: annotated("INT64", "TIME_MICROS"),
    values: [3_600_000_000n],
    reads: { string: ["01:00:00"], bigint: ["3600000000"] },
    needsFooter: ["string", "bigint"],
  },
  millis: moment("MILLIS", 1n, false),
  micros: moment("MICROS", 1000n, false),
  nanos: moment("NANOS", 1_000_000n, false),
  millis_utc: moment("MILLIS", 1n, true),
  micros_utc: moment("MICROS", 1000n, true),
  nanos_utc: moment("NANOS", 1_000_000n, true),
};
FILE_TYPES.text.reads.binary = ["o\\x27x", "NULL", ""];

/** Where in the column `v` the pair stands. */
export const SHAPES = {
  top: { stored: (type) => type, declared: (type) => type, wrap: (value) => value, leaf: "v" },
  list: { stored: files.listOf, declared: (type) => `array<${type}>`, wrap: (value) => [value], leaf: "v[1]" },
  nested: {
    stored: (type) => files.listOf(files.structOf({ M: files.mapOf(type) })),
    declared: (type) => `array<struct<m:map<string,${type}>,absent:int>>`,
    wrap: (value) => [{ M: new Map([["k", value]]) }],
    leaf: "v[1].m['k']",
  },
};

/** Writes a file of each type, with a NULL after its values, and gives a Glue table over it for each column type. */
export async function matrixOf(folder, shapeName, fileTypes = Object.keys(FILE_TYPES)) {
  const shape = SHAPES[shapeName];
  const pairs = fileTypes.flatMap((fileType) => {
    const { type, values, reads, needsFooter = [] } = FILE_TYPES[fileType];
    const path = join(folder, shapeName, fileType, "a");
    const bytes = files.parquetBytes({ v: [shape.stored(type), [...values, null].map(shape.wrap)] });
    files.writeFile(path, bytes);
    return Object.keys(COLUMN_TYPES).map((columnType, index) => {
      const record = tableRecord({
        DatabaseName: "d",
        name: `${shapeName}_${fileType}_${index}`,
        location: join(path, ".."),
        columns: { v: shape.declared(columnType) },
      });
      const expected = reads[columnType] && [...reads[columnType], null];
      return {
        fileType,
        columnType,
        shape,
        path,
        size: bytes.length,
        record,
        expected,
        needsFooter: needsFooter.includes(columnType),
      };
    });
  });
  const catalog = join(folder, `${shapeName}.json`);
  writeFileSync(catalog, JSON.stringify({ TableList: pairs.map(({ record }) => record) }));
  const { tables } = await discover({ glueJson: [catalog], cache: false });
  return Promise.all(
    pairs.map(async (pair) => {
      const table = tables.find(({ view }) => view === pair.record.Name);
      const { fields } = await readFooter({ ...pair, modified: 0 }, localStore);
      const reading = { format: { kind: "parquet", fileTypes: fields } };
      const known = { ...table, partitions: table.partitions.map((partition) => ({ ...partition, reading })) };
      return { ...pair, tables: { built: table, known, unknown: files.withoutFooters(table) } };
    }),
  );
}

/** DuckDB before 2.0 drops the last three digits of a zoned timestamp. */
export const cannotRead = ({ fileType, columnType }, version) =>
  fileType === "nanos_utc" && columnType === "bigint" && version < "DuckDB 2";

/** Checks one pair's values or error, and that filters keep the rows that they are true for. `how` is a key of `tables`. */
export async function checkPair(db, version, pair, how) {
  const { columnType, shape } = pair;
  const expected = cannotRead(pair, version) ? undefined : pair.expected;
  const label = `${pair.fileType} as ${columnType}, ${how}, on ${version}`;
  const from = `(${tableQuery(pair.tables[how])})`;
  const filters = COLUMN_TYPES[columnType].flatMap((constant) =>
    ["<", "=", ">"].map((operator) => `${shape.leaf} ${operator} ${constant}`),
  );
  const truths = filters.map((filter) => `coalesce(${filter}, false)`);
  const rows = await db
    .rows(`SELECT ${shape.leaf}::VARCHAR AS value, [${truths}] AS truths FROM ${from}`)
    .catch((error) => error);
  const excused = how === "unknown" && pair.needsFooter;
  if (rows instanceof Error) {
    if (excused) return;
    expect.soft(expected, `${label}: ${rows.message}`).toBeUndefined();
    expect.soft(rows.message, label).toContain(pair.path);
    expect.soft(rows.message, label).toMatch(/column "?v/);
    return;
  }
  expect
    .soft(
      rows.map(({ value }) => value),
      label,
    )
    .toEqual(expected);
  // DuckDB pushes no filter into a list.
  if (shape !== SHAPES.top) return;
  const counts = filters.map((filter) => `(SELECT count(*)::INT FROM query(getvariable('source')) WHERE ${filter})`);
  const [{ kept }] = await db.rows(`SET VARIABLE source = ${quote(`FROM ${from}`)}; SELECT [${counts}] AS kept`);
  expect
    .soft(kept, `${label}: ${filters}`)
    .toEqual(filters.map((_, at) => rows.filter((row) => row.truths[at]).length));
}
