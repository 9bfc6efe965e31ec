// What names mean at one place in a query.
import { name, type Sql, sql } from "../../duckdb/sql.ts";
import { groupBy } from "../../model/group-by.ts";
import type { Call, Expression, Query, Window } from "../parse/syntax.ts";
import { invalid } from "../refusal.ts";
import type { RelationColumn, TranslateOptions } from "../relation.ts";
import { USES, type Value } from "../value.ts";

export interface ScopeColumn {
  /** In lower case. A column such as `count(*)` has none. */
  readonly name: string | undefined;
  /** What may stand before the name: the alias, or the table's catalog, database and name. */
  readonly table: readonly string[];
  readonly value: Value;
  /** Left out of `*`. */
  readonly hidden?: boolean;
}

/** A column of a translated query. */
export interface Output extends RelationColumn {
  /** What Athena's text calls it, where `name` may have been made unique. */
  readonly athenaName: string | undefined;
  /** The extra column that holds `Value.clock`. */
  readonly clock?: string;
}

export interface Rows {
  readonly sql: Sql;
  readonly outputs: readonly Output[];
}

/** One for each translation. */
export interface Session {
  readonly options: TranslateOptions;
  /** A number for a name that no other has. */
  next(): number;
  /** Counts work, and refuses a query that needs too much. */
  spend(what: "steps" | "scans", amount: number): number;
  /** Queries and expressions hold each other, so the one reaches the other through here. */
  subquery(query: Query, outer: Scope): Rows;
  depth: number;
}

/** A WITH query. `scans` is how many tables it reads, since each use of it reads them again. */
export interface NamedRows extends Rows {
  readonly scans: number;
}

/** Above a GROUP BY, only its keys and aggregates can be seen. */
export interface Groups {
  /** The value of a key, if this expression is one. */
  keyFor(node: Expression, scope: Scope): Value | undefined;
  /** The key that is this column. */
  keyForColumn(column: ScopeColumn): Value;
  aggregate(node: Call): Value;
}

export interface Scope {
  readonly session: Session;
  readonly named: ReadonlyMap<string, NamedRows>;
  readonly columns: readonly ScopeColumn[];
  readonly outer?: Scope;
  /** Set where the columns are a lambda's parameters or a SELECT's results, in the same query as `outer`. */
  readonly overlay?: boolean;
  readonly inLambda?: boolean;
  /** Inside a TRY: whether a NULL here becomes its result, or is an operand of something like `coalesce`. */
  readonly inTry?: "where NULL is the result" | "where NULL is an operand";
  /** The condition being translated, if every row must meet it. */
  readonly filter?: Expression;
  /** The operand being translated, if it is that of a cast to a double. */
  readonly castToDouble?: Expression;
  readonly groups?: Groups;
  /** For a call that reads JSON, the paths to read at the same time. */
  readonly pathsBeside?: (call: Call) => readonly string[] | undefined;
  /** Set where window functions may stand. */
  readonly windows?: ReadonlyMap<string, Window>;
}

export function innerScope(outer: Scope, columns: readonly ScopeColumn[]): Scope {
  return { session: outer.session, named: outer.named, columns, outer };
}

export function overlay(outer: Scope, columns: readonly ScopeColumn[]): Scope {
  return { ...outer, columns, outer, overlay: true };
}

export const tableAlias = (session: Session): Sql => sql`_t${session.next()}`;

/** The column of a table or subquery that has this alias. */
export function columnValue(alias: Sql, column: RelationColumn & { readonly clock?: string }): Value {
  const { type, clock } = column;
  const uses = column.partitionKey ? USES.partitionKey : USES.otherColumn;
  const value = { sql: sql`${alias}.${name(column.name)}`, type, uses, prunes: true };
  if (clock === undefined || type.kind !== "timestamptz") return value;
  return {
    ...value,
    clock: columnValue(alias, { ...column, name: clock, type: { kind: "timestamp", precision: type.precision } }),
  };
}

export function isOfTable({ table }: ScopeColumn, qualifier: readonly string[]): boolean {
  return qualifier.length <= table.length && qualifier.every((part, at) => part === table.at(at - qualifier.length));
}

const indexes = new WeakMap<readonly ScopeColumn[], Map<string | undefined, ScopeColumn[]>>();

function columnsNamed(columns: readonly ScopeColumn[], wanted: string | undefined): readonly ScopeColumn[] {
  const index = indexes.get(columns) ?? groupBy(columns, (column) => column.name);
  indexes.set(columns, index);
  return index.get(wanted) ?? [];
}

/** The column that a dotted name starts with, the scope that has it, whether that is an outer query's, and the fields that follow. */
export function findColumn(parts: readonly string[], start: Scope) {
  let isOuter = false;
  for (let scope: Scope | undefined = start; scope; scope = scope.outer) {
    for (let length = Math.min(parts.length, 4); length > 0; length--) {
      const qualifier = parts.slice(0, length - 1);
      const all = columnsNamed(scope.columns, parts[length - 1]).filter((column) => isOfTable(column, qualifier));
      const found = all.some((column) => !column.hidden) ? all.filter((column) => !column.hidden) : all;
      const [column] = found;
      if (found.some((other) => other.value.sql !== column?.value.sql)) {
        throw invalid(`The column ${parts.join(".")} is ambiguous; put its table's name before it`);
      }
      if (column) return { column, scope, isOuter, fields: parts.slice(length) };
    }
    isOuter ||= !scope.overlay;
  }
  return undefined;
}

/** The columns under the names of `AS table (names)`. */
export function withNames(columns: readonly ScopeColumn[], names: readonly string[], table: string): ScopeColumn[] {
  if (names.length !== columns.length)
    throw invalid(`${table} has ${columns.length} columns, and is given ${names.length} names`);
  return columns.map(({ value }, index) => ({ name: names[index], table: [table], value }));
}
