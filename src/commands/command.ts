import type { CommandOptions, ConfigFile, Flags, OptionSpecs, Setting } from "../config/options.ts";

export interface Invocation<O extends OptionSpecs> {
  /** From flags, then `GLUE_DUCKDB_*`, then the configuration file, then defaults. */
  readonly flags: Flags<O>;
  /** The positional argument, where the command takes exactly one. */
  readonly argument: string;
  /** All of them, where it takes several. */
  readonly positionals: readonly string[];
  readonly config: ConfigFile | undefined;
  /** Aborted by SIGINT and SIGTERM. */
  readonly signal: AbortSignal;
  /** What another command would be run with, here and now: `settingsOf(buildCommand).flags.out`. */
  settingsOf<P extends OptionSpecs>(command: Command<P>): { flags: Flags<P>; given: readonly Setting[] };
}

export interface Command<O extends OptionSpecs = OptionSpecs> extends CommandOptions<O> {
  readonly describe: string;
  readonly argument?: {
    readonly name: string;
    readonly describe: string;
    readonly choices?: readonly string[];
    /** How many it takes, if not exactly one. */
    readonly count?: "one-or-more" | "any";
  };
  /** A command whose flags this one takes too, and finds in `settingsOf`. */
  readonly passesTo?: CommandOptions;
  /** Pairs of a whole command line, `glue-duckdb ...`, and what it does. Help wraps a line past 96 characters. */
  readonly examples: readonly (readonly [string, string])[];
  /** Gives the exit code. It imports what it needs itself, so that `--help` loads no SDK and no DuckDB. */
  run(invocation: Invocation<O>): Promise<number>;
}

export function defineCommand<const O extends OptionSpecs>(command: Command<O>): Command<O> {
  return command;
}
