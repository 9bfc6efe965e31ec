import { CatalogError, messageOf, UnsupportedError } from "./errors.ts";
import type { Problem } from "./snapshot.ts";

/** What was thrown for a table, or without `name` for a whole database, as the report shows it. */
export function problemOf({ database, name }: { database: string; name?: string }, error: unknown): Problem {
  const status = error instanceof UnsupportedError ? "skipped" : "failed";
  const code = error instanceof CatalogError ? error.code : "unexpected";
  return { status, database, ...(name !== undefined && { table: name }), code, message: messageOf(error) };
}

/** The same fault, with where it was found put before its message. */
export function foundIn(place: string, cause: unknown): unknown {
  if (!(cause instanceof CatalogError)) return cause;
  const Kind = cause instanceof UnsupportedError ? UnsupportedError : CatalogError;
  return new Kind(cause.code, `${place}: ${cause.message}`, { cause });
}
