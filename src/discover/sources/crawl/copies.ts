// A file in one table with its own copy would double its rows. Some copies show by their names, and the rest by their bytes.
import { createHash } from "node:crypto";
import pMap from "p-map";
import type { Memo } from "../../../cache/cache.ts";
import { memoised, READS_AT_ONCE } from "../../../cache/memoised.ts";
import { CatalogError } from "../../../model/errors.ts";
import { groupBy } from "../../../model/group-by.ts";
import type { Store } from "../../../storage/store.ts";
import { readFooter } from "../../metadata/parquet/footer.ts";
import { baseName, originalName, seriesName, unpackedName } from "./file-names.ts";
import type { FileGroup } from "./find-tables.ts";
import { isPartitionFolder, segmentsBelow } from "./folder-keys.ts";
import type { CrawledFile } from "./inventory.ts";

/** Smaller files hold a few rows, which two tenants or regions may well have in common. */
const SMALLEST_COPY_BYTES = 4096;
/** Files of one size are first told apart by this much of their ends. */
const TAIL_BYTES = 64 * 1024;
const PIECE_BYTES = 8 * 1024 * 1024;

/** Throws if one of the table's files is a copy of another. */
export async function assertNoCopies(group: FileGroup, store: Store, memo?: Memo): Promise<void> {
  const [original, copy] = copyByName(group.files) ?? (await copyByBytes(group, store, memo)) ?? [];
  if (original === undefined) return;
  throw new CatalogError(
    "copied-file",
    `${copy} seems to be a copy of ${original}, so its rows would come twice; remove one, end its name or its folder's in _backup, or choose with --include-path.`,
  );
}

/** A packed form of a file, or a second download of it, which may repeat only some of its rows. */
function copyByName(files: readonly CrawledFile[]): string[] | undefined {
  const paths = new Set(files.map(({ path }) => path));
  for (const path of paths) {
    const original = [unpackedName(path), originalName(path)].find((other) => other !== path && paths.has(other));
    if (original !== undefined) return [original, path];
  }
  return undefined;
}

/** Equal files in two partitions or in one series, such as a daily export that did not change, are no copies. */
async function copyByBytes({ folder, files }: FileGroup, store: Store, memo?: Memo): Promise<string[] | undefined> {
  const foldersOf = (path: string) => segmentsBelow(folder, path);
  const originOf = ({ path }: CrawledFile) => [...foldersOf(path), seriesName(path)].join("/");
  /** The groups whose files are of several folders or series. */
  const suspect = (groups: Iterable<CrawledFile[]>) =>
    [...groups].filter((same) => same.length > 1 && new Set(same.map(originOf)).size > 1);
  const digestOf = (file: CrawledFile, start: number) =>
    memoised(memo, `digest-${start}`, file, () => digest(file, start, store));

  const large = files.filter(({ size }) => size >= SMALLEST_COPY_BYTES);
  const candidates = suspect(
    suspect(groupBy(large, ({ size }) => size).values()).flatMap((same) => [
      // A copied folder keeps its partitions and file names, and a copied file stays in its folder.
      ...groupBy(same, ({ path }) => [...foldersOf(path).filter(isPartitionFolder), baseName(path)].join("/")).values(),
      ...groupBy(same, ({ path }) => foldersOf(path).join("/")).values(),
    ]),
  );
  const tailOf = async (file: CrawledFile) =>
    [file, await digestOf(file, Math.max(0, file.size - TAIL_BYTES))] as const;
  const tails = new Map(await pMap(new Set(candidates.flat()), tailOf, { concurrency: READS_AT_ONCE }));

  for (const same of suspect(candidates.flatMap((some) => [...groupBy(some, (file) => tails.get(file)).values()]))) {
    const first = same[0] as CrawledFile;
    const second = same.find((file) => originOf(file) !== originOf(first)) as CrawledFile;
    if (!(await hasRows(first, store, memo))) continue;
    if ((await digestOf(first, 0)) === (await digestOf(second, 0))) return [first.path, second.path];
  }
  return undefined;
}

async function hasRows(file: CrawledFile, store: Store, memo?: Memo): Promise<boolean> {
  const { content } = file;
  if (content.kind === "parquet") return (await readFooter(file, store, memo)).rows > 0;
  return content.kind !== "csv" || content.columns.some(({ fits }) => fits);
}

/** A hash of the file's bytes from `start` on. */
async function digest({ path, size }: CrawledFile, start: number, store: Store): Promise<string> {
  const hash = createHash("sha256");
  for (let at = start; at < size; at += PIECE_BYTES) {
    hash.update(await store.read(path, { start: at, end: Math.min(size, at + PIECE_BYTES) }));
  }
  return hash.digest("base64");
}
