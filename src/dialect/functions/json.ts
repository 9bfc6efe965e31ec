// JSON.
import { join, type Sql, sql, text, verbatim } from "../../duckdb/sql.ts";
import { formatJson, JSON_NUMBER, JSON_STRING } from "../casts/json.ts";
import { javaNumber } from "../casts/to-text.ts";
import { BIGINT, BOOLEAN, DOUBLE, JSON_TYPE, VARCHAR } from "../types.ts";
import {
  apply,
  compose,
  fill,
  inLambda,
  isDataColumn,
  listInLambda,
  parsed,
  template,
  unlessInDoubt,
  type Value,
} from "../value.ts";
import { type JsonPath, jsonPath, lastKeyOf, mayBeIndex, pathThrough } from "./json-paths.ts";
import {
  isBeyondJson,
  type Leading,
  leadingScalar,
  leadingShape,
  leadingValue,
  upToElement,
  valueAt,
  withoutHalfCharacters,
} from "./json-scan.ts";
import { type Build, constantOf, fn, type Row } from "./row.ts";

const ROOT = pathThrough([]);
const pathOf = (path: Value) => jsonPath(constantOf(path, "A JSON path"));
const isSorted = ({ type }: Value) => type.kind === "json" && type.sorted === true;

/** Python and Java write these two words for a float. DuckDB reads past them, and Athena stops. */
const lacksNan = (document: Sql) => sql`NOT contains(${document}, 'NaN') AND NOT contains(${document}, 'Infinity')`;

/** A CASE is not enough to keep other text from a JSON function: before 2.0 that runs on the whole of a Parquet dictionary. */
const asJson = (document: Sql) => sql`TRY_CAST(${document} AS JSON)`;

/** NULL for text that has to be scanned. */
const ifValid = (document: Sql) => sql`CASE WHEN ${lacksNan(document)} THEN ${asJson(document)} END`;

/**
 * DuckDB's text of a value if that is surely Athena's, or else NULL. It cannot tell an object from a string that starts
 * with a brace, and it respells numbers: `1.50` as `1.5`, and `-0` as `0`. The quickest tests come first.
 */
const IF_PLAIN = `CASE WHEN prefix(_found, '{') OR prefix(_found, '[') THEN NULL
 WHEN ascii(_found) > ascii('9') THEN _found WHEN _found < '0' AND NOT prefix(_found, '-') THEN _found
 WHEN _found = '0' THEN NULL
 WHEN NOT contains(_found, '.') AND NOT contains(_found, 'e') THEN _found
 WHEN _found GLOB '*[!-+.0-9e]*' OR TRY_CAST(_found AS DOUBLE) IS NULL THEN _found END`;

/** For most rows, a list of the answers for these paths. For the others, the list or an answer in it is NULL. */
function plainScalars(document: Value, paths: readonly JsonPath[]): Sql {
  const x = document.sql;
  const pointers = join(paths.map((path) => path.pointer));
  const extracted = (json: Sql) => sql`CAST(json_extract_string(${json}, [${pointers}]) AS VARCHAR[])`;
  let found = extracted(asJson(x));
  const [first] = paths.flatMap((path) => path.keys);
  if (isDataColumn(document) && first !== undefined) {
    // TRY spares the cast's parse, but one failure makes it take 2,048 rows singly. So it gets only text that looks whole.
    const [start, end] = mayBeIndex(first) ? ["[", "]"] : ['{"', "}"];
    const looksWhole = sql`suffix(${x}, ${text(end)}) AND prefix(${x}, ${text(start)})`;
    // Before 2.0, a TRY under a CASE gives other rows' values unless a lambda parts them. And without `coalesce`,
    // the function runs on the whole of a Parquet dictionary, where one damaged entry would fail every row.
    const singly = sql`coalesce(${x}, '')`;
    const parted =
      paths.length > 1
        ? inLambda(sql`TRY(${extracted(singly)})`)
        : listInLambda(sql`TRY(json_extract_string(${singly}, ${pointers}))`);
    found = sql`CASE WHEN ${looksWhole} THEN CASE WHEN version() < 'v2' THEN ${parted} ELSE TRY(${extracted(x)}) END ELSE ${found} END`;
  }
  return sql`CASE WHEN ${lacksNan(x)} THEN list_transform(${found}, lambda _found: ${verbatim(IF_PLAIN)}) END`;
}

/** A character of a key may be written as an escape. */
const hasEscape = (document: Sql) => sql`contains(${document}, '\\u00')`;

