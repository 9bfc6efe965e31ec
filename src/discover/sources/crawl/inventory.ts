import type { Memo } from "../../../cache/cache.ts";
import { CatalogError } from "../../../model/errors.ts";
import { groupBy } from "../../../model/group-by.ts";
import { asFolder, folderOf, isS3, splitS3 } from "../../../model/location.ts";
import { assertLocalExists } from "../../../storage/local-store.ts";
import { listObjects, objectAt } from "../../../storage/scan/list-objects.ts";
import type { StoredObject } from "../../../storage/store.ts";
import { exclusionOf } from "../../listing/visibility.ts";
import { TextFault } from "../../metadata/samples/head.ts";
import type { DiscoveryContext } from "../source.ts";
import { isCompanion, seriesName } from "./file-names.ts";
import { folderAbovePartitions } from "./folder-keys.ts";
import { type Probed, probeFiles } from "./probe.ts";

export type CrawledFile = Probed<StoredObject>;

export type Managed = "delta" | "iceberg" | "hudi" | "spark-stream";

/** Why an object belongs to no table. */
export type Omission = "stray" | "archived" | "hidden";

/** Everything under one location, sorted out. Folders are whole paths with a last slash. */
export interface Inventory {
  readonly root: string;
  /** Only some of what lies under `root` was asked for: one file, or what `--include-path` selects. */
  readonly partial: boolean;
  readonly files: readonly CrawledFile[];
  /** Folders whose own metadata says which of their files count. */
  readonly managed: ReadonlyMap<string, Managed>;
  /** The metadata files of Iceberg tables, by the table's folder. */
  readonly icebergMetadata: ReadonlyMap<string, readonly StoredObject[]>;
  readonly leftOut: readonly { readonly path: string; readonly why: Omission }[];
  /** How many objects Athena would read under each folder: in all, and in the folders below it. */
  readonly visible: ReadonlyMap<string, { readonly all: number; readonly below: number }>;
}

const MARKERS = [
  ["delta", /(?<=^|\/)_delta_log\/./],
  ["hudi", /(?<=^|\/)\.hoodie\/./],
  ["spark-stream", /(?<=^|\/)_spark_metadata\/./],
  ["iceberg", /(?<=^|\/)metadata\/([^/]+\.metadata\.json(\.gz)?|version-hint\.text)$/],
] as const;

/** Hadoop's local file system leaves a hidden checksum beside each, which this does not match. */
const ICEBERG_METADATA = /\/metadata\/[^/.][^/]*\.metadata\.json(\.gz)?$/;

/** What writers and desktops leave behind. Other hidden objects may be data, so they are reported. */
const LITTER = /(^|\/)(\.|_(SUCCESS|metadata|common_metadata|committed|started|temporary))|(^|\/|\$)$/;

/** The folders that hold a path, from `root` down. */
export function foldersAbove(path: string, root: string): string[] {
  const folders = [];
  for (let end = root.length - 1; end >= 0; end = path.indexOf("/", end + 1)) folders.push(path.slice(0, end + 1));
  return folders;
}

/** Lists a location once, and looks into each selected file. */
export async function takeInventory(
  location: string,
  selects: (relativePath: string) => boolean,
  context: DiscoveryContext,
  memo?: Memo,
): Promise<Inventory> {
  const { root, objects } = await listLocation(location, context);
  const oneFile = root !== asFolder(location);
  const tables = managedFolders(objects, root);
  const managed = new Map<string, Managed>();
  const leftOut: { path: string; why: Omission }[] = [];
  const visible = new Map<string, { all: number; below: number }>();
  const candidates: StoredObject[] = [];
  for (const object of objects) {
    const { path } = object;
    const name = path.slice(root.length);
    const folders = foldersAbove(path, root);
    const exclusion = exclusionOf(object, name);
    // The neighbours of one file were not listed, so its folder has no count.
    for (const folder of exclusion || oneFile ? [] : folders) {
      const { all, below } = visible.get(folder) ?? { all: 0, below: 0 };
      visible.set(folder, { all: all + 1, below: below + Number(folder !== folders.at(-1)) });
    }
    if (!selects(name)) continue;
    const table = folders.find((folder) => tables.has(folder));
    if (table !== undefined) managed.set(table, tables.get(table) ?? "delta");
    else if (exclusion === "empty" || (exclusion === "hidden" && (object.size === 0 || LITTER.test(name)))) continue;
    else if (exclusion || isCompanion(path)) leftOut.push({ path, why: exclusion ?? "stray" });
    else candidates.push(object);
  }

  const files = markDamaged(await probeFiles(candidates, context, memo), root);
  const isStray = ({ content }: CrawledFile) => content.kind === "unknown" || content.kind === "blank";
  for (const { path } of files.filter(isStray)) leftOut.push({ path, why: "stray" });
  const partial = oneFile || objects.some(({ path }) => !selects(path.slice(root.length)));
  const metadata = objects.filter(({ path }) => ICEBERG_METADATA.test(path));
  const icebergMetadata = groupBy(metadata, ({ path }) => path.replace(ICEBERG_METADATA, "/"));
  return { root, partial, icebergMetadata, files: files.filter((file) => !isStray(file)), managed, leftOut, visible };
}

async function listLocation(location: string, context: DiscoveryContext) {
  assertLocalExists(location);
  const root = asFolder(location);
  const objects = await listObjects(root, context);
  if (objects.length > 0) return { root, objects };
  const mayBeFile = location !== root && !(isS3(location) && splitS3(location).key === "");
  const file = mayBeFile ? await objectAt(location, context.store) : undefined;
  if (file) return { root: folderOf(location), objects: [file] };
  throw new CatalogError("not-found", `There is nothing under ${root}; check the path and its letter case.`);
}

function managedFolders(objects: readonly StoredObject[], root: string): Inventory["managed"] {
  const folders = new Map<string, Managed>();
  for (const { path } of objects) {
    const name = path.slice(root.length);
    for (const [kind, marker] of MARKERS) {
      const at = name.search(marker);
      // A Delta table may keep another format's metadata too, and its log is the one that is current.
      if (at >= 0 && folders.get(root + name.slice(0, at)) !== "delta") folders.set(root + name.slice(0, at), kind);
    }
  }
  return folders;
}

/** A file that we do not understand, but that is named as data files are, is damaged data and no stray. */
function markDamaged(files: readonly CrawledFile[], root: string): CrawledFile[] {
  const naming = (path: string) =>
    [folderAbovePartitions(path, root), seriesName(path), /\.[a-z]+$/i.exec(path)].join();
  if (!files.some(({ content }) => content.kind === "unknown")) return [...files];
  const data = files.filter(({ content }) => ["parquet", "csv", "json"].includes(content.kind));
  const namings = new Set(data.map(({ path }) => naming(path)));
  return files.map((file) => {
    if (file.content.kind !== "unknown" || !namings.has(naming(file.path))) return file;
    const error = new TextFault(`${file.path} is named like the table's other files, but ${file.content.reason}`);
    return { ...file, content: { kind: "broken", error } };
  });
}
