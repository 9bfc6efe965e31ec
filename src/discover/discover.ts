import { pMapIterable } from "p-map";
import type { Layout, SourceKind, TableDefinition } from "../model/definition.ts";
import { CatalogError, UsageError } from "../model/errors.ts";
import { unusedChoices } from "../model/per-table.ts";
import { problemOf } from "../model/problem.ts";
import {
  type CatalogTable,
  countFiles,
  type Problem,
  type Snapshot,
  sortProblems,
  sortTables,
  type TableSnapshot,
} from "../model/snapshot.ts";
import type { NamedView } from "../model/views.ts";
import { DEFAULT_CONCURRENCY } from "../storage/aws/clients.ts";
import { fileBudget } from "../storage/file-budget.ts";
import { type FreshOptions, withFreshWindow } from "./fresh/window.ts";
import { DEFAULT_SETTLE, type Rebuild } from "./listing/settle.ts";
import { assertSchemaAllowed, type NamingOptions, nameRegister, nameTable } from "./naming.ts";
import { openSession, type Session, type SessionOptions } from "./session.ts";
import { type SelectionOptions, selectionOf } from "./sources/selection.ts";
import type { BuiltTables, DiscoveryContext, Selection, SourceEntry, SourceTable } from "./sources/source.ts";
import { chooseSources } from "./sources/source-kinds.ts";

export interface DiscoverOptions extends SessionOptions, SelectionOptions, NamingOptions, FreshOptions {
  /** `live` leaves Delta tables to `delta_scan`; `snapshot` replays their logs. The default is `live` for Flowfile only. */
  readonly delta?: "snapshot" | "live";
  /** `live` leaves Iceberg tables to `iceberg_scan`; `snapshot`, the default, reads their manifests. */
  readonly iceberg?: "snapshot" | "live";
  /** Read Parquet footers for row counts and column ranges. */
  readonly analyze?: boolean;
  /** Reuse the listing of a table that was listed within this many milliseconds. */
  readonly maxAge?: number;
  /** List only the partitions of the last so many milliseconds, and keep the rest from the last listing. */
  readonly refreshSince?: number;
  /** How long a rebuild waits before it lists a changing partition again, in milliseconds. The default is 1,000. */
  readonly settle?: number;
}

/** Lists one table for the current run. */
export type ListTable = (table: SourceTable) => Promise<TableSnapshot>;

/** The output that a rebuild replaces. */
export interface PreviousCatalog extends BuiltTables {
  /** What that output says of a table, at no cost. */
  summaryOf(table: TableDefinition): Rebuild["before"] | undefined;
  /** Lists a table by calling `list`, and applies the rebuild's own rules to the result. */
  relist(table: SourceTable, list: ListTable): Promise<TableSnapshot>;
}

/** How a rebuild steers and watches the walk of the sources. */
export interface WalkOptions extends Pick<DiscoveryContext, "onGlueDatabase"> {
  /** In place of `include` and `exclude`. */
  readonly selection?: Selection;
  /** Whether a table's files are to keep their ETags. */
  readonly keepsEtags?: (table: TableDefinition) => boolean;
}

export type Finding =
  | { readonly kind: "table"; readonly table: CatalogTable }
  | { readonly kind: "view"; readonly view: NamedView }
  | { readonly kind: "problem"; readonly problem: Problem; readonly source: SourceKind };

export interface Discovery {
  readonly builtAt: number;
  /** Asking for the next finding frees the last table's share of the memory budget, so keep little of each. */
  readonly findings: AsyncIterable<Finding>;
}

const TABLES_AT_ONCE = 128;
const TABLES_AHEAD = 4096;
const OBJECTS_IN_MEMORY = 400_000;

/** Every later table would fail in the same way, so one line says more than a problem for each. */
const FATAL_CODES = ["missing-credentials", "missing-region"];

