import yargs, { type Arguments, type Argv } from "yargs";
import { nearest, suggestion } from "../config/nearest.ts";
import { flagName, type OptionSpec, type OptionSpecs, type Setting } from "../config/options.ts";
import { UsageError } from "../model/errors.ts";
import type { Command } from "./command.ts";
import { packageVersion } from "./version.ts";

declare module "yargs" {
  /** Documented by yargs, but missing from @types/yargs. */
  interface Argv<T> {
    usageConfiguration(configuration: { "hide-types": boolean }): this;
  }
}

/** A command to run, or text that yargs has ready: help, the version or completions. */
export type CommandLine =
  | { readonly kind: "run"; readonly command: Command; readonly typed: Setting[]; readonly positionals: string[] }
  | { readonly kind: "print"; readonly text: string };

const HELP_WIDTH = 100;
const VALUE_NAMES = {
  string: "TEXT",
  list: "TEXT",
  integer: "N",
  duration: "DURATION",
  size: "SIZE",
  boolean: undefined,
};
const CONFIG_OPTION: OptionSpec = {
  type: "string",
  value: "FILE",
  describe: "Read options from this YAML file, instead of ./glue-duckdb.yaml",
};
const COUNTS = {
  one: { least: 1, most: 1, usage: (name: string) => name },
  "one-or-more": { least: 1, most: Infinity, usage: (name: string) => `${name}...` },
  any: { least: 0, most: Infinity, usage: (name: string) => `[${name}...]` },
};
/** Every value stays the text that was typed. `convert` reads it, by the same rules as a variable or the file. */
const PARSING = {
  "camel-case-expansion": false,
  "dot-notation": false,
  "parse-numbers": false,
  "parse-positional-numbers": false,
};
/** Two dashes, and white space before any `=`: no flag looks like that. */
const SQL_COMMENT = /^--[^=]*\s/;

const optionsOf = (command: Command): OptionSpecs => ({
  ...command.passesTo?.options,
  ...command.options,
  config: CONFIG_OPTION,
});

/** What help says of an option: `When to stop [DURATION; default: 1h]`. */
function helpText({ type, describe, value, choices, default: fallback }: OptionSpec): string {
  if (type === "boolean") return describe;
  const details = [choices?.join(", ") ?? value ?? VALUE_NAMES[type]];
  if (type === "list") details.push("repeatable");
  if (fallback !== undefined) details.push(`default: ${fallback}`);
  return `${describe} [${details.join("; ")}]`;
}

/** Positionals are not declared: yargs would parse them a second time, and lose those that start with a dash. */
function declare(parser: Argv, command: Command): void {
  const { name, describe, argument, passesTo, examples } = command;
  const term = argument ? ` ${COUNTS[argument.count ?? "one"].usage(argument.name.toUpperCase())}` : "";
  parser.strictCommands(false).usage(`Usage: $0 ${name}${term} [options]\n\n${describe}`);
  if (argument) {
    parser.usage(`\n${argument.name.toUpperCase()}: ${argument.describe}`);
    if (argument.choices) parser.usage(`One of: ${argument.choices.join(", ")}`);
  }
  parser.group([], "Options:");
  for (const [key, spec] of Object.entries(optionsOf(command))) {
    const flag = flagName(key);
    const hidden = key !== "config" && !(key in command.options);
    const help = { describe: helpText(spec), group: `${spec.group ?? "Options"}:`, hidden };
    if (spec.type !== "boolean") parser.option(flag, { type: "string", nargs: 1, ...help });
    else if (spec.default) parser.option(flag, { type: "boolean", hidden: true }).option(`no-${flag}`, help);
    else parser.option(flag, { type: "boolean", ...help });
  }
  for (const [line, meaning] of examples) parser.example(`# ${meaning}\n${line}`, "");
  if (passesTo) parser.epilogue(`It also takes every option of "$0 ${passesTo.name}", and passes it on.`);
}

/** The flags that were given. It refuses what yargs would read as false: `--json=yes` and `--no-out`. */
function typedFlags(command: Command, parsed: Arguments, words: readonly string[]): Setting[] {
  return Object.entries(optionsOf(command)).flatMap(([key, { type }]): Setting[] => {
    const flag = flagName(key);
    const misuse = new RegExp(type === "boolean" ? `^--(no-${flag}=|${flag}=(?!(true|false)$))` : `^--no-${flag}$`);
    const wrong = words.find((word) => misuse.test(word));
    if (wrong) throw new UsageError(`${wrong}: --${flag} ${type === "boolean" ? "takes no value" : "needs a value"}.`);
    const texts = [parsed[flag] ?? []].flat().map(String);
    return texts.length > 0 ? [{ key, origin: "flag", place: `--${flag}`, texts }] : [];
  });
}

