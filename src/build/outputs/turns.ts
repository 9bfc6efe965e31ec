// A refresh waits for any other run, and a build for a refresh. A build never waits for a build, or cron would pile them up.
import { setTimeout as sleep } from "node:timers/promises";
import { CatalogError } from "../../model/errors.ts";
import type { OnProgress } from "../../model/progress.ts";
import { HOUR } from "../../projection/calendar.ts";

export type RunKind = "build" | "refresh";

/** Another run or program has the output, or has replaced it since this run read it. */
export class OutputTakenError extends CatalogError {
  /** Absent where it was no run of ours, or one that did not say. */
  readonly by: RunKind | undefined;

  constructor(code: "locked" | "output-changed", label: string, by?: RunKind) {
    super(
      code,
      code === "locked"
        ? `Another run is building ${label}, so this one changed nothing; try again when it has ended.`
        : `Another run or program changed ${label} during this build, which therefore changed nothing; build again.`,
    );
    this.by = by;
  }
}

export interface TurnOptions {
  readonly out: string;
  /** How many milliseconds to wait for a turn at the output. The default is an hour. */
  readonly waitTimeout?: number;
  readonly signal?: AbortSignal;
  readonly onProgress?: OnProgress;
}

const RETRY_AFTER = 250;

/** Starts `run` again for as long as a run that it waits for gets in its way. */
export async function inTurn<T>(kind: RunKind, options: TurnOptions, run: () => Promise<T>): Promise<T> {
  const { out, waitTimeout = HOUR, signal, onProgress } = options;
  const deadline = Date.now() + waitTimeout;
  for (let isFirstTry = true; ; isFirstTry = false) {
    try {
      return await run();
    } catch (cause) {
      if (!(cause instanceof OutputTakenError) || (kind === "build" && cause.by !== "refresh")) throw cause;
      if (Date.now() >= deadline) {
        const message = `Other runs still have ${out}, so this ${kind} changed nothing; try again, or raise --wait-timeout.`;
        throw new CatalogError("wait-timeout", message, { cause });
      }
      if (isFirstTry) onProgress?.({ kind: "warning", message: `Waiting for another run to finish with ${out}.` });
      await sleep(RETRY_AFTER, undefined, { signal }).catch(() => signal?.throwIfAborted());
    }
  }
}
