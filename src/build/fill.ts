import { parse } from "node:path";
import {
  assertSomethingFound,
  type DiscoverOptions,
  type PreviousCatalog,
  startDiscovery,
} from "../discover/discover.ts";
import { assertSchemaAllowed, nameRegister } from "../discover/naming.ts";
import type { Session } from "../discover/session.ts";
import { selectionOf } from "../discover/sources/selection.ts";
import type { EmitOptions } from "../emit/options.ts";
import type { SourceKind, TableDefinition } from "../model/definition.ts";
import { CatalogError } from "../model/errors.ts";
import { foldName, identityOf, ownedNames } from "../model/names.ts";
import { problemOf } from "../model/problem.ts";
import type { CatalogTable, Problem, Snapshot } from "../model/snapshot.ts";
import { sortProblems, sortTables } from "../model/snapshot.ts";
import { summarise, type TableSummary } from "../model/table-summary.ts";
import type { Draft, OutputFormat } from "./draft.ts";
import { describeObject, takenNames } from "./objects.ts";
import { listOnChange, type OnChange } from "./on-change.ts";
import type { Writer } from "./writer.ts";

export interface FillOptions extends DiscoverOptions, EmitOptions {
  /** What to do when a table's columns have changed since the last build. The default is `always`. */
  readonly onChange?: OnChange;
}

export interface FillRequest {
  readonly session: Session;
  readonly writer: Writer;
  readonly draft: Draft;
  readonly format: OutputFormat;
  readonly fileName: string;
}

/** When the output is a database, `tables` have empty `partitions`: those are written already, and would fill memory. */
export interface Filled extends Snapshot {
  readonly summaries: readonly TableSummary[];
}

/** Writes each table into the draft as it is listed, and then the last good version of each that failed. */
export async function fillDraft(request: FillRequest, options: FillOptions): Promise<Filled> {
  const { session, writer, draft, format } = request;
  const written = new Map<string, { table: CatalogTable; summary: TableSummary }>();
  const problems: Problem[] = [];
  const failures = new Set<string>();
  const claimNames = nameRegister();
  const usersObjectAt = takenNames(draft.theirs);

  const old = draft.old?.catalog;
  const builtBefore = new Set(old?.tables.map(({ definition }) => identityOf(definition)));

  function record(source: SourceKind, found: Problem): void {
    const wasBuilt = builtBefore.has(JSON.stringify([source, found.database, found.table]));
    const problem = wasBuilt && found.status === "skipped" ? noLongerReadable(found) : found;
    problems.push(problem);
    if (problem.status === "failed") failures.add(JSON.stringify([source, problem.database, problem.table]));
  }

  async function write(table: CatalogTable, refused: (error: CatalogError) => void): Promise<void> {
    if (format === "duckdb") assertFileNameFree(request.fileName, table.schema);
    try {
      assertNamesFree(table, format, usersObjectAt);
    } catch (error) {
      if (error instanceof CatalogError) return refused(error);
      throw error;
    }
    const kept = format === "sql" ? table : { ...table, partitions: [] };
    written.set(identityOf(table.definition), { table: kept, summary: summarise(table) });
    await writer.add(table, refused);
  }

  const recordRefusal = (definition: TableDefinition) => (error: CatalogError) => {
    const problem = problemOf(definition, error);
    written.delete(identityOf(definition));
    record(definition.source, problem);
    options.onProgress?.({ kind: "problem", problem });
  };

  const { builtAt, findings } = startDiscovery(session, options, previousCatalogOf(request, options));
  for await (const finding of findings) {
    if (finding.kind === "problem") record(finding.source, finding.problem);
    else {
      claimNames(finding.table);
      await write(finding.table, recordRefusal(finding.table.definition));
    }
  }
  await writer.drain();

  // A table that DuckDB refused has claimed names that its last good version needs.
  const claimAgain = nameRegister();
  for (const { table } of written.values()) claimAgain(table);
  const selection = selectionOf(options);
  const hasFailed = ({ source, database, name }: TableDefinition) =>
    failures.has(JSON.stringify([source, database, name])) ||
    (failures.has(JSON.stringify([source, database, undefined])) && selection.table(database, name));
  for (const entry of old?.tables ?? []) {
    if (!old || written.has(identityOf(entry.definition)) || !hasFailed(entry.definition)) continue;
    // Someone put an object of their own in its place, so there is no version to keep.
    if (usersObjectAt(entry.schema, entry.view)) continue;
    options.signal?.throwIfAborted();
    const table = { ...(await writer.between(() => old.read(entry))), stale: true };
    claimAgain(table);
    await write(table, cannotKeep(table.definition));
  }
  await writer.drain();

  assertSomethingFound(written.size, problems, options);
  const all = [...written.values()];
  return {
    builtAt,
    tables: sortTables(all.map((one) => one.table)),
    summaries: sortTables(all.map((one) => one.summary)),
    problems: sortProblems(problems),
  };
}

/** One odd partition, folder or Delta commit is enough to skip a table, and must not take it out of the catalog. */
function noLongerReadable(problem: Problem): Problem {
  const message = `${problem.message} It was readable before; to let it go, build once with --exclude.`;
  return { ...problem, status: "failed", message };
}

/** Fails the whole build, which leaves the old output in place, rather than publish a catalog without this table. */
function cannotKeep({ database, name }: TableDefinition) {
  return (cause: CatalogError) => {
    const message = `${database}.${name} failed, and its last good version cannot be kept: ${cause.message}`;
    throw new CatalogError(cause.code, message, { cause });
  };
}

function previousCatalogOf({ draft, writer }: FillRequest, { onChange = "always" }: FillOptions): PreviousCatalog {
  const old = draft.old?.catalog;
  const entries = new Map(old?.tables.map((entry) => [identityOf(entry.definition), entry]));
  return {
    relist: (table, list) => listOnChange(table, entries.get(identityOf(table.definition))?.definition, onChange, list),
    async read(table) {
      const entry = entries.get(identityOf(table));
      return old && entry && { ...(await writer.between(() => old.read(entry))), stale: undefined };
    },
  };
}

function assertNamesFree(
  table: CatalogTable,
  format: OutputFormat,
  usersObjectAt: ReturnType<typeof takenNames>,
): void {
  // A script is usually loaded into DuckDB's database of this name.
  if (format === "sql") assertSchemaAllowed(table.schema, ["memory"]);
  for (const name of ownedNames(table)) {
    const theirs = usersObjectAt(table.schema, name);
    if (!theirs) continue;
    throw new CatalogError(
      "name-taken",
      `someone added the ${describeObject(theirs)} to the file, and it was kept; rename or drop it, or use --view-prefix.`,
    );
  }
}

/** DuckDB names a database after its file, up to the first dot. */
function assertFileNameFree(fileName: string, schema: string): void {
  const stem = fileName.split(".").find((part) => part !== "") ?? "";
  // It calls `main.duckdb` main_db.
  if (foldName(stem) !== foldName(schema) || foldName(stem) === "main") return;
  const offer = `${stem}_catalog${parse(fileName).ext || ".duckdb"}`;
  throw new CatalogError(
    "ambiguous-file-name",
    `${fileName} is named like its schema ${schema}, so DuckDB would find ${schema}.TABLE ambiguous; use another name, such as --out ${offer}.`,
  );
}
