// Expressions, from the grammar's tree. Operators and special forms become calls, so that one table holds them all.
import { invalid } from "../refusal.ts";
import * as G from "./grammar.ts";
import { lineOf, type Node, nameOf, readString, readType, refuseNode, spellingOf, wordOf } from "./read-names.ts";
import type { Bound, Expression, Query, SortItem, Window } from "./syntax.ts";

const EXTRACTED: Readonly<Record<string, string>> = { dow: "day_of_week", doy: "day_of_year", yow: "year_of_week" };

/** Expressions and queries hold each other, so this reader is given the other. */
export function expressionReader(readQuery: (node: Node) => Query) {
  const call = (node: Node, name: string, args: readonly (Node | Expression | null | undefined)[]): Expression => ({
    kind: "call",
    line: lineOf(node),
    name,
    args: args.flatMap((arg) => (arg instanceof G.ParserRuleContext ? read(arg) : (arg ?? []))),
  });
  const literal = (node: Node, type: string, text: string): Expression => ({
    kind: "literal",
    line: lineOf(node),
    type,
    text,
  });
  const expressionsOf = (node: Node) => node.getRuleContexts(G.ExpressionContext);
  const valuesOf = (node: Node) => node.getRuleContexts(G.ValueExpressionContext);

  function read(outer: Node): Expression {
    const node = unwrapped(outer);
    const line = lineOf(node);
    if (node instanceof G.QualifiedNameContext) {
      const spellings = node.identifier().map(spellingOf);
      const parts = spellings.map((part) => part.toLowerCase());
      return { kind: "name", line, parts, spelling: spellings.at(-1) as string };
    }
    if (node instanceof G.PredicatedContext) {
      const predicate = node.predicate() as Node;
      const tested = readPredicate(read(node.valueExpression()), predicate);
      return predicate.getToken(G.TrinoSqlLexer.KW_NOT, 0) ? call(predicate, "NOT", [tested]) : tested;
    }
    if (node instanceof G.JoinColumnEqualityContext) return call(node, "=", node.joinColumnReference());
    if (node instanceof G.AndContext) return call(node, "AND", chained(node, G.AndContext));
    if (node instanceof G.OrContext) return call(node, "OR", chained(node, G.OrContext));
    if (node instanceof G.LogicalNotContext) return call(node, "NOT", [node.booleanExpression()]);
    if (node instanceof G.ArithmeticBinaryContext || node instanceof G.ArithmeticUnaryContext) {
      return call(node, wordOf(node._operator), valuesOf(node));
    }
    if (node instanceof G.ConcatenationContext) return call(node, "||", valuesOf(node));
    if (node instanceof G.AtTimeZoneContext) {
      const zone = node.timeZoneSpecifier();
      if (!(zone instanceof G.TimeZoneStringContext)) refuseNode(zone, "AT TIME ZONE with an interval");
      return call(node, "AT TIME ZONE", [node.valueExpression(), literal(zone, "varchar", readString(zone.string()))]);
    }
    return readLiteral(node) ?? readSpecialForm(node) ?? readPrimary(node);
  }

  function readPredicate(value: Expression, node: Node): Expression {
    const operator = node.getRuleContext(0, G.ComparisonOperatorContext)?.getText().replace("!=", "<>") ?? "=";
    if (node instanceof G.InSubqueryContext || node instanceof G.QuantifiedComparisonContext) {
      const all = node instanceof G.QuantifiedComparisonContext && node.comparisonQuantifier().KW_ALL();
      const query = readQuery(node.query());
      return { kind: "quantified", line: lineOf(node), value, operator, quantifier: all ? "all" : "any", query };
    }
    if (node instanceof G.InListContext) return call(node, "IN", [value, ...expressionsOf(node)]);
    const args = [value, ...valuesOf(node)];
    if (node instanceof G.BetweenContext) return call(node, "BETWEEN", args);
    if (node instanceof G.LikeContext) return call(node, "LIKE", args);
    if (node instanceof G.NullPredicateContext) return call(node, "IS NULL", args);
    return call(node, node instanceof G.DistinctFromContext ? "IS DISTINCT FROM" : operator, args);
  }

  function readLiteral(node: Node): Expression | undefined {
    if (node instanceof G.NullLiteralContext) return literal(node, "null", "");
    if (node instanceof G.BooleanValueContext) return literal(node, "boolean", wordOf(node.start));
    if (node instanceof G.StringContext) return literal(node, "varchar", readString(node));
    if (node instanceof G.NumberContext) return literal(node, "number", node.getText().replaceAll("_", ""));
    if (node instanceof G.BinaryLiteralContext) return literal(node, "hex", node.getText().slice(2, -1));
    if (node instanceof G.TypeConstructorContext) {
      const type = node.identifier();
      return literal(node, type ? nameOf(type) : "double", readString(node.string()));
    }
    if (!(node instanceof G.IntervalContext)) return undefined;
    const units = node.intervalField().map((field) => wordOf(field.start));
    const [text, negative] = [readString(node.string()), Boolean(node.MINUS())];
    return { kind: "interval", line: lineOf(node), text, unit: units.join(" to "), negative };
  }

  /** Functions that have a syntax of their own. */
  function readSpecialForm(node: Node): Expression | undefined {
    if (node instanceof G.SimpleCaseContext || node instanceof G.SearchedCaseContext) {
      const arms = node.whenClause().flatMap(expressionsOf);
      const otherwise = node._elseExpression ?? literal(node, "null", "");
      return node instanceof G.SimpleCaseContext
        ? call(node, "CASE OF", [node._operand, ...arms, otherwise])
        : call(node, "CASE", [...arms, otherwise]);
    }
    if (node instanceof G.CoalesceContext) return call(node, "coalesce", expressionsOf(node));
    if (node instanceof G.RowConstructorContext) return call(node, "ROW", expressionsOf(node));
    if (node instanceof G.ArrayConstructorContext) return call(node, "ARRAY", expressionsOf(node));
    if (node instanceof G.SubscriptContext) return call(node, "[]", [node._value, node._index]);
    if (node instanceof G.PositionContext) return call(node, "strpos", valuesOf(node).reverse());
    if (node instanceof G.SubstringContext) return call(node, "substring", valuesOf(node));
    if (node instanceof G.GroupingOperationContext) return call(node, "grouping", node.qualifiedName());
    if (node instanceof G.NormalizeContext) {
      const form = node.normalForm();
      if (form && !form.KW_NFC()) refuseNode(form, `normalize to ${form.getText()}`);
      return call(node, "normalize", valuesOf(node));
    }
    if (node instanceof G.ExtractContext) {
      const field = nameOf(node.identifier());
      if (!/^(year|quarter|month|week|day|hour|minute|second|do[wy]|yow|timezone)(_[a-z_]+)?$/.test(field)) {
        throw invalid(`EXTRACT has no field ${field}`, lineOf(node));
      }
      return call(node, EXTRACTED[field] ?? field, valuesOf(node));
    }
    if (node instanceof G.TrimContext) {
      const side = node.trimsSpecification();
      const name = side?.KW_LEADING() ? "ltrim" : side?.KW_TRAILING() ? "rtrim" : "trim";
      return call(node, name, [node._trimSource, node._trimChar]);
    }
    if (node instanceof G.CurrentDateContext) return call(node, "current_date", []);
    if (node instanceof G.CurrentTimestampContext || node instanceof G.LocalTimestampContext) {
      const precision = node._precision && literal(node, "number", wordOf(node._precision));
      return call(node, wordOf(node.start), [precision]);
    }
    return undefined;
  }

  function readPrimary(node: Node): Expression {
    const line = lineOf(node);
    if (node instanceof G.CastContext) {
      const type = readType(node.getRuleContext(0, G.TypeContext) as G.TypeContext);
      return { kind: "cast", line, value: read(node.expression()), type, orNull: Boolean(node.KW_TRY_CAST()) };
    }
    if (node instanceof G.DereferenceContext) {
      const [row, spelling] = [read(node.primaryExpression()), spellingOf(node.identifier())];
      const name = spelling.toLowerCase();
      return row.kind === "name"
        ? { ...row, parts: [...row.parts, name], spelling }
        : { kind: "field", line, row, name };
    }
    if (node instanceof G.LambdaContext) {
      return { kind: "lambda", line, parameters: node.identifier().map(nameOf), body: read(node.expression()) };
    }
    if (node instanceof G.SubqueryExpressionContext) return { kind: "subquery", line, query: readQuery(node.query()) };
    if (node instanceof G.ExistsContext) return { kind: "exists", line, query: readQuery(node.query()) };
    if (node instanceof G.FunctionCallContext || node instanceof G.ListAggContext) return readCall(node);
    return refuseNode(node, node instanceof G.ParameterContext ? "The parameter ?" : undefined);
  }

  function readCall(node: G.FunctionCallContext | G.ListAggContext): Expression {
    const filter = node.filter()?.whereClause().booleanExpression();
    const common = {
      kind: "call",
      line: lineOf(node),
      distinct: Boolean(node.setQuantifier()?.KW_DISTINCT()),
      orderBy: node.sortItem().map(readSortItem),
      filter: filter && read(filter),
    } as const;
    if (node instanceof G.ListAggContext) {
      if (node.KW_OVERFLOW()) refuseNode(node, "ON OVERFLOW");
      const separator = node.string();
      const args = [read(node.expression()), literal(node, "varchar", separator ? readString(separator) : "")];
      return { ...common, name: "listagg", args };
    }
    if (node.processingMode() || node._label) refuseNode(node, "A row pattern function");
    const name = node.functionName().qualifiedName().identifier().map(nameOf).join(".");
    const over = node.over();
    const named = over?.identifier();
    return {
      ...common,
      name,
      args: node.expression().map(read),
      ignoreNulls: Boolean(node.nullTreatment()?.KW_IGNORE()),
      over: named
        ? { base: nameOf(named), partitionBy: [], orderBy: [] }
        : over
          ? readWindow(over.windowSpecification() as G.WindowSpecificationContext)
          : undefined,
    };
  }

  function readSortItem(node: G.SortItemContext): SortItem {
    const value = read(node.getChild(0) as Node);
    return { value, descending: Boolean(node.KW_DESC()), nullsFirst: Boolean(node.KW_FIRST()) };
  }

  function readWindow(node: G.WindowSpecificationContext): Window {
    const base = node.identifier();
    const window = {
      base: base ? nameOf(base) : undefined,
      partitionBy: node.partitionBy()?.expression().map(read) ?? [],
      orderBy: node.sortItem().map(readSortItem),
    };
    const frame = node.windowFrame();
    if (!frame) return window;
    if (frame.getChildCount() > 1) refuseNode(frame, "A row pattern in a window");
    const extent = frame.frameExtent();
    const [start, end = { side: "current" } as const] = extent.frameBound().map((bound): Bound => {
      const offset = bound.getRuleContext(0, G.ExpressionContext);
      const side = bound instanceof G.CurrentRowBoundContext ? "current" : (wordOf(bound.stop) as Bound["side"]);
      return { side, offset: offset ? read(offset) : undefined };
    });
    return { ...window, frame: { unit: wordOf(extent.start) as "rows", start: start as Bound, end } };
  }

  return { read, readSortItem, readWindow };
}

/** The node under any brackets, and under rules that only pass it on. */
function unwrapped(outer: Node): Node {
  let node = outer;
  for (;;) {
    const only = node.getChildCount() === 1 && node.getChild(0);
    if (node instanceof G.ParenthesizedExpressionContext) node = node.expression();
    else if (only instanceof G.ParserRuleContext && !(node instanceof G.QualifiedNameContext)) node = only;
    else return node;
  }
}

/** The operands of `a AND b AND c`, however it is bracketed on the left. */
function chained(node: Node, Operator: typeof G.AndContext | typeof G.OrContext): Node[] {
  const operands: Node[] = [];
  let left = node;
  while (left instanceof Operator) {
    operands.push(left.booleanExpression(1) as Node);
    left = unwrapped(left.booleanExpression(0) as Node);
  }
  return [left, ...operands.reverse()];
}
