import { folderOf } from "../../model/location.ts";
import { comparePaths, LAST_CHARACTER, sharedStart } from "../../model/path-order.ts";
import type { ListPage, ListRequest } from "../store.ts";
import { LEAST_PAGES, type Level, levelAmong, levelsOfNames, type Progress } from "./levels.ts";
import type { Guide } from "./scan.ts";

/** Ranges side by side. With more, the SDK's parsing is the limit and only the waste grows. */
export const MOST_RANGES = 40;
/** A table with this many pages, read or foreseen, may spend `ALLOWANCE` requests on getting up to speed. */
const LARGE = 10;
const ALLOWANCE = 85;
/** The part of it that is kept for ranges which have shown themselves to be long. */
const RESERVE = 30;
/** A shallow listing of more folders than this to a page looks too short a way ahead. */
const MOST_FOLDERS_A_PAGE = 16;

/** A range that is being split while it goes on listing. */
interface Splittable {
  progress(): Progress;
  /** Starts a range at each of these that still lies ahead, and says how many that was. */
  cutAt(cuts: readonly string[]): number;
}

interface Folders {
  readonly after: string;
  /** Where a truncated listing stopped. */
  readonly end: string | undefined;
  readonly wanted: readonly string[];
}

/** Sorts after the names under a prefix. A rare name beyond it just falls to the next range. */
const endOf = (prefix: string) => `${prefix}~`;

/**
 * Decides where to cut ranges. Each cut and each shallow listing costs at most one request more than a serial
 * listing would make, and together they are held to a share of the pages read.
 */
export class Splitter {
  readonly #root: string;
  readonly #guide: Guide;
  readonly #list: (request: ListRequest) => Promise<ListPage>;
  readonly #idle: () => number;
  readonly #folders = new Map<string, Promise<Folders>>();
  #pages = 0;
  #spent = 0;
  #large = false;

  constructor(root: string, guide: Guide, list: (request: ListRequest) => Promise<ListPage>, idle: () => number) {
    this.#root = root;
    this.#guide = guide;
    this.#list = list;
    this.#idle = idle;
  }

  /** Counts a full page. One from a range that was cut off, by a scout or by an earlier listing, shows a large table. */
  countPage(cutOff: boolean): void {
    this.#pages++;
    this.#foresee(cutOff ? LARGE : 0);
  }

  spend(requests: number): void {
    this.#spent += requests;
  }

