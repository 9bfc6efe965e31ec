import { setTimeout as sleep } from "node:timers/promises";
import type { GlueClient } from "@aws-sdk/client-glue";
import { CatalogError, UsageError } from "../../model/errors.ts";
import { explainAwsError } from "./errors.ts";

const FIRST_PAUSE_MS = 500;
const LONGEST_PAUSE_MS = 15_000;

const KINDS = {
  workflow: {
    action: "glue:GetWorkflowRuns",
    // Runs may overlap, so the newest having ended says nothing of the others.
    async isRunning(client: GlueClient, Name: string, abortSignal?: AbortSignal) {
      const { paginateGetWorkflowRuns } = await import("@aws-sdk/client-glue");
      for await (const { Runs = [] } of paginateGetWorkflowRuns(
        { client, pageSize: 1000 },
        { Name },
        { abortSignal },
      )) {
        if (Runs.some(({ Status }) => Status === "RUNNING" || Status === "STOPPING")) return true;
      }
      return false;
    },
  },
  crawler: {
    action: "glue:GetCrawler",
    async isRunning(client: GlueClient, Name: string, abortSignal?: AbortSignal) {
      const { GetCrawlerCommand } = await import("@aws-sdk/client-glue");
      const { Crawler } = await client.send(new GetCrawlerCommand({ Name }), { abortSignal });
      return Crawler?.State !== "READY";
    },
  },
};

interface WaitOptions {
  /** In milliseconds, for all the targets together. */
  readonly timeout: number;
  readonly signal?: AbortSignal;
  /** Called once for each target that is found running. */
  readonly onWaiting?: (target: string) => void;
}

/** Reads `workflow:NAME` or `crawler:NAME`. `action` is the IAM action that watching it takes. */
export function parseWaitTarget(target: string) {
  const [, kind, name] = /^(workflow|crawler):(.+)$/.exec(target) ?? [];
  if ((kind === "workflow" || kind === "crawler") && name) return { target, kind, name, ...KINDS[kind] };
  throw new UsageError(`--wait-for: ${JSON.stringify(target)} is not workflow:NAME or crawler:NAME.`);
}

/** Returns once none of these Glue workflows and crawlers is running, however their runs ended. */
export async function waitFor(
  aws: { glue(): Promise<GlueClient> },
  targets: readonly string[],
  { timeout, signal, onWaiting }: WaitOptions,
): Promise<void> {
  const watched = targets.map(parseWaitTarget);
  const deadline = Date.now() + timeout;
  const announced = new Set<string>();
  for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(pause * 2, LONGEST_PAUSE_MS)) {
    // Every round asks about all of them: one that was idle may have been started by another.
    const running: string[] = [];
    for (const { target, kind, name, action, isRunning } of watched) {
      try {
        if (await isRunning(await aws.glue(), name, signal)) running.push(target);
      } catch (error) {
        signal?.throwIfAborted();
        throw explainAwsError(error, { action, resource: `${kind} ${name}` });
      }
    }
    if (running.length === 0) return;
    for (const target of running) if (!announced.has(target)) onWaiting?.(target);
    for (const target of running) announced.add(target);
    if (Date.now() >= deadline) {
      const message = `gave up waiting for ${running.join(" and ")}, still running; try later or raise --wait-timeout.`;
      throw new CatalogError("wait-timeout", message);
    }
    await sleep(Math.max(0, Math.min(pause, deadline - Date.now())), undefined, { signal });
  }
}
