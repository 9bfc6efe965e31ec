import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { toSql } from "../../../src/emit/catalog/script.ts";
import { tableQuery } from "../../../src/emit/views/table-query.ts";
import { parseHiveType } from "../../../src/model/hive-types.ts";
import { duckdb, quote, scratch } from "../../support/duckdb.ts";
import { ENGINES, engine } from "../../support/engines.ts";
import { columnsOf, fillWithOneRow, partitionOf, snapshotOf, tableOf, writeCatalog } from "../tables.ts";

/** Writes each query as a file of one unpartitioned table, and opens its catalog. */
async function over(version, columns, queries) {
  const root = scratch();
  const writer = await duckdb();
  for (const [index, query] of queries.entries()) await writer.writeParquet(join(root, `lake/${index}`), query);
  const partitions = [partitionOf([], `${root}/lake/`, Object.keys(queries))];
  const path = await writeCatalog(join(root, "c.duckdb"), snapshotOf(tableOf({ columns, partitions })));
  return engine(version, { path, readOnly: true });
}

describe.each(ENGINES)("DuckDB %s", (version) => {
  test("every Hive type has its DuckDB type and value", async () => {
    const cases = [
      ["boolean", "true", "BOOLEAN", "true"],
      ["tinyint", "-8", "TINYINT", "-8"],
      ["smallint", "16", "SMALLINT", "16"],
      ["int", "32::SMALLINT", "INTEGER", "32"],
      ["bigint", "64", "BIGINT", "64"],
      ["float", "1.5::FLOAT", "FLOAT", "1.5"],
      ["double", "2.5::FLOAT", "DOUBLE", "2.5"],
      ["decimal(12,3)", "1.25", "DECIMAL(12,3)", "1.250"],
      ["string", "'é'", "VARCHAR", "é"],
      ["varchar(2)", "'abc'", "VARCHAR", "ab"],
      ["char(3)", "'a'", "VARCHAR", "a  "],
      ["binary", "'\\xFF'::BLOB", "BLOB", "\\xFF"],
      ["date", "DATE '2026-03-14'", "DATE", "2026-03-14"],
      ["timestamp", "TIMESTAMP '2026-03-14 09:26:53.589793'", "TIMESTAMP", "2026-03-14 09:26:53.589793"],
      ["array<int>", "[1, 2]", "INTEGER[]", "[1, 2]"],
      ["map<string,array<bigint>>", "MAP {'k': [1]}", "MAP(VARCHAR, BIGINT[])", "{k=[1]}"],
      ["struct<a:int,b c:string>", "{'A': 1, 'b c': 'x'}", 'STRUCT(a INTEGER, "b c" VARCHAR)', "{'a': 1, 'b c': x}"],
    ];
    const columns = Object.fromEntries(cases.map(([type], index) => [`c${index}`, type]));
    const db = await over(version, columns, [`SELECT ${cases.map(([, value], index) => `${value} AS c${index}`)}`]);
    const types = await db.rows("SELECT data_type FROM duckdb_columns() WHERE table_name = 't' ORDER BY column_index");
    expect(types.map((row) => row.data_type)).toEqual(cases.map((row) => row[2]));
    const [values] = await db.rows("SELECT COLUMNS(*)::VARCHAR FROM db.t");
    expect(Object.values(values)).toEqual(cases.map((row) => row[3]));
  });

  test.each([false, true])("an old file's missing column and field are NULL (old first: %s)", async (oldFirst) => {
    const files = ["SELECT 2 AS id, 'x' AS note, {a: 2, b: 3} AS s, 9 AS extra", "SELECT {A: 1} AS S, 1 AS ID"];
    const columns = { id: "int", note: "string", s: "struct<a:int,b:int>" };
    const db = await over(version, columns, oldFirst ? files.reverse() : files);
    expect(await db.rows("FROM db.t ORDER BY id")).toEqual([
      { id: 1, note: null, s: { a: 1, b: null } },
      { id: 2, note: "x", s: { a: 2, b: 3 } },
    ]);
  });

  test("timestamps are the same in every session time zone", async () => {
    const columns = [
      ...columnsOf({ at: "timestamp", s: "struct<times:array<timestamp>>" }),
      { name: "zoned", type: { kind: "timestamptz" } },
    ];
    const moments = ["0001-01-01 00:00:00", "2024-11-03 05:30:00.123456", "2024-11-03 06:30:00", "9999-12-31 00:00:00"];
    const file = (type, zone) =>
      `SELECT t AS "at", {times: [t]} AS s, t AS zoned FROM unnest([${moments.map((m) => `${type} '${m}${zone}'`)}]) u(t)`;
    const db = await over(version, columns, [file("TIMESTAMP", ""), file("TIMESTAMPTZ", "+00")]);
    for (const zone of ["UTC", "America/New_York", "Asia/Kolkata"]) {
      await db.run(`SET TimeZone = '${zone}'`);
      const rows = await db.rows(`SELECT "at"::VARCHAR AS a, s.times[1]::VARCHAR AS b,
        make_timestamp(epoch_us(zoned))::VARCHAR AS c FROM db.t ORDER BY "at"`);
      expect(rows, zone).toEqual(moments.flatMap((m) => [m, m]).map((m) => ({ a: m, b: m, c: m })));
    }
  });

  test("text that a writer left unmarked keeps its accents", async () => {
    const db = await over(version, { city: "string" }, ["SELECT encode('Köln') AS city"]);
    expect(await db.rows("FROM db.t")).toEqual([{ city: "Köln" }]);
  });

  test("columns may have the names that the table's SQL uses itself", async () => {
    const names = ["filename", "key0", "c1", "c0", "$path", "NULL", 'a "b", c=\\d'];
    const columns = Object.fromEntries(names.map((name) => [name, "int"]));
    const select = names.map((name, index) => `${index} AS "${name.replaceAll('"', '""')}"`);
    const db = await over(version, columns, [`SELECT ${select}`]);
    expect(await db.rows("FROM db.t")).toEqual([Object.fromEntries(names.map((name, index) => [name, index]))]);
  });

  test("a catalog of awkward tables works under an alias, beside another catalog", async () => {
    const root = scratch();
    const months = ["03", "11"].map((month) => partitionOf([month], `${root}/m=${month}/`, ["a", "it's a+b%2B#"]));
    const days = [14, 15].map((d) => partitionOf([`2026/03/${d}`], `${root}/${d}/`, ["a"], Date.UTC(2026, 2, d)));
    const typed = [
      partitionOf(["true", "1.50", "2026-03-14 09:00:00.5"], `${root}/x/`, ["a"]),
      partitionOf(["false", "10.00", "2026-03-14 09:00:00"], `${root}/y/`, ["a"]),
    ];
    const cased = ["B", "a", "c"].map((value) => partitionOf([value], `${root}/k=${value}/`, ["a"]));
    await fillWithOneRow(root, [...months, ...days, ...typed, ...cased]);
    const [id] = columnsOf({ id: "int" });
    const snapshot = snapshotOf(
      tableOf({ view: "query", keys: { month: "string" }, partitions: months }),
      tableOf({ view: "days", keys: { day: "string" }, partitions: days, timed: true }),
      tableOf({ view: "typed", keys: { on: "boolean", price: "decimal(4,2)", since: "timestamp" }, partitions: typed }),
      tableOf({ view: "cased", keys: { k: "string" }, partitions: cased.slice(0, 2) }),
      tableOf({ view: "repeat", columns: [{ ...id, hidden: true }], keys: { ID: "string" }, partitions: cased }),
      tableOf({ view: "bare", comment: "It's\n.empty", columns: [{ ...id, comment: "The id" }], keys: { k: "date" } }),
    );
    const other = await writeCatalog(join(root, "other.duckdb"), snapshotOf(tableOf({ view: "query" })));
    const db = await engine(version, { path: other, readOnly: true });
    await db.run(`ATTACH ${quote(await writeCatalog(join(root, "c.duckdb"), snapshot))} AS glue (READ_ONLY)`);
    const values = async (query) => (await db.rows(query)).map((row) => Object.values(row));

    expect(await values(`SELECT "$path" FROM glue.db.query(month := 3) ORDER BY 1`)).toEqual([
      [`${root}/m=03/a`],
      [`${root}/m=03/it's a+b%2B#`],
    ]);
    expect(await values(`SELECT month FROM glue.db.query("$path" := '${root}/m=11/a')`)).toEqual([["11"]]);
    expect(await values("FROM glue.db.query(month := ['12', '3'])")).toEqual([]);
    expect(await values('FROM glue.db."query$partitions" ORDER BY 1')).toEqual([
      ["03", "2", "20"],
      ["11", "2", "20"],
    ]);
    await expect(db.rows("FROM glue.db.days(day := DATE '2026-03-14')")).rejects.toThrow(/day is text.*2026\/03\/14/);
    await db.run("SET TimeZone = 'Asia/Tokyo'");
    expect(await values("SELECT day FROM glue.db.days(until := TIMESTAMPTZ '2026-03-15 00:00:00+00')")).toEqual([
      ["2026/03/14"],
    ]);
    expect(await values(`SELECT "on", price::VARCHAR FROM glue.db.typed(since := '2026-03-14 09:00:00.5')`)).toEqual([
      [true, "1.50"],
    ]);
    expect(await values("FROM glue.db.repeat ORDER BY 1")).toEqual([["B"], ["a"], ["c"]]);

    expect(await values("FROM glue.db.bare")).toEqual([]);
    expect(
      await values("SELECT column_name, column_type FROM (DESCRIBE FROM glue.db.bare(k := '2026-01-01'))"),
    ).toEqual([
      ["id", "INTEGER"],
      ["k", "DATE"],
      ["$path", "VARCHAR"],
    ]);
    expect(await values("SELECT comment FROM duckdb_views() WHERE view_name = 'bare'")).toEqual([["It's\n.empty"]]);
    expect(
      await values("SELECT comment FROM duckdb_columns() WHERE table_name = 'bare' ORDER BY column_index"),
    ).toEqual([["The id"], [null]]);

    await db.run("SET default_collation = 'nocase'");
    expect(await values("SELECT count(*) FROM glue.db.cased")).toEqual([["2"]]);
    expect(await values("SELECT k FROM glue.db.cased WHERE k = 'b'")).toEqual([["B"]]);

    rmSync(`${root}/m=11/a`);
    await expect(db.rows("SELECT count(*) FROM glue.db.query")).rejects.toThrow(/m=11\/a/);
  });

  test("the macro selects what its arguments mean", async () => {
    const root = scratch();
    const partitions = [7, 8].map((hour) =>
      partitionOf(["2026-03-14", `${hour}`, `0${hour}`], `${root}/${hour}/`, ["a"], Date.UTC(2026, 2, 14, hour)),
    );
    await fillWithOneRow(root, partitions);
    const db = await engine(version);
    await db.run(
      toSql(snapshotOf(tableOf({ keys: { dt: "string", hour: "int", hh: "string" }, timed: true, partitions }))),
    );
    await db.run("SET TimeZone = 'Asia/Tokyo'");
    const cases = {
      "dt := DATE '2026-03-15' - INTERVAL 1 DAY": [7, 8],
      "dt := [DATE '2026-03-13']": [],
      "hour := 7.6": [],
      "hour := []": [],
      "hour := NULL, hh := NULL": [7, 8],
      "hour := ['7', NULL]": [7],
      "hour := [7.0, 9223372036854775807]": [7],
      "hour := '08'": [8],
      "hh := [7.6, 7]": [7],
      "since := '2026-03-14 08:00:00'": [8],
      "since := '2026-03-14 10:00:00+02'": [8],
      "until := '2026-03-14T08:00:00Z'": [7],
      "until := TIMESTAMPTZ '2026-03-14 17:00:00'": [7],
    };
    for (const [call, hours] of Object.entries(cases)) {
      expect(await db.rows(`SELECT hour FROM db.t(${call}) ORDER BY 1`), call).toEqual(hours.map((hour) => ({ hour })));
    }
  });

  test("keys of every type prune, through the view and the macro", async () => {
    const root = scratch();
    const types = {
      tinyint: ["7", "8"],
      smallint: ["-7", "2024"],
      int: ["7", "2147483647"],
      bigint: ["9223372036854775806", "9223372036854775807"],
      "decimal(5,2)": ["1.50", "10.25"],
      double: ["1.5", "10.25"],
      boolean: ["true", "false"],
      date: ["2026-03-14", "2026-03-15"],
      timestamp: ["2026-03-14 09:00:00", "2026-03-14 09:00:00.5"],
      "varchar(3)": ["a", "b"],
    };
    const tables = Object.entries(types).map(([type, values], index) => {
      const partitions = values.map((value, at) => partitionOf([value], `${root}/${index}/${at}/k=${value}/`, ["a"]));
      return tableOf({ view: `t${index}`, keys: { k: type }, partitions });
    });
    await fillWithOneRow(
      root,
      tables.flatMap((table) => table.partitions),
    );
    const db = await engine(version);
    await db.run(toSql(snapshotOf(...tables)));
    for (const { view, definition, partitions } of tables) {
      writeFileSync(`${partitions[1].prefix}a`, "not Parquet");
      const [value] = partitions[0].values;
      const literals =
        /^[-\d.]+$/.test(value) && definition.keys[0].type.kind !== "date" ? [value, quote(value)] : [quote(value)];
      for (const source of literals.flatMap((k) => [`${view} WHERE k = ${k}`, `${view}(k := ${k})`])) {
        expect(await db.rows(`SELECT id FROM db.${source}`), source).toEqual([{ id: 1 }]);
      }
    }
    expect(await db.rows("FROM db.t4(k := 1.504)")).toEqual([]);
  });

  test("the script can be run twice, and keeps hostile text as text", async () => {
    const root = scratch();
    const hostile = `x'; "y" $sql$ \\ --\n.shell z`;
    const partitions = [`${hostile}\r\n\x03`, "plain"].map((value, index) =>
      partitionOf([value], `${root}/${index}\n'/`, ["a"]),
    );
    await fillWithOneRow(root, partitions);
    const table = tableOf({
      schema: hostile,
      view: hostile,
      keys: { [hostile]: "string" },
      comment: hostile,
      partitions,
    });
    const db = await engine(version);
    await db.run(toSql(snapshotOf(table)));
    await db.run(toSql(snapshotOf(table)));
    const quoted = `"${hostile.replaceAll('"', '""')}"`;
    expect(await db.rows(`FROM ${quoted}.${quoted} ORDER BY 2`)).toEqual([
      { id: 1, [hostile]: "plain" },
      { id: 1, [hostile]: `${hostile}\r\n\x03` },
    ]);
    expect(await db.rows("SELECT count(*)::INT AS files FROM _catalog.files")).toEqual([{ files: 2 }]);
  });
});

