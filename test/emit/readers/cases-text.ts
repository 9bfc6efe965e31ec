const raw = String.raw;
const COMMA = { "field.delim": "," };
const PAIR = { a: "string", b: "string" };
const latin1 = (text) => Buffer.from(text, "latin1");

const TWO_HEADERS = { columns: PAIR, parameters: { "skip.header.line.count": "2" } };
const LONE_CR = {
  ...TWO_HEADERS,
  data: "#\r\n#\r\n1,2\r34,5\r\n",
  rows: [
    ["1", "2"],
    ["34", "5"],
  ],
  streamed: /CSV Parser state machine/,
};
/** DuckDB's message names the file. */
const NOT_UTF8 = { streamed: /not utf-8 encoded.*file = .*data/is };

/** One column of this type, with each text beside the value that it gives. */
const values = (type, pairs, serde = {}) => ({
  columns: { given: "string", value: type },
  serde: { "field.delim": "|", ...serde },
  data: pairs.map(([text]) => `${text}|${text}\n`).join(""),
  rows: pairs,
});

// biome-ignore format: one line for each group of values
export const DELIMITED_CASES = {
  "Ctrl-A by default": { columns: PAIR, data: "x,y\x01z\n", rows: [["x,y", "z"]] },
  "a byte code": { columns: PAIR, serde: { "serialization.format": "9" }, data: "x9\ty\n", rows: [["x9", "y"]] },
  "NUL as delimiter": { columns: PAIR, serde: { "field.delim": "0" }, data: "x\0y\n", rows: [["x", "y"]] },
  "only a delimiter's first character": { columns: PAIR, serde: { "field.delim": "|~" }, data: "x|~y", rows: [["x", "~y"]] },
  "spaces are not merged": { columns: { ...PAIR, c: "string" }, serde: { "field.delim": " " }, data: "x  z\n y \n", rows: [["x", "", "z"], ["", "y", ""]] },
  "whole lines": { columns: { a: "string" }, serde: { "field.delim": "\n" }, data: "x,y\n\\N\n", rows: [["x,y"], [null]] },
  "quotes protect nothing": { columns: PAIR, serde: COMMA, data: '"x,y",z\n"open,#\n', rows: [['"x', 'y"'], ['"open', "#"]] },
  "short and long rows": {
    columns: PAIR, serde: COMMA, data: "x\nx,\n,\n1,2,3,4\n\\N,\\Nx\n \n",
    rows: [["x", null], ["x", ""], ["", ""], ["1", "2"], [null, "\\Nx"], [" ", null]],
  },
  "another null marker": { columns: PAIR, serde: { ...COMMA, "serialization.null.format": "" }, data: ",\\N\n", rows: [[null, "\\N"]] },
  "the last column takes the rest": {
    columns: PAIR, serde: { ...COMMA, "serialization.last.column.takes.rest": "true" }, data: "1,2,,4\n1\n1,\\N\n",
    rows: [["1", "2,,4"], ["1", null], ["1", null]],
  },
  escapes: {
    columns: { a: "string", b: "array<string>" }, serde: { ...COMMA, "escape.delim": "\\", "collection.delim": ";" },
    data: [raw`x\,y\\,p\;q;\N;\\N`, raw`\N,z`, "plain,1;2"].join("\n"),
    rows: [["x,y\\", ["p;q", null, "\\N"]], [null, ["z"]], ["plain", ["1", "2"]]],
  },
  "blank lines": { columns: PAIR, data: "x\n\n\\N\r\n\r\n", rows: [["x", null], [null, null]], trino: "Blank lines" },
  "empty values in the only column": {
    columns: { a: "string" }, files: { lf: "\nx\x01surplus\n\n\\N\n", crlf: "y\r\n\r\nz\r\n\r\n", cr: "\rw" },
    rows: [[""], ["x"], [""], [null], ["y"], [""], ["z"], [""], [""], ["w"]],
  },
  "empty values in the only column, under a header": {
    columns: { n: "int" }, parameters: { "skip.header.line.count": "1" }, files: { crlf: "n\r\n\r\n1\r\n", lf: "n\n2\n\n", header: "n\n" },
    rows: [[null], [1], [2], [null]],
  },
  "one column and mixed line ends": { columns: { a: "string" }, data: "x\r\n\ny\rz\n", rows: [["x"], [""], ["y"], ["z"]], streamed: /CSV Parser state machine/ },
  "mixed line ends": { columns: PAIR, serde: COMMA, data: "a,b\r\nc,d\ne,f\rg,h\r\ni,j", rows: [["a", "b"], ["c", "d"], ["e", "f"], ["g", "h"], ["i", "j"]] },
  "a byte order mark": { columns: { a: "int" }, data: "\ufeff1\n2\n", rows: [[1], [2]] },
  "one header line in each file": {
    columns: PAIR, serde: COMMA, parameters: { "skip.header.line.count": "1" },
    files: { plain: "a,b\r\n1,2\r\n", "b.gz.txt": "a,b\n3,4\n", "c.zst.txt": "a,b\n5,6\n", header: "a,b" },
    rows: [["1", "2"], ["3", "4"], ["5", "6"]],
  },
  "two header lines": {
    columns: PAIR, serde: COMMA, parameters: { "skip.header.line.count": "2" },
    files: { crlf: "#\r\n#\r\n1,2\r\n", blank: "\n#\n3,4\n", short: "#\n" }, rows: [["1", "2"], ["3", "4"]],
  },
  "two header lines and surplus fields": { ...TWO_HEADERS, serde: COMMA, data: "#\r\n#\r\n1,2,3,4,5\r\n6\r\n", rows: [["1", "2"], ["6", null]] },
  "two header lines and a lone CR": { ...LONE_CR, serde: COMMA },
  "a line of 3 MB": { columns: { a: "varchar(2)", b: "int" }, data: `a\x011\n${"x".repeat(3e6)}\x012\nc\x013\n`, rows: [["a", 1], ["xx", 2], ["c", 3]] },
  "bytes that are not UTF-8": { columns: PAIR, serde: COMMA, data: latin1("a,b\né,c\n"), rows: [["a", "b"], ["\ufffd", "c"]], ...NOT_UTF8 },
  "Latin-1": {
    columns: PAIR, serde: { "field.delim": "-2", "serialization.encoding": "ISO-8859-1" }, data: latin1("éþü\n"), rows: [["é", "ü"]],
    trino: "Trino ignores serialization.encoding",
  },
  integers: values("tinyint", [
    ["7", 7], ["-128", -128], ["+5", 5], ["007", 7], ["1.9", 1], ["-1.9", -1], ["1.", 1], ["128", null], [" 1", null], ["1 ", null],
    ["1e1", null], ["0x10", null], ["1_0", null], ["-", null], ["", null], ["1.x", null], ["true", null],
  ]),
  "64-bit integers": values("bigint", [["9223372036854775807", "9223372036854775807"], ["9223372036854775808", null]]),
  doubles: values("double", [
    ["1.5", 1.5], ["-.5", -0.5], ["1e3", 1000], [" 2 ", 2], ["+2", 2], ["1.5d", 1.5], ["NaN", "NaN"], ["-Infinity", "-Infinity"],
    ["inf", null], ["nan", null], ["1_0", null], ["-", null], ["", null],
  ]),
  decimals: values("decimal(4,2)", [["1.005", "1.01"], ["-1.005", "-1.01"], [".5", "0.50"], ["1e1", "10.00"], ["100", null], [" 1", null], ["", null], ["-", null]]),
  booleans: values("boolean", [["true", true], ["FALSE", false], ["1", null], ["t", null], ["", null]]),
  dates: values("date", [
    ["2026-03-14", "2026-03-14"], ["2026-3-4", "2026-03-04"], ["2026-02-30", "2026-03-02"], ["2026-03-14 09:00", "2026-03-14"],
    ["2026/03/14", null], ["2026-03-14T09:00:00", null], ["epoch", null], ["20526", null], ["", null],
  ]),
  timestamps: values("timestamp", [
    ["2026-03-14 09:26:53", "2026-03-14 09:26:53"], ["2026-03-14T09:26:53.5", "2026-03-14 09:26:53.5"], ["2026-3-4 9:6:5", "2026-03-04 09:06:05"],
    ["2026-02-30 25:00:00", "2026-03-03 01:00:00"], ["2026-03-14 09:26:53.589793", "2026-03-14 09:26:53.589793"], ["2026-03-14", null], ["2026-03-14 09:26", null],
    ["2026-03-14T09:26:53Z", null], ["2026-03-14 09:26:53+01", null], ["1773480413", null], ["infinity", null], ["", null],
  ]),
  "timestamp.formats": values("timestamp", [
    ["14/Mar/2026 09:26", "2026-03-14 09:26:00"], ["2026-03-14T09:26:53.589Z", "2026-03-14 09:26:53.589"], ["1773480413589", "2026-03-14 09:26:53.589"],
    ["2026-03-14 09:26:53", "2026-03-14 09:26:53"], ["2026.03.14 09 +0100", "2026-03-14 08:00:00"], ["infinity", null],
  ], { "timestamp.formats": "dd/MMM/yyyy HH:mm,yyyy-MM-dd'T'HH:mm:ss.SSS'Z',yyyy.MM.dd HH Z,millis" }),
  binary: values("binary", [["aGk=", "hi"], ["aGk", "hi"], ["no!", "no!"], ["", ""]]),
  lengths: {
    columns: { a: "varchar(3)", b: "char(3)", c: "array<varchar(1)>" }, data: "añob\x01x\x01ab\x02cd\n\\N\x01wxyz\n",
    rows: [["año", "x  ", ["a", "c"]], [null, "wxy", null]],
  },
  "arrays, maps and structs": {
    columns: { a: "array<int>", m: "map<string,int>", s: "struct<x:int,y:array<string>>" },
    serde: { ...COMMA, "collection.delim": ";", "mapkey.delim": ":" },
    data: "1;x;\\N;,k:1;j;k:2;\\N:3;i:4:5,1;p:q;extra\n,,\n\\N,\\N,\\N\n",
    rows: [[[1, null, null, null], { k: 1, j: null, i: null }, { x: 1, y: ["p", "q"] }], [[], {}, {}], [null, null, null]],
  },
  "delimiters go by depth": {
    columns: { m: "map<int,array<struct<x:int,y:string>>>" }, data: "1\x032\x05a\x043\x05b\x02x\x03\x024\x03\n",
    rows: [[{ 1: [{ x: 2, y: "a" }, { x: 3, y: "b" }], 4: [] }]],
  },
};

