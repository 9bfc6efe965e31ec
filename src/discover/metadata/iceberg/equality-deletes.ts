// An equality delete names rows by the values of some columns. The build finds those rows in the data files, so that
// queries need no join, and the catalog holds none of the deleted values.
import type { SchemaElement, SchemaTree } from "hyparquet";
import pMap from "p-map";
import { digestOf } from "../../../cache/disk-store.ts";
import { encodeDeleted } from "../../../model/deleted-rows.ts";
import { groupBy } from "../../../model/group-by.ts";
import { invalidMetadata } from "../schemas/json.ts";
import { type MetadataContext, readOnce } from "../table-files/context.ts";
import { NeedsExtension } from "../table-files/limits.ts";
import { openParquet } from "../table-files/parquet-file.ts";
import { fieldById, type SchemaField } from "../table-files/schema-fields.ts";
import type { Entry, PartitionTuple } from "./manifests.ts";
import { specOf, type TableMetadata } from "./metadata.ts";
import { MICROS_PER_DAY, signedInteger } from "./values.ts";

export interface EqualityContext {
  readonly metadata: TableMetadata;
  readonly fields: readonly SchemaField[];
  readonly context: MetadataContext;
  /** The path that a manifest means. */
  locate(named: string): string;
}

/** The build compares about a million rows a second, and holds every deleted key of a partition in memory. */
const MAX_COMPARED_ROWS = 100_000_000;
const MAX_DELETED_KEYS = 5_000_000;
/** Each holds a row group's keys in memory. */
const FILES_AT_ONCE = 8;
const EVERY_PARTITION = "";

/** The delete files of one partition, or of the whole table, that compare the same columns. */
interface DeleteSet {
  readonly ids: readonly number[];
  readonly files: readonly Entry[];
  readonly newest: number;
  /** For each deleted key, the sequence number of its latest delete. They are read when first needed. */
  keys?: Promise<Map<string, number>>;
}

export async function equalityDeletes(entries: readonly Entry[], table: EqualityContext) {
  const deletes = entries.filter(({ content }) => content === "equality-deletes");
  if (deletes.length === 0) return [];
  const scopes = new Map(
    [...groupBy(deletes, ({ partition }) => scopeOf(partition, table))].map(([scope, files]) => [scope, setsOf(files)]),
  );
  const jobs = entries.flatMap((file) => {
    if (file.content !== "data") return [];
    const sets = [...new Set([EVERY_PARTITION, scopeOf(file.partition, table)])].flatMap(
      (scope) => scopes.get(scope) ?? [],
    );
    return sets.filter(({ newest }) => newest > file.sequence).map((set) => ({ file, set }));
  });
  assertWithinLimits(
    jobs.map(({ file }) => file),
    deletes,
  );

  const found = await pMap(jobs, async ({ file, set }) => ({ file, deleted: await matches(file, set, table) }), {
    concurrency: FILES_AT_ONCE,
  });
  return found.filter(({ deleted }) => deleted !== "");
}

/** Equal for equal partitions. A decimal takes more bytes in a manifest that was written after it gained digits. */
function scopeOf({ spec, values }: PartitionTuple, { metadata, fields }: EqualityContext): string {
  const parts = specOf(metadata, spec);
  if (parts.every(({ transform }) => transform === "void")) return EVERY_PARTITION;
  const spelt = parts.map(({ sourceId, transform }, at) => {
    const isDecimal = !transform.startsWith("bucket") && fieldById(fields, sourceId)?.type.kind === "decimal";
    const value = values[at] ?? null;
    return isDecimal && value !== null ? String(signedInteger(value)) : value;
  });
  return JSON.stringify([spec, spelt]);
}

function setsOf(deletes: readonly Entry[]): DeleteSet[] {
  return [...groupBy(deletes, ({ equalityIds }) => String(equalityIds)).values()].map((files) => {
    const [{ equalityIds: ids, named }] = files as [Entry];
    if (!ids?.length) throw invalidMetadata("a manifest", `names no column for the equality deletes in ${named}`);
    return { ids, files, newest: files.reduce((newest, { sequence }) => Math.max(newest, sequence), 0) };
  });
}

function assertWithinLimits(compared: readonly Entry[], deletes: readonly Entry[]): void {
  const rowsOf = (files: readonly Entry[]) => files.reduce((sum, { rows }) => sum + rows, 0);
  if (rowsOf(compared) > MAX_COMPARED_ROWS) {
    throw new NeedsExtension(`equality deletes over more than ${MAX_COMPARED_ROWS.toLocaleString("en-US")} rows`);
  }
  if (rowsOf(deletes) > MAX_DELETED_KEYS) {
    throw new NeedsExtension(`more than ${MAX_DELETED_KEYS.toLocaleString("en-US")} equality deletes`);
  }
}

