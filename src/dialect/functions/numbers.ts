// Arithmetic and mathematics.
import { type Sql, sql, text, verbatim } from "../../duckdb/sql.ts";
import { cast, unify } from "../casts/cast.ts";
import { asDecimal } from "../common-type.ts";
import { refused } from "../refusal.ts";
import type { Type } from "../types.ts";
import { BIGINT, type DecimalType, DOUBLE, decimal, duckdbType, isFloat, isInteger, MOST_DIGITS } from "../types.ts";
import { apply, castSql, compose, failing, template, USES, type Value } from "../value.ts";
import { constantOf, fn, type Row } from "./row.ts";

/** Up to this scale a decimal can be multiplied up to a whole number without fear of overflow. */
const SMALL_SCALE = 6;
/** DuckDB keeps a decimal of up to this many digits in 64 bits, and divides those some tens of times faster than 128. */
const BIGINT_DIGITS = 18;

function arithmetic(operator: string, left: Value, right: Value): Value {
  const { type, values } = unify([left, right], operator);
  const [a, b] = values as [Value, Value];
  if (type.kind === "decimal") return decimalArithmetic(operator, left, right);
  if (!isInteger(type) || !"/%".includes(operator)) return template(type, `($1 ${operator} $2)`, a, b);
  if (operator === "/") return divided(type, a, b, (x, y) => sql`(${x} // ${y})`);
  // In DuckDB the lowest integer overflows when its remainder by -1 is taken.
  const divisor = (y: Sql) => (Number(b.constant) > 0 ? y : sql`CASE WHEN ${y} = -1 THEN 0 - ${y} ELSE ${y} END`);
  return divided(type, a, b, (x, y) => sql`(${x} % ${divisor(y)})`);
}

/** DuckDB 2.0 works out a negated constant as it binds, and so raises its error even in an arm that no row takes. */
function negated(value: Value): Value {
  const mayFail = value.uses === 0 && value.constant === undefined;
  return template(value.type, mayFail ? `CAST($1 * -1 AS ${duckdbType(value.type)})` : "(- $1)", value);
}

/** Before 2.0, DuckDB divides by zero to NULL. */
function divided(type: Type, a: Value, b: Value, build: (a: Sql, b: Sql) => Sql): Value {
  const isSafe = typeof b.constant === "string" && Number(b.constant) !== 0;
  return apply(type, [a, b], (x, y) =>
    isSafe ? build(x, y) : failing(type, sql`${y} = 0 AND ${x} IS NOT NULL`, "Division by zero", build(x, y)),
  );
}

function decimalArithmetic(operator: string, a: Value, b: Value): Value {
  const [x, y] = [asDecimal(a.type), asDecimal(b.type)];
  const scale = Math.max(x.scale, y.scale);
  const wholeDigits = [x.precision - x.scale, y.precision - y.scale];
  const wide = decimal(Math.max(...wholeDigits) + scale + 1, scale);
  if (operator === "*") {
    if (x.scale + y.scale > MOST_DIGITS) throw refused(`A product with more than ${MOST_DIGITS} decimal places`);
    const type = decimal(x.precision + y.precision, x.scale + y.scale);
    // DuckDB multiplies in the operands' width, so one is widened first.
    return apply(type, [a, b], (p, q) =>
      castSql(sql`${castSql(p, decimal(type.precision, x.scale))} * ${castSql(q, y)}`, type),
    );
  }
  if (operator === "/") {
    const type = decimal(x.precision + y.scale + Math.max(y.scale - x.scale, 0), scale);
    const shift = scale - x.scale + y.scale;
    // One more digit is for the doubling in `quotient`.
    const isShort = x.precision + shift + 1 <= BIGINT_DIGITS && (isInteger(b.type) || y.precision <= BIGINT_DIGITS);
    const digits = isShort ? BIGINT_DIGITS : MOST_DIGITS;
    return divided(type, a, b, (p, q) => quotient(unscaled(p, x, digits), unscaled(q, y, digits), shift, type, digits));
  }
  if (operator === "%") {
    const type = decimal(Math.min(...wholeDigits) + scale, scale);
    return divided(type, a, b, (p, q) =>
      scaled(sql`${unscaled(castSql(p, wide), wide)} % ${unscaled(castSql(q, wide), wide)}`, type),
    );
  }
  return apply(wide, [a, b], (p, q) =>
    castSql(sql`${castSql(p, wide)} ${verbatim(operator)} ${castSql(q, wide)}`, wide),
  );
}

