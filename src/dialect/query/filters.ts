// The filters that can skip files.
import type { Expression, Select } from "../parse/syntax.ts";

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
