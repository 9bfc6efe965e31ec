// Rows of a crawled CSV that are not data. Each check is an arm of the CASE that filters the rows, so it runs whichever
// columns a query reads, even for `count(*)`.

import { join, type Sql, sql, text } from "../../duckdb/sql.ts";
import {
  type CrawledCsvFormat,
  comparedName,
  namesOfAHeader,
  TOTALS_LABEL,
  TOTALS_LABEL_CELLS,
  UNCOMPARED_IN_HEADER,
} from "../../model/crawled-formats.ts";
import { SPELLINGS } from "../../model/spellings.ts";
import { unlikeSample } from "./crawled-values.ts";
import type { Layer } from "./reader.ts";
import type { TextFiles } from "./text-files.ts";
import { fieldName, fieldNames } from "./text-scan.ts";

/** The first few typed columns are enough to tell a header from data. */
const COLUMNS_TO_CHECK = 3;

/** Drops a row of totals, or fails on it. `row` is its text, for the message. */
export function totalsCheck({ totals, width, fields }: CrawledCsvFormat, row: Sql): Sql[] {
  // With no number or date in the table, there is nothing to add up.
  if (!totals || (totals === "refused" && !fields.some(({ spelling }) => spelling))) return [];
  const cells = fieldNames(Math.min(width, TOTALS_LABEL_CELLS));
  const label = sql`coalesce(${join(cells.map((cell) => sql`nullif(${cell}, '')`))})`;
  const outcome =
    totals === "skipped" ? sql`false` : unlikeSample(text(': the row "'), row, text('" seems to hold totals'));
  return [sql`WHEN regexp_full_match(${label}, ${text(TOTALS_LABEL)}, 'i') THEN ${outcome}`];
}

/** Drops the header, and fails on one with many of its names, under which the fields would fill the wrong columns. */
export function headerCheck({ header, onlyWholeHeader }: CrawledCsvFormat, row: Sql): Sql[] {
  if (!header) return [];
  if (onlyWholeHeader) return [sql`WHEN CASE WHEN ${mayBeHeader(header)} THEN ${isHeader(header)} END THEN false`];
  const shared = sql`len(list_intersect(${foldedCells(header)}, ${foldedNames(header.filter(Boolean))}))`;
  const advice = text('", which is not the one that the crawl read. Build the catalog again.');
  return [
    sql`WHEN CASE WHEN ${mayBeHeader(header)} THEN ${shared} >= ${namesOfAHeader(header)} END
      THEN CASE WHEN ${isHeader(header)} THEN false ELSE error(concat(filename, ' has the header "', ${row}, ${advice})) END`,
  ];
}

/** A header that has none of its old names still shows, by having words where the numbers and dates belong. */
export function renamedHeaderCheck(format: CrawledCsvFormat, row: Sql): Sql[] {
  const misfits = tellingFields(format).map(({ index, spelling, nulls = [] }) => {
    const cell = fieldName(index);
    const fits = text(` *(${SPELLINGS[spelling].pattern})? *`);
    const notNull = nulls.map((word) => sql` AND trim(${cell}) <> ${text(word)}`);
    // Numbers and most dates start with a digit or a sign, which spares them the pattern.
    return sql`CASE WHEN ${cell} NOT BETWEEN '-' AND ':' THEN NOT regexp_full_match(${cell}, ${fits}, 'i')${join(notNull, "")} END`;
  });
  if (misfits.length === 0) return [];
  const fault = text('" has words in place of numbers or dates, as a new header would');
  return [sql`WHEN ${join(misfits, " AND ")} THEN ${unlikeSample(text(': the row "'), row, fault)}`];
}

/**
 * Where a new header might not show otherwise, fails on a file in which no row is the old one. DuckDB numbers no rows, so
 * it cannot look at the first alone, and must read all before it gives any.
 */
export function headerRequirement(format: CrawledCsvFormat, { keys = [] }: TextFiles): Layer[] {
  const { header, onlyWholeHeader } = format;
  if (!header || (!onlyWholeHeader && tellingFields(format).length > 0)) return [];
  // A filter passes a window only on the columns that partition it, so without the keys none would prune.
  const found = sql`bool_or(CASE WHEN ${mayBeHeader(header)} THEN ${isHeader(header)} END) OVER (PARTITION BY ${join([sql`filename`, ...keys])})`;
  const fault = text(" has the header of another layout than the one that the crawl read. Build the catalog again.");
  return [
    { select: sql`*, ${found} AS has_header` },
    { select: sql`*`, where: sql`CASE WHEN has_header THEN true ELSE error(concat(filename, ${fault})) END` },
  ];
}

/** The typed columns in which a header stands out. One that has no name, or a year for a name, may keep such a name. */
function tellingFields({ fields, header }: CrawledCsvFormat) {
  const isNamedInWords = (index: number) => !header || /^[^-./\d]/.test(header[index] ?? "");
  return fields
    .flatMap(({ spelling, ...field }) => (spelling && isNamedInWords(field.index) ? [{ ...field, spelling }] : []))
    .slice(0, COLUMNS_TO_CHECK);
}

/** A cheap test of two cells, which most rows of data fail. It avoids `trim`, which is slow. */
function mayBeHeader(header: readonly string[]): Sql {
  const squeezed = (value: Sql) => sql`lower(replace(${value}, ' ', ''))`;
  const isPlain = (name = "") => name !== "" && name === comparedName(name);
  const named = fieldNames(header.length).filter((_, index) => isPlain(header[index]));
  const suspect = named.slice(0, 2).map((cell) => sql`contains(${squeezed(text(header.join()))}, ${squeezed(cell)})`);
  return suspect.length > 0 ? join(suspect, " OR ") : sql`true`;
}

function isHeader(header: readonly string[]): Sql {
  return sql`${foldedCells(header)} = ${foldedNames(header)}`;
}

function foldedCells(header: readonly string[]): Sql {
  const allPlain = header.every((name) => name === comparedName(name));
  const cells = fieldNames(header.length).map((cell) => {
    const trimmed = sql`trim(coalesce(${cell}, ''), ' ')`;
    return sql`lower(${allPlain ? trimmed : sql`regexp_replace(${trimmed}, ${text(UNCOMPARED_IN_HEADER)}, '', 'g')`})`;
  });
  return sql`[${join(cells)}]`;
}

function foldedNames(names: readonly string[]): Sql {
  return sql`[${join(names.map((name) => sql`lower(${text(comparedName(name))})`))}]`;
}
