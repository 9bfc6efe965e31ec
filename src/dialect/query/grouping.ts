// GROUP BY. The keys and aggregates are computed in a SELECT of their own, and all else in one above it. So DuckDB need
// not recognise a key inside a larger expression, and TRY, which takes no aggregate there, sees a plain column.
import { join, name, type Sql, sql } from "../../duckdb/sql.ts";
import type { Call, Expression, Grouping } from "../parse/syntax.ts";
import { invalid } from "../refusal.ts";
import { BIGINT, INTEGER } from "../types.ts";
import { castSql, USES, type Value } from "../value.ts";
import { aggregateCall, keySql } from "./aggregate-call.ts";
import { expression } from "./expression.ts";
import { columnValue, findColumn, type Groups, type Scope, tableAlias } from "./scope.ts";

/** An integer holds the bits of `grouping` for up to this many columns. */
const MOST_INTEGER_BITS = 31;

/** `source` has the FROM clause's columns. `from` wraps that clause, once every aggregate has been asked for. */
export function grouped(groupBy: readonly Grouping[], source: Scope): { groups: Groups; from(inner: Sql): Sql } {
  const alias = tableAlias(source.session);
  const columns: Sql[] = [];
  const computed = new Map<Sql, Value>();
  const column = (fragment: Sql, { type, uses }: Value, clock?: string): Value => {
    const known = computed.get(fragment);
    if (known) return known;
    const label = `_${columns.length + 1}`;
    columns.push(sql`${fragment} AS ${name(label)}`);
    const value = columnValue(alias, { name: label, type, partitionKey: uses === USES.partitionKey, clock });
    computed.set(fragment, value);
    return value;
  };

  const keys = new Map<string, { inner: Sql; outer: Value }>();
  const shapes = new Set<string>();
  const keyOf = (node: Expression): Sql => {
    const value = expression(node, source);
    const inner = keySql(value, "GROUP BY");
    // Equal instants may be in different zones, and Athena too shows any one of them.
    const varies = value.type.kind === "timestamptz" && value.type.zone === undefined;
    const clock = varies && value.clock ? column(sql`any_value(${value.clock.sql})`, value.clock) : undefined;
    keys.set(identityOf(node, source), { inner, outer: { ...column(inner, value), clock } });
    shapes.add(shapeOf(node));
    return inner;
  };
  const elements = groupBy.flatMap(({ kind, sets }) => {
    const lists = sets.map((set) => set.map(keyOf));
    // A position spares DuckDB parsing and binding the key a second time.
    if (kind === "plain") return lists.flat().map((key) => sql`${[...computed.keys()].indexOf(key) + 1}`);
    const list = join(lists.map((set) => sql`(${join(set)})`));
    return [sql`${{ rollup: sql`ROLLUP`, cube: sql`CUBE`, sets: sql`GROUPING SETS` }[kind]} (${list})`];
  });

  const groupingBits = ({ args }: Call): Value => {
    const named = args.map((arg) => keys.get(identityOf(arg, source))?.inner);
    if (named.length === 0 || !named.every((key) => key !== undefined))
      throw invalid("grouping takes columns of GROUP BY");
    const type = named.length > MOST_INTEGER_BITS ? BIGINT : INTEGER;
    return { sql: castSql(sql`GROUPING(${join(named)})`, type), type, uses: USES.otherColumn };
  };

  const groups: Groups = {
    keyFor: (node, scope) => (shapes.has(shapeOf(node)) ? keys.get(identityOf(node, scope))?.outer : undefined),
    keyForColumn({ name: wanted, value }) {
      const key = keys.get(JSON.stringify([value.sql]));
      if (key) return key.outer;
      throw invalid(`The column ${wanted} must be in GROUP BY or inside an aggregate`);
    },
    aggregate(node) {
      const value =
        node.name === "grouping"
          ? groupingBits(node)
          : aggregateCall(node, new Map(), (arg) => expression(arg, source));
      return column(value.sql, value);
    },
  };
  const from = (inner: Sql) => {
    // With no key and no aggregate, as in `SELECT 1 FROM t HAVING true`, there is still one row.
    const list = columns.length > 0 ? columns : [sql`count(*)`];
    const clause = elements.length > 0 ? sql`\nGROUP BY ${join(elements)}` : sql``;
    return sql`\nFROM (SELECT ${join(list, ",\n  ")}${inner}${clause}) AS ${alias}`;
  };
  return { groups, from };
}

/** Cheap to work out, and the same for any two expressions that are the same. */
function shapeOf(node: Expression): string {
  return node.kind === "call" ? node.name : node.kind === "column" ? "name" : node.kind;
}

/** The same for two expressions that differ only in how they spell their columns. */
function identityOf(root: Expression, scope: Scope): string {
  return JSON.stringify(root, (key, node) => {
    scope.session.spend("steps", 1 / 8);
    if (key === "line" || key === "spelling") return undefined;
    if (typeof node === "bigint") return String(node);
    if (node?.kind === "column") return [scope.columns[node.index]?.value.sql];
    const found = node?.kind === "name" ? findColumn(node.parts, scope) : undefined;
    return found ? [found.column.value.sql, ...found.fields] : node;
  });
}
