// Parquet files that a build reads for their rows or their field ids: checkpoints, delete files and data files.
import type { AsyncBuffer, FileMetaData, ParquetReadOptions, SchemaElement, SchemaTree } from "hyparquet";
import { CatalogError, messageOf } from "../../../model/errors.ts";
import type { Store } from "../../../storage/store.ts";
import { invalidMetadata } from "../schemas/json.ts";

export interface SizedFile {
  readonly path: string;
  readonly size: number;
}

export interface ParquetFile {
  readonly root: SchemaTree;
  /** The rows, a row group at a time, with only the fields that `wanted` accepts. It is asked from the top down. */
  rows(wanted: (node: SchemaTree) => boolean, options?: RowOptions): AsyncGenerator<Record<string, unknown>[]>;
}

interface RowOptions {
  /** Give each value as the integer or bytes that the file stores. Dates and decimals would lose digits otherwise. */
  readonly raw?: boolean;
}

/** A file up to this size costs one request, whatever is read of it. */
const TAIL_BYTES = 256 * 1024;

export async function openParquet(
  { path, size }: SizedFile,
  store: Store,
  tailBytes = TAIL_BYTES,
): Promise<ParquetFile> {
  const { parquetMetadataAsync, parquetReadObjects, parquetSchema } = await import("hyparquet");
  const explain = (cause: unknown): never => {
    if (cause instanceof CatalogError) throw cause;
    throw invalidMetadata(path, `cannot be read as Parquet (${messageOf(cause)})`, cause);
  };
  const tailStart = Math.max(0, size - tailBytes);
  const tail = await store.read(path, { start: tailStart, end: size });
  const file: AsyncBuffer = {
    byteLength: size,
    async slice(start, end = size) {
      const inTail = start >= tailStart;
      const bytes = inTail ? tail.subarray(start - tailStart, end - tailStart) : await store.read(path, { start, end });
      return new Uint8Array(bytes).buffer;
    },
  };
  const whole = await parquetMetadataAsync(file, { geoparquet: false, initialFetchSize: tailBytes }).catch(explain);
  const root = parquetSchema(whole);

  async function* rows(wanted: (node: SchemaTree) => boolean, { raw = false }: RowOptions = {}) {
    const { compressors } = await import("hyparquet-compressors");
    const metadata = narrowed(whole, root, wanted, raw);
    const columns = parquetSchema(metadata).children.map(({ element }) => element.name);
    const options: ParquetReadOptions = { file, metadata, columns, compressors, utf8: !raw };
    let rowStart = 0;
    for (const group of metadata.row_groups) {
      const rowEnd = rowStart + Number(group.num_rows);
      if (columns.length === 0) yield Array.from({ length: rowEnd - rowStart }, () => ({}));
      else yield await parquetReadObjects({ ...options, rowStart, rowEnd }).catch(explain);
      rowStart = rowEnd;
    }
  }
  return { root, rows };
}

/** The metadata of a file with only these fields, since hyparquet itself selects only top-level columns. */
function narrowed(metadata: FileMetaData, root: SchemaTree, wanted: (node: SchemaTree) => boolean, raw: boolean) {
  const leaves = new Set<string>();
  function elements({ element, children, path }: SchemaTree): SchemaElement[] {
    if (children.length > 0) {
      const kept = children.filter(wanted);
      return [{ ...element, num_children: kept.length }, ...kept.flatMap(elements)];
    }
    leaves.add(JSON.stringify(path));
    const { converted_type: _converted, logical_type: _logical, ...plain } = element;
    return [raw ? plain : element];
  }
  const schema = elements(root);
  const row_groups = metadata.row_groups.map((group) => ({
    ...group,
    columns: group.columns.filter((chunk) => leaves.has(JSON.stringify(chunk.meta_data?.path_in_schema))),
  }));
  return { ...metadata, schema, row_groups };
}
