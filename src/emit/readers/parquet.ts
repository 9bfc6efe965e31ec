import { castText, name, type Sql, sql } from "../../duckdb/sql.ts";
import { typeSql } from "../../duckdb/types.ts";
import { type Column, type ColumnType, containsType } from "../../model/columns.ts";
import { mapLeaves } from "./leaves.ts";
import type { Reader } from "./reader.ts";

/**
 * DuckDB converts between a file's UTC timestamps and plain ones in the session's time zone, and does not tell which
 * kind a file had. So any other session reads them as text, where an offset shows it.
 */
const IN_UTC = sql`ends_with(current_setting('TimeZone'), 'UTC')`;

/** Matches columns and struct fields by name in any case, and gives NULL for those that a file lacks. */
export function parquetReader(columns: readonly Column[]): Reader {
  const read = columns.map((column, index) => ({ ...column, alias: `c${index}` })).filter((column) => !column.hidden);
  const schemaOf = (typeOf: (type: ColumnType) => ColumnType) =>
    castText(
      new Map(
        read.length > 0
          ? read.map((column) => [column.name, { name: column.alias, type: typeSql(typeOf(column.type)) }])
          : [["none", { name: "none", type: "BOOLEAN" }]],
      ),
    );
  const schema = read.some((column) => containsType(column.type, isTimestamp))
    ? sql`CASE WHEN ${IN_UTC} THEN ${schemaOf((type) => type)} ELSE ${schemaOf(timestampsAsText)} END`
    : schemaOf((type) => type);
  // Old writers do not mark strings as UTF-8, and DuckDB would then escape their bytes.
  const allText = !read.some((column) => containsType(column.type, ({ kind }) => kind === "binary"));

  return {
    scan: (files, rows) => sql`read_parquet(${files},
        schema = ${schema}::MAP(VARCHAR, STRUCT(name VARCHAR, type VARCHAR, default_value VARCHAR)),
        filename = true, hive_partitioning = false${allText ? sql`, binary_as_string = true` : sql``}${
          rows ? sql`, explicit_cardinality = ${rows}` : sql``
        })`,
    columns: columns.map(({ type }, index) => {
      const value = name(`c${index}`);
      if (!containsType(type, isTimestamp)) return value;
      const parsed = mapLeaves(value, type, (leaf, leafType) =>
        isTimestamp(leafType) ? fromText(leaf, leafType) : undefined,
      );
      return sql`CASE WHEN ${IN_UTC} THEN ${value}::${typeSql(type)} ELSE ${parsed} END`;
    }),
  };
}

function fromText(value: Sql, type: ColumnType): Sql {
  const zoned = sql`regexp_matches(${value}::VARCHAR, ':[0-9.]+[+-]')`;
  const byOffset = sql`epoch_us(${value}::TIMESTAMPTZ)`;
  // Until 1972 some zones had offsets with seconds, which the text leaves out. The zone's own rules have them.
  const byZone = sql`epoch_us(regexp_replace(${value}::VARCHAR, '[+-][0-9:]+$', '')::TIMESTAMPTZ)`;
  const micros = sql`CASE WHEN NOT ${zoned} THEN epoch_us(${value}::TIMESTAMP)
      WHEN ${value}::VARCHAR < '1973' AND abs(${byZone} - ${byOffset}) < 60000000 THEN ${byZone} ELSE ${byOffset} END`;
  return type.kind === "timestamptz" ? sql`make_timestamptz(${micros})` : sql`make_timestamp(${micros})`;
}

function isTimestamp({ kind }: ColumnType): boolean {
  return kind === "timestamp" || kind === "timestamptz";
}

function timestampsAsText(type: ColumnType): ColumnType {
  if (type.kind === "array") return { ...type, element: timestampsAsText(type.element) };
  if (type.kind === "map") return { ...type, key: timestampsAsText(type.key), value: timestampsAsText(type.value) };
  if (type.kind !== "struct") return isTimestamp(type) ? { kind: "string" } : type;
  return { ...type, fields: type.fields.map((field) => ({ ...field, type: timestampsAsText(field.type) })) };
}
