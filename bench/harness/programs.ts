import { fileURLToPath } from "node:url";
import { BUILT_CLI } from "../../test/support/cli.ts";
import { spawnProgram } from "../../test/support/process.ts";
import { timed } from "./measure.ts";

const PEAK_MEMORY = fileURLToPath(new URL("peak-memory.cjs", import.meta.url));

/** Runs the built CLI against `aws`, if one is given. It must succeed. Gives its times, output and `peakBytes`. */
export async function glueDuckdb(args, aws = undefined, { env, ...options } = {}) {
  const command = ["--require", PEAK_MEMORY, BUILT_CLI, ...args];
  const { ms, result } = await timed(
    () => spawnProgram(process.execPath, command, { env: { ...aws?.env, ...env }, ...options }).finished,
  );
  const [stderr, usage = ""] = result.stderr.split("\nkilobytes-and-microseconds ");
  const [kilobytes, microseconds] = usage.split(" ").map(Number);
  if (result.code !== 0) throw new Error(`glue-duckdb ${args.join(" ")} ended with ${result.code}:\n${stderr}`);
  return { ms, stdout: result.stdout, stderr, peakBytes: kilobytes * 1024, cpuMs: microseconds / 1000 };
}
