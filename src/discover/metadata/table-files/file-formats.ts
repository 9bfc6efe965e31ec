// How each data file of an Iceberg or Delta table is read. DuckDB gives NULLs for a file without field ids, and casts one
// of other types without a word. So the build reads the footers of those files that neither the table's metadata
// nor a query can vouch for.
import pMap from "p-map";
import { READS_AT_ONCE } from "../../../cache/memoised.ts";
import { UnsupportedError } from "../../../model/errors.ts";
import { groupBy } from "../../../model/group-by.ts";
import type { MappedFormat, Origin } from "../../../model/origins.ts";
import { listDepth, MOST_CHECKED_LISTS } from "../../../model/parquet-types.ts";
import type { KeyValue, Note } from "../../../model/snapshot.ts";
import type { NamedFile } from "../named-files.ts";
import { optionalReads } from "../optional-reads.ts";
import { LARGE_FILE_BYTES } from "../parquet/file-types.ts";
import { type FileField, fileFields } from "../parquet/schema.ts";
import { invalidMetadata } from "../schemas/json.ts";
import { type MetadataContext, readOnce } from "./context.ts";
import { differingOrigins } from "./file-origins.ts";
import { openParquet, type SizedFile } from "./parquet-file.ts";
import { currentOrigin, type SchemaField } from "./schema-fields.ts";

/** A live data file. */
export interface TableFile extends NamedFile {
  /** Files of one partition should share this very list, which makes grouping them quick. */
  readonly values: readonly KeyValue[];
  /** Counting the deleted ones. */
  readonly rows?: number | undefined;
  /** The same for the files that were added together, where that is known. */
  readonly commit?: string;
  /** The metadata has statistics of the file by field id, and so its writer found ids there. */
  readonly isCounted?: boolean;
  /** By field id, the values of columns that the file may lack because its partition gives them. */
  readonly constants?: ReadonlyMap<number | undefined, KeyValue> | undefined;
}

export interface MappedSchema {
  /** One for each column that is read from the files. */
  readonly fields: readonly SchemaField[];
  /** The table's history shows that some file may differ from the schema in a way that only its footer tells. */
  readonly needsFooters: boolean;
}

interface FileFormats {
  /** For each file that has no format of its `own`. */
  readonly usual: MappedFormat;
  readonly own: ReadonlyMap<TableFile, MappedFormat>;
  readonly notes: Note[];
}

const BY_NAME: MappedFormat = { kind: "mapped-parquet" };
const BY_ID: MappedFormat = { ...BY_NAME, byId: true };
const FOOTER_BYTES = 64 * 1024;
/** Up to this many small files have every footer checked, which takes a first build about half a second. */
const FEW_FILES = 500;
const WITHOUT_FOOTERS = "Without footers, queries check each file's types, and filter large files more slowly.";

export async function fileFormats(
  files: readonly TableFile[],
  { fields, needsFooters }: MappedSchema,
  context: MetadataContext,
): Promise<FileFormats> {
  const plan = fields.some(({ id }) => id !== undefined) ? bySamples : bySize;
  const formats = needsFooters ? undefined : await plan(files, fields, context);
  if (formats) return formats;
  const read = async (file: TableFile) => [file, await formatOf(file, fields, context)] as const;
  return { usual: BY_NAME, own: new Map(await pMap(files, read, { concurrency: READS_AT_ONCE })), notes: [] };
}

/** For columns that go by name, the rule of any Parquet table. Nothing where a query could not check some column. */
async function bySize(files: readonly TableFile[], fields: readonly SchemaField[], context: MetadataContext) {
  if (!queriesCanCheck(fields)) return undefined;
  const own = new Map<TableFile, MappedFormat>();
  const reads = optionalReads(context.signal);
  await reads.each(worthReading(files, context), async (file) => {
    own.set(file, await formatOf(file, fields, context));
  });
  return {
    usual: { ...BY_NAME, checksTypes: true as const },
    own,
    notes: reads.noted([], "footers-unread", WITHOUT_FOOTERS),
  };
}

