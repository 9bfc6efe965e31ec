// Comparisons and choices.
import { join, type Sql, sql, text } from "../../duckdb/sql.ts";
import { cast, coerce, tried, unify } from "../casts/cast.ts";
import { prunable } from "../pruning.ts";
import { invalid, refused } from "../refusal.ts";
import { BOOLEAN, fieldName, formatType, holds, isFloat, isInteger, isNested, type Type, VARCHAR } from "../types.ts";
import {
  apply,
  combine,
  compose,
  isRandom,
  mapElements,
  orNull,
  template,
  USES,
  usesOf,
  type Value,
} from "../value.ts";
import { atZone, clockOf, hasRegion, UTC, zoneOf } from "../zones.ts";
import { constantOf, fn, type Row } from "./row.ts";

/** A form that DuckDB evaluates lazily, as Athena does, and that mentions each operand once. */
function lazily(type: Type, args: readonly Value[], build: (sqls: Sql[]) => Sql): Value {
  return { sql: build(args.map((arg) => arg.sql)), type, uses: usesOf(args) };
}

/** Refuses types that DuckDB would group, sort or match otherwise than Athena. */
export function assertComparable(type: Type, what: string): void {
  if (holds(type, (inner) => inner.kind === "map" || (inner.kind === "json" && inner.sorted === true))) {
    throw refused(`${what} on ${formatType(type)}`);
  }
}

export function comparands(args: readonly Value[], what: string): Value[] {
  // A char is compared without its padding, and so is any text that it is compared with.
  const padded = args.some((arg) => arg.type.kind === "char");
  const trimmed = (arg: Value) => template(VARCHAR, "rtrim($1, ' ')", cast(arg, VARCHAR));
  const isText = ({ type }: Value) => type.kind === "char" || type.kind === "varchar";
  // Leaving a plain date or timestamp as it is lets DuckDB skip files by it.
  const inUtc = args.some(
    ({ type, clock }) => type.kind === "date" || type.kind === "timestamp" || clock?.uses === USES.partitionKey,
  );
  const prepared = args.map((arg) => {
    if (inUtc && arg.type.kind === "timestamptz") return clockOf(atZone(arg, UTC));
    return padded && isText(arg) ? trimmed(arg) : arg;
  });
  const { type, values } = unify(prepared, what);
  assertComparable(type, what);
  return values.map(prunable);
}

/** In DuckDB NaN equals itself and is above every number. In Athena only `<>` is true of it. */
export function compare(operator: string, left: Value, right: Value): Value {
  const [a, b] = comparands([left, right], operator) as [Value, Value];
  if (operator === "<>" && (isFloat(a.type) || isNested(a.type)))
    return template(BOOLEAN, "(NOT $1)", compare("=", a, b));
  if (isNested(a.type)) return compareNested(operator, a, b);
  const [high, low] = operator.startsWith("<") ? ["$2", "$1"] : ["$1", "$2"];
  const [higher, lower] = operator.startsWith("<") ? [b, a] : [a, b];
  const isNumber = (value: Value) => typeof value.constant === "string";
  if (!isFloat(a.type) || isNumber(higher) || (operator === "=" && isNumber(lower))) {
    return template(BOOLEAN, `($1 ${operator} $2)`, a, b);
  }
  const guard = isNumber(lower) ? `NOT isnan(${high})` : `(NOT isnan(${high}) OR ${low} IS NULL)`;
  return template(BOOLEAN, `($1 ${operator} $2 AND ${guard})`, a, b);
}

/** DuckDB takes a NULL inside as a value. In Athena it makes the answer unknown, unless another part differs. */
function compareNested(operator: string, left: Value, right: Value): Value {
  const { type } = left;
  if (operator !== "=") return template(BOOLEAN, `($1 ${operator} $2)`, left, right);
  return compose(BOOLEAN, [left, right], (a, b) => {
    if (type.kind === "row") {
      const parts = type.fields.map((field, index) => {
        const of = (row: Value) => apply(field.type, [row], (x) => sql`${x}[${text(fieldName(field, index))}]`);
        return compare("=", of(a), of(b)).sql;
      });
      return sql`(${join(parts, " AND ")})`;
    }
    const { element } = type as Type & { kind: "array" };
    const answers = mapElements(template(type, "list_zip($1, $2)", a, b), type, (pair) =>
      compare("=", template(element, "$1[1]", pair), template(element, "$1[2]", pair)),
    );
    return template(
      BOOLEAN,
      "CASE WHEN len($1) = len($2) THEN $3 WHEN len($1) <> len($2) THEN false END",
      a,
      b,
      allTrue(answers),
    );
  });
}

