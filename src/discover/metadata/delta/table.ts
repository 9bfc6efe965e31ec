import pMap from "p-map";
import { READS_AT_ONCE } from "../../../cache/memoised.ts";
import type { Column } from "../../../model/columns.ts";
import type { TableDefinition } from "../../../model/definition.ts";
import { asFolder } from "../../../model/location.ts";
import { foldName } from "../../../model/names.ts";
import type { KeyValue, Note } from "../../../model/snapshot.ts";
import { keyValue } from "../../../projection/key-value.ts";
import { invalidMetadata } from "../schemas/json.ts";
import type { MetadataContext, ResolvedTable } from "../table-files/context.ts";
import type { TableFile } from "../table-files/file-formats.ts";
import { assertFewDeleted, NeedsExtension } from "../table-files/limits.ts";
import { mapFiles, partitionsOf, withOrigins } from "../table-files/mapped-table.ts";
import { readDeletionVector } from "./deletion-vectors.ts";
import { type DeltaFile, type DeltaState, replayDelta } from "./replay.ts";
import { deltaColumns, deltaSchema } from "./schema.ts";

/** A Delta table as the Parquet files of its latest version, or else as a `delta_scan` with that version's columns. */
export async function resolveDelta(
  table: TableDefinition,
  live: boolean,
  context: MetadataContext,
): Promise<ResolvedTable> {
  const state = await replayDelta(asFolder(table.location), live, context);
  const comment = table.comment ?? state.metadata.description;
  const { columns, keys, notes } = deltaColumns(state.metadata);
  const definition = { ...table, columns, keys, ...(comment && { comment }) };
  // Keys come last, as in the replayed table.
  const scanned: TableDefinition = {
    ...definition,
    columns: [...columns, ...keys],
    keys: [],
    format: { kind: "delta-scan" },
  };
  if (live) return { definition: scanned, notes, listed: [] };
  try {
    const resolved = await snapshotOf(definition, state, context);
    return { ...resolved, notes: [...notes, ...(resolved.notes ?? [])] };
  } catch (error) {
    if (!(error instanceof NeedsExtension)) throw error;
    const reason: Note = {
      code: "delta-scan",
      message: `it uses ${error.message}, so queries read its log through DuckDB's delta extension.`,
    };
    return { definition: scanned, notes: [...notes, reason], listed: [] };
  }
}

async function snapshotOf(table: TableDefinition, state: DeltaState, context: MetadataContext): Promise<ResolvedTable> {
  if (state.obstacle) throw new NeedsExtension(state.obstacle);
  if (table.keys.some((key) => key.type.kind === "binary")) throw new NeedsExtension("a binary partition key");
  const schema = deltaSchema(state.metadata, state.protocol);
  const deleted = await deletedRows(state.files, asFolder(table.location), context);
  const valuesOf = valuesReader(table.keys, schema.keyNames);
  const files = state.files.map((file): TableFile => ({ ...file, values: valuesOf(file), deleted: deleted.get(file) }));
  if (schema.isPlain && deleted.size === 0) {
    return { definition: { ...table, format: { kind: "parquet" } }, listed: partitionsOf(files) };
  }
  const { format, listed, notes } = await mapFiles(files, schema, context);
  return { definition: { ...table, columns: withOrigins(table.columns, schema.fields), format }, listed, notes };
}

async function deletedRows(files: readonly DeltaFile[], root: string, context: MetadataContext) {
  const vectors = files.flatMap((file) =>
    file.deletionVector?.pathOrInlineDv ? [[file, file.deletionVector] as const] : [],
  );
  assertFewDeleted(vectors.reduce((rows, [, { cardinality }]) => rows + Number(cardinality ?? 0), 0));
  const read = async ([file, vector]: (typeof vectors)[number]) =>
    [file, await readDeletionVector(vector, file.path, root, context)] as const;
  return new Map(await pMap(vectors, read, { concurrency: READS_AT_ONCE }));
}

/** Typing a value costs more than looking up its text, so it is done once for each spelling of a partition. */
function valuesReader(keys: readonly Column[], names: readonly string[]): (file: DeltaFile) => KeyValue[] {
  const known = new Map<string, KeyValue[]>();
  return (file) => {
    const raw = names.map((name) => rawValue(file, name));
    const spelling = JSON.stringify(raw);
    const values = known.get(spelling) ?? keys.map((key, index) => deltaValue(raw[index], key));
    known.set(spelling, values);
    return values;
  };
}

function rawValue({ path, partitionValues }: DeltaFile, key: string): string | null | undefined {
  const values = partitionValues ?? {};
  if (Object.hasOwn(values, key)) return values[key];
  const spelling = Object.keys(values).find((name) => foldName(name) === foldName(key));
  if (spelling === undefined) throw invalidMetadata("the Delta log", `gives ${path} no value for the key ${key}`);
  return values[spelling];
}

/** In Delta, empty text is NULL in every type, and Hive's markers are ordinary text. */
function deltaValue(raw: string | null | undefined, { type }: Column): KeyValue {
  if (!raw) return null;
  return type.kind === "string" ? raw : keyValue(raw, type);
}
