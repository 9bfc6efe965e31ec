// Views that are defined by SQL: Glue's, and the views and macros in the files of `--sql`.

import type { ColumnType } from "./columns.ts";
import { UnsupportedError } from "./errors.ts";
import type { TableName } from "./names.ts";

export type Dialect = "athena" | "duckdb";

/** The kinds of DuckDB object that SQL can define. Glue has only views. */
export type ViewKind = "view" | "macro" | "table macro";

export interface ViewText {
  readonly dialect: Dialect;
  /** A query, or a macro's body. */
  readonly sql: string;
}

export interface DeclaredViewColumn {
  readonly name: string;
  /** Text is Athena's spelling, such as `array(varchar)`. */
  readonly type: string | ColumnType;
  readonly comment?: string;
}

/** A view as its source gives it. */
export interface ViewDefinition {
  readonly database: string;
  readonly name: string;
  readonly comment?: string;
  /** One for each dialect that we read, the preferred one first. */
  readonly texts: readonly ViewText[];
  /** Where the text's bare names are looked for. */
  readonly defaultDatabase: string;
  readonly defaultCatalog?: string;
  /** As Glue declares them. A file has them where it stands in for one of Glue's views. */
  readonly columns?: readonly DeclaredViewColumn[];
  /** Set for the user's own SQL: its path below the folder, and the line on which its text starts. */
  readonly file?: { readonly path: string; readonly line: number };
  /** `parameters` is the text between the brackets. */
  readonly macro?: { readonly kind: Exclude<ViewKind, "view">; readonly parameters: string };
}

/** A definition under its DuckDB name. */
export interface NamedView extends TableName {
  readonly definition: ViewDefinition;
  /** The view failed, and this is its last good definition. */
  readonly stale?: boolean;
}

/** A table or view by its name in Athena. The table may be `t$partitions`. */
export interface SourceName {
  readonly database: string;
  readonly table: string;
}

export interface ViewColumn {
  readonly name: string;
  /** As DuckDB spells it. */
  readonly type: string;
  /** As Athena spells it. Absent where Athena has no such type. */
  readonly athenaType?: string;
  /** The time zone that Athena gives all its values. */
  readonly zone?: string;
  /** Athena holds its JSON with each object's keys in order, and DuckDB does not. */
  readonly sortedJson?: boolean;
  /** Its value follows from partition keys alone. */
  readonly partitionKey?: boolean;
  readonly comment?: string;
}

/** A view or macro in DuckDB's SQL, over the catalog's other objects. */
export interface CatalogView extends NamedView {
  readonly kind: ViewKind;
  /** Of the text that it was made from. */
  readonly dialect: Dialect;
  readonly sql: string;
  /** Empty for a macro. */
  readonly columns: readonly ViewColumn[];
  readonly reads: readonly SourceName[];
  /** Set for a macro that reads a table or view, itself or through another macro. */
  readonly readsRows?: boolean;
  /** A digest of the columns of all that it reads. While that and its definition stay, so does its SQL. */
  readonly inputs?: string;
}

/** A view without its SQL, for reports. */
export interface ViewSummary extends TableName, SourceName {
  readonly kind: ViewKind;
  readonly dialect: Dialect;
  /** Below the folder of `--sql`. */
  readonly file?: string;
  readonly stale: boolean;
}

export function summariseView({ schema, view, definition, kind, dialect, stale = false }: CatalogView): ViewSummary {
  const { database, name: table, file } = definition;
  return { schema, view, database, table, kind, dialect, ...(file && { file: file.path }), stale };
}

/** For a view that stands on this one. */
export function notBuilt({ schema, view }: TableName): UnsupportedError {
  return new UnsupportedError("missing-table", `It reads ${schema}.${view}, which was not built; mend that first.`);
}

/** Thrown where a table was expected. Callers that can read views catch it. */
export class IsViewError extends UnsupportedError {
  readonly definition: ViewDefinition;

  constructor(definition: ViewDefinition) {
    const where = `${definition.database}.${definition.name}`;
    super("view", `${where} is a view; query it with --dialect athena, or in a built catalog.`);
    this.definition = definition;
  }
}
