import pMap from "p-map";
import type { RegisteredPartition, TableDefinition } from "../../model/definition.ts";
import { CatalogError } from "../../model/errors.ts";
import { groupBy } from "../../model/group-by.ts";
import { asFolder, folderOf, isS3, splitS3 } from "../../model/location.ts";
import { comparePaths, indexAfter, LAST_CHARACTER, sharedStart } from "../../model/path-order.ts";
import { foundIn } from "../../model/problem.ts";
import type { KeyValue, Partition } from "../../model/snapshot.ts";
import { keyValue } from "../../projection/key-value.ts";
import type { Collector, Search } from "./collector.ts";
import type { Expectation, Strays } from "./report.ts";

/** A registered partition with canonical values. */
export interface Located extends Omit<RegisteredPartition, "values"> {
  readonly values: readonly KeyValue[];
}

const AT_ONCE = { concurrency: 32 };

export function locate({ keys }: TableDefinition, partition: RegisteredPartition): Located {
  const { values, location } = partition;
  if (values.length !== keys.length) {
    throw new CatalogError(
      "invalid-partition",
      `The partition at ${location} has ${values.length} values for ${keys.length} keys. Drop it and add it again.`,
    );
  }
  try {
    return { ...partition, values: keys.map(({ type }, key) => keyValue(values[key] as string, type)) };
  } catch (error) {
    throw foundIn(location, error);
  }
}

/** The greatest path that is likely to sort before this one. */
function justBefore(path: string): string {
  const last = path.charCodeAt(path.length - 1);
  const stem = path.replace(/.$/su, "");
  return last > 0x20 && last < 0xd800 ? stem + String.fromCharCode(last - 1) + LAST_CHARACTER : stem;
}

const mayNameFile = (location: string) => !location.endsWith("/") && !(isS3(location) && !splitS3(location).key);
const isDenied = (error: unknown) => error instanceof CatalogError && error.code === "access-denied";

/** Locations may be equal, nested, or single files, so each partition is looked for both as a folder and as a file. */
function searchFor(partitions: readonly Located[], prefix: string, strays?: Strays): Search {
  const asFolders = partitions.map(({ location, values, reading }, index) => {
    return { id: `folder ${index}`, values, reading, prefix: asFolder(location) };
  });
  const asFiles = partitions.flatMap(({ location, values, reading }, index) =>
    mayNameFile(location) ? [{ id: `file ${index}`, values, reading, prefix: folderOf(location), location }] : [],
  );
  const folders = groupBy(asFolders, (owner) => owner.prefix);
  const files = groupBy(asFiles, (owner) => owner.location);
  const locations = [...folders.keys()].sort(comparePaths);
  const named = [...files.keys()].sort(comparePaths);
  const lengths = [...new Set(locations.map(({ length }) => length))];
  const ownersOf = (path: string) =>
    lengths.flatMap((length) => (path[length - 1] === "/" && folders.get(path.slice(0, length))) || []);

  function seek(path: string): string | undefined {
    if (ownersOf(path).length > 0) return path;
    const [folder, file] = [locations[indexAfter(locations, path)], named[indexAfter(named, path)]];
    if (file === undefined || (folder !== undefined && comparePaths(folder, file) < 0)) return folder;
    return comparePaths(justBefore(file), path) > 0 ? justBefore(file) : path;
  }
  const ownersOfFile = files.size > 0 ? (path: string) => files.get(path) : undefined;
  return { prefix, guide: { seek, locations }, ownersOf, ownersOfFile, strays };
}

/** Lists one location. As in Athena, it is taken for a folder, and for a file only if that folder holds nothing. */
export async function listLocation(partition: Located, collector: Collector): Promise<Partition[]> {
  const { location, values, reading } = partition;
  const folder = asFolder(location);
  let runs = await collector.search(searchFor([{ ...partition, location: folder }], folder));
  if (runs.length === 0 && mayNameFile(location)) {
    const file = collector.file(location, { id: "file", values, reading, prefix: folderOf(location) });
    // A policy that allows `orders/*` denies the prefix `orders`.
    runs = await file.catch((error) => (isDenied(error) ? [] : Promise.reject(error)));
  }
  return runs.map((run) => run.partition);
}

