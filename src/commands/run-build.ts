import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import type { BuildOptions } from "../build/build-catalog.ts";
import type { RunKind } from "../build/outputs/turns.ts";
import type { BuildReport } from "../build/report.ts";
import type { OnProgress } from "../model/progress.ts";
import type { buildFlags } from "./build-flags.ts";
import type { Invocation } from "./command.ts";
import { exitCodeOf, jsonOf } from "./findings.ts";
import { mfaPrompt } from "./mfa-prompt.ts";
import { writeJson, writeNote } from "./print.ts";
import { withProgress } from "./progress.ts";
import { discoverOptionsOf } from "./source-flags.ts";
import { summaryLines } from "./summary.ts";

type BuildInvocation = Omit<Invocation<typeof buildFlags>, "settingsOf">;
/** Gives lines that end the summary. */
type Advise = (report: BuildReport) => string[];

/** Waits if asked to, builds with progress, prints the report and gives the exit code. */
export async function runBuild(
  invocation: BuildInvocation,
  build: (options: Omit<BuildOptions, "out">) => Promise<BuildReport>,
  advise?: Advise,
): Promise<number> {
  await waitForGlue(invocation);
  const options = { ...invocation.flags, ...discoverOptionsOf(invocation) };
  return runAndReport("build", invocation.flags, (onProgress) => build({ ...options, onProgress }), advise);
}

/** Runs a build or a refresh with progress, prints the report and gives the exit code. */
export async function runAndReport(
  kind: RunKind,
  flags: { readonly json?: boolean; readonly verbose?: boolean },
  run: (onProgress: OnProgress) => Promise<BuildReport>,
  advise: Advise = () => [],
): Promise<number> {
  globalThis.gc ??= collectGarbage as NodeJS.GCFunction;
  (await import("../build/open-engine.ts")).leaveEnginesToExit();
  const started = performance.now();
  const report = await withProgress(run, flags.verbose);
  writeNote(...summaryLines(report, performance.now() - started, kind), ...advise(report));
  if (flags.json) await writeJson(jsonOf(report));
  return exitCodeOf(report);
}

/** A large build calls `gc()` to lower its peak memory. The library may not set its host's V8 flags. */
function collectGarbage(): void {
  setFlagsFromString("--expose-gc");
  runInNewContext("gc()");
}

async function waitForGlue({ flags, signal }: BuildInvocation): Promise<void> {
  if (!flags.waitFor?.length) return;
  const { waitFor } = await import("../storage/aws/wait-for.ts");
  const { createAws } = await import("../storage/aws/clients.ts");
  const aws = createAws({ ...flags, ...mfaPrompt(signal) }, signal);
  try {
    const onWaiting = (target: string) => writeNote(`Waiting for ${target} to end.`);
    await waitFor(aws, flags.waitFor, { timeout: flags.waitTimeout, signal, onWaiting });
  } finally {
    aws.close();
  }
}
