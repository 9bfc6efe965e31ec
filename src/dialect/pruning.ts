// Writing expressions over partition keys so that a filter on them still skips files.
import { type Sql, sql, text } from "../duckdb/sql.ts";
import { duckdbType, type Type } from "./types.ts";
import { apply, castSql, inLambda, orNull, USES, type Value } from "./value.ts";

export const isOfKeys = (value: Value): boolean => value.uses === USES.partitionKey;

/**
 * DuckDB moves no filter that might raise an error down through a view, so such an expression gives NULL for a key that
 * it cannot convert. Before 2.0 even TRY_CAST counts as raising one, but the inside of a lambda is not looked at. 2.0
 * counts every lambda. The choice is made before filters are moved, since `version()` is a constant.
 */
export function prunable(value: Value): Value {
  if (!isOfKeys(value) || value.prunes) return value;
  const lenient = orNull(value).sql;

  const either: Sql = sql`CASE WHEN version() < 'v2' THEN ${inLambda(lenient)} ELSE ${lenient} END`;
  return { sql: either, type: value.type, uses: value.uses, prunes: true, clock: value.clock && prunable(value.clock) };
}

/** A cast that cannot fail. DuckDB 2.0 believes that only of TRY_CAST. */
export function widened(value: Value, type: Type): Value {
  return apply(type, [value], (x) => (isOfKeys(value) ? sql`TRY_CAST(${x} AS ${duckdbType(type)})` : castSql(x, type)));
}

/** Whether all of the text fits a pattern that takes no empty text. */
export function hasForm(input: Value, pattern: string): Sql {
  // 2.0 trusts no other function of patterns not to fail.
  if (isOfKeys(input)) return sql`regexp_extract(${input.sql}, ${text(`^(?:${pattern})$`)}) <> ''`;
  return sql`regexp_full_match(${input.sql}, ${text(pattern)})`;
}
