import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, resolve } from "node:path";
import { UsageError } from "../model/errors.ts";
import { isObject } from "../model/json.ts";
import type { LoadedConfig } from "./config-file.ts";
import { nearest, suggestion } from "./nearest.ts";
import type { CommandOptions, Flags, OptionSpec, OptionSpecs, Setting } from "./options.ts";
import { convert, variableName } from "./values.ts";

type Environment = Readonly<Record<string, string | undefined>>;

const DEFAULT_FILES = ["glue-duckdb.yaml", "glue-duckdb.yml"];
const SECTIONS = ["tables", "perTable", "glueWorkflows"];
/**
 * These mean something else to each command, so outside a command's own section they are the build's.
 * Otherwise `out: catalog.duckdb` would make `attach` write a script over the catalog.
 */
const BUILD_ONLY = new Set(["out", "json", "maxAge"]);
/** After our prefix: what Kubernetes and container images set for a service named glue-duckdb. */
const FOREIGN_VARIABLE = /^(SERVICE_|PORT|VERSION$)/;

const optionKeys = (commands: readonly CommandOptions[]) => [
  ...new Set(commands.flatMap(({ options }) => Object.keys(options))),
];

/** A local path made absolute. URLs stay as they are, and so does a final slash. */
export function absolutePath(path: string, folder: string): string {
  if (path === "" || path === "-" || /^[a-z][a-z0-9+.-]+:\//i.test(path)) return path;
  return resolve(folder, path.replace(/^~(?=\/|$)/, homedir)) + (/[^/]\/$/.test(path) ? "/" : "");
}

function checkKeys(config: LoadedConfig, commands: readonly CommandOptions[]): void {
  const options = optionKeys(commands);
  const refuse = (path: string[], fault: string) =>
    new UsageError(`${config.placeOf(path)}: ${path.join(".")} ${fault}`);
  const unknown = (path: string[], known: string[]) =>
    refuse(path, `is not a known key; ${suggestion(path.at(-1) ?? "", known, "see --help for the options")}`);
  for (const [key, value] of Object.entries(config.content)) {
    const command = commands.find(({ name }) => name === key);
    if (command && isObject(value)) {
      const wrong = Object.keys(value).find((inner) => !Object.hasOwn(command.options, inner));
      if (wrong === undefined) continue;
      if (options.includes(wrong) || SECTIONS.includes(wrong)) {
        throw refuse([key, wrong], `is not an option of ${key}; move it to the top level.`);
      }
      throw unknown([key, wrong], Object.keys(command.options));
    }
    // Keys that start with `x-` are places to keep anchors.
    if (options.includes(key) || SECTIONS.includes(key) || key.startsWith("x-")) continue;
    if (!command) throw unknown([key], [...options, ...SECTIONS, ...commands.map(({ name }) => name)]);
    if (value !== null) throw refuse([key], `should hold the options of ${key}, as indented lines of "key: value".`);
  }
}

/** Others set variables with our prefix too, so only near misses fail. */
function checkVariables(environment: Environment, commands: readonly CommandOptions[]): void {
  const prefix = variableName("");
  const known = [
    ...["config", ...optionKeys(commands)].map((key) => variableName(key)),
    ...commands.flatMap(({ name, options }) => Object.keys(options).map((key) => variableName(name, key))),
  ].map((variable) => variable.slice(prefix.length));
  for (const [variable, value] of Object.entries(environment)) {
    if (!variable.startsWith(prefix) || !value) continue;
    const name = variable.slice(prefix.length);
    if (known.includes(name) || FOREIGN_VARIABLE.test(name)) continue;
    const meant = nearest(name, known);
    if (meant) throw new UsageError(`${variable} is not a known variable; did you mean ${prefix}${meant}?`);
  }
}

/** Finds the configuration file, if any, and refuses keys, values and variables that no command takes. */
export async function loadConfiguration(
  named: string | undefined,
  environment: Environment,
  commands: readonly CommandOptions[],
): Promise<LoadedConfig | undefined> {
  checkVariables(environment, commands);
  const file = named ?? (environment[variableName("config")] || DEFAULT_FILES.find((name) => existsSync(name)));
  if (file === undefined) return undefined;
  const { readConfigFile } = await import("./config-file.ts");
  const config = await readConfigFile(file);
  checkKeys(config, commands);
  // A wrong value shows now, and not on the night that its command first runs.
  for (const command of commands) resolveSettings(command, { typed: [], environment: {}, config, commands });
  return config;
}

function fromEnvironment(environment: Environment, path: string[], spec: OptionSpec): Omit<Setting, "key"> | undefined {
  const place = variableName(...path);
  const value = environment[place];
  if (!value) return undefined;
  // Commas and spaces belong to regular expressions and paths, so only a line break can separate items.
  return { origin: "environment", place, texts: spec.type === "list" ? value.split(/\r?\n/).filter(Boolean) : [value] };
}

function fromFile(
  config: LoadedConfig,
  path: string[],
  spec: OptionSpec,
  mayBeSection: boolean,
): Omit<Setting, "key"> | undefined {
  const value = path.reduce<unknown>((parent, key) => (isObject(parent) ? parent[key] : undefined), config.content);
  if (value === undefined || value === null || (mayBeSection && isObject(value))) return undefined;
  const place = `${config.placeOf(path)}: ${path.join(".")}`;
  const items: unknown[] = spec.type === "list" && Array.isArray(value) ? value : [value];
  if (items.some((item) => typeof item === "object")) {
    const expected = spec.type === "list" ? "a list of plain values" : "one plain value";
    throw new UsageError(`${place} should be ${expected}; put quotes around text that holds brackets or ": ".`);
  }
  const texts = items.map(String).map((text) => (spec.path ? absolutePath(text, dirname(config.path)) : text));
  return { origin: "file", place, texts };
}

interface Layers {
  readonly typed: readonly Setting[];
  readonly environment: Environment;
  readonly config: LoadedConfig | undefined;
  readonly commands: readonly CommandOptions[];
}

/** Each option from the first layer that has it. Within a layer, the command's own section beats the top level. */
export function resolveSettings<O extends OptionSpecs>(
  command: CommandOptions<O>,
  { typed, environment, config, commands }: Layers,
): { flags: Flags<O>; given: Setting[] } {
  const flags: Record<string, unknown> = {};
  const given: Setting[] = [];
  for (const [key, spec] of Object.entries(command.options)) {
    const paths =
      BUILD_ONLY.has(key) && command.name !== "build" ? [[command.name, key]] : [[command.name, key], [key]];
    // `secrets` names both an option and a command; a mapping there is the command's section.
    const isCommandName = (path: string[]) => path.length === 1 && commands.some(({ name }) => name === key);
    const setting = [
      typed.find((flag) => flag.key === key),
      ...paths.map((path) => fromEnvironment(environment, path, spec)),
      ...paths.map((path) => config && fromFile(config, path, spec, isCommandName(path))),
    ].find(Boolean);
    if (setting) given.push({ ...setting, key });
    const source = setting ?? (spec.default === undefined ? undefined : { place: key, texts: [String(spec.default)] });
    flags[key] = source && convert(spec, source);
  }
  return { flags: flags as Flags<O>, given };
}
