import fc from "fast-check";
import { expect, test } from "vitest";
import { typeSql } from "../../src/duckdb/types.ts";
import { describeType, formatHiveType, parseHiveType } from "../../src/model/hive-types.ts";
import { duckdb } from "../support/duckdb.ts";

const nested = (depth) => `${"array<".repeat(depth)}int${">".repeat(depth)}`;

test.each([
  ["array < struct < k: string>>", "STRUCT(k VARCHAR)[]"],
  ["MAP<STRING,\r\n  ARRAY<Decimal( 12 , 2 )>>", "MAP(VARCHAR, DECIMAL(12,2)[])"],
  ["decimal", "DECIMAL(10,0)"],
  ["decimal(7)", "DECIMAL(7,0)"],
  ["double  precision", "DOUBLE"],
  ["long", "BIGINT"],
  ["varchar", "VARCHAR"],
  ["timestamp(3)", "TIMESTAMP"],
  ["struct<UserId:int,`Kept`:int>", "STRUCT(userid INTEGER, Kept INTEGER)"],
  ["struct<a:b:int>", 'STRUCT("a:b" INTEGER)'],
  ["struct<x-id:decimal(3,1),unit price:char(2)>", 'STRUCT("x-id" DECIMAL(3,1), "unit price" VARCHAR)'],
  ["struct<`a``<,>`:binary>", 'STRUCT("a`<,>" BLOB)'],
])("%j is %s in DuckDB", async (text, expected) => {
  const { rows } = await duckdb();
  const [column] = await rows(`DESCRIBE SELECT NULL::${typeSql(parseHiveType(text))}`);
  expect(column.column_type).toBe(expected);
});

test.each([
  ...["", "strng", "array<int", "array<int>>", "map<int>", "struct<int>", "struct<a:int,>", "constructor"],
  ...["decimal(39,0)", "decimal(2,3)", "decimal(0)", "varchar(0)", "int(11)"],
])("%j is invalid", (text) => {
  expect(() => parseHiveType(text)).toThrow(expect.objectContaining({ code: "invalid-type" }));
});

test.each(["void", "array<null>", "struct<>", "struct<a:int,A:int>", "uniontype<int,string>", "interval_day_time"])(
  "%s is well formed but cannot be read",
  (text) => {
    expect(() => parseHiveType(text)).toThrow(expect.objectContaining({ name: "UnsupportedError" }));
  },
);

test("a type that Hive lacks is written as its nearest, and described as it is", () => {
  const type = parseHiveType("map<uuid,array<timestamptz>>");
  expect(formatHiveType(type)).toBe("map<string,array<timestamp>>");
  expect(describeType(type)).toBe("map<uuid,array<timestamptz>>");
});

test("types nest 32 levels deep and no further", () => {
  expect(formatHiveType(parseHiveType(nested(32)))).toBe(nested(32));
  for (const depth of [33, 500_000]) expect(() => parseHiveType(nested(depth))).toThrow(/more than 32 levels/);
});

test("a formatted type parses back to itself", () => {
  const { type } = fc.letrec((tie) => ({
    type: fc.oneof(
      { maxDepth: 4 },
      fc.record({ kind: fc.constantFrom("int", "string", "timestamp", "binary", "float") }),
      fc.record({ kind: fc.constantFrom("char", "varchar"), length: fc.integer({ min: 1, max: 255 }) }),
      fc.record({ kind: fc.constant("decimal"), precision: fc.integer({ min: 9, max: 38 }), scale: fc.nat(9) }),
      fc.record({ kind: fc.constant("array"), element: tie("type") }),
      fc.record({ kind: fc.constant("map"), key: tie("type"), value: tie("type") }),
      fc.record({
        kind: fc.constant("struct"),
        fields: fc.uniqueArray(fc.record({ name: fc.string({ minLength: 1 }), type: tie("type") }), {
          minLength: 1,
          maxLength: 3,
          selector: (field) => field.name.toLowerCase(),
        }),
      }),
    ),
  }));
  fc.assert(
    fc.property(type, (value) => void expect(parseHiveType(formatHiveType(value))).toEqual(value)),
    { seed: 1, numRuns: 300 },
  );
});
