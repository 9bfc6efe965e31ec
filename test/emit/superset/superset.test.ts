import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { strFromU8, unzipSync } from "fflate";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { CATALOG_ALIAS, withCatalogFile } from "../../../src/build/catalog-file.ts";
import { supersetViews } from "../../../src/build/superset-views.ts";
import { viewsOfTable } from "../../../src/emit/superset/datasets.ts";
import { timingOf } from "../../../src/emit/superset/time-column.ts";
import { lines, s3Events } from "../../build/mirror/lake.ts";
import { athenaView } from "../../build/views/athena-views.ts";
import { runCli } from "../../support/cli.ts";
import { duckdb, scratch } from "../../support/duckdb.ts";
import { tableRecord } from "../../support/glue-records.ts";
import { partitionOf, snapshotOf, tableOf, writeCatalog } from "../tables.ts";

/** A partition of one file at each of these days after 2024-01-01. */
function tableAt(days, { columns = { sold_at: "timestamp" }, bounded, ...rest } = {}) {
  const partitions = days.map((day) => {
    const time = Date.UTC(2024, 0, 1 + day);
    const date = new Date(time).toISOString().slice(0, 10);
    const partition = partitionOf([date], `/lake/${date}/`, ["a"], time);
    const bounds = bounded && { [bounded]: { range: [`${date} 01:00:00`, `${date} 02:00:00`], mayHoldNull: false } };
    return { ...partition, files: partition.files.map((file) => ({ ...file, bounds })) };
  });
  return tableOf({ columns, keys: { dt: "string" }, timed: true, partitions, ...rest });
}

const [DAILY, WEEKLY, MONTHLY] = [
  [0, 1, 5],
  [0, 7, 21],
  [0, 31, 60],
];
const NO_TIME = { columns: { id: "int" } };
const SEVERAL = { born: "date", seen: "timestamp", created_at: "timestamp" };

test.each([
  ["daily partitions", tableAt(DAILY), "_partition_time"],
  ["daily partitions with bounds", tableAt(DAILY, { bounded: "sold_at" }), "sold_at"],
  ["weekly partitions", tableAt(WEEKLY), "sold_at"],
  ["monthly partitions", tableAt(MONTHLY), "sold_at"],
  ["one partition, of any length", tableAt([4]), "sold_at"],
  ["sparse days and no time of its own", tableAt([4, 9], NO_TIME), "_partition_time"],
  ["months and no time of its own", tableAt(MONTHLY, NO_TIME), undefined],
  ["months under a date key", tableAt(MONTHLY, { ...NO_TIME, keys: { dt: "date" } }), undefined],
  ["several times", tableAt(MONTHLY, { columns: SEVERAL }), "created_at"],
  ["several times, of which one skips files", tableAt(MONTHLY, { columns: SEVERAL, bounded: "seen" }), "seen"],
])("the main time column of a table with %s", (_, table, expected) => {
  expect(viewsOfTable(table, timingOf(table), {})[0].mainTime).toBe(expected);
});

test("the bundle has settings and the user's views, and the command says what would skip files", async () => {
  const cwd = scratch();
  const path = join(cwd, "catalog.duckdb");
  const month = [...Array(32).keys()];
  const tables = [
    tableAt(month, { view: "plain" }),
    tableAt(month, { view: "analysed", bounded: "sold_at" }),
    tableAt(DAILY, { view: "small" }),
  ];
  await writeCatalog(path, snapshotOf(...tables));
  const db = await duckdb();
  await db.run(`ATTACH '${path}' AS c; CREATE SCHEMA c.mine;
    CREATE VIEW c.mine.sales AS SELECT 1::TINYINT AS n, [now()] AS seen, {'a': 1} AS pair, now() AS sold;
    COMMENT ON VIEW c.mine.sales IS 'Mine'; DETACH c`);

  const superset = (...args) => runCli(["superset", "--catalog", path, ...args], { cwd });
  const { stderr } = await superset("--worker-memory", "2", "--cache-timeout", "0");
  expect(stderr).toMatch(/--analyze.* in: db\.plain \(32 files\)\.\n/);
  const files = Object.values(unzipSync(readFileSync(join(cwd, "bundle.zip"))));
  const [, database, ...datasets] = files.map((bytes) => parse(strFromU8(bytes)));
  expect(database.cache_timeout).toBe(-1);
  expect(database.extra.engine_params.connect_args.config).toEqual({ memory_limit: "2GiB" });
  expect(datasets).toHaveLength(7);
  expect(datasets.find((dataset) => dataset.table_name === "analysed").main_dttm_col).toBe("sold_at");
  const own = datasets.at(-1);
  expect(own).toMatchObject({ schema: "mine", table_name: "sales", description: "Mine", main_dttm_col: "sold" });
  expect(own.columns.map(({ type, is_dttm }) => [type, is_dttm])).toEqual([
    ["SMALLINT", false],
    ["ARRAY", false],
    ["STRUCT", false],
    ["TIMESTAMP WITH TIME ZONE", true],
  ]);

  writeFileSync(join(cwd, "superset_config.py"), "SECRET_KEY = 'mine'");
  expect(await superset("--database-name", "config")).toMatchObject({ code: 1 });
  expect(readFileSync(join(cwd, "superset_config.py"), "utf8")).toBe("SECRET_KEY = 'mine'");
});

test("an Athena view over S3 gets a dataset, and a text table moves to its own time once it is mirrored", async () => {
  const lake = await s3Events({ columns: { id: "int", seen: "timestamp" } });
  for (let file = 0; file < 32; file++) lake.write(`2024-01-0${1 + (file % 2)}`, `${file}.json`, lines(file));
  const view = athenaView("SELECT id, seen FROM db.events", { id: "integer", seen: "timestamp" });
  lake.aws.addTable("db", tableRecord({ name: "recent", ...view }));
  const read = () => withCatalogFile(lake.out, (catalog, engine) => supersetViews(catalog, engine, CATALOG_ALIAS));

  await lake.build({ mirror: [] });
  expect(await read()).toMatchObject({
    views: [
      { view: "events", mainTime: "_partition_time" },
      { view: "events$partitions" },
      { view: "recent", mainTime: "seen", columns: [{ type: "INTEGER" }, { type: "TIMESTAMP" }] },
    ],
    remedies: [{ remedy: "mirror" }],
  });
  await lake.build();
  expect(await read()).toMatchObject({ views: [{ mainTime: "seen" }, {}, {}], remedies: [] });
});
