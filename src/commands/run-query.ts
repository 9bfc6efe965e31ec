import type { DuckDBConnection } from "@duckdb/node-api";
import type { Sql } from "../duckdb/sql.ts";
import { UsageError } from "../model/errors.ts";
import { isLive } from "../model/formats.ts";
import type { OnProgress } from "../model/progress.ts";
import { countBytes, countFiles } from "../model/snapshot.ts";
import { guardFormula } from "../query/csv-formulas.ts";
import type { Read } from "../query/prune/prune.ts";
import { csvChunks, jsonChunks, textRows } from "../query/results.ts";
import { scriptOf } from "../query/rewrite.ts";
import { openRewriter, type Rewriter, type RewriterOptions } from "../query/rewriter.ts";
import { runQuery } from "../query/run-query.ts";
import type { Invocation } from "./command.ts";
import { formatBytes, formatCount, formatDuration, formatTable, writeNote, writeOut } from "./print.ts";
import { withProgress } from "./progress.ts";
import type { resultFlags } from "./query.ts";
import type { queryFlags } from "./query-flags.ts";
import { discoverOptionsOf } from "./source-flags.ts";

const MOST_TABLE_ROWS = 1000;
/** One query's tables and listings, all of which it needs at once. */
const MOST_ENTRIES = 10_000;

export function printScript(invocation: Invocation<typeof queryFlags>): Promise<number> {
  return withRewriter(invocation, { portable: true }, async (rewriter) => {
    const { timeZone, proxy } = invocation.flags;
    await writeOut(scriptOf(await rewriter.rewrite(invocation.argument), { timeZone, proxy }));
  });
}

export function printResult(invocation: Invocation<typeof queryFlags & typeof resultFlags>): Promise<number> {
  const { json, csv, exact } = invocation.flags;
  if (json && csv) throw new UsageError("--json and --csv are two forms of one result; give one of them.");
  if (exact && !csv) throw new UsageError("--exact concerns CSV; add --csv. The other forms never change a value.");
  const format = json ? jsonChunks : csv ? (exact ? csvChunks : guardedCsvChunks) : tableChunks;
  const onRetry = () => writeNote("A listed file has gone; listing again.");
  return withRewriter(invocation, { portable: false }, (rewriter, options) =>
    writeOut(runQuery(invocation.argument, rewriter, { ...options, format, onRetry })),
  );
}

/** Runs `use` with a rewriter whose `rewrite` shows progress while it lists, and then says what will be read. */
async function withRewriter(
  invocation: Invocation<typeof queryFlags>,
  { portable }: { portable: boolean },
  use: (rewriter: Rewriter, options: RewriterOptions) => Promise<void>,
): Promise<number> {
  const { maxAge, ...flags } = invocation.flags;
  let showProgress: OnProgress = (event) => event.kind === "warning" && writeNote(event.message);
  const options: RewriterOptions = {
    ...discoverOptionsOf(invocation),
    ...flags,
    portable,
    onProgress: (e) => showProgress(e),
  };
  const rewriter = await openRewriter(options, { maxEntries: MOST_ENTRIES, metadata: maxAge, listing: maxAge });
  async function rewrite(source: string) {
    const started = Date.now();
    const rewritten = await withProgress((onProgress) => {
      showProgress = onProgress;
      return rewriter.rewrite(source);
    });
    writeNote(...describeReads(rewritten.reads, started));
    return rewritten;
  }
  try {
    await use({ ...rewriter, rewrite }, options);
    return 0;
  } finally {
    await rewriter.close();
  }
}

function describeReads(reads: readonly Read[], started: number): string[] {
  const lines = reads.flatMap(({ listing: { definition, listedAt, notes }, kept }) => {
    const table = `${definition.database}.${definition.name}`;
    const size = isLive(definition.format)
      ? "files found by DuckDB"
      : `${formatCount(countFiles(kept), "file")} (${formatBytes(countBytes(kept))})`;
    const age =
      listedAt < started ? `${formatDuration(Date.now() - listedAt)} ago (--max-age 0 lists afresh)` : "just now";
    return [`${table}: ${size}, listed ${age}`, ...notes.map((note) => `${table}: ${note.message}`)];
  });
  return [...new Set(lines)];
}

async function* guardedCsvChunks(connection: DuckDBConnection, query: Sql): AsyncGenerator<string> {
  let count = 0;
  yield* csvChunks(connection, query, (cell) => {
    const guarded = guardFormula(cell);
    if (guarded !== cell) count++;
    return guarded;
  });
  if (count === 0) return;
  writeNote(`Put ' before ${formatCount(count, "cell")} that a spreadsheet would run; --exact leaves text as it is.`);
}

async function* tableChunks(connection: DuckDBConnection, query: Sql): AsyncGenerator<string> {
  const { names, batches } = await textRows(connection, query);
  const rows: (readonly (string | null)[])[] = [];
  for await (const batch of batches) {
    rows.push(...batch);
    if (rows.length > MOST_TABLE_ROWS) break;
  }
  const shown = rows.slice(0, MOST_TABLE_ROWS);
  const right = [...names.keys()].filter((column) => shown.every((row) => /^-?[\d.]+$/.test(row[column] ?? "0")));
  yield formatTable(
    names,
    shown.map((row) => row.map((cell) => cell ?? "NULL")),
    { right },
  );
  if (rows.length > shown.length)
    yield `(The first ${formatCount(shown.length)} rows; --csv and --json give them all.)\n`;
}
