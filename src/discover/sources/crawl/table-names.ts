import { groupBy } from "../../../model/group-by.ts";
import type { Note } from "../../../model/snapshot.ts";
import { baseName, plainName } from "./file-names.ts";
import { type FileGroup, formatOf } from "./find-tables.ts";
import { segmentsBelow } from "./folder-keys.ts";
import type { Inventory } from "./inventory.ts";

/** A table under a crawled location: a group of files, or a folder whose own metadata names its files. */
export interface FoundTable {
  readonly name: string;
  readonly folder: string;
  readonly group?: FileGroup;
  readonly note?: Note;
}

/** The last folder of a location, or its bucket. */
export function databaseOf(root: string): string {
  return plainName(baseName(root.slice(0, -1))) || "crawl";
}

/** A folder's path below the location and then the label, joined by `_`. */
export function pathName(folder: string, root: string, label?: string): string {
  const words = segmentsBelow(root, folder).map(plainName);
  if (label && label !== words.at(-1)) words.push(label);
  return words.filter(Boolean).join("_") || databaseOf(root);
}

/** Takes `base`, or else the first of `base_1`, `base_2` and so on that is free. */
export function unusedName(base: string, taken: Set<string>): string {
  let name = base;
  for (let copy = 1; taken.has(name); copy++) name = `${base}_${copy}`;
  taken.add(name);
  return name;
}

/** Names each table after its path. Equal names are told apart by format, or else by number. */
export function nameTables(groups: readonly FileGroup[], { root, managed }: Inventory): FoundTable[] {
  const tables = [
    ...groups.map((group) => ({ folder: group.folder, group, format: group.files.map(formatOf).find(Boolean) })),
    ...[...managed].map(([folder, format]) => ({ folder, group: undefined, format })),
  ];
  const byPath = groupBy(tables, ({ folder, group }) => pathName(folder, root, group?.label));
  const taken = new Set(byPath.keys());
  return [...byPath].flatMap(([path, same]) =>
    same.map(({ folder, group, format }) => {
      const base = same.every((other) => other.format === format) ? path : `${path}_${format}`;
      return { folder, group, name: same.length === 1 ? path : unusedName(base, taken) };
    }),
  );
}
