import type { RunSql } from "../../duckdb/run-sql.ts";
import { join, name, type Sql, sql } from "../../duckdb/sql.ts";
import { typeSql } from "../../duckdb/types.ts";
import type { EmitOptions } from "../../emit/options.ts";
import { PARTITION_TIME } from "../../emit/views/key-values.ts";
import { hasPartitionTime, viewColumns } from "../../emit/views/view-columns.ts";
import type { ColumnType } from "../../model/columns.ts";
import type { TableDefinition } from "../../model/definition.ts";
import { foldName } from "../../model/names.ts";
import type { Condition, Reference } from "../parse/references.ts";
import { printExpressions, type Query } from "../parse/syntax.ts";
import { type Edge, type Logic, literalsIn, logicOf, slotName, type Test, testsIn } from "./key-logic.ts";

export interface Evaluation {
  /** The slots whose values are there. By default all are. */
  readonly known?: (slot: number) => boolean;
  /** Drop, instead of keeping, a row on which a test throws. */
  readonly strict?: boolean;
  /** Each row's time is not known, but is this end of a stretch that holds it. */
  readonly edge?: Edge;
}

/** What a partition must meet to matter to one reference. Whatever cannot be told from its keys counts as met. */
export interface KeyFilter {
  readonly types: readonly ColumnType[];
  /** Every slot that it reads. A slot is a key's position; the one after the last key is the partition time. */
  readonly slots: ReadonlySet<number>;
  /** Whether its value can depend on the time zone. */
  readonly zoned: boolean;
  /**
   * A query for the `id` of each row of `candidates` that may meet it, or nothing if all may. That table has a column
   * for each slot, and a row of NULLs whose `id` is -1.
   */
  sql(evaluation?: Evaluation): Sql | undefined;
  literals(slot: number): string[] | undefined;
}

export async function keyFilter(
  runSql: RunSql,
  query: Query,
  reference: Reference,
  definition: TableDefinition,
  options: EmitOptions,
): Promise<KeyFilter> {
  const types: ColumnType[] = [...definition.keys.map((key) => key.type), { kind: "timestamp" }];
  const parts = (definition.keys.length > 0 || definition.hiddenKeys ? reference.conditions : []).map(
    (condition): Logic => {
      const slotOf = slotFinder(reference, definition, options, condition.merged);
      const logic = logicOf(condition.expression, { query, timeSlot: definition.keys.length, slotOf });
      return condition.nullable ? { kind: "nullable", parts: [logic] } : logic;
    },
  );
  const root: Logic = { kind: "and", parts };
  const nulls = types.map((type, slot) => sql`CAST(NULL AS ${typeSql(type)}) AS ${name(slotName(slot))}`);
  const bound = await bindTests(runSql, testsIn(root), sql`(SELECT ${join(nulls)})`);
  return {
    types,
    slots: new Set([...bound.keys()].flatMap((test) => test.slots)),
    zoned: [...bound.values()].some((test) => test.zoned),
    sql({ known = () => true, strict, edge } = {}) {
      const columns: Sql[] = [];
      const condition = render(root, (test) => {
        const met = (test.edge ? test.edge === edge : test.slots.every(known)) && bound.get(test)?.sql;
        if (!met) return undefined;
        const column = name(`test${columns.length}`);
        // TRY gives NULL where the test throws.
        columns.push(sql`TRY(${met}) AS ${column}`);
        return sql`${column} IS ${strict ? sql`TRUE` : sql`NOT FALSE`}`;
      });
      const tested = sql`SELECT id, ${join(columns)} FROM candidates`;
      return condition && sql`WITH tested AS (${tested}) SELECT id FROM tested WHERE ${condition}`;
    },
    literals: (slot) => types[slot] && literalsIn(root, slot, types[slot]),
  };
}

/** Finds the slot that a column reference surely means. */
export function slotFinder(
  reference: Reference,
  definition: TableDefinition,
  options: EmitOptions,
  merged: Condition["merged"],
) {
  const columnOf = columnFinder(reference, definition, options, merged);
  const slots = definition.keys.map((key) => key.name);
  // Only a listing tells whether the table has a partition time; where it has none, that slot is never known.
  if (hasPartitionTime({ definition, timed: true }, options)) slots.push(PARTITION_TIME);
  return (parts: readonly string[]): number | undefined => {
    const slot = slots.indexOf(columnOf(parts) ?? "");
    return slot < 0 ? undefined : slot;
  };
}

/** Finds the name of the view's column that a column reference surely means. */
export function columnFinder(
  reference: Reference,
  definition: TableDefinition,
  options: EmitOptions,
  merged: Condition["merged"],
) {
  const aliases = reference.site.node.column_name_alias ?? [];
  const columns = viewColumns({ definition, timed: true }, options);
  const names = columns.map((column, at) => foldName(aliases[at] ?? column.name));
  return (parts: readonly string[]): string | undefined => {
    const [column = "", qualifier] = parts.map(foldName).reverse();
    const ours = parts.length === 1 ? !merged(column) : parts.length === 2 && qualifier === reference.qualifier;
    const at = names.indexOf(column);
    return ours && at === names.lastIndexOf(column) ? columns[at]?.name : undefined;
  };
}

/** The text of each test that DuckDB can bind here, and whether its plan has a type with a time zone. */
async function bindTests(runSql: RunSql, tests: readonly Test[], nullRow: Sql) {
  const bound = new Map<Test, { readonly sql: Sql; readonly zoned: boolean }>();
  if (tests.length === 0) return bound;
  const expressions = tests.map((test) => test.expression);
  const printed = await printExpressions(runSql, expressions);
  const plans = await runSql(
    `SELECT json_serialize_plan(probe, optimize := false)::VARCHAR
     FROM unnest(from_json($1::VARCHAR, '["VARCHAR"]')) probes(probe)`,
    JSON.stringify(printed.map((test) => sql`SELECT 1 FROM ${nullRow} WHERE ${test.sql}`)),
  );
  for (const [index, test] of tests.entries()) {
    const plan = String(plans[index]?.[0]);
    const text = printed[index];
    if (!text?.faithful || plan.startsWith('{"error":true')) continue;
    const met = sql`(${text.sql}) IS ${test.negated ? sql`FALSE` : sql`TRUE`}`;
    bound.set(test, { sql: met, zoned: plan.includes("WITH TIME ZONE") });
  }
  return bound;
}

function render(logic: Logic, textOf: (test: Test) => Sql | undefined): Sql | undefined {
  if (logic.kind === "test") return textOf(logic);
  const parts = logic.parts.flatMap((part) => render(part, textOf) ?? []);
  if (parts.length === 0 || (logic.kind === "or" && parts.length < logic.parts.length)) return undefined;
  const joined = parts.length === 1 ? join(parts) : sql`(${join(parts, logic.kind === "or" ? " OR " : " AND ")})`;
  return logic.kind === "nullable" ? sql`(${joined} OR EXISTS (FROM tested WHERE id = -1 AND ${joined}))` : joined;
}
