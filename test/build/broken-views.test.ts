import { expect, test } from "vitest";
import { awsLake, DAILY, daysAgo, namesOf } from "./lakes.ts";

test("a rebuild names the users' views that it breaks, and no others", async () => {
  const lake = await awsLake();
  const columns = { id: "int", total: "int" };
  for (const table of ["db.orders", "db.gone", "db.steady"]) lake.table(table, [], { columns, ...DAILY });
  await lake.build();
  // While the tables are empty, views over them bind here.
  await lake.edit(`
    CREATE VIEW db.totals AS SELECT total FROM db.orders;
    CREATE VIEW db.on_totals AS FROM db.totals;
    CREATE VIEW by_macro AS SELECT total FROM db.orders(since := DATE '2026-01-01');
    CREATE VIEW spelt_out AS FROM catalog.db.gone;
    CREATE VIEW db.fine AS SELECT id FROM db.orders JOIN db.steady USING (id);
    CREATE VIEW star AS FROM db.orders;
    CREATE TABLE temporary_one (n INT);
    CREATE VIEW broken_before AS FROM temporary_one, db.orders;
    DROP TABLE temporary_one`);
  for (const table of ["db.orders", "db.gone", "db.steady"]) lake.put(table, `day=${daysAgo(1)}/a`);
  expect((await lake.build()).brokenViews).toEqual([]);

  lake.table("db.orders", [], { columns: { id: "int", amount: "int" }, ...DAILY });
  lake.aws.removeTable("db", "gone");
  const { brokenViews } = await lake.build();
  expect(namesOf(brokenViews)).toEqual(["db.on_totals", "db.totals", "main.by_macro", "main.spelt_out", "main.star"]);
  expect(brokenViews[4].message).toContain("DuckDB 1.4");
  expect(brokenViews[1].message).toMatch(/column "total" not found/);
  expect(await lake.files()).toHaveLength(2);
  expect((await lake.build()).brokenViews).toEqual([]);
});
