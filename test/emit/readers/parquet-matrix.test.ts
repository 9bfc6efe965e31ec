// A part of the matrix. test/interop/parquet-types.test.ts runs all of it, and compares it with Trino.
import { describe, test } from "vitest";
import { eachEngine } from "../../scenarios/each-engine.ts";
import { scratch } from "../../support/duckdb.ts";
import { checkPair, matrixOf } from "./parquet-matrix.ts";

const onEach = eachEngine();

describe.each([
  ["top", "unknown", "UTC", ["int64", "double", "decimal_tenths", "text", "date", "nanos_utc"]],
  ["top", "known", "Asia/Tokyo", ["int32", "float", "millis", "micros_utc"]],
  ["list", "unknown", "UTC", ["int32", "text_digits"]],
  ["list", "known", "Asia/Tokyo", ["int32", "json"]],
  ["nested", "unknown", "America/New_York", ["double", "text_offset", "micros_utc"]],
])("at the %s level, with %s file types, in %s", (shape, how, zone, fileTypes) => {
  test.each(fileTypes)("%s under every column type", async (fileType) => {
    const pairs = await matrixOf(scratch(), shape, [fileType]);
    await onEach(async (db, version) => {
      await db.run(`SET TimeZone = '${zone}'`);
      for (const pair of pairs) await checkPair(db, version, pair, how);
    });
  });
});
