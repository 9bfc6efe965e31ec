import { expect, test } from "vitest";
import { CATALOG_ALIAS, withCatalogFile } from "../../../src/build/catalog-file.ts";
import { discoverCatalogAs } from "../../../src/build/discover-catalog.ts";
import { supersetViews } from "../../../src/build/superset-views.ts";
import { listText } from "../../../src/commands/summary.ts";
import { summarise } from "../../../src/model/table-summary.ts";
import { summariseView } from "../../../src/model/views.ts";
import { projection } from "../../support/glue-records.ts";
import { awsLake } from "../lakes.ts";
import { athenaView, shop } from "./athena-views.ts";

test("Superset gets a dataset for a view over S3, and list shows the view", async () => {
  const lake = await awsLake();
  lake.table("shop.orders", ["a"], { columns: { id: "int", placed: "timestamp" } });
  lake.table("shop.times", [], athenaView("SELECT placed FROM orders", { placed: "timestamp" }, { comment: "When" }));
  await lake.build();
  const { views } = await withCatalogFile(lake.out, (catalog, connection) =>
    supersetViews(catalog, connection, CATALOG_ALIAS),
  );
  expect(views).toMatchObject([
    { view: "orders" },
    { view: "times", description: "When", mainTime: "placed", columns: [{ name: "placed", type: "TIMESTAMP" }] },
  ]);
  const found = await discoverCatalogAs(lake.options, summarise);
  expect(listText({ ...found, views: found.views.map(summariseView) })).toMatch(
    /shop\.times +view +athena +Glue.*1 table, 1 view, /s,
  );
});

test("the newest partition is the greatest in the key's own order", async () => {
  const lake = await shop();
  const keys = {
    int: [{ type: "integer", range: "9,10" }, "10", "9"],
    string: [{ type: "enum", values: "9,10" }, "9", "10"],
    date: [{ type: "date", format: "dd-MM-yyyy", range: "28-02-2026,01-03-2026" }, "01-03-2026", "28-02-2026"],
  };
  for (const [type, [k, ...greatestFirst]] of Object.entries(keys)) {
    const table = `shop.by_${type}`;
    for (const [id, value] of greatestFirst.entries())
      await lake.addFile(table, `k=${value}/a.parquet`, `SELECT ${id} AS id`);
    lake.define(table, { keys: { k: type }, parameters: projection({ k }) });
    const text = `SELECT id FROM by_${type} WHERE k = (SELECT max(k) FROM "by_${type}$partitions")`;
    lake.view(`${table}_newest`, text, { id: "integer" });
  }
  expect((await lake.build()).problems).toEqual([]);
  for (const type of Object.keys(keys)) expect(await lake.column(`FROM shop.by_${type}_newest`), type).toEqual([0]);
});
