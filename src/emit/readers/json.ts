import { join, type Sql, sql, text } from "../../duckdb/sql.ts";
import { type Column, type ColumnType, containsType, isText } from "../../model/columns.ts";
import type { JsonFormat } from "../../model/formats.ts";
import { decodeJson, keyOf, keysOf, placeOf, valuesOf } from "./json-values.ts";
import type { Reader } from "./reader.ts";
import { opensWithDigit } from "./scalars.ts";
import { lineScan } from "./text-scan.ts";

/** A whole Firehose or CloudTrail file can be one line. DuckDB sets this much memory aside for each thread. */
const MAX_DOCUMENT_BYTES = 64 * 1024 * 1024;

const STRING_BODY = String.raw`(?:[^"\\]|\\.)*`;
/** Inside a document a run of closing braces is followed by a comma or a bracket, so any other run ends it. */
const DOCUMENT = String.raw`\{(?:"${STRING_BODY}"|[^"}]|\}[\s}]*[\],])*(?:[\s}]*\}|.*)`;

/** The OpenX and Hive JSON SerDes, and CloudTrail's files. */
export function jsonReader(format: JsonFormat, columns: readonly Column[]): Reader {
  const trail = format.dialect === "cloudtrail";
  const documents = trail ? sql`json_extract_string(json, '$.Records[*]')` : documentsOfLine(format, columns);
  const places = columns.map((column) => placeOf(column, sql`keys`, format));
  const layers = [
    [sql`unnest(${documents}) AS document`],
    [sql`${keysOf(sql`document`, format)} AS keys`, sql`${valuesOf(sql`document`)} AS members`],
    places.map((place, index) => sql`members[${place}] AS member${index}`),
    columns.map(
      ({ type }, index) => sql`${asWritten(sql`member${index}`, places[index] as Sql, type)} AS field${index}`,
    ),
  ];
  return {
    scan: (files) => (trail ? trailScan(files) : lineScan(files, format, MAX_DOCUMENT_BYTES)),
    layers: layers.map((added) => ({ select: join([sql`*`, ...added], ",\n    ") })),
    columns: columns.map((column, index) => decodeJson(sql`field${index}`, column, format)),
  };
}

function trailScan(files: Sql): Sql {
  return sql`read_json_objects(${files}, format = 'unstructured', maximum_object_size = ${MAX_DOCUMENT_BYTES}, filename = true, hive_partitioning = false)`;
}

/** A line's documents: none if it is blank, several if they are joined, and NULL for each row of NULLs. */
function documentsOfLine(format: JsonFormat, columns: readonly Column[]): Sql {
  const malformed = format.ignoreMalformed
    ? sql`NULL`
    : sql`error(filename || ' has malformed JSON, "' || left(piece, 200) || '"; set ignore.malformed.json=true on the table to read a row of NULLs.')`;
  const pieces = sql`CASE WHEN regexp_matches(line, ${text(String.raw`^\s*\{`)}) THEN regexp_extract_all(line, ${text(DOCUMENT)})
      ELSE [trim(line)] END`;
  // OpenX fills the columns by position from a line that holds an array.
  const keys = join(columns.map((column) => text(JSON.stringify(keyOf(column, format)))));
  const members = sql`list_transform([${keys}], lambda key, place: key || ':' || coalesce(json_extract(piece, place - 1)::VARCHAR, 'null'))`;
  const byPosition = sql`'{' || array_to_string(${members}, ',') || '}'`;
  const notObject =
    format.dialect === "openx"
      ? sql`CASE WHEN NOT piece ^@ '[' THEN NULL WHEN json_valid(piece) THEN ${byPosition} ELSE ${malformed} END`
      : malformed;
  // Objects with commas between them come as one piece.
  const listed = sql`'[' || piece || ']'`;
  const documents = sql`CASE WHEN NOT piece ^@ '{' THEN [${notObject}] WHEN json_valid(piece) THEN [piece]
      WHEN json_valid(${listed}) THEN list_filter(json_extract(${listed}, '$[*]')::VARCHAR[], lambda item: item ^@ '{')
      ELSE [${malformed}] END`;
  // Far cheaper than the pattern. A cut inside a string leaves a piece that is not valid.
  const cut = sql`string_split(replace(line, '}{', '}' || chr(10) || '{'), chr(10))`;
  // `try(json_keys(line))` would save a parse, but on DuckDB 1.5 it gave wrong rows here.
  return sql`CASE WHEN line ^@ '{' AND json_valid(line) THEN [line]
    WHEN line ^@ '{' AND NOT list_contains(list_transform(${cut}, lambda piece: json_valid(piece)), false) THEN ${cut}
    WHEN regexp_matches(line, ${text(String.raw`\S`)}) THEN flatten(list_transform(${pieces}, lambda piece: ${documents})) END`;
}

/**
 * DuckDB parses a number with a fraction into a double and prints it anew, so `19.90` becomes `19.9` and long
 * decimals lose digits. Where that would show, the member is taken again from the document with such numbers quoted.
 */
function asWritten(member: Sql, place: Sql, type: ColumnType): Sql {
  const isLong = containsType(type, (leaf) => leaf.kind === "decimal" && leaf.precision > 15);
  if (!isLong && !containsType(type, isText)) return member;
  const isScalar = isText(type) || type.kind === "decimal";
  const long = isLong || isScalar ? String.raw`|-?\d+\.\d{9,}|-?\d{8,}\.\d+` : "";
  const respelt = String.raw`(?:-?\d+(?:(?:\.\d+)?[eE][+-]?\d+|\.\d+0|\.0{5}\d+)${long})\b`;
  const hasFraction = isScalar
    ? sql`${opensWithDigit(member)} AND regexp_full_match(${member}, ${text(String.raw`-?\d+(?:\.\d+)?e[+-]?\d+|-?\d+\.\d+`)})`
    : sql`regexp_matches(${member}, ${text(String.raw`(?:^|":|[,\[])-?\d+[.e]`)})`;
  const quoted = sql`regexp_replace(document, ${text(`"(${STRING_BODY})"|(${respelt})`)}, ${text('"\\1\\2"')}, 'g')`;
  const isRespelt = sql`regexp_matches(document, ${text(String.raw`[:,\[]\s*${respelt}`)})`;
  return sql`CASE WHEN ${hasFraction} AND ${isRespelt} THEN ${valuesOf(quoted)}[${place}] ELSE ${member} END`;
}
