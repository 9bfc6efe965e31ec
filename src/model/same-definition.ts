import { isDeepStrictEqual } from "node:util";
import type { TableDefinition } from "./definition.ts";

/** Compares as JSON, where an undefined field is an absent one: one side has usually been stored. */
export function sameDefinition(a: TableDefinition, b: TableDefinition): boolean {
  const [first, second] = [JSON.stringify(a), JSON.stringify(b)];
  return first === second || isDeepStrictEqual(JSON.parse(first), JSON.parse(second));
}
