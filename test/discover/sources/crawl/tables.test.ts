import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { buildCatalog } from "../../../../src/build/build-catalog.ts";
import { discover } from "../../../../src/discover/discover.ts";
import { duckdb, scratch } from "../../../support/duckdb.ts";
import { fakeAws } from "../../../support/fake-aws.ts";
import { catalogOf, crawl, lakeOf, parquet } from "./lake.ts";

const order = (id) => parquet(`SELECT ${id} AS id, 'o${id}' AS item`);
const user = (id) => parquet(`SELECT ${id} AS id, 'u${id}' AS name`);

describe("finding tables", () => {
  test("sibling folders are tables, however alike, and Parquet needs no extension", async () => {
    const lake = await crawl({
      "orders/part-0.parquet": order(1),
      "orders/000001_0": order(2),
      "orders/_SUCCESS": "",
      "orders/.part-0.parquet.crc": "crc",
      "orders/_temporary/0/part-9.parquet": order(9),
      "orders_backup/part-0.parquet": order(1),
      "Users.parquet/part-0.csv": user(3),
    });
    expect(lake.tables.map(({ schema, view }) => `${schema}.${view}`)).toEqual([
      "lake.orders",
      "lake.orders_backup",
      "lake.users",
    ]);
    expect(await lake.rows("orders")).toEqual([
      [1, "o1"],
      [2, "o2"],
    ]);
    expect(await lake.rows("users")).toEqual([[3, "u3"]]);
    expect(lake.notes("orders")).toEqual({});
  });

  test.each([
    ["a root of part files", { "part-0.parquet": order(1), "part-1.parquet": order(2) }, { lake: 2 }],
    ["a root of key folders", { "p=1/a.parquet": order(1), "p=2/a.parquet": order(2) }, { lake: 2 }],
    ["a root of months", { "jan.parquet": order(1), "feb.parquet": order(2) }, { lake: 2 }],
    ["loose files", { "orders.parquet": order(1), "users.parquet": user(1) }, { orders: 1, users: 1 }],
    [
      "loose series",
      { "orders_2025.parquet": order(1), "orders_2026.parquet": order(2), "users-1.parquet": user(1) },
      { orders: 2, users: 1 },
    ],
    ["numbered files of other shapes", { "t1.csv": "a,b\n1,2\n", "t2.csv": "c,d\n1,2\n" }, { t1: 1, t2: 1 }],
    [
      "a loose file beside a folder",
      { "users.parquet": user(1), "orders/a.parquet": order(1) },
      { orders: 1, users: 1 },
    ],
    ["two formats", { "orders.parquet": order(1), "orders.csv": "id\n1\n" }, { orders_csv: 1, orders_parquet: 1 }],
    ["a lookup among parts", { "t/part-0.parquet": order(1), "t/lookup.csv": "a,b\n1,2\n" }, { t: 1, t_lookup: 1 }],
    ["nested unlike folders", { "sf1/orders/a": order(1), "sf1/users/a": user(1) }, { sf1_orders: 1, sf1_users: 1 }],
    [
      "tables below their dates",
      { "dt=1/orders/a": order(1), "dt=2/orders/a": order(2), "dt=1/users/a": user(1) },
      { orders: 2, users: 1 },
    ],
    ["headerless files", { "nation.tbl": "0|PERU|1|\n", "region.tbl": "1|AMERICA|\n" }, { nation: 1, region: 1 }],
    [
      "names after a date",
      { "t/2026_orders.csv": "id,a\n1,2\n", "t/2026_users.csv": "id,b\n1,2\n" },
      { t_orders: 1, t_users: 1 },
    ],
    [
      "folders that start with a month",
      { "202603_orders/a": order(1), "202603_users/a": user(1) },
      { "202603_orders": 1, "202603_users": 1 },
    ],
    ["parts that share one column", { "t/part-0.csv": "id,a,b\n1,2,3\n", "t/part-1.csv": "id,c,d\n1,2,3\n" }, { t: 2 }],
    ["names that clash", { "a-b/x": order(1), "a/b/x": user(1) }, { a_b_1: 1, a_b_2: 1 }],
  ])("%s", async (_, files, expected) => {
    const lake = await crawl(files);
    const counts = await Promise.all(lake.names.map(async (name) => [name, (await lake.rows(name)).length]));
    expect(Object.fromEntries(counts)).toEqual(expected);
    expect(lake.problems).toEqual([]);
  });

  test("like folders deeper down are partitions, which keep their names", async () => {
    const lake = await crawl({ "t/eu/a.parquet": order(1), "t/us/a.parquet": order(2), "t/b.parquet": order(3) });
    expect(await lake.columns("t")).toBe("id INTEGER, item VARCHAR, partition_0 VARCHAR");
    expect(await lake.rows("t")).toEqual([
      [1, "o1", "eu"],
      [2, "o2", "us"],
      [3, "o3", null],
    ]);
    expect(lake.notes("t")).toHaveProperty("missing-key");
  });

  test("a location may be one file", async () => {
    const root = await lakeOf({ "orders.parquet": order(1), "orders.parquet.old": order(2) });
    expect(await (await catalogOf({ crawl: [join(root, "orders.parquet")] })).rows("orders")).toEqual([[1, "o1"]]);
  });

  test("documents, manifests and hidden data are reported", async () => {
    const lake = await crawl({
      "README.md": "# Lake",
      "t/a.parquet": order(1),
      "t/manifest.json": '{"entries":[]}',
      "t/notes.txt": "Loaded on Monday\n",
      "t/_late/b.parquet": order(2),
    });
    expect(await lake.rows("t")).toEqual([[1, "o1"]]);
    expect(lake.notes("t")["stray-files"]).toMatch(/t\/manifest.json, .*t\/notes.txt/);
    expect(lake.notes("t")["hidden-files"]).toContain("_late/b.parquet");
    expect(lake.problems).toMatchObject([{ status: "skipped", message: expect.stringContaining("README.md") }]);
  });

  test.each([
    ["t/p=2/b.parquet", "PAR1 cut short", "invalid-parquet"],
    ["t/p=2/000", "PAR1 cut short", "invalid-parquet"],
    ["t/p=2/000", Buffer.from([0xff, 0xfe, 0xfd]), "unreadable-text"],
  ])("a damaged %s fails its table alone", async (name, content, code) => {
    const lake = await crawl({ "t/p=1/000": order(1), [name]: content, "users/a": user(1) });
    expect(lake.names).toEqual(["users"]);
    expect(lake.problems).toMatchObject([
      { status: "failed", table: "t", code, message: expect.stringContaining(name) },
    ]);
  });

  test("a rebuild keeps tables that a damaged file hides", async () => {
    const root = await lakeOf({ "orders.parquet": order(1), "users.parquet": user(2), "README.md": "a" });
    const out = join(scratch(), "catalog.duckdb");
    await buildCatalog({ crawl: [root], out, cache: false });
    writeFileSync(join(root, "users.parquet"), "half written");
    await buildCatalog({ crawl: [root], out, cache: false });
    expect(await (await duckdb({ path: out })).rows("FROM lake.orders")).toEqual([{ id: 1, item: "o1" }]);
  });

  test("Delta is replayed; Iceberg of unknown version, Hudi, ORC and Spark streams are skipped", async () => {
    const fields = [{ name: "id", type: "integer", nullable: true, metadata: {} }];
    const log = [
      { protocol: { minReaderVersion: 1, minWriterVersion: 2 } },
      { metaData: { schemaString: JSON.stringify({ type: "struct", fields }), partitionColumns: [] } },
      { add: { path: "new.parquet", partitionValues: {}, size: 1, modificationTime: 0, dataChange: true } },
    ];
    const lake = await crawl({
      "d/_delta_log/00000000000000000000.json": log.map((action) => JSON.stringify(action)).join("\n"),
      "d/old.parquet": order(1),
      "d/new.parquet": order(2),
      "i/metadata/a.metadata.json": "{}",
      "i/data/a.parquet": order(1),
      "h/.hoodie/hoodie.properties": "a=b",
      "h/p=1/a.parquet": order(1),
      "o/a.orc": "ORC",
      "s/_spark_metadata/0": 'v1\n{"path":"s/p=1/kept.parquet","action":"add"}',
      "s/p=1/kept.parquet": order(1),
      "s/p=1/orphan.parquet": order(1),
    });
    expect(lake.names).toEqual(["d"]);
    expect(await lake.rows("d")).toEqual([[2]]);
    expect(lake.problems.map(({ status, code }) => `${status} ${code}`)).toEqual([
      "skipped hudi",
      "skipped iceberg",
      "skipped orc",
      "skipped spark-stream",
    ]);
  });

  test("--include-path selects files and folders", async () => {
    const files = { "t/p=1/a": order(1), "t/p=2/a": order(2), "users/a": user(1), "users_old/a": user(2) };
    const lake = await crawl(files, { includePath: ["p=2", "^users$"] });
    expect(lake.names).toEqual(["t", "users"]);
    expect(await lake.rows("t")).toEqual([[2, "o2", "2"]]);
    expect((await crawl({ ...files, "shops.csv": "a\n1\n" }, { includePath: ["shops"] })).names).toEqual(["shops"]);
    expect((await crawl({ "p=1/a": order(1), "p=2/a": order(2) }, { includePath: ["p=2"] })).names).toEqual(["lake"]);
    await expect(crawl(files, { includePath: ["absent"] })).rejects.toThrow("--include-path selects nothing");
    await expect(crawl(files, { includePath: ["*.csv"] })).rejects.toThrow("regular expression");
  });

  test("a missing folder is an error, and so are two of one name", async () => {
    await expect(discover({ crawl: [join(scratch(), "absent")] })).rejects.toThrow("does not exist");
    const roots = [await lakeOf({ "t/a": order(1) }), await lakeOf({ "t/a": order(2) })];
    await expect(discover({ crawl: roots, cache: false })).rejects.toThrow(
      new RegExp(`(${roots.join("|")}).*both need`),
    );
  });
});