const TYPED = { n: "int", d: "date", t: "timestamp", b: "boolean" };
const UNTYPED = "Trino reads every OpenCSVSerde column as text";
const UNCLOSED = {
  columns: { ...PAIR, c: "string" },
  error: /data has a quote that is not closed/,
  trino: "A quote that is not closed on its line",
};
const MANY_ROWS = "2,b,c\n".repeat(5000);

// biome-ignore format: one line for each group of values
export const CSV_CASES = {
  "doubled and escaped quotes": {
    columns: PAIR,
    data: ['"a""b","c\\"d"', '"x,y",""', '"""a""","{""k"":""""}"', raw`"{\"k\":\"\",\"n\":1}",\N`, raw`"C:\tmp","x\\y"`, "short", "1,2,3", ",", '""'].join("\n"),
    rows: [['a"b', 'c"d'], ["x,y", ""], ['"a"', '{"k":""}'], ['{"k":"","n":1}', "N"], ["C:tmp", "x\\y"], ["short", null], ["1", "2"], ["", ""], ["", null]],
  },
  "lines that start and end with a quote": {
    columns: PAIR,
    data: ['"a","b"', '"",""', '",",","', '"only"', '"1","2","3"', '"a"",""b"', '"a"",""b","c"', '"x",y,"z"', raw`"a\",\"b","c"`].join("\n"),
    rows: [["a", "b"], ["", ""], [",", ","], ["only", null], ["1", "2"], ['a","b', null], ['a","b', "c"], ["x", "y"], ['a","b', "c"]],
  },
  "other characters": {
    columns: PAIR, serde: { separatorChar: "\t", quoteChar: "'", escapeChar: "^" }, parameters: { "skip.header.line.count": "1" },
    data: "\ufeffa\tb\r\n'x\ty'\t'it^'s \\ \"'\r\n", rows: [["x\ty", "it's \\ \""]],
  },
  "quotes that are doubled and escaped in one field": {
    columns: PAIR, data: [raw`"1","{""k"":""say \""hi\"""",""n"":1}"`, raw`2,"[\"\"]"`].join("\n"),
    rows: [["1", '{"k":"say ""hi"","n":1}'], ["2", '[""]']],
  },
  "untidy quotes and escapes": {
    columns: PAIR, data: ['1,say "hi" twice', '2, "x,y"', 'a"b,c"d,3', raw`4,C:\tmp\\x\,y`, raw`\\host,5\"`, '6,"x" y', '7,12"" pipe'].join("\n"),
    rows: [["1", 'say "hi" twice'], ["2", "x,y"], ['ab,c"d', "3"], ["4", "C:tmp\\x"], ["host", '5"'], ["6", 'x" y'], ["7", '12" pipe']],
  },
  "a quote left open in a surplus field": { columns: PAIR, data: '1,a,"extra\n2,b\n3,c\n', rows: [["1", "a"], ["2", "b"], ["3", "c"]] },
  "empty values in the only column": { columns: { a: "string" }, data: 'x\r\n\r\n""\r\n', rows: [["x"], [null], [""]] },
  "bytes that are not UTF-8": {
    columns: PAIR, data: latin1('"\xe9\xff","\xe2\x82\xac\xe2\x82"\n\xed\xa0\x80x\xf0\x9f\x98\xc0\x80,\xf0\x9f\x98\x80\\\\xE9\n'), ...NOT_UTF8,
    rows: [["\ufffd\ufffd", "€\ufffd"], ["\ufffdx\ufffd\ufffd\ufffd", "😀\\xE9"]],
  },
  "line breaks in quotes": { ...UNCLOSED, data: '1,"one\ntwo, ""three""",x\r\n\r\n2,y,"a\r\n\r\nb"\r\n', error: /data has a quote .* hold line breaks, read the folder with --crawl/ },
  "prose on several lines in the last column": { ...UNCLOSED, data: '1,x,"Mill Lane\nCork, T12, Ireland"\n' },
  "a quote left open before many rows and a blank line": { ...UNCLOSED, data: `0,a,b\n1,a,"open\n${MANY_ROWS}\n` },
  "a quote left open before many rows and a short one": { ...UNCLOSED, data: `0,a,b\n1,a,"open\n${MANY_ROWS}short\n` },
  "a quote left open in a short row": { ...UNCLOSED, data: '1,"open,x\n2,b,c\n' },
  "a quote left open in the last column": { ...UNCLOSED, data: '1,a,"open\n2,b,c\n3,d,e\n' },
  "a quote left open before quoted rows": { ...UNCLOSED, data: '"1","a","C:\\"\n"2","b","c"\n' },
  "a quote left open until a later field": { ...UNCLOSED, data: '1,"open,x\n2,"b",c\n' },
  "two header lines": {
    ...TWO_HEADERS, data: ["#", "#", raw`"\"\"","a""b"`, raw`"x,y",\N`, '"1",2,3', "short", '"C:\\\\",'].join("\r\n"),
    rows: [['""', 'a"b'], ["x,y", "N"], ["1", "2"], ["short", null], ["C:\\", ""]],
  },
  "two header lines and a lone CR": LONE_CR,
  "two header lines and a quote left open": { ...UNCLOSED, ...TWO_HEADERS, data: '#\n#\n1,"open' },
  "typed columns": {
    columns: TYPED, data: '"7",18276,1579059880123,TRUE\n,"",,\n-1,2020-01-15,2020-01-15T03:44:40.000Z,false\n', trino: UNTYPED,
    rows: [[7, "2020-01-15", "2020-01-15 03:44:40.123", true], [null, null, null, null], [-1, "2020-01-15", "2020-01-15 03:44:40", false]],
  },
  "a bad number": { columns: TYPED, data: "seven\n", error: /Column n holds "seven".*use\.null\.for\.invalid\.data/, trino: UNTYPED },
  "use.null.for.invalid.data": {
    columns: TYPED, parameters: { "use.null.for.invalid.data": "true" }, data: "x,x,x,x\n", rows: [[null, null, null, null]], trino: UNTYPED,
  },
};

