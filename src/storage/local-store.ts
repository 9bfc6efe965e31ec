import { createReadStream, type Dirent, existsSync, readdirSync, type Stats, statSync } from "node:fs";
import { buffer } from "node:stream/consumers";
import { setImmediate as nextTurn } from "node:timers/promises";
import pLimit from "p-limit";
import { CatalogError, messageOf } from "../model/errors.ts";
import { folderOf, isS3 } from "../model/location.ts";
import { comparePaths } from "../model/path-order.ts";
import type { ListPage, ListRequest, Store, StoredObject } from "./store.ts";

const PAGE_SIZE = 1000;
const openFiles = pLimit(32);

const codeOf = (error: unknown) => (error as NodeJS.ErrnoException).code ?? "";
const isAbsent = (error: unknown) => ["ENOENT", "ENOTDIR"].includes(codeOf(error));

function explain(error: unknown, path: string): CatalogError {
  const denied = ["EACCES", "EPERM"].includes(codeOf(error));
  const code = isAbsent(error) ? "not-found" : denied ? "access-denied" : "unreadable";
  return new CatalogError(code, `Cannot read ${path} (${messageOf(error)}). Check the path and its permissions.`, {
    cause: error,
  });
}

/** A folder's entries in S3's order, folders with their last slash. Links are followed; a broken one is an error. */
function entriesOf(folder: string, prefix: string): string[] {
  let entries: Dirent[];
  try {
    entries = readdirSync(folder, { withFileTypes: true });
  } catch (error) {
    if (isAbsent(error)) return [];
    throw error;
  }
  const paths: string[] = [];
  for (const entry of entries) {
    const path = folder + entry.name;
    if (!path.startsWith(prefix)) continue;
    const kind = entry.isSymbolicLink() ? statSync(path) : entry;
    if (kind.isDirectory()) paths.push(`${path}/`);
    else if (kind.isFile()) paths.push(path);
  }
  return paths.sort(comparePaths);
}

function objectOf(path: string, { size, mtimeMs, ino }: Stats): StoredObject {
  return { path, size, modified: Math.floor(mtimeMs), etag: `${ino}-${size}-${mtimeMs}` };
}

/** Synchronous calls are several times quicker here than the thread pool. */
function* walk(folder: string, request: ListRequest): Generator<StoredObject | string> {
  const { prefix, after = "", shallow } = request;
  for (const path of entriesOf(folder, prefix)) {
    const ahead = comparePaths(path, after) > 0;
    if (!path.endsWith("/")) {
      const stats = ahead && statSync(path, { throwIfNoEntry: false });
      if (stats) yield objectOf(path, stats);
    } else if (shallow) {
      if (ahead) yield path;
    } else if (ahead || after.startsWith(path)) {
      yield* walk(path, request);
    }
  }
}

async function pageOf(entries: Iterator<StoredObject | string>, prefix: string): Promise<ListPage> {
  await nextTurn();
  const objects: StoredObject[] = [];
  const folders: string[] = [];
  try {
    while (objects.length + folders.length < PAGE_SIZE) {
      const { done, value } = entries.next();
      if (done) return { objects, folders };
      if (typeof value === "string") folders.push(value);
      else objects.push(value);
    }
  } catch (error) {
    throw explain(error, prefix);
  }
  return { objects, folders, next: () => pageOf(entries, prefix) };
}

/** Local folders, made to behave as a bucket does: a folder that is not there holds nothing. */
export const localStore: Store = {
  list: (request) => pageOf(walk(folderOf(request.prefix), request), request.prefix),
  read: (path, range) =>
    openFiles(async () => {
      if (range && range.end <= range.start) return new Uint8Array();
      try {
        // A copy, since a small Buffer shares its memory with others.
        return new Uint8Array(await buffer(createReadStream(path, range && { ...range, end: range.end - 1 })));
      } catch (error) {
        throw explain(error, path);
      }
    }),
  bucketOf: async () => undefined,
};

/** A missing folder is a wrong path or an absent disk far more often than an empty table. */
export function assertLocalExists(location: string): void {
  if (isS3(location) || existsSync(location)) return;
  throw new CatalogError("not-found", `${location} does not exist. Correct the location, or create the folder.`);
}