/**
 * Walks the sources and lists every selected table. A table that fails is among the snapshot's `problems`; it throws
 * when a source cannot be walked at all, when nothing matches, and when two tables need one name.
 * The library's `discover`, in build/discover-catalog.ts, adds the views.
 */
export async function discover(options: DiscoverOptions = {}): Promise<Snapshot> {
  const { builtAt, tables, problems } = await discoverAs(options, (table) => table);
  return { builtAt, tables, problems };
}

/** `discover`, keeping only what `keep` makes of each table, and with the definitions of the views. */
export async function discoverAs<T extends Pick<CatalogTable, "schema" | "view">>(
  options: DiscoverOptions,
  keep: (table: CatalogTable) => T,
): Promise<{ builtAt: number; tables: T[]; namedViews: NamedView[]; problems: Problem[] }> {
  const session = await openSession(options);
  try {
    const { builtAt, findings } = startDiscovery(session, options);
    const claimNames = nameRegister();
    const tables: T[] = [];
    const namedViews: NamedView[] = [];
    const problems: Problem[] = [];
    for await (const finding of findings) {
      if (finding.kind === "problem") problems.push(finding.problem);
      else if (finding.kind === "view") namedViews.push(finding.view);
      else {
        claimNames(finding.table);
        tables.push(keep(finding.table));
      }
    }
    assertSomethingFound(tables.length + namedViews.length, problems, options);
    return { builtAt, tables: sortTables(tables), namedViews, problems: sortProblems(problems) };
  } finally {
    session.close();
  }
}

/** The streaming form of `discover`. Its caller checks the names, and closes the session. */
export function startDiscovery(
  session: Session,
  options: DiscoverOptions,
  previousCatalog?: PreviousCatalog,
  { selection: only, onGlueDatabase, keepsEtags }: WalkOptions = {},
): Discovery {
  const selection = only ?? selectionOf(options);
  const sources = chooseSources(options);
  const context = {
    ...session.context(),
    mostFooters: undefined,
    onGlueDatabase(database: string, catalogId: string | undefined) {
      // S3's client loads while Glue is asked for tables. The first listing reports one that cannot be made.
      session.aws.s3().catch(() => {});
      onGlueDatabase?.(database, catalogId);
    },
  };
  const takeShare = fileBudget(context.store, {
    requests: options.concurrency ?? DEFAULT_CONCURRENCY,
    objects: OBJECTS_IN_MEMORY,
  });
  const tell = options.onProgress;

  async function* entries(): AsyncGenerator<[SourceKind, SourceEntry]> {
    for (const source of sources) {
      const walk = await source.open(session);
      for await (const entry of walk(selection, context, previousCatalog)) yield [source.kind, entry];
    }
  }

  async function settle([source, entry]: [SourceKind, SourceEntry]): Promise<[Finding, (() => void)?]> {
    if (entry.kind === "problem") return [{ ...entry, source }];
    if (entry.kind === "view") {
      return [{ kind: "view", view: { ...nameTable(entry, options), definition: entry.definition } }];
    }
    const { definition } = entry.table;
    tell?.({ kind: "found", database: definition.database, table: definition.name });
    const { store, release } = takeShare();
    try {
      // A crawl has just read every footer of the files that it listed.
      const everyFooter = options.analyze || (definition.source === "crawl" && entry.table.listed !== undefined);
      const own = { keepsEtags: keepsEtags?.(definition), everyFooter, ...context, store };
      const table = await snapshotTable(entry.table, session, own, options, previousCatalog);
      const files = countFiles(table.partitions);
      tell?.({ kind: "listed", database: definition.database, table: definition.name, files });
      return [{ kind: "table", table }, release];
    } catch (error) {
      release();
      context.signal?.throwIfAborted();
      const problem = problemOf(definition, error);
      if (error instanceof UsageError || FATAL_CODES.includes(problem.code)) throw error;
      return [{ kind: "problem", problem, source }];
    }
  }

  async function* findings(): AsyncGenerator<Finding> {
    const seen: { database: string; name: string }[] = [];
    const pace = { concurrency: TABLES_AT_ONCE, backpressure: TABLES_AHEAD };
    for await (const [finding, release] of pMapIterable(entries(), settle, pace)) {
      context.signal?.throwIfAborted();
      if (finding.kind === "problem") tell?.({ kind: "problem", problem: finding.problem });
      if (options.perTable) seen.push(subjectOf(finding));
      yield finding;
      release?.();
    }
    context.signal?.throwIfAborted();
    // A refresh sees only some tables.
    for (const name of only ? [] : unusedChoices(options.perTable, seen)) {
      tell?.({ kind: "warning", message: `perTable names ${name}, which is no selected table or database.` });
    }
  }

  return { builtAt: context.now, findings: findings() };
}

