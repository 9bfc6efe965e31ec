// Each engine says what type it gives a column, so a type that differs between the two shows in the values.

/** A type, in as much detail as spelling its values takes. */
export type ValueType =
  | { readonly kind: "text" | "json" | "float" | "decimal" | "binary" | "date" | "time" | "interval" | "plain" }
  | { readonly kind: "char"; readonly length: number }
  /** `digits` are those after the seconds' point. */
  | { readonly kind: "timestamp"; readonly digits: number; readonly zoned: boolean }
  | { readonly kind: "array" | "map" | "row"; readonly inner: readonly ValueType[] };

const NESTED = /^(?:[^(]* )?(array|map|row|struct)\((.*)\)$/s;
const TIMESTAMP = /(?:^| )timestamp(?:_\w+)?(?:\((\d+)\))?( with time zone)?$/;
const CHAR = /(?:^| )char\((\d+)\)$/;
/** What Trino means by a `timestamp` without a precision. DuckDB's spelling does not depend on it. */
const USUAL_DIGITS = 3;

/** Integers, booleans and whatever else is not here are `plain`: the engine's own text for them is compared. */
const SCALARS = [
  ["text", /(?:^| )(?:varchar(?:\(\d+\))?|uuid)$/],
  ["json", /(?:^| )json$/],
  ["float", /(?:^| )(?:real|float|double)$/],
  ["decimal", /(?:^| )decimal\([\d, ]+\)$/],
  ["binary", /(?:^| )(?:varbinary|blob)$/],
  ["date", /(?:^| )date$/],
  ["time", /(?:^| )time(?:\(\d+\))?$/],
  ["interval", /(?:^| )interval(?: day to second)?$/],
] as const;

/** Reads a type as Trino or DuckDB prints it: `array(row(a bigint))` or `STRUCT(a BIGINT)[]`. */
export function parseValueType(printed: string): ValueType {
  return typeAtEnd(printed.toLowerCase().replace(/"(?:[^"]|"")*"/g, "_"));
}

/** A field's name may stand before the type. Trino prints it without quotes, even where it holds spaces. */
function typeAtEnd(printed: string): ValueType {
  if (printed.endsWith("[]")) return { kind: "array", inner: [typeAtEnd(printed.slice(0, -2))] };
  const [, container, inside = ""] = NESTED.exec(printed) ?? [];
  if (container) {
    const kind = container === "array" || container === "map" ? container : "row";
    return { kind, inner: splitAtCommas(inside).map(typeAtEnd) };
  }
  const timestamp = TIMESTAMP.exec(printed);
  if (timestamp) return { kind: "timestamp", digits: Number(timestamp[1] ?? USUAL_DIGITS), zoned: !!timestamp[2] };
  const length = CHAR.exec(printed)?.[1];
  if (length) return { kind: "char", length: Number(length) };
  return { kind: SCALARS.find(([, pattern]) => pattern.test(printed))?.[0] ?? "plain" };
}

/** Commas inside brackets do not count. */
function splitAtCommas(list: string): string[] {
  const items: string[] = [];
  let depth = 0;
  let start = 0;
  for (const { 0: sign, index } of list.matchAll(/[(),]/g)) {
    if (sign === "(") depth++;
    else if (sign === ")") depth--;
    else if (depth === 0) {
      items.push(list.slice(start, index));
      start = index + 1;
    }
  }
  return [...items, list.slice(start)].map((item) => item.trim());
}

/** Whether a value of the type can hold a timestamp that is kept to milliseconds only. */
export function holdsMilliseconds(type: ValueType): boolean {
  return "inner" in type ? type.inner.some(holdsMilliseconds) : type.kind === "timestamp" && type.digits <= 3;
}
