// From a definition's text to DuckDB's SQL. What the names in it stand for is the caller's to say.

import type { Relation, TableName, Type } from "../../dialect/index.ts";
import { athenaType, duckdbType, formatType, loadTranslator } from "../../dialect/index.ts";
import type { RunSql } from "../../duckdb/run-sql.ts";
import { join, name, type Sql, sql } from "../../duckdb/sql.ts";
import { type CatalogError, UnsupportedError } from "../../model/errors.ts";
import type { CatalogView, DeclaredViewColumn, SourceName, ViewDefinition, ViewText } from "../../model/views.ts";
import { confine } from "./duckdb-text.ts";
import { sourceKey, typeFromText, viewColumnOf } from "./relations.ts";

const CATALOG = "awsdatacatalog";

/** Where Athena looks for a query's bare names, unless it is told another database. */
export const DEFAULT_DATABASE = "default";

/** Past this many views on top of each other, DuckDB's own limit on nesting is near. */
export const MOST_LEVELS = 50;

/** A view's definition, or that of a query, which has no columns. */
export type TextContext = Pick<ViewDefinition, "defaultDatabase" | "defaultCatalog" | "columns">;

export interface Translated extends Pick<CatalogView, "dialect" | "columns" | "reads"> {
  readonly sql: Sql;
}

export interface Surroundings {
  /** One for each name, in order. It throws for a name that is not there. */
  relationsOf(names: readonly SourceName[]): Promise<Relation[]>;
  /** On a DuckDB that only parses. */
  readonly runSql: RunSql;
}

/** What `attempt` makes of the first text that it can use. Where it can use none, the error tells of each. */
export async function fromFirstText<T>(
  texts: readonly ViewText[],
  attempt: (text: ViewText) => Promise<T>,
): Promise<T> {
  const errors: UnsupportedError[] = [];
  for (const text of texts) {
    try {
      return await attempt(text);
    } catch (error) {
      if (!(error instanceof UnsupportedError)) throw error;
      errors.push(error);
    }
  }
  const last = errors.at(-1) as UnsupportedError;
  if (errors.every(({ message }) => message === last.message)) throw last;
  const each = errors.map(({ message }, index) => `In its ${texts[index]?.dialect.toUpperCase()} dialect: ${message}`);
  throw new UnsupportedError(last.code, each.join(" "), { cause: last });
}

/** The result names nothing but DuckDB's own functions and what `relationsOf` gave. */
export function translateText(text: ViewText, context: TextContext, around: Surroundings): Promise<Translated> {
  return text.dialect === "athena" ? fromAthena(text.sql, context, around) : fromDuckDB(text.sql, context, around);
}

export async function fromAthena(
  text: string,
  context: TextContext,
  { relationsOf }: Pick<Surroundings, "relationsOf">,
): Promise<Translated> {
  const query = (await loadTranslator()).parse(text);
  const reads = distinct(query.tables.map((table) => sourceNameOf(table, context)));
  const relations = await relationsOf(reads);
  const byName = new Map(reads.map((read, index) => [sourceKey(read), relations[index]]));
  const translation = query.translate({
    resolve: (table) => byName.get(sourceKey(sourceNameOf(table, context))),
    columns: context.columns?.map(({ name, type }) => ({
      name,
      type: typeof type === "string" ? type : formatType(athenaType(type)),
    })),
  });
  return { dialect: "athena", sql: translation.sql, columns: translation.columns.map(viewColumnOf), reads };
}

/** Each table becomes a WITH query with just the columns that Athena's `*` has. The declared columns apply by position. */
async function fromDuckDB(text: string, context: TextContext, around: Surroundings): Promise<Translated> {
  const reads: SourceName[] = [];
  const aliasOf = (index: number) => `$table${index + 1}`;
  const body = await confine(text, around.runSql, (table) => {
    const read = sourceNameOf(table, context);
    const known = reads.findIndex((other) => sourceKey(other) === sourceKey(read));
    return aliasOf(known >= 0 ? known : reads.push(read) - 1);
  });
  const tables = (await around.relationsOf(reads)).map((relation, index) => {
    const visible = relation.columns.filter((column) => !column.hidden).map((column) => name(column.name));
    return sql`${name(aliasOf(index))} AS NOT MATERIALIZED (SELECT ${join(visible)} FROM ${relation.sql})`;
  });
  const declared = [];
  for (const column of context.columns ?? []) declared.push({ name: column.name, type: await declaredType(column) });
  const casts = declared.map(
    (column) => sql`CAST(${name(column.name)} AS ${duckdbType(column.type)}) AS ${name(column.name)}`,
  );
  const named = join(declared.map((column) => name(column.name)));
  const opening = tables.length > 0 ? sql`WITH ${join(tables, ",\n")}\n` : sql``;
  // UNION refuses a query that has more columns than were declared, which an alias would let pass.
  const counted = sql`SELECT * FROM (${body}) UNION ALL SELECT ${join(declared.map(() => sql`NULL`))} WHERE false`;
  const query = sql`${opening}SELECT ${join(casts)} FROM (${counted}) AS "$view"(${named})`;
  return { dialect: "duckdb", sql: query, columns: declared.map(viewColumnOf), reads };
}

export async function declaredType({ type }: DeclaredViewColumn): Promise<Type> {
  return typeof type === "string" ? typeFromText(type) : athenaType(type);
}

function sourceNameOf(name: TableName, { defaultDatabase, defaultCatalog = CATALOG }: TextContext): SourceName {
  const { catalog = defaultCatalog, database = defaultDatabase, table } = name;
  if (catalog.toLowerCase() === CATALOG) return { database, table };
  throw new UnsupportedError(
    "missing-table",
    `It reads ${catalog}.${database}.${table}, which is outside ${CATALOG}; query it in Athena.`,
  );
}

function distinct(names: readonly SourceName[]): SourceName[] {
  return [...new Map(names.map((read) => [sourceKey(read), read])).values()];
}

/** `chain` has the views that are being translated, the outermost first. */
export function assertNoCircle(chain: readonly string[], next: string): void {
  if (chain.includes(next)) {
    const circle = [...chain.slice(chain.indexOf(next)), next].join(" > ");
    throw new UnsupportedError("untranslatable-sql", `It reads itself (${circle}); break the circle.`);
  }
}

export function tooDeep(): CatalogError {
  const message = `It stands on more than ${MOST_LEVELS} levels of views, which is the limit; merge some of them.`;
  return new UnsupportedError("untranslatable-sql", message);
}
