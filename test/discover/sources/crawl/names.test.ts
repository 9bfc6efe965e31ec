import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { buildCatalog } from "../../../../src/build/build-catalog.ts";
import { inFile } from "../../../build/lakes.ts";
import { scratch } from "../../../support/duckdb.ts";
import { ENGINES, engine } from "../../../support/engines.ts";
import { writeFiles } from "../glue/catalog.ts";
import { crawl, parquet } from "./lake.ts";

const order = (id) => `id,item\n${id},x\n`;
const user = (id) => `id,name,city\n${id},x,y\n`;

/** The ids in each table of the schema `lake`. */
async function idsOf(rows) {
  const ids = {};
  for (const { name } of await rows("SELECT table_name AS name FROM _catalog.tables")) {
    ids[name] = (await rows(`SELECT id::INT AS id FROM lake."${name}" ORDER BY id`)).map(({ id }) => id);
  }
  return ids;
}

/** `add` writes files, or removes those given as null, and rebuilds. */
function growingLake() {
  const folder = scratch();
  const [root, out] = [join(folder, "lake"), join(folder, "catalog.duckdb")];
  async function add(files, options = {}) {
    for (const [name, content] of Object.entries(files)) {
      if (content === null) rmSync(join(root, name));
      else writeFiles(root, { [name]: content });
    }
    return buildCatalog({ crawl: [root], out, cache: false, ...options });
  }
  return { root, out, add, ids: () => idsOf((query) => inFile(out, query)) };
}

test("a series has one name, whatever lies beside it", async () => {
  const files = { "orders_2025.csv": order(1) };
  expect((await crawl(files)).names).toEqual(["orders"]);
  expect((await crawl({ ...files, "users.csv": user(1) })).names).toEqual(["orders", "users"]);
  expect((await crawl({ ...files, "orders_2026.csv": order(2) })).names).toEqual(["orders"]);
  expect((await crawl({ "co2.csv": order(1), "top_10_shops.csv": user(1) })).names).toEqual(["co2", "top_10_shops"]);
});

test.each([
  [
    "a folder gains another table",
    [{ "t/orders_1.csv": order(1) }, { "t/users.csv": user(9) }, { "t/orders_2.csv": order(2) }],
    { t: [1, 2], t_orders: [1, 2], t_users: [9] },
  ],
  [
    "a folder becomes a partition",
    [{ "t/eu/a.csv": order(1) }, { "t/us/a.csv": order(2), "t/eu/b.csv": order(3) }],
    { t: [1, 2, 3], t_eu: [1, 3] },
  ],
  [
    "partitions gain an unlike neighbour and a backup",
    [
      { "t/eu/a.csv": order(1), "t/us/a.csv": order(2) },
      { "t/users/a.csv": user(9), "t/eu_backup/a.csv": order(1), "t/asia/a.csv": order(3) },
    ],
    { t: [1, 2, 3], t_asia: [3], t_eu: [1], t_eu_backup: [1], t_us: [2], t_users: [9] },
  ],
  [
    "the old files are replaced as another table comes",
    [{ "t/orders_1.csv": order(1) }, { "t/orders_1.csv": null, "t/orders_2.csv": order(2), "t/users.csv": user(9) }],
    { t: [2], t_orders: [2], t_users: [9] },
  ],
  [
    "a newcomer would take the name",
    [{ "t/orders.csv": order(1) }, { "t/part-0.csv": user(9) }, {}],
    { t: [1], t_1: [9], t_orders: [1] },
  ],
  [
    "another format takes the name",
    [{ "orders.csv": order(1) }, { "orders.json": '{"id":2}' }],
    { orders: [1], orders_csv: [1], orders_json: [2] },
  ],
  [
    "a loose file is joined to its like",
    [{ "jan.csv": order(1) }, { "feb.csv": order(2) }],
    { jan: [1], lake: [1, 2] },
  ],
  [
    "a table's files are gone",
    [{ "t/orders.csv": order(1) }, { "t/users.csv": user(9) }, { "t/orders.csv": null }],
    { t: [9], t_users: [9] },
  ],
])("a name keeps its rows when %s", async (_, steps, expected) => {
  const lake = growingLake();
  for (const files of steps) expect((await lake.add(files, { allowDrop: true })).problems).toEqual([]);
  expect(await lake.ids()).toEqual(expected);
});

