// Casts to and from JSON.
import { join, name, type Sql, sql, text } from "../../duckdb/sql.ts";
import { refused } from "../refusal.ts";
import {
  arrayOf,
  BIGINT,
  BOOLEAN,
  DOUBLE,
  duckdbType,
  fieldName,
  formatType,
  innerTypes,
  isFloat,
  isInteger,
  isNumber,
  JSON_TYPE,
  type RowType,
  type Type,
  VARCHAR,
} from "../types.ts";
import {
  apply,
  castSql,
  compose,
  failing,
  fill,
  mapElements,
  nullOf,
  rarely,
  template,
  unlessInDoubt,
  type Value,
  withDoubtsOf,
} from "../value.ts";
import { javaNumber, toText } from "./to-text.ts";

export const JSON_STRING = String.raw`"(?:[^"\\]|\\.)*"`;
/** In text that is known to be valid. */
export const JSON_NUMBER = String.raw`-?\d[\d.eE+-]*`;

/** DuckDB's names for the kinds of integer. */
const WHOLE = "BIGINT UBIGINT";

type Cast = (value: Value, type: Type) => Value;

export function fromJson(value: Value, type: Type, cast: Cast): Value {
  const isAsWritten = value.type.kind === "json" && (value.type.sorted || value.type.spelt);
  const decimals = isAsWritten ? decimalsIn(type) : [];
  const source = decimals.length > 0 ? unlessDigitsAreLost(value, decimals) : value;
  return withDoubtsOf([source], convert(source, type, cast));
}

const decimalsIn = (type: Type): Type[] => (type.kind === "decimal" ? [type] : innerTypes(type).flatMap(decimalsIn));

/** Athena makes a decimal from a number's own digits. DuckDB has only the nearest double, which is nearly always enough. */
function unlessDigitsAreLost(json: Value, decimals: readonly Type[]): Value {
  const differs = [...new Set(decimals.map(duckdbType))].map(
    (type) => `TRY_CAST(_token AS ${type}) <> TRY_CAST(CAST(TRY_CAST(_token AS DOUBLE) AS VARCHAR) AS ${type})`,
  );
  const tokens = `CAST(regexp_extract_all($1, '${JSON_STRING}|${JSON_NUMBER}') AS VARCHAR[])`;
  const lost = `list_filter(${tokens}, lambda _token: _token GLOB '*[.eE]*' AND (${differs.join(" OR ")}))`;
  const message = "A cast from json to decimal is not translated for a fraction with more digits than a double";
  return unlessInDoubt(json.type, json, [{ when: (x) => fill(`len(${lost}) > 0`, [x]), message }], (x) => x);
}

function convert(value: Value, type: Type, cast: Cast): Value {
  if (type.kind === "json") return value;
  return compose(type, [value], (json) => {
    const arms = Object.entries(readings(json, type, cast));
    const kind = sql`json_type(${json.sql})`;
    const chosen = (pick: (arm: Value) => Sql, otherwise: Sql) => {
      const whens = arms.map(([kinds, arm]) => {
        // DuckDB calls an integer beyond 64 bits a double, but keeps its digits.
        const orHuge = kinds === WHOLE ? sql` OR ${kind} = 'DOUBLE' AND NOT (${json.sql} GLOB '*[.eE]*')` : sql``;
        return sql`WHEN ${kind} IN (${join(kinds.split(" ").map(text))})${orHuge} THEN ${pick(arm)}`;
      });
      return sql`CASE ${join(whens, " ")} ELSE ${otherwise} END`;
    };
    // Each test of the kind is a parse, so the rare failure is tested last.
    const none = nullOf(type).sql;
    const unread = failing(type, sql`${kind} <> 'NULL'`, `Cannot cast JSON to ${formatType(type)}`, none, json.sql);
    return { sql: chosen((arm) => arm.sql, unread.sql), orNull: chosen((arm) => arm.orNull ?? arm.sql, none) };
  });
}

