// One SELECT, with the ORDER BY that follows it.
import { join, type Sql, sql } from "../../duckdb/sql.ts";
import { assertComparable } from "../functions/logic.ts";
import { type Expression, type Select, type SelectItem, type SortItem, walk } from "../parse/syntax.ts";
import { invalid } from "../refusal.ts";
import type { Value } from "../value.ts";
import { sortKey } from "./aggregate-call.ts";
import { condition, expression, isAggregate } from "./expression.ts";
import { fromClause, type TranslateQuery } from "./from.ts";
import { grouped } from "./grouping.ts";
import { jsonReads } from "./json-reads.ts";
import { type Item, selectList } from "./outputs.ts";
import { innerScope, isOfTable, overlay, type Rows, type Scope } from "./scope.ts";

interface Selected {
  readonly name: string | undefined;
  readonly node: Expression;
}

export function select(
  node: Select,
  orderBy: readonly SortItem[],
  outer: Scope,
  keepsClocks: boolean,
  query: TranslateQuery,
): Rows {
  const from = node.from && fromClause(node.from, { select: node, orderBy, query }, outer);
  const source = innerScope(outer, from?.columns ?? []);
  const where = node.where ? sql`\nWHERE ${condition(node.where, source, "WHERE").sql}` : sql``;
  const rows = sql`${from ? sql`\nFROM ${from.sql}` : sql``}${where}`;
  const selected = node.items.flatMap((item) => expand(item, source, node.line));

  const groupBy = node.groupBy?.map(({ kind, sets }) => ({
    kind,
    sets: sets.map((set) => set.map((key) => byPosition(key, selected, "GROUP BY")?.node ?? key)),
  }));
  const aggregates = groupBy || node.having || hasAggregate([selected, orderBy, node.windows]);
  const grouping = aggregates ? grouped(groupBy ?? [], { ...source, pathsBeside: jsonReads(node.items) }) : undefined;
  const scope = { ...source, groups: grouping?.groups };
  const having = node.having ? sql`\nWHERE ${condition(node.having, scope, "HAVING").sql}` : sql``;

  const windowed = { ...scope, windows: node.windows };
  const items = selected.map((item) => ({ name: item.name, value: expression(item.node, windowed) }));
  if (node.distinct) for (const { value } of items) assertComparable(value.type, "SELECT DISTINCT");
  const order = orderClause(orderBy, items, windowed, node.distinct);
  const { list, outputs } = selectList(items, keepsClocks && !node.distinct);
  const body = grouping ? sql`${grouping.from(rows)}${having}` : rows;
  return { sql: sql`SELECT ${node.distinct ? sql`DISTINCT ` : sql``}${list}${body}${order}`, outputs };
}

function expand(item: SelectItem, scope: Scope, line: number): Selected[] {
  if (item.kind === "value") {
    const { value } = item;
    const own = value.kind === "name" ? value.spelling : value.kind === "field" ? value.name : undefined;
    return [{ name: item.alias ?? own, node: value }];
  }
  const { of } = item;
  scope.session.spend("steps", scope.columns.length);
  const columns = scope.columns.flatMap((column, index): Selected[] => {
    const isWanted = !column.hidden && (!of || (of.kind === "name" && isOfTable(column, of.parts)));
    return isWanted ? [{ name: column.name, node: { kind: "column", line, index } }] : [];
  });
  if (columns.length > 0) return columns;
  const type = of && expression(of, scope).type;
  if (!of || type?.kind !== "row") throw invalid("* needs a table, or a row before it", line);
  return type.fields.map(({ name }, index) => {
    const position = { kind: "literal", line, type: "number", text: String(index + 1) } as const;
    return { name, node: { kind: "call", line, name: "[]", args: [of, position] } };
  });
}

function hasAggregate(clauses: unknown): boolean {
  let found = false;
  walk(clauses, (node) => {
    found ||= node.kind === "call" && isAggregate(node);
    return node.kind !== "query";
  });
  return found;
}

/** The item that a number such as the 2 of `ORDER BY 2` stands for. */
function byPosition<T>(key: Expression, items: readonly T[], clause: string): T | undefined {
  if (key.kind !== "literal" || key.type !== "number" || !/^-?\d+$/.test(key.text)) return undefined;
  const item = items[Number(key.text) - 1];
  if (!item) throw invalid(`${clause} ${key.text} is not a position in the SELECT list`, key.line);
  return item;
}

/** A name means a result of the SELECT where there is one, and else a column of its source. */
export function orderClause(
  orderBy: readonly SortItem[],
  items: readonly Item[],
  source: Scope,
  distinct: boolean,
): Sql {
  const results = items.map(({ name, value }) => ({ name: name?.toLowerCase(), table: [], value }));
  const scope = overlay(source, results);
  const keys = orderBy.map((item) => {
    const value: Value = byPosition(item.value, items, "ORDER BY")?.value ?? expression(item.value, scope);
    const position = items.findIndex((result) => result.value.sql === value.sql) + 1;
    if (distinct && position === 0)
      throw invalid("With SELECT DISTINCT, ORDER BY takes only what is selected", item.value.line);
    return sortKey(item, value, position || undefined);
  });
  return keys.length > 0 ? sql`\nORDER BY ${join(keys)}` : sql``;
}
