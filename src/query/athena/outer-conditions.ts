// A translated query filters far above its tables: over views, WITH queries and UNNEST. So that only the partitions it
// needs are listed, those filters are restated here over each table's own columns.
//
// This relies on how the translator writes: every column as `alias.column`, and every selected one under a name.

import { type Condition, conditionsAbove, type Reference } from "../parse/references.ts";
import { ancestry, type Node, nodesIn, type Query, replaceNodes, type Site } from "../parse/syntax.ts";

/** The fields of the tree that only this module reads. */
interface Clauses extends Node {
  readonly key?: string;
  readonly setop_type?: string;
  readonly case_checks?: readonly { readonly when_expr: Node }[];
  readonly else_expr?: Node;
}

/** Stands for what the table's keys cannot tell. No test that holds it is evaluated. */
const UNKNOWN: Node = { class: "UNKNOWN" };
/** Each level of views may copy an expression several times. */
const MOST_NODES = 5000;
/** How the translator names WITH queries. Any other is from a view in DuckDB's dialect, which is written freely. */
const WITH_NAME = /^\$with\d+$/;

/** Conditions that rows of the reference must meet, beside those that stand in its own SELECT. */
export function outerConditions(query: Query, { site, conditions }: Reference): Condition[] {
  const known = new Map<Site, Condition[]>();

  /** Those that come from above the SELECT which reads this relation. */
  function inherited(relation: Site): Condition[] {
    const path = ancestry(relation);
    const top = path.findIndex(({ node }, index) => index > 0 && node.type !== "JOIN");
    const select = path[top];
    const demand = select && select.node.from_table === path[top - 1]?.node ? demandOn(select) : undefined;
    const nullable = path.slice(1, top).some(({ node }, index) => pads(node, path[index]?.node));
    return demand ? [{ expression: demand, nullable, merged: () => false, relations: [] }] : [];
  }

  /** What a SELECT's rows must meet to matter to any of its readers, over the columns of its FROM clause. */
  function demandOn(select: Site): Node | undefined {
    if (select.node.type !== "SELECT_NODE" || !keepsRowsApart(select.node)) return undefined;
    let whole = select;
    while ((whole.parent?.node as Clauses | undefined)?.setop_type === "UNION") {
      whole = whole.parent as Site;
      if (!keepsRowsApart(whole.node)) return undefined;
    }
    const demands = readersOf(whole, query).map((reader) => {
      if (!known.has(reader)) known.set(reader, [...conditionsAbove(reader), ...inherited(reader)]);
      // An outer join fills in NULLs after the SELECT has computed its columns, which NULL keys do not show.
      const strict = known.get(reader)?.filter(({ nullable }) => !nullable) ?? [];
      const columnOf = (column: string) => expressionOf(column, select.node, whole.node);
      return joined(
        "AND",
        strict.map(({ expression }) => restated(expression, reader.node, columnOf)),
      );
    });
    const demand = demands.length > 0 ? joined("OR", demands) : undefined;
    return demand && nodesIn(demand).length <= MOST_NODES ? demand : undefined;
  }

  const byVersion = conditions.filter(({ expression }) => nodesIn(expression).some(isByVersion));
  return [...byVersion.map((one) => ({ ...one, expression: plain(one.expression) })), ...inherited(site)];
}

/** Whether leaving a row out changes only the results that it is part of. Those all have its values of the group's keys. */
function keepsRowsApart({ modifiers = [], group_sets = [], sample, qualify, select_list = [] }: Node): boolean {
  const isHarmless = (modifier: unknown) => /^(ORDER|DISTINCT)_MODIFIER$/.test((modifier as Node).type ?? "");
  const hasWindow = nodesIn(select_list).some((node) => node.class === "WINDOW");
  return modifiers.every(isHarmless) && group_sets.length <= 1 && !sample && !qualify && !hasWindow;
}

function pads({ join_type: type, left }: Node, side: Node | undefined): boolean {
  return type !== "INNER" && type !== (left === side ? "LEFT" : "RIGHT");
}

/** The relations through which a query's rows are read: itself in brackets, or each mention of it as a WITH query. */
function readersOf(whole: Site, query: Query): Site[] {
  // Only wrappers without a `type` stand between a query and what holds it.
  const holder = ancestry(whole).find(({ node }, index) => index > 0 && (node.type || (node as Clauses).key));
  const { key = "", type, class: isExpression }: Clauses = holder?.node ?? {};
  if (holder && type === "SUBQUERY" && !isExpression) return [holder];
  if (!holder || !WITH_NAME.test(key)) return [];
  const owner = ancestry(holder).find(({ node }) => node.cte_map);
  const mentions = query.sites.filter(({ node }) => node.type === "BASE_TABLE" && node.table_name === key);
  return mentions.filter((mention) => owner && ancestry(mention).includes(owner));
}

/** What a SELECT gives for a column of the whole query, which may be a UNION whose first SELECT names the columns. */
function expressionOf(column: string, select: Node, whole: Node): Node | undefined {
  let first = whole;
  while (first.type === "SET_OPERATION_NODE") first = first.left ?? first.children?.[0] ?? {};
  const [names = [], items = []] = [first.select_list, select.select_list];
  const star = [...names, ...items].find((item) => item.class === "STAR");
  if (star && whole !== select) return undefined;
  const item = items[names.findIndex(({ alias }) => alias === column)];
  if (item || !star?.relation_name) return item && { ...plain(item), alias: "" };
  return { class: "COLUMN_REF", type: "COLUMN_REF", alias: "", column_names: [star.relation_name, column] };
}

function restated(expression: Node, reader: Node, columnOf: (column: string) => Node | undefined): Node {
  return replaceNodes(plain(expression), ({ class: kind, column_names: parts }) => {
    if (!parts) return kind === "SUBQUERY" || kind === "LAMBDA" ? UNKNOWN : undefined;
    const [qualifier, column = ""] = parts;
    const isReaders = parts.length === 2 && qualifier === reader.alias && !reader.column_name_alias?.length;
    return (isReaders && columnOf(column)) || UNKNOWN;
  });
}

/** The translator writes an expression over keys twice, once for each line of DuckDB. Both have the same value. */
function isByVersion({ case_checks: checks }: Clauses): boolean {
  return checks?.length === 1 && checks[0]?.when_expr.left?.function_name === "version";
}

function plain(expression: Node): Node {
  return replaceNodes(expression, (node) =>
    isByVersion(node) ? plain((node as Clauses).else_expr ?? UNKNOWN) : undefined,
  );
}

function joined(operator: "AND" | "OR", children: readonly Node[]): Node {
  return children.length > 0 ? { class: "CONJUNCTION", type: `CONJUNCTION_${operator}`, children } : UNKNOWN;
}
