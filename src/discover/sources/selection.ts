import { messageOf, UsageError } from "../../model/errors.ts";
import type { Selection } from "./source.ts";

export interface SelectionOptions {
  /** Regular expressions, tried on the database's name and on `database.table`. The default is every table. */
  readonly include?: readonly string[];
  /** The same; it wins over `include`. */
  readonly exclude?: readonly string[];
}

export function selectionOf({ include = [], exclude = [] }: SelectionOptions): Selection {
  const included = include.map((pattern) => compilePattern(pattern, "--include"));
  const excluded = exclude.map((pattern) => compilePattern(pattern, "--exclude"));
  const starts = include.map(literalStart);
  const matches = (patterns: RegExp[], ...names: string[]) =>
    patterns.some((pattern) => names.some((name) => pattern.test(name)));
  const mayHoldIncluded = (database: string) =>
    matches(included, database) ||
    starts.some((start) => start.startsWith(`${database}.`) || `${database}.`.startsWith(start));
  return {
    database: (database) => !matches(excluded, database) && (include.length === 0 || mayHoldIncluded(database)),
    table(database, table) {
      const names = [database, `${database}.${table}`];
      return !matches(excluded, ...names) && (include.length === 0 || matches(included, ...names));
    },
  };
}

export function compilePattern(pattern: string, flag: string): RegExp {
  try {
    return new RegExp(pattern);
  } catch (cause) {
    throw new UsageError(`${flag} takes a regular expression, such as '^sales\\.' (not a glob). ${messageOf(cause)}`, {
      cause,
    });
  }
}

/**
 * Text that every match of the pattern starts with; empty when unsure. It spares `^sales\.` from walking, and being
 * denied, every other database.
 */
function literalStart(pattern: string): string {
  if (pattern.includes("|")) return "";
  const literal = /^\^((?:(?:[\w-]|\\[.-])(?![?*{]))*)/.exec(pattern)?.[1] ?? "";
  return literal.replaceAll("\\", "");
}