/** How to read each kind of JSON value as this type, by DuckDB's names for the kinds. */
function readings(json: Value, type: Type, cast: Cast): Record<string, Value> {
  // Without the casts, DuckDB 2.0 gives a constant NULL no type, and then takes it for no list.
  const elements = (path: string, element: Type) =>
    mapElements(template(arrayOf(JSON_TYPE), `CAST(json_extract($1, '${path}') AS JSON[])`, json), JSON_TYPE, (each) =>
      convert(each, element, cast),
    );
  if (type.kind === "array") return { ARRAY: elements("$[*]", type.element) };
  if (type.kind === "map") {
    const keys = cast(template(arrayOf(VARCHAR), "CAST(json_keys($1) AS VARCHAR[])", json), arrayOf(type.key));
    return { OBJECT: template(type, "map($1, $2)", keys, elements("$.*", type.value)) };
  }
  if (type.kind === "row") return rowReadings(json, type, cast);
  if (!isNumber(type) && type.kind !== "varchar" && type.kind !== "boolean") {
    throw refused(`A cast from json to ${formatType(type)}`);
  }
  const shown = template(VARCHAR, "json_extract_string($1, '$')", json);
  const whole = cast(type.kind === "boolean" ? cast(shown, BIGINT) : shown, type);
  // DuckDB 2.0 would raise CAST's error for a constant of another kind, though no row takes this arm.
  const fraction = template(DOUBLE, "TRY_CAST($1 AS DOUBLE)", shown);
  return {
    VARCHAR: cast(shown, type),
    [WHOLE]: whole,
    DOUBLE:
      type.kind === "varchar" && type.length === undefined
        ? rarely(fraction, (x) => cast(x, type))
        : cast(fraction, type),
    BOOLEAN: cast(template(BOOLEAN, "($1 = 'true')", shown), type),
  };
}

/** An object's keys match fields in any case. An array's elements match by position. */
function rowReadings(json: Value, type: RowType, cast: Cast): Record<string, Value> {
  const row = (member: (name: string, index: number) => Sql): Value => {
    const fields = type.fields.map((field, index) => {
      const found = { ...json, sql: member(fieldName(field, index), index) };
      return sql`${name(fieldName(field, index))}: ${convert(found, field.type, cast).sql}`;
    });
    return { sql: sql`{${join(fields)}}`, type, uses: json.uses };
  };
  const keys = sql`list_transform(CAST(json_keys(${json.sql}) AS VARCHAR[]), lambda _key: lower(_key))`;
  const byPosition = row((_, index) => sql`json_extract(${json.sql}, ${index})`);
  const wrongLength = sql`json_array_length(${json.sql}) <> ${type.fields.length}`;
  const byName = row((field) => sql`json_extract(${json.sql}, '$.*')[list_position(${keys}, ${text(field)})]`);
  const names = join(type.fields.map((field, index) => text(fieldName(field, index))));
  const matched = sql`list_filter(${keys}, lambda _key: _key IN (${names}))`;
  const hasTwice = sql`list_unique(${matched}) < len(${matched})`;
  return {
    OBJECT: { ...byName, ...failing(type, hasTwice, "The JSON object has a field of the row twice", byName.sql) },
    ARRAY: { ...byPosition, ...failing(type, wrongLength, "The JSON array's length is not the row's", byPosition.sql) },
  };
}

export function toJson(value: Value): Value {
  return apply({ kind: "json", spelt: true }, [jsonText(value)], (shown) => castSql(shown, JSON_TYPE));
}

/** A JSON value's text. DuckDB writes very large and very small numbers, and emoji, otherwise than Athena. */
export function formatJson(json: Value): Value {
  if (json.type.kind === "json" && json.type.spelt) return template(VARCHAR, "CAST($1 AS VARCHAR)", json);
  return compose(VARCHAR, [template(VARCHAR, "CAST(json($1) AS VARCHAR)", json)], (shown) => {
    const split = `CAST(regexp_extract_all($1, '${JSON_STRING}|${JSON_NUMBER}|.') AS VARCHAR[])`;
    const tokens = mapElements(template(arrayOf(VARCHAR), split, shown), VARCHAR, (token) => {
      const number = jsonText(template(DOUBLE, "CAST($1 AS DOUBLE)", token));
      const respelt = sql`CASE WHEN regexp_matches(${token.sql}, '^-?\\d+[.eE]') THEN ${number.sql} ELSE ${escaped(token).sql} END`;
      return { ...token, sql: respelt };
    });
    const mayDiffer = sql`regexp_matches(${shown.sql}, '\\d{8}\\.|0\\.000|\\d[eE]|[^\\x00-\\x{ffff}]')`;
    return sql`CASE WHEN ${mayDiffer} THEN array_to_string(${tokens.sql}, '') ELSE ${shown.sql} END`;
  });
}

