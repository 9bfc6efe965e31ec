// One table of awkward values, in Athena's SQL, so that Trino and DuckDB can both be given it.
import { parse } from "../../src/dialect/translator.ts";

export const quoted = (value) => `'${value.replaceAll("'", "''")}'`;
const texts = (...values) => values.map(quoted);
const typed = (type, ...values) => values.map((value) => `${type} '${value}'`);

/** By column: Athena's type, and values. A column's values repeat down the rows, with a NULL among them. */
export const COLUMNS = {
  b: ["boolean", ["true", "false"]],
  ti: ["tinyint", [0, 1, -1, 7, 127, -128]],
  i: ["integer", [0, 1, -1, 2, 3, -3, 7, 15, -25, 100, 2147483647, -2147483648]],
  n: ["bigint", [1, 2, 0, -1, 3, -2, 5, 12, -7, 4]],
  big: ["bigint", [0, 10, -10, 255, 1773479213, 9007199254740993n, 9223372036854775807n, -999999999999, 45]],
  x: [
    "double",
    [
      ...["0E0", "5E-1", "-5E-1", "2.5E0", "-2.5E0", "1.005E0", "1E0", "1.23456789E8", "1E-4", "1E21", "-3.75E0"],
      ...["nan()", "infinity()", "1E-1", "1.7734792135E9", "1E2"],
    ],
  ],
  y: ["double", ["1.5E0", "-2E0", "0E0", "2.5E-1", "1E3", "3E0", "-7.125E0"]],
  r: ["real", typed("REAL", 0, 0.1, -1.5, 2.5, 1234.5677, 1e10)],
  m: ["decimal(10,2)", typed("DECIMAL", "0.00", "1.25", "-1.25", "0.05", "19.99", "-0.50", "99999999.99", "2.50", "3")],
  w: ["decimal(28,9)", typed("DECIMAL", "0.333333333", "-7.5", "123456789012.000000001", "0", "2")],
  s: [
    "varchar",
    texts(
      ...[
        "",
        "a",
        "abc",
        "a,b,,c",
        " padded ",
        "Ünï çödé",
        "😀x😀",
        "it's",
        "a%b_c\\",
        "straße",
        "ABC abc",
        "a1b22c333",
      ],
      ...["\tline\n", "e\u0301", "k=v,j=w", "\u00a0x\u2003", "aaa", "İstanbul ΣΑΣ"],
    ),
  ],
  p: ["varchar", texts("a", ",", "", "b", "😀", "ab", " ", "%", "c")],
  numeral: [
    "varchar",
    texts(
      ...["1", "-7", "+3", " 4 ", "1.5", "1e2", "", "abc", "007", "2147483648", ".5", "5.", "NaN", "-Infinity", "inf"],
      ...["true", "F", "1_000", "0x10", "2.345", "1d", "0", "+-1", "-0", "1.50"],
    ),
  ],
  d: [
    "date",
    typed(
      "DATE",
      "2024-02-29",
      "2024-01-31",
      "1969-12-31",
      "2023-12-31",
      "2021-01-03",
      "2026-03-08",
      "2025-02-28",
      "2000-01-01",
    ),
  ],
  t: [
    "timestamp",
    typed(
      "TIMESTAMP",
      ...["2024-02-29 23:59:59.999", "2024-01-31 12:00:00", "1969-12-31 23:59:59.500", "2024-11-03 05:30:00"],
      ...["2024-11-03 01:30:00", "2024-03-10 07:00:00.050", "2023-01-01 00:00:00", "2025-02-28 09:05:03.007"],
      ...["2024-03-31 00:30:00", "2024-11-03 06:30:00"],
    ),
  ],
  micros: [
    "timestamp(6)",
    typed(
      "TIMESTAMP",
      "2024-02-29 23:59:59.999600",
      "2024-01-31 12:00:00.000400",
      "1969-12-31 23:59:59.999500",
      "2025-02-28 09:05:03.007999",
    ),
  ],
  day_text: [
    "varchar",
    texts(
      ...["2024-02-29", "2023-02-29", "2024-1-5", " 2024-03-01", "2024-03-01 10:20:30", "2024-03-01T10:20:30Z", ""],
      ...["2024-03-01T23:20:30.123456+05:30", "2024-03-01 10:20:30.9996", "2024-03-01 10:20", "2024/03/01/07", "epoch"],
      ...[
        "2024-03-01 10:20:30 UTC",
        "01/Mar/2024:23:20:30 -0800",
        "2024-03-01T10:20:30.5",
        "2024-03",
        "March 1, 69 7:05 PM",
      ],
      ...["2024-03-01 24:00:00", "2024-03-01T01:20-02", "2024030107", "2024-03-01 22:20:30 -03:00", "Fri, 01 Mar 2024"],
      ...["Mon, 01 Mar 2024", "2024-01-5x", "2024-01-05  1:02:03", "2024-03-01 10:20:30.9999995", "2026-W11-6"],
      ...["2026-073T10:00Z", "2024-03-01t10:20:30,5z", "2024-03-01T 1:20:30Z", "2023-366"],
    ),
  ],
  doc: [
    "varchar",
    texts(
      ...['{"a":1,"b":"x"}', '{"a":1.50,"b":[1,2,null]}', '{"a":null}', "[1,2,3]", '["a",true,{"a":2}]', "", "plain"],
      ...[
        '{"a":{"b":"é\\n"},"c d":false}',
        '{"a":"{x","b":"12"}',
        "7",
        '"s"',
        "null",
        "[]",
        '{"A":5, "b": -3e2}',
        "{}",
      ],
      ...['[{"a":1,"b":"x"},null]', '{"a":12345678901234567890,"0":"zero"}'],
      ...[
        '{"a":"x","b":[1,2],"c',
        '{"a":{"b":7.10},"b":[1,',
        "[1,2] x",
        '["a",1,{"a":true',
        '{"0":-0,"a":12',
        "7 days",
      ],
      ...['{"a":1e10,"b":[0.0001,"😀"]}', '{"x":{"a":1},"a":2,\'b\':3}'],
    ),
  ],
  url: [
    "varchar",
    texts(
      ...["https://example.com/a/b?x=1&y=a+b%20c#top", "http://u:p@host.example:8080", "/only/path?x=&z", "", "a b"],
      ...[
        "mailto:a@example.com",
        "http://under_score/p%C3%A9",
        "s3://bucket/k=v/é",
        "http://[::1]:80/?y=2&y=3",
        "x=%zz",
      ],
      ...["http://192.0.2.1/a|b", "example.com/page?x", "http://", "//host/p#", "http://a.1b/?x=%2541"],
      ...["http://a/caf%E9?x=%E2%82&y=%ED%A0%80%C0%80#%F0%9F%98%80%80"],
    ),
  ],
  ns: [
    "array(bigint)",
    ["ARRAY[1, 2, 3]", "ARRAY[]", "ARRAY[NULL]", "ARRAY[3, NULL, 1, 3]", "ARRAY[-1]", "ARRAY[2, 2, 5, 0]"],
  ],
  ss: ["array(varchar)", ["ARRAY['a', 'b']", "ARRAY[]", "ARRAY['', NULL, 'a']", "ARRAY['é', 'Z', 'a', 'é']"]],
  kv: [
    "map(varchar, bigint)",
    [
      "MAP(ARRAY['b', 'a'], ARRAY[1, 2])",
      "MAP()",
      "MAP(ARRAY['a'], ARRAY[NULL])",
      "MAP(ARRAY['', 'c', 'ab'], ARRAY[0, -4, 9])",
    ],
  ],
  pair: [
    "row(a bigint, b varchar)",
    ["ROW(1, 'x')", "ROW(NULL, 'é')", "ROW(2, NULL)", "ROW(1, 'a')", "ROW(NULL, NULL)"],
  ],
  pairs: [
    "array(row(a bigint, b varchar))",
    ["ARRAY[ROW(1, 'x'), ROW(2, NULL)]", "ARRAY[]", "ARRAY[NULL, ROW(3, 'y')]"],
  ],
};

