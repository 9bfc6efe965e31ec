const raw = String.raw;
const ID = { id: "int" };
const LENIENT = { "use.null.for.invalid.data": "true" };
const lines = (...documents) => documents.map((document) => `${document}\n`).join("");

/** One column of this type, with each JSON value beside the value that it gives. */
const values = (type, pairs) => ({
  columns: { id: "int", v: type },
  parameters: LENIENT,
  data: lines(...pairs.map(([json], id) => `{"id":${id},"v":${json}}`)),
  rows: pairs.map(([, value], id) => [id, value]),
});

// biome-ignore format: one line for each group of values
export const OPENX_CASES = {
  "keys in any case at every depth": {
    columns: { userid: "string", a: "array<struct<innerkey:struct<x:int>,name:string>>", m: "map<string,struct<y:string>>" },
    data: lines('{"UserID":"Ab","A":[{"InnerKey":{"X":1},"NAME":"Cd"},null,{}],"m":{"Team":{"Y":"Ef"},"none":null}}', '{"other":{"userid":"no"}}'),
    rows: [["Ab", [{ innerkey: { x: 1 }, name: "Cd" }, null, {}], { Team: { y: "Ef" }, none: null }], [null, null, null]],
  },
  "twelve levels": {
    columns: { a: `${"array<struct<a:".repeat(6)}int${">>".repeat(6)}` }, data: `${'{"A":['.repeat(6)}{"A":1}${"]}".repeat(6)}`,
    rows: [[JSON.parse(`${'[{"a":'.repeat(6)}1${"}]".repeat(6)}`)]],
  },
  "columns named like the reader's own": {
    columns: { field1: "int", document: "int", keys: "array<int>", item0: "array<date>", part: "date" },
    data: '{"field1":1,"document":2,"keys":[3],"item0":["2026-3-4"],"part":"2026-3-5"}', rows: [[1, 2, [3], ["2026-03-04"], "2026-03-05"]],
  },
  "the last of equal keys": {
    columns: { id: "int", m: "map<string,int>" }, data: lines('{"id":1,"ID":2,"m":{"k":1,"k":2}}'), rows: [[2, { k: 2 }]],
  },
  "odd keys": { columns: { "a.b": "int", "it's": "int", "*": "int", año: "int" }, data: lines('{"a.b":1,"it\'s":2,"*":3,"A\\u00d1O":4,"a":{"b":5}}'), rows: [[1, 2, 3, 4]] },
  mappings: {
    columns: { ts: "int", s: "struct<ts:int>" }, serde: { "mapping.ts": "time:stamp" },
    data: lines('{"ts":0,"Time:Stamp":1,"s":{"time:stamp":2}}'), rows: [[1, { ts: 2 }]],
  },
  "case.insensitive=false": {
    columns: { low: "int", up: "int", gone: "int" }, serde: { "case.insensitive": "FALSE", "mapping.low": "k", "mapping.up": "K" },
    data: lines('{"k":1,"K":2,"GONE":3}'), rows: [[1, 2, null]],
  },
  "dots.in.keys": {
    columns: { a_b: "int", s: "struct<c_d:int>" }, serde: { "dots.in.keys": "true" }, data: lines('{"A.b":1,"s":{"c.d":2}}'), rows: [[1, { c_d: 2 }]],
  },
  "joined objects": {
    columns: { id: "int", s: "string" }, trino: "JSON objects joined on one line",
    data: lines('{"id":1,"s":"}{\\"}{"}{"id":2,"s":{"a":[{"b":{}},{}]}} {"id":3}', '{"id":4},{"id":5}'),
    rows: [[1, '}{"}{'], [2, '{"a":[{"b":{}},{}]}'], [3, null], [4, null], [5, null]],
  },
  "plainly joined objects": {
    columns: { s: "string" }, data: lines('{"s":19.90}{"s":{}}{}', '{"s":"}{"}{"s":"x"}'), trino: "JSON objects joined on one line",
    rows: [["19.90"], ["{}"], [null], ["}{"], ["x"]],
  },
  "braces that only look like a join": { columns: { s: "string" }, data: lines('{"s":"}{"}', '{"s":"x"}', "{}"), rows: [["}{"], ["x"], [null]] },
  "text around an object": { columns: ID, data: '\ufeff{"id":1}\r\n  {"id":2} trailing\n{"id":3},', rows: [[1], [2], [3]] },
  "lines that are no object": { columns: { id: "int", s: "string" }, data: lines("not json", "7", '[1,"x"]'), rows: [[null, null], [null, null], [1, "x"]] },
  "blank lines": { columns: ID, data: '\n{"id":1}\n \t\n', rows: [[1]], trino: "Blank lines" },
  "a cut-off object": { columns: ID, data: lines('{"id":1}', '{"id":2,"s":"x'), error: /malformed JSON.*ignore\.malformed\.json/ },
  "a pretty-printed object": { columns: ID, data: '{\n"id": 1\n}\n', error: /malformed JSON/ },
  "escapes that JSON lacks": {
    columns: { id: "int", s: "string" }, serde: { "ignore.malformed.json": "true" },
    data: lines(raw`{"id":1,"s":"cut \ud83d"}`, raw`{"id":2,"s":"\ude00\ud83d\ude00\\ud83d"}`, raw`{"id":3,"s":"a \x22b\x22"}`, '{"id":4,"s":"a\tb\x01"}', raw`{"id":5,"s":"\'\a\v\n\"\/\u00e9"}`),
    rows: [[1, "cut ?"], [2, "?😀\\ud83d"], [3, "a x22bx22"], [4, "a\tb\x01"], [5, "'\x07\t\n\"/é"]],
  },
  "syntax that JSON lacks": {
    columns: { id: "int", s: "string", l: "array<int>" },
    data: lines("{id:1, s:word}", `{'id'=2; 's'=>'a "}" b'}`, '{"id":3, /* note */ "s":TRUE, "l":[,1,,2,]} # note', '{"id":4,"s":NULL}}', '{"id":5},"s":{"id":6}}'),
    rows: [[1, "word"], [2, 'a "}" b'], [3, "true", [null, 1, null, 2, null]], [4], [5]],
  },
  "loose objects joined on one line": {
    columns: { s: "string" }, data: lines(raw`{"s":"\x22"}{s:y} {"s":"z"}`), rows: [["x22"], ["y"], ["z"]], trino: "JSON objects joined on one line",
  },
  "a comma before a closing bracket": { ...values("array<int>", [["[1,]", [1]], ["[2],", [2]]]), trino: "A comma before a closing bracket in JSON" },
  "bytes that are not UTF-8": {
    columns: { id: "int", s: "string" }, data: Buffer.from('{"id":1,"s":"caf\xe9"}\n{"id":2}\n', "latin1"), rows: [[1, "caf\ufffd"], [2]],
    streamed: /not utf-8 encoded/,
  },
  "ignore.malformed.json": {
    columns: ID, serde: { "ignore.malformed.json": "true" }, data: lines('{"id":1}', '{"id":2,"s":{"t":"x{', '{"id":3}', "[1,"),
    rows: [[1], [null], [3], [null]],
  },
  "a cut-off object after joined ones": {
    columns: ID, serde: { "ignore.malformed.json": "true" }, data: '{"id":1}{"id":2}{"id":', rows: [[1], [2], [null]],
    trino: "JSON objects joined on one line",
  },
  "header lines and codecs": {
    columns: ID, parameters: { "skip.header.line.count": "1" }, files: { "a.json.gz.txt": '#\n{"id":1}\n', "b.zst.txt": '#\n{"id":2}\n' }, rows: [[1], [2]],
  },
  "a value that does not fit": { columns: ID, data: lines('{"id":"x"}'), error: /Column id holds "x"/, trino: "Trino gives NULL where Athena fails" },
  "a scalar for a struct": { columns: { s: "struct<a:int>" }, data: lines('{"s":7}'), error: /Column s holds "7", which is no struct/ },
  integers: values("int", [['"2"', 2], ["1.9", 1], ["-1.9", -1], ["1e3", 1000], ["3000000000", null], ['"x"', null], ['""', null], ["null", null]]),
  "integers in other spellings": values("bigint", [
    ["1e2", 100], ['"1e2"', 100], ['"-1.99e1"', -19], ['".5"', 0], ['"0x1F"', 31], ["0x1F", 31], ["9007199254740993.0", "9007199254740993"], ['"1e30"', null],
  ]),
  "integers with a leading zero": { ...values("int", [['"010"', 10]]), trino: "JSON numbers with a leading zero" },
  "arrays and blank text for structs": values("struct<a:int,b:string>", [
    ['[1,"x"]', { a: 1, b: "x" }], ["[]", {}], ["[2]", { a: 2 }], ['[3,1.50,"surplus"]', { a: 3, b: "1.50" }], ['""', {}], ['" "', {}],
  ]),
  "blank text for a map": { ...values("map<string,int>", [['" "', null]]), parameters: {} },
  doubles: values("double", [['"1.5"', 1.5], ["1e300", 1e300], ["2", 2], ['"NaN"', "NaN"], ["true", null]]),
  "long decimals": values("decimal(38,18)", [
    ["12345678901234567890.123456789012345678", "12345678901234567890.123456789012345678"], ["1.000000000000000001", "1.000000000000000001"],
    ['"0.1"', "0.100000000000000000"], ["12345678901234567890", "12345678901234567890.000000000000000000"],
  ]),
  "long decimals in a list": values("array<decimal(38,18)>", [["[1.000000000000000001, 2]", ["1.000000000000000001", "2.000000000000000000"]]]),
  booleans: values("boolean", [["true", true], ['"TRUE"', true], ["false", false], ["1", false], ['"yes"', false], ["null", null]]),
  strings: values("string", [
    ['"a\\n\\u00e9"', "a\né"], ["true", "true"], ["12", "12"], ["19.90", "19.90"], ["1.5", "1.5"], ["1E+3", "1E+3"], ['"null"', "null"], ['""', ""],
    ['{"Key": [1, "x"]}', '{"Key":[1,"x"]}'], ["123456789012345678901234567890", "123456789012345678901234567890"],
  ]),
  "numbers in a map of strings": values("map<string,string>", [['{"a":19.90,"b":"1.50","c":2}', { a: "19.90", b: "1.50", c: "2" }]]),
  "numbers in JSON text": values("string", ['{"a":19.90,"b":"1.50","c":""}', "[12345678901234567.89]"].map((json) => [json, json])),
  "numbers in nested JSON text": values("struct<a:array<string>,b:string,d:double>", [
    ['{"a":[1.10,{"n":19.90}],"b":{"n":[2.50]},"d":1.50}', { a: ["1.10", '{"n":19.90}'], b: '{"n":[2.50]}', d: 1.5 }],
  ]),
  "exponents in text": { ...values("string", [["1e2", "1e2"]]), trino: "A JSON number in a string column" },
  lists: values("array<string>", [["[]", []], ['"x"', ["x"]], ['"[x"', ["[x"]], ['["a",1,null,{"k":1}]', ["a", "1", null, '{"k":1}']], ["null", null]]),
  "map keys of other types": values("map<int,int>", [['{"1":2,"3":null}', { 1: 2, 3: null }], ["{}", {}]]),
  dates: values("date", [['"2026-03-14"', "2026-03-14"], ['"2026-03-14 09:00:00"', "2026-03-14"], ["18276", "2020-01-15"], ['"soon"', null]]),
  timestamps: values("timestamp", [
    ['"2026-03-14 09:26:53.589793"', "2026-03-14 09:26:53.589793"], ['"2026-03-14T09:26:53Z"', "2026-03-14 09:26:53"],
    ['"2026-03-14T09:26:53.5+05:30"', "2026-03-14 03:56:53.5"], ['"2026-03-14T23:26:53-0100"', "2026-03-15 00:26:53"],
    ["1773480413", "2026-03-14 09:26:53"], ["1773480413589", "2026-03-14 09:26:53.589"], ['"1773480413"', "2026-03-14 09:26:53"],
    ["1773480413.589", "2026-03-14 09:26:53.589"], ['"soon"', null],
  ]),
  binary: values("binary", [['"aGk="', "hi"]]),
};

