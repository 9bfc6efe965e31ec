import type { Problem } from "./snapshot.ts";

/** What a run tells its caller while it works. The library itself prints nothing. */
export type ProgressEvent =
  /** A source named a table, which will now be listed. */
  | { readonly kind: "found"; readonly database: string; readonly table: string }
  /** Listings came across this many more files. */
  | { readonly kind: "files"; readonly count: number }
  | { readonly kind: "listed"; readonly database: string; readonly table: string; readonly files: number }
  | { readonly kind: "problem"; readonly problem: Problem }
  /** Something went wrong that does not change the result, such as an unusable cache. */
  | { readonly kind: "warning"; readonly message: string }
  /** DuckDB is about to run this. */
  | { readonly kind: "statement"; readonly sql: string };

export type OnProgress = (event: ProgressEvent) => void;
