// UNNEST. Joined to a view, DuckDB's stops every filter from reaching the files. In a SELECT list it stops none.
import { join, name, type Sql, sql } from "../../duckdb/sql.ts";
import { elementOf, fieldOf } from "../functions/arrays.ts";
import { entriesOf } from "../functions/maps.ts";
import type { From } from "../parse/syntax.ts";
import { invalid } from "../refusal.ts";
import { arrayOf, BIGINT, formatType } from "../types.ts";
import { combine, type Value } from "../value.ts";
import { expression } from "./expression.ts";
import { selectList } from "./outputs.ts";
import { columnValue, innerScope, type Output, type Scope, type ScopeColumn, tableAlias, withNames } from "./scope.ts";

/** What can follow FROM. It has an alias unless it is a join. */
export interface Source {
  readonly sql: Sql;
  readonly alias?: Sql;
  readonly columns: readonly ScopeColumn[];
}

type Unnest = From & { kind: "unnest"; table?: string; names?: readonly string[] };

export function unnestOf(node: From): Unnest | undefined {
  if (node.kind === "alias" && node.of.kind === "unnest") return { ...node.of, table: node.name, names: node.columns };
  return node.kind === "unnest" ? node : undefined;
}

/** Each row of `left` beside each element. `keepsEmpty` is for a LEFT JOIN, where a row with no element gets NULLs. */
export function unnested(node: Unnest, left: Source | undefined, keepsEmpty: boolean, outer: Scope): Source {
  const { session } = outer;
  const values = node.values.map((value) => expression(value, innerScope(outer, left?.columns ?? [])));
  const lists = values.map((value) => {
    if (value.type.kind === "map") return entriesOf(value);
    if (value.type.kind === "array") return value;
    throw invalid(`UNNEST takes arrays and maps, and this is ${formatType(value.type)}`);
  });
  const positions = combine(
    arrayOf(BIGINT),
    lists,
    (...sqls) => sql`range(1, greatest(${join(sqls.map((list) => sql`len(${list})`))}) + 1)`,
  );
  const all = node.ordinality ? [...lists, positions] : lists;
  // Several lists are read side by side, and the shorter ones filled up with NULL.
  const padding = keepsEmpty ? [sql`unnest([0]) AS ${name(`$padding${session.next()}`)}`] : [];

  const carried = left?.alias
    ? undefined
    : selectList(left?.columns.map(({ value }) => ({ name: undefined, value })) ?? [], true);
  const alias = left?.alias ?? tableAlias(session);
  const kept = left ? [carried?.list ?? sql`${alias}.*`] : [];
  const labels = all.map(() => `$element${session.next()}`);
  const calls = all.map((list, index) => sql`unnest(${list.sql}) AS ${name(labels[index] as string)}`);
  const from = left ? sql`\nFROM ${left.sql}` : sql``;

  const elements = all.map((list, index) =>
    columnValue(alias, { name: labels[index] as string, type: elementOf(list) }),
  );
  const earlier = (left?.columns ?? []).map((column, index) =>
    carried ? { ...column, value: columnValue(alias, carried.outputs[index] as Output) } : column,
  );
  const columns = [...earlier, ...elementColumns(node, values, elements)];
  return { sql: sql`(SELECT ${join([...kept, ...calls, ...padding])}${from}) AS ${alias}`, alias, columns };
}

/** A map gives two columns. An array of rows gives one for each field, or, as Athena allows, one if it has one name. */
function elementColumns({ table, names }: Unnest, values: readonly Value[], elements: readonly Value[]): ScopeColumn[] {
  const spread = (spreadsRows: boolean) =>
    elements.flatMap((element, index): ScopeColumn[] => {
      const isMap = values[index]?.type.kind === "map";
      const column = (value: Value, called?: string) => ({ name: called, table: table ? [table] : [], value });
      if (element.type.kind !== "row" || !(isMap || spreadsRows)) return [column(element)];
      return element.type.fields.map((field, at) => column(fieldOf(element, at), isMap ? undefined : field.name));
    });
  if (!names || !table) return spread(true);
  return withNames(spread(spread(false).length !== names.length), names, table);
}
