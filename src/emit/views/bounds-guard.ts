// Makes a plain filter on a data column skip files. Each row gets its file's bounds, as it gets its keys. Given
// `low <= x AND high >= x`, DuckDB derives `high >= A` from the user's `x >= A`, and tries that on the paths.
// docs/architecture.md shows the whole statement.

import { join, name, type Sql, sql, text } from "../../duckdb/sql.ts";
import { typeSql } from "../../duckdb/types.ts";
import type { DataFile, Partition } from "../../model/snapshot.ts";
import type { BoundedColumn, Guard } from "./bounded-columns.ts";
import { type Paths, wholePaths } from "./file-list.ts";
import { fileDirectory } from "./key-directory.ts";
import { comparable, keySql, TIME_ALIAS } from "./key-values.ts";
import { type Periods, secondOf, spansItsPeriod } from "./period-bounds.ts";

/** A column of a branch that holds one end of a range. */
export interface Edge {
  readonly alias: Sql;
  readonly column: BoundedColumn;
  readonly end: "low" | "high";
  /** The range is each file's own, or that of the whole branch, which a filter then drops without trying its files. */
  readonly of: "file" | "branch";
}

/** Timestamps are bounded by whole seconds, which are short to store: from the start of one to the end of another. */
const TICKS: Readonly<Record<string, { readonly make: Sql; readonly count: Sql; readonly perSecond: bigint }>> = {
  timestamp: { make: sql`make_timestamp`, count: sql`epoch_us`, perSecond: 1_000_000n },
  timestamptz: { make: sql`make_timestamptz`, count: sql`epoch_us`, perSecond: 1_000_000n },
  timestampns: { make: sql`make_timestamp_ns`, count: sql`epoch_ns`, perSecond: 1_000_000_000n },
};

export const FILE = name("$file");
const FILE_SLOT = name("$file_slot");

export function edgesOf(guards: readonly Guard[]): Edge[] {
  return guards.flatMap(edgesOfGuard);
}

function edgesOfGuard({ column, rows }: Guard, index: number): Edge[] {
  if (rows === "nulls") return [];
  const ranges: Edge["of"][] = column.hasBranchRange ? ["file", "branch"] : ["file"];
  return ranges.flatMap((of) =>
    (["low", "high"] as const).map((end) => ({ alias: name(`$${end}${index}_${of}`), column, end, of })),
  );
}

/**
 * The text that stands for a file's edge, and the SQL that turns such text into the column's type. `constant` gives one
 * file's edge in as few operations as can be, since every query binds each of them in every branch.
 */
export function edgeCode({ column, end }: Edge, origin = 0) {
  const endOf = (file: DataFile) => column.rangeOf(file)[end === "low" ? 0 : 1];
  const ticks = TICKS[column.type.kind];
  if (!ticks) {
    const decode = (code: Sql) => sql`${code}::${typeSql(column.type)}`;
    return { encode: endOf, decode, constant: (file: DataFile) => decode(text(endOf(file))) };
  }
  const { make, perSecond } = ticks;
  const tickAt = (second: number) => BigInt(second) * perSecond + (end === "low" ? 0n : perSecond - 1n);
  return {
    encode: (file: DataFile) => String(secondOf(endOf(file)) - origin),
    decode: (code: Sql) => sql`${make}(${code}::BIGINT * ${perSecond} + ${tickAt(origin)})`,
    constant: (file: DataFile) => sql`${make}(${tickAt(secondOf(endOf(file)))})`,
  };
}

/**
 * What a branch selects to give its rows their edges, and conditions by which the optimiser drops the whole branch.
 * `timed` says that it selects the partition time first.
 */
