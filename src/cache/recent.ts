import { LRUCache } from "lru-cache";
import { type Dated, isRecent } from "./cache.ts";

/** With `maxAge`, it is kept for no longer than that. */
type Answer<T> = Dated<T> & { readonly maxAge?: number };

interface Entry<T> {
  readonly answer: Promise<Answer<T>>;
  /** Absent while the request is in flight. */
  isFresh?: () => boolean;
}

/** An LRU of answers with one request in flight for each key. It never keeps a failure. */
export class Recent<T> {
  readonly #entries: LRUCache<string, Entry<T>>;
  readonly #maxAge: number;

  constructor(maxEntries: number, maxAge: number) {
    this.#entries = new LRUCache({ max: maxEntries });
    this.#maxAge = maxAge;
  }

  /** The answer that is recent enough or on its way, if any. */
  peek(key: string): Promise<Dated<T>> | undefined {
    const entry = this.#entries.get(key);
    return entry?.isFresh?.() === false ? undefined : entry?.answer;
  }

  get(key: string, fetch: () => Promise<Answer<T>>): Promise<Dated<T>> {
    const known = this.peek(key);
    if (known) return known;
    const entry: Entry<T> = { answer: fetch() };
    this.#entries.set(key, entry);
    entry.answer.then(
      ({ asOf, maxAge = this.#maxAge }) => {
        entry.isFresh = () => isRecent(asOf, Math.min(maxAge, this.#maxAge));
      },
      () => this.#entries.peek(key) === entry && this.#entries.delete(key),
    );
    return entry.answer;
  }

  /** A request still in flight answers those who wait for it, and nobody later. */
  forget(prefix: string): void {
    for (const key of [...this.#entries.keys()]) if (key.startsWith(prefix)) this.#entries.delete(key);
  }
}
