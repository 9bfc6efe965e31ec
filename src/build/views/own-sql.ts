// Makes the views and macros that the files of `--sql` define.

import { TranslationError } from "../../dialect/index.ts";
import { sql, verbatim } from "../../duckdb/sql.ts";
import { macroStatement, typedQuery } from "../../emit/views/sql-views.ts";
import { CatalogError } from "../../model/errors.ts";
import { nameKey } from "../../model/names.ts";
import type { CatalogView, NamedView, SourceName, ViewColumn } from "../../model/views.ts";
import { mentionsIn } from "./duckdb-text.ts";
import { partitionedTableOf, viewColumnOf } from "./relations.ts";
import { RejectedSql, type Sandbox } from "./sandbox.ts";
import { declaredType } from "./translate-view.ts";
import { type Finish, isTable, type Made, type ViewInputs } from "./view-inputs.ts";

interface Surroundings {
  readonly inputs: ViewInputs;
  readonly sandbox: Sandbox;
  readonly finish: Finish;
}

/** The user's own DuckDB SQL stays as it is written. Its names are DuckDB's, and a bare one is in its own schema. */
export async function fromOwnSql(
  named: NamedView,
  text: string,
  { inputs, sandbox, finish }: Surroundings,
): Promise<Made> {
  const { schema, definition } = named;
  const query = definition.macro?.kind === "macro" ? `SELECT ${text}` : text;
  const reads = new Map<string, SourceName>();
  let [level, readsRows] = [1, false];
  for (const { database, table, isCall } of await mentionsIn(query, sandbox.runSql)) {
    const base = partitionedTableOf({ database: schema, table })?.table ?? table;
    const [found] = (database ? [database] : [schema, "main"]).flatMap((within) => inputs.named(within, base) ?? []);
    if (!found || (isCall && !isTable(found) && !found.definition.macro)) continue;
    reads.set(nameKey(found.schema, found.view), { database: found.definition.database, table: found.definition.name });
    if (isTable(found)) {
      sandbox.addTable(found, true);
      readsRows = true;
      continue;
    }
    const { made, level: below } = await finish(found);
    if (made.kind === "view") sandbox.addView(made, made.columns);
    level = Math.max(level, below + 1);
    readsRows ||= made.kind === "view" || made.readsRows === true;
  }

  const made = { dialect: "duckdb", sql: text, reads: [...reads.values()], level } as const;
  if (!definition.macro) {
    const columns = await asDeclared(await sandbox.describe(schema, verbatim(text)), definition);
    await sandbox.run(schema, sql`DESCRIBE ${typedQuery({ sql: text, columns })}`);
    return { ...made, columns };
  }
  const macro: CatalogView = { ...named, ...made, kind: definition.macro.kind, columns: [] };
  // As it is written, DuckDB checks its body. As it is stored, it must at least parse.
  await sandbox.run(schema, macroStatement(macro));
  await sandbox.run(schema, macroStatement({ ...macro, readsRows }));
  return { ...made, columns: [], readsRows };
}

export const withComment = (column: ViewColumn, comment: string | undefined) =>
  comment ? { ...column, comment } : column;

/** A file that stands in for one of Glue's views gives that view's columns first, in their order and with their types. */
export async function asDeclared(
  own: readonly ViewColumn[],
  { columns = [] }: NamedView["definition"],
): Promise<ViewColumn[]> {
  const rest = new Map(own.map((column) => [nameKey(column.name), column]));
  const first: ViewColumn[] = [];
  for (const declared of columns) {
    const found = rest.get(nameKey(declared.name));
    if (!found) {
      const message = `It stands in for a view with the column ${declared.name}, which it lacks; add it.`;
      throw new CatalogError("invalid-column", message);
    }
    rest.delete(nameKey(declared.name));
    // The view may have been skipped for this very type.
    const type = await declaredType(declared).catch(() => undefined);
    first.push(withComment(type ? viewColumnOf({ name: declared.name, type }) : found, declared.comment));
  }
  return [...first, ...rest.values()];
}

/** A fault in the user's own SQL is a failure, and names the file and the line. */
export function inFile({ path, line }: { path: string; line: number }, cause: CatalogError): CatalogError {
  const within = (cause instanceof TranslationError || cause instanceof RejectedSql ? cause.line : undefined) ?? 1;
  const reason = cause instanceof TranslationError ? cause.reason : cause.message;
  return new CatalogError(cause.code, `${path}, line ${line + within - 1}: ${reason}`, { cause });
}
