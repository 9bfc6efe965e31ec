// What Iceberg and Delta tables have in common, once their metadata has been read: columns with origins, and files
// that are grouped into partitions by their values and by how they are read.
import pMap from "p-map";
import { READS_AT_ONCE } from "../../../cache/memoised.ts";
import type { Column } from "../../../model/columns.ts";
import type { Reading } from "../../../model/definition.ts";
import { countDeleted } from "../../../model/deleted-rows.ts";
import { UnsupportedError } from "../../../model/errors.ts";
import { groupBy } from "../../../model/group-by.ts";
import type { MappedFormat, Origin } from "../../../model/origins.ts";
import type { KeyValue, Partition } from "../../../model/snapshot.ts";
import { type NamedFile, underOnePrefix } from "../named-files.ts";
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
  /** By field id, the values of columns that the file may lack because its partition gives them. */
  readonly constants?: ReadonlyMap<number | undefined, KeyValue> | undefined;
}

export interface MappedSchema {
  /** One for each column that is read from the files. */
  readonly fields: readonly SchemaField[];
  /** The table's history shows that some file may differ from the schema in a way that field ids do not bridge. */
  readonly needsFooters: boolean;
}

type Listed = Omit<Partition, "time">;

const FOOTER_BYTES = 64 * 1024;
/** A table of up to this many files has every footer checked, which takes a first build about half a second. */
const FEW_FILES = 500;

/** The columns, each with the origin that it has in a file written today. */
export function withOrigins(columns: readonly Column[], fields: readonly SchemaField[]): Column[] {
  const byName = new Map(fields.map((field) => [field.name, field]));
  return columns.map((column) => {
    const field = byName.get(column.name);
    const origin: Origin = field ? { ...(field.id !== undefined && { id: field.id }), ...currentOrigin(field) } : {};
    return Object.keys(origin).length > 0 ? { ...column, origin } : column;
  });
}

/** The table's own format, and its partitions with a reading wherever they differ from that. */
export async function mapFiles(
  files: readonly TableFile[],
  schema: MappedSchema,
  context: MetadataContext,
): Promise<{ format: MappedFormat; listed: Listed[] }> {
  const hasIds = schema.fields.some(({ id }) => id !== undefined);
  const fromFooters = schema.needsFooters || (hasIds && !(await allConform(samplesOf(files), schema.fields, context)));
  const format: MappedFormat = { kind: "mapped-parquet", ...(hasIds && !fromFooters && { byId: true }) };
  const origins = fromFooters
    ? await pMap(files, (file) => originsOf(file, schema.fields, context), { concurrency: READS_AT_ONCE })
    : [];

  const readings = new Map<string, Reading>();
  const readingOf = ({ deleted }: TableFile, own: MappedFormat["origins"] = []): Reading | undefined => {
    if (!deleted && own.length === 0) return undefined;
    const differing = {
      ...format,
      ...(own.length > 0 && { origins: own }),
      ...(deleted && { deletes: true as const }),
    };
    const key = JSON.stringify(differing);
    if (!readings.has(key)) readings.set(key, { format: differing });
    return readings.get(key);
  };
  const members = files.map((file, index) => ({ file, reading: readingOf(file, origins[index]) }));
  const listed = [...groupBy(members, ({ reading }) => reading)].flatMap(([reading, alike]) =>
    partitionsOf(alike.map(({ file }) => file)).map((partition) => ({ ...partition, ...(reading && { reading }) })),
  );
  return { format, listed };
}

export function partitionsOf(files: readonly TableFile[]): Listed[] {
  const sharing = [...groupBy(files, ({ values }) => values)];
  return [...groupBy(sharing, ([values]) => JSON.stringify(values)).values()].map((equal) => {
    const members = equal.flatMap(([, some]) => some);
    const counted = members.every(({ rows }) => rows !== undefined);
    const rows = members.reduce((sum, file) => sum + (file.rows ?? 0) - countDeleted(file.deleted), 0);
    return {
      values: (members[0] as TableFile).values,
      ...underOnePrefix(members),
      ...(counted && { statistics: { rows, ranges: {} } }),
    };
  });
}

/**
 * The first and the last file of each writer. A file that was added from elsewhere comes in a commit of its own, or has
 * another kind of name: `part-00000-f79c.snappy.parquet` is `x-x-x.x.x`.
 */
function samplesOf(files: readonly TableFile[]): readonly TableFile[] {
  if (files.length <= FEW_FILES) return files;
  const writers = groupBy(files, ({ path, commit, constants }) => {
    const shape = path.slice(path.lastIndexOf("/") + 1).replace(/[a-z\d]+/gi, "x");
    return `${commit} ${shape} ${[...(constants?.keys() ?? [])]}`;
  });
  return [...writers.values()].flatMap((alike) => alike.filter((_, at) => at === 0 || at === alike.length - 1));
}

/** Whether these files are as the metadata promises. DuckDB gives NULL for every column of one without field ids. */
async function allConform(files: readonly TableFile[], fields: readonly SchemaField[], context: MetadataContext) {
  const verdicts = await pMap(
    files,
    async (file) => {
      const stored = await storedFields(file, context);
      // Field ids bridge a top-level name, and nothing else.
      const isBridged = ([name, { inner, type }]: [string, Origin]) => {
        const usual = currentOrigin(fields.find((field) => field.name === name) as SchemaField);
        return !type && [undefined, JSON.stringify(usual.inner)].includes(JSON.stringify(inner));
      };
      const ids = stored.map(({ id }) => id);
      const hasItsConstants = [...(file.constants?.keys() ?? [])].every((id) => ids.includes(id));
      return !ids.includes(undefined) && hasItsConstants && differingOrigins(fields, stored).every(isBridged);
    },
    { concurrency: READS_AT_ONCE },
  );
  return verdicts.every(Boolean);
}

async function originsOf(file: TableFile, fields: readonly SchemaField[], context: MetadataContext) {
  const stored = await storedFields(file, context);
  if (stored.every(({ id }) => id === undefined) && fields.every(({ aliases }) => aliases.length === 0)) {
    throw invalidMetadata(file.path, "has no field ids, and the table has no name mapping to find its columns by");
  }
  const { constants } = file;
  const withConstants = fields.map((field) =>
    constants?.has(field.id) ? { ...field, default: constants.get(field.id) ?? undefined } : field,
  );
  return differingOrigins(withConstants, stored);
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
