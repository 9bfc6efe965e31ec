import { assertSomethingFound, type DiscoverOptions, startDiscovery } from "../discover/discover.ts";
import { nameRegister } from "../discover/naming.ts";
import type { Session } from "../discover/session.ts";
import { selectionOf } from "../discover/sources/selection.ts";
import { usesGlue } from "../discover/sources/source-kinds.ts";
import type { EmitOptions } from "../emit/options.ts";
import type { CatalogError } from "../model/errors.ts";
import { isLive } from "../model/formats.ts";
import { identityOf, nameKey } from "../model/names.ts";
import { problemOf } from "../model/problem.ts";
import {
  type CatalogTable,
  countFiles,
  type Problem,
  type Snapshot,
  sortProblems,
  sortTables,
} from "../model/snapshot.ts";
import { type BuiltWith, includeChanges, type Origin, originChanges, withOriginOf } from "./built-with.ts";
import type { Draft } from "./draft.ts";
import { type DraftTable, DraftTables } from "./draft-tables.ts";
import { type Loss, suspectLosses } from "./losses.ts";
import type { MirrorOptions } from "./mirror/choose.ts";
import type { MirrorStage } from "./mirror/mirror-stage.ts";
import type { OnChange } from "./on-change.ts";
import { previousCatalogOf } from "./previous-catalog.ts";
import { ProblemLog } from "./problem-log.ts";
import type { RefreshScope } from "./refresh-scope.ts";
import type { StoredEntry } from "./stored-catalog.ts";
import { DraftViews, subjectOf } from "./views/draft-views.ts";
import type { SqlOptions } from "./views/settle-views.ts";
import type { Writer } from "./writer.ts";

export interface FillOptions extends DiscoverOptions, EmitOptions, SqlOptions, MirrorOptions {
  /** What to do when a table's columns have changed since the last build. The default is `always`. */
  readonly onChange?: OnChange;
  /** Accept a loss of tables that would be held back as suspect. */
  readonly allowDrop?: boolean;
}

export interface FillRequest {
  readonly session: Session;
  readonly writer: Writer;
  readonly draft: Draft;
  readonly mirror: MirrorStage;
  /** In a refresh, the only tables to list. */
  readonly scope?: RefreshScope;
}

/** When the output is a database, `tables` have empty `partitions`: those are written already, and would fill memory. */
export interface Filled extends Snapshot {
  readonly builtWith: BuiltWith;
  readonly drafted: readonly DraftTable[];
  /** When this run listed. A refresh leaves `builtAt` as it was. */
  readonly listedAt: number;
  /** This run's own. After a refresh, `problems` also has those of the other tables. */
  readonly newProblems: readonly Problem[];
}

/** What the stages share. */
interface Fill extends FillRequest {
  readonly options: FillOptions;
  readonly tables: DraftTables;
  readonly views: DraftViews;
  readonly log: ProblemLog;
  /** The existing output's tables, by `identityOf`. */
  readonly oldTables: ReadonlyMap<string, StoredEntry>;
}

interface Listing {
  readonly listedAt: number;
  readonly origin: Origin;
  readonly glueDatabases: ReadonlySet<string>;
  /** Tables that had files and now have none, by `identityOf`. They are not yet in the draft. */
  readonly emptied: ReadonlyMap<string, CatalogTable>;
}

