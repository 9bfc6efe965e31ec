import { createHash } from "node:crypto";
import { join } from "node:path";
import { messageOf } from "../model/errors.ts";
import { type CacheFile, isDamage, openCacheFile, type Row, removeCacheFile } from "./cache-file.ts";

/** Text kept between runs under a key that changes when its subject does, such as a path and its ETag. */
export interface Memo {
  get(key: string): string | undefined;
  set(key: string, value: string): void;
}

export interface CacheKey {
  /** Whose view of the world this is: an AWS identity with its region and endpoints, or the local disk. */
  readonly scope: string;
  /** What it is about, such as one table. Entries are forgotten by subject. */
  readonly subject: string;
  readonly item: string;
}

export interface Dated<T> {
  readonly value: T;
  /** When this was true, in epoch milliseconds. */
  readonly asOf: number;
}

/** A time in the future, left by a clock that has since been put back, is not recent. */
export function isRecent(asOf: number, maxAge = 0): boolean {
  const age = Date.now() - asOf;
  return age >= 0 && age < maxAge;
}

export interface CacheOptions {
  /** False turns the cache off. `read-only` uses what is there and writes nothing. */
  readonly cache?: boolean | "read-only";
  /** Where the cache lives. The default is the user's cache folder. */
  readonly cacheDir?: string;
}

const FLUSH_DELAY = 1000;
const FLUSH_CHARACTERS = 8_000_000;

export const digestOf = (json: string) => createHash("sha256").update(json).digest("base64");
const idOf = ({ scope, subject, item }: CacheKey) => JSON.stringify([scope, subject, item]);

/** JSON values in SQLite. It only saves time, so no fault of its own fails a run: it warns and turns itself off. */
export class Cache {
  #file: CacheFile | undefined;
  #reopen: (() => CacheFile | undefined) | undefined;
  readonly #warn: (message: string) => void;
  readonly #pending = new Map<string, Row>();
  #pendingCharacters = 0;
  #timer: NodeJS.Timeout | undefined;
  #path = "";
  #writable = false;

  private constructor(warn: (message: string) => void) {
    this.#warn = warn;
  }

  static async open(options: CacheOptions, warn: (message: string) => void): Promise<Cache> {
    const cache = new Cache(warn);
    if (options.cache === false) return cache;
    const { default: Database } = await import("better-sqlite3");
    const folder = options.cacheDir ?? (await import("env-paths")).default("glue-duckdb", { suffix: "" }).cache;
    cache.#path = join(folder, "cache.sqlite");
    cache.#writable = options.cache !== "read-only";
    const open = () => openCacheFile(Database, cache.#path, cache.#writable);
    cache.#reopen = open;
    try {
      cache.#file = open();
    } catch (error) {
      cache.#recover(error);
    }
    return cache;
  }

  get<T>(key: CacheKey): Dated<T> | undefined {
    const row = this.#pending.get(idOf(key)) ?? this.#use((file) => file.read(key));
    // SQLite does not notice a changed byte inside a value, and here that would be a wrong path.
    if (!row || row.digest !== digestOf(row.json)) return undefined;
    return { value: JSON.parse(row.json) as T, asOf: row.asOf };
  }

  /** Writes are gathered, so that thousands of small tables cost one transaction. */
  set(key: CacheKey, value: unknown, asOf: number): void {
    if (!this.#writable) return;
    this.#use(() => {
      const json = JSON.stringify(value);
      this.#pending.set(idOf(key), { ...key, json, digest: digestOf(json), asOf });
      this.#pendingCharacters += json.length;
      this.#timer ??= setTimeout(() => this.#flush(), FLUSH_DELAY).unref();
    });
    if (this.#pendingCharacters > FLUSH_CHARACTERS) this.#flush();
  }

  /** Forgets one subject in every scope. */
  forget(subject: string): void {
    this.#flush();
    if (this.#writable) this.#use((file) => file.remove(subject));
  }

  memo(scope: string): Memo {
    return {
      get: (item) => this.get<string>({ scope, subject: "memo", item })?.value,
      set: (item, value) => this.set({ scope, subject: "memo", item }, value, Date.now()),
    };
  }

  close(): void {
    this.#flush();
    this.#use((file) => file.close());
    this.#file = undefined;
  }

  #flush(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const rows = [...this.#pending.values()];
    this.#pending.clear();
    this.#pendingCharacters = 0;
    if (rows.length > 0) this.#use((file) => file.write(rows));
  }

  #use<T>(action: (file: CacheFile) => T): T | undefined {
    try {
      return this.#file && action(this.#file);
    } catch (error) {
      this.#recover(error);
      return undefined;
    }
  }

  /** A damaged file is replaced, once in a run. */
  #recover(error: unknown): void {
    const reopen = this.#reopen;
    this.#reopen = undefined;
    this.#file?.close();
    this.#file = undefined;
    if (!reopen || !this.#writable || !isDamage(error)) {
      this.#warn(`Carrying on without the cache ${this.#path}: ${messageOf(error)}`);
      return;
    }
    try {
      removeCacheFile(this.#path);
      this.#file = reopen();
      this.#warn(`The cache ${this.#path} was damaged, and has been started afresh.`);
    } catch (again) {
      this.#recover(again);
    }
  }
}
