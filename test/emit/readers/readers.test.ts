import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { sparkFormatOf } from "../../../src/discover/sources/glue/serdes/spark.ts";
import { typeSql } from "../../../src/duckdb/types.ts";
import { tableQuery } from "../../../src/emit/views/table-query.ts";
import { eachEngine } from "../../scenarios/each-engine.ts";
import { discoverLake } from "../../scenarios/lake.ts";
import { plainRows, sorted } from "../../scenarios/values.ts";
import { scratch } from "../../support/duckdb.ts";
import { projection } from "../../support/glue-records.ts";
import { asStreamed, CASES, expectedRows, lakeOf } from "./cases.ts";

const onEach = eachEngine();

async function tableOf(example) {
  const { tables, problems } = await discoverLake(lakeOf(example), scratch());
  expect(problems).toEqual([]);
  return {
    query: tableQuery(tables[0]),
    streamed: tableQuery(asStreamed(tables[0])),
    definition: tables[0].definition,
  };
}

test.each(CASES.map((example) => [example.title, example]))("%s", async (_, example) => {
  const { query, streamed, definition } = await tableOf(example);
  await onEach(async (db, version) => {
    const check = async (select, error) => {
      if (error) return expect(db.rows(select), version).rejects.toThrow(error);
      expect(sorted(plainRows(await db.rows(select), definition)), version).toEqual(sorted(expectedRows(example)));
    };
    await check(query, example.error);
    await check(streamed, example.error ?? example.streamed);
    if (example.error) return;
    const [{ count }] = await db.rows(`SELECT count(*)::INTEGER AS count FROM (${query})`);
    expect(count, version).toBe(example.rows.length);
    const typesOf = async (select) => (await db.rows(`DESCRIBE ${select}`)).map((column) => column.column_type);
    const declared = definition.columns.map((column) => `NULL::${typeSql(column.type)}`);
    expect(await typesOf(query), version).toEqual(await typesOf(`SELECT ${declared}`));
  });
});

describe.each([
  ["delimited", {}, "1\x01x\n"],
  ["delimited", { "escape.delim": "\\" }, "1\x01x\n"],
  ["csv", {}, "1,x\n"],
  ["regex", { "input.regex": "(.) (.)?" }, "1 x\n"],
  ["openx", {}, '{"id":1,"filename":"x"}'],
  ["cloudtrail", {}, '{"Records":[{"id":1,"filename":"x"}]}'],
])("%s %j", (kind, serde, data) => {
  test("binds without a file, and a filter on a key opens only that key's files", async () => {
    const keys = { p: "int" };
    const parameters = projection({ p: { type: "integer", range: "1,3" } });
    const files = { "p=1/a.gz": "no gzip", "p=2/a": data, "p=3/a.gz": "no gzip" };
    const columns = { id: "int", filename: "string" };
    const { query } = await tableOf({ name: "t", kind, serde, columns, keys, parameters, files });
    await onEach(async (db, version) => {
      for (const filter of ["p = 2", "p IN (2, 7) AND id = 1", "filename = 'x' AND p BETWEEN 2 AND 2"]) {
        expect(await db.rows(`FROM (${query}) WHERE ${filter}`), version).toEqual([{ id: 1, filename: "x", p: 2 }]);
      }
      await expect(db.rows(query), version).rejects.toThrow(/gzip/i);
    });
  });
});

test("a value that does not fit fails only queries that use its column", async () => {
  const columns = { id: "int", bad: "int" };
  const { query } = await tableOf({ name: "t", kind: "openx", columns, data: '{"id":1,"bad":"x"}' });
  await onEach(async (db) => expect(await db.rows(`SELECT id FROM (${query})`)).toEqual([{ id: 1 }]));
});

test("joined objects are cut apart wherever braces and quotes stand in them", async () => {
  const tricky = fc.string({ unit: fc.constantFrom(...'{}[]",\\ x'), maxLength: 6 });
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof({ maxDepth: 3 }, tricky, fc.array(tie("value"), { maxLength: 2 }), tie("object")),
    object: fc.dictionary(tricky, tie("value"), { maxKeys: 2 }),
  }));
  const objects = fc.sample(value, { seed: 1, numRuns: 300 }).map((v, id) => ({ id, v: { v } }));
  const data = objects.map((object) => JSON.stringify(object) + ["", " ", ",", ""][object.id % 4]).join("");
  const { query } = await tableOf({ name: "t", kind: "openx", columns: { id: "int", v: "string" }, data });
  const expected = objects.map(({ id, v }) => ({ id, v: JSON.stringify(v) }));
  await onEach(async (db, version) => expect(await db.rows(`FROM (${query}) ORDER BY id`), version).toEqual(expected));
});

describe("Spark's CSV with a backslash escape", () => {
  async function sparkQuery(data) {
    const lake = lakeOf({ name: "t", kind: "csv", columns: { a: "string", b: "string" }, data });
    const [table] = (await discoverLake(lake, scratch())).tables;
    return tableQuery({ ...table, definition: { ...table.definition, format: sparkFormatOf("csv") } });
  }

  test("gives back what Spark would write", async () => {
    const value = fc.string({ unit: fc.constantFrom(...'",\\ xé'), minLength: 1, maxLength: 5 });
    const rows = fc.sample(fc.record({ a: value, b: value }), { seed: 1, numRuns: 500 });
    const written = (cell) => (/[",]/.test(cell) ? `"${cell.replace(/["\\]/g, "\\$&")}"` : cell);
    const data = rows.map(({ a, b }, at) => `${written(a)},${written(b)}${["\n", "\r\n", ",surplus\r"][at % 3]}`);
    const query = await sparkQuery(`${data.join("")}short`);
    await onEach(async (db, version) =>
      expect(await db.rows(query), version).toEqual([...rows, { a: "short", b: null }]),
    );
  });

  test.each(['1,"open\n2,x\n', '"open,x\n2,x\n', '1,"open', '1,"C:\\"\n'])("fails on %j", async (rest) => {
    const query = `SELECT count(*) FROM (${await sparkQuery(`0,x\n${rest}`)})`;
    await onEach((db, version) => expect(db.rows(query), version).rejects.toThrow(/quote that is not closed/));
  });
});

test("a line over the limit is an error", async () => {
  const data = `1\n${"x".repeat(33 * 1024 * 1024)}\n3\n`;
  const { query } = await tableOf({ name: "t", kind: "delimited", columns: { id: "int" }, data });
  await onEach((db, version) => expect(db.rows(query), version).rejects.toThrow(/line size|full read/i));
});
