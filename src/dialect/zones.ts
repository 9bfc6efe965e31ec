// Time zones. A timestamp with a zone is a TIMESTAMPTZ, and is touched only in ways that ignore the session's zone.
import { sql, text } from "../duckdb/sql.ts";
import { precisionOf } from "./common-type.ts";
import { invalid, refused } from "./refusal.ts";
import { BIGINT, type Type } from "./types.ts";
import { apply, compose, template, type Value } from "./value.ts";

export const UTC = "UTC";
const OFFSET = /^(?:UTC|GMT)?([+-])(\d\d?)(?::?([0-5]\d))?$/i;
const MOST_OFFSET_MINUTES = 14 * 60;

/** The zone as Athena prints it: `UTC`, `+02:00` or `Europe/Helsinki`. */
export function zoneNamed(name: string): string {
  const [, sign, hours, minutes = "00"] = OFFSET.exec(name) ?? [];
  if (/^(Z|UT|(Etc\/)?(UTC|GMT))$/i.test(name) || (hours && +hours + +minutes === 0)) return UTC;
  if (hours && +hours * 60 + +minutes <= MOST_OFFSET_MINUTES) return `${sign}${hours.padStart(2, "0")}:${minutes}`;
  // The sign of these is the other way round.
  const [, west, distance] = /^Etc\/GMT([+-])(\d\d?)$/.exec(name) ?? [];
  if (west) return zoneNamed(`${west === "+" ? "-" : "+"}${distance}`);
  if (!isRegion(name)) throw invalid(`${JSON.stringify(name)} is not a time zone; give one such as 'Europe/Paris'`);
  return name;
}

function isRegion(name: string): boolean {
  try {
    // ICU also knows abbreviations such as PST, which Athena does not.
    return /\/|^[CEMW]ET$|\d/.test(name) && Boolean(new Intl.DateTimeFormat("en", { timeZone: name }));
  } catch {
    return false;
  }
}

/** Minutes east of UTC, for a zone where that never changes. */
export function fixedOffset(zone: string): number | undefined {
  const [, sign, hours, minutes] = OFFSET.exec(zone) ?? [];
  if (zone === UTC) return 0;
  return (sign && (sign === "-" ? -1 : 1) * (Number(hours) * 60 + Number(minutes))) || undefined;
}

export const zoneOf = ({ type }: Value): string | undefined => (type.kind === "timestamptz" ? type.zone : UTC);

/** Whether the value's distance from UTC changes with the season. */
export function hasRegion(value: Value): boolean {
  const zone = zoneOf(value);
  return zone !== undefined && fixedOffset(zone) === undefined;
}

const clockType = (value: Value): Type => ({ kind: "timestamp", precision: precisionOf(value.type) });
const shift = (minutes: number) => (minutes === 0 ? sql`` : sql` + ${minutes * 60_000_000}`);

/** What a clock shows in the value's own zone. A date or a plain timestamp is its own clock. */
export function clockOf(value: Value): Value {
  if (value.type.kind !== "timestamptz") return value;
  if (value.clock) return value.clock;
  const { zone } = value.type;
  if (value.constant === null) return template(clockType(value), "NULL::TIMESTAMP");
  if (zone === undefined) {
    throw refused("The local time of a value whose zone varies by row", "put AT TIME ZONE 'UTC' after the value");
  }
  const offset = fixedOffset(zone);
  return apply(clockType(value), [value], (instant) =>
    offset === undefined
      ? sql`timezone(${text(zone)}, ${instant})`
      : sql`make_timestamp(epoch_us(${instant})${shift(offset)})`,
  );
}

/** The same instant in another zone. */
export function atZone(value: Value, zone: string): Value {
  const type: Type = { kind: "timestamptz", precision: precisionOf(value.type), zone };
  return { ...value, type, constant: undefined, clock: zone === zoneOf(value) ? value.clock : undefined };
}

