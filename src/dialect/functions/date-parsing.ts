// Reading a time by a pattern. strptime takes more than Athena does (other spacing, 'epoch'), so the form comes first.
import { sql, text } from "../../duckdb/sql.ts";
import { escapeRegex } from "../../model/regex-text.ts";
import { offsetFromText } from "../casts/from-text.ts";
import { digitsGlob, fullWidthTime, offsetAtEnd, offsetGlob, parsed, type Shortcut } from "../casts/parsed.ts";
import { hasForm, isOfKeys } from "../pruning.ts";
import { refused } from "../refusal.ts";
import { MILLISECONDS, TIMESTAMP, VARCHAR } from "../types.ts";
import { apply, compose, template, type Value } from "../value.ts";
import { fromClock, fromOffset, UTC } from "../zones.ts";
import { DAY_NAME, OFFSET, type Piece, type Reading } from "./date-patterns.ts";

const OFFSET_READING: Reading = { code: "", form: "", dropped: `(?:${OFFSET})` };
const DAY_CODES = ["%m", "%b", "%d", "%j"];

function readingOf(piece: Piece): Reading {
  switch (piece.kind) {
    case "text": {
      // A pattern's own letters match in either case. strptime is given both in capitals.
      const code = piece.text.replace(/[a-z]/g, (letter) => letter.toUpperCase()).replaceAll("%", "%%");
      return { code, form: /[a-z]/i.test(code) ? `(?i:${escapeRegex(piece.text)})` : escapeRegex(piece.text) };
    }
    case "fraction": {
      const kept = Math.min(3, piece.mostRead);
      const dropped = piece.mostRead > kept ? String.raw`\d{0,${piece.mostRead - kept}}` : undefined;
      return { code: "%g", form: String.raw`\d{1,${kept}}`, dropped };
    }
    case "offset":
      return OFFSET_READING;
    case "field":
      if (piece.read) return piece.read;
      throw refused(`Parsing with ${piece.written} in a date pattern`);
  }
}

const formOf = ({ exact, form, dropped = "" }: Reading) => exact ?? form + dropped;
const widest = (readings: readonly Reading[]) => readings.map((reading) => reading.otherwise ?? reading);
const fieldCodes = (readings: readonly Reading[]) =>
  readings.map(({ code }) => code).filter((code) => /^%\w$/.test(code));

/** The text of one field. */
function captured(value: Value, readings: readonly Reading[], wanted: Reading): Value {
  const forms = widest(readings).map((reading) => (reading === wanted ? `(${formOf(reading)})` : formOf(reading)));
  return apply(VARCHAR, [value], (x) => sql`regexp_extract(${x}, ${text(`^${forms.join("")}$`)}, 1)`);
}

/** Formats for strptime that `fullWidthTime` takes. */
const PLAIN_FORMAT = /^(?=.*%Y)(%[YmbdHMSg]|[-/:., _TZ])+$/;

/** A GLOB for a piece that is not read, or undefined for one that must be. */
function droppedGlob(piece: Piece): string | undefined {
  if (piece.kind === "offset") return offsetGlob(piece.separator);
  return piece.kind === "text" && /^[ Z]+$/.test(piece.text) ? piece.text : undefined;
}

/** Shortcuts for text whose numbers have their full width. An offset, or digits after the milliseconds, must come last. */
function usualTimes(input: Value, pieces: readonly Piece[]): Shortcut[] {
  const lastRead = pieces.findLastIndex((piece) => droppedGlob(piece) === undefined);
  const [read, rest] = [pieces.slice(0, lastRead + 1), pieces.slice(lastRead + 1)];
  const isFull = (piece: Piece, index: number) =>
    piece.kind === "fraction"
      ? piece.digits === MILLISECONDS || (piece.digits > MILLISECONDS && index === lastRead)
      : readingOf(piece).code !== "";
  const format = read.map((piece) => readingOf(piece).code).join("");
  if (!read.every(isFull) || !PLAIN_FORMAT.test(format)) return [];

  const last = read.at(-1);
  const moreDigits = new Set([last?.kind === "fraction" ? last.digits - MILLISECONDS : 0, 0]);
  const end = rest.map(droppedGlob).join("");
  return [...moreDigits].map((count) =>
    count === 0 && rest.every((piece) => piece.kind === "text")
      ? fullWidthTime(input, TIMESTAMP, format + end)
      : fullWidthTime(input, TIMESTAMP, format, digitsGlob(count) + end),
  );
}

