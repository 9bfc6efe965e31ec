import { join, type Sql, sql, text } from "../../duckdb/sql.ts";
import type { Field } from "../../model/columns.ts";

/** `body` of every item of a list. `variable` must differ from those of the lambdas around it. */
export function mapList(list: Sql, variable: Sql, body: (item: Sql) => Sql): Sql {
  const mapped = body(variable);
  return mapped === variable ? list : sql`list_transform(${list}, lambda ${variable}: ${mapped})`;
}

/** `body` of a value that is computed once, however often `body` names it. */
export function withValue(value: Sql, variable: Sql, body: (value: Sql) => Sql): Sql {
  if (/^\w+$/.test(value)) return body(value);
  const result = body(variable);
  return result === variable ? value : sql`list_transform([${value}], lambda ${variable}: ${result})[1]`;
}

/**
 * `body` of a value, for the arm of a CASE that few rows take. DuckDB compiles a pattern for each thread and branch,
 * and inside a lambda for each batch of rows, whether or not it is reached. In a lambda of its own it waits until then.
 */
export function rarely(value: Sql, variable: Sql, body: (value: Sql) => Sql): Sql {
  return sql`list_transform([${value}], lambda ${variable}: ${body(variable)})[1]`;
}

/**
 * A costly value of a layer, such that a filter on it does not work it out again. DuckDB copies a column's expression
 * into each filter that it moves below, once for every mention, unless the expression holds a call such as `error`.
 */
export function computedOnce(value: Sql): Sql {
  return sql`CASE WHEN filename IS NULL THEN error('A row has no file.') ELSE ${value} END`;
}

export function fieldOf(struct: Sql, field: string): Sql {
  return sql`struct_extract(${struct}, ${text(field)})`;
}

export function packStruct(fields: readonly Field[], value: (field: Field, index: number) => Sql): Sql {
  return sql`{${join(fields.map((field, index) => sql`${text(field.name)}: ${value(field, index)}`))}}`;
}

/**
 * A struct for each item of a list that is not NULL. Chain calls of this rather than nesting lambdas: DuckDB's
 * planning time doubles with each lambda inside another.
 */
export function mapStructs(
  list: Sql,
  variable: Sql,
  fields: readonly Field[],
  value: (field: Field, index: number) => Sql,
): Sql {
  return mapList(list, variable, () => sql`CASE WHEN ${variable} IS NOT NULL THEN ${packStruct(fields, value)} END`);
}

/** A map without NULL keys, in which the first of equal keys stands. DuckDB's own `map` fails on both. */
export function mapOf(entries: Sql, variable: Sql): Sql {
  return withValue(entries, variable, (list) => {
    const keys = sql`list_transform(${list}, lambda entry: entry['key'])`;
    const firsts = sql`list_filter(${list}, lambda pair, place: pair['key'] IS NOT NULL AND list_position(${keys}, pair['key']) = place)`;
    return sql`map_from_entries(CASE WHEN list_unique(${keys}) = len(${list}) THEN ${list} ELSE ${firsts} END)`;
  });
}

/** A delimiter or marker as a constant. It may be NUL, which no literal can hold. */
export function mark(value: string): Sql {
  return value === "\0" ? sql`chr(0)` : text(value);
}

/** A character as RE2 writes it, inside a class or outside. */
export function regexCharacter(character: string): string {
  return `\\x{${character.charCodeAt(0).toString(16)}}`;
}

/** Up to this width, planning is quick anyway, and scans gain from DuckDB's sharing of parts within an expression. */
const WIDE_TABLE_COLUMNS = 200;

/**
 * The expressions of one SELECT, such that planning takes time in step with their number. DuckDB hashes every part to
 * find repeated ones, and a part that names its column twice hashes the same for all columns. It passes over what
 * stands behind a condition, so each expression of a wide table gets one of its own, which is always true.
 */
export function plannedApart(expressions: readonly Sql[]): readonly Sql[] {
  if (expressions.length <= WIDE_TABLE_COLUMNS) return expressions;
  return expressions.map((expression, index) =>
    /^\w+(\[\d+\])?$/.test(expression)
      ? expression
      : sql`CASE WHEN filename <> ${text(`\n${index}`)} THEN ${expression} END`,
  );
}
