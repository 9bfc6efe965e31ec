import { CatalogError } from "../../model/errors.ts";
import { isS3 } from "../../model/location.ts";
import { comparePaths, sharedStart } from "../../model/path-order.ts";
import type { S3Page } from "../s3-store.ts";
import type { ListingContext, StoredObject } from "../store.ts";
import { MAX_RANGES, SplitBudget } from "./split-budget.ts";
import { splitter } from "./splitter.ts";

/** What is known beforehand about where the wanted objects lie. */
export interface Guide {
  /** No wanted object lies after `path` and up to the result. Undefined where none lies after `path` at all. */
  seek(path: string): string | undefined;
  /** Whether the unwanted objects after this path may go unseen. By default they may. */
  readonly mayJump?: (path: string) => boolean;
  /** Sorted folders that hold the wanted objects. */
  readonly locations?: readonly string[];
}

export const EVERYTHING: Guide = { seek: (path) => path };

export interface Scan<T> {
  readonly prefix: string;
  readonly guide: Guide;
  /** Paths to start ranges at. They change the speed and never the result. */
  readonly cuts?: readonly string[];
  /** Given each run of objects once, in no particular order. The list is emptied afterwards. */
  take(objects: readonly StoredObject[]): T;
}

/** The paths after `after`, up to and including `until`. Ranges never overlap, and together they cover the prefix. */
interface Range {
  /** Where it was cut off; empty for the first. */
  readonly start: string;
  after: string;
  until: string | undefined;
  firstPath: string;
  pages: number;
  state: "listing" | "splitting" | "ended";
  /** Fetches the page that follows `after` under this prefix. */
  chain?: { readonly prefix: string; readonly next: () => Promise<S3Page> };
}

const reaches = ({ until }: Range, path: string) => until === undefined || comparePaths(path, until) <= 0;
const goesPast = ({ until }: Range, path: string) => until === undefined || comparePaths(path, until) < 0;

/** A first page of unwanted objects is a wasted request, so it uses up what a small table has to spare by then. */
const UNWANTED_FIRST_PAGE_COST = 1.5;

/** Cutting at a path is only right if the store keeps S3's order and honours `after`. */
function assertOrdered(objects: readonly StoredObject[], after: string): void {
  let previous = after;
  for (const { path } of objects) {
    if (previous >= path && comparePaths(previous, path) >= 0) {
      throw new CatalogError(
        "invalid-listing",
        `The store listed ${path} after ${previous}, which is not S3's order, so files could be missed. ` +
          "Check the endpoint URL.",
      );
    }
    previous = path;
  }
}

/**
 * Lists what the guide wants under a prefix, and gives what `take` made of it in the order of the paths. It starts
 * as one chain of pages, jumps over what is not wanted, and cuts off ranges to list side by side as it learns more.
 */
export function scan<T>(request: Scan<T>, { store, signal }: ListingContext): Promise<T[]> {
  const { prefix: root, guide, cuts = [] } = request;
  const budget = new SplitBudget();
  const split = splitter(request, store, budget);
  const taken: { readonly path: string; readonly result: T }[] = [];
  let caller: { resolve(results: T[]): void; reject(error: unknown): void };
  /** The store can only go from one page to the next, so nothing is jumped over or cut off. */
  let chainOnly = false;

  function fail(error: unknown): void {
    budget.closed = true;
    caller.reject(error);
  }

  async function listRange(start: string, until: string | undefined): Promise<void> {
    const range: Range = { start, after: start, until, firstPath: "", pages: 0, state: "listing" };
    budget.running++;
    let from = nextStart(range);
    while (from !== undefined) from = await readPage(range, from);
    range.state = "ended";
    if (--budget.running > 0) return;
    budget.closed = true;
    caller.resolve(taken.sort((a, b) => comparePaths(a.path, b.path)).map(({ result }) => result));
  }

  /** Where the range's next request starts; undefined if it needs none. */
  function nextStart(range: Range): string | undefined {
    const start = guide.mayJump?.(range.after) === false ? range.after : guide.seek(range.after);
    const pastRoot = start === undefined || (!start.startsWith(root) && comparePaths(start, root) > 0);
    if (pastRoot || !goesPast(range, start)) return undefined;
    return chainOnly ? range.after : start;
  }

  /** Reads one page, and gives the start of the next. */
  async function readPage(range: Range, start: string): Promise<string | undefined> {
    signal?.throwIfAborted();
    // The narrowest prefix, so that the last page stops with the range.
    const shared = sharedStart(start, range.until ?? "");
    const prefix = shared.startsWith(root) ? shared : root;
    const chain = start === range.after && range.chain?.prefix === prefix ? range.chain : undefined;
    range.after = start;
    const after = start.startsWith(prefix) ? start : undefined;
    const page: S3Page = await (chain ? chain.next() : store.list({ prefix, after }));
    if (budget.closed) return undefined;
    const following = takePage(range, page, prefix, start);
    // The promises that waited for the page are old by now, and would keep it alive until V8's next full collection.
    page.objects.length = 0;
    return following;
  }

  function takePage(range: Range, page: S3Page, prefix: string, start: string): string | undefined {
    const { objects, next } = page;
    assertOrdered(objects, start);
    const last = objects.at(-1)?.path ?? start;
    const own = reaches(range, last) ? objects : objects.filter(({ path }) => reaches(range, path));
    if (own[0]) taken.push({ path: own[0].path, result: request.take(own) });
    if (!next) {
      // At once: `after` is still before this page, so a cut that came now would take its objects again.
      range.state = "ended";
      return undefined;
    }
    chainOnly ||= page.chainOnly === true;
    range.after = last;
    range.chain = { prefix, next };
    range.firstPath ||= own[0]?.path ?? "";
    // Local folders have no latency to hide.
    if (isS3(root) && !chainOnly) considerSplitting(range, own);
    return nextStart(range);
  }

  /** After a full page, has more ranges cut off where that seems worth their requests. */
  function considerSplitting(range: Range, objects: readonly StoredObject[]): void {
    const isFirstRange = range.start === "";
    budget.countPage(isFirstRange);
    range.pages++;
    const following = nextStart(range);
    const jumps = following !== range.after;
    const cutAt = (points: readonly string[]) => cut(range, points);
    if (isFirstRange && range.pages === 1) {
      cutAt(cuts.filter((point) => point.startsWith(root)));
      if (jumps && guide.seek(range.firstPath) !== range.firstPath) budget.spend(UNWANTED_FIRST_PAGE_COST);
    }
    if (following === undefined || range.state !== "listing") return;
    if (objects.length < 2 || budget.running >= MAX_RANGES) return;
    const paths = objects.map(({ path }) => path).concat(jumps ? [following] : []);
    range.state = "splitting";
    split({ progress: () => ({ paths, ...range }), cutAt }).then(() => {
      if (range.state === "splitting") range.state = "listing";
    }, fail);
  }

  function cut(range: Range, points: readonly string[]): void {
    for (const point of points.toSorted(comparePaths).reverse()) {
      if (range.state === "ended" || budget.closed) return;
      if (comparePaths(point, range.after) <= 0 || !goesPast(range, point)) continue;
      listRange(point, range.until).catch(fail);
      range.until = point;
      budget.spend(1);
    }
  }

  return new Promise((resolve, reject) => {
    caller = { resolve, reject };
    listRange("", undefined).catch(fail);
  });
}
