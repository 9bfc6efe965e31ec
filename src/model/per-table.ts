import type { TableDefinition } from "./definition.ts";
import { foldName } from "./names.ts";

/** What can be chosen for one table, or for one database. Each choice overrides the build's option of that name. */
export interface TableChoices {
  /** 0 turns it off. */
  readonly fresh?: number;
  readonly mirror?: boolean;
  /** 0 mirrors every partition. */
  readonly mirrorSince?: number;
}

/**
 * Choices by `database.table` or `database`, as the source names them, in any letter case.
 *
 * @example
 * { web: { fresh: 86_400_000 }, "web.archive": { fresh: 0 } }
 */
export type PerTable = Readonly<Record<string, TableChoices>>;

type Named = Pick<TableDefinition, "database" | "name">;

/** The names that choose for a table, the weaker first. */
const namesOf = ({ database, name }: Named) => [foldName(database), foldName(`${database}.${name}`)];

/** The choices for a table: its own, over those of its database. */
export function choicesFor(perTable: PerTable | undefined, table: Named): TableChoices {
  const entries = Object.entries(perTable ?? {});
  const matching = namesOf(table).flatMap((wanted) => entries.filter(([name]) => foldName(name) === wanted));
  const given = matching.flatMap(([, choices]) => Object.entries(choices));
  return Object.fromEntries(given.filter(([, value]) => value !== undefined));
}

/** The names in `perTable` that none of these tables has. */
export function unusedChoices(perTable: PerTable | undefined, tables: readonly Named[]): string[] {
  if (!perTable) return [];
  const known = new Set(tables.flatMap(namesOf));
  return Object.keys(perTable).filter((name) => !known.has(foldName(name)));
}
