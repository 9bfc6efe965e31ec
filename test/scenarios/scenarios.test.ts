import { expect, test } from "vitest";
import { toSql, withoutSetup } from "../../src/emit/catalog/script.ts";
import { tableQuery } from "../../src/emit/views/table-query.ts";
import { scratch } from "../support/duckdb.ts";
import { eachEngine } from "./each-engine.ts";
import { discoverLake, readScenario, SCENARIOS } from "./lake.ts";
import { plainRows, sorted } from "./values.ts";

const onEach = eachEngine();

test.each(SCENARIOS)("%s", async (name) => {
  const { expected, ...lake } = readScenario(name);
  const snapshot = await discoverLake(lake, scratch());

  const problems = Object.entries(expected).flatMap(([table, { problem }]) => (problem ? [[table, problem]] : []));
  expect(
    Object.fromEntries(snapshot.problems.map(({ database, table, code }) => [`${database}.${table}`, code])),
    JSON.stringify(snapshot.problems),
  ).toEqual(Object.fromEntries(problems));
  expect(snapshot.tables.length + problems.length).toBe(Object.keys(expected).length);

  await onEach((db) => db.run(`ATTACH ':memory:' AS "${name}"; USE "${name}"; ${withoutSetup(toSql(snapshot, {}))}`));
  for (const table of snapshot.tables) {
    const view = `${table.schema}.${table.view}`;
    const { rows, sql, error, notes = [] } = expected[view];
    expect(
      table.notes.map((note) => note.code),
      view,
    ).toEqual(notes);
    if (sql) expect(tableQuery(table)).toContain(sql);
    else if (error) await onEach((db) => expect(db.rows(`FROM ${view}`)).rejects.toThrow(error));
    else {
      await onEach(async (db, version) => {
        const found = plainRows(await db.rows(`FROM ${view}`), table.definition);
        expect(sorted(found), `${view} on ${version}`).toEqual(sorted(rows));
      });
    }
  }
});
