import { readFileSync, writeFileSync } from "node:fs";
import { open } from "node:fs/promises";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { withEngine } from "../../src/duckdb/engine.ts";
import { UnknownLayoutError } from "../../src/duckdb/metadata-blocks.ts";
import { readStoredObjects } from "../../src/duckdb/stored-objects.ts";
import { scratch } from "../support/duckdb.ts";
import { ENGINES, engine } from "../support/engines.ts";

async function fileWith(statements, options = "STORAGE_VERSION 'v1.4.0'") {
  const path = join(scratch(), "file.duckdb");
  await withEngine((connection) => connection.run(`ATTACH '${path}' AS made (${options}); USE made; ${statements}`));
  return path;
}

async function withObjects(path, use = (objects) => objects) {
  const handle = await open(path, "r+");
  try {
    return await use(await readStoredObjects(handle));
  } finally {
    await handle.close();
  }
}

async function rowsIn(version, path, query, readOnly = true) {
  const db = await engine(version, { path, readOnly });
  return db.rows(query).finally(() => db.close());
}

const TABLE = "CREATE TABLE numbers AS SELECT range::INT AS n, md5(range::TEXT) AS text FROM range(50000)";

test("objects are told apart, whatever their names and comments hold", async () => {
  const long = "é".repeat(200);
  const path = await fileWith(`
    CREATE SCHEMA "ÿÿc È"; CREATE VIEW "ÿÿc È"."${long}" AS SELECT 'ÿÿcd' AS "È", 200 AS n, -1 AS m;
    COMMENT ON VIEW "ÿÿc È"."${long}" IS '${"È".repeat(100)}';
    CREATE MACRO m(x) AS x; CREATE MACRO m() AS TABLE SELECT 1; CREATE SEQUENCE s; ${TABLE}`);
  const { all } = await withObjects(path);
  expect(all.map(({ kind, schema, name }) => `${kind}: ${schema}.${name}`).sort()).toEqual([
    "macro: main.m",
    "other: main.s",
    "schema: main.",
    "schema: ÿÿc È.",
    "table macro: main.m",
    "table: main.numbers",
    `view: ÿÿc È.${long}`,
  ]);
});

// The sizes fill part of a piece, several blocks, and so many that the list of free space outgrows its own piece.
test.each([
  [1, 10],
  [300, 3000],
  [70, 1_000_000],
])("%i macros of %i bytes are carried into a file that every engine reads and writes", async (count, bytes) => {
  const macros = Array.from(
    { length: count },
    (_, n) => `CREATE MACRO s.m${n}() AS TABLE SELECT '${"x".repeat(bytes)}${n}' AS x`,
  );
  const source = await fileWith(`CREATE SCHEMA s; ${macros.join(";")}; CREATE VIEW s.v AS FROM m${count - 1}()`);
  const carried = (await withObjects(source)).all.filter(({ schema }) => schema === "s");
  const query = `SELECT right(x, 4) AS x, (SELECT count(DISTINCT text)::INT FROM numbers) AS texts FROM s.v`;
  const expected = [{ x: `xxxx${count - 1}`.slice(-4), texts: 50000 }];
  for (const version of ENGINES) {
    // The dropped table leaves free blocks behind.
    const target = await fileWith(
      `CREATE TABLE gone AS SELECT md5(range::TEXT) FROM range(50000); CHECKPOINT; ${TABLE}; CHECKPOINT; DROP TABLE gone`,
    );
    await withObjects(target, (objects) => objects.add(carried));
    expect(await rowsIn(version, target, query)).toEqual(expected);
    await rowsIn(
      version,
      target,
      "CREATE TABLE more AS FROM numbers; CHECKPOINT; DROP TABLE more; CHECKPOINT; SELECT 1",
      false,
    );
    expect(await rowsIn(version, target, query)).toEqual(expected);
  }
});

test("a copy has only the objects asked for, with their rows", async () => {
  const path = await fileWith(`${TABLE}; CREATE SCHEMA a; CREATE MACRO a.large() AS '${"x".repeat(2_000_000)}'`);
  const copy = await open(`${path}.copy`, "wx+");
  onTestFinished(() => copy.close());
  await withObjects(path, ({ all, copyOnly }) =>
    copyOnly(
      all.filter(({ schema }) => schema === "main"),
      copy,
    ),
  );
  const query =
    "SELECT max(n) AS n, (SELECT count(*)::INT FROM duckdb_functions() WHERE NOT internal) AS macros FROM numbers";
  expect(await rowsIn(ENGINES.at(-1), `${path}.copy`, query)).toEqual([{ n: 49999, macros: 0 }]);
});

test.each([
  ["another storage version", () => fileWith(TABLE, "STORAGE_VERSION 'v1.5.0'")],
  ["smaller blocks", () => fileWith(TABLE, "STORAGE_VERSION 'v1.4.0', BLOCK_SIZE 16384")],
  [
    "a changed byte",
    async () => {
      const path = await fileWith("CREATE VIEW v AS SELECT 'marker'");
      const bytes = readFileSync(path);
      bytes.write("M", bytes.indexOf("marker"));
      writeFileSync(path, bytes);
      return path;
    },
  ],
  [
    "its end cut off",
    async () => {
      const path = await fileWith("CREATE VIEW v AS SELECT 1");
      writeFileSync(path, readFileSync(path).subarray(0, 20_000));
      return path;
    },
  ],
])("a file with %s is left to DuckDB", async (_, make) => {
  await expect(withObjects(await make())).rejects.toThrow(UnknownLayoutError);
});
