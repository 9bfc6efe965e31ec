import { Cron, CronPattern } from "croner";
import { messageOf, UsageError } from "../model/errors.ts";

/** A field's values in order, or undefined where it allows them all. */
export type Values = readonly number[] | undefined;

/** When something runs, whichever way it was written. Weekdays count from Sunday as 0. */
export interface Recurrence {
  readonly text: string;
  /** AWS's form is always in UTC. Five fields are in the zone of whatever runs them. */
  readonly form: "cron" | "aws";
  readonly minutes: Values;
  readonly hours: Values;
  readonly months: Values;
  readonly years: Values;
  readonly days: Days;
  nextRuns(count: number, zone: string, after?: Date): Date[];
}

type Days =
  /** With both lists, a day in either one counts, as in cron. */
  | { readonly kind: "listed"; readonly ofMonth: Values; readonly ofWeek: Values }
  | { readonly kind: "last-of-month" }
  | { readonly kind: "nth-weekday"; readonly weekday: number; readonly nth: number | "last" }
  | { readonly kind: "nearest-weekday" };

export const WEEKDAYS = ["Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"];

const NICKNAMES: Readonly<Record<string, string>> = {
  "@hourly": "0 * * * *",
  "@daily": "0 0 * * *",
  "@midnight": "0 0 * * *",
  "@weekly": "0 0 * * 0",
  "@monthly": "0 0 1 * *",
  "@yearly": "0 0 1 1 *",
  "@annually": "0 0 1 1 *",
};
const PLAIN_FIELD = /^([\d*,/-]|sun|mon|tue|wed|thu|fri|sat|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)+$/i;
const YEAR_FIELD = /^(\*|\d[\d,/-]*)$/;
const SPECIAL_DAY = /^(L|LW|\d+W)$/i;
const SPECIAL_WEEKDAY = /^(\d|[a-z]{3})(L|#[1-5])$/i;

export function scheduleError(text: string, fault: string): UsageError {
  return new UsageError(`the schedule ${JSON.stringify(text)} ${fault}`);
}

function valuesOf(flags: readonly number[], first: number): Values {
  return flags.every(Boolean) ? undefined : flags.flatMap((flag, index) => (flag ? [index + first] : []));
}

function checkedCronFields(text: string, fields: string[]): string[] {
  const [, , day = "", , weekday = ""] = fields;
  if (fields.length !== 5 || !fields.every((field) => PLAIN_FIELD.test(field))) {
    throw scheduleError(text, `is neither five cron fields, such as "0 1 * * *", nor AWS's "cron(0 1 * * ? *)".`);
  }
  // Vixie cron and its heirs then need both fields to match, where others take either.
  if (day !== "*" && weekday !== "*" && (day.startsWith("*") || weekday.startsWith("*"))) {
    throw scheduleError(
      text,
      "sets both day fields and starts one with *, which crons read differently; write it as a range.",
    );
  }
  return ["0", ...fields, "*"];
}

function checkedAwsFields(text: string, fields: string[]): string[] {
  const [minute = "", hour = "", day = "", month = "", weekday = "", year = ""] = fields;
  if (fields.length !== 6) throw scheduleError(text, "needs six fields: minute, hour, day, month, weekday and year.");
  if ((day === "?") === (weekday === "?")) throw scheduleError(text, "needs ? in exactly one of its two day fields.");
  const dayField = day === "?" ? weekday : day;
  const isSpecial = day === "?" ? SPECIAL_WEEKDAY.test(weekday) || weekday === "L" : SPECIAL_DAY.test(day);
  const plain = isSpecial ? [minute, hour, month] : [minute, hour, month, dayField];
  const wrong = plain.find((field) => !PLAIN_FIELD.test(field)) ?? (YEAR_FIELD.test(year) ? undefined : year);
  if (wrong !== undefined)
    throw scheduleError(text, `has the field ${JSON.stringify(wrong)}, which cannot be translated.`);
  // AWS lets hours run past midnight (`20-2`), and takes a lone `L` for the week's last day.
  const hours = hour.replace(/(?<=^|,)(\d+)-(\d+)(?=,|$)/g, (range, from, to) =>
    +from > +to ? `${from}-23,0-${to}` : range,
  );
  return ["0", minute, hours, day, month, weekday === "L" ? "7" : weekday, year];
}

function daysOf(pattern: CronPattern, [, , , day = "", , weekday = ""]: readonly string[]): Days {
  if (pattern.lastDayOfMonth) return { kind: "last-of-month" };
  if (SPECIAL_DAY.test(day)) return { kind: "nearest-weekday" };
  if (SPECIAL_WEEKDAY.test(weekday)) {
    const nth = weekday.includes("#") ? Number(weekday.at(-1)) : "last";
    return { kind: "nth-weekday", weekday: pattern.dayOfWeek.findIndex(Boolean), nth };
  }
  const ofMonth = valuesOf(pattern.day, 1);
  const ofWeek = valuesOf(pattern.dayOfWeek, 0);
  // With both day fields set, a day in either counts; so if one of them lists every day, that is every day.
  const isDaily = !pattern.starDOM && !pattern.starDOW && !(ofMonth && ofWeek);
  return isDaily ? { kind: "listed", ofMonth: undefined, ofWeek: undefined } : { kind: "listed", ofMonth, ofWeek };
}

/** Reads five cron fields, a nickname such as `@daily`, or AWS's `cron(0 1 * * ? *)`. */
export function parseRecurrence(typed: string): Recurrence {
  const text = typed.trim().replace(/\s+/g, " ");
  const awsFields = /^cron\((.*)\)$/.exec(text)?.[1]?.trim();
  const fields =
    awsFields === undefined
      ? checkedCronFields(text, (text.startsWith("@") ? (NICKNAMES[text] ?? text) : text).split(" "))
      : checkedAwsFields(text, awsFields.split(" "));
  const options = { alternativeWeekdays: awsFields !== undefined, sloppyRanges: true };
  let pattern: CronPattern;
  try {
    pattern = new CronPattern(fields.join(" "), undefined, options);
  } catch (error) {
    throw scheduleError(text, `is not valid: ${messageOf(error).replace(/^CronPattern: |\.$/g, "")}.`);
  }
  const recurrence: Recurrence = {
    text: awsFields === undefined ? text : `cron(${awsFields})`,
    form: awsFields === undefined ? "cron" : "aws",
    minutes: valuesOf(pattern.minute, 0),
    hours: valuesOf(pattern.hour, 0),
    months: valuesOf(pattern.month, 1),
    years: pattern.starYear ? undefined : valuesOf(pattern.year, 0)?.filter((year) => year >= 1970 && year <= 2199),
    days: daysOf(pattern, fields),
    nextRuns: (count, timezone, after) => new Cron(fields.join(" "), { ...options, timezone }).nextRuns(count, after),
  };
  if (recurrence.years?.length === 0 || recurrence.nextRuns(1, "UTC").length === 0) {
    throw scheduleError(text, "never comes round; check its day, month and year.");
  }
  return recurrence;
}

/** `1-5,9`: a list in which three or more values in a row are joined by `through`. */
export function formatValues(values: Values, through: string, spell: (value: number) => string = String): string {
  if (values === undefined) return "*";
  const runs: number[][] = [];
  for (const value of values) {
    if (runs.at(-1)?.at(-1) === value - 1) runs.at(-1)?.push(value);
    else runs.push([value]);
  }
  return runs
    .map((run) => run.map(spell))
    .map((run) => (run.length > 2 ? `${run[0]}${through}${run.at(-1)}` : run.join(",")))
    .join(",");
}

/** The `n` for which minutes are every nth one from 0, if they are and it shortens them. */
export function minuteStep(minutes: Values): number | undefined {
  const step = minutes?.[1];
  if (!minutes || !step || minutes.length < 3 || minutes.length !== Math.ceil(60 / step)) return undefined;
  return minutes.every((minute, index) => minute === index * step) ? step : undefined;
}

/** Comment lines that give the schedule and its next three runs. */
export function nextRunsComment(recurrence: Recurrence, zone: string, now?: Date): string[] {
  // Swedish dates are ISO 8601 with a space.
  const format = new Intl.DateTimeFormat("sv-SE", { timeZone: zone, dateStyle: "short", timeStyle: "short" });
  const weekday = new Intl.DateTimeFormat("en-US", { timeZone: zone, weekday: "short" });
  const runs = recurrence
    .nextRuns(3, zone, now)
    .map((run) => `#   ${weekday.format(run)} ${format.format(run)} ${zone}`);
  return [`# Next runs of ${recurrence.text}:`, ...runs];
}

export const localZone = () => new Intl.DateTimeFormat().resolvedOptions().timeZone ?? "UTC";
