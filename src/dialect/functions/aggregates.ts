// Aggregate and window functions.
import { sql } from "../../duckdb/sql.ts";
import { cast, coerce } from "../casts/cast.ts";
import { asDecimal } from "../common-type.ts";
import { invalid } from "../refusal.ts";
import {
  arrayOf,
  BIGINT,
  DOUBLE,
  decimal,
  duckdbType,
  innerTypes,
  isFloat,
  isInteger,
  MOST_DIGITS,
  type Type,
  VARCHAR,
} from "../types.ts";
import { apply, combine, mapElements, template, type Value } from "../value.ts";
import { assertComparable } from "./logic.ts";
import { firstOfEachKey, mapOf } from "./maps.ts";
import { quotient, unscaled } from "./numbers.ts";
import { type Build, constantOf, type Row, rowOf } from "./row.ts";

export interface Aggregation {
  readonly name: string;
  readonly type: Type;
  /** Calls DuckDB's function with the DISTINCT, ORDER BY, FILTER and OVER that the query gave. */
  call(type: Type, name: string, ...args: Value[]): Value;
  /** The same, with DISTINCT whatever the query gave. */
  callDistinct(type: Type, name: string, ...args: Value[]): Value;
}

export type Aggregate = (args: Parameters<Build>[0], aggregation: Aggregation) => Value;

/** A body in text names the DuckDB function that takes the same arguments. With none, it has Athena's name. */
function aggregate(signature: string, body?: string | Aggregate): Row<Aggregate> {
  if (typeof body === "function") return rowOf(signature, body);
  return rowOf<Aggregate>(signature, (args, { call, type, name }) => call(type, body ?? name, ...args));
}

const as = (type: Type, value: Value) => template(type, `CAST($1 AS ${duckdbType(type)})`, value);
const negative = (value: Value) => template(value.type, "(- $1)", value);

function sum(value: Value, { call }: Aggregation): Value {
  const { type } = value;
  if (type.kind === "decimal") return call(decimal(MOST_DIGITS, type.scale), "sum", value);
  return type.kind === "double"
    ? call(type, "sum", value)
    : as(isInteger(type) ? BIGINT : type, call(type, "sum", value));
}

function average(value: Value, aggregation: Aggregation): Value {
  const { call } = aggregation;
  if (value.type.kind !== "decimal") return cast(call(DOUBLE, "avg", value), isFloat(value.type) ? value.type : DOUBLE);
  const type = asDecimal(value.type);
  return apply(type, [sum(value, aggregation), call(BIGINT, "count", value)], (total, count) =>
    quotient(unscaled(total, type), sql`nullif(${count}, 0)`, 0, type),
  );
}

/** Athena passes over NaN, which is DuckDB's largest number. */
function extreme(value: Value, { name, call }: Aggregation): Value {
  assertComparable(value.type, name);
  if (name === "max" && isFloat(value.type)) return negative(call(value.type, "min", negative(value)));
  return call(value.type, name, value);
}

function extremes(value: Value, count: Value, { name, type, call }: Aggregation): Value {
  if (name === "min" || !isFloat(value.type)) return call(type, name, value, count);
  return mapElements(call(type, "min", negative(value), count), value.type, negative);
}

function extremeBy(value: Value, key: Value, { name, call }: Aggregation): Value {
  assertComparable(key.type, name);
  if (name === "min_by") return call(value.type, "arg_min_null", value, key);
  return isFloat(key.type)
    ? call(value.type, "arg_min_null", value, negative(key))
    : call(value.type, "arg_max_null", value, key);
}

/** Two rows are needed for these, and DuckDB gives NaN where Athena gives NULL. */
const unlessNan = (value: Value) => template(DOUBLE, "nullif($1, 'NaN'::DOUBLE)", value);

function mapAgg(key: Value, value: Value, { call }: Aggregation): Value {
  const entry = combine(key.type, [key, value], (k, v) => sql`{key: ${k}, value: ${v}}`);
  const entries = template(
    entry.type,
    "list_filter($1, lambda _entry: _entry['key'] IS NOT NULL)",
    call(entry.type, "list", entry),
  );
  const type = mapOf(key.type, value.type);
  return template(type, "CASE WHEN cardinality($1) > 0 THEN $1 END", firstOfEachKey(type, entries));
}

