import { join, type Sql, sql, text } from "../../duckdb/sql.ts";
import type { Column } from "../../model/columns.ts";
import type { JsonFormat } from "../../model/formats.ts";
import { plannedApart, rarely, withValue } from "./expressions.ts";
import { memberAsWritten } from "./json-numbers.ts";
import { decodeJson, keyOf, keysOf, placeOf, valuesOf } from "./json-values.ts";
import { asStrictJson, STRING_BODY } from "./loose-json.ts";
import type { Reader } from "./reader.ts";
import type { TextFiles } from "./text-files.ts";
import { bufferBytes, lineScan } from "./text-scan.ts";

/** A whole Firehose or CloudTrail file can be one line. */
const MAX_DOCUMENT_BYTES = 64 * 1024 * 1024;

/** A pattern cannot count, so it finds the end of an object only up to some depth. */
const MAX_OBJECT_DEPTH = 32;
const OBJECT = Array.from({ length: MAX_OBJECT_DEPTH }).reduce<string>(
  (inner) => String.raw`\{(?:"${STRING_BODY}"|[^"{}]${inner && `|${inner}`})*\}`,
  "",
);
/** Objects, until one is not closed, or the rest of the line looks like the members of one that closed too soon. */
const PIECE = `${OBJECT}|[{":].*`;

/** The OpenX and Hive JSON SerDes, and CloudTrail's files. */
export function jsonReader(format: JsonFormat, columns: readonly Column[], files: TextFiles): Reader {
  const trail = format.dialect === "cloudtrail";
  const documents = trail ? sql`json_extract_string(json, '$.Records[*]')` : documentsOfLine(format, columns);
  const places = columns.map((column) => placeOf(column, sql`keys`, format));
  const fields = columns.map(({ type }, index) =>
    memberAsWritten(sql`member${index}`, type, sql`document`, places[index] as Sql),
  );
  const layers = [
    [sql`unnest(${documents}) AS document`],
    [sql`${keysOf(sql`document`, format)} AS keys`, sql`${valuesOf(sql`document`)} AS members`],
    places.map((place, index) => sql`members[${place}] AS member${index}`),
    plannedApart(fields).map((field, index) => sql`${field} AS field${index}`),
  ];
  return {
    ...(trail
      ? { scan: (paths) => trailScan(paths, files) }
      : lineScan(format, files, { maxBytes: MAX_DOCUMENT_BYTES })),
    layers: layers.map((added) => ({ select: join([sql`*`, ...added], ",\n    ") })),
    columns: plannedApart(columns.map((column, index) => decodeJson(sql`field${index}`, column, format))),
  };
}

function trailScan(paths: Sql, files: TextFiles): Sql {
  return sql`read_json_objects(${paths}, format = 'unstructured', maximum_object_size = ${bufferBytes(files, MAX_DOCUMENT_BYTES)}, filename = true, hive_partitioning = false)`;
}

/** A line's documents: none if it is blank, several if they are joined, and NULL for each row of NULLs. */
function documentsOfLine(format: JsonFormat, columns: readonly Column[]): Sql {
  // Far cheaper than the pattern. A cut inside a string leaves a piece that is not valid.
  const cut = sql`string_split(replace(line, '}{', '}' || chr(10) || '{'), chr(10))`;
  const trimmed = sql`regexp_replace(line, ${text(String.raw`^[\x00- ]+`)}, '')`;
  const untidy = rarely(trimmed, sql`given`, (given) => {
    const isLoose = sql`(${given} ^@ '{' OR ${given} ^@ '[') AND NOT json_valid(${given})`;
    const strict = sql`CASE WHEN ${isLoose} THEN ${asStrictJson(given)} ELSE ${given} END`;
    return withValue(strict, sql`strict`, (json) => documentsOf(json, format, columns));
  });
  // `try(json_keys(line))` would save a parse, but on DuckDB 1.5 it gave wrong rows here.
  return sql`CASE WHEN line ^@ '{' AND json_valid(line) THEN [line]
    WHEN line ^@ '{' AND NOT list_contains(list_transform(${cut}, lambda piece: json_valid(piece)), false) THEN ${cut}
    WHEN regexp_matches(line, ${text(String.raw`\S`)}) THEN ${untidy} END`;
}

function documentsOf(json: Sql, format: JsonFormat, columns: readonly Column[]): Sql {
  const malformed = (piece: Sql) =>
    format.ignoreMalformed
      ? sql`NULL`
      : sql`error(filename || ' has malformed JSON, "' || left(${piece}, 200) || '"; set ignore.malformed.json=true on the table to read a row of NULLs.')`;
  const objects = sql`list_filter(regexp_extract_all(${json}, ${text(PIECE)}), lambda piece: piece ^@ '{')`;
  // OpenX fills the columns by position from a line that holds an array.
  const keys = join(columns.map((column) => text(JSON.stringify(keyOf(column, format)))));
  const members = sql`list_transform([${keys}], lambda key, place: key || ':' || coalesce(json_extract(${json}, place - 1)::VARCHAR, 'null'))`;
  const byPosition = sql`'{' || array_to_string(${members}, ',') || '}'`;
  const notObject =
    format.dialect === "openx"
      ? sql`CASE WHEN NOT ${json} ^@ '[' THEN NULL WHEN json_valid(${json}) THEN ${byPosition} ELSE ${malformed(json)} END`
      : malformed(json);
  // However many of its pieces are malformed, a line gives one row of NULLs.
  const documents = withValue(objects, sql`pieces`, (pieces) => {
    const broken = sql`list_filter(${pieces}, lambda piece: NOT json_valid(piece))[1]`;
    return sql`list_concat(list_filter(${pieces}, lambda piece: json_valid(piece)), CASE WHEN ${broken} IS NOT NULL THEN [${malformed(broken)}] END)`;
  });
  return sql`CASE WHEN ${json} ^@ '{' THEN ${documents} ELSE [${notObject}] END`;
}
