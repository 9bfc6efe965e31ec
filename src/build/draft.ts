import { createWriteStream } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import type { DuckDBConnection } from "@duckdb/node-api";
import { name, sql } from "../duckdb/sql.ts";
import { openingStatements } from "../emit/catalog/listing-tables.ts";
import { scriptChunks } from "../emit/catalog/script.ts";
import type { EmitOptions } from "../emit/options.ts";
import { messageOf } from "../model/errors.ts";
import type { Snapshot } from "../model/snapshot.ts";
import { attach, detach } from "./database.ts";
import { attachDatabase, attachScript, type OpenFile, refusal } from "./existing-file.ts";
import { limitMemory, releaseMemory } from "./memory.ts";
import { type DatabaseObject, describeObject, dropStatements, ownershipOf } from "./objects.ts";
import type { Output } from "./outputs/output.ts";
import { openStoredCatalog, type StoredCatalog } from "./stored-catalog.ts";
import type { Writer } from "./writer.ts";

export type OutputFormat = "duckdb" | "sql";

/** The new catalog in the making, as the connection's current database, beside the one that it will replace. */
export interface Draft {
  readonly alias: string;
  readonly old?: { readonly alias: string; readonly catalog: StoredCatalog };
  /** What users added, which the draft already holds. */
  readonly theirs: readonly DatabaseObject[];
  /** Gives the finished file. Only a script needs the snapshot's tables. */
  finish(snapshot: Snapshot, options: EmitOptions): Promise<string>;
}

export interface DraftRequest {
  readonly connection: DuckDBConnection;
  readonly writer: Writer;
  readonly output: Output;
  readonly existing: OpenFile | undefined;
  readonly warn: (message: string) => void;
}

/** Every supported engine opens this version. */
const STORAGE = sql`STORAGE_VERSION 'v1.4.0'`;
/** The draft of a build that dies is thrown away, so it needs no write-ahead log. */
const NO_LOG = sql`RECOVERY_MODE 'no_wal_writes'`;

const use = (connection: DuckDBConnection, alias: string) => connection.run(sql`USE ${name(alias)}`);

async function begin({ connection, writer }: DraftRequest, alias: string): Promise<void> {
  await use(connection, alias);
  // The engine's own database would make a schema called `memory` ambiguous.
  await connection.run("DETACH DATABASE IF EXISTS memory");
  await writer.run(openingStatements());
}

async function inspect(connection: DuckDBConnection, alias: string, blank: string) {
  const catalog = await openStoredCatalog(connection, alias);
  return { old: catalog && { alias, catalog }, ...(await ownershipOf(connection, alias, catalog, blank)) };
}

/**
 * Where users added to the existing file, the draft is a copy of it less our own objects. Nothing of theirs is made
 * again, so even a view that cannot bind here survives, and DuckDB reuses the blocks that were freed.
 */
async function draftDatabase(request: DraftRequest): Promise<Draft> {
  const { connection, writer, output, existing, warn } = request;
  let path = join(output.folder, "new.duckdb");
  let alias = await attach(connection, "new", path, STORAGE, NO_LOG);
  await begin(request, alias);
  const attached = existing && (await attachDatabase(connection, existing, output, warn));
  const found = attached && (await inspect(connection, attached.alias, alias));
  if (attached && found?.theirs.length) {
    path = join(output.folder, "kept.duckdb");
    await attached.copyTo(path);
    alias = await attach(connection, "new", path, STORAGE, NO_LOG).catch((error) => {
      // A database that the user made in a later version stays in it.
      if (!messageOf(error).includes("cannot be lowered")) throw error;
      return attach(connection, "new", path, NO_LOG);
    });
    await use(connection, alias);
    await writer.run(dropStatements(found.ours));
    await connection.run("CHECKPOINT");
    await begin(request, alias);
  } else if (!found?.old) await limitMemory(connection);
  async function finish(): Promise<string> {
    await releaseMemory(connection);
    // Detaching would checkpoint too, but might keep quiet about a full disk.
    await connection.run("CHECKPOINT");
    await use(connection, await attach(connection, "idle", ":memory:"));
    await detach(connection, alias);
    return path;
  }
  return { alias, old: found?.old, theirs: found?.theirs ?? [], finish };
}

/** A script's statements are run in memory first, so one that DuckDB rejects fails its table and not the script. */
async function draftScript(request: DraftRequest): Promise<Draft> {
  const { connection, output, existing } = request;
  const alias = await attach(connection, "new", ":memory:");
  await begin(request, alias);
  const found = existing && (await inspect(connection, await attachScript(connection, existing, output), alias));
  const [added] = found?.theirs ?? [];
  if (added) throw refusal(output, `was edited to add the ${describeObject(added)}, which a new script would lose`);
  await use(connection, alias);
  async function finish(snapshot: Snapshot, options: EmitOptions): Promise<string> {
    const path = join(output.folder, "new.sql");
    await pipeline(scriptChunks(snapshot, options), createWriteStream(path));
    return path;
  }
  return { alias, old: found?.old, theirs: [], finish };
}

export function openDraft(format: OutputFormat, request: DraftRequest): Promise<Draft> {
  return format === "sql" ? draftScript(request) : draftDatabase(request);
}