/** `value`, but NULL at once where the text cannot have the path's last key. Under a CASE, no part of it is computed early. */
function ifKeyOccurs(document: Sql, path: JsonPath, value: Sql): Sql {
  const key = lastKeyOf(path);
  const mayOccur = key ? sql`contains(${document}, ${text(key)}) OR ${hasEscape(document)}` : sql`${document} <> ''`;
  return sql`CASE WHEN ${mayOccur} THEN ${value} END`;
}

/** The number that a valid document has at the path, as it is written. */
function writtenNumber(document: Sql, path: JsonPath): Sql {
  const quoted = sql`regexp_replace(${document}, ${text(String.raw`"((?:[^"\\]|\\.)*)"|(${JSON_NUMBER})`)}, '"\\1\\2"', 'g')`;
  const parsedAgain = sql`json_extract_string(${asJson(quoted)}, ${path.pointer})`;
  const key = lastKeyOf(path);
  if (!key) return parsedAgain;
  const parts = sql`string_split(${document}, ${text(key)})`;
  const afterKey = sql`regexp_extract(${parts}[2], ${text(JSON_NUMBER)})`;
  return sql`CASE WHEN len(${parts}) = 2 AND NOT ${hasEscape(document)} THEN ${afterKey} ELSE ${parsedAgain} END`;
}

/** `together` are read in one parse, which DuckDB shares between the calls that have the same ones. */
function scalarOfText(document: Value, path: JsonPath, together: readonly JsonPath[] = [path]): Value {
  const position = together.findIndex(({ pointer }) => pointer === path.pointer) + 1;
  return compose(VARCHAR, [document], (given) => {
    const x = given.sql;
    const scanned = sql`regexp_replace(${valueAt(x, path, leadingScalar)}, '^\\s*([-\\d].*)', '"\\1"')`;
    const scalar = sql`json_value(${asJson(x)}, ${path.pointer})`;
    const isRespelt = sql`json_type(${asJson(x)}, ${path.pointer}) = 'DOUBLE' OR contains(${x}, '-0') AND ${scalar} = '0'`;
    const others = sql`CASE WHEN NOT (${lacksNan(x)} AND json_valid(${x})) THEN json_extract_string(${scanned}, '$')
 WHEN ${isRespelt} THEN ${writtenNumber(x, path)} ELSE json_extract_string(${scalar}, '$') END`;
    return sql`coalesce((${plainScalars(given, together)})[${position}], ${ifKeyOccurs(x, path, others)})`;
  });
}

/** Of a key that an object has twice, `json_parse` keeps the last value. DuckDB's own paths find the first. */
function lastValueAt(json: Sql, { keys }: JsonPath): Sql {
  const position = sql`list_position(list_reverse(CAST(json_keys(_json) AS VARCHAR[])), _key)`;
  const member = sql`list_reverse(CAST(json_extract(_json, '$.*') AS VARCHAR[]))[${position}]`;
  const element = sql`CASE WHEN json_type(_json) = 'ARRAY' THEN json_extract(_json, '/' || TRY_CAST(_key AS UBIGINT)) END`;
  const inner = keys.some(mayBeIndex) ? sql`coalesce(${member}, CAST(${element} AS VARCHAR))` : member;
  const all = join([sql`CAST(${json} AS VARCHAR)`, ...keys.map(text)]);
  return sql`CAST(list_reduce([${all}], lambda _json, _key: ${inner}) AS JSON)`;
}

function extract(document: Value, path: JsonPath, leading: Leading = leadingValue): Value {
  return apply({ kind: "json", sorted: isSorted(document) }, [document], (x) => {
    if (isSorted(document) && path.keys.length > 0) return lastValueAt(x, path);
    if (document.type.kind === "json") return sql`json_extract(${x}, ${path.pointer})`;
    // A list tells a valid document without the value from text that is not valid.
    const found = sql`CAST(json_extract(${ifValid(x)}, [${path.pointer}]) AS JSON[])`;
    const scanned = sql`json_extract(${valueAt(x, path, leading)}, '$')`;
    return sql`coalesce(${found}, [${ifKeyOccurs(x, path, scanned)}])[1]`;
  });
}

