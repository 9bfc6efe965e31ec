// A macro's arguments cannot be named inside the text that it hands to query(), so they are written into it as literals.
// Conditions are stored as text too, since opening a catalog rebuilds every expression that is stored parsed.

import { castText, join, name, type Sql, sql, text } from "../../duckdb/sql.ts";

export interface Condition {
  /** The macro's parameter. */
  readonly name: Sql;
  /** The condition, given what stands for the argument. */
  of(argument: Sql): Sql;
}

/** An expression that gives the text of the conditions whose arguments are not NULL, joined by AND; NULL for none. */
export function conditionsText(conditions: readonly Condition[]): Sql {
  const marker = markerFor(conditions.map(({ of }) => of(sql`NULL`)));
  const templates = sql`(${castText(conditions.map(({ of }) => of(marker)))}::VARCHAR[])`;
  const values = join(conditions.map((condition) => sql`${condition.name}::VARCHAR`));
  const types = join(conditions.map((condition) => sql`typeof(${condition.name})`));
  const literal = sql`printf('(''%s''::%s)', replace("$value", '''', ''''''), [${types}]["$at"])`;
  return sql`list_aggregate(list_transform([${values}], lambda "$value", "$at":
    replace(${templates}["$at"], ${text(marker)}, ${literal})), 'string_agg', ' AND ')`;
}

/** A name that none of these texts holds, so that `replace` finds it only where it was put. */
export function markerFor(texts: readonly Sql[]): Sql {
  let marker = "$given";
  while (texts.some((held) => held.includes(marker))) marker += "_";
  return name(marker);
}
