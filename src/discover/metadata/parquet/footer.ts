import type { ColumnMetaData, FileMetaData, SchemaElement } from "hyparquet";
import type { Memo } from "../../../cache/cache.ts";
import { memoised, type ObjectVersion } from "../../../cache/memoised.ts";
import { CatalogError, messageOf, UnsupportedError } from "../../../model/errors.ts";
import { foldName } from "../../../model/names.ts";
import type { Store } from "../../../storage/store.ts";
import { type ColumnRange, rangeOf } from "./ranges.ts";
import { type Evidence, type FileField, fileFields, losesNanoseconds } from "./schema.ts";

/** What one Parquet file says about itself. */
export interface Footer {
  readonly fields: readonly FileField[];
  readonly rows: number;
  /** Parquet's names for the compressions used, such as `SNAPPY`. */
  readonly codecs: readonly string[];
  /** Names of UTC timestamps and times of day in nanoseconds, of which DuckDB keeps microseconds. */
  readonly rounded: readonly string[];
  /** By lower-case name, for the top-level columns whose every row group has statistics. */
  readonly ranges: Readonly<Record<string, ColumnRange>>;
}

/** Enough for the footer of most files, so that they cost one request. */
const TAIL_BYTES = 64 * 1024;
const MAX_FOOTER_BYTES = 256 * 1024 * 1024;
const MAX_SAFE = BigInt(Number.MAX_SAFE_INTEGER);

/** The footer of a file that must be Parquet. */
export async function readFooter(object: ObjectVersion, store: Store, memo?: Memo): Promise<Footer> {
  const footer = await findFooter(object, store, memo);
  if (footer) return footer;
  throw damaged(object.path, "it does not end as Parquet does, so it is cut short, encrypted or another format");
}

/** The footer, or null where the file's bytes are not Parquet's. */
export function findFooter(object: ObjectVersion, store: Store, memo?: Memo): Promise<Footer | null> {
  return memoised(memo, "footer-3", object, async () => {
    const bytes = await fetchFooter(object, store);
    if (!bytes) return null;
    const { parquetMetadata, parquetSchema } = await import("hyparquet");
    try {
      const metadata = parquetMetadata(bytes, { parsers: RAW_TIMES, geoparquet: false });
      const chunks = chunksByLeaf(metadata);
      const root = parquetSchema(metadata);
      const fields = fileFields(root, (leaf) => evidenceOf(leaf, chunks.get(leaf) ?? []));
      const ranges = root.children.flatMap(({ element }, index) => {
        const range = rangeOf(element, (fields[index] as FileField).type, chunks.get(element) ?? []);
        return range ? [[foldName(element.name), range] as const] : [];
      });
      const rounded = metadata.schema.filter(losesNanoseconds).map(({ name }) => name);
      const codecs = [...new Set([...chunks.values()].flat().flatMap((chunk) => chunk?.codec ?? []))];
      return { fields, rounded, codecs, rows: Number(metadata.num_rows), ranges: Object.fromEntries(ranges) };
    } catch (error) {
      if (error instanceof UnsupportedError) throw new UnsupportedError(error.code, `${object.path}: ${error.message}`);
      throw damaged(object.path, messageOf(error), error);
    }
  });
}

/** Statistics of dates and times as nanoseconds, since a `Date` would drop digits. */
const RAW_TIMES = {
  dateFromDays: (days: number) => BigInt(days) * 86_400_000_000_000n,
  timestampFromMilliseconds: (count: bigint) => count * 1_000_000n,
  timestampFromMicroseconds: (count: bigint) => count * 1000n,
  timestampFromNanoseconds: (count: bigint) => count,
};

async function fetchFooter({ path, size }: ObjectVersion, store: Store): Promise<Uint8Array | undefined> {
  if (size < 12) return undefined;
  const start = Math.max(0, size - TAIL_BYTES);
  const bytes = await store.read(path, { start, end: size });
  const tail = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  if (tail.length < 12 || tail.toString("latin1", tail.length - 4) !== "PAR1") return undefined;
  const length = tail.readUInt32LE(tail.length - 8) + 8;
  if (length <= tail.length) return tail;
  if (length > Math.min(size, MAX_FOOTER_BYTES)) {
    throw damaged(path, `its footer claims ${length} bytes, more than the file or the limit of 256 MiB`);
  }
  return Buffer.concat([await store.read(path, { start: size - length, end: start }), tail]);
}

function chunksByLeaf({ schema, row_groups }: FileMetaData): Map<SchemaElement, (ColumnMetaData | undefined)[]> {
  const groups = row_groups.filter((group) => group.num_rows > 0n);
  const leaves = schema.filter((element) => element.type && !element.num_children);
  return new Map(leaves.map((leaf, index) => [leaf, groups.map((group) => group.columns[index]?.meta_data)]));
}

function evidenceOf(leaf: SchemaElement, chunks: readonly (ColumnMetaData | undefined)[]): Evidence {
  const filled = chunks.filter((chunk) => !chunk || chunk.statistics?.null_count !== chunk.num_values);
  if (filled.length === 0) return { allNull: true };
  const plain = (leaf.logical_type?.type ?? "INTEGER") === "INTEGER" && (leaf.converted_type ?? "INT_64") === "INT_64";
  const safe = (bound: unknown) => typeof bound === "bigint" && bound >= -MAX_SAFE && bound <= MAX_SAFE;
  const small = filled.every((chunk) => safe(chunk?.statistics?.min_value) && safe(chunk?.statistics?.max_value));
  return plain && small ? { fitsDouble: true } : {};
}

function damaged(path: string, fault: string, cause?: unknown): CatalogError {
  return new CatalogError("invalid-parquet", `${path} cannot be read as Parquet: ${fault}. Replace or remove it.`, {
    cause,
  });
}
