import { CatalogError } from "../../../model/errors.ts";
import { listObjects } from "../../../storage/scan/list-objects.ts";
import type { StoredObject } from "../../../storage/store.ts";
import type { DiscoveryContext } from "../../sources/source.ts";

/** The log files that make up a Delta table's latest version. */
export interface LogSegment {
  /** Those after the checkpoint, newest first. */
  readonly commits: readonly StoredObject[];
  /** Every part of the latest whole checkpoint. Empty if there is none. */
  readonly checkpoint: readonly StoredObject[];
}

const MAX_LOG_FILES = 2_000_000;
const COMMIT = /^(\d{20})\.json$/;
const CHECKPOINT = /^(\d{20})\.checkpoint(?:\.parquet|\.\d{10}\.(\d{10})\.parquet|\.[\da-f-]{36}\.(?:json|parquet))$/i;

/** `folder` is the table's `_delta_log/`. */
export async function findLogSegment(folder: string, context: DiscoveryContext): Promise<LogSegment> {
  const commits = new Map<number, StoredObject>();
  const parts = new Map<string, StoredObject[]>();
  let checkpoint = { version: -1, parts: [] as StoredObject[] };
  let latest = -1;

  // Log files are no data files, so they count towards neither the progress nor the table's limit.
  for (const object of await listObjects(folder, { ...context, onFiles: undefined, maxFiles: MAX_LOG_FILES })) {
    const name = object.path.slice(folder.length);
    const match = COMMIT.exec(name) ?? CHECKPOINT.exec(name);
    if (!match) continue;
    const [version, count] = [Number(match[1]), Number(match[2] ?? 1)];
    latest = Math.max(latest, version);
    if (COMMIT.test(name)) commits.set(version, object);
    // A writer that died leaves a checkpoint with an empty or a missing part.
    else if (object.size > 0) {
      const id = match[2] ? `${version}/${count}` : name;
      const found = parts.get(id) ?? [];
      parts.set(id, found);
      if (found.push(object) === count && version > checkpoint.version) checkpoint = { version, parts: found };
    }
  }
  if (latest < 0) {
    throw new CatalogError("no-delta-log", `${folder} holds no Delta commit; check the table's location.`);
  }

  const newer: StoredObject[] = [];
  for (let version = latest; version > checkpoint.version; version--) {
    const commit = commits.get(version);
    if (!commit) {
      throw new CatalogError(
        "delta-log-gap",
        `${folder} lacks version ${version}, and no whole checkpoint covers it; restore that commit.`,
      );
    }
    newer.push(commit);
  }
  return { commits: newer, checkpoint: checkpoint.parts };
}
