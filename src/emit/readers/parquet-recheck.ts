// A file whose footer the build has read may be overwritten with other types, which a plain read would cast without a
// word. So a second scan opens the same files and reads no row. It asks for each column as a UNION that takes only the
// types which the plain read gets right, and DuckDB raises as it opens a file with another. The query's filters and
// columns narrow both scans alike, and DuckDB keeps a file's size and footer from one for the other.
import { join, name, type Sql, sql, text } from "../../duckdb/sql.ts";
import { typeSql } from "../../duckdb/types.ts";
import type { Column, ColumnType } from "../../model/columns.ts";
import type { StoredField } from "../../model/parquet-types.ts";
import { knownColumns } from "./parquet-known.ts";
import type { Share } from "./parquet-schema.ts";
import { holdsStructs, spareField } from "./parquet-shapes.ts";
import { lossyMember } from "./parquet-strict.ts";
import type { ColumnPlan, ScanContext, ScanPlan } from "./parquet-values.ts";

const ADVICE = text(" has another type in some file than it had at the build, so rebuild the catalog");

export function planRecheck(
  columns: readonly Column[],
  fileTypes: readonly StoredField[],
  context: ScanContext,
): ScanPlan {
  const plans = knownColumns(columns, fileTypes, context).map((plan, index): ColumnPlan => {
    const { name: path, type, hidden } = columns[index] as Column;
    // DuckDB's error shows the UNION, and so the names of its members.
    const notice = `column ${path}${context.share(ADVICE)}`;
    // The other columns check themselves, and any type can be read as text.
    const asked = "trusted" in plan && !hidden ? strictly(plan.trusted, notice, context.share) : sql`TEXT`;
    return { alias: `c${index}`, type: asked, value: sql`c${index}::TEXT::${typeSql(type)}` };
  });
  // A filter on a column that the file lacks ends its scan before any row group. No row passes should a file have it.
  const where = sql`absent IS NOT NULL AND file_row_number < 0`;
  const spare = { alias: "absent", type: sql`BOOL` };
  return { plans, spare, scanned: sql`*, file_row_number`, layers: [{ select: sql`*`, where }] };
}

function strictly(type: ColumnType, notice: string, share: Share): Sql {
  const inner = (part: ColumnType) => strictly(part, notice, share);
  const only = (member: Sql, ...more: Sql[]) => sql`UNION(${join([sql`${name(notice)} ${member}`, ...more])})`;
  switch (type.kind) {
    case "array": {
      const list = sql`${inner(type.element)}[]`;
      return holdsStructs(type) ? list : only(list);
    }
    case "map":
      return only(sql`MAP(${inner(type.key)}, ${inner(type.value)})`);
    case "struct": {
      const fields = type.fields.map((field) => sql`${name(field.name)} ${inner(field.type)}`);
      // Text could be parsed into the struct, but not into this field.
      return sql`STRUCT(${join(fields)}, ${name(spareField(type.fields))} ${only(sql`BIT`)})`;
    }
    default:
      return only(typeSql(type), ...lossyMember(type, notice, share));
  }
}
