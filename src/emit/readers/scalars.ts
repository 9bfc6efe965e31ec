import { join, type Sql, sql, text } from "../../duckdb/sql.ts";
import { typeSql } from "../../duckdb/types.ts";
import type { ColumnType } from "../../model/columns.ts";
import { isText } from "../../model/columns.ts";
import { rarely, withValue } from "./expressions.ts";
import { dateParsers, type TimeRules, timestampParsers } from "./times.ts";

/** How one SerDe turns text into values. */
export interface ScalarRules extends TimeRules {
  /** Where given, a value that does not fit is an error that names this column; otherwise it is NULL. */
  readonly failAs?: string;
  /** Empty text is NULL, and no error. */
  readonly emptyIsNull?: boolean;
  /** Any text but `true` is false. */
  readonly falseUnlessTrue?: boolean;
  /** `1.9` is no integer. Otherwise it is 1. */
  readonly wholeOnly?: boolean;
  /** An integer may be written as any number, such as `1e2`, or in hexadecimal. */
  readonly anyNumber?: boolean;
  /** Binary values are the text's own bytes, and not Base64. */
  readonly rawBinary?: boolean;
}

const FRACTION = String.raw`(?:\.\d*)?`;
const NUMBER = String.raw`[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?`;

/** The value that Hive reads from a piece of text. `value` is named many times, so it should be a plain name. */
export function parseScalar(value: Sql, type: ColumnType, rules: ScalarRules): Sql {
  if (isText(type)) return value;
  const [first, ...rest] = parsers(value, type, rules) as [Sql, ...Sql[]];
  if (rules.failAs !== undefined) rest.push(badValue(value, type, rules.failAs));
  if (rest.length === 0) return first;
  // Outside a CASE, DuckDB would work out repeated parts of the later attempts for every row.
  const isGiven = rules.emptyIsNull ? sql`${value} <> ''` : sql`${value} IS NOT NULL`;
  return sql`coalesce(${first}, CASE WHEN ${isGiven} THEN coalesce(${join(rest)}) END)`;
}

/** Fails the query, as Athena's HIVE_BAD_DATA does. */
export function badValue(value: Sql, type: ColumnType, column: string): Sql {
  const before = text(`Column ${column} holds "`);
  const after = text(`", which is no ${type.kind}; set use.null.for.invalid.data=true on the table to read NULL.`);
  return sql`error(${before} || left(${value}, 200) || ${after})`;
}

/**
 * Expressions to try in turn. DuckDB's casts take more than Hive's (` 1`, `1_000`, `0x10`, `inf`) and round `1.9` up,
 * so the first casts only what a cheap test finds plain, and the rest see the few values left.
 */
function parsers(value: Sql, type: ColumnType, rules: ScalarRules): Sql[] {
  const cast = (from: Sql) => sql`TRY_CAST(${from} AS ${typeSql(type)})`;
  const castIf = (isPlain: Sql) => sql`CASE WHEN ${isPlain} THEN ${cast(value)} END`;
  const castPart = (pattern: string) => cast(sql`nullif(regexp_extract(${value}, ${text(`^${pattern}$`)}, 1), '')`);
  switch (type.kind) {
    case "boolean": {
      const careful = rules.falseUnlessTrue
        ? sql`lower(${value}) = 'true'`
        : sql`CASE lower(${value}) WHEN 'true' THEN true WHEN 'false' THEN false END`;
      return [sql`CASE ${value} WHEN 'true' THEN true WHEN 'false' THEN false ELSE ${careful} END`];
    }
    case "tinyint":
    case "smallint":
    case "int":
    case "bigint":
      return [
        castIf(sql`${cast(value)}::VARCHAR = ${value}`),
        rules.anyNumber
          ? rarely(value, sql`number`, (number) => cast(wholePart(number)))
          : castPart(String.raw`([+-]?\d+)${rules.wholeOnly ? "" : FRACTION}`),
      ];
    case "float":
    case "double": {
      return [
        castIf(sql`${opensWithDigit(value)} AND NOT contains(${value}, '_')`),
        castPart(String.raw`\s*(NaN|[+-]?Infinity|${NUMBER})[dDfF]?\s*`),
      ];
    }
    case "decimal":
      return [castIf(sql`NOT (${value} GLOB '*[!-0-9.]*')`), castPart(`(${NUMBER})`)];
    case "binary":
      return [...(rules.rawBinary ? [] : [fromBase64(value)]), sql`encode(${value})`];
    case "date":
      return dateParsers(value, rules);
    case "timestamp":
      return timestampParsers(value, rules);
    case "timestamptz":
      return timestampParsers(value, rules).map((parser) => sql`make_timestamptz(epoch_us(${parser}))`);
    default:
      return [cast(value)];
  }
}

/** Cut towards zero. The scale leaves room for any 64-bit integer. */
function wholePart(value: Sql): Sql {
  return sql`CASE WHEN regexp_full_match(${value}, ${text(String.raw`[+-]?\d+${FRACTION}|0[xX][[:xdigit:]]+`)}) THEN split_part(${value}, '.', 1)
    WHEN regexp_full_match(${value}, ${text(NUMBER)}) THEN trunc(TRY_CAST(${value} AS DECIMAL(38, 18)))::VARCHAR END`;
}

/** A cheap test for text that may be a number. */
export function opensWithDigit(value: Sql): Sql {
  return sql`(${value} BETWEEN '0' AND ':' OR ${value} BETWEEN '-0' AND '-:')`;
}

/** Hive decodes whatever consists of Base64's letters, in either alphabet and with any padding. */
function fromBase64(value: Sql): Sql {
  const letters = sql`translate(regexp_replace(${value}, ${text(String.raw`\s|=.*`)}, '', 'gs'), '-_', '+/')`;
  const decoded = withValue(letters, sql`letters`, (all) => {
    const padded = sql`CASE strlen(${all}) % 4 WHEN 0 THEN ${all} WHEN 1 THEN left(${all}, -1) WHEN 2 THEN ${all} || '==' ELSE ${all} || '=' END`;
    return sql`from_base64(${padded})`;
  });
  return sql`CASE WHEN regexp_full_match(${value}, ${text(String.raw`[\w\s+/=-]*`)}) THEN ${decoded} END`;
}
