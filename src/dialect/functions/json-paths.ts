// JSON paths.
import { type Sql, text } from "../../duckdb/sql.ts";
import { refused } from "../refusal.ts";

export interface JsonPath {
  /** A number among them is an index in an array, and a key in an object. */
  readonly keys: readonly string[];
  /** As DuckDB takes it: a JSON pointer, which reads a number in the same two ways. */
  readonly pointer: Sql;
}

const STEP = /\.([\p{L}\p{N}_:]+)|\[(\w+)\]|\["((?:[^"\\]|\\["\\])*)"\]/guy;

export const mayBeIndex = (key: string): boolean => /^\d+$/.test(key);

export function jsonPath(written: string): JsonPath {
  const steps = [...written.slice(1).matchAll(STEP)];
  const refusal = (nextStep: string) => refused(`The JSON path ${JSON.stringify(written)}`, nextStep);
  if (`$${steps.map(([step]) => step).join("")}` !== written) throw refusal('a path takes only .key, ["key"] and [0]');
  if (steps.some(([, , bare = ""]) => /^0\d+$/.test(bare))) throw refusal("write an index without leading zeros");
  return pathThrough(steps.map(([, dotted, bare, quoted = ""]) => dotted ?? bare ?? quoted.replace(/\\(.)/g, "$1")));
}

export function pathThrough(keys: readonly string[]): JsonPath {
  const pointer = keys.map((key) => `/${key.replaceAll("~", "~0").replaceAll("/", "~1")}`).join("") || "$";
  return { keys, pointer: text(pointer) };
}

/** Whether it is no index, and has no character that JSON writers escape. */
export const isPlainKey = (key: string): boolean => /^[\w .:-]+$/.test(key) && !mayBeIndex(key);

/** The last key, if it is plain. */
export const lastKeyOf = ({ keys }: JsonPath): string | undefined => keys.slice(-1).find(isPlainKey);
