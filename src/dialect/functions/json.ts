// JSON.
import { type Sql, sql, text } from "../../duckdb/sql.ts";
import { formatJson } from "../casts/json.ts";
import { javaNumber } from "../casts/to-text.ts";
import { BIGINT, BOOLEAN, DOUBLE, JSON_TYPE, VARCHAR } from "../types.ts";
import { apply, checked, fill, neverTried, parsed, template, type Value } from "../value.ts";
import { JSON_STRING, type JsonPath, jsonPath, lastKeyOf, upToElement, upToValue } from "./json-paths.ts";
import { type Build, constantOf, fn, type Row } from "./row.ts";

const ROOT = jsonPath("$");
const pathOf = (path: Value) => jsonPath(constantOf(path, "A JSON path"));

/** NULL for text that is not JSON. Outside a CASE, DuckDB checks a document once for all the paths that read it. */
const ifValid = (document: Sql) => sql`TRY_CAST(${document} AS JSON)`;

/** As much of the document as Athena reads to reach the path's value. */
function readable(document: Value, path: JsonPath): Value {
  if (document.type.kind === "json") return document;
  return apply(JSON_TYPE, [document], (x) => sql`coalesce(${ifValid(x)}, ${upToValue(x, path, "any")})`);
}

/** Puts every number in quotes. */
const NUMBERS_AS_TEXT = String.raw`regexp_replace($1, '"((?:[^"\\]|\\.)*)"|(-?\d[\d.eE+-]*)', '"\1\2"', 'g')`;
/** Whether DuckDB's text of a value, `$1`, is surely Athena's too. Most text is told by its first character. */
const IS_PLAIN = String.raw`(ascii($1) > ascii('9') AND ascii($1) NOT IN (ascii('['), ascii('{')) OR NOT regexp_matches($1, '^[[{]|^-?\d+[.e][\de+-]+$|^0$'))`;

/**
 * Athena gives a number as it is written, `1.50`, where DuckDB gives `1.5`. Nor can DuckDB's text tell an object from a
 * string that starts with a brace. Only for those values, and for text that is not JSON, is the document read again.
 */
function scalarOfText(document: Value, path: JsonPath): Value {
  const key = lastKeyOf(path);
  return apply(VARCHAR, [document], (x) => {
    const found = sql`_found`;
    const isPlain = sql`${fill(IS_PLAIN, [found])} OR ${found} = '0' AND NOT contains(${x}, '-0')`;
    const isDamaged = sql`${key ? sql`contains(${x}, ${text(key)}) AND ` : sql``}NOT json_valid(${x})`;
    const valid = sql`CASE WHEN ${found} IS NULL THEN ${upToValue(x, path, "scalar")} ELSE CAST(${x} AS JSON) END`;
    const asWritten = sql`json_extract_string(json_value(${fill(NUMBERS_AS_TEXT, [valid])}, ${path.pointer}), '$')`;
    const choice = sql`CASE WHEN ${isPlain} THEN ${found} WHEN ${found} IS NOT NULL OR ${isDamaged} THEN ${asWritten} END`;
    return sql`list_transform([json_extract_string(${ifValid(x)}, ${path.pointer})], lambda ${found}: ${choice})[1]`;
  });
}

function scalarOfJson(json: Value, path: JsonPath): Value {
  if (json.type.kind === "json" && json.type.spelt) return scalarOfText(formatJson(json), path);
  const scalar = apply(JSON_TYPE, [json], (x) => sql`json_value(${x}, ${path.pointer})`);
  const number = javaNumber({ sql: sql`CAST(_scalar AS DOUBLE)`, type: DOUBLE, uses: 0 }).sql;
  const shown = sql`CASE WHEN regexp_matches(_scalar, '^-?\\d+[.eE]') THEN ${number} ELSE json_extract_string(_scalar, '$') END`;
  return apply(VARCHAR, [scalar], (x) => sql`list_transform([${x}], lambda _scalar: ${shown})[1]`);
}