/** Fills the draft with the tables as they are listed now, and with those of the existing output that must stay. */
export async function fillDraft(request: FillRequest, options: FillOptions): Promise<Filled> {
  const { draft, writer, scope } = request;
  const old = draft.old?.catalog;
  const oldTables = new Map(old?.tables.map((entry) => [identityOf(entry.definition), entry]));
  const tables = new DraftTables(draft, writer);
  const oldViews = old?.views.filter((view) => !view.definition.file).map((view) => identityOf(subjectOf(view))) ?? [];
  const log = new ProblemLog(new Set([...oldTables.keys(), ...oldViews]), options.onProgress);
  const views = new DraftViews({ ...request, options, tables, log });
  const fill: Fill = { ...request, options, tables, views, log, oldTables };

  const listing = await putListed(fill);
  await putMirrored(fill, listing.listedAt);
  await keepFailed(fill);
  views.keepFailed();
  const found = [...tables.all().map((one) => one.table), ...views.all()];
  if (!scope) assertSomethingFound(found.length + listing.emptied.size, log.problems, options);
  scope?.assertFound(listing.origin, found, log.problems);
  const builtWith = await settleLosses(fill, listing);
  await keepUnlisted(fill);
  const settled = await views.write();

  const drafted = tables.all();
  const claimNames = nameRegister();
  for (const { table } of drafted) claimNames(table);
  return {
    builtAt: scope && old ? old.builtAt : listing.listedAt,
    listedAt: listing.listedAt,
    builtWith,
    drafted,
    tables: sortTables(drafted.map((one) => one.table)),
    views: settled.views,
    skippedViews: settled.skippedViews,
    problems: sortProblems(scope?.withOtherProblems(log.problems) ?? log.problems),
    newProblems: sortProblems(log.problems),
  };
}

/** Puts each table into the draft as soon as it is listed, unless it is to be mirrored. */
async function putListed(fill: Fill): Promise<Listing> {
  const { session, writer, draft, scope, options, log, oldTables } = fill;
  const glueDatabases = new Set<string>();
  let catalog = options.catalogId;
  let account: string | undefined;
  // Glue's records name the caller's account unless another's catalog is read. No build waits for STS to tell it.
  if (catalog !== undefined && usesGlue(options) && !scope) {
    session.aws.account().then(
      (found) => {
        account = found;
      },
      () => {},
    );
  }
  function onGlueDatabase(database: string, catalogId: string | undefined): void {
    glueDatabases.add(database);
    catalog ??= catalogId;
  }
  const previous = previousCatalogOf(draft.old?.catalog, writer, options.onChange);
  const walk = { selection: scope?.selection, onGlueDatabase, keepsEtags: fill.mirror.wants };
  const { builtAt, findings } = startDiscovery(session, options, previous, walk);

  const emptied = new Map<string, CatalogTable>();
  const claimNames = nameRegister();
  for await (const finding of findings) {
    if (finding.kind === "problem") {
      log.record(finding.source, finding.problem);
      continue;
    }
    if (finding.kind === "view") {
      fill.views.add(finding.view);
      continue;
    }
    claimNames(finding.table);
    const table = fill.mirror.offer(finding.table);
    if (!table) continue;
    const identity = identityOf(table.definition);
    const isEmpty = countFiles(table.partitions) === 0 && !isLive(table.definition.format);
    if (isEmpty && oldTables.get(identity)?.files) emptied.set(identity, table);
    else await put(fill, table);
  }
  await writer.drain();

  if (options.catalogId === undefined) account = catalog;
  const origin = usesGlue(options) ? { account, catalog, region: (await session.aws.settings("glue")).region } : {};
  return { listedAt: builtAt, origin, glueDatabases, emptied };
}

async function putMirrored(fill: Fill, now: number): Promise<void> {
  const { mirror, log, writer } = fill;
  for (const { table, error } of await mirror.run(now, (one) => log.tableFailed(one) || log.databaseFailed(one))) {
    if (error) log.announce(table.definition.source, problemOf(table.definition, error));
    else await put(fill, table);
  }
  await writer.drain();
}

function put({ tables, log }: Fill, table: CatalogTable): Promise<void> {
  const { definition } = table;
  return tables.put(table, (error: CatalogError) => log.announce(definition.source, problemOf(definition, error)));
}

