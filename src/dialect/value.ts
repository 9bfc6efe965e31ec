// A translated expression, and the one way to build a larger one from smaller ones.
import { join, type Sql, sql, text, verbatim } from "../duckdb/sql.ts";
import { groupBy } from "../model/group-by.ts";
import { MOST_OUTPUT_CHARACTERS, pastLimit } from "./limits.ts";
import { BOOLEAN, duckdbType, type Type, VARCHAR } from "./types.ts";

/** What an expression depends on, as bits. */
export const USES = {
  partitionKey: 1,
  otherColumn: 2,
  /** A window, a subquery, an outer query's column or a random number. Our TRY takes none of them. */
  beyondTry: 4,
  /** Must be computed once, outside any lambda: a random number, a subquery or an aggregate. */
  once: 8,
  /** A lambda's parameter, which DuckDB 1.5 cannot find from inside a TRY. */
  parameter: 16,
} as const;

export interface Value {
  /** Safe to put anywhere: it has its own brackets. */
  readonly sql: Sql;
  readonly type: Type;
  readonly uses: number;
  /** The same value, but NULL where `sql` raises one of the errors that we check for. */
  readonly orNull?: Sql;
  /** A literal's text, or null for NULL. */
  readonly constant?: string | null;
  /** Whether DuckDB moves a filter on it down to the files as it is: a column, or what `prunable` gave. */
  readonly prunes?: boolean;
  /** Whether computing it again is quicker than passing it through a lambda, however long its SQL is. */
  readonly isQuick?: boolean;
  /** Where it, or a part of it, raises an error though Athena has an answer. TRY must not turn that into NULL. */
  readonly doubts?: readonly Doubt[];
  /** For a timestamp with a time zone, the time that a clock shows there. */
  readonly clock?: Value;
}

/** Rows on which we cannot give Athena's answer. */
export interface Doubt<Condition = Value> {
  readonly when: Condition;
  /** Of the form "... is not translated for ...". */
  readonly message: string;
}

type Built = Sql | { readonly sql: Sql; readonly orNull?: Sql };
type Sqls<Args> = { readonly [Index in keyof Args]: Sql };

/** An argument longer than this is computed once, not written out again: nested copies would grow exponentially. */
const LONGEST_COPIED = 160;
/** DuckDB 2.0 prunes on no filter that holds a lambda, so expressions over partition keys are copied for longer. */
const LONGEST_COPIED_KEY = 1500;

export const usesOf = (values: readonly Value[]): number => values.reduce((uses, value) => uses | value.uses, 0);
/** Whether it is just a column of this query that is no partition key. */
export const isDataColumn = ({ prunes, uses, type }: Value): boolean =>
  prunes === true && uses === USES.otherColumn && type.kind !== "boolean";
export const castSql = (value: Sql, type: Type): Sql => sql`CAST(${value} AS ${duckdbType(type)})`;
export const nullOf = (type: Type): Value => ({ sql: castSql(sql`NULL`, type), type, uses: 0, constant: null });
export const textValue = (constant: string): Value => ({ sql: text(constant), type: VARCHAR, uses: 0, constant });

/** Builds on arguments of which any NULL makes the result NULL. `build` may use each of them any number of times. */
export function apply<const Args extends readonly Value[]>(
  type: Type,
  args: Args,
  build: (...args: Sqls<Args>) => Built,
): Value {
  const built = evaluatedOnce(args, build as (...args: Sql[]) => Built);
  const lenient = args.some((arg) => arg.orNull)
    ? evaluatedOnce(args.map(orNull), build as (...args: Sql[]) => Built)
    : undefined;
  return { sql: built.sql, type, uses: usesOf(args), orNull: lenient ? (lenient.orNull ?? lenient.sql) : built.orNull };
}

/** `apply` for a result that may have a value though an argument is NULL, so that a NULL cannot stand for an error. */
export function combine<const Args extends readonly Value[]>(
  type: Type,
  args: Args,
  build: (...args: Sqls<Args>) => Built,
): Value {
  return { ...evaluatedOnce(args, build as (...args: Sql[]) => Built), type, uses: usesOf(args) };
}

export function orNull(value: Value): Value {
  if (!value.orNull) return value;
  return { ...value, sql: value.orNull, orNull: undefined, clock: value.clock && orNull(value.clock) };
}

