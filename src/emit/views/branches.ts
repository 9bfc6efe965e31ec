// DuckDB pays about 10 µs for each file that a filter is tried on, but drops a whole UNION ALL branch at once where
// the branch's constants or bounds rule it out. This module cuts a table's partitions into such branches.
import { groupBy } from "../../model/group-by.ts";
import type { DataFile, Partition } from "../../model/snapshot.ts";
import { compareKeyValues } from "../../projection/key-value.ts";
import type { PartitionColumn } from "./key-values.ts";

/** A partition with each partition column's value, and that value's rank in the table. */
export interface Member {
  readonly partition: Partition;
  readonly values: readonly (string | null)[];
  readonly ranks: readonly number[];
}

interface Weighed extends Member {
  /** The `weightOf` its files, which each cut needs again. */
  readonly weight: number;
}

export type CutColumn = Pick<PartitionColumn, "type" | "isTime" | "source" | "valueOf">;

/** Columns that are cut in turn, the coarsest first, and how much narrowing them is worth. */
interface Dimension {
  readonly columns: readonly number[];
  readonly weight: number;
}

/** Planning time in µs: binding one branch and each of its columns, and filtering one file by its keys or its bounds. */
const COST = { branch: 350, column: 10, keys: 20, bounds: 80 };
export const FEWEST_FILES = 200;
/** A branch this much over the target size stays whole, since its halves would be further from the target. */
const LARGEST_UNCUT = 1.4;
/**
 * This many characters of deleted rows count as one file. A million deleted rows then make about ten branches: every
 * query takes 1 ms to bind each, and 20 ms to expand one that it reads.
 */
const DELETED_TEXT_LIKE_A_FILE = 800;
/** Most filters name a time, so branches are this much narrower in time than in other keys. */
const TIME_WEIGHT = 4;

/** In each branch, a column is NULL for all members or for none. */
export function cutBranches(
  partitions: readonly Partition[],
  columns: readonly CutColumn[],
  scanWidth: number,
  filteredBy: "keys" | "bounds" = "keys",
): Member[][] {
  const members = rankMembers(partitions, columns);
  const files = filesOf(members);
  const target = Math.max(
    FEWEST_FILES,
    Math.sqrt((files * (COST.branch + COST.column * scanWidth)) / COST[filteredBy]),
  );
  const dimensions = dimensionsOf(members, columns);

  const cut = (node: Weighed[], weights: readonly number[]): Member[][] => {
    const size = filesOf(node);
    if (size <= target * LARGEST_UNCUT) return [node];
    let best: { dimension: number; column: number } | undefined;
    for (const [dimension, { columns: candidates }] of dimensions.entries()) {
      if (best && (weights[dimension] as number) <= (weights[best.dimension] as number)) continue;
      const column = candidates.find((index) => varies(node, index));
      if (column !== undefined) best = { dimension, column };
    }
    if (!best) return [node];
    const { dimension, column } = best;
    return halve(node, column, size).flatMap((half) =>
      cut(half, weights.with(dimension, ((weights[dimension] as number) * filesOf(half)) / size)),
    );
  };

  const weights = dimensions.map(({ weight }) => weight);
  const groups = groupBy(members, ({ values }) =>
    values.includes(null) ? values.map((value) => +(value === null)).join("") : "",
  );
  return [...groups.values()].flatMap((group) => cut(group, weights));
}

function varies(members: readonly Member[], column: number): boolean {
  const first = members[0]?.ranks[column];
  return members.some(({ ranks }) => ranks[column] !== first);
}

function rankMembers(partitions: readonly Partition[], columns: readonly CutColumn[]): Weighed[] {
  const rows = partitions.map((partition) => columns.map((column) => column.valueOf(partition)));
  const rankings = columns.map(({ type }, index) => {
    const distinct = new Set<string>();
    for (const { [index]: value } of rows) if (typeof value === "string") distinct.add(value);
    return new Map<string | null, number>(
      [...distinct].sort(compareKeyValues(type)).map((value, rank) => [value, rank]),
    );
  });
  return rows.map((values, row) => ({
    partition: partitions[row] as Partition,
    values,
    ranks: values.map((value, index) => rankings[index]?.get(value) ?? -1),
    weight: weightOf((partitions[row] as Partition).files),
  }));
}

