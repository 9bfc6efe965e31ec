// DuckDB parses a file's text, such as `[1, 2]`, into whatever nested type it is asked for. These types show when it has.
import { name, type Sql, sql } from "../../duckdb/sql.ts";
import type { ColumnType, Field } from "../../model/columns.ts";
import { foldName } from "../../model/names.ts";
import { fieldOf } from "./expressions.ts";
import { hasTag, member, memberName } from "./parquet-scalars.ts";

const TEXT_MEMBER = sql`${memberName("varchar")} TEXT`;

/** The type to ask for, and how to get at the nested value in it. */
export interface Shape {
  readonly type: Sql;
  /** `nested` of the value, or `refusal` where the file has text. */
  read(value: Sql, nested: (inner: Sql) => Sql, refusal: Sql): Sql;
}

/** A list or map as one member of a UNION, whose other member draws text away. */
export function besideText(type: Sql): Shape {
  return {
    type: sql`UNION(${memberName("nested")} ${type}, ${TEXT_MEMBER})`,
    read: (value, nested, refusal) =>
      sql`CASE WHEN ${member(value, "varchar")} IS NOT NULL THEN ${refusal} ELSE ${nested(member(value, "nested"))} END`,
  };
}

/** `besideText`, with a member for lists of the column's own type, which so need no conversion. `others` takes no such list. */
export function besideOwnAndText(own: Sql, others: Sql): Shape {
  const { read } = besideText(others);
  return {
    type: sql`UNION(${memberName("own")} ${own}, ${memberName("nested")} ${others}, ${TEXT_MEMBER})`,
    read: (value, nested, refusal) =>
      sql`CASE WHEN ${hasTag(value, "own")} THEN ${member(value, "own")} ELSE ${read(value, nested, refusal)} END`,
  };
}

/** A struct with one more field, which no file has. From a struct it is NULL; from text, a NULL that is tagged as text. */
export function withSpareField(fields: readonly Field[], members: Sql): Shape {
  const spare = spareField(fields);
  return {
    type: sql`STRUCT(${members}, ${name(spare)} UNION(varchar TEXT))`,
    read(value, nested, refusal) {
      const isText = sql`union_tag(${fieldOf(value, spare)}) IS NOT NULL AND ${value} IS NOT NULL`;
      return sql`CASE WHEN ${isText} THEN ${refusal} ELSE ${nested(value)} END`;
    },
  };
}

export function spareField(fields: readonly Field[]): string {
  const taken = new Set(fields.map((field) => foldName(field.name)));
  let spare = "$text";
  while (taken.has(spare)) spare += "_";
  return spare;
}

/** Such a list cannot be a UNION's member, which would take no struct with other fields. Its structs show text. */
export function holdsStructs(type: ColumnType): boolean {
  return type.kind === "array" ? holdsStructs(type.element) : type.kind === "struct";
}
