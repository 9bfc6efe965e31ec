// Text as Athena reads it. DuckDB's casts take more ('1.5' as an integer, 'yes' as a boolean), so the form comes first.
import { type Sql, sql, text } from "../../duckdb/sql.ts";
import { hasForm, isOfKeys } from "../pruning.ts";
import { BIGINT, duckdbType, formatType, isInteger, MICROSECONDS, MOST_DIGITS, type Type, VARCHAR } from "../types.ts";
import { apply, compose, fill, parsed, template, USES, type Value } from "../value.ts";
import { fromClock, fromOffset, roundTime, zoneNamed } from "../zones.ts";

const DECIMAL = String.raw`[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?`;
const FLOAT = String.raw`\s*(${DECIMAL}[fFdD]?|[+-]?(NaN|Infinity))\s*`;
const DAY = String.raw`\d{4}-\d\d?-\d\d?`;
const TIME_OF_DAY = String.raw`(?:2[0-3]|[01]?\d):\d\d?(?::\d\d?(?:\.\d+)?)?`;
const ZONE = String.raw`Z|UTC?|GMT|[CEMW]ET|[+-]\d\d(?::?\d\d)?|[A-Z][A-Za-z]+/[\w/+-]+`;
/** The time, then the zone. */
export const TIMESTAMP_TEXT = String.raw`^\s*(${DAY}(?: ${TIME_OF_DAY})?)(?:\s*(${ZONE}))?\s*$`;
const PRECISE: Type = { kind: "timestamp", precision: MICROSECONDS };

/** The number `$1` with its point moved. DuckDB's cast to a decimal misreads exponents: `5e-10` as 1, `9e-1` as too large. */
const WITHOUT_EXPONENT = (() => {
  const exponent = "TRY_CAST(regexp_extract($1, '[-+0-9]*$') AS BIGINT)";
  // No number that fits a decimal needs more, whatever its exponent.
  const room = `(strlen($1) + ${MOST_DIGITS + 1})`;
  const zeros = `repeat('0', ${room})`;
  const digits = `(${zeros} || replace(regexp_extract($1, '[0-9.]+'), '.', '') || ${zeros})`;
  const point = `${room} + ${exponent} + strlen(regexp_extract($1, '^[-+]?([0-9]*)', 1))`;
  return `regexp_extract($1, '^-') || '0' || substr(${digits}, 1, ${point}) || '.' || substr(${digits}, ${point} + 1)`;
})();

/** `CAST(text AS type)`, or undefined where that is not on our list. */
export function fromText(value: Value, type: Type): Value | undefined {
  if (type.kind === "timestamptz") return zonedFromText(value, type.precision);
  const attempt = attemptFor(type);
  return attempt && parsed(type, value, `Cannot cast to ${formatType(type)}`, attempt);
}

/**
 * The quickest test of a form: DuckDB prints what it has `converted` as the very text `$1`. The length of an `example` rules
 * out the other things that it prints, such as `infinity` and years before 1.
 */
function printsBack(converted: string, example?: string): string {
  return `CAST(${converted} AS VARCHAR) = $1${example ? ` AND strlen($1) = ${example.length}` : ""}`;
}

/** By their format for strptime. */
const PRINTED_TIMES: Readonly<Record<string, { type: string; example: string }>> = {
  "%Y-%m-%d": { type: "DATE", example: "2026-03-14" },
  "%Y-%m-%d %H:%M:%S": { type: "TIMESTAMP", example: "2026-03-14 09:26:53" },
};

/** The arm of a CASE that gives a timestamp for text in this format, if that is how DuckDB prints one. */
export function printedTimeArm(input: Value, format: string): Sql | undefined {
  const printed = PRINTED_TIMES[format];
  if (!printed || isOfKeys(input)) return undefined;
  const converted = `TRY_CAST($1 AS ${printed.type})`;
  return fill(`WHEN ${printsBack(converted, printed.example)} THEN CAST(${converted} AS TIMESTAMP) `, [input.sql]);
}

