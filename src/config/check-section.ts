import { z } from "zod";
import { UsageError } from "../model/errors.ts";
import { isObject } from "../model/json.ts";
import { suggestion } from "./nearest.ts";
import type { ConfigFile } from "./options.ts";
import { parseBoolean } from "./values.ts";

type Path = readonly PropertyKey[];
type Issue = z.core.$ZodIssue;

const KINDS: Readonly<Record<string, string>> = {
  object: "a mapping of keys to values",
  record: "a mapping of keys to values",
  array: "a list",
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
};

const asText = (value: unknown) => (typeof value === "number" || typeof value === "boolean" ? String(value) : value);

/** Text, which YAML may have taken for a number: `2024`, `4.0` and `007` all arrive as they were typed. */
export const text = z.preprocess(asText, z.string());

/** True or false, also spelt `yes`, `no`, `on` and `off`. */
export const yesOrNo = z.preprocess((value) => parseBoolean(String(value)) ?? value, z.boolean());

/** A whole number of at least `minimum`, with or without quotes or leading zeros. */
export const wholeNumber = (minimum: number) =>
  z.preprocess(
    (value) => (typeof value === "string" && /^-?\d+$/.test(value) ? Number(value) : value),
    z.int().min(minimum),
  );

/** A mapping with these keys and no others. It suggests the key that was meant, and an empty key counts as unset. */
export function mapping<S extends z.ZodRawShape>(shape: S) {
  const withoutEmpty = (value: unknown) =>
    isObject(value) ? Object.fromEntries(Object.entries(value).map(([key, item]) => [key, item ?? undefined])) : value;
  const error = (issue: z.core.$ZodRawIssue) =>
    issue.code === "unrecognized_keys"
      ? `is not a known key; ${suggestion(issue.keys[0] ?? "", Object.keys(shape), "see docs/configuration.md")}`
      : undefined;
  return z.preprocess(withoutEmpty, z.strictObject(shape, { error }));
}

function describeValue(value: unknown): string {
  if (Array.isArray(value)) return "a list";
  return isObject(value) ? "a mapping" : JSON.stringify(value).slice(0, 200);
}

function describeIssue(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code !== "invalid_type" && issue.code !== "invalid_value" && issue.code !== "too_small") return undefined;
  if (issue.input === undefined) return "is missing.";
  if (issue.input === null) return "has no value.";
  switch (issue.code) {
    case "invalid_type":
      return `should be ${KINDS[issue.expected] ?? issue.expected}, not ${describeValue(issue.input)}.`;
    case "invalid_value":
      return `cannot be ${describeValue(issue.input)}; ${suggestion(String(issue.input), issue.values.map(String), `use one of: ${issue.values.join(", ")}`)}`;
    case "too_small":
      if (issue.origin === "number") return `should be ${issue.minimum} or more, not ${describeValue(issue.input)}.`;
      return issue.minimum === 1 ? "is empty." : undefined;
  }
}

/** The one issue worth telling. A misspelt key comes first, since it is why the right one is missing. */
function mainIssue(issues: readonly Issue[]): Issue {
  const issue = issues.find(({ code }) => code === "unrecognized_keys") ?? (issues[0] as Issue);
  if (issue.code === "unrecognized_keys") return { ...issue, path: [...issue.path, ...issue.keys.slice(0, 1)] };
  if (issue.code !== "invalid_union" || issue.errors.length === 0) return issue;
  const ofRightKind = issue.errors.find(
    (branch) => !branch.some((one) => one.code === "invalid_type" && one.path.length === 0),
  );
  const inner = mainIssue(ofRightKind ?? issue.errors.flat());
  return { ...inner, path: [...issue.path, ...inner.path] };
}

/** An error that names the file, line and keys of the value at `path`. `fault` follows the keys: "is missing." */
export function sectionError(placeOf: ConfigFile["placeOf"], path: Path, fault: string): UsageError {
  const keys = path.map((key, depth) => (typeof key === "number" ? `[${key}]` : `${depth ? "." : ""}${String(key)}`));
  return new UsageError(`${placeOf(path)}: ${keys.join("")} ${fault}`);
}

/**
 * Checks the part of the configuration file that lies at `path`.
 *
 * @example
 * checkSection(mapping({ name: text }), config.section("tables"), ["tables"], config.placeOf)
 * // glue-duckdb.yaml:2:3: tables.nmae is not a known key; did you mean "name"?
 */
export function checkSection<T>(schema: z.ZodType<T>, value: unknown, path: Path, placeOf: ConfigFile["placeOf"]): T {
  const result = schema.safeParse(value, { error: describeIssue });
  if (result.success) return result.data;
  const issue = mainIssue(result.error.issues);
  throw sectionError(placeOf, [...path, ...issue.path], issue.message);
}
