// How columns are read from Parquet files whose types a footer or a table format has given.
import { join, type Sql, sql } from "../../duckdb/sql.ts";
import { typeSql } from "../../duckdb/types.ts";
import { type Column, type ColumnType, containsType } from "../../model/columns.ts";
import {
  isScalar,
  listDepth,
  MOST_CHECKED_LISTS,
  needsFooter,
  readsPlainly,
  type StoredField,
  type StoredType,
  typesByName,
} from "../../model/parquet-types.ts";
import { planValue } from "./parquet-nested.ts";
import { int96Mended, inUtc } from "./parquet-scalars.ts";
import {
  type ColumnPlan,
  isAmbiguous,
  refused,
  type ScanContext,
  type ScanPlan,
  type ValuePlan,
} from "./parquet-values.ts";

/** A column that DuckDB is asked for as one plain type, so that filters skip row groups. It trusts the file to have it. */
interface TrustingPlan {
  readonly trusted: ColumnType;
  /** Stands in the branch, from where DuckDB hands a filter on it to the scan. */
  readonly inBranch?: (value: Sql) => Sql;
}

export function planKnown(
  columns: readonly Column[],
  fileTypes: readonly StoredField[],
  context: ScanContext,
): ScanPlan {
  const replaced: Sql[] = [];
  const plans = knownColumns(columns, fileTypes, context).map((plan, index): ColumnPlan => {
    const alias = sql`c${index}`;
    if (!("trusted" in plan)) return { alias, type: plan.type, value: plan.convert(alias) };
    if (plan.inBranch && !columns[index]?.hidden) replaced.push(sql`${plan.inBranch(alias)} AS ${alias}`);
    return { alias, type: typeSql(plan.trusted), value: alias };
  });
  return { plans, ...(replaced.length > 0 && { scanned: sql`* REPLACE (${join(replaced)})` }) };
}

export function knownColumns(
  columns: readonly Column[],
  fileTypes: readonly StoredField[],
  context: ScanContext,
): (TrustingPlan | ValuePlan)[] {
  const typeOf = typesByName(fileTypes);
  return columns.map(({ name: path, type }) => {
    const stored = typeOf(path) ?? type;
    const place = { ...context, path, depth: 0 };
    const tooDeep = listDepth(type) > MOST_CHECKED_LISTS;
    const isPlain = readsPlainly(type, stored, context.bytesAsText) && !needsFooter(type, stored);
    if (isPlain && (tooDeep || !containsType(type, isAmbiguous))) {
      return { trusted: type, ...(type.kind === "decimal" && context.mayChange && { inBranch: filteredAfterCast }) };
    }
    return tooDeep ? refused(type, stored, place) : (asTimestamp(type, stored) ?? planValue(type, stored, place));
  });
}

/** The ways other than its own in which a timestamp is commonly stored. */
function asTimestamp(column: ColumnType, stored: StoredType): TrustingPlan | undefined {
  if (!isScalar(stored)) return undefined;
  if (column.kind === "timestamptz" && stored.int96) {
    return { trusted: { kind: "timestamp" }, inBranch: (value) => inUtc(int96Mended(value), column.kind) };
  }
  if (column.kind !== "timestamp") return undefined;
  if (stored.int96) return { trusted: column, inBranch: int96Mended };
  if (stored.kind !== "timestamptz") return undefined;
  return { trusted: { kind: "timestamptz" }, inBranch: (value) => inUtc(value, "timestamp") };
}

/**
 * No UNION tells decimals apart by their scales, so a file may take another one unnoticed. DuckDB before 2.0 would
 * then round the constant of a filter on the bare column to that scale.
 */
const filteredAfterCast = (value: Sql) => sql`CASE WHEN version() < 'v2' THEN -(-${value}) ELSE ${value} END`;
