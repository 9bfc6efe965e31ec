import type { Bucket } from "../model/snapshot.ts";

export interface StoredObject {
  /** The whole path: `s3://bucket/key`, or an absolute local path. */
  readonly path: string;
  readonly size: number;
  /** Epoch milliseconds. */
  readonly modified: number;
  /** Changes whenever the contents do. */
  readonly etag: string;
  /** Set for GLACIER and DEEP_ARCHIVE objects. */
  readonly archive?: "frozen" | "restored";
}

export interface ListRequest {
  readonly prefix: string;
  /** Only paths that sort after this one, by UTF-8 bytes. */
  readonly after?: string;
  /** Roll everything below the next slash up into `folders`. */
  readonly shallow?: boolean;
}

export interface ListPage {
  /** The caller's own, to keep or to empty. */
  readonly objects: StoredObject[];
  readonly folders: readonly string[];
  /** Fetches the page after this one. Absent on the last page. */
  readonly next?: () => Promise<ListPage>;
}

/** Bytes from `start` up to but not including `end`. */
export interface ByteRange {
  readonly start: number;
  readonly end: number;
}

/** S3 or local folders. A store bounds its own concurrency, so callers may ask for much at once. */
export interface Store {
  list(request: ListRequest): Promise<ListPage>;
  read(path: string, range?: ByteRange): Promise<Uint8Array>;
  /** How DuckDB reaches this path; nothing for a local one. `formerRegion`, from an earlier run, saves a request. */
  bucketOf(path: string, formerRegion?: string): Promise<Bucket | undefined>;
}

/** A store, with the limits and callbacks of the run that lists it. */
export interface ListingContext {
  readonly store: Store;
  /** The most files that one table may have. */
  readonly maxFiles: number;
  readonly signal?: AbortSignal;
  /** Told how many more files were found. */
  readonly onFiles?: (count: number) => void;
}
