// Arrays and rows.
import { join, name, sql, text } from "../../duckdb/sql.ts";
import { cast, unify } from "../casts/cast.ts";
import { invalid, refused } from "../refusal.ts";
import {
  arrayOf,
  BIGINT,
  BOOLEAN,
  fieldName,
  formatType,
  innerTypes,
  isFloat,
  isNested,
  type RowType,
  type Type,
  VARCHAR,
} from "../types.ts";
import {
  apply,
  castSql,
  checked,
  combine,
  compose,
  mapElements,
  outsideLambdas,
  template,
  type Value,
} from "../value.ts";
import { type Build, constantOf, fn, type Row } from "./row.ts";

export const elementOf = (list: Value) => innerTypes(list.type)[0] as Type;

export function fieldOf(row: Value, index: number): Value {
  const field = (row.type as RowType).fields[index];
  if (!field) throw invalid(`${formatType(row.type)} has no field ${index + 1}`);
  return apply(field.type, [row], (x) => sql`${x}[${text(fieldName(field, index))}]`);
}

export function rowValue(values: readonly Value[]): Value {
  const fields = values.map(({ type }) => ({ type }));
  return combine({ kind: "row", fields }, values, (...sqls) => {
    return sql`{${join(fields.map((field, index) => sql`${name(fieldName(field, index))}: ${sqls[index] ?? sql``}`))}}`;
  });
}

function arrayValue(args: readonly Value[]): Value {
  const { type, values } = unify(args, "An array");
  if (values.length === 0) return template(arrayOf(type), "CAST([] AS INTEGER[])");
  return combine(arrayOf(type), values, (...sqls) => sql`[${join(sqls)}]`);
}

export function concatenated(args: readonly Value[]): Value {
  return apply((args[0] as Value).type, args, (...sqls) => {
    const known = join(
      sqls.map((list) => sql`${list} IS NOT NULL`),
      " AND ",
    );
    return sql`CASE WHEN ${known} THEN ${join(sqls, " || ")} END`;
  });
}

/** For functions that search or sort, where DuckDB treats NULLs inside an element otherwise than Athena. */
export const flat =
  (build: string | Build): Build =>
  (args, call) => {
    if (isNested(elementOf(args[0]))) throw refused(`${call.name} of ${formatType(args[0].type)}`);
    return typeof build === "string" ? template(call.type, build, ...args) : build(args, call);
  };

/** The value to search for, or NULL for NaN, which equals nothing. */
const sought = (value: Value) => (isFloat(value.type) ? "CASE WHEN NOT isnan($2) THEN $2 END" : "$2");

export function joined(list: Value, separator: Value, forNull?: Value): Value {
  const shown = cast(list, arrayOf(VARCHAR));
  const items = forNull
    ? template(
        shown.type,
        "CASE WHEN $2 IS NOT NULL THEN list_transform($1, lambda _item: coalesce(_item, $2)) END",
        shown,
        forNull,
      )
    : template(shown.type, "list_filter($1, lambda _item: _item IS NOT NULL)", shown);
  const body =
    typeof separator.constant === "string"
      ? "list_aggregate($1, 'string_agg', $2)"
      : "list_reduce($1, lambda _a, _b: _a || $2 || _b)";
  return template(
    VARCHAR,
    `CASE WHEN $2 IS NULL THEN NULL WHEN len($1) = 0 THEN '' ELSE ${body} END`,
    items,
    separator,
  );
}

function slice(list: Value, start: Value, length: Value): Value {
  const from = template(
    BIGINT,
    "CASE WHEN $2 > 0 THEN $2 WHEN $2 >= 0 - len($1) THEN len($1) + $2 + 1 WHEN $2 < 0 THEN len($1) + 1 END",
    list,
    start,
  );
  const fault = "($4 = 0 OR $3 < 0) AND len($1) + $3 + $4 IS NOT NULL";
  return checked(
    list.type,
    "list_slice($1, $2, $2 + $3 - 1)",
    fault,
    "Invalid start or length of a slice",
    list,
    from,
    length,
    start,
  );
}

export const zipped = (lists: readonly Value[]): Value => outsideLambdas(lists, byPlace);

function byPlace(lists: readonly Value[]): Value {
  return compose(
    arrayOf({ kind: "row", fields: lists.map((list) => ({ type: elementOf(list) })) }),
    lists,
    (...given) => {
      const sqls = given.map((list) => list.sql);
      // Before 2.0, DuckDB's list_zip can crash where it fills up an empty list of text.
      const places = sql`range(1, greatest(${join(sqls.map((list) => sql`len(${list})`))}) + 1)`;
      const rows = mapElements({ sql: places, type: arrayOf(BIGINT), uses: 0 }, BIGINT, (place) =>
        rowValue(given.map((list) => template(elementOf(list), "$1[$2]", list, place))),
      );
      return sql`CASE WHEN ${join(
        sqls.map((list) => sql`${list} IS NOT NULL`),
        " AND ",
      )} THEN ${rows.sql} END`;
    },
  );
}

