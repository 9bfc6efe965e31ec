// Rows of a crawled CSV that are not data. Each check is an arm of the CASE that filters the rows, so it runs whichever
// columns a query reads, even for `count(*)`.

import { join, type Sql, sql, text } from "../../duckdb/sql.ts";
import { type CrawledCsvFormat, TOTALS_LABEL, TOTALS_LABEL_CELLS } from "../../model/crawled-formats.ts";
import { SPELLINGS } from "../../model/spellings.ts";
import { unlikeSample } from "./crawled-values.ts";
import { fieldName } from "./text-scan.ts";

/** The first few typed columns are enough to tell a header from data. */
const COLUMNS_TO_CHECK = 3;

/** Drops a row of totals, or fails on it. `row` is its text, for the message. */
export function totalsCheck({ totals, width, fields }: CrawledCsvFormat, row: Sql): Sql[] {
  // With no number or date in the table, there is nothing to add up.
  if (!totals || (totals === "refused" && !fields.some(({ spelling }) => spelling))) return [];
  const cells = Array.from({ length: Math.min(width, TOTALS_LABEL_CELLS) }, (_, index) => fieldName(index));
  const label = sql`coalesce(${join(cells.map((cell) => sql`nullif(${cell}, '')`))})`;
  const outcome =
    totals === "skipped" ? sql`false` : unlikeSample(text(': the row "'), row, text('" seems to hold totals'));
  return [sql`WHEN regexp_full_match(${label}, ${text(TOTALS_LABEL)}, 'i') THEN ${outcome}`];
}

/** A header that has none of its old names still shows, by having words where the numbers and dates belong. */
export function renamedHeaderCheck({ fields }: CrawledCsvFormat, row: Sql): Sql[] {
  const misfits = fields.flatMap(({ index, spelling, nulls = [] }) => {
    if (!spelling) return [];
    const cell = fieldName(index);
    const fits = text(` *(${SPELLINGS[spelling].pattern}) *`);
    const notNull = nulls.map((word) => sql` AND trim(${cell}) <> ${text(word)}`);
    // Numbers and most dates sort before the letters, which spares them the pattern.
    return [sql`CASE WHEN ${cell} >= 'A' THEN NOT regexp_full_match(${cell}, ${fits}, 'i')${join(notNull, "")} END`];
  });
  if (misfits.length === 0) return [];
  const fault = text('" has words in place of numbers or dates, as a new header would');
  return [
    sql`WHEN ${join(misfits.slice(0, COLUMNS_TO_CHECK), " AND ")} THEN ${unlikeSample(text(': the row "'), row, fault)}`,
  ];
}
