// Queries, and the files that each must name. The expected files are model-labelled; the rows come from plain tables.
import { projection } from "../support/glue-records.ts";

export const TABLES = [
  {
    name: "t",
    keys: { p: "string", n: "int" },
    partitions: [
      ["a", 1],
      ["b", 2],
      ["7", 3],
      [null, null],
    ],
  },
  { name: "u", keys: { p: "string" }, partitions: [["a"], ["c"]] },
  { database: "other", name: "t", keys: { p: "string" }, partitions: [["a"]] },
  { name: "flat", keys: {}, partitions: [[]] },
  { name: "big", keys: { k: "bigint" }, partitions: [["9007199254740992"], ["9007199254740993"]] },
  { name: "s", keys: { dt: "string" }, partitions: [["2024.01.31"], ["2024.02.01"], ["never"]] },
  {
    name: "y",
    keys: { year: "int", month: "int", day: "int" },
    partitions: [
      [2023, 12, 30],
      [2023, 12, 31],
      [2024, 1, 1],
      [2024, 12, 1],
    ],
    parameters: projection({
      year: { type: "integer", range: "2020,2030" },
      month: { type: "integer", range: "1,12" },
      day: { type: "integer", range: "1,31" },
    }),
    time: "make_date(year, month, day)",
  },
];

const T = "t-0 t-1 t-2 t-3";

