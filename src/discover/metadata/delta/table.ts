import type { Column } from "../../../model/columns.ts";
import type { TableDefinition } from "../../../model/definition.ts";
import { groupBy } from "../../../model/group-by.ts";
import { asFolder } from "../../../model/location.ts";
import { foldName } from "../../../model/names.ts";
import type { KeyValue, Note, Partition } from "../../../model/snapshot.ts";
import { keyValue } from "../../../projection/key-value.ts";
import type { DiscoveryContext, SourceTable } from "../../sources/source.ts";
import { underOnePrefix } from "../named-files.ts";
import { splitKeys } from "../schemas/columns.ts";
import { invalidMetadata } from "../schemas/json.ts";
import { sparkColumns } from "../schemas/spark.ts";
import { type DeltaFile, replayDelta } from "./replay.ts";

/** A Delta table as the Parquet files of its latest version, or else as a `delta_scan` with that version's columns. */
export async function resolveDelta(
  table: TableDefinition,
  live: boolean,
  context: DiscoveryContext,
): Promise<SourceTable> {
  const state = await replayDelta(asFolder(table.location), live, context);
  const { schemaString, partitionColumns, description } = state.metadata;
  const comment = table.comment ?? description;
  const definition = { ...table, ...(comment && { comment }) };
  const declared = sparkColumns(schemaString, "timestamptz");
  const { columns, keys, notes } = splitKeys(declared, partitionColumns ?? []);
  const binaryKey = keys.some((key) => key.type.kind === "binary");

  if (state.files && !binaryKey) {
    const listed = partitionsOf(state.files, keys);
    return { definition: { ...definition, columns, keys, format: { kind: "parquet" } }, notes, listed };
  }
  const reason: Note = {
    code: "delta-scan",
    message: `it uses ${state.obstacle ?? "a binary partition key"}, so queries read its log through DuckDB's delta extension.`,
  };
  return {
    // Keys come last, as in the replayed table.
    definition: { ...definition, columns: [...columns, ...keys], keys: [], format: { kind: "delta-scan" } },
    notes: live ? notes : [...notes, reason],
    listed: [],
  };
}

function partitionsOf(files: readonly DeltaFile[], keys: readonly Column[]): Omit<Partition, "time">[] {
  // Typing a value costs more than grouping by its text, so it is done once for each spelling of a partition.
  const rawValues = (file: DeltaFile) => keys.map((key) => rawValue(file, key.name));
  const spellings = [...groupBy(files, (file) => JSON.stringify(rawValues(file))).values()].map((members) => ({
    values: keys.map((key) => deltaValue(rawValue(members[0] as DeltaFile, key.name), key)),
    members,
  }));
  return [...groupBy(spellings, ({ values }) => JSON.stringify(values)).values()].map((alike) => ({
    values: alike[0]?.values ?? [],
    ...underOnePrefix(alike.flatMap(({ members }) => members)),
  }));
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
