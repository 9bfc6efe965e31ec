import { join, type Sql, sql, text } from "../../duckdb/sql.ts";
import type { Column, ColumnType } from "../../model/columns.ts";
import type { CrawledJsonFormat, Decoding, KeyDecoding } from "../../model/crawled-formats.ts";
import { decodeByName, decodeScalar, fileOptions, notA, unlikeSample } from "./crawled-values.ts";
import { withLongNumbersQuoted } from "./exact-numbers.ts";
import { mapList, packStruct, withValue } from "./expressions.ts";
import type { Reader } from "./reader.ts";
import type { TextFiles } from "./text-files.ts";
import { bufferBytes } from "./text-scan.ts";

const MAX_RECORD_BYTES = 16 * 1024 * 1024;

/** Takes each object apart into text, level by level, and then checks and casts it. */
export function crawledJsonReader(format: CrawledJsonFormat, columns: readonly Column[], files: TextFiles): Reader {
  // Sizes tell nothing of a file whose extension hides its compression.
  const maxBytes = bufferBytes(format.compression ? {} : files, MAX_RECORD_BYTES);
  // Unlike `newline_delimited`, `unstructured` takes a byte-order mark, and objects that share or span lines.
  const framing = text(format.array ? "array" : "unstructured");
  const values = fieldValues(sql`parts`, format.fields);
  return {
    scan: (paths) =>
      sql`read_json_objects(${paths}, format = ${framing}, maximum_object_size = ${maxBytes}, ${fileOptions(format)})`,
    layers: [
      { select: sql`*, ${withLongNumbersQuoted(sql`json`)} AS exact_json` },
      { select: sql`*, ${splitObject(sql`exact_json`, format.fields, "a record")} AS parts` },
    ],
    columns: decodeByName(columns, format.fields, ({ name, type }, field, position) =>
      decode(values[position] as Sql, field, type, name, 0),
    ),
  };
}

/** The text of each key's value, as one list. */
function splitObject(object: Sql, fields: readonly KeyDecoding[], what: string): Sql {
  const keys = fields.flatMap((field) => field.keys);
  const known = sql`[${join(keys.map(text))}]`;
  const pointers = keys.map((key) => text(`/${key.replaceAll("~", "~0").replaceAll("/", "~1")}`));
  const unknown = sql`list_filter(json_keys(${object}), lambda found: NOT list_contains(${known}, found))[1]`;
  return sql`CASE WHEN NOT starts_with(${object}, '{') THEN ${notA("an object", object, what)}
    WHEN NOT list_has_all(${known}, json_keys(${object})) THEN ${unlikeSample(text(`: ${what} has the key "`), unknown, text('"'))}
    ELSE json_extract_string(${object}, [${join(pointers)}]) END`;
}

function fieldValues(parts: Sql, fields: readonly KeyDecoding[]): Sql[] {
  let position = 0;
  return fields.map(({ keys }) => {
    const values = join(keys.map(() => sql`${parts}[${++position}]`));
    return keys.length === 1 ? values : sql`coalesce(${values})`;
  });
}

function decode(value: Sql, decoding: Decoding, type: ColumnType, path: string, depth: number): Sql {
  const variable = sql`part${depth}`;
  const { element, fields } = decoding;
  if (type.kind === "array" && element) {
    const items = mapList(sql`json_extract_string(${value}, '$[*]')`, variable, (item) =>
      decode(item, element, type.element, path, depth + 1),
    );
    return sql`CASE WHEN NOT starts_with(${value}, '[') THEN ${notA("an array", value, path)} ELSE ${items} END`;
  }
  if (type.kind === "struct" && fields) {
    const struct = withValue(splitObject(value, fields, path), variable, (parts) => {
      const values = fieldValues(parts, fields);
      const decoded = decodeByName(type.fields, fields, (field, inner, position) =>
        decode(values[position] as Sql, inner, field.type, `${path}.${field.name}`, depth + 1),
      );
      return packStruct(type.fields, (_, index) => decoded[index] as Sql);
    });
    return sql`CASE WHEN ${value} IS NOT NULL THEN ${struct} END`;
  }
  return decodeScalar(value, decoding, type, path);
}