test("names that an earlier release gave are kept, with a note, until they are excluded", async () => {
  const lake = growingLake();
  await lake.add({ "orders_2025.csv": order(1), "users.csv": user(9) });
  const rename = (from, to) =>
    `UPDATE _catalog.listing SET table_name = '${to}' WHERE table_name = '${from}';
     UPDATE _catalog.tables SET table_name = '${to}', details = replace(details, '"name":"${from}"', '"name":"${to}"')
       WHERE table_name = '${from}';
     DROP VIEW lake.${from}; DROP VIEW lake."${from}$partitions"; DROP MACRO TABLE lake.${from};`;
  await inFile(lake.out, rename("orders", "orders_2025") + rename("users", "lake"), { readOnly: false });

  const { tables } = await lake.add({ "orders_2026.csv": order(2) });
  expect(await lake.ids()).toEqual({ lake: [9], users: [9], orders: [1, 2], orders_2025: [1] });
  expect(tables[0].notes).toMatchObject([{ code: "former-name", message: expect.stringContaining("in users.") }]);
  await lake.add({}, { exclude: ["^lake\\.(lake|orders_2025)$"], allowDrop: true });
  await lake.add({});
  expect(await lake.ids()).toEqual({ users: [9], orders: [1, 2] });
});

test.each(ENGINES)("a table and its backup stay apart on DuckDB %s", async (version) => {
  const pairs = {
    "sales/orders/a.csv": "sales/orders_backup/a.csv",
    "dated/orders/a.csv": "dated/orders-20260301/a.csv",
    "inner/a.csv": "inner/Old/a.csv",
    "files/orders_2025.csv": "files/orders_2025_bak.csv",
    "parts/part-0.csv": "parts/part-0 copy.csv",
    "keyed/p=1/a.csv": "keyed/p=1/backup/a.csv",
  };
  const files = Object.entries(pairs).flatMap((pair) => pair.map((path) => [path, order(1)]));
  const places = ["guinea", "guinea_bissau", "old_town"].map((place, id) => [`places/${place}/a.csv`, order(id)]);
  const lake = await crawl(Object.fromEntries([...files, ...places]), {}, await engine(version));
  const { places: together, ...apart } = await idsOf(lake.db.rows);
  expect(together).toEqual([0, 1, 2]);
  expect(Object.values(apart)).toEqual(Array(files.length).fill([1]));
  expect(apart).toHaveProperty("sales_orders_backup");
});

const orders = (first) =>
  `id,item\n${Array.from({ length: 9000 }, (_, at) => `${at ? 1000 + at : first},item\n`).join("")}`;

test("a copy under any other name fails its table, and names both files", async () => {
  const rows = parquet("SELECT range AS id, md5(range::VARCHAR) AS item FROM range(500)");
  const lake = await crawl({
    "folders/eu/dt=1/a.parquet": rows,
    "folders/tuesday/dt=1/a.parquet": rows,
    "files/orders.csv": orders(1),
    "files/for_anna.csv": orders(1),
  });
  expect(lake.names).toEqual([]);
  expect(lake.problems).toMatchObject([
    { code: "copied-file", message: expect.stringMatching(/files\/orders.csv .* copy of .*files\/for_anna.csv/) },
    {
      code: "copied-file",
      message: expect.stringMatching(/tuesday\/dt=1\/a.parquet .* copy of .*eu\/dt=1\/a.parquet/),
    },
  ]);
});

test("files that are alike, empty, or equal in one series or two partitions, are no copies", async () => {
  const empty = parquet(`SELECT ${Array.from({ length: 400 }, (_, at) => `1 AS a_long_name_${at}`)} WHERE false`);
  const lake = await crawl({
    "alike/eu/a.csv": orders(1),
    "alike/us/a.csv": orders(2),
    "empty/eu/a.parquet": empty,
    "empty/us/a.parquet": empty,
    "partitions/dt=1/a.csv": orders(1),
    "partitions/dt=2/a.csv": orders(1),
    "series/stock_2026-03-13.csv": orders(1),
    "series/stock_2026-03-14.csv": orders(1),
  });
  expect([lake.names, lake.problems]).toEqual([["alike", "empty", "partitions", "series"], []]);
});

test.each(ENGINES)("a rebuilt script keeps a name on DuckDB %s", async (version) => {
  const lake = growingLake();
  const script = { format: "sql", out: `${lake.out}.sql` } as const;
  await lake.add({ "t/orders_2025.csv": order(1) }, script);
  await lake.add({ "t/users.csv": user(9), "t/orders_2026.csv": order(2) }, script);
  const db = await engine(version);
  await db.run(readFileSync(script.out, "utf8"));
  expect(await idsOf(db.rows)).toEqual({ t: [1, 2], t_orders: [1, 2], t_users: [9] });
});
