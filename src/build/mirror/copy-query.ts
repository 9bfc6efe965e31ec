// The SQL that makes one copy: from rows that earlier copies hold, and from fetched files by the table's own reader.
import { castText, join, name, type Sql, sql, text } from "../../duckdb/sql.ts";
import { typeSql } from "../../duckdb/types.ts";
import type { EmitOptions } from "../../emit/options.ts";
import { escapeGlob } from "../../emit/views/file-list.ts";
import { partitionColumns } from "../../emit/views/key-values.ts";
import { copyColumnName, copyColumns } from "../../emit/views/mirror-scan.ts";
import { planTable, scanQuery, unionAll } from "../../emit/views/table-query.ts";
import { hasPartitionTime } from "../../emit/views/view-columns.ts";
import { groupBy } from "../../model/group-by.ts";
import type { Partition, TableSnapshot } from "../../model/snapshot.ts";
import { pathOf, type Source } from "./sources.ts";

/** A source whose file is in the staging folder. */
export interface Staged extends Source {
  readonly stagedName: string;
}

/** Bounds the memory that writing takes, and is the unit that a filter skips. */
const ROW_GROUP_BYTES = "48MB";

/** A staged file's name starts with its number in the copy, in this many digits. */
const DIGITS = 6;

/** Keeps the extension, by which DuckDB unpacks a file. */
export function stagedNameOf(source: Source, index: number): string {
  return String(index + 1).padStart(DIGITS, "0") + (/\.[a-z0-9]{1,12}$/i.exec(pathOf(source))?.[0] ?? "");
}

/** The rows that an earlier copy, in a local file, has of these sources. */
export function carriedRows(file: string, sources: readonly Source[]): Sql {
  const ids = sql`SELECT unnest(${castText(sources.map(({ id }) => id))}::VARCHAR[])`;
  // As a value, IN is a mark join, which never puts the copy's own rows into a hash table.
  return sql`SELECT * FROM read_parquet(${text(escapeGlob(file))}, hive_partitioning = false) WHERE (source IN (${ids})) IS TRUE`;
}

/** The rows of staged files, with the keys, path and id of each one's source. */
export function fetchedRows(
  table: TableSnapshot,
  folder: string,
  staged: readonly Staged[],
  options: EmitOptions,
): Sql {
  const keys = partitionColumns(table, hasPartitionTime(table, options));
  const columns = copyColumns(table.definition, keys).map((_, index) => name(copyColumnName(index)));
  const read = columns.slice(0, -1 - keys.length);

  const partitions = [...groupBy(staged, ({ partition }) => partition.reading)].map(
    ([reading, alike]): Partition => ({
      values: [],
      time: null,
      prefix: folder,
      files: alike.map(({ stagedName, file: { size, deleted } }) => ({ name: stagedName, size, modified: 0, deleted })),
      reading,
    }),
  );
  const definition = { ...table.definition, keys: [] };
  const { scans } = planTable({ definition, timed: false, partitions, buckets: [], notes: [], listedAt: 0 }, {}, true);

  // `staged` may be a part of the copy, whose first file then has a later number.
  const before = Number(staged[0]?.stagedName.slice(0, DIGITS)) - 1;
  const place = sql`left(parse_filename(staged_path), ${DIGITS})::INTEGER - ${before}`;
  const lookUp = (values: readonly (string | null)[], type: Sql) => sql`(${castText(values)}::${type}[])[place]`;
  const values = [
    ...read,
    ...keys.map((key) =>
      lookUp(
        staged.map(({ partition }) => key.valueOf(partition)),
        typeSql(key.type),
      ),
    ),
    lookUp(staged.map(pathOf), sql`VARCHAR`),
  ];
  const selected = values.map((value, index) => sql`${value} AS ${columns[index] as Sql}`);
  return sql`SELECT ${join(selected)}, ${lookUp(
    staged.map(({ id }) => id),
    sql`VARCHAR`,
  )} AS source
    FROM (SELECT *, ${place} AS place FROM (${unionAll(scans.map(scanQuery))}) AS fetched(${join([...read, sql`staged_path`])}))`;
}

export function copyStatement(parts: readonly Sql[], file: string): Sql {
  const rows = unionAll(parts.map((part) => sql`(${part})`));
  return sql`COPY (${rows}) TO ${text(file)} (FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL 1, ROW_GROUP_SIZE_BYTES ${text(ROW_GROUP_BYTES)})`;
}
