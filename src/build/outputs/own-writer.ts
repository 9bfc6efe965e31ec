import { fstatSync, lstatSync, readdirSync, statSync } from "node:fs";
import { CatalogError } from "../../model/errors.ts";

/** Lists this process's open files on Linux and macOS. Each entry's permissions say how the file was opened. */
const DESCRIPTORS = "/dev/fd";
const OWNER_WRITES = 0o200;

/**
 * Refuses a file that this very process has open for writing. DuckDB's lock keeps out other processes only, except on
 * Windows. Call it before opening the file: closing any handle on it would release that writer's lock.
 */
export function assertNoOwnWriter(path: string, label: string): void {
  const file = statSync(path, { throwIfNoEntry: false });
  if (!file || !statSync(DESCRIPTORS, { throwIfNoEntry: false })) return;
  const writes = (descriptor: string) => {
    try {
      const { dev, ino } = fstatSync(Number(descriptor));
      return dev === file.dev && ino === file.ino && lstatSync(`${DESCRIPTORS}/${descriptor}`).mode & OWNER_WRITES;
    } catch {
      // It has been closed since it was listed, as the listing's own descriptor always has.
      return false;
    }
  };
  if (!readdirSync(DESCRIPTORS).some(writes)) return;
  throw new CatalogError(
    "output-in-use",
    `${label} is open for writing in this process, whose work a rebuild would lose; close that DuckDB instance, or open it with access_mode READ_ONLY.`,
  );
}
