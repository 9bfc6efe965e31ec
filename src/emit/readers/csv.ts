import { join, type Sql, sql, text } from "../../duckdb/sql.ts";
import type { Column } from "../../model/columns.ts";
import { isText } from "../../model/columns.ts";
import type { CsvFormat } from "../../model/formats.ts";
import { mark, regexCharacter } from "./expressions.ts";
import { splitQuoted } from "./quoted-lines.ts";
import type { Reader } from "./reader.ts";
import { parseScalar } from "./scalars.ts";
import { fieldName, fieldScan, fieldsOfLines, lineScan, needsOneLineEnd } from "./text-scan.ts";

/** OpenCSVSerde, and Spark's CSV. */
export function csvReader(format: CsvFormat, columns: readonly Column[]): Reader {
  const { separator, quote, spark } = format;
  // DuckDB's lenient mode takes an escape outside quotes for one, which Spark does not. Its strict mode drops the rest
  // of a file after an open quote.
  const byLine = (spark !== undefined && format.escape !== quote) || needsOneLineEnd(format);
  const decode = ({ name, type }: Column, field: Sql): Sql => {
    if (spark) return parseScalar(sql`nullif(${field}, ${mark(spark.nullText)})`, type, { zones: true });
    if (isText(type)) return byLine ? field : undoubled(field, quote);
    const failAs = format.nullForInvalid ? undefined : name;
    return parseScalar(field, type, { zones: true, epochs: "millis", emptyIsNull: true, failAs });
  };
  const decoded = columns.map((column, index) => decode(column, fieldName(index)));
  if (byLine) {
    const fields = splitQuoted({ ...format, escapesAll: !spark }, notClosed(sql`line`));
    return {
      scan: (files) => lineScan(files, format),
      layers: fieldsOfLines(fields, columns.length),
      columns: decoded,
    };
  }
  const dialect = { delimiter: separator, quoting: { quote, escape: format.escape } };
  return {
    scan: (files) => fieldScan(files, format, columns.length, dialect),
    layers: [
      { select: sql`*, ${quotesClosed(format, columns.length)} AS closed` },
      { select: sql`*`, where: sql`closed` },
    ],
    columns: decoded,
  };
}

/**
 * OpenCSV writes a quote either doubled or escaped. DuckDB undoes only the escapes, so a value whose quotes all
 * stand in pairs is taken to have doubled them.
 */
function undoubled(field: Sql, quote: string): Sql {
  const [one, two] = [mark(quote), text(quote + quote)];
  const paired = sql`contains(${field}, ${one}) AND NOT contains(replace(${field}, ${two}, ''), ${one})`;
  return sql`CASE WHEN ${paired} THEN replace(${field}, ${two}, ${one}) ELSE ${field} END`;
}

/**
 * True, or an error. After a quote that is never closed DuckDB runs the next lines into that field without a word.
 * The signs: the row comes out short, a lone quote touches the edge of a field, or the later lines are whole rows.
 */
function quotesClosed({ separator, quote }: CsvFormat, count: number): Sql {
  const fields = Array.from({ length: Math.max(count, 1) }, (_, index) => fieldName(index));
  const [q, s] = [regexCharacter(quote), regexCharacter(separator)];
  const strayQuote = text(`\\n${q}(?:[^${q}]|$)|${s}${q}[^${q}]*$|[^${q}]${q}\\r?\\n`);
  const last = fieldName(fields.length - 1);
  const broken = sql`contains(concat(${join(fields)}), chr(10))`;
  const spanning = sql`list_filter([${join(fields)}], lambda field: contains(field, chr(10)))`;
  const stray = sql`len(list_filter(${spanning}, lambda field: regexp_matches(field, ${strayQuote}))) > 0`;
  const laterLines = sql`string_split(${last}, chr(10))[2:]`;
  // Prose has a space after its commas.
  const cells = sql`string_split(replace(line, ${text(`${separator} `)}, ''), ${mark(separator)})`;
  const rowLike = sql`list_filter(${laterLines}, lambda line: len(${cells}) >= ${Math.max(count, 2)})`;
  const swallowed = sql`len(${rowLike}) = len(${laterLines}) AND len(${laterLines}) >= ${count > 2 ? 1 : 2}`;
  const failure = notClosed(sql`${spanning}[1]`);
  return sql`CASE WHEN NOT ${broken} THEN true WHEN ${last} IS NULL OR ${stray} OR ${swallowed} THEN ${failure} ELSE true END`;
}

function notClosed(place: Sql): Sql {
  return sql`error(filename || ' has a quote that is not closed, at "' || left(${place}, 80) || '"; correct the file.')`;
}