/**
 * The keys that spell the time form one dimension, so that cuts fall on years and months and leave those constant.
 * Each other key is a dimension of its own, as is the finest of several time keys, so that a filter on it alone
 * drops branches too. A dimension with more values is worth more, since filters on it select less.
 */
function dimensionsOf(members: readonly Member[], columns: readonly CutColumn[]): Dimension[] {
  const time = columns.findIndex((column) => column.isTime);
  const varying = [...columns.keys()].filter((index) => index !== time && varies(members, index));
  const keys = varying.filter((index) => !columns[index]?.source);
  const calendar = time < 0 ? [] : keys.filter((key) => follows(members, key, time));
  if (calendar.length > 1) calendar.pop();
  const countOf = (indexes: readonly number[]) => combinationsOf(members, indexes);
  // Where Iceberg's hidden keys give the time, no key spells it.
  if (time >= 0 && countOf([...keys, time]) > countOf(keys)) calendar.push(time);
  const dimension = (indexes: readonly number[], weight: number): Dimension => ({
    columns: indexes,
    weight: weight * Math.log2(countOf(indexes)),
  });
  const others = keys.filter((key) => !calendar.includes(key));
  // No WHERE names a bucket, so buckets are cut only where nothing else can be.
  const buckets = varying.filter((index) => !keys.includes(index));
  return [dimension(calendar, TIME_WEIGHT), ...others.map((key) => dimension([key], 1)), dimension(buckets, 0)];
}

/** How many different rows of values these columns have. It numbers the rows column by column, to make no strings. */
function combinationsOf(members: readonly Member[], columns: readonly number[]): number {
  const rows = new Float64Array(members.length);
  let count = 1;
  for (const column of columns) {
    const numbers = new Map<number, number>();
    members.forEach(({ ranks }, at) => {
      const pair = (ranks[column] as number) * count + (rows[at] as number);
      if (!numbers.has(pair)) numbers.set(pair, numbers.size);
      rows[at] = numbers.get(pair) as number;
    });
    count = numbers.size;
  }
  return count;
}

/** Whether the value of column `leader` settles that of `column`. */
function follows(members: readonly Member[], column: number, leader: number): boolean {
  const seen = new Map<number | undefined, number | undefined>();
  return members.every(({ ranks }) => {
    if (!seen.has(ranks[leader])) seen.set(ranks[leader], ranks[column]);
    return ranks[leader] === -1 || seen.get(ranks[leader]) === ranks[column];
  });
}

/** Cuts between two values of the column, as near the middle file as can be. */
function halve(members: readonly Weighed[], column: number, size: number): Weighed[][] {
  const sorted = members.toSorted((a, b) => (a.ranks[column] as number) - (b.ranks[column] as number));
  let best = { at: 0, distance: Number.POSITIVE_INFINITY };
  let before = 0;
  for (const [at, member] of sorted.entries()) {
    const distance = Math.abs(before - size / 2);
    if (at > 0 && distance < best.distance && member.ranks[column] !== sorted[at - 1]?.ranks[column]) {
      best = { at, distance };
    }
    before += member.weight;
  }
  return [sorted.slice(0, best.at), sorted.slice(best.at)];
}

function filesOf(members: readonly Weighed[]): number {
  return members.reduce((count, { weight }) => count + weight, 0);
}

/** How many files these count as, given that a query expands the deleted rows of each branch that it reads. */
export function weightOf(files: readonly DataFile[]): number {
  return files.reduce((weight, { deleted = "" }) => weight + 1 + deleted.length / DELETED_TEXT_LIKE_A_FILE, 0);
}
