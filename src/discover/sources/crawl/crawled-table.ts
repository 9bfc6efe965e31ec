import { CatalogError } from "../../../model/errors.ts";
import { groupBy } from "../../../model/group-by.ts";
import { folderOf } from "../../../model/location.ts";
import type { Note } from "../../../model/snapshot.ts";
import type { SourceTable } from "../source.ts";
import { besideKeys, fileColumns, partitionsByReading } from "./file-columns.ts";
import type { FileGroup } from "./find-tables.ts";
import { folderKeys, segmentsBelow } from "./folder-keys.ts";
import type { Inventory } from "./inventory.ts";

/** A group of files as a table, with its partitions already listed. */
export function crawledTable(
  identity: { database: string; name: string },
  { folder, files, joined = [] }: FileGroup,
  visible: Inventory["visible"],
): SourceTable {
  const found = fileColumns(files);
  const folders = [...groupBy(files, ({ path }) => folderOf(path))];
  const { keys, values, incomplete } = folderKeys(
    folders.map(([prefix]) => segmentsBelow(folder, prefix)),
    found.columns.map(({ name }) => name),
  );
  if (found.columns.length === 0) {
    throw new CatalogError("no-columns", `${files[0]?.path} has no columns; remove it, or leave it out.`);
  }
  const notes: Note[] = [...found.notes];
  if (incomplete !== undefined) {
    const message = `Some folders, such as ${folders[incomplete]?.[0]}, lack a key that others have; it is NULL there.`;
    notes.push({ code: "missing-key", message });
  }
  if (joined.length > 1) {
    const names = joined.slice(0, 3).join(", ") + (joined.length > 3 ? " and others" : "");
    const message = `The files named ${names} have like columns, so they are one table; to part them, give each a folder.`;
    notes.push({ code: "files-joined", message });
  }
  // Whether Athena, given the table's folders, would read files that are not the table's.
  const inside = folders.some(([prefix, own]) => visible.get(prefix)?.all !== own.length);
  const beside = visible.get(folder)?.below !== files.filter(({ path }) => folderOf(path) !== folder).length;
  const foreignFiles = inside ? "inside" : beside ? "beside" : undefined;
  return {
    definition: {
      source: "crawl",
      ...identity,
      location: inside && files.length === 1 ? (files[0]?.path ?? folder) : folder,
      columns: besideKeys(found.columns, keys),
      keys,
      format: found.format,
      layout: { kind: keys.length > 0 ? "registered" : "unpartitioned" },
      ...(foreignFiles && { foreignFiles }),
    },
    notes,
    listed: folders.flatMap(([prefix, own], index) => partitionsByReading(values[index] ?? [], prefix, own, found)),
  };
}
