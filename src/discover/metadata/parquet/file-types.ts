// A query can check a Parquet file's types itself, but then skips no row groups, and some pairs of types it cannot tell
// apart. For those files the types are read from their footers beforehand.
import type { Memo } from "../../../cache/cache.ts";
import type { Column } from "../../../model/columns.ts";
import type { Reading } from "../../../model/definition.ts";
import { CatalogError } from "../../../model/errors.ts";
import { groupBy } from "../../../model/group-by.ts";
import { isS3 } from "../../../model/location.ts";
import {
  hasBinary,
  isScalar,
  listDepth,
  MOST_CHECKED_LISTS,
  needsFooter,
  readsPlainly,
  type StoredField,
  typesByName,
} from "../../../model/parquet-types.ts";
import { countFiles, type DataFile, type Note, type Partition, type TableSnapshot } from "../../../model/snapshot.ts";
import type { DiscoveryContext } from "../../sources/source.ts";
import { optionalReads } from "../optional-reads.ts";
import { type Footer, readFooter } from "./footer.ts";
import { withoutEvidence } from "./schema.ts";

/** A smaller file has a row group or a few, so skipping saves little. */
export const LARGE_FILE_BYTES = 16 * 1024 * 1024;
/** Below this, two more requests would slow a build of thousands of tables. */
const FILES_WORTH_SAMPLING = 100;
/** Each way of reading is one more scan in the view. Files that need yet another are checked by the query. */
const MOST_READINGS = 50;
/** Who cannot read each of these codecs. */
const UNREADABLE_CODECS: Readonly<Record<string, string>> = { LZ4: "DuckDB before 2.0", LZO: "DuckDB" };

/** What a footer means for the file's table. */
interface Verdict {
  /** The columns that cannot be read plainly, as JSON. */
  readonly fileTypes: string;
  readonly needed: boolean;
}

type Located = readonly [Partition, DataFile];

/** Gives Parquet partitions a reading with their files' types, where that helps. A footer that cannot be read fails nothing. */
export async function learnFileTypes(
  table: TableSnapshot,
  context: DiscoveryContext,
  openMemo: () => Promise<Memo>,
): Promise<TableSnapshot> {
  const { definition } = table;
  const { everyFooter, mostFooters = Number.POSITIVE_INFINITY } = context;
  const open = table.partitions.filter(({ reading, files }) => {
    const { format } = reading ?? definition;
    if (format.kind !== "parquet" || files.length === 0) return false;
    return !format.fileTypes || (everyFooter && format.knownFromBytes !== undefined);
  });
  const verdicts = new Map<DataFile, Verdict | undefined>();
  const reads = optionalReads(context.signal);
  const codecs: string[] = [];
  let memo: Promise<Memo> | undefined;

  async function read([partition, file]: Located): Promise<void> {
    if (verdicts.has(file)) return;
    verdicts.set(file, undefined);
    const path = partition.prefix + file.name;
    try {
      memo ??= openMemo();
      const footer = await readFooter({ ...file, path }, context.store, await memo);
      verdicts.set(file, judge(partition.reading?.columns ?? definition.columns, footer));
      const codec = footer.codecs.find((used) => used in UNREADABLE_CODECS);
      if (codec) codecs.push(`${path} is compressed with ${codec}, which ${UNREADABLE_CODECS[codec]} cannot read`);
    } catch (error) {
      // DuckDB reads some files that we cannot, and names the damaged ones itself.
      const ofThisFile = error instanceof CatalogError && ["invalid-parquet", "parquet-column"].includes(error.code);
      if (!ofThisFile) throw error;
    }
  }
  async function readFrom(bytes: number): Promise<void> {
    const wanted = open.flatMap((partition) =>
      partition.files.filter(({ size }) => size >= bytes).map((file): Located => [partition, file]),
    );
    if (wanted.length <= mostFooters) await reads.each(wanted, read);
  }

  await reads.each(samplesOf(open, definition.columns), read);
  const readAll = everyFooter || [...verdicts.values()].some((verdict) => verdict?.needed);
  await readFrom(readAll ? 0 : LARGE_FILE_BYTES);
  if (verdicts.size === 0) return table;

  const withTypes = typeGiver(verdicts);
  const changing = new Set(open);
  const large = open.some(({ files }) => files.some(({ size }) => size >= LARGE_FILE_BYTES));
  const slower = "Without their footers, large files are filtered more slowly.";
  const notes = large ? reads.noted(table.notes, "footers-unread", slower) : table.notes;
  return {
    ...table,
    partitions: table.partitions.flatMap((partition) => (changing.has(partition) ? withTypes(partition) : partition)),
    notes: withCodecNote(notes, codecs),
  };
}