/** Athena sees as it plans that no integer is `0.5`, and so does not compute one that might fail. */
function isDistinct(args: readonly Value[]): Value {
  const isFraction = ({ type, constant }: Value) =>
    (type.kind === "double" || type.kind === "decimal") && typeof constant === "string" && Number(constant) % 1 !== 0;
  if (args.some(isFraction) && args.some(({ type }) => isInteger(type))) return template(BOOLEAN, "true");
  return lazily(BOOLEAN, comparands(args, "IS DISTINCT FROM"), (sqls) => sql`(${join(sqls, " IS DISTINCT FROM ")})`);
}

/** AND over a list of booleans. */
export function allTrue(list: Value): Value {
  const answer = "CASE WHEN list_contains($1, false) THEN false WHEN list_count($1) = len($1) THEN true END";
  return template(BOOLEAN, answer, list);
}

export function connected(word: "AND" | "OR", args: readonly Value[]): Value {
  return lazily(BOOLEAN, args, (sqls) => sql`(${join(sqls, ` ${word} `)})`);
}

/** The earlier operands are written out again for each later one that may fail, up to this many characters. */
const LONGEST_GUARD = 4000;

/** In `n <> 0 AND 6 / n > 1` Athena does not divide by zero. DuckDB stops early only in a filter. */
function inOrder(word: "AND" | "OR", args: readonly Value[]): Value {
  let length = 0;
  const guarded = args.map((arg, index) => {
    length += args[index - 1]?.sql.length ?? 0;
    if (index === 0 || !arg.orNull || length > LONGEST_GUARD) return arg;
    const earlier = connected(word, args.slice(0, index));
    if (isRandom(earlier.sql)) return arg;
    const decided = word === "AND" ? sql`FALSE` : sql`TRUE`;
    return { ...arg, sql: sql`CASE WHEN ${earlier.sql} IS NOT ${decided} THEN ${arg.sql} END` };
  });
  return connected(word, guarded);
}

/** Builds on one value several times, where a NULL result cannot stand for an error in the other operands. */
function about(subject: Value, others: readonly Value[], build: (subject: Value, ...others: Value[]) => Value): Value {
  const result = compose(BOOLEAN, [subject, ...others], (...values) => build(...(values as [Value])).sql);
  return others.some((other) => other.orNull) ? { ...result, orNull: undefined } : result;
}

function isIn(args: readonly Value[]): Value {
  const [subject, ...list] = comparands(args, "IN") as [Value, ...Value[]];
  const mayBeNan = isFloat(subject.type) && list.some((item) => item.constant === undefined);
  return about(subject, list, (value, ...items) =>
    mayBeNan || isNested(subject.type)
      ? connected(
          "OR",
          items.map((item) => compare("=", value, item)),
        )
      : lazily(BOOLEAN, [value, ...items], ([first, ...rest]) => sql`(${first as Sql} IN (${join(rest)}))`),
  );
}

/** Picks one of `results`. A time's clock is picked in the same way, so that its zone is not lost. */
function choice(results: readonly Value[], what: string, build: (results: Value[]) => Value): Value {
  const { type, values } = unify(results, what);
  const chosen = { ...build(values), type };
  const hasClock = (value: Value) => !hasRegion(value) && (value.clock || zoneOf(value) || value.constant === null);
  if (type.kind !== "timestamptz" || type.zone !== undefined || !values.every(hasClock)) return chosen;
  return {
    ...chosen,
    clock: { ...build(values.map(clockOf)), type: { kind: "timestamp", precision: type.precision } },
  };
}

/** Conditions and results in turn, then the result for none. */
function searchedCase(args: readonly Value[]): Value {
  const isResult = (index: number) => index % 2 === 1 || index === args.length - 1;
  const conditions = args.filter((_, index) => !isResult(index)).map((arg) => coerce(arg, BOOLEAN, "A condition"));
  return choice(
    args.filter((_, index) => isResult(index)),
    "CASE",
    (results) => {
      const build = (arms: readonly Value[]) => {
        const whens = conditions.map(
          (condition, index) => sql`WHEN ${condition.sql} THEN ${(arms[index] as Value).sql}`,
        );
        return sql`CASE ${join(whens, " ")} ELSE ${(arms.at(-1) as Value).sql} END`;
      };
      const lenient = results.some((result) => result.orNull) ? build(results.map(orNull)) : undefined;
      return { sql: build(results), orNull: lenient, type: BOOLEAN, uses: usesOf(args) };
    },
  );
}

