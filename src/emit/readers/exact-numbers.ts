import { type Sql, sql, text } from "../../duckdb/sql.ts";
import { LONG_JSON_NUMBER } from "../../model/spellings.ts";

/** A string, a number, or the text between them. */
const TOKEN = String.raw`(?s)"(?:[^"\\]|\\.)*"|-?\d[-+.\deE]*|[^"\d-]+|.`;

/**
 * JSON text with its longest numbers in quotes. DuckDB's parser rounds a number with a point or an exponent to a
 * double even when asked for its text, but leaves a string as it is.
 */
export function withLongNumbersQuoted(json: Sql): Sql {
  const number = text(LONG_JSON_NUMBER);
  const quoted = sql`CASE WHEN regexp_full_match(token, ${number}) THEN '"' || token || '"' ELSE token END`;
  return sql`CASE WHEN regexp_matches(${json}, ${text(String.raw`[:,[]\s*(?:${LONG_JSON_NUMBER})`)})
    THEN array_to_string(list_transform(regexp_extract_all(${json}, ${text(TOKEN)}), lambda token: ${quoted}), '')
    ELSE ${json} END`;
}
