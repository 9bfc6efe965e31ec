import { statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { analyzeTable } from "../../../../src/discover/metadata/parquet/analyze.ts";
import { readFooter } from "../../../../src/discover/metadata/parquet/footer.ts";
import { localStore } from "../../../../src/storage/local-store.ts";
import { crawl, lakeOf, parquet } from "./lake.ts";

const filesOf = (values) =>
  Object.fromEntries(values.map((value, id) => [`t/part-${id}.parquet`, parquet(`SELECT ${id} AS id, ${value} AS v`)]));

describe("columns", () => {
  test.each([
    [["255::UTINYINT", "-1::TINYINT"], "SMALLINT", ["255", "-1"]],
    [["4294967295::UINTEGER", "1"], "BIGINT", ["4294967295", "1"]],
    [["18446744073709551615::UBIGINT", "-1::BIGINT"], "DECIMAL(20,0)", ["18446744073709551615", "-1"]],
    [["1.125::DECIMAL(4,3)", "2147483647"], "DECIMAL(13,3)", ["1.125", "2147483647.000"]],
    [["16777217", "0.5::FLOAT"], "DOUBLE", ["16777217.0", "0.5"]],
    [["9007199254740991::BIGINT", "0.5::DOUBLE"], "DOUBLE", ["9007199254740991.0", "0.5"]],
    [["NULL::DOUBLE", "'a'"], "VARCHAR", [null, "a"]],
    [["NULL", "[1]"], "INTEGER[]", [null, "[1]"]],
    [["NULL", "{a: 1}"], "STRUCT(a INTEGER)", [null, "{'a': 1}"]],
    [
      ["DATE '2026-03-14'", "TIMESTAMP '2026-03-14 01:02:03.456789'"],
      "TIMESTAMP",
      ["2026-03-14 00:00:00", "2026-03-14 01:02:03.456789"],
    ],
    [
      ["TIMESTAMP '2026-03-14'", "TIMESTAMP_NS '2026-03-14 00:00:00.123456789'"],
      "TIMESTAMP_NS",
      ["2026-03-14 00:00:00", "2026-03-14 00:00:00.123456789"],
    ],
    [
      ["[{a: 1}]", "[{B: 'x', A: 5000000000}]"],
      "STRUCT(a BIGINT, B VARCHAR)[]",
      ["[{'a': 1, 'B': NULL}]", "[{'a': 5000000000, 'B': x}]"],
    ],
    [["MAP {'k': 1}", "MAP {'k': 0.5::DOUBLE}"], "MAP(VARCHAR, DOUBLE)", ["{k=1.0}", "{k=0.5}"]],
    [["TIME '01:02:03'"], "TIME", ["01:02:03"]],
    [["'\\xFF'::BLOB"], "BLOB", ["\\xFF"]],
  ])("%j widen to %s", async (values, type, texts) => {
    const lake = await crawl(filesOf(values));
    expect(await lake.columns("t")).toBe(`id INTEGER, v ${type}`);
    expect((await lake.db.rows("SELECT v::VARCHAR AS v FROM lake.t ORDER BY id")).map(({ v }) => v)).toEqual(texts);
  });

  test.each([
    ["9007199254740993::BIGINT", "0.5::DOUBLE"],
    ["0.1::DECIMAL(9,1)", "0.5::DOUBLE"],
    ["1::DECIMAL(38,0)", "0.5::DECIMAL(2,1)"],
    ["1", "'a'"],
    ["TIMESTAMP '2026-03-14'", "TIMESTAMPTZ '2026-03-14 00:00:00+00'"],
    ["{a: 1}", "{a: [1]}"],
  ])("%s and %s fail, naming both files", async (...values) => {
    const { problems } = await crawl(filesOf(values));
    expect(problems).toMatchObject([{ status: "failed", table: "t", code: "conflicting-types" }]);
    expect(problems[0].message).toMatch(/column v.* in \S+part-0.parquet but .* in \S+part-1.parquet/);
  });

  test("a column of one file in many is kept, and names match in any case", async () => {
    const files = filesOf(Array(12).fill("'a'"));
    const lake = await crawl({ ...files, "t/part-7.parquet": parquet("SELECT true AS rare, 'b' AS V, 7 AS ID") });
    expect(await lake.db.rows("FROM lake.t WHERE rare")).toEqual([{ id: 7, v: "b", rare: true }]);
    expect(await lake.rows("t")).toHaveLength(12);
  });

  test("nanoseconds that DuckDB cannot keep are reported", async () => {
    const lake = await crawl(filesOf(["'01:02:03.123456789'::TIME_NS"]));
    expect(lake.notes("t")["nanoseconds-lost"]).toMatch(/^v is stored in nanoseconds/);
  });

  test("a long footer takes a second request", async () => {
    const columns = Array.from({ length: 900 }, (_, index) => `${index} AS a_rather_long_column_name_${index}`);
    const path = join(await lakeOf({ wide: parquet(`SELECT ${columns}`) }), "wide");
    const ranges = [];
    const read = (file, range) => ranges.push(range) && localStore.read(file, range);
    const footer = await readFooter({ path, size: statSync(path).size, modified: 0 }, { read });
    expect([footer.fields.length, ranges.length]).toEqual([900, 2]);
  });
});

describe("--analyze", () => {
  const file = (from, extra = "") =>
    parquet(`SELECT i AS n, 'v' || i AS s, DATE '2026-03-01' + i::INT AS d, (i / 4)::DECIMAL(6,2) AS m,
      TIMESTAMP '1969-12-31 23:59:59.5' AS ts, NULL::INT AS nothing ${extra} FROM range(${from}, ${from + 3}) t(i)`);
  const files = { "t/p=1/a": file(8), "t/p=1/b": file(1, ", 9007199254740993 AS big"), "t/p=2/a": file(20) };

  test("gives each partition its rows and ranges", async () => {
    const lake = await crawl(files, { analyze: true });
    expect(lake.table("t").partitions[0].statistics).toEqual({
      rows: 6,
      ranges: {
        n: { min: "1", max: "10" },
        d: { min: "2026-03-02", max: "2026-03-11" },
        m: { min: "0.25", max: "2.50" },
        ts: { min: "1969-12-31 23:59:59.5", max: "1969-12-31 23:59:59.5" },
        big: { min: "9007199254740993", max: "9007199254740993" },
      },
    });
    const counts = await lake.db.rows('SELECT row_count FROM lake."t$partitions" ORDER BY p');
    expect(counts).toEqual([{ row_count: "6" }, { row_count: "3" }]);
  });

  test("never hides a row of an overwritten file", async () => {
    const lake = await crawl(files, { analyze: true });
    const overwrite = (date) =>
      lake.db.writeParquet(join(lake.root, "t/p=2/a"), `SELECT i AS n, DATE '${date}' AS d FROM range(100, 105) t(i)`);
    const query = "SELECT count(*) AS n FROM lake.t WHERE n >= 100";
    await overwrite("2026-03-21");
    expect(await lake.db.rows(query)).toEqual([{ n: "5" }]);
    await overwrite("2027-01-01");
    await expect(lake.db.rows(query)).rejects.toThrow(/p=2\/a has changed since the build.*d holds 2027-01-01/);
  });

  test("an unreadable footer leaves its partition without statistics", async () => {
    const lake = await crawl(files);
    writeFileSync(join(lake.root, "t/p=2/a"), "cut short");
    const { partitions, notes } = await analyzeTable(lake.table("t"), { store: localStore });
    expect(partitions.map(({ statistics }) => statistics?.rows)).toEqual([6, undefined]);
    expect(notes).toMatchObject([{ code: "not-analyzed", message: expect.stringContaining("p=2/a") }]);
  });
});
