import { setTimeout as sleep } from "node:timers/promises";
import type { QueryExecutionStatus } from "@aws-sdk/client-athena";
import type { Sql } from "../../duckdb/sql.ts";
import { CatalogError, UsageError } from "../../model/errors.ts";
import { createAws } from "../../storage/aws/clients.ts";
import { explainAwsError } from "../../storage/aws/errors.ts";
import type { AwsOptions } from "../../storage/aws/settings.ts";
import type { QueryResult, Remote, RunOptions } from "./remote.ts";

export interface AthenaOptions extends AwsOptions {
  /** The default is `primary`. */
  readonly workgroup?: string;
  /** The S3 folder for Athena's results, where the workgroup sets none. */
  readonly outputLocation?: string;
  /** The engine's name for the Glue catalog: `awsdatacatalog` by default, and `hive` for Trino. */
  readonly dataSource?: string;
  readonly onWarning?: (message: string) => void;
}

/** Polls start close together, for queries that scan nothing, and stay close enough to stop one that scans too much. */
const FIRST_POLL_MS = 50;
const LONGEST_POLL_MS = 1000;
const PAGE_ROWS = 1000;
/** How often a query is submitted while Athena calls its failure retryable. */
const MOST_SUBMISSIONS = 3;

export async function openAthena(options: AthenaOptions): Promise<Remote> {
  const { workgroup = "primary", outputLocation, dataSource = "awsdatacatalog" } = options;
  if (outputLocation !== undefined && !/^s3:\/\/[^/]/.test(outputLocation)) {
    throw new UsageError("--output-location takes an S3 folder, such as s3://bucket/athena-results/.");
  }
  // The client outlives an interruption, since it must then stop the queries.
  const aws = createAws(options);
  const client = await aws.athena();
  const sdk = await import("@aws-sdk/client-athena");

  const explained = (action: string) => (error: unknown) => {
    throw explainAwsError(error, { action: `athena:${action}`, resource: `the workgroup ${workgroup}` });
  };

  /** It takes no signal: a query that was started but whose id never arrived could not be stopped. */
  async function start(query: Sql): Promise<string> {
    // The SDK adds a ClientRequestToken, so a request that is retried starts one query.
    const command = new sdk.StartQueryExecutionCommand({
      QueryString: query,
      WorkGroup: workgroup,
      ResultConfiguration: outputLocation ? { OutputLocation: outputLocation } : undefined,
    });
    const started = await client.send(command).catch((error) => {
      if (!/No output location/i.test(error.message)) return explained("StartQueryExecution")(error);
      const advice = "give --output-location s3://bucket/folder/, or a --workgroup that has one";
      throw new UsageError(`The workgroup ${workgroup} has no location for query results; ${advice}.`);
    });
    return started.QueryExecutionId as string;
  }

  async function awaitEnd(id: string, { signal, onScanned }: RunOptions): Promise<QueryExecutionStatus> {
    for (let pause = FIRST_POLL_MS; ; pause = Math.min(2 * pause, LONGEST_POLL_MS)) {
      await sleep(pause, undefined, { signal });
      const { QueryExecution: execution } = await client
        .send(new sdk.GetQueryExecutionCommand({ QueryExecutionId: id }), { abortSignal: signal })
        .catch(explained("GetQueryExecution"));
      const status = execution?.Status ?? {};
      const isRunning = status.State === "QUEUED" || status.State === "RUNNING";
      onScanned(execution?.Statistics?.DataScannedInBytes ?? 0, isRunning);
      if (!isRunning) return status;
    }
  }

  async function stop(id: string): Promise<void> {
    await client.send(new sdk.StopQueryExecutionCommand({ QueryExecutionId: id })).catch((error) => {
      const advice = `stop it with \`aws athena stop-query-execution --query-execution-id ${id}\``;
      options.onWarning?.(`A query may still be running in Athena (${error.message}); ${advice}.`);
    });
  }

  async function results(id: string, signal: AbortSignal): Promise<QueryResult> {
    const rows: string[][] = [];
    let names: string[] | undefined;
    let token: string | undefined;
    do {
      const request = { QueryExecutionId: id, MaxResults: PAGE_ROWS, NextToken: token };
      const page = await client
        .send(new sdk.GetQueryResultsCommand(request), { abortSignal: signal })
        .catch(explained("GetQueryResults"));
      names ??= page.ResultSet?.ResultSetMetadata?.ColumnInfo?.map((column) => column.Name ?? "");
      for (const { Data = [] } of page.ResultSet?.Rows ?? []) rows.push(Data.map((cell) => cell.VarCharValue ?? ""));
      token = page.NextToken;
    } while (token);
    // The first row of a SELECT's result repeats the names.
    return { names: names ?? [], rows: rows.slice(1) };
  }

  async function run(query: Sql, { signal, onScanned }: RunOptions): Promise<QueryResult> {
    let scannedBefore = 0;
    for (let submission = 1; ; submission++) {
      signal.throwIfAborted();
      const id = await start(query);
      const base = scannedBefore;
      const count = (bytes: number, isRunning: boolean) => {
        scannedBefore = base + bytes;
        onScanned(scannedBefore, isRunning);
      };
      const status = await awaitEnd(id, { signal, onScanned: count }).catch(async (error) => {
        await stop(id);
        throw signal.aborted ? signal.reason : error;
      });
      if (status.State === "SUCCEEDED") return results(id, signal);
      if (!status.AthenaError?.Retryable || submission === MOST_SUBMISSIONS) throw failure(id, status);
    }
  }

  return { name: "Athena", dataSource, run, close: aws.close };
}

function failure(id: string, { State, StateChangeReason, AthenaError }: QueryExecutionStatus): CatalogError {
  const reason = AthenaError?.ErrorMessage ?? StateChangeReason ?? "it gave no reason";
  const what = State === "CANCELLED" ? "was cancelled" : "failed";
  return new CatalogError("remote-query-failed", `Athena's query ${id} ${what}: ${reason}`);
}
