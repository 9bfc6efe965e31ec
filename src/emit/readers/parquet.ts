import { castText, join, name, type Sql, sql, text, verbatim } from "../../duckdb/sql.ts";
import { typeSql } from "../../duckdb/types.ts";
import { type Column, type ColumnType, containsType, isText } from "../../model/columns.ts";
import {
  hasBinary,
  listDepth,
  MOST_CHECKED_LISTS,
  type ParquetFormat,
  typesByName,
} from "../../model/parquet-types.ts";
import { forThisVersion, membersOf } from "./parquet-scalars.ts";
import { IN_UTC, type Place, plainly, planValue } from "./parquet-values.ts";
import type { Reader } from "./reader.ts";

/** Each member of a UNION takes some 6 µs to bind, in each branch. A table with more scalars than this gets few. */
const MOST_SCALARS_IN_FULL = 32;

/** How one column is read. */
interface ColumnPlan {
  /** Its type in the scan's `schema`. */
  readonly type: Sql;
  readonly value: Sql;
  /** What `value` needs selected below it. */
  readonly below?: Sql;
}

/** What the files of a table format need. */
interface TableFileOptions {
  /** For each column, the field id that finds it in place of its name. */
  readonly ids?: readonly (number | undefined)[] | undefined;
  /** The scan gives `file_row_number` too. */
  readonly rowNumbers?: boolean | undefined;
}

/**
 * Matches columns and struct fields by name in any case, and gives NULL for those that a file lacks. A value of another
 * type than its column's is converted where that changes nothing, and is otherwise an error.
 */
export function parquetReader(
  { fileTypes }: ParquetFormat,
  columns: readonly Column[],
  { ids, rowNumbers }: TableFileOptions = {},
): Reader {
  const visible = columns.filter((column) => !column.hidden);
  // Old writers do not mark strings as UTF-8, and DuckDB would then escape their bytes.
  const bytesAsText = !hasBinary(columns);
  const few = visible.reduce((count, { type }) => count + countScalars(type), 0) > MOST_SCALARS_IN_FULL;
  const pieces = sharedPieces(JSON.stringify(visible));
  const storedType = fileTypes && typesByName(fileTypes);

  const unionOf: Place["unionOf"] = (type, path, known) => {
    const members = pieces.share(forThisVersion(membersOf(type, few && !known)));
    // Where no member fits, DuckDB's error shows the UNION, and so this one's name. No file has a BIT.
    return sql`UNION(${members}, ${name(`in column ${path}`)} BIT)`;
  };

  /** Only a zoned timestamp's text depends on the session, so one in UTC can read text columns plainly. */
  const planText = ({ type }: Column, alias: Sql, place: Place): ColumnPlan => {
    const union = sql`UNION(${membersOf({ kind: "string" }, few)})`;
    const plan = planValue(type, undefined, { ...place, unionOf: () => union });
    const either = pieces.share(sql`CASE WHEN ${IN_UTC} THEN 'VARCHAR' ELSE ${text(union)} END`);
    const asUnion = sql`${alias}_union`;
    return {
      type: verbatim(plan.type.replaceAll(union, either)),
      below: sql`${alias}::${plan.type} AS ${asUnion}`,
      value: sql`CASE WHEN ${IN_UTC} THEN ${alias}::${typeSql(type)} ELSE ${plan.convert(asUnion)} END`,
    };
  };

  const plans = columns.map((column, index): ColumnPlan => {
    const alias = sql`c${index}`;
    const place = { path: column.name, depth: 0, bytesAsText, unionOf };
    const unchecked = column.hidden || (!storedType && listDepth(column.type) > MOST_CHECKED_LISTS);
    const allText = !containsType(column.type, (type) => !isText(type));
    if (!unchecked && !storedType && allText && bytesAsText) return planText(column, alias, place);
    const stored = storedType && (storedType(column.name) ?? column.type);
    const plan = unchecked ? plainly(column.type) : planValue(column.type, stored, place);
    return { type: plan.type, value: plan.convert(alias) };
  });

  const entries = columns.flatMap((column, index) =>
    column.hidden
      ? []
      : [
          [
            String(ids?.[index] ?? column.name),
            { name: `c${index}`, type: (plans[index] as ColumnPlan).type },
          ] as const,
        ],
  );
  const schema = pieces.expand(
    castText(new Map(entries.length > 0 ? entries : [[ids ? "-1" : "none", { name: "none", type: sql`BOOLEAN` }]])),
  );
  const below = plans.flatMap((plan) => plan.below ?? []);
  return {
    scan: (files, rows) => sql`read_parquet(${files},
        schema = ${schema}::MAP(${ids ? sql`INTEGER` : sql`VARCHAR`}, STRUCT(name VARCHAR, type VARCHAR, default_value VARCHAR)),
        filename = true, hive_partitioning = false${bytesAsText ? sql`, binary_as_string = true` : sql``}${
          rows ? sql`, explicit_cardinality = ${rows}` : sql``
        }${rowNumbers ? sql`, file_row_number = true` : sql``})`,
    layers: below.length > 0 ? [{ select: sql`*, ${join(below)}` }] : [],
    columns: plans.map((plan) => plan.value),
  };
}

/** Long parts of a text that it repeats, each written once. `names` holds whatever else the text may contain. */
function sharedPieces(names: string) {
  let sign = "#";
  while (names.includes(sign)) sign += "~";
  const markers = new Map<Sql, Sql>();
  return {
    /** What stands in the text for the value of this expression. */
    share(piece: Sql): Sql {
      if (!markers.has(piece)) markers.set(piece, verbatim(`${sign}${markers.size};`));
      return markers.get(piece) as Sql;
    },
    expand: (whole: Sql): Sql =>
      [...markers].reduce((sofar, [piece, marker]) => sql`replace(${sofar}, ${text(marker)}, ${piece})`, whole),
  };
}

function countScalars(type: ColumnType): number {
  if (type.kind === "array") return countScalars(type.element);
  if (type.kind === "map") return countScalars(type.key) + countScalars(type.value);
  return type.kind === "struct" ? type.fields.reduce((count, field) => count + countScalars(field.type), 0) : 1;
}
