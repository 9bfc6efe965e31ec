import { name, prose, type Sql, sql } from "../../duckdb/sql.ts";
import { CatalogError } from "../../model/errors.ts";
import { unmirroredPartitions } from "../../model/mirror.ts";
import { scanMacroName } from "../../model/names.ts";
import { type CatalogTable, countFiles } from "../../model/snapshot.ts";
import type { EmitOptions } from "../options.ts";
import { bucketColumns } from "./buckets.ts";
import { lengthInFiles } from "./deleted-rows.ts";
import { partitionsView } from "./partitions-view.ts";
import { FILES_WORTH_A_COPY, scanningMacro, selectingMacro, withoutBuckets } from "./table-macro.ts";
import { planTable } from "./table-query.ts";
import { hasColumn, PATH, viewColumns } from "./view-columns.ts";

/** The schema, views and macros of one table. */
export function tableStatements(table: CatalogTable, options: EmitOptions): Sql[] {
  try {
    return statementsOf(table, options);
  } catch (cause) {
    if (!(cause instanceof RangeError && cause.message === "Invalid string length")) throw cause;
    const files = countFiles(table.partitions).toLocaleString("en-US");
    const message = `The names of its ${files} files take over 500 MB, the most that one statement holds; compact the files, or split the table.`;
    throw new CatalogError("too-large", message, { cause });
  }
}

function statementsOf(table: CatalogTable, options: EmitOptions): Sql[] {
  const target = name(table.schema, table.view);
  const plan = planTable(table, options, !hasColumn(table, PATH), bucketColumns(table.definition));
  const large = lengthInFiles(unmirroredPartitions(table)) >= FILES_WORTH_A_COPY;
  const source = large ? scanMacroName(table.view) : table.view;
  const { comment } = table.definition;
  const selected = plan.withPath ? sql`* EXCLUDE (${name(PATH)})` : sql`*`;
  return [
    sql`CREATE SCHEMA IF NOT EXISTS ${name(table.schema)}`,
    // CREATE VIEW binds at once, which over the real macro would need httpfs.
    sql`CREATE OR REPLACE MACRO ${name(table.schema, source)}() AS TABLE ${withoutBuckets(plan.empty, plan)}`,
    sql`CREATE OR REPLACE VIEW ${target} AS SELECT ${selected} FROM ${name(source)}()`,
    ...(comment ? [sql`COMMENT ON VIEW ${target} IS ${prose(comment)}`] : []),
    ...viewColumns(table, options).flatMap((column) =>
      column.comment ? [sql`COMMENT ON COLUMN ${target}.${name(column.name)} IS ${prose(column.comment)}`] : [],
    ),
    partitionsView(table, options),
    ...(large ? [sql`CREATE OR REPLACE MACRO ${name(table.schema, source)}${scanningMacro(plan)}`] : []),
    sql`CREATE OR REPLACE MACRO ${target}${selectingMacro(table, plan)}`,
  ];
}
