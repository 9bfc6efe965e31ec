// DuckDB parses a number with a fraction into a double and prints it anew, so `19.90` becomes `19.9` and long decimals
// lose digits. Where that would show, the document is taken apart again with such numbers hidden in strings, between
// two code points that Unicode keeps for a program's own use.
import { type Sql, sql, text } from "../../duckdb/sql.ts";
import { type ColumnType, containsType, isText } from "../../model/columns.ts";
import { rarely } from "./expressions.ts";
import { STRING_BODY } from "./loose-json.ts";
import { opensWithDigit } from "./scalars.ts";

const [OPEN, CLOSE] = ["\ufdd0", "\ufdd1"];

/** A double holds this many decimal digits. */
const DOUBLE_DIGITS = 15;

/** Numbers that DuckDB may print otherwise: with an exponent, with a last zero, tiny, or long. */
const RESPELT = String.raw`-?(?:\d+(?:(?:\.\d+)?[eE][+-]?\d+|\.\d+0|\.0{5}\d+|\.\d{9,})|\d{8,}\.\d+)\b`;

/** A fraction as DuckDB prints it, alone or inside an object or array. */
const FRACTION = String.raw`^-?\d+(?:e|\.\d+(?:e|$))|(?:":|[,\[])-?\d+[.e]`;

function showsSpelling(type: ColumnType): boolean {
  return isText(type) || type.kind === "bigint" || (type.kind === "decimal" && type.precision > DOUBLE_DIGITS);
}

/** The `member` at `place` in `document`. If it is a number, it is as written; numbers inside it are hidden. */
export function memberAsWritten(member: Sql, type: ColumnType, document: Sql, place: Sql): Sql {
  if (!containsType(type, showsSpelling)) return member;
  const again = rarely(document, sql`whole`, (whole) => {
    const hasRespelt = sql`regexp_matches(${whole}, ${text(String.raw`[:,\[]\s*${RESPELT}`)})`;
    return sql`CASE WHEN ${hasRespelt} THEN ${bare(sql`json_extract_string(${hideNumbers(whole)}, '$.*')[${place}]`)} END`;
  });
  return sql`CASE WHEN ${holdsFraction(member, type)} THEN coalesce(${again}, ${member}) ELSE ${member} END`;
}

/** The texts at `path` in part of a member: numbers as written, and objects and arrays with theirs still hidden. */
export function textsAsWritten(json: Sql, path: string): Sql {
  const texts = sql`json_extract_string(${json}, ${text(path)})`;
  return sql`CASE WHEN contains(${json}, ${text(OPEN)}) THEN list_transform(${texts}, lambda hidden: ${bare(sql`hidden`)}) ELSE ${texts} END`;
}

/** An object or array that is wanted as text, with its numbers as written. */
export function showNumbers(json: Sql): Sql {
  const shown = sql`replace(replace(${json}, ${text(`"${OPEN}`)}, ''), ${text(`${CLOSE}"`)}, '')`;
  return sql`CASE WHEN contains(${json}, ${text(OPEN)}) THEN ${shown} ELSE ${json} END`;
}

function hideNumbers(json: Sql): Sql {
  // One replacement serves strings and numbers alike, so each string is left with an empty pair of marks.
  const marked = sql`regexp_replace(${json}, ${text(`"(${STRING_BODY})"|(${RESPELT})`)}, ${text(`"\\1${OPEN}\\2${CLOSE}"`)}, 'g')`;
  return sql`replace(${marked}, ${text(OPEN + CLOSE)}, '')`;
}

function bare(value: Sql): Sql {
  return sql`trim(${value}, ${text(OPEN + CLOSE)})`;
}

function holdsFraction(member: Sql, type: ColumnType): Sql {
  if (type.kind === "bigint") return sql`strlen(${member}) > ${DOUBLE_DIGITS} AND contains(${member}, '.')`;
  const search = sql`regexp_matches(${member}, ${text(FRACTION)})`;
  return isText(type) ? sql`(${opensWithDigit(member)} OR ${member} ^@ '{' OR ${member} ^@ '[') AND ${search}` : search;
}
