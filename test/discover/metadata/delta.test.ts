import { join } from "node:path";
import { expect, test } from "vitest";
import { fakeAws } from "../../support/fake-aws.ts";
import { tableRecord } from "../../support/glue-records.ts";
import { catalogOf, savedCatalog, writeFiles } from "../sources/glue/catalog.ts";
import { deltaRecord, deltaTable, metaData, padded, protocol, remove } from "./delta-log.ts";

const ID = metaData({ id: "integer" });
const UUID = "80a083e8-7026-4e79-81be-64bd76c43a11";
const HUGE_VECTOR = { deletionVector: { storageType: "p", pathOrInlineDv: "unread", cardinality: 20_000_001 } };

const build = (delta, options = {}) => savedCatalog([deltaRecord("t", delta.root)], options);
const idsOf = async (delta) => (await (await build(delta)).rows("SELECT id FROM db.t ORDER BY id")).map(({ id }) => id);

/** A table's folder with the files `0`, `1`, ... that each hold their number, and the actions that add them. */
async function numbered(count) {
  const delta = await deltaTable();
  const adds = [];
  for (let id = 0; id < count; id++) adds.push(await delta.add(`${id}`, `SELECT ${id} AS id`));
  return { delta, adds };
}

test("the last word on each file and on the schema stands", async () => {
  const { delta, adds } = await numbered(4);
  delta.commit(0, protocol(), ID, adds[0], adds[1], adds[2]);
  delta.commit(1, { commitInfo: {} }, remove("0"), remove("1"), { cdc: { path: "3" } });
  const wider = await delta.add("new", "SELECT 9 AS id, 'x' AS note");
  delta.commit(2, metaData({ id: "integer", note: "string" }), adds[1], adds[2], wider);
  writeFiles(delta.log, { [`${padded(2)}.crc`]: "x", [`_staged_commits/${padded(3)}.${UUID}.json`]: adds[3] });
  expect(await (await build(delta)).rows("FROM db.t ORDER BY id")).toEqual([
    { id: 1, note: null },
    { id: 2, note: null },
    { id: 9, note: "x" },
  ]);
});

test("Spark's record gives the path, and the log gives the keys and their values", async () => {
  const delta = await deltaTable();
  const keys = { tag: "string", n: "integer", at: "timestamp" };
  const values = [
    { tag: "a b%/+", n: "07", at: "2026-03-14 09:00:00.5" },
    { tag: "__HIVE_DEFAULT_PARTITION__", n: "", at: "2026-03-14T09:00:00.000001Z" },
    { tag: "", n: null, at: null },
  ];
  const adds = [];
  for (const [id, value] of values.entries())
    adds.push(await delta.add(`tag=x%2F y/${id}`, `SELECT ${id} AS id`, value));
  delta.commit(0, protocol(), metaData({ ...keys, id: "integer" }, Object.keys(keys)), ...adds);
  const record = tableRecord({
    name: "t",
    location: "t-__PLACEHOLDER__",
    columns: { col: "array<string>" },
    serdeParameters: { path: delta.root },
    parameters: { "spark.sql.sources.provider": "DELTA" },
  });
  const { rows } = await savedCatalog([record]);
  expect(await rows('SELECT id, tag, n, epoch_us("at") AS micros FROM db.t ORDER BY id')).toEqual([
    { id: 0, tag: "a b%/+", n: 7, micros: "1773478800500000" },
    { id: 1, tag: "__HIVE_DEFAULT_PARTITION__", n: null, micros: "1773478800000001" },
    { id: 2, tag: null, n: null, micros: null },
  ]);
});

test("a path may be absolute, and be spelt differently when it is removed", async () => {
  const [{ delta, adds }, other] = [await numbered(2), await deltaTable()];
  const cloned = await other.add("a b", "SELECT 7 AS id", {}, { path: `file://${other.root}/a%20b` });
  delta.commit(0, protocol(), ID, ...adds, cloned);
  delta.commit(1, remove(`file:${delta.root}/%30`));
  expect(await idsOf(delta)).toEqual([1, 7]);
});

