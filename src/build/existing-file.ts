import { copyFileSync, rmSync } from "node:fs";
import { type FileHandle, open, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { DuckDBConnection } from "@duckdb/node-api";
import { name, sql } from "../duckdb/sql.ts";
import type { StoredObject } from "../duckdb/stored-objects.ts";
import { isOurScript, ownTablesOf, withoutSetup } from "../emit/catalog/script.ts";
import { CatalogError, messageOf } from "../model/errors.ts";
import { attachUntouched } from "./carried-objects.ts";
import { attach } from "./database.ts";
import type { ExistingFile, Output } from "./outputs/output.ts";
import { takeReaderLock } from "./reader-lock.ts";
import { fileState, isUnedited, type Seal } from "./seal.ts";
import { openStoredCatalog, type StoredCatalog } from "./stored-catalog.ts";

export type OutputFormat = "duckdb" | "sql";

/** The existing output, attached. */
export interface Existing {
  readonly format: OutputFormat;
  readonly alias: string;
  /** Absent in a database that is all the user's own. */
  readonly catalog: StoredCatalog | undefined;
  /** The catalog's seal, if nobody has written to the file since it was built. Then `alias` may have only `_catalog`. */
  readonly seal?: Seal;
  /** A sealed database's objects, if all are ours. */
  readonly objects?: readonly StoredObject[];
  /** Copies a database with the work in its logs. */
  readonly copyTo?: (path: string) => Promise<void>;
}

interface AttachedDatabase {
  readonly alias: string;
  copyTo(path: string): Promise<void>;
}

/** The existing output. A process loses its lock on a file when it closes any handle on it, so this is the only one. */
export interface OpenFile extends ExistingFile {
  readonly handle: FileHandle;
  readonly isDatabase: boolean;
  /** Whether writers are kept out already, with no need to attach the file. */
  readonly isLocked: boolean;
  close(): Promise<void>;
}

const MAGIC = "DUCK";
const MAGIC_AT = 8;
const COPY_CHUNK = 1 << 20;

const isForeignLog = (error: unknown) => /WAL .*does not match/.test(messageOf(error));

export function refusal(output: Output, why: string, cause?: unknown): CatalogError {
  const message = `${output.label} ${why}. It was left as it is; move it, or give another --out.`;
  return new CatalogError("foreign-output", message, { cause });
}

export async function openFile(file: ExistingFile): Promise<OpenFile> {
  const handle = await open(file.path);
  const { buffer } = await handle.read(Buffer.alloc(MAGIC.length), 0, MAGIC.length, MAGIC_AT);
  const isDatabase = buffer.toString() === MAGIC;
  const unlock = isDatabase ? await takeReaderLock(file.path) : undefined;
  function close(): Promise<void> {
    unlock?.();
    return handle.close();
  }
  return { ...file, handle, isDatabase, isLocked: unlock !== undefined, close };
}

/** Without a `format`, the file's contents tell it. */
export async function attachExisting(
  connection: DuckDBConnection,
  file: OpenFile,
  output: Output,
  { format, warn }: { format?: OutputFormat; warn: (message: string) => void },
): Promise<Existing> {
  const { isDatabase } = file;
  if (format === "duckdb" && !isDatabase) throw refusal(output, "is not a DuckDB database");
  if (format === "sql" || !isDatabase) return attachScript(connection, file, output);
  const untouched =
    file.isLocked && file.logs.length === 0 && (await attachUntouched(connection, file.handle, output.folder));
  if (untouched) return { ...untouched, format: "duckdb", seal: untouched.catalog.seal };
  const { alias, copyTo } = await attachDatabase(connection, file, output, warn);
  const catalog = await openStoredCatalog(connection, alias);
  const isUntouched = file.logs.length === 0 && catalog?.seal?.file === (await fileState(file.handle));
  return { format: "duckdb", alias, catalog, copyTo, seal: isUntouched ? catalog?.seal : undefined };
}

/** Attaches read-only. That shares the file with dashboards, and keeps out writers whose work would be lost. */
async function attachDatabase(
  connection: DuckDBConnection,
  file: OpenFile,
  output: Output,
  warn: (message: string) => void,
): Promise<AttachedDatabase> {
  let { logs } = file;
  const read = (path: string) => attach(connection, "old", path, sql`READ_ONLY`);
  async function copyTo(path: string): Promise<void> {
    await writeFile(path, chunksOf(file.handle));
    for (const log of logs) copyFileSync(log.path, path + log.suffix);
  }

  async function readWithLogs(): Promise<string> {
    await read(file.path).catch((error) => {
      if (!isForeignLog(error)) throw error;
    });
    // Only beside a copy can we choose which logs DuckDB sees.
    const copy = join(output.folder, "old.duckdb");
    await copyTo(copy);
    return read(copy).catch((error) => {
      if (!isForeignLog(error)) throw error;
      warn(`The write-ahead log beside ${output.label} belongs to another database file, and is ignored.`);
      for (const log of logs) rmSync(copy + log.suffix, { force: true });
      logs = [];
      return read(copy);
    });
  }

  try {
    return { alias: await (logs.length > 0 ? readWithLogs() : read(file.path)), copyTo };
  } catch (cause) {
    if (cause instanceof Error && "syscall" in cause) throw cause;
    if (!/Could not set lock|being used by another process/.test(messageOf(cause))) {
      throw refusal(output, `cannot be opened (${messageOf(cause)})`, cause);
    }
    const holder = /held in (.* \(PID \d+\))/.exec(messageOf(cause))?.[1] ?? "another program";
    throw new CatalogError(
      "output-in-use",
      `${output.label} is open for writing in ${holder}, whose work a rebuild would lose; close it, or open it read-only (duckdb -readonly).`,
      { cause },
    );
  }
}

async function* chunksOf(handle: FileHandle): AsyncGenerator<Buffer> {
  for (let position = 0; ; position += COPY_CHUNK) {
    const { buffer, bytesRead } = await handle.read(Buffer.allocUnsafe(COPY_CHUNK), 0, COPY_CHUNK, position);
    if (bytesRead === 0) return;
    yield buffer.subarray(0, bytesRead);
  }
}

/** Runs our own earlier script in a database in memory, which becomes the current one. */
async function attachScript(connection: DuckDBConnection, file: OpenFile, output: Output): Promise<Existing> {
  const script = await file.handle.readFile("utf8");
  if (!isOurScript(script)) throw refusal(output, "is not a script that glue-duckdb wrote");
  const alias = await attach(connection, "old", ":memory:");
  // Someone may have added statements, and they must not reach a file or the network from here.
  await connection.run(sql`USE ${name(alias)}; SET enable_external_access = false`);
  const isSealed = isUnedited(script);
  await connection.run(isSealed ? ownTablesOf(script) : withoutSetup(script)).catch((cause) => {
    throw refusal(output, `has been edited or damaged (${messageOf(cause).split("\n")[0]})`, cause);
  });
  const catalog = await openStoredCatalog(connection, alias);
  return { format: "sql", alias, catalog, seal: isSealed ? catalog?.seal : undefined };
}