export const ROWS = 32;

/** The rows, with their number from 0 as `id`. */
export const SAMPLE = (() => {
  const columns = Object.entries(COLUMNS).map(([name, [type, values]], column) => {
    const all = [...values, "NULL"];
    const list = all.map((value) => `CAST(${value} AS ${type})`).join(", ");
    return `ARRAY[${list}][(id + ${column}) % ${all.length} + 1] AS ${name}`;
  });
  return `SELECT id, ${columns.join(",\n")} FROM UNNEST(sequence(0, ${ROWS - 1})) AS ids(id)`;
})();

const sample = parse(SAMPLE).translate({ resolve: () => undefined });

/** Makes the table `sample`, and sets what a translation must not depend on. */
export const SET_UP = `SET TimeZone = 'Asia/Kathmandu'; SET default_null_order = 'nulls_first'; SET threads = 1;
CREATE TABLE sample AS ${sample.sql}`;

/**
 * The same, but `sample` reads Parquet, as a catalog does: DuckDB runs some functions on all of a dictionary, under any CASE.
 * The filter keeps 1.5.1 from answering `max` from statistics, where it cuts a character in two. A catalog's reader does too.
 */
export const setUpInFile = (path) => `${SET_UP}; COPY sample TO ${quoted(path)} (DICTIONARY_SIZE_LIMIT ${10 * ROWS});
DROP TABLE sample; CREATE VIEW sample AS FROM ${quoted(path)} WHERE id % 1 = 0`;

/** Translates a query that may read `sample`. */
export function translated(text, options = {}) {
  const resolve = ({ table }) => (table === "sample" ? { sql: "sample", columns: sample.columns } : undefined);
  return parse(text).translate({ resolve, ...options });
}
