import { constants } from "node:os";
import { loadConfiguration, resolveSettings } from "../config/settings.ts";
import { CatalogError, UsageError } from "../model/errors.ts";
import type { Command } from "./command.ts";
import { parseCommandLine } from "./command-line.ts";
import { writeNote } from "./print.ts";

/** How long a command has to tidy up after a signal. */
const GRACE_MS = 5000;

async function run(args: readonly string[], commands: readonly Command[], signal: AbortSignal): Promise<number> {
  const isEmpty = args.length === 0;
  const line = parseCommandLine(isEmpty || args[0] === "help" ? [...args.slice(1), "--help"] : args, commands);
  if (line.kind === "print") {
    (isEmpty ? process.stderr : process.stdout).write(line.text);
    return isEmpty ? 2 : 0;
  }
  const { command, typed, positionals } = line;
  const configPath = typed.find(({ key }) => key === "config")?.texts.at(-1);
  const config = await loadConfiguration(configPath, process.env, commands);
  const layers = { typed, environment: process.env, config, commands };
  return command.run({
    flags: resolveSettings(command, layers).flags,
    argument: positionals[0] ?? "",
    positionals,
    config,
    signal,
    settingsOf: (other) =>
      resolveSettings(other, other.name === command.passesTo?.name ? layers : { ...layers, typed: [] }),
  });
}

/** Prints an error, and gives its exit code. */
function report(error: unknown): number {
  if (error instanceof CatalogError) {
    writeNote(`glue-duckdb: ${error.message.replace(/\s*\n\s*/g, " ")}`);
    return error instanceof UsageError ? 2 : 1;
  }
  // A system call's own message says enough. Anything else is a bug of ours, and its stack helps to find it.
  const text = error instanceof Error && !("syscall" in error) ? error.stack : String(error);
  writeNote(...`glue-duckdb: ${text}`.split("\n"));
  return 1;
}

/** Runs the command line, and sets the exit code. The process then ends by itself, once its output has drained. */
export async function main(args: readonly string[], commands: readonly Command[]): Promise<void> {
  const controller = new AbortController();
  let stoppedWith: number | undefined;
  const stop = (code: number) => {
    stoppedWith ??= code;
    process.exitCode = stoppedWith;
    controller.abort();
    setTimeout(() => process.exit(), GRACE_MS).unref();
  };
  // After the first, a signal has its default effect again: a second Ctrl-C ends the process at once.
  for (const name of ["SIGINT", "SIGTERM"] as const) process.once(name, () => stop(128 + constants.signals[name]));
  process.stdout.on("error", (error: NodeJS.ErrnoException) => {
    // A reader that has seen enough, such as `head`, is no fault. A full disk is.
    if (error.code !== "EPIPE" && stoppedWith === undefined)
      process.stderr.write(`glue-duckdb: cannot write the output: ${error.message}\n`);
    stop(error.code === "EPIPE" ? 0 : 1);
  });
  // Losing the log is no reason to lose the build.
  process.stderr.on("error", () => {});

  const code = await run(args, commands, controller.signal).catch((error) => stoppedWith ?? report(error));
  process.exitCode = stoppedWith || code;
}
