import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { takeLock } from "./lock.ts";
import { OutputTakenError, type RunKind } from "./turns.ts";

/** What stands at the output now, as local files. */
export interface ExistingFile {
  readonly path: string;
  /** DuckDB's write-ahead logs for it. */
  readonly logs: readonly { readonly path: string; readonly suffix: string }[];
}

/** A private folder for files in the making. */
export interface Workspace {
  readonly folder: string;
  /** Removes the folder, and lets the next run in. */
  close(): void;
}

/** Where a catalog goes. */
export interface Output extends Workspace {
  /** As the user gave it. */
  readonly label: string;
  /** Its absolute local path or `s3://bucket/key`. Absent where it is only streamed. */
  readonly location?: string;
  /** The name of the file that DuckDB will open. */
  readonly fileName: string;
  readonly existing: ExistingFile | undefined;
  /** Puts the finished file in place, whole or not at all. */
  publish(staged: string): Promise<void>;
}

const removeFolder = (folder: string) => rmSync(folder, { recursive: true, force: true });

/** The hidden file or folder `.NAME.suffix` beside a path. */
function hiddenBeside(path: string, suffix: string): string {
  return join(dirname(path), `.${basename(path)}.${suffix}`);
}

/** Locks `path` against other runs. `recover` sees what a dead run left in the folder before that is cleared. */
export async function lockedWorkspace(
  path: string,
  { out, run }: { readonly out: string; readonly run?: RunKind },
  recover?: (folder: string) => void,
): Promise<Workspace> {
  const folder = hiddenBeside(path, "building");
  // Shows that the lock is a build's. In the moment before it is written, a build that comes next tries once more.
  const buildMarker = join(folder, "is-build");
  const release = await takeLock(hiddenBeside(path, "lock"));
  if (!release) throw new OutputTakenError("locked", out, existsSync(buildMarker) ? "build" : "refresh");
  const clear = () => {
    recover?.(folder);
    removeFolder(folder);
  };
  try {
    clear();
    mkdirSync(folder, { mode: 0o700 });
    if (run !== "refresh") writeFileSync(buildMarker, "");
  } catch (error) {
    release();
    throw error;
  }
  return {
    folder,
    close() {
      try {
        clear();
      } finally {
        release();
      }
    },
  };
}

/** For a run that replaces nothing, and so needs no lock. */
export function temporaryWorkspace(): Workspace {
  const folder = mkdtempSync(join(tmpdir(), "glue-duckdb-"));
  return { folder, close: () => removeFolder(folder) };
}
