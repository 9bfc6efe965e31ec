// Arithmetic on dates and times, their fields, and time zones.
import { sql } from "../../duckdb/sql.ts";
import { cast, unify } from "../casts/cast.ts";
import { precisionOf } from "../common-type.ts";
import { isOfKeys } from "../pruning.ts";
import { invalid, refused } from "../refusal.ts";
import { BIGINT, DATE, DOUBLE, formatType, MICROSECONDS, MILLISECONDS, TIMESTAMP, type Type } from "../types.ts";
import { checked, template, type Value } from "../value.ts";
import {
  atZone,
  clockOf,
  fromClock,
  hasRegion,
  offsetOf,
  onClock,
  onInstant,
  roundTime,
  UTC,
  zoneNamed,
  zoneOf,
} from "../zones.ts";
import { constantOf, fn, type Row } from "./row.ts";

const DAY_MS = 86_400_000;
const MILLISECONDS_IN = new Map(
  Object.entries({ millisecond: 1, second: 1000, minute: 60_000, hour: 3_600_000, day: DAY_MS, week: 7 * DAY_MS }),
);
const MONTHS_IN = new Map(Object.entries({ month: 1, quarter: 3, year: 12 }));
/** How much of `2026-03-14 09:26:53` a unit keeps, and what completes it. */
const TEXT_UP_TO = new Map(
  Object.entries({ year: [4, "-01-01"], month: [7, "-01"], day: [10, ""], hour: [13, ":00:00"] }),
);
const DAY_TO_SECOND: Type = { kind: "interval day to second" };

function unitOf(written: Value, time: Value) {
  const name = constantOf(written, "A unit of time").toLowerCase();
  const [milliseconds, months] = [MILLISECONDS_IN.get(name), MONTHS_IN.get(name)];
  const isPartOfDay = milliseconds !== undefined && milliseconds < DAY_MS;
  if (!(milliseconds ?? months) || (isPartOfDay && time.type.kind === "date")) {
    throw invalid(`${JSON.stringify(name)} is not a unit of a ${formatType(time.type)}`);
  }
  return { name, milliseconds, months, isPartOfDay };
}

/** DuckDB gives a timestamp for a date plus an interval. */
function shifted(time: Value, interval: Value, type = time.type): Value {
  return type.kind === "date"
    ? cast(template(TIMESTAMP, "($1 + $2)", time, interval), DATE)
    : template(type, "($1 + $2)", time, interval);
}

function plusInterval(time: Value, interval: Value): Value {
  if (interval.type.kind === "interval year to month") return onClock(time, false, (clock) => shifted(clock, interval));
  if (time.type.kind !== "date") {
    const precision = Math.max(MILLISECONDS, precisionOf(time.type));
    return onInstant(time, (instant) => shifted(instant, interval, { kind: "timestamp", precision }));
  }
  const message = "Cannot add hours, minutes or seconds to a date";
  if (typeof interval.constant !== "string") {
    return shifted(time, checked(interval.type, "$1", `epoch_ms($1) % ${DAY_MS} <> 0`, message, interval));
  }
  if (Number(interval.constant) % DAY_MS !== 0) throw invalid(message);
  return template(DATE, `($1 + (${Number(interval.constant) / DAY_MS}))`, time);
}

function negated(interval: Value): Value {
  return { ...template(interval.type, "(- $1)", interval), constant: interval.constant && String(-interval.constant) };
}

function dateAdd(written: Value, amount: Value, time: Value): Value {
  const { name, milliseconds = 0, months, isPartOfDay } = unitOf(written, time);
  const step = months ? `to_months(CAST($1 * ${months} AS INTEGER))` : `to_microseconds($1 * ${milliseconds * 1000})`;
  const interval = template(DAY_TO_SECOND, step, amount);
  // A step of quarters alone takes the first of a time that comes twice, whatever offset it started from.
  if (name === "quarter" && hasRegion(time)) return fromClock(shifted(clockOf(time), interval), zoneOf(time) as string);
  if (!isPartOfDay) return onClock(time, false, (clock) => shifted(clock, interval));
  return onInstant(time, (instant) => {
    const precision = precisionOf(instant.type);
    const exact = shifted(instant, interval, { kind: "timestamp", precision: milliseconds === 1 ? MILLISECONDS : 0 });
    return roundTime(exact, precision).sql === exact.sql
      ? { ...exact, type: instant.type }
      : roundTime(exact, precision);
  });
}