test("a partition's own columns fill the table's by position", async () => {
  const root = scratch();
  const db = await duckdb();
  await db.writeParquet(`${root}/old/a`, "SELECT 7 AS legacy");
  await db.writeParquet(`${root}/new/a`, "SELECT 'x' AS id, 2 AS n");
  const reading = { format: { kind: "parquet" }, columns: [{ name: "legacy", type: parseHiveType("int") }] };
  const partitions = [
    { ...partitionOf(["1"], `${root}/old/`, ["a"]), reading },
    partitionOf(["2"], `${root}/new/`, ["a"]),
  ];
  const table = tableOf({ columns: { id: "string", n: "int" }, keys: { k: "int" }, partitions });
  const expected = [
    { id: "7", n: null, k: 1 },
    { id: "x", n: 2, k: 2 },
  ];
  await db.run(toSql(snapshotOf(table)));
  expect(await db.rows("FROM db.t ORDER BY k")).toEqual(expected);
  expect(await db.rows(`FROM (${tableQuery(table)}) ORDER BY k`)).toEqual(expected);
});

test("partitionTime: false leaves out the column and the macro's range", async () => {
  const db = await duckdb();
  await db.run(toSql(snapshotOf(tableOf({ keys: { day: "date" }, timed: true })), { partitionTime: false }));
  expect((await db.rows("DESCRIBE db.t")).map((row) => row.column_name)).toEqual(["id", "day"]);
  await expect(db.rows("FROM db.t(since := '2026-01-01')")).rejects.toThrow(/does not support the supplied arguments/);
});
