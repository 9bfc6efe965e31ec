// Makes new copies: the SDK fetches a copy's files into a private folder, and DuckDB reads them from there.
import { mkdtempSync } from "node:fs";
import { rm } from "node:fs/promises";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import pLimit, { type LimitFunction } from "p-limit";
import { interruptOn, withEngine } from "../../duckdb/engine.ts";
import type { Sql } from "../../duckdb/sql.ts";
import type { EmitOptions } from "../../emit/options.ts";
import { CatalogError, messageOf } from "../../model/errors.ts";
import type { FileFormat } from "../../model/formats.ts";
import { groupBy } from "../../model/group-by.ts";
import { asFolder, isS3, normaliseLocation } from "../../model/location.ts";
import type { CatalogTable } from "../../model/snapshot.ts";
import { DEFAULT_CONCURRENCY } from "../../storage/aws/clients.ts";
import type { Transfer } from "../../storage/transfer.ts";
import { carriedRows, copyStatement, fetchedRows, type Staged, stagedNameOf } from "./copy-query.ts";
import type { MirrorFolder } from "./folder.ts";
import { tableFolder } from "./place.ts";
import type { Plan, StoredCopy } from "./plan.ts";
import { pathOf, type Source } from "./sources.ts";
import { prepareText } from "./staged-text.ts";

/** Each takes one of the four threads of Node's pool, which files and gzip need too. */
const ENGINES = Math.min(2, availableParallelism());

/** While each engine converts a copy, the next ones are fetched. This bounds the staging folder. */
export const COPIES_AT_ONCE = ENGINES + 2;

/** One thread writes rows in the order of their files with no sort, so its memory does not grow with the copy. */
const ENGINE_SETTINGS = {
  threads: "1",
  preserve_insertion_order: "false",
  enable_external_file_cache: "false",
  memory_limit: "1GB",
};

export interface CopyWriterOptions extends EmitOptions {
  readonly folder: MirrorFolder;
  readonly transfer: Transfer;
  /** A private local folder. */
  readonly workspace: string;
  readonly concurrency?: number;
  readonly signal?: AbortSignal;
  onFetched(source: Source): void;
}

/** Runs all, at most as many at once as `limit` allows. After a failure it starts no more, and waits for the rest to end. */
export async function runAll<T, R>(
  items: readonly T[],
  limit: LimitFunction,
  run: (item: T) => Promise<R>,
): Promise<R[]> {
  const failures: unknown[] = [];
  const results = await limit.map(items, (item) =>
    failures.length > 0 ? undefined : run(item).catch((error) => void failures.push(error)),
  );
  if (failures.length > 0) throw failures[0];
  return results as R[];
}

export class CopyWriter {
  readonly #options: CopyWriterOptions;
  readonly #requests: LimitFunction;
  readonly #engines = pLimit(ENGINES);

  constructor(options: CopyWriterOptions) {
    this.#options = options;
    this.#requests = pLimit(options.concurrency ?? DEFAULT_CONCURRENCY);
  }

  /** Writes and stores the copy of these sources. */
  async write(table: CatalogTable, sources: readonly Source[], holders: Plan["holders"]): Promise<StoredCopy> {
    const { folder, workspace } = this.#options;
    const staging = asFolder(normaliseLocation(mkdtempSync(join(workspace, "copy-"))));
    try {
      const byHolder = groupBy(sources, ({ id }) => holders.get(id));
      const staged = (byHolder.get(undefined) ?? []).map((one, at) => ({ ...one, stagedName: stagedNameOf(one, at) }));
      const overtaken = await runAll(staged, this.#requests, (one) => this.#fetch(table, one, staging));
      const carried: Sql[] = [];
      for (const [holder, held] of byHolder) {
        if (holder) carried.push(carriedRows(await this.#localFile(table, holder, staging), held));
      }
      const file = `${staging}copy.parquet`;
      const rowsOf = (some: readonly Staged[]) =>
        some.length > 0 ? [fetchedRows(table, staging, some, this.#options)] : [];
      const rows = await this.#convert([...carried, ...rowsOf(staged)], file).catch(async (cause) => {
        throw await this.#explain(cause, staged, staging, (some) => this.#convert(rowsOf(some), file));
      });
      // The rows of an object that was replaced after the listing are not those that its id stands for.
      const replaced = new Set(staged.filter((_, at) => overtaken[at]).map(({ id }) => id));
      const ids = sources.map(({ id }) => (replaced.has(id) ? `replaced ${id}` : id));
      return await folder.add(tableFolder(table), file, rows, ids);
    } finally {
      await rm(staging, { recursive: true, force: true });
    }
  }

  /** Gives whether the object is no longer the one that was listed. */
  async #fetch({ definition }: CatalogTable, source: Staged, staging: string): Promise<boolean> {
    const { transfer, signal, onFetched } = this.#options;
    signal?.throwIfAborted();
    const [path, file] = [pathOf(source), staging + source.stagedName];
    const etag = await transfer.download(path, file);
    await prepareText(file, path, (source.partition.reading ?? definition).format as FileFormat);
    onFetched(source);
    return Boolean(etag && source.file.etag && etag !== source.file.etag);
  }

  async #localFile(table: CatalogTable, { name }: StoredCopy, staging: string): Promise<string> {
    const path = this.#options.folder.pathOf(tableFolder(table), name);
    if (!isS3(path)) return path;
    await this.#options.transfer.download(path, staging + name);
    return staging + name;
  }

  /** Gives the number of rows written. */
  #convert(parts: readonly Sql[], file: string): Promise<number> {
    const { signal } = this.#options;
    const settings = { ...ENGINE_SETTINGS, temp_directory: `${file}.spill` };
    return this.#engines(() =>
      withEngine(async (connection) => {
        await connection.run("SET TimeZone = 'UTC'");
        signal?.throwIfAborted();
        const stopWatching = interruptOn(signal, connection);
        const result = await connection.runAndReadAll(copyStatement(parts, file)).finally(stopWatching);
        return Number(result.getRows()[0]?.[0]);
      }, settings),
    );
  }

  /** Names the source file that DuckDB failed on. Where its message names none, halves are tried until one is left. */
  async #explain(
    cause: unknown,
    staged: readonly Staged[],
    staging: string,
    convert: (some: readonly Staged[]) => Promise<unknown>,
  ): Promise<unknown> {
    this.#options.signal?.throwIfAborted();
    if (cause instanceof CatalogError) return cause;
    const whole = messageOf(cause);
    const [reason = ""] = whole.split("\n");
    const fails = (some: readonly Staged[]) =>
      convert(some).then(
        () => false,
        () => true,
      );
    const named = staged.find(({ stagedName }) => whole.includes(staging + stagedName));
    const isDiskFault = /No space left|Could not write|Disk quota/.test(whole);
    let suspects = named ? [named] : staged.length > 0 && !isDiskFault && (await fails(staged)) ? staged : [];
    while (suspects.length > 1) {
      const halves = [suspects.slice(0, suspects.length >> 1), suspects.slice(suspects.length >> 1)] as const;
      suspects = (await fails(halves[0])) ? halves[0] : halves[1];
    }
    const [culprit] = suspects;
    if (!culprit) {
      const message = `A copy for the mirror cannot be written (${reason}); check the free space, and delete any copy that is named here.`;
      return new CatalogError("cannot-write", message, { cause });
    }
    const path = pathOf(culprit);
    const said = reason.replaceAll(staging + culprit.stagedName, () => path);
    const message = `${path} cannot be read for the mirror (${said}); mend or remove it, or leave the table out of --mirror.`;
    return new CatalogError("unreadable-file", message, { cause });
  }
}
