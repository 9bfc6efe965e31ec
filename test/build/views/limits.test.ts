import { expect, test } from "vitest";
import { ENGINES, engine } from "../../support/engines.ts";
import { problemsOf, shop } from "./athena-views.ts";

test("fifty levels of views work on every DuckDB, and one more is refused", async () => {
  const lake = await shop();
  const below = (level) => (level === 1 ? "shop.orders" : `v${level - 1}`);
  for (let level = 1; level <= 51; level++) {
    lake.view(`deep.v${level}`, `SELECT id + 1 AS id FROM ${below(level)} WHERE id > 0`, { id: "bigint" });
  }
  expect(problemsOf(await lake.build())).toEqual(["skipped untranslatable-sql deep.v51"]);
  for (const version of ENGINES) {
    const db = await engine(version, { path: lake.out, readOnly: true });
    expect(await db.rows("SELECT max(id) AS id FROM deep.v50"), version).toEqual([{ id: "56" }]);
  }
});

test("JSON whose keys Athena would sort is not printed unsorted from a view above", async () => {
  const lake = await shop();
  lake.file(
    "docs.athena.sql",
    `CREATE VIEW db.parsed AS SELECT json_parse('{"b":1,"a":' || CAST(id AS varchar) || '}') AS doc FROM shop.orders;
    CREATE VIEW db.printed AS SELECT json_format(doc) AS doc FROM parsed`,
  );
  expect((await lake.build({ sql: lake.sql })).problems).toEqual([]);
  await expect(lake.rows("FROM db.printed")).rejects.toThrow(/Conversion Error/);
});
