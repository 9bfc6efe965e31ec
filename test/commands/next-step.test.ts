import { expect, test } from "vitest";
import { nextStepLines } from "../../src/commands/next-step.ts";
import { awsLake } from "../build/lakes.ts";
import { athenaView } from "../build/views/athena-views.ts";
import { tableRecord } from "../support/glue-records.ts";

const MANY_FILES = Array.from({ length: 1000 }, (_, index) => `f${index}`);

const addView = (sql) => (lake) =>
  lake.aws.addTable("db", tableRecord({ name: "v", columns: {}, ...athenaView(sql, { n: "integer" }) }));

test.each([
  ["a denied table", (lake) => lake.deny("db.t"), /^Next: allow what was denied/],
  ["empty tables", (lake) => lake.table("db.hollow", []), /^Next: .*glue-duckdb explain db\.hollow$/],
  ["an untranslated view", addView("SELECT no_such(1) AS n"), /^Next: .*--sql.*glue-duckdb explain db\.v$/],
  ["a view that lacks its table", addView("SELECT 1 AS n FROM other.t"), /^Next: bring in the tables/],
  ["many small files", (lake) => lake.table("db.it's", MANY_FILES), /1,000 files .* --mirror '\^db\\\.it'\\''s\$'$/],
  ["nothing amiss", () => {}, /^Next: .*glue-duckdb verify --catalog \S+catalog\.duckdb$/],
])("a first build with %s says what to do next, and a rebuild does not", async (_, arrange, step) => {
  const lake = await awsLake();
  lake.table("db.t");
  arrange(lake);
  expect(nextStepLines(await lake.build())).toEqual([
    expect.stringMatching(/^To query it: glue-duckdb setup/),
    expect.stringMatching(step),
  ]);
  lake.table("db.more");
  await lake.build();
  expect(nextStepLines(await lake.build())).toEqual([]);
});
