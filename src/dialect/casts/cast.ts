// CAST, and the conversions that Athena makes by itself.
import { join, name, sql, text } from "../../duckdb/sql.ts";
import { commonType, commonTypeOf } from "../common-type.ts";
import { isOfKeys, widened } from "../pruning.ts";
import { invalid, refused } from "../refusal.ts";
import {
  arrayOf,
  duckdbType,
  fieldName,
  formatType,
  holds,
  innerTypes,
  isFloat,
  isInteger,
  isNested,
  isNumber,
  type RowType,
  type Type,
  uncut,
} from "../types.ts";
import {
  apply,
  castSql,
  compose,
  failing,
  inLambda,
  mapElements,
  nullOf,
  orNull,
  template,
  USES,
  type Value,
  withFlatColumns,
} from "../value.ts";
import { clockOf, fromClock, onInstant, roundTime, UTC } from "../zones.ts";
import { floatToDecimal } from "./float-to-decimal.ts";
import { fromText } from "./from-text.ts";
import { fromJson, toJson } from "./json.ts";
import { fitted, toText } from "./to-text.ts";

export function cast(value: Value, type: Type): Value {
  const from = value.type;
  if (from.kind === "unknown") return nullOf(uncut(type));
  if (from.kind === "json") return { ...fromJson(value, type, cast), type: type.kind === "json" ? from : uncut(type) };
  if (type.kind === "json") return toJson(value);
  const result = isNested(from) ? nestedCast(value, type) : scalarCast(value, type);
  if (!result) throw refused(`A cast from ${formatType(from)} to ${formatType(type)}`);
  return result;
}

/** TRY_CAST, which hides the cast's own errors but not its operand's. */
export function castOrNull(value: Value, type: Type): Value {
  const attempt = (operand: Value) => {
    const result = cast({ ...operand, orNull: undefined }, type);
    if (!isNested(type)) return orNull(result);
    // The operand is evaluated outside the TRY too, for its own errors.
    const attempted = tried(result);
    return { ...attempted, sql: sql`CASE WHEN ${operand.sql} IS NOT NULL THEN ${attempted.sql} END` };
  };
  return { ...attempt(value), orNull: value.orNull && attempt(orNull(value)).sql };
}

/** TRY. Where DuckDB's own cannot be used, errors that we do not check for, such as an overflow, are still raised. */
export function tried(value: Value): Value {
  const lenient = orNull(value);
  const mustPrune = isOfKeys(value) && value.orNull;
  if (value.uses & (USES.beyondTry | USES.parameter) || value.constant !== undefined || mustPrune) return lenient;
  const { doubts = [], type, clock } = lenient;
  const attempt = doubts.reduce(
    (inner, { when, message }) => failing(type, inTry(orNull(when)), message, inner).sql,
    inTry(lenient),
  );
  return { ...lenient, sql: attempt, clock: clock && tried({ ...clock, doubts }) };
}

/** On DuckDB 1.5.1 a TRY under a CASE gives other rows' values, and one over a CASE can crash. Lambdas part them. */
const inTry = (value: Value) => inLambda(sql`TRY(${inLambda(withFlatColumns(value.sql, value.uses))})`);

/** The value as this type, where Athena would convert it without a CAST. */
export function coerce(value: Value, type: Type, what: string): Value {
  if (coercesTo(value.type, type)) return cast(value, type);
  throw invalid(`${what} must be ${formatType(type)}, and is ${formatType(value.type)}`);
}

export function coercesTo(from: Type, to: Type): boolean {
  const common = commonType(from, to);
  const shape = (type: Type): string =>
    isNested(type) ? `${type.kind}(${innerTypes(type).map(shape)})` : formatType(type);
  return common !== undefined && shape(common) === shape(to);
}

/** All the values as their common type. */
export function unify(values: readonly Value[], what: string): { type: Type; values: Value[] } {
  const type = commonTypeOf(
    values.map((value) => value.type),
    what,
  );
  return { type, values: values.map((value) => cast(value, type)) };
}