/** NULL for text that does not fit. */
function byStrptime(input: Value, readings: readonly Reading[]): Value {
  const groups = readings.filter((reading) => reading.dropped).length + 1;
  const grouped = `^(${readings.map(({ form, dropped }) => form + (dropped ? `)${dropped}(` : "")).join("")})$`;
  const kept = Array.from({ length: groups }, (_, group) => `\\${group + 1}`).join("");
  let given = groups === 1 ? input.sql : sql`regexp_replace(${input.sql}, ${text(grouped)}, ${text(kept)})`;
  let format = readings.map(({ code }) => code).join("");
  for (const letter of new Set(format.replace(/%./g, "").match(/[A-Z]/g))) {
    given = sql`replace(${given}, ${text(letter.toLowerCase())}, ${text(letter)})`;
  }
  // With no year, DuckDB takes 1900. Athena takes 2000 for a month or a day, and 1970 for a time of day.
  const codes = fieldCodes(readings);
  if (!codes.includes("%Y") && !codes.includes("%y")) {
    given = sql`${text(codes.some((code) => DAY_CODES.includes(code)) ? "2000 " : "1970 ")} || ${given}`;
    format = `%Y ${format}`;
  }
  const arm = sql`WHEN ${hasForm(input, readings.map(formOf).join(""))} THEN try_strptime(${given}, ${text(format)})`;
  return { sql: sql`CASE ${arm} END`, type: TIMESTAMP, uses: input.uses };
}

/** `byStrptime`, with Athena's rules for two digits of a year, a day of the year and a day of the week. */
function clockOrNull(input: Value, readings: readonly Reading[]): Value {
  let time = byStrptime(input, readings);
  const first = readings.find((reading) => reading.firstYear)?.firstYear;
  if (first) {
    const shift = `CASE WHEN year($1) < ${first} THEN 100 WHEN year($1) >= ${first} + 100 THEN -100 ELSE 0 END`;
    time = template(TIMESTAMP, `($1 + to_years(${shift}))`, time);
  }
  if (readings.some((reading) => reading.otherwise)) {
    time = { ...time, sql: sql`coalesce(${time.sql}, ${byStrptime(input, widest(readings)).sql})` };
  }
  const dayOfYear = readings.find(({ code }) => code === "%j");
  if (dayOfYear) {
    // DuckDB runs on into the next year.
    const isOverrun = "$2 = '366' AND substr(TRY_CAST($1 AS VARCHAR), 6, 2) = '01'";
    time = template(TIMESTAMP, `CASE WHEN NOT (${isOverrun}) THEN $1 END`, time, captured(input, readings, dayOfYear));
  }
  if (!readings.includes(DAY_NAME)) return time;
  // A weekday that contradicts the date moves it within its week.
  const weekday = "list_position(['mon', 'tue', 'wed', 'thu', 'fri', 'sat', 'sun'], lower(left($2, 3)))";
  const moved = `($1 + to_days(CAST(${weekday} - isodow($1) AS INTEGER)))`;
  return template(TIMESTAMP, moved, time, captured(input, readings, DAY_NAME));
}

export function parseClock(value: Value, pieces: readonly Piece[]): Value {
  const readings = pieces.map(readingOf);
  const codes = fieldCodes(readings);
  const has = (code: string) => codes.includes(code);
  const isAmbiguous = has("%I") !== has("%p") || (has("%j") && (has("%m") || has("%b") || has("%d")));
  const lacksDay = readings.includes(DAY_NAME) && !has("%d");
  if (new Set(codes).size < codes.length || isAmbiguous || lacksDay || codes.length === 0) {
    throw refused("Parsing with a date pattern whose fields repeat or lack each other");
  }
  const attempt = (given: Value) => clockOrNull(given, readings);
  return parsed(TIMESTAMP, value, "Invalid format", attempt, (given) => usualTimes(given, pieces));
}

export function parseZoned(value: Value, pieces: readonly Piece[]): Value {
  const [clock, readings] = [parseClock(value, pieces), pieces.map(readingOf)];
  if (!readings.includes(OFFSET_READING)) return fromClock(clock, UTC);
  const offset = compose(VARCHAR, [value], (given) => {
    const found = captured(given, readings, OFFSET_READING).sql;
    return readings.at(-1) === OFFSET_READING && !isOfKeys(given) ? offsetAtEnd(given.sql, found) : found;
  });
  return fromOffset(clock, offsetFromText(offset));
}
