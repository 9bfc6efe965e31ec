import { type SelectionOptions, selectionOf } from "../discover/sources/selection.ts";
import type { Selection } from "../discover/sources/source.ts";
import { CatalogError } from "../model/errors.ts";
import { foldName } from "../model/names.ts";
import type { Problem } from "../model/snapshot.ts";
import { type Origin, originChanges } from "./built-with.ts";
import type { StoredCatalog } from "./stored-catalog.ts";

/** A table or view. */
type Found = { readonly definition: { readonly database: string; readonly name: string } };

/** The tables and views that a refresh reads again. */
export interface RefreshScope {
  /** Whether this table of a source is one of those named. */
  covers(database: string, table: string): boolean;
  readonly selection: Selection;
  /** Adds the existing output's problems that the refresh has not looked into again. */
  withOtherProblems(problems: readonly Problem[]): Problem[];
  /** Throws unless the right Glue catalog was read, and each name is a table there or in the existing output. */
  assertFound(origin: Origin, found: readonly Found[], problems: readonly Problem[]): void;
}

const fullName = (database: string, table: string) => foldName(`${database}.${table}`);

/** A name is a view's `schema.view`, or else its source's `database.table`, in any letter case. */
export function refreshScope(names: readonly string[], old: StoredCatalog, options: SelectionOptions): RefreshScope {
  const sourceNames = new Map(
    [...old.tables, ...old.views].map(({ schema, view, definition }) => [
      fullName(schema, view),
      fullName(definition.database, definition.name),
    ]),
  );
  const wanted = new Map(names.map((typed) => [sourceNames.get(foldName(typed)) ?? foldName(typed), typed]));
  const covers = (database: string, table: string) => wanted.has(fullName(database, table));
  const isIn = (database: string, name: string) => name.startsWith(fullName(database, ""));
  const recorded = selectionOf(options);

  function assertFound(origin: Origin, found: readonly Found[], problems: readonly Problem[]): void {
    // Another account may well read the same catalog.
    const changes = originChanges({ ...old.builtWith?.origin, account: undefined }, origin);
    if (changes.length > 0) {
      const message = `These credentials reach another Glue catalog than the build's: ${changes.join(" and ")}. Nothing was changed; check --profile.`;
      throw new CatalogError("other-origin", message);
    }
    const known = new Set([
      ...sourceNames.values(),
      ...found.map(({ definition }) => fullName(definition.database, definition.name)),
      ...problems.map(({ database, table = "" }) => fullName(database, table)),
    ]);
    const failedDatabases = problems.filter(({ table, status }) => table === undefined && status === "failed");
    for (const [name, typed] of wanted) {
      if (known.has(name) || failedDatabases.some(({ database }) => isIn(database, name))) continue;
      const message = `${typed} is not in the catalog, nor among the tables that its build's sources, --include and --exclude select. Nothing was changed; give DATABASE.TABLE, as \`glue-duckdb list\` shows it.`;
      throw new CatalogError("not-found", message);
    }
  }

  return {
    covers,
    selection: {
      database: (database) => recorded.database(database) && [...wanted.keys()].some((name) => isIn(database, name)),
      table: (database, table) => covers(database, table) && recorded.table(database, table),
    },
    withOtherProblems(problems) {
      const isReplaced = ({ database, table, code }: Problem) =>
        table === undefined
          ? problems.some((found) => found.database === database && found.table === undefined && found.code === code)
          : covers(database, table);
      return [...problems, ...old.problems.filter((problem) => !isReplaced(problem))];
    },
    assertFound,
  };
}
