// Queries and their FROM clauses, from the grammar's tree.
import { MOST_NAMED_QUERIES, pastLimit } from "../limits.ts";
import * as G from "./grammar.ts";
import { expressionReader } from "./read-expression.ts";
import { lineOf, type Node, nameOf, refuseNode, spellingOf, wordOf } from "./read-names.ts";
import type { From, Grouping, Join, Query, QueryBody, Select, SelectItem, SetOperation } from "./syntax.ts";

const { read, readSortItem, readWindow } = expressionReader(readQuery);

export function readQuery(node: Node): Query {
  if (node instanceof G.RootQueryContext) {
    return node.withFunction() ? refuseNode(node, "WITH FUNCTION") : readQuery(node.query());
  }
  const clause = node.getRuleContext(0, G.WithContext);
  if (clause?.KW_RECURSIVE()) refuseNode(clause, "WITH RECURSIVE");
  const definitions = clause?.namedQuery() ?? [];
  if (definitions.length > MOST_NAMED_QUERIES)
    throw pastLimit("The number of WITH queries", MOST_NAMED_QUERIES, lineOf(node));
  const named = definitions.map((query) => ({
    name: nameOf(query.identifier()),
    columns: query.columnAliases()?.identifier().map(nameOf),
    query: readQuery(query.query()),
  }));
  const rest = node.getRuleContext(0, G.QueryNoWithContext) as G.QueryNoWithContext;
  if (rest.KW_TIES()) refuseNode(rest, "FETCH WITH TIES");
  const limit = rest.KW_FETCH() ? (countOf(rest._fetchFirst) ?? 1n) : countOf(rest.limitRowCount()?.rowCount());
  const [body, orderBy] = [readBody(rest.queryTerm()), rest.sortItem().map(readSortItem)];
  return { kind: "query", line: lineOf(node), named, body, orderBy, offset: countOf(rest._offset), limit };
}

function countOf(node: G.RowCountContext | null | undefined): bigint | undefined {
  if (node?.QUESTION_MARK()) refuseNode(node, "The parameter ?");
  return node ? BigInt(node.getText().replaceAll("_", "")) : undefined;
}

function readBody(node: Node): QueryBody {
  const line = lineOf(node);
  if (node instanceof G.QuerySpecificationContext) return readSelect(node);
  if (node instanceof G.SetOperationContext) return readSetOperation(node);
  if (node instanceof G.SubqueryContext) return readQuery(node);
  if (node instanceof G.InlineTableContext) return { kind: "values", line, rows: node.expression().map(read) };
  if (node instanceof G.TableContext) {
    const from = readTable(node.tableRef());
    return { kind: "select", line, distinct: false, items: [{ kind: "star" }], from, windows: new Map() };
  }
  return readBody(node.getChild(0) as Node);
}

/** A chain of one kind of UNION becomes one node, since generated views have hundreds of operands. */
function readSetOperation(node: G.SetOperationContext): SetOperation {
  const kindOf = (set: G.SetOperationContext) =>
    [wordOf(set._operator), Boolean(set.setQuantifier()?.KW_ALL())] as const;
  const [operator, all] = kindOf(node);
  const operands = [node._right as Node];
  let left = node._left as Node;
  while (operator === "union" && left instanceof G.SetOperationContext && `${kindOf(left)}` === `${kindOf(node)}`) {
    operands.push(left._right as Node);
    left = left._left as Node;
  }
  const bodies = [left, ...operands.reverse()].map(readBody);
  return { kind: "set", line: lineOf(node), operator: operator as "union", all, operands: bodies };
}

