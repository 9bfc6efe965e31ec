import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { readConfigFile } from "../../../../src/config/config-file.ts";
import { readDeclarations } from "../../../../src/discover/sources/declared/declarations.ts";
import { athenaDdl } from "../../../../src/emit/athena/ddl.ts";
import { glueRecordOf } from "../../../../src/emit/athena/record.ts";
import { scratch } from "../../../support/duckdb.ts";
import { catalogOf, crawl, lakeOf, parquet } from "../crawl/lake.ts";

/** Builds one table, `logs.t`, from these lines of YAML. */
async function declare(files, lines, options = {}) {
  const root = await lakeOf(files);
  const path = join(root, "..", "glue-duckdb.yaml");
  writeFileSync(
    path,
    ["tables:", "  - name: t", "    database: logs", ...lines.map((line) => `    ${line}`)].join("\n"),
  );
  const { section, placeOf } = await readConfigFile(path);
  return catalogOf({ declared: { section: section("tables"), placeOf, baseFolder: join(root, "..") }, ...options });
}

/** The rows of a table's Glue record, built back. */
async function rowsOfRecord(table) {
  const path = join(scratch(), "record.json");
  writeFileSync(path, JSON.stringify(glueRecordOf(table)));
  const rebuilt = await catalogOf({ glueJson: [path] });
  expect(rebuilt.problems).toEqual([]);
  return rebuilt.rows(table.view);
}

