// The two families of date patterns, MySQL's (`%Y-%m-%d`) and Joda's (`yyyy-MM-dd`), as one list of fields.
import { dateTokens } from "../../model/date-tokens.ts";
import { invalid, refused } from "../refusal.ts";

export type Piece =
  | { readonly kind: "text"; readonly text: string }
  /** `print` is a code of strftime, or SQL over the time `$1`. `read` is a code of strptime and the text that it takes. */
  | { readonly kind: "field"; readonly written: string; readonly print: string; readonly read?: Reading }
  | { readonly kind: "fraction"; readonly digits: number; readonly mostRead: number }
  | { readonly kind: "offset"; readonly separator: string };

/** `form` is handed to strptime, and `dropped` may follow it. */
export interface Reading {
  readonly code: string;
  readonly form: string;
  readonly dropped?: string;
  /** All that the field takes, where `form` and `dropped` together take more. */
  readonly exact?: string;
  /** How it is read where it does not fit `form`. */
  readonly otherwise?: Reading;
  /** SQL for the first of the hundred years that two digits can mean. */
  readonly firstYear?: string;
}

export const OFFSET = String.raw`[Zz]|[+-](?:[01]\d|2[0-3])(?::?[0-5]\d)?`;

const number = (code: string, digits = 2): Reading => ({ code, form: String.raw`\d{1,${digits}}` });
const MONTH_NAME: Reading = {
  code: "%b",
  form: "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)",
  dropped: "(?i:uary|ruary|ch|il|e|y|ust|tember|ober|ember)?",
  exact:
    "(?i:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:tember)?|oct(?:ober)?|(?:nov|dec)(?:ember)?)",
};
export const DAY_NAME: Reading = {
  code: "",
  form: "",
  dropped: "(?i:(?:mon|fri|sun)(?:day)?|tue(?:sday)?|wed(?:nesday)?|thu(?:rsday)?|sat(?:urday)?)",
};
const SHORT_YEAR: Reading = { code: "%y", form: String.raw`\d\d`, firstYear: "1970" };
const RECENT_YEAR: Reading = { ...SHORT_YEAR, firstYear: "(year(make_timestamp(epoch_us(now()))) - 80)" };
const HALF_DAY: Reading = { code: "%p", form: "(?:[AP]M|[ap]m)" };

/** By MySQL's letter: how to print it, and how to read it. */
const FIELDS: Readonly<Record<string, readonly [print: string, read?: Reading]>> = {
  Y: ["%Y", number("%Y", 4)],
  y: ["%y", SHORT_YEAR],
  m: ["%m", number("%m")],
  c: ["%-m", number("%m")],
  b: ["%b", MONTH_NAME],
  M: ["%B", MONTH_NAME],
  d: ["%d", number("%d")],
  e: ["%-d", number("%d")],
  j: ["%j", number("%j", 3)],
  a: ["%a", DAY_NAME],
  W: ["%A", DAY_NAME],
  H: ["%H", number("%H")],
  k: ["%-H", number("%H")],
  h: ["%I", number("%I")],
  I: ["%I", number("%I")],
  l: ["%-I", number("%I")],
  i: ["%M", number("%M")],
  s: ["%S", number("%S")],
  S: ["%S", number("%S")],
  p: ["%p", HALF_DAY],
  v: ["printf('%02d', week($1))"],
  x: ["printf('%04d', isoyear($1))"],
};
const SHORTHANDS: Readonly<Record<string, string>> = { T: "%H:%i:%s", r: "%h:%i:%s %p" };

export function mysqlPattern(pattern: string): Piece[] {
  return [...pattern.matchAll(/%(.?)|[^%]+/gsu)].flatMap(([written, letter]): Piece[] => {
    if (letter === undefined) return [{ kind: "text", text: written }];
    if (SHORTHANDS[letter]) return mysqlPattern(SHORTHANDS[letter]);
    if (letter === "f") return [{ kind: "fraction", digits: 6, mostRead: 9 }];
    if (/[DUuVwX]/.test(letter)) throw invalid(`Athena has no ${written} in a date pattern`);
    const [print, read] = FIELDS[letter] ?? [];
    return [print ? { kind: "field", written, print, read } : { kind: "text", text: letter }];
  });
}

/** Joda's letters that stand for a number, with MySQL's letter where it can also be read. */
const NUMBERS: Readonly<Record<string, readonly [value: string, mysql?: string]>> = {
  y: ["year($1)", "Y"],
  Y: ["year($1)", "Y"],
  x: ["isoyear($1)"],
  M: ["month($1)", "m"],
  w: ["week($1)"],
  d: ["day($1)", "d"],
  D: ["dayofyear($1)", "j"],
  e: ["isodow($1)"],
  H: ["hour($1)", "H"],
  h: ["(hour($1) + 11) % 12 + 1", "h"],
  K: ["hour($1) % 12"],
  k: ["(hour($1) + 23) % 24 + 1"],
  m: ["minute($1)", "i"],
  s: ["second($1)", "s"],
};

/** Joda's runs of letters that are one of MySQL's fields. */
const AS_MYSQL: readonly (readonly [RegExp, string])[] = [
  [/^(yyyy|YYYY)$/, "Y"],
  [/^MM$/, "m"],
  [/^MMM$/, "b"],
  [/^MMMM/, "M"],
  [/^dd$/, "d"],
  [/^EEEE/, "W"],
  [/^E/, "a"],
  [/^HH$/, "H"],
  [/^mm$/, "i"],
  [/^ss$/, "s"],
  [/^a/, "p"],
];

export function jodaPattern(pattern: string): Piece[] {
  // Joda lets a quote run on to the end. AWS's own queries of load balancers' logs rely on that: `ss.SSSSSS'Z`.
  const isQuoteOpen = pattern.split("'").length % 2 === 0;
  return dateTokens(isQuoteOpen ? `${pattern}'`.replace(/(?<!')''$/, "") : pattern).map(
    ({ kind, text: written }, index, tokens): Piece => {
      if (kind !== "letters") return { kind: "text", text: written };
      if (written.startsWith("S")) return { kind: "fraction", digits: written.length, mostRead: written.length };
      if (written === "Z" || written === "ZZ") return { kind: "offset", separator: written === "Z" ? "" : ":" };
      const [print, read] = FIELDS[AS_MYSQL.find(([letters]) => letters.test(written))?.[1] ?? ""] ?? [];
      if (print) return { kind: "field", written, print, read };
      const [value, mysql = ""] = NUMBERS[written.charAt(0)] ?? [];
      if (!value) throw refused(`${written} in a date pattern`);
      // Two letters of a year stand for its last two digits. They read a whole year too, unless a number follows.
      if (/^(yy|YY|xx)$/.test(written)) {
        const next = tokens[index + 1];
        const isBeforeNumber = next?.kind === "letters" && /^(?!MMM)[yYMdDHhmsS]/.test(next.text);
        const year = isBeforeNumber ? RECENT_YEAR : { ...RECENT_YEAR, otherwise: number("%Y", 4) };
        return { kind: "field", written, print: `printf('%02d', ${value} % 100)`, read: mysql ? year : undefined };
      }
      return { kind: "field", written, print: `printf('%0${written.length}d', ${value})`, read: FIELDS[mysql]?.[1] };
    },
  );
}