function evaluatedOnce(args: readonly Value[], build: (...args: Sql[]) => Built): Exclude<Built, Sql> {
  const run = (sqls: readonly Sql[]) => {
    const built = build(...sqls);
    const result = typeof built === "string" ? { sql: built } : { sql: built.sql, orNull: built.orNull };
    if (result.sql.length <= MOST_OUTPUT_CHARACTERS) return result;
    throw pastLimit("The length of the translation", MOST_OUTPUT_CHARACTERS);
  };
  const areKeys = usesOf(args) === USES.partitionKey;
  const isLong = (arg: Value) => arg.sql.length > (areKeys || arg.isQuick ? LONGEST_COPIED_KEY : LONGEST_COPIED);
  const isCostly = (arg: Value) => arg.constant === undefined && (isLong(arg) || arg.uses & USES.once);
  const mayBeOuter = usesOf(args) & USES.beyondTry;
  if (!args.some(isCostly) && !mayBeOuter) return run(args.map((arg) => arg.sql));

  // Before 2.0, a lambda cannot mix a subquery's columns with the outer query's, so no column is left in its body.
  const bound = args.flatMap((arg, index) => (isCostly(arg) || arg.uses !== 0 ? [index] : []));
  const parameter = freeParameter(args.map((arg) => arg.sql));
  const field = (index: number) => (bound.length === 1 ? parameter : sql`${parameter}['v${index}']`);
  const isBound = new Set(bound);
  const body = run(args.map((arg, index) => (isBound.has(index) ? field(index) : arg.sql)));
  const mentions = groupBy(body.sql.match(new RegExp(`${parameter}(\\['v\\d+'\\])?`, "g")) ?? [], String);
  const isRepeated = args.some((arg, index) => isCostly(arg) && (mentions.get(field(index))?.length ?? 0) > 1);
  const staysOutOfLambdas = mayBeOuter || usesOf(args) & USES.once;
  if (!isRepeated && !(staysOutOfLambdas && body.sql.includes("lambda"))) return run(args.map((arg) => arg.sql));

  const sqlOf = (index: number) => (args[index] as Value).sql;
  const held = bound.length === 1 ? join(bound.map(sqlOf)) : sql`{${join(bound.map((i) => sql`v${i}: ${sqlOf(i)}`))}}`;
  // What `coalesce` gives is flat, as `withFlatColumns` explains. Its operand can still be shared with other expressions.
  const isFlat = bound.length > 1 || held.startsWith("coalesce(") || !(usesOf(args) & USES.otherColumn);
  const list = isFlat ? sql`[${held}]` : sql`[coalesce(${held}, NULL)]`;
  const wrap = (inner: Sql) => sql`list_transform(${list}, lambda ${parameter}: ${inner})[1]`;
  return { sql: wrap(body.sql), orNull: body.orNull && wrap(body.orNull) };
}

/** A literal, a column that is flat already, a column, or another name. */
const COLUMN_OR_OTHER =
  /'(?:[^']|'')*'|coalesce\((_t\d+\."(?:[^"]|"")*"), \1\)|(_t\d+\."(?:[^"]|"")*")|"(?:[^"]|"")*"/g;

/**
 * Before 2.0, DuckDB runs a lambda on all of a Parquet dictionary. So it can fail on a value that a CASE or a filter has
 * ruled out, and inside TRY make every row NULL. What `coalesce` gives is flat: no dictionary.
 */
export function withFlatColumns(expression: Sql, uses: number): Sql {
  if (!(uses & USES.otherColumn) || uses & USES.once) return expression;
  return verbatim(
    expression.replace(COLUMN_OR_OTHER, (found, _, column) => (column ? `coalesce(${column}, ${column})` : found)),
  );
}

/** The same value, for a lambda that may fail to run over. */
export function flattened(value: Value): Value {
  const { sql: own, orNull, uses } = value;
  return { ...value, sql: withFlatColumns(own, uses), orNull: orNull && withFlatColumns(orNull, uses) };
}

/** The same value, computed apart from the expression around it. */
export const inLambda = (value: Sql): Sql => sql`list_transform([0], lambda _unused: ${value})[1]`;

/**
 * For a long body that few rows need, and that cannot fail. DuckDB sets a lambda's body up anew for every 2,048 rows, so inside a lambda
 * this one gets its own, which is set up only when a row reaches it.
 */
export function rarely(arg: Value, build: (arg: Value) => Value): Value {
  if (!(arg.uses & USES.parameter)) return build(arg);
  const parameter = freeParameter([arg.sql]);
  const body = build({ sql: parameter, type: arg.type, uses: USES.parameter });
  return {
    sql: sql`list_transform([${arg.sql}], lambda ${parameter}: ${body.sql})[1]`,
    type: body.type,
    uses: arg.uses,
  };
}

