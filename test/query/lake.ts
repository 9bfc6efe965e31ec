// Local tables in two forms: files with saved Glue records, and plain DuckDB tables called glue.db.table. A query run
// unchanged on the second says what its rewritten form must give on the first.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import pLimit from "p-limit";
import { openEngine } from "../../src/duckdb/engine.ts";
import { tokenize } from "../../src/duckdb/tokens.ts";
import { quote } from "../support/duckdb.ts";
import { partitionRecord, tableRecord } from "../support/glue-records.ts";

const literal = (value) => (value === null ? "NULL" : quote(String(value)));

/**
 * A table has `name`, `keys`, `partitions` (lists of values, with null for NULL), and may have `database`, `parameters`
 * (a projection) and `time` (SQL for its partition time). Partition n has two rows, `(id, v)` = `(2n, 'x')` and
 * `(2n + 1, NULL)`. Gives the path for `glueJson`, and the SQL that makes the plain tables.
 */
export async function makeLake(db, folder, tables) {
  const saved = { TableList: [], Partitions: [] };
  const plain = ["ATTACH ':memory:' AS glue"];
  for (const { database = "db", name, keys, partitions, parameters, time } of tables) {
    const location = join(folder, database, name);
    mkdirSync(location, { recursive: true });
    const record = tableRecord({ name, location, columns: { id: "int", v: "string" }, keys, parameters });
    saved.TableList.push({ ...record, DatabaseName: database });
    const columns = Object.entries(keys).map(([key, type]) => `, "${key}" ${type}`);
    const target = `glue."${database}"."${name}"`;
    plain.push(
      `CREATE SCHEMA IF NOT EXISTS glue."${database}"`,
      `CREATE TABLE ${target} (id INT, v TEXT${columns.join("")})`,
    );
    for (const [index, values] of partitions.entries()) {
      const partition = partitionRecord(
        record,
        values.map((value) => value ?? "__HIVE_DEFAULT_PARTITION__"),
      );
      if (!parameters && values.length > 0)
        saved.Partitions.push({ ...partition, DatabaseName: database, TableName: name });
      const rows = `FROM (VALUES (${2 * index}, 'x'), (${2 * index + 1}, NULL)) data(id, v)`;
      await db.writeParquet(join(partition.StorageDescriptor.Location, `file-${name}-${index}.parquet`), rows);
      plain.push(`INSERT INTO ${target} SELECT ${["*", ...values.map(literal)]} ${rows}`);
    }
    if (time)
      plain.push(
        `ALTER TABLE ${target} ADD _partition_time TIMESTAMP`,
        `UPDATE ${target} SET _partition_time = ${time}`,
      );
  }
  const path = join(folder, "glue.json");
  writeFileSync(path, JSON.stringify(saved));
  return { glueJson: [path], plain: plain.join(";\n") };
}

/** The first argument of each `read_parquet`. */
function fileLists(script) {
  // The check before the query reads again what was read to choose the files.
  const all = tokenize(script);
  const check = all.findIndex(({ text }) => text === "glue_duckdb_check");
  const tokens = check < 0 ? all : all.slice(all.findIndex(({ text }, at) => at > check && text === ";"));
  return tokens.flatMap(({ text }, at) => {
    if (text !== "read_parquet") return [];
    let depth = 0;
    const comma = tokens.slice(at + 2).find(({ text }) => {
      depth += Number(/^[([]$/.test(text)) - Number(/^[)\]]$/.test(text));
      return depth === 0 && text === ",";
    });
    return [script.slice(tokens[at + 1].end, comma.start)];
  });
}

let engine;
const inTurn = pLimit(1);

/** The files that a script names, as `table-partition`, once for each mention. DuckDB expands the lists. */
export async function filesIn(script) {
  engine ??= openEngine({ threads: "1" });
  const { connection } = await engine;
  const paths = await inTurn(() =>
    connection.runAndReadAll(`SELECT unnest(flatten([${fileLists(script)}]::TEXT[][]))`),
  );
  return paths
    .getRows()
    .map(([path]) => /file-(\w+-\d+)\.parquet$/.exec(path)[1])
    .sort();
}

export const sorted = (rows) => rows.map((row) => JSON.stringify(row)).sort();

/** The ISO date so many days from today, in UTC. */
export const daysFromToday = (days) => new Date(Date.now() + days * 86_400_000).toISOString().slice(0, 10);
