import type { FileMetaData, SchemaElement, SchemaTree } from "hyparquet";
import { pMapIterable } from "p-map";
import { CatalogError, messageOf } from "../../../model/errors.ts";
import type { Store } from "../../../storage/store.ts";
import { pathNamedIn } from "../named-files.ts";
import { invalidMetadata, parseObject } from "../schemas/json.ts";
import type { LogSegment } from "./log.ts";

type Absent = null | undefined;

export interface FileAction {
  /** A URI, relative to the table or absolute. */
  readonly path: string;
  readonly partitionValues?: Readonly<Record<string, string | Absent>> | Absent;
  readonly size?: number | bigint;
  readonly modificationTime?: number | bigint;
  readonly deletionVector?: { readonly pathOrInlineDv?: string | Absent } | Absent;
}

export interface Metadata {
  readonly description?: string | Absent;
  readonly format?: { readonly provider?: string } | Absent;
  readonly schemaString: string;
  readonly partitionColumns?: readonly string[] | Absent;
  readonly configuration?: Readonly<Record<string, string | Absent>> | Absent;
}

export interface Protocol {
  readonly minReaderVersion: number;
  readonly readerFeatures?: readonly string[] | Absent;
}

/** One line of a commit, or one row of a checkpoint. */
export interface Action {
  readonly add?: FileAction | Absent;
  readonly remove?: FileAction | Absent;
  readonly metaData?: Metadata | Absent;
  readonly protocol?: Protocol | Absent;
  readonly sidecar?: { readonly path: string; readonly sizeInBytes: number | bigint } | Absent;
}

const COMMITS_AT_ONCE = 32;

/** What we read of a checkpoint. Column statistics, which we leave, are most of its bytes. */
const TABLE_FIELDS: Fields = {
  metaData: ["description", "format", "schemaString", "partitionColumns", "configuration"],
  protocol: ["minReaderVersion", "readerFeatures"],
};
const ALL_FIELDS: Fields = {
  ...TABLE_FIELDS,
  add: ["path", "partitionValues", "size", "modificationTime", "deletionVector"],
  sidecar: ["path", "sizeInBytes"],
};

type Fields = Readonly<Record<string, readonly string[]>>;
type LogFile = { readonly path: string; readonly size: number };

/** A segment's actions, newest first, a commit or a piece of the checkpoint at a time. */
export async function* readActions(
  folder: string,
  { commits, checkpoint }: LogSegment,
  store: Store,
  withFiles: boolean,
): AsyncGenerator<readonly Action[]> {
  yield* pMapIterable(commits, (commit) => jsonActions(commit, store), { concurrency: COMMITS_AT_ONCE });
  const parts: LogFile[] = [...checkpoint];
  for (const part of parts) {
    const batches = part.path.endsWith(".json")
      ? [await jsonActions(part, store)]
      : parquetActions(part, store, withFiles ? ALL_FIELDS : TABLE_FIELDS);
    for await (const actions of batches) {
      for (const { sidecar } of actions) {
        if (!sidecar?.path || !withFiles) continue;
        parts.push({ path: pathOfUri(`${folder}_sidecars/`, sidecar.path), size: Number(sidecar.sizeInBytes) });
      }
      yield actions;
    }
  }
}

export function pathOfUri(folder: string, uri: string): string {
  try {
    return pathNamedIn(folder, decodeURIComponent(uri));
  } catch (error) {
    throw error instanceof URIError ? invalidMetadata("the Delta log", `has a badly encoded path, ${uri}`) : error;
  }
}

async function jsonActions({ path }: LogFile, store: Store): Promise<Action[]> {
  const lines = new TextDecoder().decode(await store.read(path)).split("\n");
  const actions = lines.flatMap((line, index) =>
    line.trim() ? [parseObject(line, `line ${index + 1} of ${path}`)] : [],
  );
  if (actions.length === 0) throw invalidMetadata(path, "is empty");
  return actions;
}

async function* parquetActions({ path, size }: LogFile, store: Store, fields: Fields): AsyncGenerator<Action[]> {
  const [{ parquetMetadataAsync, parquetReadObjects, parquetSchema }, { compressors }] = await Promise.all([
    import("hyparquet"),
    import("hyparquet-compressors"),
  ]);
  const file = {
    byteLength: size,
    slice: async (start: number, end = size) => new Uint8Array(await store.read(path, { start, end })).buffer,
  };
  try {
    const whole = await parquetMetadataAsync(file, { geoparquet: false });
    const metadata = narrowed(whole, parquetSchema(whole), fields);
    const columns = parquetSchema(metadata).children.map(({ element }) => element.name);
    let rowStart = 0;
    for (const group of metadata.row_groups) {
      const rowEnd = rowStart + Number(group.num_rows);
      yield (await parquetReadObjects({ file, metadata, columns, compressors, rowStart, rowEnd })) as Action[];
      rowStart = rowEnd;
    }
  } catch (cause) {
    if (cause instanceof CatalogError) throw cause;
    throw invalidMetadata(path, `cannot be read as Parquet (${messageOf(cause)})`, cause);
  }
}

/** The metadata of a file with only these fields, since hyparquet itself selects only top-level columns. */
function narrowed(metadata: FileMetaData, root: SchemaTree, fields: Fields): FileMetaData {
  const wanted = ([action = "", field]: readonly string[]) =>
    Object.hasOwn(fields, action) && (field === undefined || fields[action]?.includes(field));
  function elements({ element, children }: SchemaTree): SchemaElement[] {
    const kept = children.filter((child) => wanted(child.path));
    return children.length === 0 ? [element] : [{ ...element, num_children: kept.length }, ...kept.flatMap(elements)];
  }
  const row_groups = metadata.row_groups.map((group) => ({
    ...group,
    columns: group.columns.filter((chunk) => wanted(chunk.meta_data?.path_in_schema ?? [])),
  }));
  return { ...metadata, schema: elements(root), row_groups };
}
