// Bytes that are not UTF-8, for which DuckDB raises an error and Athena gives U+FFFD. They are mended as `%E9` escapes.
import { VARCHAR } from "../types.ts";
import { template, type Value } from "../value.ts";

/** In these patterns `.` is a hexadecimal digit. */
const NEXT = "(?:%[89ab].)";
const START_OF_FOUR = `(?:%f0%[9ab].|%f[1-3]${NEXT}|%f4%8.)`;
const VALID = `(?:%c[2-9a-f]|%d.|%e0%[ab].|%ed%[89].|%e[1-9abcef]${NEXT}|${START_OF_FOUR}${NEXT})${NEXT}`;
/** Which bytes become one U+FFFD together. Athena's two decoders differ in that. */
const BROKEN_IN_URL = `%e0%[ab].|%e[1-9a-f]${NEXT}{1,2}|${START_OF_FOUR}${NEXT}?`;
const BROKEN_IN_BYTES = `%[cd].${NEXT}|%e.${NEXT}{1,2}|%f[0-7]${NEXT}{1,3}|%f[89ab]${NEXT}{1,4}|%f[cd]${NEXT}{1,5}`;

/** Brackets each valid character with `%<` and `%>`, which leaves an empty pair in place of anything broken. */
function decodeMended(escaped: string, broken: string): string {
  const marked = String.raw`regexp_replace(${escaped}, '(?i)(${VALID})|${broken}|%[89a-f].', '%<\1%>', 'g')`;
  return `url_decode(replace(replace(replace(${marked}, '%<%>', '%EF%BF%BD'), '%<', ''), '%>', ''))`;
}

/** For text in which every `%` starts an escape. */
export function percentDecoded(value: Value): Value {
  const mended = decodeMended("$1", BROKEN_IN_URL);
  return template(
    VARCHAR,
    `CASE WHEN NOT contains($1, '%') THEN $1 WHEN regexp_matches($1, '(?i)%[89a-f]') THEN ${mended} ELSE url_decode($1) END`,
    value,
  );
}

export function fromUtf8(bytes: Value): Value {
  const isBeyondAscii = String.raw`regexp_matches(CAST($1 AS VARCHAR), '\\x[89A-F]')`;
  const mended = decodeMended(String.raw`regexp_replace(hex($1), '..', '%\0', 'g')`, BROKEN_IN_BYTES);
  return template(VARCHAR, `CASE WHEN ${isBeyondAscii} THEN ${mended} ELSE decode($1) END`, bytes);
}