// biome-ignore format: one line for each group of values
export const HIVE_JSON_CASES = {
  "keys in any case": {
    columns: { id: "int", s: "struct<ab:array<string>>", m: "map<string,boolean>" }, data: lines('{"ID":1,"S":{"aB":["X"]},"m":{"K":true}}'),
    rows: [[1, { ab: ["X"] }, { K: true }]],
  },
  "timestamp.formats": {
    columns: { t: "timestamp" }, serde: { "timestamp.formats": "dd.MM.yyyy HH:mm,millis" }, data: lines('{"t":"14.03.2026 09:26"}', '{"t":1000}'),
    rows: [["2026-03-14 09:26:00"], ["1970-01-01 00:00:01"]],
  },
  "half an emoji": { columns: { s: "string" }, data: lines(raw`{"s":"cut \ud83d"}`), rows: [["cut ?"]] },
  "a line that is not JSON": { columns: ID, data: lines('{"id":1}', "not json"), error: /malformed JSON/ },
  "quoted numbers and objects in strings": {
    columns: { id: "int", s: "string" }, data: lines('{"id":"1","s":{"a":1}}'), rows: [[1, '{"a":1}']], trino: "Loose values under the Hive JSON SerDe",
  },
};

export const CLOUDTRAIL_CASES = {
  "each record is a row": {
    columns: { eventname: "string", requestparameters: "string" },
    files: {
      "a.json.gz.txt": '{"Records":[{"eventName":"A","requestParameters":{"bucketName":"B"}},{"eventName":"C"}]}',
      "pretty.json": '{\n "Records": [\n  {"eventName": "D", "requestParameters": null}\n ]\n}\n',
      "digest.json": '{"digestStartTime":"2026-03-14T09:00:00Z"}',
      "none.json": '{"Records":[]}',
    },
    rows: [["A", '{"bucketName":"B"}'], ["C"], ["D"]],
    trino: "Trino has no CloudTrail reader",
  },
  "a cut-off file": {
    columns: ID,
    data: '{"Records":[{"id":1},{"id":',
    error: /malformed JSON/i,
    trino: "Trino has no CloudTrail reader",
  },
};
