// Maps.
import { join, sql } from "../../duckdb/sql.ts";
import { arrayOf, innerTypes, isFloat, type Type, UNKNOWN, VARCHAR } from "../types.ts";
import { apply, checked, mapElements, template, type Value } from "../value.ts";
import { elementOf, fieldOf, rowValue } from "./arrays.ts";
import { fn, type Row } from "./row.ts";
import { firstByKey } from "./sets.ts";

export const mapOf = (key: Type, value: Type): Type => ({ kind: "map", key, value });

/** DuckDB's entries of a map, which are structs of `key` and `value`. */
export function entriesOf(map: Value): Value {
  const [key, value] = innerTypes(map.type) as [Type, Type];
  const fields = [
    { name: "key", type: key },
    { name: "value", type: value },
  ];
  return template(arrayOf({ kind: "row", fields }), "map_entries($1)", map);
}

/** A map from entries that may repeat a key, of which the first is kept. */
export function firstOfEachKey(type: Type, entries: Value): Value {
  const keysOf = (list: Value) => template(list.type, "list_transform($1, lambda _entry: _entry['key'])", list);
  return template(type, "map_from_entries($1)", firstByKey(entries, keysOf));
}

/** DuckDB raises the same errors as Athena for a NULL or repeated key, and for lists that differ in length. */
export const fromLists = (keys: Value, values: Value): Value =>
  template(mapOf(elementOf(keys), elementOf(values)), "map($1, $2)", keys, values);

function merged(maps: readonly Value[]): Value {
  return apply((maps[0] as Value).type, maps, (...sqls) => {
    const known = join(
      sqls.map((map) => sql`${map} IS NOT NULL`),
      " AND ",
    );
    // A later map's value wins in both. Athena also puts its keys first.
    return sql`CASE WHEN ${known} THEN map_concat(${join([...sqls.toReversed(), ...sqls.slice(1)])}) END`;
  });
}

function splitToMap(value: Value, between: Value, within: Value): Value {
  // A delimiter at the very end starts no entry.
  const pieces = template(arrayOf(VARCHAR), "string_split($1, $2)", value, between);
  const entries = template(pieces.type, "CASE WHEN $1[-1] = '' THEN $1[:-2] ELSE $1 END", pieces);
  const pairs = template(
    pieces.type,
    "CASE WHEN $2 IS NOT NULL THEN list_transform($1, lambda _entry: string_split(_entry, $2)) END",
    entries,
    within,
  );
  const side = (index: number) => `list_transform($1, lambda _pair: _pair[${index}])`;
  const fault = `len(list_filter($1, lambda _pair: len(_pair) <> 2)) > 0 OR list_unique(${side(1)}) < len($1)`;
  const message = "Each entry needs one delimiter and a key of its own";
  return checked(mapOf(VARCHAR, VARCHAR), `map(${side(1)}, ${side(2)})`, fault, message, pairs);
}

/** What to look for in DuckDB's map, where `$2` is the key. In Athena NaN equals no key. */
const sought = (key: Value) => (isFloat(key.type) ? "CASE WHEN NOT isnan($2) THEN $2 END" : "$2");

function subscript(type: Type, map: Value, key: Value): Value {
  const isMissing = `NOT map_contains($1, $2)${isFloat(key.type) ? " OR isnan($2)" : ""}`;
  const fault = `(${isMissing}) AND $1 IS NOT NULL AND $2 IS NOT NULL`;
  return checked(type, "map_extract_value($1, $2)", fault, "Key not present in map", map, key);
}

export const MAPS: readonly Row[] = [
  fn("map()", () => template(mapOf(UNKNOWN, UNKNOWN), "CAST(map() AS MAP(INTEGER, INTEGER))")),
  fn("map(array(K), array(V))", ([keys, values]) => fromLists(keys, values)),
  fn("[](map(K,V), K): V", ([map, key], { type }) => subscript(type, map, key)),
  fn("element_at(map(K,V), K): V", ([map, key], { type }) =>
    template(type, `map_extract_value($1, ${sought(key)})`, map, key),
  ),
  fn("cardinality(map(K,V)): bigint", "CAST(cardinality($1) AS BIGINT)"),
  fn("map_keys(map(K,V)): array(K)", "map_keys($1)"),
  fn("map_values(map(K,V)): array(V)", "map_values($1)"),
  fn("map_concat(map(K,V), map(K,V)...)", merged),
  fn("map_entries(map(K,V))", ([map]) => {
    const entries = entriesOf(map);
    return mapElements(entries, elementOf(entries), (entry) => rowValue([fieldOf(entry, 0), fieldOf(entry, 1)]));
  }),
  fn("map_from_entries(array(row(K,V))): map(K,V)", "map_from_entries($1)"),
  fn("split_to_map(varchar, varchar, varchar)", ([value, between, within]) => splitToMap(value, between, within)),
];
