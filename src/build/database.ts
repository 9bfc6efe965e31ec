import { randomUUID } from "node:crypto";
import type { DuckDBConnection } from "@duckdb/node-api";
import { join, name, type Sql, sql, text } from "../duckdb/sql.ts";

/** A database name that no schema has, since `schema.table` is ambiguous where one does. */
function freshAlias(role: string): string {
  return `${role}_${randomUUID().slice(0, 13)}`;
}

/** Attaches a file, or `:memory:`, and gives its alias. */
export async function attach(
  connection: DuckDBConnection,
  role: string,
  path: string,
  ...options: Sql[]
): Promise<string> {
  const alias = freshAlias(role);
  await connection.run(sql`ATTACH ${text(path)} AS ${name(alias)} (${join([sql`TYPE duckdb`, ...options])})`);
  return alias;
}

export async function detach(connection: DuckDBConnection, alias: string): Promise<void> {
  await connection.run(sql`DETACH ${name(alias)}`);
}
