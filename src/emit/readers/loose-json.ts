// OpenX reads far more than JSON: names and values without quotes, single quotes, comments, `=` and `;`, unknown
// escapes, raw tabs, half an emoji. DuckDB's parser takes none of it, so such a line is rewritten as JSON first.
import { type Sql, sql, text } from "../../duckdb/sql.ts";

const raw = String.raw;

export const STRING_BODY = raw`(?:[^"\\]|\\.)*`;
const STRING = raw`"${STRING_BODY}"|'(?:[^'\\]|\\.)*'`;
const COMMENT = raw`/\*.*?\*/|(?:#|//).*`;
const WORD_END = raw` \t\f{}\[\]/\\:,=;#`;
/** A word takes the sign after it, which tells a name from a value. */
const WORD = raw`[^${WORD_END}"'][^${WORD_END}]*(?:[ \t]*(?::|=>?))?`;
/** Brackets and separators come as one token, in which the items left out of an array can be seen. */
const PUNCTUATION = raw`(?:[ \t{}\[\],;:]|=>?)+`;
const TOKEN = `${STRING}|${COMMENT}|${PUNCTUATION}|${WORD}|.+`;
const JSON_WORD = raw`true|false|null|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:e[+-]?\d+)?`;

/** What OpenX reads in `line`, as JSON. What it cannot read stays malformed. */
export function asStrictJson(line: Sql): Sql {
  const is = (pattern: string) => sql`regexp_full_match(token, ${text(pattern)})`;
  const signs = sql`translate(replace(token, '=>', ':'), ${text("=; \t")}, ':,')`;
  const withNulls = sql`replace(replace(replace(replace(${signs}, '[,', '[null,'), ',,', ',null,'), ',,', ',null,'), ',]', ',null]')`;
  const name = sql`to_json(rtrim(regexp_replace(token, '(:|=>?)$', ''), ${text(" \t")}))::VARCHAR || ':'`;
  return sql`array_to_string(list_transform(regexp_extract_all(${line}, ${text(TOKEN)}), lambda token: CASE
      WHEN ${is(PUNCTUATION)} THEN ${withNulls}
      WHEN ${is(raw`"[^"\\\x00-\x1f]*"`)} THEN token
      WHEN ${is(STRING)} THEN ${strictString(sql`token[2:-2]`)}
      WHEN ${is(COMMENT)} THEN ' '
      WHEN NOT ${is(WORD)} THEN token
      WHEN regexp_matches(token, '(:|=>?)$') THEN ${name}
      WHEN ${is(`(?i)${JSON_WORD}`)} THEN lower(token) || ' '
      ELSE to_json(token)::VARCHAR END), '')`;
}

/** The text between a string's quotes as a JSON string. A backslash that stays waits as a LF, which no line holds. */
function strictString(body: Sql): Sql {
  const steps: readonly (readonly [pattern: string, replacement: string])[] = [
    [raw`\\\\`, "\n\n"],
    [raw`\\(u[dD][89abAB]\w\w)\\(u[dD][c-fC-F]\w\w)`, "\n\\1\n\\2"],
    // Java writes half of a surrogate pair as a question mark.
    [raw`\\u[dD][89a-fA-F][[:xdigit:]]{2}`, "?"],
    [raw`\\([bfnrtu])`, "\n\\1"],
    [raw`\\a`, "\nu0007"],
    [raw`\\v`, "\nt"],
    // Any other escaped character is itself, so `\x22` is `x22`.
    [raw`\\`, ""],
  ];
  const mended = steps.reduce(
    (value, [pattern, replacement]) => sql`regexp_replace(${value}, ${text(pattern)}, ${text(replacement)}, 'g')`,
    body,
  );
  return sql`replace(to_json(${mended})::VARCHAR, ${text("\\n")}, ${text("\\")})`;
}
