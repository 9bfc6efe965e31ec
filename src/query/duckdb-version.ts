/** The version of the DuckDB behind a connection, such as `v1.5.1`. */
export async function versionOf(connection: {
  runAndReadAll(query: string): Promise<{ getRows(): unknown[][] }>;
}): Promise<string> {
  return String((await connection.runAndReadAll("SELECT version()")).getRows()[0]?.[0]);
}
