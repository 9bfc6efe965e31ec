// Arrays as sets. Athena keeps the first of equal elements, in their order. DuckDB's own functions drop NULL and lose the order.
import { sql } from "../../duckdb/sql.ts";
import { arrayOf, BIGINT } from "../types.ts";
import { compose, outsideLambdas, template, type Value } from "../value.ts";
import { concatenated, flat } from "./arrays.ts";
import { fn, type Row } from "./row.ts";

/** Up to this length it is quicker to search a list for each element than to sort it. An `array_agg` can have millions. */
const LONGEST_SEARCHED = 200;

const BY_SEARCH =
  "list_filter(list_transform(_list, lambda _item: CAST(list_position(_list, _item) AS BIGINT)), lambda _first, _at: _first = _at)";
const SORTED = "list_sort(list_transform(_list, lambda _item, _at: {item: _item, place: _at}), 'ASC', 'NULLS LAST')";
const IS_NEW = "_at = 1 OR _pair['item'] IS DISTINCT FROM _sorted[_at - 1]['item']";
const NEW_PLACES = `list_transform(list_filter(_sorted, lambda _pair, _at: ${IS_NEW}), lambda _pair: _pair['place'])`;
const BY_SORT = `list_sort(list_transform([${SORTED}], lambda _sorted: ${NEW_PLACES})[1], 'ASC')`;

/** The place of the first of each value, in order. The list is a lambda's parameter, so that it is not computed for each element. */
const FIRST_PLACES = `list_transform([$1], lambda _list: CASE WHEN len(_list) > ${LONGEST_SEARCHED} THEN ${BY_SORT} ELSE ${BY_SEARCH} END)[1]`;

/** The elements whose key no earlier one has. */
export function firstByKey(list: Value, keysOf: (list: Value) => Value): Value {
  return compose(list.type, [list], (given) => {
    const places = template(arrayOf(BIGINT), FIRST_PLACES, keysOf(given));
    return template(list.type, "list_select($1, $2)", given, places).sql;
  });
}

const distinct = (list: Value) => firstByKey(list, (itself) => itself);

/** The distinct elements of `list` that `other` lacks: those that are still new after all of `other`. */
function without(list: Value, other: Value): Value {
  return compose(list.type, [list, other], (x, y) => {
    return template(list.type, "$1[len($2) + 1:]", distinct(concatenated([y, x])), distinct(y)).sql;
  });
}

/** The order is that of the longer array. Searching is too slow where both are long, so there it is `a - (a - b)`. */
function intersection(a: Value, b: Value): Value {
  return compose(a.type, [a, b], (x, y) => {
    const byLength = (body: (longer: string, shorter: string) => string) =>
      template(
        a.type,
        `CASE WHEN len($1) < len($2) THEN ${body("$2", "$1")} WHEN $2 IS NOT NULL THEN ${body("$1", "$2")} END`,
        x,
        y,
      );
    const searched = distinct(
      byLength(
        (longer, shorter) => `list_filter(${longer}, lambda _item: list_position(${shorter}, _item) IS NOT NULL)`,
      ),
    );
    const both = [byLength((longer) => longer), byLength((_, shorter) => shorter)] as const;
    const sorted = compose(a.type, both, (longer, shorter) => without(longer, without(longer, shorter)).sql);
    const isLong = sql`least(len(${x.sql}), len(${y.sql})) > ${LONGEST_SEARCHED}`;
    return sql`CASE WHEN ${isLong} THEN ${sorted.sql} ELSE ${searched.sql} END`;
  });
}

/** With nothing to take away, repeats stay. */
function difference(a: Value, b: Value): Value {
  return compose(a.type, [a, b], (x, y) => {
    return template(a.type, "CASE WHEN len($2) = 0 THEN $1 ELSE $3 END", x, y, without(x, y)).sql;
  });
}

export const SETS: readonly Row[] = [
  fn("array_distinct(array(T))", ([list]) => distinct(list)),
  fn(
    "array_union(array(T), array(T))",
    flat((args) => distinct(concatenated(args))),
  ),
  fn(
    "array_intersect(array(T), array(T))",
    flat(([a, b]) => outsideLambdas([a, b], (both) => intersection(...both))),
  ),
  fn(
    "array_except(array(T), array(T))",
    flat(([a, b]) => difference(a, b)),
  ),
];