/** The smallest value with more than this share of the values at or below it, as Athena gives for few values. */
function percentile(value: Value, share: Value, { call }: Aggregation): Value {
  const type = isInteger(value.type) ? BIGINT : isFloat(value.type) ? value.type : { kind: "real" as const };
  if (share.uses !== 0) throw invalid("The percentile must be the same for all rows");
  // DuckDB takes the value with at least that share, so it is asked for slightly more.
  const raised = (one: Value) => template(DOUBLE, "CASE WHEN $1 = 1 THEN $1 ELSE $1 + 1e-12 END", one);
  return share.type.kind === "array"
    ? call(arrayOf(type), "quantile_disc", cast(value, type), mapElements(share, DOUBLE, raised))
    : call(type, "quantile_disc", cast(value, type), raised(share));
}

export const AGGREGATES: readonly Row<Aggregate>[] = [
  aggregate("count(): bigint"),
  aggregate("count(any): bigint"),
  aggregate("count_if(boolean)", ([test], { call }) =>
    call(BIGINT, "count", template(test.type, "nullif($1, false)", test)),
  ),
  aggregate("sum(number)", ([value], aggregation) => sum(value, aggregation)),
  aggregate("avg(number)", ([value], aggregation) => average(value, aggregation)),
  aggregate("min|max(any)", ([value], aggregation) => extreme(value, aggregation)),
  aggregate("min|max(T, bigint): array(T)", ([value, count], aggregation) => extremes(value, count, aggregation)),
  aggregate("min_by|max_by(any, any)", ([value, key], aggregation) => extremeBy(value, key, aggregation)),
  aggregate("arbitrary|any_value(any)", "any_value"),
  aggregate("bool_and|every(boolean)", "bool_and"),
  aggregate("bool_or(boolean)"),
  aggregate("bitwise_and_agg(bigint)", "bit_and"),
  aggregate("bitwise_or_agg(bigint)", "bit_or"),
  aggregate("array_agg(T): array(T)", "list"),
  aggregate("listagg(varchar, varchar)", (args, { call }) => call(VARCHAR, "string_agg", ...args)),
  aggregate("map_agg(any, any)", ([key, value], aggregation) => mapAgg(key, value, aggregation)),
  aggregate("map_union(map(K,V))", ([map], { call }) => {
    const lists = call(map.type, "list", template(map.type, "map_entries($1)", map));
    return firstOfEachKey(map.type, template(map.type, "CASE WHEN len(flatten($1)) > 0 THEN flatten($1) END", lists));
  }),
  aggregate("histogram(K): map(K,bigint)", ([value], { call, type }) => {
    assertComparable(innerTypes(type)[0] as Type, "histogram");
    // Before 2.0, DuckDB counts NaN as any other number. Adding 0 makes -0 into 0.
    const counted = isFloat(value.type) ? template(VARCHAR, "CAST($1 + 0 AS VARCHAR)", value) : value;
    return as(type, call(type, "histogram", counted));
  }),
  aggregate("stddev|stddev_samp|stddev_pop|variance|var_samp|var_pop(double)"),
  aggregate("covar_samp|covar_pop(double, double)"),
  aggregate("corr|regr_slope|regr_intercept(double, double)", (args, { call, name }) =>
    unlessNan(call(DOUBLE, name, ...args)),
  ),
  aggregate("approx_distinct(any)", ([value], { callDistinct }) => callDistinct(BIGINT, "count", value)),
  aggregate("approx_distinct(any, double)", ([value], { callDistinct }) => callDistinct(BIGINT, "count", value)),
  aggregate("approx_percentile(number, double)", ([value, share], aggregation) =>
    percentile(value, share, aggregation),
  ),
  aggregate("approx_percentile(number, array(double))", ([value, shares], aggregation) =>
    percentile(value, shares, aggregation),
  ),
];

/** Athena refuses a negative offset, where DuckDB looks the other way. */
function offset(value: Value, least: number): Value {
  if (Number(constantOf(value, "An offset")) >= least) return value;
  throw invalid(`The offset must be at least ${least}`);
}

/** These need an OVER. */
export const WINDOW_FUNCTIONS: readonly Row<Aggregate>[] = [
  aggregate("row_number|rank|dense_rank(): bigint"),
  aggregate("percent_rank|cume_dist(): double"),
  aggregate("ntile(bigint)"),
  aggregate("first_value|last_value|lag|lead(any)"),
  aggregate("nth_value(any, bigint)", ([value, n], { call, name }) => call(value.type, name, value, offset(n, 1))),
  aggregate("lag|lead(any, bigint)", ([value, n], { call, name }) => call(value.type, name, value, offset(n, 0))),
  aggregate("lag|lead(T, bigint, T)", ([value, n, otherwise], { call, name }) =>
    call(value.type, name, value, offset(n, 0), coerce(otherwise, value.type, "The default")),
  ),
];
