import type { Memo } from "./cache.ts";

/** More than a store sends at once, so that it never waits for work; few enough to bound the samples in memory. */
export const READS_AT_ONCE = 256;

/** One version of an object. A snapshot's files have no ETag, so size and time stand in for it. */
export interface ObjectVersion {
  readonly path: string;
  readonly size: number;
  readonly modified: number;
  readonly etag?: string;
}

/** What `read` learnt from this version of the object, now or in an earlier run. The result must be plain JSON. */
export async function memoised<T>(
  memo: Memo | undefined,
  topic: string,
  { path, size, modified, etag }: ObjectVersion,
  read: () => Promise<T>,
): Promise<T> {
  const key = `${topic}:${path}`;
  const stored = memo?.get(key);
  if (stored !== undefined) {
    const known: Omit<ObjectVersion, "path"> & { value: T } = JSON.parse(stored);
    if (known.size === size && (etag === undefined ? known.modified === modified : known.etag === etag)) {
      return known.value;
    }
  }
  const value = await read();
  memo?.set(key, JSON.stringify({ size, modified, etag, value }));
  return value;
}