export const CASES = [
  ["FROM glue.db.t", T],
  ["FROM glue.db.flat WHERE id = 1", "flat-0"],
  ["FROM glue.db.t WHERE p = 'a'", "t-0"],
  ["FROM glue.db.t WHERE p = 'none'", ""],
  ["FROM glue.db.t WHERE p = 'a' OR id = 3", T],
  ["FROM glue.db.t WHERE p IN ('a', lower('B'))", "t-0 t-1"],
  ["FROM glue.db.t WHERE (p = 'a' AND id = 0) OR (n = 2 AND v IS NULL)", "t-0 t-1"],
  ["FROM glue.db.t WHERE NOT (p = 'a' AND id = 0)", T],
  ["FROM glue.db.t WHERE NOT (p = 'a' OR id = 2)", "t-1 t-2"],
  ["FROM glue.db.t WHERE p IS NULL", "t-3"],
  ["FROM glue.db.t WHERE p IS DISTINCT FROM 'a'", "t-1 t-2 t-3"],
  ["FROM glue.db.t WHERE p NOT IN ('a', NULL)", ""],
  ["FROM glue.db.t WHERE (p, n) = ('b', 2) AND p IS NOT NULL", "t-1"],
  ["FROM glue.db.t WHERE n - 1", "t-1 t-2"],
  ["FROM glue.db.t WHERE CASE n WHEN 1 THEN true WHEN 3 THEN true END", "t-0 t-2"],
  ["FROM glue.db.t WHERE p COLLATE nocase = 'A'", "t-0"],
  ["FROM glue.db.t WHERE p LIKE 'a%' OR regexp_matches(p, '[0-9]')", "t-0 t-2"],
  ["FROM glue.db.t WHERE n BETWEEN 1.5 AND 2.50", "t-1"],
  ["FROM glue.db.big WHERE k = 9007199254740993", "big-1"],
  ["FROM glue.db.big WHERE k::HUGEINT * 100000 > 900719925474099200001", "big-1"],
  ["FROM glue.db.s WHERE try_strptime(dt, '%Y.%m.%d') >= DATE '2024-02-01'", "s-1"],
  ["FROM glue.db.y WHERE make_date(year, month, day) BETWEEN '2023-12-31' AND '2024-01-02'", "y-1 y-2"],
  ["FROM glue.db.y WHERE _partition_time >= TIMESTAMP '2024-01-02' - INTERVAL 1 DAY", "y-2 y-3"],
  ["FROM glue.db.y WHERE month = 12 AND day IN (1, 31, 99)", "y-1 y-3"],
  ["FROM glue.db.y WHERE year = 1999", ""],

  // What the session, the version or chance decides keeps its files.
  ["FROM glue.db.t WHERE n < random() + 10", T],
  ["FROM glue.db.t WHERE n = getvariable('wanted')", T],
  ["FROM glue.db.t WHERE n = twice(1) AND p <> 'a'", "t-1 t-2"],
  ["FROM glue.db.t WHERE n = 2::small AND p <> 'a'", "t-1 t-2"],
  ["FROM glue.db.t WHERE n / 2 = 1", T],
  ["FROM glue.db.s WHERE NOT dt ~ '2024'", "s-0 s-1 s-2"],
  ["FROM glue.db.t WHERE n = (SELECT 2 + floor(random()))", T],

  // Subqueries
  ["FROM glue.db.t WHERE n = (SELECT 2)", "t-1"],
  ["FROM glue.db.t WHERE n = (SELECT max(n) FROM glue.db.t)", "t-2 t-2"],
  ["FROM glue.db.t WHERE p IN (SELECT p FROM glue.db.u)", "t-0 u-0 u-1"],
  ["SELECT id FROM glue.db.t JOIN (VALUES ('b'), ('z')) wanted(p) USING (p)", "t-1"],

  // Names
  [`FROM "GLUE" . /* é /* ' */ */ "Db".T WHERE "P" = 'a' AND 'é😀' <> 'glue.db.u' -- glue.db.u`, "t-0"],
  ["SELECT\u00a0'\u00a0é' AS e,\u3000id FROM\u00a0glue.db.t WHERE p = 'a';", "t-0"],
  ["SELECT $x$ ' $x$ AS a, e'\\' ' AS b FROM glue.db.t WHERE t.p = 'a'", "t-0"],
  [
    "SELECT glue.db.t.id, db.t.v, sum(db.t.n) FROM glue.db.t WHERE glue.db.t.p = 'b' AND db.t.n > 0 GROUP BY ALL",
    "t-1",
  ],
  ["SELECT db.t.id FROM glue.db.t JOIN glue.other.t ON db.t.p = other.t.p WHERE db.t.n = 1", "t-0 t-0"],
  ["SELECT id FROM glue.db.t WHERE EXISTS (FROM glue.other.t WHERE other.t.p = db.t.p)", `t-0 ${T}`],
  ["SELECT x.id FROM x: glue.db.t WHERE x.p = 'a'", "t-0"],
  ["FROM glue.db.t AS x(p, n, id, v) WHERE p = 2 AND id = 'b'", "t-1"],
  ["FROM glue.db.t AS x(p) WHERE p = 2", T],
  ["SELECT id AS p, n + 1 AS m FROM glue.db.t WHERE p = 'a' AND m = 2", "t-0"],
  ["SELECT id AS n FROM glue.db.u WHERE n = 1", "u-0 u-1"],
  ["WITH t AS (SELECT 'z' AS p) SELECT x.id FROM t, glue.db.t x WHERE t.p = 'z'", T],
  ["WITH c AS MATERIALIZED (FROM glue.db.t WHERE p = 'a') SELECT c.id FROM c, c AS d", "t-0"],
  [
    "SELECT (SELECT max(id) FROM glue.db.t WHERE n < 3), 1 + (SELECT count(*) FROM glue.db.u WHERE p = 'c')",
    "t-0 t-1 u-1",
  ],
  ["SELECT CASE (SELECT max(id) FROM glue.db.t WHERE n = 1) WHEN 0 THEN 'no' WHEN 1 THEN 'yes' END AS a", "t-0"],
  ["SELECT id FROM glue.db.t WHERE EXISTS (FROM glue.db.u WHERE n = 1 AND t.p = 'a')", `${T} u-0 u-1`],
  [
    "SELECT u.id FROM glue.db.u, (SELECT TIMESTAMP '2024-01-01' AS _partition_time) WHERE _partition_time > '2000-01-01'",
    "u-0 u-1",
  ],
  ["TABLE glue.db.u", "u-0 u-1"],
  ["SELECT column_name, column_type FROM (DESCRIBE glue.db.u)", "u-0 u-1"],

  // Each reference by itself
  ["FROM glue.db.t WHERE p = 'a' AND id < (SELECT max(id) FROM glue.db.t)", `t-0 ${T}`],
  ["FROM glue.db.t WHERE p = 'a' UNION ALL FROM glue.db.t WHERE p = 'b'", "t-0 t-1"],
  ["SELECT a.id, b.n FROM glue.db.t a, glue.db.t b WHERE a.p = 'a' AND b.p = 'b'", "t-0 t-1"],
  ["FROM (SELECT *, row_number() OVER (ORDER BY id) AS r FROM glue.db.t) WHERE p = 'b'", T],
  ["SELECT p, count(*) AS c FROM glue.db.t GROUP BY ROLLUP (p) HAVING p IS NULL", T],

  // Joins
  ["SELECT t.id, u.p FROM glue.db.t LEFT JOIN glue.db.u ON t.p = 'a' AND u.p = 'c'", `${T} u-1`],
  ["SELECT t.id FROM glue.db.t LEFT JOIN glue.db.u ON t.p = u.p WHERE u.p IS NULL", `${T} u-0`],
  ["SELECT t.id FROM glue.db.t LEFT JOIN glue.db.u ON t.p = u.p WHERE u.p = 'a' AND n = 1", "t-0 u-0"],
  ["SELECT t.id, u.p FROM glue.db.t RIGHT JOIN glue.db.u ON t.n = 1 AND u.p = 'c'", "t-0 u-0 u-1"],
  ["SELECT t.id, u.p FROM glue.db.t FULL JOIN glue.db.u ON t.n = 1 AND u.p = 'c' AND t.id + 2 = u.id", `${T} u-0 u-1`],
  ["SELECT t.id, p FROM glue.db.t FULL JOIN glue.db.u USING (p) WHERE p = 'c'", `${T} u-0 u-1`],
  ["SELECT t.id FROM glue.db.t JOIN glue.db.u USING (p) WHERE p = 'a'", "t-0 u-0"],
  ["SELECT p, n FROM glue.db.t NATURAL RIGHT JOIN glue.db.u WHERE p = 'c'", `${T} u-1`],
  ["SELECT id FROM glue.db.t ANTI JOIN glue.db.u ON t.p = 'a' AND u.p = 'c' WHERE p <> 'b'", "t-0 t-2 u-1"],
  ["SELECT id FROM glue.db.t SEMI JOIN glue.db.u ON t.p = 'a' AND u.p = 'c'", "t-0 u-1"],
  ["SELECT t.id FROM glue.db.t ASOF JOIN glue.db.u ON t.id >= u.id WHERE u.p = 'a' AND t.n < 3", "t-0 t-1 u-0 u-1"],
  ["SELECT count(*) AS c FROM glue.db.u POSITIONAL JOIN range(9) WHERE p = 'c'", "u-0 u-1"],
  ["SELECT count(*) AS c FROM glue.db.u WHERE p = 'c' USING SAMPLE 4 ROWS", "u-0 u-1"],
  ["SELECT count(*) AS c FROM glue.db.u TABLESAMPLE 4 ROWS WHERE p = 'c'", "u-0 u-1"],
  ["FROM glue.db.u PIVOT (sum(id) FOR p IN ('a', 'c'))", "u-0 u-1"],
  ["FROM (PIVOT glue.db.u ON v IN ('x') USING sum(id) AS p GROUP BY id) WHERE id > 0", "u-0 u-1"],
];

/** What a session has that the rewriter's own engine lacks. */
export const SESSION = "SET VARIABLE wanted = 2; CREATE MACRO twice(x) AS 2 * x; CREATE TYPE small AS INTEGER";
