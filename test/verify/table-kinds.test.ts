// Each way of reading a table, and each kind of catalog, is compared, and a planted difference in it is found.
import { describe, expect, test } from "vitest";
import { athenaView } from "../build/views/athena-views.ts";
import { deltaRecord, deltaTable, metaData, protocol, remove } from "../discover/metadata/delta-log.ts";
import { icebergTable } from "../discover/metadata/iceberg-table.ts";
import { projection } from "../support/glue-records.ts";
import { field, icebergRecord, part } from "../support/iceberg-writer.ts";
import { standIn } from "./stand-in.ts";

const DAY = 86_400_000;

test("a Delta table is sampled by its keys, and a later commit is a change", async () => {
  const [lake, delta] = [await standIn(), await deltaTable()];
  const add = (name, id, p) => delta.add(name, `SELECT ${id}::BIGINT AS id`, { p });
  delta.commit(
    0,
    protocol(),
    metaData({ id: "long", p: "string" }, ["p"]),
    await add("a", 1, "x"),
    await add("b", 2, "y"),
  );
  lake.save(deltaRecord("t", delta.root));
  await lake.athenaHas("t", "FROM (VALUES (1, 'x'), (2, 'y')) v(id, p)");
  await lake.build();
  expect(await lake.verify()).toMatchObject({ ok: true, tables: [{ partitions: 2, rows: 2 }] });

  delta.commit(1, remove("b"), await add("c", 3, "y"));
  await lake.athenaHas("t", "FROM (VALUES (9, 'x'), (3, 'y')) v(id, p)");
  expect((await lake.verify()).tables[0].differences).toMatchObject([
    { partition: { p: "x" }, columns: ["id"], cause: "unexplained" },
    { partition: { p: "y" }, columns: ["id"], cause: "changed" },
  ]);
});

test("a fresh partition is compared as queries list it", async () => {
  const lake = await standIn();
  const today = new Date().toISOString().slice(0, 10);
  const day = { type: "date", format: "yyyy-MM-dd", range: "NOW-3DAYS,NOW" };
  await lake.parquet(`t/day=${today}/a.parquet`, "SELECT 1::BIGINT AS id");
  lake.declare("t", { columns: { id: "bigint" }, keys: { day: "string" }, parameters: projection({ day }) });
  await lake.build({ fresh: 2 * DAY });
  await lake.parquet(`t/day=${today}/b.parquet`, "SELECT 2::BIGINT AS id");
  await lake.athenaHas("t", `SELECT unnest([1, 2]) AS id, '${today}' AS day`);
  expect(await lake.verify()).toMatchObject({ ok: true, tables: [{ rows: 2 }] });

  await lake.athenaHas("t", `SELECT unnest([1, 3]) AS id, '${today}' AS day`);
  expect((await lake.verify()).tables[0].differences).toMatchObject([{ partition: { day: today }, columns: ["id"] }]);
});

test("a file of --sql is compared with the view that it stands in for, and any other is not", async () => {
  const lake = await standIn();
  await lake.parquet("t/a.parquet", "SELECT 1::BIGINT AS id");
  lake.declare("t", { columns: { id: "bigint" } });
  lake.declare("v", athenaView("SELECT no_such_function(id) AS n FROM db.t", { n: "bigint" }));
  lake.write("sql/db/v.sql", "SELECT id + 1 AS n FROM db.t");
  lake.write("sql/db/own.sql", "SELECT 1 AS n");
  await lake.athenaHas("t", "SELECT 1 AS id");
  await lake.athenaHas("v", "SELECT 3 AS n");
  await lake.build({ sql: lake.pathOf("sql") });
  expect((await lake.verify()).tables).toMatchObject([
    { name: "db.own", status: "skipped" },
    { name: "db.t", status: "same" },
    { name: "db.v", status: "different", differences: [{ columns: ["n"] }] },
  ]);
});

describe("an Iceberg table that is partitioned by the period of a date", () => {
  const SINCE_1970 = {
    day: (date) => date.getTime() / DAY,
    month: (date) => (date.getUTCFullYear() - 1970) * 12 + date.getUTCMonth(),
    year: (date) => date.getUTCFullYear() - 1970,
  };
  const YEARS = [2019, 2020, 2021, 2022, 2023, 2024];

  test.each([
    ["day", "2021-12-31"],
    ["month", "2021-12-01"],
    ["year", "2021-01-01"],
  ])("is sampled by %s", async (unit, start) => {
    const lake = await standIn();
    const schemas = [[field(1, "id", "long"), field(2, "sold", "date")]];
    const table = await icebergTable({ schemas, specs: [[part(2, unit, "period", "int")]] });
    const rowOf = (year, id = year) => `SELECT ${id}::BIGINT AS id, DATE '${year}-12-31' AS sold`;
    const files = [];
    for (const year of YEARS) {
      files.push(await table.data(rowOf(year), { partition: [SINCE_1970[unit](new Date(`${year}-12-31`))] }));
    }
    lake.save(icebergRecord("t", table.commit([table.manifest(files)]), table.root));
    await lake.build();
    // The rows of 2021 and 2022 differ, and the sample has 2019, 2021 and 2023.
    await lake.athenaHas(
      "t",
      YEARS.map((year) => rowOf(year, year > 2020 && year < 2023 ? 0 : year)).join(" UNION ALL "),
    );

    const { plan, tables } = await lake.verify();
    expect(plan.bytes).toBe(files[0].size + files[2].size + files[4].size);
    expect(tables).toMatchObject([
      { sampled: true, partitions: 3, rows: 3, differences: [{ partition: { period: start }, columns: ["id"] }] },
    ]);
    expect(tables[0].differences[0].examples.map(({ values }) => values.id)).toEqual(["2021", "0"]);
    expect((await lake.verify({ all: true })).tables[0]).toMatchObject({ rows: 6, differences: { length: 2 } });
  });
});
