// Which files make a table, and so its name, depends on the files around them. Dashboards hold on to names, so a
// rebuild keeps each name that the existing catalog has, for the same series of files.

import type { TableDefinition } from "../../../model/definition.ts";
import { groupBy } from "../../../model/group-by.ts";
import { folderOf } from "../../../model/location.ts";
import type { Note, TableSnapshot } from "../../../model/snapshot.ts";
import type { BuiltTables } from "../source.ts";
import { baseName, kindByName, plainName, seriesName } from "./file-names.ts";
import type { FileGroup } from "./find-tables.ts";
import { isPartitionFolder, segmentsBelow } from "./folder-keys.ts";
import { type CrawledFile, foldersAbove } from "./inventory.ts";
import { alike, SHARE_NEARLY_ALL, unionShape } from "./shapes.ts";
import { databaseOf, type FoundTable, pathName, unusedName } from "./table-names.ts";
import { versionWord, withoutCopyWord } from "./versions.ts";

/** The tables that a crawl found, with those of the existing catalog that it would have renamed, split or merged. */
export async function withFormerNames(
  found: readonly FoundTable[],
  root: string,
  built: BuiltTables,
): Promise<FoundTable[]> {
  const byName = new Map(found.map((table) => [table.name, table]));
  const tablesUnder = groupBy(
    found.flatMap((table) => foldersAbove(table.folder, root).map((folder) => ({ folder, table }))),
    ({ folder }) => folder,
  );
  const kept = new Map<string, FoundTable>();
  for (const old of built.definitions) {
    if (old.source !== "crawl" || old.database !== databaseOf(root) || !old.location.startsWith(root)) continue;
    const folder = folderOf(old.location);
    const namesake = byName.get(old.name);
    // Its files may now belong to a table under its folder, or to one above that took the folder for a partition.
    const under = (tablesUnder.get(folder) ?? []).map(({ table }) => table);
    if (namesake?.folder === folder && under.length === 1) continue;
    const above = foldersAbove(folder, root)
      .slice(0, -1)
      .flatMap((parent) => (tablesUnder.get(parent) ?? []).filter(({ table }) => table.folder === parent));
    const heirs = [...under, ...above.map(({ table }) => table)];
    const table = await formerTable(old, heirs, namesake, root, built);
    if (table) kept.set(old.name, table);
  }

  const keptFiles = [...kept.values()].map(({ group }) => new Set(group?.files));
  const taken = new Set([...byName.keys(), ...kept.keys()]);
  const others = found.flatMap((table) => {
    if (!kept.has(table.name)) return [table];
    // A newcomer gives way. Under a name that an earlier build gave it, it is among the kept tables already.
    const isKept = keptFiles.some((files) => table.group?.files.every((file) => files.has(file)));
    return isKept ? [] : [{ ...table, name: unusedName(table.name, taken) }];
  });
  return [...others, ...kept.values()];
}

/** Undefined where the crawl's own table of that name has the old files, or where they and their like are gone. */
async function formerTable(
  old: TableDefinition,
  heirs: readonly FoundTable[],
  namesake: FoundTable | undefined,
  root: string,
  built: BuiltTables,
): Promise<FoundTable | undefined> {
  const folder = folderOf(old.location);
  if (old.layout.kind === "delta" || old.layout.kind === "iceberg") {
    const heir = heirs.find((table) => !table.group && table.folder === folder);
    return heir && heir !== namesake ? { ...heir, name: old.name, note: formerNameNote([heir.name]) } : undefined;
  }
  const paths = withoutCopies(pathsOf(await built.read(old)), folder);
  const survivors = heirs.flatMap(({ group }) => group?.files.filter(({ path }) => paths.has(path)) ?? []);
  const namesakeFiles = new Set(namesake?.group?.files);
  if (namesake && survivors.every((file) => namesakeFiles.has(file))) return undefined;

  const belongs = membership(old, paths, root);
  const shape = survivors.length > 0 ? unionShape(survivors) : shapeOfColumns(old);
  const continues = ({ files }: FileGroup) =>
    files.some(({ path }) => paths.has(path)) ||
    (files.some(({ path }) => belongs.hasKindOf(path)) && alike(unionShape(files), shape, SHARE_NEARLY_ALL));
  const parts = heirs.flatMap(({ name, group }) => {
    const files = group && continues(group) ? group.files.filter(({ path }) => belongs.hasPlaceOf(path)) : [];
    return files.length > 0 ? [{ name, files }] : [];
  });
  if (parts.length === 0) return undefined;
  const files: CrawledFile[] = parts.flatMap((part) => part.files);
  return { name: old.name, folder, group: { folder, files }, note: formerNameNote(parts.map(({ name }) => name)) };
}

/** Which files would have been an old table's, going by their paths. */
function membership(old: TableDefinition, paths: ReadonlySet<string>, root: string) {
  const folder = folderOf(old.location);
  const kinds = new Set([...paths].map(kindByName));
  const series = new Set([...paths].map((path) => seriesWords(path, folder).join("/")));
  const [first = ""] = paths;
  const stem = plainName(baseName(first));
  const isNamedAfterFile = paths.size === 1 && stem !== seriesName(first) && `_${old.name}`.endsWith(`_${stem}`);
  const isNamedAfterFolder = old.name === pathName(folder, root);

  function hasPlaceOf(path: string): boolean {
    if (!path.startsWith(folder)) return false;
    if (isNamedAfterFile && !isNamedAfterFolder) return path === first;
    const words = seriesWords(path, folder);
    if (series.has(words.join("/"))) return true;
    // A folder's table takes in new series and sub-folders. The location itself holds all sorts of things.
    const isOpen = folder !== root || (series.size > 1 && folderOf(path) === root);
    return isNamedAfterFolder && isOpen && !words.some(versionWord);
  }
  return { hasPlaceOf, hasKindOf: (path: string) => kinds.has(kindByName(path)) };
}

/** What tells a file's series from the others under a folder: `eu`, `sales` for `eu/dt=1/sales_07.csv`. */
function seriesWords(path: string, folder: string): string[] {
  const folders = segmentsBelow(folder, path).filter((name) => !isPartitionFolder(name));
  return [...folders.map(plainName), seriesName(path)].filter(Boolean);
}

/** An existing catalog may have merged a table with its backup. The name stays with the table. */
function withoutCopies(paths: readonly string[], folder: string): Set<string> {
  const series = groupBy(paths, (path) => seriesWords(path, folder).join("/"));
  const isCopy = (name: string) => {
    const original = name.split("/").map(withoutCopyWord).filter(Boolean).join("/");
    return original !== name && series.has(original);
  };
  return new Set([...series].flatMap(([name, members]) => (isCopy(name) ? [] : members)));
}

function pathsOf(table: TableSnapshot | undefined): string[] {
  return table?.partitions.flatMap(({ prefix, files }) => files.map(({ name }) => prefix + name)) ?? [];
}

function shapeOfColumns({ columns }: TableDefinition): Set<string> {
  return new Set(columns.map(({ name }) => name.toLowerCase()));
}

function formerNameNote(heirs: readonly string[]): Note {
  const names = heirs.slice(0, 3).join(", ") + (heirs.length > 3 ? " and others" : "");
  return {
    code: "former-name",
    message: `This name is kept from an earlier build; a first crawl would put its files in ${names}. To let it go, build once with --exclude.`,
  };
}
