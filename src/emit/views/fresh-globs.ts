// S3 lists by the text before a glob's first wildcard, and DuckDB lists one glob after another. So a branch's folders
// share a glob wherever that lists little else.
import type { FreshFolder } from "../../model/fresh.ts";
import { groupBy } from "../../model/group-by.ts";
import { isS3, splitS3 } from "../../model/location.ts";
import { comparePaths, firstIndex, LAST_CHARACTER, sharedStart } from "../../model/path-order.ts";
import type { Partition } from "../../model/snapshot.ts";
import { escapeGlob } from "./file-list.ts";

/** Listing this many more objects takes about as long as one more request. */
const OBJECTS_PER_REQUEST = 400;

/** What must be listed to reach a folder and be sure of a match. */
const reachOf = ({ prefix, anchor }: FreshFolder) => sharedStart(prefix, anchor ?? prefix);

/** Gives globs that match every file in these folders, and no file twice. Each matched a file at the build. */
export function globMaker(partitions: readonly Partition[], root: string) {
  const filesUnder = fileCounter(partitions);
  const mayList = (start: string) =>
    start.startsWith(root) && (!isS3(start) || start.length > `s3://${splitS3(start).bucket}`.length);

  return function globsOf(folders: readonly FreshFolder[]): string[] {
    const reaches = folders.map(reachOf);
    const start = reaches.reduce(sharedStart);
    const parts = [...groupBy(folders, (folder) => reachOf(folder).codePointAt(start.length)).values()];
    const own = [...new Set(reaches)].reduce((cost, reach) => cost + filesUnder(reach) + OBJECTS_PER_REQUEST, 0);
    const isCheaper = mayList(start) && filesUnder(start) + OBJECTS_PER_REQUEST <= own;
    if (!isCheaper && !reaches.includes(start)) return parts.flatMap(globsOf);
    const rests = folders.flatMap(({ prefix, anchor }) => [prefix, anchor ?? prefix]);
    return [`${escapeGlob(start)}${patternOf(rests.map((rest) => rest.slice(start.length)))}**`];
  };
}

/** A glob for at least these ends of folders, and few others: `0[89]/` for `08/` and `09/`. */
function patternOf(ends: readonly string[]): string {
  const levels = ends.map((end) => end.split("/").slice(0, -1));
  const depth = levels.reduce((least, { length }) => Math.min(least, length), Infinity);
  return Array.from(
    { length: depth },
    (_, level) => `${namePattern(levels.map((names) => names[level] as string))}/`,
  ).join("");
}

function namePattern(names: readonly string[]): string {
  const [first = "", ...others] = new Set(names);
  if (others.length === 0) return escapeGlob(first);
  let pattern = "";
  for (let at = 0; names.some((name) => name.length > at); at++) {
    const found = [...new Set(names.map((name) => name[at] ?? ""))].sort();
    const isPlain = found.length > 1 ? /^\w$/ : /^[\w=.%-]$/;
    if (!found.every((character) => isPlain.test(character))) return `${pattern}*`;
    pattern += found.length > 1 ? `[${found.join("")}]` : found[0];
  }
  return pattern;
}

/** Counts the snapshot's files in the partitions whose prefix has some start. */
function fileCounter(partitions: readonly Partition[]): (start: string) => number {
  const sorted = partitions.toSorted((a, b) => comparePaths(a.prefix, b.prefix));
  const before = [0];
  for (const { files } of sorted) before.push((before.at(-1) as number) + files.length);
  const upTo = (path: string) =>
    before[firstIndex(sorted.length, (at) => comparePaths(sorted[at]?.prefix ?? "", path) >= 0)] as number;
  return (start) => upTo(start + LAST_CHARACTER) - upTo(start);
}
