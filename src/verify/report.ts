import type { KeyValue } from "../model/snapshot.ts";

/** Why rows differ. */
export interface Cause {
  /** `changed`: the table is no longer as it was at the build. `documented`: a known difference from Athena. */
  readonly cause: "changed" | "documented" | "unexplained";
  readonly reason: string;
}

/** A row that one side has more often than the other. */
export interface DifferingRow {
  readonly side: "catalog" | "remote";
  /** How many times more. */
  readonly count: number;
  /** By column, as text: `NULL`, `7`, `'text'`, `[1, 2]`. */
  readonly values: Readonly<Record<string, string>>;
}

export interface Difference extends Cause {
  /** By key. Empty where the whole table is concerned. */
  readonly partition: Readonly<Record<string, KeyValue>>;
  /** Empty where one side has more rows than the other. */
  readonly columns: readonly string[];
  /** The partition's row counts, unless the difference kept them from being taken. */
  readonly rows?: { readonly catalog: number; readonly remote: number };
  readonly examples: readonly DifferingRow[];
}

export interface VerifiedTable {
  /** `schema.view`, as the catalog names it. */
  readonly name: string;
  readonly kind: "table" | "view";
  /** `unverified`: it should have been compared, and could not be. `skipped`: there is nothing to compare. */
  readonly status: "same" | "different" | "unverified" | "skipped";
  /** Why it is unverified or skipped. */
  readonly message?: string;
  /** Whether only some of its partitions were taken. */
  readonly sampled: boolean;
  /** How many partitions, and how many of the catalog's rows, were compared. */
  readonly partitions: number;
  readonly rows: number;
  readonly differences: readonly Difference[];
}

export interface Scan {
  readonly bytes: number;
  /** In US dollars, at Athena's list price. Absent for Trino. */
  readonly cost?: number;
}

/** What a verification is about to do. Its scan is an estimate for a run that finds no difference. */
export interface VerifyPlan extends Scan {
  readonly engine: "Athena" | "Trino";
  readonly tables: number;
  readonly views: number;
  readonly maxScan: number;
  /** The tables and views that do not fit under `maxScan`. They count towards nothing else here. */
  readonly overLimit: readonly string[];
}

export interface VerifyReport {
  /** Something was compared, nothing differs, and nothing is unverified. */
  readonly ok: boolean;
  readonly catalog: string;
  /** Epoch milliseconds. */
  readonly builtAt: number;
  readonly verifiedAt: number;
  readonly plan: VerifyPlan;
  readonly scanned: Scan;
  readonly tables: readonly VerifiedTable[];
}
