// Gives an expression its type and its DuckDB SQL.
import { sql } from "../../duckdb/sql.ts";
import { cast, castOrNull, coerce } from "../casts/cast.ts";
import { fieldOf } from "../functions/arrays.ts";
import { AGGREGATES_BY_NAME, findRow, SCALARS, WINDOWED } from "../functions/index.ts";
import { connected } from "../functions/logic.ts";
import type { Lambda } from "../functions/row.ts";
import { MOST_DEPTH, pastLimit } from "../limits.ts";
import { intervalLiteral, literal } from "../literals.ts";
import type { Call, Expression } from "../parse/syntax.ts";
import { prunable } from "../pruning.ts";
import { atLine, invalid, refused } from "../refusal.ts";
import { BOOLEAN, formatType, resolveType, type Type } from "../types.ts";
import { flattened, neverTried, orNull, USES, usesOf, type Value, withDoubtsOf } from "../value.ts";
import { aggregateCall } from "./aggregate-call.ts";
import { FILTER_OPERATORS } from "./filters.ts";
import { findColumn, overlay, type Scope, type ScopeColumn } from "./scope.ts";
import { asOneChain, onlyField, operandScope, skippingOnceDecided } from "./skipped-operands.ts";
import { subqueryValue } from "./subquery.ts";

/** A whole expression, such as a SELECT's item. */
export const expression = (node: Expression, scope: Scope): Value => prunable(operand(node, scope));

/** A filter. Its ANDs stay as they are, for DuckDB to move each part as far down as it can go. */
export function condition(node: Expression, scope: Scope, clause: string): Value {
  if (node.kind === "call" && node.name === "AND" && !scope.groups?.keyFor(node, scope)) {
    return connected(
      "AND",
      node.args.map((part) => condition(part, scope, clause)),
    );
  }
  const within = { ...scope, filter: node };
  return atLine(node.line, () => coerce(expression(node, within), BOOLEAN, clause));
}

export const isAggregate = ({ name, over }: Call): boolean =>
  !over && (AGGREGATES_BY_NAME.has(name) || name === "grouping");

function operand(node: Expression, scope: Scope): Value {
  const { session } = scope;
  if (++session.depth > MOST_DEPTH) throw pastLimit("The depth of an expression", MOST_DEPTH, node.line);
  session.spend("steps", 1);
  // Above a GROUP BY, the whole row may be a key.
  const needed = scope.groups ? node : (onlyField(node) ?? node);
  const value = atLine(node.line, () => scope.groups?.keyFor(node, scope) ?? translate(needed, scope));
  session.depth--;
  return value;
}

function translate(node: Expression, scope: Scope): Value {
  switch (node.kind) {
    case "literal":
      return literal(node.type, node.text, scope.session.options.pointLiterals ?? "double");
    case "interval":
      return intervalLiteral(node.text, node.unit, node.negative);
    case "name": {
      const found = findColumn(node.parts, scope);
      if (!found) throw invalid(`The column ${node.parts.join(".")} cannot be resolved; check its name and its table`);
      const value = seen(found.column, found.scope);
      const outerUses = USES.otherColumn | USES.beyondTry;
      return found.fields.reduce(namedField, found.isOuter ? { ...value, uses: outerUses } : value);
    }
    case "column":
      return seen(scope.columns[node.index] as ScopeColumn, scope);
    case "field":
      return namedField(operand(node.row, scope), node.name);
    case "cast": {
      const type = resolveType(node.type);
      const value = operand(node.value, type.kind === "double" ? { ...scope, castToDouble: node.value } : scope);
      const result = (node.orNull ? castOrNull : cast)(value, type);
      return withDoubtsOf([value], { ...result, prunes: value.prunes && result.sql === value.sql });
    }
    case "call":
      return call(asOneChain(node, scope), scope);
    case "lambda":
      throw invalid("A lambda can only be a function's argument");
    default:
      if (scope.inLambda) throw invalid("A lambda cannot hold a subquery");
      return subqueryValue(node, scope, (inner) => expression(inner, scope));
  }
}

const seen = (column: ScopeColumn, scope: Scope): Value =>
  scope.groups && !scope.overlay ? scope.groups.keyForColumn(column) : column.value;