/** A table's first and last file, which show what its writers have been doing. */
function samplesOf(partitions: readonly Partition[], columns: readonly Column[]): Located[] {
  const [first, last] = [partitions[0], partitions.at(-1)];
  if (!first || !last) return [];
  const ends: Located[] = [
    [first, first.files[0] as DataFile],
    [last, last.files.at(-1) as DataFile],
  ];
  const worthwhile = columns.some(({ type }) => !isScalar(type)) || countFiles(partitions) >= FILES_WORTH_SAMPLING;
  return ends.filter(([{ prefix }, file]) => worthwhile || !isS3(prefix + file.name));
}

function judge(columns: readonly Column[], { fields }: Footer): Verdict {
  const typeOf = typesByName(fields);
  const bytesAsText = !hasBinary(columns);
  const fileTypes: StoredField[] = [];
  let needed = false;
  for (const { name, type, hidden } of columns) {
    const stored = hidden ? undefined : typeOf(name);
    if (!stored) continue;
    const isOdd = needsFooter(type, stored);
    needed ||= isOdd || listDepth(type) > MOST_CHECKED_LISTS;
    if (isOdd || !readsPlainly(type, stored, bytesAsText)) fileTypes.push({ name, type: withoutEvidence(stored) });
  }
  return { fileTypes: JSON.stringify(fileTypes), needed };
}

/** Puts verdicts into a partition's reading. It becomes several partitions where its files' types differ. */
function typeGiver(verdicts: ReadonlyMap<DataFile, Verdict | undefined>) {
  const readings = new Map<string, Reading>();
  const readingOf = (columns: Reading["columns"], fileTypes: string, largeOnly: boolean) => {
    const key = JSON.stringify([columns, fileTypes, largeOnly]);
    if (!readings.has(key) && readings.size < MOST_READINGS) {
      const known = { fileTypes: JSON.parse(fileTypes), ...(largeOnly && { knownFromBytes: LARGE_FILE_BYTES }) };
      readings.set(key, { format: { kind: "parquet", ...known }, ...(columns && { columns }) });
    }
    return readings.get(key);
  };

  return (partition: Partition): Partition[] => {
    const { files, reading } = partition;
    // A query that checks a small file itself also notices when it has been overwritten with other types.
    const largeOnly = !files.some((file) => file.size < LARGE_FILE_BYTES && verdicts.get(file)?.needed);
    const isChecked = (file: DataFile) => !largeOnly || file.size >= LARGE_FILE_BYTES;
    const first = files.find(isChecked);
    if (!first) return [partition];
    const groups = groupBy(files, (file) => verdicts.get(isChecked(file) ? file : first)?.fileTypes);
    return [...groups].map(([fileTypes, same]) => {
      const known = fileTypes && readingOf(reading?.columns, fileTypes, largeOnly);
      return { ...partition, files: same, ...(known && { reading: known }) };
    });
  };
}

function withCodecNote(notes: readonly Note[], faults: readonly string[]): readonly Note[] {
  const [first] = faults.toSorted();
  if (first === undefined) return notes;
  const note = { code: "unreadable-codec", message: `${first}; write it again with Snappy, Zstandard or LZ4_RAW.` };
  return [...notes.filter(({ code }) => code !== note.code), note];
}
