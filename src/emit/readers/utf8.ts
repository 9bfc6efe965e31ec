import { type Sql, sql, text } from "../../duckdb/sql.ts";

// Patterns over a BLOB cast to text, in which each byte above 127 is written as `\xE9`.
const byte = (digits: string) => String.raw`\\x(?:${digits})`;
const TAIL = byte("[89AB].");
const START_OF_THREE = `${byte("E0")}${byte("[AB].")}|${byte("ED")}${byte("[89].")}|${byte("E[1-9A-CEF]")}${TAIL}`;
const START_OF_FOUR = `${byte("F0")}${byte("[9AB].")}|${byte("F4")}${byte("8.")}|${byte("F[1-3]")}${TAIL}`;
const CHARACTER = `(?:${byte("C[2-9A-F]|D.")}|${START_OF_THREE}|(?:${START_OF_FOUR})${TAIL})${TAIL}`;
/** What Java takes for one faulty character: the start of a longer one, an encoded surrogate, or a single byte. */
const FAULT = `${START_OF_THREE}|(?:${START_OF_FOUR}|${byte("ED")}${TAIL})(?:${TAIL})?|${byte("[89A-F].")}`;
const REPLACEMENT_CHARACTER = String.raw`\xEF\xBF\xBD`;

/** Bytes as UTF-8 text, with U+FFFD for each fault. */
export function decodeMending(bytes: Sql): Sql {
  // Characters come out between a LF and a CR, which the cast never leaves bare, and faults as just those two.
  const marked = sql`regexp_replace(${bytes}::VARCHAR, ${text(`((?:${CHARACTER})+)|${FAULT}`)}, ${text("\n\\1\r")}, 'g')`;
  const mended = sql`replace(replace(replace(${marked}, ${text("\n\r")}, ${text(REPLACEMENT_CHARACTER)}), chr(10), ''), chr(13), '')`;
  return sql`decode(${mended}::BLOB)`;
}

/** `decodeMending`, but quick for valid text. DuckDB 1.5 cannot bind it inside a lambda. */
export function decodeLeniently(bytes: Sql): Sql {
  return sql`coalesce(try(decode(${bytes})), ${decodeMending(bytes)})`;
}