/** A decimal's digits as a whole number that has room for so many `digits`. */
export function unscaled(value: Sql, { precision, scale }: DecimalType, digits = MOST_DIGITS): Sql {
  const whole = digits > BIGINT_DIGITS ? sql`HUGEINT` : sql`BIGINT`;
  if (scale === 0) return sql`CAST(${value} AS ${whole})`;
  if (scale > SMALL_SCALE) return sql`CAST(replace(CAST(${value} AS VARCHAR), '.', '') AS ${whole})`;
  const roomy = decimal(precision + scale <= BIGINT_DIGITS ? BIGINT_DIGITS : MOST_DIGITS, scale);
  return sql`CAST(${castSql(value, roomy)} * ${10 ** scale} AS ${whole})`;
}

function scaled(whole: Sql, type: DecimalType, digits = MOST_DIGITS): Sql {
  if (type.scale === 0) return castSql(whole, type);
  const unit = castSql(text(`0.${"1".padStart(type.scale, "0")}`), decimal(type.scale, type.scale));
  return castSql(sql`${castSql(whole, decimal(digits, 0))} * ${unit}`, type);
}

/** `a * 10^shift / b`, rounded half away from zero, as the digits of a decimal. DuckDB would divide as doubles. */
export function quotient(a: Sql, b: Sql, shift: number, type: DecimalType, digits = MOST_DIGITS): Sql {
  const twice = sql`(${a} * ${2n * 10n ** BigInt(shift)} // ${b})`;
  return scaled(sql`${twice} - ${twice} // 2`, type, digits);
}

/** Athena rounds the double `x * 10^digits`, half away from zero. Adding 0 makes -0 into 0, as its `round` does. */
function roundFloat(value: Value, digits: Value): Value {
  const raised = template(DOUBLE, "($1 * pow(10, $2))", cast(value, DOUBLE), digits);
  const rounded = "CASE WHEN isfinite($2) THEN round($2 + 0) / pow(10, $3) WHEN $3 IS NOT NULL THEN $1 END";
  return cast(template(DOUBLE, rounded, cast(value, DOUBLE), raised, digits), value.type);
}

/** floor, ceil, round and truncate of a decimal give one with no places. */
function wholeDecimal(name: string, value: Value): Value {
  const { precision, scale } = asDecimal(value.type);
  const carries = name !== "trunc" && scale > 0;
  const type = decimal(Math.max(1, precision - scale + (carries ? 1 : 0)), 0);
  const roomy = duckdbType(decimal(precision + 1, scale));
  return template(type, `CAST(${name}(CAST($1 AS ${roomy})) AS ${duckdbType(type)})`, value);
}

function roundDecimal(name: string, value: Value, digits: Value): Value {
  const { precision, scale } = asDecimal(value.type);
  const type = isInteger(value.type) || name === "trunc" ? value.type : decimal(precision + 1, scale);
  const places = Number(constantOf(digits, `A number of places for ${name}`));
  const roomy = decimal(precision + 1, scale);
  // Where no digit is left, DuckDB's own functions give 0 for NULL too.
  const leavesNothing = places < 0 && -places >= roomy.precision - scale;
  const rounded = leavesNothing ? "$1 * 0" : `${name}(CAST($1 AS ${duckdbType(roomy)}), ${places})`;
  return template(type, `CAST(${rounded} AS ${duckdbType(type)})`, value);
}

/** DuckDB raises an error outside a function's domain, where Athena gives NaN. */
const within = (domain: string, body: string) =>
  `CASE WHEN ${domain} THEN ${body} WHEN $1 IS NOT NULL THEN 'NaN'::DOUBLE END`;
const logarithm = (name: string) => within("$1 >= 0", `CASE WHEN $1 = 0 THEN '-Infinity'::DOUBLE ELSE ${name}($1) END`);
const DUCKDB_NAMES: Readonly<Record<string, string>> = { ceiling: "ceil", truncate: "trunc" };
const inDuckdb = (name: string) => DUCKDB_NAMES[name] ?? name;

