// Reading a value from text: by a shortcut where it has its usual form, by the full rule where not, or else with an error.
import { join, type Sql, sql, text } from "../../duckdb/sql.ts";
import { isOfKeys } from "../pruning.ts";
import { BOOLEAN, DATE, duckdbType, TIMESTAMP, type Type } from "../types.ts";
import { castSql, compose, fill, orNull, type Value } from "../value.ts";

/** An arm of a CASE. Where `when` holds, `value` is Athena's answer, or raises an error as Athena does. */
export interface Shortcut {
  readonly when: Sql;
  readonly value: Sql;
  /** The same, with NULL for the error. */
  readonly orNull?: Sql;
}

/**
 * `attempt` gives NULL for text that it cannot read. This makes that an error which shows the text. `shortcuts` are tried first,
 * outside the `coalesce`, which copies each value.
 */
export function parsed(
  type: Type,
  input: Value,
  message: string,
  attempt: (input: Value) => Value,
  shortcuts: (input: Value) => readonly Shortcut[] = () => [],
): Value {
  // Keys and constants are few, and a filter that holds a shortcut might not prune.
  const isOfRows = input.uses !== 0 && !isOfKeys(input);
  return compose(type, [input], (given) => {
    const result = orNull(attempt(given)).sql;
    const failure = castSql(castSql(sql`${text(`${message}: `)} || ${given.sql}`, BOOLEAN), type);
    const full = { sql: sql`coalesce(${result}, ${failure})`, orNull: result };
    const quick = isOfRows ? shortcuts(given) : [];
    if (quick.length === 0) return full;
    const strict = quick.map(({ when, value }) => sql`WHEN ${when} THEN ${value}`);
    const lenient = quick.map(({ when, value, orNull = value }) => sql`WHEN ${when} THEN ${orNull}`);
    return {
      sql: sql`CASE ${join(strict, " ")} ELSE ${full.sql} END`,
      orNull: sql`CASE ${join(lenient, " ")} ELSE ${full.orNull} END`,
    };
  });
}

/** For text that passes `test`, a template over the text `$1` and DuckDB's conversion of it, `$2`. */
export function converting(input: Value, type: Type, test: string): Shortcut {
  const value = sql`TRY_CAST(${input.sql} AS ${duckdbType(type)})`;
  return { when: fill(test, [input.sql, value]), value };
}

/** A test for `converting`: DuckDB prints what it has converted as the very same text. */
export const PRINTS_BACK = "CAST($2 AS VARCHAR) = $1";

export const DAY_FORMAT = "%Y-%m-%d";
export const TIME_FORMAT = "%Y-%m-%d %H:%M:%S";
/** How DuckDB prints a date and a timestamp, by the format for strptime. */
const PRINTED: Readonly<Record<string, Type>> = { [DAY_FORMAT]: DATE, [TIME_FORMAT]: TIMESTAMP };
/** The formats that DuckDB's cast reads too. The group captures the separator of date and time. */
const CASTABLE_FORMAT = /^%Y-%m-%d([ T])%H:%M:%S(?:\.%g)?Z?$/;

/** GLOBs for the fields of a format that are not any two characters. A fraction of one digit could have an offset after it. */
const FIELD_GLOBS: Readonly<Record<string, string>> = { Y: "????", b: "[A-Z][a-z][a-z]", g: "[0-9][0-9][0-9]" };
const lengthOf = (glob: string) => glob.replace(/\[.*?\]/g, "?").length;

/**
 * For a time whose numbers all have their full width, which needs no regular expression. `dropped` is a GLOB for text that
 * follows and is not read. The format may hold %Y, %m, %b, %d, %H, %M, %S, %g and signs that mean nothing to GLOB.
 */
export function fullWidthTime(input: Value, type: Type, format: string, dropped = ""): Shortcut {
  const shape = format.replace(/%(.)/g, (_, code) => FIELD_GLOBS[code] ?? "??");
  const hasLength = `strlen($1) = ${lengthOf(shape + dropped)}`;
  const printed = dropped ? undefined : PRINTED[format];
  if (printed) {
    // The length rules out the other things that DuckDB prints, such as `infinity` and years before 1.
    const { when, value } = converting(input, printed, `${PRINTS_BACK} AND ${hasLength}`);
    return { when, value: castSql(value, type) };
  }
  const matches = (glob: string) => sql`${fill(hasLength, [input.sql])} AND ${input.sql} GLOB ${text(glob + dropped)}`;
  const read = dropped ? sql`left(${input.sql}, ${lengthOf(shape)})` : input.sql;
  const separator = CASTABLE_FORMAT.exec(format)?.[1];
  if (separator) {
    // Before 2.0 the cast takes half of strptime's time. But it is lenient, so the GLOB checks the date's first and last
    // digit and all of the time's. The cast also accepts the hour 24, which Athena does not.
    const glob = `[0-9]???-??-?[0-9]${shape.slice("2026-03-14".length).replaceAll("?", "[0-9]")}`;
    return {
      when: sql`${matches(glob)} AND NOT contains(${input.sql}, ${text(`${separator}24`)})`,
      value: castSql(castSql(read, TIMESTAMP), type),
      orNull: castSql(sql`TRY_CAST(${read} AS TIMESTAMP)`, type),
    };
  }
  return {
    // strptime checks the digits itself, but skips spaces at either end and beside a space. A month's name can be longer.
    when: matches(shape.replace(/(?<![^ \]])\?|\?(?![^ [])/g, "[0-9]")),
    value: castSql(sql`strptime(${read}, ${text(format)})`, type),
    orNull: castSql(sql`try_strptime(${read}, ${text(format)})`, type),
  };
}

/** GLOBs for text that `fullWidthTime` drops. */
export const digitsGlob = (count: number): string => "[0-9]".repeat(count);
export const offsetGlob = (separator: string): string => `[-+][01][0-9]${separator}[0-5][0-9]`;

/** The offset, such as `+05:30`, with which a valid time ends. `otherwise` finds the rarer ones. */
export function offsetAtEnd(time: Sql, otherwise: Sql): Sql {
  const arms = [":", ""].map(offsetGlob).map((glob) => {
    const end = sql`right(${time}, ${lengthOf(glob)})`;
    return sql`WHEN ${end} GLOB ${text(glob)} THEN ${end}`;
  });
  return sql`CASE ${join(arms, " ")} ELSE ${otherwise} END`;
}
