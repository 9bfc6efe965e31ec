import { type Sql, sql, text, verbatim } from "../duckdb/sql.ts";
import { cast } from "./casts/cast.ts";
import { TIMESTAMP_TEXT } from "./casts/from-text.ts";
import { invalid, refused } from "./refusal.ts";
import {
  BIGINT,
  BOOLEAN,
  DOUBLE,
  decimal,
  INTEGER,
  MICROSECONDS,
  MOST_DIGITS,
  resolveType,
  type Type,
  UNKNOWN,
} from "./types.ts";
import { castSql, textValue, type Value } from "./value.ts";
import { fromClock, zoneNamed } from "./zones.ts";

/** What `1.5` is. Athena reads a double, and Trino a decimal. */
export type PointLiterals = "double" | "decimal";

const known = (fragment: Sql, type: Type, constant: string | null): Value => ({
  sql: fragment,
  type,
  uses: 0,
  constant,
});
const typed = (constant: string, type: Type) => known(castSql(text(constant), type), type, constant);

/** `kind` is a type's name, or `null`, `number` or `hex` for the literals that name no type. */
export function literal(kind: string, written: string, points: PointLiterals): Value {
  switch (kind) {
    case "null":
      return known(sql`NULL`, UNKNOWN, null);
    case "varchar":
      return textValue(written);
    case "number":
      if (/^-?(\d+|0[xob].+)$/i.test(written)) return integer(written);
      return points === "double" || /e/i.test(written) ? double(written) : decimalLiteral(written);
    case "decimal":
      return decimalLiteral(written.trim());
    case "hex":
      if (!/^([\da-f]{2})*$/i.test(written.replace(/\s/g, "")))
        throw invalid("X'...' needs pairs of hexadecimal digits");
      return known(sql`unhex(${text(written.replace(/\s/g, ""))})`, { kind: "varbinary" }, written);
    case "json":
      return typed(written, { kind: "json", sorted: true });
    case "char":
      return typed(written, { kind: "char", length: [...written].length });
    case "timestamp":
      return timestamp(written);
    default:
      return plainLiteral(resolveType({ name: kind, parameters: [] }), written);
  }
}

function plainLiteral(type: Type, written: string): Value {
  if (type.kind === "boolean" && /^(true|false)$/.test(written)) return known(verbatim(written), BOOLEAN, written);
  if (type.kind === "date" && /^\d{4}-\d\d-\d\d$/.test(written)) return typed(written, type);
  if (type.kind !== "date" && /^-?\d{1,18}$/.test(written)) return cast(integer(written), type);
  return cast(textValue(written), type);
}

export function integer(written: string): Value {
  const number = written.startsWith("-") ? -BigInt(written.slice(1)) : BigInt(written);
  if (BigInt.asIntN(64, number) !== number) throw invalid(`${written} is too large for a bigint`);
  // DuckDB takes the sign as an operator, so the lowest integer would be a bigint.
  if (number > -(2n ** 31n) && number < 2n ** 31n) {
    return known(number < 0 ? sql`(${number})` : sql`${number}`, INTEGER, String(number));
  }
  return typed(String(number), number === -(2n ** 31n) ? INTEGER : BIGINT);
}

function double(written: string): Value {
  const number = Number(written);
  if (!Number.isFinite(number)) throw invalid(`${written} is too large for a double`);
  // JavaScript prints -0 as 0.
  if (Object.is(number, -0)) return typed("-0", DOUBLE);
  return known(verbatim(`(${number.toExponential()})`), DOUBLE, String(number));
}

function decimalLiteral(written: string): Value {
  const [, whole, fraction = ""] = /^[+-]?0*(\d*)(?:\.(\d*))?$/.exec(written) ?? [];
  const precision = Math.max(1, (whole?.length ?? 0) + fraction.length);
  if (whole === undefined || !/\d/.test(written) || precision > MOST_DIGITS) {
    throw invalid(`${JSON.stringify(written)} is not a decimal of up to ${MOST_DIGITS} digits`);
  }
  return typed(written, decimal(precision, fraction.length));
}

function timestamp(written: string): Value {
  const [, time, zone] = new RegExp(TIMESTAMP_TEXT).exec(written) ?? [];
  if (time === undefined) throw invalid(`${JSON.stringify(written)} is not a timestamp such as '2026-03-14 09:26:53'`);
  const precision = time.split(".")[1]?.length ?? 0;
  if (precision > MICROSECONDS) throw refused("A timestamp finer than microseconds");
  const clock = typed(time.replace(/ \d+:\d+$/, "$&:00"), { kind: "timestamp", precision });
  return zone === undefined ? clock : fromClock(clock, zoneNamed(zone));
}

const SECONDS = { day: 86_400, hour: 3600, minute: 60, second: 1 };
const MONTHS = { year: 12, month: 1 };

/** `INTERVAL '1 12:30' DAY TO MINUTE`. The constant is its months or its milliseconds. */
export function intervalLiteral(written: string, unit: string, negative: boolean): Value {
  const [first = "", last = first] = unit.split(" to ");
  const sizes: Record<string, number> = first in MONTHS ? MONTHS : SECONDS;
  const units = Object.keys(sizes);
  const spanned = units.slice(units.indexOf(first), units.indexOf(last) + 1);
  const [, sign, body = ""] = /^\s*([+-]?)(\d+(?:[-: ]\d+)*(?:\.\d{1,3})?)\s*$/.exec(written) ?? [];
  const fields = body.split(/[-: ]/);
  if (!body || fields.length > spanned.length || (body.includes(".") && spanned[fields.length - 1] !== "second")) {
    throw invalid(`${JSON.stringify(written)} is not an interval of ${unit}`);
  }
  const size = fields.reduce(
    (sum, field, index) => sum + Number(field) * (sizes[spanned[index] as string] as number),
    0,
  );
  const amount = (negative !== (sign === "-") ? -1 : 1) * (sizes === MONTHS ? size : Math.round(size * 1000));
  if (!Number.isSafeInteger(amount * 1000)) throw invalid(`The interval ${JSON.stringify(written)} is too long`);
  return sizes === MONTHS
    ? known(sql`to_months(${amount})`, { kind: "interval year to month" }, String(amount))
    : known(sql`to_microseconds(${amount * 1000})`, { kind: "interval day to second" }, String(amount));
}
