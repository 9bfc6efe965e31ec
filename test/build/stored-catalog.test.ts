import { join } from "node:path";
import { expect, test } from "vitest";
import { openStoredCatalog } from "../../src/build/stored-catalog.ts";
import { toSql, withoutSetup } from "../../src/emit/catalog/script.ts";
import { fillWithOneRow, partitionOf, snapshotOf, tableOf, writeCatalog } from "../emit/tables.ts";
import { duckdb, quote, scratch } from "../support/duckdb.ts";
import { ENGINES, engine } from "../support/engines.ts";

const buckets = [
  { name: "lake", region: "eu-west-1", requesterPays: true },
  { name: "on.site", region: "us-east-1", endpoint: "http://127.0.0.1:9000" },
];

function remoteSnapshot() {
  const many = Array.from({ length: 30_000 }, (_, index) => `${index}.parquet`).sort();
  const partitions = [
    { ...partitionOf([null, "1"], "s3://lake/é😀/", ["a", "b'\n"]), reading: { format: { kind: "parquet" } } },
    {
      ...partitionOf(["x", "2"], "", ["s3://on.site/a"], 86_400_000),
      statistics: { rows: 5, ranges: { id: { min: "1", max: "9" } } },
    },
    partitionOf(["y", "3"], "s3://lake/y/", many),
  ];
  const notes = [{ code: "archived", message: "Two are archived.", count: 2 }];
  const table = tableOf({
    keys: { k: "string", n: "int" },
    timed: true,
    partitions,
    buckets: buckets.slice(0, 1),
    notes,
  });
  const problems = [
    { status: "failed", database: "gone", code: "access-denied", message: "Denied." },
    { status: "skipped", database: "db", table: "orc", code: "orc", message: "ORC." },
  ];
  return { ...snapshotOf({ ...table, stale: true }, tableOf({ view: "u" })), problems };
}

test.each(["file", "script"])("a %s gives back its snapshot whole, with no extension", async (form) => {
  const snapshot = remoteSnapshot();
  const db = await duckdb();
  if (form === "script") await db.run(withoutSetup(toSql(snapshot)));
  else await db.run(`ATTACH ${quote(await writeCatalog(join(scratch(), "c.duckdb"), snapshot))} AS old (READ_ONLY)`);
  const stored = await openStoredCatalog(db.connection, form === "file" ? "old" : "memory");
  const tables = [await stored.read(stored.tables[0]), await stored.read(stored.tables[1])];
  expect({ builtAt: stored.builtAt, problems: stored.problems, tables }).toEqual(snapshot);
  const counts = await db.rows(`SELECT file_count FROM ${form === "file" ? "old." : ""}db."t$partitions" ORDER BY n`);
  expect(counts.map((row) => row.file_count)).toEqual(["2", "1", "30000"]);
  expect(toSql({ ...snapshot, tables })).toBe(toSql(snapshot));
});

test("a newer format is refused, and another database is no catalog", async () => {
  const db = await duckdb();
  expect(await openStoredCatalog(db.connection, "memory")).toBeUndefined();
  await db.run(`${toSql(snapshotOf())} UPDATE _catalog.build SET format_version = 3`);
  await expect(openStoredCatalog(db.connection, "memory")).rejects.toThrow(/version 3.*upgrade/);
});

test("statistics show in $partitions and reach the planner, but decide no result", async () => {
  const root = scratch();
  const statistics = { rows: 4321, ranges: { id: { min: "5", max: "9" } } };
  const partitions = [{ ...partitionOf(["1"], `${root}/1/`, ["a"]), statistics }];
  await fillWithOneRow(root, partitions);
  // DuckDB 2.0 accepts the row count but estimates from the first file.
  const db = await engine("1.5");
  await db.run(toSql(snapshotOf(tableOf({ keys: { k: "int" }, partitions }))));
  expect(await db.rows(`SELECT row_count, column_ranges['id'] AS id FROM db."t$partitions"`)).toEqual([
    { row_count: "4321", id: { min: "5", max: "9" } },
  ]);
  expect(JSON.stringify(await db.rows("EXPLAIN (FORMAT json) FROM db.t"))).toContain("4321");
  expect(await db.rows("SELECT count(*) AS n, min(id) AS id FROM db.t WHERE id < 5")).toEqual([{ n: "1", id: 1 }]);
});

test.each(ENGINES)("the set-up leaves installing httpfs to the settings of DuckDB %s", async (version) => {
  const db = await engine(version);
  await db.run(`SET extension_directory = ${quote(scratch())}; SET autoload_known_extensions = true`);
  const script = toSql(snapshotOf(tableOf({ buckets })), { secrets: false });
  await expect(db.run(script)).rejects.toThrow(/Autoloading Error.*httpfs.*not found/s);
  await db.run("SET autoload_known_extensions = false");
  await expect(db.run(script)).rejects.toThrow(/IO Error.*httpfs.*not found/s);
});
