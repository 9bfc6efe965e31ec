// Operands that Athena does not evaluate. It matters inside TRY: there one that fails in DuckDB would make all of the
// expression NULL. Elsewhere it raises its error.
import { join, type Sql, sql } from "../../duckdb/sql.ts";
import { tried } from "../casts/cast.ts";
import type { Lambda } from "../functions/row.ts";
import type { Call, Expression, TypeSyntax } from "../parse/syntax.ts";
import { isRandom, neverTried, USES, usesOf, type Value } from "../value.ts";
import type { Scope } from "./scope.ts";

/** These may give a value though an operand is NULL. Any other function stops at its first NULL operand. */
const TAKES_NULL = new Set([
  ...["AND", "OR", "IS NULL", "IS DISTINCT FROM", "BETWEEN", "IN", "CASE", "CASE OF", "ARRAY", "ROW"],
  ...["if", "coalesce", "nullif", "greatest", "least", "concat_ws", "repeat", "reduce"],
]);
/** Athena evaluates `a > b` as `b < a`. */
const RIGHT_FIRST = new Set([">", ">="]);
/** The earlier operands are written out again for each later one, up to this many characters. */
const LONGEST_GUARD = 20_000;

/** The scope of a call's operands. */
export function operandScope({ name, args }: Call, scope: Scope): Scope {
  if (name === "try") return { ...scope, inTry: "where NULL is the result" };
  const goesOn = TAKES_NULL.has(name) || args.some((arg) => arg.kind === "lambda");
  return scope.inTry && goesOn ? { ...scope, inTry: "where NULL is an operand" } : scope;
}

/** What must hold of the earlier operands for Athena to evaluate the next, or nothing where skipping changes no result. */
function undecided({ name }: Call, { inTry }: Scope): Sql | undefined {
  if (inTry && name === "AND") return sql`IS NOT FALSE`;
  if (inTry && name === "OR") return sql`IS NOT TRUE`;
  return inTry === "where NULL is an operand" && !TAKES_NULL.has(name) ? sql`IS NOT NULL` : undefined;
}

/** Athena works out constants as it plans, so `try(1 / n > 1 AND 1 = 2)` never divides. One that fails decides nothing. */
function decidingConstants({ name }: Call, operands: readonly (Value | Lambda)[]): Value[] {
  if (name !== "AND" && name !== "OR") return [];
  const constants = operands.slice(1).filter((one): one is Value => typeof one !== "function" && one.uses === 0);
  const neutral = name === "AND" ? sql`true` : sql`false`;
  return constants.map((one) => ({ sql: sql`coalesce(${tried(one).sql}, ${neutral})`, type: one.type, uses: 0 }));
}

/** Athena plans `a AND (b AND c)` as one chain, so that a constant anywhere in it decides all of it. */
export function asOneChain(node: Call, scope: Scope): Call {
  if (!scope.inTry || (node.name !== "AND" && node.name !== "OR")) return node;
  const links = (arg: Expression): readonly Expression[] =>
    arg.kind === "call" && arg.name === node.name && !scope.groups?.keyFor(arg, scope)
      ? arg.args.flatMap(links)
      : [arg];
  return { ...node, args: node.args.flatMap(links) };
}

/** Keeps each operand from being evaluated once an earlier one decides, as a NULL does in `try(coalesce(a + 1 / b, 0))`. */
export function skippingOnceDecided(node: Call, given: (Value | Lambda)[], scope: Scope): (Value | Lambda)[] {
  const isUndecided = undecided(node, scope);
  if (!isUndecided) return given;
  const first = decidingConstants(node, given);
  const operands = [...first, ...given];
  return operands.map((operand, index) => {
    const kind = node.args[index - first.length]?.kind;
    if (typeof operand === "function" || operand.constant !== undefined || kind === "name" || !kind) return operand;
    const before = RIGHT_FIRST.has(node.name) ? operands.slice(index + 1) : operands.slice(0, index);
    const earlier = before.filter((one): one is Value => typeof one !== "function" && typeof one.constant !== "string");
    if (earlier.length === 0 || usesOf([operand, ...earlier]) === USES.partitionKey) return operand;
    const tests = earlier.map((one) => sql`${one.sql} ${isUndecided}`);
    const test = join(tests, " AND ");
    if (test.length > LONGEST_GUARD || isRandom(test)) return neverTried(operand);
    const guarded = ({ type, sql: own, orNull, uses, clock }: Value): Value => ({
      sql: sql`CASE WHEN ${test} THEN ${own} END`,
      orNull: orNull && sql`CASE WHEN ${test} THEN ${orNull} END`,
      type,
      uses: uses | usesOf(earlier),
      clock: clock && guarded(clock),
    });
    return guarded(operand);
  });
}

/** In `CAST(ROW(a, b) AS row(x bigint, y date)).x` and its like with `[1]`, Athena evaluates only the wanted field. */
export function onlyField(node: Expression): Expression | undefined {
  const [row, subscript] =
    node.kind === "field" ? [node.row] : node.kind === "call" && node.name === "[]" ? node.args : [];
  if (row?.kind !== "cast" || row.orNull || row.value.kind !== "call" || row.value.name !== "ROW") return undefined;
  const types = row.type.name === "row" ? (row.type.parameters as TypeSyntax[]) : [];
  const position = subscript?.kind === "literal" && subscript.type === "number" ? Number(subscript.text) : 0;
  const index = node.kind === "field" ? types.findIndex(({ field }) => field === node.name) : position - 1;
  const [value, type] = [row.value.args[index], types[index]];
  return value && type && types.length === row.value.args.length ? { ...row, value, type } : undefined;
}
