import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { duckdb, quote, scratch } from "../../../support/duckdb.ts";
import { ENGINES, engine } from "../../../support/engines.ts";
import { crawl } from "./lake.ts";

const CLEAN = 'zip,city,amount,day\n01234,"Bonn, DE",1234.5,2026-03-14\n90210,Lyon,-2,2026-01-02\n';
const COLUMNS = "zip VARCHAR, city VARCHAR, amount DOUBLE, day DATE";
const ROWS = [
  ["01234", "Bonn, DE", 1234.5, "2026-03-14"],
  ["90210", "Lyon", -2, "2026-01-02"],
];
const separated = (separator) => CLEAN.replace(/,(?! )/g, separator);
const dates = (first, second) => CLEAN.replace("2026-03-14", first).replace("2026-01-02", second);

const SAVED_AS = {
  clean: CLEAN,
  tabs: separated("\t").replaceAll('"', ""),
  pipes: separated("|"),
  decimal_commas: separated(";").replace("1234.5", "1.234,5"),
  thousands: CLEAN.replace("1234.5", '"1,234.5"'),
  windows: `\ufeff${CLEAN.replaceAll("\n", "\r\n")}`,
  marked_quotes: `\ufeff${CLEAN.replace("zip,city", '"zip","city"')}`,
  old_mac: CLEAN.replaceAll("\n", "\r"),
  mixed_ends: CLEAN.replace("14\n", "14\r\n"),
  empty_rows: `\n${CLEAN.replace("14\n", "14\n\n  \n")},,,\n\n`,
  title: `Sales report,,,\n,,,\n${CLEAN}`,
  comments: `# Exported: today, at noon\n# Source: shop\n${CLEAN}`,
  group_names: `Place,,Values,\n${CLEAN}`,
  separator_line: `sep=;\n${separated(";")}`,
  spaces: separated(", "),
  last_separator: CLEAN.replaceAll("\n", ",\n"),
  last_separator_in_rows: CLEAN.replace(/(?<=\d)\n/g, ",\n"),
  day_first: dates("14/03/2026", "02/01/2026"),
  month_first: dates("3/14/2026", "1/2/2026"),
  dots: dates("14.03.2026", "02.01.2026"),
  month_names: dates("14 Mar 2026", "2 January 2026"),
  padded_quotes: CLEAN.replace("zip,city", '"zip" , "city" '),
  marked_gzip: gzipSync(`\ufeff${CLEAN}`),
  unnamed_gzip: gzipSync(CLEAN),
};

const RECORDS = [
  '{"id":9007199254740993,"at":"2026-03-14T09:00:00.5","zip":"01234","user":{"tags":["a"],"score":1}}',
  '{"ID":2,"at":null,"user":{"score":0.5,"Tags":[]},"a/b":true}',
];
const JSON_ROWS = [
  ["2", null, null, { tags: [], score: 0.5 }, true],
  ["9007199254740993", "2026-03-14 09:00:00.5", "01234", { tags: ["a"], score: 1 }, null],
];
const JSON_SAVED_AS = {
  lines: `${RECORDS.join("\n")}\n`,
  marked: `\ufeff${RECORDS.join("\r\n \r\n")}`,
  joined: RECORDS.join(""),
  array: `[\n  ${RECORDS.join(",\n  ")}\n]\n`,
};

const inFolders = (saved, file) => Object.entries(saved).map(([name, content]) => [`${name}/${file}`, content]);

test.each(ENGINES)("files as people save them give the clean file's rows on DuckDB %s", async (version) => {
  const files = Object.fromEntries([...inFolders(SAVED_AS, "a.csv"), ...inFolders(JSON_SAVED_AS, "a.json")]);
  const lake = await crawl(files, {}, await engine(version));
  expect(lake.problems).toEqual([]);
  for (const name of Object.keys(SAVED_AS)) {
    expect([name, await lake.columns(name), await lake.rows(name)]).toEqual([name, COLUMNS, ROWS]);
  }
  for (const name of Object.keys(JSON_SAVED_AS)) expect([name, await lake.rows(name)]).toEqual([name, JSON_ROWS]);
  expect(lake.notes("title")).toHaveProperty("title-skipped");
});

