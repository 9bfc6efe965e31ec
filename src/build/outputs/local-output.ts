import * as fs from "node:fs";
import { basename, dirname, join, resolve, sep } from "node:path";
import { CatalogError, messageOf } from "../../model/errors.ts";
import { normaliseLocation } from "../../model/location.ts";
import type { OutputRequest } from "../open-output.ts";
import { type ExistingFile, lockedWorkspace, type Output, temporaryWorkspace } from "./output.ts";
import { assertNoOwnWriter } from "./own-writer.ts";
import { OutputTakenError } from "./turns.ts";
import { currentVersion, removeOldVersions, stageVersion } from "./versions.ts";

const LOG_SUFFIXES = [".wal", ".wal.checkpoint", ".wal.recovery"];
const MOST_LINKS = 40;

/** In the workspace: what is about to be renamed over the output, and the old logs while that happens. */
const INCOMING = "incoming";
const logAside = (folder: string, index: number) => join(folder, `log-${index}`);

export async function openLocalOutput(options: OutputRequest): Promise<Output> {
  const { out, versioned, dryRun, onProgress } = options;
  const path = followLinks(resolve(out));
  if (options.format !== "sql") assertDuckDBCanOpen(path);
  assertReplaceable(path, out);
  assertNoOwnWriter(path, out);
  // DuckDB 1.4 keeps the log beside the link that it opened, and later versions beside the link's target.
  const logPaths = () =>
    [fs.existsSync(path) ? fs.realpathSync(path) : path, path, resolve(out)].flatMap((file) =>
      LOG_SUFFIXES.map((suffix) => ({ path: file + suffix, suffix })),
    );
  if (!dryRun) fs.mkdirSync(dirname(path), { recursive: true });
  const workspace = dryRun
    ? temporaryWorkspace()
    : await lockedWorkspace(path, options, (folder) => restoreLogs(folder, logPaths()));
  const state = () => [path, ...logPaths().map((log) => log.path)].map(stampOf).join();
  const stateAtStart = state();
  const logs = logPaths().filter((log) => fs.existsSync(log.path));
  const old = fs.statSync(path, { throwIfNoEntry: false });
  const existing = old && { path: fs.realpathSync(path), logs };

  async function publish(staged: string): Promise<void> {
    if (old) copyPermissions(old, staged);
    sync(staged);
    assertNoOwnWriter(path, out);
    if (state() !== stateAtStart) throw new OutputTakenError("output-changed", out);
    const previous = currentVersion(path);
    const linked = versioned || previous !== undefined;
    const incoming = join(workspace.folder, INCOMING);
    if (linked) {
      const file = stageVersion(staged, path, incoming);
      if (previous && existing) copyPermissions(fs.statSync(dirname(existing.path)), dirname(file));
      for (const folder of [dirname(file), dirname(dirname(file))]) sync(folder);
    } else fs.renameSync(staged, incoming);
    logPaths().forEach((log, index) => {
      if (fs.existsSync(log.path)) fs.renameSync(log.path, logAside(workspace.folder, index));
    });
    fs.renameSync(incoming, path);
    try {
      sync(dirname(path));
      if (linked) removeOldVersions(path, previous);
    } catch (error) {
      onProgress?.({ kind: "warning", message: `${out} was written, but tidying up failed: ${messageOf(error)}` });
    }
  }

  return { ...workspace, label: out, location: normaliseLocation(path), fileName: basename(path), existing, publish };
}

/** A user's own link is written through, even a dangling one. A link to our versions is itself what gets replaced. */
function followLinks(start: string): string {
  let path = start;
  for (let hops = 0; hops < MOST_LINKS; hops++) {
    if (fs.existsSync(dirname(path))) path = join(fs.realpathSync(dirname(path)), basename(path));
    if (!fs.lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() || currentVersion(path)) return path;
    path = resolve(dirname(path), fs.readlinkSync(path));
  }
  throw new CatalogError("bad-output", `${start} is a loop of symbolic links; give --out another path.`);
}

/** DuckDB takes a backslash for a separator on every system, and a `?` for the start of a URL's query. */
function assertDuckDBCanOpen(path: string): void {
  const [character] = /[\\?]/.exec(path.replaceAll(sep, "/")) ?? [];
  if (!character) return;
  throw new CatalogError("bad-output", `DuckDB misreads the ${character} in ${path}; give --out a path without one.`);
}

function assertReplaceable(path: string, out: string): void {
  const stats = fs.statSync(path, { throwIfNoEntry: false });
  const isFolder = out.endsWith("/") || stats?.isDirectory();
  if (!isFolder && (!stats || stats.isFile())) return;
  const what = isFolder ? "a folder" : "not an ordinary file";
  throw new CatalogError("bad-output", `${out} is ${what}; give --out the name of a file.`);
}

/** The logs go aside just before the rename. If that never came, they still belong to the file at the output. */
function restoreLogs(folder: string, logs: ExistingFile["logs"]): void {
  if (!fs.lstatSync(join(folder, INCOMING), { throwIfNoEntry: false })) return;
  logs.forEach((log, index) => {
    const aside = logAside(folder, index);
    if (fs.existsSync(aside) && !fs.existsSync(log.path)) fs.renameSync(aside, log.path);
  });
}

function stampOf(path: string): string {
  const stats = fs.statSync(path, { throwIfNoEntry: false });
  return stats ? `${stats.ino}/${stats.size}/${stats.mtimeMs}` : "";
}

export function copyPermissions(old: Pick<fs.Stats, "uid" | "gid" | "mode">, staged: string): void {
  // Only root may give a file away, and others only to a group of their own.
  for (const owner of [old.uid, -1]) {
    try {
      fs.chownSync(staged, owner, old.gid);
      break;
    } catch (error) {
      if (!["EPERM", "EINVAL", "ENOTSUP"].includes((error as NodeJS.ErrnoException).code ?? "")) throw error;
    }
  }
  fs.chmodSync(staged, old.mode);
}

function sync(path: string): void {
  // Windows flushes neither a folder nor a file that is open for reading.
  if (process.platform === "win32") return;
  const descriptor = fs.openSync(path, "r");
  try {
    fs.fsyncSync(descriptor);
  } finally {
    fs.closeSync(descriptor);
  }
}