function readSelect(node: G.QuerySpecificationContext): Select {
  const [where, having, groupBy] = [node.whereClause(), node.havingClause(), node.groupBy()];
  if (groupBy?.setQuantifier()?.KW_DISTINCT()) refuseNode(groupBy, "GROUP BY DISTINCT");
  const [first, ...others] = node.relation().map(readFrom);
  const windows = node.windowDefinition();
  return {
    kind: "select",
    line: lineOf(node),
    distinct: Boolean(node.setQuantifier()?.KW_DISTINCT()),
    items: node.selectList().selectItem().map(readItem),
    from:
      first && others.reduce((left, right) => ({ kind: "join", line: right.line, type: "cross", left, right }), first),
    where: where ? read(where.booleanExpression()) : undefined,
    groupBy: groupBy?.groupingElement().map(readGrouping),
    having: having ? read(having.booleanExpression()) : undefined,
    windows: new Map(windows.map((window) => [nameOf(window.identifier()), readWindow(window.windowSpecification())])),
  };
}

function readItem(node: G.SelectItemContext): SelectItem {
  if (node.selectAllWithoutTable()) return { kind: "star" };
  if (node.columnAliases()) refuseNode(node, "A list of names after .*");
  const table = node.tableAllColumns();
  if (table) return { kind: "star", of: read(table.primaryExpression()) };
  const alias = node.identifier();
  return { kind: "value", value: read(node.getChild(0) as Node), alias: alias ? spellingOf(alias) : undefined };
}

function readGrouping(node: G.GroupingElementContext): Grouping {
  const sets = node.getRuleContexts(G.GroupingSetContext).map((set) => set.groupingTerm().map(read));
  if (node instanceof G.SingleGroupingSetContext) return { kind: "plain", sets };
  return { kind: node instanceof G.RollupContext ? "rollup" : node instanceof G.CubeContext ? "cube" : "sets", sets };
}

function readTable(node: Node): From {
  return { kind: "table", line: lineOf(node), parts: node.getRuleContexts(G.IdentifierContext).map(nameOf) };
}

function readFrom(node: Node): From {
  const line = lineOf(node);
  if (node instanceof G.JoinRelationContext) return readJoin(node);
  if (node instanceof G.TableRefContext || node instanceof G.ViewRefContext) return readTable(node);
  if (node instanceof G.ParenthesizedRelationContext) return readFrom(node.relation());
  if (node instanceof G.SubqueryRelationContext || node instanceof G.LateralContext) {
    return { kind: "derived", line, query: readQuery(node.query()), lateral: node instanceof G.LateralContext };
  }
  if (node instanceof G.UnnestContext) {
    return { kind: "unnest", line, values: node.expression().map(read), ordinality: Boolean(node.KW_ORDINALITY()) };
  }
  if (node instanceof G.AliasedRelationContext && node._alias) {
    const columns = node.columnAliases()?.identifier().map(nameOf);
    return { kind: "alias", line, of: readFrom(node.relationPrimary()), name: nameOf(node._alias), columns };
  }
  if (node.getChildCount() === 1) return readFrom(node.getChild(0) as Node);
  if (node instanceof G.SampledRelationContext) refuseNode(node, "TABLESAMPLE");
  if (node instanceof G.PatternRecognitionContext) refuseNode(node, "MATCH_RECOGNIZE");
  if (node instanceof G.TableNameContext) refuseNode(node, "Time travel with FOR ... AS OF");
  return refuseNode(node, node instanceof G.TableFunctionInvocationContext ? "A table function" : undefined);
}

function readJoin(node: G.JoinRelationContext): From {
  if (node.KW_NATURAL()) refuseNode(node, "NATURAL JOIN");
  const type = node.KW_CROSS() ? "cross" : node.joinType()?.getText().toLowerCase().replace("outer", "") || "inner";
  const [left, right] = [readFrom(node._left as Node), readFrom((node._right ?? node._rightRelation) as Node)];
  const criteria = node.joinCriteria();
  // The grammar has a rule of its own for `ON a = b`.
  const on = criteria?.KW_ON() ? (criteria.getChild(1) as Node) : undefined;
  const using = criteria?.KW_USING() ? criteria.identifier().map(nameOf) : undefined;
  return {
    kind: "join",
    line: right.line,
    type: type as Join["type"],
    left,
    right,
    on: on ? read(on) : undefined,
    using,
  };
}