/** The text is put together here, since DuckDB's own spells numbers otherwise and leaves a map's keys unsorted. */
function jsonText(value: Value): Value {
  const { type } = value;
  const member = (inner: Value): Value => ({
    ...inner,
    type: VARCHAR,
    sql: sql`coalesce(${jsonText(inner).sql}, 'null')`,
  });
  const listed = (brackets: string, items: Value) =>
    template(
      VARCHAR,
      `CASE WHEN len($1) = 0 THEN '${brackets}' ELSE '${brackets[0]}' || array_to_string($1, ',') || '${brackets[1]}' END`,
      items,
    );

  if (type.kind === "json" && type.sorted) throw refused("A cast to json of what json_parse gave");
  if (type.kind === "json") return formatJson(value);
  if (type.kind === "unknown") return template(VARCHAR, "CAST($1 AS VARCHAR)", value);
  if (isFloat(type)) return template(VARCHAR, "regexp_replace($1, '.*[Ny]$', '\"\\0\"')", javaNumber(value));
  if (type.kind === "decimal" && type.scale > PLAIN_PLACES) return smallDecimal(value, type.scale);
  if (isNumber(type) || type.kind === "boolean") return toText(value) as Value;
  if (type.kind === "varchar" || type.kind === "date" || type.kind === "timestamp")
    return quoted(toText(value) as Value);
  if (type.kind === "array") return listed("[]", mapElements(value, type.element, member));
  if (type.kind === "map" && (type.key.kind === "varchar" || isInteger(type.key))) {
    const pairs = mapElements(template(type, "map_entries($1)", value), type, (entry) => {
      const shown = member(template(type.value, "$1['value']", entry));
      return template(type, "{k: CAST($1['key'] AS VARCHAR), v: $2}", entry, shown);
    });
    const sorted = template(type, "list_sort($1, 'ASC')", pairs);
    return listed(
      "{}",
      mapElements(sorted, type, (pair) =>
        template(VARCHAR, "($1 || ':' || $2['v'])", quoted(template(VARCHAR, "$1['k']", pair)), pair),
      ),
    );
  }
  if (type.kind !== "row") throw refused(`A cast from ${formatType(type)} to json`);
  return compose(VARCHAR, [value], (row) => {
    const members = type.fields.map((field, index) => {
      const inner = member({ ...row, type: field.type, sql: sql`${row.sql}[${text(fieldName(field, index))}]` });
      return sql`${text(`${index > 0 ? "," : "{"}${JSON.stringify(field.name ?? "")}:`)} || ${inner.sql}`;
    });
    return sql`CASE WHEN ${row.sql} IS NOT NULL THEN ${join(members, " || ")} || '}' END`;
  });
}

/** Java writes a decimal with an exponent when it has this many zeros after the point. */
const PLAIN_PLACES = 6;

function smallDecimal(value: Value, scale: number): Value {
  const shown = toText(value) as Value;
  const digits = template(VARCHAR, "coalesce(nullif(ltrim($1, '-0.'), ''), '0')", shown);
  const mantissa = String.raw`regexp_extract($1, '^-?') || regexp_replace($2, '^(.)(.)', '\1.\2')`;
  const isSmall = `regexp_matches($1, '^-?0\\.0{${PLAIN_PLACES}}')`;
  return template(
    VARCHAR,
    `CASE WHEN ${isSmall} THEN ${mantissa} || 'E' || (length($2) - 1 - ${scale}) ELSE $1 END`,
    shown,
    digits,
  );
}

const quoted = (shown: Value) => escaped(template(VARCHAR, "CAST(to_json($1) AS VARCHAR)", shown));

/** Athena writes a character beyond U+FFFF, such as an emoji, as the escapes of its two UTF-16 halves. */
function escaped(json: Value): Value {
  const halves = String.raw`printf('\u%04X\u%04X', 55232 + unicode(_c) // 1024, 56320 + unicode(_c) % 1024)`;
  const each = `lambda _c: CASE WHEN unicode(_c) > 65535 THEN ${halves} ELSE _c END`;
  const all = `array_to_string(list_transform(string_split($1, ''), ${each}), '')`;
  return template(VARCHAR, `CASE WHEN strlen($1) = length($1) THEN $1 ELSE ${all} END`, json);
}
