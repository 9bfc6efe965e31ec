// Random expressions and queries, on Trino and translated on each DuckDB.
// docs/athena-sql.md has the command for a long run.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { compareExpressions, compareQueries } from "../dialect/compare.ts";
import { DAMAGED_QUERIES } from "../dialect/damaged-json.ts";
import { EXPRESSION_FORMS, expressions, queries } from "../dialect/generate.ts";
import { QUERIES } from "../dialect/productions.ts";
import { setUpInFile } from "../dialect/sample.ts";
import { ENGINES, openEngine } from "../support/engines.ts";
import { trinoForTests } from "./support/trino.ts";

const SEED = Number(process.env.DIALECT_SEED ?? 1);
const CASES = Number(process.env.DIALECT_CASES ?? EXPRESSION_FORMS.length);
/** A query costs Trino as much as some tens of expressions. */
const QUERY_CASES = Math.max(QUERIES.length, Math.round(CASES / 50));
/** The generator does not know every limit of ours or of Trino's, but nearly all that it writes must be compared. */
const LEAST_COMPARED = 0.9;
/** The share of expressions that may raise an error where Trino answers, in the ways that compare.ts allows. */
const MOST_RAISED = 0.001;

const trino = trinoForTests();
const engines = {};
const folder = mkdtempSync(join(tmpdir(), "glue-duckdb-dialect-"));

beforeAll(async () => {
  for (const version of ENGINES) {
    engines[version] = await openEngine(version);
    await engines[version].run(setUpInFile(join(folder, `${version}.parquet`)));
  }
});

afterAll(async () => {
  await Promise.all(Object.values(engines).map((db) => db.close()));
  rmSync(folder, { recursive: true, force: true });
});

test("expressions give Trino's values, and fail where Trino's fail", async () => {
  const { compared, differences, raised } = await compareExpressions(expressions(SEED, CASES), trino, engines);
  expect(new Set(raised.map(({ text }) => text)).size).toBeLessThanOrEqual(Math.ceil(MOST_RAISED * CASES));
  expect(differences).toEqual([]);
  expect(compared).toBeGreaterThan(LEAST_COMPARED * CASES);
});

test("queries give Trino's rows", async () => {
  const { compared, differences } = await compareQueries(queries(SEED, QUERY_CASES), trino, engines);
  expect(differences).toEqual([]);
  expect(compared).toBeGreaterThan(LEAST_COMPARED * QUERY_CASES);
});

test("damaged JSON is read as far as Trino reads it", async () => {
  const { compared, differences } = await compareQueries(DAMAGED_QUERIES, trino, engines);
  expect(differences).toEqual([]);
  expect(compared).toBe(DAMAGED_QUERIES.length);
});

test("NaN sorts as on Trino, in every direction", async () => {
  const values = "(VALUES 1E0, nan(), NULL, -2E0, 2E0, infinity()) AS t(v)";
  const texts = ["ASC", "DESC", "ASC NULLS FIRST", "DESC NULLS FIRST"].flatMap((order) => [
    `SELECT v FROM ${values} ORDER BY v ${order}`,
    `SELECT DISTINCT v FROM ${values} ORDER BY 1 ${order}`,
    `SELECT v, rank() OVER (ORDER BY v ${order}) FROM ${values}`,
    `SELECT array_agg(v ORDER BY v ${order}) FROM ${values}`,
    `SELECT v, count(*) OVER (ORDER BY v ${order} RANGE 1 PRECEDING) FROM ${values} WHERE is_finite(v)`,
  ]);
  const { compared, differences } = await compareQueries(texts, trino, engines);
  expect(differences).toEqual([]);
  expect(compared).toBe(texts.length);
});
