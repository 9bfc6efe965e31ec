import pMap from "p-map";
import { CatalogError } from "../../model/errors.ts";
import { groupBy } from "../../model/group-by.ts";
import { asFolder, folderOf } from "../../model/location.ts";
import { comparePaths } from "../../model/path-order.ts";
import { foundIn } from "../../model/problem.ts";
import type { Partition } from "../../model/snapshot.ts";
import { listObjects, tooManyFiles } from "../../storage/scan/list-objects.ts";
import type { Store, StoredObject } from "../../storage/store.ts";
import { exclusionOf } from "../listing/visibility.ts";
import type { DiscoveryContext } from "../sources/source.ts";
import { pathNamedIn, underOnePrefix } from "./named-files.ts";

/** Whether a target is read. `name` is its path below the prefix that a line named, or a named file's own name. */
type Admits = (object: StoredObject, name: string) => boolean;

const AT_ONCE = { concurrency: 32 };
const MAX_MANIFEST_BYTES = 256 * 1024 * 1024;

/** Replaces each partition's files, which are symlink manifests, with the data files that their lines name. */
export async function resolveManifests<P extends Pick<Partition, "prefix" | "files">>(
  partitions: readonly P[],
  context: DiscoveryContext,
  admits: Admits = (object, name) => !exclusionOf(object, name),
): Promise<P[]> {
  const manifests = partitions.flatMap(({ prefix, files }) =>
    files.map(({ name, size }) => ({ path: prefix + name, size })),
  );
  const targetsOf = new Map<string, string[]>();
  let lines = 0;
  await pMap(
    manifests,
    async ({ path, size }) => {
      const targets = await readManifest(path, size, context.store).catch((error) =>
        Promise.reject(foundIn(path, error)),
      );
      targetsOf.set(path, targets);
      lines += targets.length;
      if (lines > context.maxFiles) throw tooManyFiles(context.maxFiles);
    },
    AT_ONCE,
  );

  const found = await findTargets(new Set([...targetsOf.values()].flat()), context, admits);
  let count = 0;
  const resolved = partitions.map((partition) => {
    const objects = partition.files.flatMap(({ name }) =>
      (targetsOf.get(partition.prefix + name) ?? []).flatMap((target) => {
        const objects = found.get(target);
        if (!objects) {
          throw new CatalogError(
            "missing-target",
            `${partition.prefix}${name} names ${target}, which does not exist; write the manifest again, or remove it.`,
          );
        }
        count += objects.length;
        if (count > context.maxFiles) throw tooManyFiles(context.maxFiles);
        return objects;
      }),
    );
    return { ...partition, ...underOnePrefix(objects) };
  });
  return resolved.filter((partition) => partition.files.length > 0);
}

async function readManifest(path: string, size: number, store: Store): Promise<string[]> {
  const invalid = (fault: string) =>
    new CatalogError("invalid-manifest", `${fault}; keep only manifests under a symlink table's location.`);
  if (size > MAX_MANIFEST_BYTES) throw invalid("it is larger than 256 MiB, the limit for a manifest");
  const text = new TextDecoder().decode(await store.read(path));
  if (text.includes("\0")) throw invalid("it is not text");
  return text
    .split(/[\r\n]+/)
    .filter((line) => line.trim() !== "")
    .map((line) => pathNamedIn(folderOf(path), line));
}

/** The objects to read for each target that exists. One that is no object is a prefix, and is listed. */
async function findTargets(targets: ReadonlySet<string>, context: DiscoveryContext, admits: Admits) {
  const found = new Map<string, readonly StoredObject[]>();
  // A folder or a whole bucket can only be a prefix.
  const byFolder = groupBy(
    [...targets].filter((target) => !/\/$|^s3:\/\/[^/]*$/.test(target)),
    folderOf,
  );
  await pMap(
    byFolder,
    async ([folder, paths]) => {
      for await (const object of objectsAround(folder, paths.sort(comparePaths), context.store)) {
        if (!targets.has(object.path) || found.has(object.path)) continue;
        found.set(object.path, admits(object, object.path.slice(folder.length)) ? [object] : []);
      }
    },
    AT_ONCE,
  );
  await pMap(
    [...targets].filter((target) => !found.has(target)),
    async (target) => {
      const prefix = asFolder(target);
      const objects = await listObjects(prefix, context);
      const admitted = objects.filter((object) => admits(object, object.path.slice(prefix.length)));
      if (objects.length > 0) found.set(target, admitted);
    },
    AT_ONCE,
  );
  return found;
}

/** Lists the stretches of a folder that hold these sorted paths, and jumps over the rest. */
async function* objectsAround(folder: string, paths: readonly string[], store: Store): AsyncGenerator<StoredObject> {
  let reached = "";
  for (const path of paths) {
    if (comparePaths(path, reached) <= 0) continue;
    const justBefore = path.replace(/.$/su, "");
    let page = await store.list({
      prefix: folder,
      after: comparePaths(justBefore, reached) > 0 ? justBefore : reached,
    });
    for (;;) {
      yield* page.objects;
      if (!page.next) return;
      reached = page.objects.at(-1)?.path ?? reached;
      if (comparePaths(path, reached) <= 0) break;
      page = await page.next();
    }
  }
}
