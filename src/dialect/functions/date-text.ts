// Dates and times to and from text.
import { join, type Sql, sql, text } from "../../duckdb/sql.ts";
import { cast } from "../casts/cast.ts";
import { offsetFromText } from "../casts/from-text.ts";
import { offsetText, timeText } from "../casts/to-text.ts";
import { integer } from "../literals.ts";
import { hasForm } from "../pruning.ts";
import { invalid, refused } from "../refusal.ts";
import { BIGINT, DATE, TIMESTAMP, VARCHAR } from "../types.ts";
import { apply, compose, fill, parsed, template, type Value } from "../value.ts";
import { clockOf, fromClock, fromOffset, offsetOf, UTC } from "../zones.ts";
import { jodaPattern, mysqlPattern, type Piece, type Reading } from "./date-patterns.ts";
import { constantOf, fn, type Row } from "./row.ts";

const OFFSET = String.raw`Z|[+-]\d\d(?::?\d\d)?`;

/** Athena rounds a plain timestamp to milliseconds before it prints it. */
function format(value: Value, pieces: readonly Piece[]): Value {
  if (pieces.length === 0) throw invalid("A date pattern cannot be empty");
  const hasOffset = pieces.some((piece) => piece.kind === "offset");
  if (hasOffset && value.type.kind === "timestamp") throw invalid("A timestamp with no time zone has no Z to print");
  const clock = value.type.kind === "timestamp" ? cast(value, TIMESTAMP) : clockOf(value);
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

function readingOf(piece: Piece): Reading {
  switch (piece.kind) {
    case "text":
      return { code: piece.text.replaceAll("%", "%%"), form: piece.text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&") };
    case "fraction": {
      const kept = Math.min(3, piece.mostRead);
      const dropped = piece.mostRead > kept ? String.raw`\d{0,${piece.mostRead - kept}}` : undefined;
      return { code: "%g", form: String.raw`\d{1,${kept}}`, dropped };
    }
    case "offset":
      return { code: "", form: "", dropped: `(?:${OFFSET})` };
    case "field":
      if (piece.read) return piece.read;
      throw refused(`Parsing with ${piece.written} in a date pattern`);
  }
}

const USUAL_WIDTHS: Readonly<Record<string, number>> = { "%Y": 4, "%m": 2, "%d": 2, "%H": 2, "%M": 2, "%S": 2 };

/** `____-__-__` for `%Y-%m-%d`, where a pattern has only full-width numbers and signs between them. */
function usualShape(pieces: readonly Piece[]): string | undefined {
  const parts = pieces.map((piece) => {
    if (piece.kind === "text") return /[%_]/.test(piece.text) ? undefined : piece.text;
    const width = USUAL_WIDTHS[readingOf(piece).code];
    return width ? "_".repeat(width) : undefined;
  });
  return parts.includes(undefined) || !parts.some((part) => part?.[0] !== "_") ? undefined : parts.join("");
}

/** strptime takes more than Athena does (other spacing, 'epoch'), so the text's form is checked first. */
function parseClock(value: Value, pieces: readonly Piece[]): Value {
  const readings = pieces.map(readingOf);
  const codes = readings.flatMap(({ code }, index) => (pieces[index]?.kind === "text" ? [] : code || []));
  const has = (code: string) => codes.includes(code);
  const namesDay = readings.some(({ code }, index) => code === "" && pieces[index]?.kind === "field");
  const isAmbiguous = has("%I") !== has("%p") || (has("%j") && (has("%m") || has("%b") || has("%d")));
  if (new Set(codes).size < codes.length || isAmbiguous || (namesDay && !has("%d")) || codes.length === 0) {
    throw refused("Parsing with a date pattern whose fields repeat or lack each other");
  }
  const groups = readings.filter((reading) => reading.dropped).length + 1;
  const form = `(${readings.map(({ form, dropped }) => form + (dropped ? `)${dropped}(` : "")).join("")})`;
  const kept = Array.from({ length: groups }, (_, group) => `\\${group + 1}`).join("");
  // With no year, Athena takes 1970 and DuckDB 1900.
  const hasYear = has("%Y") || has("%y");
  const pattern = text((hasYear ? "" : "%Y ") + readings.map((reading) => reading.code).join(""));

  const time = parsed(TIMESTAMP, value, "Invalid format", (given) =>
    compose(TIMESTAMP, [given], (input) => {
      const x = input.sql;
      const cleaned = groups === 1 ? x : sql`regexp_replace(${x}, ${text(`^${form}$`)}, ${text(kept)})`;
      const whole = hasYear ? cleaned : sql`'1970 ' || ${cleaned}`;
      return sql`CASE WHEN ${hasForm(input, form, usualShape(pieces))} THEN try_strptime(${whole}, ${pattern}) END`;
    }),
  );
  const first = readings.find((reading) => reading.firstYear)?.firstYear;
  if (first === undefined) return time;
  const shift = `CASE WHEN year($1) < ${first} THEN 100 WHEN year($1) >= ${first} + 100 THEN -100 ELSE 0 END`;
  return template(TIMESTAMP, `($1 + to_years(${shift}))`, time);
}

function parseZoned(value: Value, pieces: readonly Piece[]): Value {
  const clock = parseClock(value, pieces);
  const at = pieces.findIndex((piece) => piece.kind === "offset");
  if (at < 0) return fromClock(clock, UTC);
  const forms = pieces
    .map(readingOf)
    .map(({ form, dropped = "" }, index) => (index === at ? `(${dropped})` : form + dropped));
  const zone = apply(VARCHAR, [value], (x) => sql`regexp_extract(${x}, ${text(`^${forms.join("")}$`)}, 1)`);
  return fromOffset(clock, offsetFromText(zone));
}

const HOUR = String.raw`(?:2[0-3]|[01]?\d)`;
const ISO_DATE = String.raw`\d{4}(?:-\d\d?(?:-\d\d?)?)?`;
/** The time to the millisecond, then the offset. */
const ISO = String.raw`^(${ISO_DATE}(?:T${HOUR}(?::\d\d?(?::\d\d?(?:\.\d{1,3})?)?)?)?)`;
const ISO_WHOLE = String.raw`${ISO_DATE}(?:T(?:${HOUR}(?::\d\d?(?::\d\d?(?:\.\d{1,9})?)?)?)?(?:${OFFSET})?)?`;
const ISO_USUAL = String.raw`\d{4}-\d\d-\d\dT(?:[01]\d|2[0-3]):\d\d:\d\d(?:\.\d{1,3})?Z?`;
const ISO_DATES = "'%Y-%m-%d', '%Y-%m', '%Y'";
const ISO_FORMATS = `['%Y-%m-%dT%H:%M:%S.%g', '%Y-%m-%dT%H:%M:%S', '%Y-%m-%dT%H:%M', '%Y-%m-%dT%H', ${ISO_DATES}]`;

function fromIso(value: Value): Value {
  // DuckDB also reads the hour 24.
  const isUsual = "($1 LIKE '____-__-__T__:__:__Z' OR $1 LIKE '____-__-__T__:__:__.___Z') AND NOT contains($1, 'T24')";
  const attempt = `CASE WHEN ${isUsual} OR regexp_full_match($1, '${ISO_USUAL}') THEN TRY_CAST($1 AS TIMESTAMP)
 WHEN regexp_full_match($1, '${ISO_WHOLE}') THEN try_strptime(regexp_extract($1, '${ISO}', 1), ${ISO_FORMATS}) END`;
  const clock = parsed(TIMESTAMP, value, "Invalid ISO 8601 time", (given) => template(TIMESTAMP, attempt, given));
  const minutes = compose(BIGINT, [value], (given) => {
    const zone = template(VARCHAR, "regexp_extract($1, 'T.*([+-].*)', 1)", given);
    return sql`CASE WHEN ends_with(${given.sql}, 'Z') THEN 0 ELSE ${offsetFromText(zone).sql} END`;
  });
  return fromOffset(clock, minutes);
}

function fromIsoDate(value: Value): Value {
  return parsed(DATE, value, "Invalid ISO 8601 date", (given) => {
    const date = template(DATE, `TRY_CAST(try_strptime($1, [${ISO_DATES}]) AS DATE)`, given);
    return { ...date, sql: sql`CASE WHEN ${hasForm(given, ISO_DATE)} THEN ${date.sql} END` };
  });
}

function toIso(value: Value): Value {
  if (value.type.kind === "date") return cast(value, VARCHAR);
  const time = timeText(clockOf(value), "T");
  if (value.type.kind === "timestamp") return time;
  return template(VARCHAR, "($1 || $2)", time, offsetText(offsetOf(value), "Z", ":"));
}

const mysql = (pattern: Value) => mysqlPattern(constantOf(pattern, "A date pattern"));
const joda = (pattern: Value) => jodaPattern(constantOf(pattern, "A date pattern"));

export const DATE_TEXT: readonly Row[] = [
  fn("date_format(datetime, varchar)", ([time, pattern]) => format(time, mysql(pattern))),
  fn("format_datetime(datetime, varchar)", ([time, pattern]) => format(time, joda(pattern))),
  fn("date_parse(varchar, varchar)", ([value, pattern]) => parseClock(value, mysql(pattern))),
  fn("parse_datetime(varchar, varchar)", ([value, pattern]) => parseZoned(value, joda(pattern))),
  fn("from_iso8601_timestamp(varchar)", ([value]) => fromIso(value)),
  fn("from_iso8601_date(varchar)", ([value]) => fromIsoDate(value)),
  fn("to_iso8601(datetime)", ([value]) => toIso(value)),
];
