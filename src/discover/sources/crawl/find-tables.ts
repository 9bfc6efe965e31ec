import { groupBy } from "../../../model/group-by.ts";
import { folderOf } from "../../../model/location.ts";
import { baseName, familyOf, plainName } from "./file-names.ts";
import { homeOf, isPartitionFolder, segmentsBelow } from "./folder-keys.ts";
import { ANY, alike, cluster, HALF, MOST, NEARLY_ALL, unionShape } from "./shapes.ts";
import { type CrawledFile, foldersAbove, type Survey } from "./survey.ts";

/** Files that make one table. */
export interface FileGroup {
  readonly folder: string;
  /** Tells it from the other tables of its folder. */
  readonly label?: string;
  readonly files: readonly CrawledFile[];
  /** Names of files that nothing but their likeness puts together. */
  readonly joined?: readonly string[];
  /** Nothing but their likeness puts its folders together. */
  readonly merged?: boolean;
}

/** Where files lie: in a folder below the location, or right in it, which may hold other things than these. */
type Place = "folder" | "root" | "part-of-root" | "beside-tables";

/** Decides which files are one table. Where in doubt it keeps them apart, since that cannot give a wrong row. */
export function findTables({ root, partial, files, managed }: Survey): FileGroup[] {
  const byFolder = [...groupBy(files, ({ path }) => folderOf(path))];
  const homes = groupBy(byFolder, ([folder]) => homeOf(folder, root));
  const folders = new Set([...homes.keys(), ...managed.keys()].flatMap((home) => foldersAbove(home, root)));
  folders.delete(root);
  const children = groupBy(folders, (folder) => folderOf(folder.slice(0, -1)));
  const aboveManaged = new Set([...managed.keys()].flatMap((folder) => foldersAbove(folder, root)));

  function tablesIn(folder: string): FileGroup[] {
    const below = (children.get(folder) ?? []).map(tablesIn);
    const own = (homes.get(folder) ?? []).flatMap(([, some]) => some);
    const place = folder !== root ? "folder" : below.length > 0 ? "beside-tables" : partial ? "part-of-root" : "root";
    const branches = [splitFolder(folder, own, place), ...below].filter((groups) => groups.length > 0);
    const groups = branches.flat();
    // The folders right under the location are tables, however alike. Deeper ones that are alike are partitions.
    const mergeable = folder !== root && !aboveManaged.has(folder) && groups.length > 1;
    return mergeable && groups.length === branches.length && allAlike(groups)
      ? [{ folder, files: groups.flatMap((group) => group.files), merged: true }]
      : groups;
  }
  return tablesIn(root);
}

export function formatOfFile({ content }: CrawledFile): string | undefined {
  return content.kind === "broken" ? content.meant : content.kind;
}

function allAlike(groups: readonly FileGroup[]): boolean {
  const formats = new Set(groups.flatMap(({ files }) => files.map(formatOfFile)).filter(Boolean));
  const shapes = groups.map(({ files }) => unionShape(files)).filter((shape) => shape.size > 0);
  return formats.size <= 1 && shapes.every((shape) => alike(shape, shapes[0] ?? shape, NEARLY_ALL));
}

/** The tables among the files of one folder and its partition folders. */
function splitFolder(folder: string, files: readonly CrawledFile[], place: Place) {
  const formats = groupBy(files, formatOfFile);
  const unknown = formats.get(undefined) ?? [];
  if (formats.size > 1) formats.delete(undefined);
  return [...formats.values()].flatMap((known): FileGroup[] => {
    // A file whose format we could not learn may be any table's.
    const some = known === unknown ? known : [...known, ...unknown];
    const partitioned = some.some(({ path }) => folderOf(path) !== folder);
    const families = familiesOf(folder, some);
    const series = [...families].flatMap(([family, members]) => {
      const parts = partitioned ? [members] : cluster(members, family === "" && place === "folder" ? ANY : HALF);
      return parts.map((part) => ({
        folder,
        files: part,
        label: partitioned ? family : labelOf(family, part, parts.length > 1),
      }));
    });
    const likeness = place === "folder" || partitioned ? MOST : NEARLY_ALL;
    const one = series.length === 1 || (families.size > 1 && cluster(some, likeness).length === 1);
    const alone = formats.size === 1 && (place === "folder" || place === "root");
    if (!one || (!alone && series.length === 1) || (place === "beside-tables" && !partitioned)) return series;
    return [{ folder, files: some, joined: [...families.keys()].filter(Boolean) }];
  });
}

/** Files by what their names say. In partition folders, a file's own name counts only where it differs from a neighbour's. */
function familiesOf(folder: string, files: readonly CrawledFile[]): Map<string, CrawledFile[]> {
  const byFolder = [...groupBy(files, ({ path }) => folderOf(path))].map(([own, members]) => ({
    own,
    above: segmentsBelow(folder, own).filter((name) => !isPartitionFolder(name)),
    named: groupBy(members, ({ path }) => familyOf(path)),
  }));
  const namesCount = byFolder.some(({ own, named }) => own === folder || named.size > 1);
  const series = byFolder.flatMap(({ above, named }) =>
    [...named].map(([name, members]) => ({ family: plainName([...above, namesCount ? name : ""].join(" ")), members })),
  );
  const families = [...groupBy(series, ({ family }) => family)];
  return new Map(families.map(([family, parts]) => [family, parts.flatMap(({ members }) => members)]));
}

function labelOf(family: string, files: readonly CrawledFile[], split: boolean): string {
  const [{ path }] = files as [CrawledFile];
  const stem = plainName(baseName(path));
  const single = files.length === 1 && stem.includes(family) && !/^part_\d/.test(stem);
  return split || single ? stem : family;
}
