// Views as Glue holds them, and a small shop on disk for them to read.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { projection } from "../../support/glue-records.ts";
import { localLake } from "../lakes.ts";

/** The fields of an Athena view's record. `columns` is like `{ id: "bigint" }`, with Athena's types. */
export function athenaView(originalSql, columns, more = {}) {
  const declared = Object.entries(columns).map(([name, type]) => ({ name, type }));
  const json = JSON.stringify({ originalSql, catalog: "awsdatacatalog", columns: declared, ...more });
  return {
    TableType: "VIRTUAL_VIEW",
    parameters: { presto_view: "true", comment: "Presto View" },
    ViewOriginalText: `/* Presto View: ${Buffer.from(json).toString("base64")} */`,
    ViewExpandedText: "/* Presto View */",
    storage: { Location: "" },
  };
}

/** `texts` is by Glue's name for the dialect, and `columns` has Hive's types. */
export function multiDialectView(texts, columns) {
  const Representations = Object.entries(texts).map(([Dialect, sql]) => ({ Dialect, ViewOriginalText: sql }));
  return { TableType: "VIRTUAL_VIEW", IsMultiDialectView: true, ViewDefinition: { Representations }, columns };
}

export const DAYS = ["2026-03-13", "2026-03-14", "2026-03-15"];

/** `shop.orders` has two rows a day: ids 1 and 2 on the first, with `qty` equal to the id. */
export async function shop() {
  const lake = await localLake();
  const addDay = (dt, index) =>
    lake.addFile(
      "shop.orders",
      `dt=${dt}/a.parquet`,
      `SELECT id::BIGINT AS id, id::INT AS qty, ['a', 'b' || id] AS tags, TIMESTAMP '${dt} 23:30:00' AS placed
       FROM range(${2 * index + 1}, ${2 * index + 3}) AS ids(id)`,
    );
  for (const [index, dt] of DAYS.entries()) await addDay(dt, index);
  const orders = {
    columns: { id: "bigint", qty: "int", tags: "array<string>", placed: "timestamp" },
    keys: { dt: "string" },
    parameters: projection({ dt: { type: "date", format: "yyyy-MM-dd", range: "2026-03-01,2026-03-31" } }),
  };
  lake.define("shop.orders", orders);
  const sql = join(lake.folder, "sql");
  return {
    ...lake,
    orders,
    addDay,
    sql,
    view: (name, text, columns, more = {}) => lake.define(name, athenaView(text, columns, more)),
    file(path, text) {
      mkdirSync(dirname(join(sql, path)), { recursive: true });
      writeFileSync(join(sql, path), text);
    },
    build: (more = {}) => lake.build({ settle: 0, ...more }),
  };
}

/** Each as `status code database.table`. */
export const problemsOf = ({ problems }) =>
  problems.map(({ status, code, database, table }) => `${status} ${code} ${database}${table ? `.${table}` : ""}`);
