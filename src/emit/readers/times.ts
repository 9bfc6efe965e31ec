import { type Sql, sql, text } from "../../duckdb/sql.ts";
import type { TimestampFormat } from "../../model/formats.ts";
import { withValue } from "./expressions.ts";

/** The forms of dates and timestamps that a SerDe takes beside Hive's `y-M-d H:m:s.f`. */
export interface TimeRules {
  /** Tried first. */
  readonly timestampFormats?: readonly TimestampFormat[];
  /** A timestamp may stop after the day or the minute. It may end in `Z` or an offset, and is then shifted to UTC. */
  readonly zones?: boolean;
  /**
   * A whole number is days since 1970 in a date. In a timestamp it is `millis`, or `by-length`: milliseconds from
   * 13 characters on, and otherwise seconds, which may have a fraction.
   */
  readonly epochs?: "millis" | "by-length";
}

const DAY = String.raw`(\d{1,5})-(\d\d?)-(\d\d?)`;
const MINUTE = String.raw`[ Tt](\d\d?):(\d\d?)`;
const SECOND = String.raw`:(\d\d?)(?:\.(\d{1,9}))?`;
const ZONE = String.raw`(?: ?(?:[Zz]|UTC|([+-])(\d\d)(?::?(\d\d))?))?`;

/** Expressions to try in turn, the cheapest first. */
export function dateParsers(value: Sql, { epochs }: TimeRules): Sql[] {
  const parts = sql`regexp_extract(${value}, ${text(String.raw`^\s*${DAY}(?: .*)?$`)}, ['y', 'm', 'd'])`;
  return [
    sql`CASE WHEN ${value} LIKE '____-__-__' THEN TRY_CAST(${value} AS DATE) END`,
    ...(epochs
      ? [whenMatches(value, String.raw`-?\d{1,7}`, sql`DATE '1970-01-01' + TRY_CAST(${value} AS INTEGER)`)]
      : []),
    withValue(parts, sql`part`, (part) => sql`(${lenientDay(part)})::DATE`),
  ];
}

/** Expressions to try in turn, the cheapest first. */
export function timestampParsers(value: Sql, { timestampFormats = [], zones, epochs }: TimeRules): Sql[] {
  const plain = String.raw`\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(?:\.\d{1,9})?${zones ? "Z?" : ""}`;
  const isPlain = sql`${value} GLOB '????-??-??[ T]??:??:?[0-9]' OR regexp_full_match(${value}, ${text(plain)})`;
  return [
    ...timestampFormats.map((format) => formatted(value, format)),
    sql`CASE WHEN ${isPlain} THEN TRY_CAST(${value} AS TIMESTAMP) END`,
    ...(epochs === "by-length" ? [epochSeconds(value)] : []),
    ...(epochs ? [epochMillis(value)] : []),
    lenientTimestamp(value, zones === true),
  ];
}

function formatted(value: Sql, { strptime }: TimestampFormat): Sql {
  if (strptime === undefined) return epochMillis(value);
  // An offset gives a TIMESTAMPTZ, whose cast would follow the session's zone. strptime also takes a few words.
  const parsed = sql`make_timestamp(epoch_us(try_strptime(${value}, ${text(strptime)})))`;
  return sql`CASE WHEN regexp_matches(${value}, '[0-9]') THEN ${parsed} END`;
}

function epochMillis(value: Sql): Sql {
  const micros = sql`TRY_CAST(split_part(${value}, '.', 1) AS BIGINT) * 1000`;
  return whenMatches(value, String.raw`-?\d{1,15}(?:\.\d*)?`, sql`make_timestamp(${micros})`);
}

function epochSeconds(value: Sql): Sql {
  const whole = sql`TRY_CAST(${value} AS BIGINT) * 1000000`;
  const fractional = sql`(TRY_CAST(${value} AS DECIMAL(18, 6)) * 1000000::DECIMAL(20, 0))::BIGINT`;
  const micros = sql`CASE WHEN contains(${value}, '.') THEN ${fractional} ELSE ${whole} END`;
  return whenMatches(value, String.raw`\d{1,12}|-\d{1,11}|-?\d{1,12}\.\d+`, sql`make_timestamp(${micros})`);
}

function lenientTimestamp(value: Sql, zones: boolean): Sql {
  const clock = zones ? `(?:${MINUTE}(?:${SECOND})?)?${ZONE}` : MINUTE + SECOND;
  const pattern = text(String.raw`^\s*${DAY}${clock}\s*$`);
  const names = sql`['y', 'm', 'd', 'h', 'i', 's', 'f'${zones ? sql`, 'sign', 'zh', 'zi'` : sql``}]`;
  return withValue(sql`regexp_extract(${value}, ${pattern}, ${names})`, sql`part`, (part) => {
    const number = (field: string) => sql`concat('0', ${part}[${text(field)}])::BIGINT`;
    const offset = sql` - CASE WHEN ${part}['sign'] = '-' THEN -60 ELSE 60 END * (${number("zh")} * 60 + ${number("zi")})`;
    const seconds = sql`${number("h")} * 3600 + ${number("i")} * 60 + ${number("s")}${zones ? offset : sql``}`;
    const fraction = sql`rpad(concat(${part}['f']), 6, '0')::BIGINT`;
    return sql`${lenientDay(part)} + to_microseconds((${seconds}) * 1000000 + ${fraction})`;
  });
}

/** Hive rolls February 30 over into March. NULL where the pattern did not match. */
function lenientDay(part: Sql): Sql {
  const number = (field: string) => sql`nullif(${part}[${text(field)}], '')::INTEGER`;
  return sql`make_date(${number("y")}, 1, 1) + to_months(${number("m")} - 1) + to_days(${number("d")} - 1)`;
}

function whenMatches(value: Sql, pattern: string, result: Sql): Sql {
  return sql`CASE WHEN regexp_full_match(${value}, ${text(pattern)}) THEN ${result} END`;
}
