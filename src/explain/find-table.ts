import { type CatalogFileOptions, withCatalogFile } from "../build/catalog-file.ts";
import type { StoredCatalog } from "../build/stored-catalog.ts";
import { suggestion } from "../config/nearest.ts";
import { type FreshOptions, withFreshWindow } from "../discover/fresh/window.ts";
import { openSession, type Session, type SessionOptions } from "../discover/session.ts";
import type { DiscoveryContext } from "../discover/sources/source.ts";
import type { EmitOptions } from "../emit/options.ts";
import { CatalogError, UsageError } from "../model/errors.ts";
import type { CatalogTable, TableSnapshot } from "../model/snapshot.ts";
import { findNamed, isNamed } from "./named.ts";

/** Lists the table now, from its source. */
export async function listedTable(
  qualified: string,
  options: SessionOptions & FreshOptions & { maxAge?: number },
): Promise<CatalogTable> {
  const [, database, table] = /^([^.]+)\.(.+)$/s.exec(qualified) ?? [];
  if (!database || !table) throw new UsageError(`"${qualified}" names no database; give the table as database.table.`);
  const session = await openSession(options);
  try {
    const { value } = await session.lookup(database, table, options);
    // Parquet's footers would add nothing that is shown.
    const context = { ...session.context(), mostFooters: 0 };
    const listed = await session.list(value, { maxAge: options.maxAge }, context);
    const snapshot = await withFileFaults(await withFreshWindow(listed, value, options, Date.now()), session, context);
    return { ...snapshot, schema: snapshot.definition.database, view: snapshot.definition.name };
  } finally {
    session.close();
  }
}

/** A file that would fail the table in a build is a note here, since the rest of the explanation still helps. */
async function withFileFaults(
  table: TableSnapshot,
  session: Session,
  context: DiscoveryContext,
): Promise<TableSnapshot> {
  try {
    return { ...table, notes: (await session.withFilesInspected(table, context)).notes };
  } catch (error) {
    if (!(error instanceof CatalogError && error.code === "unreadable-file")) throw error;
    return {
      ...table,
      notes: [{ code: error.code, message: `A build fails on it: ${error.message}` }, ...table.notes],
    };
  }
}

/** Reads the table from a built catalog, by its name there or at its source. */
export function builtTable(
  qualified: string,
  path: string,
  aws: CatalogFileOptions,
): Promise<{ table: CatalogTable; options: EmitOptions }> {
  async function find({ tables, problems, options, read }: StoredCatalog) {
    const stored = findNamed(tables, qualified);
    const problem = problems.find(({ database, table }) =>
      isNamed(qualified, database, table ?? qualified.slice(database.length + 1)),
    );
    if (stored) {
      const table = await read(stored);
      return { table: problem && table.stale ? { ...table, notes: [problem, ...table.notes] } : table, options };
    }
    if (problem) throw new CatalogError(problem.code, `${qualified} was not built: ${problem.message}`);
    const names = tables.map(({ schema, view }) => `${schema}.${view}`);
    const hint = suggestion(qualified, names, "_catalog.tables lists them");
    throw new CatalogError("not-found", `${path} has no table ${qualified}; ${hint}`);
  }
  return withCatalogFile(path, find, aws);
}
