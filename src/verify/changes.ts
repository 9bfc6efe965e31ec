// Tells whether a table has changed since the build, by looking it up and listing it again.
import type { Session } from "../discover/session.ts";
import type { Column } from "../model/columns.ts";
import { sameDefinition, type TableDefinition } from "../model/definition.ts";
import { traitsOf } from "../model/format-traits.ts";
import { isFresh } from "../model/fresh.ts";
import type { DataFile, Partition, TableSnapshot } from "../model/snapshot.ts";
import { idOf, ownKeys, partitionsById, type Values } from "./partitions.ts";

export interface Changes {
  /** Its columns, keys, location or format are no longer the same. */
  readonly isRedefined: boolean;
  /** What has happened to the files of one of the partitions that were asked about, if anything. */
  changeIn(values: Values): string | undefined;
}

interface ChangeOptions {
  readonly session: Session;
  /** When the verification began, in epoch milliseconds. */
  readonly startedAt: number;
}

/** S3 cuts an object's time to whole seconds. */
const CLOCK_STEP_MS = 1000;

/** Lists just these partitions. In a table that lacks any of the keys, a change anywhere counts for each of them. */
export async function changesOf(
  built: TableSnapshot,
  keys: readonly Column[],
  partitions: readonly Values[],
  { session, startedAt }: ChangeOptions,
): Promise<Changes> {
  const { definition } = built;
  const { value: table } = await session.lookup(definition.database, definition.name);
  const own = ownKeys(definition, keys);
  const only = definition.keys.map((key) =>
    own.includes(key) ? [...new Set(partitions.map((values) => values[own.indexOf(key)] ?? null))] : undefined,
  );
  const listed = await session.list(table, { only: own.length > 0 ? only : undefined });
  const [before, now] = [partitionsById(built, own), partitionsById(listed, own)];
  const idIn = (values: Values) => idOf(own.length > 0 ? values : []);
  const isListedByQueries = (partition: Partition) => isFresh(built, partition);
  const fromSnapshot = (all: readonly Partition[] = []) => all.filter((partition) => !isListedByQueries(partition));
  const changes = new Map<string, string | undefined>();
  for (const id of new Set(partitions.map(idIn))) {
    // In a fresh partition, only a write between the two engines' queries can matter.
    const written = writtenSince((now.get(id) ?? []).filter(isListedByQueries), startedAt - CLOCK_STEP_MS);
    changes.set(id, changedFiles(fromSnapshot(before.get(id)), fromSnapshot(now.get(id))) ?? written);
  }
  return {
    isRedefined: !sameDefinition(essentials(definition), essentials(listed.definition)),
    changeIn: (values) => changes.get(idIn(values)),
  };
}

/** Leaves out comments, and what a build learns from files. */
function essentials(definition: TableDefinition): TableDefinition {
  const { source, database, name, location, format } = definition;
  const bare = (columns: TableDefinition["columns"]) => columns.map(({ name, type }) => ({ name, type }));
  return {
    source,
    database,
    name,
    location,
    columns: bare(definition.columns),
    keys: bare(definition.keys),
    format: traitsOf(format).family === "parquet" ? { kind: "parquet" } : format,
    layout: { kind: "unpartitioned" },
  };
}

function filesByPath(partitions: readonly Partition[]): Map<string, DataFile> {
  return new Map(partitions.flatMap(({ prefix, files }) => files.map((file) => [prefix + file.name, file])));
}

function writtenSince(partitions: readonly Partition[], time: number): string | undefined {
  const [path] = [...filesByPath(partitions)].find(([, file]) => file.modified >= time) ?? [];
  return path && `${path} was written during the comparison`;
}

function changedFiles(built: readonly Partition[], listed: readonly Partition[]): string | undefined {
  const [before, now] = [filesByPath(built), filesByPath(listed)];
  const changes = [...new Set([...before.keys(), ...now.keys()])].flatMap((path) => {
    const [old, file] = [before.get(path), now.get(path)];
    if (!old) return [`${path} is new`];
    if (!file) return [`${path} has gone`];
    if (old.deleted !== file.deleted) return [`${path} has had rows deleted`];
    return old.size === file.size && old.modified === file.modified ? [] : [`${path} was overwritten`];
  });
  const others = changes.length - 1;
  return others > 0
    ? `${changes[0]}, and ${others} more ${others === 1 ? "file has" : "files have"} changed`
    : changes[0];
}
