import type { RunSql } from "../../duckdb/run-sql.ts";
import { join, type Sql, sql, text, verbatim } from "../../duckdb/sql.ts";
import type { Condition } from "../parse/references.ts";
import { selfContained } from "../parse/self-contained.ts";
import { type Node, nodesIn, parseQuery, type Query, replaceNodes } from "../parse/syntax.ts";
import type { Premise, ReadAhead } from "./read-ahead.ts";

const MOST_VALUES = 1000;
/** Types whose text is exact, and the same in every time zone. */
const EXACT_TYPE = /^(VARCHAR|BOOLEAN|DATE|TIMESTAMP|(TINY|SMALL|BIG|HUGE)INT|INTEGER|DECIMAL\(\d+,\d+\))$/;

interface Context {
  readonly query: Query;
  readonly runSql: RunSql;
  readonly readAhead: ReadAhead;
  isKey(column: readonly string[], condition: Condition): boolean;
}

/** The conditions with values in place of the subqueries that keys are compared with. The query's text stays as it is. */
export async function withKnownValues(
  conditions: readonly Condition[],
  context: Context,
): Promise<{ conditions: Condition[]; premises: Premise[] }> {
  const premises: Premise[] = [];
  const known = new Map<Node, Node>();
  for (const condition of conditions) {
    for (const written of comparisonsIn(condition.expression)) {
      const { columns, subqueries } = outermostIn(written);
      if (subqueries.length === 0 || columns.length === 0) continue;
      if (!columns.every((column) => context.isKey(column, condition))) continue;
      const comparison = selfContained(context.query, written);
      const found = comparison && (await workOut(comparison, context));
      if (!found) continue;
      known.set(written, found.comparison);
      premises.push(...found.premises);
    }
  }
  const replaced = (expression: Node) => replaceNodes(expression, (node) => known.get(node));
  return { conditions: conditions.map((each) => ({ ...each, expression: replaced(each.expression) })), premises };
}

/** What AND, OR and NOT combine. */
function comparisonsIn(node: Node): Node[] {
  const combines = node.class === "CONJUNCTION" || node.type === "OPERATOR_NOT";
  return combines ? (node.children ?? []).flatMap(comparisonsIn) : [node];
}

/** The columns and subqueries of an expression, less those inside a subquery's own SELECT. */
function outermostIn(expression: Node) {
  const subqueries = nodesIn(expression).filter((node) => node.class === "SUBQUERY");
  const inner = new Set(subqueries.flatMap((node) => nodesIn(node.subquery ?? {})));
  const outer = nodesIn(expression).filter((node) => !inner.has(node));
  return {
    columns: outer.flatMap((node) => (node.column_names ? [node.column_names] : [])),
    subqueries: subqueries.filter((node) => !inner.has(node)),
  };
}

async function workOut(comparison: Node, context: Context) {
  const premises: Premise[] = [];
  const constants = new Map<Node, Node>();
  for (const node of outermostIn(comparison).subqueries) {
    const isList = node.subquery_type === "ANY" && node.comparison_type === "COMPARE_EQUAL";
    // `(a, b) IN (SELECT ...)` compares several columns.
    if (isList ? node.child?.function_name === "row" : node.subquery_type !== "SCALAR") return undefined;
    const found = await valuesOf(node, context.readAhead);
    if (!found || (!isList && found.values.length > 1)) return undefined;
    const literals = found.values.map((value) => literal(value, found.type));
    const list = literals.length > 0 ? sql`compared IN (${join(literals)})` : sql`false`;
    const parsed = await parseExpression(context.runSql, isList ? list : (literals[0] ?? literal(null, found.type)));
    constants.set(
      node,
      replaceNodes(parsed, (part) => (part.column_names ? node.child : undefined)),
    );
    premises.push(...found.premises);
  }
  return { comparison: replaceNodes(comparison, (node) => constants.get(node)), premises };
}

/** The distinct values of a subquery. */
async function valuesOf({ subquery }: Node, readAhead: ReadAhead) {
  const scalar = { class: "SUBQUERY", type: "SUBQUERY", subquery_type: "SCALAR", subquery, comparison_type: "INVALID" };
  const planned = await readAhead.plan(
    scalar,
    (rows) => sql`SELECT DISTINCT v FROM ${rows} AS compared(v) LIMIT ${MOST_VALUES + 1}`,
  );
  if (!planned) return undefined;
  const inOrder = sql`ORDER BY v ASC NULLS LAST`;
  const json = await readAhead.value(
    sql`SELECT json_array(typeof(any_value(v)), list(v::VARCHAR ${inOrder})) FROM (${planned.sql})`,
    planned.tables,
  );
  if (json === undefined) return undefined;
  const [typeName, listed]: [string, (string | null)[] | null] = JSON.parse(json);
  const values = listed ?? [];
  if (!EXACT_TYPE.test(typeName) || values.length > MOST_VALUES || values.some((value) => value?.includes("\0"))) {
    return undefined;
  }
  const type = verbatim(typeName);
  const expected = sql`CAST(${listed ? sql`[${join(values.map(text))}]` : sql`NULL`} AS ${type}[])`;
  const premise = sql`(SELECT list(v ${inOrder}) FROM (${planned.sql})) IS NOT DISTINCT FROM ${expected}`;
  return { type, values, premises: [...planned.premises, premise] };
}

/** Text and whole numbers stay bare, which is the form in which they can narrow the listing of an injected key. */
function literal(value: string | null, type: Sql): Sql {
  if (value !== null && type === "VARCHAR") return text(value);
  if (value !== null && /^(INTEGER|BIGINT)$/.test(type) && !value.startsWith("-")) return sql`${BigInt(value)}`;
  return sql`CAST(${text(value)} AS ${type})`;
}

async function parseExpression(runSql: RunSql, expression: Sql): Promise<Node> {
  const { sites } = await parseQuery(runSql, sql`SELECT ${expression}`);
  return sites.find(({ node }) => node.select_list)?.node.select_list?.[0] as Node;
}
