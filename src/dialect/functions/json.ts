// JSON.
import { join, type Sql, sql, text, verbatim } from "../../duckdb/sql.ts";
import { formatJson } from "../casts/json.ts";
import { javaNumber } from "../casts/to-text.ts";
import { BIGINT, BOOLEAN, DOUBLE, JSON_TYPE, VARCHAR } from "../types.ts";
import { apply, checked, fill, neverTried, parsed, template, type Value } from "../value.ts";
import {
  JSON_STRING,
  type JsonPath,
  jsonPath,
  lastKeyOf,
  leadingArray,
  upToElement,
  upToValue,
  withoutHalfCharacters,
} from "./json-paths.ts";
import { type Build, constantOf, fn, type Row } from "./row.ts";

const pathOf = (path: Value) => jsonPath(constantOf(path, "A JSON path"));

/** NULL for text that is not JSON. Outside a CASE, DuckDB checks a document once for all the paths that read it. */
const ifValid = (document: Sql) => sql`TRY_CAST(${document} AS JSON)`;

/** The document, or the `start` of text that is not valid as a whole. */
function readable(document: Value, start: (text: Sql) => Sql): Value {
  if (document.type.kind === "json") return document;
  return apply(JSON_TYPE, [document], (x) => sql`coalesce(${ifValid(x)}, ${start(x)})`);
}

/** Puts every number in quotes. */
const NUMBERS_AS_TEXT = String.raw`regexp_replace($1, '"((?:[^"\\]|\\.)*)"|(-?\d[\d.eE+-]*)', '"\1\2"', 'g')`;
/** Whether the text that DuckDB found is surely no container, and no number but an integer other than -0. */
const IS_PLAIN = `CASE WHEN ascii(_found) NOT BETWEEN ascii('0') AND ascii('9') AND ascii(_found) <> ascii('-')
 THEN ascii(_found) NOT IN (ascii('['), ascii('{'))
 WHEN contains(_found, '.') OR contains(_found, 'e') THEN TRY_CAST(_found AS DOUBLE) IS NULL ELSE _found <> '0' END`;

/**
 * Athena gives a number as it is written, `1.50`, where DuckDB gives `1.5`. Nor can DuckDB's text tell an object from a
 * string that starts with a brace. Only for those values, and for text that is not JSON, is the document read again.
 * That is kept outside the lambda, inside which DuckDB compiles each regular expression anew for every 2,048 rows.
 */
function scalarOfText(document: Value, path: JsonPath): Value {
  const { pointer } = path;
  const key = lastKeyOf(path);
  return apply(VARCHAR, [document], (x) => {
    const found = sql`CAST(json_extract_string(${ifValid(x)}, [${pointer}]) AS VARCHAR[])`;
    const plain = sql`list_filter(${found}, lambda _found: ${verbatim(IS_PLAIN)})[1]`;
    const asWritten = (json: Sql) =>
      sql`json_extract_string(json_value(${fill(NUMBERS_AS_TEXT, [json])}, ${pointer}), '$')`;
    const arms = [
      ...(key ? [sql`WHEN NOT contains(${x}, ${text(key)}) AND NOT contains(${x}, '\\u00') THEN NULL`] : []),
      sql`WHEN NOT json_valid(${x}) THEN ${asWritten(upToValue(x, path, "scalar"))}`,
      sql`WHEN json_value(${x}, ${pointer}) <> '0' OR contains(${x}, '-0') THEN ${asWritten(x)}`,
      sql`ELSE json_extract_string(json_value(${x}, ${pointer}), '$')`,
    ];
    return sql`coalesce(${plain}, CASE ${join(arms, " ")} END)`;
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
  const json = readable(document, (x) => upToValue(x, path, "any"));
  return apply(type, [json], (x) => sql`json_extract(${x}, ${path.pointer})`);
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
    return sql`coalesce(${ifValid(x)}, ${leadingArray(x)}, ${start})`;
  });
  return template(BOOLEAN, body, array, wanted);
}

/** DuckDB's JSON may also have NaN, Infinity and a comma before a closing bracket. */
const IS_LENIENT = text(String.raw`^(?:${JSON_STRING}|[^"])*(?:,\s*[\]}]|[NIi]|n[aA])`);

function parse(value: Value): Value {
  return parsed({ kind: "json", sorted: true }, value, "Cannot convert to JSON", (given) =>
    apply(
      JSON_TYPE,
      [given],
      (x) =>
        sql`CASE WHEN NOT regexp_matches(${x}, ${IS_LENIENT}) THEN coalesce(${ifValid(x)}, ${ifValid(withoutHalfCharacters(x))}) END`,
    ),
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
  ...ofDocument("json_array_length(document)", ([json]) => template(BIGINT, LENGTH, readable(json, leadingArray))),
  ...["varchar", "bigint", "boolean"].flatMap((type) =>
    ofDocument(`json_array_contains(document, ${type})`, ([json, wanted]) => arrayContains(json, wanted)),
  ),
  fn("json_parse(varchar)", ([value]) => parse(value)),
  fn("json_format(json)", ([json]) => format(json)),
];
