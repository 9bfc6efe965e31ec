import type { PrimitiveKind } from "./columns.ts";

/** One way to write a type as text. The same patterns classify a sample in JavaScript and guard every value in SQL. */
export interface Spelling {
  readonly type: PrimitiveKind;
  /** Matches the whole value, in any letter case. */
  readonly pattern: string;
  /** Finds what rules a value out even so. */
  readonly unless?: string;
  /** The convention that it assumes, where another would give the same text another value. */
  readonly assumes?: Convention;
  /** For numbers: a pattern for the marks between thousands. */
  readonly grouping?: string;
  /** For dates that are not ISO: `strptime` formats, for the text with its punctuation made spaces. */
  readonly formats?: readonly string[];
}

export type Convention = "decimal-point" | "decimal-comma" | "day-first" | "month-first";

// A leading zero or plus sign marks a code, such as 01234 or +4930123, which must stay text.
const whole = (digits: number) => `(0|[1-9]\\d{0,${digits - 1}})`;
const grouped = (mark: string, groups: number) => `[1-9]\\d{0,2}(${mark}\\d{3}){1,${groups}}`;
const EXPONENT = "(e[+-]?([12]\\d\\d|0?\\d{1,2}))";
const NUMBER = `-?(${whole(15)}(\\.\\d+)?|\\.\\d+)${EXPONENT}?`;
const NOT_FINITE = "nan|[+-]?inf(inity)?";
const GAPS = "[.\u00a0\u202f]";
const IP_ADDRESS = "^\\d+(\\.\\d{3}){3}$";
/** More significant digits than a double gives back. */
const TOO_PRECISE = "[1-9](\\D?\\d){16,}\\D?[1-9]0*$";
/** The same for JSON, where an exponent's digits must not be counted. */
export const LONG_JSON_NUMBER = "-?[0.]*[1-9](\\.?\\d){16,}\\.?[1-9][0.]*([eE][+-]?\\d+)?";
/** Nineteen digits, but surely below 2^63. */
const LONG = "[1-8]\\d{18}|9[01]\\d{17}";

const [YEAR, MONTH, DAY] = ["[12]\\d{3}", "(0?[1-9]|1[0-2])", "(0?[1-9]|[12]\\d|3[01])"];
const MONTH_NAME =
  "(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(tember)?|oct(ober)?|nov(ember)?|dec(ember)?)";
const ISO_DATE = "\\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\\d|3[01])";
const MINUTE = "([01]?\\d|2[0-3]):[0-5]\\d";
const seconds = (digits: number) => `:[0-5]\\d(\\.\\d{1,${digits}}0*)?`;
const CLOCK = `(,? (${MINUTE}(:[0-5]\\d)?|(0?[1-9]|1[0-2]):[0-5]\\d(:[0-5]\\d)? [ap]m))?`;
const CLOCK_FORMATS = ["", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"];

function dated<Name extends string>(name: Name, pattern: string, formats: string[], assumes?: Convention) {
  const timed = formats.flatMap((format) => CLOCK_FORMATS.map((clock) => format + clock));
  const both: Record<string, Spelling> = {
    [`${name}-date`]: { type: "date", pattern, formats, assumes },
    [`${name}-timestamp`]: { type: "timestamp", pattern: pattern + CLOCK, formats: timed, assumes },
  };
  return both as Record<`${Name}-${"date" | "timestamp"}`, Spelling>;
}

const TABLE = {
  boolean: { type: "boolean", pattern: "true|false" },
  integer: { type: "bigint", pattern: `-?(${whole(18)}|${LONG})` },
  number: { type: "double", pattern: NUMBER, unless: TOO_PRECISE, assumes: "decimal-point" },
  "number-or-nan": {
    type: "double",
    pattern: `${NUMBER}|${NOT_FINITE}`,
    unless: TOO_PRECISE,
    assumes: "decimal-point",
  },
  "grouped-integer": {
    type: "bigint",
    pattern: `-?(${whole(18)}|${grouped(",", 5)})`,
    grouping: ",",
    assumes: "decimal-point",
  },
  "grouped-number": {
    type: "double",
    pattern: `-?(${whole(15)}|${grouped(",", 4)})(\\.\\d+)?`,
    unless: TOO_PRECISE,
    grouping: ",",
    assumes: "decimal-point",
  },
  "decimal-comma-integer": {
    type: "bigint",
    pattern: `-?(${whole(18)}|${grouped(GAPS, 5)})`,
    unless: IP_ADDRESS,
    grouping: GAPS,
    assumes: "decimal-comma",
  },
  "decimal-comma-number": {
    type: "double",
    pattern: `-?(${whole(15)}|${grouped(GAPS, 4)})(,\\d+)?${EXPONENT}?`,
    unless: `(${TOO_PRECISE}|${IP_ADDRESS})`,
    grouping: GAPS,
    assumes: "decimal-comma",
  },
  "json-number": {
    type: "double",
    pattern: `-?(${whole(15)}|\\d+(\\.\\d+|(\\.\\d+)?e[+-]?\\d+))|${NOT_FINITE}`,
    unless: `^${LONG_JSON_NUMBER}$`,
  },
  date: { type: "date", pattern: ISO_DATE },
  timestamp: { type: "timestamp", pattern: `${ISO_DATE} ${MINUTE}${seconds(6)}` },
  "iso-timestamp": { type: "timestamp", pattern: `${ISO_DATE}([t ]${MINUTE}(${seconds(6)})?)?` },
  "nanosecond-timestamp": { type: "timestampns", pattern: `${ISO_DATE}([t ]${MINUTE}(${seconds(9)})?)?` },
  "zoned-timestamp": {
    type: "timestamptz",
    pattern: `${ISO_DATE}[t ]${MINUTE}${seconds(6)}(z| utc|[+-]\\d\\d(:?\\d\\d)?)`,
  },
  ...dated("year-first", `${YEAR}[-./]${MONTH}[-./]${DAY}`, ["%Y %m %d"]),
  ...dated("day-first", `${DAY}[-./]${MONTH}[-./]${YEAR}`, ["%d %m %Y"], "day-first"),
  // Nobody writes the month first between dots.
  ...dated("month-first", `${MONTH}[-/]${DAY}[-/]${YEAR}`, ["%m %d %Y"], "month-first"),
  ...dated("day-month-name", `${DAY}[- /]${MONTH_NAME}[- /]${YEAR}`, ["%d %b %Y", "%d %B %Y"]),
  ...dated("month-name-day", `${MONTH_NAME} ${DAY},? ${YEAR}`, ["%b %d %Y", "%B %d %Y"]),
} satisfies Record<string, Spelling>;

export type SpellingName = keyof typeof TABLE;

/** Plainest first. */
export const SPELLINGS: Readonly<Record<SpellingName, Spelling>> = TABLE;
