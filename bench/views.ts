// What Athena's views add to a build. They are laid out as dbt does it: staging views, and two layers above them.
import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { athenaView } from "../test/build/views/athena-views.ts";
import { tableRecord } from "../test/support/glue-records.ts";
import { count, duration } from "./harness/measure.ts";
import { glueDuckdb } from "./harness/programs.ts";
import type { Suite } from "./suite.ts";

const COLUMNS = { id: "bigint", qty: "int", total: "decimal(10,2)", url: "string", dt: "string" };

/** The four views over one table. Their texts differ from table to table, as real ones do. */
const viewsOver = (n) => ({
  [`stg_${n}`]: athenaView(
    `SELECT id, qty, total, regexp_replace(url, '[0-9]+', 'N') AS page, CAST(dt AS date) AS day FROM t${n} WHERE id > ${n}`,
    { id: "bigint", qty: "integer", total: "decimal(10,2)", page: "varchar", day: "date" },
  ),
  [`daily_${n}`]: athenaView(
    `WITH source AS (SELECT * FROM stg_${n})
     SELECT day, page, count(DISTINCT id) AS orders, sum(qty) / count(*) AS mean FROM source GROUP BY 1, 2`,
    { day: "date", page: "varchar", orders: "bigint", mean: "bigint" },
  ),
  [`ranked_${n}`]: athenaView(
    `SELECT date_format(day, '%Y-%m') AS month, page, rank() OVER (PARTITION BY day ORDER BY orders DESC) AS place FROM daily_${n}`,
    { month: "varchar", page: "varchar", place: "bigint" },
  ),
  [`joined_${n}`]: athenaView(
    `SELECT s.id, CASE WHEN s.qty > d.mean THEN 'large' ELSE 'small' END AS size
     FROM stg_${n} AS s LEFT JOIN daily_${n} AS d ON s.day = d.day AND s.page = d.page`,
    { id: "bigint", size: "varchar" },
  ),
});

const suite: Suite = (bench) => {
  async function manyViews() {
    const numbers = Array.from({ length: bench.scaled(250, 2) }, (_, n) => n);
    const folder = bench.folder();
    const location = join(folder, "empty");
    mkdirSync(location);
    const record = (name, fields) => tableRecord({ name, DatabaseName: "db", location, ...fields });
    const tables = numbers.map((n) => record(`t${n}`, { columns: COLUMNS }));
    const views = numbers.flatMap((n) => Object.entries(viewsOver(n)).map(([name, fields]) => record(name, fields)));

    async function build(name, TableList) {
      writeFileSync(join(folder, `${name}.json`), JSON.stringify({ TableList }));
      const args = ["build", "--glue-json", `${name}.json`, "--out", `${name}.duckdb`, "--no-cache", "--json"];
      const { cpuMs, stdout } = await glueDuckdb(args, undefined, { cwd: folder });
      assert.equal(JSON.parse(stdout).counts.views, TableList.length - tables.length);
      return cpuMs;
    }
    const row = (what, without, withViews) => ({
      name: `${count(views.length)} Athena views: CPU time added to ${what}`,
      value: (withViews - without) / 1000,
      unit: "s",
      atMost: 10,
      detail: `${count(tables.length)} tables ${duration(without)}, with the views ${duration(withViews)}`,
    });
    const both = [...tables, ...views];
    return [
      row("a build", await build("tables", tables), await build("views", both)),
      row("a rebuild", await build("tables", tables), await build("views", both)),
    ];
  }

  return [{ name: "many-views", run: manyViews }];
};

export default suite;
