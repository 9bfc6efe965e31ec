// Dates and times as text of a given pattern.
import { join, type Sql, sql, text } from "../../duckdb/sql.ts";

import { offsetText } from "../casts/to-text.ts";
import { integer } from "../literals.ts";
import { invalid } from "../refusal.ts";
import { MILLISECONDS, VARCHAR } from "../types.ts";
import { compose, fill, type Value } from "../value.ts";
import { clockOf, offsetOf, roundTime } from "../zones.ts";
import { parseClock, parseZoned } from "./date-parsing.ts";
import { jodaPattern, mysqlPattern, type Piece } from "./date-patterns.ts";
import { constantOf, fn, type Row } from "./row.ts";

/** Athena rounds a time to milliseconds before it prints it. */
function format(value: Value, pieces: readonly Piece[]): Value {
  if (pieces.length === 0) throw invalid("A date pattern cannot be empty");
  const hasOffset = pieces.some((piece) => piece.kind === "offset");
  if (hasOffset && value.type.kind === "timestamp") throw invalid("A timestamp with no time zone has no Z to print");
  const clock = roundTime(clockOf(value), MILLISECONDS);
  return compose(VARCHAR, [clock, hasOffset ? offsetOf(value) : integer("0")], (time, offset) => {
    const parts: Sql[] = [];
    let codes = "";
    const flush = () => codes && parts.push(sql`strftime(${time.sql}, ${text(codes)})`);
    for (const piece of pieces) {
      const printed = printing(piece, time, offset);
      if ("codes" in printed) codes += printed.codes;
      else {
        flush();
        codes = "";
        parts.push(printed.sql);
      }
    }
    flush();
    return sql`(${join(parts, " || ")})`;
  });
}

function printing(piece: Piece, time: Value, offset: Value): { codes: string } | { sql: Sql } {
  switch (piece.kind) {
    case "text":
      return { codes: piece.text.replaceAll("%", "%%") };
    case "field":
      if (piece.print.startsWith("%")) return { codes: piece.print };
      return { sql: fill(piece.print, [time.sql]) };
    case "fraction":
      if (piece.digits >= 3) return { codes: `%g${"0".repeat(piece.digits - 3)}` };
      return { sql: sql`left(strftime(${time.sql}, '%g'), ${piece.digits})` };
    case "offset":
      return offsetText(offset, `+00${piece.separator}00`, piece.separator);
  }
}

const mysql = (pattern: Value) => mysqlPattern(constantOf(pattern, "A date pattern"));
const joda = (pattern: Value) => jodaPattern(constantOf(pattern, "A date pattern"));

export const DATE_TEXT: readonly Row[] = [
  fn("date_format(datetime, varchar)", ([time, pattern]) => format(time, mysql(pattern))),
  fn("format_datetime(datetime, varchar)", ([time, pattern]) => format(time, joda(pattern))),
  fn("date_parse(varchar, varchar)", ([value, pattern]) => parseClock(value, mysql(pattern))),
  fn("parse_datetime(varchar, varchar)", ([value, pattern]) => parseZoned(value, joda(pattern))),
];
