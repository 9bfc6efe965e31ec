// Brings the chosen tables' copies up to date. A build loads this module only when it has a mirror.
import pLimit, { type LimitFunction } from "p-limit";
import type { Session } from "../../discover/session.ts";
import type { EmitOptions } from "../../emit/options.ts";
import { CatalogError, messageOf } from "../../model/errors.ts";
import type { Copy, MirrorPlace } from "../../model/mirror.ts";
import type { OnProgress } from "../../model/progress.ts";
import type { CatalogTable, DataFile, Partition } from "../../model/snapshot.ts";
import { createTransfer, type Transfer } from "../../storage/transfer.ts";
import type { Choice } from "./choose.ts";
import { COPIES_AT_ONCE, CopyWriter, runAll } from "./copy-writer.ts";
import { MirrorFolder } from "./folder.ts";
import { tableFolder } from "./place.ts";
import { type Plan, planCopies, weightOf } from "./plan.ts";
import { type Source, sourcesOf } from "./sources.ts";

export interface UpdateOptions extends EmitOptions {
  readonly dryRun?: boolean;
  readonly concurrency?: number;
  readonly signal?: AbortSignal;
  readonly onProgress?: OnProgress;
}

/** What one run did to the mirror, or in a dry run would do. */
export interface MirrorWork {
  fetchedFiles: number;
  fetchedBytes: number;
  copiesWritten: number;
}

export type Outcome = { readonly table: CatalogTable; readonly error?: CatalogError };

/** Stands for a copy in the draft of a dry run. */
const UNWRITTEN: Copy = { name: "unwritten", size: 0, rows: 0 };

export class MirrorUpdate {
  readonly work: MirrorWork = { fetchedFiles: 0, fetchedBytes: 0, copiesWritten: 0 };
  /** The copies that the next run resumes from, for tables that failed. By path from the catalog's own folder. */
  readonly wanted = new Set<string>();
  readonly folder: MirrorFolder;
  readonly #place: MirrorPlace;
  readonly #transfer: Transfer;
  readonly #options: UpdateOptions;

  private constructor(place: MirrorPlace, folder: MirrorFolder, transfer: Transfer, options: UpdateOptions) {
    this.folder = folder;
    this.#place = place;
    this.#transfer = transfer;
    this.#options = options;
  }

  static async open(place: MirrorPlace, session: Session, options: UpdateOptions): Promise<MirrorUpdate> {
    const context = session.context();
    const transfer = createTransfer(session.aws, context.store);
    const folder = await MirrorFolder.open(place, context, transfer);
    const bucket = await context.store.bucketOf(place.base + place.owner);
    return new MirrorUpdate({ ...place, ...(bucket && { bucket }) }, folder, transfer, options);
  }

  /** Gives each table with its copies, or as it was with the error that it failed on. */
  async run(choices: readonly Choice[], workspace: string): Promise<Outcome[]> {
    const { dryRun, onProgress, signal } = this.#options;
    const failure = (table: CatalogTable, cause: unknown): Outcome => {
      signal?.throwIfAborted();
      if (cause instanceof CatalogError) return { table, error: cause };
      const message = `Its mirror cannot be written (${messageOf(cause)}); check the free space and the permissions.`;
      return { table, error: new CatalogError("cannot-write", message, { cause }) };
    };
    const outcomes: Outcome[] = [];
    const planned: [Choice, Plan][] = [];
    for (const choice of choices) {
      await this.#plan(choice).then(
        (plan) => planned.push([choice, plan]),
        (cause) => outcomes.push(failure(choice.table, cause)),
      );
    }

    const toFetch = planned.flatMap(([, { copies, holders }]) =>
      copies.flatMap(({ sources }) => sources.filter(({ id }) => !holders.has(id))),
    );
    const onFetched = this.#counter(toFetch, dryRun ? undefined : onProgress);
    if (dryRun) toFetch.forEach(onFetched);
    else this.folder.matchPermissions();
    const writer = new CopyWriter({
      ...this.#options,
      folder: this.folder,
      transfer: this.#transfer,
      workspace,
      onFetched,
    });
    const slots = pLimit(COPIES_AT_ONCE);
    const written = planned.map(([choice, plan]) =>
      this.#write(choice, plan, writer, slots).then(
        (table): Outcome => ({ table }),
        (cause) => failure(choice.table, cause),
      ),
    );
    // Nothing may still be writing when an abort ends the build.
    await Promise.allSettled(written);
    return [...outcomes, ...(await Promise.all(written))];
  }

  async #plan(choice: Choice): Promise<Plan> {
    const folder = tableFolder(choice.table);
    return planCopies(sourcesOf(choice, this.#options), await this.folder.copiesOf(folder));
  }

  /** Counts fetched files, and reports how far along they are. */
  #counter(toFetch: readonly Source[], onProgress: OnProgress | undefined): (source: Source) => void {
    const { work } = this;
    const totalBytes = toFetch.reduce((bytes, { file }) => bytes + file.size, 0);
    const totalWeight = toFetch.reduce((weight, source) => weight + weightOf(source), 0);
    const started = performance.now();
    let weight = 0;
    return (source) => {
      work.fetchedFiles++;
      work.fetchedBytes += source.file.size;
      weight += weightOf(source);
      const timeLeft = ((performance.now() - started) * (totalWeight - weight)) / weight;
      const [files, bytes] = [work.fetchedFiles, work.fetchedBytes];
      onProgress?.({ kind: "mirror", files, bytes, totalFiles: toFetch.length, totalBytes, timeLeft });
    };
  }

  async #write(choice: Choice, plan: Plan, writer: CopyWriter, slots: LimitFunction): Promise<CatalogTable> {
    const { table, mirrored, from, left } = choice;
    const folder = tableFolder(table);
    const holders = [...new Set(plan.holders.values())].map(({ name }) => folder + name);
    for (const path of holders) this.wanted.add(path);
    const copies = await runAll(plan.copies, slots, async ({ sources, kept }): Promise<Copy> => {
      const write = () => (this.#options.dryRun ? UNWRITTEN : writer.write(table, sources, plan.holders));
      const { name, size, rows } = kept ?? (await write());
      if (!kept) this.work.copiesWritten++;
      return { name, size, rows };
    });
    for (const path of holders) this.wanted.delete(path);

    const partitions = withCopies(table.partitions, plan);
    return { ...table, partitions, mirror: { ...this.#place, folder, copies, mirrored, from, left } };
  }
}

/** The partitions, with the index of its copy on each mirrored file. */
function withCopies(partitions: readonly Partition[], { copies }: Plan): Partition[] {
  const mirrored = new Map<Partition, DataFile[]>();
  for (const [copy, { sources }] of copies.entries()) {
    for (const { partition, position } of sources) {
      const files = mirrored.get(partition) ?? [...partition.files];
      files[position] = { ...(files[position] as DataFile), copy };
      mirrored.set(partition, files);
    }
  }
  return partitions.map((partition) => {
    const files = mirrored.get(partition);
    return files ? { ...partition, files } : partition;
  });
}
