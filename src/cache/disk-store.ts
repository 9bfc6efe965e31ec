import { hash } from "node:crypto";
import { join } from "node:path";
import { messageOf } from "../model/errors.ts";
import { type CacheFile, type CacheKey, isDamage, openCacheFile, type Row, removeCacheFile } from "./cache-file.ts";
import type { Dated } from "./freshness.ts";

export interface CacheOptions {
  /** False turns the cache off. `read-only` uses what is there and writes nothing. */
  readonly cache?: boolean | "read-only";
  /** Where the cache lives. The default is the user's cache folder. */
  readonly cacheDir?: string;
}

const FLUSH_DELAY = 1000;
const FLUSH_CHARACTERS = 8_000_000;

export const digestOf = (json: string) => hash("sha256", json, "base64");
const idOf = ({ scope, subject, item }: CacheKey) => JSON.stringify([scope, subject, item]);

/** JSON values in SQLite. It only saves time, so no fault of its own fails a run: it warns and turns itself off. */
export class DiskStore {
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

  static async open(options: CacheOptions, warn: (message: string) => void): Promise<DiskStore> {
    const cache = new DiskStore(warn);
    if (options.cache === false) return cache;
    const { default: Database } = await import("better-sqlite3");
    const folder = options.cacheDir ?? (await import("env-paths")).default("glue-duckdb", { suffix: "" }).cache;
    cache.#path = join(folder, "cache.sqlite");
    cache.#writable = options.cache !== "read-only";
    cache.#reopen = () => openCacheFile(Database, cache.#path, cache.#writable);
    try {
      cache.#file = cache.#reopen();
    } catch (error) {
      cache.#recover(error);
    }
    return cache;
  }

  /** False where the user turned the cache off. */
  get enabled(): boolean {
    return this.#path !== "";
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
      this.#pending.set(idOf(key), { json, digest: digestOf(json), asOf, ...key });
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
