import { createRequire } from "node:module";
import type { DuckDBConnection } from "@duckdb/node-api";

/** Building needs no extension and no network, so DuckDB may fetch none. */
const OFFLINE = { autoinstall_known_extensions: "false", autoload_known_extensions: "false" };

/** For a DuckDB that runs the user's own query, and so loads what that needs. */
export const WITH_EXTENSIONS = { autoinstall_known_extensions: "true", autoload_known_extensions: "true" };

export type Settings = Readonly<Record<string, string>>;

export interface Engine {
  readonly connection: DuckDBConnection;
  /** Another connection, which its user must close. */
  connect(): Promise<DuckDBConnection>;
  close(): void;
}

/** A private in-memory DuckDB. The library is loaded on first use. */
export async function openEngine(settings: Settings = {}): Promise<Engine> {
  // `import` would first scan each of the package's many CommonJS files for its exports.
  const { DuckDBInstance }: typeof import("@duckdb/node-api") = createRequire(import.meta.url)("@duckdb/node-api");
  const instance = await DuckDBInstance.create(":memory:", { ...OFFLINE, ...settings });
  const connection = await instance.connect();
  return {
    connection,
    connect: () => instance.connect(),
    close() {
      connection.closeSync();
      instance.closeSync();
    },
  };
}

export async function withEngine<T>(
  use: (connection: DuckDBConnection) => Promise<T>,
  settings?: Settings,
): Promise<T> {
  const engine = await openEngine(settings);
  try {
    return await use(engine.connection);
  } finally {
    engine.close();
  }
}

/** Stops the connection's running query when the signal aborts, until the function that it gives is called. */
export function interruptOn(signal: AbortSignal | undefined, connection: DuckDBConnection): () => void {
  const interrupt = () => connection.interrupt();
  signal?.addEventListener("abort", interrupt);
  return () => signal?.removeEventListener("abort", interrupt);
}

/** DuckDB's message less the line that it quotes, for a query that the user never saw. */
export function withoutQuotedLine(message: string): string {
  return message.split("\n\nLINE ")[0] ?? "";
}