function simpleCase([operand, ...args]: readonly Value[]): Value {
  const isTest = (index: number) => index % 2 === 0 && index < args.length - 1;
  const arms = (subject: Value) =>
    searchedCase(args.map((arg, index) => (isTest(index) ? compare("=", subject, arg) : arg)));
  const [subject, ...tests] = comparands([operand as Value, ...args.filter((_, index) => isTest(index))], "CASE");
  const { type } = subject as Value;
  if (isNested(type) || (isFloat(type) && tests.some((test) => test.constant === undefined)))
    return arms(operand as Value);
  return choice(
    args.filter((_, index) => !isTest(index)),
    "CASE",
    (results) => {
      const whens = tests.map((test, index) => sql`WHEN ${test.sql} THEN ${(results[index] as Value).sql}`);
      const body = sql`CASE ${(subject as Value).sql} ${join(whens, " ")} ELSE ${(results.at(-1) as Value).sql} END`;
      return { sql: body, type, uses: usesOf([operand as Value, ...args]) };
    },
  );
}

/** Athena's give NULL for any NULL, and pass over NaN. */
function extreme(name: string, args: readonly Value[]): Value {
  const { type, values } = unify(args, name);
  if (isNested(type)) throw refused(`${name} of ${formatType(type)}`);
  return apply(type, values, (...sqls) => {
    const flipped = sql`(-least(${join(sqls.map((x) => sql`-${x}`))}))`;
    const best = name === "least" ? sql`least(${join(sqls)})` : isFloat(type) ? flipped : sql`greatest(${join(sqls)})`;
    return sql`CASE WHEN ${join(
      sqls.map((x) => sql`${x} IS NOT NULL`),
      " AND ",
    )} THEN ${best} END`;
  });
}

function likeEscaped(subject: Value, pattern: Value, escaping: Value): Value {
  const [sign, written] = [constantOf(escaping, "An ESCAPE"), [...constantOf(pattern, "A LIKE pattern with ESCAPE")]];
  if (!/^[ -~]$/.test(sign)) throw refused("An ESCAPE that is not one ASCII character");
  for (let at = written.indexOf(sign); at >= 0; at = written.indexOf(sign, at + 2)) {
    if (!["%", "_", sign].includes(written[at + 1] ?? ""))
      throw invalid(`In LIKE, ${sign} must come before %, _ or itself`);
  }
  return template(BOOLEAN, "($1 LIKE $2 ESCAPE $3)", subject, pattern, escaping);
}

export const LOGIC: readonly Row[] = [
  ...["=", "<>", "<", "<=", ">", ">="].map((sign) => fn(`${sign}(any, any)`, ([a, b]) => compare(sign, a, b))),
  fn("AND(boolean...)", (args) => inOrder("AND", args)),
  fn("OR(boolean...)", (args) => inOrder("OR", args)),
  fn("NOT(boolean)", "(NOT $1)"),
  fn("IS NULL(any)", ([value]) => combine(BOOLEAN, [prunable(value)], (x) => sql`(${x} IS NULL)`)),
  fn("IS DISTINCT FROM(any, any)", isDistinct),
  fn("BETWEEN(any, any, any)", (args) => {
    const [subject, ...bounds] = comparands(args, "BETWEEN") as [Value, Value, Value];
    return about(subject, bounds, (x, low, high) => connected("AND", [compare(">=", x, low), compare("<=", x, high)]));
  }),
  fn("IN(any, any...)", isIn),
  fn("LIKE(varchar, varchar): boolean", "($1 LIKE $2)"),
  fn("LIKE(char, varchar)", ([a, b]) => template(BOOLEAN, "($1 LIKE $2)", cast(a, VARCHAR), b)),
  fn("LIKE(varchar, varchar, varchar)", ([a, b, c]) => likeEscaped(a, b, c)),
  fn("CASE(any...)", searchedCase),
  fn("CASE OF(any...)", simpleCase),
  fn("if(boolean, any, any)", searchedCase),
  fn("if(boolean, any)", ([test, value]) =>
    searchedCase([test, value, { sql: sql`NULL`, type: { kind: "unknown" }, uses: 0 }]),
  ),
  fn("coalesce(any, any...)", (args) =>
    choice(args, "coalesce", (values) => lazily(BOOLEAN, values, (sqls) => sql`coalesce(${join(sqls)})`)),
  ),
  fn("nullif(any, any)", ([a, b]) => {
    const result = compose(
      a.type,
      [a, b],
      (x, y) => sql`CASE WHEN ${compare("=", x, y).sql} THEN NULL ELSE ${x.sql} END`,
    );
    return b.orNull ? { ...result, orNull: undefined } : result;
  }),
  fn("greatest|least(any...)", (args, { name }) => extreme(name, args)),
  fn("try(any)", ([value]) => tried(value)),
];
