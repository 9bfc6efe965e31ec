import type { Table, ViewRepresentation } from "@aws-sdk/client-glue";
import { type CatalogError, UnsupportedError } from "../../../model/errors.ts";
import { parseHiveType } from "../../../model/hive-types.ts";
import { isObject } from "../../../model/json.ts";
import { problemOf } from "../../../model/problem.ts";
import {
  type DeclaredViewColumn,
  type Dialect,
  IsViewError,
  type ViewDefinition,
  type ViewText,
} from "../../../model/views.ts";
import type { SourceEntry } from "../source.ts";

/** Athena keeps a view as JSON, in base64, inside this comment. */
const ENCODED = /^\s*\/\* Presto View: ([^*]*) \*\/\s*$/;
/** What it puts where other engines put the expanded text. */
const STUB = /^\s*\/\* Presto View \*\/\s*$/;

/** Glue's names for the dialects that we read, the preferred one first. */
const DIALECTS: Readonly<Record<string, Dialect>> = { DUCKDB: "duckdb", ATHENA: "athena" };

type Content = Omit<ViewDefinition, "database" | "name">;

/** The view that a record describes, if it is one whose SQL we read. Other engines' views are left to `kindOf`. */
export function viewOf(record: Table, names: { database: string; name: string }): ViewDefinition | undefined {
  if (record.IsMaterializedView || record.Parameters?.metadata_location || record.FederatedTable) return undefined;
  const representations = record.ViewDefinition?.Representations ?? [];
  const content =
    representations.length > 0
      ? multiDialect(record, representations, names.database)
      : decoded(record.ViewOriginalText, names.database);
  if (!content) return undefined;

  // Athena gives every view the comment "Presto View".
  const comment = [content.comment, record.Description, record.Parameters?.comment].find(
    (text) => text && text !== "Presto View",
  );
  const comments = new Map(record.StorageDescriptor?.Columns?.map(({ Name, Comment }) => [Name, Comment]));
  const columns = content.columns?.map((column) => {
    const comment = comments.get(column.name);
    return comment ? { ...column, comment } : column;
  });
  const { comment: _, ...rest } = content;
  return { ...names, ...(comment && { comment }), ...rest, columns };
}

/** The entry for a record or database that did not give a table. */
export function entryInsteadOfTable(subject: { database: string; name?: string }, error: unknown): SourceEntry {
  if (error instanceof IsViewError) return { kind: "view", definition: error.definition };
  return { kind: "problem", problem: problemOf(subject, error) };
}

function decoded(text: string | undefined, database: string): Content | undefined {
  const base64 = ENCODED.exec(text ?? "")?.[1];
  if (base64 === undefined) return undefined;
  let view: unknown;
  try {
    view = JSON.parse(Buffer.from(base64, "base64").toString());
  } catch (cause) {
    throw damaged(cause);
  }
  if (!isObject(view) || typeof view.originalSql !== "string" || !Array.isArray(view.columns)) throw damaged();
  const columns = view.columns.map((column: unknown): DeclaredViewColumn => {
    if (!isObject(column) || typeof column.name !== "string" || typeof column.type !== "string") throw damaged();
    return { name: column.name, type: column.type };
  });
  const given = (value: unknown) => (typeof value === "string" && value !== "" ? value : undefined);
  return {
    texts: [{ dialect: "athena", sql: view.originalSql }],
    defaultDatabase: given(view.schema) ?? database,
    ...(given(view.catalog) && { defaultCatalog: given(view.catalog) }),
    comment: given(view.comment),
    columns,
  };
}

function multiDialect(record: Table, representations: readonly ViewRepresentation[], database: string): Content {
  const texts = Object.entries(DIALECTS).flatMap(([name, dialect]): ViewText[] => {
    const found = representations.find(({ Dialect, IsStale }) => Dialect === name && !IsStale);
    // Engines run the expanded text, whose names are whole.
    const sql = [found?.ViewExpandedText, found?.ViewOriginalText].find((text) => text && !STUB.test(text));
    return sql ? (decoded(sql, database)?.texts.slice() ?? [{ dialect, sql }]) : [];
  });
  if (texts.length === 0) {
    const dialects = representations.map(({ Dialect, IsStale }) => `${Dialect}${IsStale ? " (stale)" : ""}`);
    throw new UnsupportedError(
      "view",
      `it is a view whose SQL is only for ${dialects.join(" and ")}; add Athena's dialect to it, or define it in a file for --sql.`,
    );
  }
  const declared = record.StorageDescriptor?.Columns ?? [];
  if (declared.length === 0) {
    throw new UnsupportedError("no-columns", "it is a view that declares no columns; create it again.");
  }
  const columns = declared.map(({ Name = "", Type = "" }) => ({ name: Name, type: parseHiveType(Type) }));
  return { texts, defaultDatabase: database, columns };
}

function damaged(cause?: unknown): CatalogError {
  const message = "it is an Athena view whose stored text is damaged; create it again in Athena.";
  return new UnsupportedError("view", message, { cause });
}
