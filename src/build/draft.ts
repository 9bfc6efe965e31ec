import { createWriteStream } from "node:fs";
import { open } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import type { DuckDBConnection } from "@duckdb/node-api";
import { name, sql } from "../duckdb/sql.ts";
import { closingStatements, openingStatements } from "../emit/catalog/listing-tables.ts";
import { scriptChunks } from "../emit/catalog/script.ts";
import type { EmitOptions } from "../emit/options.ts";
import { viewStatements } from "../emit/views/sql-views.ts";
import { messageOf } from "../model/errors.ts";
import { nameKey } from "../model/names.ts";
import type { RecordedOptions } from "./built-with.ts";
import { carryObjects } from "./carried-objects.ts";
import { attach } from "./database.ts";
import { type Existing, type OutputFormat, refusal } from "./existing-file.ts";
import type { Filled } from "./fill.ts";
import { limitMemory, releaseMemory } from "./memory.ts";
import { type DatabaseObject, describeObject, dropStatements, type Ownership, ownershipOf } from "./objects.ts";
import { letGo } from "./open-engine.ts";
import type { Output } from "./outputs/output.ts";
import { scrubFreeSpace } from "./scrub.ts";
import { fileState, recipeOf, type Seal, withChecksum } from "./seal.ts";
import type { StoredCatalog } from "./stored-catalog.ts";
import type { Writer } from "./writer.ts";

/** The new catalog in the making, as the connection's current database, beside the one that it will replace. */
export interface Draft {
  readonly format: OutputFormat;
  /** The name of the file that DuckDB will open. */
  readonly fileName: string;
  readonly recorded: RecordedOptions;
  readonly alias: string;
  readonly old?: { readonly alias: string; readonly catalog: StoredCatalog };
  /** What users added, which the draft already holds. */
  readonly theirs: readonly DatabaseObject[];
  /** The existing output's seal, where each of its views and macros stays unless it is dropped or written again. */
  readonly inherited?: Seal;
  /** Writes the report, and gives the finished file. */
  finish(filled: Filled, options: EmitOptions): Promise<string>;
}

export interface DraftRequest {
  readonly connection: DuckDBConnection;
  readonly writer: Writer;
  readonly output: Output;
  readonly existing: Existing | undefined;
  readonly recorded: RecordedOptions;
}

type Made = Pick<Draft, "alias" | "theirs" | "inherited" | "finish">;

/** Every supported engine opens this version. */
const STORAGE = sql`STORAGE_VERSION 'v1.4.0'`;
/** The draft of a build that dies is thrown away, so it needs no write-ahead log. */
const NO_LOG = sql`RECOVERY_MODE 'no_wal_writes'`;
/** DuckDB compresses each row group on one thread, and one of its usual size would hold a whole listing. */
const SMALL_ROW_GROUPS = sql`ROW_GROUP_SIZE 8192`;

const use = (connection: DuckDBConnection, alias: string) => connection.run(sql`USE ${name(alias)}`);

async function begin({ connection, writer }: DraftRequest, alias: string): Promise<void> {
  await use(connection, alias);
  // The engine's own database would make a schema called `memory` ambiguous.
  await connection.run("DETACH DATABASE IF EXISTS memory");
  await writer.run(openingStatements());
}

async function inspect(request: DraftRequest): Promise<Ownership> {
  const { connection, existing } = request;
  if (!existing || existing.seal?.theirs.length === 0) return { ours: [], theirs: [] };
  const blank = await attach(connection, "blank", ":memory:");
  await begin(request, blank);
  return ownershipOf(connection, existing.alias, existing.catalog, blank);
}

/** The existing output's seal, if this code and these options made it. */
function matchingSeal({ existing, recorded }: DraftRequest): Seal | undefined {
  const recipe = recipeOf(recorded);
  return recipe && existing?.seal?.recipe === recipe ? existing.seal : undefined;
}

function sealOf({ recorded }: DraftRequest, { drafted }: Filled, theirs: readonly DatabaseObject[]): Seal {
  const tables = Object.fromEntries(drafted.map(({ table, digest }) => [nameKey(table.schema, table.view), digest]));
  return { recipe: recipeOf(recorded) ?? "", tables, theirs };
}

/** For a draft that inherits, but starts empty. Making one of the macros of `--sql` binds those that it calls. */
async function restoreMacros({ existing, writer }: DraftRequest): Promise<void> {
  const macros = existing?.catalog?.views.filter(({ kind }) => kind !== "view") ?? [];
  if (macros.length > 0) await writer.run(macros.flatMap(viewStatements));
}

