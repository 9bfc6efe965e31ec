import pMap from "p-map";
import { digestOf } from "../../../cache/disk-store.ts";
import { tooManyFiles } from "../../../storage/scan/list-objects.ts";
import { invalidMetadata } from "../schemas/json.ts";
import { type MetadataContext, readOnce } from "../table-files/context.ts";
import type { SchemaField } from "../table-files/schema-fields.ts";
import { fieldIdsAt, readAvro } from "./avro.ts";
import { specOf, type TableMetadata } from "./metadata.ts";
import { boundText, type RawValue, rawValue } from "./values.ts";

/** The partition of a file: its spec, and one value for each field of that. */
export interface PartitionTuple {
  readonly spec: number;
  readonly values: readonly RawValue[];
}

/** A column's lowest and highest value in a file, and whether it may hold a NULL there. */
export type ManifestBounds = readonly [low: string, high: string, nulls: boolean];

/** A live data file or delete file. */
export interface Entry {
  readonly content: "data" | "position-deletes" | "equality-deletes";
  /** As the manifest spells it, which is how delete files name it. */
  readonly named: string;
  /** In upper case: `PARQUET`, `ORC`, `AVRO` or `PUFFIN`. */
  readonly format: string;
  readonly size: number;
  readonly rows: number;
  /** Orders a file among the deletes, which apply only to older data. */
  readonly sequence: number;
  /** The same for the files that one snapshot added. */
  readonly commit: string;
  /** The manifest counts the NULLs of some column, which a writer can do only once it has found that column's id. */
  readonly isCounted: boolean;
  /** Entries of one partition in one manifest share this object. */
  readonly partition: PartitionTuple;
  /** For each of the columns that were asked for, where the manifest has them. */
  readonly bounds?: readonly (ManifestBounds | null)[];
  /** Of the columns that are partition fields themselves, the ids of those that the file may lack. */
  readonly uncounted?: readonly number[];
  readonly equalityIds?: readonly number[];
  /** The one data file that a delete file is about, where the manifest says so. */
  readonly target?: string;
  /** Where a deletion vector stands in its Puffin file. */
  readonly range?: { readonly start: number; readonly end: number };
  readonly encrypted?: true;
}

/** A manifest as the cache holds it. An entry without a sequence number inherits the manifest's. */
interface Manifest {
  readonly spec: number;
  /** The field id of each value of a partition. */
  readonly partitionIds: readonly (number | undefined)[];
  readonly partitions: readonly (readonly RawValue[])[];
  readonly entries: readonly (Omit<Entry, "partition" | "sequence"> & { partition: number; sequence?: number })[];
}

type ListedManifest = { readonly named: string; readonly spec?: number; readonly sequence: number };
type ById<T> = readonly ({ readonly key: number; readonly value: T } | null)[] | null | undefined;

interface EntryRecord {
  readonly status: number;
  readonly snapshot_id?: bigint | null;
  readonly sequence_number?: bigint | null;
  readonly data_file: {
    readonly content?: number;
    readonly file_path: string;
    readonly file_format: string;
    readonly partition: object | null;
    readonly record_count: bigint;
    readonly file_size_in_bytes: bigint;
    readonly null_value_counts?: ById<bigint>;
    readonly lower_bounds?: ById<Buffer>;
    readonly upper_bounds?: ById<Buffer>;
    readonly key_metadata?: Buffer | null;
    readonly equality_ids?: readonly (number | bigint)[] | null;
    readonly referenced_data_file?: string | null;
    readonly content_offset?: bigint | null;
    readonly content_size_in_bytes?: bigint | null;
  };
}

const LIST_FIELDS = { manifest_path: true, partition_spec_id: true, sequence_number: true } as const;
// biome-ignore format: a list of names
const FILE_FIELDS: Record<keyof EntryRecord["data_file"], true> = {
  content: true, file_path: true, file_format: true, partition: true, record_count: true, file_size_in_bytes: true,
  null_value_counts: true, lower_bounds: true, upper_bounds: true, key_metadata: true, equality_ids: true,
  referenced_data_file: true, content_offset: true, content_size_in_bytes: true,
};
const ENTRY_FIELDS = { status: true, snapshot_id: true, sequence_number: true, data_file: FILE_FIELDS } as const;
const CONTENTS = ["data", "position-deletes", "equality-deletes"] as const;
const STATUS_DELETED = 2;
/** A manifest takes up to 8 MB, and several times that once decoded. */
const MANIFESTS_AT_ONCE = 64;

