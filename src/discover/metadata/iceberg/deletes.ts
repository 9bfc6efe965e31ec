// Every kind of delete becomes the positions of the deleted rows, so that a query needs no file but the data's own.
import pMap from "p-map";
import { countDeleted, encodeDeleted, uniteDeleted } from "../../../model/deleted-rows.ts";
import { messageOf } from "../../../model/errors.ts";
import { groupBy } from "../../../model/group-by.ts";
import { invalidMetadata } from "../schemas/json.ts";
import { type MetadataContext, readOnce } from "../table-files/context.ts";
import { assertFewDeleted } from "../table-files/limits.ts";
import { openParquet } from "../table-files/parquet-file.ts";
import { framedPositions } from "../table-files/roaring.ts";
import { type EqualityContext, equalityDeletes } from "./equality-deletes.ts";
import type { Entry } from "./manifests.ts";

const DELETE_FILES_AT_ONCE = 64;

/** The deleted rows of each data file that has some. */
export async function deletedRows(entries: readonly Entry[], table: EqualityContext): Promise<Map<Entry, string>> {
  const { context, locate } = table;
  const deletes = entries.filter(({ content }) => content === "position-deletes");
  const found: { file: Entry; deleted: string; isVector?: boolean }[] = await equalityDeletes(entries, table);
  const data = new Map(deletes.length > 0 ? entries.filter(isData).map((file) => [file.named, file]) : []);
  // A delete file stays in the table for a while after its data file has been rewritten.
  const live = deletes.filter(({ target }) => target === undefined || data.has(target));
  assertFewDeleted(live.reduce((rows, entry) => rows + entry.rows, 0));

  const read = async (entry: Entry) => {
    const isVector = entry.format === "PUFFIN";
    const targets = await (isVector ? readVector : readPositions)(entry, locate(entry.named), context);
    return targets.flatMap(([target, deleted]) => {
      const file = data.get(target);
      return file && file.sequence <= entry.sequence ? [{ file, deleted, isVector }] : [];
    });
  };
  const byPosition = (await pMap(live, read, { concurrency: DELETE_FILES_AT_ONCE })).flat();
  // A deletion vector takes the place of the file's earlier position deletes.
  const hasVector = new Set(byPosition.filter(({ isVector }) => isVector).map(({ file }) => file));
  const applying = found.concat(byPosition.filter(({ file, isVector }) => isVector || !hasVector.has(file)));
  assertFewDeleted(applying.reduce((rows, { deleted }) => rows + countDeleted(deleted), 0));
  const byFile = [...groupBy(applying, ({ file }) => file)];
  return new Map(byFile.map(([file, all]) => [file, uniteDeleted(all.map(({ deleted }) => deleted))]));
}

export function isData({ content }: Entry): boolean {
  return content === "data";
}

type Targets = (readonly [dataFile: string, deleted: string])[];

function readPositions({ size }: Entry, path: string, context: MetadataContext): Promise<Targets> {
  return readOnce(context, "iceberg-positions-1", path, async () => {
    const file = await openParquet({ path, size }, context.store);
    const positions = new Map<string, number[]>();
    for await (const rows of file.rows(({ element }) => element.name === "file_path" || element.name === "pos")) {
      for (const { file_path: target, pos } of rows) {
        if (typeof target !== "string" || typeof pos !== "bigint") {
          throw invalidMetadata(path, "is a position delete file, but has a row without a file_path and a pos");
        }
        if (!positions.has(target)) positions.set(target, []);
        positions.get(target)?.push(Number(pos));
      }
    }
    return [...positions].map(([target, rows]) => [target, encodeDeleted(rows)] as const);
  });
}

async function readVector({ target, range }: Entry, path: string, context: MetadataContext): Promise<Targets> {
  if (!target || !range) throw invalidMetadata("a manifest", `names ${path} without the place of its deletion vector`);
  return readOnce(context, `iceberg-vector-1 ${range.start}`, path, async (): Promise<Targets> => {
    const frame = Buffer.from(await context.store.read(path, range));
    try {
      return [[target, encodeDeleted(framedPositions(frame))]];
    } catch (cause) {
      throw invalidMetadata(path, `has a damaged deletion vector (${messageOf(cause)})`, cause);
    }
  });
}