/** A new file holds no trace of what has left the catalog. */
async function startFromNothing({ connection, existing }: DraftRequest, path: string): Promise<string> {
  const alias = await attach(connection, "new", path, STORAGE, NO_LOG, SMALL_ROW_GROUPS);
  if (!existing?.catalog) await limitMemory(connection);
  return alias;
}

/** Nothing of the users' is made again, so even a view that cannot bind here survives. DuckDB reuses freed blocks. */
async function startFromCopy(request: DraftRequest, path: string, dropped: readonly DatabaseObject[]): Promise<string> {
  const { connection, writer, existing } = request;
  await existing?.copyTo?.(path);
  const alias = await attach(connection, "new", path, STORAGE, NO_LOG).catch((error) => {
    // A database that the user made in a later version stays in it.
    if (!messageOf(error).includes("cannot be lowered")) throw error;
    return attach(connection, "new", path, NO_LOG);
  });
  if (dropped.length === 0) return alias;
  await use(connection, alias);
  await writer.run(dropStatements(dropped));
  await connection.run("CHECKPOINT");
  return alias;
}

/** Where users added to the existing file, the draft is a copy of it. */
async function draftDatabase(request: DraftRequest): Promise<Made> {
  const { connection, writer, output, existing } = request;
  const matching = matchingSeal(request);
  const carried = matching && existing?.objects;
  const inherited = carried || matching?.theirs.length ? matching : undefined;
  const { ours, theirs } = inherited ? { ours: [], theirs: inherited.theirs } : await inspect(request);
  const path = join(output.folder, "new.duckdb");
  const isCopy = theirs.length > 0;
  const alias = await (isCopy ? startFromCopy(request, path, ours) : startFromNothing(request, path));
  await begin(request, alias);
  if (carried) await restoreMacros(request);

  async function finish(filled: Filled, options: EmitOptions): Promise<string> {
    const seal = sealOf(request, filled, theirs);
    const dropsTable = existing?.catalog?.tables.some(({ schema, view }) => !(nameKey(schema, view) in seal.tables));
    // A catalog of format 1, which has no record of its build, may hold real text values from --analyze.
    const mayHoldText = existing?.catalog !== undefined && !existing.catalog.builtWith;
    if (isCopy && (dropsTable || mayHoldText)) await scrubFreeSpace(connection, alias);
    const handle = await open(path);
    const file = await fileState(handle, 1).finally(() => handle.close());
    await writer.run(closingStatements({ ...filled, seal: { ...seal, file } }, options));
    await releaseMemory(connection);
    // Detaching would checkpoint too, but might keep quiet about a full disk.
    await connection.run("CHECKPOINT");
    await letGo(connection, alias, path);
    if (carried) {
      const reused = filled.drafted.filter((one) => one.reused).map((one) => one.table);
      await carryObjects(path, carried, [...reused, ...(filled.views ?? []).filter(({ kind }) => kind === "view")]);
    }
    return path;
  }
  return { alias, theirs, inherited, finish };
}

/**
 * A script's statements are run in memory first, so one that DuckDB rejects fails its table and not the script. Those of
 * a table that is as it was have been tried already.
 */
async function draftScript(request: DraftRequest): Promise<Made> {
  const { connection, output } = request;
  const [added] = (await inspect(request)).theirs;
  if (added) throw refusal(output, `was edited to add the ${describeObject(added)}, which a new script would lose`);
  const alias = await attach(connection, "new", ":memory:");
  await begin(request, alias);
  const inherited = matchingSeal(request);
  if (inherited) await restoreMacros(request);
  async function finish(filled: Filled, options: EmitOptions): Promise<string> {
    const path = join(output.folder, "new.sql");
    const sealed = { ...filled, seal: sealOf(request, filled, []) };
    await pipeline(withChecksum(scriptChunks(sealed, options)), createWriteStream(path));
    return path;
  }
  return { alias, theirs: [], inherited, finish };
}

export async function openDraft(format: OutputFormat, request: DraftRequest): Promise<Draft> {
  const { existing, output, recorded } = request;
  const made = await (format === "sql" ? draftScript(request) : draftDatabase(request));
  const old = existing?.catalog && { alias: existing.alias, catalog: existing.catalog };
  return { ...made, format, fileName: output.fileName, recorded, old };
}
