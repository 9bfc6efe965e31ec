// Quoted CSV is cut into fields by SQL, a line at a time. DuckDB's own parser cannot be trusted with it: in a scan of
// many files, a quote that is never closed loses the rest of its file without a word.
//
// No line holds a LF or a CR, so these two serve as marks. A line's list starts with a spare item before its fields,
// since adding to a line before it is split is far cheaper than cutting its outer quotes off.
import { type Sql, sql, text } from "../../duckdb/sql.ts";
import { type Quoting, quotingPatterns } from "../../model/csv-quoting.ts";
import { mark } from "./expressions.ts";
import type { Layer } from "./reader.ts";
import { fieldsOfLines } from "./text-scan.ts";

const FIRST_FIELD = 2;

/** The three characters as constants. */
export function marksOf(quoting: Quoting) {
  return { separator: mark(quoting.separator), quote: mark(quoting.quote), escaper: mark(quoting.escape) };
}

/**
 * Cuts each `line` into `width` fields. Tidy lines, whose quotes all enclose whole fields, mean the same to every
 * reader, and are cut in the cheapest way that their text allows. `untidy` gives the list of any other's fields.
 */
export function quotedFields(quoting: Quoting, width: number, untidy: Sql, keepsBlank = false): Layer[] {
  const patterns = quotingPatterns(quoting);
  const { separator, quote, escaper } = marksOf(quoting);
  const { bare, plainlyQuoted, quoted } = patterns;
  const hasMarks = sql`contains(line, ${quote})${quoting.openCsv ? sql` OR contains(line, ${escaper})` : sql``}`;
  const allFieldsAre = (field: string) => isLineOf(field, patterns.separator);
  const splitBare = (line: Sql) => sql`string_split(concat(${separator}, ${line}), ${separator})`;
  const split = sql`CASE WHEN ${isAllQuoted(quoting, width)} THEN between_quotes
    WHEN line IS NULL THEN ${keepsBlank ? sql`[]` : sql`NULL`} WHEN NOT (${hasMarks}) THEN ${splitBare(sql`line`)}
    WHEN between_quotes IS NOT NULL AND ${allFieldsAre(plainlyQuoted)} THEN between_quotes[:-2]
    WHEN ${allFieldsAre(`${patterns.quote}${bare}${patterns.quote}|${bare}`)} THEN ${splitBare(sql`replace(line, ${quote}, '')`)}
    WHEN ${allFieldsAre(`${quoted}|${bare}`)} THEN ${splitTidy(quoting)}
    ELSE list_prepend('', ${untidy}) END`;
  // This list ends in a spare item too.
  const betweenQuotes = sql`string_split(concat(${quote}, ${separator}, line, ${separator}, ${quote}), ${quote} || ${separator} || ${quote})`;
  return [
    {
      select: sql`*, CASE WHEN line ^@ ${quote} AND suffix(line, ${quote}) THEN ${betweenQuotes} END AS between_quotes`,
    },
    ...fieldsOfLines(split, width, fieldOfList),
  ];
}

/** The same by `split` alone, which gives the list of a line's fields. */
export function fieldsBy(split: Sql, width: number): Layer[] {
  return fieldsOfLines(sql`list_prepend('', ${split})`, width, fieldOfList);
}

/** After either of these, what a line has beyond its first `width` fields, joined. */
export function surplusOf(width: number): Sql {
  const first = FIRST_FIELD + width;
  return sql`CASE WHEN len(fields) >= ${first} THEN array_to_string(fields[${first}:], '') END`;
}

function fieldOfList(list: Sql, index: number): Sql {
  return sql`${list}[${FIRST_FIELD + index}]`;
}

/**
 * Whether `between_quotes` holds exactly `width` fields, with no quote or escape inside. Its cuts take up two quotes for
 * each field, so a count shows that none is left, in a third of a pattern's time.
 */
function isAllQuoted(quoting: Quoting, width: number): Sql {
  // Another quote might mean something to LIKE.
  if (quoting.quote !== '"') return sql`false`;
  const noMoreQuotes = sql`line NOT LIKE ${text(`${'%"'.repeat(2 * width + 1)}%`)}`;
  const noEscape = quoting.escape === '"' ? sql`` : sql` AND NOT contains(line, ${mark(quoting.escape)})`;
  return sql`len(between_quotes) = ${width + 2} AND ${noMoreQuotes}${noEscape}`;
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
      WHEN piece = '' THEN ${quote} ELSE replace(piece, ${separator}, chr(10)) END), '')[:-2]`;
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
