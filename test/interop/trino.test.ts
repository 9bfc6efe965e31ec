// Trino and our views read the same Glue records and the same bytes, and all rows are compared.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { tableQuery } from "../../src/emit/views/table-query.ts";
import { asStreamed, CASES, lakeOf } from "../emit/readers/cases.ts";
import { damagedFiles, isExcused } from "../emit/readers/damaged-files.ts";
import { randomTables } from "../emit/readers/random-tables.ts";
import { eachEngine } from "../scenarios/each-engine.ts";
import { discoverLake, readScenario, SCENARIOS, writeObjects } from "../scenarios/lake.ts";
import { plainRows, sorted } from "../scenarios/values.ts";
import { scratch } from "../support/duckdb.ts";
import { ENGINES } from "../support/engines.ts";
import { trinoForTests } from "./support/trino.ts";

const SEEDS = [1, 2, 3];
const FORMATS_PAGE = readFileSync(new URL("../../docs/formats.md", import.meta.url), "utf8");
const DOCUMENTED = FORMATS_PAGE.split("## Differences from Athena")[1]
  .split("\n")
  .map((row) => row.split("|")[1]?.trim());
/** A reason that starts so is a limit of Trino's. Any other names a documented difference from Athena. */
const TRINO_CANNOT_TELL = /^Trino/;

const onEach = eachEngine();
const trino = trinoForTests();

/** Gives the lake to Trino, and returns our tables of it. */
async function share(lake) {
  const objects = scratch();
  await writeObjects(lake.files, objects, "s3://");
  for (const bucket of new Set(Object.keys(lake.files).map((key) => key.split("/")[0]))) {
    trino.aws.putFolder(`s3://${bucket}/`, join(objects, bucket));
  }
  for (const table of lake.tables) {
    const partitions = lake.partitions?.filter((partition) => partition.TableName === table.Name);
    trino.addTable(table, partitions ?? []);
  }
  return (await discoverLake(lake, scratch())).tables;
}

const FAILS = "the query fails";

/** Both give the same rows, or both fail; or they differ, and `difference` is a row of the docs' table. */
async function compare(table, difference) {
  const { definition } = table;
  let complaint = "";
  const theirs = await trino.rows(`SELECT * FROM "${definition.database}"."${definition.name}"`).then(
    (rows) => sorted(plainRows(rows, definition)),
    (error) => {
      complaint = error.message;
      return FAILS;
    },
  );
  if (difference) expect(DOCUMENTED).toContain(difference);
  await onEach(async (db, version) => {
    const ours = await db.rows(tableQuery(table)).then(
      (rows) => sorted(plainRows(rows, definition)),
      () => FAILS,
    );
    const label = `${definition.name} on ${version} ${complaint}`;
    if (difference) expect(ours, label).not.toEqual(theirs);
    else expect(ours, label).toEqual(theirs);
  });
  return theirs;
}

const comparable = ({ trino: reason = "", problem, sql }) => !problem && !sql && !TRINO_CANNOT_TELL.test(reason);

describe("scenarios", () => {
  const withTables = SCENARIOS.filter((name) => Object.values(readScenario(name).expected).some(comparable));
  test.each(withTables)("%s", async (name) => {
    const { expected, ...lake } = readScenario(name);
    for (const table of await share(lake)) {
      const entry = expected[`${table.schema}.${table.view}`];
      if (comparable(entry)) await compare(table, entry.trino);
    }
  });
});

describe("edge cases", () => {
  test.each(CASES.filter(comparable).map((example) => [example.title, example]))("%s", async (_, example) => {
    const [table] = await share(lakeOf(example));
    await compare(table, example.trino);
  });
});

describe("random tables", () => {
  const tables = SEEDS.flatMap((seed) => randomTables(seed));
  test.each(tables.map((example) => [example.title, example]))("%s", async (_, example) => {
    const [table] = await share(lakeOf(example));
    expect(await compare(table)).toHaveLength(40);
    await compare(asStreamed(table));
  });
});

describe("damaged files", () => {
  const examples = SEEDS.flatMap((seed) => damagedFiles(seed));
  test.each(examples.map((example) => [example.title, example]))("%s", async (_, example) => {
    const [table] = await share(lakeOf(example));
    const all = await trino.rows(`SELECT "$path", * FROM cases.${example.name}`);
    const [partition] = table.partitions;
    let agreed = 0;
    for (const file of partition.files) {
      // Blank lines are a documented difference. Trino gives a small file's rows in order.
      const theirs = all.filter(([path]) => path.endsWith(`/${file.name}`)).map((row) => row.slice(1));
      const lines = example.files[file.name].toString("latin1").split(/\r?\n/);
      const expected = theirs.filter((_, at) => lines[at] !== "");
      const alone = { ...table, partitions: [{ ...partition, files: [file] }] };
      for (const isStreamed of [false, true]) {
        const query = tableQuery(isStreamed ? asStreamed(alone) : alone);
        await onEach(async (db, version) => {
          const ours = await db.rows(query).catch((error) => error);
          const label = `${JSON.stringify(lines)} on ${version}`;
          if (ours instanceof Error) {
            expect(ours.message, label).toContain(file.name);
            expect(isExcused(ours.message, expected, isStreamed), `${label}: ${ours.message}`).toBe(true);
          } else {
            expect(ours.map(Object.values), label).toEqual(expected);
            agreed++;
          }
        });
      }
    }
    const runs = partition.files.length * 2 * ENGINES.length;
    expect(agreed / runs).toBeGreaterThan(0.4);
  });
});
