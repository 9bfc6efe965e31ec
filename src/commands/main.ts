import { constants } from "node:os";
import { CatalogError, UsageError } from "../model/errors.ts";
import type { Command } from "./command.ts";
import { commandHelp, overview } from "./help.ts";

/** How long a command has to tidy up after a signal. */
const GRACE_MS = 5000;

const asksForHelp = (word: string) => word === "--help" || word === "-h";

async function commandNamed(name: string, commands: readonly Command[]): Promise<Command> {
  const command = commands.find((candidate) => candidate.name === name);
  if (command) return command;
  const { suggestion } = await import("../config/nearest.ts");
  const names = commands.map((known) => known.name);
  if (!name.startsWith("-")) throw new UsageError(`unknown command "${name}"; ${suggestion(name, names)}`);
  throw new UsageError(`a command comes before ${name}; ${suggestion(name, [...names, "--help", "--version"])}`);
}

async function run(command: Command, words: readonly string[], commands: readonly Command[], signal: AbortSignal) {
  const [{ parseArguments }, { loadConfiguration, resolveSettings }] = await Promise.all([
    import("./arguments.ts"),
    import("../config/settings.ts"),
  ]);
  const { typed, argument } = parseArguments(command, words);
  const environment = process.env;
  const config = await loadConfiguration(
    typed.find(({ key }) => key === "config")?.texts.at(-1),
    environment,
    commands,
  );
  const layers = { typed, environment, config, commands };
  return command.run({
    flags: resolveSettings(command, layers).flags,
    argument,
    config,
    signal,
    settingsOf: (other) =>
      resolveSettings(other, other.name === command.passesTo?.name ? layers : { ...layers, typed: [] }),
  });
}

async function dispatch(args: readonly string[], commands: readonly Command[], signal: AbortSignal): Promise<number> {
  const [first, ...rest] = args;
  const flags = args.slice(0, args.includes("--") ? args.indexOf("--") : undefined);
  if (first === undefined) {
    process.stderr.write(overview(commands));
    return 2;
  }
  if (first === "help" || flags.some(asksForHelp)) {
    const name = first === "help" || asksForHelp(first) ? rest[0] : first;
    const isCommand = name !== undefined && !name.startsWith("-");
    process.stdout.write(isCommand ? commandHelp(await commandNamed(name, commands)) : overview(commands));
    return 0;
  }
  if (flags.includes("--version")) {
    const { packageVersion } = await import("./version.ts");
    process.stdout.write(`${packageVersion()}\n`);
    return 0;
  }
  return run(await commandNamed(first, commands), rest, commands, signal);
}

async function report(error: unknown): Promise<number> {
  const { writeNote } = await import("./print.ts");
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

  const code = await dispatch(args, commands, controller.signal).catch((error) => stoppedWith ?? report(error));
  process.exitCode = stoppedWith || code;
}
