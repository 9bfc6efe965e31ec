// DuckDB decides which files a filter's bounds rule out, so it is asked. The view's own guard is put over a table that has
// one row for each file, and a function notes which rows get past the filters that DuckDB derives.
import type { DuckDBConnection } from "@duckdb/node-api";
import { withEngine } from "../duckdb/engine.ts";
import { join, name, sql, verbatim } from "../duckdb/sql.ts";
import { typeSql } from "../duckdb/types.ts";
import type { EmitOptions } from "../emit/options.ts";
import { boundedColumns, partsOf } from "../emit/views/bounded-columns.ts";
import { edgeCode, edgesOf, FILE, guardAround } from "../emit/views/bounds-guard.ts";
import { viewColumns } from "../emit/views/view-columns.ts";
import type { DataFile, Partition, TableSnapshot } from "../model/snapshot.ts";

/** The files of these partitions that the view opens for this WHERE clause. */
export async function filesWithinBounds(
  table: TableSnapshot,
  partitions: readonly Partition[],
  where: string,
  options: EmitOptions,
): Promise<DataFile[]> {
  const files = partitions.flatMap((partition) => partition.files);
  const columns = boundedColumns(table);
  if (columns.length === 0) return files;

  const positions = new Map(files.map((file, at) => [file, at]));
  return withEngine(async (connection) => {
    const seen = await defineNote(connection);
    await connection.run("SET TimeZone = 'UTC'");
    for (const { guards, partitions: own } of partsOf(partitions, columns)) {
      const edges = edgesOf(guards).map((edge) => ({ ...edge, ...edgeCode(edge) }));
      const cells = own.flatMap((partition) =>
        partition.files.map((file) => [positions.get(file), ...edges.map(({ encode }) => encode(file))]),
      );
      const stored = edges.map(({ alias, decode }, at) => sql`${decode(sql`cells[${at + 2}]`)} AS ${alias}`);
      await connection.run(
        sql`CREATE OR REPLACE TABLE files AS SELECT ${join([sql`cells[1] AS ${FILE}`, ...stored])}
          FROM unnest(from_json($1::VARCHAR, '[["VARCHAR"]]')) AS loaded(cells)`,
        [JSON.stringify(cells)],
      );
      // Every value is NULL, so the guard is told to expect that.
      const values = viewColumns(table, options).map(
        (column) => sql`note(${FILE})::${typeSql(column.type)} AS ${name(column.name)}`,
      );
      const { head, tail } = guardAround(
        guards.map((guard) => (guard.rows === "all" ? { ...guard, rows: "values" } : guard)),
      );
      const rows = sql`${head}SELECT *, ${join(values)} FROM files${tail}`;
      await connection.run(
        sql`SELECT count(COLUMNS(*)) FROM (${rows}) AS ${name(table.definition.name)} WHERE (${verbatim(where)}\n)`,
      );
    }
    return files.filter((file) => seen.has(String(positions.get(file))));
  });
}

/** Defines `note(text)`, which adds its argument to the set and gives NULL. No filter passes a call of it. */
async function defineNote(connection: DuckDBConnection): Promise<Set<unknown>> {
  const { DuckDBScalarFunction, VARCHAR } = await import("@duckdb/node-api");
  const seen = new Set<unknown>();
  connection.registerScalarFunction(
    DuckDBScalarFunction.create({
      name: "note",
      parameterTypes: [VARCHAR],
      returnType: VARCHAR,
      volatile: true,
      mainFunction(_info, input, output) {
        for (const [row, value] of input.getColumnValues(0).entries()) {
          seen.add(value);
          output.setItem(row, null);
        }
        output.flush();
      },
    }),
  );
  return seen;
}