/** Every live file of the current snapshot, with the bounds of the `bounded` columns. */
export async function readEntries(
  metadata: TableMetadata,
  bounded: readonly SchemaField[],
  locate: (named: string) => string,
  context: MetadataContext,
): Promise<Entry[]> {
  const { snapshot, specs } = metadata;
  const identities = Object.values(specs)
    .flat()
    .flatMap(({ transform, sourceId }) => (transform === "identity" && sourceId !== undefined ? [sourceId] : []));
  const listed: readonly ListedManifest[] = snapshot?.manifestList
    ? await readManifestList(locate(snapshot.manifestList), context)
    : (snapshot?.manifests ?? []).map((named) => ({ named, sequence: 0 }));
  const topic = `iceberg-manifest-4 ${digestOf(JSON.stringify([identities, bounded.map(({ id, type }) => [id, type])]))}`;
  let count = 0;

  async function entriesOf({ named, spec, sequence }: ListedManifest): Promise<Entry[]> {
    const path = locate(named);
    const manifest = await readOnce(context, topic, path, async () =>
      parseManifest(await context.store.read(path), path, bounded, identities),
    );
    count += manifest.entries.length;
    if (count > context.maxFiles) throw tooManyFiles(context.maxFiles);
    context.onFiles?.(manifest.entries.length);
    const tuples = tuplesOf(manifest, spec ?? manifest.spec, metadata);
    return manifest.entries.map((entry) => ({
      ...entry,
      partition: tuples[entry.partition] as PartitionTuple,
      sequence: entry.sequence ?? sequence,
    }));
  }
  return (await pMap(listed, entriesOf, { concurrency: MANIFESTS_AT_ONCE })).flat();
}

/** A manifest's partitions, with their values in the spec's order. */
function tuplesOf({ partitions, partitionIds }: Manifest, spec: number, metadata: TableMetadata): PartitionTuple[] {
  const byId = specOf(metadata, spec).map(({ id }) => (id === undefined ? -1 : partitionIds.indexOf(id)));
  const places = byId.includes(-1) ? [...byId.keys()] : byId;
  return partitions.map((values) => ({ spec, values: places.map((place) => values[place] ?? null) }));
}

function readManifestList(path: string, context: MetadataContext): Promise<ListedManifest[]> {
  type ListRecord = { manifest_path: string; partition_spec_id: number; sequence_number?: bigint | null };
  return readOnce(context, "iceberg-manifest-list-1", path, async () =>
    readAvro<ListRecord>(await context.store.read(path), LIST_FIELDS, path).records.map((record) => ({
      named: record.manifest_path,
      spec: record.partition_spec_id,
      sequence: Number(record.sequence_number ?? 0),
    })),
  );
}

function parseManifest(
  bytes: Uint8Array,
  path: string,
  bounded: readonly SchemaField[],
  identities: readonly number[],
): Manifest {
  const avro = readAvro<EntryRecord>(bytes, ENTRY_FIELDS, path);
  const partitions = new Map<string, number>();
  const own = digestOf(path).slice(0, 16);
  const entries = avro.records
    .filter(({ status }) => status !== STATUS_DELETED)
    .map(({ snapshot_id: snapshot, sequence_number: sequence, data_file: file }): Manifest["entries"][number] => {
      const values = JSON.stringify(Object.values(file.partition ?? {}).map(rawValue));
      if (!partitions.has(values)) partitions.set(values, partitions.size);
      const content = CONTENTS[file.content ?? 0];
      if (!content) throw invalidMetadata(path, `gives ${file.file_path} the unknown content ${file.content}`);
      const uncounted = identities.filter((id) => valueById(file.null_value_counts, id) === undefined);
      const start = Number(file.content_offset);
      return {
        content,
        named: file.file_path,
        // Only the files that the manifest's own snapshot added may leave its id out.
        commit: String(snapshot ?? own),
        isCounted: Boolean(file.null_value_counts?.length),
        format: file.file_format.toUpperCase(),
        size: Number(file.file_size_in_bytes),
        rows: Number(file.record_count),
        partition: partitions.get(values) as number,
        ...(typeof sequence === "bigint" && { sequence: Number(sequence) }),
        ...(content === "data" && { bounds: bounded.map((field) => boundsOf(file, field)) }),
        ...(uncounted.length > 0 && { uncounted }),
        ...(file.equality_ids && { equalityIds: file.equality_ids.map(Number) }),
        ...(file.referenced_data_file && { target: file.referenced_data_file }),
        ...(file.content_size_in_bytes && { range: { start, end: start + Number(file.content_size_in_bytes) } }),
        ...(file.key_metadata?.length && { encrypted: true }),
      };
    });
  return {
    spec: Number(avro.meta["partition-spec-id"] ?? 0),
    partitionIds: fieldIdsAt(avro, ["data_file", "partition"]),
    partitions: [...partitions.keys()].map((values) => JSON.parse(values)),
    entries,
  };
}

function valueById<T>(pairs: ById<T>, id: number | undefined): T | undefined {
  return pairs?.find((pair) => pair?.key === id)?.value;
}

function boundsOf(file: EntryRecord["data_file"], { id, type }: SchemaField): ManifestBounds | null {
  const [low, high] = [file.lower_bounds, file.upper_bounds].map((bounds) => {
    const bytes = valueById(bounds, id);
    return bytes && boundText(bytes, type);
  });
  return low && high ? [low, high, valueById(file.null_value_counts, id) !== 0n] : null;
}
