// What users stored with release 0.1.0 must open, whole, in every later release.
import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import Database from "better-sqlite3";
import { expect, onTestFinished, test, vi } from "vitest";
import { buildCatalog, catalogStatus, discover } from "../../../src/index.ts";
import { runCli } from "../../support/cli.ts";
import { duckdb, scratch } from "../../support/duckdb.ts";
import { ENGINES, engine } from "../../support/engines.ts";
import { CREDENTIALS, DEFAULT_REGION } from "../../support/fake-aws/settings.ts";
import { fakeAws } from "../../support/fake-aws.ts";
import { inFile, namesOf } from "../lakes.ts";
import { CLICKS, ROWS, STORED_ROOT, TABLES, writeLake } from "./lake.ts";

const stored = (name) => gunzipSync(readFileSync(new URL(`${name}.gz`, import.meta.url)));
const staleOnes = ({ tables }) => namesOf(tables.filter((table) => table.stale));

/** The stored output beside a new copy of its lake, with its listing pointed at that copy. */
async function restore(name) {
  const folder = scratch();
  const [root, out] = [join(folder, "lake"), join(folder, name)];
  await writeLake(root, await duckdb());
  if (name.endsWith(".sql")) writeFileSync(out, stored(name).toString().replaceAll(STORED_ROOT, root));
  else {
    writeFileSync(out, stored(name));
    const moved = (column) => `${column} = replace(${column}, '${STORED_ROOT}', '${root}')`;
    const update = `UPDATE _catalog.listing SET ${moved("prefix")}; UPDATE _catalog.tables SET ${moved("details")}`;
    await inFile(out, update, { readOnly: false });
  }
  const format = name.endsWith(".sql") ? "sql" : "duckdb";
  const build = (options) => buildCatalog({ out, format, cache: false, ...options });
  return { folder, root, out, build };
}

async function expectAllRows(out, version) {
  const db = await engine(version, out.endsWith(".sql") ? {} : { path: out, readOnly: true });
  if (out.endsWith(".sql")) await db.run(readFileSync(out, "utf8"));
  for (const table of TABLES) {
    expect(await db.rows(`SELECT id::INT AS id, name FROM ${table} ORDER BY id`), table).toEqual(ROWS);
  }
  expect(await db.rows("SELECT format_version FROM _catalog.build")).toEqual([{ format_version: 2 }]);
  if (!out.endsWith(".sql")) {
    const mine = await db.rows("SELECT id, shop.twice(target) AS doubled FROM shop.progress");
    expect(mine).toEqual([{ id: 1, doubled: 200 }]);
  }
  await db.close();
}

test.each(["catalog.duckdb", "init.sql"])(
  "every table of a released %s can be kept as stale, and then renewed",
  async (name) => {
    const { folder, root, out, build } = await restore(name);
    const other = join(folder, "other");
    mkdirSync(other);
    writeFileSync(join(other, "more.csv"), "id\n1\n");
    expect(staleOnes(await build({ crawl: [other] }))).toEqual(TABLES);
    for (const version of ENGINES) await expectAllRows(out, version);
    // That release's --analyze copied text values, which must leave the file.
    expect(stored(name).includes(ROWS[0].name)).toBe(true);
    expect(readFileSync(out).includes(ROWS[0].name)).toBe(false);

    const renewed = await build({ glueJson: [join(root, "glue.json")], crawl: [join(root, "exports"), other] });
    expect([staleOnes(renewed), renewed.problems, renewed.changes.dropped]).toEqual([[], [], []]);
    await expectAllRows(out, "2.0");
  },
);

test("the commands read a released catalog as it is", async () => {
  const { folder, out } = await restore("catalog.duckdb");
  const status = await catalogStatus({ catalog: out });
  expect([namesOf(status.tables), staleOnes(status)]).toEqual([TABLES, ["shop.notes"]]);
  const run = (...args) => runCli([...args, "--catalog", out], { cwd: folder });
  const explained = await run("explain", "shop.orders", "--where", "region = 'r1'", "--json");
  expect(JSON.parse(explained.stdout)).toMatchObject({ summary: { files: 2 }, filter: { files: 1 } });
  expect(await run("setup")).toMatchObject({ code: 0, stdout: expect.stringContaining("UTC") });
  expect(await run("superset")).toMatchObject({ code: 0, stderr: expect.stringContaining("Wrote bundle.zip") });
});

test("a released cache's listing is reused", async () => {
  const aws = await fakeAws();
  aws.addTable("web", CLICKS);
  aws.addBucket("lake");
  const cacheDir = scratch();
  writeFileSync(join(cacheDir, "cache.sqlite"), stored("cache.sqlite"));
  // The scope holds the endpoint, whose port differs from run to run. This is how that release worked it out.
  const identity = [CREDENTIALS.accessKeyId, DEFAULT_REGION, aws.endpoint];
  const scope = createHash("sha256")
    .update(JSON.stringify([identity, identity]))
    .digest("hex");
  const cache = new Database(join(cacheDir, "cache.sqlite"));
  cache.prepare("UPDATE entries SET scope = ?").run(scope);
  const listedAt = cache.prepare("SELECT max(as_of) FROM entries").pluck().get();
  cache.close();

  vi.useFakeTimers({ toFake: ["Date"], now: listedAt + 60_000 });
  onTestFinished(() => void vi.useRealTimers());
  const { tables } = await discover({ endpointUrl: aws.endpoint, cacheDir, maxAge: 3_600_000 });
  expect(tables[0].partitions).toMatchObject([{ values: ["9"], files: [{ name: "a" }] }]);
  expect(aws.count("ListObjectsV2")).toBe(0);
});
