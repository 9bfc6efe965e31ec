import { LRUCache } from "lru-cache";
import { dateTokens } from "../model/date-tokens.ts";
import { CatalogError, UnsupportedError } from "../model/errors.ts";
import { escapeRegex } from "../model/regex-text.ts";
import { dayStart, daysIn, TIME_UNITS, type TimeUnit } from "./calendar.ts";
import { type DateField, dateField, type FieldName } from "./date-fields.ts";
import { escapePathName } from "./hive-path.ts";

/** A `java.time` pattern in UTC. js-joda has no month names or weeks without 50 MB of locale data. */
export interface DatePattern {
  /** Of its finest field. */
  readonly unit: TimeUnit;
  readonly hasYear: boolean;
  /** Each text stands for one unbroken stretch of time, which `parse` gives the start of. */
  readonly exact: boolean;
  /** Texts sort as their times do. */
  readonly sorts: boolean;
  readonly widths: readonly [number, number];
  print(time: number): string;
  /** As Java parses: February 31 is the last of February. Absent fields are those of 1970-01-01. */
  read(text: string): number | undefined;
  /** Only text that `print` would give. */
  parse(text: string): number | undefined;
}

/** The fields that fix a stretch of time, coarsest first. A pattern may stop anywhere along one of these. */
const CHAINS = [
  "year month day hour minute second milli",
  "year dayOfYear hour minute second milli",
  "year quarter month day hour minute second milli",
  "weekYear week weekday hour minute second milli",
];

function tokensOf(pattern: string): (DateField | string)[] {
  const format = `The date format ${JSON.stringify(pattern)}`;
  return dateTokens(pattern).map(({ kind, text }) => {
    if (kind === "quoted") return text;
    // Optional sections always print, since every field has a value.
    if (text === "[" || text === "]") return "";
    const token = kind === "letters" ? dateField(text) : "'#{}".includes(text) ? undefined : text;
    if (token !== undefined) return token;
    throw new CatalogError(
      "invalid-projection",
      `${format} has ${JSON.stringify(text)}, which is no date field; put fixed text in quotes, as in 'year='yyyy.`,
    );
  });
}

function timeOf(fields: Partial<Record<FieldName, number>>): number | undefined {
  const { quarter = 1, month = quarter * 3 - 2, day = 1, week, weekday = 1, dayOfYear } = fields;
  const { half = 1, hourOfHalf = 0, hour = (half - 1) * 12 + hourOfHalf, minute = 0, second = 0, milli = 0 } = fields;
  if (month < 1 || month > 12 || day < 1 || day > 31 || hour > 23 || minute > 59 || second > 59) return undefined;
  const year = fields.year ?? fields.weekYear ?? 1970;
  let date: number;
  if (dayOfYear !== undefined) date = dayStart(year, 1, dayOfYear);
  else if (week !== undefined && fields.day === undefined) {
    date = dayStart(year, 1, (week - 1) * 7 + weekday - new Date(dayStart(year, 1, 1)).getUTCDay());
    if (fields.year !== undefined) date = Math.max(date, dayStart(year, 1, 1));
  } else date = dayStart(year, month, Math.min(day, daysIn(year, month)));
  return date + ((hour * 60 + minute) * 60 + second) * 1000 + milli;
}

function assertUnambiguous(pattern: string, tokens: readonly (DateField | string)[], names: readonly FieldName[]) {
  const refuse = (fault: string) =>
    new UnsupportedError("unsupported-projection", `The date format ${JSON.stringify(pattern)} has ${fault}.`);
  if (names.includes("weekYear") && !names.includes("week")) {
    throw refuse("Y, the week-based year, which names the wrong year in late December. Use y in its place");
  }
  const kindOf = (token: DateField | string) =>
    typeof token === "string" || !token.source.startsWith("\\d") ? "-" : token.widths[0] < token.widths[1] ? "v" : "f";
  if (/vf*v/.test(tokens.map(kindOf).join(""))) {
    throw refuse("unpadded fields that run together, so 2024111 is two dates. Pad them, as in yyyyMMdd");
  }
}

/** Thousands of tables share a few patterns, and compiling one costs a sixth of listing a small table. */
const compiled = new LRUCache<string, DatePattern>({ max: 1000 });

/** With `escaped`, the pattern's fixed text is spelt as in Hive's `key=value` folders. */
export function datePattern(pattern: string, escaped = false): DatePattern {
  const id = `${escaped} ${pattern}`;
  const found = compiled.get(id) ?? compile(pattern, escaped ? escapePathName : (text) => text);
  compiled.set(id, found);
  return found;
}

function compile(pattern: string, spell: (text: string) => string): DatePattern {
  const tokens = tokensOf(pattern)
    .filter((token) => token !== "")
    .map((token) => (typeof token === "string" ? spell(token) : token));
  const fields = tokens.filter((token) => typeof token !== "string");
  const names = [...new Set(fields.map(({ name }) => name))];
  const unit = TIME_UNITS.findLast((candidate) => fields.some((field) => field.unit === candidate));
  if (!unit) throw new CatalogError("invalid-projection", `The date format ${JSON.stringify(pattern)} has no field.`);
  assertUnambiguous(pattern, tokens, names);

  const chain = CHAINS.map((all) => all.split(" ").slice(0, names.length)).find((start) =>
    names.every((name) => start.includes(name)),
  );
  const exact = chain !== undefined;
  const sourceOf = (token: DateField | string) =>
    typeof token === "string" ? escapeRegex(token) : `(${token.source})`;
  const shape = new RegExp(`^${tokens.map(sourceOf).join("")}$`);
  const width = (end: 0 | 1) =>
    tokens.reduce((sum, token) => sum + (typeof token === "string" ? token.length : token.widths[end]), 0);

  function print(time: number): string {
    const date = new Date(time);
    let text = "";
    for (const token of tokens) text += typeof token === "string" ? token : token.print(date);
    return text;
  }

  function read(text: string): number | undefined {
    const match = shape.exec(text);
    if (!match) return undefined;
    const values: Partial<Record<FieldName, number>> = {};
    fields.forEach((field, index) => {
      values[field.name] = field.read(match[index + 1] as string);
    });
    return timeOf(values);
  }

  return {
    unit,
    hasYear: names.includes("year") || names.includes("weekYear"),
    exact,
    sorts: exact && String(chain) === String(names) && fields.every(({ sorts }) => sorts),
    widths: [width(0), width(1)],
    print,
    read,
    parse(text) {
      const time = read(text);
      return time !== undefined && print(time) === text ? time : undefined;
    },
  };
}