describe("delimited text", () => {
  test("the files of one table may each be saved another way", async () => {
    const files = Object.values(SAVED_AS).map((content, index) => [`t/p=1/${index}.csv`, content]);
    const turned = "DAY;Amount ;extra;zip\n31.12.2025;0,5;x;7\n";
    const lake = await crawl({ ...Object.fromEntries(files), "t/p=1/99.csv": turned });
    const rows = await lake.db.rows("SELECT *, count(*)::INT AS n FROM lake.t GROUP BY ALL ORDER BY ALL");
    expect(rows.map(Object.values)).toEqual([
      [...ROWS[0], null, "1", files.length],
      ["7", null, 0.5, "2025-12-31", "x", "1", 1],
      [...ROWS[1], null, "1", files.length],
    ]);
  });

  test("gzip and zstd stand beside plain files", async () => {
    const packed = join(scratch(), "a.csv.zst");
    await (await duckdb()).run(`COPY (SELECT 3 AS a, 'z' AS b) TO ${quote(packed)}`);
    const files = {
      "t/1.csv": "a,b\n1,x\n",
      "t/2.csv.gz": gzipSync("a,b\n2,y\n"),
      "t/3.csv.zst": readFileSync(packed),
    };
    expect(await (await crawl(files)).rows("t")).toEqual([
      ["1", "x"],
      ["2", "y"],
      ["3", "z"],
    ]);
  });

  test.each([
    [
      "1,a\n2,b\n",
      "column0 BIGINT, column1 VARCHAR",
      [
        ["1", "a"],
        ["2", "b"],
      ],
    ],
    [
      "1;2,5\n2;3,5\n",
      "column0 BIGINT, column1 DOUBLE",
      [
        ["1", 2.5],
        ["2", 3.5],
      ],
    ],
    ["2025,2026\n1,2\n", "2025 BIGINT, 2026 BIGINT", [["1", "2"]]],
    [",a,A\n0,x,y\n", "column0 BIGINT, a VARCHAR, A_2 VARCHAR", [["0", "x", "y"]]],
    ['"two\nlines",b\r\n"x\ny",1\r\n', "two lines VARCHAR, b BIGINT", [["x\ny", "1"]]],
    ['a,b\n"say \\"hi\\", now",1\n', "a VARCHAR, b BIGINT", [['say "hi", now', "1"]]],
    [
      'a,b\n"C:\\",1\n"x""y",2\n',
      "a VARCHAR, b BIGINT",
      [
        ["C:\\", "1"],
        ['x"y', "2"],
      ],
    ],
    [`x,2026-03-14\n${"a,1\n".repeat(5)}`, "x VARCHAR, 2026-03-14 BIGINT", Array(5).fill(["a", "1"])],
    ["ip;n\n192.168.100.200;1,5\n", "ip VARCHAR, n DOUBLE", [["192.168.100.200", 1.5]]],
    ["a,b\n1.234,x\n", "a DOUBLE, b VARCHAR", [[1.234, "x"]]],
    ["from,to\nto,from\n", "from VARCHAR, to VARCHAR", [["to", "from"]]],
    ["a,b\t1\n", "column0 VARCHAR, column1 BIGINT", [["a,b", "1"]]],
    ["age,0-9\nall,5\n", "age VARCHAR, 0-9 BIGINT", [["all", "5"]]],
    ["a,b\n", "a VARCHAR, b VARCHAR", []],
    ["name\nname\n\nx\n", "name VARCHAR", [["name"], ["x"]]],
    [
      "n,s\nNA,NA\n1,b\n",
      "n BIGINT, s VARCHAR",
      [
        ["1", "b"],
        [null, "NA"],
      ],
    ],
    [
      "a,b,c\n+4930,12345678901234567890,0.12345678901234567891\n",
      "a VARCHAR, b VARCHAR, c VARCHAR",
      [["+4930", "12345678901234567890", "0.12345678901234567891"]],
    ],
    ["a,b\n3/14/2026 9:05 PM,TRUE\n", "a TIMESTAMP, b BOOLEAN", [["2026-03-14 21:05:00", true]]],
  ])("%j", async (content, columns, rows) => {
    const lake = await crawl({ "t/a.csv": content });
    expect([await lake.columns("t"), await lake.rows("t")]).toEqual([columns, rows]);
  });

  test.each(["NULL\nbob,3", "01234\nbob,90210", "555-1234\nbob,555-1235", "a@x.org\nbob,b@x.org"])(
    "a first row that ends in %j is no header",
    async (rest) => {
      const rows = await (await crawl({ "t/a.csv": `ann,${rest}\n` })).rows("t");
      expect(rows.map(([name]) => name)).toEqual(["ann", "bob"]);
    },
  );

  test("a header that only a guess finds is reported", async () => {
    const lake = await crawl({
      "names/a.csv": "ann,bonn\nbob,lyon\n",
      "values/a.csv": "name,type\nname,string\n",
      "titled/a.csv": "x,y\nr1,a,b\nr2,3,4\n",
      "typed/a.csv": "name,n\nann,1\n",
    });
    expect(lake.notes("names")["header-guessed"]).toContain("taken for a header");
    expect(lake.notes("values")["header-guessed"]).toContain("taken for data");
    expect(lake.notes("titled")["title-skipped"]).toContain('above the header "r1,a,b"');
    expect(lake.notes("typed")).toEqual({});
  });

  test("a file beside its copy is never doubled without a word", async () => {
    const rows = "a,b\n1,2\n";
    const lake = await crawl({ "p/x.csv": rows, "p/x.csv.gz": gzipSync(rows), "n/x.csv": rows, "n/x (1).csv": rows });
    expect(lake.problems).toMatchObject([
      {
        table: "n",
        code: "copied-file",
        message: expect.stringMatching(/x \(1\).csv seems to be a copy of .*n\/x.csv/),
      },
      { table: "p", status: "failed", code: "copied-file" },
    ]);
  });

  test("offsets give instants", async () => {
    const lake = await crawl({ "t/a.csv": "at\n2026-03-14T09:00:00Z\n2026-03-14 14:30:00+05:30\n" });
    const instants = await lake.db.rows('SELECT DISTINCT epoch("at") * 1000 AS ms FROM lake.t');
    expect(instants).toEqual([{ ms: Date.UTC(2026, 2, 14, 9) }]);
  });

  test.each([
    ["v\n01/02/2026\n03/04/2026\n", "ambiguous-value", /"01\/02\/2026" in .*a.csv is ambiguous: the day or the month/],
    ["v;w\n1.234;x\n", "ambiguous-value", /"1.234" .* decimals or separate thousands/],
    ['v,w\n1.234,"1,5"\n', "ambiguous-value", /"1.234"/],
    ["v,order_date\na,45322\n", "serial-dates", /day numbers in order_date/],
    ["v\n1\n2\n#DIV/0!\n", "kept-as-text", /"#DIV\/0!"/],
    ["v\n(12)\n5\n", "kept-as-text", /"\(12\)"/],
    ["v,n\na,1\nb,2\nTotal,3\n", "totals-row", /row of totals/],
  ])("%j stays text, with a message", async (content, code, message) => {
    const lake = await crawl({ "t/a.csv": content });
    expect(await lake.columns("t")).toMatch(/^v VARCHAR/);
    expect(lake.notes("t")[code]).toMatch(message);
  });

  test("other files settle an ambiguous date only where they agree", async () => {
    const files = { "t/1.csv": "d\n01/02/2026\n", "t/2.csv": "d\n13/02/2026\n" };
    expect(await (await crawl(files)).rows("t")).toEqual([["2026-02-01"], ["2026-02-13"]]);
    const disputed = await crawl({ ...files, "t/3.csv": "d\n02/14/2026\n" });
    expect(disputed.notes("t")).toHaveProperty("ambiguous-value");
  });

  test("a file with no header beside one with a header fails", async () => {
    const { problems } = await crawl({ "t/p=1/a.csv": "a,b\n1,2\n", "t/p=2/a.csv": "3,4\n" });
    expect(problems[0].message).toMatch(/p=1\/a.csv has a header but .*p=2\/a.csv has none/);
  });

  test("any rows that are written come back", async () => {
    const value = fc.string({ unit: fc.constantFrom(..."ab,;|\t\n\"'é"), maxLength: 6 }).map((inner) => `x${inner}y`);
    const files = fc.sample(
      fc.record({
        separator: fc.constantFrom(...",;|\t"),
        end: fc.constantFrom("\n", "\r\n"),
        title: fc.constantFrom([], ["Report", ""]),
        values: fc.array(fc.tuple(value, value), { minLength: 1, maxLength: 4 }),
      }),
      { seed: 8, numRuns: 40 },
    );
    const written = files.map(({ separator, end, title, values }, file) => {
      const field = (text) =>
        text.includes(separator) || /["\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
      const lines = values.map((row, index) => [file * 10 + index, ...row.map(field)].join(separator));
      return [`t/${file}.csv`, [...title, ["id", "a", "b"].join(separator), ...lines].join(end)];
    });
    const expected = files.flatMap(({ values }, file) => values.map((row, index) => [`${file * 10 + index}`, ...row]));
    expect(await (await crawl(Object.fromEntries(written))).rows("t")).toEqual(expected);
  });
});

test.each([
  ["a.csv", "a,b\n1,2\n3,4,5\n6,7\n", "line 3, a row of width 3"],
  ["a.csv", 'a,b\n1,"x\n2,y\n', "line 2, a misplaced or unclosed quote"],
  ["a.csv", "a,b\n1,2\na,b\n3,4\n", "line 3, its header again"],
  ["a.csv", Buffer.from("a,b\n1,Zürich\n", "latin1"), "not UTF-8"],
  ["a.csv.gz", gzipSync("a,b\n1,2\n".repeat(99)).subarray(0, 20), "damaged gzip"],
  ["a.csv.bz2", "BZh", "bzip2"],
  ["a.json", '{"a":1}\n{"a":}\n', "line 2, a record that is not JSON"],
  ["a.json", '{"a":1}\n{"a":2', "line 2, a record that never ends"],
  ["a.json", '// note\n{"a":1}', "line 1"],
  ["a.json", '{"a":1,"A":2}', "letter case"],
])("%s of %j fails with its cause", async (name, content, cause) => {
  const { problems } = await crawl({ [`t/${name}`]: content });
  expect(problems).toMatchObject([{ status: "failed", table: "t", message: expect.stringContaining(cause) }]);
  expect(problems[0].message).toContain(`t/${name}`);
});

describe("past the sample", () => {
  const [csv, loose] = ["n,x,d,\n1,0.5,2026-03-14,\n", "a,b\n1,2\n \n"];
  const json = '{"n":1,"s":{"a":1},"l":[1]}\n';
  test.each([
    ["a.csv", csv, "1.5,1,,\n", 'n holds "1.5"'],
    ["a.csv", csv, "007,1,,\n", 'n holds "007"'],
    ["a.csv", csv, "1,9007199254740993,,\n", 'x holds "9007199254740993"'],
    ["a.csv", csv, "1,1,2026-03-14 09:00:00,\n", "d holds"],
    ["a.csv", csv, "1,1,,late\n", "outside the columns"],
    ["a.csv", csv, "1,1\n", "Expected Number of Columns"],
    ["a.csv", loose, "3\n", "too few fields"],
    ["a.csv", loose, "3,4,5\n", "outside the columns"],
    ["a.json", json, '{"n":1.5}', 'n holds "1.5"'],
    ["a.json", json, '{"N":1}', 'has the key "N"'],
    ["a.json", json, '{"s":{"b":1}}', 's has the key "b"'],
    ["a.json", json, '{"s":3}', "not an object"],
    ["a.json", json, '{"l":3}', "not an array"],
    ["a.json", json, '{"l":[1.5]}', 'l holds "1.5"'],
  ])("%s of %j, then %j, is an error", async (name, start, rest, message) => {
    const lake = await crawl({ [`t/${name}`]: start });
    appendFileSync(join(lake.root, "t", name), rest);
    await expect(lake.rows("t")).rejects.toThrow(message);
  });

  test.each(ENGINES)("an unclosed quote never swallows rows on DuckDB %s", async (version) => {
    const starts = ["a,b\nx,y\n", "a,b\nx,y\n \n", "a,b\nx,y\r\n"];
    const rests = ['p,"q\nr,s\n', '"p,q\nr,s\n', 'p,"q\nr,"s"\nt,u\n', '"p,q\n"r",s\n', 'p,"q', 'p,"q\r\n\n'];
    const cases = starts.flatMap((start) => rests.map((rest) => [start, rest]));
    const files = Object.fromEntries(cases.map(([start], index) => [`t${index}/a.csv`, start]));
    const lake = await crawl(files, {}, await engine(version));
    for (const [index, [, rest]] of cases.entries()) {
      appendFileSync(join(lake.root, `t${index}/a.csv`), rest);
      await expect(lake.db.rows(`SELECT count(*) FROM lake.t${index}`), `${cases[index]}`).rejects.toThrow(/quote/);
    }
  });

  test.each(ENGINES)("an unclosed quote in one of many files is an error on DuckDB %s", async (version) => {
    const files = Object.fromEntries([0, 1, 2].map((part) => [`t/part-${part}.csv`, 'n,s\n1,"x, ""y"""\n']));
    const lake = await crawl(files, {}, await engine(version));
    await lake.db.run("SET threads = 1");
    expect(await lake.db.rows("SELECT s FROM lake.t")).toEqual(Array(3).fill({ s: 'x, "y"' }));
    appendFileSync(join(lake.root, "t/part-1.csv"), '"2,q\n3,r\n');
    await expect(lake.db.rows("SELECT count(*) FROM lake.t")).rejects.toThrow(/part-1.csv.*unclosed quote/);
  });

  test.each(ENGINES)("a lone CR below CRLF titles ends its line on DuckDB %s", async (version) => {
    const start = "Title\r\n\r\nn,s\r\n1,x\r23,y\r\n";
    const lake = await crawl({ "t/a.csv": start, "u/a.csv": `${start}4,"z\nz"\r\n` }, {}, await engine(version));
    const numbers = async (table) => (await lake.db.rows(`SELECT n FROM lake.${table}`)).map(({ n }) => Number(n));
    expect([await numbers("t"), await numbers("u")]).toEqual([
      [1, 23],
      [1, 23, 4],
    ]);
  });

  test("fields that span lines are read from a loose file only if the sample is all of it", async () => {
    const start = 'a,b\n \n1,"x\ny,z"\n';
    const lake = await crawl({ "short/a.csv": start, "long/a.csv": start + `2,${"w".repeat(999)}\n`.repeat(1100) });
    expect(await lake.rows("short")).toEqual([["1", "x\ny,z"]]);
    expect(lake.problems).toMatchObject([{ table: "long", message: expect.stringContaining("as on line 3") }]);
  });

  test.each(ENGINES)("a file overwritten under another header is an error on DuckDB %s", async (version) => {
    const lake = await crawl({ "t/a.csv": "Title\n,İl,Town,zip\n0,a,b,c\n" }, {}, await engine(version));
    const overwrite = (lines) => writeFileSync(join(lake.root, "t/a.csv"), `Title\n${lines}\n1,x,y,z\n`);
    for (const header of [",Town,İl,zip", "zip,İl,Town,", ",İl,Town,code", ",id,zip,Town"]) {
      overwrite(header);
      await expect(lake.db.rows("SELECT count(*) FROM lake.t")).rejects.toThrow(`a.csv has the header`);
    }
    // Neither letter case nor a header that comes again changes what the fields mean.
    overwrite(',İl,"TOWN", zip\n2,town,b,c\n,İl,Town,zip');
    expect(await lake.rows("t")).toEqual([
      ["1", "x", "y", "z"],
      ["2", "town", "b", "c"],
    ]);
  });

  test("a file longer than its sample is read whole, and a long record is still sampled", async () => {
    const lake = await crawl({
      "c/a.csv.gz": gzipSync(`n,s\r\n${'1,"é\r\né"\r\n'.repeat(120_000)}`),
      "j/a.json": `{"s":"${"é".repeat(600_000)}"}\n{"s":"x"}`,
    });
    expect(await lake.db.rows("SELECT sum(n)::INT AS n FROM lake.c")).toEqual([{ n: 120_000 }]);
    expect(await lake.db.rows("SELECT sum(length(s))::INT AS n FROM lake.j")).toEqual([{ n: 600_001 }]);
  });
});

test("JSON values of several kinds, and objects with no settled keys, stay text", async () => {
  const lake = await crawl({ "t/1.json": '{"a":1,"b":{},"c":{"x":1}}', "t/2.json": '{"a":"x","b":{},"c":[2]}' });
  expect(await lake.rows("t")).toEqual([
    ["1", "{}", '{"x":1}'],
    ["x", "{}", "[2]"],
  ]);
});
