import * as fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { catalogStatus } from "../../../src/build/status.ts";
import { explanationText } from "../../../src/commands/explanation.ts";
import { statusText } from "../../../src/commands/summary.ts";
import { explainTable } from "../../../src/explain/explain.ts";
import { builtTable } from "../../../src/explain/find-table.ts";
import { eachEngine } from "../../scenarios/each-engine.ts";
import { runCli } from "../../support/cli.ts";
import { duckdb, quote } from "../../support/duckdb.ts";
import { inFile } from "../lakes.ts";
import { lines, localEvents, s3Events } from "./lake.ts";

const [DAY1, DAY2] = ["2026-03-01", "2026-03-02"];
const onEach = eachEngine();

/** The ids, on every DuckDB, after the catalog's own set-up. */
const idsAfterSetup = (path) =>
  onEach(async (db) => {
    await db.run(`ATTACH ${quote(path)} AS moved (READ_ONLY)`);
    const [{ setup }] = await db.rows("SELECT options->>'setup' AS setup FROM moved._catalog.build");
    await db.run(setup);
    const rows = await db.rows("SELECT id FROM moved.db.events");
    await db.run("DETACH moved");
    return rows.map(({ id }) => id).join();
  });

test.each([false, true])(
  "the set-up finds the mirror where its folder is mounted (versioned: %s)",
  async (versioned) => {
    const lake = await localEvents();
    lake.write(DAY1, "a.json", lines(1));
    await lake.build({ versioned });
    const alone = join(lake.folder, "catalog.duckdb");
    fs.copyFileSync(lake.out, alone);
    expect(await idsAfterSetup(alone)).toEqual(["1", "1", "1"]);

    const mount = join(lake.folder, "it's [mounted]");
    fs.renameSync(lake.outFolder, mount);
    const moved = join(mount, "catalog.duckdb");
    expect(await idsAfterSetup(moved)).toEqual(["1", "1", "1"]);
    expect((await lake.build({ out: moved })).mirror).toMatchObject({ fetchedFiles: 0, copiesWritten: 0 });
    expect(await inFile(moved, "SELECT id FROM db.events")).toEqual([{ id: 1 }]);
  },
);

test("a script reads its mirror with no extension, is rebuilt in steps, and can be told where the mirror went", async () => {
  const lake = await s3Events();
  const script = { out: join(lake.outFolder, "init.sql"), format: "sql" };
  lake.write(DAY1, "a.json", lines(1));
  await lake.build(script);
  lake.write(DAY2, "b.json", lines(2));
  expect((await lake.build(script)).mirror.fetchedFiles).toBe(1);

  const db = await duckdb();
  await db.run(fs.readFileSync(script.out, "utf8"));
  expect(await db.rows("SELECT sum(id)::INT AS sum FROM db.events")).toEqual([{ sum: 3 }]);
  const elsewhere = join(lake.folder, "elsewhere");
  fs.renameSync(`${script.out}.mirror`, elsewhere);
  await expect(db.rows("FROM db.events")).rejects.toThrow("init.sql.mirror");
  await db.run(`SET VARIABLE glue_duckdb_mirror = ${quote(elsewhere)}`);
  expect(await db.rows("SELECT sum(id)::INT AS sum FROM db.events")).toEqual([{ sum: 3 }]);
});

test("an S3 output keeps its mirror beside it, takes rows from its copies there, and removes old ones", async () => {
  const lake = await s3Events();
  const out = "s3://team/catalog.duckdb";
  lake.aws.addBucket("team", { region: "eu-west-1" });
  lake.write(DAY1, "a.json", lines(1));
  await lake.build({ out });
  lake.write(DAY2, "b.json", lines(2));
  lake.fetched();
  await lake.build({ out });
  const { key } = lake.aws.requests.find(({ operation, key }) => operation === "PutObject" && key.endsWith(".parquet"));
  expect(lake.fetched()).toEqual(["b.json"]);
  expect((await lake.build({ out })).mirror).toMatchObject({ location: `${out}.mirror/`, copiesRemoved: 1 });

  const copy = join(lake.folder, "copy.parquet");
  fs.writeFileSync(copy, lake.aws.get(`s3://team/${key}`));
  expect(await (await duckdb()).rows(`SELECT c0 FROM ${quote(copy)} ORDER BY c0`)).toEqual([{ c0: 1 }, { c0: 2 }]);
  const { tables } = await catalogStatus({ catalog: out, ...lake.options });
  expect(tables[0].mirror).toMatchObject({ copies: 1, mirrored: { files: 2 } });
  fs.writeFileSync(lake.out, lake.aws.get(out));
  const [setup] = await lake.column("SELECT options->>'setup' FROM _catalog.build");
  expect(setup).toMatch(/SCOPE \['s3:\/\/team\/'.*REGION 'eu-west-1'/);
});

test("build, status and explain say what is mirrored and what is not", async () => {
  const lake = await localEvents();
  lake.write(DAY1, "a.json", lines(1));
  lake.write(DAY2, "a.json", lines(2));
  const build = ["build", "--glue-json", lake.json, "--no-cache", "--out", lake.out, "--mirror", "events"];
  const said =
    /1 file \(31 B\) from 2026-03-02 00:00 UTC in 1 copy \(.*\); left at the source: 1 file \(31 B\) past --mirror-limit/;
  const { stderr } = await runCli([...build, "--mirror-limit", "0.04kB"]);
  expect(stderr).toContain(`Mirror ${lake.mirror}/: fetched 1 file (31 B), wrote 1 copy, removed 0.`);
  expect(stderr).toMatch(said);
  expect(statusText(await catalogStatus({ catalog: lake.out }), false)).toMatch(said);
  const { table, options } = await builtTable("db.events", lake.out);
  const explanation = explanationText(await explainTable(table, `day >= '${DAY1}'`, options));
  expect(explanation).toMatch(said);
  expect(explanation).toMatch(/reads 2 of 2 files.*\n +the view reads 1 of those from 1 copy/);
});
