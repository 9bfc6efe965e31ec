// A UNION of one type takes only the types that DuckDB casts to it unasked, and DuckDB raises as it opens a file with any
// other. That converts nothing and names no file, but is much quicker to plan than the checks of parquet-scalars.ts.
import { join, name, type Sql, sql, text } from "../../duckdb/sql.ts";
import { typeSql } from "../../duckdb/types.ts";
import type { ColumnType } from "../../model/columns.ts";
import { declareMember, member, memberName, unlessMisread } from "./parquet-scalars.ts";
import type { Share } from "./parquet-schema.ts";

const ADVICE = text(" has another type in some file than in the table; a build with --analyze converts or names it");

/** The types that DuckDB would cast to each of these unasked, though that can change a value or a filter. */
const LOSSY_SOURCES: Partial<Record<ColumnType["kind"], readonly Sql[]>> = {
  float: [sql`HUGEINT`, sql`DECIMAL`],
  double: [sql`HUGEINT`, sql`DECIMAL`, sql`FLOAT`],
  timestamp: [sql`DATE`],
  timestampns: [sql`DATE`],
  timestamptz: [sql`DATE`, sql`TIMESTAMP`],
};

/** The UNION as which the scalar at `path` is read. DuckDB's error shows it, and so the name of its BIT, which no file has. */
export function strictUnion(type: ColumnType, path: string, share: Share): Sql {
  const notice = `column ${path}${share(ADVICE)}`;
  const members = [sql`${memberName("own")} ${typeSql(type)}`, sql`${name(notice)} BIT`];
  return sql`UNION(${join([...members, ...lossyMember(type, notice, share)])})`;
}

/** The value of a `strictUnion(type)`. `refusal` raises an error, given the file's type. */
export function fromStrictUnion(union: Sql, type: ColumnType, refusal: (fileType: Sql) => Sql): Sql {
  const own = member(union, "own");
  if (type.kind === "timestamp") return unlessMisread(own, own, refusal);
  if (type.kind !== "timestamptz") return own;
  return sql`coalesce(${own}, ${member(sql`(${union}).lossy`, "timestamptz_ns")}::TIMESTAMPTZ)`;
}

/** The member, if one is needed, that keeps lossy types out of the one for `type`. Its error shows `notice`. */
export function lossyMember(type: ColumnType, notice: string, share: Share): Sql[] {
  // A lossy type prefers this inner UNION, where it fits two members alike, which is an error.
  const twins = (LOSSY_SOURCES[type.kind] ?? []).flatMap((source) => [source, source]);
  const members = twins.map((source, at) => sql`${at === 0 ? name(notice) : sql`m${at}`} ${source}`);
  // This one is read right, but fits no other member.
  if (type.kind === "timestamptz") members.push(declareMember("timestamptz_ns", share));
  return members.length > 0 ? [sql`lossy UNION(${join(members)})`] : [];
}
