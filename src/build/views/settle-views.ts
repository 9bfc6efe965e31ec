// Which definitions become views, and what is said of the others.

import { assertSchemaAllowed } from "../../discover/naming.ts";
import { CatalogError, UnsupportedError } from "../../model/errors.ts";
import { nameKey, ownedNames, type TableName } from "../../model/names.ts";
import { problemOf } from "../../model/problem.ts";
import type { OnProgress } from "../../model/progress.ts";
import { type Problem, type Snapshot, sortTables } from "../../model/snapshot.ts";
import { type CatalogView, type NamedView, notBuilt } from "../../model/views.ts";
import type { ViewRequest } from "./view-maker.ts";

export interface SqlOptions {
  /** A folder of `.sql` files, from which views and macros are made. */
  readonly sql?: string;
}

export interface SettledViews {
  /** Each comes after those that it reads. */
  readonly views: readonly CatalogView[];
  readonly skippedViews: readonly NamedView[];
  readonly problems: readonly Problem[];
}

export interface SettleRequest extends Omit<ViewRequest, "isTaken"> {
  /** The user's object that has this view's name, such as "view sales.daily". */
  takenBy?(view: NamedView): string | undefined;
  /** Beside those that DuckDB always keeps for itself. */
  readonly reservedSchemas?: readonly string[];
}

const keyOf = ({ schema, view }: TableName) => nameKey(schema, view);

/** `views` may have rivals for a name: a table goes before a file, and a file before Glue's view. */
export async function settleViews(request: SettleRequest): Promise<SettledViews> {
  const views: CatalogView[] = [];
  const skippedViews: NamedView[] = [];
  const problems: Problem[] = [];
  if (request.views.length === 0) return { views, skippedViews, problems };
  function leaveOut({ schema, view, definition }: NamedView, error: CatalogError): void {
    skippedViews.push({ schema, view, definition });
    problems.push(problemOf(definition, error));
  }

  const { makeViews } = await import("./view-maker.ts");
  const isTaken = (view: NamedView) => request.takenBy?.(view) !== undefined;
  for (const { named, made, error } of await makeViews({ ...request, views: chosen(request, leaveOut), isTaken })) {
    const theirs = request.takenBy?.(named);
    if (theirs) leaveOut(named, nameTaken(theirs));
    else if (made) {
      views.push(made);
      if (error) problems.push(problemOf(named.definition, failure(error, "Its last good version is kept.")));
    } else if (error) {
      // A view goes quietly with its table, as the table's own loss has been judged.
      const isLoss = request.lastGood?.(named) && error.code !== "missing-table";
      leaveOut(named, isLoss ? failure(error, "Its earlier version has been removed.") : error);
    }
  }
  return { views, skippedViews, problems };
}

/** For a snapshot that is made already. The views that stand on a taken one go with it, since they would read the user's. */
export function withoutTakenViews(
  snapshot: Snapshot,
  takenBy: (view: NamedView) => string | undefined,
  onProgress: OnProgress | undefined,
): Snapshot {
  const gone = new Map<string, CatalogView>();
  const problems = [...snapshot.problems];
  const views = snapshot.views?.filter((view) => {
    const theirs = takenBy(view);
    const [below] = view.reads.flatMap(({ database, table }) => gone.get(nameKey(database, table)) ?? []);
    const error = theirs ? nameTaken(theirs) : below && notBuilt(below);
    if (!error) return true;
    gone.set(nameKey(view.definition.database, view.definition.name), view).set(keyOf(view), view);
    const problem = problemOf(view.definition, error);
    problems.push(problem);
    onProgress?.({ kind: "problem", problem });
    return false;
  });
  return gone.size > 0 ? { ...snapshot, views, problems } : snapshot;
}

function nameTaken(theirs: string): CatalogError {
  return new UnsupportedError(
    "name-taken",
    `someone made the ${theirs} by hand, and it was kept; drop it to get this one.`,
  );
}

const failure = (cause: CatalogError, outcome: string) =>
  new CatalogError(cause.code, `${cause.message} ${outcome}`, { cause });

/** One view for each name, in an order that depends on the names alone. */
function chosen(request: SettleRequest, leaveOut: (view: NamedView, error: CatalogError) => void): NamedView[] {
  const owners = new Map<string, string>();
  const own = (name: TableName, owner: string) => {
    for (const owned of ownedNames(name)) owners.set(nameKey(name.schema, owned), owner);
  };
  for (const table of request.tables) own(table, `the table ${table.definition.database}.${table.definition.name}`);

  const sorted = sortTables(request.views);
  const winners = new Map<string, NamedView>();
  for (const named of [
    ...sorted.filter((one) => one.definition.file),
    ...sorted.filter((one) => !one.definition.file),
  ]) {
    const { database, name, file, columns } = named.definition;
    const place = file ? `${file.path}, line ${file.line}: ` : "";
    const rival = winners.get(keyOf(named));
    const [owner] = ownedNames(named).flatMap((owned) => owners.get(nameKey(named.schema, owned)) ?? []);
    try {
      assertSchemaAllowed(named.schema);
      assertSchemaAllowed(named.schema, ["_catalog", ...(request.reservedSchemas ?? [])]);
    } catch (error) {
      leaveOut(named, new CatalogError("reserved-schema", place + (error as Error).message));
      continue;
    }
    if (!file && rival?.definition.file && !rival.definition.macro) {
      winners.set(keyOf(named), { ...rival, definition: { ...rival.definition, database, name, columns } });
      leaveOut(named, new UnsupportedError("name-taken", `${rival.definition.file.path} stands in for it.`));
    } else if (owner) {
      const step = file ? "rename it" : "set them apart with --schema-template or --view-prefix";
      leaveOut(
        named,
        new CatalogError("name-clash", `${place}${owner} has the name ${named.schema}.${named.view}; ${step}.`),
      );
    } else {
      winners.set(keyOf(named), named);
      own(named, file ? `${file.path}, line ${file.line},` : `the view ${database}.${name}`);
    }
  }
  return [...winners.values()];
}
