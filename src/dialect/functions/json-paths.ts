// JSON paths, and the part of a text that Athena reads to follow one. It stops at the wanted value, so a document that is
// cut off or damaged after that value still gives it. DuckDB reads all of a document or none.
import { join, type Sql, sql, text } from "../../duckdb/sql.ts";
import { refused } from "../refusal.ts";

export interface JsonPath {
  readonly keys: readonly string[];
  /** As DuckDB takes it: a JSON pointer, in which a number is an index or a key, as it is in Athena. */
  readonly pointer: Sql;
}

const STEP = /\.([\p{L}\p{N}_:]+)|\[(\w+)\]|\["((?:[^"\\]|\\["\\])*)"\]/guy;
const NUMERIC_KEY = /^\d+$/;
/** Each may stand in an array or in an object, which doubles the ways to close a document. */
const MOST_NUMERIC_KEYS = 6;

export const JSON_STRING = String.raw`"(?:[^"\\]|\\.)*"`;
/** It takes all that Athena would try to read as one value, such as `1.` or `truex`, which then fails to parse. */
const SCALAR = String.raw`${JSON_STRING}|-?\d+(?:\.\d*)?(?:[eE][+-]?\d*)?|[a-z]\w*`;
const ARRAY_START = String.raw`\s*\[`;
const CONTAINER_END = String.raw`[\]}]`;
/** A number that is the whole document needs a space after it. */
const ROOT_NUMBER = String.raw`^\s*-?\d\S*`;

export function jsonPath(written: string): JsonPath {
  const steps = [...written.slice(1).matchAll(STEP)];
  const refusal = (nextStep: string) => refused(`The JSON path ${JSON.stringify(written)}`, nextStep);
  if (`$${steps.map(([step]) => step).join("")}` !== written) throw refusal('a path takes only .key, ["key"] and [0]');
  const keys = steps.map(([, dotted, bare, quoted = ""]) => dotted ?? bare ?? quoted.replace(/\\(.)/g, "$1"));
  if (keys.filter((key) => NUMERIC_KEY.test(key)).length > MOST_NUMERIC_KEYS) {
    throw refusal(`give at most ${MOST_NUMERIC_KEYS} indexes in one call`);
  }
  if (steps.some(([, , bare = ""]) => /^0\d+$/.test(bare))) throw refusal("write an index without leading zeros");
  const pointer = keys.map((key) => `/${key.replaceAll("~", "~0").replaceAll("/", "~1")}`).join("") || "$";
  return { keys, pointer: text(pointer) };
}

/** The last key in its quotes, if it has no character that JSON writers escape. */
export function lastKeyOf({ keys }: JsonPath): string | undefined {
  const key = keys.at(-1) ?? "";
  return /^[\w .:-]+$/.test(key) && !NUMERIC_KEY.test(key) ? `"${key}"` : undefined;
}

/** For text that is not valid JSON: a valid document that has the path's value, or NULL if Athena would not reach it. */
export function upToValue(document: Sql, path: JsonPath, wanted: "scalar" | "any"): Sql {
  const key = lastKeyOf(path)?.replaceAll(".", "\\.");
  const ends = [
    ...(path.keys.length === 0 ? [ROOT_NUMBER] : []),
    key ? String.raw`${key}\s*:\s*(?:${SCALAR})` : SCALAR,
    ...(wanted === "any" ? [CONTAINER_END] : []),
  ];
  const closings = path.keys.reduce(
    (outer, step) => (NUMERIC_KEY.test(step) ? ["]", "}"] : ["}"]).flatMap((sign) => outer.map((rest) => sign + rest)),
    [""],
  );
  const opening = path.keys.length === 0 ? "" : String.raw`\s*[[{].*${key ?? ""}`;
  return shortestStart(document, { opening, ends, closings }, (start) => sql`json_exists(${start}, ${path.pointer})`);
}

/** For text that is not valid JSON: the array with which it starts, or else NULL. */
export function leadingArray(document: Sql): Sql {
  const cuts = { opening: ARRAY_START, ends: [String.raw`\]`], closings: [""] };
  return shortestStart(document, cuts, (start) => sql`${start} IS NOT NULL`);
}

/** For text that is not valid JSON: the array up to the first element with which `holds` is true of it, or else NULL. */
export function upToElement(document: Sql, holds: (array: Sql) => Sql): Sql {
  return shortestStart(document, { opening: ARRAY_START, ends: [SCALAR], closings: ["]"] }, holds);
}

/** Half of an escaped emoji, which cutting a string in JavaScript leaves, is `?` in Athena and no JSON to DuckDB. */
export function withoutHalfCharacters(document: Sql): Sql {
  // Every escape that matches gets a mark after it, and only a half loses its digits.
  const escapes = text(String.raw`(?i)(\\\\|\\ud[89ab]..\\ud[c-f]..)|(\\u)d[89a-f]..`);
  const marked = sql`regexp_replace(${document}, ${escapes}, '\\1\\2' || chr(1), 'g')`;
  return sql`replace(replace(${marked}, '\\u' || chr(1), '?'), chr(1), '')`;
}

interface Cuts {
  /** A pattern for the start of the text, without which there is no need to try. */
  readonly opening: string;
  /** Patterns after which to cut it. */
  readonly ends: readonly string[];
  /** The brackets that may be open there. */
  readonly closings: readonly string[];
}

/** Cuts the text at each place in turn, until closing it gives a document of which `holds` is true. */
function shortestStart(document: Sql, { opening, ends, closings }: Cuts, holds: (start: Sql) => Sql): Sql {
  const promising = sql`regexp_extract(${withoutHalfCharacters(document)}, ${text(`(?s)^${opening}.*`)})`;
  const pieces = sql`regexp_extract_all(${promising}, ${text(`(?s).*?(?:${ends.join("|")})`)})`;
  const closed = sql`coalesce(${join(closings.map((signs) => sql`TRY_CAST(_start || ${text(signs)} AS JSON)`))})`;
  const grown = sql`CASE WHEN ${holds(closed)} THEN _start ELSE _start || _piece END`;
  const start = sql`list_reduce(list_prepend('', ${pieces}), lambda _start, _piece: ${grown})`;
  return sql`list_transform([${start}], lambda _start: CASE WHEN ${holds(closed)} THEN ${closed} END)[1]`;
}
