import type { DuckDBConnection } from "@duckdb/node-api";
import { type Sql, sql } from "../duckdb/sql.ts";

type Cells = readonly (string | null)[];

interface TextResult {
  readonly names: readonly string[];
  /** Never empty. */
  readonly batches: AsyncIterable<readonly Cells[]>;
}

/** Streams a query's rows with every value as DuckDB itself prints it. */
export function textRows(connection: DuckDBConnection, query: Sql): Promise<TextResult> {
  return stream(connection, sql`SELECT COLUMNS(*)::VARCHAR FROM (${query}\n)`);
}

/** RFC 4180 with a header. NULL is an empty field, and empty text is `""`. `guard` may rewrite any cell or name. */
export async function* csvChunks(
  connection: DuckDBConnection,
  query: Sql,
  guard = (cell: string) => cell,
): AsyncGenerator<string> {
  const field = (cell: string) => (/^$|[",\r\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell);
  const line = (cells: Cells) => `${cells.map((cell) => (cell === null ? "" : field(guard(cell)))).join(",")}\n`;
  const { names, batches } = await textRows(connection, query);
  yield line(names);
  for await (const rows of batches) yield rows.map(line).join("");
}

/** One array, with an object on each line. */
export async function* jsonChunks(connection: DuckDBConnection, query: Sql): AsyncGenerator<string> {
  const { batches } = await stream(connection, sql`SELECT to_json("$row")::VARCHAR FROM (${query}\n) AS "$row"`);
  let first = true;
  for await (const rows of batches) {
    yield `${first ? "[" : ","}\n${quoteNonFinite(rows.join(",\n"))}`;
    first = false;
  }
  yield first ? "[]\n" : "\n]\n";
}

/** DuckDB writes NaN and Infinity bare, which is not JSON. */
function quoteNonFinite(json: string): string {
  if (!/NaN|Infinity/.test(json)) return json;
  return json.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|(NaN|-?Infinity)/g, (all, bare) => (bare ? `"${all}"` : all));
}

async function stream(connection: DuckDBConnection, query: Sql): Promise<TextResult> {
  const result = await connection.stream(query);
  async function* batches() {
    for (let chunk = await result.fetchChunk(); chunk?.rowCount; chunk = await result.fetchChunk()) {
      yield chunk.getRows() as Cells[];
    }
  }
  return { names: result.columnNames(), batches: batches() };
}
