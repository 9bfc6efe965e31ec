// Writing expressions over partition keys so that a filter on them still skips files.
import { type Sql, sql } from "../../duckdb/sql.ts";
import type { Expression, Select } from "../parse/syntax.ts";
import { orNull, USES, type Value } from "../value.ts";

/**
 * DuckDB moves no filter that might raise an error down through a view, so such an expression gives NULL for a key that
 * it cannot convert. Before 2.0 even TRY_CAST counts as raising one, but the inside of a lambda is not looked at. 2.0
 * counts every lambda. The choice is made before filters are moved, since `version()` is a constant.
 */
export function prunable(value: Value): Value {
  if (value.uses !== USES.partitionKey || value.prunes) return value;
  const lenient = orNull(value).sql;
  const hidden = sql`list_transform([0], lambda _unused: ${lenient})[1]`;
  const either: Sql = sql`CASE WHEN version() < 'v2' THEN ${hidden} ELSE ${lenient} END`;
  return { sql: either, type: value.type, uses: value.uses, prunes: true, clock: value.clock && prunable(value.clock) };
}

/** Operators that raise no error. They stay in the optimiser's sight, since it drops whole branches by them. */
export const FILTER_OPERATORS = new Set([
  "AND",
  "OR",
  "NOT",
  "=",
  "<>",
  "<",
  "<=",
  ">",
  ">=",
  "BETWEEN",
  "IN",
  "IS NULL",
]);

/** `column = (SELECT max(key) FROM "table$partitions")`, as a WHERE clause demands it of every row. */
export interface NewestFilter {
  readonly column: readonly string[];
  readonly partitions: readonly string[];
}

export function newestFilters(where: Expression | undefined): NewestFilter[] {
  if (where?.kind === "quantified" && where.operator === "=" && where.quantifier === "any") {
    return newestFilter(where.value, { ...where, kind: "subquery" });
  }
  if (where?.kind !== "call") return [];
  if (where.name === "AND") return where.args.flatMap(newestFilters);
  const [left, right] = where.args;
  return where.name === "=" && left && right ? [...newestFilter(left, right), ...newestFilter(right, left)] : [];
}

function newestFilter(column: Expression, other: Expression): NewestFilter[] {
  if (column.kind !== "name" || other.kind !== "subquery") return [];
  const { body, named } = other.query;
  const { items = [], from, where, groupBy, having } = body.kind === "select" ? body : ({} as Partial<Select>);
  const table = from?.kind === "alias" && !from.columns ? from.of : from;
  const [item] = items;
  if (table?.kind !== "table" || item?.kind !== "value" || where || groupBy || having || named.length > 0) return [];
  const { value } = item;
  if (value.kind !== "call" || value.name !== "max" || value.args.length !== 1 || value.filter || value.over) return [];
  const [key] = value.args;
  const isOfPartitions = key?.kind === "name" && key.parts.length === 1 && key.parts[0] === column.parts.at(-1);
  return isOfPartitions ? [{ column: column.parts, partitions: table.parts }] : [];
}
