import type { Sql } from "../../duckdb/sql.ts";
import { CatalogError } from "../../model/errors.ts";
import type { QueryResult, Remote } from "./remote.ts";

/** Athena's list price in most regions, and the least that it bills for one query. */
const DOLLARS_PER_BYTE = 5 / 1e12;
const LEAST_BILLED_BYTES = 10e6;

/** What Athena charges, in US dollars, for queries that scan so many bytes each. */
export function athenaCost(queries: readonly number[]): number {
  return queries.reduce((billed, bytes) => billed + Math.max(bytes, LEAST_BILLED_BYTES), 0) * DOLLARS_PER_BYTE;
}

/** Runs the remote queries of one verification, and keeps the bytes that they scan under a limit. */
export class ScanBudget {
  /** What each finished query scanned. */
  readonly scans: number[] = [];
  readonly #remote: Remote;
  readonly #limit: number;
  readonly #signal: AbortSignal | undefined;
  /** Counts a running query as the greater of its estimate and what it has scanned. */
  #committed = 0;

  constructor(remote: Remote, limit: number, signal?: AbortSignal) {
    this.#remote = remote;
    this.#limit = limit;
    this.#signal = signal;
  }

  /** Starts no query whose estimate would pass the limit, and cancels one that passes it against its estimate. */
  async run(query: Sql, estimate: number): Promise<QueryResult> {
    if (this.#committed + estimate > this.#limit) throw overLimit("it would take the scan past");
    const overrun = new AbortController();
    const signal = AbortSignal.any([overrun.signal, ...(this.#signal ? [this.#signal] : [])]);
    let scanned = 0;
    let held = 0;
    const hold = (bytes: number) => {
      this.#committed += bytes - held;
      held = bytes;
    };
    const onScanned = (bytes: number, isRunning: boolean) => {
      scanned = Math.max(scanned, bytes);
      hold(Math.max(estimate, scanned));
      if (isRunning && scanned > estimate && this.#committed > this.#limit) {
        overrun.abort(overLimit("its query was cancelled as the scan passed"));
      }
    };
    hold(estimate);
    try {
      return await this.#remote.run(query, { signal, onScanned });
    } finally {
      hold(scanned);
      this.scans.push(scanned);
    }
  }
}

function overLimit(what: string): CatalogError {
  return new CatalogError("scan-limit", `${what} --max-scan; raise that, or verify fewer tables at once.`);
}