describe("keys", () => {
  test.each([
    [
      ["year=2026/month=03", "year=2026/month=11"],
      "year INTEGER, month INTEGER",
      [
        [2026, 3],
        [2026, 11],
      ],
    ],
    [["zip=01234", "zip=90210"], "zip VARCHAR", [["01234"], ["90210"]]],
    [["n=-5", "n=__HIVE_DEFAULT_PARTITION__"], "n BIGINT", [["-5"], [null]]],
    [["p=123", "p=a%2Fb+c"], "p VARCHAR", [["123"], ["a/b+c"]]],
    [["d=2026-03-14", "d=2026-02-30"], "d VARCHAR", [["2026-03-14"], ["2026-02-30"]]],
    [["ts=2026-03-14 09%3A00%3A00"], "ts TIMESTAMP", [["2026-03-14 09:00:00"]]],
    [["ok=true", "OK=false"], "ok BOOLEAN", [[true], [false]]],
    [["2026/03/14", "2026/3/5"], "dt DATE", [["2026-03-14"], ["2026-03-05"]]],
    [["2026-03-14/09", "20260315/23"], "dt TIMESTAMP", [["2026-03-14 09:00:00"], ["2026-03-15 23:00:00"]]],
    [["2025", "2026"], "year INTEGER", [[2025], [2026]]],
    [["2026/12", "2026/13"], "partition_1 BIGINT", [["12"], ["13"]]],
    [
      ["r=eu/2026/03/14/x", "r=us/2026/03/15/x"],
      "r VARCHAR, dt DATE",
      [
        ["eu", "2026-03-14"],
        ["us", "2026-03-15"],
      ],
    ],
  ])("%j", async (folders, keys, values) => {
    const files = folders.map((folder, id) => [`t/${folder}/a.csv`, `id\n${id}\n`]);
    const lake = await crawl(Object.fromEntries(files));
    expect((await lake.columns("t")).toLowerCase()).toBe(`id BIGINT, ${keys}`.toLowerCase());
    expect(await lake.rows("t")).toEqual(values.map((row, id) => [String(id), ...row]));
  });

  test("the folder wins over a column of its name, but a date folder takes another name", async () => {
    const file = parquet("SELECT 1 AS id, 'inner' AS DT");
    const lake = await crawl({ "a/dt=x/f": file, "b/2026/03/14/f": file });
    expect(await lake.rows("a")).toEqual([[1, "x"]]);
    expect(await lake.columns("b")).toBe("id INTEGER, DT VARCHAR, folder_dt DATE");
  });

  test.each([
    ["a.parquet", order(1)],
    ["a.csv", "id,item\n1,o1\n"],
    ["a.json", '{"id":1,"item":"o1"}'],
  ])("a filter on time opens no other %s", async (name, content) => {
    const lake = await crawl(
      { [`t/2026/03/14/${name}`]: content, [`t/2026/03/15/${name}`]: content },
      { partitionTime: true },
    );
    writeFileSync(join(lake.root, "t/2026/03/14", name), "junk\njunk,junk,junk\n");
    for (const filter of ["dt = '2026-03-15' AND id > 0", "_partition_time >= '2026-03-15'"]) {
      expect(await lake.db.rows(`SELECT item FROM lake.t WHERE ${filter}`)).toEqual([{ item: "o1" }]);
    }
    expect(await lake.db.rows("SELECT item FROM lake.t(dt := '2026-03-15')")).toEqual([{ item: "o1" }]);
  });
});