/** The existing output's tables that this run is to list, and that are not in the draft so far. */
function missingTables({ oldTables, tables, scope, log }: Fill): StoredEntry[] {
  const isListed = ({ definition }: StoredEntry) => scope?.covers(definition.database, definition.name) ?? true;
  const mayStay = (entry: StoredEntry) => tables.canKeep(entry) && !log.isWithdrawn(entry.definition);
  return [...oldTables.values()].filter((entry) => !tables.has(entry) && isListed(entry) && mayStay(entry));
}

/** Keeps the last good version of each table that failed, or whose database did. */
async function keepFailed(fill: Fill): Promise<void> {
  const { tables, log, options } = fill;
  const selection = selectionOf(options);
  for (const entry of missingTables(fill)) {
    options.signal?.throwIfAborted();
    const { definition } = entry;
    const failedWithDatabase = log.databaseFailed(definition) && selection.table(definition.database, definition.name);
    if (log.tableFailed(definition) || failedWithDatabase) await tables.keep(entry, true);
  }
}

/** Holds back each loss that is suspect, lets the others happen, and gives what the catalog now counts as built with. */
async function settleLosses(fill: Fill, { origin, glueDatabases, emptied }: Listing): Promise<BuiltWith> {
  const { draft, writer, scope, tables, log, options, oldTables } = fill;
  const before = draft.old?.catalog.builtWith;
  const now = scope && before ? before : { origin, options: draft.recorded };
  const moves = before ? originChanges(before.origin, now.origin) : [];
  const changes = before ? [...moves, ...includeChanges(before.options, now.options)] : [];
  if (moves.length > 0) {
    options.onProgress?.({
      kind: "warning",
      message: `This is not the last build's Glue catalog: ${moves.join(" and ")}.`,
    });
  }

  const unexcluded = selectionOf({ exclude: options.exclude });
  const isWanted = ({ definition }: StoredEntry) => unexcluded.table(definition.database, definition.name);
  // A view, or a table of another source, may have taken over the name, and then users have lost nothing.
  const views = new Set(
    [...tables.all().map((one) => one.table), ...emptied.values(), ...fill.views.all()].map(viewKey),
  );
  const losses = missingTables(fill).flatMap((entry): Loss<StoredEntry>[] => {
    if (emptied.has(identityOf(entry.definition))) return [{ entry, kind: "emptied" }];
    return isWanted(entry) && !views.has(viewKey(entry)) ? [{ entry, kind: "dropped" }] : [];
  });
  const context = { problems: draft.old?.catalog.problems ?? [], originChanges: changes, glueDatabases };
  const suspect = suspectLosses(options.allowDrop ? [] : losses, {
    ...context,
    tables: [...oldTables.values()].filter(isWanted).map((entry) => entry.definition),
  });

  for (const [entry, problem] of suspect) {
    options.signal?.throwIfAborted();
    log.announce(entry.definition.source, problem);
    await tables.keep(entry, true);
  }
  for (const table of emptied.values()) if (!tables.has(table)) await put(fill, table);
  await writer.drain();
  // DuckDB may have refused one of those.
  if (emptied.size > 0) await keepFailed(fill);
  const suspectViews = fill.views.holdBack(context);

  // A table that failed in the other Glue catalog is still the earlier one's, and may turn out to be missing next time.
  const isHalfMoved = moves.length > 0 && !options.allowDrop && tables.all().some(({ table }) => table.stale);
  const isHeldBack = suspect.size + suspectViews > 0 && changes.length > 0;
  return before && (isHalfMoved || isHeldBack) ? withOriginOf(before, now) : now;
}

const viewKey = ({ schema, view }: Pick<CatalogTable, "schema" | "view">) => nameKey(schema, view);

/** A refresh keeps every other table just as it is. */
async function keepUnlisted({ scope, oldTables, tables, options }: Fill): Promise<void> {
  if (!scope) return;
  for (const entry of oldTables.values()) {
    options.signal?.throwIfAborted();
    if (scope.covers(entry.definition.database, entry.definition.name) || !tables.canKeep(entry)) continue;
    await tables.keep(entry, entry.stale);
  }
}
