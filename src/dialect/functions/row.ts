// A row of the table of functions: what it takes, and how to write it for DuckDB.
import { cast, coercesTo } from "../casts/cast.ts";
import { commonType } from "../common-type.ts";
import { parseTypeSyntax } from "../parse/parse.ts";
import type { TypeSyntax } from "../parse/syntax.ts";
import { refused } from "../refusal.ts";
import {
  innerTypes,
  isFloat,
  isInteger,
  isInterval,
  isNumber,
  resolveType,
  TIMESTAMP,
  type Type,
  UNKNOWN,
  withInnerTypes,
} from "../types.ts";
import { checked, template, type Value } from "../value.ts";

/** A lambda is translated once it is known what its parameters stand for. */
export type Lambda = (...parameters: Value[]) => Value;

export interface Invocation {
  readonly name: string;
  /** The result's type, where the signature gives one. */
  readonly type: Type;
  readonly lambdas: readonly Lambda[];
  /** For a call that reads JSON, its path among others that are read from the same column. */
  readonly paths?: readonly string[];
  /** Whether nothing is done with the result but to cast it to a double. */
  readonly isCastToDouble?: boolean;
  /** A parameter for a DuckDB lambda, under a name that no other has. */
  parameter(type: Type): Value;
}

/** Arguments come converted to the signature's types. */
export type Build = (args: [Value, Value, Value, Value, ...Value[]], call: Invocation) => Value;

export interface Row<Body = Build> {
  readonly names: readonly string[];
  readonly parameters: readonly string[];
  readonly result: string | undefined;
  readonly body: Body;
}

/**
 * A signature is `name|alias(parameter, ...): result`. A parameter is a type, a type with the variables T, U, K and V,
 * one of FAMILIES, or `lambda`. `...` after the last one repeats it.
 */
export function rowOf<Body>(signature: string, body: Body): Row<Body> {
  const [head = "", result] = signature.split(": ");
  const [names, list] = [head.slice(0, head.indexOf("(")), head.slice(head.indexOf("(") + 1, -1)];
  return { names: names.split(/\b\|\b/), parameters: list ? list.split(", ") : [], result, body };
}

/** A function whose result is NULL if any argument is. A body in text is DuckDB's SQL, with `$1` for an argument. */
export function fn(signature: string, body: string | Build, fails?: { when: string; message: string }): Row {
  if (typeof body !== "string") return rowOf(signature, body);
  return rowOf<Build>(signature, (args, { type }) =>
    fails ? checked(type, body, fails.when, fails.message, ...args) : template(type, body, ...args),
  );
}

/** Parameters that take several types, and leave the argument as it is. */
const FAMILIES: Readonly<Record<string, (type: Type) => boolean>> = {
  any: () => true,
  whole: isInteger,
  float: isFloat,
  decimal: ({ kind }) => kind === "decimal",
  number: isNumber,
  interval: isInterval,
  datetime: ({ kind }) => kind === "date" || kind === "timestamp" || kind === "timestamptz",
  row: ({ kind }) => kind === "row",
  array: ({ kind }) => kind === "array",
  char: ({ kind }) => kind === "char",
  json: ({ kind }) => kind === "json",
};

/** What a bare NULL becomes for a family. */
const NULL_AS: Readonly<Record<string, Type>> = {
  whole: { kind: "integer" },
  number: { kind: "integer" },
  datetime: TIMESTAMP,
  json: { kind: "json" },
};

const isVariable = ({ name }: TypeSyntax) => /^[tukv]$/.test(name);
const nestedIn = (pattern: TypeSyntax) => pattern.parameters.filter((inner) => typeof inner !== "number");
const patterns = new Map<string, TypeSyntax>();

function patternOf(written: string): TypeSyntax {
  const pattern = patterns.get(written) ?? parseTypeSyntax(written);
  patterns.set(written, pattern);
  return pattern;
}

/** The arguments converted for this row, and its result's type; undefined if the row does not take them. */
export function matchRow(row: Row<unknown>, args: readonly (Value | Lambda)[]) {
  const repeats = row.parameters.at(-1)?.endsWith("...");
  if (repeats ? args.length < row.parameters.length : args.length !== row.parameters.length) return undefined;
  const wanted = args.map((_, index) => (row.parameters[index] ?? row.parameters.at(-1) ?? "").replace("...", ""));
  if (args.some((arg, index) => (typeof arg === "function") !== (wanted[index] === "lambda"))) return undefined;
  const pairs = args.flatMap((arg, index) => (typeof arg === "function" ? [] : [{ arg, as: wanted[index] as string }]));

  const variables = new Map<string, Type>();
  const bind = (pattern: TypeSyntax, type: Type): boolean => {
    if (isVariable(pattern)) {
      const common = commonType(variables.get(pattern.name) ?? UNKNOWN, type);
      return common !== undefined && Boolean(variables.set(pattern.name, common));
    }
    const inner = nestedIn(pattern);
    if (inner.length === 0 || type.kind === "unknown") return inner.length > 0 || coercesTo(type, resolveType(pattern));
    const given = innerTypes(type);
    const fits = type.kind === pattern.name && given.length === inner.length;
    return fits && inner.every((part, index) => bind(part, given[index] as Type));
  };
  const filled = (pattern: TypeSyntax): Type => {
    if (isVariable(pattern)) return variables.get(pattern.name) ?? UNKNOWN;
    const blank = nestedIn(pattern).map((part) => ({ name: "unknown", parameters: [], field: part.field }));
    if (blank.length === 0) return resolveType(pattern);
    return withInnerTypes(resolveType({ ...pattern, parameters: blank }), nestedIn(pattern).map(filled));
  };

  const takes = ({ arg: { type }, as }: (typeof pairs)[number]) =>
    FAMILIES[as] ? FAMILIES[as](type) || (type.kind === "unknown" && as in NULL_AS) : bind(patternOf(as), type);
  if (!pairs.every(takes)) return undefined;
  const values = pairs.map(({ arg, as }) => {
    if (!FAMILIES[as]) return cast(arg, filled(patternOf(as)));
    return arg.type.kind === "unknown" && NULL_AS[as] ? cast(arg, NULL_AS[as]) : arg;
  });
  return {
    values: values as Parameters<Build>[0],
    lambdas: args.filter((arg) => typeof arg === "function"),
    // With no result in the signature, it is the first argument's type unless the body says otherwise.
    type: row.result ? filled(patternOf(row.result)) : (values[0]?.type ?? UNKNOWN),
  };
}

/** An argument that decides how the call is translated, such as a pattern or a unit. */
export function constantOf(value: Value, what: string): string {
  if (typeof value.constant === "string") return value.constant;
  throw refused(`${what} that is not a constant`, "write it as a literal");
}