describe("on S3", () => {
  async function bucket(files) {
    const aws = await fakeAws();
    aws.putFolder("s3://data/lake/", await lakeOf(files));
    const options = { crawl: ["s3a://data/lake"], endpointUrl: aws.endpoint, cacheDir: scratch() };
    return { aws, options };
  }

  test("one listing and one request a file, then none until a file changes", async () => {
    const { aws, options } = await bucket({ "t/p=1/a.parquet": order(1), "t/p=2/a": order(2), "u/a.csv": "a\n1\n" });
    const first = await discover(options);
    expect([aws.count("ListObjectsV2"), aws.count("GetObject")]).toEqual([1, 3]);
    aws.clearRequests();
    const second = await discover({ ...options, analyze: true });
    expect(aws.count("GetObject")).toBe(0);
    expect(second.tables.map(({ definition }) => definition)).toEqual(first.tables.map(({ definition }) => definition));

    aws.put("s3://data/lake/u/a.csv", Buffer.from("b\n1\n"));
    const third = await discover(options);
    expect(aws.count("GetObject")).toBe(1);
    expect(third.tables[1].definition.columns[0].name).toBe("b");
  });

  test("a denied file fails its table, and an archived one is reported", async () => {
    const { aws, options } = await bucket({ "t/a": order(1), "t/b": order(2), "u/a": user(1) });
    aws.put("s3://data/lake/u/old", Buffer.from("old"), { storageClass: "GLACIER" });
    aws.fail({ operation: "GetObject", key: "lake/t/b" }, "deny");
    const { tables, problems } = await discover(options);
    expect(problems).toMatchObject([{ status: "failed", table: "t", code: "access-denied" }]);
    expect(tables).toMatchObject([{ view: "u", notes: [{ code: "archived-files", count: 1 }] }]);
  });
});
