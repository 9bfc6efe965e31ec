// How columns are read from Parquet files whose types nobody has looked at.
import { join, name, type Sql, sql, text, verbatim } from "../../duckdb/sql.ts";
import { typeSql } from "../../duckdb/types.ts";
import { type Column, containsType, isText } from "../../model/columns.ts";
import { describeType } from "../../model/hive-types.ts";
import { isScalar, listDepth, MOST_CHECKED_LISTS } from "../../model/parquet-types.ts";
import { type Place, plainly, planValue } from "./parquet-values.ts";
import type { Layer } from "./reader.ts";

const IN_UTC = sql`ends_with(current_setting('TimeZone'), 'UTC')`;

/** A column's name and type in the scan's `schema`, and its value above the layers. */
export interface ColumnPlan {
  readonly alias: string;
  readonly type: Sql;
  readonly value: Sql;
}

export interface ScanContext extends Pick<Place, "bytesAsText" | "unionOf" | "share"> {
  /** The UNION for text, as a type that can be cast to. */
  readonly textUnion: Sql;
}

/**
 * The checks are long, and each query parses them, so all scalar columns of one type share one `COLUMNS` expression.
 * Such a column is called `t<number of its type> <name>`, and its value `v` and then the same.
 */
export function planUnknown(
  columns: readonly Column[],
  context: ScanContext,
): { plans: ColumnPlan[]; layers: Layer[] } {
  const { bytesAsText, textUnion, share } = context;
  const scalarTypes = new Map<string, number>();
  const casts = new Set<Sql>();
  const checks = new Set<Sql>();

  const plans = columns.map(({ name: path, type, hidden }, index): ColumnPlan => {
    if (hidden || listDepth(type) > MOST_CHECKED_LISTS) {
      return { alias: `c${index}`, type: plainly(type).type, value: sql`c${index}` };
    }
    // Only a zoned timestamp's text depends on the session, so one in UTC reads text plainly. That is faster, and
    // takes the JSON annotation too, which no UNION does.
    const plainInUtc = bytesAsText && !containsType(type, (inner) => !isText(inner));
    const place = { ...context, path, depth: 0, unionOf: plainInUtc ? () => textUnion : context.unionOf };
    const plan = planValue(type, undefined, place);

    let alias = `c${index}`;
    let value = plan.convert(verbatim(plainInUtc ? `u${alias}` : alias));
    if (isScalar(type)) {
      const described = describeType(type);
      if (!scalarTypes.has(described)) scalarTypes.set(described, scalarTypes.size);
      const start = `t${scalarTypes.get(described)} `;
      const checked = plainInUtc ? `u${start}` : start;
      const each = sql`COLUMNS(${text(`^${checked}`)})`;
      const pathSql = sql`substr(alias(${each}), ${checked.length + 1})`;
      if (plainInUtc) casts.add(sql`COLUMNS(${text(`^${start}`)})::${plan.type} AS "u\\0"`);
      checks.add(sql`${planValue(type, undefined, { ...place, pathSql }).convert(each)} AS "v\\0"`);
      alias = start + path;
      value = name(`v${checked}${path}`);
    } else if (plainInUtc) casts.add(sql`c${index}::${plan.type} AS uc${index}`);

    if (!plainInUtc) return { alias, type: plan.type, value };
    const either = share(sql`CASE WHEN ${IN_UTC} THEN 'VARCHAR' ELSE ${text(textUnion)} END`);
    return {
      alias,
      type: verbatim(plan.type.replaceAll(textUnion, either)),
      value: sql`CASE WHEN ${IN_UTC} THEN ${name(alias)}::${typeSql(type)} ELSE ${value} END`,
    };
  });

  const added = [casts, checks].filter(({ size }) => size > 0);
  return { plans, layers: added.map((selected) => ({ select: sql`*, ${join([...selected], ",\n    ")}` })) };
}
