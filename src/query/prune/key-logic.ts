import type { ColumnType } from "../../model/columns.ts";
import { isInteger } from "../../model/columns.ts";
import { isStable } from "../parse/stable-expressions.ts";
import { castType, literalOf, type Node, nodesIn, type Query } from "../parse/syntax.ts";

/** An end of a stretch of time. */
export type Edge = "earliest" | "latest";

/** A condition that reads only slots: the table's keys by position, and after them its partition time. */
export interface Test {
  readonly kind: "test";
  readonly slots: readonly number[];
  readonly negated: boolean;
  /** Over columns named by `slotName`. */
  readonly expression: Node;
  /** Set on a bound that follows from another test. If it holds anywhere in a stretch of time, it holds at this end. */
  readonly edge?: Edge;
}

export type Logic = Test | { readonly kind: "and" | "or" | "nullable"; readonly parts: readonly Logic[] };

export interface Scope {
  readonly query: Query;
  readonly timeSlot: number;
  /** The slot that a column reference surely means. */
  slotOf(parts: readonly string[]): number | undefined;
}

const UNKNOWN: Logic = { kind: "and", parts: [] };

export const slotName = (slot: number) => `key${slot}`;

/** Pushes NOT down to the tests, so that a part that cannot be evaluated only ever keeps more. */
export function logicOf(node: Node, scope: Scope, negated = false): Logic {
  const below = (negate: boolean) => (node.children ?? []).map((child) => logicOf(child, scope, negate));
  if (node.type === "OPERATOR_NOT") return { kind: "and", parts: below(!negated) };
  if (node.class === "CONJUNCTION") {
    const isAnd = node.type === (negated ? "CONJUNCTION_OR" : "CONJUNCTION_AND"); // De Morgan's laws.
    return { kind: isAnd ? "and" : "or", parts: below(negated) };
  }
  if (!isStable(scope.query, node)) return UNKNOWN;
  const expression = structuredClone(node);
  const slots: number[] = [];
  for (const column of nodesIn(expression)) {
    if (!column.column_names) continue;
    const slot = scope.slotOf(column.column_names);
    if (slot === undefined) return UNKNOWN;
    slots.push(slot);
    Object.assign(column, { column_names: [slotName(slot)] });
  }
  const test: Test = { kind: "test", slots, negated, expression };
  const onTime = !negated && slots.length === 1 && slots[0] === scope.timeSlot;
  return onTime ? { kind: "and", parts: [test, ...timeBounds(expression)] } : test;
}

export function testsIn(logic: Logic): Test[] {
  return logic.kind === "test" ? [logic] : logic.parts.flatMap(testsIn);
}

/** What follows from a comparison whose one column is the partition time, as it is or cast to a date. */
function timeBounds(test: Node): Test[] {
  const isTime = (node: Node | undefined) => (node && castType(node) === "date" ? node.child : node)?.column_names;
  return orderedPairs(test).flatMap(({ left, right }): Test[] => {
    const edge = isTime(left) ? "earliest" : isTime(right) ? "latest" : undefined;
    const expression = { class: "COMPARISON", type: "COMPARE_LESSTHANOREQUALTO", alias: "", left, right };
    return edge ? [{ kind: "test", slots: [], negated: false, expression, edge }] : [];
  });
}

/** The inequalities `left <= right` that follow from a comparison. */
function orderedPairs({ type = "", left, right, input, lower, upper }: Node) {
  const atMost = (smaller?: Node, larger?: Node) => ({ left: smaller, right: larger });
  if (type === "COMPARE_BETWEEN") return [atMost(lower, input), atMost(input, upper)];
  if (type === "COMPARE_EQUAL") return [atMost(left, right), atMost(right, left)];
  if (type.startsWith("COMPARE_LESSTHAN")) return [atMost(left, right)];
  return type.startsWith("COMPARE_GREATERTHAN") ? [atMost(right, left)] : [];
}

/** The only values that a slot can have, where the query spells them out. */
export function literalsIn(logic: Logic, slot: number, type: ColumnType): string[] | undefined {
  if (logic.kind === "test") return logic.negated ? undefined : equalTo(logic.expression, slot, type);
  const lists = logic.parts.map((part) => literalsIn(part, slot, type));
  // An equality fails for NULL, so it holds under `nullable` as it does under `and`.
  if (logic.kind !== "or") return lists.find((list) => list);
  return lists.every((list) => list !== undefined) ? lists.flat() : undefined;
}

/** The literals of `key = ...` or `key IN (...)`. One of another type would cast the key, so that `7` matched `007`. */
function equalTo(test: Node, slot: number, type: ColumnType): string[] | undefined {
  const isKey = (node: Node | undefined) => node?.column_names?.[0] === slotName(slot);
  const sides = isKey(test.right) ? [test.right, test.left] : [test.left, test.right];
  const [key, ...others] =
    test.type === "COMPARE_IN" ? (test.children ?? []) : test.type === "COMPARE_EQUAL" ? sides : [];
  const wanted = isInteger(type) ? "bigint" : type.kind === "string" || type.kind === "varchar" ? "string" : undefined;
  const values = others.map((node) => node && literalOf(node));
  return isKey(key) && values.every((value) => typeof value === wanted) ? values.map(String) : undefined;
}
