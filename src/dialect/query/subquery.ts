// Subqueries inside expressions.
import { join, type Sql, sql, verbatim } from "../../duckdb/sql.ts";
import { fieldOf } from "../functions/arrays.ts";
import { comparands, compare } from "../functions/logic.ts";
import type { Expression } from "../parse/syntax.ts";
import { invalid, refused } from "../refusal.ts";
import { BOOLEAN, isFloat, isNested, type Type } from "../types.ts";
import { USES, type Value } from "../value.ts";
import { columnValue, type Scope, tableAlias } from "./scope.ts";

type Subquery = Expression & { kind: "subquery" | "exists" | "quantified" };

export function subqueryValue(node: Subquery, scope: Scope, translate: (node: Expression) => Value): Value {
  const rows = scope.session.subquery(node.query, scope);
  const result = (fragment: Sql, type: Type) => ({
    sql: fragment,
    type,
    uses: USES.otherColumn | USES.beyondTry | USES.once,
  });
  if (node.kind === "exists") return result(sql`EXISTS (${rows.sql})`, BOOLEAN);

  const alias = tableAlias(scope.session);
  const from = sql`FROM (${rows.sql}) AS ${alias}`;
  const columns = rows.outputs.map((output) => ({ ...columnValue(alias, output), uses: USES.otherColumn }));
  const [column] = columns as [Value];
  if (node.kind !== "quantified") {
    if (columns.length > 1) throw invalid("A subquery that stands for a value must have one column");
    return result(sql`(SELECT ${column.sql} ${from})`, column.type);
  }

  const { operator, quantifier } = node;
  // Trino departs from the standard on these when the value is NULL, and Athena may not.
  if (operator === (quantifier === "all" ? "=" : "<>")) throw refused(`${operator} ${quantifier.toUpperCase()}`);
  const subject = translate(node.value);
  const hasFloat = isFloat(column.type) || isFloat(subject.type);
  const isIn = operator === "=" && quantifier === "any";
  if (
    columns.length === 1 &&
    !isNested(column.type) &&
    (!hasFloat || isIn || (operator === "<>" && quantifier === "all"))
  ) {
    const [left, right] = comparands([subject, column], operator) as [Value, Value];
    const sign = verbatim(isIn ? "IN" : `${operator} ${quantifier.toUpperCase()}`);
    // Athena makes a join of an IN that every row must meet, and there NaN matches nothing. Elsewhere it matches NaN.
    const withoutNan = hasFloat && isIn && scope.filter === node ? sql` WHERE isnan(${right.sql}) IS NOT TRUE` : sql``;
    return result(sql`(${left.sql} ${sign} (SELECT ${right.sql} ${from}${withoutNan}))`, BOOLEAN);
  }
  // DuckDB's own forms compare rows and NaN in its way, so each row is compared in Athena's.
  const width = subject.type.kind === "row" ? subject.type.fields.length : 1;
  if (columns.length > 1 && (width !== columns.length || operator !== "=")) {
    throw invalid(`The subquery has ${columns.length} columns, so it must follow IN and a row of as many`);
  }

  const tests = columns.map(
    (each, index) => compare(operator, columns.length > 1 ? fieldOf(subject, index) : subject, each).sql,
  );
  // For ALL, Athena compares with the least or the greatest value, which is NaN only if there is no number.
  const isNan = sql`isnan(${column.sql})`;
  const counted = sql`${isNan} IS NOT TRUE OR bool_and(${isNan}) OVER ()`;
  const passesOverNan = quantifier === "all" && isFloat(column.type);
  const source = passesOverNan ? sql`FROM (SELECT * ${from} QUALIFY ${counted}) AS ${alias}` : from;
  const some = (outcome: Sql) => sql`EXISTS (SELECT 1 ${source} WHERE (${join(tests, " AND ")})${outcome})`;
  const [decided, answer] = quantifier === "any" ? [sql``, sql`true`] : [sql` IS FALSE`, sql`false`];
  return result(
    sql`CASE WHEN ${some(decided)} THEN ${answer} WHEN NOT ${some(sql` IS NULL`)} THEN NOT ${answer} END`,
    BOOLEAN,
  );
}