function subjectOf(finding: Finding): Pick<TableDefinition, "database" | "name"> {
  if (finding.kind === "table") return finding.table.definition;
  if (finding.kind === "view") return finding.view.definition;
  return { database: finding.problem.database, name: finding.problem.table ?? "" };
}

async function snapshotTable(
  found: SourceTable,
  session: Session,
  context: DiscoveryContext,
  options: DiscoverOptions,
  previousCatalog: PreviousCatalog | undefined,
): Promise<CatalogTable> {
  const name = nameTable(found, options);
  assertSchemaAllowed(name.schema);
  const { definition } = found;
  const { maxAge, refreshSince, settle: pause = DEFAULT_SETTLE } = options;
  const table = withPartitionsOnce({
    ...found,
    definition: { ...definition, layout: layoutUnder(options, definition) },
  });
  const previous = previousCatalog && (() => previousCatalog.read(definition));
  const before = previousCatalog?.summaryOf(definition);
  const rebuild = before && { before, pause };
  const list = (wanted: SourceTable) => session.list(wanted, { maxAge, refreshSince, previous, rebuild }, context);
  const files = await (previousCatalog ? previousCatalog.relist(table, list) : list(table));
  const listing = await withFreshWindow(files, table, options, context.now);
  const listed = await session.withFilesInspected(listing, context);
  // Not a spread: on Node 20 each object made in that way has a hidden class of its own, which slows all that reads it.
  if (!options.analyze) return Object.assign({}, listed, name);
  const { analyzeTable } = await import("./metadata/parquet/analyze.ts");
  return { ...(await analyzeTable(listed, context, await session.memo(definition.location))), ...name };
}

/** Several steps need a table's registered partitions, and the source is asked once. */
function withPartitionsOnce(table: SourceTable): SourceTable {
  const { registered } = table;
  let answer: ReturnType<NonNullable<typeof registered>> | undefined;
  return registered ? { ...table, registered: () => (answer ??= registered()) } : table;
}

/** The table's layout, as `--delta` and `--iceberg` change it. */
function layoutUnder(options: DiscoverOptions, { layout }: TableDefinition): Layout {
  if (layout.kind !== "delta" && layout.kind !== "iceberg") return layout;
  const mode = options[layout.kind];
  return mode ? { kind: layout.kind, live: mode === "live" } : layout;
}

/** A catalog of nothing is a mistake in the filters or the account, and must not replace a full one. */
export function assertSomethingFound(tables: number, problems: readonly Problem[], options: SelectionOptions): void {
  if (tables > 0 || problems.some((problem) => problem.table !== undefined)) return;
  const [first] = problems;
  if (first) throw new CatalogError(first.code, `No table could be read. ${first.database}: ${first.message}`);
  const filtered = options.include?.length || options.exclude?.length;
  throw new CatalogError(
    "nothing-matches",
    filtered
      ? "No table matches --include and --exclude; they are regular expressions, tried on `database` and `database.table`."
      : "No table was found; check the source, or for Glue the --region, --profile and --catalog-id.",
  );
}
