// Every Parquet file type under every column type, with filters, on each DuckDB and against Trino.
import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { tableQuery } from "../../src/emit/views/table-query.ts";
import { cannotRead, checkPair, FILE_TYPES, matrixOf } from "../emit/readers/parquet-matrix.ts";
import { eachEngine } from "../scenarios/each-engine.ts";
import { plainRows } from "../scenarios/values.ts";
import { scratch } from "../support/duckdb.ts";
import { trinoForTests } from "./support/trino.ts";

/** Where Trino 434 gives something that is not the file's value. */
const TRINO_CHANGES = [
  // It takes an integer's bits for a float's, and its digits for a decimal's: 1 becomes 1.4e-45 and 0.01.
  ...["int8", "int32", "int64", "uint64", "decimal_whole"].map((fileType) => `${fileType} as float`),
  ...["int8", "int32"].map((fileType) => `${fileType} as decimal(10,2)`),
  "decimal_whole as date",
  // The largest unsigned number becomes -1.
  ...["tinyint", "int", "bigint", "date"].map((columnType) => `uint64 as ${columnType}`),
  // It decodes the 16 bytes as UTF-8.
  "uuid as string",
];

const onEach = eachEngine();

describe.each([
  ["top", "unknown", "UTC"],
  ["top", "known", "America/New_York"],
  ["nested", "unknown", "Asia/Tokyo"],
])("at the %s level, with %s file types, in %s", (shape, how, zone) => {
  test.each(Object.keys(FILE_TYPES))("%s gives its values or raises", async (fileType) => {
    const pairs = await matrixOf(scratch(), shape, [fileType]);
    await onEach(async (db, version) => {
      await db.run(`SET TimeZone = '${zone}'`);
      for (const pair of pairs) await checkPair(db, version, pair, how);
    });
  });
});

describe("what Trino reads", () => {
  const trino = trinoForTests();

  test.each(Object.keys(FILE_TYPES))("of %s, we read alike", async (fileType) => {
    for (const { record, path, columnType, tables } of await matrixOf(scratch(), "top", [fileType])) {
      const location = `s3://lake/${fileType}/`;
      trino.aws.put(`${location}a`, readFileSync(path));
      trino.addTable({ ...record, StorageDescriptor: { ...record.StorageDescriptor, Location: location } }, []);
      const theirs = await trino.rows(`SELECT * FROM d."${record.Name}"`).catch((error) => {
        // Anything else would be a fault of this test.
        expect.soft(error.message).toMatch(/Parquet|Unsupported|overflow|Cannot cast|out of range/i);
      });
      if (!theirs) continue;
      const { definition } = tables.built;
      const pair = `${fileType} as ${columnType}`;
      await onEach(async (db, version) => {
        const ours = await db.rows(tableQuery(tables.built)).then(
          (rows) => plainRows(rows, definition),
          (error) => error.message,
        );
        const comparison = expect.soft(ours, `${pair} on ${version}: ${JSON.stringify([theirs, ours])}`);
        const differs = TRINO_CHANGES.includes(pair) || cannotRead({ fileType, columnType }, version);
        (differs ? comparison.not : comparison).toEqual(plainRows(theirs, definition));
      });
    }
  });
});
