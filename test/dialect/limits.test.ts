import { expect, test } from "vitest";
import { duckdb } from "../support/duckdb.ts";
import { translated } from "./sample.ts";

const times = (count, part, separator) => Array.from({ length: count }, (_, index) => part(index)).join(separator);
const nested = (count, around, innermost) => (count === 0 ? innermost : around(nested(count - 1, around, innermost)));

test.each([
  ["characters", `SELECT '${"x".repeat(1_100_000)}'`, /number of characters is past the limit of 1,048,576/],
  ["brackets", `SELECT ${"(".repeat(5000)}1${")".repeat(5000)}`, /nesting of brackets is past the limit of 200/],
  [
    "WITH queries",
    `WITH ${times(1001, (at) => `t${at} AS (TABLE x)`, ", ")} TABLE x`,
    /WITH queries is past the limit of 1,000/,
  ],
  ["a regular expression", `SELECT regexp_like('', '${"a".repeat(20_001)}')`, /past the limit of 20,000/],
  ["a chain of operators", `SELECT ${times(500, () => "1", " + ")}`, /depth of an expression is past the limit of 400/],
  ["a chain longer than the stack", `SELECT ${"NOT ".repeat(20_000)}true`, /depth of an expression/],
  [
    "WITH queries that each read the last twice",
    `WITH t0 AS (SELECT 1 AS n), ${times(40, (at) => `t${at + 1} AS (SELECT a.n FROM t${at} a, t${at} b)`, ", ")} TABLE t40`,
    /number of tables read is past the limit of 10,000/,
  ],
])("refuses %s past the limit", (_, text, message) => {
  expect(() => translated(text)).toThrow(message);
});

test.each([
  ["1,000 ORs", `SELECT ${times(1000, (at) => `n = ${at}`, " OR ")} FROM (VALUES 999) AS t(n)`, true],
  [
    "150 bracketed ORs",
    `SELECT ${nested(150, (inner) => `(${inner} OR n = 1)`, "false")} FROM (VALUES 1) AS t(n)`,
    true,
  ],
  ["500 UNIONs", `SELECT max(n) FROM (${times(500, (at) => `SELECT ${at} AS n`, " UNION ALL ")})`, 499],
  ["2,000 rows of VALUES", `SELECT max(n) FROM (VALUES ${times(2000, (at) => `(${at}, 'a')`, ", ")}) AS t(n, s)`, 1999],
])("runs %s", async (_, text, value) => {
  const db = await duckdb();
  expect((await db.rows(translated(text).sql)).map(Object.values)).toEqual([[value]]);
});

test("a function that mentions its argument several times does not multiply the text", () => {
  const lengthAt = (depth) =>
    translated(`SELECT ${nested(depth, (inner) => `trim(upper(${inner}))`, "s")} FROM sample`).sql.length;
  expect(lengthAt(40)).toBeLessThan(2.5 * lengthAt(20));
});
