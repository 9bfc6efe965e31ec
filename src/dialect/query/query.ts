// A whole query: WITH, set operations, VALUES, ORDER BY and LIMIT.
import { join, name, type Sql, sql, verbatim } from "../../duckdb/sql.ts";
import { cast, unify } from "../casts/cast.ts";
import { commonTypeOf } from "../common-type.ts";
import { assertComparable } from "../functions/logic.ts";
import type { Query, QueryBody, SetOperation, SortItem, Values } from "../parse/syntax.ts";
import { atLine, invalid } from "../refusal.ts";
import type { Type } from "../types.ts";
import type { Value } from "../value.ts";
import { expression } from "./expression.ts";
import { projected, selectList } from "./outputs.ts";
import { columnValue, innerScope, type Output, type Rows, type Scope, tableAlias } from "./scope.ts";
import { orderClause, select } from "./select.ts";

/** Longer chains of UNION are nested as a balanced tree, since DuckDB takes quadratic time over a chain. */
const LONGEST_CHAIN = 8;

/** `keepsClocks` is for a query in a FROM or WITH clause, whose columns only our own SQL reads. */
export function query(node: Query, outer: Scope, keepsClocks: boolean): Rows {
  const { session } = outer;
  let scope = outer;
  const definitions = node.named.map((definition) => {
    const before = session.spend("scans", 0);
    const { sql: body, outputs } = query(definition.query, scope, true);
    const { columns = outputs.map((output) => output.athenaName) } = definition;
    if (columns.length !== outputs.length) {
      throw invalid(
        `${definition.name} has ${outputs.length} columns, and is given ${columns.length} names`,
        node.line,
      );
    }
    const label = name(`$with${session.next()}`);
    const renamed = outputs.map((output, index) => ({ ...output, athenaName: columns[index] }));
    const scans = Math.max(1, session.spend("scans", 0) - before);
    scope = { ...scope, named: new Map(scope.named).set(definition.name, { sql: label, outputs: renamed, scans }) };
    // Athena computes a WITH query at each use, so each use's filters prune for it.
    return sql`${label} AS NOT MATERIALIZED (\n${body})`;
  });

  const rows = atLine(node.line, () => ordered(node.body, node.orderBy, scope, keepsClocks));
  const limit = node.limit === undefined ? sql`` : sql`\nLIMIT ${node.limit}`;
  const offset = node.offset === undefined ? sql`` : sql`\nOFFSET ${node.offset}`;
  const clause = definitions.length > 0 ? sql`WITH ${join(definitions, ",\n")}\n` : sql``;
  return { sql: sql`${clause}${rows.sql}${limit}${offset}`, outputs: rows.outputs };
}

function ordered(body: QueryBody, orderBy: readonly SortItem[], scope: Scope, keepsClocks: boolean): Rows {
  if (body.kind === "select")
    return select(body, orderBy, scope, keepsClocks, (inner, outer) => query(inner, outer, true));
  const rows =
    body.kind === "set"
      ? setOperation(body, scope)
      : body.kind === "values"
        ? values(body, scope)
        : query(body, scope, false);
  if (orderBy.length === 0 && body.kind !== "query") return rows;

  const alias = tableAlias(scope.session);
  const items = rows.outputs.map((output) => ({
    name: output.athenaName && output.name,
    value: columnValue(alias, output),
  }));
  const order = orderClause(orderBy, items, innerScope(scope, []), false);
  return { ...rows, sql: sql`SELECT * FROM (${rows.sql}) AS ${alias}${order}` };
}

function setOperation({ operator, all, operands, line }: SetOperation, scope: Scope): Rows {
  const word = `${operator.toUpperCase()}${all ? " ALL" : ""}`;
  const parts = operands.map((operand) => atLine(operand.line, () => ordered(operand, [], scope, false)));
  const [first] = parts as [Rows];
  if (parts.some((part) => part.outputs.length !== first.outputs.length)) {
    throw invalid(`The queries of ${word} differ in their number of columns`, line);
  }
  const outputs = first.outputs.map((output, index) => {
    const column = parts.map((part) => part.outputs[index] as Output);
    const type = commonTypeOf(
      column.map((each) => each.type),
      `Column ${index + 1} of ${word}`,
    );
    if (word !== "UNION ALL") assertComparable(type, word);
    return { ...output, type, partitionKey: column.every((each) => each.partitionKey) };
  });
  const queries = parts.map((part) => {
    const converted = projected(part, scope.session, (item, index) => ({
      ...item,
      value: cast(item.value, outputs[index]?.type as Type),
    }));
    return sql`(${converted.sql})`;
  });
  return { sql: chain(queries, verbatim(word)), outputs };
}

function chain(queries: readonly Sql[], operator: Sql): Sql {
  if (queries.length <= LONGEST_CHAIN) return join(queries, `\n${operator}\n`);
  const middle = queries.length >> 1;
  return sql`(${chain(queries.slice(0, middle), operator)})\n${operator}\n(${chain(queries.slice(middle), operator)})`;
}

function values(node: Values, outer: Scope): Rows {
  const scope = innerScope(outer, []);
  const rows = node.rows.map((row) =>
    (row.kind === "call" && row.name === "ROW" ? row.args : [row]).map((cell) => expression(cell, scope)),
  );
  const [first] = rows as [Value[]];
  if (rows.some((row) => row.length !== first.length)) throw invalid("The rows of VALUES differ in length", node.line);
  const columns = first.map((_, index) =>
    unify(
      rows.map((row) => row[index] as Value),
      `Column ${index + 1} of VALUES`,
    ),
  );
  const tuples = rows.map((_, row) => sql`(${join(columns.map((column) => (column.values[row] as Value).sql))})`);

  const alias = tableAlias(outer.session);
  const items = columns.map(({ type }, index) => ({
    name: undefined,
    value: columnValue(alias, { name: `col${index}`, type }),
  }));
  const { list, outputs } = selectList(items, false);
  return { sql: sql`SELECT ${list}\nFROM (VALUES ${join(tuples, ",\n  ")}) AS ${alias}`, outputs };
}
