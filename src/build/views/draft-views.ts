import { selectionOf } from "../../discover/sources/selection.ts";
import { name, type Sql, sql, text } from "../../duckdb/sql.ts";
import { viewStatements } from "../../emit/views/sql-views.ts";
import { CatalogError } from "../../model/errors.ts";
import { nameKey, type TableName } from "../../model/names.ts";
import { problemOf } from "../../model/problem.ts";
import type { KeyValue } from "../../model/snapshot.ts";
import type { CatalogView, NamedView } from "../../model/views.ts";
import { assertFileNameFree, type DraftTables } from "../draft-tables.ts";
import type { FillOptions, FillRequest } from "../fill.ts";
import { dropInheritedStatements } from "../inherited.ts";
import { type LossContext, suspectLosses } from "../losses.ts";
import { takenViews } from "../objects.ts";
import type { ProblemLog } from "../problem-log.ts";
import type { TableShape } from "./relations.ts";
import { type SettledViews, settleViews } from "./settle-views.ts";
import { readSqlFiles, type SqlFiles } from "./sql-files.ts";

interface Context extends FillRequest {
  readonly options: FillOptions;
  readonly tables: DraftTables;
  readonly log: ProblemLog;
}

const keyOf = ({ schema, view }: TableName) => nameKey(schema, view);
const isFromGlue = (view: NamedView) => !view.definition.file;
const asNamed = ({ schema, view, definition }: NamedView, stale?: boolean): NamedView => ({
  ...{ schema, view, definition },
  ...(stale && { stale }),
});

/** One of Glue's views, as the rules for tables know it. */
export const subjectOf = ({ definition: { database, name } }: NamedView) =>
  ({ source: "glue", database, name }) as const;
const identityOf = ({ definition }: NamedView) => JSON.stringify([definition.database, definition.name]);

function keptWithoutSql(): CatalogError {
  const message =
    "it would be dropped, but this build has no --sql, so it is kept. If that is meant, build once with --allow-drop.";
  return new CatalogError("other-origin", message);
}

/** The views of a draft: those found now, and those of the existing output that must stay. */
export class DraftViews {
  readonly #context: Context;
  readonly #old: readonly CatalogView[];
  readonly #oldSkipped: readonly NamedView[];
  readonly #files: SqlFiles | undefined;
  /** Glue's, by identity. */
  readonly #views = new Map<string, NamedView>();

  /** A refresh keeps the files' views as they were read. */
  constructor(context: Context) {
    const { draft, scope, options } = context;
    this.#context = context;
    this.#old = draft.old?.catalog.views ?? [];
    this.#oldSkipped = draft.old?.catalog.skippedViews ?? [];
    this.#files = options.sql === undefined || scope ? undefined : readSqlFiles(options.sql);
  }

  add(view: NamedView): void {
    this.#views.set(identityOf(view), view);
  }

