import { isS3, splitS3 } from "../../model/location.ts";
import { comparePaths, indexAfter, sharedLength } from "../../model/path-order.ts";
import type { Partition } from "../../model/snapshot.ts";

/**
 * Gives, for a folder, the partition with files whose prefix shares the longest start with it: listing that start
 * finds both, and least else. It must lie in the same bucket, and under `stem`.
 */
export function anchorFinder(partitions: readonly Partition[]): (folder: string, stem: string) => string | undefined {
  const prefixes = partitions.map(({ prefix }) => prefix).sort(comparePaths);
  return (folder, stem) => {
    const at = indexAfter(prefixes, folder);
    const [before = "", after = ""] = [prefixes[at - 1], prefixes[at]];
    const nearest = sharedLength(after, folder) > sharedLength(before, folder) ? after : before;
    const bucket = isS3(folder) ? `s3://${splitS3(folder).bucket}/` : "/";
    return nearest.startsWith(stem) && nearest.startsWith(bucket) ? nearest : undefined;
  };
}
