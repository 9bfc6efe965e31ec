import type { Reading } from "../../model/definition.ts";
import { folderOf } from "../../model/location.ts";
import type { DataFile, KeyValue, Partition } from "../../model/snapshot.ts";
import type { PartitionClock } from "../../projection/partition-time.ts";
import { detached, objectAt, tooManyFiles } from "../../storage/scan/list-objects.ts";
import { type Guide, scan } from "../../storage/scan/scan.ts";
import type { StoredObject } from "../../storage/store.ts";
import type { DiscoveryContext } from "../sources/source.ts";
import type { Report, Strays } from "./report.ts";

/** A partition that an object belongs to. */
export interface Owner {
  /** The same wherever this partition is found, and different for any other. */
  readonly id: string;
  readonly values: readonly KeyValue[];
  readonly prefix: string;
  readonly reading?: Reading;
}

/** One stretch of a bucket to list, and whose the objects in it are. */
export interface Search {
  readonly prefix: string;
  readonly guide: Guide;
  /** The partitions that read the objects directly in this folder. */
  ownersOf(folder: string): readonly Owner[];
  /** The partitions whose location is this very object. */
  readonly ownersOfFile?: (path: string) => readonly Owner[] | undefined;
  /** Takes the objects that have no owner. */
  readonly strays?: Strays;
}

/** Files of one partition that were listed one after another, under its owner's id. */
export interface Run {
  readonly id: string;
  readonly partition: Omit<Partition, "files"> & { files: DataFile[] };
}

interface CollectorOptions {
  readonly report: Report;
  readonly cuts: readonly string[] | undefined;
  readonly clock: PartitionClock | undefined;
}

/** Gathers one table's files from any number of searches, and holds them to the limit. */
export class Collector {
  readonly report: Report;
  readonly #context: DiscoveryContext;
  readonly #options: CollectorOptions;
  #count = 0;

  constructor(context: DiscoveryContext, options: CollectorOptions) {
    this.#context = context;
    this.#options = options;
    this.report = options.report;
  }

  timeOf(values: readonly KeyValue[]): number | null {
    return this.#options.clock?.timeOf(values) ?? null;
  }

  /** One run for each partition that has files. */
  async search(search: Search): Promise<Run[]> {
    const { prefix, strays } = search;
    const guide = { mayJump: strays?.mayJump, ...search.guide };
    const take = (objects: readonly StoredObject[]) => ({
      runs: this.#runsOf(objects, search),
      last: objects.at(-1)?.path,
    });
    const found: Run[] = [];
    // Only a partition whose folder holds a page's last object can go on in the next page.
    let open: Run[] = [];
    for (const { runs, last } of await scan({ prefix, guide, cuts: this.#options.cuts, take }, this.#context)) {
      const earlier = new Map(open.map(({ id, partition }) => [id, partition.files]));
      for (const run of runs.splice(0)) {
        const files = earlier.get(run.id);
        if (files) {
          files.push(...run.partition.files);
        } else {
          found.push(run);
          open.push(run);
        }
      }
      open = open.filter(({ partition }) => last?.startsWith(partition.prefix));
    }
    return found;
  }

  /** The partition of the one object that a location names, if it names one. */
  async file(path: string, owner: Owner): Promise<Run[]> {
    const object = await objectAt(path, this.#context.store);
    return object ? this.#runsOf([object], { ownersOf: () => [], ownersOfFile: () => [owner] }) : [];
  }

  #runsOf(
    objects: readonly StoredObject[],
    { ownersOf, ownersOfFile, strays }: Omit<Search, "prefix" | "guide">,
  ): Run[] {
    const runs = new Map<string, Run>();
    const partitionOf = ({ id, values, prefix, reading }: Owner): Run["partition"] => {
      const known = runs.get(id)?.partition;
      if (known) return known;
      const time = this.timeOf(values);
      const partition = reading ? { values, time, prefix, files: [], reading } : { values, time, prefix, files: [] };
      runs.set(id, { id, partition });
      return partition;
    };
    let count = 0;
    const add = ({ prefix, files }: Run["partition"], object: StoredObject, isLocation: boolean) => {
      const name = object.path.slice(prefix.length);
      // Only names below a location can be hidden, and a location that is the file has none.
      if (!this.report.admits(object, isLocation ? "file" : name)) return;
      const { size, modified } = object;
      // Not `{ ...file, etag }`: on Node 20 each object made in that way has a hidden class of its own.
      if (this.#context.keepsEtags) files.push({ name: detached(name), size, modified, etag: detached(object.etag) });
      else files.push({ name: detached(name), size, modified });
      count++;
    };

    let folder = "";
    let current: Run["partition"][] = [];
    for (const object of objects) {
      const own = folderOf(object.path);
      if (own !== folder) {
        folder = detached(own);
        current = ownersOf(folder).map(partitionOf);
      }
      for (const partition of current) add(partition, object, false);
      const named = ownersOfFile?.(object.path);
      if (named) for (const owner of named) add(partitionOf(owner), object, true);
      else if (current.length === 0) strays?.add(object);
    }

    this.#count += count;
    if (this.#count > this.#context.maxFiles) throw tooManyFiles(this.#context.maxFiles);
    if (count > 0) this.#context.onFiles?.(count);
    // An array that grew by `push` keeps spare capacity, and its copy does not.
    for (const { partition } of runs.values()) partition.files = partition.files.slice();
    return [...runs.values()].filter(({ partition }) => partition.files.length > 0);
  }
}