  /** Glue's views so far. */
  all(): NamedView[] {
    return [...this.#views.values()];
  }

  /** Keeps the last good definition of each view whose record, or whose database, could not be read. */
  keepFailed(): void {
    const { log, options } = this.#context;
    const selection = selectionOf(options);
    const failedWithDatabase = (view: NamedView) =>
      log.databaseFailed(subjectOf(view)) && selection.table(view.definition.database, view.definition.name);
    for (const view of this.#missing(this.#old)) {
      if (log.tableFailed(subjectOf(view)) || failedWithDatabase(view)) this.add(asNamed(view, true));
    }
    // A file may be standing in for one of these.
    for (const view of this.#missing(this.#oldSkipped).filter(failedWithDatabase)) this.add(asNamed(view, true));
  }

  /** Keeps the views whose loss is suspect, by the rules for tables, and gives their number. */
  holdBack(context: Omit<LossContext, "tables">): number {
    const { log, options, tables } = this.#context;
    const unexcluded = selectionOf({ exclude: options.exclude });
    const isWanted = ({ definition }: NamedView) => unexcluded.table(definition.database, definition.name);
    const present = tables.all().map((one) => one.table);
    // A table or a file may have taken over the name, and then users have lost nothing.
    const names = new Set([...present, ...this.all(), ...(this.#files?.views ?? [])].map(keyOf));
    const lost = this.#missing(this.#old).filter((view) => isWanted(view) && !names.has(keyOf(view)));
    const losses = lost.map((view) => ({ entry: { view, definition: subjectOf(view) }, kind: "dropped" as const }));
    const staying = present.filter((table) => !table.stale).map((table) => table.definition);
    const suspect = suspectLosses(options.allowDrop ? [] : losses, {
      ...context,
      tables: [...staying, ...this.#old.filter(isFromGlue).filter(isWanted).map(subjectOf)],
    });
    for (const [{ view }, problem] of suspect) {
      log.announce("glue", problem);
      this.add(asNamed(view, true));
    }
    return suspect.size;
  }

  /** Once every table is put or kept: makes the views, settles the tables around them, and writes the views. */
  async write(): Promise<SettledViews> {
    const { draft, writer, scope, tables, log, options } = this.#context;
    await writer.drain();
    const old = new Map(this.#old.map((view) => [keyOf(view), view]));
    const forgotten = this.#forgotten();
    const settled = await settleViews({
      tables: tables.all().map((one) => one.table),
      views: [...this.all(), ...this.#notListed(this.#old), ...this.#fromFiles(), ...forgotten],
      options,
      keyValues: (table) => this.#keyValues(table),
      lastGood: (view) => old.get(keyOf(view)),
      reuses: draft.inherited !== undefined,
      takenBy: takenViews(draft.theirs),
      // A script is usually loaded into DuckDB's database of this name.
      reservedSchemas: draft.format === "sql" ? ["memory"] : [],
    });
    for (const problem of [...(this.#files?.problems ?? []), ...settled.problems]) log.tell(problem);
    for (const { definition } of forgotten) log.tell(problemOf(definition, keptWithoutSql()));
    if (draft.format === "duckdb") for (const { schema } of settled.views) assertFileNameFree(draft.fileName, schema);

    const inherited = draft.inherited ? old : new Map<string, CatalogView>();
    const spelling = (view: CatalogView | undefined) => view && viewStatements(view).join();
    const changed = settled.views.filter((view) => spelling(view) !== spelling(inherited.get(keyOf(view))));
    const unchanged = new Set(settled.views.map(keyOf));
    for (const view of changed) unchanged.delete(keyOf(view));
    // The tables' clean-up knows views and table macros.
    const macros = [...inherited.values()].filter((view) => view.kind === "macro" && !unchanged.has(keyOf(view)));
    if (macros.length > 0) await writer.run(macros.map(({ schema, view }) => sql`DROP MACRO ${name(schema, view)}`));
    await tables.settle(settled.views);
    const statementsOf = (view: CatalogView): Sql[] => [
      ...(tables.inherits(view) ? dropInheritedStatements(view) : []),
      ...viewStatements(view),
    ];
    // Only the statement that makes a schema repeats.
    if (changed.length > 0) await writer.run(new Set(changed.flatMap(statementsOf)));
    const carried = scope ? this.#notListed(this.#oldSkipped) : [];
    return { ...settled, skippedViews: [...settled.skippedViews, ...carried] };
  }

  /** Of these, Glue's that this run was to find, and has not. */
  #missing<T extends NamedView>(views: readonly T[]): T[] {
    return views.filter((view) => this.#isListed(view) && isFromGlue(view) && !this.#views.has(identityOf(view)));
  }

  #isListed(view: NamedView): boolean {
    const { scope } = this.#context;
    return !scope || (isFromGlue(view) && scope.covers(view.definition.database, view.definition.name));
  }

  #notListed(views: readonly NamedView[]): NamedView[] {
    return views.filter((view) => !this.#isListed(view)).map((view) => asNamed(view, view.stale));
  }

  /** What files defined, where this build has no `--sql`. That is more often forgotten than meant. */
  #forgotten(): NamedView[] {
    if (this.#files || this.#context.scope || this.#context.options.allowDrop) return [];
    return this.#old.filter((view) => !isFromGlue(view)).map((view) => asNamed(view, true));
  }

  /** What a file defined before it became unreadable stays. */
  #fromFiles(): NamedView[] {
    const { views = [], problems = [] } = this.#files ?? {};
    const unreadable = new Set(problems.map((problem) => problem.database));
    const defined = new Set(views.map(keyOf));
    const kept = this.#old.filter(
      (view) => unreadable.has(view.definition.file?.path ?? "") && !defined.has(keyOf(view)),
    );
    return [...views, ...kept.map((view) => asNamed(view, true))];
  }

  /** From `_catalog`, since a table's partitions leave memory once they are written. */
  async #keyValues(table: TableShape): Promise<KeyValue[][]> {
    const { draft, writer, tables } = this.#context;
    const isReused = tables.all().some((one) => one.table === table && one.reused);
    const listing = name(isReused && draft.old ? draft.old.alias : draft.alias, "_catalog", "listing");
    const rows = await writer.select(sql`SELECT to_json(partition_values)::VARCHAR FROM ${listing}
      WHERE schema_name = ${text(table.schema)} AND table_name = ${text(table.view)}`);
    return rows.map(([json]) => JSON.parse(String(json)));
  }
}
