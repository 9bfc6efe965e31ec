import { flagName, type OptionSpec } from "../config/options.ts";
import type { Command } from "./command.ts";

type Row = readonly [term: string, meaning: string];

const WIDTH = 100;
const WIDEST_TERM = 28;
const VALUE_NAMES = { string: "TEXT", list: "TEXT", integer: "N", duration: "DURATION" };

const HELP_ROW: Row = ["-h, --help", "Show this help"];
export const configOption = {
  type: "string",
  path: true,
  value: "FILE",
  describe: "Read options from this YAML file, instead of ./glue-duckdb.yaml",
} as const;

function wrap(text: string, width: number): string[] {
  return text.match(new RegExp(`\\S(?:.{0,${width - 2}}\\S)?(?=\\s|$)|\\S+`, "g")) ?? [];
}

function section(heading: string, rows: readonly Row[]): string {
  const indent = " ".repeat(Math.min(WIDEST_TERM, Math.max(...rows.map(([term]) => term.length))) + 4);
  const lines = rows.map(([term, meaning]) => {
    const start = term.length > WIDEST_TERM ? `  ${term}\n${indent}` : `  ${term}`.padEnd(indent.length);
    return start + wrap(meaning, WIDTH - indent.length).join(`\n${indent}`);
  });
  return [`${heading}:`, ...lines].join("\n");
}

function examples(pairs: Command["examples"]): string {
  return `Examples:\n${pairs.map(([line, meaning]) => `  # ${meaning}\n  ${line}`).join("\n\n")}`;
}

function withDetails(describe: string, details: readonly (string | false | undefined)[]): string {
  const shown = details.filter(Boolean).join("; ");
  return shown ? `${describe} [${shown}]` : describe;
}

function optionRow(key: string, spec: OptionSpec): Row {
  if (spec.type === "boolean") return [`--${spec.default ? "no-" : ""}${flagName(key)}`, spec.describe];
  const value = spec.value ?? (spec.path ? "PATH" : spec.choices ? "CHOICE" : VALUE_NAMES[spec.type]);
  const details = [
    spec.choices?.join(", "),
    spec.type === "list" && "repeatable",
    spec.default !== undefined && spec.default !== "" && `default: ${spec.default}`,
  ];
  return [`--${flagName(key)} ${value}`, withDetails(spec.describe, details)];
}

const page = (parts: readonly (string | undefined)[]) => `${parts.filter(Boolean).join("\n\n")}\n`;

export function commandHelp({ name, describe, argument, options, passesTo, examples: pairs }: Command): string {
  const groups = new Map<string, Row[]>([["Options", []]]);
  for (const [key, spec] of Object.entries(options)) {
    const group = spec.group ?? "Options";
    groups.set(group, [...(groups.get(group) ?? []), optionRow(key, spec)]);
  }
  groups.get("Options")?.push(optionRow("config", configOption), HELP_ROW);
  const term = argument?.name.toUpperCase() ?? "";
  return page([
    `Usage: glue-duckdb ${name}${term && ` ${term}`} [options]`,
    wrap(describe, WIDTH).join("\n"),
    argument && section("Argument", [[term, withDetails(argument.describe, [argument.choices?.join(", ")])]]),
    ...[...groups].map(([heading, rows]) => section(heading, rows)),
    passesTo && `It also takes every option of "glue-duckdb ${passesTo.name}", and passes it on.`,
    examples(pairs),
  ]);
}

export function overview(commands: readonly Command[]): string {
  return page([
    "Usage: glue-duckdb COMMAND [options]",
    "Turn an AWS Glue Data Catalog into one file that any DuckDB client can query.",
    section(
      "Commands",
      commands.map(({ name, describe }) => [name, describe]),
    ),
    section("Options", [
      ["-h, --help", "Show this help, or a command's"],
      ["--version", "Show the version"],
    ]),
    "Every option of a command can also come from glue-duckdb.yaml or a GLUE_DUCKDB_* variable.",
    examples([
      ["glue-duckdb demo", "Try it on a small local lake, with no AWS account"],
      ["glue-duckdb build --out catalog.duckdb", "Build from your Glue catalog"],
    ]),
  ]);
}
