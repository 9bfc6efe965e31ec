// Dates and times in the forms of ISO 8601.
import { sql } from "../../duckdb/sql.ts";
import { cast } from "../casts/cast.ts";
import { offsetFromText } from "../casts/from-text.ts";
import {
  DAY_FORMAT,
  digitsGlob,
  fullWidthTime,
  offsetAtEnd,
  offsetGlob,
  parsed,
  type Shortcut,
} from "../casts/parsed.ts";
import { offsetText, timeText } from "../casts/to-text.ts";
import { hasForm } from "../pruning.ts";
import { BIGINT, DATE, MICROSECONDS, MILLISECONDS, TIMESTAMP, VARCHAR } from "../types.ts";
import { apply, compose, template, type Value } from "../value.ts";
import { clockOf, fromOffset, offsetOf, roundTime } from "../zones.ts";
import { OFFSET } from "./date-patterns.ts";
import { fn, type Row } from "./row.ts";

const CALENDAR_DATE = String.raw`\d{1,4}(?:-\d\d?(?:-\d\d?)?)?`;
/** By its day of the year, or by its week. */
const COUNTED_DATE = String.raw`\d{4}-(?:\d{3}|[Ww]\d\d?(?:-\d)?)`;
const COUNTED_FORMATS = "['%Y-%j', '%G-W%V-%u', '%G-W%V']";
const TIME = String.raw`(?:2[0-3]|[01]?\d)(?::\d\d?(?::\d\d?(?:[.,]\d{1,9})?)?)?`;
const TIME_FORMATS = "['%H:%M:%S.%g', '%H:%M:%S', '%H:%M', '%H']";
/** What DuckDB's cast reads as Athena does, but for the digits after the milliseconds. */
const CASTABLE = String.raw`\d{4}-\d\d-\d\dT(?:[01]\d|2[0-3]):\d\d:\d\d(?:\.\d{1,9})?Z?`;

/** Seconds, milliseconds or microseconds, and then `Z`, an offset or nothing. */
function usualTimes(input: Value): Shortcut[] {
  const seconds = `${DAY_FORMAT}T%H:%M:%S`;
  return ["Z", offsetGlob(":"), ""].flatMap((zone) => [
    ...[seconds, `${seconds}.%g`].map((format) =>
      zone === "Z" ? fullWidthTime(input, TIMESTAMP, `${format}Z`) : fullWidthTime(input, TIMESTAMP, format, zone),
    ),
    fullWidthTime(input, TIMESTAMP, `${seconds}.%g`, digitsGlob(MICROSECONDS - MILLISECONDS) + zone),
  ]);
}

/** NULL for text that is no date. */
function isoDate(value: Value): Value {
  return compose(DATE, [value], (given) => {
    const calendar = template(TIMESTAMP, "try_strptime($1, ['%Y-%m-%d', '%Y-%m', '%Y'])", given);
    // DuckDB runs on into the next year from a day 366 or a week 53. A week is in the year of its Thursday.
    const thursday = String.raw`regexp_extract(replace($1, 'w', 'W'), '^\d+-W\d+') || '-4'`;
    const anchor = `coalesce(try_strptime($1, '%Y-%j'), try_strptime(${thursday}, '%G-W%V-%u'))`;
    const isInYear = `substr(TRY_CAST(${anchor} AS VARCHAR), 1, 4) = substr($1, 1, 4)`;
    const body = `CASE WHEN ${isInYear} THEN try_strptime(replace($1, 'w', 'W'), ${COUNTED_FORMATS}) END`;
    const counted = template(TIMESTAMP, body, given);
    return sql`TRY_CAST(CASE WHEN ${hasForm(given, CALENDAR_DATE)} THEN ${calendar.sql} WHEN ${hasForm(given, COUNTED_DATE)} THEN ${counted.sql} END AS DATE)`;
  });
}

/** NULL for text that is no time. Digits after the milliseconds are dropped. */
function isoClock(value: Value): Value {
  return compose(TIMESTAMP, [value], (given) => {
    const date = isoDate(template(VARCHAR, "regexp_extract($1, '^[^Tt]*')", given));
    const written = String.raw`replace(regexp_extract($1, '[Tt]([\d:]+(?:[.,]\d{1,3})?)', 1), ',', '.')`;
    const time = `CAST(try_strptime(coalesce(nullif(${written}, ''), '0'), ${TIME_FORMATS}) AS TIME)`;
    const precise = template({ kind: "timestamp", precision: MICROSECONDS }, "TRY_CAST($1 AS TIMESTAMP)", given);
    const isOther = `regexp_full_match($1, '[^Tt]*(?:[Tt](?:${TIME})?(?:${OFFSET})?)?')`;
    const body = `CASE WHEN regexp_full_match($1, '${CASTABLE}') THEN $3 WHEN ${isOther} THEN $2 + ${time} END`;
    return template(TIMESTAMP, body, given, date, roundTime(precise, MILLISECONDS, "down")).sql;
  });
}

function fromIso(value: Value): Value {
  const minutes = compose(BIGINT, [value], (given) => {
    const zone = apply(VARCHAR, [given], (x) => offsetAtEnd(x, sql`regexp_extract(${x}, '[Tt].*([+-].*)', 1)`));
    return sql`CASE WHEN ends_with(${given.sql}, 'Z') THEN 0 ELSE ${offsetFromText(zone).sql} END`;
  });
  return fromOffset(parsed(TIMESTAMP, value, "Invalid ISO 8601 time", isoClock, usualTimes), minutes);
}

function toIso(value: Value): Value {
  if (value.type.kind === "date") return cast(value, VARCHAR);
  const time = timeText(clockOf(value), "T");
  if (value.type.kind === "timestamp") return time;
  return template(VARCHAR, "($1 || $2)", time, offsetText(offsetOf(value), "Z", ":"));
}

export const ISO_TIMES: readonly Row[] = [
  fn("from_iso8601_timestamp(varchar)", ([value]) => fromIso(value)),
  fn("from_iso8601_date(varchar)", ([value]) =>
    parsed(DATE, value, "Invalid ISO 8601 date", isoDate, (input) => [fullWidthTime(input, DATE, DAY_FORMAT)]),
  ),
  fn("to_iso8601(datetime)", ([value]) => toIso(value)),
];
