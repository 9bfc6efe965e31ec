// What a catalog knows of a table's mirror. It is stored: docs/stored-formats.md describes it.
import type { Bucket, Partition, TableSnapshot } from "./snapshot.ts";

/** One immutable Parquet file that holds all the rows of some source files. */
export interface Copy {
  readonly name: string;
  readonly size: number;
  readonly rows: number;
}

/** Where one catalog keeps its copies. */
export interface MirrorPlace {
  /** `OUT.mirror/` or `--mirror-to`: an absolute local folder or an S3 prefix, with its last slash. */
  readonly base: string;
  /** Under `--mirror-to`, this catalog's own folder, with its last slash. Otherwise empty. */
  readonly owner: string;
  /** The output that the copies were made for: an absolute local path or `s3://bucket/key`. */
  readonly catalog: string;
  /** Where `base` is in S3. */
  readonly bucket?: Bucket;
}

/** Counts of source data. */
export interface Amount {
  readonly partitions: number;
  readonly files: number;
  readonly bytes: number;
}

export interface Mirror extends MirrorPlace {
  /** The table's folder, under `base` and `owner`, with its last slash. */
  readonly folder: string;
  /** Oldest first. Each mirrored `DataFile` names its copy by its index here. */
  readonly copies: readonly Copy[];
  readonly mirrored: Amount;
  /** When the oldest mirrored partition starts, in epoch milliseconds. */
  readonly from?: number;
  /** What queries still read from the source, by the reason. */
  readonly left: { readonly older?: Amount; readonly overLimit?: Amount; readonly fresh?: Amount };
}

/** What reports say of a table's mirror. */
export interface MirrorSummary extends Pick<Mirror, "mirrored" | "from" | "left"> {
  readonly location: string;
  readonly copies: number;
  readonly copyBytes: number;
}

/** The code of the note on a table that was chosen for the mirror, and cannot be in it. */
export const NOT_MIRRORED = "not-mirrored";

export const copiesFolder = ({ base, owner, folder }: Mirror) => base + owner + folder;

/** A partition is mirrored whole or not at all. */
export const isMirrored = ({ files }: Partition) => files[0]?.copy !== undefined;

/** The partitions whose own files queries read. */
export function unmirroredPartitions({ mirror, partitions }: TableSnapshot): readonly Partition[] {
  return mirror ? partitions.filter((partition) => !isMirrored(partition)) : partitions;
}

/** The table as it is read from its source files alone. A copy spans partitions, so take this before dropping any. */
export function withoutMirror<T extends TableSnapshot>(table: T): T {
  if (!table.mirror && !table.notes.some(({ code }) => code === NOT_MIRRORED)) return table;
  const { mirror: _mirror, ...rest } = table;
  const plain = (partition: Partition) => ({
    ...partition,
    files: partition.files.map(({ copy: _copy, ...file }) => file),
  });
  return {
    ...(rest as T),
    partitions: table.partitions.map((partition) => (isMirrored(partition) ? plain(partition) : partition)),
    notes: table.notes.filter(({ code }) => code !== NOT_MIRRORED),
  };
}

/** The buckets that queries of the table read: none for one that is wholly in a local mirror. */
export function bucketsRead({ buckets, mirror, fresh }: Pick<TableSnapshot, "buckets" | "mirror" | "fresh">) {
  if (!mirror) return buckets;
  const readsSource = fresh !== undefined || Object.keys(mirror.left).length > 0;
  return [...(readsSource ? buckets : []), ...(mirror.bucket ? [mirror.bucket] : [])];
}

export function summariseMirror(mirror: Mirror): MirrorSummary {
  const { copies, mirrored, from, left } = mirror;
  return {
    location: copiesFolder(mirror),
    copies: copies.length,
    copyBytes: copies.reduce((bytes, copy) => bytes + copy.size, 0),
    mirrored,
    ...(from !== undefined && { from }),
    left,
  };
}
