import pLimit from "p-limit";
import { openEngine } from "./engine.ts";

/** Runs one statement on the DuckDB that reads queries and filters partitions, and gives its rows. */
export type RunSql = (statement: string, parameter?: string) => Promise<unknown[][]>;

/** Statements take turns, since two at once on one connection cancel each other. So does closing. */
export async function openSqlRunner(): Promise<{ runSql: RunSql; close(): Promise<void> }> {
  // These queries are tiny, and more threads only add to their latency.
  const { connection, close } = await openEngine({ threads: "1" });
  // The optimiser moves parts of an expression out of TRY, and TRY into filters, where DuckDB 1.5 gets it wrong.
  await connection.run("PRAGMA disable_optimizer");
  const inTurn = pLimit(1);
  return {
    runSql: (statement, parameter) =>
      inTurn(async () => {
        const result = await connection.runAndReadAll(statement, parameter === undefined ? undefined : [parameter]);
        return result.getRows();
      }),
    close: () => inTurn(close),
  };
}