describe("Firehose prefixes", () => {
  test.each([
    ["", "2026/03/14/09/", { dt: "2026/03/14/09" }],
    ["web", "web2026/03/14/09/", { dt: "2026/03/14/09" }],
    ["year=!{timestamp:yyyy}/month=!{timestamp:MM}/", "year=2026/month=03/", { year: 2026, month: 3 }],
    ["!{timestamp:'year='yyyy'/month='MM}/", "year=2026/month=03/", { year: 2026, month: 3 }],
    ["d=!{timestamp:yyyy-MM-dd}/h=!{timestamp:HH}/", "d=2026-03-14/h=09/", { d: "2026-03-14", h: 9 }],
    ["!{timestamp:yyyy}/!{timestamp:MM}/!{timestamp:dd'T'HH}/", "2026/03/14T09/", { dt: "2026/03/14T09" }],
    ["customer=!{partitionKeyFromQuery:customer_id}/", "customer=007/", { customer: "007" }],
    [
      "!{timestamp:yyyy}/!{partitionKeyFromLambda:Shop}/!{timestamp:DDD}/",
      "2026/a b/073/",
      { year: 2026, shop: "a b", day_of_year: 73 },
    ],
    ["!{timestamp:yyyy/MM}/!{firehose:random-string}", "2026/03/0a1b2c", { dt: "2026/03" }],
    [
      "!{firehose:error-output-type}/!{timestamp:yyyy}/",
      "processing-failed/2026/",
      { error_output_type: "processing-failed", year: 2026 },
    ],
  ])("%j", async (prefix, folder, keys) => {
    const files = { [`${folder}stream-1-2026`]: '{"id":1}\n{"id":2}\n', "results.csv": "a\n1\n" };
    const lake = await declare(files, [`prefix: "lake/${prefix}"`]);
    expect(await lake.db.rows("FROM logs.t ORDER BY id")).toEqual([
      { id: "1", ...keys },
      { id: "2", ...keys },
    ]);
    expect(await rowsOfRecord(lake.table("t"))).toEqual(await lake.rows("t"));
  });

  test("inferred columns are the union, and the folders give a time", async () => {
    const files = {
      "2026/03/14/09/s-1.gz": gzipSync('{"id":1}{"id":2}'),
      "2026/03/14/10/s-1": '{"id":3,"late":true}',
      "2026/3/14/11/s-1": '{"id":4}',
    };
    const lake = await declare(files, ["prefix: lake/"], { partitionTime: true });
    expect(await lake.rows("t")).toEqual([
      ["1", null, "2026/03/14/09", "2026-03-14 09:00:00"],
      ["2", null, "2026/03/14/09", "2026-03-14 09:00:00"],
      ["3", true, "2026/03/14/10", "2026-03-14 10:00:00"],
    ]);
    expect(JSON.stringify(lake.notes("t"))).toContain("2026/3/14/11");
  });

  test.each([
    [parquet("SELECT 1 AS ID, 'x' AS other, 'inner' AS c"), []],
    ['{"ID":1,"other":"x"}', []],
    ["id;c\n1;inner\n", ["format: csv", 'separator: ";"', "header: yes"]],
  ])("given columns rule over %j", async (content, lines) => {
    const declared = ["prefix: lake/c=!{partitionKeyFromQuery:c}/", "columns: {id: smallint, c: string}", ...lines];
    const lake = await declare({ "c=a/s-1": content }, declared);
    expect([await lake.columns("t"), await lake.rows("t")]).toEqual(["id SMALLINT, c VARCHAR", [[1, "a"]]]);
    expect(await rowsOfRecord(lake.table("t"))).toEqual([[1, "a"]]);
  });

  test("`since` starts the range, and a plain location has no keys", async () => {
    const files = { "2024/a.csv": "n\n1\n", "2026/a.csv": "n\n2\n" };
    const since = await declare(files, ["prefix: lake/!{timestamp:yyyy}/", "since: 2025-06-01"]);
    expect(await since.rows("t")).toEqual([["2", 2026]]);
    expect(await (await declare(files, ["location: lake"])).rows("t")).toEqual([["1"], ["2"]]);
  });

  test.each([
    [["prefix: lake/!{timestamp:yyyy/"], /yaml:4:\d+: tables\[0\].prefix has a !\{ that is never closed/],
    [["prefix: lake/!{time:yyyy}/"], "use timestamp"],
    [["prefix: lake/!{timestamp:year=yyyy}/"], "single quotes"],
    [["prefix: lake/h=!{timestamp:HH}"], "does not end in a slash"],
    [["prefix: gs://b/"], "neither s3"],
    [[], "either a Firehose prefix or a plain location"],
    [["prefix: lake/", "colums: {}"], 'did you mean "columns"'],
    [["prefix: lake/", "columns: {a: strin}"], "columns.a is no Hive type"],
    [["prefix: lake/", "since: soon"], "should be a day"],
    [["prefix: lake/", "header: true"], "goes with format: csv"],
  ])("%j is refused", async (lines, message) => {
    await expect(declare({ a: "a" }, lines)).rejects.toThrow(message);
  });

  test.each([
    [{ other: "a" }, [], "no-files"],
    [{ "2026/a": '{"a":1}', "2026/b": parquet("SELECT 1 AS a") }, [], "mixed-formats"],
    [{ "2026/a": '{"a":1}' }, ["format: parquet"], "wrong-format"],
    [{ "2026/a": "a,b\n1,2\n" }, ["columns: {a: int}"], "format-needed"],
  ])("%j with %j fails as %s", async (files, lines, code) => {
    const { problems } = await declare(files, ["prefix: lake/!{timestamp:yyyy}/", ...lines]);
    expect(problems).toMatchObject([{ status: "failed", database: "logs", table: "t", code }]);
  });
});

describe("as an Athena table", () => {
  const file = (id) => parquet(`SELECT ${id} AS id, {a: [1.5]} AS "S", TIMESTAMP '2026-03-14 01:02:03' AS ts`);

  test.each([
    ["projection", { "t/year=2025/month=03/a": file(1), "t/year=2026/month=11/a": file(2), "t/README": "a" }],
    ["projection", { "t/R=eu/x/2026-03-14/a": file(1), "t/R=us/x/2026-03-15/a": file(2) }],
    ["projection", { "t/id=7/a": file(1), "t/id=70000/a": file(2) }],
    ["partitions", { "t/2026/03/14/09/a": file(1), "t/2026/03/15/10/a": file(2) }],
    ["partitions", { "t/p=a,b/a": file(1), "t/p=it%27s/a": file(2), "t/p=__HIVE_DEFAULT_PARTITION__/a": file(3) }],
    ["partitions", { "t/p=1/a": file(1), "t/p=2/manifest": "a", "t/p=3/a": file(3) }],
    ["neither", { "t/1.tsv": "a\tb\td\n1\t\t2026-03-14\n", "t/2.tsv.gz": gzipSync("a\tb\td\n\t\\N x\t2026-03-15\n") }],
    ["neither", { "t/a.csv": 'Report\na,b\n1.5,"x, ""y"""\n' }],
    ["neither", { "t/a.json": '{"Id":1,"s":{"a":[0.5]},"at":"2026-03-14T09:00:00"}\n{"id":2}\n' }],
  ])("by %s, %j gives the same rows", async (way, files) => {
    const lake = await crawl(files);
    const ddl = athenaDdl(lake.table("t"));
    expect([ddl.includes("projection.enabled"), ddl.includes("ALTER TABLE")]).toEqual([
      way === "projection",
      way === "partitions",
    ]);
    expect(await rowsOfRecord(lake.table("t"))).toEqual(await lake.rows("t"));
  });

  test.each([
    [{ "t/a.parquet": file(1), "t/README.md": "a" }, "other files"],
    [{ "t/1.csv": "a,b\n1,2\n", "t/2.csv": "b,a\n1,2\n" }, "different separators, columns"],
    [{ "t/a.csv": "a;b\n1,5;2\n" }, "decimal comma"],
    [{ "t/a.csv": 'a,b\n"x",\n' }, "quotes and empty fields"],
    [{ "t/a.json": '{"a":1}{"a":2}' }, "one on each line"],
    [{ "t/a=1/a.csv": "a,b\n1,2\n" }, "both a key and a field"],
    [{ "t/day=3/a": file(1), "t/day=03/a": file(2) }, "same partition"],
    [{ "t/a": parquet("SELECT TIME '01:02:03' AS v") }, "time of day"],
  ])("%j cannot be one", async (files, reason) => {
    const table = (await crawl(files)).table("t");
    expect(() => athenaDdl(table)).toThrow(reason);
  });

  test("the DDL quotes as Hive does", () => {
    const lines = [
      "prefix: s3://logs/!{timestamp:yyyy-MM-dd'T'HH}/",
      "format: csv",
      'separator: "\\t"',
      "comment: It's \\ here",
    ];
    const section = [parse([...lines, "name: t", "columns: {user id: int}"].join("\n"))];
    const [definition] = readDeclarations({ section, placeOf: () => "", baseFolder: "." });
    expect(athenaDdl({ definition, partitions: [] })).toMatchInlineSnapshot(`
      "CREATE EXTERNAL TABLE \`main\`.\`t\` (
        \`user id\` int
      )
      COMMENT 'It\\'s \\\\ here'
      PARTITIONED BY (
        \`dt\` string
      )
      ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.OpenCSVSerde'
      WITH SERDEPROPERTIES (
        'separatorChar' = '\\011',
        'quoteChar' = '"',
        'escapeChar' = '\\\\'
      )
      STORED AS INPUTFORMAT 'org.apache.hadoop.mapred.TextInputFormat'
      OUTPUTFORMAT 'org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat'
      LOCATION 's3://logs/'
      TBLPROPERTIES (
        'projection.enabled' = 'true',
        'projection.dt.type' = 'date',
        'projection.dt.format' = 'yyyy-MM-dd\\'T\\'HH',
        'projection.dt.range' = '2015-01-01T00,NOW+14HOURS',
        'projection.dt.interval' = '1',
        'projection.dt.interval.unit' = 'HOURS',
        'storage.location.template' = 's3://logs/\${dt}/'
      );
      "
    `);
  });
});
