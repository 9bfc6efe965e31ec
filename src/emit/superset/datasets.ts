import { name, sql } from "../../duckdb/sql.ts";
import { typeSql } from "../../duckdb/types.ts";
import { groupBy } from "../../model/group-by.ts";
import { foldName, partitionsViewName } from "../../model/names.ts";
import type { StoredTable } from "../../model/snapshot.ts";
import type { EmitOptions } from "../options.ts";
import { PARTITION_TIME } from "../views/key-values.ts";
import { measureName } from "../views/partitions-view.ts";
import { viewColumns } from "../views/view-columns.ts";
import { type DatasetColumn, isTimeColumn, mainTimeColumn, type Timing } from "./time-column.ts";

export interface View {
  readonly schema: string;
  readonly view: string;
  readonly description: string | undefined;
  readonly columns: readonly DatasetColumn[];
  readonly mainTime: string | undefined;
  /** Whether listing a column's values is cheap, as it is where no data file is opened. */
  readonly listsValues: boolean;
}

export interface Dataset {
  readonly schema: string;
  readonly view: string;
  /** The dataset's YAML, less its ids. */
  readonly fields: Readonly<Record<string, unknown>>;
}

/** With templates on, Superset would run these as Jinja wherever they stand in a dataset's SQL. */
const TEMPLATE = /\{[{%#]/;

/** A table's view, and its `$partitions` view if it has keys. */
export function viewsOfTable(table: StoredTable, timing: Timing, options: EmitOptions): View[] {
  const { schema, view, definition } = table;
  const columns = viewColumns(table, options).map(({ name, type, comment }) => ({
    name,
    type: typeSql(type),
    comment,
  }));
  const mainTime = mainTimeColumn(columns, timing);
  const main = { schema, view, description: definition.comment, columns, mainTime, listsValues: false };
  if (definition.keys.length === 0) return [main];

  const keyNames = new Set(definition.keys.map((key) => key.name));
  const dataNames = new Set(definition.columns.map((column) => column.name));
  const keys = columns.filter(({ name }) => keyNames.has(name) || !dataNames.has(name));
  const measures = ["file_count", "total_bytes"].map((wanted) => ({ name: measureName(wanted, keys), type: "BIGINT" }));
  const partitions = {
    schema,
    view: partitionsViewName(view),
    description: `The partitions of ${schema}.${view}. Base dashboard filters on this dataset: it opens no data file.`,
    columns: [...keys, ...measures],
    mainTime: keys.findLast(isTimeColumn)?.name,
    listsValues: true,
  };
  return [main, partitions];
}

/** A dataset for each view, and the names of those that cannot have one. */
export function datasetsOf(views: readonly View[]): { datasets: Dataset[]; skipped: string[] } {
  const namesakes = groupBy(views, ({ view }) => foldName(view));
  const isSafe = ({ schema, view }: View) => !TEMPLATE.test(`${schema} ${view}`);
  return {
    datasets: views.filter(isSafe).map((view) => datasetOf(view, namesakes.get(foldName(view.view))?.length === 1)),
    skipped: views.filter((view) => !isSafe(view)).map(({ schema, view }) => `${schema}.${view}`),
  };
}

function datasetOf({ schema, view, description, columns, mainTime, listsValues }: View, alone: boolean): Dataset {
  // Superset on SQLite allows a dataset name once, and its DuckDB driver splits a schema's name at dots and quotes.
  const source =
    alone && !/[."]/.test(schema)
      ? { table_name: view, schema, sql: null }
      : { table_name: `${schema}.${view}`, schema: null, sql: sql`SELECT * FROM ${name(schema, view)}` };
  return {
    schema,
    view,
    fields: {
      ...source,
      description: description ?? null,
      main_dttm_col: mainTime ?? null,
      filter_select_enabled: listsValues,
      metrics: [{ metric_name: "count", verbose_name: "COUNT(*)", metric_type: "count", expression: "COUNT(*)" }],
      columns: columns.map((column) => ({
        column_name: column.name,
        verbose_name: column.name === PARTITION_TIME ? "Partition start" : null,
        type: supersetType(column.type),
        is_dttm: isTimeColumn(column),
        description: column.comment ?? null,
        groupby: true,
        filterable: true,
      })),
    },
  };
}

/** Superset tells a type by how its name starts, so it would take `INTEGER[]` for a number and `TINYINT` for none. */
function supersetType(type: string): string {
  if (type.endsWith("]")) return "ARRAY";
  if (type === "TINYINT") return "SMALLINT";
  // Superset stores a type's name in 32 characters, which a list of members would overrun.
  return /^(STRUCT|MAP|UNION|ENUM)\(/.exec(type)?.[1] ?? type;
}
