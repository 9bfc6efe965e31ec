import type { Problem } from "./snapshot.ts";

/** How much of what the mirror needs has been fetched. */
export interface MirrorProgress {
  readonly files: number;
  readonly bytes: number;
  readonly totalFiles: number;
  readonly totalBytes: number;
  /** An estimate, in milliseconds. */
  readonly timeLeft: number;
}

/** What a run tells its caller while it works. The library itself prints nothing. */
export type ProgressEvent =
  /** A source named a table, which will now be listed. */
  | { readonly kind: "found"; readonly database: string; readonly table: string }
  /** Listings came across this many more files. */
  | { readonly kind: "files"; readonly count: number }
  | { readonly kind: "listed"; readonly database: string; readonly table: string; readonly files: number }
  | ({ readonly kind: "mirror" } & MirrorProgress)
  | { readonly kind: "problem"; readonly problem: Problem }
  /** Something went wrong that does not change the result, such as an unusable cache. */
  | { readonly kind: "warning"; readonly message: string }
  /** DuckDB is about to run this. */
  | { readonly kind: "statement"; readonly sql: string };

export type OnProgress = (event: ProgressEvent) => void;
