import { pMapIterable } from "p-map";
import type { Store } from "../../../storage/store.ts";
import { pathNamedIn } from "../named-files.ts";
import { invalidMetadata, parseObject } from "../schemas/json.ts";
import { openParquet, type SizedFile } from "../table-files/parquet-file.ts";
import type { LogSegment } from "./log.ts";

type Absent = null | undefined;

export interface FileAction {
  /** A URI, relative to the table or absolute. */
  readonly path: string;
  readonly partitionValues?: Readonly<Record<string, string | Absent>> | Absent;
  readonly size?: number | bigint;
  readonly modificationTime?: number | bigint;
  readonly deletionVector?: DeletionVector | Absent;
  /** JSON. */
  readonly stats?: string | Absent;
}

export interface DeletionVector {
  /** `i` for inline, `u` for a file named by a UUID, `p` for a path. */
  readonly storageType: string;
  readonly pathOrInlineDv: string;
  readonly offset?: number | Absent;
  readonly sizeInBytes: number;
  readonly cardinality: number | bigint;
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

/** What we read of a checkpoint. */
const TABLE_FIELDS: Fields = {
  metaData: ["description", "format", "schemaString", "partitionColumns", "configuration"],
  protocol: ["minReaderVersion", "readerFeatures"],
};
const ALL_FIELDS: Fields = {
  ...TABLE_FIELDS,
  add: ["path", "partitionValues", "size", "modificationTime", "deletionVector", "stats"],
  sidecar: ["path", "sizeInBytes"],
};

type Fields = Readonly<Record<string, readonly string[]>>;

/** A segment's actions, newest first, a commit or a piece of the checkpoint at a time. */
export async function* readActions(
  folder: string,
  { commits, checkpoint }: LogSegment,
  store: Store,
  withFiles: boolean,
): AsyncGenerator<readonly Action[]> {
  yield* pMapIterable(commits, (commit) => jsonActions(commit, store), { concurrency: COMMITS_AT_ONCE });
  const parts: SizedFile[] = [...checkpoint];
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

async function jsonActions({ path }: SizedFile, store: Store): Promise<Action[]> {
  const lines = new TextDecoder().decode(await store.read(path)).split("\n");
  const actions = lines.flatMap((line, index) =>
    line.trim() ? [parseObject(line, `line ${index + 1} of ${path}`)] : [],
  );
  if (actions.length === 0) throw invalidMetadata(path, "is empty");
  return actions;
}

async function* parquetActions(part: SizedFile, store: Store, fields: Fields): AsyncGenerator<Action[]> {
  const file = await openParquet(part, store);
  yield* file.rows(
    ({ path: [action = "", field] }) =>
      Object.hasOwn(fields, action) && (field === undefined || fields[action]?.includes(field) === true),
  );
}