export function branchEdges(
  edges: readonly Edge[],
  members: readonly { partition: Partition; paths: Paths }[],
  timed: boolean,
) {
  const files = edges.length > 0 ? members.flatMap(({ partition }) => partition.files) : [];
  let directory: ReturnType<typeof fileDirectory> | undefined;
  const planned = edges.map((edge) => {
    const { alias, column, end } = edge;
    const [side, sign] = end === "low" ? [0, 1] : [1, -1];
    const endOf = (file: DataFile) => column.rangeOf(file)[side] as string;
    const wider = (a: DataFile, b: DataFile) => (sign * column.compare(endOf(b), endOf(a)) < 0 ? b : a);
    const widest = files.reduce(wider);
    const origin = column.type.kind in TICKS ? Number(edgeCode(edge).encode(widest)) : 0;
    const { encode, decode, constant } = edgeCode(edge, origin);
    const limit = constant(widest);
    if (edge.of === "branch" || files.every((file) => endOf(file) === endOf(widest))) return { alias, value: limit };

    const isInside = sql`${comparable(alias, column.type)} ${end === "low" ? sql`>=` : sql`<=`} ${limit}`;
    const condition = column.hasBranchRange ? undefined : isInside;
    const isPeriod = timed && members.every(({ partition }) => spansItsPeriod(partition, column.periods));
    if (isPeriod) return { alias, condition, value: edgeOfPeriod(edge) };
    directory ??= fileDirectory(
      members.flatMap((member) => wholePaths(member.paths)),
      FILE_SLOT,
    );
    const codes = directory.entries.map((alike) => encode(alike.map((at) => files[at] as DataFile).reduce(wider)));
    return { alias, condition, value: decode(directory.lookup(codes)) };
  });
  return {
    selected: [
      ...(directory ? [directory.selected] : []),
      ...planned.map(({ alias, value }) => sql`${value} AS ${alias}`),
    ],
    /** Of those selected, what only the others need. */
    slots: directory ? [FILE_SLOT] : [],
    conditions: planned.flatMap(({ condition }) => condition ?? []),
  };
}

function edgeOfPeriod({ column: { type, periods }, end }: Edge): Sql {
  // DuckDB merges the filters on one expression, so this costs a file nothing more.
  if (end === "low" && type.kind === "timestamp") return TIME_ALIAS;
  const { make, count, perSecond } = TICKS[type.kind] as (typeof TICKS)[string];
  const length = end === "low" ? 0n : BigInt((periods as Periods).seconds) * perSecond - 1n;
  return sql`${make}(${count}(${TIME_ALIAS}) + ${length})`;
}

/** What goes before and after a SELECT of the table's columns, `FILE` and the edges, to leave the table's columns. */
export function guardAround(guards: readonly Guard[]): { readonly head: Sql; readonly tail: Sql } {
  if (guards.length === 0) return { head: sql``, tail: sql`` };
  const planned = guards.map(planGuard);
  const checks = planned.map(({ checked, value }) => sql`${value} AS ${checked}`);
  const own = [FILE, ...edgesOf(guards).map(({ alias }) => alias), ...planned.map(({ checked }) => checked)];
  const replaced = planned.map(({ checked, column }) => sql`${checked} AS ${column}`);
  const conditions = planned.flatMap((guard) => guard.conditions);
  return {
    head: sql`SELECT * EXCLUDE (${join(own)}) REPLACE (${join(replaced)})\n  FROM (SELECT *, ${join(checks, ",\n    ")}\n  FROM (`,
    tail: sql`))\n  WHERE ${join(conditions, "\n    AND ")}`,
  };
}

function planGuard(guard: Guard, index: number) {
  const { rows } = guard;
  const { name: columnName, type, outside } = guard.column;
  const [column, checked] = [name(columnName), name(`$checked${index}`)];
  // Any comparison with a constant NULL drops the part before a file is opened.
  if (rows === "nulls") return { column, checked, value: keySql(null, type), conditions: [sql`${column} IS NULL`] };

  const [read, x] = [comparable(column, type), comparable(checked, type)];
  const edges = edgesOfGuard(guard, index).map(({ alias }) => comparable(alias, type));
  const [low, high] = edges as [Sql, Sql];
  const fits = sql`${read} >= ${low} AND ${read} <= ${high}${rows === "values" ? sql` OR ${column} IS NULL` : sql``}`;
  const fault = text(` has changed since the build, or its statistics are wrong: column ${columnName} holds `);
  const advice = text(
    ", outside the bounds that were stored for it. Rebuild the catalog, and if this recurs, rewrite the file.",
  );
  // No filter passes a call of error(), so each row is checked before these conditions could drop it. The last two
  // hand the user's filter to the reader, which skips row groups by it.
  const value = sql`CASE WHEN ${fits} THEN ${column}
      ELSE error(concat(${FILE}, ${fault}, coalesce(${column}::VARCHAR, 'NULL'), ${advice})) END`;
  const links = [...edges, read, read].map((other, at) => sql`${other} ${at % 2 ? sql`>=` : sql`<=`} ${x}`);
  // DuckDB follows one link each time that it meets a constant. From `<>` it derives nothing that could drop a row.
  const triggers = links.map(() => sql`${x} <> ${keySql(outside, type)}`);
  return { column, checked, value, conditions: [join(links, " AND "), join(triggers, " AND ")] };
}