/** Partitions that lie under one prefix, in as few requests as their objects fill. */
async function listTogether(partitions: readonly Located[], prefix: string, collector: Collector, strays?: Strays) {
  try {
    const runs = await collector.search(searchFor(partitions, prefix, strays));
    const found = new Map(runs.map(({ id, partition }) => [id, partition]));
    return partitions.flatMap((_, index) => found.get(`folder ${index}`) ?? found.get(`file ${index}`) ?? []);
  } catch (error) {
    // Athena lists each location alone, and a policy may allow no more than that.
    if (!isDenied(error)) throw error;
    return (await pMap(partitions, (partition) => listLocation(partition, collector), AT_ONCE)).flat();
  }
}

/** `whole` says that these are all the table's partitions, so that other objects in its folder are worth a note. */
export async function listRegistered(
  definition: TableDefinition,
  partitions: readonly Located[],
  collector: Collector,
  whole: boolean,
): Promise<Partition[]> {
  const home = whole && definition.location ? asFolder(definition.location) : undefined;
  const byPlace = groupBy(partitions, ({ location }) => {
    if (home !== undefined && asFolder(location).startsWith(home)) return home;
    // Local locations stay apart: the folders between them may be vast, or closed to us.
    return isS3(location) ? splitS3(location).bucket : location;
  });
  const groups = home ? new Map<string, Located[]>([[home, []], ...byPlace]) : byPlace;
  async function listGroup([key, group]: [string, Located[]]): Promise<Partition[]> {
    if (key === home) {
      // A partition that lies above the table's folder owns all of it.
      const covered = partitions.some(
        ({ location }) => location.length < home.length - 1 && home.startsWith(asFolder(location)),
      );
      const listing = listTogether(group, home, collector, covered ? undefined : collector.report.straysUnder(home));
      // With no partition there, the table's own bucket need not exist any more.
      const gone = (error: CatalogError) => error.code === "not-found" && group.length === 0 && partitions.length > 0;
      return listing.catch((error) => (gone(error) ? [] : Promise.reject(error)));
    }
    if (group.length === 1) return listLocation(group[0] as Located, collector);
    const shared = group.map(({ location }) => (mayNameFile(location) ? location : asFolder(location)));
    return listTogether(group, shared.reduce(sharedStart), collector);
  }
  return (await pMap(groups, listGroup, AT_ONCE)).flat();
}

/** The values, as JSON, of the listed partitions that are no longer registered at the place where they were listed. */
export function movedSince(listed: readonly Partition[], registered: readonly Located[]): Set<string> {
  const places = new Set(registered.map(({ values, location }) => JSON.stringify(values) + asFolder(location)));
  const moved = new Set<string>();
  for (const { values, prefix, files } of listed) {
    const id = JSON.stringify(values);
    if (!places.has(id + prefix) && !places.has(`${id}${prefix}${files[0]?.name}/`)) moved.add(id);
  }
  return moved;
}

/** The table's own folder, unless all its partitions lie elsewhere; then the folder above the first of them. */
export function homeOf({ location: home }: TableDefinition, partitions: readonly Located[]): string {
  const [first] = partitions;
  if (!first || partitions.some(({ location }) => location.startsWith(asFolder(home)))) return home;
  return folderOf(first.location.slice(0, -1));
}

export function expectRegistered(definition: TableDefinition, partitions: readonly Located[]): Expectation {
  const repair = "Register them (MSCK REPAIR TABLE, or a crawler), or turn on partition projection.";
  let example: string | undefined;
  for (const { location } of partitions) {
    if (example === undefined || comparePaths(location, example) < 0) example = location;
  }
  const registered = example === undefined ? "" : `; a registered one is at ${asFolder(example)}`;
  return {
    folder: example === undefined ? asFolder(definition.location) : `any partition's location, such as ${example}`,
    stray: () => ({ code: "unregistered-objects", why: `in no registered partition${registered}. ${repair}` }),
    cause:
      example === undefined
        ? "The table has partition keys but no registered partition and no projection, so Athena reads nothing " +
          "either. Register its partitions (MSCK REPAIR TABLE, or a crawler), or turn on partition projection."
        : undefined,
  };
}
