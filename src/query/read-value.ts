import { interruptOn, WITH_EXTENSIONS, withEngine } from "../duckdb/engine.ts";
import { sql, text } from "../duckdb/sql.ts";
import { messageOf } from "../model/errors.ts";
import type { OnProgress } from "../model/progress.ts";
import type { Aws } from "../storage/aws/clients.ts";
import type { ReadValue } from "./prune/read-ahead.ts";
import { setUpWithKeys } from "./s3-access.ts";

interface Options {
  readonly proxy?: string | undefined;
  /** The query will run on another DuckDB, so this one downloads no extension. */
  readonly portable?: boolean;
  readonly onProgress?: OnProgress;
}

/** Reads data files with the SDK's credentials, in a DuckDB of its own. */
export function valueReader(aws: Aws, { proxy, portable, onProgress }: Options): ReadValue {
  const settings = { ...WITH_EXTENSIONS, autoinstall_known_extensions: String(!portable) };
  return (query, tables, zones) =>
    withEngine(async (connection) => {
      try {
        await setUpWithKeys(connection, tables, aws, { proxy });
      } catch (error) {
        onProgress?.({ kind: "warning", message: `A subquery or join prunes no files here. ${messageOf(error)}` });
        return undefined;
      }
      const stopWatching = interruptOn(aws.signal, connection);
      try {
        const values = new Set<string>();
        for (const zone of zones) {
          aws.signal.throwIfAborted();
          const result = await connection.runAndReadAll(sql`SET TimeZone = ${text(zone)}; ${query}`);
          values.add(String(result.getRows()[0]?.[0]));
        }
        return values.size === 1 ? [...values][0] : undefined;
      } catch {
        // It may be correlated, or its files unreadable. All files are then kept, and the query says what is wrong.
        aws.signal.throwIfAborted();
        return undefined;
      } finally {
        stopWatching();
      }
    }, settings);
}
