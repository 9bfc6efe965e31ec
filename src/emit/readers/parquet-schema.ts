// The `schema` option of `read_parquet`. Every branch of a view holds it, so it is one string for DuckDB to cast, in
// which a marker stands for each part that is repeated or that depends on the session.
import { castText, type Sql, sql, text, verbatim } from "../../duckdb/sql.ts";

/** Gives the marker that stands in the schema for the value of this expression, which may hold earlier markers. */
export type Share = (piece: Sql) => Sql;

/** The name and type under which a scan gives one of the files' columns. */
export interface SchemaEntry {
  readonly alias: string;
  readonly type: Sql;
}

export interface SchemaWriter {
  readonly share: Share;
  /** `entries` go by the column's name or field id. `defaultType` is that of the NULL which fills a missing column. */
  write(entries: ReadonlyMap<string, SchemaEntry>, keyType: Sql, defaultType: Sql): Sql;
}

/** `names` holds whatever text of the table's the schema may contain, which no marker must match. */
export function schemaWriter(names: string): SchemaWriter {
  let sign = "#";
  while (names.includes(sign)) sign += "~";
  const markers = new Map<Sql, Sql>();
  return {
    share(piece) {
      if (!markers.has(piece)) markers.set(piece, verbatim(`${sign}${markers.size};`));
      return markers.get(piece) as Sql;
    },
    write(entries, keyType, defaultType) {
      const marked = castText(new Map([...entries].map(([key, { alias, type }]) => [key, { name: alias, type }])));
      const expanded = [...markers].reduceRight(
        (sofar, [piece, marker]) =>
          sofar.includes(marker) ? sql`replace(${sofar}, ${text(marker)}, ${piece})` : sofar,
        marked,
      );
      return sql`${expanded}::MAP(${keyType}, STRUCT(name TEXT, type TEXT, default_value ${defaultType}))`;
    },
  };
}
