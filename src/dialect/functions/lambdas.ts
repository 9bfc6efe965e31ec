// Functions that take a lambda.
import { type Sql, sql } from "../../duckdb/sql.ts";
import { cast, coerce } from "../casts/cast.ts";
import { commonTypeOf } from "../common-type.ts";
import { arrayOf, BOOLEAN, formatType, innerTypes, type Type } from "../types.ts";
import { compose, nullOf, template, usesOf, type Value } from "../value.ts";
import { elementOf, fieldOf, zipped } from "./arrays.ts";
import { allTrue } from "./logic.ts";
import { entriesOf, mapOf } from "./maps.ts";
import { fn, type Invocation, type Lambda, type Row } from "./row.ts";

/** `body` must stay inside the lambda, so this cannot go through `apply`. */
function over(name: Sql, list: Value, call: Invocation, body: (element: Value) => Value): Value {
  const parameter = call.parameter(elementOf(list));
  const result = body(parameter);
  const run = (of: Sql) => sql`${name}(${of}, lambda ${parameter.sql}: ${result.sql})`;
  const type = name === "list_filter" ? list.type : arrayOf(result.type);
  return { sql: run(list.sql), orNull: list.orNull && run(list.orNull), type, uses: usesOf([list, result]) };
}

const lambdaOf = (call: Invocation, index = 0) => call.lambdas[index] as Lambda;
const transform = (list: Value, call: Invocation, body = lambdaOf(call)) => over(sql`list_transform`, list, call, body);
const test = (body: Lambda) => (element: Value) => coerce(body(element), BOOLEAN, "The lambda's result");
const filter = (list: Value, call: Invocation, body = lambdaOf(call)) => over(sql`list_filter`, list, call, test(body));
const not = (value: Value) => template(BOOLEAN, "(NOT $1)", value);
const noneMatch = (list: Value, call: Invocation) =>
  allTrue(transform(list, call, (x) => not(test(lambdaOf(call))(x))));
/** The call's lambda of two parameters, as one over a row of two fields. */
const ofPair = (call: Invocation) => (pair: Value) => lambdaOf(call)(fieldOf(pair, 0), fieldOf(pair, 1));

/** DuckDB's state must have the elements' type, so each element becomes a struct with room for both. */
function reduce(list: Value, initial: Value, call: Invocation): Value {
  const element = elementOf(list);
  const [before, next] = [call.parameter(element), call.parameter(element)];
  const step = (state: Type) =>
    lambdaOf(call)(template(state, "$1['state']", before), template(element, "$1['item']", next));
  const guess = step(initial.type);
  const state = commonTypeOf([initial.type, guess.type], "reduce");
  const body = cast(formatType(state) === formatType(initial.type) ? guess : step(state), state);

  const holding = (value: Sql) => sql`{state: ${value}, item: ${nullOf(element).sql}}`;
  const items = sql`list_transform(${list.sql}, lambda ${next.sql}: {state: ${nullOf(state).sql}, item: ${next.sql}})`;
  const given = { sql: items, type: list.type, uses: list.uses };
  const first = { ...initial, constant: undefined, orNull: undefined, sql: holding(cast(initial, state).sql) };
  const all = template(list.type, "CASE WHEN $2 IS NOT NULL THEN [list_prepend($1, $2)] END", first, given);
  const results = transform({ ...all, type: arrayOf(list.type) }, call, (chain) => ({
    sql: sql`list_reduce(${chain.sql}, lambda ${before.sql}, ${next.sql}: ${holding(body.sql)})['state']`,
    type: state,
    uses: body.uses,
  }));
  const finished = transform(results, call, lambdaOf(call, 1));
  return template(elementOf(finished), "$1[1]", finished);
}

/** Replaces the key or the value of each entry. */
function transformEntries(map: Value, call: Invocation, side: 0 | 1): Value {
  const types = innerTypes(map.type) as [Type, Type];
  const entries = transform(entriesOf(map), call, (entry) => {
    const parts = [fieldOf(entry, 0), fieldOf(entry, 1)].with(side, ofPair(call)(entry)) as [Value, Value];
    types[side] = parts[side].type;
    return compose(entry.type, parts, (key, value) => sql`{key: ${key.sql}, value: ${value.sql}}`);
  });
  return template(mapOf(...types), "map_from_entries($1)", entries);
}

export const LAMBDAS: readonly Row[] = [
  fn("transform(array(T), lambda)", ([list], call) => transform(list, call)),
  fn("filter(array(T), lambda)", ([list], call) => filter(list, call)),
  fn("all_match(array(T), lambda)", ([list], call) => allTrue(transform(list, call, test(lambdaOf(call))))),
  fn("none_match(array(T), lambda)", ([list], call) => noneMatch(list, call)),
  fn("any_match(array(T), lambda)", ([list], call) => not(noneMatch(list, call))),
  fn("reduce(array(T), U, lambda, lambda)", ([list, initial], call) => reduce(list, initial, call)),
  fn("zip_with(array(T), array(U), lambda)", (lists, call) => transform(zipped(lists), call, ofPair(call))),
  fn("map_filter(map(K,V), lambda)", ([map], call) =>
    template(map.type, "map_from_entries($1)", filter(entriesOf(map), call, ofPair(call))),
  ),
  fn("transform_keys(map(K,V), lambda)", ([map], call) => transformEntries(map, call, 0)),
  fn("transform_values(map(K,V), lambda)", ([map], call) => transformEntries(map, call, 1)),
];
