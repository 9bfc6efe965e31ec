// Quoted CSV is cut into fields by SQL, a line at a time. DuckDB's own parser cannot be trusted with it: in a scan of
// many files, a quote that is never closed loses the rest of its file without a word.
//
// No line holds a LF or a CR, so these two serve as marks.
import { type Sql, sql, text } from "../../duckdb/sql.ts";
import { type Quoting, quotingPatterns } from "../../model/csv-quoting.ts";
import { mark } from "./expressions.ts";

/** The three characters as constants. */
export function marksOf(quoting: Quoting) {
  return { separator: mark(quoting.separator), quote: mark(quoting.quote), escaper: mark(quoting.escape) };
}

/**
 * The fields of `line` as a list. Tidy lines, whose quotes all enclose whole fields, mean the same to every reader,
 * and are cut in the cheapest way that their text allows. `untidy` gives the fields of any other.
 */
export function splitQuoted(quoting: Quoting, untidy: Sql): Sql {
  const patterns = quotingPatterns(quoting);
  const { separator, quote, escaper } = marksOf(quoting);
  const hasMarks = sql`contains(line, ${quote})${quoting.openCsv ? sql` OR contains(line, ${escaper})` : sql``}`;
  const allFieldsAre = (field: string) => isLineOf(field, patterns.separator);
  const { bare, plainlyQuoted, quoted } = patterns;
  return sql`CASE WHEN line IS NULL THEN NULL WHEN NOT (${hasMarks}) THEN string_split(line, ${separator})
    WHEN ${allFieldsAre(plainlyQuoted)} THEN string_split(line[2:-2], ${quote} || ${separator} || ${quote})
    WHEN ${allFieldsAre(`${patterns.quote}${bare}${patterns.quote}|${bare}`)} THEN string_split(replace(line, ${quote}, ''), ${separator})
    WHEN ${allFieldsAre(`${quoted}|${bare}`)} THEN ${splitTidy(quoting)}
    ELSE ${untidy} END`;
}

function splitTidy(quoting: Quoting): Sql {
  const { separator, quote, escaper } = marksOf(quoting);
  const hasEscapes = quoting.escape !== quoting.quote;
  // Escaped quotes become doubled ones, and an escaped escape waits as a CR.
  const doubled = sql`replace(replace(line, ${escaper} || ${escaper}, chr(13)), ${escaper} || ${quote}, ${quote} || ${quote})`;
  const line = !hasEscapes ? sql`line` : quoting.openCsv ? sql`replace(${doubled}, ${escaper}, '')` : doubled;
  // Every other piece between quotes lies outside them, and is empty only within a doubled quote.
  const pieces = sql`string_split(${separator} || ${line} || ${separator}, ${quote})`;
  const marked = sql`array_to_string(list_transform(${pieces}, lambda piece, place: CASE WHEN place % 2 = 0 THEN piece
      WHEN piece = '' THEN ${quote} ELSE replace(piece, ${separator}, chr(10)) END), '')[2:-2]`;
  return sql`string_split(${hasEscapes ? sql`replace(${marked}, chr(13), ${escaper})` : marked}, chr(10))`;
}

/**
 * The fields of an untidy `line` in Spark's or a crawled file. Spaces may stand around a quoted field, and a quote or
 * an escape within a bare one is itself. Anything else gives `failure`.
 */
export function splitPadded(quoting: Quoting, failure: Sql): Sql {
  const { separator, quote, escaper, quoted } = quotingPatterns(quoting);
  const padding = quoting.separator === " " ? "" : " *";
  const opening = `${padding}${quote}`;
  const field = `${padding}${quoted}${padding}|${padding}(?:[^${separator}${quote} ][^${separator}]*)?`;
  const inside = sql`regexp_replace(cell, ${text(`^${opening}|${quote}${padding}$`)}, '', 'g')`;
  const decoded = sql`CASE WHEN regexp_matches(cell, ${text(`^${opening}`)})
      THEN regexp_replace(${inside}, ${text(`${escaper}([${quote}${escaper}])`)}, ${text("\\1")}, 'g') ELSE cell END`;
  const cells = sql`regexp_extract_all(${mark(quoting.separator)} || line, ${text(`${separator}(${field})`)}, 1)`;
  return sql`CASE WHEN ${isLineOf(field, separator)} THEN list_transform(${cells}, lambda cell: ${decoded}) ELSE ${failure} END`;
}

/** The pattern of a row whose quoted fields may hold line breaks. A quote that is left open takes only its line. */
export function recordPattern(quoting: Quoting): string {
  const { separator, quoted } = quotingPatterns(quoting);
  const field = String.raw`(?: *${quoted} *|[^${separator}\r\n]*)`;
  return `${field}(?:${separator}${field})*`;
}

function isLineOf(field: string, separator: string): Sql {
  return sql`regexp_full_match(line, ${text(`(?:${field})(?:${separator}(?:${field}))*`)})`;
}