  #foresee(pages: number): void {
    this.#large ||= this.#pages + pages >= LARGE;
  }

  /** How many requests this range may spend now. */
  #spare(range: Splittable): number {
    const reserve = range.progress().pages < LEAST_PAGES ? RESERVE : 0;
    const budget = this.#large ? ALLOWANCE - reserve + 0.4 * this.#pages : 1 + 0.5 * this.#pages;
    return Math.min(Math.floor(budget - this.#spent), this.#idle());
  }

  /** Goes from the coarsest division to the finest, each time within the part that holds the latest page. */
  async split(range: Splittable): Promise<void> {
    const { paths, until } = range.progress();
    const [first = "", last = ""] = [paths[0], paths.at(-1)];
    const bottom = folderOf(sharedStart(first, last));
    const byName = !fewFolders(paths, bottom);
    // Evidence that costs no request comes first.
    if (byName && !this.#large) for (const level of levelsOfNames(bottom, range.progress())) this.#weigh(level);

    let top = until === undefined ? this.#root : sharedStart(last, until);
    if (this.#guide.locations) {
      const level = levelAmong(this.#guide.locations, range.progress());
      this.#divide(range, level);
      if (level.pagesLeft === 0) return;
      if ((level.prefixes[0]?.length ?? 0) > top.length) top = level.prefixes[0] as string;
    }
    for (let folder = folderOf(top); this.#spare(range) > 0; folder = childOf(folder, last)) {
      const deepest = folder.length >= bottom.length;
      if (deepest && byName) {
        const levels = levelsOfNames(folder, range.progress());
        for (const level of levels) this.#divide(range, level);
        if (!this.#large) this.#scout(range, levels);
      } else if (this.#hasMore(folder, range.progress())) {
        const { wanted } = await this.#foldersIn(folder, range.progress());
        this.#divide(range, levelAmong(wanted, { ...range.progress(), paths }));
      }
      if (deepest) return;
    }
  }

  /** Whether the range may want anything in this folder beyond the sub-folder that it is in. */
  #hasMore(folder: string, { paths, until }: Progress): boolean {
    const last = paths.at(-1) ?? "";
    const next = this.#guide.seek(childOf(folder, last) + LAST_CHARACTER);
    if (!next?.startsWith(folder)) return false;
    return until === undefined || comparePaths(next, until) < 0;
  }

  #weigh({ prefixes, pagesEach, pagesLeft, certain }: Level): void {
    // The folders beside a large one are taken for a page each at most.
    if (certain) this.#foresee((prefixes.length - 1) * (pagesLeft === Infinity ? Math.min(pagesEach, 1) : pagesEach));
  }

  #divide(range: Splittable, level: Level): void {
    this.#weigh(level);
    const { prefixes, pagesEach, pagesLeft } = level;
    const others = prefixes.length - 1;
    if (!this.#large || others < 1 || this.#spare(range) < 1) return;
    const least = Math.max(LEAST_PAGES, this.#pages / (4 * MOST_RANGES));
    const ends = pagesLeft >= least ? [0] : [];
    const pieces = Math.min(others, Math.round((others * pagesEach) / least), this.#spare(range) + 1 - ends.length);
    for (let piece = 1; piece < pieces; piece++) ends.push(Math.round((piece * others) / pieces));
    this.#spent += range.cutAt(ends.map((index) => endOf(prefixes[index] as string)));
  }

  /** Starts one range far enough ahead that a full page there shows the table to be large. */
  #scout(range: Splittable, levels: readonly Level[]): void {
    for (const { prefixes, pagesEach, pagesLeft } of levels.toReversed()) {
      const index = Math.max(Math.ceil((LARGE - pagesLeft) / pagesEach), 0);
      if (index >= prefixes.length - 1) continue;
      this.#spent += range.cutAt([endOf(prefixes[index] as string)]);
      return;
    }
  }

  async #foldersIn(folder: string, { origin, paths }: Progress): Promise<Folders> {
    const last = paths.at(-1) ?? "";
    const known = await this.#folders.get(folder);
    const covers = ({ after, end }: Folders) =>
      comparePaths(after, last) <= 0 && (end === undefined || comparePaths(last, end) < 0);
    if (known && covers(known)) return known;
    // From just before the range's first folder, so that the folders which it has passed can be counted.
    const from = known ? last : origin;
    const after = from.startsWith(folder) ? from.slice(0, Math.max(from.indexOf("/", folder.length), 0)) : "";
    const prefix = folder.length < this.#root.length ? this.#root : folder;
    this.#spent++;
    const asked = this.#list({ prefix, after: after.startsWith(prefix) ? after : undefined, shallow: true }).then(
      ({ folders, objects, next }) => ({
        after,
        end: next && [folders.at(-1) ?? "", objects.at(-1)?.path ?? ""].sort(comparePaths)[1],
        wanted: folders.filter((child) => this.#guide.seek(child)?.startsWith(child)),
      }),
    );
    this.#folders.set(folder, asked);
    return asked;
  }
}

/** The sub-folder that a path is in, or the path itself if it is directly in the folder. */
function childOf(folder: string, path: string): string {
  return path.slice(0, path.indexOf("/", folder.length) + 1) || path;
}

/** Whether a page lies in only a few of a folder's sub-folders. */
function fewFolders(paths: readonly string[], folder: string): boolean {
  let [count, child] = [0, "\0"];
  for (const path of paths) {
    if (path.startsWith(child)) continue;
    child = childOf(folder, path);
    if (++count > MOST_FOLDERS_A_PAGE) return false;
  }
  return true;
}