export const NUMBERS: readonly Row[] = [
  ...[..."+-*/%"].map((sign) => fn(`${sign}(number, number)`, ([a, b]) => arithmetic(sign, a, b))),
  fn("+(number)", ([value]) => value),
  fn("-(number)", ([value]) => negated(value)),
  fn("mod(number, number)", ([a, b]) => arithmetic("%", a, b)),
  fn("abs(number)", "abs($1)"),
  fn("sign(number)", ([value]) => {
    const type = value.type.kind === "decimal" ? decimal(1, 0) : value.type;
    const sign = `CAST(sign($1) AS ${duckdbType(type)})`;
    return template(type, isFloat(type) ? `CASE WHEN isnan($1) OR $1 = 0 THEN $1 ELSE ${sign} END` : sign, value);
  }),
  fn("floor|ceil|ceiling|round(whole)", ([value]) => value),
  fn("round(float)", "round($1 + 0)"),
  fn("floor|ceil|ceiling|truncate(float)", ([x], { name }) => template(x.type, `${inDuckdb(name)}($1)`, x)),
  fn("floor|ceil|ceiling|round|truncate(decimal)", ([value], { name }) => wholeDecimal(inDuckdb(name), value)),
  fn("round(float, integer)", ([value, digits]) => roundFloat(value, digits)),
  fn("round(number, integer)", ([value, digits]) => roundDecimal("round", value, digits)),
  fn("truncate(decimal, integer)", ([value, digits]) => roundDecimal("trunc", value, digits)),
  fn("power|pow(double, double)", "CASE WHEN abs($1) = 1 AND NOT isfinite($2) THEN 'NaN'::DOUBLE ELSE pow($1, $2) END"),
  fn("sqrt(double)", within("$1 >= 0", "sqrt($1)")),
  fn("ln(double)", logarithm("ln")),
  fn("log2(double)", logarithm("log2")),
  fn("log10(double)", logarithm("log10")),
  fn("log(double, double)", ([base, x]) =>
    template(DOUBLE, "($1 / $2)", ...[x, base].map((value) => template(DOUBLE, logarithm("ln"), value))),
  ),
  fn("exp|cbrt|atan|degrees|radians|tanh(double)", ([x], { name }) => template(DOUBLE, `${name}($1)`, x)),
  fn("sin|cos|tan(double)", ([x], { name }) => template(DOUBLE, within("isfinite($1)", `${name}($1)`), x)),
  fn("asin|acos(double)", ([x], { name }) => template(DOUBLE, within("abs($1) <= 1", `${name}($1)`), x)),
  fn("atan2(double, double)", "atan2($1, $2)"),
  fn("pi(): double", "pi()"),
  fn("e(): double", "exp(1)"),
  fn("nan(): double", "'NaN'::DOUBLE"),
  fn("infinity(): double", "'Infinity'::DOUBLE"),
  fn("is_nan(double): boolean", "isnan($1)"),
  fn("is_finite(double): boolean", "isfinite($1)"),
  fn("is_infinite(double): boolean", "isinf($1)"),
  fn("bitwise_and(bigint, bigint)", "($1 & $2)"),
  fn("bitwise_or(bigint, bigint)", "($1 | $2)"),
  fn("bitwise_xor(bigint, bigint)", "xor($1, $2)"),
  fn("bitwise_not(bigint)", "(~ $1)"),
  fn("width_bucket(double, array(double))", ([x, bins]) =>
    compose(
      BIGINT,
      [x, bins],
      (a, b) => sql`CASE WHEN ${a.sql} IS NOT NULL THEN len(list_filter(${b.sql}, lambda _bin: _bin <= ${a.sql})) END`,
    ),
  ),
  fn("random|rand()", () => RANDOM),
  fn("random|rand(whole)", ([bound]) =>
    template(bound.type, `CAST(floor($1 * $2) AS ${duckdbType(bound.type)})`, RANDOM, bound),
  ),
];

const RANDOM: Value = { sql: sql`random()`, type: DOUBLE, uses: USES.beyondTry | USES.once };
