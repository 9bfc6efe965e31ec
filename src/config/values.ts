import { UsageError } from "../model/errors.ts";
import { suggestion } from "./nearest.ts";
import { flagName, type OptionSpec, type Setting } from "./options.ts";

const UNIT_MS: Readonly<Record<string, number>> = { ms: 1, s: 1e3, m: 6e4, h: 36e5, d: 864e5, w: 6048e5 };
const DURATION_PART = /(\d+(?:\.\d+)?) ?(ms|s|m|h|d|w) ?/gy;

const SIZE = /^(\d+(?:\.\d+)?) ?(?:([kmgt])(i?)b?|b)$/i;

export const variableName = (...keys: readonly string[]) =>
  ["glue-duckdb", ...keys.map(flagName)].join("_").replaceAll("-", "_").toUpperCase();

/** `yes` and `on` count too, as they do in YAML 1.1 and in most environments. */
export function parseBoolean(text: string): boolean | undefined {
  if (/^(true|yes|on|1)$/i.test(text)) return true;
  return /^(false|no|off|0)$/i.test(text) ? false : undefined;
}

function parseDuration(text: string): number | undefined {
  if (text === "0") return 0;
  const parts = [...text.matchAll(DURATION_PART)];
  if (text === "" || parts.map(([part]) => part).join("") !== text) return undefined;
  const total = Math.round(
    parts.reduce((sum, [, amount, unit = ""]) => sum + Number(amount) * (UNIT_MS[unit] ?? 0), 0),
  );
  return Number.isSafeInteger(total) ? total : undefined;
}

/** `50GB`, `50G` or `1.5 TiB`. A bare number is refused, as its writer may have meant gigabytes. */
function parseSize(text: string): number | undefined {
  const [, amount, prefix, binary] = SIZE.exec(text) ?? [];
  const power = prefix ? "kmgt".indexOf(prefix.toLowerCase()) + 1 : 0;
  return amount === undefined ? undefined : Math.round(Number(amount) * (binary ? 1024 : 1000) ** power);
}

function parseInteger(text: string, minimum: number): number | undefined {
  const value = /^(\d+|\d{1,3}(_\d{3})+)$/.test(text) ? Number(text.replaceAll("_", "")) : Number.NaN;
  return Number.isSafeInteger(value) && value >= minimum ? value : undefined;
}

function convertOne(spec: OptionSpec, text: string, place: string): string | number | boolean {
  const refuse = (reason: string): never => {
    throw new UsageError(`${place}: ${JSON.stringify(text.slice(0, 200))} is not ${reason}`);
  };
  switch (spec.type) {
    case "boolean":
      return parseBoolean(text) ?? refuse("true or false.");
    case "integer":
      return parseInteger(text, spec.minimum ?? 0) ?? refuse(`a whole number of ${spec.minimum ?? 0} or more.`);
    case "duration":
      return parseDuration(text) ?? refuse("a duration; give a number and a unit, such as 90s, 15m, 1h or 3d.");
    case "size":
      return parseSize(text) ?? refuse("a size; give a number and a unit, such as 500MB or 50GB.");
    case "string":
    case "list":
      if (spec.path && text === "") refuse("a path.");
      return !spec.choices || spec.choices.includes(text)
        ? text
        : refuse(`a choice; ${suggestion(text, spec.choices)}`);
  }
}

/** The value that a command receives. Flags, variables and the file all arrive as text, so they obey the same rules. */
export function convert(spec: OptionSpec, { texts, place }: Pick<Setting, "texts" | "place">): unknown {
  const values = texts.map((text) => convertOne(spec, text, place));
  return spec.type === "list" ? values : values.at(-1);
}
