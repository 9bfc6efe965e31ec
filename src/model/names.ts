import type { TableDefinition } from "./definition.ts";

export interface TableName {
  readonly schema: string;
  readonly view: string;
}

/**
 * The form in which names are compared. DuckDB takes names as the same when they differ only in the case of ASCII
 * letters. `toLowerCase` is for data, such as JSON keys, and for names that Hive itself puts in lower case.
 */
export function foldName(name: string): string {
  // Most names have no capital, and `replace` is slow to find that out.
  return /[A-Z]/.test(name) ? name.replace(/[A-Z]+/g, (letters) => letters.toLowerCase()) : name;
}

/** One key for all the spellings of a qualified name. */
export function nameKey(...parts: readonly string[]): string {
  return foldName(JSON.stringify(parts));
}

/** A table as its source knows it, whatever DuckDB calls it. */
export type SourceIdentity = Pick<TableDefinition, "source" | "database" | "name">;

export function identityOf({ source, database, name }: SourceIdentity): string {
  return JSON.stringify([source, database, name]);
}

export function partitionsViewName(view: string): string {
  return `${view}$partitions`;
}

export function scanMacroName(view: string): string {
  return `${view}$scan`;
}

/** The names that a table's views and macros may have in its schema. */
export function ownedNames({ view }: Pick<TableName, "view">): string[] {
  return [view, partitionsViewName(view), scanMacroName(view)];
}
