import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { buildCatalog, refreshCatalog } from "../../src/index.ts";
import { icebergTable } from "../discover/metadata/iceberg-table.ts";
import { writeFiles } from "../discover/sources/glue/catalog.ts";
import { runCli } from "../support/cli.ts";
import { duckdb, quote, scratch } from "../support/duckdb.ts";
import { ENGINES, engine } from "../support/engines.ts";
import { field, icebergRecord, part, struct } from "../support/iceberg-writer.ts";

const schemaOf = (inner) => [
  field(2, "tag", "string"),
  field(1, "id", "long"),
  field(3, "s", struct(field(4, inner, "long"))),
];
const TOTALS = "SELECT count(*)::INTEGER AS n, sum(s.renamed)::DOUBLE AS total";

/** A table of `count` rows in one partition, of which the even ones are deleted, and one row in another. */
async function lakeOf(count) {
  const folder = scratch();
  const schemas = [schemaOf("old"), schemaOf("renamed")];
  const table = await icebergTable({
    schemas,
    specs: [[part(2, "identity", "tag", "string"), part(1, "bucket[1]", "id_bucket")]],
    version: 3,
  });
  const rows = (tag, length) =>
    table.data(`SELECT '${tag}' AS tag, range AS id, {old: range} AS s FROM range(${length})`, {
      fields: schemas[0],
      partition: [tag, 0],
    });
  const files = [await rows("a", count), await rows("b", 1)];
  const evens = Array.from({ length: count / 2 }, (_, at) => at * 2);
  const manifests = [table.manifest(files), table.manifest([table.vector(files[0], evens)])];
  const glueJson = join(folder, "glue.json");
  function commit(listed) {
    const metadata = table.commit(listed);
    writeFiles(folder, { "glue.json": { DatabaseName: "db", TableList: [icebergRecord("t", metadata, table.root)] } });
    return metadata;
  }
  const metadata = commit(manifests);
  const build = (name, options = {}) =>
    buildCatalog({ glueJson: [glueJson], out: join(folder, name), cache: false, ...options });
  return {
    folder,
    files,
    glueJson,
    manifests,
    metadata,
    commit,
    build,
    totals: [{ n: count / 2 + 1, total: (count / 2) ** 2 }],
  };
}

async function totalsIn(path) {
  const db = await duckdb();
  await db.run(`ATTACH ${quote(path)} AS lake (READ_ONLY)`);
  const found = await db.rows(`${TOTALS} FROM lake.db.t`);
  await db.run("DETACH lake");
  return found;
}

test("a file with so many deleted rows that its SQL is stored parsed works under an alias on every DuckDB", async () => {
  const { build, totals } = await lakeOf(900_000);
  const { out } = await build("catalog.duckdb");
  for (const version of ENGINES) {
    const { rows } = await engine(version);
    await rows(`ATTACH ${quote(out)} AS lake (READ_ONLY)`);
    expect(await rows("SELECT function_name FROM duckdb_functions() WHERE function_name = 't$scan'")).toHaveLength(1);
    expect(await rows(`${TOTALS} FROM lake.db.t`), version).toEqual(totals);
    expect(await rows(`${TOTALS} FROM lake.db.t(tag := ['a', 'b'])`), version).toEqual(totals);
  }
});

test("a script and a query without a catalog leave the deleted rows out", async () => {
  const { build, glueJson, totals } = await lakeOf(2000);
  const db = await duckdb();
  await db.run(readFileSync((await build("init.sql", { format: "sql" })).out, "utf8"));
  expect(await db.rows(`${TOTALS} FROM db.t`)).toEqual(totals);
  const { stdout, stderr } = await runCli([
    "query",
    "--glue-json",
    glueJson,
    "--csv",
    "FROM glue.db.t WHERE tag = 'a' AND id < 3",
  ]);
  expect(stdout, stderr).toBe("tag,id,s\na,1,{'renamed': 1}\n");
});

test("a table whose metadata is gone stays as it was, and a refresh brings its next commit", async () => {
  const { build, metadata, commit, manifests, totals } = await lakeOf(2000);
  const { out } = await build("catalog.duckdb");
  rmSync(metadata);
  // Another option makes the build write the kept table's SQL anew, from what the catalog stored.
  expect((await build("catalog.duckdb", { partitionTime: false })).tables).toMatchObject([
    { stale: true, format: "iceberg" },
  ]);
  expect(await totalsIn(out)).toEqual(totals);
  commit(manifests.slice(0, 1));
  await refreshCatalog({ tables: ["db.t"], out, cache: false });
  expect(await totalsIn(out)).toEqual([{ n: 2001, total: 1_999_000 }]);
});

test("a mirror has the table's rows and order of columns, and follows a later delete", async () => {
  const { build, commit, files, manifests, totals } = await lakeOf(2000);
  const mirrored = { mirror: ["^db"] };
  commit(manifests.slice(0, 1));
  const { out } = await build("catalog.duckdb", mirrored);
  expect(await totalsIn(out)).toEqual([{ n: 2001, total: 1_999_000 }]);
  commit(manifests);
  await build("catalog.duckdb", mirrored);
  for (const { path } of files) rmSync(path);
  expect(await totalsIn(out)).toEqual(totals);
  const { rows } = await duckdb({ path: out, readOnly: true });
  expect(JSON.stringify(await rows("FROM db.t WHERE tag = 'a' AND id < 3"))).toBe(
    '[{"tag":"a","id":"1","s":{"renamed":"1"}}]',
  );
});

test("--iceberg live is counted in the summary, and such a table is kept when it fails", async () => {
  const { build, folder, glueJson, metadata } = await lakeOf(2);
  const { stdout, stderr } = await runCli([
    "build",
    "--glue-json",
    glueJson,
    "--iceberg",
    "live",
    "--out",
    join(folder, "c.duckdb"),
  ]);
  expect(stdout + stderr).toContain("1 table, 0 files, 0 B (1 read through a DuckDB extension)");
  rmSync(metadata);
  expect((await build("c.duckdb")).tables).toMatchObject([{ stale: true, live: true }]);
});
