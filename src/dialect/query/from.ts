// The FROM clause: tables, subqueries and joins.
import { join, type Sql, sql, verbatim } from "../../duckdb/sql.ts";
import { unify } from "../casts/cast.ts";
import { compare } from "../functions/logic.ts";
import { type From, type Join, type Query, type Select, type SortItem, walk } from "../parse/syntax.ts";
import { atLine, invalid, TranslationError } from "../refusal.ts";
import type { Relation, TableName } from "../relation.ts";
import { VARCHAR } from "../types.ts";
import { combine, type Value } from "../value.ts";
import { condition } from "./expression.ts";
import { newestFilters } from "./filters.ts";
import { columnValue, findColumn, innerScope, type Rows, type Scope, tableAlias, withNames } from "./scope.ts";
import { type Source, unnested, unnestOf } from "./unnest.ts";

export type TranslateQuery = (query: Query, outer: Scope) => Rows;

interface Context {
  readonly select: Select;
  readonly orderBy: readonly SortItem[];
  readonly query: TranslateQuery;
}

const PATH = "$path";
const CATALOG = "awsdatacatalog";

export function tableName(parts: readonly string[]): TableName {
  const [table, database, catalog] = parts.toReversed();
  return { ...(catalog && { catalog }), ...(database && { database }), table: table as string };
}

/** `lateral` also has the columns to the left, which UNNEST and LATERAL may use. */
export function fromClause(node: From, context: Context, outer: Scope, lateral = outer): Source {
  return atLine(node.line, () => {
    const unnest = unnestOf(node);
    if (unnest) return unnested(unnest, undefined, false, lateral);
    switch (node.kind) {
      case "table":
        return table(node.parts, node.parts, context, outer);
      case "derived": {
        const rows = context.query(node.query, node.lateral ? lateral : outer);
        return ofRows({ ...rows, sql: sql`(${rows.sql})` }, [], outer);
      }
      case "alias": {
        const { of, name, columns } = node;
        const inner =
          of.kind === "table"
            ? table(of.parts, columns ? [] : [name], context, outer)
            : fromClause(of, context, outer, lateral);
        return renamed(inner, name, columns);
      }
      default:
        return joined(node as Join, context, outer, lateral);
    }
  });
}

function ofRows({ sql: source, outputs }: Rows, table: readonly string[], { session }: Scope): Source {
  const alias = tableAlias(session);
  const columns = outputs.map((output) => ({
    name: output.athenaName,
    table,
    hidden: output.hidden,
    value: columnValue(alias, output),
  }));
  return { sql: sql`${source} AS ${alias}`, alias, columns };
}

/** `known` is the name by which the WHERE clause knows the table. */
function table(parts: readonly string[], known: readonly string[], context: Context, scope: Scope): Source {
  const named = parts.length === 1 ? scope.named.get(parts[0] as string) : undefined;
  scope.session.spend("scans", named?.scans ?? 1);
  if (named) return ofRows(named, parts, scope);

  const relation = scope.session.options.resolve(tableName(parts));
  if (!relation)
    throw new TranslationError(`The table ${parts.join(".")} is not in the catalog; include it in the build.`);
  const path = relation.withPath && mentionsPath(context) ? relation.withPath : undefined;
  const columns = [...relation.columns, ...(path ? [{ name: PATH, type: VARCHAR, hidden: true }] : [])];
  const outputs = columns.map((column) => ({ ...column, athenaName: column.name.toLowerCase() }));
  const source = newest(relation, parts, known, context) ?? path ?? relation.sql;
  return ofRows({ sql: source, outputs }, parts.length === 2 ? [CATALOG, ...parts] : parts, scope);
}

const pathMentions = new WeakMap<Context, boolean>();

function mentionsPath(context: Context): boolean {
  if (!pathMentions.has(context)) {
    pathMentions.set(context, false);
    walk([context.select, context.orderBy], (node) => {
      if (node.kind === "name" && node.parts.at(-1) === PATH) pathMentions.set(context, true);
      return true;
    });
  }
  return pathMentions.get(context) as boolean;
}

function newest(relation: Relation, parts: readonly string[], known: readonly string[], { select }: Context) {
  const filter = newestFilters(select.where).find(
    ({ column, partitions }) =>
      partitions.join("\n") === `${parts.join("\n")}$partitions` &&
      known.length > 0 &&
      (column.length === 1 || column.at(-2) === known.at(-1)),
  );
  const key = relation.columns.find(
    ({ name, partitionKey }) => partitionKey && name.toLowerCase() === filter?.column.at(-1),
  );
  return key && relation.newest?.(key.name);
}

function renamed(source: Source, table: string, names: readonly string[] | undefined): Source {
  if (!names) return { ...source, columns: source.columns.map((column) => ({ ...column, table: [table] })) };
  return {
    ...source,
    columns: withNames(
      source.columns.filter((column) => !column.hidden),
      names,
      table,
    ),
  };
}

function joined(node: Join, context: Context, outer: Scope, lateral: Scope): Source {
  const left = fromClause(node.left, context, outer, lateral);
  const unnest = unnestOf(node.right);
  const isAlways = node.type === "cross" || (node.on?.kind === "literal" && node.on.text === "true");
  if (unnest && isAlways && node.type !== "right" && node.type !== "full") {
    return unnested(unnest, left, node.type === "left", lateral);
  }

  const right = fromClause(node.right, context, outer, innerScope(lateral, left.columns));
  const both = [...left.columns, ...right.columns];
  const merged = node.using && usingColumns(node, left, right, outer);
  const on = merged?.on ?? (node.on && condition(node.on, innerScope(outer, both), "ON").sql);
  const operand = right.alias ? right.sql : sql`(${right.sql})`;
  const clause = sql`${left.sql}\n${verbatim(node.type.toUpperCase())} JOIN ${operand}${on ? sql` ON ${on}` : sql``}`;
  return { sql: clause, columns: merged?.columns ?? both };
}

/** The columns of USING come first, once each. */
function usingColumns({ type, using = [] }: Join, left: Source, right: Source, { session, named }: Scope) {
  const pairs = using.map((name) =>
    [left, right].map(({ columns }) => {
      const found = findColumn([name], { session, named, columns });
      if (!found) throw invalid(`The column ${name} of USING is not on both sides of the join`);
      return found.column;
    }),
  );
  const shared = pairs.map((pair, index) => {
    const { type: common, values } = unify(
      pair.map((column) => column.value),
      "USING",
    );
    const [a, b] = values as [Value, Value];
    const value =
      type === "full" ? combine(common, [a, b], (x, y) => sql`coalesce(${x}, ${y})`) : type === "right" ? b : a;
    return { name: using[index], table: [], value, test: compare("=", a, b).sql };
  });
  const rest = [...left.columns, ...right.columns].map((column) =>
    pairs.flat().includes(column) ? { ...column, hidden: true } : column,
  );
  const on: Sql = join(
    shared.map(({ test }) => test),
    " AND ",
  );
  return { on, columns: [...shared, ...rest] };
}
