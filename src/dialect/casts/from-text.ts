// Text as Athena reads it. DuckDB's casts take more ('1.5' as an integer, 'yes' as a boolean), so the form comes first.
import { sql, text } from "../../duckdb/sql.ts";
import { hasForm, isOfKeys } from "../pruning.ts";
import {
  BIGINT,
  duckdbType,
  formatType,
  isInteger,
  MICROSECONDS,
  MILLISECONDS,
  MOST_DIGITS,
  type Type,
  VARCHAR,
} from "../types.ts";
import { apply, compose, fill, template, type Value } from "../value.ts";
import { fromClock, fromOffset, roundTime, zoneNamed } from "../zones.ts";
import { converting, DAY_FORMAT, fullWidthTime, PRINTS_BACK, parsed, type Shortcut, TIME_FORMAT } from "./parsed.ts";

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
  const message = `Cannot cast to ${formatType(type)}`;
  return attempt && parsed(type, value, message, attempt, (input) => shortcutsFor(input, type));
}

function shortcutsFor(input: Value, type: Type): Shortcut[] {
  if (isInteger(type)) return [converting(input, type, PRINTS_BACK)];
  switch (type.kind) {
    case "real":
    case "double":
      // DuckDB also reads `inf`, `+-1` and `1_000`.
      return [converting(input, type, "isfinite($2) AND $1 >= '-' AND NOT contains($1, '_')")];
    case "decimal":
      return [converting(input, type, "$2 IS NOT NULL AND NOT ($1 GLOB '*[!0-9.]*') AND $1 <> '.'")];
    case "date":
      return [fullWidthTime(input, type, DAY_FORMAT)];
    case "timestamp": {
      const formats = type.precision < MILLISECONDS ? [TIME_FORMAT] : [TIME_FORMAT, `${TIME_FORMAT}.%g`];
      return formats.map((format) => fullWidthTime(input, type, format));
    }
    default:
      return [];
  }
}

function attemptFor(type: Type): ((input: Value) => Value) | undefined {
  const target = duckdbType(type);
  const converted = `TRY_CAST($1 AS ${target})`;
  const shaped =
    (pattern: string, body = converted) =>
    (input: Value) =>
      compose(type, [input], (x) => sql`CASE WHEN ${hasForm(x, pattern)} THEN ${fill(body, [x.sql])} END`);
  if (isInteger(type)) {
    // It needs no regular expression, which inside a lambda DuckDB would compile anew for every 2,048 rows.
    const isSigned = "$1 GLOB '[-+0-9]*' AND $1 GLOB '*[0-9]' AND NOT ($1 GLOB '?*[!0-9]*')";
    return (input) =>
      isOfKeys(input)
        ? shaped(String.raw`[+-]?\d+`)(input)
        : template(type, `CASE WHEN ${isSigned} THEN ${converted} END`, input);
  }
  switch (type.kind) {
    case "boolean":
      return shaped("(?i)t|f|true|false|0|1");
    case "decimal": {
      const size = "abs(TRY_CAST($1 AS DOUBLE))";
      const checked = `CASE WHEN NOT contains(lower($1), 'e') THEN ${converted} WHEN ${size} < 1e-${type.scale + 1} THEN CAST(0 AS ${target})
 WHEN ${size} < 1e${MOST_DIGITS + 1} THEN TRY_CAST(${WITHOUT_EXPONENT} AS ${target}) END`;
      return shaped(DECIMAL, checked);
    }
    case "real":
    case "double":
      // Java also reads 1.5d and 1.5f.
      return shaped(FLOAT, String.raw`TRY_CAST(regexp_extract($1, '[^\s]*[\d.Ny]') AS ${target})`);
    case "date":
      return shaped(String.raw`\s*\d{2,7}-\d\d?-\d\d?\s*`);
    case "uuid":
      return shaped(String.raw`(?i)[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}`);
    case "timestamp":
      return (input) =>
        type.precision < MICROSECONDS ? roundTime(clockFromText(input), type.precision) : toMicroseconds(input);
    default:
      return undefined;
  }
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
