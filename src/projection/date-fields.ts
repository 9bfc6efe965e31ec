import { DAY, dayStart, type TimeUnit } from "./calendar.ts";

export type FieldName = keyof typeof VALUES;

/** One run of pattern letters, such as `MM`. */
export interface DateField {
  readonly name: FieldName;
  readonly unit: TimeUnit;
  /** A regular expression for its text, and that text's least and greatest length. */
  readonly source: string;
  readonly widths: readonly [number, number];
  /** Whether its texts sort as its values do. */
  readonly sorts: boolean;
  print(date: Date): string;
  read(text: string): number;
}

const MONTHS = "January February March April May June July August September October November December".split(" ");
const WEEKDAYS = "Sunday Monday Tuesday Wednesday Thursday Friday Saturday".split(" ");

const dayOfYear = (date: Date) => Math.floor((date.getTime() - dayStart(date.getUTCFullYear(), 1, 1)) / DAY) + 1;
/** Java's English weeks start on Sunday, and week 1 holds January 1. So a week's Saturday decides its year. */
const saturday = (date: Date) => new Date(date.getTime() + (6 - date.getUTCDay()) * DAY);

/** Each field's unit, and its value at a time. */
const VALUES = {
  year: ["YEARS", (date) => date.getUTCFullYear()],
  weekYear: ["YEARS", (date) => saturday(date).getUTCFullYear()],
  quarter: ["MONTHS", (date) => Math.floor(date.getUTCMonth() / 3) + 1],
  month: ["MONTHS", (date) => date.getUTCMonth() + 1],
  week: ["WEEKS", (date) => Math.ceil(dayOfYear(saturday(date)) / 7)],
  dayOfYear: ["DAYS", dayOfYear],
  day: ["DAYS", (date) => date.getUTCDate()],
  weekday: ["DAYS", (date) => date.getUTCDay() + 1],
  half: ["HOURS", (date) => Math.floor(date.getUTCHours() / 12) + 1],
  hourOfHalf: ["HOURS", (date) => date.getUTCHours() % 12],
  hour: ["HOURS", (date) => date.getUTCHours()],
  minute: ["MINUTES", (date) => date.getUTCMinutes()],
  second: ["SECONDS", (date) => date.getUTCSeconds()],
  milli: ["MILLIS", (date) => date.getUTCMilliseconds()],
} satisfies Record<string, readonly [TimeUnit, (date: Date) => number]>;

interface Coding {
  readonly show: (value: number) => number;
  readonly read: (shown: number) => number;
}

function number(name: FieldName, count: number, width: number, coding?: Coding): DateField | undefined {
  if (count > width) return undefined;
  const [unit, valueIn] = VALUES[name];
  return {
    name,
    unit,
    source: `\\d{${count},${width}}`,
    widths: [count, width],
    sorts: count === width && (!coding || unit !== "HOURS"),
    print: (date) => String(coding ? coding.show(valueIn(date)) : valueIn(date)).padStart(count, "0"),
    read: (text) => (coding ? coding.read(Number(text)) : Number(text)),
  };
}

function word(name: FieldName, words: readonly string[]): DateField {
  const [unit, valueIn] = VALUES[name];
  const lengths = words.map(({ length }) => length);
  return {
    name,
    unit,
    source: words.join("|"),
    widths: [Math.min(...lengths), Math.max(...lengths)],
    sorts: false,
    print: (date) => words[valueIn(date) - 1] as string,
    read: (text) => words.indexOf(text) + 1,
  };
}

function named(name: FieldName, count: number, words: readonly string[]): DateField | undefined {
  if (count > 4) return undefined;
  return word(name, count === 4 ? words : words.map((full) => full.slice(0, 3)));
}

const year = (name: FieldName) => (count: number) =>
  count === 2
    ? number(name, 2, 2, { show: (value) => value % 100, read: (shown) => 2000 + shown })
    : number(name, count, 4);
const month = (count: number) => number("month", count, 2) ?? named("month", count, MONTHS);
const quarter = (count: number) =>
  count === 3 ? word("quarter", ["Q1", "Q2", "Q3", "Q4"]) : number("quarter", count, 2);
/** Hours that are counted from 1, so that the first is written as the last. */
const clock = (hours: number): Coding => ({ show: (value) => value || hours, read: (shown) => shown % hours });

const LETTERS: Record<string, (count: number) => DateField | undefined> = {
  y: year("year"),
  u: year("year"),
  Y: year("weekYear"),
  Q: quarter,
  q: quarter,
  M: month,
  L: month,
  w: (count) => number("week", count, 2),
  D: (count) => number("dayOfYear", count, 3),
  d: (count) => number("day", count, 2),
  E: (count) => named("weekday", count, WEEKDAYS),
  e: (count) => number("weekday", count, 2) ?? named("weekday", count, WEEKDAYS),
  a: (count) => (count === 1 ? word("half", ["AM", "PM"]) : undefined),
  h: (count) => number("hourOfHalf", count, 2, clock(12)),
  K: (count) => number("hourOfHalf", count, 2),
  H: (count) => number("hour", count, 2),
  k: (count) => number("hour", count, 2, clock(24)),
  m: (count) => number("minute", count, 2),
  s: (count) => number("second", count, 2),
  S(count) {
    const scale = 10 ** Math.abs(count - 3);
    const [more, fewer] = [(value: number) => value * scale, (value: number) => Math.floor(value / scale)];
    const coding = count < 3 ? { show: fewer, read: more } : { show: more, read: fewer };
    return number("milli", count, Math.min(count, 9), coding);
  },
};

/** The field that a run of one letter stands for in `java.time` with the English locale, if we know it. */
export function dateField(letters: string): DateField | undefined {
  return LETTERS[letters.charAt(0)]?.(letters.length);
}
