import { createHash } from "node:crypto";
import { expect, test } from "vitest";
import { DUCKDB, DUCKDB_IN_MILLISECONDS } from "../../../src/verify/checksum/dialects.ts";
import { readable, spell } from "../../../src/verify/checksum/spelling.ts";
import { parseValueType } from "../../../src/verify/checksum/value-types.ts";
import { eachEngine } from "../../scenarios/each-engine.ts";
import { VALUES } from "./values.ts";

const onEach = eachEngine();

async function spelt(db, value, style) {
  const [{ type }] = await db.rows(`SELECT typeof(${value}) AS type`);
  const spelling = spell("v", parseValueType(type), { dialect: DUCKDB, ...style });
  const query = `SELECT s, ${DUCKDB.hash("s")}::VARCHAR AS hash FROM (SELECT ${spelling} AS s FROM (SELECT ${value} AS v))`;
  return (await db.rows(query))[0];
}

test("no two values share a spelling", () => {
  expect(new Set(VALUES.map(([, , spelling]) => spelling)).size).toBe(VALUES.length);
});

test.each(VALUES)("%s", (value, _, spelling) =>
  onEach(async (db, version) => {
    const hash = String(BigInt(`0x${createHash("md5").update(spelling).digest("hex").slice(0, 15)}`));
    expect(await spelt(db, value), version).toEqual({ s: spelling, hash });
  }),
);

test.each([
  ["TIMESTAMP '2026-12-31 23:59:59.9995'", "2027-01-01 00:00:00"],
  ["TIMESTAMP '1969-12-31 23:59:59.001499'", "1969-12-31 23:59:59.001"],
  ["[TIMESTAMPTZ '1969-12-31 23:59:59.0015+00']", "[1969-12-31 23:59:59.002]"],
])("%s is rounded half up to milliseconds", (value, rounded) =>
  onEach(async (db) => {
    expect(readable((await spelt(db, value, { dialect: DUCKDB_IN_MILLISECONDS })).s)).toBe(rounded);
  }),
);

test("rough doubles forget the order of a sum, and keep the tenth digit", () =>
  onEach(async (db) => {
    const rough = async (value) => (await spelt(db, value, { roughDoubles: true })).s;
    expect(await rough("-(0.1::DOUBLE + 0.2 + 0.3)")).toBe(await rough("-(0.3::DOUBLE + 0.2 + 0.1)"));
    expect(await rough("9.000000001::DOUBLE")).not.toBe(await rough("9::DOUBLE"));
  }));

test("a readable spelling leaves text alone", () => {
  expect(readable("('~0 it''s 1:00.0', ~4609434218613702656, 10.00, 09:05:00.250000)")).toBe(
    "('~0 it''s 1:00.0', 1.5, 10.00, 09:05:00.25)",
  );
});
