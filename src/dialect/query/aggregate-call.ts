// The call of an aggregate or window function, with its DISTINCT, ORDER BY, FILTER and OVER.
import { join, type Sql, sql, verbatim } from "../../duckdb/sql.ts";
import { coerce } from "../casts/cast.ts";
import { findRow, WINDOWED } from "../functions/index.ts";
import { assertComparable } from "../functions/logic.ts";
import type { Bound, Call, Expression, SortItem, Window } from "../parse/syntax.ts";
import { invalid, refused } from "../refusal.ts";
import { BOOLEAN, isFloat, type Type } from "../types.ts";
import { castSql, isRandom, USES, type Value } from "../value.ts";
import { clockOf, hasRegion, zoneOf } from "../zones.ts";

type Translate = (node: Expression) => Value;

export function aggregateCall(node: Call, windows: ReadonlyMap<string, Window>, translate: Translate): Value {
  const { name } = node;
  const { body, values, type } = findRow(WINDOWED, name, node.args.map(translate));
  if (node.distinct) for (const value of values) assertComparable(value.type, "DISTINCT");
  if (node.distinct && node.orderBy?.some((item) => ranksNanLowest(item, translate(item.value)))) {
    throw refused("NULLS FIRST on a double or real inside a DISTINCT aggregate");
  }
  const order = orderBy(node.orderBy ?? [], translate);
  const nulls = node.ignoreNulls ? sql` IGNORE NULLS` : sql``;
  const filter = node.filter ? sql` FILTER (WHERE ${coerce(translate(node.filter), BOOLEAN, "FILTER").sql})` : sql``;
  const over = node.over ? sql` OVER (${windowSql(inherited(node.over, windows), translate)})` : sql``;

  const calling =
    (distinct = false) =>
    (result: Type, duckdbName: string, ...args: Value[]): Value => {
      const list = args.length === 0 && duckdbName === "count" ? sql`*` : join(args.map((arg) => arg.sql));
      const inside = sql`${distinct ? sql`DISTINCT ` : sql``}${list}${order}${nulls}`;
      const uses = USES.otherColumn | USES.beyondTry | USES.once;
      return { sql: sql`${verbatim(duckdbName)}(${inside})${filter}${over}`, type: result, uses };
    };
  return body(values, { name, type, call: calling(node.distinct), callDistinct: calling(true) });
}

/** A constant gets a cast, or DuckDB would take it for a column's number. */
export function keySql(value: Value, clause: string): Sql {
  assertComparable(value.type, clause);
  return value.uses === 0 ? castSql(value.sql, value.type) : value.sql;
}

/** Always spelt out, since DuckDB's defaults are settings. */
function direction(descending: boolean, nullsFirst: boolean): Sql {
  return sql`${descending ? sql`DESC` : sql`ASC`} NULLS ${nullsFirst ? sql`FIRST` : sql`LAST`}`;
}

/** Under NULLS FIRST, Athena ranks NaN below every number. DuckDB always ranks it above. */
const ranksNanLowest = (item: SortItem, value: Value) => item.nullsFirst && isFloat(value.type);

/** One key of an ORDER BY, with its direction. `position` is its place in the SELECT list, if it has one. */
export function sortKey(item: SortItem, value: Value, position?: number): Sql {
  const key = keySql(value, "ORDER BY");
  // Sorting the negated numbers the other way keeps their order, and puts NaN at the other end.
  if (ranksNanLowest(item, value) && !isRandom(key)) return sql`-(${key}) ${direction(!item.descending, true)}`;
  return sql`${position ?? key} ${direction(item.descending, item.nullsFirst)}`;
}

function orderBy(items: readonly SortItem[], translate: Translate): Sql {
  const keys = items.map((item) => sortKey(item, translate(item.value)));
  return keys.length > 0 ? sql` ORDER BY ${join(keys)}` : sql``;
}

/** A window with what it takes from the one it names, which must have been defined before it. */
function inherited(window: Window, windows: ReadonlyMap<string, Window>): Window {
  if (window.base === undefined) return window;
  const entries = [...windows];
  const at = entries.findIndex(([name]) => name === window.base);
  if (at < 0) throw invalid(`The window ${window.base} is not defined`);
  const base = inherited(windows.get(window.base) as Window, new Map(entries.slice(0, at)));
  const sorted = window.orderBy.length > 0 ? window : base;
  return { partitionBy: base.partitionBy, orderBy: sorted.orderBy, frame: window.frame ?? base.frame };
}

function windowSql({ partitionBy, orderBy: items, frame }: Window, translate: Translate): Sql {
  const keys = partitionBy.map((key) => keySql(translate(key), "PARTITION BY"));
  const offsets = frame?.unit === "range" ? [frame.start, frame.end].flatMap(({ offset }) => offset ?? []) : [];
  const stepsByMonth = offsets.some((offset) => translate(offset).type.kind === "interval year to month");
  const order = orderBy(items, stepsByMonth ? (item) => monthsCountedOn(translate(item)) : translate);
  const bound = ({ side, offset }: Bound) => {
    if (side === "current") return sql`CURRENT ROW`;
    return sql`${offset ? translate(offset).sql : sql`UNBOUNDED`} ${verbatim(side.toUpperCase())}`;
  };
  const extent =
    frame && sql` ${verbatim(frame.unit.toUpperCase())} BETWEEN ${bound(frame.start)} AND ${bound(frame.end)}`;
  return sql`${keys.length > 0 ? sql`PARTITION BY ${join(keys)}` : sql``}${order}${extent ?? sql``}`;
}

/** Athena counts months in a value's own zone, and DuckDB in the session's. */
function monthsCountedOn(time: Value): Value {
  if (zoneOf(time) !== undefined && !hasRegion(time)) return clockOf(time);
  throw refused("A RANGE of months over a time whose offset from UTC varies", "cast it to timestamp");
}
