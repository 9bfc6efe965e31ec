import { castText, join, name, type Sql, sql, text, verbatim } from "../../duckdb/sql.ts";
import type { Column, ColumnType } from "../../model/columns.ts";
import { hasBinary, type ParquetFormat, type StoredField, typesByName } from "../../model/parquet-types.ts";
import { forThisVersion, membersOf } from "./parquet-scalars.ts";
import { type ColumnPlan, planUnknown, type ScanContext } from "./parquet-unknown.ts";
import { type Place, planValue } from "./parquet-values.ts";
import type { Reader } from "./reader.ts";

/** Each member of a UNION takes some 6 µs to bind, in each branch. A table with more scalars than this gets few. */
const MOST_SCALARS_IN_FULL = 32;

/** What the files of a table format need. */
interface TableFileOptions {
  /** For each column, the field id that finds it in place of its name. */
  readonly ids?: readonly (number | undefined)[] | undefined;
}

/**
 * Matches columns and struct fields by name in any case, and gives NULL for those that a file lacks. A value of another
 * type than its column's is converted where that changes nothing, and is otherwise an error.
 */
export function parquetReader(
  { fileTypes }: ParquetFormat,
  columns: readonly Column[],
  { ids }: TableFileOptions = {},
): Reader {
  const visible = columns.filter((column) => !column.hidden);
  // Old writers do not mark strings as UTF-8, and DuckDB would then escape their bytes.
  const bytesAsText = !hasBinary(columns);
  const few = visible.reduce((count, { type }) => count + countScalars(type), 0) > MOST_SCALARS_IN_FULL;
  const pieces = sharedPieces(JSON.stringify(visible));

  const unionOf: Place["unionOf"] = (type, path, known) => {
    const members = pieces.share(forThisVersion(membersOf(type, few && !known)));
    // Where no member fits, DuckDB's error shows the UNION, and so this one's name. No file has a BIT.
    return sql`UNION(${members}, ${name(`in column ${path}`)} BIT)`;
  };

  const textUnion = sql`UNION(${membersOf({ kind: "string" }, few)})`;
  const context = { bytesAsText, unionOf, textUnion, share: pieces.share };
  const { plans, layers } = fileTypes ? planKnown(columns, fileTypes, context) : planUnknown(columns, context);

  const entries = columns.flatMap((column, index) => {
    const { alias, type } = plans[index] as ColumnPlan;
    return column.hidden ? [] : [[String(ids?.[index] ?? column.name), { name: alias, type }] as const];
  });
  const schema = pieces.expand(
    castText(new Map(entries.length > 0 ? entries : [[ids ? "-1" : "none", { name: "none", type: sql`BOOLEAN` }]])),
  );
  const options = [sql`filename = true, hive_partitioning = false`];
  if (bytesAsText) options.push(sql`binary_as_string = true`);
  // Statistics leave NaN out, so DuckDB would skip a row group whose NaN passes the filter.
  if (fileTypes) options.push(sql`can_have_nan = true`);
  return {
    scan: (files, rows) => sql`read_parquet(${files},
        schema = ${schema}::MAP(${ids ? sql`INTEGER` : sql`VARCHAR`}, STRUCT(name VARCHAR, type VARCHAR, default_value VARCHAR)),
        ${join(options)}${rows ? sql`, explicit_cardinality = ${rows}` : sql``})`,
    layers,
    columns: plans.map((plan) => plan.value),
  };
}

function planKnown(columns: readonly Column[], fileTypes: readonly StoredField[], context: ScanContext) {
  const typeOf = typesByName(fileTypes);
  const plans = columns.map(({ name: path, type }, index): ColumnPlan => {
    const plan = planValue(type, typeOf(path) ?? type, { ...context, path, depth: 0 });
    return { alias: `c${index}`, type: plan.type, value: plan.convert(sql`c${index}`) };
  });
  return { plans, layers: [] };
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
