/** Athena's interval units, coarsest first. All times are epoch milliseconds in UTC. */
export const TIME_UNITS = ["YEARS", "MONTHS", "WEEKS", "DAYS", "HOURS", "MINUTES", "SECONDS", "MILLIS"] as const;
export type TimeUnit = (typeof TIME_UNITS)[number];

export const HOUR = 3_600_000;
export const DAY = 24 * HOUR;

/** Of the units that have one length. */
export const UNIT_LENGTHS: Partial<Record<TimeUnit, number>> = {
  WEEKS: 7 * DAY,
  DAYS: DAY,
  HOURS: HOUR,
  MINUTES: 60_000,
  SECONDS: 1000,
  MILLIS: 1,
};

const monthStarts = new Map<number, number>();

/** As `Date.UTC`, which is slow and takes the years 0 to 99 for 1900 to 1999. Months count from 1. */
export function dayStart(year: number, month: number, day: number): number {
  const key = year * 12 + month;
  let start = monthStarts.get(key);
  if (start === undefined) {
    start = new Date(0).setUTCFullYear(year, month - 1, 1);
    monthStarts.set(key, start);
  }
  return start + (day - 1) * DAY;
}

export function daysIn(year: number, month: number): number {
  return (dayStart(year, month + 1, 1) - dayStart(year, month, 1)) / DAY;
}

/** The time of year, month, day, hour, minute and second, as far as given. Undefined for February 30 and its like. */
export function timeOfParts(parts: readonly number[]): number | undefined {
  // By index, since an array pattern would walk an iterator, and this runs for every partition.
  const { 0: year = Number.NaN, 1: month = 1, 2: day = 1, 3: hour = 0, 4: minute = 0, 5: second = 0 } = parts;
  const real = year >= 1 && year <= 9999 && month >= 1 && month <= 12 && day >= 1 && day <= daysIn(year, month);
  if (!(real && hour < 24 && minute < 60 && second < 60)) return undefined;
  return dayStart(year, month, day) + ((hour * 60 + minute) * 60 + second) * 1000;
}

/** The reverse of `timeOfParts`. */
export function partsOfTime(time: number): [number, number, number, number, number, number] {
  const date = new Date(time);
  const [year, month, day] = [date.getUTCFullYear(), date.getUTCMonth() + 1, date.getUTCDate()];
  return [year, month, day, date.getUTCHours(), date.getUTCMinutes(), date.getUTCSeconds()];
}

/** As in Java, a month after January 31 is the last day of February. */
export function addTime(time: number, amount: number, unit: TimeUnit): number {
  const length = UNIT_LENGTHS[unit];
  if (length) return time + amount * length;
  const [year, month, day] = partsOfTime(time);
  const target = month + amount * (unit === "YEARS" ? 12 : 1);
  return time - dayStart(year, month, day) + dayStart(year, target, Math.min(day, daysIn(year, target)));
}