function extract(document: Value, path: JsonPath): Value {
  const type = { kind: "json", sorted: document.type.kind === "json" && document.type.sorted } as const;
  return apply(type, [readable(document, path)], (x) => sql`json_extract(${x}, ${path.pointer})`);
}

const SIZE = "CASE json_type($1) WHEN 'OBJECT' THEN len(json_keys($1)) ELSE CAST(json_array_length($1) AS BIGINT) END";
const LENGTH = "CASE WHEN json_type($1) = 'ARRAY' THEN CAST(json_array_length($1) AS BIGINT) END";

function arrayContains(document: Value, wanted: Value): Value {
  const kinds = { varchar: "'VARCHAR'", boolean: "'BOOLEAN'" }[wanted.type.kind as string] ?? "'BIGINT', 'UBIGINT'";
  const matches = `lambda _item: json_type(_item) IN (${kinds}) AND json_extract_string(_item, '$') = CAST($2 AS VARCHAR)`;
  const body = `CASE WHEN json_type($1) = 'ARRAY' AND $2 IS NOT NULL THEN len(list_filter(CAST(json_extract($1, '$[*]') AS JSON[]), ${matches})) > 0 END`;
  if (document.type.kind === "json") return template(BOOLEAN, body, document, wanted);
  const array = apply(JSON_TYPE, [document, wanted], (x, value) => {
    const start = upToElement(x, (elements) => fill(body, [elements, value]));
    return sql`coalesce(${ifValid(x)}, ${upToValue(x, ROOT, "any")}, ${start})`;
  });
  return template(BOOLEAN, body, array, wanted);
}

/** DuckDB's JSON may also have NaN, Infinity and a comma before a closing bracket. */
const IS_LENIENT = text(String.raw`^(?:${JSON_STRING}|[^"])*(?:,\s*[\]}]|[NIi]|n[aA])`);

function parse(value: Value): Value {
  return parsed({ kind: "json", sorted: true }, value, "Cannot convert to JSON", (given) =>
    apply(JSON_TYPE, [given], (x) => sql`CASE WHEN NOT regexp_matches(${x}, ${IS_LENIENT}) THEN ${ifValid(x)} END`),
  );
}

function format(json: Value): Value {
  const shown = formatJson(json);
  if (json.type.kind !== "json" || !json.type.sorted) return shown;
  // Athena has sorted the keys of each object, which DuckDB cannot do.
  const message = "json_format after json_parse is not translated for an object of several keys";
  const hasSeveralKeys = `regexp_matches($1, ',${JSON_STRING}:')`;
  return neverTried({ ...checked(VARCHAR, "$1", hasSeveralKeys, message, shown), orNull: undefined });
}

/** A function takes its document as text or as JSON. */
const ofDocument = (signature: string, build: Build): Row[] =>
  ["varchar", "json"].map((type) => fn(signature.replace("document", type), build));

export const JSON_FUNCTIONS: readonly Row[] = [
  fn("json_extract_scalar(varchar, varchar)", ([document, path]) => scalarOfText(document, pathOf(path))),
  fn("json_extract_scalar(json, varchar)", ([json, path]) => scalarOfJson(json, pathOf(path))),
  ...ofDocument("json_extract(document, varchar)", ([json, path]) => extract(json, pathOf(path))),
  ...ofDocument("json_size(document, varchar)", ([json, path]) => template(BIGINT, SIZE, extract(json, pathOf(path)))),
  ...ofDocument("json_array_length(document)", ([json]) => template(BIGINT, LENGTH, readable(json, ROOT))),
  ...["varchar", "bigint", "boolean"].flatMap((type) =>
    ofDocument(`json_array_contains(document, ${type})`, ([json, wanted]) => arrayContains(json, wanted)),
  ),
  fn("json_parse(varchar)", ([value]) => parse(value)),
  fn("json_format(json)", ([json]) => format(json)),
];
