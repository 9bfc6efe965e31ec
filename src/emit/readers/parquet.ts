import { join, type Sql, sql } from "../../duckdb/sql.ts";
import type { Column, ColumnType } from "../../model/columns.ts";
import { hasBinary, type ParquetFormat } from "../../model/parquet-types.ts";
import { planKnown } from "./parquet-known.ts";
import { planRecheck } from "./parquet-recheck.ts";
import { type SchemaEntry, schemaWriter } from "./parquet-schema.ts";
import { planUnknown } from "./parquet-unknown.ts";
import type { ScanContext, ScanPlan } from "./parquet-values.ts";
import type { Reader } from "./reader.ts";

/** Each member of a UNION takes some 10 µs to bind, in each branch. A table with more scalars than this gets few. */
const MOST_SCALARS_IN_FULL = 32;

/** What the files of a table format need. */
interface TableFileOptions {
  /** For each column, the field id that finds it in place of its name. */
  readonly ids?: readonly (number | undefined)[] | undefined;
  /** Samples of the files have the columns' types. */
  readonly sampled?: boolean | undefined;
}

/**
 * Matches columns and struct fields by name in any case, and gives NULL for those that a file lacks. A value of another
 * type than its column's is converted where that changes nothing, and is otherwise an error.
 */
export function parquetReader(
  format: ParquetFormat,
  columns: readonly Column[],
  { ids, sampled }: TableFileOptions = {},
): Reader {
  const { share, write } = schemaWriter(JSON.stringify(columns));
  const scalars = columns.reduce((count, { type, hidden }) => count + (hidden ? 0 : countScalars(type)), 0);
  // Old writers do not mark strings as UTF-8, and DuckDB would then escape their bytes.
  const bytesAsText = !hasBinary(columns);
  const few = !format.fileTypes && scalars > MOST_SCALARS_IN_FULL;
  const { plans, spare, ...parts } = planScan(format, columns, { bytesAsText, few, share, strict: sampled });

  const entries = new Map<string, SchemaEntry>();
  for (const [index, plan] of plans.entries()) {
    const { name, hidden } = columns[index] as Column;
    if (!hidden) entries.set(String(ids?.[index] ?? name), plan);
  }
  if (spare || entries.size === 0) {
    let key = ids ? "-1" : "none";
    while (entries.has(key)) key += "_";
    entries.set(key, spare ?? { alias: "none", type: sql`BOOLEAN` });
  }
  // A strict UNION takes no text, not even a NULL.
  const isStrict = sampled || format.recheck === "types";
  const schema = write(entries, ids ? sql`INT` : sql`TEXT`, isStrict ? sql`"NULL"` : sql`TEXT`);

  const options = [sql`filename = true, hive_partitioning = false`];
  if (bytesAsText) options.push(sql`binary_as_string = true`);
  // Statistics leave NaN out, so DuckDB would skip a row group whose NaN passes the filter.
  if (format.fileTypes) options.push(sql`can_have_nan = true`);
  return {
    ...parts,
    scan: (files, rows): Sql => sql`read_parquet(${files},
        schema = ${schema},
        ${join(options)}${rows ? sql`, explicit_cardinality = ${rows}` : sql``})`,
    columns: plans.map((plan) => plan.value),
  };
}

function planScan(format: ParquetFormat, columns: readonly Column[], context: ScanContext): ScanPlan {
  const { fileTypes, recheck } = format;
  if (!fileTypes) return planUnknown(columns, context);
  const plan = recheck === "types" ? planRecheck : planKnown;
  return plan(columns, fileTypes, { ...context, mayChange: recheck !== undefined });
}

function countScalars(type: ColumnType): number {
  if (type.kind === "array") return countScalars(type.element);
  if (type.kind === "map") return countScalars(type.key) + countScalars(type.value);
  return type.kind === "struct" ? type.fields.reduce((count, field) => count + countScalars(field.type), 0) : 1;
}
