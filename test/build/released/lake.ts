// The lake from which release 0.1.0 (commit 9dd105e) made the files beside this one. They must never be made again
// by later code, and this lake must stay as it is.
//
//   catalog.duckdb.gz, init.sql.gz   Built from the lake at /tmp/lake with --glue-json, --crawl and --analyze, and then
//                                    again without the folder of shop.notes, which is therefore stale. USERS_WORK was
//                                    run in the database between the two builds.
//   cache.sqlite.gz                  Left by `list --max-age 1h` over web.clicks (see CLICKS) on the loopback AWS.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { partitionRecord, projection, tableRecord } from "../../support/glue-records.ts";

export const STORED_ROOT = "/tmp/lake";

export const USERS_WORK = `
  CREATE TABLE shop.targets AS SELECT 1 AS id, 100 AS target;
  CREATE VIEW shop.progress AS SELECT id, target FROM shop.orders JOIN shop.targets USING (id);
  CREATE MACRO shop.twice(x) AS 2 * x`;

export const CLICKS = tableRecord({
  name: "clicks",
  location: "s3://lake/clicks/",
  keys: { hour: "int" },
  parameters: projection({ hour: { type: "integer", range: "0,23" } }),
});

/** Every table has these rows, in its own format. */
export const ROWS = [
  { id: 1, name: "ann@example.com" },
  { id: 2, name: "bob" },
];

const TEXT_FILES = {
  "glue/notes/a": "1\x01ann@example.com\n2\x01bob\n",
  "glue/quoted/a.csv": '"1","ann@example.com"\n"2",bob\n',
  "glue/events/day=2026-03-14/a": '{"id":1,"name":"ann@example.com"}\n{"ID":"2","name":"bob"}\n',
  "glue/log/a": "1 ann@example.com\n2 bob\n",
  "exports/sheet/a.csv": "People\nid;name\n1;ann@example.com\n2;bob\n",
  "exports/dump/a.json": '[{"id":1,"name":"ann@example.com"},{"id":2,"name":"bob"}]',
};

export const TABLES = [
  "exports.dump",
  "exports.sheet",
  "shop.events",
  "shop.log",
  "shop.notes",
  "shop.orders",
  "shop.quoted",
];

/** `db` is a DuckDB from test/support/duckdb.ts. */
export async function writeLake(root, db) {
  for (const [path, text] of Object.entries(TEXT_FILES)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  }
  for (const { id, name } of ROWS) {
    await db.writeParquet(join(root, `glue/orders/region=r${id}/a.parquet`), `SELECT ${id} AS id, '${name}' AS name`);
  }
  const columns = { id: "int", name: "string" };
  const table = (name, fields) => tableRecord({ name, location: join(root, "glue", name), columns, ...fields });
  const orders = table("orders", { keys: { region: "string" } });
  const days = projection({ day: { type: "date", format: "yyyy-MM-dd", range: "2026-03-01,2026-03-31" } });
  const TableList = [
    orders,
    table("notes", { format: "text" }),
    table("quoted", { format: "csv" }),
    table("events", { format: "json", keys: { day: "date" }, parameters: days }),
    table("log", { format: "regex", serdeParameters: { "input.regex": "(\\d+) (.*)" } }),
  ];
  const Partitions = ["r1", "r2"].map((region) => ({ ...partitionRecord(orders, [region]), TableName: "orders" }));
  writeFileSync(join(root, "glue.json"), JSON.stringify({ DatabaseName: "shop", TableList, Partitions }));
}
