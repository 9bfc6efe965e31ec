// Where paths do not spell their partition's values, a branch carries a directory: the hashes of its folders, or of its
// files, in one string, and each column's values in another. Strings, since DuckDB would copy a list for every file.

import { hash } from "node:crypto";
import { type Sql, sql, text } from "../../duckdb/sql.ts";
import { typeSql } from "../../duckdb/types.ts";
import type { ColumnType } from "../../model/columns.ts";
import { isText } from "../../model/columns.ts";
import { groupBy } from "../../model/group-by.ts";
import { type Paths, wholePaths } from "./file-list.ts";

export interface Directory {
  /** The position of `filename`'s entry, from 0. Select it as `key_slot`. */
  readonly slot: Sql;
  /** A column's value for `key_slot`, given its value for each partition. */
  lookup(values: readonly string[], type: ColumnType): Sql;
}

/** Hashes that collide count as one path in two partitions, so a short one is safe. */
const DIGITS = 8;

const TOKENS = [
  { sql: sql`parse_dirpath(filename, 'forward_slash')`, of: (path: string) => path.slice(0, path.lastIndexOf("/")) },
  { sql: sql`filename`, of: (path: string) => path },
];

/** Nothing where a file stands in two of the partitions. */
export function directoryOf(partitions: readonly Paths[]): Directory | undefined {
  for (const token of TOKENS) {
    const owners = ownersOf(partitions, token.of);
    if (!owners) continue;
    const entryValues = (values: readonly string[]) => [...owners.values()].map((owner) => values[owner] as string);
    return {
      slot: slotOf([...owners.keys()], token.sql),
      lookup(values, type) {
        const value = lookup(entryValues(values), sql`key_slot`);
        return isText(type) ? value : sql`${value}::${typeSql(type)}`;
      },
    };
  }
  return undefined;
}

/** A directory of single files. Paths whose hashes collide share an entry. */
export function fileDirectory(paths: readonly string[], slot: Sql) {
  const entries = groupBy(paths.keys(), (at) => digest(paths[at] as string));
  return {
    selected: sql`${slotOf([...entries.keys()], sql`filename`)} AS ${slot}`,
    /** For each entry, the positions of its paths. */
    entries: [...entries.values()],
    /** The text for a row's file, given one for each entry. */
    lookup: (values: readonly string[]) => lookup(values, slot),
  };
}

/** Sorts items into as few groups as have a directory each. */
export function withoutSharedFiles<T>(items: readonly T[], pathsOf: (item: T) => Paths): T[][] {
  const groups: T[][] = [];
  const nextFree = new Map<string, number>();
  for (const item of items) {
    const hashes = wholePaths(pathsOf(item)).map(digest);
    const group = hashes.reduce((first, found) => Math.max(first, nextFree.get(found) ?? 0), 0);
    for (const found of hashes) nextFree.set(found, group + 1);
    groups[group] ??= [];
    groups[group].push(item);
  }
  return groups;
}

function ownersOf(partitions: readonly Paths[], tokenOf: (path: string) => string): Map<string, number> | undefined {
  const owners = new Map<string, number>();
  for (const [owner, paths] of partitions.entries()) {
    for (const token of new Set(wholePaths(paths).map(tokenOf))) {
      const found = digest(token);
      if ((owners.get(found) ?? owner) !== owner) return undefined;
      owners.set(found, owner);
    }
  }
  return owners;
}

function digest(token: string): string {
  return hash("sha256", token).slice(0, DIGITS);
}

function slotOf(hashes: readonly string[], token: Sql): Sql {
  return sql`instr(${text(hashes.join(" "))}, substr(sha256(${token}), 1, ${DIGITS})) // ${DIGITS + 1}`;
}

/** The text at this position, counted from 0. */
export function lookup(values: readonly string[], slot: Sql): Sql {
  const lengths = values.map((value) => [...value].length);
  const width = lengths.reduce((widest, length) => Math.max(widest, length));
  let code = 0x20;
  while (values.some((value) => value.endsWith(String.fromCodePoint(code)))) code++;
  const filler = String.fromCodePoint(code);
  const padded = values.map((value, at) => value + filler.repeat(width - (lengths[at] as number)));
  const cell = sql`substr(${text(padded.join(""))}, ${slot} * ${width} + 1, ${width})`;
  return lengths.every((length) => length === width) ? cell : sql`rtrim(${cell}, ${text(filler)})`;
}