/** A name for a lambda's parameter that these fragments do not use. */
export function freeParameter(fragments: readonly Sql[]): Sql {
  let highest = 0;
  for (const fragment of fragments) {
    for (const [, number] of fragment.matchAll(/\b_v(\d{1,6})_/g)) highest = Math.max(highest, Number(number));
  }
  return sql`_v${highest + 1}_`;
}

/** The value, or an error where `fault` is true. DuckDB's `error` is barred inside TRY, so a failing cast stands in. */
export function failing(type: Type, fault: Sql, message: string, value: Sql, shown?: Sql): Exclude<Built, Sql> {
  const reason = shown ? sql`concat(${text(`${message}: `)}, ${shown})` : text(message);
  return {
    sql: sql`CASE WHEN ${fault} THEN ${castSql(castSql(reason, BOOLEAN), type)} ELSE ${value} END`,
    orNull: sql`CASE WHEN ${fault} THEN ${nullOf(type).sql} ELSE ${value} END`,
  };
}

/** `apply` for one argument, but an error where one of the doubts holds of it. */
export function unlessInDoubt(
  type: Type,
  arg: Value,
  doubts: readonly Doubt<(arg: Sql) => Sql>[],
  build: (arg: Sql) => Sql,
): Value {
  const value = apply(type, [arg], (x) =>
    doubts.reduce((result, { when, message }) => failing(type, when(x), message, result).sql, build(x)),
  );
  return { ...value, doubts: doubts.map(({ when, message }) => ({ when: apply(BOOLEAN, [arg], when), message })) };
}

/** The value, with the doubts of those that it was made from. */
export function withDoubtsOf(parts: readonly Value[], value: Value): Value {
  const doubts = new Set([...parts, value].flatMap((part) => part.doubts ?? []));
  return doubts.size > 0 ? { ...value, doubts: [...doubts] } : value;
}

/** For a value whose errors TRY must leave alone, since Athena may have an answer there. */
export const neverTried = (value: Value): Value => ({ ...value, uses: value.uses | USES.beyondTry });

/** `apply` for a body that is itself built from values. */
export function compose<const Args extends readonly Value[]>(
  type: Type,
  args: Args,
  build: (...args: { readonly [Index in keyof Args]: Value }) => Built,
): Value {
  return apply(type, args as readonly Value[], (...sqls) => {
    const standIns = args.map(({ type, uses, constant, prunes, sql: own }, index) => {
      const given = sqls[index] as Sql;
      return { sql: given, type, constant, prunes, uses: given === own ? uses : (uses | USES.parameter) & ~USES.once };
    });
    return (build as (...args: Value[]) => Built)(...standIns);
  });
}

/** For a body that reads these arguments inside a lambda, where DuckDB would compute each again for every element. */
export function outsideLambdas<const Args extends readonly Value[]>(args: Args, build: (args: Args) => Value): Value {
  const marked = args.map((arg) =>
    arg.uses === 0 || isDataColumn(arg) ? arg : { ...arg, uses: arg.uses | USES.once },
  );
  const result = build(marked as readonly Value[] as Args);
  // The mark must go no further, or a TRY around the result would not flatten its columns.
  return { ...result, uses: (result.uses & ~USES.once) | usesOf(args) };
}

/** Fills `$1`, `$2` and so on in a template of our own. */
export function fill(template: string, args: readonly Sql[]): Sql {
  return verbatim(template.replace(/\$(\d)/g, (_, position) => args[position - 1] as Sql));
}

/** `apply` with a template. */
export function template(type: Type, pattern: string, ...args: readonly Value[]): Value {
  return apply(type, args, (...sqls) => fill(pattern, sqls));
}

/** The value, unless `fault` holds for it. Both are templates over `args`. */
export function checked(type: Type, pattern: string, fault: string, message: string, ...args: readonly Value[]): Value {
  return apply(type, args, (...sqls) => failing(type, fill(fault, sqls), message, fill(pattern, sqls)));
}

/** Converts each element of a list. A failure stays one, since a NULL element is not a NULL list. */
export function mapElements(list: Value, element: Type, convert: (element: Value) => Value): Value {
  const parameter = freeParameter([list.sql]);
  const each = convert({ sql: parameter, type: element, uses: USES.parameter });
  const type: Type = { kind: "array", element: each.type };
  if (each.sql === parameter) return { ...list, type };
  const over = (of: Sql) => sql`list_transform(${of}, lambda ${parameter}: ${each.sql})`;
  const source = each.orNull ? flattened(list) : list;
  return { sql: over(source.sql), type, uses: list.uses, orNull: source.orNull && over(source.orNull) };
}

/** Whether this SQL draws a random number, so that writing it a second time would give another value. */
export function isRandom(expression: Sql): boolean {
  return expression.includes("random()");
}