/** For columns that go by field id. Nothing where some file is not as the metadata promises. */
async function bySamples(files: readonly TableFile[], fields: readonly SchemaField[], context: MetadataContext) {
  const conforming = new Set<TableFile>();
  let allConform = true;
  async function check(file: TableFile): Promise<void> {
    if (!allConform) return;
    if (conforms(file, await storedFields(file, context), fields)) conforming.add(file);
    else allConform = false;
  }
  const unchecked = (some: readonly TableFile[]) => some.filter((file) => !conforming.has(file));

  // No query can tell a file without field ids from one of NULLs. So where the metadata does not, the footer must.
  const uncounted = files.filter(({ isCounted }) => !isCounted);
  await pMap(uncounted, check, { concurrency: READS_AT_ONCE });
  const reads = optionalReads(context.signal);
  const large = worthReading(files, context);
  await reads.each(unchecked(large), check);
  const rest = unchecked(files);
  await reads.each(rest.length > FEW_FILES && queriesCanCheck(fields) ? samplesOf(rest) : rest, check);
  if (!allConform) return undefined;

  const notes = reads.noted([], "footers-unread", WITHOUT_FOOTERS);
  if (conforming.size === files.length) return { usual: BY_ID, own: new Map(), notes };
  const usual: MappedFormat = notes.length > 0 ? { ...BY_ID, checksTypes: true } : { ...BY_ID, sampled: true };
  return { usual, own: new Map(large.filter((file) => conforming.has(file)).map((file) => [file, BY_ID])), notes };
}

const queriesCanCheck = (fields: readonly SchemaField[]) =>
  fields.every(({ type }) => listDepth(type) <= MOST_CHECKED_LISTS);

/** The large files, since a query that checks a file's types skips none of its row groups. */
function worthReading(files: readonly TableFile[], context: MetadataContext): readonly TableFile[] {
  const { everyFooter, mostFooters = Number.POSITIVE_INFINITY } = context;
  const wanted = everyFooter ? files : files.filter(({ size }) => size >= LARGE_FILE_BYTES);
  return wanted.length <= mostFooters ? wanted : [];
}

/**
 * The first and the last file of each writer. A file that was added from elsewhere comes in a commit of its own, or has
 * another kind of name: `part-00000-f79c.snappy.parquet` is `x-x-x.x.x`.
 */
function samplesOf(files: readonly TableFile[]): readonly TableFile[] {
  const writers = groupBy(files, ({ path, commit, constants }) => {
    const shape = path.slice(path.lastIndexOf("/") + 1).replace(/[a-z\d]+/gi, "x");
    return `${commit} ${shape} ${[...(constants?.keys() ?? [])]}`;
  });
  return [...writers.values()].flatMap((alike) => alike.filter((_, at) => at === 0 || at === alike.length - 1));
}

/** Whether DuckDB reads the file right, given only the ids and types of today's columns. */
function conforms({ constants }: TableFile, stored: readonly FileField[], fields: readonly SchemaField[]): boolean {
  // Field ids bridge a top-level name, and nothing else.
  const isBridged = ([name, { absent, inner, type }]: [string, Origin]) => {
    const usual = currentOrigin(fields.find((field) => field.name === name) as SchemaField);
    return absent || (!type && JSON.stringify(inner) === JSON.stringify(usual.inner));
  };
  const ids = stored.map(({ id }) => id);
  const hasItsConstants = [...(constants?.keys() ?? [])].every((id) => ids.includes(id));
  return !ids.includes(undefined) && hasItsConstants && differingOrigins(fields, stored).every(isBridged);
}

/** The format that the file's own footer calls for. */
async function formatOf(file: TableFile, fields: readonly SchemaField[], context: MetadataContext) {
  const stored = await storedFields(file, context);
  if (stored.every(({ id }) => id === undefined) && fields.every(({ aliases }) => aliases.length === 0)) {
    throw invalidMetadata(file.path, "has no field ids, and the table has no name mapping to find its columns by");
  }
  const { constants } = file;
  const withConstants = fields.map((field) =>
    constants?.has(field.id) ? { ...field, default: constants.get(field.id) ?? undefined } : field,
  );
  const origins = differingOrigins(withConstants, stored);
  return origins.length > 0 ? { ...BY_NAME, origins } : BY_NAME;
}

/** A file's columns with their field ids, but for those of types that we leave out of every table. */
function storedFields(file: SizedFile, context: MetadataContext): Promise<FileField[]> {
  return readOnce(context, "field-ids-1", file.path, async () => {
    const { root } = await openParquet(file, context.store, FOOTER_BYTES);
    return root.children.flatMap((column) => {
      try {
        return fileFields({ ...root, children: [column] }, () => ({}), { withIds: true });
      } catch (error) {
        if (error instanceof UnsupportedError) return [];
        throw error;
      }
    });
  });
}