/** The instant at which a clock in that zone shows this time. */
export function fromClock(clock: Value, zone: string): Value {
  const type: Type = { kind: "timestamptz", precision: precisionOf(clock.type), zone };
  const offset = fixedOffset(zone);
  if (offset !== undefined) {
    return { ...apply(type, [clock], (time) => sql`make_timestamptz(epoch_us(${time})${shift(-offset)})`), clock };
  }
  // When clocks go back a time comes twice. Athena takes the first and DuckDB the second, so try the day before's offset.
  return apply(type, [clock], (time) => {
    const dayBefore = sql`timezone(${text(zone)}, ${time} - INTERVAL 1 DAY)`;
    const first = sql`make_timestamptz(epoch_us(${dayBefore}) + 86400000000)`;
    return sql`CASE WHEN timezone(${text(zone)}, ${first}) = ${time} THEN ${first} ELSE timezone(${text(zone)}, ${time}) END`;
  });
}

/** The instant of a clock time that is this many minutes ahead of UTC. */
export function fromOffset(clock: Value, minutes: Value): Value {
  const type: Type = { kind: "timestamptz", precision: precisionOf(clock.type) };
  return { ...template(type, "make_timestamptz(epoch_us($1) - $2 * 60000000::BIGINT)", clock, minutes), clock };
}

/** How many minutes the value's clock is ahead of UTC. */
export function offsetOf(value: Value): Value {
  const fixed = fixedOffset(zoneOf(value) ?? "");
  if (fixed !== undefined) return template(BIGINT, `CASE WHEN $1 IS NOT NULL THEN (${fixed})::BIGINT END`, value);
  return template(BIGINT, "((epoch_us($1) - epoch_us($2)) // 60000000)", clockOf(value), value);
}

/** Changes the time on the clock. `keepsOffset` is for changes of less than a day, which ignore the seasons. */
export function onClock(value: Value, keepsOffset: boolean, change: (clock: Value) => Value): Value {
  if (value.type.kind !== "timestamptz") return change(value);
  const { zone } = value.type;
  const clock = change(clockOf(value));
  if (zone === undefined) return fromOffset(clock, offsetOf(value));
  if (!hasRegion(value)) return fromClock(clock, zone);
  if (keepsOffset) return atZone(fromOffset(clock, offsetOf(value)), zone);
  // Of a time that comes twice, Athena takes the one with the offset that the value had.
  return compose({ ...value.type, precision: precisionOf(clock.type) }, [clock, offsetOf(value)], (time, minutes) => {
    const kept = fromOffset(time, minutes).sql;
    return sql`CASE WHEN timezone(${text(zone)}, ${kept}) = ${time.sql} THEN ${kept} ELSE ${fromClock(time, zone).sql} END`;
  });
}

/** Changes the instant, by a step that is the same in every zone. `change` is given and gives a plain timestamp. */
export function onInstant(value: Value, change: (time: Value) => Value): Value {
  if (value.type.kind !== "timestamptz") return change(value);
  const { zone } = value.type;
  const inUtc = fromClock(change(clockOf(atZone(value, UTC))), UTC);
  if (zone !== undefined) return atZone(inUtc, zone);
  const type: Type = { kind: "timestamptz", precision: precisionOf(inUtc.type) };
  return { ...inUtc, type, clock: value.clock && change(value.clock) };
}

/** Rounds to so many digits of a second. */
export function roundTime(time: Value, precision: number, way: "half up" | "down" = "half up"): Value {
  const type: Type = { kind: "timestamp", precision };
  if (precisionOf(time.type) <= precision) return { ...time, type };
  const step = 10 ** (6 - precision);
  const raised = template(BIGINT, `(epoch_us($1) + ${way === "down" ? 0 : step / 2})`, time);
  return template(type, `make_timestamp($1 - ($1 % ${step} + ${step}) % ${step})`, raised);
}
