import type { Memo } from "../../../cache/cache.ts";
import type { PartitionClock } from "../../../projection/partition-time.ts";
import type { DiscoveryContext, SourceTable } from "../../sources/source.ts";

export interface MetadataContext extends DiscoveryContext {
  readonly memo?: Memo | undefined;
}

export interface ResolvedTable extends SourceTable {
  /** Where hidden keys spell the time of each partition. */
  readonly clock?: PartitionClock;
}

/** Writers put a random UUID into each name. A name without one, such as `v3.metadata.json`, may be used again. */
const UNIQUE_NAME = /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}[^/]*$/i;

/**
 * What `read` learnt from a file of a table format, now or in an earlier run. Such a file is never rewritten, so its
 * path is key enough. `topic` names everything else that the result depends on. The result must be plain JSON.
 */
export async function readOnce<T>(
  { memo }: MetadataContext,
  topic: string,
  path: string,
  read: () => Promise<T>,
): Promise<T> {
  if (!memo || !UNIQUE_NAME.test(path)) return read();
  const key = `${topic}:${path}`;
  const known = memo.get(key);
  if (known !== undefined) return JSON.parse(known);
  const value = await read();
  memo.set(key, JSON.stringify(value));
  return value;
}
