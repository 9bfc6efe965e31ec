import { type Sql, sql, text } from "../../duckdb/sql.ts";
import { typeSql } from "../../duckdb/types.ts";
import type { ColumnType, Field } from "../../model/columns.ts";
import { isText } from "../../model/columns.ts";
import type { JsonFormat } from "../../model/formats.ts";
import { fieldOf, mapList, mapOf, mapStructs } from "./expressions.ts";
import { badValue, parseScalar, type ScalarRules } from "./scalars.ts";

// DuckDB's JSON functions match keys in one case only. So an object is taken apart into a list of keys and a list of
// values as text, and a field is looked up by its place.

/** An object's keys, ready to be compared with names. They run backwards, so that the last of equal keys stands. */
export function keysOf(object: Sql, format: JsonFormat): Sql {
  return mapList(sql`list_reverse(json_keys(${object}))`, sql`key`, (key) => normalisedKey(key, format));
}

export function valuesOf(object: Sql): Sql {
  return sql`json_extract_string(${object}, '$.*')`;
}

/** Where a column or field stands in `valuesOf`, counted from the end. */
export function placeOf(field: Field, keys: Sql, format: JsonFormat): Sql {
  return sql`-list_position(${keys}, ${normalisedKey(text(keyOf(field, format)), format)})`;
}

export function keyOf({ name }: Field, format: JsonFormat): string {
  return format.mappings?.find(([column]) => column === name.toLowerCase())?.[1] ?? name;
}

function normalisedKey(key: Sql, { caseSensitive, dotsInKeys }: JsonFormat): Sql {
  const cased = caseSensitive ? key : sql`lower(${key})`;
  return dotsInKeys ? sql`replace(${cased}, '.', '_')` : cased;
}

/** A column's value from its member's text: a string without its quotes, or anything else as JSON. */
export function decodeJson(member: Sql, column: Field, format: JsonFormat): Sql {
  const rules: ScalarRules = {
    failAs: format.nullForInvalid ? undefined : column.name,
    falseUnlessTrue: true,
    rawBinary: format.dialect !== "openx",
    timestampFormats: format.timestampFormats,
    zones: true,
    epochs: "by-length",
  };

  const opensWith = (value: Sql, bracket: string) => sql`${value} ^@ ${text(bracket)} AND json_valid(${value})`;

  function ofObject(value: Sql, type: ColumnType, result: Sql): Sql {
    const otherwise =
      rules.failAs === undefined ? sql`` : sql` WHEN ${value} <> '' THEN ${badValue(value, type, rules.failAs)}`;
    return sql`CASE WHEN ${opensWith(value, "{")} THEN ${result}${otherwise} END`;
  }

  /** `decode` of each text in a list. */
  function decodeAll(texts: Sql, type: ColumnType, depth: number): Sql {
    const item = sql`item${depth}`;
    if (type.kind !== "struct") return mapList(texts, item, (value) => decode(value, type, depth + 1));
    const objects = mapList(texts, item, (value) =>
      ofObject(value, type, sql`{'keys': ${keysOf(value, format)}, 'values': ${valuesOf(value)}}`),
    );
    const member = (field: Field) => sql`${item}['values'][${placeOf(field, sql`${item}['keys']`, format)}]`;
    const members = mapStructs(objects, item, type.fields, member);
    if (type.fields.every((field) => isText(field.type))) return members;
    return mapStructs(members, item, type.fields, (field) => decode(fieldOf(item, field.name), field.type, depth + 1));
  }

  function decode(value: Sql, type: ColumnType, depth: number): Sql {
    switch (type.kind) {
      case "array": {
        const items = sql`CASE WHEN ${opensWith(value, "[")} THEN json_extract_string(${value}, '$[*]') WHEN ${value} <> '' THEN [${value}] END`;
        return decodeAll(items, type.element, depth);
      }
      case "map": {
        const keys = decodeAll(sql`json_keys(${value})`, type.key, depth);
        const pairs = sql`list_reverse(list_zip(${keys}, ${decodeAll(valuesOf(value), type.value, depth)}))`;
        const entries = mapList(pairs, sql`pair`, (pair) => sql`{'key': ${pair}[1], 'value': ${pair}[2]}`);
        return ofObject(value, type, sql`map_from_entries(list_reverse(map_entries(${mapOf(entries, sql`entries`)})))`);
      }
      case "struct":
        return sql`${decodeAll(sql`[${value}]`, type, depth)}[1]`;
      default:
        return parseScalar(value, type, rules);
    }
  }

  return sql`CAST(${decode(member, column.type, 0)} AS ${typeSql(column.type)})`;
}
