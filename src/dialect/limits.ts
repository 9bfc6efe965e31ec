import { TranslationError } from "./refusal.ts";

/** Four times the 262,144 bytes that Athena takes in one query. */
export const MOST_CHARACTERS = 1_048_576;

/** Brackets and CASEs inside each other. Athena brackets every operator when it prints a view. */
export const MOST_NESTING = 200;

/** Operators and calls applied to each other's results. DuckDB stops at 1,000, and one of ours may take several. */
export const MOST_DEPTH = 400;

export const MOST_NAMED_QUERIES = 1000;
export const LONGEST_PATTERN = 20_000;

/** The DuckDB SQL for one expression or query. */
export const MOST_OUTPUT_CHARACTERS = 32 * MOST_CHARACTERS;

export function pastLimit(what: string, limit: number, line?: number): TranslationError {
  return new TranslationError(`${what} is past the limit of ${limit.toLocaleString("en-US")}; split the query.`, line);
}

/** Work that a short text could multiply: expressions translated, and tables read with each use of a WITH counted. */
export const BUDGETS = {
  steps: { most: 2_000_000, what: "The number of expressions" },
  scans: { most: 10_000, what: "The number of tables read" },
};