function checkPositionals({ name, argument }: Command, positionals: readonly string[]): void {
  const { least, most } = argument ? COUNTS[argument.count ?? "one"] : { least: 0, most: 0 };
  if (positionals.length > most) {
    throw new UsageError(
      `unexpected argument ${JSON.stringify(positionals[most])}; quote text that has spaces, and repeat a flag for each of its values.`,
    );
  }
  if (!argument) return;
  const { choices } = argument;
  if (positionals.length < least) {
    const needed = choices ? `one of: ${choices.join(", ")}` : `its ${argument.name.toUpperCase()}`;
    throw new UsageError(`${name} needs ${needed}; see "glue-duckdb ${name} --help".`);
  }
  const wrong = positionals.find((word) => choices && !choices.includes(word));
  if (choices && wrong !== undefined) {
    throw new UsageError(`${name} has no ${argument.name} ${JSON.stringify(wrong)}; ${suggestion(wrong, choices)}`);
  }
}

/** What to try after one of yargs's complaints. It has no suggestions for flags, and loose ones for commands. */
function nextStep(complaint: string, command: Command | undefined, commands: readonly Command[]): string {
  const [, kind, unknown = ""] = /^Unknown (command|argument)s?: ([^,]+)/.exec(complaint) ?? [];
  if (kind === "command") return suggestion(unknown, [...commands.map(({ name }) => name), "completion"]);
  if (complaint.startsWith("Not enough arguments")) return "write --flag=VALUE for a value that starts with a dash.";
  const flags = Object.entries(command ? optionsOf(command) : {}).map(
    ([key, spec]) => `${spec.default === true ? "no-" : ""}${flagName(key)}`,
  );
  const meant = kind && (nearest(unknown, [...flags, "help", "version"]) ?? nearest(`no-${unknown}`, flags));
  return meant ? `did you mean --${meant}?` : `see "glue-duckdb ${command ? `${command.name} ` : ""}--help".`;
}

/** Reads the words after `glue-duckdb`. Wrong usage throws a `UsageError`. */
export function parseCommandLine(words: readonly string[], commands: readonly Command[]): CommandLine {
  // yargs would take SQL that starts with a comment for a flag. A space in front hides it until parsing is done.
  const disguised = words.map((word) => (SQL_COMMENT.test(word) ? ` ${word}` : word));
  const asTyped = (value: unknown) => words[disguised.indexOf(String(value))] ?? String(value);
  let command: Command | undefined;
  const parser = yargs()
    .scriptName("glue-duckdb")
    .usage(
      "Usage: $0 COMMAND [options]\n\nTurn an AWS Glue Data Catalog into one file that any DuckDB client can query.",
    )
    .example("# Try it on a small local lake, with no AWS account\n$0 demo", "")
    .example("# Build from your Glue catalog\n$0 build --out catalog.duckdb", "")
    .epilogue("Every option of a command can also come from glue-duckdb.yaml or a GLUE_DUCKDB_* variable.")
    .version(packageVersion())
    .alias("help", "h")
    .locale("en")
    .wrap(HELP_WIDTH)
    .usageConfiguration({ "hide-types": true })
    .parserConfiguration(PARSING)
    .strictCommands()
    .strictOptions()
    .demandCommand(1, "A command comes first")
    .fail((complaint) => {
      throw new UsageError(`${complaint}; ${nextStep(complaint, command, commands)}`);
    });
  for (const candidate of commands) {
    const builder = (commandParser: Argv) => {
      command = candidate;
      declare(commandParser, candidate);
    };
    // After a handler, yargs lays out the help in case of a later failure. Wrapping it would slow every command.
    parser.command(candidate.name, candidate.describe, builder, () => void parser.wrap(null));
  }
  parser.completion("completion", "Print a script that completes commands and flags in bash or zsh");

  let text = "";
  const parsed = parser.parseSync(disguised, {}, (_error, _parsed, output) => {
    text = output;
  });
  if (text || !command || "get-yargs-completions" in parsed) return { kind: "print", text: `${text}\n` };
  const beforeDashes = words.includes("--") ? words.slice(0, words.indexOf("--")) : words;
  const typed = typedFlags(command, parsed, beforeDashes).map((flag) => ({ ...flag, texts: flag.texts.map(asTyped) }));
  const positionals = parsed._.slice(1).map(asTyped);
  checkPositionals(command, positionals);
  return { kind: "run", command, typed, positionals };
}
