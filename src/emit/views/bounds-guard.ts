// Makes a plain filter on a data column skip files. Each row gets its file's bounds, as it gets its keys. Given
// `low <= x AND high >= x`, DuckDB derives `high >= A` from the user's `x >= A`, and tries that on the paths.
// docs/architecture.md shows the whole statement.

import { join, name, type Sql, sql, text } from "../../duckdb/sql.ts";
import { typeSql } from "../../duckdb/types.ts";
import type { DataFile, Partition } from "../../model/snapshot.ts";
import type { BoundedColumn, Guard } from "./bounded-columns.ts";
import { type Paths, wholePaths } from "./file-list.ts";
import { fileDirectory } from "./key-directory.ts";
import { comparable, keySql } from "./key-values.ts";

/** A column of a branch that holds one end of each file's range. */
export interface Edge {
  readonly alias: Sql;
  readonly column: BoundedColumn;
  readonly end: "low" | "high";
}

/** Timestamps are bounded by whole seconds, which are short to store: from the start of one to the end of another. */
const TICKS: Readonly<Record<string, { readonly make: Sql; readonly perSecond: number }>> = {
  timestamp: { make: sql`make_timestamp`, perSecond: 1e6 },
  timestamptz: { make: sql`make_timestamptz`, perSecond: 1e6 },
  timestampns: { make: sql`make_timestamp_ns`, perSecond: 1e9 },
};

export const FILE = name("$file");
const edgeName = (end: Edge["end"], index: number) => name(`$${end}${index}`);

export function edgesOf(guards: readonly Guard[]): Edge[] {
  return guards.flatMap(({ column, rows }, index) =>
    rows === "nulls" ? [] : (["low", "high"] as const).map((end) => ({ alias: edgeName(end, index), column, end })),
  );
}

/** The text that stands for a file's edge, and the SQL that turns such text into the column's type. */
export function edgeCode({ column, end }: Edge, origin = 0) {
  const endOf = (file: DataFile) => column.rangeOf(file)[end === "low" ? 0 : 1];
  const ticks = TICKS[column.type.kind];
  if (!ticks) return { encode: endOf, decode: (code: Sql) => sql`${code}::${typeSql(column.type)}` };
  const { make, perSecond } = ticks;
  return {
    encode: (file: DataFile) => String(secondOf(endOf(file)) - origin),
    decode: (code: Sql) =>
      sql`${make}((${code}::BIGINT + ${origin}) * ${perSecond} + ${end === "low" ? 0 : perSecond - 1})`,
  };
}

function secondOf(time: string): number {
  return Date.parse(`${time.slice(0, 10)}T${time.slice(11, 19) || "00:00:00"}Z`) / 1000;
}

/** What a branch selects to give its rows their edges, and conditions by which the optimiser drops the whole branch. */
export function branchEdges(edges: readonly Edge[], members: readonly { partition: Partition; paths: Paths }[]) {
  if (edges.length === 0) return { selected: [], conditions: [] };
  const files = members.flatMap(({ partition }) => partition.files);
  const paths = members.flatMap((member) => wholePaths(member.paths));
  const directory = fileDirectory(paths, sql`"$file_slot"`);
  const planned = edges.map((edge) => {
    const { alias, column, end } = edge;
    const [side, sign] = end === "low" ? [0, 1] : [1, -1];
    const wider = (a: DataFile, b: DataFile) =>
      sign * column.compare(column.rangeOf(b)[side] as string, column.rangeOf(a)[side] as string) < 0 ? b : a;
    const widest = files.reduce(wider);
    const origin = column.type.kind in TICKS ? Number(edgeCode(edge).encode(widest)) : 0;
    const { encode, decode } = edgeCode(edge, origin);
    const codes = directory.entries.map((alike) => encode(alike.map((at) => files[at] as DataFile).reduce(wider)));
    const limit = decode(text(encode(widest)));
    if (codes.every((code) => code === codes[0])) return { selected: sql`${limit} AS ${alias}`, conditions: [] };
    return {
      selected: sql`${decode(directory.lookup(codes))} AS ${alias}`,
      conditions: [sql`${comparable(alias, column.type)} ${end === "low" ? sql`>=` : sql`<=`} ${limit}`],
    };
  });
  return {
    selected: [directory.selected, ...planned.map(({ selected }) => selected)],
    conditions: planned.flatMap(({ conditions }) => conditions),
  };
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

function planGuard({ column: { name: columnName, type, outside }, rows }: Guard, index: number) {
  const [column, checked] = [name(columnName), name(`$checked${index}`)];
  // Any comparison with a constant NULL drops the part before a file is opened.
  if (rows === "nulls") return { column, checked, value: keySql(null, type), conditions: [sql`${column} IS NULL`] };

  const [read, x, low, high] = [column, checked, edgeName("low", index), edgeName("high", index)].map((value) =>
    comparable(value, type),
  ) as [Sql, Sql, Sql, Sql];
  const fits = sql`${read} >= ${low} AND ${read} <= ${high}${rows === "values" ? sql` OR ${column} IS NULL` : sql``}`;
  const fault = text(` has changed since the build, or its statistics are wrong: column ${columnName} holds `);
  const advice = text(", outside the bounds that were stored for it. Rebuild the catalog.");
  // No filter passes a call of error(), so each row is checked before these conditions could drop it. The last two
  // hand the user's filter to the reader, which skips row groups by it.
  const value = sql`CASE WHEN ${fits} THEN ${column}
      ELSE error(concat(${FILE}, ${fault}, coalesce(${column}::VARCHAR, 'NULL'), ${advice})) END`;
  const links = [low, high, read, read].map((other, at) => sql`${other} ${at % 2 ? sql`>=` : sql`<=`} ${x}`);
  // DuckDB follows one link each time that it meets a constant. From `<>` it derives nothing that could drop a row.
  const triggers = links.map(() => sql`${x} <> ${keySql(outside, type)}`);
  return { column, checked, value, conditions: [join(links, " AND "), join(triggers, " AND ")] };
}