test.each([
  ["classic", (delta, head, [a, b]) => delta.checkpoint(`${padded(5)}.checkpoint.parquet`, ...head, a, b, remove("2"))],
  [
    "multi-part",
    async (delta, head, [a, b]) => {
      await delta.checkpoint(`${padded(5)}.checkpoint.${padded(1, 10)}.${padded(2, 10)}.parquet`, a);
      await delta.checkpoint(`${padded(5)}.checkpoint.${padded(2, 10)}.${padded(2, 10)}.parquet`, ...head, b);
    },
  ],
  ...["json", "parquet"].map((kind) => [
    `V2 ${kind}`,
    async (delta, head, adds) => {
      const actions = [protocol(["v2Checkpoint"]), head[1]];
      for (const [index, add] of adds.entries()) {
        actions.push({ sidecar: { path: `${index}`, sizeInBytes: await delta.checkpoint(`_sidecars/${index}`, add) } });
      }
      const name = `${padded(5)}.checkpoint.${UUID}.${kind}`;
      await (kind === "json" ? delta.lines(name, actions) : delta.checkpoint(name, ...actions));
    },
  ]),
])("a %s checkpoint stands in for the commits before it", async (_, write) => {
  const delta = await deltaTable();
  const adds = [];
  for (const id of [0, 1, 2, 3])
    adds.push(await delta.add(`${id}`, "SELECT 0 AS x", { id: id === 1 ? null : `${id}` }));
  await write(delta, [protocol(), metaData({ x: "integer", id: "integer" }, ["id"])], adds.slice(0, 2));
  delta.commit(5, adds[2]);
  expect(await idsOf(delta)).toEqual([0, null]);
  delta.commit(6, remove("0"), adds[3]);
  await delta.checkpoint(`${padded(6)}.checkpoint.${padded(1, 10)}.${padded(2, 10)}.parquet`, adds[2]);
  writeFiles(delta.log, { [`${padded(6)}.checkpoint.parquet`]: "" });
  expect(await idsOf(delta)).toEqual([3, null]);
});

test.each([
  ["no-delta-log", {}],
  ["delta-log-gap", { [`${padded(1)}.json`]: ID }],
  ["delta-log-gap", { [`${padded(0)}.json`]: ID, [`${padded(2)}.json`]: protocol() }],
  ["invalid-metadata", { [`${padded(0)}.json`]: ID }],
  ["invalid-metadata", { [`${padded(0)}.json`]: "" }],
  ["invalid-metadata", { [`${padded(0)}.json`]: '{"add":{"path":"' }],
  ["invalid-metadata", { [`${padded(0)}.json`]: { add: { path: "100%" } } }],
  ["invalid-metadata", { [`${padded(0)}.checkpoint.parquet`]: "this is not Parquet" }],
])("a damaged log fails its table: %s %#", async (code, files) => {
  const { delta } = await numbered(1);
  writeFiles(delta.log, files);
  expect((await build(delta)).outcomes).toEqual({ "db.t": `failed ${code}` });
});

test("more files than the limit fail the table", async () => {
  const { delta, adds } = await numbered(3);
  delta.commit(0, protocol(), ID, ...adds);
  expect((await build(delta, { maxFiles: 2 })).outcomes).toEqual({ "db.t": "failed too-many-files" });
});

test.each([
  ["the column mapping mode hash", () => [metaData({ id: "integer" }, [], { "delta.columnMapping.mode": "hash" })]],
  ["the reader feature futureFeature", () => [protocol(["futureFeature"])]],
  ["more than 20,000,000 deleted rows", ({ add }) => [{ add: { ...add, ...HUGE_VECTOR } }, remove("0")]],
])("a table with %s is left to delta_scan", async (reason, actions) => {
  const { delta, adds } = await numbered(1);
  delta.commit(0, protocol(), ID, ...adds);
  delta.commit(1, ...actions(adds[0]));
  expect((await build(delta)).tables).toMatchObject([
    {
      definition: { format: { kind: "delta-scan" }, columns: [{ name: "id" }] },
      partitions: [],
      notes: [{ message: expect.stringContaining(reason) }],
    },
  ]);
});

test("deletion vectors count only while a live file has one, in a checkpoint too", async () => {
  const { delta, adds } = await numbered(2);
  const marked = { add: { ...adds[0].add, ...HUGE_VECTOR } };
  await delta.checkpoint(`${padded(0)}.checkpoint.parquet`, protocol(["deletionVectors"]), ID, marked, adds[1]);
  expect((await build(delta)).tables[0].definition.format.kind).toBe("delta-scan");
  delta.commit(1, remove("0"));
  expect(await idsOf(delta)).toEqual([1]);
});

test("a log in S3 is replayed there, and cannot name a local file", async () => {
  const [glue, { delta, adds }] = [await fakeAws(), await numbered(2)];
  await delta.checkpoint(`${padded(0)}.checkpoint.parquet`, protocol(), ID, ...adds);
  delta.commit(1, remove("s3a://lake/good/0"));
  glue.putFolder("s3://lake/good/", delta.root);
  delta.commit(2, { add: { ...adds[0].add, path: `file://${join(delta.root, "0")}` } });
  glue.putFolder("s3://lake/bad/", delta.root);
  for (const name of ["good", "bad"]) glue.addTable("db", deltaRecord(name, `s3://lake/${name}`));
  const { outcomes, rows } = await catalogOf({ endpointUrl: glue.endpoint });
  expect(outcomes).toEqual({ "db.good": "built", "db.bad": "failed not-s3" });
  expect(await rows("SELECT path FROM _catalog.files")).toEqual([{ path: "s3://lake/good/1" }]);
});

test("a table whose latest commits are with its catalog is skipped", async () => {
  const { delta, adds } = await numbered(1);
  delta.commit(0, protocol(["catalogManaged"]), ID, ...adds);
  expect((await build(delta)).outcomes).toEqual({ "db.t": "skipped catalog-managed" });
});
