import pMap from "p-map";
import { replayOptions } from "../build/built-with.ts";
import { openSession } from "../discover/session.ts";
import { sql } from "../duckdb/sql.ts";
import { UsageError } from "../model/errors.ts";
import { comparePaths } from "../model/path-order.ts";
import { type BuiltCatalog, withBuiltCatalog } from "./built-catalog.ts";
import { type Comparison, compare } from "./compare.ts";
import { type AthenaOptions, openAthena } from "./remote/athena.ts";
import type { Remote } from "./remote/remote.ts";
import { athenaCost, ScanBudget } from "./remote/scan-budget.ts";
import { openTrino, type TrinoOptions } from "./remote/trino.ts";
import type { Scan, VerifiedTable, VerifyPlan, VerifyReport } from "./report.ts";
import { totalBytes } from "./sample.ts";
import { QUERIES_FOR_COLUMNS } from "./sides.ts";
import { chooseSubjects, notCompared, type Subject, type SubjectOptions } from "./subjects.ts";

export interface VerifyOptions extends AthenaOptions, TrinoOptions, SubjectOptions {
  /** A database or script, at a local path or `s3://bucket/key`. */
  readonly catalog: string;
  /** The most bytes that Athena or Trino may scan in all. The default is 10 GB. */
  readonly maxScan?: number;
  /** Make the plan, and send no query. */
  readonly dryRun?: boolean;
  /** Cancels the queries under way, and then rejects. */
  readonly signal?: AbortSignal;
  /** Called before the first query. */
  readonly onPlan?: (plan: VerifyPlan) => void;
  /** Called as each comparison ends. */
  readonly onTable?: (table: VerifiedTable) => void;
}

const DEFAULT_MAX_SCAN = 10e9;
/** Athena's smallest default quota is 20 queries at once, which an account's dashboards share. */
const SUBJECTS_AT_ONCE = 4;

/**
 * Compares a built catalog's rows with Athena's, or a Trino's. It sends them nothing but SELECT.
 *
 * @example
 * const { ok, tables } = await verifyCatalog({ catalog: "catalog.duckdb", workgroup: "analytics" });
 */
export async function verifyCatalog(options: VerifyOptions): Promise<VerifyReport> {
  checkOptions(options);
  options.signal?.throwIfAborted();
  return withBuiltCatalog(options, async (catalog) => {
    // The build's region, profile and sources hold unless the caller gives others.
    const { builtWith } = catalog.stored;
    const { tables: _tables, ...given } = options;
    const settings = builtWith ? replayOptions(builtWith, given) : given;
    const remote = options.trino === undefined ? await openAthena(settings) : openTrino(options);
    const session = await openSession({ ...settings, cache: false });
    try {
      return await verifyWith({ catalog, remote, session }, options);
    } finally {
      session.close();
      remote.close();
    }
  });
}

function checkOptions({ maxScan = 0, partitions = 1, trino, workgroup, outputLocation }: VerifyOptions): void {
  if (!(maxScan >= 0)) throw new UsageError(`maxScan is ${maxScan}; give a number of bytes.`);
  if (!Number.isSafeInteger(partitions) || partitions < 1) {
    throw new UsageError(`partitions is ${partitions}; give a whole number of at least 1.`);
  }
  if (trino !== undefined && (workgroup ?? outputLocation) !== undefined) {
    throw new UsageError("--workgroup and --output-location concern Athena; leave them out with --trino.");
  }
}

async function verifyWith(
  opened: { catalog: BuiltCatalog; remote: Remote; session: Comparison["session"] },
  options: VerifyOptions,
): Promise<VerifyReport> {
  const { catalog, remote, session } = opened;
  const { maxScan = DEFAULT_MAX_SCAN, dryRun, signal } = options;
  const startedAt = Date.now();
  const { subjects, others } = await chooseSubjects(catalog.stored, options);
  const { fitting, overLimit } = splitAtLimit(subjects, maxScan);
  const scanOf = (queries: readonly number[]): Scan => ({
    bytes: queries.reduce((total, bytes) => total + bytes, 0),
    cost: remote.name === "Athena" ? athenaCost(queries) : undefined,
  });
  const plan: VerifyPlan = {
    engine: remote.name,
    tables: fitting.filter(({ kind }) => kind === "table").length,
    views: fitting.filter(({ kind }) => kind === "view").length,
    ...scanOf(fitting.flatMap(({ slices }) => [...Array(QUERIES_FOR_COLUMNS).fill(0), ...slices.map((s) => s.bytes)])),
    maxScan,
    overLimit: overLimit.map(({ local }) => local.join(".")),
  };
  options.onPlan?.(plan);

  const budget = new ScanBudget(remote, maxScan, signal);
  const comparison = { ...opened, budget, aws: session.aws, startedAt, signal };
  const compared = dryRun ? [] : await compareAll(fitting, comparison, options);
  const tooLarge = overLimit.map(({ local, kind }) =>
    notCompared(local.join("."), kind, "unverified", "its files do not fit under --max-scan; raise that."),
  );
  const tables = [...compared, ...tooLarge, ...others].sort((a, b) => comparePaths(a.name, b.name));
  return {
    ok: compared.length > 0 && tables.every(({ status }) => status === "same" || status === "skipped"),
    catalog: options.catalog,
    builtAt: catalog.stored.builtAt,
    verifiedAt: startedAt,
    plan,
    scanned: scanOf(budget.scans),
    tables,
  };
}

function splitAtLimit(subjects: readonly Subject[], limit: number) {
  const fitting: Subject[] = [];
  const overLimit: Subject[] = [];
  let left = limit;
  for (const subject of subjects) {
    const bytes = totalBytes(subject.slices);
    (bytes <= left ? fitting : overLimit).push(subject);
    if (bytes <= left) left -= bytes;
  }
  return { fitting, overLimit };
}

async function compareAll(subjects: readonly Subject[], comparison: Comparison, { onTable, signal }: VerifyOptions) {
  if (subjects.length === 0) return [];
  // What would fail every table, such as a wrong workgroup, is then one error.
  await comparison.budget.run(sql`SELECT 'glue-duckdb verify'`, 0);
  async function compareOne(subject: Subject): Promise<VerifiedTable> {
    signal?.throwIfAborted();
    const table = await compare(subject, comparison);
    signal?.throwIfAborted();
    onTable?.(table);
    return table;
  }
  // Every comparison must have stopped its queries before an error closes the clients.
  return pMap(subjects, compareOne, { concurrency: SUBJECTS_AT_ONCE, stopOnError: false }).catch((errors) => {
    throw signal?.aborted ? signal.reason : errors.errors[0];
  });
}
