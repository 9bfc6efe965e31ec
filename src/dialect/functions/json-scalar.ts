// json_extract_scalar of text. Athena gives a number as it is written, and DuckDB respells it: `1.50` as `1.5`, `-0` as `0`.
import { join, type Sql, sql, text } from "../../duckdb/sql.ts";
import { JSON_NUMBER } from "../casts/json.ts";
import { VARCHAR } from "../types.ts";
import { compose, type Value } from "../value.ts";
import { asJson, hasAtMostOnce, ifKeyOccurs, valuesAt } from "./json-parser.ts";
import { type JsonPath, lastKeyOf } from "./json-paths.ts";
import { leadingScalar, valueAt } from "./json-scan.ts";

/** What the query around a call allows. */
export interface ScalarRead {
  /** Paths to read in one parse, which DuckDB shares between the calls that have the same ones. */
  readonly together?: readonly JsonPath[];
  /** Whether the result is only cast to a double, so that the spelling of a fraction does not count. */
  readonly isCastToDouble?: boolean;
}

/** The struct tells an answer of NULL from no answer yet. */
const answer = (value: Sql) => sql`{answer: ${value}}`;

/** Text of a number's characters that is no integer, and has too few points for an IP address. */
const MAY_BE_FRACTION = sql`WHEN contains(_found, '.') OR contains(_found, 'e')
 THEN NOT (_found GLOB '*[!-+.0-9e]*') AND _found NOT LIKE '%.%.%'`;

/** The answer, if DuckDB's text of a value, `_found`, is surely Athena's. Its text of an object could also be a string's. */
function ifPlain(document: Sql, takesFraction: boolean): Sql {
  const mayDiffer = sql`CASE WHEN _found >= ':' THEN _found GLOB '[[{]*' WHEN _found = '0' THEN contains(${document}, '-0')
 ${takesFraction ? sql`` : MAY_BE_FRACTION} END`;
  return sql`CASE WHEN ${mayDiffer} THEN NULL ELSE ${answer(sql`_found`)} END`;
}

/** `found` if it is a number that follows the path's last key just so, in one of the ways that programs write JSON. */
function ifWrittenSo(document: Sql, path: JsonPath, found: Sql): Sql {
  const key = lastKeyOf(path);
  if (!key) return sql`NULL`;
  const members = [":", ": "].flatMap((colon) =>
    [",", "}"].map((end) => sql`concat(${text(`${key}"${colon}`)}, _found, ${text(end)})`),
  );
  const arms = members.map((member) => sql`WHEN contains(${document}, ${member}) THEN _found`);
  const checked = sql`list_transform([${found}], lambda _found: CASE WHEN _found >= ':' THEN NULL ${join(arms, " ")} END)[1]`;
  return sql`CASE WHEN ${hasAtMostOnce(document, [key])} THEN ${checked} END`;
}

/** The number that a valid document has at the path, as it is written. */
function writtenNumber(document: Sql, path: JsonPath): Sql {
  const quoted = sql`regexp_replace(${document}, ${text(String.raw`"((?:[^"\\]|\\.)*)"|(${JSON_NUMBER})`)}, '"\\1\\2"', 'g')`;
  const parsedAgain = sql`json_extract_string(${asJson(quoted)}, ${path.pointer})`;
  const key = lastKeyOf(path);
  if (!key) return parsedAgain;
  const afterKey = sql`regexp_extract(string_split(${document}, ${text(`${key}"`)})[2], ${text(JSON_NUMBER)})`;
  return sql`CASE WHEN ${hasAtMostOnce(document, [key])} THEN ${afterKey} ELSE ${parsedAgain} END`;
}

/** For a valid document whose value, `found` by DuckDB, is not plain. */
function ofValid(document: Sql, path: JsonPath, found: Sql): Sql {
  const scalar = sql`json_value(${asJson(document)}, ${path.pointer})`;
  const string = sql`json_extract_string(${asJson(document)}, ${path.pointer})`;
  const byKind = sql`CASE prefix(${scalar}, '"') WHEN false THEN ${writtenNumber(document, path)} WHEN true THEN ${string} END`;
  return sql`coalesce(${ifWrittenSo(document, path, found)}, ${byKind})`;
}

function ofDamaged(document: Sql, path: JsonPath): Sql {
  const quoted = sql`regexp_replace(${valueAt(document, path, leadingScalar)}, '^\\s*([-\\d].*)', '"\\1"')`;
  return ifKeyOccurs(document, path, sql`json_extract_string(${quoted}, '$')`);
}

/**
 * Most rows are settled by one parse and one small lambda. The other arms stay outside it: DuckDB sets a lambda's body up anew
 * for every 2,048 rows, and copies a column into it once for each mention.
 */
export function scalarOfText(document: Value, path: JsonPath, read: ScalarRead = {}): Value {
  const { together = [path], isCastToDouble = false } = read;
  const position = together.findIndex(({ pointer }) => pointer === path.pointer) + 1;
  return compose(VARCHAR, [document], (given) => {
    const x = given.sql;
    // In a SELECT's list DuckDB computes this once, however often it stands. In a filter, each use is a parse.
    const all = sql`(${valuesAt(given, together, "VARCHAR")})`;
    const plain = sql`list_transform(${all}, lambda _found: ${ifPlain(x, isCastToDouble)})[${position}]`;
    const other = sql`CASE WHEN ${all} IS NULL THEN ${ofDamaged(x, path)} ELSE ${ofValid(x, path, sql`${all}[${position}]`)} END`;
    return sql`coalesce(${plain}, ${answer(other)})['answer']`;
  });
}
