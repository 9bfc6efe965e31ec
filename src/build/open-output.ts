import { openSession, type Session, type SessionOptions } from "../discover/session.ts";
import { usesGlue } from "../discover/sources/source-kinds.ts";
import { CatalogError, messageOf, UsageError } from "../model/errors.ts";
import { holdsAwsKeys } from "../model/location.ts";
import { attachExisting, type Existing, type OpenFile, type OutputFormat, openFile } from "./existing-file.ts";
import { type Connections, withBuildEngine } from "./open-engine.ts";
import { openLocalOutput } from "./outputs/local-output.ts";
import type { Output } from "./outputs/output.ts";
import type { RunKind, TurnOptions } from "./outputs/turns.ts";

export interface OutputOptions extends SessionOptions, Pick<TurnOptions, "waitTimeout"> {
  /** A local path or `s3://bucket/key`. */
  readonly out: string;
  /** A DuckDB database, which is the default, or a script for `duckdb -init`. */
  readonly format?: OutputFormat;
  /** Make `out` a link into a folder of versions, so that busy readers see each new build. Rebuilds keep to it. */
  readonly versioned?: boolean;
  /** Report what would be built, and write nothing. */
  readonly dryRun?: boolean;
}

export interface OutputRequest extends OutputOptions {
  /** The default is `build`. */
  readonly run?: RunKind;
}

export interface OpenOutput extends Connections {
  readonly session: Session;
  readonly output: Output;
  readonly existing: Existing | undefined;
}

/** A session whose cache a dry run leaves as it is. */
export function sessionFor(options: Omit<OutputOptions, "out">): Promise<Session> {
  return openSession({ ...options, cache: options.dryRun && options.cache !== false ? "read-only" : options.cache });
}

async function outputAt(options: OutputRequest, session: Session): Promise<Output> {
  const { out, versioned } = options;
  if (holdsAwsKeys(out)) throw new UsageError("--out holds AWS keys; take them out, leaving s3://bucket/key.");
  if (!/^[a-z][a-z0-9]*:\/\//i.test(out)) return openLocalOutput(options);
  if (versioned) throw new UsageError("--versioned makes a symbolic link, so --out must be a local path.");
  return (await import("./outputs/s3-output.ts")).openS3Output(out, session, options.dryRun, options.run);
}

/** Locks the output, unless this is a dry run, and attaches what stands there, for as long as `use` runs. */
export async function withOutput<T>(
  options: OutputRequest,
  use: (opened: OpenOutput) => Promise<T>,
  openOutput: (options: OutputRequest, session: Session) => Promise<Output> = outputAt,
): Promise<T> {
  const warn = (message: string) => options.onProgress?.({ kind: "warning", message });
  const session = await sessionFor(options);
  let output: Output | undefined;
  let file: OpenFile | undefined;
  try {
    const opened = await openOutput(options, session);
    output = opened;
    file = opened.existing && (await openFile(opened.existing));
    // An empty file, such as one from mktemp, holds nothing to lose.
    const filled = (await file?.handle.stat())?.size ? file : undefined;
    // Glue's client loads while DuckDB starts on another thread. The first request reports one that cannot be made.
    if (options.run !== "refresh" && usesGlue(options)) session.aws.glue().catch(() => {});
    return await withBuildEngine(opened.folder, async ({ connection, connect }) => {
      const existing = filled && (await attachExisting(connection, filled, opened, { format: options.format, warn }));
      return use({ connection, connect, session, output: opened, existing });
    });
  } catch (error) {
    options.signal?.throwIfAborted();
    throw explainDiskError(error, options.out);
  } finally {
    session.close();
    await file?.close();
    output?.close();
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
