import { groupBy } from "../../../model/group-by.ts";
import { folderOf } from "../../../model/location.ts";
import { baseName, plainName, seriesName } from "./file-names.ts";
import { folderAbovePartitions, isPartitionFolder, segmentsBelow } from "./folder-keys.ts";
import { type CrawledFile, foldersAbove, type Inventory } from "./inventory.ts";
import { alike, cluster, SHARE_ANY, SHARE_HALF, SHARE_MOST, SHARE_NEARLY_ALL, unionShape } from "./shapes.ts";
import { mayBeVersions, versionWord } from "./versions.ts";

/** Files that make one table. */
export interface FileGroup {
  readonly folder: string;
  /** Tells it from the other tables of its folder. */
  readonly label?: string;
  readonly files: readonly CrawledFile[];
  /** The names of the series of files that were put together only because their columns are alike. */
  readonly joined?: readonly string[];
  /** Its sub-folders were put together only because their columns are alike. */
  readonly merged?: boolean;
}

/** A folder below the location, or the location itself: whole, selected in part, or with tables in sub-folders. */
type Place = "folder" | "root" | "part-of-root" | "beside-tables";

/** Decides which files are one table. Where in doubt it keeps them apart, since that cannot give a wrong row. */
export function findTables({ root, partial, files, managed }: Inventory): FileGroup[] {
  const byFolder = groupBy(files, ({ path }) => folderOf(path));
  const byHome = groupBy(byFolder, ([folder]) => folderAbovePartitions(folder, root));
  const folders = new Set([...byHome.keys(), ...managed.keys()].flatMap((home) => foldersAbove(home, root)));
  folders.delete(root);
  const children = groupBy(folders, (folder) => folderOf(folder.slice(0, -1)));
  const aboveManaged = new Set([...managed.keys()].flatMap((folder) => foldersAbove(folder, root)));
  const placeOfRoot = children.has(root) ? "beside-tables" : partial ? "part-of-root" : "root";

  function tablesUnder(folder: string): FileGroup[] {
    const ownFiles = (byHome.get(folder) ?? []).flatMap(([, some]) => some);
    const ownTables = tablesAmong(ownFiles, folder, folder === root ? placeOfRoot : "folder");
    const subFolders = children.get(folder) ?? [];
    const branches = [ownTables, ...subFolders.map(tablesUnder)];
    const tables = branches.flat();
    // The folders right under the location are tables, however alike. Deeper ones that are alike are partitions.
    if (folder === root || aboveManaged.has(folder) || tables.length < 2) return tables;
    if (branches.some((branch) => branch.length > 1) || !allAlike(tables)) return tables;
    if (mayBeVersions(subFolders.map((child) => plainName(baseName(child.slice(0, -1)))))) return tables;
    return [{ folder, files: tables.flatMap((table) => table.files), merged: true }];
  }
  return tablesUnder(root);
}

export function formatOf({ content }: CrawledFile): string | undefined {
  return content.kind === "broken" ? content.meant : content.kind;
}

function allAlike(groups: readonly FileGroup[]): boolean {
  const formats = new Set(groups.flatMap(({ files }) => files.map(formatOf)).filter(Boolean));
  const shapes = groups.map(({ files }) => unionShape(files)).filter((shape) => shape.size > 0);
  return formats.size <= 1 && shapes.every((shape) => alike(shape, shapes[0] ?? shape, SHARE_NEARLY_ALL));
}

/** The tables among the files of one folder and its partition folders. No table has two formats. */
function tablesAmong(all: readonly CrawledFile[], folder: string, place: Place): FileGroup[] {
  const byFormat = groupBy(all, formatOf);
  // A file whose format we could not learn may be any table's.
  const unknown = byFormat.size > 1 ? (byFormat.get(undefined) ?? []) : [];
  if (unknown.length > 0) byFormat.delete(undefined);
  const ownsFolder = byFormat.size === 1 && (place === "folder" || place === "root");

  return [...byFormat.values()].flatMap((known): FileGroup[] => {
    const files = [...known, ...unknown];
    const partitioned = files.some(({ path }) => folderOf(path) !== folder);
    const series = seriesIn(folder, files);
    const tables = [...series].flatMap(([name, members]) =>
      partitioned ? [{ folder, files: members, label: name }] : splitByColumns(members, name, folder, place),
    );
    if (series.size > 1 && [...series.keys()].some(versionWord)) return tables;
    // One series in the location itself goes by its own name, as it will once other files lie beside it.
    if (place === "root" && !partitioned && series.size === 1 && !series.has("")) return tables;
    // Loose files beside the folders of tables have nothing to do with each other.
    if (place === "beside-tables" && !partitioned) return tables;
    const likeness = place === "folder" || partitioned ? SHARE_MOST : SHARE_NEARLY_ALL;
    const namedAfterFolder =
      tables.length === 1 ? ownsFolder : series.size > 1 && cluster(files, likeness).length === 1;
    return namedAfterFolder ? [{ folder, files, joined: [...series.keys()].filter(Boolean) }] : tables;
  });
}

/** Files by the name of their series. In partition folders, file names count only if some folder has several series. */
function seriesIn(folder: string, files: readonly CrawledFile[]): Map<string, CrawledFile[]> {
  const byFolder = [...groupBy(files, ({ path }) => folderOf(path))].map(([prefix, members]) => ({
    prefix,
    words: segmentsBelow(folder, prefix).filter((name) => !isPartitionFolder(name)),
    byName: groupBy(members, ({ path }) => seriesName(path)),
  }));
  const useFileNames = byFolder.some(({ prefix, byName }) => prefix === folder || byName.size > 1);
  const parts = byFolder.flatMap(({ words, byName }) =>
    [...byName].map(([name, members]) => ({
      name: plainName([...words, useFileNames ? name : ""].join(" ")),
      members,
    })),
  );
  const series = [...groupBy(parts, ({ name }) => name)];
  return new Map(series.map(([name, same]) => [name, same.flatMap(({ members }) => members)]));
}

/** One series is several tables where its files have other columns. Each is then labelled after its first file. */
function splitByColumns(members: readonly CrawledFile[], series: string, folder: string, place: Place): FileGroup[] {
  // Nameless parts in a folder of their own, such as `part-00000.parquet`, are one writer's.
  const groups = cluster(members, series === "" && place === "folder" ? SHARE_ANY : SHARE_HALF);
  return groups.map((files) => {
    const stem = plainName(baseName((files[0] as CrawledFile).path));
    const isLoneFile = files.length === 1 && stem.includes(series) && !/^part_\d/.test(stem);
    // A file that was asked for by name keeps that name.
    const startsSeries = place !== "part-of-root" && isNumbered(stem, series);
    return { folder, files, label: groups.length > 1 || (isLoneFile && !startsSeries) ? stem : series };
  });
}

/** Whether a file's name is its series' with a date, number or id: `sales_2026`, but not `co2` or `top_10_shops`. */
function isNumbered(stem: string, series: string): boolean {
  const rest = `_${stem}_`.split(`_${series}_`);
  return (
    series !== "" &&
    rest.length === 2 &&
    rest
      .join("_")
      .split("_")
      .every((word) => /\d|^[a-f]*$/.test(word))
  );
}