/** Whole units, where DuckDB's own date_diff counts the boundaries crossed. */
function dateDiff(written: Value, from: Value, to: Value): Value {
  const [start, end] = unify([from, to], "date_diff").values as [Value, Value];
  const { milliseconds, months, isPartOfDay } = unitOf(written, start);
  const zone = zoneOf(start);
  // Both are seen in the first one's zone, or in UTC if they are finer than milliseconds.
  const isFine = precisionOf(start.type) > MILLISECONDS;
  const seen = (time: Value) => {
    if (time.type.kind !== "timestamptz") return time;
    if (isFine || isPartOfDay || (milliseconds && !hasRegion(start))) return clockOf(atZone(time, UTC));
    if (zone !== undefined) return clockOf(atZone(time, zone));
    return template(TIMESTAMP, "make_timestamp(epoch_us($1) + $2 * 60000000)", time, offsetOf(start));
  };
  const [a, b] = [start, end].map((time) =>
    time.type.kind === "date" ? time : roundTime(seen(time), MILLISECONDS, "down"),
  ) as [Value, Value];
  if (months) return template(BIGINT, `(date_sub('month', $1, $2) // ${months})`, a, b);
  return template(BIGINT, `((epoch_ms($2) - epoch_ms($1)) // ${milliseconds})`, a, b);
}

function dateTrunc(written: Value, time: Value): Value {
  const { name, isPartOfDay } = unitOf(written, time);
  // The result is a date or a timestamp, by DuckDB's version.
  const cut = (clock: Value) =>
    template(clock.type, `TRY_CAST(date_trunc('${name}', $1) AS ${clock.type.kind.toUpperCase()})`, clock);
  const [length, rest] = TEXT_UP_TO.get(name) ?? [];
  // DuckDB 2.0 prunes on no filter that holds date_trunc.
  const cutAsText = (clock: Value) =>
    template(
      clock.type,
      `TRY_CAST(substr(TRY_CAST($1 AS VARCHAR), 1, ${length}) || '${rest}' AS ${clock.type.kind.toUpperCase()})`,
      clock,
    );
  return onClock(time, isPartOfDay, isOfKeys(time) && length ? cutAsText : cut);
}

function difference(later: Value, earlier: Value): Value {
  const [a, b] = unify([later, earlier], "-").values as [Value, Value];
  return template(
    DAY_TO_SECOND,
    "to_microseconds(CAST(floor((epoch_us($1) - epoch_us($2) + 500) / 1000) AS BIGINT) * 1000)",
    a,
    b,
  );
}

function scaledInterval(interval: Value, operator: string, factor: Value): Value {
  const scaled = (amount: string) => `CAST(trunc(${amount} ${operator} $2) AS BIGINT)`;
  const body =
    interval.type.kind === "interval day to second"
      ? `to_microseconds(${scaled("epoch_ms($1)")} * 1000)`
      : `to_months(CAST(${scaled("(year($1) * 12 + month($1))")} AS INTEGER))`;
  return template(interval.type, body, interval, factor);
}

/** Java rounds a half up, even below zero. */
function fromUnixTime(seconds: Value, zone: string): Value {
  const clock = template(TIMESTAMP, "make_timestamp(CAST(floor($1 * 1000 + 0.5) AS BIGINT) * 1000)", seconds);
  return atZone(fromClock(clock, UTC), zone);
}

function now(precision = MILLISECONDS): Value {
  if (precision > MICROSECONDS) throw refused("The current time finer than microseconds");
  return roundTime({ sql: sql`make_timestamp(epoch_ms(now()) * 1000)`, type: TIMESTAMP, uses: 0 }, precision);
}

const zoneIn = (value: Value) => zoneNamed(constantOf(value, "A time zone"));
const zoned = (time: Value) => cast(time, { kind: "timestamptz", precision: precisionOf(time.type) });
const digitsIn = (value: Value) => Number(constantOf(value, "A precision"));
const field = (names: string, body: string) =>
  fn(`${names}(datetime)`, ([time]) => template(BIGINT, body, clockOf(time)));

