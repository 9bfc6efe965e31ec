// Dates and times in the forms of ISO 8601.
import { sql } from "../../duckdb/sql.ts";
import { cast } from "../casts/cast.ts";
import { offsetFromText } from "../casts/from-text.ts";
import { offsetText, timeText } from "../casts/to-text.ts";
import { hasForm } from "../pruning.ts";
import { BIGINT, DATE, TIMESTAMP, VARCHAR } from "../types.ts";
import { compose, parsed, template, type Value } from "../value.ts";
import { clockOf, fromOffset, offsetOf } from "../zones.ts";
import { OFFSET } from "./date-patterns.ts";
import { fn, type Row } from "./row.ts";

const CALENDAR_DATE = String.raw`\d{1,4}(?:-\d\d?(?:-\d\d?)?)?`;
/** By its day of the year, or by its week. */
const COUNTED_DATE = String.raw`\d{4}-(?:\d{3}|[Ww]\d\d?(?:-\d)?)`;
const COUNTED_FORMATS = "['%Y-%j', '%G-W%V-%u', '%G-W%V']";
const TIME = String.raw`(?:2[0-3]|[01]?\d)(?::\d\d?(?::\d\d?(?:[.,]\d{1,9})?)?)?`;
const TIME_FORMATS = "['%H:%M:%S.%g', '%H:%M:%S', '%H:%M', '%H']";
/** What DuckDB's cast reads as Athena does. */
const USUAL = String.raw`\d{4}-\d\d-\d\dT(?:[01]\d|2[0-3]):\d\d:\d\d(?:\.\d{1,3})?Z?`;

/** The commonest of those, by GLOB, which is quicker. The cast checks the date's inner digits, but reads the hour 24. */
const IS_COMMONEST = ["Z", ".[0-9][0-9][0-9]Z"].map(
  (end) => `$1 GLOB '[0-9]???-??-?[0-9]T[0-2][0-9]:[0-9][0-9]:[0-9][0-9]${end}' AND NOT contains($1, 'T24')`,
);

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
    const tests = [...IS_COMMONEST, `regexp_full_match($1, '${USUAL}')`];
    const usualArms = tests.map((test) => `WHEN ${test} THEN TRY_CAST($1 AS TIMESTAMP)`);
    const isOther = `regexp_full_match($1, '[^Tt]*(?:[Tt](?:${TIME})?(?:${OFFSET})?)?')`;
    const body = `CASE ${usualArms.join(" ")} WHEN ${isOther} THEN $2 + ${time} END`;
    return template(TIMESTAMP, body, given, date).sql;
  });
}

function fromIso(value: Value): Value {
  const minutes = compose(BIGINT, [value], (given) => {
    const zone = template(VARCHAR, "regexp_extract($1, '[Tt].*([+-].*)', 1)", given);
    return sql`CASE WHEN ends_with(${given.sql}, 'Z') THEN 0 ELSE ${offsetFromText(zone).sql} END`;
  });
  return fromOffset(parsed(TIMESTAMP, value, "Invalid ISO 8601 time", isoClock), minutes);
}

function toIso(value: Value): Value {
  if (value.type.kind === "date") return cast(value, VARCHAR);
  const time = timeText(clockOf(value), "T");
  if (value.type.kind === "timestamp") return time;
  return template(VARCHAR, "($1 || $2)", time, offsetText(offsetOf(value), "Z", ":"));
}

export const ISO_TIMES: readonly Row[] = [
  fn("from_iso8601_timestamp(varchar)", ([value]) => fromIso(value)),
  fn("from_iso8601_date(varchar)", ([value]) => parsed(DATE, value, "Invalid ISO 8601 date", isoDate)),
  fn("to_iso8601(datetime)", ([value]) => toIso(value)),
];
