/** A table uses something that a list of Parquet files cannot express. It keeps a view on DuckDB's extension. */
export class NeedsExtension extends Error {
  override readonly name = "NeedsExtension";
}

/** Bounds are held in memory and stored for each file, so a wide table has them for only so many columns. */
export const MOST_BOUNDED_COLUMNS = 6;

/** Deleted positions are stored in the catalog, mostly at two or three bytes each, and every reader loads them. */
const MAX_DELETED_ROWS = 20_000_000;

export function assertFewDeleted(rows: number): void {
  if (rows <= MAX_DELETED_ROWS) return;
  const limit = MAX_DELETED_ROWS.toLocaleString("en-US");
  throw new NeedsExtension(`more than ${limit} deleted rows that no compaction has yet removed`);
}
