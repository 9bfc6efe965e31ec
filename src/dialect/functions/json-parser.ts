// DuckDB's JSON parser, for text that it reads as Athena does. json-scan.ts reads all other text, far more slowly.
import { join, type Sql, sql, text } from "../../duckdb/sql.ts";
import { inLambda, isDataColumn, type Value } from "../value.ts";
import { type JsonPath, lastKeyOf, mayBeIndex } from "./json-paths.ts";

/** Python and Java write these two words for a float. DuckDB reads past them, and Athena stops. */
export const lacksNan = (document: Sql): Sql =>
  sql`NOT contains(${document}, 'NaN') AND NOT contains(${document}, 'Infinity')`;

/** A CASE is not enough to keep other text from a JSON function: before 2.0 that runs on the whole of a Parquet dictionary. */
export const asJson = (document: Sql): Sql => sql`TRY_CAST(${document} AS JSON)`;

/** NULL for text that has to be scanned. */
export const ifValid = (document: Sql): Sql => sql`CASE WHEN ${lacksNan(document)} THEN ${asJson(document)} END`;

/** A list of the values at these paths, as text or as JSON. The list is NULL for text that has to be scanned. */
export function valuesAt(document: Value, paths: readonly JsonPath[], as: "VARCHAR" | "JSON"): Sql {
  const x = document.sql;
  const pointers = join(paths.map((path) => path.pointer));
  // Without the cast, DuckDB 2.0 gives a constant NULL no type.
  const extracted = (json: Sql) =>
    as === "JSON"
      ? sql`CAST(json_extract(${json}, [${pointers}]) AS JSON[])`
      : sql`CAST(json_extract_string(${json}, [${pointers}]) AS VARCHAR[])`;
  const [first] = paths.flatMap((path) => path.keys);
  if (!isDataColumn(document) || first === undefined) return extracted(ifValid(x));

  // TRY spares the cast's parse, but one failure makes it take 2,048 rows singly. So it gets only text that looks whole.
  const looksWhole = sql`${x} LIKE ${text(mayBeIndex(first) ? "[%]" : '{"%}')}`;
  // Before 2.0, a TRY under a CASE gives other rows' values unless a lambda parts them. And without `coalesce`,
  // the function runs on the whole of a Parquet dictionary, where one damaged entry would fail every row.
  const parted = inLambda(sql`TRY(${extracted(sql`coalesce(${x}, '')`)})`);
  const tried = sql`CASE WHEN version() < 'v2' THEN ${parted} ELSE TRY(${extracted(x)}) END`;
  return sql`CASE WHEN ${looksWhole} AND ${lacksNan(x)} THEN ${tried} ELSE ${extracted(ifValid(x))} END`;
}

/** A character of a key may be written as an escape. */
const hasEscape = (document: Sql) => sql`contains(${document}, '\\u00')`;

/** `value`, but NULL at once where the text cannot have the path's last key. Under a CASE, no part of it is computed early. */
export function ifKeyOccurs(document: Sql, path: JsonPath, value: Sql): Sql {
  const key = lastKeyOf(path);
  const mayOccur = key
    ? sql`contains(${document}, ${text(`${key}"`)}) OR ${hasEscape(document)}`
    : sql`${document} <> ''`;
  return sql`CASE WHEN ${mayOccur} THEN ${value} END`;
}

/**
 * True only where the text has none of these keys twice, at any depth. A search leaves out the opening quote, since DuckDB
 * stops at every copy of the first character.
 */
export function hasAtMostOnce(document: Sql, keys: readonly string[]): Sql {
  // LIKE is slow with `_`, so only the longest part of a key without one is looked for.
  const tests = keys.map((key) => {
    const [part] = `${key}"`.split("_").sort((a, b) => b.length - a.length);
    return sql`${document} NOT LIKE ${text(`%${part}%${part}%`)}`;
  });
  return join([...tests, sql`NOT ${hasEscape(document)}`], " AND ");
}