/** The rows of a data file that a later delete file of the set names. */
function matches(file: Entry, set: DeleteSet, table: EqualityContext): Promise<string> {
  const later = set.files.filter(({ sequence }) => sequence > file.sequence).map(({ named }) => named);
  const topic = `iceberg-equality-1 ${digestOf(JSON.stringify(later.sort()))}`;
  return readOnce(table.context, topic, table.locate(file.named), async () => {
    set.keys ??= deletedKeys(set, table);
    const deleted = await set.keys;
    const positions: number[] = [];
    let position = 0;
    for await (const keys of keysIn(file, set.ids, table)) {
      for (const key of keys) {
        if ((deleted.get(key) ?? 0) > file.sequence) positions.push(position);
        position++;
      }
    }
    return encodeDeleted(positions);
  });
}

async function deletedKeys({ ids, files }: DeleteSet, table: EqualityContext): Promise<Map<string, number>> {
  const latest = new Map<string, number>();
  async function add(file: Entry): Promise<void> {
    for await (const keys of keysIn(file, ids, table)) {
      for (const key of keys) latest.set(key, Math.max(latest.get(key) ?? 0, file.sequence));
    }
  }
  await pMap(files, add, { concurrency: FILES_AT_ONCE });
  return latest;
}

/** Each row's values of these fields as one text, which is equal for equal values however the files store them. */
async function* keysIn(entry: Entry, ids: readonly number[], table: EqualityContext): AsyncGenerator<string[]> {
  const file = await openParquet({ path: table.locate(entry.named), size: entry.size }, table.context.store);
  if (file.root.children.some(({ element }) => element.field_id === undefined)) {
    throw new NeedsExtension("equality deletes over files without field ids");
  }
  const trails = ids.map((id) => trailTo(id, file.root));
  const readers = trails.map((trail, index) => {
    const leaf = trail.at(-1);
    if (!leaf) return missingValue(ids[index] as number, entry, table);
    const spell = spellingOf(leaf.element);
    return (row: unknown) => {
      const value = leaf.path.reduce((parent, name) => (parent as Record<string, unknown> | undefined)?.[name], row);
      return value === null || value === undefined ? null : spell(value);
    };
  });
  const wanted = new Set(trails.flat());
  for await (const rows of file.rows((node) => wanted.has(node), { raw: true })) {
    yield rows.map((row) => JSON.stringify(readers.map((read) => read(row))));
  }
}

/** The nodes from a top-level column down to the field with this id; none if the file lacks it. */
function trailTo(id: number, parent: SchemaTree): SchemaTree[] {
  for (const node of parent.children) {
    const rest = trailTo(id, node);
    if (node.element.field_id === id || rest.length > 0) return [node, ...rest];
  }
  return [];
}

/** A column that is newer than the file is NULL there, unless a default or the partition gives it a value. */
function missingValue(id: number, { partition }: Entry, { metadata, fields }: EqualityContext): () => null {
  const hasDefault = fieldById(fields, id)?.default !== undefined;
  if (hasDefault || metadata.specs[partition.spec]?.some(({ sourceId }) => sourceId === id)) {
    throw new NeedsExtension("equality deletes by a column that older files lack");
  }
  return () => null;
}

const NANOS_IN = { MILLIS: 1_000_000n, MICROS: 1000n, NANOS: 1n, DAYS: MICROS_PER_DAY * 1000n };

function spellingOf({
  type,
  logical_type: logical,
  converted_type: converted,
}: SchemaElement): (value: unknown) => string {
  if (type === "INT96") throw new NeedsExtension("equality deletes over INT96 timestamps");
  const annotation = logical?.type ?? converted;
  if (type === "BYTE_ARRAY" || type === "FIXED_LEN_BYTE_ARRAY") {
    const hex = (value: unknown) => Buffer.from(value as Uint8Array).toString("hex");
    return annotation === "DECIMAL" ? (value) => String(signedInteger(hex(value))) : hex;
  }
  const legacyUnit = /^TIMESTAMP_(MILLIS|MICROS)$/.exec(converted ?? "")?.[1] as "MILLIS" | "MICROS" | undefined;
  const unit = annotation === "DATE" ? "DAYS" : logical?.type === "TIMESTAMP" ? logical.unit : legacyUnit;
  // Iceberg tells -0.0 from 0.0.
  if (!unit) return (value) => (Object.is(value, -0) ? "-0" : String(value));
  return (value) => String(BigInt(value as bigint) * NANOS_IN[unit]);
}
