import { tooManyFiles } from "../../../storage/scan/list-objects.ts";
import type { DiscoveryContext } from "../../sources/source.ts";
import type { NamedFile } from "../named-files.ts";
import { invalidMetadata } from "../schemas/json.ts";
import { type FileAction, type Metadata, type Protocol, pathOfUri, readActions } from "./actions.ts";
import { findLogSegment } from "./log.ts";

export type DeltaFile = NamedFile & Pick<FileAction, "partitionValues">;

/** A Delta table's latest version. */
interface DeltaState {
  readonly metadata: Metadata;
  /** Absent where `delta_scan` has to read the table. */
  readonly files?: readonly DeltaFile[];
  /** What the table uses that a list of Parquet files cannot express. */
  readonly obstacle?: string;
}

/** Reader features that change nothing for us, or whose actual use we look for. */
const KNOWN_FEATURES = new Set([
  "timestampNtz",
  "v2Checkpoint",
  "vacuumProtocolCheck",
  "deletionVectors",
  "columnMapping",
]);

/** Replays the log from its end, so the first word on each file stands, and we can stop once files are of no use. */
export async function replayDelta(root: string, live: boolean, context: DiscoveryContext): Promise<DeltaState> {
  const folder = `${root}_delta_log/`;
  const segment = await findLogSegment(folder, context);
  const decided = new Set<string>();
  const files: DeltaFile[] = [];
  let metadata: Metadata | undefined;
  let protocol: Protocol | undefined;
  let deletions: string | undefined;

  for await (const actions of readActions(folder, segment, context.store, !live)) {
    const known = files.length;
    for (const action of actions) {
      if (action.metaData?.schemaString) metadata ??= action.metaData;
      if (action.protocol?.minReaderVersion) protocol ??= action.protocol;
      if (live || !action.add?.path) continue;
      const { partitionValues, size = 0, modificationTime = 0, deletionVector } = action.add;
      const path = pathOfUri(root, action.add.path);
      if (decided.has(path)) continue;
      decided.add(path);
      if (deletionVector?.pathOrInlineDv) deletions = "deletion vectors";
      files.push({ path, size: Number(size), modified: Number(modificationTime), partitionValues });
    }
    // A commit that changes a file's deletion vector both removes and adds it, so its removals come second.
    for (const { remove } of actions) if (remove?.path && !live) decided.add(pathOfUri(root, remove.path));
    if (files.length > context.maxFiles) throw tooManyFiles(context.maxFiles);
    context.onFiles?.(files.length - known);
    if (!metadata || !protocol) continue;
    const obstacle = obstacleIn(protocol, metadata) ?? deletions;
    if (live || obstacle) return { metadata, obstacle };
  }
  if (!metadata || !protocol) throw invalidMetadata(folder, `has no ${metadata ? "protocol" : "metaData"} action`);
  return { metadata, files };
}

function obstacleIn({ minReaderVersion, readerFeatures }: Protocol, { configuration, format }: Metadata) {
  if (minReaderVersion > 3) return `reader version ${minReaderVersion}`;
  const unknown = readerFeatures?.find((feature) => !KNOWN_FEATURES.has(feature));
  if (unknown) return `the reader feature ${unknown}`;
  if ((configuration?.["delta.columnMapping.mode"]?.toLowerCase() ?? "none") !== "none") return "column mapping";
  return (format?.provider ?? "parquet") === "parquet" ? undefined : `${format?.provider} files`;
}