const pattern = (regex, more = {}) => ({ "input.regex": regex, ...more });

// biome-ignore format: one line for each group of values
export const REGEX_CASES = {
  "two header lines and a lone CR": { ...LONE_CR, serde: pattern("(.*),(.*)") },
  "bytes that are not UTF-8": {
    columns: PAIR, serde: pattern('([^ ]*) "([^"]*)"'), data: latin1('192.0.2.1 "ok"\n192.0.2.2 "bot\xe9\xff"\n'), ...NOT_UTF8,
    rows: [["192.0.2.1", "ok"], ["192.0.2.2", "bot\ufffd\ufffd"]],
  },
  "empty values in the only column": { columns: { a: "string" }, serde: pattern("([a-z]*)"), data: "x\n\n1\n", rows: [["x"], [""], [null]] },
  "Athena's tutorial table": {
    columns: { date: "date", time: "string", location: "string", bytes: "int", requestip: "string", method: "string", host: "string", uri: "string", status: "int", referrer: "string", os: "string", browser: "string", browserversion: "string" },
    serde: pattern(raw`^(?!#)${raw`([^ ]+)\s+`.repeat(10)}[^\(]+[\(]([^\;]+).*\%20([^\/]+)[\/](.*)$`),
    data: ["2026-03-14", "#2026-03-14"].map((day) => `${day} 09:26:53 DUB2 4260 192.0.2.7 GET d1.example.net /a.jpeg 200 - Mozilla/5.0%20(Linux;%20U)%20Opera/3.0.9\n`).join(""),
    rows: [["2026-03-14", "09:26:53", "DUB2", 4260, "192.0.2.7", "GET", "d1.example.net", "/a.jpeg", 200, "-", "Linux", "Opera", "3.0.9"], []],
  },
  "several look-aheads at the start": {
    columns: PAIR, serde: pattern(raw`(?!#|rem )(?=.*\d$)(\w*)(?: (\w*))?`, { "input.regex.case.insensitive": "true" }), data: "x 1\nREM 2\ny z\n3\n",
    rows: [["x", "1"], [], [], ["3", null]],
  },
  "whole lines match, or give NULLs": {
    columns: { a: "string", n: "int" }, serde: pattern(raw`(\w*) (\d+|-)`), data: "x 1\n -\nx 1 more\nnone\n",
    rows: [["x", 1], ["", null], [null, null], [null, null]],
  },
  "values follow Java's parsers": {
    columns: { n: "int", b: "boolean" }, serde: pattern("(.*) (.*)"), data: "1.9 yes\n+1 TRUE\n", rows: [[null, false], [1, true]],
  },
  "an alternation at the top": { columns: PAIR, serde: pattern("(a)|(ab)"), data: "a\nab\n", rows: [["a", null], [null, "ab"]] },
  "a group passed by is NULL, and an empty one is empty": {
    columns: PAIR, serde: pattern(raw`(\w+)(?:,(\w*))?`), data: "x\ny,\nz,1\n", rows: [["x", null], ["y", ""], ["z", "1"]],
  },
  "Java's classes and escapes": {
    columns: { ...PAIR, c: "string" }, serde: pattern(raw`(?<first>[\w-.]+)\s\Q[.\E(\p{Alpha}+)\u00e9\"([A-Z0-9-_]+|[^\s]+?)\Z`),
    data: 'a-b.c\v[.xyé"A-_\n', rows: [["a-b.c", "xy", "A-_"]],
  },
  "a dot takes Unicode line ends": { columns: { a: "string" }, serde: pattern("(.*)"), data: "x\u2028y\nz\n", rows: [["x\u2028y"], ["z"]] },
  "any case": { columns: { a: "string" }, serde: pattern("id=(x)", { "input.regex.case.insensitive": "true" }), data: "ID=X\n", rows: [["X"]] },
  "more groups than columns": { columns: { a: "int" }, serde: pattern(raw`(\d) (.*)`), data: "1 x\n", rows: [[1]] },
  "fewer groups than columns": { columns: { a: "int", b: "date" }, serde: pattern(raw`(\d)`), data: "1\n", rows: [[1, null]] },
};
