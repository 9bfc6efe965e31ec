import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { afterAll, beforeAll, expect, test } from "vitest";
import { deltaRecord } from "../discover/metadata/delta-log.ts";
import { writeFlowfileCatalog } from "../discover/sources/flowfile/catalog-db.ts";
import { savedCatalog } from "../discover/sources/glue/catalog.ts";
import { runCli } from "../support/cli.ts";
import { duckdb, quote } from "../support/duckdb.ts";
import { runProgram } from "../support/process.ts";
import { condaEnvironment } from "./support/conda.ts";
import { duckdbCli } from "./support/duckdb-cli.ts";

const folder = mkdtempSync(join(tmpdir(), "glue-duckdb-tables-"));
const DELTA_TABLES = ["flat", "by_tag", "by_time"];
const ICEBERG = { Name: "t", Parameters: { table_type: "ICEBERG", metadata_location: "iceberg.metadata.json" } };
const expectedOf = (name) => quote(join(folder, `${name}.parquet`));

beforeAll(async () => {
  const script = fileURLToPath(new URL("write-tables.py", import.meta.url));
  for (const [library, ...others] of [["deltalake"], ["pyiceberg", "sqlalchemy"]]) {
    const prefix = await condaEnvironment(library, [library, "pyarrow", ...others]);
    await runProgram(join(prefix, "bin/python"), [script, library, folder]);
  }
});
afterAll(() => rmSync(folder, { recursive: true, force: true }));

const columnsOf = async (rows, relation) =>
  Object.fromEntries(
    (await rows(`FROM (DESCRIBE FROM ${relation})`)).map((column) => [column.column_name, column.column_type]),
  );

/** The view has the columns, types and rows that the table's own library read. */
async function expectSame(rows, view, name, where = "true") {
  const columns = await columnsOf(rows, expectedOf(name));
  expect(await columnsOf(rows, view)).toMatchObject(columns);
  const select = (relation) => rows(`SELECT ${Object.keys(columns)} FROM ${relation} WHERE ${where} ORDER BY id`);
  const expected = await select(expectedOf(name));
  expect(expected.length).toBeGreaterThan(0);
  expect(await select(view)).toEqual(expected);
}

test.each(DELTA_TABLES)("%s is replayed to deltalake's rows after updates, deletes and a checkpoint", async (name) => {
  const { rows, run } = await savedCatalog([deltaRecord("t", name)], { folder });
  for (const zone of ["UTC", "Asia/Kolkata"]) {
    await run(`SET TimeZone = '${zone}'`);
    for (const where of ["true", "tag = '50%' OR tag IS NULL", "placed > '2026-03-14 10:00:00Z' AND gift"]) {
      await expectSame(rows, "db.t", name, where);
    }
  }
});

test("a Flowfile catalog over deltalake's tables gives their rows in the duckdb program", async () => {
  const tables = DELTA_TABLES.map((name) => ({ name, file_path: `/app/user_data/${name}` }));
  const catalogDb = writeFlowfileCatalog(join(folder, "flowfile_catalog.db"), tables);
  const database = join(folder, "catalog.duckdb");
  const flags = ["--catalog-db", catalogDb, "--path-map", `/app/user_data=${folder}`, "--delta", "snapshot"];
  const { code, stderr } = await runCli(["build", "--out", database, ...flags]);
  expect(code, stderr).toBe(0);
  for (const name of DELTA_TABLES) {
    await expectSame((query) => duckdbCli(query, { database }), `General_default.${name}`, name);
  }
});

test("an Iceberg table has pyiceberg's columns after one was dropped and one renamed", async () => {
  const { rows } = await savedCatalog([ICEBERG], { folder });
  const declared = await rows("SELECT column_name, data_type FROM duckdb_columns() WHERE table_name = 't'");
  expect(Object.fromEntries(declared.map(Object.values))).toEqual(await columnsOf(rows, expectedOf("iceberg")));
});

// These run where the extension is already installed for this version of DuckDB.
test.for([
  { extension: "delta", name: "by_tag", record: deltaRecord("t", "by_tag") },
  { extension: "iceberg", name: "iceberg", record: ICEBERG },
])(
  "a live view gives its library's rows through the $extension extension",
  async ({ extension, name, record }, { skip }) => {
    await (await duckdb()).run(`LOAD ${extension}`).catch(() => skip(`the ${extension} extension is not installed`));
    const { rows, run } = await savedCatalog([record], { folder, delta: "live", iceberg: "live" });
    await run(`LOAD ${extension}`);
    await expectSame(rows, "db.t", name);
  },
);
