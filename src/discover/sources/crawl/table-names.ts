import { groupBy } from "../../../model/group-by.ts";
import { baseName, plainName } from "./file-names.ts";
import { segmentsBelow } from "./folder-keys.ts";

interface Nameable {
  readonly folder: string;
  readonly label?: string;
  readonly format?: string;
}

/** The last folder of a location, or its bucket. */
export function databaseOf(root: string): string {
  return plainName(baseName(root.slice(0, -1))) || "crawl";
}

/** Each table's path below the location, joined by `_`. Equal names are told apart by format, or else by number. */
export function nameTables<T extends Nameable>(tables: readonly T[], root: string): (T & { name: string })[] {
  const byPath = groupBy(tables, ({ folder, label }) => {
    const words = segmentsBelow(root, folder).map(plainName);
    if (label && label !== words.at(-1)) words.push(label);
    return words.filter(Boolean).join("_") || databaseOf(root);
  });
  const taken = new Set(byPath.keys());
  return [...byPath].flatMap(([path, same]) =>
    same.map((table) => {
      if (same.length === 1) return { ...table, name: path };
      const base = same.every(({ format }) => format === table.format) ? path : `${path}_${table.format}`;
      let name = base;
      for (let copy = 1; taken.has(name); copy++) name = `${base}_${copy}`;
      taken.add(name);
      return { ...table, name };
    }),
  );
}
