// Pruning is shown by spoiling every file that a query must not open.
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { costOfFilter } from "../../../src/explain/filter.ts";
import { GlueTableCache } from "../../../src/index.ts";
import { scratch } from "../../support/duckdb.ts";
import { field, part } from "../../support/iceberg-writer.ts";
import { expectPruned, onEachEngine, whileOnlyReadable } from "./each-engine.ts";
import { icebergTable } from "./iceberg-table.ts";

const ID = field(1, "id", "long");
const MARCH_1 = Date.UTC(2026, 2, 1) / 86_400_000;

/** Builds the table, and gives a way to run a query on `glue.db.t` as `query` and `rewrite` do. */
async function withRewriter(table, manifests) {
  const folder = scratch();
  const catalog = await table.build(manifests, { folder });
  const cache = new GlueTableCache({ glueJson: [join(folder, "glue.json")], timeZone: "UTC" });
  onTestFinished(() => cache.close());
  const rewritten = async (where) => {
    const script = await cache.convertGlueTableQuery(
      `SELECT id::INTEGER AS id FROM glue.db.t WHERE ${where} ORDER BY id`,
    );
    return (await catalog.rows(script)).map(({ id }) => id);
  };
  return { catalog, rewritten };
}

// The hashes are the examples in Iceberg's specification.
test.each([
  ["int", "34::INTEGER", "34", 2017239379],
  ["long", "34::BIGINT", "34", 2017239379],
  ["date", "DATE '2017-11-16'", "'2017-11-16'", -653330422],
  ["timestamp", "TIMESTAMP '2017-11-16 22:31:08.000001'", "'2017-11-16 22:31:08.000001'", -1207196810],
  ["timestamptz", "TIMESTAMPTZ '2017-11-16 22:31:08Z'", "'2017-11-16 14:31:08-08:00'", -2047944441],
  ["string", "'iceberg'", "'iceberg'", 1210000089],
  ["uuid", "'f79c3e09-677c-4bbd-a479-3f349cb785e7'::UUID", "'f79c3e09-677c-4bbd-a479-3f349cb785e7'", 1488055340],
])("the macro opens only the bucket that a value of type %s hashes to", async (type, value, argument, hash) => {
  const count = 1_000_003;
  const table = await icebergTable({
    schemas: [[ID, field(2, "v", type)]],
    specs: [[part(2, `bucket[${count}]`, "v_bucket")]],
  });
  const bucket = (hash & 0x7fffffff) % count;
  const files = [
    await table.data(`SELECT 0::BIGINT AS id, ${value} AS v`, { partition: [bucket] }),
    await table.data(`SELECT 1::BIGINT AS id, ${value} AS v`, { partition: [bucket + 1] }),
  ];
  await expectPruned(await table.build([table.manifest(files)]), files, [[`db.t(v := ${argument})`, [0]]]);
});

test("buckets prune under a changed spec, and a file from before them is always read", async () => {
  const specs = [[], [part(2, "bucket[4]", "v_4")], [part(2, "bucket[16]", "v_16")]];
  const table = await icebergTable({ schemas: [[ID, field(2, "v", "long")]], specs });
  // 34 hashes to bucket 3 of both 4 and 16, and 1 to buckets 0 and 4.
  const written = [
    [0, 34],
    [1, 34, 3],
    [1, 1, 0],
    [2, 34, 3],
    [2, 1, 4],
    [2, 3, 3],
  ];
  const files = [];
  for (const [id, [, value, bucket]] of written.entries()) {
    files.push(await table.data(`SELECT ${id}::BIGINT AS id, ${value}::BIGINT AS v`, { partition: [bucket] }));
  }
  const manifests = files.map((file, id) => table.manifest([file], { spec: written[id][0] }));
  const { catalog, rewritten } = await withRewriter(table, manifests);
  await expectPruned(catalog, files, [
    ["db.t(v := 34)", [0, 1, 3], [0, 1, 3, 5]],
    ["db.t(v := 1)", [2, 4], [0, 2, 4]],
    ["db.t(v := [1, 3])", [2, 4, 5], [0, 1, 2, 3, 4, 5]],
    ["db.t(v := 1.5)", []],
    ["db.t()", [0, 1, 2, 3, 4, 5]],
  ]);
  expect(Object.keys((await catalog.rows("FROM db.t(v := 1)"))[0])).toEqual(["id", "v", "$path"]);
  expect(Object.keys((await catalog.rows("FROM db.t"))[0])).toEqual(["id", "v"]);

  expect(await rewritten("v = 1 OR id = 1")).toEqual([1, 2, 4]);
  expect(await rewritten("NOT v = 1")).toEqual([0, 1, 3, 5]);
  for (const where of ["v = 1", "t.v IN (1) AND id > 0", "(v = 1 OR 1 = v)"]) {
    expect(await whileOnlyReadable(files, [files[0], files[2], files[4]], () => rewritten(where))).toEqual([2, 4]);
  }
  expect(await costOfFilter(catalog.tables[0], "v = 1", {})).toMatchObject({ files: 3, viewPrunes: false });
});

test("the macro of a large bucketed table binds and opens one bucket", async () => {
  const table = await icebergTable({ schemas: [[ID]], specs: [[part(1, "bucket[16]", "id_bucket")]] });
  const catalog = await table.build([
    table.manifest([await table.data("SELECT 34::BIGINT AS id", { partition: [3] })]),
  ]);
  const [built] = catalog.tables;
  // These files do not exist, so DuckDB could not even bind them.
  const files = Array.from({ length: 2000 }, (_, at) => ({ name: `${at}.parquet`, size: 1, modified: 0 }));
  const others = Array.from({ length: 12 }, (_, at) => ({
    values: [`${at + 4}`],
    time: null,
    prefix: `/${at}/`,
    files,
  }));
  await onEachEngine(
    { ...catalog, tables: [{ ...built, partitions: [...built.partitions, ...others] }] },
    async (rows) => {
      expect(await rows("SELECT id FROM db.t(id := 34)")).toEqual([{ id: "34" }]);
    },
  );
});

test("a rewritten query finds keys in their places among the columns, and beside hidden ones", async () => {
  const schema = [field(2, "shop", "int"), field(3, "ts", "timestamp"), ID];
  const specs = [[part(2, "identity", "shop"), part(1, "bucket[1]", "id_bucket"), part(3, "day", "ts_day")]];
  const table = await icebergTable({ schemas: [schema], specs });
  const files = [];
  for (const [id, shop] of [7, 0, 1].entries()) {
    const row = `SELECT ${shop} AS shop, TIMESTAMP '2026-03-0${id + 1}' AS ts, ${id}::BIGINT AS id`;
    files.push(await table.data(row, { partition: [shop, 0, MARCH_1 + id] }));
  }
  const { rewritten } = await withRewriter(table, [table.manifest(files)]);
  expect(await rewritten("id < 1")).toEqual([0]);
  for (const where of ["shop + 1 = 1", "day(_partition_time) = 2"]) {
    expect(await whileOnlyReadable(files, [files[1]], () => rewritten(where)), where).toEqual([1]);
  }
});
