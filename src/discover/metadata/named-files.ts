import { CatalogError } from "../../model/errors.ts";
import { folderOf, isS3, normaliseLocation } from "../../model/location.ts";
import { comparePaths, sharedStart } from "../../model/path-order.ts";
import type { DataFile, Partition } from "../../model/snapshot.ts";

export interface NamedFile extends Omit<DataFile, "name"> {
  readonly path: string;
}

/** The path that a log or manifest in `folder` means by `named`. One in S3 must never lead to our own files. */
export function pathNamedIn(folder: string, named: string): string {
  if (!/^([a-z][a-z\d+.-]*:)?\//i.test(named)) return isS3(folder) ? folder + named : normaliseLocation(folder + named);
  const path = normaliseLocation(named);
  if (isS3(path) || !isS3(folder)) return path;
  throw new CatalogError("not-s3", `${folder} names the file ${named}, which is not in S3; write the table anew.`);
}

/** Files from anywhere, as a partition holds them: the folder that they share, and the rest of each path. */
export function underOnePrefix(named: readonly NamedFile[]): Pick<Partition, "prefix" | "files"> {
  const sorted = named.toSorted((a, b) => comparePaths(a.path, b.path));
  const [first = "", last = ""] = [sorted[0]?.path, sorted.at(-1)?.path];
  const folder = folderOf(sharedStart(first, last));
  const prefix = folder === "s3://" ? "" : folder;
  const files = sorted.map(
    ({ path, size, modified, bounds, deleted, etag }): DataFile => ({
      name: path.slice(prefix.length),
      size,
      modified,
      ...(bounds && Object.keys(bounds).length > 0 && { bounds }),
      ...(deleted && { deleted }),
      ...(etag !== undefined && { etag }),
    }),
  );
  return { prefix, files };
}
