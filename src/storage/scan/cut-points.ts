import { comparePaths } from "../../model/path-order.ts";
import { countFiles, type TableSnapshot } from "../../model/snapshot.ts";
import { MIN_RANGE_PAGES } from "./levels.ts";
import { MAX_RANGES } from "./split-budget.ts";

const OBJECTS_PER_PAGE = 1000;
/** Room in each range's last page for markers and late files. */
const SLACK = 100;

const filesInRange = (total: number) =>
  Math.max(Math.ceil(total / OBJECTS_PER_PAGE / MAX_RANGES), MIN_RANGE_PAGES) * OBJECTS_PER_PAGE - SLACK;

export const isWorthCutting = (files: number) => files >= 2 * filesInRange(files);

/** Paths that divide a table's files evenly, so that its next listing can start on all ranges at once. */
export function cutPoints({ partitions }: Pick<TableSnapshot, "partitions">): string[] {
  const total = countFiles(partitions);
  if (!isWorthCutting(total)) return [];
  const step = filesInRange(total);
  const cuts: string[] = [];
  let next = step - 1;
  for (const { prefix, files } of partitions.toSorted((a, b) => comparePaths(a.prefix, b.prefix))) {
    for (; next < files.length; next += step) cuts.push(prefix + files[next]?.name);
    next -= files.length;
  }
  return cuts;
}
