import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { expect, test } from "vitest";
import { listTable } from "../../src/discover/listing/list-table.ts";
import { normaliseLocation } from "../../src/model/location.ts";
import { localStore as store } from "../../src/storage/local-store.ts";
import { listObjects } from "../../src/storage/scan/list-objects.ts";
import { filesOf, integer, projected, registered, unpartitioned } from "../discover/listing/tables.ts";
import { scratch } from "../support/duckdb.ts";
import { NOW } from "./memory-store.ts";

const context = { store, now: NOW, maxFiles: 1e6 };

function folderWith(names) {
  const root = `${scratch()}/`;
  for (const name of names) {
    mkdirSync(dirname(root + name), { recursive: true });
    writeFileSync(root + name, "0123456789");
  }
  return root;
}

test("folders list as a bucket would", async () => {
  const names = ["a-b", "a.b/c", "a/b", "a/c/d", "a0", "\uffff", "😀"];
  const root = folderWith(names);
  const below = (paths) => paths.map((entry) => (entry.path ?? entry).slice(root.length));
  expect(below(await listObjects(root, context))).toEqual(names);
  expect(below((await store.list({ prefix: `${root}a`, after: `${root}a/b` })).objects)).toEqual(["a/c/d", "a0"]);
  expect(below((await store.list({ prefix: `${root}a`, shallow: true })).folders)).toEqual(["a.b/", "a/"]);
});

test("a projection jumps across pages of files that are not its own", async () => {
  const root = folderWith([...Array.from({ length: 2100 }, (_, file) => `p=1/${file}`), "p=2/a", "p=3/a"]);
  const snapshot = await listTable(projected({ p: integer("2,2") }, undefined, { location: root }), context);
  expect(filesOf(snapshot)).toEqual([[`${root}p=2/a`, "2"]]);
  expect(snapshot.buckets).toEqual([]);
});

test("a missing table folder is an error, and a missing partition folder is empty", async () => {
  const root = folderWith(["p=1/a"]);
  const location = `${root}absent`;
  const partitions = [
    [`${root}p=1`, "1"],
    [`${root}p=2`, "2"],
  ];
  for (const table of [
    unpartitioned({ location }),
    projected({ p: integer("1,2") }, undefined, { location }),
    registered({ p: "int" }, [[`${location}/p=1`, "1"]], { location }),
  ]) {
    await expect(listTable(table, context)).rejects.toThrow(/absent\/? does not exist/);
  }
  expect(filesOf(await listTable(registered({ p: "int" }, partitions, { location: root }), context))).toHaveLength(1);
});

test("links are followed; one that is broken or goes round in a circle is an error", async () => {
  const root = folderWith(["data/a", "t/b"]);
  symlinkSync(`${root}data`, `${root}t/link`);
  expect(await listObjects(`${root}t/`, context)).toHaveLength(2);
  symlinkSync(`${root}data`, `${root}data/loop`);
  await expect(listObjects(`${root}data/`, context)).rejects.toMatchObject({ code: "unreadable" });
  symlinkSync(`${root}gone`, `${root}t/broken`);
  await expect(listObjects(`${root}t/`, context)).rejects.toThrow("t/broken");
});

test("a file is read whole or in part, and may be a table by itself", async () => {
  const path = `${folderWith(["a"])}a`;
  const text = async (range) => Buffer.from(await store.read(path, range)).toString();
  expect([await text(undefined), await text({ start: 2, end: 4 })]).toEqual(["0123456789", "23"]);
  await expect(store.read(`${path}b`)).rejects.toMatchObject({ code: "not-found" });
  expect(filesOf(await listTable(unpartitioned({ location: path }), context))).toEqual([[path]]);
});

test.each([
  ["S3A://b//t//a%3Ab/", "s3://b/t/a%3Ab/"],
  ["s3n://b", "s3://b"],
  ["file:///data/t/", "/data/t/"],
  ["file:/data/t", "/data/t"],
  ["../t", "/base/t"],
])("the location %s is %s", (text, location) => {
  expect(normaliseLocation(text, "/base/json")).toBe(location);
});

test.each(["", "s3://", "hdfs://host/t", "https://b.example/t", "arn:aws:dynamodb:x"])("%j is no location", (text) => {
  expect(() => normaliseLocation(text)).toThrow("neither s3://bucket/key nor a local path");
});

test("a space before s3:// does not make a location a local path", () => {
  expect(normaliseLocation(" s3://b/../t/")).toBe("s3://b/../t/");
});
