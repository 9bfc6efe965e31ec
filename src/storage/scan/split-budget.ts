import { type Level, MIN_RANGE_PAGES } from "./levels.ts";

// Raising an allowance makes listings quicker and wastes more requests. To tune one, change it and run
// test/discover/listing/budgets.test.ts, which holds both the time and the waste to limits for many layouts.

/** Ranges side by side. With more, the SDK's parsing is the limit and only the waste grows. */
export const MAX_RANGES = 40;
/** From this many pages, read or foreseen, a table is worth listing in ranges. */
export const LARGE_TABLE_PAGES = 10;
/** Extra requests that a table may make at once, and that it earns with each full page. */
const ALLOWANCE = { small: { initial: 1, perPage: 0.5 }, large: { initial: 85, perPage: 0.4 } };
/** The part of a large table's allowance that is kept for ranges which have shown themselves to be long. */
const KEPT_FOR_LONG_RANGES = 30;
/** New ranges grow with the table, so that the pages read so far would make no more ranges than this. */
const RANGES_PER_TABLE = 4 * MAX_RANGES;

/** Limits the requests made beyond those of a serial listing. A cut or a shallow listing costs at most one. */
export class SplitBudget {
  isLargeTable = false;
  /** How many ranges are being listed. */
  running = 0;
  /** The scan has ended or failed. */
  closed = false;
  #pages = 0;
  #spent = 0;

  /** The fewest pages that are worth a range of their own. */
  get rangePages(): number {
    return Math.max(MIN_RANGE_PAGES, this.#pages / RANGES_PER_TABLE);
  }

  /** Counts a full page. One from any range but the first shows that the table reaches far. */
  countPage(inFirstRange: boolean): void {
    this.#pages++;
    this.isLargeTable ||= !inFirstRange || this.#pages >= LARGE_TABLE_PAGES;
  }

  foresee({ prefixes, pagesEach, pagesLeft, certain }: Level): void {
    // The folders beside a large one are taken for a page each at most.
    const pagesAhead = (prefixes.length - 1) * (pagesLeft === Infinity ? Math.min(pagesEach, 1) : pagesEach);
    this.isLargeTable ||= certain && this.#pages + pagesAhead >= LARGE_TABLE_PAGES;
  }

  spend(requests: number): void {
    this.#spent += requests;
  }

  /** How many requests may be spent now on splitting a range that has read so many pages. */
  spare(pagesRead: number): number {
    if (this.closed) return 0;
    const { initial, perPage } = this.isLargeTable ? ALLOWANCE.large : ALLOWANCE.small;
    const kept = this.isLargeTable && pagesRead < MIN_RANGE_PAGES ? KEPT_FOR_LONG_RANGES : 0;
    return Math.min(Math.floor(initial - kept + perPage * this.#pages - this.#spent), MAX_RANGES - this.running);
  }
}