function scalarCast(value: Value, type: Type): Value | undefined {
  const from = value.type;
  if (type.kind === "varchar") {
    const shown = toText(value);
    if (!shown || type.length === undefined) return shown;
    return fitted(shown, type.length, from.kind === "varchar" || from.kind === "char");
  }
  if (type.kind === "char" && (from.kind === "varchar" || from.kind === "char")) {
    return template(type, `rpad($1, ${type.length}, ' ')`, value);
  }
  if (type.kind === "varbinary" && from.kind === "varchar") return template(type, "encode($1)", value);
  if (from.kind === "varchar") return fromText(value, type);
  if (formatType(from) === formatType(type)) return value;
  if ([from, type].every((side) => isNumber(side) || side.kind === "boolean")) return numberCast(value, type);
  return ["date", "timestamp", "timestamptz"].includes(from.kind) ? timeCast(value, type) : undefined;
}

function numberCast(value: Value, type: Type): Value {
  const from = value.type;
  if (type.kind === "boolean") return template(type, "($1 <> 0)", value);
  if (coercesTo(from, type) && type.kind !== "decimal") {
    return { ...widened(value, type), constant: value.constant };
  }
  if (type.kind === "real" && from.kind === "double") {
    return template(type, "coalesce(TRY_CAST($1 AS FLOAT), CAST($1 * 'Infinity'::DOUBLE AS FLOAT))", value);
  }
  if (isFloat(from) && type.kind === "decimal") return floatToDecimal(value, type);
  const result = apply(type, [value], (x) => {
    // DuckDB's cast rounds a float's halves to even.
    let source = isFloat(from) && isInteger(type) ? sql`round(${x})` : x;
    // Before 2.0, a cast that drops a decimal's places takes a value near the type's limit for out of range.
    if (from.kind === "decimal" && type.kind === "decimal" && type.scale < from.scale)
      source = sql`round(${x}, ${type.scale})`;
    return { sql: castSql(source, type), orNull: sql`TRY_CAST(${source} AS ${duckdbType(type)})` };
  });
  return isInteger(from) && coercesTo(from, type) ? { ...result, constant: value.constant } : result;
}

function timeCast(value: Value, type: Type): Value | undefined {
  if (type.kind === "date") {
    return apply(type, [clockOf(value)], (x) => ({ sql: castSql(x, type), orNull: sql`TRY_CAST(${x} AS DATE)` }));
  }
  if (type.kind === "timestamp") {
    if (value.type.kind === "date") return widened(value, type);
    return roundTime(clockOf(value), type.precision);
  }
  if (type.kind !== "timestamptz") return undefined;
  const { precision } = type;
  if (value.type.kind !== "timestamptz") return fromClock(cast(value, { kind: "timestamp", precision }), UTC);
  if (value.type.precision <= precision) return { ...value, type: { ...value.type, precision } };
  return onInstant(value, (time) => roundTime(time, precision));
}

function nestedCast(value: Value, type: Type): Value | undefined {
  const from = value.type;
  const isCut = (inner: Type) => inner.kind === "varchar" && inner.length !== undefined;
  if (formatType(from) === formatType(type) && !holds(type, isCut)) return value;
  const each = (list: Value, element: Type, to: Type) => mapElements(list, element, (inner) => cast(inner, to));
  if (from.kind === "array" && type.kind === "array") return each(value, from.element, type.element);
  if (from.kind === "map" && type.kind === "map") {
    return compose(uncut(type), [value], (map) => {
      const keys = each(template(arrayOf(from.key), "map_keys($1)", map), from.key, type.key);
      const values = each(template(arrayOf(from.value), "map_values($1)", map), from.value, type.value);
      return sql`map(${keys.sql}, ${values.sql})`;
    });
  }
  if (from.kind !== "row" || type.kind !== "row" || from.fields.length !== type.fields.length) return undefined;
  return rowCast(value, from, type);
}

/** Athena matches fields by position, and DuckDB by name. */
function rowCast(value: Value, from: RowType, type: RowType): Value {
  return compose(uncut(type), [value], (row) => {
    const fields = type.fields.map((field, index) => {
      const source = from.fields[index] as typeof field;
      const inner = { sql: sql`${row.sql}[${text(fieldName(source, index))}]`, type: source.type, uses: row.uses };
      return sql`${name(fieldName(field, index))}: ${cast(inner, field.type).sql}`;
    });
    return sql`CASE WHEN ${row.sql} IS NOT NULL THEN {${join(fields)}} END`;
  });
}
