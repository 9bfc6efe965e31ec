import { type Sql, sql, text } from "../../duckdb/sql.ts";
import type { Column, ColumnType, Field } from "../../model/columns.ts";
import { isText } from "../../model/columns.ts";
import type { DelimitedFormat } from "../../model/formats.ts";
import { fieldOf, mapList, mapOf, mapStructs, mark, plannedApart, regexCharacter, withValue } from "./expressions.ts";
import type { Reader } from "./reader.ts";
import { parseScalar } from "./scalars.ts";
import type { TextFiles } from "./text-files.ts";
import { fieldName, fieldScan, fieldsOfLines, lineScan, readsWhole } from "./text-scan.ts";

/** LazySimpleSerDe. */
export function delimitedReader(format: DelimitedFormat, columns: readonly Column[], files: TextFiles): Reader {
  const decoded = plannedApart(columns.map((column, index) => decode(fieldName(index), column.type, 1, format)));
  // In a table of one column, a blank line is an empty value.
  const keepsBlank = columns.length === 1;
  // DuckDB's own splitting would drop the escapes, which deeper levels need, and the surplus fields.
  const needsLines = format.escape !== undefined || format.lastTakesRest || keepsBlank;
  if (!needsLines && !readsWhole(format, files)) {
    const dialect = { delimiter: format.delimiters[0], nullText: format.nullText };
    return { ...fieldScan(format, files, columns.length, dialect), columns: decoded };
  }
  const line = keepsBlank ? sql`coalesce(line, '')` : sql`line`;
  const fields = split(line, 0, format, format.lastTakesRest ? columns.length : undefined);
  return {
    ...lineScan(format, files, { keepsBlank }),
    layers: fieldsOfLines(fields, columns.length, (list, index) => unlessNull(sql`${list}[${index + 1}]`, format)),
    columns: decoded,
  };
}

/** A value whose own parts, if it has any, are cut at the delimiter for `depth`. */
function decode(value: Sql, type: ColumnType, depth: number, format: DelimitedFormat): Sql {
  const item = sql`item${depth}`;
  const items = () => sql`CASE WHEN ${value} = '' THEN [] ELSE ${split(value, depth, format)} END`;
  switch (type.kind) {
    case "array": {
      const texts = mapList(items(), item, () => unlessNull(item, format));
      return decodeAll(texts, type.element, depth + 1, format);
    }
    case "map": {
      const pairs = mapList(items(), item, () => split(item, depth + 1, format, 2));
      const fields = [
        { name: "key", type: type.key },
        { name: "value", type: type.value },
      ];
      return mapOf(decodeParts(pairs, fields, depth + 1, format), sql`entries`);
    }
    case "struct":
      return sql`${decodeAll(sql`[${value}]`, type, depth, format)}[1]`;
    default:
      return isText(type) ? unescaped(value, format) : parseScalar(value, type, format);
  }
}

/** `decode` of each text in a list. */
function decodeAll(texts: Sql, type: ColumnType, depth: number, format: DelimitedFormat): Sql {
  const item = sql`item${depth}`;
  if (type.kind !== "struct") return mapList(texts, item, () => decode(item, type, depth, format));
  const limit = format.lastTakesRest ? type.fields.length : undefined;
  const parts = mapList(texts, item, () => split(item, depth, format, limit));
  return decodeParts(parts, type.fields, depth, format);
}

/** Makes a struct of each list of pieces that were cut at the delimiter for `depth`. */
function decodeParts(lists: Sql, fields: readonly Field[], depth: number, format: DelimitedFormat): Sql {
  const item = sql`item${depth}`;
  const texts = mapStructs(lists, item, fields, (_, index) => unlessNull(sql`${item}[${index + 1}]`, format));
  return mapStructs(texts, item, fields, (field) => decode(fieldOf(item, field.name), field.type, depth + 1, format));
}

function unlessNull(piece: Sql, format: DelimitedFormat): Sql {
  return sql`nullif(${piece}, ${mark(format.nullText)})`;
}

/** Cuts at the delimiter for `depth`. With a limit, the last piece takes the rest. */
function split(value: Sql, depth: number, format: DelimitedFormat, limit?: number): Sql {
  const character = format.delimiters[depth] ?? String.fromCharCode(depth + 1);
  const delimiter = mark(character);
  let pieces = sql`string_split(${value}, ${delimiter})`;
  if (format.escape !== undefined) {
    const cut = regexCharacter(character);
    const piece = text(`(?s)${cut}((?:${regexCharacter(format.escape)}.|[^${cut}])*)`);
    const careful = sql`regexp_extract_all(${delimiter} || ${value}, ${piece}, 1)`;
    pieces = sql`CASE WHEN contains(${value}, ${mark(format.escape)}) THEN ${careful} ELSE ${pieces} END`;
  }
  if (limit === undefined) return pieces;
  return withValue(pieces, sql`pieces`, (all) => {
    const rest = sql`list_reduce(${all}[${limit}:], lambda joined, more: joined || ${delimiter} || more)`;
    return sql`CASE WHEN len(${all}) > ${limit} THEN list_append(${all}[:${limit - 1}], ${rest}) ELSE ${all} END`;
  });
}

function unescaped(value: Sql, { escape: escapeChar }: DelimitedFormat): Sql {
  if (escapeChar === undefined) return value;
  const plain = sql`regexp_replace(${value}, ${text(`(?s)${regexCharacter(escapeChar)}(.)`)}, ${text("\\1")}, 'g')`;
  return sql`CASE WHEN contains(${value}, ${mark(escapeChar)}) THEN ${plain} ELSE ${value} END`;
}
