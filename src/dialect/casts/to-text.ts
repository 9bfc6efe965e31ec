// Values as Athena prints them.
import { sql, text } from "../../duckdb/sql.ts";
import { precisionOf } from "../common-type.ts";
import { widened } from "../pruning.ts";
import { INTEGER, isInteger, MICROSECONDS, MILLISECONDS, VARCHAR } from "../types.ts";
import { apply, checked, compose, rarely, template, type Value } from "../value.ts";
import { clockOf, offsetOf, zoneOf } from "../zones.ts";

/** `CAST(value AS varchar)`, or undefined where that is not on our list. */
export function toText(value: Value): Value | undefined {
  const { type } = value;
  if (isInteger(type)) return widened(value, VARCHAR);
  switch (type.kind) {
    case "varchar":
      return value;
    case "char":
      return template(VARCHAR, `rpad($1, ${type.length}, ' ')`, value);
    case "boolean":
    case "date":
    case "uuid":
      return template(VARCHAR, "CAST($1 AS VARCHAR)", value);
    case "decimal":
      // DuckDB prints .5 where the type has no room for the 0.
      return type.scale < type.precision
        ? template(VARCHAR, "CAST($1 AS VARCHAR)", value)
        : template(VARCHAR, "replace(CAST($1 AS VARCHAR), '.', '0.')", value);
    case "double":
      return floatText(value, scientific);
    case "real":
      return floatText(value, sevenDigits);
    case "timestamp":
      return timeText(value, " ");
    case "timestamptz": {
      const zone = zoneOf(value);
      const time = timeText(clockOf(value), " ");
      if (zone !== undefined) return apply(VARCHAR, [time], (shown) => sql`(${shown} || ${text(` ${zone}`)})`);
      return template(VARCHAR, "($1 || ' ' || $2)", time, offsetText(offsetOf(value), "UTC", ":"));
    }
    default:
      return undefined;
  }
}

/** The date and the time, with as many digits of a second as the type has. */
export function timeText(time: Value, between: " " | "T"): Value {
  const precision = precisionOf(time.type);
  const fraction = precision === 0 ? "" : precision <= MILLISECONDS ? ".%g" : ".%f";
  const unwanted = (MICROSECONDS - precision) % MILLISECONDS;
  // A time in milliseconds that was taken for seconds has a year of five digits, which gets a sign.
  const shown = (sign: string) => `strftime($1, '${sign}%Y-%m-%d${between}%H:%M:%S${fraction}')`;
  const signed = `CASE WHEN $1 >= TIMESTAMP '10000-01-01' THEN ${shown("+")} ELSE ${shown("")} END`;
  return template(VARCHAR, unwanted > 0 ? `(${signed})[:${-1 - unwanted}]` : signed, time);
}

/** Minutes ahead of UTC as `+05:30`, and `zero` for none. */
export function offsetText(minutes: Value, zero: string, separator: string): Value {
  const signed = `printf('%s%02d${separator}%02d', CASE WHEN $1 < 0 THEN '-' ELSE '+' END, abs($1) // 60, abs($1) % 60)`;
  return template(VARCHAR, `CASE WHEN $1 = 0 THEN '${zero}' ELSE ${signed} END`, minutes);
}

function floatText(value: Value, finite: (value: Value) => Value, zero = "0E0"): Value {
  return compose(VARCHAR, [value], (number) => {
    const x = number.sql;
    return sql`CASE WHEN ${x} = 0 THEN CASE WHEN signbit(${x}) THEN ${text(`-${zero}`)} ELSE ${text(zero)} END WHEN isnan(${x}) THEN 'NaN' WHEN isinf(${x})
 THEN CASE WHEN ${x} > 0 THEN 'Infinity' ELSE '-Infinity' END ELSE ${finite(number).sql} END`;
  });
}

/** From 2^53 to 2^63, Java 17 prints more digits than the shortest: all of the integer's but the last one or two. */
const DROPPED_UNIT = "CASE WHEN abs($1) < pow(2, 58) THEN 1 WHEN abs($1) < pow(2, 61) THEN 10 ELSE 100 END";
const WHOLE_DIGITS = `WHEN abs($1) >= pow(2, 53) AND abs($1) < pow(2, 63)
 THEN ((CAST(abs($1) AS BIGINT) + ${DROPPED_UNIT} // 2) // ${DROPPED_UNIT} * ${DROPPED_UNIT}) || '.'`;

/** The shortest digits that give the number back, as `1.25E3`. DuckDB prints those digits as `1250.0` or `1.25e+20`. */
function scientific(value: Value): Value {
  const shown = template(VARCHAR, `CASE ${WHOLE_DIGITS} ELSE CAST(abs($1) AS VARCHAR) END`, value);
  const digits = template(VARCHAR, "trim(replace(split_part($1, 'e', 1), '.', ''), '0')", shown);
  const exponent = template(
    INTEGER,
    "CASE WHEN contains($1, 'e') THEN CAST(split_part($1, 'e', 2) AS INTEGER) WHEN starts_with($1, '0')" +
      " THEN length(ltrim($1, '0.')) - length($1) + 1 ELSE strpos($1, '.') - 2 END",
    shown,
  );
  const mantissa = template(VARCHAR, "regexp_replace(regexp_replace($1, '^.$', '\\00'), '^.', '\\0.')", digits);
  return template(VARCHAR, "(CASE WHEN $1 < 0 THEN '-' ELSE '' END || $2 || 'E' || $3)", value, mantissa, exponent);
}

function sevenDigits(value: Value): Value {
  const padded = template(VARCHAR, "format('{:.6E}', CAST($1 AS DOUBLE))", value);
  return template(VARCHAR, "regexp_replace($1, '(\\.\\d+?)0*E(?:\\+|(-))0?(\\d+)', '\\1E\\2\\3')", padded);
}

/** A double as Java prints it, which is how Athena writes one into JSON: `0.5`, but `1.0E7`. */
export function javaNumber(value: Value): Value {
  const plain = (number: Value) => {
    const x = number.sql;
    return sql`CASE WHEN abs(${x}) >= 1e-3 AND abs(${x}) < 1e7 THEN CAST(${x} AS VARCHAR) ELSE ${rarely(number, scientific).sql} END`;
  };
  return floatText(value, (number) => ({ ...number, type: VARCHAR, sql: plain(number) }), "0.0");
}

/** Text is cut to fit a varchar(n). Any other value that does not fit is an error. */
export function fitted(shown: Value, length: number, wasText: boolean): Value {
  if (wasText) return template(VARCHAR, `left($1, ${length})`, shown);
  return checked(VARCHAR, "$1", `length($1) > ${length}`, `The value does not fit varchar(${length})`, shown);
}
