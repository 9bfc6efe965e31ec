import { join, type Sql, sql, text } from "../../duckdb/sql.ts";
import { typeSql } from "../../duckdb/types.ts";
import type { ColumnType, Field } from "../../model/columns.ts";
import { isText } from "../../model/columns.ts";
import type { JsonFormat } from "../../model/formats.ts";
import { fieldOf, mapList, mapOf, mapStructs, rarely } from "./expressions.ts";
import { showNumbers, textsAsWritten } from "./json-numbers.ts";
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
    anyNumber: true,
    rawBinary: format.dialect !== "openx",
    timestampFormats: format.timestampFormats,
    zones: true,
    epochs: "by-length",
  };

  const opensWith = (value: Sql, bracket: string) => sql`${value} ^@ ${text(bracket)} AND json_valid(${value})`;

  const isBlank = (value: Sql) => sql`trim(${value}, ${text(" \t\r\n")}) = ''`;

  /** A CASE of `whens`. Other text that is not blank does not fit the type. */
  function orBad(value: Sql, type: ColumnType, whens: Sql): Sql {
    if (rules.failAs === undefined) return sql`CASE ${whens} END`;
    return sql`CASE ${whens} WHEN NOT ${isBlank(value)} THEN ${badValue(value, type, rules.failAs)} END`;
  }

  /** What `placeOf` looks a struct's fields up in. An array fills them by position, and blank text leaves them NULL. */
  function keysAndValues(value: Sql, type: Extract<ColumnType, { kind: "struct" }>): Sql {
    const ownKeys = join(type.fields.map((field) => normalisedKey(text(keyOf(field, format)), format)).reverse());
    const notObject = rarely(value, sql`other`, (other) => {
      const items = sql`list_resize(${textsAsWritten(other, "$[*]")}, ${type.fields.length})`;
      const whens = sql`WHEN ${opensWith(other, "[")} THEN {'keys': [${ownKeys}], 'values': ${items}}
        WHEN ${isBlank(other)} THEN {'keys': [], 'values': []}`;
      return orBad(other, type, whens);
    });
    return sql`CASE WHEN ${opensWith(value, "{")} THEN {'keys': ${keysOf(value, format)}, 'values': ${textsAsWritten(value, "$.*")}}
      WHEN ${value} IS NOT NULL THEN ${notObject} END`;
  }

  /** `decode` of each text in a list. */
  function decodeAll(texts: Sql, type: ColumnType, depth: number): Sql {
    const item = sql`item${depth}`;
    if (type.kind !== "struct") return mapList(texts, item, (value) => decode(value, type, depth + 1));
    const objects = mapList(texts, item, (value) => keysAndValues(value, type));
    const member = (field: Field) => sql`${item}['values'][${placeOf(field, sql`${item}['keys']`, format)}]`;
    const members = mapStructs(objects, item, type.fields, member);
    return mapStructs(members, item, type.fields, (field) => decode(fieldOf(item, field.name), field.type, depth + 1));
  }

  function decode(value: Sql, type: ColumnType, depth: number): Sql {
    switch (type.kind) {
      case "array": {
        const items = sql`CASE WHEN ${opensWith(value, "[")} THEN ${textsAsWritten(value, "$[*]")} WHEN ${value} <> '' THEN [${value}] END`;
        return decodeAll(items, type.element, depth);
      }
      case "map": {
        const keys = decodeAll(sql`json_keys(${value})`, type.key, depth);
        const values = decodeAll(textsAsWritten(value, "$.*"), type.value, depth);
        const pairs = sql`list_reverse(list_zip(${keys}, ${values}))`;
        const entries = mapList(pairs, sql`pair`, (pair) => sql`{'key': ${pair}[1], 'value': ${pair}[2]}`);
        const map = sql`map_from_entries(list_reverse(map_entries(${mapOf(entries, sql`entries`)})))`;
        return orBad(value, type, sql`WHEN ${opensWith(value, "{")} THEN ${map}`);
      }
      case "struct":
        return sql`${decodeAll(sql`[${value}]`, type, depth)}[1]`;
      default:
        return isText(type) ? showNumbers(value) : parseScalar(value, type, rules);
    }
  }

  return sql`CAST(${decode(member, column.type, 0)} AS ${typeSql(column.type)})`;
}
