// JSON.
import { join, type Sql, sql, text } from "../../duckdb/sql.ts";
import { formatJson, JSON_STRING } from "../casts/json.ts";
import { parsed } from "../casts/parsed.ts";
import { javaNumber } from "../casts/to-text.ts";
import { BIGINT, BOOLEAN, DOUBLE, JSON_TYPE, VARCHAR } from "../types.ts";
import { apply, compose, fill, rarely, template, unlessInDoubt, type Value } from "../value.ts";
import { asJson, hasAtMostOnce, ifKeyOccurs, ifValid, valuesAt } from "./json-parser.ts";
import { isPlainKey, type JsonPath, jsonPath, mayBeIndex, pathThrough } from "./json-paths.ts";
import { scalarOfText } from "./json-scalar.ts";
import {
  isBeyondJson,
  type Leading,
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

/** Of a key that an object has twice, `json_parse` keeps the last value. DuckDB's own paths find the first. */
function lastValueAt(json: Sql, { keys, pointer }: JsonPath): Sql {
  const position = sql`list_position(list_reverse(CAST(json_keys(_json) AS VARCHAR[])), _key)`;
  const member = sql`list_reverse(CAST(json_extract(_json, '$.*') AS VARCHAR[]))[${position}]`;
  const element = sql`CASE WHEN json_type(_json) = 'ARRAY' THEN json_extract(_json, '/' || TRY_CAST(_key AS UBIGINT)) END`;
  const inner = keys.some(mayBeIndex) ? sql`coalesce(${member}, CAST(${element} AS VARCHAR))` : member;
  const all = join([sql`CAST(${json} AS VARCHAR)`, ...keys.map(text)]);
  const last = sql`CAST(list_reduce([${all}], lambda _json, _key: ${inner}) AS JSON)`;
  if (!keys.every(isPlainKey)) return last;
  return sql`CASE WHEN ${hasAtMostOnce(json, keys)} THEN json_extract(${json}, ${pointer}) ELSE ${last} END`;
}

function extract(document: Value, path: JsonPath, leading: Leading = leadingValue): Value {
  return compose({ kind: "json", sorted: isSorted(document) }, [document], (given) => {
    const x = given.sql;
    if (isSorted(document) && path.keys.length > 0) return lastValueAt(x, path);
    if (document.type.kind === "json") return sql`json_extract(${x}, ${path.pointer})`;
    const scanned = sql`json_extract(${valueAt(x, path, leading)}, '$')`;
    return sql`coalesce(${valuesAt(given, [path], "JSON")}, [${ifKeyOccurs(x, path, scanned)}])[1]`;
  });
}

function scalarOfJson(json: Value, path: JsonPath): Value {
  if (json.type.kind === "json" && json.type.spelt) return scalarOfText(formatJson(json), path);
  const scalar = template(JSON_TYPE, "json_value($1, '$')", extract(json, path));
  return compose(VARCHAR, [scalar], (found) => {
    const number = rarely(template(DOUBLE, "TRY_CAST(CAST($1 AS VARCHAR) AS DOUBLE)", found), javaNumber);
    const x = found.sql;
    return sql`CASE WHEN NOT prefix(${x}, '"') AND ${x} GLOB '*[0-9][.eE]*' THEN ${number.sql} ELSE json_extract_string(${x}, '$') END`;
  });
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
  fn("json_extract_scalar(varchar, varchar)", ([document, path], { paths, isCastToDouble }) =>
    scalarOfText(document, pathOf(path), { together: paths?.map(jsonPath), isCastToDouble }),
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
