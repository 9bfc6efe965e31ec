import { lstatSync, mkdirSync, readdirSync, readlinkSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";

const VERSION_NAME = /^\d{8}T\d{6}\.\d{3}Z$/;

const versionsOf = (link: string) => `${link}.versions`;

/** The version that `link` points to, if it is one of our links. */
export function currentVersion(link: string): string | undefined {
  if (!lstatSync(link, { throwIfNoEntry: false })?.isSymbolicLink()) return undefined;
  const folder = dirname(resolve(dirname(link), readlinkSync(link)));
  return dirname(folder) === versionsOf(link) && VERSION_NAME.test(basename(folder)) ? basename(folder) : undefined;
}

/**
 * Moves the staged file into a new version's folder, and gives its path and a link that is ready to be renamed over
 * `link`. DuckDB names a database after the link's target, so the version is in the folder's name.
 */
export function stageVersion(staged: string, link: string, stagedLink: string): string {
  const version = new Date().toISOString().replace(/[-:]/g, "");
  const target = join(basename(versionsOf(link)), version, basename(link));
  const file = join(dirname(link), target);
  mkdirSync(dirname(file), { recursive: true });
  renameSync(staged, file);
  symlinkSync(target, stagedLink);
  return file;
}

/** Keeps the current version and `previous`, which a reader may have resolved and not yet opened. */
export function removeOldVersions(link: string, previous: string | undefined): void {
  const kept = [currentVersion(link), previous];
  for (const version of readdirSync(versionsOf(link))) {
    if (!VERSION_NAME.test(version) || kept.includes(version)) continue;
    rmSync(join(versionsOf(link), version), { recursive: true, force: true });
  }
}
