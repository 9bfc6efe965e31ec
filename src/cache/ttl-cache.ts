import { LRUCache } from "lru-cache";
import { isFresh } from "./freshness.ts";

/** An LRU in memory whose values expire, with one request in flight for each key. It never keeps a failure. */
export class TtlCache<T> {
  /** `isStale` is absent while the request is in flight. */
  readonly #entries: LRUCache<string, { readonly value: Promise<T>; isStale?: () => boolean }>;
  readonly #maxAge: number;

  constructor(maxEntries: number, maxAge: number) {
    this.#entries = new LRUCache({ max: maxEntries });
    this.#maxAge = maxAge;
  }

  /** The value that is fresh or on its way, if any. */
  peek(key: string): Promise<T> | undefined {
    const entry = this.#entries.get(key);
    return entry?.isStale?.() ? undefined : entry?.value;
  }

  /** A value ages from the moment of its request, unless `lifeOf` says that it is older or expires sooner. */
  get(key: string, fetch: () => Promise<T>, lifeOf?: (value: T) => { asOf: number; maxAge?: number }): Promise<T> {
    const known = this.peek(key);
    if (known) return known;
    const requested = Date.now();
    const entry = { value: fetch() };
    this.#entries.set(key, entry);
    entry.value.then(
      (value) => {
        const { asOf = requested, maxAge = this.#maxAge } = lifeOf?.(value) ?? {};
        Object.assign(entry, { isStale: () => !isFresh(asOf, Math.min(maxAge, this.#maxAge)) });
      },
      () => this.#entries.peek(key) === entry && this.#entries.delete(key),
    );
    return entry.value;
  }

  /** A request still in flight answers those who wait for it, and nobody later. */
  forget(prefix: string): void {
    for (const key of [...this.#entries.keys()]) if (key.startsWith(prefix)) this.#entries.delete(key);
  }
}
