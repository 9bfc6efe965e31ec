// Text as Athena reads it. DuckDB's casts take more ('1.5' as an integer, 'yes' as a boolean), so the form comes first.
import { sql, text } from "../../duckdb/sql.ts";
import { hasForm } from "../pruning.ts";
import { BIGINT, duckdbType, formatType, isInteger, MICROSECONDS, type Type, VARCHAR } from "../types.ts";
import { apply, compose, parsed, template, type Value } from "../value.ts";
import { fromClock, fromOffset, roundTime, zoneNamed } from "../zones.ts";

const DECIMAL = String.raw`[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?`;
const FLOAT = String.raw`\s*(${DECIMAL}|[+-]?(NaN|Infinity))\s*`;
const DAY = String.raw`\d{4}-\d\d?-\d\d?`;
const TIME_OF_DAY = String.raw`(?:2[0-3]|[01]?\d):\d\d?(?::\d\d?(?:\.\d+)?)?`;
const ZONE = String.raw`Z|UTC?|GMT|[CEMW]ET|[+-]\d\d(?::?\d\d)?|[A-Z][A-Za-z]+/[\w/+-]+`;
/** The time, then the zone. */
export const TIMESTAMP_TEXT = String.raw`^\s*(${DAY}(?: ${TIME_OF_DAY})?)(?:\s*(${ZONE}))?\s*$`;
const PRECISE: Type = { kind: "timestamp", precision: MICROSECONDS };

/** `CAST(text AS type)`, or undefined where that is not on our list. */
export function fromText(value: Value, type: Type): Value | undefined {
  if (type.kind === "timestamptz") return zonedFromText(value, type.precision);
  const attempt = attemptFor(type);
  return attempt && parsed(type, value, `Cannot cast to ${formatType(type)}`, attempt);
}

function attemptFor(type: Type): ((input: Value) => Value) | undefined {
  const target = duckdbType(type);
  const shaped = (pattern: string, usual?: string) => (input: Value) =>
    compose(
      type,
      [input],
      (x) => sql`CASE WHEN ${hasForm(x, pattern, usual)} THEN TRY_CAST(${x.sql} AS ${target}) END`,
    );
  if (isInteger(type)) return shaped(String.raw`[+-]?\d+`);
  switch (type.kind) {
    case "boolean":
      return shaped("(?i)t|f|true|false|0|1");
    case "decimal": {
      // DuckDB does not check that a number with an exponent fits.
      const fits = `NOT contains(lower($1), 'e') OR abs(TRY_CAST($1 AS DOUBLE)) < 1e${type.precision - type.scale}`;
      return (input) => template(type, `CASE WHEN ${fits} THEN $2 END`, input, shaped(DECIMAL)(input));
    }
    case "real":
    case "double":
      return (input) => {
        const suffixed = shaped(DECIMAL)(template(VARCHAR, "regexp_extract($1, '^\\s*(\\S+)[fFdD]\\s*$', 1)", input));
        return template(type, "coalesce($1, $2)", shaped(FLOAT)(input), suffixed);
      };
    case "date":
      return shaped(String.raw`\s*\d{2,7}-\d\d?-\d\d?\s*`, "____-__-__");
    case "uuid":
      return shaped(String.raw`(?i)[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}`);
    case "timestamp":
      return (input) => roundTime(clockFromText(input), type.precision);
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
