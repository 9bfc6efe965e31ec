// DuckDB takes seconds to load, copy and save the views and macros of thousands of tables, however few have changed.
// So where a file is all as we left it, DuckDB sees only its `_catalog`. The draft gets just what is written anew, and
// once it is saved, the other views and macros are carried over from the old file as bytes.
import { type FileHandle, open, rm } from "node:fs/promises";
import { join } from "node:path";
import type { DuckDBConnection } from "@duckdb/node-api";
import { UnknownLayoutError } from "../duckdb/metadata-blocks.ts";
import { sql } from "../duckdb/sql.ts";
import { readStoredObjects, type StoredObject } from "../duckdb/stored-objects.ts";
import { groupBy } from "../model/group-by.ts";
import { foldName, nameKey, ownedNames, type TableName } from "../model/names.ts";
import { attach, detach } from "./database.ts";
import { fileState } from "./seal.ts";
import { openStoredCatalog, type StoredCatalog } from "./stored-catalog.ts";

export interface Untouched {
  /** A database that has the file's `_catalog`, and nothing else. */
  readonly alias: string;
  readonly catalog: StoredCatalog;
  readonly objects: readonly StoredObject[];
}

const isOwnSchema = ({ schema }: StoredObject) => schema === "_catalog";

/** Nothing where users have added to the file or written to it, or it is none of ours. `folder` takes a small copy. */
export async function attachUntouched(
  connection: DuckDBConnection,
  handle: FileHandle,
  folder: string,
): Promise<Untouched | undefined> {
  const stored = await readStoredObjects(handle).catch((error) => {
    if (!(error instanceof UnknownLayoutError)) throw error;
  });
  const isUsers = (object: StoredObject) => ["table", "other"].includes(object.kind) && !isOwnSchema(object);
  if (!stored?.all.some(isOwnSchema) || stored.all.some(isUsers)) return undefined;

  const path = join(folder, "listing.duckdb");
  const copy = await open(path, "wx+");
  await stored.copyOnly(stored.all.filter(isOwnSchema), copy).finally(() => copy.close());
  const alias = await attach(connection, "old", path, sql`READ_ONLY`).catch(() => undefined);
  const catalog = alias === undefined ? undefined : await openStoredCatalog(connection, alias);
  if (alias && catalog?.seal?.theirs.length === 0 && catalog.seal.file === (await fileState(handle))) {
    return { alias, catalog, objects: stored.all };
  }
  if (alias) await detach(connection, alias);
  await rm(path);
  return undefined;
}

/** Gives the saved draft at `path` the old file's objects for each of these tables and views that it has no view of. */
export async function carryObjects(
  path: string,
  objects: readonly StoredObject[],
  wanted: readonly TableName[],
): Promise<void> {
  const handle = await open(path, "r+");
  try {
    const draft = await readStoredObjects(handle);
    const keyOf = ({ schema, name }: StoredObject) => nameKey(schema, name);
    const written = new Set(draft.all.filter(({ kind }) => kind === "view").map(keyOf));
    // A scalar macro may share a table's name, but is no part of it.
    const old = groupBy(
      objects.filter(({ kind }) => kind === "view" || kind === "table macro"),
      keyOf,
    );
    const carried = wanted.flatMap(({ schema, view }) => {
      if (written.has(nameKey(schema, view))) return [];
      if (!old.has(nameKey(schema, view)))
        throw new Error(`The existing output has no view ${schema}.${view} to keep.`);
      return ownedNames({ view }).flatMap((name) => old.get(nameKey(schema, name)) ?? []);
    });
    if (carried.length === 0) return;
    const missing = new Set(carried.map(({ schema }) => foldName(schema)));
    for (const { schema } of draft.all) missing.delete(foldName(schema));
    const schemas = objects.filter(({ kind, schema }) => kind === "schema" && missing.has(foldName(schema)));
    await draft.add([...schemas, ...carried]);
  } finally {
    await handle.close();
  }
}
