import { name, sql } from "../../duckdb/sql.ts";
import { typeSql } from "../../duckdb/types.ts";
import type { Column } from "../../model/columns.ts";
import { groupBy } from "../../model/group-by.ts";
import { foldName, partitionsViewName } from "../../model/names.ts";
import type { StoredTable } from "../../model/snapshot.ts";
import type { EmitOptions } from "../options.ts";
import { PARTITION_TIME } from "../views/key-values.ts";
import { measureName } from "../views/partitions-view.ts";
import { hasPartitionTime, viewColumns } from "../views/view-columns.ts";

interface View {
  readonly schema: string;
  readonly view: string;
  readonly description: string | undefined;
  readonly columns: readonly Column[];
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

/** A dataset for each table's view, and one for the `$partitions` view of each that has keys. */
export function datasetsOf(catalog: { tables: readonly StoredTable[]; options: EmitOptions }): {
  datasets: Dataset[];
  skipped: string[];
} {
  const views = catalog.tables.flatMap((table): View[] => {
    const { schema, view, definition } = table;
    const columns = viewColumns(table, catalog.options);
    const main = { schema, view, description: definition.comment, columns, listsValues: false };
    if (definition.keys.length === 0) return [main];
    const keys = columns.slice(-definition.keys.length - (hasPartitionTime(table, catalog.options) ? 1 : 0));
    const measures = ["file_count", "total_bytes"].map(
      (measure): Column => ({ name: measureName(measure, keys), type: { kind: "bigint" } }),
    );
    const description = `The partitions of ${schema}.${view}. Base dashboard filters on this dataset: it opens no data file.`;
    return [
      main,
      { schema, view: partitionsViewName(view), description, columns: [...keys, ...measures], listsValues: true },
    ];
  });

  const namesakes = groupBy(views, ({ view }) => foldName(view));
  const isSafe = ({ schema, view }: View) => !TEMPLATE.test(`${schema} ${view}`);
  return {
    datasets: views.filter(isSafe).map((view) => datasetOf(view, namesakes.get(foldName(view.view))?.length === 1)),
    skipped: views.filter((view) => !isSafe(view)).map(({ schema, view }) => `${schema}.${view}`),
  };
}

function datasetOf({ schema, view, description, columns, listsValues }: View, alone: boolean): Dataset {
  // Superset on SQLite allows a dataset name once, and its DuckDB driver splits a schema's name at dots and quotes.
  const source =
    alone && !/[."]/.test(schema)
      ? { table_name: view, schema, sql: null }
      : { table_name: `${schema}.${view}`, schema: null, sql: sql`SELECT * FROM ${name(schema, view)}` };
  // Text is never temporal, even where it spells a date: Superset would compare it as text with a timestamp.
  const times = columns.filter(({ type }) => type.kind === "date" || type.kind.startsWith("timestamp"));
  return {
    schema,
    view,
    fields: {
      ...source,
      description: description ?? null,
      main_dttm_col: (times.find((column) => column.name === PARTITION_TIME) ?? times[0])?.name ?? null,
      filter_select_enabled: listsValues,
      metrics: [{ metric_name: "count", verbose_name: "COUNT(*)", metric_type: "count", expression: "COUNT(*)" }],
      columns: columns.map((column) => ({
        column_name: column.name,
        type: supersetType(column),
        is_dttm: times.includes(column),
        description: column.comment ?? null,
        groupby: true,
        filterable: true,
      })),
    },
  };
}

/** Superset tells a type by how its name starts, so it would take `INTEGER[]` for a number and `TINYINT` for none. */
function supersetType({ type }: Column): string {
  if (type.kind === "tinyint") return "SMALLINT";
  return type.kind === "array" || type.kind === "map" || type.kind === "struct"
    ? type.kind.toUpperCase()
    : typeSql(type);
}