function extreme(list: Value, largest: boolean): Value {
  const type = elementOf(list);
  // Athena passes over NaN, which is DuckDB's largest number.
  const max = isFloat(type) ? "- list_min(list_transform($1, lambda _item: - _item))" : "list_max($1)";
  const best = largest ? max : "list_min($1)";
  // Of 0 and -0, it takes the first.
  const first = isFloat(type) ? `$1[list_position($1, ${best})]` : best;
  return template(type, `CASE WHEN list_count($1) = len($1) THEN ${first} END`, list);
}

const OUT_OF_BOUNDS = {
  when: "$2 NOT BETWEEN 1 AND len($1) AND $1 IS NOT NULL",
  message: "Array subscript out of bounds",
};

export const ARRAYS: readonly Row[] = [
  fn("ARRAY()", arrayValue),
  fn("ARRAY(any...)", arrayValue),
  fn("ROW(any...)", rowValue),
  fn("[](array(T), bigint): T", "$1[$2]", OUT_OF_BOUNDS),
  fn("[](row, bigint)", ([row, index]) => fieldOf(row, Number(constantOf(index, "A row's subscript")) - 1)),
  fn("element_at(array(T), bigint)", ([list, index]) =>
    Number(index.constant)
      ? template(elementOf(list), "$1[$2]", list, index)
      : checked(elementOf(list), "$1[$2]", "$2 = 0 AND $1 IS NOT NULL", "Array indices start at 1", list, index),
  ),
  fn("cardinality(array(T)): bigint", "len($1)"),
  fn("concat(array(T), array(T)...)", concatenated),
  fn("||(array(T), array(T))", concatenated),
  fn("||(array(T), T)", "CASE WHEN $1 IS NOT NULL AND $2 IS NOT NULL THEN list_append($1, $2) END"),
  fn("||(T, array(T)): array(T)", "CASE WHEN $1 IS NOT NULL AND $2 IS NOT NULL THEN list_prepend($1, $2) END"),
  fn(
    "contains(array(T), T)",
    flat(([list, value]) => {
      const body = `CASE WHEN list_contains($1, ${sought(value)}) THEN true WHEN $2 IS NOT NULL AND list_count($1) = len($1) THEN false END`;
      return template(BOOLEAN, body, list, value);
    }),
  ),
  fn(
    "array_position(array(T), T)",
    flat(([list, value]) => {
      const found = `CASE WHEN ${sought(value)} IS NOT NULL THEN list_position($1, $2) END`;
      return template(
        BIGINT,
        `CASE WHEN $1 IS NOT NULL AND $2 IS NOT NULL THEN CAST(coalesce(${found}, 0) AS BIGINT) END`,
        list,
        value,
      );
    }),
  ),
  fn(
    "array_remove(array(T), T)",
    flat(([list, value]) =>
      template(
        list.type,
        `CASE WHEN $2 IS NOT NULL THEN list_filter($1, lambda _item: (_item = ${sought(value)}) IS NOT TRUE) END`,
        list,
        value,
      ),
    ),
  ),
  fn(
    "arrays_overlap(array(T), array(T)): boolean",
    flat(
      "CASE WHEN list_has_any($1, $2) THEN true WHEN len($1) * len($2) = 0 OR list_count($1) + list_count($2) = len($1) + len($2) THEN false END",
    ),
  ),
  // Before 2.0, sorting a constant NULL gives a value with no type.
  fn("array_sort(array(T))", ([list]) =>
    apply(list.type, [list], (x) => castSql(sql`list_sort(${x}, 'ASC', 'NULLS LAST')`, list.type)),
  ),
  fn(
    "array_max|array_min(array(T))",
    flat(([list], call) => extreme(list, call.name === "array_max")),
  ),
  fn(
    "array_join(array(T), varchar)",
    flat(([list, separator]) => joined(list, separator)),
  ),
  fn(
    "array_join(array(T), varchar, varchar)",
    flat(([list, separator, forNull]) => joined(list, separator, forNull)),
  ),
  fn("reverse(array(T))", "list_reverse($1)"),
  fn("flatten(array(array(T))): array(T)", "flatten($1)"),
  fn("slice(array(T), bigint, bigint)", ([list, start, length]) => slice(list, start, length)),
  fn("zip(array, array...)", zipped),
];
