import yargs from "yargs";
import { nearest, suggestion } from "../config/nearest.ts";
import { flagName, type OptionSpecs, type Setting } from "../config/options.ts";
import { UsageError } from "../model/errors.ts";
import type { Command } from "./command.ts";
import { configOption } from "./help.ts";

/** Every value stays the text that was typed, and each flag takes at most one. */
const PARSING = {
  "camel-case-expansion": false,
  "dot-notation": false,
  "parse-numbers": false,
  "parse-positional-numbers": false,
  "populate--": true,
  "unknown-options-as-args": true,
};
/** SQL that starts with a `-- comment` is an argument, not a flag. */
const FLAG = /^(--?[a-z][\w.-]*)(=|$)/i;

function checkFlags(words: readonly string[], options: OptionSpecs, help: string): void {
  const specs = new Map(Object.entries(options).map(([key, spec]) => [`--${flagName(key)}`, spec]));
  const negations = [...specs].filter(([, { type }]) => type === "boolean").map(([flag]) => `--no-${flag.slice(2)}`);
  const known = [...specs.keys(), ...negations];
  for (const [index, word] of words.entries()) {
    const [, flag, equals] = FLAG.exec(word) ?? [];
    if (flag === undefined) continue;
    if (!known.includes(flag)) {
      const meant = nearest(flag, [...known, "--help"]);
      throw new UsageError(`unknown option ${flag}; ${meant ? `did you mean ${meant}?` : `see ${help}.`}`);
    }
    const takesValue = (specs.get(flag)?.type ?? "boolean") !== "boolean";
    // yargs would read `--json=yes` as false.
    if (!takesValue && equals && !(specs.has(flag) && /^[^=]*=(true|false)$/.test(word))) {
      throw new UsageError(`${flag} takes no value.`);
    }
    if (takesValue && !equals && /^-\D/.test(words[index + 1] ?? "--")) {
      throw new UsageError(`${flag} needs a value; write ${flag}=VALUE for one that starts with a dash.`);
    }
  }
}

function theArgument({ name, argument }: Command, words: readonly string[], help: string): string {
  const [first, second] = words;
  const extra = argument ? second : first;
  if (extra !== undefined) {
    throw new UsageError(
      `unexpected argument ${JSON.stringify(extra)}; quote text that has spaces, and repeat a flag for each of its values.`,
    );
  }
  if (!argument) return "";
  const { choices } = argument;
  if (first === undefined) {
    throw new UsageError(
      `${name} needs ${choices ? `one of: ${choices.join(", ")}` : `its ${argument.name.toUpperCase()}`}; see ${help}.`,
    );
  }
  if (choices && !choices.includes(first)) {
    throw new UsageError(`${name} has no ${argument.name} ${JSON.stringify(first)}; ${suggestion(first, choices)}`);
  }
  return first;
}

/** The flags and the argument among the words that follow a command's name. */
export function parseArguments(command: Command, words: readonly string[]): { typed: Setting[]; argument: string } {
  const options: OptionSpecs = { ...command.passesTo?.options, ...command.options, config: configOption };
  const help = `"glue-duckdb ${command.name} --help"`;
  checkFlags(words.slice(0, words.includes("--") ? words.indexOf("--") : undefined), options, help);
  const parser = yargs([...words])
    .help(false)
    .version(false)
    .parserConfiguration(PARSING);
  for (const [key, { type }] of Object.entries(options)) {
    parser.option(flagName(key), type === "boolean" ? { type } : { type: "string", nargs: 1 });
  }
  const parsed = parser
    .fail((message) => {
      throw new UsageError(`${message}; see ${help}.`);
    })
    .parseSync();
  const textsOf = (value: unknown) => [value ?? []].flat().map(String);
  const typed = Object.keys(options)
    .map(
      (key): Setting => ({ key, origin: "flag", place: `--${flagName(key)}`, texts: textsOf(parsed[flagName(key)]) }),
    )
    .filter(({ texts }) => texts.length > 0);
  return { typed, argument: theArgument(command, [...textsOf(parsed._), ...textsOf(parsed["--"])], help) };
}
