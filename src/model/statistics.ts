import { type Column, INTEGER_KINDS } from "./columns.ts";
import type { Statistics } from "./snapshot.ts";

const RANGED_KINDS: readonly string[] = [
  ...INTEGER_KINDS,
  ...["float", "double", "decimal", "date", "timestamp", "timestamptz", "timestampns"],
];
const NUMBER_OR_TIME = /^-?(\d[-+.:\de ]*|Infinity)$/;

/**
 * The ranges that a catalog may hold. The bounds of text are real values, such as e-mail addresses, and a catalog is
 * shared more widely than its data. A file may hold text under any column, so the bounds are checked as well.
 */
export function withoutTextRanges(ranges: Statistics["ranges"], columns: readonly Column[]): Statistics["ranges"] {
  const ranged = new Set(columns.filter(({ type }) => RANGED_KINDS.includes(type.kind)).map(({ name }) => name));
  const kept = Object.entries(ranges).filter(
    ([name, { min, max }]) => ranged.has(name) && NUMBER_OR_TIME.test(min) && NUMBER_OR_TIME.test(max),
  );
  return Object.fromEntries(kept);
}