function attemptFor(type: Type): ((input: Value) => Value) | undefined {
  const target = duckdbType(type);
  const converted = `TRY_CAST($1 AS ${target})`;
  /** `isUsual` is a quicker test, which passes most text that has the form and none that DuckDB would misread. */
  const shaped =
    (pattern: string, isUsual?: string, otherwise = converted) =>
    (input: Value) =>
      compose(type, [input], (x) => {
        const usual = isUsual && !isOfKeys(x) ? fill(`WHEN ${isUsual} THEN ${converted} `, [x.sql]) : sql``;
        return sql`CASE ${usual}WHEN ${hasForm(x, pattern)} THEN ${fill(otherwise, [x.sql])} END`;
      });
  if (isInteger(type))
    return (input) => (isOfKeys(input) ? shaped(String.raw`[+-]?\d+`)(input) : integerFromText(input, type));
  const isDigitsAndPoint = "NOT ($1 GLOB '*[!0-9.]*') AND $1 <> '.'";
  switch (type.kind) {
    case "boolean":
      return shaped("(?i)t|f|true|false|0|1");
    case "decimal": {
      const size = "abs(TRY_CAST($1 AS DOUBLE))";
      const checked = `CASE WHEN NOT contains(lower($1), 'e') THEN ${converted} WHEN ${size} < 1e-${type.scale + 1} THEN CAST(0 AS ${target})
 WHEN ${size} < 1e${MOST_DIGITS + 1} THEN TRY_CAST(${WITHOUT_EXPONENT} AS ${target}) END`;
      return shaped(DECIMAL, isDigitsAndPoint, checked);
    }
    case "real":
    case "double":
      // Java also reads 1.5d and 1.5f.
      return shaped(FLOAT, isDigitsAndPoint, String.raw`TRY_CAST(regexp_extract($1, '[^\s]*[\d.Ny]') AS ${target})`);
    case "date":
      return shaped(String.raw`\s*\d{2,7}-\d\d?-\d\d?\s*`, printsBack(converted, "2026-03-14"));
    case "uuid":
      return shaped(String.raw`(?i)[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}`);
    case "timestamp":
      return (input) =>
        type.precision < MICROSECONDS ? roundTime(clockFromText(input), type.precision) : toMicroseconds(input);
    default:
      return undefined;
  }
}

/** It needs no regular expression, which inside a lambda DuckDB would compile anew for every 2,048 rows. */
function integerFromText(input: Value, type: Type): Value {
  const converted = `TRY_CAST($1 AS ${duckdbType(type)})`;
  // Inside a lambda DuckDB would convert once for `printsBack`, and again for the result.
  const isUsual = input.uses & USES.parameter ? "NOT ($1 GLOB '*[!0-9]*')" : printsBack(converted);
  const isSigned = "$1 GLOB '[-+0-9]*' AND $1 GLOB '*[0-9]' AND NOT ($1 GLOB '?*[!0-9]*')";
  return template(type, `CASE WHEN ${isUsual} THEN ${converted} WHEN ${isSigned} THEN ${converted} END`, input);
}

function part(input: Value, group: number): Value {
  return apply(VARCHAR, [input], (x) => sql`regexp_extract(${x}, ${text(TIMESTAMP_TEXT)}, ${group})`);
}

/** Athena drops a zone that follows the time. DuckDB would apply it. */
function clockFromText(input: Value): Value {
  return compose(PRECISE, [input], (given) => {
    const isPlain = hasForm(given, String.raw`${DAY}(?: (?:[01]\d|2[0-3]):\d\d:\d\d(?:\.\d+)?)?`);
    const time = part(given, 1).sql;
    // DuckDB wants seconds after a minute of one digit.
    const other = sql`${time} || CASE WHEN ${time} LIKE '%:%' AND ${time} NOT LIKE '%:%:%' THEN ':00' ELSE '' END`;
    return sql`TRY_CAST(CASE WHEN ${isPlain} THEN ${given.sql} ELSE ${other} END AS TIMESTAMP)`;
  });
}

/** DuckDB drops the digits after the sixth, where Athena rounds. */
function toMicroseconds(input: Value): Value {
  const carry = String.raw`to_microseconds(CAST(regexp_matches($2, '\.\d{6}[5-9]') AS BIGINT))`;
  return template(PRECISE, `($1 + ${carry})`, clockFromText(input), input);
}

function zonedFromText(value: Value, precision: number): Value {
  const clock = fromText(value, { kind: "timestamp", precision }) as Value;
  if (typeof value.constant === "string") {
    return fromClock(clock, zoneNamed(new RegExp(TIMESTAMP_TEXT).exec(value.constant)?.[2] ?? "UTC"));
  }
  // A zone's name cannot follow the value any further, so the result has no clock.
  const type: Type = { kind: "timestamptz", precision };
  return compose(type, [clock, part(value, 2)], (time, zone) => {
    const byOffset = fromOffset(time, offsetFromText(zone)).sql;
    return sql`CASE WHEN regexp_matches(${zone.sql}, '/|ET') THEN timezone(${zone.sql}, ${time.sql}) ELSE ${byOffset} END`;
  });
}

/** `+05:30`, `-0800` or `+01` as minutes. Any text without digits is 0. */
export function offsetFromText(zone: Value): Value {
  const digits = template(BIGINT, "coalesce(TRY_CAST(rpad(replace($1, ':', ''), 5, '0') AS BIGINT), 0)", zone);
  return template(BIGINT, "($1 // 100 * 60 + $1 % 100)", digits);
}
