// How columns are read from Parquet files whose types nobody has looked at.
import { join, name, type Sql, sql, text } from "../../duckdb/sql.ts";
import { type Column, isText } from "../../model/columns.ts";
import { groupBy } from "../../model/group-by.ts";
import { describeType } from "../../model/hive-types.ts";
import { isScalar, listDepth, MOST_CHECKED_LISTS } from "../../model/parquet-types.ts";
import { planValue } from "./parquet-nested.ts";
import { memberName, unionOf } from "./parquet-scalars.ts";
import type { SchemaEntry } from "./parquet-schema.ts";
import { type ColumnPlan, failing, inUtcOr, type ScanContext, type ScanPlan } from "./parquet-values.ts";

const TOO_DEEP = text(
  ` nests arrays or maps over ${MOST_CHECKED_LISTS} deep, so it is read only where a build has seen the file's footer; build with --analyze and the right to read objects, and without --fresh.`,
);

/**
 * The checks are long, and each query parses them, so all scalar columns of one type share one `COLUMNS` expression.
 * The scan calls such a column `<number of its type> <name>`, and its value is `v` and then the same.
 */
export function planUnknown(columns: readonly Column[], context: ScanContext): ScanPlan {
  const { bytesAsText, share } = context;
  const scalars = context.strict ? [] : columns.filter(({ type, hidden }) => !hidden && isScalar(type));
  const shared = new Map<Column, ColumnPlan>();
  const checks: Sql[] = [];
  let spare: SchemaEntry | undefined;

  for (const alike of groupBy(scalars, ({ type }) => (isText(type) ? "string" : describeType(type))).values()) {
    const { type, name: first } = alike[0] as Column;
    const plainInUtc = bytesAsText && isText(type);
    if (!isScalar(type) || (alike.length === 1 && !plainInUtc)) continue;
    const start = `${checks.length} `;
    const each = sql`COLUMNS(${text(`^${start}`)})`;
    const place = { ...context, path: first, pathSql: sql`alias(${each})[${start.length + 1}:]`, depth: 0 };
    checks.push(sql`${planValue(isText(type) ? { kind: "string" } : type, undefined, place).convert(each)} AS "v\\0"`);

    let entryOf = (path: string): SchemaEntry => ({ alias: start + path, type: unionOf(type, context, path) });
    if (plainInUtc) {
      // In UTC the scan gives text plainly, under the value's own name. That is faster, and takes the JSON annotation
      // too, which no UNION does. `COLUMNS` must still find a column, and so gets a spare one.
      const prefix = share(inUtcOr(sql`'v'`, sql`''`));
      const either = share(inUtcOr(sql`'TEXT'`, text(unionOf(type, context))));
      entryOf = (path) => ({ alias: prefix + start + path, type: either });
      spare = { alias: start, type: sql`UNION(${memberName("varchar")} TEXT, ${memberName("integer")} INT)` };
    }
    for (const column of alike) shared.set(column, { ...entryOf(column.name), value: name(`v${start}${column.name}`) });
  }

  const plans = columns.map((column, index) => shared.get(column) ?? planAlone(column, sql`c${index}`, context));
  if (checks.length === 0) return { plans, spare };

  // A UNION is slow to hand from one SELECT to the next, so the other columns are checked in the same layer.
  const layered = plans.map((plan, index) => {
    const column = columns[index] as Column;
    if (shared.has(column) || column.hidden) return plan;
    checks.push(sql`${plan.value} AS v${index}`);
    return { ...plan, value: sql`v${index}` };
  });
  return { plans: layered, spare, layers: [{ select: sql`*, ${join(checks, ",\n    ")}` }] };
}

function planAlone({ name: path, type, hidden }: Column, alias: Sql, context: ScanContext): ColumnPlan {
  if (hidden) return { alias, type: sql`TEXT`, value: alias };
  const plan =
    listDepth(type) > MOST_CHECKED_LISTS
      ? failing(type, sql`error(concat(filename, ${text(`: column ${path}`)}, ${TOO_DEEP}))`)
      : planValue(type, undefined, { ...context, path, depth: 0 });
  return { alias, type: plan.type, value: plan.convert(alias) };
}