/** Athena divides the milliseconds and the rest apart, which can change the last digit. */
function unixTime(time: Value): Value {
  if (precisionOf(time.type) <= MILLISECONDS) return template(DOUBLE, "(epoch_us($1) / 1e6)", time);
  const rest = "((epoch_us($1) % 1000 + 1000) % 1000)";
  return template(DOUBLE, `((epoch_us($1) - ${rest}) / 1e6 + ${rest} / 1e6)`, time);
}

export const DATES: readonly Row[] = [
  fn("+(datetime, interval)", ([time, interval]) => plusInterval(time, interval)),
  fn("+(interval, datetime)", ([interval, time]) => plusInterval(time, interval)),
  fn("-(datetime, interval)", ([time, interval]) => plusInterval(time, negated(interval))),
  fn("-(datetime, datetime)", ([later, earlier]) => difference(later, earlier)),
  fn("+(interval, interval)", (args) => template(unify(args, "+").type, "($1 + $2)", ...args)),
  fn("-(interval, interval)", (args) => template(unify(args, "-").type, "($1 - $2)", ...args)),
  fn("-(interval)", ([interval]) => negated(interval)),
  fn("*(interval, double)", ([interval, factor]) => scaledInterval(interval, "*", factor)),
  fn("*(double, interval)", ([factor, interval]) => scaledInterval(interval, "*", factor)),
  fn("/(interval, double)", ([interval, factor]) => scaledInterval(interval, "/", factor)),
  fn("to_milliseconds(interval day to second): bigint", "epoch_ms($1)"),
  fn("date_add(varchar, bigint, datetime)", ([unit, amount, time]) => dateAdd(unit, amount, time)),
  fn("date_diff(varchar, datetime, datetime)", ([unit, from, to]) => dateDiff(unit, from, to)),
  fn("date_trunc(varchar, datetime)", ([unit, time]) => dateTrunc(unit, time)),
  fn("last_day_of_month(datetime)", ([time]) => template(DATE, "last_day($1)", clockOf(time))),
  fn("date(datetime)", ([time]) => cast(time, DATE)),
  fn("date(varchar)", ([value]) => cast(value, DATE)),
  field("year", "year($1)"),
  field("quarter", "quarter($1)"),
  field("month", "month($1)"),
  field("week|week_of_year", "week($1)"),
  field("year_of_week|yow", "isoyear($1)"),
  field("day|day_of_month", "day($1)"),
  field("day_of_week|dow", "isodow($1)"),
  field("day_of_year|doy", "dayofyear($1)"),
  field("hour", "hour($1)"),
  field("minute", "minute($1)"),
  field("second", "second($1)"),
  field("millisecond", "(millisecond($1) % 1000)"),
  fn("day(interval day to second): bigint", `(epoch_ms($1) // ${DAY_MS})`),
  fn("hour(interval day to second): bigint", "(epoch_ms($1) // 3600000 % 24)"),
  fn("minute(interval day to second): bigint", "(epoch_ms($1) // 60000 % 60)"),
  fn("second(interval day to second): bigint", "(epoch_ms($1) // 1000 % 60)"),
  fn("timezone_hour(datetime)", ([time]) => template(BIGINT, "($1 // 60)", offsetOf(zoned(time)))),
  fn("timezone_minute(datetime)", ([time]) => template(BIGINT, "($1 % 60)", offsetOf(zoned(time)))),
  fn("AT TIME ZONE|at_timezone(datetime, varchar)", ([time, zone]) => atZone(zoned(time), zoneIn(zone))),
  fn("with_timezone(datetime, varchar)", ([time, zone]) =>
    fromClock(cast(time, { kind: "timestamp", precision: precisionOf(time.type) }), zoneIn(zone)),
  ),
  fn("from_unixtime(double)", ([seconds]) => fromUnixTime(seconds, UTC)),
  fn("from_unixtime(double, varchar)", ([seconds, zone]) => fromUnixTime(seconds, zoneIn(zone))),
  fn("to_unixtime(datetime)", ([time]) => unixTime(time)),
  fn("current_date()", () => cast(now(), DATE)),
  fn("now|current_timestamp()", () => fromClock(now(), UTC)),
  fn("current_timestamp(integer)", ([digits]) => fromClock(now(digitsIn(digits)), UTC)),
  fn("localtimestamp()", () => now()),
  fn("localtimestamp(integer)", ([digits]) => now(digitsIn(digits))),
  fn("current_timezone(): varchar", "'UTC'"),
];
