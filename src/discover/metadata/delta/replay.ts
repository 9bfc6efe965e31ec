import { UnsupportedError } from "../../../model/errors.ts";
import { tooManyFiles } from "../../../storage/scan/list-objects.ts";
import type { DiscoveryContext } from "../../sources/source.ts";
import type { NamedFile } from "../named-files.ts";
import { invalidMetadata } from "../schemas/json.ts";
import { type FileAction, type Metadata, type Protocol, pathOfUri, readActions } from "./actions.ts";
import { findLogSegment } from "./log.ts";
import { deltaSchema } from "./schema.ts";
import { type FileStatistics, statisticsReader } from "./statistics.ts";

export type DeltaFile = NamedFile & FileStatistics & Pick<FileAction, "partitionValues" | "deletionVector">;

/** A Delta table's latest version. */
export interface DeltaState {
  readonly metadata: Metadata;
  readonly protocol: Protocol;
  /** Empty where the table is live, or has an obstacle. */
  readonly files: readonly DeltaFile[];
  /** What the table uses that a list of Parquet files cannot express. */
  readonly obstacle?: string | undefined;
}

/** Reader features that we apply, or that change nothing for us. A variant or geospatial column is left out of its table. */
const KNOWN_FEATURES =
  /^(timestampNtz|v2Checkpoint|vacuumProtocolCheck|deletionVectors|columnMapping|geospatial|(typeWidening|variantType|variantShredding)(-preview)?)$/;

/** Replays the log from its end, so the first word on each file stands, and we can stop once files are of no use. */
export async function replayDelta(root: string, live: boolean, context: DiscoveryContext): Promise<DeltaState> {
  const folder = `${root}_delta_log/`;
  const segment = await findLogSegment(folder, context);
  const decided = new Set<string>();
  const files: DeltaFile[] = [];
  let metadata: Metadata | undefined;
  let protocol: Protocol | undefined;
  // Statistics are long, and are cut down to a few bounds as soon as the log has given the schema.
  const unread = new Map<DeltaFile, string>();
  let readStatistics: ((stats: string) => FileStatistics) | undefined;

  for await (const actions of readActions(folder, segment, context.store, !live)) {
    const known = files.length;
    for (const action of actions) {
      if (action.metaData?.schemaString) metadata ??= action.metaData;
      if (action.protocol?.minReaderVersion) protocol ??= action.protocol;
      if (live || !action.add?.path) continue;
      const { partitionValues, size = 0, modificationTime = 0, deletionVector, stats } = action.add;
      const path = pathOfUri(root, action.add.path);
      if (decided.has(path)) continue;
      decided.add(path);
      const file = { path, size: Number(size), modified: Number(modificationTime), partitionValues, deletionVector };
      files.push(file);
      if (stats) unread.set(file, stats);
    }
    // A commit that changes a file's deletion vector both removes and adds it, so its removals come second.
    for (const { remove } of actions) if (remove?.path && !live) decided.add(pathOfUri(root, remove.path));
    if (files.length > context.maxFiles) throw tooManyFiles(context.maxFiles);
    context.onFiles?.(files.length - known);
    if (!metadata || !protocol) continue;
    assertNotCatalogManaged(protocol);
    const obstacle = obstacleIn(protocol, metadata);
    if (live || obstacle) return { metadata, protocol, files: [], obstacle };
    readStatistics ??= statisticsReader(deltaSchema(metadata, protocol).fields);
    for (const [file, stats] of unread) Object.assign(file, readStatistics(stats));
    unread.clear();
  }
  if (!metadata || !protocol) throw invalidMetadata(folder, `has no ${metadata ? "protocol" : "metaData"} action`);
  return { metadata, protocol, files };
}

/** Its latest commits may be known to its catalog alone, so neither we nor `delta_scan` can read it from its folder. */
function assertNotCatalogManaged({ readerFeatures }: Protocol): void {
  if (!readerFeatures?.some((feature) => /^catalog(Managed|Owned)/.test(feature))) return;
  throw new UnsupportedError(
    "catalog-managed",
    "it is a catalog-managed Delta table, whose log lacks its latest commits; query it through its own catalog.",
  );
}

function obstacleIn({ minReaderVersion, readerFeatures }: Protocol, { configuration, format }: Metadata) {
  if (minReaderVersion > 3) return `reader version ${minReaderVersion}`;
  const unknown = readerFeatures?.find((feature) => !KNOWN_FEATURES.test(feature));
  if (unknown) return `the reader feature ${unknown}`;
  const mode = configuration?.["delta.columnMapping.mode"] ?? "none";
  if (!/^(none|name|id)$/i.test(mode)) return `the column mapping mode ${mode}`;
  return (format?.provider ?? "parquet") === "parquet" ? undefined : `${format?.provider} files`;
}
