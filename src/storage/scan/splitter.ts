import { folderOf } from "../../model/location.ts";
import { comparePaths, firstIndex, LAST_CHARACTER, sharedStart } from "../../model/path-order.ts";
import type { Store } from "../store.ts";
import { type Level, levelAmong, levelsOfNames, type Progress } from "./levels.ts";
import type { Guide, Scan } from "./scan.ts";
import { LARGE_TABLE_PAGES, type SplitBudget } from "./split-budget.ts";

/** A shallow listing gives 1,000 folders. With more than this many to a page, that looks too short a way ahead. */
const MAX_FOLDERS_PER_PAGE = 16;

/** A range that is being split while it goes on listing. */
interface Splittable {
  progress(): Progress;
  /** Starts a new range at each of these paths that still lies ahead. */
  cutAt(cuts: readonly string[]): void;
}

/** The wanted sub-folders that one shallow listing found after `after`, and up to `end` if it was truncated. */
interface FolderListing {
  readonly after: string;
  readonly end: string | undefined;
  readonly wanted: readonly string[];
}

/** Sorts after the names under a prefix. A rare name beyond it just falls to the next range. */
const endOf = (prefix: string) => `${prefix}~`;

/**
 * Makes the function that chooses where to cut a range, which changes a listing's speed and never its result. It works
 * from the coarsest division to the finest. For a range that has reached `2024/03/07/`, it cuts between the later
 * years, then between the later months of 2024, then between the later days of March, while the budget lasts.
 */
export function splitter({ prefix: root, guide }: Scan<unknown>, store: Store, budget: SplitBudget) {
  const listings = new Map<string, Promise<FolderListing>>();
  const spareFor = (range: Splittable) => budget.spare(range.progress().pages);

  /** Cuts the prefixes that lie ahead into ranges of about equal length. */
  function divide(range: Splittable, level: Level): void {
    budget.foresee(level);
    const { prefixes, pagesEach, pagesLeft } = level;
    const ahead = prefixes.length - 1;
    if (!budget.isLargeTable || ahead < 1 || spareFor(range) < 1) return;
    // A range with enough left to do in its present prefix ends with that prefix.
    const ends = pagesLeft >= budget.rangePages ? [0] : [];
    const worthwhile = Math.round((ahead * pagesEach) / budget.rangePages);
    const pieces = Math.min(ahead, worthwhile, spareFor(range) + 1 - ends.length);
    for (let piece = 1; piece < pieces; piece++) ends.push(Math.round((piece * ahead) / pieces));
    range.cutAt(ends.map((index) => endOf(prefixes[index] as string)));
  }

  async function subFolders(folder: string, { firstPath, paths }: Progress): Promise<readonly string[]> {
    const last = paths.at(-1) ?? "";
    const known = await listings.get(folder);
    const coversLast = ({ after, end }: FolderListing) =>
      comparePaths(after, last) <= 0 && (end === undefined || comparePaths(last, end) < 0);
    if (known && coversLast(known)) return known.wanted;
    // From just before the range's first folder, so that the folders which it has passed can be counted.
    const from = known ? last : firstPath;
    const after = from.startsWith(folder) ? from.slice(0, Math.max(from.indexOf("/", folder.length), 0)) : "";
    const prefix = folder.length < root.length ? root : folder;
    budget.spend(1);
    const page = store.list({ prefix, after: after.startsWith(prefix) ? after : undefined, shallow: true });
    const listing = page.then(({ folders, objects, next }) => ({
      after,
      end: next && [folders.at(-1) ?? "", objects.at(-1)?.path ?? ""].sort(comparePaths)[1],
      wanted: folders.filter((child) => guide.seek(child)?.startsWith(child)),
    }));
    listings.set(folder, listing);
    return (await listing).wanted;
  }

  return async function split(range: Splittable): Promise<void> {
    const { paths, until } = range.progress();
    const [first = "", last = ""] = [paths[0], paths.at(-1)];
    const pageFolder = folderOf(sharedStart(first, last));
    const byName = !liesInFewFolders(paths, pageFolder);
    // Evidence that costs no request comes first.
    if (byName && !budget.isLargeTable) {
      for (const level of levelsOfNames(pageFolder, range.progress())) budget.foresee(level);
    }

    let rangePrefix = until === undefined ? root : sharedStart(last, until);
    if (guide.locations) {
      const level = levelAmong(guide.locations, range.progress());
      divide(range, level);
      // Only a location that filled the whole page is worth dividing further.
      if (level.pagesLeft === 0) return;
      const [location = ""] = level.prefixes;
      if (location.length > rangePrefix.length) rangePrefix = location;
    }
    for (let folder = folderOf(rangePrefix); spareFor(range) > 0; folder = childOf(folder, last)) {
      const deepest = folder.length >= pageFolder.length;
      if (deepest && byName) {
        const levels = levelsOfNames(folder, range.progress());
        for (const level of levels) divide(range, level);
        if (!budget.isLargeTable) cutFarAhead(range, levels);
      } else if (wantsLaterSubFolder(guide, folder, range.progress())) {
        const wanted = await subFolders(folder, range.progress());
        divide(range, levelAmong(wanted, { ...range.progress(), paths }));
      }
      if (deepest) return;
    }
  };
}

/** Starts one range so far ahead that a full page there shows the table to be large. */
function cutFarAhead(range: Splittable, levels: readonly Level[]): void {
  for (const { prefixes, pagesEach, pagesLeft } of levels.toReversed()) {
    const index = Math.max(Math.ceil((LARGE_TABLE_PAGES - pagesLeft) / pagesEach), 0);
    if (index >= prefixes.length - 1) continue;
    range.cutAt([endOf(prefixes[index] as string)]);
    return;
  }
}

/** Whether the range may want anything in this folder beyond the sub-folder that it is in. */
function wantsLaterSubFolder(guide: Guide, folder: string, { paths, until }: Progress): boolean {
  const next = guide.seek(childOf(folder, paths.at(-1) ?? "") + LAST_CHARACTER);
  if (!next?.startsWith(folder)) return false;
  return until === undefined || comparePaths(next, until) < 0;
}

/** The sub-folder that a path is in, or the path itself if it is directly in the folder. */
function childOf(folder: string, path: string): string {
  return path.slice(0, path.indexOf("/", folder.length) + 1) || path;
}

function liesInFewFolders(paths: readonly string[], folder: string): boolean {
  for (let at = 0, count = 0; at < paths.length; ) {
    if (++count > MAX_FOLDERS_PER_PAGE) return false;
    const child = childOf(folder, paths[at] as string);
    at = firstIndex(paths.length, (index) => index > at && !paths[index]?.startsWith(child));
  }
  return true;
}
