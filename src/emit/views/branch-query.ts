import { join, type Sql, sql } from "../../duckdb/sql.ts";
import type { Reader } from "../readers/reader.ts";
import { branchEdges, type Edge } from "./bounds-guard.ts";
import type { Member } from "./branches.ts";
import { rowNumbers, withoutDeleted } from "./deleted-rows.ts";
import { fileList, type PathStyle, type Paths, pathsOf } from "./file-list.ts";
import { directoryOf, withoutSharedFiles } from "./key-directory.ts";
import { sliceOf } from "./key-slices.ts";
import { comparable, hasBounds, keySql, type PartitionColumn } from "./key-values.ts";
import { narrowedFiles } from "./narrowed-files.ts";
import { rowsOf } from "./row-hints.ts";

export interface Bounds {
  readonly low: string;
  readonly high: string;
}

/** One SELECT of a table's UNION ALL. */
export interface Branch {
  readonly query: Sql;
  /** The same over fewer files, by a condition on `narrowedValue`s. Absent where all files have the same keys. */
  narrowed?(condition: Sql): Sql;
  /** For each partition column, where its values have known bounds. */
  readonly bounds: readonly (Bounds | undefined)[];
}

/** What the size of a table decides for its branches. */
export interface BranchStyle extends PathStyle {
  /** Tell the planner how many rows each branch has. */
  readonly tellsRows: boolean;
}

interface Located extends Member {
  readonly paths: Paths;
}

/** One branch for these partitions, or several where they share files, since a path must then give several values. */
export function branchesOf(
  members: readonly Member[],
  columns: readonly PartitionColumn[],
  reader: Reader,
  style: BranchStyle,
  edges: readonly Edge[],
): Branch[] {
  const build = (group: readonly Located[]): Branch[] => {
    const branch = branchOf(group, columns, reader, style, edges);
    return branch ? [branch] : withoutSharedFiles(group, ({ paths }) => paths).flatMap(build);
  };
  // On Node 20, `{ ...member, paths }` gives each object a shape of its own, which slows down all that reads them.
  const locate = ({ partition, values, ranks }: Member): Located => ({
    partition,
    values,
    ranks,
    paths: pathsOf(partition, style.proxy),
  });
  const { filesPerScan } = reader;
  if (filesPerScan === undefined) return build(members.map(locate));
  return members.flatMap((member) => inPieces(member, filesPerScan)).flatMap((piece) => build([locate(piece)]));
}

function inPieces(member: Member, size: number): Member[] {
  const { partition } = member;
  return Array.from({ length: Math.ceil(partition.files.length / size) }, (_, piece) => ({
    ...member,
    partition: { ...partition, files: partition.files.slice(piece * size, (piece + 1) * size) },
  }));
}

function branchOf(
  members: readonly Located[],
  columns: readonly PartitionColumn[],
  reader: Reader,
  { compact, tellsRows }: BranchStyle,
  edges: readonly Edge[],
): Branch | undefined {
  const paths = members.map((member) => member.paths);
  const plans = columns.map((column, index) => planColumn(members, column, index));
  const needsDirectory = plans.some((plan) => !plan.value);
  const directory = needsDirectory ? directoryOf(paths) : undefined;
  if (needsDirectory && !directory) return undefined;

  const keyValues = plans.map(({ column, value, values }) => value ?? (directory?.lookup(values, column.type) as Sql));
  // The keys must be computed in the SELECT that calls the reader: one level out, filters on them no longer prune.
  const keys = plans.map(({ column }, index) => sql`${keyValues[index] as Sql} AS ${column.alias}`);
  const timed = columns.some(({ isTime }) => isTime);
  const bounded = branchEdges(edges, members, timed);
  const selected = [
    reader.scanned ?? sql`*`,
    ...rowNumbers(members),
    ...(directory ? [sql`${directory.slot} AS key_slot`] : []),
    ...keys,
    ...bounded.selected,
  ];
  const guards = [...keyGuards(plans), ...bounded.conditions];
  const slots = [...(directory ? [sql`key_slot`] : []), ...bounded.slots];
  const kept = slots.length > 0 ? sql`* EXCLUDE (${join(slots)})` : sql`*`;
  const where = guards.length > 0 ? sql`\n      WHERE ${join(guards, " AND ")}` : sql``;
  const rows = tellsRows ? rowsOf(members.map(({ partition }) => partition)) : undefined;
  const queryOver = (list: Sql) => {
    const scan = sql`SELECT ${join(selected)}\n      FROM ${reader.scan(list, rows)}`;
    return withoutDeleted(slots.length > 0 || where ? sql`SELECT ${kept} FROM (${scan})${where}` : scan, members);
  };
  const files = fileList(paths, compact);
  return {
    query: queryOver(files),
    ...(members.length > 1 &&
      columns.length > 0 && {
        narrowed: (condition) => queryOver(narrowedFiles(files, keyValues, directory?.slot, condition)),
      }),
    bounds: plans.map((plan) => plan.bounds),
  };
}

/** These hold for every row. They are there for the optimiser, which drops the branch where a filter contradicts them. */
export function keyGuards(plans: readonly ReturnType<typeof planColumn>[]): Sql[] {
  return plans.flatMap(({ column: { alias, type, source }, bounds }) =>
    !source && bounds && bounds.low !== bounds.high
      ? [sql`${comparable(alias, type)} BETWEEN ${keySql(bounds.low, type)} AND ${keySql(bounds.high, type)}`]
      : [],
  );
}

/** A column's bounds, and its expression where that needs no directory. */
export function planColumn(members: readonly Located[], column: PartitionColumn, index: number) {
  const rank = (member: Member) => member.ranks[index] as number;
  const low = members.reduce((a, b) => (rank(b) < rank(a) ? b : a)).values[index] ?? null;
  const high = members.reduce((a, b) => (rank(b) > rank(a) ? b : a)).values[index] ?? null;
  if (low === null || high === null) return { column, values: [], value: keySql(null, column.type) };
  if (low === high) return { column, values: [], value: keySql(low, column.type), bounds: { low, high } };
  const samples = members.map(({ paths, values }) => ({ paths, value: values[index] as string }));
  const values = samples.map((sample) => sample.value);
  const bounds = hasBounds(column.type, values) ? { low, high } : undefined;
  return { column, values, value: sliceOf(samples, column.type), bounds };
}