function scalarOfJson(json: Value, path: JsonPath): Value {
  if (json.type.kind === "json" && json.type.spelt) return scalarOfText(formatJson(json), path);
  const scalar = template(JSON_TYPE, "json_value($1, '$')", extract(json, path));
  const number = javaNumber({ sql: sql`CAST(_scalar AS DOUBLE)`, type: DOUBLE, uses: 0 }).sql;
  const shown = sql`CASE WHEN regexp_matches(_scalar, '^-?\\d+[.eE]') THEN ${number} ELSE json_extract_string(_scalar, '$') END`;
  return apply(VARCHAR, [scalar], (x) => sql`list_transform([${x}], lambda _scalar: ${shown})[1]`);
}

function size(document: Value, path: JsonPath): Value {
  const keys = isSorted(document) ? "CAST(list_unique(json_keys($1)) AS BIGINT)" : "len(json_keys($1))";
  const body = `CASE json_type($1) WHEN 'OBJECT' THEN ${keys} ELSE CAST(json_array_length($1) AS BIGINT) END`;
  return template(BIGINT, body, extract(document, path, leadingShape));
}

/** The text if it is valid JSON, or else the value with which it starts. */
const firstValue = (document: Sql) => sql`coalesce(${ifValid(document)}, ${valueAt(document, ROOT, leadingValue)})`;

function arrayLength(document: Value): Value {
  const json = document.type.kind === "json" ? document : apply(JSON_TYPE, [document], firstValue);
  return template(BIGINT, "CASE WHEN json_type($1) = 'ARRAY' THEN CAST(json_array_length($1) AS BIGINT) END", json);
}

function arrayContains(document: Value, wanted: Value): Value {
  const kinds = { varchar: "'VARCHAR'", boolean: "'BOOLEAN'" }[wanted.type.kind as string] ?? "'BIGINT', 'UBIGINT'";
  const matches = (item: string) =>
    `json_type(${item}) IN (${kinds}) AND json_extract_string(${item}, '$') = CAST($2 AS VARCHAR)`;
  const found = `list_filter(CAST(json_extract($1, '$[*]') AS JSON[]), lambda _item: ${matches("_item")})`;
  const body = `CASE WHEN json_type($1) = 'ARRAY' AND $2 IS NOT NULL THEN len(${found}) > 0 END`;
  if (document.type.kind === "json") return template(BOOLEAN, body, document, wanted);
  const array = apply(JSON_TYPE, [document, wanted], (x, value) => {
    const start = upToElement(x, (element) => fill(matches("$1"), [element, value]));
    return sql`coalesce(${firstValue(x)}, ${start})`;
  });
  return template(BOOLEAN, body, array, wanted);
}

function parse(value: Value): Value {
  const attempt = (x: Sql) => {
    const json = sql`coalesce(${asJson(x)}, ${asJson(withoutHalfCharacters(x))})`;
    return sql`CASE WHEN NOT ${isBeyondJson(x)} THEN ${json} END`;
  };
  const type = { kind: "json", sorted: true } as const;
  return parsed(type, value, "Cannot convert to JSON", (given) => apply(type, [given], attempt));
}

function format(json: Value): Value {
  const shown = formatJson(json);
  if (!isSorted(json)) return shown;
  // Athena has sorted the keys of each object, which DuckDB cannot do.
  const message = "json_format after json_parse is not translated for an object of several keys";
  const when = (x: Sql) => sql`regexp_matches(${x}, ${text(`,${JSON_STRING}:`)})`;
  return unlessInDoubt(VARCHAR, shown, [{ when, message }], (x) => x);
}

/** A function takes its document as text or as JSON. */
const ofDocument = (signature: string, build: Build): Row[] =>
  ["varchar", "json"].map((type) => fn(signature.replace("document", type), build));

export const JSON_FUNCTIONS: readonly Row[] = [
  fn("json_extract_scalar(varchar, varchar)", ([document, path], { paths }) =>
    scalarOfText(document, pathOf(path), paths?.map(jsonPath)),
  ),
  fn("json_extract_scalar(json, varchar)", ([json, path]) => scalarOfJson(json, pathOf(path))),
  ...ofDocument("json_extract(document, varchar)", ([json, path]) => extract(json, pathOf(path))),
  ...ofDocument("json_size(document, varchar)", ([json, path]) => size(json, pathOf(path))),
  ...ofDocument("json_array_length(document)", ([json]) => arrayLength(json)),
  ...["varchar", "bigint", "boolean"].flatMap((type) =>
    ofDocument(`json_array_contains(document, ${type})`, ([json, wanted]) => arrayContains(json, wanted)),
  ),
  fn("json_parse(varchar)", ([value]) => parse(value)),
  fn("json_format(json)", ([json]) => format(json)),
];
