// JSON.
import { refused } from "../refusal.ts";
import { BIGINT, BOOLEAN, JSON_TYPE, type Type, VARCHAR } from "../types.ts";
import { checked, compose, neverTried, parsed, template, textValue, type Value } from "../value.ts";
import { type Build, constantOf, fn, type Row } from "./row.ts";

const STEP = /\.([\p{L}\p{N}_:]+)|\[(\w+)\]|\["((?:[^"\\]|\\["\\])*)"\]/guy;

/** A path as a JSON pointer, in which a number is an index or a key, as it is in Athena. */
function pointerOf(path: Value): Value {
  const written = constantOf(path, "A JSON path");
  const steps = [...written.slice(1).matchAll(STEP)];
  if (`$${steps.map(([step]) => step).join("")}` !== written) {
    throw refused(`The JSON path ${JSON.stringify(written)}`, 'a path takes only .key, ["key"] and [0]');
  }
  const keys = steps.map(([, dotted, bare, quoted]) => dotted ?? bare ?? quoted?.replace(/\\(.)/g, "$1"));
  return textValue(keys.map((key = "") => `/${key.replaceAll("~", "~0").replaceAll("/", "~1")}`).join("") || "$");
}

/** Text that is not JSON gives NULL in Athena, and an error in DuckDB. */
function ifValid(type: Type, document: Value, body: string, ...args: Value[]): Value {
  const guarded = document.type.kind === "json" ? body : `CASE WHEN json_valid($1) THEN ${body} END`;
  return template(type, guarded, document, ...args);
}

/** Puts every number in quotes. */
const NUMBERS_AS_TEXT = String.raw`regexp_replace($1, '"((?:[^"\\]|\\.)*)"|(-?\d[\d.eE+-]*)', '"\1\2"', 'g')`;

/**
 * Athena gives a number as it is written, `1.50`, where DuckDB gives `1.5`. Nor can DuckDB's text tell an object from a
 * string that starts with a brace. Only those values need the document to be read again.
 */
function extractScalar(document: Value, path: Value): Value {
  const pointer = pointerOf(path);
  const isReprinted = document.type.kind === "json";
  return compose(VARCHAR, [document], (json) => {
    const found = ifValid(VARCHAR, json, "json_extract_string($1, $2)", pointer);
    const number = isReprinted ? "$3" : `json_extract_string(${NUMBERS_AS_TEXT}, $2)`;
    const careful = `CASE json_type($1, $2) WHEN 'OBJECT' THEN NULL WHEN 'ARRAY' THEN NULL WHEN 'DOUBLE' THEN ${number} ELSE $3 END`;
    const body = `CASE WHEN regexp_matches($3, '^[[{]|^-?\\d+[.e][\\de+-]+$') THEN ${careful} ELSE $3 END`;
    return template(VARCHAR, body, json, pointer, found);
  });
}

const SIZE =
  "CASE json_type($1, $2) WHEN 'OBJECT' THEN len(json_keys($1, $2)) ELSE CAST(json_array_length($1, $2) AS BIGINT) END";
const LENGTH = "CASE WHEN json_type($1) = 'ARRAY' THEN CAST(json_array_length($1) AS BIGINT) END";

function arrayContains(document: Value, wanted: Value): Value {
  const kinds = { varchar: "'VARCHAR'", boolean: "'BOOLEAN'" }[wanted.type.kind as string] ?? "'BIGINT', 'UBIGINT'";
  const matches = `lambda _item: json_type(_item) IN (${kinds}) AND json_extract_string(_item, '$') = CAST($2 AS VARCHAR)`;
  const body = `CASE WHEN json_type($1) = 'ARRAY' AND $2 IS NOT NULL THEN len(list_filter(json_extract($1, '$[*]'), ${matches})) > 0 END`;
  return ifValid(BOOLEAN, document, body, wanted);
}

/** A function takes its document as text or as JSON. */
const ofDocument = (signature: string, build: Build): Row[] =>
  ["varchar", "json"].map((type) => fn(signature.replace("document", type), build));

export const JSON_FUNCTIONS: readonly Row[] = [
  ...ofDocument("json_extract_scalar(document, varchar)", ([json, path]) => extractScalar(json, path)),
  ...ofDocument("json_extract(document, varchar)", ([json, path]) =>
    ifValid(json.type.kind === "json" ? json.type : JSON_TYPE, json, "json_extract($1, $2)", pointerOf(path)),
  ),
  ...ofDocument("json_size(document, varchar)", ([json, path]) => ifValid(BIGINT, json, SIZE, pointerOf(path))),
  ...ofDocument("json_array_length(document)", ([json]) => ifValid(BIGINT, json, LENGTH)),
  ...["varchar", "bigint", "boolean"].flatMap((type) =>
    ofDocument(`json_array_contains(document, ${type})`, ([json, wanted]) => arrayContains(json, wanted)),
  ),
  fn("json_parse(varchar)", ([value]) =>
    parsed({ kind: "json", sorted: true }, value, "Cannot convert to JSON", (given) =>
      ifValid(JSON_TYPE, given, "json($1)"),
    ),
  ),
  fn("json_format(json)", ([json]) => {
    if (json.type.kind !== "json" || !json.type.sorted) return template(VARCHAR, "CAST($1 AS VARCHAR)", json);
    // Athena has sorted the keys of each object, which DuckDB cannot do.
    const message = "json_format after json_parse is not translated for an object of several keys";
    const hasSeveralKeys = String.raw`regexp_matches($1, ',"([^"\\]|\\.)*":')`;
    return neverTried({ ...checked(VARCHAR, "CAST($1 AS VARCHAR)", hasSeveralKeys, message, json), orNull: undefined });
  }),
];
