import { readFileSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { expect, test } from "vitest";
import { DiskStore } from "../../src/cache/disk-store.ts";
import { CLI } from "../support/cli.ts";
import { scratch } from "../support/duckdb.ts";
import { runProgram } from "../support/process.ts";

const KEY = { scope: "account", subject: "db.t", item: "listing" };

async function filledCache() {
  const cacheDir = join(scratch(), "cache");
  const warnings = [];
  async function use(action) {
    const cache = await DiskStore.open({ cacheDir }, (warning) => warnings.push(warning));
    try {
      return action(cache);
    } finally {
      cache.close();
    }
  }
  await use((cache) => cache.set(KEY, { path: "s3://lake/file-1" }, Date.now()));
  return { cacheDir, file: join(cacheDir, "cache.sqlite"), warnings, use };
}

function inSqlite(file, statements) {
  new Database(file).exec(statements).close();
}

test("keeps values between runs, privately, and apart by scope", async () => {
  const { cacheDir, file, use } = await filledCache();
  expect(await use((cache) => cache.get(KEY).value)).toEqual({ path: "s3://lake/file-1" });
  expect(await use((cache) => cache.get({ ...KEY, scope: "other" }))).toBeUndefined();
  expect([cacheDir, file].map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o600]);
  await use((cache) => cache.forget("db.t"));
  expect(await use((cache) => cache.get(KEY))).toBeUndefined();
});

test.each([
  ["overwritten", (file) => writeFileSync(file, "not a database, ".repeat(100))],
  ["cut short", (file) => truncateSync(file, 5000)],
  ["without its table", (file) => inSqlite(file, "DROP TABLE entries")],
  [
    "changed in one byte",
    (file) => writeFileSync(file, readFileSync(file, "latin1").replace("file-1", "file-2"), "latin1"),
  ],
])("a file that was %s gives nothing, and then works again", async (_, damage) => {
  const { file, use } = await filledCache();
  damage(file);
  expect(await use((cache) => cache.get(KEY))).toBeUndefined();
  await use((cache) => cache.set(KEY, 2, Date.now()));
  expect(await use((cache) => cache.get(KEY).value)).toBe(2);
});

test("a newer format is left alone, in plain words", async () => {
  const { file, use, warnings } = await filledCache();
  inSqlite(file, "PRAGMA user_version = 99");
  const before = readFileSync(file, "base64");
  await use((cache) => cache.set(KEY, 2, Date.now()));
  expect(warnings).toEqual([expect.stringMatching(/format 99.*upgrade/)]);
  expect(readFileSync(file, "base64")).toBe(before);
});

test("a folder that cannot be made costs one warning", async () => {
  const { file } = await filledCache();
  const warnings = [];
  const cache = await DiskStore.open({ cacheDir: join(file, "below") }, (warning) => warnings.push(warning));
  cache.set(KEY, 1, Date.now());
  cache.close();
  expect(warnings).toEqual([expect.stringContaining("Carrying on without the cache")]);
});

test("old entries go", async () => {
  const { use } = await filledCache();
  await use((cache) => cache.set(KEY, 1, Date.now() - 31 * 86_400_000));
  await use((cache) => cache.set({ ...KEY, item: "other" }, 1, Date.now()));
  expect(await use((cache) => cache.get(KEY))).toBeUndefined();
});

test("processes that start together on a new cache lose no entry", async () => {
  const cacheDir = scratch();
  const program = (name) => `
    const { DiskStore } = await import(${JSON.stringify(new URL("../../src/cache/disk-store.ts", import.meta.url))});
    for (let n = 0; n < 25; n++) {
      const cache = await DiskStore.open({ cacheDir: ${JSON.stringify(cacheDir)} }, console.log);
      cache.set({ scope: "local", subject: "memo", item: "${name}" + n }, "x", Date.now());
      cache.close();
    }`;
  const run = (name) => runProgram(process.execPath, [...CLI.slice(0, 2), "--input-type=module", "-e", program(name)]);
  expect(await Promise.all(["a", "b", "c"].map(run))).toEqual(["", "", ""]);
  const db = new Database(join(cacheDir, "cache.sqlite"));
  expect(db.prepare("SELECT count(*) FROM entries").pluck().get()).toBe(75);
  db.close();
});
