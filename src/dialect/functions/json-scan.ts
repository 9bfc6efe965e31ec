// Reading JSON text as Athena does: from the start, and only as far as the wanted value. So a document that is cut off
// or damaged after that value still gives it, where DuckDB reads all of a document or none.
//
// The text is split into pieces, and one pass over them counts brackets to find the value. The text up to there is then
// closed and parsed once, which shows whether Athena would have got that far.
import { join, type Sql, sql, text } from "../../duckdb/sql.ts";
import { escapeRegex } from "../../model/regex-text.ts";
import { JSON_STRING } from "../casts/json.ts";
import { type JsonPath, mayBeIndex } from "./json-paths.ts";

/** It takes all that Athena would try to read as one value, such as `1.` or `truex`, which then fails to parse. */
const SCALAR = String.raw`${JSON_STRING}|-?\d+(?:\.\d*)?(?:[eE][+-]?\d*)?|[a-z]\w*`;
/** A number that is the whole document needs a space after it. */
const ROOT_NUMBER = String.raw`-?\d\S*`;
const ESCAPED_KEY = String.raw`"[^"\\]*\\.(?:[^"\\]|\\.)*"`;
/** DuckDB's JSON may also have NaN, Infinity and a comma before a closing bracket. */
const BEYOND_JSON = String.raw`^(?:${JSON_STRING}|[^"])*(?:,\s*[\]}]|[NIi]|n[aA])`;

export const isBeyondJson = (document: Sql): Sql => sql`regexp_matches(${document}, ${text(BEYOND_JSON)})`;

const strictJson = (document: Sql) =>
  sql`CASE WHEN NOT ${isBeyondJson(document)} THEN TRY_CAST(${document} AS JSON) END`;

/** `body`, in which `parameter` stands for the value. */
const binding = (parameter: Sql, value: Sql, body: Sql) =>
  sql`list_transform([${value}], lambda ${parameter}: ${body})[1]`;

/** Half of an escaped emoji, which cutting a string in JavaScript leaves, is `?` in Athena and no JSON to DuckDB. */
export function withoutHalfCharacters(document: Sql): Sql {
  // Every escape that matches gets a mark after it, and only a half loses its digits.
  const escapes = text(String.raw`(?i)(\\\\|\\ud[89ab]..\\ud[c-f]..)|(\\u)d[89a-f][\da-f]{2}`);
  // A mark that the text has already becomes another character that JSON forbids.
  const marked = sql`regexp_replace(replace(${document}, chr(1), chr(2)), ${escapes}, '\\1\\2' || chr(1), 'g')`;
  return sql`replace(replace(${marked}, '\\u' || chr(1), '?'), chr(1), '')`;
}

/**
 * Splits the text after each match of `end` outside a string. Each piece becomes a struct of its `size`, the `depth` that
 * its brackets add, and `more` fields, which may read `_piece`.
 */
