import { firstIndex } from "../model/path-order.ts";
import { addTime, dayStart, TIME_UNITS, type TimeUnit, UNIT_LENGTHS } from "./calendar.ts";
import type { DatePattern } from "./date-pattern.ts";
import { boundsOf, type KeySettings, wholeNumber } from "./domain.ts";

/** The times that a date projection steps through, in order. */
export interface DateGrid {
  readonly size: number;
  at(index: number): number;
  /** The index of the first time at or after this one; `size` if there is none. */
  indexFrom(time: number): number;
}

const NOW = /^\s*NOW\s*(?:([+-])\s*(\d+)\s*(YEAR|MONTH|WEEK|DAY|HOUR|MINUTE|SECOND)S?\s*)?$/i;
const [EARLIEST, LATEST] = [dayStart(1, 1, 1), dayStart(10_000, 1, 1) - 1];

/** How far from the present a bound such as `NOW-3DAYS` lies. Undefined for a fixed one. */
export function nowOffset(bound: string): { amount: number; unit: TimeUnit } | undefined {
  const [found, sign = "+", amount = "0", unit = "DAY"] = NOW.exec(bound) ?? [];
  return found ? { amount: Number(sign + amount), unit: `${unit.toUpperCase()}S` as TimeUnit } : undefined;
}

/** A bound, cut down to the format's precision as Athena does, by printing it and reading it back. */
function boundOf(text: string, pattern: DatePattern, now: number, settings: KeySettings): number {
  const relative = nowOffset(text);
  let literal = text;
  if (relative) {
    const time = addTime(now, relative.amount, relative.unit);
    if (!(time >= EARLIEST && time <= LATEST)) {
      throw settings.invalid("range", `has the bound ${JSON.stringify(text)}; keep it within the years 1 to 9999`);
    }
    literal = pattern.print(time);
  }
  const time = pattern.read(literal) ?? pattern.read(literal.trim());
  if (time !== undefined) return time;
  throw settings.invalid(
    "range",
    `has the bound ${JSON.stringify(text)}, which does not fit the format; ` +
      `give one such as "${pattern.print(now)}", "NOW" or "NOW-3DAYS"`,
  );
}

function unitOf(settings: KeySettings, pattern: DatePattern): TimeUnit {
  const given = settings.optional("interval.unit")?.trim();
  const name = given?.toUpperCase().replace("MILLISECONDS", "MILLIS");
  if (!name && TIME_UNITS.indexOf(pattern.unit) <= TIME_UNITS.indexOf("DAYS")) return pattern.unit;
  const unit = TIME_UNITS.find((known) => known === name);
  if (unit) return unit;
  const fault = given ? `is ${JSON.stringify(given)}` : "is needed for a format finer than a day";
  throw settings.invalid("interval.unit", `${fault}; give one of ${TIME_UNITS.join(", ")}`);
}

/** The grid hangs on the lower bound. Bounds that NOW has put in the wrong order give an empty one. */
export function dateGrid(settings: KeySettings, pattern: DatePattern, now: number): DateGrid {
  const bounds = boundsOf(settings, `${pattern.print(dayStart(2024, 1, 1))},NOW`);
  const [first, last] = bounds.map((bound) => boundOf(bound, pattern, now, settings)) as [number, number];
  if (first > last && !bounds.some((bound) => NOW.test(bound))) {
    throw settings.invalid("range", `runs backwards (${bounds.join(" to ")}); give the lower bound first`);
  }
  const unit = unitOf(settings, pattern);
  const interval = Number(wholeNumber(settings, "interval", 1n, 2n ** 31n - 1n) ?? 1n);

  const step = interval * (UNIT_LENGTHS[unit] ?? 0);
  if (step > 0) {
    const size = Math.max(Math.floor((last - first) / step) + 1, 0);
    return {
      size,
      at: (index) => first + index * step,
      indexFrom: (time) => Math.min(Math.max(Math.ceil((time - first) / step), 0), size),
    };
  }
  // Each is added to the one before, so a day that a short month has clamped stays clamped.
  const times: number[] = [];
  for (let time = first; time <= last; time = addTime(time, interval, unit)) times.push(time);
  const at = (index: number) => times[index] as number;
  return { size: times.length, at, indexFrom: (time) => firstIndex(times.length, (index) => at(index) >= time) };
}
