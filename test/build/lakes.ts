// Small catalogs for the tests of builds: one on disk, whose rows can be read, and one on the loopback AWS.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { buildCatalog } from "../../src/build/build-catalog.ts";
import { duckdb, openDuckDB, scratch } from "../support/duckdb.ts";
import { fakeAws } from "../support/fake-aws.ts";
import { projection, tableRecord } from "../support/glue-records.ts";

/** Opens the file, runs the statements and closes it again. */
export async function inFile(path, statements, { readOnly = true } = {}) {
  const db = await openDuckDB({ path, readOnly });
  try {
    return await db.rows(statements);
  } finally {
    db.close();
  }
}

function place() {
  const folder = scratch();
  const outFolder = join(folder, "out");
  const out = join(outFolder, "catalog.duckdb");
  mkdirSync(outFolder);
  return {
    folder,
    outFolder,
    out,
    cacheDir: join(folder, "cache"),
    rows: (query) => inFile(out, query),
    edit: (statements) => inFile(out, statements, { readOnly: false }),
    column: async (query) => (await inFile(out, query)).map((row) => Object.values(row)[0]),
  };
}

/** Tables in a `--glue-json` file. `table("db.t", "SELECT 1 AS id")` writes one file and defines the table. */
export async function localLake() {
  const here = place();
  const db = await duckdb();
  const json = join(here.folder, "glue.json");
  const records = new Map();
  const save = () => writeFileSync(json, JSON.stringify({ TableList: [...records.values()] }));
  const locationOf = (table) => join(here.folder, "data", table);
  const addFile = (table, file, query) => db.writeParquet(join(locationOf(table), file), query);
  const options = { glueJson: [json], cacheDir: here.cacheDir, settle: 0 };

  function define(table, fields = {}) {
    const [DatabaseName, name] = table.split(".");
    records.set(table, tableRecord({ name, DatabaseName, location: locationOf(table), ...fields }));
    save();
  }

  return {
    ...here,
    json,
    options,
    locationOf,
    addFile,
    define,
    async table(table, query = "SELECT 1 AS id", fields = {}) {
      await addFile(table, "a.parquet", query);
      define(table, fields);
    },
    drop(table) {
      records.delete(table);
      save();
    },
    build: (more = {}) => buildCatalog({ out: here.out, ...options, ...more }),
  };
}

export const DAILY = {
  keys: { day: "date" },
  parameters: projection({ day: { type: "date", format: "yyyy-MM-dd", range: "2020-01-01,NOW" } }),
};

export const daysAgo = (days) => new Date(Date.now() - days * 86_400_000).toISOString().slice(0, 10);

/** `table("db.t", ["a", "b"])` puts those objects under s3://lake/db/t/ and defines the table. */
export async function awsLake(awsOptions = {}) {
  const here = place();
  const aws = await fakeAws(awsOptions);
  const locationOf = (table) => `s3://lake/${table.replace(".", "/")}/`;
  const put = (table, ...files) => {
    for (const file of files) aws.put(locationOf(table) + file, "data");
  };
  const options = { endpointUrl: aws.endpoint, cacheDir: here.cacheDir, maxAttempts: 2, settle: 0 };
  aws.addBucket("lake");
  return {
    ...here,
    aws,
    options,
    put,
    table(table, files = ["a"], fields = {}) {
      const [database, name] = table.split(".");
      aws.addTable(database, tableRecord({ name, location: locationOf(table), ...fields }));
      put(table, ...files);
    },
    deny: (table) => aws.fail((request) => request.prefix?.startsWith(`${table.replace(".", "/")}/`), "deny"),
    files: () => here.column("SELECT replace(path, 's3://lake/', '') FROM _catalog.files ORDER BY 1"),
    build: (more = {}) => buildCatalog({ out: here.out, ...options, ...more }),
  };
}

export const namesOf = (tables) => tables.map(({ schema, view }) => `${schema}.${view}`);