function pieces(document: Sql, end: string, more = sql``): Sql {
  const all = sql`regexp_extract_all(${document}, ${text(`(?s)(?:${JSON_STRING}|[^"])*?(?:${end})|.+`)})`;
  const count = (signs: string) =>
    sql`strlen(regexp_replace(_piece, ${text(`${JSON_STRING}|[^${signs}"]+`)}, '', 'g'))`;
  return sql`list_transform(${all}, lambda _piece: {size: length(_piece), depth: ${count("[{")} - ${count("]}")}${more}})`;
}

const SUMS = sql`size: _past['size'] + _next['size'], depth: _past['depth'] + _next['depth']`;

/**
 * Goes down through the keys, in `_text`. A piece that ends directly inside the container reached so far counts as its
 * next member: with the key that `keyOfPiece` gives, or else with its index. The result has the `size` of the text read
 * and the brackets that are `open` there, as their closing signs, one for each key that was found.
 */
function descent(keys: readonly string[], end: string, keyOfPiece: Sql): Sql {
  const found = sql`strlen(_past['open'])`;
  const isMember = sql`_past['depth'] + _next['depth'] = ${found} + 1`;
  const isWanted = sql`coalesce(_next['key'], CAST(_past['index'] AS VARCHAR)) = [${join(keys.map(text))}][${found} + 1]`;
  const sign = sql`CASE WHEN _next['key'] IS NULL THEN ']' ELSE '}' END`;
  const state = (index: Sql, open: Sql) => sql`{${SUMS}, key: '', index: ${index}, open: ${open}}`;
  const step = sql`CASE WHEN ${found} = ${keys.length} THEN _past
 WHEN ${isMember} AND ${isWanted} THEN ${state(sql`0`, sql`${sign} || _past['open']`)}
 ELSE ${state(sql`_past['index'] + CAST(${isMember} AS INTEGER)`, sql`_past['open']`)} END`;
  const members = pieces(sql`_text`, end, sql`, key: ${keyOfPiece}, index: 0, open: ''`);
  const start = sql`{size: 0, depth: 0, key: '', index: 0, open: ''}`;
  return sql`list_reduce(list_prepend(${start}, ${members}), lambda _past, _next: ${step})`;
}

/** Takes from the start of a text the value that a function reads there, or else ''. */
export type Leading = (rest: Sql, scalar?: string) => Sql;

export const leadingScalar: Leading = (rest, scalar = SCALAR) =>
  sql`regexp_extract(${rest}, ${text(String.raw`^\s*(?:${scalar})`)})`;

export const leadingValue: Leading = (rest, scalar) => {
  // The space keeps the list from being empty.
  const closers = pieces(sql`_rest || ' '`, String.raw`[\]}]`);
  const whole = sql`list_reduce(${closers}, lambda _past, _next: CASE WHEN _past['depth'] = 0 THEN _past ELSE {${SUMS}} END)`;
  const value = sql`coalesce(nullif(${leadingScalar(sql`_rest`, scalar)}, ''), left(_rest, ${whole}['size']))`;
  return binding(sql`_rest`, rest, value);
};

/** For a size, Athena does not look inside a string. */
export const leadingShape: Leading = (rest, scalar) =>
  leadingValue(sql`regexp_replace(${rest}, '(?s)^\\s*".*', '""')`, scalar);

/** The value at the path as it is written, maybe with spaces before it, or NULL if Athena would not reach it. */
export function valueAt(document: Sql, { keys, pointer }: JsonPath, leading: Leading): Sql {
  const whole = withoutHalfCharacters(document);
  if (keys.length === 0) {
    return binding(sql`_value`, leading(whole, `${ROOT_NUMBER}|${SCALAR}`), strictJson(sql`_value`));
  }
  // Only an index needs every member counted.
  const named = [...keys.map((key) => escapeRegex(JSON.stringify(key))), ESCAPED_KEY].join("|");
  const end = keys.some(mayBeIndex) ? String.raw`[{,]\s*${JSON_STRING}\s*:|[[,]` : String.raw`[{,]\s*(?:${named})\s*:`;
  const written = sql`rtrim(regexp_extract(_piece, ${text(String.raw`${JSON_STRING}\s*:$`)}), ':')`;
  const place = descent(keys, end, sql`json_extract_string(TRY_CAST(${written} AS JSON), '$')`);

  const closed = sql`left(_text, _place['size']) || _value || _place['open']`;
  const isReached = sql`strlen(_place['open']) = ${keys.length} AND json_exists(${strictJson(closed)}, ${pointer})`;
  const checked = sql`CASE WHEN ${isReached} THEN TRY_CAST(_value AS JSON) END`;
  const value = binding(sql`_value`, leading(sql`substr(_text, _place['size'] + 1)`), checked);
  return binding(sql`_text`, whole, binding(sql`_place`, place, value));
}

/** The array with which the text starts, up to its first scalar for which `isWanted` holds, or else NULL. */
export function upToElement(document: Sql, isWanted: (element: Sql) => Sql): Sql {
  const element = sql`TRY_CAST(regexp_extract(_piece, ${text(`(?:${SCALAR})$`)}) AS JSON)`;
  const place = descent(["true"], SCALAR, sql`coalesce(CAST(${isWanted(element)} AS VARCHAR), '')`);
  const closed = sql`CASE WHEN _place['open'] <> '' THEN ${strictJson(sql`left(_text, _place['size']) || ']'`)} END`;
  return binding(sql`_text`, withoutHalfCharacters(document), binding(sql`_place`, place, closed));
}