function namedField(row: Value, name: string): Value {
  const index = row.type.kind === "row" ? row.type.fields.findIndex((field) => field.name === name) : -1;
  if (index < 0) throw invalid(`${formatType(row.type).slice(0, 200)} has no field ${name}`);
  return withDoubtsOf([row], fieldOf(row, index));
}

function call(node: Call, scope: Scope): Value {
  const { name } = node;
  if (!SCALARS.has(name) && !WINDOWED.has(name) && name !== "grouping") throw refused(`The function ${name}`);
  if (isAggregate(node)) {
    if (!scope.groups) throw invalid(`The aggregate ${name} cannot stand here`);
    return scope.groups.aggregate(node);
  }
  if (WINDOWED.has(name)) {
    if (!node.over || !scope.windows) throw invalid(`${name} needs an OVER, and a place in SELECT or ORDER BY`);
    return aggregateCall(node, scope.windows, (inner) => expression(inner, { ...scope, windows: undefined }));
  }
  if (node.over || node.distinct || node.filter || node.orderBy?.length) throw invalid(`${name} is not an aggregate`);

  const [first] = node.args;
  // DuckDB's TRY takes an exception for each row that fails, so it is left out where it has nothing to catch.
  if (name === "try" && first && node.args.length === 1 && raisesOnlyChecked(first))
    return orNull(operand(first, scope));

  const inner = operandScope(node, scope);
  const given = node.args.map((arg) => (arg.kind === "lambda" ? lambda(arg, inner) : operand(arg, inner)));
  const operands = skippingOnceDecided(node, given, scope);
  const isFilter = FILTER_OPERATORS.has(name);
  // What depends on keys alone is made prunable as a whole, further up. A filter's operands are made so one by one.
  const args = operands.map((arg) =>
    isFilter && typeof arg !== "function" && arg.type.kind === "boolean" ? prunable(arg) : arg,
  );
  const { body, values, lambdas, type } = findRow(SCALARS, name, args);
  const parameter = (of: Type) => ({ sql: sql`_p${scope.session.next()}`, type: of, uses: USES.parameter });
  if (lambdas.length > 0) values[0] = flattened(values[0]);
  const setting = { paths: scope.pathsBeside?.(node), isCastToDouble: scope.castToDouble === node };
  const result = body(values, { name, type, lambdas, parameter, ...setting });
  // A lambda's own parameters end with it.
  const ended = lambdas.length > 0 && !scope.inLambda ? USES.parameter : 0;
  const parts = given.filter((arg) => typeof arg !== "function");
  return withDoubtsOf(parts, { ...result, uses: (result.uses | usesOf(values)) & ~ended, prunes: isFilter });
}

/** Functions that give NULL for a NULL, and raise no error but those that `Value.orNull` leaves out. */
const FULLY_CHECKED = new Set([
  ...["date_parse", "parse_datetime", "from_iso8601_timestamp", "from_iso8601_date", "date", "[]", "element_at"],
  ...["split", "split_part", "substr", "substring", "trim", "lower", "replace", "json_extract", "json_extract_scalar"],
]);

function raisesOnlyChecked(node: Expression): boolean {
  if (node.kind === "call") return FULLY_CHECKED.has(node.name) && node.args.every(raisesOnlyChecked);
  if (node.kind === "field") return raisesOnlyChecked(node.row);
  if (node.kind !== "cast") return node.kind === "name" || node.kind === "literal";
  return /^(bigint|integer|double|decimal|date|timestamp)$/.test(node.type.name) && raisesOnlyChecked(node.value);
}

function lambda(node: Expression & { kind: "lambda" }, scope: Scope): Lambda {
  return (...values) => {
    if (values.length !== node.parameters.length) throw invalid(`This lambda must have ${values.length} parameters`);
    const columns = values.map((value, index) => ({ name: node.parameters[index], table: [], value }));
    const body = operand(node.body, { ...overlay(scope, columns), inLambda: true });
    // A doubt that reads a parameter cannot be tested outside the lambda.
    return { ...(body.doubts?.length ? neverTried(body) : body), orNull: undefined, doubts: undefined };
  };
}
