import { createReadStream } from "node:fs";
import { open } from "node:fs/promises";
import { join } from "node:path";
import type { DuckDBConnection } from "@duckdb/node-api";
import { openSession, type Session } from "../discover/session.ts";
import { withEngine } from "../duckdb/engine.ts";
import { closingStatements } from "../emit/catalog/listing-tables.ts";
import { checkProxy } from "../emit/options.ts";
import { CatalogError, messageOf, UsageError } from "../model/errors.ts";
import { holdsAwsKeys } from "../model/location.ts";
import { type OutputFormat, openDraft } from "./draft.ts";
import type { OpenFile } from "./existing-file.ts";
import { type FillOptions, fillDraft } from "./fill.ts";
import { openLocalOutput } from "./outputs/local-output.ts";
import { type Output, temporaryWorkspace } from "./outputs/output.ts";
import { type BuildReport, changesOf } from "./report.ts";
import { Writer } from "./writer.ts";

export interface BuildOptions extends FillOptions {
  /** A local path or `s3://bucket/key`. */
  readonly out: string;
  /** A DuckDB database, which is the default, or a script for `duckdb -init`. */
  readonly format?: OutputFormat;
  /** Make `out` a link into a folder of versions, so that busy readers see each new build. Rebuilds keep to it. */
  readonly versioned?: boolean;
  /** Report what would be built, and write nothing. */
  readonly dryRun?: boolean;
}

type Settings = Omit<BuildOptions, "out">;

/**
 * Builds or rebuilds a catalog. The output is replaced whole or not at all: when this throws, it is untouched. A table
 * that fails keeps its last good version, and is among the report's `problems`.
 *
 * @example
 * const { tables, problems, changes } = await buildCatalog({ out: "catalog.duckdb", include: ["^sales$"] });
 */
export function buildCatalog(options: BuildOptions): Promise<BuildReport> {
  return build(options.out, options, async (session) => {
    const { out, versioned } = options;
    if (holdsAwsKeys(out)) throw new UsageError("--out holds AWS keys; take them out, leaving s3://bucket/key.");
    if (!/^[a-z][a-z0-9]*:\/\//i.test(out)) return openLocalOutput(out, options);
    if (versioned) throw new UsageError("--versioned makes a symbolic link, so --out must be a local path.");
    return (await import("./outputs/s3-output.ts")).openS3Output(out, session, options.dryRun);
  });
}

/** Builds the script and hands it over once it is whole. There is no earlier output to keep anything from. */
export function streamScript(
  options: Settings,
  write: (chunks: AsyncIterable<string>) => Promise<void>,
): Promise<BuildReport> {
  const label = "the script";
  return build(label, { ...options, format: "sql" }, async () => ({
    ...temporaryWorkspace(),
    label,
    fileName: "",
    existing: undefined,
    publish: (staged) => write(createReadStream(staged, "utf8")),
  }));
}

async function build(
  label: string,
  options: Settings,
  openOutput: (session: Session) => Promise<Output>,
): Promise<BuildReport> {
  checkProxy(options.proxy);
  const session = await openSession({
    ...options,
    cache: options.dryRun && options.cache !== false ? "read-only" : options.cache,
  });
  let output: Output | undefined;
  let existing: OpenFile | undefined;
  try {
    const opened = await openOutput(session);
    output = opened;
    existing = opened.existing && { ...opened.existing, handle: await open(opened.existing.path) };
    // An empty file, such as one from mktemp, holds nothing to lose.
    const file = (await existing?.handle.stat())?.size ? existing : undefined;
    // Each checkpoint writes every view and macro again, so DuckDB is kept from making any before the end.
    const settings = { checkpoint_threshold: "1TB", temp_directory: join(opened.folder, "spill") };
    return await withEngine((connection) => buildWith(connection, session, opened, file, options), settings);
  } catch (error) {
    options.signal?.throwIfAborted();
    throw explainDiskError(error, label);
  } finally {
    session.close();
    await existing?.handle.close();
    output?.close();
  }
}

async function buildWith(
  connection: DuckDBConnection,
  session: Session,
  output: Output,
  existing: OpenFile | undefined,
  options: Settings,
): Promise<BuildReport> {
  const { format = "duckdb", dryRun = false, onProgress, signal } = options;
  const writer = new Writer(connection, { ...options, onStatement: (sql) => onProgress?.({ kind: "statement", sql }) });
  const warn = (message: string) => onProgress?.({ kind: "warning", message });
  const interrupt = () => void writer.stop();
  signal?.addEventListener("abort", interrupt);
  try {
    const draft = await openDraft(format, { connection, writer, output, existing, warn });
    const filled = await fillDraft({ session, writer, draft, format, fileName: output.fileName }, options);
    await writer.run(closingStatements(filled, options));
    const changes = await changesOf(connection, draft, filled.tables);
    const staged = await draft.finish(filled, options);
    signal?.throwIfAborted();
    if (!dryRun) await output.publish(staged);
    const { builtAt, summaries, problems } = filled;
    return { out: output.label, written: !dryRun, builtAt, tables: summaries, problems, changes };
  } finally {
    signal?.removeEventListener("abort", interrupt);
    await writer.stop();
  }
}

/** Node, DuckDB and SQLite each have their own way to say that a file cannot be written. */
function explainDiskError(cause: unknown, label: string): unknown {
  if (!(cause instanceof Error) || cause instanceof CatalogError) return cause;
  const fromDuckDB = /\b(IO|FATAL|TransactionContext|Out of Memory) Error:/.test(cause.message);
  if (!fromDuckDB && !("syscall" in cause) && cause.name !== "SqliteError") return cause;
  return new CatalogError(
    "cannot-write",
    `Cannot build ${label}; check the free space and memory, and that its folder is writable. ${messageOf(cause)}`,
    { cause },
  );
}
