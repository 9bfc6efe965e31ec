import { CatalogError } from "../../model/errors.ts";
import { isS3 } from "../../model/location.ts";
import { comparePaths, sharedStart } from "../../model/path-order.ts";
import type { S3Page } from "../s3-store.ts";
import type { ListingContext, ListRequest, StoredObject } from "../store.ts";
import { MOST_RANGES, Splitter } from "./splitter.ts";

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
  /** Given each run of objects once, in no particular order. */
  take(objects: readonly StoredObject[]): T;
}

/** The paths after `after`, up to and including `until`. Ranges never overlap, and together they cover the prefix. */
interface Range {
  /** Where it was cut off; empty for the first. */
  readonly start: string;
  after: string;
  until: string | undefined;
  origin: string;
  pages: number;
  state: "listing" | "splitting" | "ended";
  /** Fetches the page that follows `after` under this prefix. */
  chain?: { readonly prefix: string; readonly next: () => Promise<S3Page> };
}

const within = (path: string, { until }: Range) => until === undefined || comparePaths(path, until) <= 0;
const before = (path: string, { until }: Range) => until === undefined || comparePaths(path, until) < 0;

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

class Scanner<T> {
  readonly #scan: Scan<T>;
  readonly #context: ListingContext;
  readonly #splitter: Splitter;
  readonly #taken: { readonly path: string; readonly result: T }[] = [];
  readonly #resolve: (results: T[]) => void;
  readonly #reject: (error: unknown) => void;
  /** The most ranges at once. It is 0 once the scan has ended or failed. */
  #width: number;
  #running = 0;
  #chainOnly = false;

  constructor(
    scan: Scan<T>,
    context: ListingContext,
    resolve: (results: T[]) => void,
    reject: (error: unknown) => void,
  ) {
    this.#scan = scan;
    this.#context = context;
    this.#resolve = resolve;
    this.#reject = reject;
    // Local folders have no latency to hide.
    this.#width = isS3(scan.prefix) ? MOST_RANGES : 1;
    const list = (request: ListRequest) => context.store.list(request);
    this.#splitter = new Splitter(scan.prefix, scan.guide, list, () => this.#width - this.#running);
  }

  launch(start: string, until: string | undefined): void {
    this.#running++;
    this.#walk({ start, after: start, until, origin: "", pages: 0, state: "listing" }).catch(this.#fail);
  }

  readonly #fail = (error: unknown): void => {
    this.#width = 0;
    this.#reject(error);
  };

  async #walk(range: Range): Promise<void> {
    let start = this.#startOf(range);
    while (start !== undefined) start = await this.#step(range, start);
    range.state = "ended";
    if (--this.#running > 0) return;
    this.#width = 0;
    this.#resolve(this.#taken.sort((a, b) => comparePaths(a.path, b.path)).map(({ result }) => result));
  }

  /** Where the range's next request starts; undefined if it needs none. */
  #startOf(range: Range): string | undefined {
    const { prefix, guide } = this.#scan;
    const start = guide.mayJump?.(range.after) === false ? range.after : guide.seek(range.after);
    const passed = start === undefined || (!start.startsWith(prefix) && comparePaths(start, prefix) > 0);
    if (passed || !before(start, range)) return undefined;
    return this.#chainOnly ? range.after : start;
  }

  #fetch(range: Range, start: string): [prefix: string, page: Promise<S3Page>] {
    this.#context.signal?.throwIfAborted();
    // The narrowest prefix, so that the last page stops with the range.
    const shared = sharedStart(start, range.until ?? "");
    const prefix = shared.startsWith(this.#scan.prefix) ? shared : this.#scan.prefix;
    if (start === range.after && range.chain?.prefix === prefix) return [prefix, range.chain.next()];
    range.after = start;
    return [prefix, this.#context.store.list({ prefix, after: start.startsWith(prefix) ? start : undefined })];
  }

  /** Reads one page, and gives the start of the next. */
  async #step(range: Range, start: string): Promise<string | undefined> {
    const [prefix, page] = this.#fetch(range, start);
    const { objects, next, chainOnly } = await page;
    if (this.#width === 0) return undefined;
    assertOrdered(objects, start);
    const last = objects.at(-1)?.path ?? start;
    const own = within(last, range) ? objects : objects.filter(({ path }) => within(path, range));
    if (own[0]) this.#taken.push({ path: own[0].path, result: this.#scan.take(own) });
    if (!next) {
      // At once: `after` is still before this page, so a cut that came now would take its objects again.
      range.state = "ended";
      return undefined;
    }
    this.#chainOnly ||= chainOnly === true;
    Object.assign(range, { after: last, chain: { prefix, next }, origin: range.origin || (own[0]?.path ?? "") });
    if (this.#width > 1 && !this.#chainOnly) this.#spread(range, own);
    return this.#startOf(range);
  }

  /** After a full page, has more ranges cut off where that seems worth their requests. */
  #spread(range: Range, objects: readonly StoredObject[]): void {
    const { guide, cuts = [] } = this.#scan;
    this.#splitter.countPage(range.start !== "");
    const following = this.#startOf(range);
    const jumps = following !== range.after;
    if (range.pages++ === 0 && range.start === "") {
      const known = cuts.filter((cut) => cut.startsWith(this.#scan.prefix));
      // A first page of unwanted objects takes what a small table had to spare.
      const unwanted = jumps && guide.seek(range.origin) !== range.origin;
      this.#splitter.spend(this.#cut(range, known) + (unwanted ? 1.5 : 0));
    }
    if (following === undefined || range.state !== "listing" || objects.length < 2 || this.#running >= this.#width)
      return;
    const paths = objects.map(({ path }) => path).concat(jumps ? [following] : []);
    range.state = "splitting";
    this.#splitter
      .split({ progress: () => ({ ...range, paths }), cutAt: (points) => this.#cut(range, points) })
      .then(() => {
        if (range.state === "splitting") range.state = "listing";
      }, this.#fail);
  }

  #cut(range: Range, points: readonly string[]): number {
    let made = 0;
    for (const point of points.toSorted(comparePaths).reverse()) {
      if (range.state === "ended" || this.#width === 0) break;
      if (comparePaths(point, range.after) <= 0 || !before(point, range)) continue;
      this.launch(point, range.until);
      range.until = point;
      made++;
    }
    return made;
  }
}

/**
 * Lists what the guide wants under a prefix, and gives what `take` made of it in the order of the paths. It starts
 * as one chain of pages, jumps over what is not wanted, and cuts off ranges to list side by side as it learns more.
 */
export function scan<T>(request: Scan<T>, context: ListingContext): Promise<T[]> {
  return new Promise((resolve, reject) => new Scanner(request, context, resolve, reject).launch("", undefined));
}
