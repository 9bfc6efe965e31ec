// The expected rows are Trino 434's. test/interop/dialect.test.ts compares far more, on Trino itself.
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { formatType, TranslationError } from "../../src/dialect/index.ts";
import { parse } from "../../src/dialect/translator.ts";
import { scratch } from "../support/duckdb.ts";
import { ENGINES, engine, openEngine } from "../support/engines.ts";
import { SET_UP, setUpInFile, translated } from "./sample.ts";

let engines;
beforeAll(async () => {
  engines = await Promise.all(ENGINES.map((version) => openEngine(version)));
  await Promise.all(engines.map((db) => db.run(SET_UP)));
});
afterAll(() => Promise.all(engines.map((db) => db.close())));

async function expectRows(text, expected, options = {}) {
  const { sql } = translated(text, options);
  for (const db of engines) expect((await db.rows(sql)).map(Object.values)).toEqual(expected);
}

describe("what DuckDB would answer otherwise", () => {
  test.each([
    ["CAST(DATE '2026-03-01' - INTERVAL '1' DAY AS varchar)", "2026-02-28"],
    ["extract(dow FROM DATE '2026-03-08')", "7"],
    ["-7 / 2", -3],
    ["DECIMAL '2.00' / 3", "0.67"],
    ["regexp_replace('a1b2', '[0-9]', 'N')", "aNbN"],
    ["concat('a', NULL)", null],
    ["greatest(1, NULL)", null],
    ["date_diff('day', TIMESTAMP '2026-03-01 23:00', TIMESTAMP '2026-03-02 01:00')", "0"],
    ["split_part('a,b', ',', 3)", null],
    ["CAST(2.5E0 AS integer)", 3],
    ["CAST(1250E0 AS varchar)", "1.25E3"],
    ["TRY_CAST('1.5' AS integer)", null],
    ["0E0 / 0 > 1", false],
    ["TRY_CAST(9.2E18 AS decimal(20,4))", null],
    ["json_format(CAST('😀' AS json))", '"\\uD83D\\uDE00"'],
    ["regexp_extract('a', '[0-9]')", null],
    ["element_at(MAP(ARRAY['a'], ARRAY[1]), 'a')", 1],
    ["json_extract_scalar('{\"a\": 1.50}', '$.a')", "1.50"],
    ["hour(from_iso8601_timestamp('2026-03-01T23:00:00-08:00'))", "23"],
    [`json_extract_scalar('{"a": "x", "b": [1,', '$.a')`, "x"],
    [`json_extract_scalar('{"b": [1, "a": "x"}', '$.a')`, null],
    [`json_format(json_extract('{"a": [1e10, {}], "b', '$.a'))`, "[1.0E10,{}]"],
    [`json_format(JSON '[1, 2.50]')`, "[1,2.5]"],
    [String.raw`json_extract_scalar('{"a": "\\\ud83d\ude00\ud83d"}', '$.a')`, "\\😀?"],
    ["json_array_contains('[2, 1', 1)", true],
    [`json_extract_scalar('{"b": NaN, "a": 1}', '$.a')`, null],
    [`json_extract_scalar('{"a": 1, "b": NaN}', '$.a')`, "1"],
    [`json_extract_scalar('{"x": {"a": 1.5}, "a": 1.50}', '$.a')`, "1.50"],
    [`json_extract_scalar('[[[[[[[[7, ', '$[0][0][0][0][0][0][0][0]')`, "7"],
    [`json_size('"cut', '$')`, "0"],
    [`json_extract_scalar(json_parse('{"a": [1], "a": [2]}'), '$.a[0]')`, "2"],
    [`json_size(json_parse('{"a": 1, "a": 2}'), '$')`, "1"],
    [`TRY_CAST(json_parse('{"a": 1, "A": 2}') AS row(a bigint))`, null],
    ["CAST(json_parse('123456789012345678901234') AS varchar)", "123456789012345678901234"],
    ["TRY_CAST(json_parse('-9223372036854775809') AS bigint)", null],
    ["CAST(json_parse('[0.30000000000000004]') AS array(decimal(20,17)))", ["0.30000000000000004"]],
    ["element_at(MAP(ARRAY[nan()], ARRAY[1]), nan())", null],
    ["regexp_like('-', '[a-z-_]')", false],
    ["regexp_like('Maße', '(?i)class')", false],
    ["CAST(round(x) AS varchar) || CAST(sign(x) AS varchar) FROM (VALUES CAST('-0' AS double)) AS t(x)", "0E0-0E0"],
    ["map_union(MAP())", null],
    ["try(1 / n > 1 AND regexp_like('b', 'a')) FROM (VALUES 0) AS t(n)", false],
    ["round(to_unixtime(TIMESTAMP '2024-02-29 23:59:59.999600') % 2.5E0, 8)", 2.49960017],
    ["CAST('123.456e-2' AS decimal(9,8))", "1.23456000"],
    ["CAST(5E-10 AS decimal(5,0))", "0"],
    ["try(CAST(regexp_extract_all('a', '(.)$', 1) AS array(bigint)))", null],
    ["try(json_parse('[NaN]')) IS NULL", true],
    ["CAST(json_extract(CAST(3 AS json), '$.a') AS map(varchar, bigint))", null],
    ["url_extract_parameter('/?q=caf%E9', 'q')", "caf\ufffd"],
    ["from_utf8(X'61E962')", "a\ufffdb"],
    ["strpos('😀a', 'a', -1)", "3"],
    ["TRY_CAST('2026-03-5x' AS date)", null],
    ["CAST('2026-03-01 10:20:30.1234567' AS timestamp(6))", "2026-03-01 10:20:30.123457"],
    ["date_parse('03-01', '%m-%d')", "2000-03-01 00:00:00"],
    ["date_parse('Mon, 01 Mar 2024', '%a, %d %b %Y')", "2024-02-26 00:00:00"],
    ["try(date_parse('2023-366', '%Y-%j'))", null],
    ["year(parse_datetime('01/05/2024', 'MM/dd/yy'))", "2024"],
    ["from_iso8601_date('2026-W11-6')", "2026-03-14"],
    ["date_diff('millisecond', TIMESTAMP '2024-01-01 00:00:00.0001', TIMESTAMP '2024-01-01 00:00:00.0009')", "0"],
    ["to_iso8601(from_unixtime(1700000000000))", "+55840-11-08T22:13:20.000Z"],
    ["map_keys(map_concat(MAP(ARRAY['b', 'a'], ARRAY[1, 2]), MAP(ARRAY['c'], ARRAY[3])))", ["c", "b", "a"]],
    ["approx_percentile(n, 0.5) FROM (VALUES 1, 2, 3, 4) AS t(n)", "3"],
    ["0E0 < ALL (VALUES 1E0, nan())", true],
    ["CAST(3.14522851805636E18 AS varchar)", "3.1452285180563599E18"],
    ["if(n = 0, -(1 / 0), 1) FROM (VALUES 1) AS t(n)", 1],
    ["date_diff('month', TIMESTAMP '2024-03-31 06:00 +05:30', TIMESTAMP '2023-06-30 23:59:00.000001')", "-9"],
    ["timezone_hour(date_add('day', -1, TIMESTAMP '2024-11-04 01:30 America/New_York'))", "-5"],
    ["try(b OR 1 / n IS NULL) FROM (VALUES (true, 0)) AS t(b, n)", true],
    ["transform(ARRAY[0], e -> try(if(e = 0, e + 1 / e)))", [null]],
    ["TRY_CAST(v AS decimal(4,2)) FROM (VALUES DECIMAL '99.990') AS t(v)", "99.99"],
    ["max(x, 2) FROM (VALUES 1E0, nan(), 3E0) AS t(x)", [3, 1]],
    ["try(coalesce(a + 1 / b, 7)) FROM (VALUES (CAST(NULL AS integer), 0)) AS t(a, b)", 7],
    ["CAST(ROW(1, 1 / 0) AS row(a integer, b integer)).a", 1],
    ["format_datetime(TIMESTAMP '2024-01-15 20:00', 'HH''h Z')", "20h Z"],
    ["hour(parse_datetime('2024-01-15T20:00:00.123456Z', 'yyyy-MM-dd''T''HH:mm:ss.SSSSSS''Z'))", "20"],
    ["regexp_extract('b', '^(^|a)', 1) || regexp_extract('b', '^') || regexp_extract('b', 'b(a*)', 1)", ""],
    ["count(round(x, -3)) + count(truncate(x, -3)) FROM (VALUES DECIMAL '1.5', NULL) AS t(x)", "2"],
    ["try(1 / n > 0 AND (n = 0 AND false)) FROM (VALUES 0) AS t(n)", false],
    ["try(1 / n IS NOT DISTINCT FROM 5E-1) FROM (VALUES 0) AS t(n)", false],
    [
      `CAST(CAST(false AS json) AS varchar) || CAST(JSON '"x"' AS varchar) || json_extract_scalar(JSON '"y"', '$')`,
      "falsexy",
    ],
    ["CAST(json_extract('[1E400]', '$[0]') AS double) > 1E308", true],
    ["normalize(from_utf8(X'61 00 65 cc 81'))", "a\0\u00e9"],
    ["CAST(from_unixtime(0) AS varchar)", "1970-01-01 00:00:00.000 UTC"],
  ])("%s", (expression, value) => expectRows(`SELECT ${expression}`, [[value]]));

  test.each([
    ["1 / (n - n)", /Division by zero/],
    ["CAST(numeral AS integer)", /Cannot cast to integer/],
    ["ns[9]", /out of bounds/],
    ["kv['absent']", /Key not present/],
    ["try(1 + length(regexp_extract(s, '(?i)strasse')))", /not translated for text with ß/],
    ["try(transform(ss, e -> regexp_like(e, '\\ba')))", /not translated for letters beyond ASCII/],
    ["TRY_CAST(json_parse('[123456789012.0123456789]') AS array(decimal(38,10)))", /more digits than a double/],
    ["regexp_like(s, '(?i)strasse')", /not translated for text with ß/],
    ["CAST(json_parse('[123456789012.0123456789]') AS array(decimal(38,10)))", /more digits than a double/],
  ])("%s is an error", async (expression, message) => {
    const { sql } = translated(`SELECT ${expression} FROM sample`);
    for (const db of engines) await expect(db.rows(sql)).rejects.toThrow(message);
  });

  test.each(["a.n = b.n", "(a.n = b.n)", "a.n = b.n + 0", "a.n = b.n AND true"])("a join ON %s", (on) =>
    expectRows(`SELECT a.n FROM (VALUES 1, 2) a(n) JOIN (VALUES 2, 3) b(n) ON ${on}`, [[2]]),
  );

  test.each([
    ["ASC", [2, 4, 1, 3]],
    ["DESC", [1, 4, 2, 3]],
    ["ASC NULLS FIRST", [3, 1, 2, 4]],
    ["DESC NULLS FIRST", [3, 4, 2, 1]],
  ])("NaN under ORDER BY %s", (order, ids) =>
    expectRows(
      `SELECT id FROM (VALUES (1, nan()), (2, -1E0), (3, NULL), (4, 5E0)) AS t(id, v) ORDER BY v ${order}`,
      ids.map((id) => [id]),
    ),
  );

  test("the functions that have no one answer on Trino", async () => {
    const isToday =
      "date(now()) = current_date AND abs(date_diff('second', localtimestamp, current_timestamp(0))) <= 1";
    await expectRows(`SELECT ${isToday}, random() < 1, rand(1), approx_percentile(id, 0.5) FROM sample WHERE id < 5`, [
      [true, true, 0, "2"],
    ]);
  });

  test("a join ON one equality keeps its condition in a chain of joins", () =>
    expectRows("SELECT count(*) FROM sample a JOIN sample b ON a.id = b.id LEFT JOIN sample c ON b.id = c.id", [
      ["32"],
    ]));

  test("an operand that would fail is left out where an earlier one decides", async () => {
    const rows = "FROM (VALUES ('x', 0), ('6', 2)) AS t(s, n)";
    await expectRows(`SELECT n <> 0 AND 6 / n > 1, n = 0 OR 6 / n > 9 ${rows}`, [
      [false, true],
      [true, false],
    ]);
    await expectRows(`SELECT n ${rows} WHERE regexp_like(s, '^[0-9]+$') AND CAST(s AS integer) > 1`, [[2]]);
    await expectRows(`SELECT if(n > 5, 1 / 0, 1) ${rows}`, [[1], [1]]);
  });

  test("TRY gives each row its own value, under a CASE and over one", async () => {
    const rows = "FROM (VALUES 0, 1, 2, 3) AS t(n)";
    await expectRows(`SELECT if(n % 2 = 1, try(n + 1)) ${rows}`, [[null], [2], [null], [4]]);
    await expectRows(`SELECT try(coalesce(6 / (n - 2), 0)) ${rows}`, [[-3], [-6], [null], [6]]);
  });

  test("JSON paths give each row its own value, among rows that only look whole", async () => {
    const doc = `CASE n % 700 WHEN 1 THEN '{"a":"cut","b":{}' WHEN 2 THEN '{"b":x,"a":1}' WHEN 3 THEN NULL
      ELSE '{"a":"v' || CAST(n AS varchar) || '","b":' || CAST(n AS varchar) || '}' END`;
    const rows = `FROM (SELECT n, ${doc} AS doc FROM UNNEST(sequence(1, 5000)) AS t(n))`;
    const a = "CASE WHEN n % 700 = 1 THEN 'cut' WHEN n % 700 NOT IN (2, 3) THEN 'v' || CAST(n AS varchar) END";
    const b = "if(n % 700 NOT IN (1, 2, 3), CAST(n AS varchar))";
    const [readA, readB] = ["a", "b"].map((key) => `json_extract_scalar(doc, '$.${key}')`);
    const wrong = (found, expected) => `count_if(${found} IS DISTINCT FROM ${expected})`;
    await expectRows(`SELECT ${wrong(readA, a)} + ${wrong(readB, b)} ${rows}`, [["0"]]);
    await expectRows(`SELECT ${wrong(`if(n % 2 = 1, ${readA})`, `if(n % 2 = 1, ${a})`)} ${rows}`, [["0"]]);
    await expectRows(`SELECT count(*) ${rows} WHERE n % 3 = 0 OR ${readA} = ${a}`, [["4990"]]);
  });

  test.each([0, 2, 8, 14])(
    "a double is rounded to %i places by its printed digits, at and beside each half",
    (places) => {
      const half = `CAST(CAST(n * n * n * sign AS varchar) || '5E-${places + 1}' AS double)`;
      const rows = `FROM (SELECT ${half} * (1 + nudge) AS x FROM UNNEST(sequence(0, 60000, 13)) AS a(n),
      UNNEST(ARRAY[1, -1]) AS b(sign), UNNEST(ARRAY[0E0, 2E-16, -1E-16, 1E-9, -1E-1]) AS c(nudge))`;
      const [direct, printed] = ["x", "CAST(x AS varchar)"].map((x) => `CAST(${x} AS decimal(18, ${places}))`);
      return expectRows(`SELECT count_if(${direct} = ${printed}), count(*) ${rows}`, [["46160", "46160"]]);
    },
  );

  test("each kind of JSON value in a column is given as it is written", async () => {
    const scalars = ["1.5", "1.50", "15e-1", "0", "-0", "-0.0", "12", "1E400", "0.10000000000000001", "true"];
    const strings = ["1.5", "0", "", "{}", "[", "10.0.0.1", "/e.", "-", "é"];
    const values = [
      ...scalars.map((scalar) => [scalar, scalar]),
      ...strings.map((string) => [`"${string}"`, string]),
      ...["null", "{}", "[1.5]"].map((other) => [other, null]),
    ];
    const cases = values.flatMap(([value, expected]) => [
      [`{"a_b":${value}}`, expected],
      [`{"on": "2026-01-01", "a_b": ${value}, "z": 1}`, expected],
      [`{"x":{"a_b":1.5,"y":{"a_b":0}},"a_b":${value} }`, expected],
      [String.raw`{"x":{"a_b":1.5},"\u0061_b":${value}}`, expected],
      [`{"b":${value}}`, null],
    ]);
    const rows = `FROM (VALUES ${cases.map(([doc], id) => `(${id}, '${doc}')`)}) AS t(id, doc)`;
    const read = "json_extract_scalar(doc, '$.a_b')";
    const expected = cases.map(([, value]) => [value]);
    await expectRows(`SELECT ${read} ${rows} ORDER BY id`, expected);
    const isNumber = (value) => value !== null && /^-?\d[\d.]?[\deE-]*$|^-0.0$/.test(value);
    await expectRows(
      `SELECT 1 / TRY_CAST(${read} AS double) ${rows} ORDER BY id`,
      expected.map(([value]) => [isNumber(value) ? (+value === 0 ? String(1 / value) : 1 / value) : null]),
    );
  });

  test.each(ENGINES)("a bad value in a Parquet dictionary fails no other row on DuckDB %s", async (version) => {
    const db = await engine(version);
    await db.run(setUpInFile(`${scratch()}/sample.parquet`));
    const long = `replace(numeral, '${"x".repeat(200)}', '')`;
    for (const expression of [
      "json_extract_scalar(doc, '$.a')",
      "try(TRY_CAST(split(numeral, ',') AS array(bigint)))",
      "if(numeral = '1', CAST(split(numeral, ',') AS array(bigint)))",
      "if(numeral = '1', transform(split(numeral, ','), e -> CAST(e AS bigint)))",
      `if(numeral = '1', CAST(${long} AS bigint))`,
      "try(repeat(strpos(coalesce('a', 'a'), p, length(s)), 2))",
      "if(day_text = '2024030107', date_parse(replace(day_text, 'Fri, 01 Mar 2024', '2024139999'), '%Y%m%d%H'))",
    ]) {
      const { sql } = translated(`SELECT ${expression} FROM sample`);
      expect(await db.rows(sql)).toEqual(await engines[0].rows(sql));
    }
  });

  test("a value far into JSON that is cut off is found", () => {
    const doc = `'{"items":[' || array_join(repeat('{"id":1}', 5000), ',') || '],"id":2.50,"more":[' AS doc`;
    const calls = "json_extract_scalar(doc, '$.id'), json_size(doc, '$.items'), json_size(doc, '$.more')";
    return expectRows(`SELECT ${calls} FROM (SELECT ${doc})`, [["2.50", "5000", null]]);
  });

  test.each([50, 90_000])("sets and map_agg keep the first of each value, in order, among %i", async (length) => {
    const values = Array.from({ length }, (_, n) => (n % 7 === 3 ? null : `v${(n * 7919) % (length / 2)}`));
    const others = values.filter((_, n) => n % 3 === 0);
    const value = `if(n % 7 <> 3, 'v' || CAST(n * 7919 % ${length / 2} AS varchar))`;
    const rows = `SELECT a * 10 + b AS n FROM UNNEST(sequence(0, ${length / 10 - 1})) AS x(a), UNNEST(sequence(0, 9)) AS y(b)`;
    const lists = `SELECT array_agg(v ORDER BY n) AS l, array_agg(v ORDER BY n) FILTER (WHERE n % 3 = 0) AS o,
      map_agg(v, n ORDER BY n) AS m FROM (SELECT n, ${value} AS v FROM (${rows}))`;
    const [firsts, inOthers] = [[...new Set(values)], new Set(others)];
    await expectRows(
      `SELECT array_distinct(l), array_union(o, l), array_intersect(o, l), array_except(l, o), map_keys(m), m['v0'] FROM (${lists})`,
      [
        [
          firsts,
          [...new Set([...others, ...values])],
          firsts.filter((one) => inOthers.has(one)),
          firsts.filter((one) => !inOthers.has(one)),
          firsts.filter((one) => one !== null),
          "0",
        ],
      ],
    );
  });

  test("a long array has one NaN and one zero among its distinct values", () =>
    expectRows(
      "SELECT CAST(array_distinct(flatten(repeat(ARRAY[nan(), -0E0, 0E0, NULL, nan()], 99))) AS array(varchar))",
      [[["NaN", "-0E0", null]]],
    ));

  test("zip computes each of its arrays once, however long they are", () =>
    expectRows(
      `SELECT cardinality(z), z[90001][2] FROM (SELECT zip(split(s, ','), split(s, 'a')) AS z
       FROM (SELECT array_join(flatten(repeat(repeat('a,', 9000), 10)), '') AS s))`,
      [["90001", ","]],
    ));

  test("zip fills up an empty array of text, on which DuckDB 1.5's own function crashes", () =>
    expectRows("SELECT zip_with(ARRAY[n], filter(ss, e -> false), (a, e) -> e IS NULL) FROM sample WHERE id = 0", [
      [[true]],
    ]));

  test("a function that becomes a lambda takes columns of a subquery and of the query around it", () =>
    expectRows(
      `SELECT (SELECT max(cardinality(zip(b.l, a.l)) + strpos(b.s, a.s, -1)) FROM (VALUES (ARRAY[1], 'aba')) AS b(l, s))
       FROM (VALUES (ARRAY[1, 2], 'a')) AS a(l, s)`,
      [["5"]],
    ));

  test("an aggregate is computed once, with no other beside it", () => {
    expect(translated("SELECT sum(n) / count(*) FROM sample").sql.match(/count\(/g)).toHaveLength(1);
    return expectRows("SELECT 1 FROM sample HAVING true", [[1]]);
  });

  test("a number with a point is a double, or a decimal if asked", async () => {
    await expectRows("SELECT 1.0 / 8", [[0.125]]);
    await expectRows("SELECT 1.0 / 8", [["0.1"]], { pointLiterals: "decimal" });
  });
});

describe("a shortcut for usual text gives what the full rule gives", () => {
  const SIGNS = "(SELECT unnest(['0', '4', ' ', '-', '+', ':', '.', 'T', 'Z', '_', 'e', '']) AS sign)";
  // A partition key is read by the full rule alone.
  const columns = [false, true].map((partitionKey) => ({
    name: partitionKey ? "k" : "v",
    type: { kind: "varchar" },
    partitionKey,
  }));
  const sqlOf = (expression) =>
    parse(`SELECT v, try(${expression}) FROM texts`).translate({ resolve: () => ({ sql: "texts", columns }) }).sql;

  test.each([
    ["CAST(v AS bigint)", "123"],
    ["CAST(v AS double)", "1.5"],
    ["CAST(v AS double)", "-1e10"],
    ["CAST(v AS real)", "-inf"],
    ["CAST(v AS decimal(5,2))", "1.5"],
    ["CAST(v AS date)", "2024-01-15"],
    ["CAST(v AS timestamp)", "2024-01-15 20:00:00"],
    ["CAST(v AS timestamp)", "2024-01-15 20:00:00.100"],
    ["date_parse(v, '%Y-%m-%d')", "2024-01-15"],
    ["date_parse(v, '%d/%m/%Y %H:%i')", "15/01/2024 20:30"],
    ["date_parse(v, '%Y-%m-%d %H:%i:%s')", "2024-01-15 20:00:00"],
    ["date_parse(v, '%Y-%m-%dT%H:%i:%s.%fZ')", "2024-01-15T20:00:00.000Z"],
    ["date_parse(v, '%Y%m%d%H')", "2024011520"],
    ["date_parse(v, '%Y%b%d')", "2024Jun11"],
    ["parse_datetime(v, 'dd/MMM/yyyy:HH:mm:ss Z')", "15/Jun/2024:20:00:00 -0130"],
    ["parse_datetime(v, 'yyyy-MM-dd''T''HH:mm:ss.SSSSSS''Z')", "1969-01-15T20:00:00.123987Z"],
    ["date_parse(v, '%Y-%m-%d %H:%i:%sZ')", "2024-01-15 20:00:00Z"],
    ["from_iso8601_date(v)", "2024-01-15"],
    ["from_iso8601_timestamp(v)", "2024-01-15T20:00:00"],
    ["from_iso8601_timestamp(v)", "2024-01-15T20:00:00Z"],
    ["from_iso8601_timestamp(v)", "2024-01-15T20:00:00.000Z"],
    ["from_iso8601_timestamp(v)", "2024-01-15T20:00:00+01:30"],
    ["from_iso8601_timestamp(v)", "1969-01-15T20:00:00.100100"],
  ])("%s, with any two characters of %s changed", async (expression, usual) => {
    const places = `range(1, ${usual.length + 1})`;
    const texts = `SELECT usual[:i - 1] || a.sign || usual[i + 1:j - 1] || b.sign || usual[j + 1:] AS v, v AS k
      FROM (SELECT '${usual}' AS usual), ${places} AS x(i), ${places} AS y(j), ${SIGNS} AS a, ${SIGNS} AS b WHERE i < j`;
    const [quick, full] = [expression, expression.replace("(v", "(k")].map(sqlOf);
    for (const db of engines) expect(await db.rows(`WITH texts AS (${texts}) (${quick}) EXCEPT (${full})`)).toEqual([]);
  });
});

describe("columns", () => {
  const described = ({ columns }) => columns.map(({ name, type }) => `${name} ${formatType(type)}`);

  test("have Athena's names and types, and no name twice", () => {
    expect(described(translated("SELECT id, ID, m * 2, pair.b, n AS Total FROM sample"))).toEqual([
      "id bigint",
      "ID_1 bigint",
      "_col2 decimal(20,2)",
      "b varchar",
      "Total bigint",
    ]);
  });

  test("are not cast to a declared type that would change their values", () => {
    const columns = [{ name: "total", type: "bigint" }];
    expect(() => translated("SELECT x FROM sample", { columns })).toThrow(
      /declares total as bigint, and its query gives double/,
    );
  });

  test("show by their declared types what a number with a point is", async () => {
    await expectRows("SELECT 1.0 / 8", [["0.1"]], { columns: [{ name: "share", type: "decimal(2,1)" }] });
    await expectRows("SELECT 1.0 / 8", [[0.125]], { columns: [{ name: "share", type: "double" }] });
  });

  test("take a view's declared names and types", async () => {
    const columns = [
      { name: "at", type: "timestamp" },
      { name: "ids", type: "array(row(id bigint))" },
    ];
    const text = "CREATE VIEW v AS SELECT from_unixtime(60), ARRAY[ROW(1)];";
    expect(described(translated(text, { columns }))).toEqual(["at timestamp(3)", 'ids array(row("id" bigint))']);
    await expectRows(text, [["1970-01-01 00:01:00", [{ id: "1" }]]], { columns });
    expect(() => translated("SELECT 1", { columns })).toThrow(/declares 2 columns and its query gives 1/);
  });
});

test("lists the tables of a query, without its WITH queries", () => {
  const { tables } = parse(`WITH a AS (SELECT * FROM a), b AS (SELECT * FROM a JOIN Db.B ON true)
    SELECT (SELECT max(dt) FROM "t$partitions") FROM b, AwsDataCatalog.db.c, db.b`);
  expect(tables).toEqual([
    { table: "a" },
    { database: "db", table: "b" },
    { table: "t$partitions" },
    { catalog: "awsdatacatalog", database: "db", table: "c" },
  ]);
});

describe("refusals name the construct and its line", () => {
  test.each([
    ["SELECT\nst_point(1, 2)", /^Line 2: The function st_point is not translated/],
    ["SELECT\ngetenv('HOME')", /^Line 2: The function getenv/],
    ["SELECT\nsystem.main.current_setting('threads')", /^Line 2: The function system.main.current_setting/],
    ["SELECT 1\nFROM read_csv('/etc/hosts')", /^Line 2: .*syntax error/],
    ['SELECT 1\nFROM "/etc/hosts.csv"', /^Line 2: The table \/etc\/hosts.csv is not in the catalog/],
    ["SELECT 1\nFROM TABLE(query('SELECT 1'))", /^Line 2: A table function/],
    ["SELECT 1;\nSELECT 2", /^Line 2: The text is not one statement/],
    ["\nDROP TABLE sample", /^Line 2: Only a query is translated/],
    ["\nWITH RECURSIVE r(n) AS (SELECT 1) SELECT 1", /^Line 2: WITH RECURSIVE/],
    ["SELECT\nregexp_like('a', 'a(?=b)')", /^Line 2: A lookaround/],
    ["SELECT\nregexp_like('a', '[\\w-.]')", /^Line 2: The range \\w-\. in a regular expression/],
    ["SELECT\nregexp_extract('a', '(a*)+', 1)", /^Line 2: Repeating a group that can match empty text/],
    ["SELECT\nregexp_like('a', '(?i)[À-ÿ]')", /^Line 2: \(\?i\) with \[À-ÿ\]/],
    ["SELECT\nCAST('::1' AS ipaddress)", /^Line 2: The type ipaddress/],
    ["SELECT\nd = '2026-03-01' FROM sample", /^Line 2: = cannot mix date and varchar/],
    ["SELECT\nlength(1)", /^Line 2: length of \(integer\)/],
    ["SELECT\nn, count(*) FROM sample", /^Line 2: The column n must be in GROUP BY/],
    ["SELECT\nnothing FROM sample", /^Line 2: The column nothing cannot be resolved/],
    ["SELECT\nid FROM sample a, sample b", /^Line 2: The column id is ambiguous/],
  ])("%j", (text, message) => {
    expect(() => translated(text)).toThrow(TranslationError);
    expect(() => translated(text)).toThrow(message);
  });
});
