// Arrays of evenly spaced or repeated values.
import { sql } from "../../duckdb/sql.ts";
import { unify } from "../casts/cast.ts";
import { refused } from "../refusal.ts";
import { arrayOf, BIGINT, formatType } from "../types.ts";
import { checked, combine, outsideLambdas, template, type Value } from "../value.ts";
import { constantOf, fn, type Row } from "./row.ts";

/** Athena's limit. */
const LONGEST_SEQUENCE = 10_000;

/** The numbers of the steps from 0, given the distance to go and the size of a step. */
function steps(distance: Value, step: Value): Value {
  const fault = `$2 = 0 OR sign($1) * sign($2) < 0 OR $1 // $2 >= ${LONGEST_SEQUENCE}`;
  const message = "The step of a sequence must lead to its end, in under 10,000 steps";
  return checked(arrayOf(BIGINT), "range($1 // $2 + 1)", `(${fault}) AND $1 IS NOT NULL`, message, distance, step);
}

function numberSequence(start: Value, stop: Value, step?: Value): Value {
  const distance = template(BIGINT, "($2 - $1)", start, stop);
  const size = step ?? template(BIGINT, "CASE WHEN $1 < 0 THEN -1 ELSE 1 END", distance);
  return template(
    arrayOf(BIGINT),
    "list_transform($1, lambda _step: $2 + _step * $3)",
    steps(distance, size),
    start,
    size,
  );
}

function timeSequence(from: Value, to: Value, step?: Value): Value {
  const { type, values } = unify([from, to], "sequence");
  const [start, stop] = values as [Value, Value];
  if (type.kind === "timestamptz" || (!step && type.kind !== "date")) throw refused(`sequence of ${formatType(type)}`);
  const inMonths = step?.type.kind === "interval year to month";

  // An end that is behind the start, though by less than a step, is still the wrong way.
  const months = `CASE WHEN ${Number(step?.constant) < 0 ? "$2 > $1 THEN 1" : "$2 < $1 THEN -1"} ELSE date_sub('month', $1, $2) END`;
  const distance = template(BIGINT, inMonths ? months : "((epoch_us($2) - epoch_us($1)) // 1000)", start, stop);
  const size = step
    ? template(BIGINT, `(${Number(constantOf(step, "The step of a sequence"))})`)
    : template(BIGINT, "CASE WHEN $1 < 0 THEN -86400000 ELSE 86400000 END", distance);
  const moved = `$2 + ${inMonths ? "to_months(CAST(_step * $3 AS INTEGER))" : "to_microseconds(_step * $3 * 1000)"}`;
  const each = type.kind === "date" ? `CAST(${moved} AS DATE)` : moved;
  return template(arrayOf(type), `list_transform($1, lambda _step: ${each})`, steps(distance, size), start, size);
}

export const SEQUENCES: readonly Row[] = [
  fn("repeat(T, integer)", ([value, count]) => {
    const times = checked(
      arrayOf(BIGINT),
      "range($1)",
      `$1 NOT BETWEEN 0 AND ${LONGEST_SEQUENCE}`,
      "Invalid count",
      count,
    );
    return outsideLambdas([value], ([element]) =>
      combine(arrayOf(value.type), [times, element], (list, x) => sql`list_transform(${list}, lambda _step: ${x})`),
    );
  }),
  fn("sequence(bigint, bigint)", ([start, stop]) => numberSequence(start, stop)),
  fn("sequence(bigint, bigint, bigint)", ([start, stop, step]) => numberSequence(start, stop, step)),
  fn("sequence(datetime, datetime)", ([start, stop]) => timeSequence(start, stop)),
  fn("sequence(datetime, datetime, interval)", ([start, stop, step]) => timeSequence(start, stop, step)),
];
